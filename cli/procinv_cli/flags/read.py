"""The flags of `ReadOptions`."""

import click

from procinv.core.options import reading as options
from procinv_cli.flags.specs import choice, repeated, switch, value

FLAGS = {
    "--case": value("COL", "The column of case ids."),
    "--activity": value("COL", "The column of activities."),
    "--timestamp": value("COL", "The column of event times."),
    "--start-timestamp": value("COL", "The column of the times at which steps began."),
    "--order": value("COL", "A counter that orders events of the same time."),
    "--as-of": value("TIME", "Read the log as it stood then, such as '2024-03-01 14:30'."),
    "--date-format": value("FMT", "How times are written, such as '%d/%m/%Y %H:%M'."),
    "--timezone": value("ZONE", "The zone of times that name none, such as Europe/Berlin."),
    "--encoding": value("NAME", "The file's encoding, such as cp1252."),
    "--separator": value("CHAR", "What separates the columns."),
    "--decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark, where in doubt."},
    "--columns": value("A,B,C", "The names of the columns, for a table without a heading."),
    "--categorical": repeated("ATTR", "Read this attribute as labels, though it holds numbers."),
    "--numeric": repeated("ATTR", "Read this attribute as a quantity; other texts are missing."),
    "--sheet": value("NAME", "The sheet of a workbook."),
    "--lifecycle": choice(
        options.Lifecycle,
        "Join the transition to the activity, keep only completions, or ignore it.",
    ),
    "--keep-order": switch("Keep the file's order of events instead of sorting by time."),
    "--skip-blank-ids": switch("Leave out the rows that have no case id."),
    "--repeated-ids": choice(
        options.RepeatedIds, "XES traces with one id: each is a case, or together they are one."
    ),
    "--object-type": value("TYPE", "For an object-centric log: each such object is a case."),
    "--reader": choice(options.Reader, "The XES reader. auto streams large files."),
    "--case-table": value("FILE", "A second table, with a row of attributes for each case."),
    "--case-key": value("COL", "The case table's column of case ids."),
    "--field": value("COL", "In a change log: the field that a row sets. --activity names one."),
    "--value": value("COL", "In a change log: the field's new value."),
    "--old-value": value("COL", "In a change log: the field's value before the change."),
    "--created": value("COL", "In a change log or its case table: when the case began."),
    "--query": value("SQL", "For a database's URL or an SQLite file: the query to read."),
    "--table": value("NAME", "For a database's URL or an SQLite file: the table to read."),
    "--kind": choice(options.DataKind, "What the file holds.  [default: log]"),
    "--text": value("COL", "The column of texts, for --kind text."),
    "--label": value("COL", "The column of labels, for --kind text or sensor."),
    "--subject": value("COL", "Whom sensor readings are of. A subject is never split apart."),
    "--recording": value("COL", "The recording that a sensor reading belongs to."),
    "--channels": value("A,B,C", "The columns of a sensor table that hold readings."),
    "--window": value("N", "Readings in a sensor window.  [default: 128]", type=click.IntRange(1)),
    "--stride": value(
        "N", "Readings between windows' starts.  [default: half a window]", type=click.IntRange(1)
    ),
}
