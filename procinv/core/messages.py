"""The wording of every notice, by its kind.

A text that a fix follows ends in a colon. Beside Python's own formats, `{names:quoted}` lists a
name or several (`:quoted2`, about two), `{count:#case}` gives "3 cases", and `{wait:days}` a
duration.
"""

_READING: dict[str, str] = {}

_SOURCES: dict[str, str] = {}

_PREPARING: dict[str, str] = {}

_AUDITING = {
    "likely-environment": (
        "{name:quoted} looks like an environment. To compare effects between its values:"
    ),
}

_FORECASTING: dict[str, str] = {}

_WORKLIST: dict[str, str] = {}

_RUNS: dict[str, str] = {}

MESSAGES = _READING | _SOURCES | _PREPARING | _AUDITING | _FORECASTING | _WORKLIST | _RUNS
