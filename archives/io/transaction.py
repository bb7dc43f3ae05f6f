"""Replacing several files all together or not at all.

1. A *marker* in the first file's folder lists the folders of the run.
2. In each folder a *journal* names the marker, and then each file before anything is done to it. The file's new bytes
   and its old ones are put beside it under other names.
3. When all are on disk, the new files take the old ones' places, and then files get their new names, which the journals
   also have. Renaming the marker from `.open` to `.done` commits the run. It is the last thing to be cleared up.

After an error, or in the next run after a kill, the old files are put back if the marker is open. Folders can be moved
and journals can come with somebody else's saves, so a missing marker decides nothing, and only files that the user has
named are put back.
"""

import contextlib
import errno
import hashlib
import json
import os
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from archives.errors import DecodeError, Error
from archives.io.files import FilePath, keep_copy, naming_os_errors, rename, sync_folders, write_then_rename
from archives.io.locks import locked, remove_stale_locks

JOURNAL = ".structops-journal"
_VERSION = 1
_OPEN, _DONE = ".open", ".done"
_RUN = re.compile("[0-9a-f]{16}")
Stamp = tuple[int, int, int] | None


class _Journal(NamedTuple):
    folder: Path
    run: str
    # Where the marker was, and what that calls this folder.
    first: Path
    listed_as: str


class _Replaced(NamedTuple):
    target: Path
    old: Path
    digest: str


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
        self._renames: dict[Path, Path] = {}
        self._backups: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.close()
        if self._marker:
            is_undone = self._marker.exists()
            folders = [folder for folder in self._folders if (folder / JOURNAL).exists()]
            if is_undone:
                _name_back(_renamed(folders))
                _put_back(_replaced(self._run, folders))
            _clear_up(self._run, folders)
            if len(folders) == len(self._folders):
                (self._marker if is_undone else self._marker.with_suffix(_DONE)).unlink(missing_ok=True)
            for kept in self._backups if is_undone else ():
                if kept.name not in self._folders[kept.parent]:
                    kept.unlink(missing_ok=True)

    def stage(self, files: Mapping[Path, bytes], stamps: Mapping[Path, Stamp]) -> None:
        """New bytes for files that are backed up under one number, with their stamps from before they were read."""
        self._groups.append([path.resolve() for path in files])
        for path, data in files.items():
            target = path.resolve()
            with naming_os_errors(path):
                if not target.is_file() or not os.access(target, os.W_OK):
                    raise PermissionError(errno.EACCES, "the file is read-only" if target.is_file() else "not a file")
                self._enter(target.parent)
                number = len(self._staged)
                _append(target.parent / JOURNAL, [number, target.name, hashlib.sha256(data).hexdigest()])
                new, old = _beside(target.parent, self._run, number)
                write_then_rename(new, data, target.stat())
                try:
                    os.link(target, old)
                except OSError:  # Not every file system has links.
                    write_then_rename(old, target.read_bytes(), target.stat())
            self._staged.append((new, target, stamps[path]))

    def stage_rename(self, path: Path, name: str) -> None:
        """A new name in the same folder. A link is renamed itself."""
        folder = path.parent.resolve()
        with naming_os_errors(path):
            self._enter(folder)
            _append(folder / JOURNAL, {"rename": path.name, "to": name})
        self._renames[folder / path.name] = folder / name

    def commit(self) -> list[Path]:
        """Returns the backups."""
        for group in self._groups if self._backup else ():
            with naming_os_errors(group[0]):
                self._backups += keep_copy(*group)
        for _, target, before in self._staged:
            _refuse_changed(target, before)
        sync_folders(*self._folders)
        # One lock at a time, since a run may have more files than a process can hold open.
        for new, target, before in self._staged:
            with locked(target), naming_os_errors(target):
                rename(new, target, partial(_refuse_changed, target, before))
        for old, new in self._renames.items():
            with locked(old), naming_os_errors(old):
                rename(old, new, partial(refuse_taken, {old: new}))
        sync_folders(*self._folders)
        if self._marker:
            self._lock.close()
            rename(self._marker, self._marker.with_suffix(_DONE))
            sync_folders(self._marker.parent)
        return self._backups

    def _enter(self, folder: Path) -> None:
        if folder in self._folders:
            return
        if (folder / JOURNAL).exists():
            raise _unfinished(folder)
        if self._marker is None:
            self._marker = _marker_in(folder, self._run)
            self._marker.touch(exist_ok=False)
            # A run that is still going must not be taken for an interrupted one.
            self._lock.enter_context(locked(self._marker))
        names = set(os.listdir(folder))
        _append(self._marker, listed_as := os.path.relpath(folder, self._marker.parent))
        (folder / JOURNAL).touch(exist_ok=False)
        self._folders[folder] = names
        first = os.path.relpath(self._marker.parent, folder)
        _append(folder / JOURNAL, {"version": _VERSION, "run": self._run, "marker": first, "folder": listed_as})


