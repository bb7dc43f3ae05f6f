"""The `replace` verb."""

import functools
import os
from collections import Counter

import click

from archives.containers.access import current_access
from archives.containers.address import is_container, split_address
from archives.guid import Guid
from archives.limits import Limits, current_limits
from structops.cli.common import (
    STREAM,
    Selection,
    as_usage_error,
    backup_option,
    json_option,
    note,
    note_mod,
    say,
    say_json,
    selection_options,
    settled_keys,
)
from structops.cli.find import at_offsets
from structops.cli.terminal.progress import progress_bar
from structops.documents.base import OpenOptions, counted
from structops.tools.search.find import Match
from structops.tools.search.replace import ReplaceJob, undo_interrupted
from structops.tools.search.replace_values import ValueReplacer
from structops.tools.search.replacers import replacer_for

_REASONS_SHOWN = 3
_Pair = tuple[str, str] | None


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE|FOLDER...")
@click.option("--guid", nargs=2, metavar="OLD NEW", help="Replace a GUID, also where it is stored as text.")
@click.option("--string", nargs=2, metavar="OLD NEW", help="Replace any text that is exactly OLD.")
@click.option(
    "--name", nargs=2, metavar="OLD NEW", help="Replace names and enum entries that are OLD in any letter case."
)
@click.option("--partial", is_flag=True, help="With --string or --name, also inside longer text.")
@click.option(
    "--in-bytes", multiple=True, metavar="PATTERN[@OFFSET]", help="Also change matches in the undecoded bytes here."
)
@click.option("--rename-files", is_flag=True, help="Also rename the files that are named after OLD.")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@click.option("--recover", "only_recover", is_flag=True, help="Only undo a run that was interrupted.")
@backup_option
@json_option
@selection_options
def replace(
    paths: tuple[str, ...],
    guid: _Pair,
    string: _Pair,
    name: _Pair,
    partial: bool,
    in_bytes: tuple[str, ...],
    rename_files: bool,
    dry_run: bool,
    only_recover: bool,
    backup: bool,
    as_json: bool,
    selection: Selection,
    options: OpenOptions,
) -> None:
    """Replace a GUID, a string or a name, in map keys too. If any file fails, none is changed.

    Matches in undecoded bytes are listed separately, and changed only where --in-bytes says.
    """
    pairs = [pair for pair in (guid, string, name) if pair]
    if len(pairs) + only_recover != 1 or (only_recover and dry_run):
        raise click.UsageError("give one of --guid, --string and --name, or --recover alone")
    if STREAM in paths:
        raise click.UsageError("replace changes files in place, so it cannot read stdin")
    if only_recover:
        if not undo_interrupted(paths):
            say("No run was interrupted.")
        return
    with as_usage_error():
        old, new = map(Guid, guid) if guid else pairs[0]
        job = ReplaceJob(replacer_for(old, new, names=bool(name), partial=partial), in_bytes, rename_files=rename_files)

    stem, mod, read = current_access().mod, None, functools.partial(selection.read, options=options)
    with progress_bar() as advance, settled_keys(*paths):
        if stem or any(split_address(path) or is_container(path) for path in paths):
            if not (stem or dry_run):
                raise click.UsageError("a file in a container is never changed in place; --mod NAME writes a mod")
            mod = job.in_containers(paths, read, None if dry_run else stem, backup=backup, advance=advance)
        else:
            job.on_disk(paths, read, dry_run=dry_run, backup=backup, advance=advance)
    if mod:
        note_mod(mod)
    if as_json:
        result = job.result()
        matches = {"changed": list(map(_to_json, result.changed)), "left": list(map(_to_json, result.left))}
        report = {"dry_run": dry_run, **matches, "to_rename": result.to_rename, "skipped": result.skipped}
        if job.is_move:
            kept = list(map(_to_json, result.kept))
            report |= {"renamed": result.renamed, "kept": kept, "may_be_incomplete": _may_be_incomplete(job)}
        say_json(report, indent=2)
    else:
        _report(job, dry_run)
    under = " (a --limit is in force)" * (current_limits() != Limits())
    for reason in list(dict.fromkeys(why for done in job.files.values() for why in done.reasons))[:_REASONS_SHOWN]:
        note(f"matches are left in a value that is not decoded: {reason}{under}")
    if not (job.renamed or any(map(_has_matches, job.files.values()))):
        note("nothing matches" + ("" if guid or partial else " as a whole; --partial also looks inside longer text"))
    if job.backups:
        others = len(job.backups) - 1
        note(f"the old file is kept as {job.backups[0].name}" + f", and {others:,} more likewise" * bool(others))


