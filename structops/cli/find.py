"""The `find` verb."""

import os
from collections.abc import Sequence

import click

from archives.guid import Guid
from archives.io.json_text import dump_json
from structops.cli.common import (
    Selection,
    as_usage_error,
    json_option,
    note_doubts,
    opened,
    say,
    say_json,
    selection_options,
)
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.documents.base import OpenOptions, counted
from structops.tools.search.find import Hit, Search, meanings_of
from structops.tools.walk import label, located

_WIDTH = 100
_OFFSETS_SHOWN = 8


@click.command()
@click.argument("file")
@click.argument("name", required=False)
@click.option("--value", metavar="VALUE", help="Find a number, true or false, a GUID, or part of some text.")
@click.option("--guid", metavar="GUID", help="Find a GUID, also where it is stored as text.")
@json_option
@selection_options
def find(
    file: str,
    name: str | None,
    value: str | None,
    guid: str | None,
    as_json: bool,
    selection: Selection,
    options: OpenOptions,
) -> None:
    """Search a file by property name or by value. With neither, list every value.

    Letter case is ignored, and NAME may have the wildcards * and ?. Exits with 1 if nothing is found.
    """
    with as_usage_error():
        values = ([] if value is None else meanings_of(value)) + ([] if guid is None else [Guid(guid)])
    if os.path.isdir(file):
        raise click.UsageError("find reads one file; `replace FOLDER --dry-run` lists the matches in a folder")
    lists_all = name is None and not values
    with opened(file, options) as document:
        note_doubts(document)
        hits = list(Search(document, name, values).run(selection.node(document)))
        decoded, undecoded = [hit for hit in hits if not hit.offsets], [hit for hit in hits if hit.offsets]
        if as_json:
            say_json({"matches": list(map(_to_json, decoded)), "undecoded": list(map(_to_json, undecoded))}, indent=2)
        else:
            for node, _ in decoded:
                say(f"{label(*located(node.steps))} = {shown(node, whole=lists_all)}")
            if undecoded:
                say("In undecoded bytes:")
            for node, offsets in undecoded:
                say(f"  {label(*located(node.steps))} {at_offsets(offsets)}")
    if not hits and not lists_all:
        raise click.exceptions.Exit(1)


def shown(node: Node, *, whole: bool = False) -> str:
    """A value on one line, cut short unless `whole`."""
    value = node.value
    if isinstance(value, bytes | bytearray | Opaque):
        data = value.data if isinstance(value, Opaque) else value
        text = f"{counted(len(data), 'opaque byte' if isinstance(value, Opaque) else 'byte')} {data.hex()}".rstrip()
    else:
        text = str(value) if type(value) is int else dump_json(node.to_json())
        whole |= isinstance(value, str)
    return text if whole or len(text) <= _WIDTH else f"{text[: _WIDTH - 3]}..."


def at_offsets(offsets: Sequence[object]) -> str:
    more = f" and {len(offsets) - _OFFSETS_SHOWN:,} more" if len(offsets) > _OFFSETS_SHOWN else ""
    return f"at offset{'s' * (len(offsets) > 1)} {', '.join(map(str, offsets[:_OFFSETS_SHOWN]))}{more}"


def _to_json(hit: Hit) -> dict[str, object]:
    path, area = located(hit.node.steps)
    place: dict[str, object] = {"path": path, **({"area": area} if area else {})}
    return place | ({"offsets": hit.offsets} if hit.offsets else {"value": hit.node.to_json()})
