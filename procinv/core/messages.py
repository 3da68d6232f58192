"""The wording of every notice, by its kind.

A text that a fix follows ends in a colon. Beside Python's own formats, `{names:quoted}` lists a
name or several (`:quoted2`, about two), `{count:#case}` gives "3 cases", and `{wait:days}` a
duration.
"""

_READING = {
    "role": "{title}: {columns:quoted}, such as {values:quoted}.{reason}",
    "rival-column": (
        "{columns:quoted} is read as the {role}, though {rivals:quoted12} could be it too. If "
        "that is wrong, name the column:"
    ),
    "unused-times": (
        "The log is read with {lack}, though {names:quoted} could tell when events happened. If "
        "so, name the column, and its date format if need be:"
    ),
    "dates-of-cases": (
        "The log has no times: {names:quoted} never changes within a case, and as the clock a "
        "case's end would give away its future. Only if the events did happen then:"
    ),
    "codes": (
        "{name:quoted} is read as codes, since neighbouring numbers differ so much in how often "
        "they occur. If it is a quantity:"
    ),
    "mixed-kinds": (
        "{name:quoted} is read as a category, as not every value is a {kind}: {values:quoted}. "
        "To make it one, such values must count as missing:"
    ),
    "decimal-mark": (
        "{text:quoted} in {name:quoted} is read as {number:g}, but its mark could be for decimals "
        "or thousands. To read it the other way:"
    ),
    "dotted-dates": (
        "Day and month could be either way round in {name:quoted}. As is usual with dots, the day "
        "is read first. If the month comes first:"
    ),
    "ambiguous-dates": (
        "Day and month cannot be told apart in {name:quoted} ({values:quoted}), so it is not read "
        "as a date. Name their order, as for the day first:"
    ),
}

_SOURCES: dict[str, str] = {}

_PREPARING = {
    "role-differs": (
        "The {role} is guessed to be {now:quoted}, where the workspace's last export had "
        "{was:quoted}. To read this one alike:"
    ),
    "events-withdrawn": (
        "{source} no longer has {count:#event} that the workspace had for the same cases and "
        "period. They are taken as corrected, and removed."
    ),
    "gap-between-exports": (
        "{source} begins {days:days} after the last export ended, a longer pause than usual. "
        "Events in between may be missing; an export that reaches further back adds them."
    ),
    "columns-not-added": (
        "The new columns of {source} are not stored: {names:quoted}. To use them, prepare a whole "
        "export."
    ),
    "columns-lacking": "{source} lacks {names:quoted}, so its new cases have no such value.",
}

_AUDITING = {
    "likely-environment": (
        "{name:quoted} looks like an environment. To compare effects between its values:"
    ),
}

_FORECASTING = {
    "short-log": (
        "The log that the run learned from spans {span:days}, which is too short to tell how long "
        "these cases take. Times beyond that are extrapolated, and the chance of being late may "
        "be far off. Train on a longer export."
    ),
    "too-few-ended": (
        "Too few cases had ended in the {span:days} that the run learned from: that log is too "
        "short to tell how long cases take. Train on a longer export."
    ),
    "no-backtest": (
        "The log is too short for a backtest, which needs a past day with open cases, with "
        "{horizon:days} after it, and with enough ended cases before it."
    ),
    "few-running": (
        "Too few to tell: the log shows the answer for {count:#case} that ran on the days tested, "
        "or nearly all had the same one."
    ),
}

_WORKLIST = {
    "no-skill": (
        "On earlier days, the forecast of {forecast} was {skill} than a plain rule by {rule}."
    ),
    "plain-rule-given": (
        "On earlier days, the forecast of {forecast} was worse than a plain rule by {rule}, so "
        "this list gives that rule's answer."
    ),
    "rule-lacks-attribute": "This file lacks {names:quoted}, which the run needs for {purpose}.",
    "deadline-fits-no-case": (
        "The deadline {rule:quoted} fits no case. The values are {values:quoted12}."
    ),
    "deadline-is-leak": "{name:quoted} seems to be written afterwards, so it is no due date.",
    "replay-seen": (
        "This run was prepared from events up to {day}, so it may have learned how these cases "
        "went on. For a fair replay, prepare and train as of the same day."
    ),
    "status-undated": (
        "{names:quoted} has one value a case, that of the export, so cases that have closed since "
        "are missing from this list."
    ),
}

_RUNS: dict[str, str] = {}

MESSAGES = _READING | _SOURCES | _PREPARING | _AUDITING | _FORECASTING | _WORKLIST | _RUNS
