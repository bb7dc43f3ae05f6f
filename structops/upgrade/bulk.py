"""Upgrading many saves.

Workers turn bytes into bytes, and only the calling process touches files, one atomic write each. So a run that is
killed leaves every file whole, and workers on other machines need no shared disk.
"""

import concurrent.futures
import importlib
import io
import os
import re
import sys
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from archives.errors import Error, SchemaError, explain, quote, suggest
from archives.files import FilePath, replace_file
from structops.classes.base import Object
from structops.classes.heap import Heap
from structops.classes.redirects import Redirects
from structops.classes.session import Change
from structops.saves.save import read_save
from structops.saves.typed import OtherClassError, load_game, save_game

Status = Literal["migrated", "unchanged", "skipped", "failed"]
_OUR_OWN_FILES = re.compile(r".*\.bak[0-9]*|\.structops-.*\.tmp")
# Small files go to a worker in batches, since sending one costs more than migrating it.
_BATCH_FILES, _BATCH_BYTES, _BATCHES_AT_ONCE = 32, 1 << 20, 64


class Outcome(NamedTuple):
    """What became of one file. `message` says why it failed or was skipped."""

    file: str
    status: Status
    changes: tuple[Change, ...] = ()
    message: str = ""


class _Job(NamedTuple):
    to: Any
    engine: str | None
    types: Mapping[str, str]
    redirects: Redirects | None
    lenient: bool


class _File(NamedTuple):
    path: Path
    target: Path
    # A file that was only found in a folder may well be no save, or one of another class.
    is_named: bool


def import_module(name: str) -> types.ModuleType:
    """A module that the user names: by its import name, which may be in the current folder, or by its .py file."""
    folder, name = (str(Path(name).resolve().parent), Path(name).stem) if name.endswith(".py") else (os.getcwd(), name)
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        return importlib.import_module(name)
    except Error:
        raise
    except Exception as error:
        raise SchemaError(f"cannot import {quote(name)}: {type(error).__name__}: {error}") from error


def import_class(name: str) -> Any:
    module_name, _, class_name = name.rpartition(":")
    if not module_name:
        raise SchemaError(f"expected MODULE:CLASS, got {quote(name)}")
    module = import_module(module_name)
    classes = {name: cls for name, cls in vars(module).items() if isinstance(cls, type) and issubclass(cls, Object)}
    if class_name not in classes:
        raise SchemaError(f"{module_name} has no Object called {quote(class_name)}", hint=suggest(class_name, classes))
    return classes[class_name]


