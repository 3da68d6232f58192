"""What the reader worked out about a file. It settles what a later, smaller file cannot."""

from dataclasses import dataclass, field

from procinv.core.options.reading import ReadOptions


@dataclass
class Guesses:
    options: ReadOptions = field(default_factory=ReadOptions)
    """Those that the user left open, as they were settled."""
    date_order: str | None = None
    """Whether the day or the month comes first in the events' times."""
    date_orders: dict[str, str] = field(default_factory=dict)
    """The same, by attribute."""
    decimal_marks: dict[str, str] = field(default_factory=dict)
    """By attribute of numbers, be they quantities or codes."""
    utc_offsets: dict[str, str] = field(default_factory=dict)
    """By the name of a zone that has several meanings."""
    placeholders: dict[str, list[str]] = field(default_factory=dict)
    """By column, the days or the numbers that stand for none."""
    clock_counts_steps: bool = False
    clock_digits: dict[str, int] = field(default_factory=dict)
    """By column of times of day in digits: 6 for HHMMSS, 4 for HHMM, 2 for hours."""
    newest_first: bool = False
    repairs: tuple[str, ...] = ("placeholders", "newest first", "ties by start", "completions")
    """What the reader was ready to put right. A run's later files get these and no others."""
    milestones: dict[str, str] = field(default_factory=dict)
    """For a table with a row for each case, the columns of each step's time."""
    state_end: str | None = None
    """For a history of states, the column of the times at which they were left."""
    written_at_end: list[str] = field(default_factory=list)
    """The columns that a state or a step gets only when it ends, such as its duration."""
    passing_steps: list[str] = field(default_factory=list)
    """The states or steps that cases move on from."""
    lasting_steps: list[str] = field(default_factory=list)
    """The steps that get an end as well as a start."""
    first_states: list[str] = field(default_factory=list)
    """For a change log, the states in which cases begin; the commonest first."""
    present_columns: dict[str, list[str]] = field(default_factory=dict)
    """By a change log's field, the columns that hold its value of today."""
    known_if_changed: list[str] = field(default_factory=list)
    """A change log's fields whose first value is known only in the cases in which it changes."""
    lifecycle_column: str | None = None
    transitions: dict[str, str] = field(default_factory=dict)
    """By activity, where each has only one and it is not `complete`."""
    class_names: dict[str, str] = field(default_factory=dict)
    """By the number that a file of arrays has for each."""
    window_shape: str | None = None
