"""The verbs that answer in a line or two: info and get."""

import contextlib
from collections.abc import Iterator

import click

from archives.containers.address import holds_containers
from structops.cli.common import (
    Selection,
    display_name,
    file_options,
    json_option,
    note_doubts,
    opened,
    query_of,
    say,
    say_json,
    selection_options,
)
from structops.core.node import Node
from structops.core.opaque import Problem
from structops.core.paths import PathError, parse_path
from structops.core.queries import Each, Query, Wildcard
from structops.documents.base import Document, OpenOptions, counted

_PROBLEMS_SHOWN = 5


@click.command()
@click.argument("file")
@json_option
@file_options
def info(file: str, as_json: bool, options: OpenOptions) -> None:
    """Say what a file is, and which parts of it cannot be decoded (are opaque)."""
    if holds_containers(file):
        from structops.cli.containers import container_info

        container_info(file, as_json, options)
        return
    with opened(file, options._replace(lazy=False)) as document:
        lines, problems = document.info(), document.problems()
    if as_json:
        members = {key: value for line in lines for key, value in line.members.items()}
        say_json({"file": display_name(file), **members, **problems_to_json(problems)}, indent=2)
        return
    shown = {line.label: line.text for line in lines if line.text}
    rows = {"File": display_name(file), **shown, "Opaque": summarize(problems)}
    for label, text in rows.items():
        say(f"{label:<12}{text}")
    for problem in problems[:_PROBLEMS_SHOWN]:
        say(f"  {problem}")
    if len(problems) > _PROBLEMS_SHOWN:
        say(f"  and {len(problems) - _PROBLEMS_SHOWN:,} more; --json lists them all")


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
                values.append(bare(find(prefix + query.path)))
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


def summarize(problems: list[Problem]) -> str:
    size = counted(sum(problem.size for problem in problems), "byte")
    return f"{size} in {counted(len(problems), 'place')}" if problems else size


def problems_to_json(problems: list[Problem]) -> dict[str, object]:
    return {
        "opaque_bytes": sum(problem.size for problem in problems),
        "problems": [problem._asdict() for problem in problems],
    }
