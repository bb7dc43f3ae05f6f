"""The `get` verb."""

import contextlib
from collections.abc import Iterator

import click

from structops.cli.common import (
    Selection,
    found_deeper,
    note_doubts,
    opened,
    query_of,
    say_json,
    selection_options,
)
from structops.core.node import Node
from structops.core.paths import PathError, parse_path
from structops.core.queries import Each, Query, Wildcard
from structops.documents.base import Document, OpenOptions


@click.command()
@click.argument("file")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option(
    "--resolve", is_flag=True, help="If a value is not stored, print the default that the package has for it."
)
@selection_options
def get(file: str, paths: tuple[str, ...], resolve: bool, selection: Selection, options: OpenOptions) -> None:
    """Print the value at each PATH as one line of JSON. A PATH with [*] or [?FILTER] gives a line for each match."""
    queries, values = list(map(query_of, paths)), list[object]()
    with opened(file, options) as document:
        prefix = selection.steps(document)
        find = document.resolved if resolve else document.root().find
        for query in queries:
            if query.path is not None:
                try:
                    values.append(bare(find(prefix + query.path)))
                except PathError as error:
                    error.hint = found_deeper(document, query) or error.hint
                    raise
            elif resolve:
                values += map(bare, _resolved(document, selection, query))
            else:
                values += (bare(place.node) for place in selection.matches(document, query))
        note_doubts(document)
    for value in values:
        say_json(value)


def _resolved(document: Document, selection: Selection, query: Query) -> Iterator[Node]:
    """The steps after the last wildcard may lead to a default."""
    count = max(at for at, step in enumerate(query.steps, 1) if isinstance(step, Each | Wildcard))
    rest = [step for step in query.steps[count:] if not isinstance(step, Each | Wildcard)]
    for place in selection.matches(document, query.start(count)):
        with contextlib.suppress(PathError):
            yield document.resolved(parse_path(place.steps) + rest)


def bare(node: Node) -> object:
    """On its own, a number is printed as one even if a double could not hold it: a shell takes the digits as text."""
    data = node.to_json()
    return node.value if type(node.value) is int or (type(node.value) is float and data == "-0.0") else data
