"""Files and folders that appear whole or not at all, and JSON documents with a format version."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, TypeVar

import msgspec

from procinv.core.errors import ProcinvError
from procinv.core.notices import restored, to_stored
from procinv.workspace.migrations import FORMAT_VERSION, migrate, stored_at

UNFINISHED = ".procinv-unfinished"
"""How the name of a file or folder ends until it is whole."""
_REPLACED = ".procinv-replaced"
_LOCK = ".procinv.lock"

Document = TypeVar("Document")


class _NewerFormatError(ProcinvError):
    """A later procinv wrote this, so it is neither read nor replaced."""


def workspace_path(dir: str | os.PathLike[str] | None) -> Path:
    """The workspace: `dir`, else the folder that PROCINV_DIR names, else ./procinv-out."""
    path = Path(dir or os.environ.get("PROCINV_DIR") or "procinv-out").expanduser()
    if path.is_file():
        raise ProcinvError(f"The workspace {path} is a file. Name a folder with --dir.")
    return path


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other process works in `folder`, and tidy up after any that was killed.

    The lock is re-entrant. A folder that is absent or cannot be written to is not locked.
    """
    from filelock import FileLock  # late: it imports asyncio, which `--help` cannot wait for

    with ExitStack() as stack:
        if folder.is_dir():
            lock = FileLock(folder.resolve() / _LOCK, is_singleton=True)
            with _explaining_failure(folder):
                try:  # on Windows, `os.access` calls every folder writable
                    (folder / _LOCK).open("ab").close()
                    stack.enter_context(lock)
                except OSError as error:
                    if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                        raise
                if lock.lock_counter == 1:
                    _recover(folder)
        yield


@contextmanager
def writing_folder(target: Path, *, replace: bool = False) -> Iterator[Path]:
    """Yield an empty folder, which becomes `target` if the block ends without an error.

    The parent folder is locked throughout, so keep long work outside the block.
    """
    draft = target.with_name(f".{target.name}{UNFINISHED}")
    make_folder(target.parent)
    with locked(target.parent), _explaining_failure(target):
        if target.exists() and not replace:
            raise ProcinvError(f"{target} exists already. Choose another name, or remove it.")
        draft.mkdir()
        try:
            yield draft
            replace_folder(target, draft)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def replace_folder(target: Path, draft: Path) -> None:
    """No portable call swaps two folders, so `_recover` mends a kill between the two renames."""
    with locked(target.parent), _explaining_failure(target):
        present = {path.name for path in target.iterdir()} if target.exists() else set()
        if present and present.isdisjoint(path.name for path in draft.iterdir()):
            raise ProcinvError(f"procinv did not write {target}, and will not replace it.")
        try:
            if target.exists():
                target.rename(target.with_name(f".{target.name}{_REPLACED}"))
            draft.rename(target)
        finally:
            _recover(target.parent)


def make_folder(folder: Path) -> None:
    with _explaining_failure(folder):
        folder.mkdir(parents=True, exist_ok=True)


def check_writable(folder: Path) -> None:
    """Fail now, not after long work, if no file can be put in `folder`. Nothing is left behind."""
    with _explaining_failure(folder):
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        with TemporaryFile(dir=nearest, buffering=0) as file:
            file.write(b"\0")


def write_file(path: str | os.PathLike[str], data: bytes | memoryview | str) -> None:
    with writing_file(path) as file:
        file.write(data.encode() if isinstance(data, str) else data)


@contextmanager
def writing_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that becomes `path` in one step: whatever fails, the earlier one stays whole."""
    path = Path(path)
    with _explaining_failure(path):
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("wb") as file:
                yield file
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{secrets.token_hex(8)}{UNFINISHED}")
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(OSError):
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_beside(path: Path, content: bytes) -> Path:
    """Write `content` at `path`, or at a numbered name if another file is there. Return which."""
    paths = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    path = next(free for free in paths if not free.exists() or free.read_bytes() == content)
    if not path.exists():
        write_file(path, content)
    return path


def write_document(path: Path, value: object) -> None:
    """Store a dataclass as JSON, under the present format version."""
    fields = msgspec.to_builtins(value, enc_hook=to_stored)
    document = msgspec.json.encode({"format_version": FORMAT_VERSION, **fields})
    write_file(path, msgspec.json.format(document) + b"\n")


def read_document(path: Path, shape: type[Document], *, fix: str = "Make it again.") -> Document:
    """The dataclass that `write_document` stored. `fix` ends the message for a damaged file."""
    content = read_file(stored_at(path), fix=fix)
    try:
        document = msgspec.json.decode(content)
        if (version := document["format_version"]) > FORMAT_VERSION:
            raise _NewerFormatError(
                f"{path.parent} is in format version {version}, which is newer than this procinv "
                f"reads (version {FORMAT_VERSION}). Upgrade procinv, or use another folder."
            )
        return msgspec.convert(restored(migrate(path.name, document)), shape, str_keys=True)
    except (LookupError, TypeError, AttributeError) as error:
        raise damaged(path, f"it is not as its format prescribes: {error}", fix) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise damaged(path, str(error), fix) from None


def intact_document(path: Path, shape: type[Document]) -> Document | None:
    """None if it is absent or damaged, and can be made again. A newer format is still refused."""
    try:
        return read_document(path, shape)
    except _NewerFormatError:
        raise
    except ProcinvError:
        return None


def read_file(path: Path, *, fix: str) -> bytes:
    """The content of a file that procinv stored."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise damaged(path.parent, f"{path.name} is missing", fix) from None
    except OSError as error:
        raise ProcinvError(f"Cannot read {path}: {error.strerror}. {fix}") from None


def damaged(path: Path, cause: str, fix: str) -> ProcinvError:
    return ProcinvError(f"{path} is damaged ({cause}). {fix}")


@contextmanager
def _explaining_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ProcinvError(
            f"Cannot write {path}: {error.strerror or error}. What was stored before is unchanged. "
            "Check the free space and your permissions, or write somewhere else."
        ) from None


def _recover(folder: Path) -> None:
    """Put back a folder whose replacement never arrived, and delete unfinished folders."""
    for earlier in folder.glob(f".*{_REPLACED}"):
        target = folder / earlier.name[1:].removesuffix(_REPLACED)
        if target.exists():
            # Renamed first, so that a half-deleted folder can never be put back.
            earlier.rename(folder / f".{secrets.token_hex(8)}{UNFINISHED}")
        else:
            earlier.rename(target)
    for draft in folder.glob(f".*{UNFINISHED}"):
        shutil.rmtree(draft, ignore_errors=True)