def _refuse_changed(target: Path, before: Stamp) -> None:
    if stamp(target) != before:
        raise Error(f"{target} has changed since it was read", hint="stop the game or the server first")


def refuse_taken(renames: Mapping[Path, Path]) -> None:
    """No file is ever overwritten by one that is renamed."""
    taken = set()
    for old, new in renames.items():
        # Windows does not tell names apart by letter case.
        if os.path.lexists(new) or (key := (new.parent.resolve(), new.name.lower())) in taken:
            hint = "the new value is already in use here; start from a copy that does not have it"
            raise Error(f"{old} cannot be renamed, since there is also a {new.name}", hint=hint)
        taken.add(key)


def refuse_interrupted(folders: Iterable[Path]) -> None:
    for folder in folders:
        if (journal := _journal_in(folder)) and not _marker_in(journal.first, journal.run, _DONE).exists():
            raise _unfinished(folder)


def warn_if_interrupted(file: FilePath) -> None:
    """Its files may be partly replaced, and one that is written now can no longer be put back."""
    try:
        refuse_interrupted([Path(file).resolve().parent])
    except (Error, OSError) as error:
        warnings.warn(str(error), stacklevel=2)


def _unfinished(folder: Path) -> Error:
    return Error(f"a run of replace in {folder} is not finished", hint="`structops replace FOLDER --recover` undoes it")


def recover(folders: Collection[Path], named: Collection[Path]) -> bool:
    """Undo the runs that were interrupted in these folders, if only `named` files have to be put back.

    All paths are resolved. Returns whether there was such a run.
    """
    runs: dict[str, list[_Journal]] = {}
    for folder in filter(Path.is_dir, folders):
        remove_stale_locks(folder)
        if journal := _journal_in(folder):
            runs.setdefault(journal.run, []).append(journal)
        elif (folder / JOURNAL).exists():
            (folder / JOURNAL).unlink()
    return sum(_recover_run(run, journals, folders, named) for run, journals in runs.items()) > 0


def _recover_run(run: str, journals: list[_Journal], near: Iterable[Path], named: Collection[Path]) -> bool:
    places = (*(journal.first for journal in journals), *near)
    marker = next(filter(Path.exists, (_marker_in(one, run, end) for one in places for end in (_OPEN, _DONE))), None)
    folders, missing = [journal.folder for journal in journals], []
    if marker:
        with locked(marker, wait=False):
            pass
        found = {journal.listed_as for journal in journals}
        for name in (line for line in _lines(marker) if isinstance(line, str) and "\0" not in line):
            folder = (marker.parent / name).resolve()
            if not folder.is_dir():
                missing += [folder] * (name not in found)
            elif (journal := _journal_in(folder)) and journal.run == run:
                folders.append(folder)
    folders = list(dict.fromkeys(folders))
    is_undone = marker is None or marker.suffix == _OPEN
    replaced = _replaced(run, folders) if is_undone else []
    renamed = _renamed(folders) if is_undone else {}
    cause = f"a run in {folders[0]} was interrupted"
    if (replaced or renamed) and marker is None:
        hint = (
            f"name the folder that has it too; or see to the .old files, which are the originals, and delete {JOURNAL}"
        )
        raise Error(f"{cause}, and only .structops-{run}{_OPEN} or {_DONE} can say how far it came", hint=hint)
    touched = [*(file.target for file in replaced), *(new.resolve() for new in renamed.values())]
    if others := [file for file in touched if file not in named and file.exists()]:
        hint = f"to undo it, name {' and '.join(sorted({str(file.parent) for file in others}))} too"
        raise Error(f"{cause} after changing {others[0]}, which is not among the files given", hint=hint)
    _name_back(renamed)
    _put_back(replaced)
    _clear_up(run, folders)
    if marker and not missing:
        marker.unlink()
    if is_undone:
        outcome = ", ".join(map(str, dict.fromkeys([*(file.target for file in replaced), *renamed]))) or "nothing"
        warnings.warn(f"{cause}, and has been undone; put back: {outcome}", stacklevel=2)
        for folder in missing:
            message = f"{folder} was part of that run, and is gone; if it was moved, recover it along with {folders[0]}"
            warnings.warn(message, stacklevel=2)
    return is_undone


