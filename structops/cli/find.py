"""The `find` verb."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import click

from archives.guid import Guid
from structops.cli.common import (
    Selection,
    as_usage_error,
    json_option,
    note,
    say,
    say_json,
    selection_options,
    warn_of_doubts,
)
from structops.cli.folders.running import Run, jobs_option, opened_unless_foreign
from structops.core.paths import PathError
from structops.documents.base import OpenOptions, counted
from structops.tools.display import shown
from structops.tools.folders import Listed, Listing
from structops.tools.search.find import Hit, Search, meanings_of
from structops.tools.walk import label, located

_OFFSETS_SHOWN = 8


@click.command()
@click.argument("file", metavar="FILE|FOLDER")
@click.argument("name", required=False)
@click.option("--value", metavar="VALUE", help="Find a number, true or false, a GUID, or part of some text.")
@click.option("--guid", metavar="GUID", help="Find a GUID, also where it is stored as text.")
@json_option
@jobs_option
@selection_options
def find(
    file: str,
    name: str | None,
    value: str | None,
    guid: str | None,
    as_json: bool,
    jobs: int | None,
    selection: Selection,
    options: OpenOptions,
) -> None:
    """Search a file, a folder or a container by property name or by value. With neither, list every value.

    Letter case is ignored, and NAME may have the wildcards * and ?. Exits with 1 if nothing is found.
    """
    with as_usage_error():
        values = ([] if value is None else meanings_of(value)) + ([] if guid is None else [Guid(guid)])
    run, lists_all = Run(Listing([file]), options, jobs), name is None and not values
    matches, undecoded, count, opaque = list[object](), list[object](), 0, 0
    for one, found in run.results(functools.partial(_found, name, values, selection, as_json)):
        count, opaque = count + len(found.decoded) + len(found.undecoded), opaque + found.opaque
        if as_json:
            named = {"file": one.name} if run.is_many else {}
            matches += (named | match for match in found.decoded)
            undecoded += (named | match for match in found.undecoded)
        elif run.is_many:
            for line in found.decoded + [f"in undecoded bytes: {line}" for line in found.undecoded]:
                say(f"{one.name}: {line}")
        else:
            heading = ["In undecoded bytes:"] * bool(found.undecoded)
            for line in found.decoded + heading + [f"  {line}" for line in found.undecoded]:
                say(line)
    if as_json and (run.read or run.is_many):
        errors = {"errors": run.errors} if run.is_many else {}
        say_json({"matches": matches, "undecoded": undecoded, **errors}, indent=2)
    if run.read and not (count or lists_all):
        where = f" in {counted(run.read, 'file')}" * run.is_many
        unread = f"; {counted(opaque, 'opaque value')} could be searched only as bytes" * bool(opaque)
        note(f"nothing{where} matches{unread}" + " (that searched names; --value finds a value)" * (not values))
    if not (run.finish() and (count or lists_all)):
        raise click.exceptions.Exit(1)


class _Found(NamedTuple):
    """As lines, or for JSON."""

    decoded: list[Any]
    undecoded: list[Any]
    opaque: int


def _found(
    name: str | None, values: list[Any], selection: Selection, as_json: bool, file: Listed, options: OpenOptions
) -> _Found:
    with opened_unless_foreign(file, options) as document:
        warn_of_doubts(document)
        try:
            node = selection.node(document)
        except (PathError, click.UsageError):
            if not file.below:
                raise
            return _Found([], [], 0)
        search, found = Search(document, name, values), _Found([], [], 0)
        for hit in search.run(node):
            line = _to_json(hit) if as_json else _line(hit, whole=name is None and not values)
            (found.undecoded if hit.offsets else found.decoded).append(line)
        return found._replace(opaque=len(search.opaque))


def _line(hit: Hit, *, whole: bool) -> str:
    place = label(*located(hit.node.steps))
    return f"{place} {at_offsets(hit.offsets)}" if hit.offsets else f"{place} = {shown(hit.node, whole=whole)}"


def at_offsets(offsets: Sequence[object]) -> str:
    more = f" and {len(offsets) - _OFFSETS_SHOWN:,} more" if len(offsets) > _OFFSETS_SHOWN else ""
    return f"at offset{'s' * (len(offsets) > 1)} {', '.join(map(str, offsets[:_OFFSETS_SHOWN]))}{more}"


def _to_json(hit: Hit) -> dict[str, object]:
    path, area = located(hit.node.steps)
    place: dict[str, object] = {"path": path, **({"area": area} if area else {})}
    return place | ({"offsets": hit.offsets} if hit.offsets else {"value": hit.node.to_json()})
