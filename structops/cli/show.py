"""The `show` verb: a file's values, or their sizes, as a tree."""

import sys

import click

from structops.cli.common import (
    Selection,
    display_name,
    json_option,
    note_doubts,
    opened,
    path_steps,
    say,
    say_json,
    selection_options,
)
from structops.cli.progress import progress_bar
from structops.cli.tree import draw, draw_sizes
from structops.documents.base import OpenOptions
from structops.tools.sizes import DEFAULT_DEPTH, Size, measure

_DEFAULT_LIMIT = 20


@click.command()
@click.argument("file")
@click.argument("path", default="")
@click.option("--depth", type=click.IntRange(min=1), help="Show only this many levels.")
@click.option("--all", "everything", is_flag=True, help=f"Show every element, not the first {_DEFAULT_LIMIT}.")
@click.option("--sizes", "by_size", is_flag=True, help="Show where the bytes go, largest first, and not the values.")
@json_option
@selection_options
def show(
    file: str,
    path: str,
    depth: int | None,
    everything: bool,
    by_size: bool,
    as_json: bool,
    selection: Selection,
    options: OpenOptions,
) -> None:
    """Print a file's values, or those under PATH, as a tree."""
    steps = path_steps(path)
    with opened(file, options) as document:
        node = document.root().find(selection.steps(document) + steps)
        limit = None if everything else _DEFAULT_LIMIT
        note_doubts(document)
        if by_size:
            with progress_bar() as advance:
                size = measure(document, node, depth or DEFAULT_DEPTH, advance)
            if as_json:
                say_json(_size_to_json(size), indent=2)
            for line in () if as_json else draw_sizes(size, display_name(file), limit, bars=sys.stdout.isatty()):
                say(line)
            return
        if as_json:
            say_json(node.to_json(), indent=2)
            return
        title = node.path or document.title or display_name(file)
        for line in draw(node, title, depth, limit):
            say(line)


def _size_to_json(size: Size) -> dict[str, object]:
    return {"name": size.name, "path": size.path, "bytes": size.size, "parts": list(map(_size_to_json, size.parts))}
