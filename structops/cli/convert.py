"""The verbs that take a whole file apart and put it together: to-json, from-json and verify."""

import click

from archives.errors import Error, explain
from archives.files import naming
from structops.cli.common import (
    STREAM,
    backup_option,
    display_name,
    file_options,
    json_option,
    opened,
    read_input,
    refuse_same_file,
    say,
    say_json,
    write_document,
    write_output,
)
from structops.cli.inspect import problems_to_json, summarize
from structops.documents.base import Options
from structops.documents.opening import document_from_json


@click.command("to-json")
@click.argument("file")
@click.option("-o", "--output", default=STREAM, metavar="OUT", help="Write here instead of to stdout.")
@file_options
def to_json(file: str, output: str, options: Options) -> None:
    """Write a file as JSON that from-json turns back into the same bytes."""
    with opened(file, options._replace(lazy=False)) as document:
        text = document.to_json()
    refuse_same_file(file, output)
    write_output(output, text.encode())


@click.command("from-json")
@click.argument("file", metavar="JSON")
@click.option("-o", "--output", required=True, metavar="OUT", help="The file to write, or - for stdout.")
@backup_option
def from_json(file: str, output: str, backup: bool) -> None:
    """Build a file from the JSON that to-json wrote, after any edits."""
    with naming(display_name(file)):
        write_document(document_from_json(read_input(file)), output, backup=backup)


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@json_option
@file_options
@click.pass_context
def verify(ctx: click.Context, files: tuple[str, ...], as_json: bool, options: Options) -> None:
    """Decode everything, encode it again and compare. A package's structure is checked too.

    With --json, each file gets one line.
    """
    all_identical = True
    for file in files:
        report: dict[str, object] = {"file": display_name(file), "identical": False}
        try:
            with opened(file, options._replace(lazy=False)) as document:
                (difference, faults), problems = document.verify(), document.problems()
        except (Error, OSError) as error:
            report["error"] = explain(error)
            if not as_json:
                click.echo(f"Error: {explain(error)}", err=True)
        else:
            report |= {
                "identical": difference is None,
                "first_difference": difference,
                "faults": faults,
                **problems_to_json(problems),
            }
            if not as_json:
                outcome = "identical" if difference is None else f"differs from byte 0x{difference:X}"
                say(f"{display_name(file)}: {outcome}; opaque: {summarize(problems)}")
                for fault in faults:
                    say(f"  not sound: {fault}")
        if as_json:
            say_json(report)
        all_identical = all_identical and bool(report["identical"]) and not report.get("faults")
    ctx.exit(0 if all_identical else 1)
