"""The one error that procinv raises for a wrong call or bad input."""

from collections.abc import Iterable
from difflib import get_close_matches

from procinv.core.wording import keywords_in

_MOST_LISTED = 30


class ProcinvError(Exception):
    """Something the user can mend. The message names the cause and the fix.

    Where it names flags, a note in the traceback gives their keywords.

    Examples
    --------
    >>> import procinv
    >>> try:
    ...     procinv.read_log("log.csv", lifecycle="jion")
    ... except procinv.ProcinvError as error:
    ...     print(error)
    Unknown lifecycle 'jion'. Did you mean 'join'? Choose from: auto, complete, ignore, join.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        if keywords := keywords_in(message):
            self.add_note(f"In Python: {', '.join(keywords)}")


def unknown_name(what: str, name: str, choices: Iterable[str]) -> ProcinvError:
    """The error for a name that is not among `choices`, with the nearest and the valid ones."""
    valid = list(choices)
    if not valid:
        return ProcinvError(f"Unknown {what} '{name}': there are none to choose from.")
    nearest = get_close_matches(name, valid, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    listed = ", ".join(valid[:_MOST_LISTED])
    more = f" and {len(valid) - _MOST_LISTED} more" if len(valid) > _MOST_LISTED else ""
    return ProcinvError(f"Unknown {what} '{name}'.{hint} Choose from: {listed}{more}.")
