"""A value in a DataTable's cell: as property text for CSV, and in the engine's JSON form.

Neither form holds all that a value does. So importing starts from the value that is there, and keeps it if the cell
still says the same.
"""

import math
from collections.abc import Set
from functools import partial
from typing import Any

from archives.errors import EncodeError, member_step, within
from structops.core.bag import Bag, shape_of, tagged_values
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.core.port_flags import PortFlags
from structops.core.record import RecordKind
from structops.core.tagged_struct import TaggedStruct, export_sized, import_sized, shown_names
from structops.core.text_cursor import Cursor
from structops.kinds.arrays import ListKind
from structops.kinds.containers import each
from structops.kinds.enums import EnumKind
from structops.kinds.maps import MapKind
from structops.kinds.numbers import BoolKind, IntegerKind, NumberKind, RealKind
from structops.kinds.sets import SetKind
from structops.packages.datatable.numerals import read_number

_FLAGS = PortFlags.ALL_FIELDS | PortFlags.ALL_DIGITS


def to_text(kind: Kind[Any], value: Any) -> str:
    return export_sized(kind, value, _FLAGS)


def from_text(kind: Kind[Any], text: str, current: Any, marks: Set[str] = frozenset(), usual_point: bool = True) -> Any:
    """`marks` and `usual_point` are what the rest of the file shows of its decimal mark."""
    if current is not None and text == to_text(kind, current):
        return current
    if isinstance(kind, NumberKind | EnumKind | BoolKind) and not text.strip():
        raise EncodeError("the cell is empty", hint="this column needs a value")
    number = read_number(kind, text, current, marks, usual_point=usual_point) if isinstance(kind, NumberKind) else None
    if number is not None:
        return current if current is not None and to_text(kind, number) == to_text(kind, current) else number
    cursor = Cursor(text)
    value = import_sized(kind, cursor, current, _FLAGS)
    if cursor.peek():
        raise cursor.error("expected the end of the cell")
    if current is None:
        return value
    new, old = to_text(kind, value), to_text(kind, current)
    return current if new == old or (isinstance(kind, EnumKind) and new.lower() == old.lower()) else value


def to_engine_json(kind: Kind[Any], value: Any) -> object:
    if type(value) is Opaque:
        return to_text(kind, value)
    if isinstance(kind, TaggedStruct):
        bag = kind.own(value)
        names = shown_names(shape_of(bag).layout, shape_of(bag).tags)
        return {names[tag.name] + _slot(bag, tag): to_engine_json(tag.kind, item) for tag, item in tagged_values(bag)}
    if isinstance(kind, MapKind):
        return {to_text(kind.key, key): to_engine_json(kind.value, item) for key, item in value.items()}
    if kind.type.name == "StructProperty" and isinstance(kind, ListKind):  # A gameplay tag container.
        return {"GameplayTags": [{"TagName": name} for name in value]}
    if isinstance(kind, ListKind | SetKind):
        return [to_engine_json(kind.element, item) for item in value]
    if isinstance(kind, RecordKind) and kind.to_short_text(value) is None:
        return {step[1:]: to_engine_json(part, item) for step, part, item in kind.children(value)}
    if isinstance(kind, RealKind) and math.isfinite(value):
        is_whole = value.is_integer() and abs(value) < 1e15 and str(value) != "-0.0"
        return int(value) if is_whole else kind.number.shortest(value)
    if isinstance(kind, BoolKind):
        return bool(value)
    return value if isinstance(kind, IntegerKind) else to_text(kind, value)


def _slot(bag: Bag, tag: Any) -> str:
    return "" if isinstance(shape_of(bag).positions[tag.name], int) else f"[{tag.slot}]"


def from_engine_json(kind: Kind[Any], data: object, current: Any) -> Any:
    """Text stands for any value, as it does in the engine."""
    if isinstance(data, str):
        return from_text(kind, data, current)
    if current is not None and data == to_engine_json(kind, current):
        return current
    current = None if type(current) is Opaque else current
    if isinstance(kind, TaggedStruct) and isinstance(data, dict):
        bag = kind.zero() if current is None else kind.check(current)
        for key, item in data.items():
            with within(member_step(key)):
                kind.import_member(bag, *split_slot(key), partial(_member_from_json, item))
        return bag
    if isinstance(kind, MapKind) and isinstance(data, dict):
        keys = [from_text(kind.key, key, None) for key in data]
        items = zip(keys, data.values(), strict=True)
        values = each(
            lambda pair: from_engine_json(kind.value, pair[1], current.get(pair[0]) if current else None), items
        )
        return kind.make_map(zip(keys, values, strict=True), kind.key.own, kind.value.own, [])
    if isinstance(kind, ListKind) and isinstance(data, dict) and isinstance(tags := data.get("GameplayTags"), list):
        return kind.check([tag.get("TagName") if isinstance(tag, dict) else tag for tag in tags])
    if isinstance(kind, ListKind | SetKind) and isinstance(data, list):
        before = list(current or ())[: len(data)]
        pairs = zip(data, [*before, *[None] * (len(data) - len(before))], strict=True)
        return kind.check(each(lambda pair: from_engine_json(kind.element, *pair), pairs))
    if isinstance(kind, RecordKind) and isinstance(data, dict):
        value = kind.default() if current is None else kind.copy(current)
        for key, item in data.items():
            with within(member_step(key)):
                part, old = kind.child(value, key)
                kind.put(value, key, from_engine_json(part, item, old))
        return value
    # A tool that holds every number as a double writes 1500.0, which is exact up to this size.
    if isinstance(kind, IntegerKind) and isinstance(data, float) and data.is_integer() and abs(data) < 2**53:
        return kind.check(int(data))
    if isinstance(kind, BoolKind) and data in (0, 1):
        return bool(data)
    if isinstance(kind, RealKind) and isinstance(data, float) and math.isinf(data):
        raise EncodeError("the number is too large")
    return kind.check(data)


def _member_from_json(data: object, kind: Kind[Any], current: Any) -> Any:
    return from_engine_json(kind, data, current)


def split_slot(key: str) -> tuple[str, int]:
    name, bracket, index = key.removesuffix("]").rpartition("[")
    return (name, int(index)) if bracket and index.isdecimal() and len(index) < 10 else (key, 0)
