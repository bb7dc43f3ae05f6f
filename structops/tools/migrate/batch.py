"""Upgrading many saves and packages.

Workers turn bytes into bytes, and only the calling process touches files, one atomic write each. So a run that is
killed leaves every file whole, and workers on other machines need no shared disk.
"""

import concurrent.futures
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple

from archives.errors import Error, SchemaError, explain
from archives.io.file_types import PACKAGE_SUFFIXES, PART_SUFFIXES, NotASaveError
from archives.io.files import OWN_FILES, FilePath, read_source, replace_file
from archives.io.transaction import warn_if_interrupted
from archives.limits import Limits, current_limits, limits
from structops.documents.base import counted
from structops.documents.file_type import is_large_and_foreign
from structops.packages.linker.files import bulk_files, origin_of_pair, read_pair, replace_pair
from structops.packages.linker.summary import is_package
from structops.packages.linker.writer import Files
from structops.packages.package import MappingsSource, as_mappings, open_package
from structops.packages.state import state_of
from structops.packages.unversioned.mappings import Mappings
from structops.redirects import Redirects
from structops.reflection.heap import Heap
from structops.reflection.schema import Schema
from structops.reflection.session import Change
from structops.saves.typed import OtherClassError
from structops.tools.migrate.class_hierarchy import Blueprints
from structops.tools.migrate.package import Migration
from structops.tools.migrate.save import SaveMigration
from structops.tools.migrate.unknown_values import UnknownValue
from structops.tools.schema.user_modules import import_declarations

Status = Literal["migrated", "unchanged", "incomplete", "skipped", "failed"]
# Small files go to a worker in batches, since sending one costs more than migrating it.
_BATCH_FILES, _BATCH_BYTES, _BATCHES_AT_ONCE = 32, 1 << 20, 64


class Outcome(NamedTuple):
    """What became of one file. `message` says why it failed, was skipped or is incomplete.

    `unknown` lists the values that no field takes.
    """

    file: str
    status: Status
    changes: tuple[Change, ...] = ()
    message: str = ""
    unknown: tuple[UnknownValue, ...] = ()


class _Job(NamedTuple):
    to: Any
    engine: str | None
    types: Mapping[str, str]
    redirects: Redirects | None
    lenient: bool
    drop_unknown: bool
    usmap: Mappings | None
    blueprints: Blueprints
    limits: Limits
    # What is the same for every file, once a worker has found it.
    imported: dict[str, Any]
    schemas: dict[type, list[Schema]]


class _File(NamedTuple):
    path: Path
    target: Path
    # A file that was only found in a folder may well be no save, or one of another class.
    is_named: bool


