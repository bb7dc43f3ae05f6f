"""Replacing several files all together or not at all.

1. A *marker* in the first file's folder lists the folders of the run. While it exists, the run has not happened.
2. In each folder a *journal* names the marker, and then each file before anything is done to it. The file's new bytes
   and its old ones are put beside it under other names.
3. When all are on disk, the new files take the old ones' places. Removing the marker then commits the run.

After an error, or in the next run after a kill, the old files are put back if the marker is still there. A journal
names only files in its own folder, so one that came with somebody else's saves can touch nothing outside them.
"""

import contextlib
import errno
import hashlib
import json
import os
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Self

from archives.errors import DecodeError, Error
from archives.files import _write_then_rename, keep_copy

JOURNAL = ".structops-journal"
_VERSION = 1
_RUN = re.compile("[0-9a-f]{16}")
Stamp = tuple[int, int, int] | None


def stamp(path: Path) -> Stamp:
    """What changes when somebody else writes the file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


class Transaction:
    """Leaving the `with` block before `commit` has finished undoes everything."""

    def __init__(self, *, backup: bool) -> None:
        self._backup = backup
        self._run = os.urandom(8).hex()
        self._marker: Path | None = None
        self._lock = contextlib.ExitStack()
        # Each folder, with the names that it had at first.
        self._folders: dict[Path, set[str]] = {}
        self._groups: list[list[Path]] = []
        self._staged: list[tuple[Path, Path, Stamp]] = []
        self._backups: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.close()
        if self._marker:
            is_undone = self._marker.exists()
            _settle(self._marker, self._run, list(self._folders))
            for kept in self._backups if is_undone else ():
                if kept.name not in self._folders[kept.parent]:
                    kept.unlink(missing_ok=True)

    def stage(self, files: Mapping[Path, bytes], stamps: Mapping[Path, Stamp]) -> None:
        """New bytes for files that are backed up under one number, with their stamps from before they were read."""
        self._groups.append([path.resolve() for path in files])
        for path, data in files.items():
            target = path.resolve()
            with _naming(path):
                if not target.is_file() or not os.access(target, os.W_OK):
                    raise PermissionError(errno.EACCES, "the file is read-only" if target.is_file() else "not a file")
                self._enter(target.parent)
                number = len(self._staged)
                _append(target.parent / JOURNAL, [number, target.name, hashlib.sha256(data).hexdigest()])
                new, old = _beside(target.parent, self._run, number)
                _write_then_rename(new, data, target.stat())
                try:
                    os.link(target, old)
                except OSError:  # Not every file system has links.
                    _write_then_rename(old, target.read_bytes(), target.stat())
            self._staged.append((new, target, stamps[path]))

    def commit(self) -> list[Path]:
        """Returns the backups."""
        for group in self._groups if self._backup else ():
            with _naming(group[0]):
                self._backups += keep_copy(*group)
        for _, target, before in self._staged:
            if stamp(target) != before:
                raise Error(f"{target} has changed since it was read", hint="stop the game or the server first")
        _sync(*self._folders)
        for new, target, _ in self._staged:
            with _naming(target):
                os.replace(new, target)
        _sync(*self._folders)
        if self._marker:
            self._lock.close()
            self._marker.unlink()
            _sync(self._marker.parent)
        return self._backups

    def _enter(self, folder: Path) -> None:
        if folder in self._folders:
            return
        recover(folder)
        if self._marker is None:
            self._marker = _marker_in(folder, self._run)
            _lock(self._lock.enter_context(self._marker.open("xb")))
        names = set(os.listdir(folder))
        _append(self._marker, os.path.relpath(folder, self._marker.parent))
        (folder / JOURNAL).touch(exist_ok=False)
        self._folders[folder] = names
        first = os.path.relpath(self._marker.parent, folder)
        _append(folder / JOURNAL, {"version": _VERSION, "run": self._run, "marker": first})


def is_interrupted(folder: Path) -> bool:
    found = _run_in(folder)
    return bool(found and found[0].exists())


def recover(folder: Path) -> bool:
    """Undo a run that was interrupted in this folder, in all of its folders. Returns whether there was one."""
    if (found := _run_in(folder)) is None:
        if (folder / JOURNAL).exists():
            (folder / JOURNAL).unlink()
        return False
    marker, run = found
    folders, was_interrupted = [folder], marker.exists()
    if was_interrupted:
        with marker.open("rb") as file:
            _lock(file)
        folders += [marker.parent / name for name in _lines(marker) if isinstance(name, str)]
    _settle(marker, run, folders)
    if was_interrupted:
        warnings.warn(f"a run in {folder} was interrupted; its files are now as they were before it", stacklevel=2)
    return was_interrupted


def _settle(marker: Path, run: str, folders: list[Path]) -> None:
    """Put the old files back unless the run was committed, and clear up."""
    ours = [folder for folder in folders if (found := _run_in(folder)) is None or found[1] == run]
    entries = [(folder, *entry) for folder in ours for entry in _entries(folder)]
    if marker.exists():
        for folder, number, name, digest in entries:
            _put_back(folder / name, *_beside(folder, run, number), digest)
        _sync(*filter(Path.is_dir, ours))
        marker.unlink()
    for folder, number, _, _ in entries:
        for leftover in _beside(folder, run, number):
            leftover.unlink(missing_ok=True)
    for folder in ours:
        (folder / JOURNAL).unlink(missing_ok=True)


def _put_back(target: Path, new: Path, old: Path, digest: str) -> None:
    if new.exists() or not old.exists():  # It has not been replaced, or is back already.
        return
    if target.exists() and hashlib.sha256(target.read_bytes()).hexdigest() != digest:
        cause = f"a run was interrupted, and {target} has changed since"
        raise Error(cause, hint=f"{old.name} is the file from before that run: put it in its place, or delete it")
    os.replace(old, target)


def _run_in(folder: Path) -> tuple[Path, str] | None:
    """The marker and the name of the run whose journal is here."""
    match _lines(folder / JOURNAL)[:1]:
        case []:
            return None
        case [{"version": version, "run": str(run), "marker": str(first)}] if version == _VERSION:
            if _RUN.fullmatch(run) and "\0" not in first:
                return _marker_in(folder / first, run), run
    raise DecodeError(f"{folder / JOURNAL} is not a journal that this release reads")


def _entries(folder: Path) -> Iterator[tuple[int, str, str]]:
    for line in _lines(folder / JOURNAL)[1:]:
        match line:
            case [int(number), str(name), str(digest)] if name == Path(name).name and "\0" not in name:
                yield number, name, digest
            case _:
                raise DecodeError(f"{folder / JOURNAL} is damaged")


def _marker_in(folder: Path, run: str) -> Path:
    return folder / f".structops-{run}.open"


def _beside(folder: Path, run: str, number: int) -> tuple[Path, Path]:
    return folder / f".structops-{run}-{number}.new", folder / f".structops-{run}-{number}.old"


def _append(path: Path, data: object) -> None:
    with path.open("ab") as file:
        file.write(json.dumps(data).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def _lines(path: Path) -> list[Any]:
    """Nothing was done about a line that was not finished."""
    try:
        return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []
    except (ValueError, RecursionError):
        raise DecodeError(f"{path} is damaged") from None


def _lock(marker: BinaryIO) -> None:
    """A run that is still going must not be taken for an interrupted one."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Error(f"another run is changing {Path(marker.name).parent}") from None
        except OSError:
            pass  # Not every file system has locks.


def _sync(*folders: Path) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):  # Windows cannot open a folder.
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
