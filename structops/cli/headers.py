"""The verb import-headers, and the options that it shares with check."""

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from archives.errors import printable
from structops.cli.common import (
    STREAM,
    encoding_option,
    json_option,
    say_json,
    write_output,
)
from structops.documents.opening import PYTHON

if TYPE_CHECKING:
    from structops.headers.importing import Imported


def _parse_defines(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [define.partition("=") for define in given]
    if not all(re.fullmatch(r"\w+", name) for name, _, _ in pairs):
        raise click.BadParameter("expected NAME or NAME=VALUE, such as ENGINE_MAJOR_VERSION=5")
    return {name: value if equals else "1" for name, equals, value in pairs}


def header_options(verb: Callable[..., None]) -> Any:
    module = click.option("--module", metavar="NAME", help="The headers' C++ module, if no Build.cs above names it.")
    help_text = "Give a C++ macro its value."
    define = click.option("-D", "defines", multiple=True, metavar="NAME=VALUE", callback=_parse_defines, help=help_text)
    usmap = click.option("--usmap", metavar="FILE", help="The game's .usmap, for the types that the headers lack.")
    return module(define(encoding_option(usmap(verb))))


def read_headers(paths: tuple[str, ...], options: dict[str, Any]) -> "Imported":
    from structops.headers import import_headers  # Only on use, since every verb would pay for it.

    return import_headers(*paths, **options)


def print_notes(imported: "Imported") -> None:
    for note in imported.notes:
        click.echo(str(note), err=True)


def refuse_other_than_module(output: str) -> None:
    if output != STREAM and not output.endswith(".py") and os.path.exists(output):
        raise click.UsageError(f"{printable(output)} exists, and is not a Python module")


@click.command("import-headers")
@click.argument("paths", nargs=-1, required=True, metavar="FILE|FOLDER...")
@click.option("-o", "--output", default=STREAM, metavar="MODULE.py", help="Write here instead of to stdout.")
@header_options
@json_option
def import_headers(paths: tuple[str, ...], output: str, as_json: bool, **options: Any) -> None:
    """Write declarations for Unreal C++ headers, or folders of them, and list what was not carried over."""
    refuse_other_than_module(output)
    if as_json and output == STREAM:
        raise click.UsageError("--json prints the notes, so the module needs -o")
    imported = read_headers(paths, options)
    write_output(output, imported.source.encode(), PYTHON)
    if as_json:
        say_json({"notes": [note._asdict() for note in imported.notes]}, indent=2)
    else:
        print_notes(imported)
