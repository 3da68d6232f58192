"""Where the time goes: a process's steps, its variants, and the groups of slow cases."""