def _report(job: ReplaceJob, dry_run: bool) -> None:
    for file, done in job.files.items():
        if _has_matches(done):
            say(file)
        _counts(done.changed)
        if done.kept:
            say("  Kept, in the ids of what belongs to others:")
            _counts(done.kept)
        if done.left:
            say("  Left in undecoded bytes:")
            _counts(done.left)
        if done.strings:
            say("  Left in text that is not a name (see --string):")
            _counts(done.strings)
    for path in job.skipped:
        say(f"Not read: {path}")
    for old, new in job.renamed.items():
        say(f"{'Would rename' if dry_run else 'Renamed'} {old} to {new.name}")
    for path in job.to_rename:
        say(f"Not renamed, though its name holds the old value: {path}")
    result = job.result()
    files = counted(len({match.file for match in result.changed}), "file")
    summary = f"{'Would replace' if dry_run else 'Replaced'} {sum(map(_count, result.changed)):,} in {files}"
    if job.renamed:
        summary += f", and {'rename' if dry_run else 'renamed'} {counted(len(job.renamed), 'file')}"
    if left := sum(_count(match) for done in job.files.values() for _, match in done.left):
        has_changeable_bytes = any(done.has_changeable_bytes for done in job.files.values())
        summary += f"; {left:,} left in undecoded bytes "
        summary += "(see --in-bytes)" if has_changeable_bytes else "that cannot be changed"
    if strings := sum(len(done.strings) for done in job.files.values()):
        summary += f"; {strings:,} left in text that is not a name (see --string)"
    if unrenamed := job.is_move and len(_unrenamed_files(job)):
        summary += f"; {counted(unrenamed, 'file')} not renamed" + " (see --rename-files)" * (not job.rename_files)
    say(summary + "; the move may be incomplete" * _may_be_incomplete(job) + ".")


def _has_matches(done: ValueReplacer) -> bool:
    return bool(done.changed or done.left or done.strings or done.kept)


def _unrenamed_files(job: ReplaceJob) -> list[str]:
    return list(filter(os.path.isfile, job.to_rename))


def _may_be_incomplete(job: ReplaceJob) -> bool:
    return job.is_move and bool(_unrenamed_files(job) or any(done.left for done in job.files.values()))


def _counts(matches: list[tuple[str, Match]]) -> None:
    """A line for each general path. A record's own field has the same offset in each, and so the highest count."""
    totals: Counter[str] = Counter()
    offsets: dict[str, Counter[int]] = {}
    for general, match in matches:
        totals[general] += _count(match)
        offsets.setdefault(general, Counter()).update(match.offsets)
    for general, total in totals.items():
        common = [f"{at}{f' ({count:,} times)' * (count > 1)}" for at, count in offsets[general].most_common()]
        say(f"  {total:7,}  {general} {at_offsets(common) if common else ''}".rstrip())


def _count(match: Match) -> int:
    return len(match.offsets) or 1


def _to_json(match: Match) -> dict[str, object]:
    extras = {"area": match.area, "offsets": match.offsets}
    return {"file": match.file, "path": match.path, **{key: value for key, value in extras.items() if value}}
