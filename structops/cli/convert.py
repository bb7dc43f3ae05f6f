"""The verbs that take a whole file apart and put it together: to-json, from-json and verify."""

from collections.abc import Iterator

import click

from archives.errors import Error
from archives.io.files import naming
from archives.io.json_text import dump_json
from structops.cli.common import (
    STREAM,
    backup_option,
    display_name,
    file_options,
    json_option,
    note,
    note_doubts,
    note_interrupted,
    opened,
    path_steps,
    read_input,
    refuse_same_file,
    say,
    say_json,
    write_document,
    write_output,
)
from structops.cli.folders.running import Run, jobs_option, opened_unless_foreign, say_error
from structops.cli.info import problems_to_json, summarize
from structops.core.paths import PathError
from structops.documents.base import OpenOptions, counted
from structops.documents.opening import JSON, document_from_json
from structops.tools.folders import Listed, Listing
from structops.tools.json_location import placed

# So few undecoded bytes are a flag or an id. `info` and `--json` still count them.
_NEGLIGIBLE = 16
# One file's, for JSON and as lines.
_Report = tuple[dict[str, object], list[str]]


@click.command("to-json")
@click.argument("file")
@click.argument("path", default="")
@click.option("-o", "--output", default=STREAM, metavar="OUT", help="Write here instead of to stdout.")
@backup_option
@file_options
def to_json(file: str, path: str, output: str, backup: bool, options: OpenOptions) -> None:
    """Write a file as JSON that from-json turns back into the same bytes.

    With PATH, write only that value, as `show --json` prints it. from-json cannot read that; use `edit` to change it.
    """
    steps = path_steps(path)
    with opened(file, options._replace(lazy=bool(steps))) as document:
        try:
            text = dump_json(document.root().find(steps).to_json(), indent=2) + "\n" if steps else document.to_json()
        except PathError as error:
            error.hint = f"to write a file, give -o {path}" if path.lower().endswith(".json") else error.hint
            raise
        note_doubts(document)
    refuse_same_file(file, output)
    write_output(output, text.encode(), JSON, backup=backup)


@click.command("from-json")
@click.argument("file", metavar="JSON")
@click.option("-o", "--output", required=True, metavar="OUT", help="The file to write, or - for stdout.")
@backup_option
def from_json(file: str, output: str, backup: bool) -> None:
    """Build a file from the JSON that to-json wrote, after any edits."""
    with naming(display_name(file)):
        text = read_input(file)
        try:
            document = document_from_json(text)
        except Error as error:
            raise placed(error, display_name(file), text, []) from None
        write_document(document, STREAM, output, backup=backup)


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE|FOLDER...")
@json_option
@jobs_option
@file_options
@click.pass_context
def verify(ctx: click.Context, files: tuple[str, ...], as_json: bool, jobs: int | None, options: OpenOptions) -> None:
    """Check that files can be read and written back unchanged. A package's structure is checked too.

    Of a .pak, a .utoc or a Paks folder, check the stored hashes. CONTAINER::* checks the files inside.

    With --json, each file gets one line.
    """
    run, total, unsound = Run(Listing(files, opens_containers=False), options, jobs), 0, 0
    for report, lines in _reports(run, options):
        if as_json:
            say_json(report)
        elif "error" in report:
            say_error(str(report["error"]))
        else:
            for line in lines:
                say(line)
        total, unsound = total + 1, unsound + bool(not report["identical"] or report.get("faults"))
    is_whole = run.finish(with_count=False)
    if any(file.below for file in run.listing.files) and total > 1:
        note(f"{total - unsound:,} of {counted(total, 'file')} passed")
    ctx.exit(0 if is_whole and not unsound else 1)


def _reports(run: Run, options: OpenOptions) -> Iterator[_Report]:
    for file, (result, error, _) in run.outcomes(_verified):
        yield result or ({"file": display_name(file.name), "identical": False, "error": error}, [])
    for container in run.listing.containers:
        from structops.cli.packages.containers import container_verified

        yield container_verified(container, options)


def _verified(file: Listed, options: OpenOptions) -> _Report:
    report: dict[str, object] = {"file": display_name(file.name)}
    note_interrupted(file.name)
    with opened_unless_foreign(file, options._replace(lazy=False)) as document:
        (difference, faults), problems = document.verify(), document.problems()
        undecoded = document.undecoded()
    report |= {"identical": difference is None, "first_difference": difference, "faults": faults}
    outcome = "identical" if difference is None else f"differs from byte 0x{difference:X}"
    line = f"{display_name(file.name)}: {'malformed; ' * bool(faults)}{outcome}; opaque: {summarize(problems)}"
    line += f"; undecoded: {undecoded}" if sum(undecoded) > _NEGLIGIBLE else ""
    lines = [line, *(f"  not sound: {fault}" for fault in faults)]
    return report | undecoded._asdict() | problems_to_json(problems), lines
