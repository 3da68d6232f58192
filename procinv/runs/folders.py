"""Naming and finding the runs of a workspace. This needs no torch."""

import json
import os
import re
import shutil
from collections.abc import Iterable
from datetime import datetime
from itertools import count
from pathlib import Path

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.options.training import TrainOptions
from procinv.runs.record import RunRecord
from procinv.workspace.data import stored_fingerprint
from procinv.workspace.outputs import check_replaceable
from procinv.workspace.storage import check_writable, read_document, replace_folder

RECORD_FILE = "run.json"
REPORT_FILE = "report.html"
BRIEF_FILE = "brief.html"
RETRAIN = "Train it again with `procinv train`, or pick another with --run."
_WAITING = ".procinv-waiting"
_NAME = re.compile(r'(?!\.)[^\\/:*?"<>|\x00-\x1f\ud800-\udfff]{1,100}')


def runs_folder(workspace: Path) -> Path:
    return workspace / "runs"


def check_new_run(
    workspace: Path, name: str | None, overwrite: bool, reads: Iterable[Path] = ()
) -> None:
    """Fail now, not after training, if the run could not be stored."""
    check_writable(runs_folder(workspace))
    if name is None:
        return
    if not _NAME.fullmatch(name):
        raise ProcinvError(
            f"'{name}' cannot name a run's folder. Use up to 100 characters, with no leading dot "
            'and none of \\ / : * ? " < > |.'
        )
    if (runs_folder(workspace) / name).exists() and not overwrite:
        raise ProcinvError(
            f"A run called '{name}' exists already. Choose another --name, or add --overwrite."
        )
    check_replaceable(runs_folder(workspace) / name, workspace, reads)


def free_name(workspace: Path, options: TrainOptions) -> str:
    """Such as `easp-prefix7`, then `easp-prefix7-2`."""
    stem = options.method + (f"-prefix{options.prefix}" if options.prefix else "")
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not (runs_folder(workspace) / name).exists())


def find_run(workspace: Path, run: str | os.PathLike[str] | None) -> Path:
    """The folder of a run given by name or path; of the newest, if none is given."""
    settle_waiting(workspace)
    folders = sorted(path for path in runs_folder(workspace).glob("[!.]*") if path.is_dir())
    by_name = {folder.name: folder for folder in folders}
    if run is None:
        if not folders:
            raise ProcinvError(
                f"There is no trained run in {workspace}. Run `procinv prepare LOG` and "
                "`procinv train` first, or name another workspace with --dir."
            )
        return max(folders, key=_created)
    if isinstance(run, str) and run in by_name:
        return by_name[run]
    if (path := Path(run).expanduser()).is_dir():
        if not any(path.glob("model.*")) and not (path / RECORD_FILE).exists():
            raise ProcinvError(
                f"{path} is not a run's folder. Name one inside DIR/runs with --run."
            )
        return path
    if folders:
        raise unknown_name("run", os.fspath(run), by_name)
    raise ProcinvError(
        f"'{run}' is no folder, and {workspace} has no runs. Train one with `procinv train`, or "
        "name another workspace with --dir."
    )


def waiting(run: Path, fingerprint: str) -> Path:
    """Where a run waits until the data that it learned from are stored."""
    return run.with_name(f".{run.name}.{fingerprint}{_WAITING}")


def settle_waiting(workspace: Path) -> None:
    """With the runs locked: a waiting run takes its place if its data arrived, else it goes."""
    for folder in runs_folder(workspace).glob(f".*{_WAITING}"):
        name, fingerprint = folder.name[1:].removesuffix(_WAITING).rsplit(".", 1)
        if fingerprint == stored_fingerprint(workspace):
            replace_folder(folder.with_name(name), folder)
        else:
            shutil.rmtree(folder, ignore_errors=True)


def workspace_of(folder: Path) -> Path | None:
    """The workspace that holds this run's folder, if one does."""
    runs = folder.resolve().parent
    return runs.parent if runs_folder(runs.parent) == runs else None


def read_record(folder: Path) -> RunRecord:
    return read_document(folder / RECORD_FILE, RunRecord, fix=RETRAIN)


def _created(folder: Path) -> float:
    """A damaged run still takes its place in time, so that an older one is never used unasked."""
    try:
        created = json.loads((folder / RECORD_FILE).read_bytes())["created"]
        return datetime.fromisoformat(created).timestamp()
    except (OSError, ValueError, LookupError, TypeError):
        return folder.stat().st_mtime
