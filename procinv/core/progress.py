"""How long work tells its caller where it stands."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the stage's name, the work done and the total (None while unknown)."""


def silent(stage: str, done: int, total: int | None) -> None:
    """The `Progress` that reports nothing."""
