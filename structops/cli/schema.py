"""The verbs for declared types: infer, check and migrate."""

import concurrent.futures
import contextlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from archives.errors import SchemaError, printable
from archives.io.file_types import PACKAGE_SUFFIXES
from archives.io.files import naming
from archives.versions import Versions
from structops.classes.introspection import declared_types
from structops.cli.common import (
    MAPPINGS,
    STREAM,
    as_usage_error,
    backup_option,
    binary_options,
    display_name,
    json_option,
    note,
    opened,
    read_input,
    refuse_same_file,
    say,
    say_json,
    worker_pool,
    write_output,
)
from structops.cli.headers import header_options, print_notes, read_headers, refuse_other_than_module
from structops.cli.terminal.progress import progress_bar
from structops.config.core_redirects import project_ini_files, read_redirects
from structops.documents.base import OpenOptions, counted
from structops.documents.opening import JSON, PYTHON
from structops.packages.unversioned.usmap import is_usmap, read_usmap
from structops.reflection.session import Change
from structops.runtime.installed import start_worker
from structops.tools.migrate import batch
from structops.tools.migrate.unknown_values import group_unknown
from structops.tools.schema.check import check_schema
from structops.tools.schema.infer import Inference
from structops.tools.schema.infer_mappings import add_mappings
from structops.tools.schema.infer_module import module_source
from structops.tools.schema.snapshot import take_snapshot
from structops.tools.schema.user_modules import import_declarations, import_module, load_mappings

_CPP_SUFFIXES = (".h", ".hpp", ".hh", ".cpp")
_ELEMENT = re.compile(r"\[[^]]*\]")

redirects_option = click.option(
    "--redirects", "ini_files", multiple=True, metavar="INI", help="Apply the renames in this ini file's CoreRedirects."
)


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("-o", "--output", default=STREAM, metavar="MODULE.py", help="Write here instead of to stdout.")
@click.option("--only", multiple=True, metavar="NAME", help="From a .usmap, write only this type and those it uses.")
@binary_options
def infer(files: tuple[str, ...], output: str, only: tuple[str, ...], options: OpenOptions) -> None:
    """Write Python classes for the types in saves, packages or a .usmap. A folder is searched for files."""
    refuse_other_than_module(output)
    refuse_same_file(click.get_current_context().meta.get(MAPPINGS, STREAM), output)
    inference = Inference()
    for file in (file for given in files for file in _files_in(given)):
        with naming(display_name(file)):
            if file != STREAM and is_usmap(data := read_input(file)):
                add_mappings(inference, read_usmap(data), only)
                continue
        with opened(file, options._replace(lazy=False)) as document:
            inference.add_document(document)
    write_output(output, module_source(inference).encode(), PYTHON)


