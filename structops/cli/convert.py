"""The verbs that take a whole file apart and put it together: to-json, from-json and verify."""

import os
from collections.abc import Mapping

import click

from archives.errors import Error, explain
from archives.files import naming
from structops.cli.common import (
    STREAM,
    backup_option,
    display_name,
    hint_option,
    json_option,
    opened,
    read_input,
    say,
    say_json,
    write_output,
    write_save,
)
from structops.cli.inspect import problems_to_json, summarize
from structops.saves.document import save_from_json, save_to_json


@click.command("to-json")
@click.argument("file")
@click.option("-o", "--output", default=STREAM, metavar="OUT", help="Write here instead of to stdout.")
@hint_option
def to_json(file: str, output: str, hints: Mapping[str, str]) -> None:
    """Write a file as JSON that from-json turns back into the same bytes."""
    with opened(file, hints, lazy=False) as save:
        text = save_to_json(save)
    if STREAM not in (file, output) and os.path.exists(output) and os.path.samefile(file, output):
        raise click.UsageError("the JSON would replace the save itself")
    write_output(output, text.encode())


@click.command("from-json")
@click.argument("file", metavar="JSON")
@click.option("-o", "--output", required=True, metavar="OUT", help="The file to write, or - for stdout.")
@backup_option
def from_json(file: str, output: str, backup: bool) -> None:
    """Build a file from the JSON that to-json wrote, after any edits."""
    with naming(display_name(file)):
        write_save(save_from_json(read_input(file)), output, backup=backup)


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@json_option
@hint_option
@click.pass_context
def verify(ctx: click.Context, files: tuple[str, ...], as_json: bool, hints: Mapping[str, str]) -> None:
    """Decode everything, encode it again and compare. With --json, each file gets one line."""
    all_identical = True
    for file in files:
        report: dict[str, object] = {"file": display_name(file), "identical": False}
        try:
            with opened(file, hints, lazy=False) as save:
                original = save._envelope.original
                assert original is not None
                difference, problems = _first_difference(original.payload, save.payload()), save.problems
        except (Error, OSError) as error:
            report["error"] = explain(error)
            if not as_json:
                click.echo(f"Error: {explain(error)}", err=True)
        else:
            report |= {"identical": difference is None, "first_difference": difference, **problems_to_json(problems)}
            if not as_json:
                outcome = "identical" if difference is None else f"differs from byte 0x{difference:X}"
                say(f"{display_name(file)}: {outcome}; opaque: {summarize(problems)}")
        if as_json:
            say_json(report)
        all_identical = all_identical and bool(report["identical"])
    ctx.exit(0 if all_identical else 1)


def _first_difference(before: bytes, after: bytes) -> int | None:
    if before == after:
        return None
    return next(
        (at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]),
        min(len(before), len(after)),
    )