def migrate(
    paths: FilePath | Iterable[FilePath],
    to: type | ModuleType | str | None = None,
    *,
    output: FilePath | None = None,
    dry_run: bool = False,
    backup: bool = True,
    engine: str | None = None,
    types: Mapping[str, str] | None = None,
    redirects: Redirects | None = None,
    lenient: bool = False,
    drop_unknown: bool = False,
    usmap: MappingsSource | None = None,
    executor: concurrent.futures.Executor | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> list[Outcome]:
    """Apply `to`, a class or a module (or "module:Class" or "module"), and `redirects` to files or those in folders.

    A save is rewritten for `engine`; a package that states no version is read as that. Files are replaced in place
    unless `output` names a folder. One that fails does not stop the rest. `progress` is called with the number of files
    done and their total. A file that needs migrating where that cannot be done is "incomplete", and is written only if
    `lenient`. `drop_unknown` removes the values that no field takes.
    """
    if to is None and engine is None and not redirects:
        raise SchemaError("nothing to do: give declarations to migrate to, redirects or an engine")
    if isinstance(to, str):
        import_declarations(to)
    to = to.__name__ if isinstance(to, ModuleType) else to
    files = _find_files([paths] if isinstance(paths, str | os.PathLike) else paths, output)
    for file in {file.target.parent: file for file in files}.values():
        warn_if_interrupted(file.target)
    packages = (file.path for file in files if file.path.name.lower().endswith(PACKAGE_SUFFIXES))
    blueprints = Blueprints(packages if to or redirects else (), engine)
    job = _Job(
        to,
        engine,
        dict(types or {}),
        redirects,
        lenient,
        drop_unknown,
        as_mappings(usmap),
        blueprints,
        current_limits(),
        {},
        {},
    )
    outcomes: dict[Path, Outcome] = {}
    for file, before, (outcome, after) in _results(job, files, executor, dry_run):
        try:
            if after is not None and not _store(file, before, after, backup, dry_run) and outcome.status == "migrated":
                outcome = outcome._replace(status="unchanged")
        except (Error, OSError) as error:
            kept = tuple(one._replace(is_dropped=False) for one in outcome.unknown)
            outcome = outcome._replace(status="failed", message=explain(error), unknown=kept)
        outcomes[file.path] = outcome._replace(file=str(file.path))
        if progress:
            progress(len(outcomes), len(files))
    return [outcomes[file.path] for file in files]


def _find_files(paths: Iterable[FilePath], output: FilePath | None) -> list[_File]:
    files: dict[Path, _File] = {}
    out = None if output is None else Path(output)
    for path in map(Path, paths):
        inner_output = out.resolve() if out and out.resolve() != path.resolve() else None
        for found in sorted(path.rglob("*")) if path.is_dir() else [path]:
            is_named, real = found is path, found.resolve()
            is_output = inner_output and real.parent.is_relative_to(inner_output)
            is_ours = OWN_FILES.fullmatch(found.name) or found.suffix.lower() in PART_SUFFIXES
            if is_named or (found.is_file() and not is_output and not is_ours):
                target = found if out is None else out / (found.name if is_named else found.relative_to(path))
                files.setdefault(real, _File(found, target, is_named))
    sources: dict[Path, Path] = {}
    for file in files.values():
        if sources.setdefault(file.target, file.path) != file.path:
            raise SchemaError(f"{sources[file.target]} and {file.path} would both be written to {file.target}")
    return list(files.values())


_Result = tuple[Outcome, Files | None]


def _results(
    job: _Job, files: list[_File], executor: concurrent.futures.Executor | None, dry_run: bool
) -> Iterator[tuple[_File, Files, _Result]]:
    running: dict[concurrent.futures.Future[list[_Result]], list[tuple[_File, Files]]] = {}

    def finished() -> Iterator[tuple[_File, Files, _Result]]:
        for future in concurrent.futures.wait(running, return_when=concurrent.futures.FIRST_COMPLETED).done:
            batch = running.pop(future)
            error = future.exception()
            results = [_failed(f"the worker failed: {error!r}")] * len(batch) if error else future.result()
            yield from ((*read, result) for read, result in zip(batch, results, strict=True))

    batch: list[tuple[_File, Files]] = []
    for position, file in enumerate(files, 1):
        try:
            if not file.is_named and is_large_and_foreign(file.path):
                yield file, Files(b""), (Outcome("", "skipped", message="not an Unreal save game or package"), None)
            else:
                batch.append((file, _read(file.path, dry_run)))
        except OSError as error:
            yield file, Files(b""), _failed(error.strerror or str(error))
        except Error as error:
            error.file = None
            yield file, Files(b""), _failed(str(error))
        is_full = (
            len(batch) >= min(_BATCH_FILES, len(files) // 8) or sum(data.size for _, data in batch) >= _BATCH_BYTES
        )
        if batch and (is_full or executor is None or position == len(files)):
            work = [(data, file.is_named, file.path.name) for file, data in batch]
            if executor is None:
                yield *batch[0], _migrate_batch(job, work)[0]
            else:
                running[executor.submit(_migrate_batch, job, work)] = batch
            batch = []
        while (
            len(running) >= _BATCHES_AT_ONCE
            or sum(data.size for sent in running.values() for _, data in sent) > 256 * _BATCH_BYTES
        ):
            yield from finished()
    while running:
        yield from finished()


def _failed(message: str) -> _Result:
    return Outcome("", "failed", message=message), None


def _migrate_batch(job: _Job, work: list[tuple[Files, bool, str]]) -> list[_Result]:
    return [_migrate_one(job, *item) for item in work]


def _migrate_one(job: _Job, files: Files, is_named: bool, name: str) -> _Result:
    try:
        with Heap(), limits(**job.limits._asdict()):
            if isinstance(declared := job.to, str):
                declared = job.imported.get(job.to) or job.imported.setdefault(job.to, import_declarations(job.to))
            if is_package(files.uasset) or name.lower().endswith(PACKAGE_SUFFIXES):
                outcome, after = _upgraded_package(job, declared, files, name)
            else:
                outcome, after = _upgraded_save(job, declared, files.uasset)
    except Error as error:
        error.file = None
        is_other = isinstance(error, OtherClassError) or (
            not name.lower().endswith(".sav") and isinstance(error, NotASaveError)
        )
        if is_other and not is_named:
            return Outcome("", "skipped", message=str(error)), None
        if job.lenient or "lenient" not in str(error):
            return _failed(str(error))
        # The error names only the first loss.
        rest, _ = _migrate_one(job._replace(lenient=True, drop_unknown=False), files, is_named, name)
        losses = tuple(change for change in rest.changes if change.action in ("dropped", "unreached"))
        return Outcome("", "failed", losses, str(error), rest.unknown), None
    except Exception as error:  # A user's step or hook. It must not stop the other files.
        return _failed(f"{type(error).__name__}: {error}")
    if places := sum(change.action == "unreached" for change in outcome.changes):
        fate = "the rest was migrated" if job.lenient else "the file is left as it was"
        message = f"{counted(places, 'place')} could not be reached, {'and' if job.lenient else 'so'} {fate}"
        unknown = tuple(one._replace(is_dropped=one.is_dropped and job.lenient) for one in outcome.unknown)
        return Outcome("", "incomplete", outcome.changes, message, unknown), after if job.lenient else None
    if dropped := {one.name for one in outcome.unknown if one.is_dropped}:
        others = (one for one in outcome.changes if one.action != "kept" or one.path.rpartition(".")[2] not in dropped)
        outcome = outcome._replace(changes=tuple(others))
    return outcome._replace(status="migrated", message="") if after != files else outcome, after


def _upgraded_package(job: _Job, declared: Any, files: Files, name: str) -> _Result:
    """The outcome is that which holds if the bytes are the same."""
    if declared is None and not job.redirects:
        raise OtherClassError("a package cannot be rewritten for another engine")
    package, given = state_of(open_package(files, job.engine, job.usmap, name)), (declared,) if declared else ()
    migration = Migration(package, given, job.redirects, job.lenient, job.blueprints, job.usmap, job.drop_unknown)
    migration.run()
    outcome = Outcome("", "unchanged", tuple(migration.report), "", tuple(migration.unknown))
    if migration.skipped:
        outcome = outcome._replace(status="skipped", message="its migration steps were not run")
    # Steps that have changed nothing will change nothing the next time either.
    if package.to_files() == files:
        return outcome, files
    migration.raise_versions()
    return outcome, package.sealed()


def _upgraded_save(job: _Job, declared: Any, data: bytes) -> _Result:
    migration = SaveMigration(job.redirects, job.engine, job.types, job.lenient, job.schemas)
    after = migration.undeclared(data) if declared is None else migration.declared(declared, data, job.drop_unknown)
    return Outcome("", "unchanged", tuple(migration.report), "", tuple(migration.unknown)), Files(after)


def _read(path: Path, dry_run: bool) -> Files:
    data = read_source(path)[0]
    return read_pair(path, data, may_finish=not dry_run) if is_package(data) else Files(data)


def _store(file: _File, before: Files, after: Files, backup: bool, dry_run: bool) -> bool:
    """Whether the target had to change."""
    now = _read(file.target, dry_run) if file.target.exists() else None
    if file.target == file.path and now != before:
        raise Error("the file changed while it was being migrated")
    lacks_bulk = is_package(after.uasset) and bool(bulk_files(file.path, file.target))
    if (now != after or lacks_bulk) and not dry_run:
        file.target.parent.mkdir(parents=True, exist_ok=True)
        origin = origin_of_pair(str(file.path), before)
        if is_package(after.uasset):
            replace_pair(file.target, after, backup=backup, origin=origin)
        else:
            replace_file(file.target, after.uasset, backup=backup, origin=origin)
    return now != after
