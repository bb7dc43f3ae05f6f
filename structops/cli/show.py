"""The `show` verb: a file's values, or their sizes, as a tree."""

import sys

import click

from structops.cli.common import (
    Selection,
    display_name,
    json_option,
    note,
    note_doubts,
    opened,
    query_of,
    read_model,
    say,
    say_json,
    selection_options,
    settled_options,
)
from structops.cli.terminal.progress import progress_bar
from structops.cli.tree import draw, draw_sizes
from structops.documents.base import OpenOptions
from structops.tools.query.known_types import Absent, KnownTypes, shown_type
from structops.tools.query.matching import Matcher
from structops.tools.sizes import DEFAULT_DEPTH, Size, measure

_DEFAULT_LIMIT = 20


@click.command()
@click.argument("file")
@click.argument("path", default="")
@click.option("--depth", type=click.IntRange(min=1), help="Show only this many levels.")
@click.option("--all", "everything", is_flag=True, help=f"Show every element, not the first {_DEFAULT_LIMIT}.")
@click.option("--sizes", "by_size", is_flag=True, help="Show where the bytes go, largest first, and not the values.")
@click.option("--absent", is_flag=True, help="List the properties that could be added, and not the values.")
@click.option("--like", metavar="FILE", help="With --absent, another file of the same game, which may have more.")
@json_option
@selection_options
def show(
    file: str,
    path: str,
    depth: int | None,
    everything: bool,
    by_size: bool,
    absent: bool,
    like: str | None,
    as_json: bool,
    selection: Selection,
    options: OpenOptions,
) -> None:
    """Print a file's values, or those under each match of PATH, as a tree."""
    query, limit = query_of(path), None if everything else _DEFAULT_LIMIT
    if (absent and by_size) or (like and not absent):
        raise click.UsageError("--absent cannot go with --sizes, and --like needs --absent")
    model = read_model(like, options)
    with opened(file, options) as document:
        places = selection.matches(document, query)
        note_doubts(document)
        if absent:
            known = KnownTypes(document, model, settled_options(file, options).usmap)
            _show_absent([one for place in places for one in known.absent(Matcher(document), place)], as_json)
            return
        objects = []
        for node in (place.node for place in places):
            if by_size:
                with progress_bar() as advance:
                    size = measure(document, node, depth or DEFAULT_DEPTH, advance)
                lines = draw_sizes(size, display_name(file), limit, bars=sys.stdout.isatty())
            else:
                lines = draw(node, node.path or document.title or display_name(file), depth, limit)
            if as_json:
                objects.append(_size_to_json(size) if by_size else node.to_json())
            for line in () if as_json else lines:
                say(line)
        if as_json:
            say_json(objects if query.path is None else objects[0], indent=2)


def _show_absent(found: list[Absent], as_json: bool) -> None:
    if as_json:
        say_json(
            [{"path": path, "type": str(type_name), "structs": count} for path, type_name, count in found], indent=2
        )
        return
    for path, type_name, count in found:
        say(f"{path}: {shown_type(type_name)}" + f" (absent from {count:,})" * ("[*]" in path))
    if not found:
        note("nothing is known to be absent; --like or --usmap may know of more")


def _size_to_json(size: Size) -> dict[str, object]:
    return {"name": size.name, "path": size.path, "bytes": size.size, "parts": list(map(_size_to_json, size.parts))}
