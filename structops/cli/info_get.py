"""The verbs that answer in a line or two: info and get."""

import contextlib
from collections.abc import Iterator

import click

from archives.errors import Error, explain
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
from structops.cli.folders.running import Run, jobs_option, opened_unless_foreign, say_error
from structops.core.node import Node
from structops.core.opaque import Problem
from structops.core.paths import PathError, parse_path
from structops.core.queries import Each, Query, Wildcard
from structops.documents.base import Document, InfoLine, OpenOptions, counted
from structops.tools.folders import Listed, Listing
from structops.tools.settings import FILES, settings_for

_PROBLEMS_SHOWN = 5


@click.command()
@click.argument("file", nargs=-1, required=True, metavar="FILE|FOLDER...")
@json_option
@jobs_option
@file_options
def info(file: tuple[str, ...], as_json: bool, jobs: int | None, options: OpenOptions) -> None:
    """Say what a file is, and which parts of it cannot be decoded (are opaque).

    With --json and several files, each gets one line.
    """
    run = Run(Listing(file, opens_containers=False), options, jobs)
    containers, is_first = run.listing.containers, True
    indent = 0 if file[1:] or (run.is_many and run.listing.files) else 2
    for listed, (result, failure, _) in run.outcomes(_described):
        report, lines = result or ({"error": failure}, [])
        if failure:
            say_error(failure)
        if as_json and (result or run.is_many):
            say_json({"file": display_name(listed.name), **report}, indent=indent)
        elif result:
            for line in [""] * (not is_first) + lines:
                say(line)
            is_first = False
    for container in containers:
        from structops.cli.packages.containers import container_info

        if not (as_json or is_first):
            say("")
        try:
            container_info(container, as_json, options, indent=indent)
        except (Error, OSError) as error:
            run.fail(explain(error))
        is_first = False
    if not run.finish():
        raise click.exceptions.Exit(1)


def _described(file: Listed, options: OpenOptions) -> tuple[dict[str, object], list[str]]:
    """For JSON, and as lines."""
    with opened_unless_foreign(file, options._replace(lazy=False)) as document:
        facts, problems = document.info(), document.problems()
    if settings := settings_for(file.name).get(FILES):
        facts.append(InfoLine("Settings", ", ".join(settings), {"settings": settings}))
    members = {key: value for line in facts for key, value in line.members.items()}
    shown = {line.label: line.text for line in facts if line.text}
    rows = {"File": display_name(file.name), **shown, "Opaque": summarize(problems)}
    lines = [f"{label:<12}{text}" for label, text in rows.items()]
    lines += (f"  {problem}" for problem in problems[:_PROBLEMS_SHOWN])
    if len(problems) > _PROBLEMS_SHOWN:
        lines.append(f"  and {len(problems) - _PROBLEMS_SHOWN:,} more; --json lists them all")
    return members | problems_to_json(problems), lines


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
