"""The `diff` and `patch` verbs."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import click

from archives.errors import Error, SchemaError, explain, quote
from archives.io.files import naming
from archives.io.json_text import dump_json, load_json
from structops.cli.common import (
    STREAM,
    Selection,
    as_usage_error,
    backup_option,
    display_name,
    file_options,
    note,
    note_doubts,
    opened_to_change,
    read_input,
    refuse_same_file,
    say,
    selection_options,
    write_document,
    write_output,
)
from structops.cli.folders.compare import changed_files, paired
from structops.cli.folders.running import Run, jobs_option
from structops.core.node import Node
from structops.documents.base import Document, OpenOptions, counted
from structops.documents.opening import JSON
from structops.tools.diff.changes import RawChange, as_patch
from structops.tools.diff.compare import Differ
from structops.tools.diff.patch import apply_edits
from structops.tools.diff.patch_format import edits_from_json
from structops.tools.diff.sides import shown_sides
from structops.tools.diff.summary import count_by_pattern
from structops.tools.display import shown
from structops.tools.folders import holds_files
from structops.tools.search.find import Search
from structops.tools.walk import label, located

_SIGNS = {"change": "~", "add": "+", "remove": "-"}
# What git gives for the missing side of a file that is added or deleted, on every system.
_NO_FILE = "/dev/null"
_Side = tuple[Document, Node]


class _Trouble(click.ClickException):
    """For diff, 1 means a difference."""

    exit_code = 2


@click.command()
@click.argument("files", nargs=-1, metavar="OLD NEW")
@click.option("--ignore", multiple=True, metavar="PATTERN", help="Leave out a path. * and ** are wildcards.")
@click.option("--key", "keys", multiple=True, metavar="PATTERN=FIELD", help="Match an array's elements by a field.")
@click.option("--ignore-zeros", is_flag=True, help="Treat a missing property as equal to one that is zero.")
@click.option("--summary", is_flag=True, help="Count the changes by pattern, and do not list them.")
@click.option("--json", "as_json", is_flag=True, help="Print a patch, which `patch` applies.")
@click.option("-o", "--output", metavar="OUT", help="Write what --json prints to this file.")
@click.option("--git", is_flag=True, help="Run as git's diff driver, with the arguments that git gives.")
@backup_option
@jobs_option
@selection_options
def diff(
    files: tuple[str, ...],
    ignore: tuple[str, ...],
    keys: tuple[str, ...],
    ignore_zeros: bool,
    summary: bool,
    as_json: bool,
    output: str | None,
    git: bool,
    backup: bool,
    jobs: int | None,
    selection: Selection,
    options: OpenOptions,
) -> None:
    """Compare two files, folders or containers by value.

    Exits with 0 if they are the same, 1 if they differ, and 2 on an error.
    """
    with as_usage_error():
        job = _Job(ignore, dict(map(_split_key, keys)), ignore_zeros, summary, as_json or bool(output))
        job.differ()
    if len(files) not in ((1, 7, 9) if git else (2,)) or files == (STREAM, STREAM):
        raise click.UsageError("--git needs the arguments of a diff driver" if git else "give two files, OLD and NEW")
    if git and output:
        raise click.UsageError("--git prints for git, so it takes no -o")
    for file in files:
        refuse_same_file(file, output or STREAM)

    try:
        if git:
            say(f"diff --structops a/{files[0]} b/{files[7] if len(files) > 7 else files[0]}")
            old, new = (
                None if file == _NO_FILE else selection.read(file, options) for file in files[1:5:3] or (_NO_FILE,) * 2
            )
            for line in _for_git(old, new, job._replace(as_json=False)):
                say(line)
            return
        if not any(are_folders := list(map(holds_files, files))):
            found, is_whole = job.compare(*(selection.read(file, options) for file in files)), True
            for line in found.lines:
                say(line)
        elif not all(are_folders) or any(one is not None for one in selection):
            raise click.UsageError("a folder or a container is compared whole, and only with another")
        else:
            run = paired(files[0], files[1], options, jobs)
            found, is_whole = _in_folders(run, job), run.finish()
        for pattern in found.unused if found.total else ():
            note(f"the pattern {quote(pattern)} matches nothing that differs")
        if job.as_json:
            text = _summary_json(found.patterns) if summary else found.patch
            write_output(output or STREAM, text.encode(), JSON, backup=backup)
        elif summary:
            for line in _summary_lines(found.patterns):
                say(line)
    except BrokenPipeError:
        raise
    except (Error, OSError, MemoryError) as error:
        if not git:
            raise _Trouble(explain(error)) from None
        say(f"! cannot be compared: {explain(error)}")  # Any status but 0 would make git give up on the other files.
        return
    if found.total or not is_whole:
        raise click.exceptions.Exit(1 if is_whole else 2)


class _Found(NamedTuple):
    """Of `lines`, `patch` and `patterns`, it has the one that was asked for."""

    total: int
    unused: list[str]
    lines: list[str]
    patch: str
    patterns: Counter[tuple[str, str]]


class _Job(NamedTuple):
    ignore: tuple[str, ...]
    keys: dict[str, str]
    ignore_zeros: bool
    summary: bool
    as_json: bool

    def differ(self) -> Differ:
        return Differ(self.ignore, self.keys, self.ignore_zeros)

    def compare(self, old: _Side, new: _Side) -> _Found:
        changes = (differ := self.differ()).run(old, new)
        found = _Found(len(changes), differ.unused(), [], "", Counter())
        if self.summary:
            return found._replace(patterns=count_by_pattern(changes, old[0], new[0]))
        if self.as_json:
            return found._replace(patch=as_patch(changes).to_json())
        return found._replace(lines=list(map(_line, changes)))

    def compare_whole(self, old: Document, new: Document) -> _Found:
        return self.compare((old, old.root()), (new, new.root()))


def _in_folders(run: Run, job: _Job) -> _Found:
    """Unless JSON or a summary is wanted, it prints as it goes."""
    count, unused, files, patterns = 0, [*job.ignore, *job.keys], list[object](), Counter[tuple[str, str]]()
    for file, op, found in changed_files(run, job.compare_whole):
        unused = [pattern for pattern in unused if not found or pattern in found.unused]
        if found and not found.total:
            continue
        count += 1
        if job.summary:
            patterns.update(found.patterns if found else {("(whole file)", op): 1})
        elif job.as_json:
            files.append({"file": file, "op": op, **({"patch": load_json(found.patch)} if found else {})})
        else:
            say(f"{_SIGNS[op]} {file}" + ": the bytes differ" * (op == "change" and not found))
            for line in found.lines if found else ():
                say(f"    {line}")
    return _Found(count, unused, [], dump_json({"files": files, "errors": run.errors}, indent=2) + "\n", patterns)


def _summary_lines(patterns: Counter[tuple[str, str]]) -> Iterator[str]:
    width = len(f"{max(patterns.values(), default=0):,}")
    return (f"{count:{width},} {_SIGNS[op]} {pattern}" for (pattern, op), count in patterns.most_common())


def _summary_json(patterns: Counter[tuple[str, str]]) -> str:
    counts = [{"pattern": pattern, "op": op, "count": count} for (pattern, op), count in patterns.most_common()]
    return dump_json(counts, indent=2) + "\n"


@click.command()
@click.argument("file")
@click.argument("patch_file", metavar="PATCH")
@click.option("-o", "--output", metavar="OUT", help="Write here instead of in place.")
@click.option("--dry-run", is_flag=True, help="Only check that the patch applies.")
@backup_option
@file_options
def patch(file: str, patch_file: str, output: str | None, dry_run: bool, backup: bool, options: OpenOptions) -> None:
    """Apply what `diff --json` printed, in place unless -o is given. If any change fails, none is made."""
    if file == patch_file == STREAM:
        raise click.UsageError("only one of FILE and PATCH can be stdin")
    with naming(display_name(patch_file)):
        edits = edits_from_json(read_input(patch_file))
    with opened_to_change(file, STREAM if dry_run else output, options) as document:
        apply_edits(document, edits)
        note_doubts(document)
        if dry_run:
            say(f"The patch applies: {counted(len(edits), 'change')}.")
        elif edits or output or file == STREAM:
            write_document(document, file, output, backup=backup)


def _split_key(text: str) -> tuple[str, str]:
    pattern, _, field = text.rpartition("=")
    if not pattern or not field:
        raise SchemaError(f"expected PATTERN=FIELD, such as Player.Items=Id, got {quote(text)}")
    return pattern, field


def _for_git(old: _Side | None, new: _Side | None, job: _Job) -> Iterator[str]:
    if old and new:
        found = job.compare(old, new)
        yield from found.lines or list(_summary_lines(found.patterns)) or ["no value differs"]
    elif whole := old or new:
        yield "deleted file" if old else "new file"
        for node, _ in Search(whole[0], None, ()).run(whole[1]):
            yield f"{'-' if old else '+'} {label(*located(node.steps))} = {shown(node)}"
    else:
        yield "unmerged"


def _line(change: RawChange) -> str:
    place, old, new = shown_sides(change)
    if old is None or new is None:
        return f"{_SIGNS[change.op]} {place} = {old or new}"
    return f"~ {place}: {old} -> {new}"
