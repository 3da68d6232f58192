"""What the user is told where the values leave a role open."""

from procinv.core.errors import ProcinvError
from procinv.core.names import unprefixed
from procinv.core.wording import quoted
from procinv.reading.eventlog.roles.candidates import Guess, Profile, Profiles
from procinv.reading.eventlog.roles.sample import Sample
from procinv.reading.reading import Reading
from procinv.reading.table.headings import candidates, hints_at
from procinv.reading.table.roles import Columns, flag_of, not_found
from procinv.reading.table.time_columns import Shape, shape_of, some_texts
from procinv.reading.values.cells import Cells, matching
from procinv.reading.values.column_signs import names_a_quantity
from procinv.reading.values.dates import resemble_dates

_MOST_RIVALS = 12
_TIME_LIKE = r".*\d:\d\d.*|[0-3]?\d[01]\d(19|20)\d\d|[34]\d{4}([.,]\d+)?"
"""With a colon, as DDMMYYYY, or as a spreadsheet counts the days of our time."""
_HOUR_AND_MINUTE = r"\D*([01]?\d|2[0-3])\D{1,5}[0-5]\d(\D+[0-5]\d)?\D*"


def refuse_doubts(guesses: dict[str, Guess], columns: Columns, reading: Reading) -> None:
    """`guesses` has the case, the activity and the timestamp."""
    doubts = {role: it.rivals for role, it in guesses.items() if it.rivals and not it.columns}
    guessed = {role: it for role, it in guesses.items() if it.columns and it.reason}
    if _heading_is_an_event(guessed, columns, reading):
        raise not_found(["case", "activity"], columns, reading)
    if not guesses["activity"].columns and "activity" not in doubts:
        raise not_found(
            ["case", "activity"] if "case" in doubts else ["activity"], columns, reading
        )
    if not doubts:
        return
    choices = [
        f"For the {role}, choose from {quoted(rivals, _MOST_RIVALS)} with {flag_of(role)}."
        for role, rivals in doubts.items()
    ]
    choices += [
        f"The {role} seems to be {quoted(it.columns)}"
        + (f", or else {quoted(it.rivals)}" if it.rivals else "")
        + f" ({flag_of(role)})."
        for role, it in guessed.items()
    ]
    raise ProcinvError(
        f"The values of {reading.source} do not show which column is which. {' '.join(choices)}"
    )


def _heading_is_an_event(guessed: dict[str, Guess], columns: Columns, reading: Reading) -> bool:
    """Whether the first row, which was taken for the heading, has a time or an activity."""
    case, activity, clock = (
        guessed.get(it, Guess()).columns for it in ("case", "activity", "timestamp")
    )
    if candidates("case", case) or candidates("activity", activity):
        return False
    shapes = {shape_of(Cells.of_values([name]), reading) for name in clock}
    dated = shapes & {Shape.MOMENT, Shape.DAY, Shape.COUNT}
    return bool(dated) or any(columns[it].texts.index(it).as_py() >= 0 for it in activity)


def warn_of_rivals(role: str, guess: Guess, reading: Reading) -> None:
    if guess.rivals:
        reading.warnings.append(
            f"{quoted(guess.columns)} is read as the {role}, though {quoted(guess.rivals)} could "
            f"be it too. If that is wrong, name the column with {flag_of(role)}."
        )


def warn_of_unused_times(clock: Profiles, free: Profiles, sample: Sample, reading: Reading) -> None:
    """Of columns that could tell the time, where the log has no clock or one of days only."""
    lack, example, could_be = "no times", "COLUMN", _could_be_the_clock
    for name, column in clock.items():
        counts_days = (
            column.shape is Shape.COUNT and matching(some_texts(column.cells), r"\d{5}").all()
        )
        if len(clock) > 1 or not (column.shape is Shape.DAY or counts_days):
            return
        lack, example, could_be = "days only", f"{name},COLUMN", _could_be_the_time_of_day
    if unused := [name for name, it in free.items() if it.distinct and could_be(name, it, sample)]:
        reading.warnings.append(
            f"The log is read with {lack}, though {quoted(unused)} could tell when events "
            f"happened. If so, give --timestamp {example}, and --date-format if need be."
        )


def _could_be_the_clock(name: str, column: Profile, sample: Sample) -> bool:
    if column.shape in (Shape.MOMENT, Shape.DAY) and unprefixed(name)[0] != "case":
        return True
    texts = some_texts(column.cells)
    alike = (
        column.shape is Shape.COUNT or resemble_dates(texts) or matching(texts, _TIME_LIKE).all()
    )
    named = hints_at("timestamp", name) and matching(texts, r".*\d.*").any()
    return bool(alike or named) and sample.varies(column.cells)


def _could_be_the_time_of_day(name: str, column: Profile, sample: Sample) -> bool:
    if hints_at("duration", name) or names_a_quantity(name):
        return False
    texts = some_texts(column.cells)
    digits = column.shape is Shape.DIGITS and matching(texts, ".{4,}").any()
    undated = column.shape in (Shape.DIGITS, Shape.NUMBER, Shape.OTHER)
    named = undated and hints_at("time of day", name) and matching(texts, r".*\d.*").any()
    written = column.shape is Shape.OTHER and matching(texts, _HOUR_AND_MINUTE).all()
    alike = column.shape is Shape.TIME_OF_DAY or digits or written
    return bool(alike or named) and sample.varies(column.cells)