def migrate(
    paths: FilePath | Iterable[FilePath],
    to: type[Object] | str | None = None,
    *,
    output: FilePath | None = None,
    dry_run: bool = False,
    backup: bool = True,
    engine: str | None = None,
    types: Mapping[str, str] | None = None,
    redirects: Redirects | None = None,
    lenient: bool = False,
    executor: concurrent.futures.Executor | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> list[Outcome]:
    """Load files, or the saves in folders, as the class `to` (or "module:Class"), and save them again for `engine`.

    Files are replaced in place unless `output` names a folder. One that fails does not stop the rest. `progress` is
    called with the number of files done and their total.
    """
    if to is None and engine is None:
        raise SchemaError("nothing to do: give a class to migrate to, an engine, or both")
    if isinstance(to, str):
        import_class(to)
    job = _Job(to, engine, dict(types or {}), redirects, lenient)
    files = _find_files([paths] if isinstance(paths, str | os.PathLike) else paths, output)
    outcomes: dict[Path, Outcome] = {}
    for file, before, (outcome, after) in _results(job, files, executor):
        try:
            if after is not None and not _store(file, before, after, backup, dry_run):
                outcome = outcome._replace(status="unchanged")
        except (Error, OSError) as error:
            outcome = outcome._replace(status="failed", message=explain(error))
        outcomes[file.path] = outcome._replace(file=str(file.path))
        if progress:
            progress(len(outcomes), len(files))
    return [outcomes[file.path] for file in files]


def _find_files(paths: Iterable[FilePath], output: FilePath | None) -> list[_File]:
    files: dict[Path, _File] = {}
    out = None if output is None else Path(output)
    for path in map(Path, paths):
        for found in sorted(path.rglob("*")) if path.is_dir() else [path]:
            is_named = found is path
            is_output = out and out.resolve() != path.resolve() and out.resolve() in found.resolve().parents
            if is_named or (found.is_file() and not is_output and not _OUR_OWN_FILES.fullmatch(found.name)):
                target = found if out is None else out / (found.name if is_named else found.relative_to(path))
                files.setdefault(found.resolve(), _File(found, target, is_named))
    sources: dict[Path, Path] = {}
    for file in files.values():
        if sources.setdefault(file.target, file.path) != file.path:
            raise SchemaError(f"{sources[file.target]} and {file.path} would both be written to {file.target}")
    return list(files.values())


_Result = tuple[Outcome, bytes | None]


def _results(
    job: _Job, files: list[_File], executor: concurrent.futures.Executor | None
) -> Iterator[tuple[_File, bytes, _Result]]:
    running: dict[concurrent.futures.Future[list[_Result]], list[tuple[_File, bytes]]] = {}

    def finished() -> Iterator[tuple[_File, bytes, _Result]]:
        for future in concurrent.futures.wait(running, return_when=concurrent.futures.FIRST_COMPLETED).done:
            batch = running.pop(future)
            error = future.exception()
            results = [_failed(f"the worker failed: {error!r}")] * len(batch) if error else future.result()
            yield from ((*read, result) for read, result in zip(batch, results, strict=True))

    batch: list[tuple[_File, bytes]] = []
    for position, file in enumerate(files, 1):
        try:
            batch.append((file, file.path.read_bytes()))
        except OSError as error:
            yield file, b"", _failed(error.strerror or str(error))
        is_full = (
            len(batch) >= min(_BATCH_FILES, len(files) // 8) or sum(len(data) for _, data in batch) >= _BATCH_BYTES
        )
        if batch and (is_full or executor is None or position == len(files)):
            work = [(data, file.is_named, file.path.suffix.lower() == ".sav") for file, data in batch]
            if executor is None:
                yield *batch[0], _migrate_batch(job, work)[0]
            else:
                running[executor.submit(_migrate_batch, job, work)] = batch
            batch = []
        while (
            len(running) >= _BATCHES_AT_ONCE
            or sum(len(data) for sent in running.values() for _, data in sent) > 256 * _BATCH_BYTES
        ):
            yield from finished()
    while running:
        yield from finished()


def _failed(message: str) -> _Result:
    return Outcome("", "failed", message=message), None


def _migrate_batch(job: _Job, work: list[tuple[bytes, bool, bool]]) -> list[_Result]:
    return [_migrate_one(job, *item) for item in work]


def _migrate_one(job: _Job, data: bytes, is_named: bool, is_called_a_save: bool) -> _Result:
    report: list[Change] = []
    try:
        with Heap():
            after = _upgraded(job, data, report)
    except Error as error:
        is_not_ours = isinstance(error, OtherClassError) or (
            not is_called_a_save and "not an Unreal save" in error.cause
        )
        return (
            (Outcome("", "skipped", message=str(error)), None) if is_not_ours and not is_named else _failed(str(error))
        )
    except Exception as error:  # A user's step or hook. It must not stop the other files.
        return _failed(f"{type(error).__name__}: {error}")
    return Outcome("", "unchanged" if after == data else "migrated", tuple(report)), after


def _upgraded(job: _Job, data: bytes, report: list[Change]) -> bytes:
    if job.to is None:
        assert job.engine is not None
        save = read_save(data).for_engine(job.engine, types=job.types, lenient=job.lenient, report=report)
        return save._envelope.seal(save.payload())
    cls, file = import_class(job.to) if isinstance(job.to, str) else job.to, io.BytesIO()
    obj = load_game(cls, data, redirects=job.redirects, lenient=job.lenient, report=report)
    save_game(obj, file, engine=job.engine, types=job.types, lenient=job.lenient, report=report)
    return file.getvalue()


def _store(file: _File, before: bytes, after: bytes, backup: bool, dry_run: bool) -> bool:
    """Whether the target had to change."""
    now = file.target.read_bytes() if file.target.exists() else None
    if file.target == file.path and now != before:
        raise Error("the file changed while it was being migrated")
    if now != after and not dry_run:
        file.target.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file.target, after, backup=backup)
    return now != after
