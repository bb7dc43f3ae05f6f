"""The verbs that answer in a line or two: info and get."""

import click

from structops.cli.common import (
    Selection,
    display_name,
    file_options,
    json_option,
    note_doubts,
    opened,
    path_steps,
    say,
    say_json,
    selection_options,
)
from structops.core.node import Node
from structops.core.opaque import Problem
from structops.documents.base import OpenOptions, counted

_PROBLEMS_SHOWN = 5


@click.command()
@click.argument("file")
@json_option
@file_options
def info(file: str, as_json: bool, options: OpenOptions) -> None:
    """Say what a file is, and which parts of it cannot be decoded (are opaque)."""
    with opened(file, options._replace(lazy=False)) as document:
        lines, problems = document.info(), document.problems()
    if as_json:
        members = {key: value for line in lines for key, value in line.members.items()}
        say_json({"file": display_name(file), **members, **problems_to_json(problems)}, indent=2)
        return
    rows = {"File": display_name(file), **{line.label: line.text for line in lines}, "Opaque": summarize(problems)}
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
    """Print the value at each PATH as one line of JSON."""
    all_steps = [path_steps(path) for path in paths]
    with opened(file, options) as document:
        prefix = selection.steps(document)
        find = document.resolved if resolve else document.root().find
        values = [_bare(find(prefix + steps)) for steps in all_steps]
        note_doubts(document)
    for value in values:
        say_json(value)


def _bare(node: Node) -> object:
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
