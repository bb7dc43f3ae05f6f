"""The matches of a query as rows of plain values."""

from collections.abc import Iterable, Iterator, Sequence

from structops.core.bag import StaticArray
from structops.core.queries import Column, Length
from structops.kinds.keyed_base import Keyed
from structops.tools.interiors import decoded_json
from structops.tools.query.matching import Matcher, key_of
from structops.tools.query.places import KEY, VALUE, Place
from structops.tools.walk import SINGLE, is_sequence, plain

# A cell for each column that the match has.
Row = dict[str, object]


def row_of(matcher: Matcher, place: Place, columns: Sequence[Column]) -> Row:
    """With no columns, every value inside the match, and the key if the match is an entry of a map."""
    if not columns:
        key = place.key() or (key_of(place) if place.spelled.startswith('["') else None)
        keys = dict(_cells(matcher, key, KEY)) if key else {}
        return keys | {f"@.{name}" if name in keys else name or VALUE: one for name, one in _cells(matcher, place, "")}
    row: Row = {}
    for text, column in columns:
        if isinstance(column, Length):
            cells: list[object] = matcher.operand(column, place)
        else:
            cells = [_cell(matcher, one) for one in matcher.relative(column, place)]
        query = column.query if isinstance(column, Length) else column
        is_single = query.path is not None or (isinstance(column, Length) and column.counts_matches)
        if cells:
            row[text] = cells[0] if is_single else cells
    return row


def column_names(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _cells(matcher: Matcher, place: Place, name: str) -> Iterator[tuple[str, object]]:
    """A container is one cell, since a column for each element would differ from row to row."""
    owner = place.inside(matcher.budget)
    is_whole = type(owner.value) in SINGLE or isinstance(owner.value, Keyed | StaticArray) or is_sequence(owner.node)
    if is_whole or owner.node.children() is None:
        yield name, _cell(matcher, owner)
        return
    for member in owner.own_members(everything=False):
        yield from _cells(matcher, member, (name + member.spelled).removeprefix("."))


def _cell(matcher: Matcher, place: Place) -> object:
    """A whole number is one however large, as `get` prints it."""
    if type(place.value) in (int, bool):
        return place.value
    matcher.note_if_opaque(place)
    if type(place.value) in SINGLE and not isinstance(place.value, bytes | bytearray):
        return plain(place.kind, place.value)
    return decoded_json(place.node, matcher.budget)