def _replaced(run: str, folders: list[Path]) -> list[_Replaced]:
    """The files that have been replaced, and are not back yet."""
    found = []
    for folder in folders:
        for number, name, digest in _entries(folder):
            new, old = _beside(folder, run, number)
            if old.exists() and not new.exists():
                found.append(_Replaced(folder / name, old, digest))
    return found


def _renamed(folders: list[Path]) -> dict[Path, Path]:
    """The files that have their new names, by their old ones."""
    found = {}
    for folder in folders:
        for line in _lines(folder / JOURNAL)[1:]:
            match line:
                case {"rename": str(old), "to": str(new)} if _is_name(old) and _is_name(new):
                    if os.path.lexists(folder / new) and not os.path.lexists(folder / old):
                        found[folder / old] = folder / new
                case dict():
                    raise DecodeError(f"{folder / JOURNAL} is damaged")
    return found


def _name_back(renamed: Mapping[Path, Path]) -> None:
    for old, new in renamed.items():
        rename(new, old)
    sync_folders(*{old.parent for old in renamed})


def _is_name(name: str) -> bool:
    return name == Path(name).name and "\0" not in name and name not in ("", "..")


def _put_back(files: list[_Replaced]) -> None:
    for target, old, digest in files:
        if not target.is_file() or hashlib.sha256(target.read_bytes()).hexdigest() != digest:
            cause = f"a run was interrupted, and {target} has changed since"
            raise Error(cause, hint=f"{old.name} is the file from before that run: put it in its place, or delete it")
    for target, old, _ in files:
        rename(old, target)
    sync_folders(*{file.target.parent for file in files})


def _clear_up(run: str, folders: list[Path]) -> None:
    for folder in folders:
        for number, _, _ in _entries(folder):
            # The old one goes first, since on its own it would mean that the file has been replaced.
            for leftover in reversed(_beside(folder, run, number)):
                leftover.unlink(missing_ok=True)
        (folder / JOURNAL).unlink(missing_ok=True)


def _journal_in(folder: Path) -> _Journal | None:
    match _lines(folder / JOURNAL)[:1]:
        case []:
            return None
        case [{"version": version, "run": str(run), "marker": str(first), "folder": str(listed_as)}]:
            if version == _VERSION and _RUN.fullmatch(run) and "\0" not in first:
                return _Journal(folder, run, folder / first, listed_as)
    raise DecodeError(f"{folder / JOURNAL} is not a journal that this release reads")


def _entries(folder: Path) -> Iterator[tuple[int, str, str]]:
    for line in _lines(folder / JOURNAL)[1:]:
        match line:
            case [int(number), str(name), str(digest)] if _is_name(name):
                yield number, name, digest
            case {"rename": _}:
                pass
            case _:
                raise DecodeError(f"{folder / JOURNAL} is damaged")


def _marker_in(folder: Path, run: str, suffix: str = _OPEN) -> Path:
    return folder / f".structops-{run}{suffix}"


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