def _files_in(given: str) -> list[str]:
    if not os.path.isdir(given):
        return [given]
    found = sorted(str(path) for path in Path(given).rglob("*") if path.suffix.lower() in (".sav", *PACKAGE_SUFFIXES))
    if not found:
        raise click.UsageError(f"{printable(given)} has no .sav files and no packages")
    return found


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="MODULE | HEADER...")
@click.option(
    "--against",
    "snapshot",
    default="structops-schema.json",
    show_default=True,
    metavar="PATH",
    help="The snapshot, or the old version's .py, header or folder.",
)
@click.option("--record", is_flag=True, help="Write the snapshot, as at a release, instead of comparing.")
@click.option("--ignore", multiple=True, metavar="RULE:PATH", help="Do not report this change: you have dealt with it.")
@header_options
@redirects_option
@json_option
@click.pass_context
def check(
    ctx: click.Context,
    /,
    sources: tuple[str, ...],
    snapshot: str,
    record: bool,
    ignore: tuple[str, ...],
    ini_files: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Find changes to your Python classes or C++ headers that would break old saves."""
    is_source = os.path.isdir(snapshot) or snapshot.lower().endswith((".py", *_CPP_SUFFIXES))
    if record and is_source:
        raise click.UsageError(f"--record writes JSON, and {printable(snapshot)} is for source code")
    is_cpp, was_cpp = all(map(_is_cpp, sources)), is_source and _is_cpp(snapshot)
    if not is_cpp and (sources[1:] or (any(options.values()) and not was_cpp)):
        raise click.UsageError("give one Python module, or else C++ headers and folders that have some")
    if not record and not os.path.exists(snapshot):
        raise click.UsageError(f"there is no snapshot {printable(snapshot)}; --record writes one")
    baseline: str | bytes = snapshot
    if was_cpp:
        baseline = take_snapshot(_from_headers((snapshot,), options, with_notes=False)).encode()
    elif is_source:
        # In a process of its own, since the old module and those that it imports may have the new ones' names.
        with worker_pool(1) as pool:
            baseline = pool.submit(_snapshot_of, snapshot).result()
    declarations = _from_headers(sources, options, with_notes=record) if is_cpp else import_module(sources[0])
    if record:
        write_output(snapshot, take_snapshot(declarations).encode(), JSON)
        return
    findings = check_schema(declarations, baseline, redirects=read_redirects(*ini_files), ignore=ignore)
    if as_json:
        say_json({"findings": [finding._asdict() for finding in findings]}, indent=2)
    else:
        for finding in findings:
            say(str(finding))
        say(counted(len(findings), "breaking change"))
    ctx.exit(1 if findings else 0)


def _is_cpp(source: str) -> bool:
    """A folder is, unless it has no headers and Python has a package or a module of that name."""
    if not os.path.isdir(source):
        return source.lower().endswith(_CPP_SUFFIXES)
    python = next(filter(os.path.exists, (os.path.join(source, "__init__.py"), f"{source}.py")), None)
    if python is None:
        return True
    from structops.headers.importing import has_headers  # Only on use, since every verb would pay for it.

    if is_cpp := has_headers(Path(source)):
        note(f"reading the C++ headers in {source}, and not {python}")
    return is_cpp


def _from_headers(paths: tuple[str, ...], options: dict[str, Any], *, with_notes: bool) -> ModuleType:
    imported = read_headers(paths, options)
    declarations = imported.load()
    if not declared_types(declarations):
        raise SchemaError(f"the headers in {', '.join(paths)} have no UCLASS, USTRUCT or UENUM")
    if with_notes:
        print_notes(imported)
    return declarations


def _snapshot_of(path: str) -> bytes:
    """Of a .py file, or of a package's folder."""
    return take_snapshot(import_module(path if path.endswith(".py") else f"{os.path.abspath(path)}.py")).encode()


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE|FOLDER...")
@click.option("--to", metavar="MODULE[:CLASS]", help="The Python classes to migrate the files to.")
@click.option(
    "--engine",
    metavar="X.Y",
    help="Convert saves to this engine version. Also used for packages that state none.",
)
@click.option("--usmap", metavar="FILE", help="The game's types, for packages that store no property names.")
@click.option(
    "--type", "types", multiple=True, metavar="NAME=PATH", help="With --engine, the full path of a struct or an enum."
)
@click.option("-o", "--output", metavar="FOLDER", help="Write here instead of in place.")
@click.option("--dry-run", is_flag=True, help="Write nothing, and list every change.")
@click.option("--lenient", is_flag=True, help="Continue even if a value would be lost or cannot be reached.")
@click.option("--strict", is_flag=True, help="Exit with status 1 if a file keeps a value that no field takes.")
@click.option("--drop-unknown", is_flag=True, help="Remove the values that no field takes, as the editor does.")
@click.option("-j", "--jobs", type=click.IntRange(min=1), default=1, help="Use this many processes.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@redirects_option
@backup_option
@json_option
@click.pass_context
def migrate(
    ctx: click.Context,
    paths: tuple[str, ...],
    to: str | None,
    engine: str | None,
    usmap: str | None,
    types: tuple[str, ...],
    output: str | None,
    dry_run: bool,
    lenient: bool,
    strict: bool,
    drop_unknown: bool,
    jobs: int,
    scheduler: str | None,
    ini_files: tuple[str, ...],
    backup: bool,
    as_json: bool,
) -> None:
    """Upgrade saves and packages, or folders of them. A second run changes nothing."""
    if not ini_files and (
        ini_files := tuple(dict.fromkeys(_nearby(ini) for path in paths for ini in project_ini_files(path)))
    ):
        note(f"applying the redirects in {', '.join(ini_files)}")
    with as_usage_error():
        if not to and not engine and not ini_files:
            raise SchemaError("give --to MODULE, --redirects INI or --engine X.Y")
        if (strict or drop_unknown) and not to:
            raise SchemaError("--strict and --drop-unknown need --to MODULE, to know the fields")
        if not all("=" in given for given in types):
            raise SchemaError("--type takes NAME=PATH, such as Item=/Script/Game.Item")
        if engine:
            Versions.of_engine(engine)
        if to:
            import_declarations(to)
    with _executor(jobs, scheduler) as executor, progress_bar() as progress:
        outcomes = batch.migrate(
            paths,
            to,
            output=output,
            dry_run=dry_run,
            backup=backup,
            engine=engine,
            types={name: path for name, _, path in (given.rpartition("=") for given in types)},
            redirects=read_redirects(*ini_files),
            lenient=lenient,
            drop_unknown=drop_unknown,
            usmap=None if usmap is None else load_mappings(usmap),
            executor=executor,
            progress=progress,
        )
    totals = Counter(outcome.status for outcome in outcomes)
    found_nothing = totals["skipped"] == len(outcomes)
    if as_json:
        files = [
            outcome._asdict()
            | {name: [one._asdict() for one in getattr(outcome, name)] for name in ("changes", "unknown")}
            for outcome in outcomes
        ]
        say_json({"dry_run": dry_run, "totals": totals, "files": files}, indent=2)
    else:
        _print_outcomes(outcomes, dry_run or found_nothing)
        for line in group_unknown({outcome.file: outcome.unknown for outcome in outcomes}):
            say(line)
        summary = ", ".join(f"{count:,} {status}" for status, count in totals.items()) or "no files"
        say(f"{summary}{' (dry run: nothing was written)' if dry_run else ''}")
    keeps_unknown = any(not (one.is_dropped or one.unknown_parent) for outcome in outcomes for one in outcome.unknown)
    is_refused = (totals["incomplete"] and not lenient) or (strict and keeps_unknown)
    ctx.exit(1 if totals["failed"] or found_nothing or is_refused else 0)


def _nearby(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _print_outcomes(outcomes: list[batch.Outcome], in_full: bool) -> None:
    for outcome in outcomes:
        # What a run has lost or left is always shown. The rest is for a dry run. Unknown values come last.
        changes = [
            change
            for change in outcome.changes
            if change.action in ("dropped", "unreached")
            or (in_full and outcome.status == "migrated" and not change.detail.startswith("no field takes"))
        ]
        if outcome.status == "failed":
            click.echo(printable(f"Error: {outcome.file}: {outcome.message}"), err=True)
        elif changes or (in_full and outcome.status != "unchanged"):
            say(f"{outcome.file}: {outcome.status}{': ' if outcome.message else ''}{outcome.message}")
        # Each element of a container may have the same to say.
        alike: dict[object, list[Change]] = {}
        for change in changes:
            key = _ELEMENT.sub("", change.path), change.detail
            alike.setdefault(key if change.action == "unreached" else len(alike), []).append(change)
        for first, *others in alike.values():
            # Nothing of a file that has failed is lost yet.
            say(f"  {'with --lenient, ' * (outcome.status == 'failed')}{first}")
            if others:
                say(f"    and {len(others):,} more like it; --json lists them")


@contextlib.contextmanager
def _executor(jobs: int, scheduler: str | None) -> Iterator[concurrent.futures.Executor | None]:
    if scheduler:
        try:
            from distributed import Client
        except ImportError:
            raise click.UsageError("--scheduler needs Dask: install structops with its `dask` extra") from None
        with Client(scheduler) as client:
            client.run(start_worker)
            yield client.get_executor(pure=False)
    elif jobs > 1:
        with worker_pool(jobs) as pool:
            yield pool
    else:
        yield None
