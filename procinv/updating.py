"""The weekly routine: add an export, judge the last forecasts, monitor, and perhaps train again."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog, sample_of
from procinv.core.notices import Notice, notice
from procinv.core.options.reading import ReadOptions
from procinv.core.options.training import Retrain
from procinv.core.progress import Progress
from procinv.core.times import DAY, time_of
from procinv.operating.monitoring.checks import monitor_run
from procinv.operating.retraining import Decision, decide, rewritten_inputs
from procinv.operating.track_record import past_forecast
from procinv.preparation.exports import with_export
from procinv.preparation.prepared import Export, PastForecast, Prepared
from procinv.publishing import write_brief
from procinv.reading.source import read_event_log
from procinv.reporting.brief import Brief
from procinv.reporting.documents import as_document
from procinv.reporting.monitoring import Monitoring
from procinv.run import Run
from procinv.runs import folders
from procinv.runs.broken_fields import broken_fields
from procinv.runs.later_files import cautions, check_lacking, labelled_for, read_like
from procinv.runs.stored import read_run, write_run
from procinv.runs.trained import TrainedRun
from procinv.runs.training import train_run
from procinv.workspace.data import data_folder, save_prepared, stored_fingerprint
from procinv.workspace.storage import locked, workspace_path, write_file, writing_folder

_UPDATED = "-updated"
"""Ends the name of the one run that updates keep replacing, so that runs do not pile up."""
_MONITORED = 28 * DAY
"""A week's cases are often too few to tell, and all since training would hide a recent change."""
_MONITORED_EVENTS = 6_000
"""Each attribute costs a forecast of them all, so a busy month is sampled."""


@dataclass(frozen=True, repr=False)
class Update:
    """What an export added, and what came of it."""

    added: Export
    run: Run
    """The one to use from now on."""
    retrained: bool
    reason: str
    """Why it was trained again, or why not."""
    page: Path
    brief: Brief
    """The results that the page shows."""
    track_record: tuple[PastForecast, ...]
    monitoring: Monitoring | None
    """Of the run that was in use. None if no case is new to it."""
    alarms: list[str]
    """What was found, by the names that `--fail-on` takes."""
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        return f"Update({self.added.source!r}, {self.added.events:,} new events)"

    def to_dict(self) -> dict[str, Any]:
        monitoring = self.monitoring and self.monitoring.to_dict()
        added = {"cases": self.added.cases, "events": self.added.events}
        document = {"source": self.added.source, "as_of": self.added.as_of, **vars(self)}
        del document["brief"]
        return as_document(
            document | {"added": added, "run": self.run.name, "monitoring": monitoring}
        )

    def to_frame(self) -> pd.DataFrame:
        """The track record, with a row for each earlier export."""
        frame = pd.DataFrame(map(vars, self.track_record), columns=[*PastForecast.__annotations__])
        return frame.astype(dict.fromkeys(["as_of", "until"], "datetime64[us, UTC]"))


