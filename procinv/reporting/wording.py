"""Numbers and lists as a reader expects them."""

from collections.abc import Sequence

MISSING = "–"


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{share:.1%}"


def signed(value: float | None, digits: int = 1) -> str:
    """With its sign, and a true minus; none on a value that rounds to zero."""
    if value is None:
        return MISSING
    if round(value, digits) == 0:
        return f"{0:.{digits}f}"
    return f"{value:+.{digits}f}".replace("-", "−")


def points(difference: float | None, digits: int = 1) -> str:
    """A difference of two shares in percentage points, without the unit."""
    return signed(None if difference is None else 100 * difference, digits)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """As "a, b and c", or "a, b and 7 more" well beyond `most` names."""
    shown = list(names) if len(names) <= most + 1 else [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(names: Sequence[str]) -> str:
    """`listed`, in quotes, for names that stand inside a sentence."""
    return listed([f"'{name}'" for name in names])
