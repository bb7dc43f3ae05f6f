"""The verbs that only look: info, show and get."""

from collections.abc import Mapping

import click

from archives.header import HEADERLESS
from archives.wrappers.stack import describe_layers
from structops.cli.common import (
    counted,
    display_name,
    hint_option,
    json_option,
    note_preamble,
    opened,
    path_steps,
    say,
    say_json,
)
from structops.cli.tree import draw
from structops.core.node import Node
from structops.core.opaque import Problem

_PROBLEMS_SHOWN = 5
_DEFAULT_LIMIT = 20


@click.command()
@click.argument("file")
@json_option
@hint_option
def info(file: str, as_json: bool, hints: Mapping[str, str]) -> None:
    """Say what a file is, and what in it stays opaque."""
    with opened(file, hints, lazy=False) as save:
        header, problems, original = save.header, save.problems, save._envelope.original
    assert original is not None
    headerless = header.save_game_version == HEADERLESS
    if as_json:
        report = {
            "file": display_name(file),
            "kind": "save",
            "save_class": header.save_class,
            "engine": None if headerless else str(header.engine),
            "save_game_version": None if headerless else header.save_game_version,
            "ue4_version": header.ue4_version,
            "ue5_version": header.ue5_version,
            "custom_versions": {} if headerless else {str(guid): number for guid, number in header.custom_versions},
            "wrappers": [str(layer) for layer in save.wrappers],
            "bytes": len(original.file),
            "payload_bytes": len(original.payload),
            "properties": len(save),
        }
        say_json(report | problems_to_json(problems), indent=2)
        return
    versions = f"UE4 {header.ue4_version}" + (f", UE5 {header.ue5_version}" if header.ue5_version else "")
    rows = {
        "File": display_name(file),
        "Kind": "headerless save game" if headerless else f"save game (GVAS version {header.save_game_version})",
        "Class": header.save_class or "not stated",
        "Engine": "not stated" if headerless else f"{header.engine} {header.engine.branch}".strip(),
        "Versions": f"{versions} (inferred)" if headerless else f"{versions}, {len(header.custom_versions)} custom",
        "Wrapper": describe_layers(save.wrappers),
        "Size": counted(len(original.file), "byte")
        + (f", {len(original.payload):,} unwrapped" if save.wrappers else ""),
        "Properties": f"{len(save):,} at the top level",
        "Opaque": summarize(problems),
    }
    for label, text in rows.items():
        say(f"{label:<12}{text}")
    for problem in problems[:_PROBLEMS_SHOWN]:
        say(f"  {problem}")
    if len(problems) > _PROBLEMS_SHOWN:
        say(f"  and {len(problems) - _PROBLEMS_SHOWN:,} more; --json lists them all")


@click.command()
@click.argument("file")
@click.argument("path", default="")
@click.option("--depth", type=click.IntRange(min=1), help="Show only this many levels.")
@click.option("--all", "everything", is_flag=True, help=f"Show every element, not the first {_DEFAULT_LIMIT}.")
@json_option
@hint_option
def show(file: str, path: str, depth: int | None, everything: bool, as_json: bool, hints: Mapping[str, str]) -> None:
    """Print a file's values, or those under PATH, as a tree."""
    steps = path_steps(path)
    with opened(file, hints) as save:
        node = save._node().find(steps)
        note_preamble(save)
        if as_json:
            say_json(node.to_json(), indent=2)
            return
        title = node.path or save.header.save_class or display_name(file)
        for line in draw(node, title, depth, None if everything else _DEFAULT_LIMIT):
            say(line)


@click.command()
@click.argument("file")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@hint_option
def get(file: str, paths: tuple[str, ...], hints: Mapping[str, str]) -> None:
    """Print the value at each PATH as one line of JSON."""
    all_steps = [path_steps(path) for path in paths]
    with opened(file, hints) as save:
        values = [_bare(save._node().find(steps)) for steps in all_steps]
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