def update_workspace(
    before: Prepared,
    run: Run,
    source: Any,
    reading: ReadOptions,
    retrain: Retrain,
    allow_missing: bool,
    html: Path | None,
    progress: Progress,
) -> Update:
    """Nothing is stored until all is worked out."""
    if (kind := before.examples.kind) != "log":
        raise ProcinvError(f"`update` joins event logs, and these are {kind} data. Use `prepare`.")
    trained, stored = read_run(run.path), before.examples.as_read.log
    later = read_event_log(source, reading, like=stored.schema, progress=progress)
    lacking = check_lacking(trained, later, allow_missing)
    progress("Joining", 0, None)
    after = with_export(before, later)
    added, is_news = after.exports[-1], after.fingerprint != before.fingerprint
    after = after if is_news else before

    then, now = (_as_the_run_sees(trained, data, progress) for data in (before, after))
    has_seen_more = str(trained.record.data.last_time) > str(before.summary.last_time)
    if not has_seen_more and (judged := past_forecast(run.name, trained, then, now)):
        after = replace(after, track_record=(*after.track_record, judged))
    monitoring = _monitored(run.name, trained, now, stored.exported_at, progress)
    new_cases = now.log.take(np.arange(stored.case_count, now.log.case_count))
    alarms = monitoring.alarms if monitoring else []
    if new_cases.case_count and broken_fields(trained, new_cases):
        alarms = sorted({*alarms, "changed"})

    rewritten = rewritten_inputs(trained.record, before, after)
    decision = Decision(retrain == "always", notice("retrain-told", choice=retrain))
    if retrain == "auto":
        decision = Decision(False, notice("retrain-no-news"))
        if is_news:
            decision = decide(trained, after, rewritten, bool(alarms), progress)
    warnings = [*lacking, *_new_warnings(before, after)]
    warnings += _about_new_cases(trained, new_cases) if new_cases.case_count else ()
    successor = None
    if decision.retrain:
        successor = train_run(after, trained.record.options_again, findings=True, progress=progress)
    elif rewritten:
        warnings.append(notice("inputs-rewritten", names=rewritten))

    after, run = _store(before, after, run, successor)
    try:
        if successor:
            write_file(run.path / folders.REPORT_FILE, run.report().to_html())
        brief = write_brief(run, after, warnings, also=html, progress=progress)
    except ProcinvError as error:
        raise ProcinvError(
            f"{added.source} has been added, but the pages are not renewed: the same command "
            f"writes them. {error}"
        ) from None
    return Update(
        added,
        run,
        decision.retrain,
        decision.reason,
        workspace_path(after.workspace) / folders.BRIEF_FILE,
        brief,
        after.track_record,
        monitoring,
        alarms,
        tuple(dict.fromkeys(warnings)),
    )


def _as_the_run_sees(run: TrainedRun, data: Prepared, progress: Progress) -> Examples:
    log, known = data.examples.as_read.log, {item.name for item in run.record.schema.attributes}
    examples = read_like(run, log.without({*log.field_names} - known), {}, progress)
    return labelled_for(run, examples, allow_missing=True, find_open=True)


def _monitored(
    name: str, run: TrainedRun, now: Examples, last: np.datetime64 | None, progress: Progress
) -> Monitoring | None:
    """On the latest cases that the run has not learned from."""
    log, learned_until = now.log, run.record.learned_until
    assert log.start_times is not None and log.exported_at is not None and last is not None
    since = min(last, log.exported_at - _MONITORED)
    since = max(since, time_of(learned_until)) if learned_until else since
    if len(cases := np.flatnonzero(log.start_times > since)):
        sample = sample_of(log.lengths[cases], _MONITORED_EVENTS, np.random.default_rng(0))
        cases = np.sort(cases[sample])
        with suppress(ProcinvError):  # none has an event that can be scored yet
            return Monitoring(name, run.record, monitor_run(run, now.take(cases), progress))
    return None


def _new_warnings(before: Prepared, after: Prepared) -> Iterator[str]:
    """Advice that the data got when they were prepared is not repeated every week."""
    for warning in after.summary.warnings:
        if warning not in before.summary.warnings and getattr(warning, "kind", "") != "fixed-delay":
            yield warning


def _about_new_cases(run: TrainedRun, new_cases: EventLog) -> Iterator[str]:
    """The usual advice for cases without their beginning is `update`, which has not helped."""
    for warning in cautions(run, new_cases):
        if isinstance(warning, Notice) and warning.kind == "lacks-beginning":
            yield notice("beginning-in-no-export", **warning.figures)
        else:
            yield warning


def _store(
    before: Prepared, after: Prepared, run: Run, successor: TrainedRun | None
) -> tuple[Prepared, Run]:
    """The data's one rename decides. A new run waits beside its place, and follows them."""
    workspace = before.workspace
    assert workspace is not None
    runs, name = folders.runs_folder(workspace), run.name.removesuffix(_UPDATED) + _UPDATED
    with locked(runs), locked(data_folder(workspace)):
        if stored_fingerprint(workspace) != before.fingerprint:
            raise ProcinvError(f"The data in {workspace} changed meanwhile. Run this again.")
        try:
            if successor:
                with writing_folder(folders.waiting(runs / name, after.fingerprint)) as draft:
                    write_run(successor, draft)
            after = after if after is before else save_prepared(after, workspace)
        finally:
            folders.settle_waiting(workspace)
    return after, Run(runs / name, successor.record, workspace) if successor else run
