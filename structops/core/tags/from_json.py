"""A bag from JSON data. This module may be compiled; from_json.pxd has its C types.

A fast path takes only the usual form of a value. Anything else goes to the kind, which also has all the errors.
"""

import struct
from typing import Any

from archives.errors import Error, member_step
from archives.guid import ZERO_GUID, Guid
from structops.core.bag import Bag
from structops.core.bag_base import BagBase
from structops.core.catalog import StructInfo
from structops.core.paths import value_step
from structops.core.record import RecordKind
from structops.core.tags import fast_paths
from structops.core.tags.reader import new_map
from structops.core.tags.tag import Tag
from structops.core.type_table import sized_from_json, tag_for_key

_STRUCT, _GUID, _BYTES = fast_paths.STRUCT, fast_paths.GUID, fast_paths.BYTES
_BOOL, _MAP, _STRUCTS = fast_paths.BOOL, fast_paths.MAP, fast_paths.STRUCTS
_NUMBER, _TEXT, _RECORD = fast_paths.NUMBER, fast_paths.TEXT, fast_paths.RECORD
_new: Any = BagBase.__new__
_from_hex, _array_from_hex = bytes.fromhex, bytearray.fromhex
_unpack_printed, _pack_stored = struct.Struct(">4I").unpack, struct.Struct("<4I").pack
_ZEROS = str(ZERO_GUID)
_ENDLESS = fast_paths.ENDLESS


def bag_from_json(layout: StructInfo, data: dict[str, Any], depth: int) -> Bag:
    if depth > _ENDLESS:
        raise RecursionError
    trie, known = layout.trie, layout.known if layout.is_given else {}
    values: list[Any] = []
    for key, item in data.items():
        try:
            tag = known.get(key)
            if tag is None or tag.slot:
                tag = tag_for_key(layout, key)
            value = _usual(tag, item, depth + 1)
            values.append(sized_from_json(tag.kind, item) if value is None else value)
        except Error as error:
            raise error.within(member_step(key)) from None
        trie = trie.after(tag)
    bag = _new(Bag)
    bag._shape = trie.shape()
    bag._values = values
    return bag  # type: ignore[no-any-return]


def _usual(tag: Tag, item: Any, depth: int) -> Any:
    """None if it is not as usual."""
    fast_path, sort = tag.fast_path, type(item)
    if sort is str:
        if fast_path == _TEXT:
            return item
        return _guid(item) if fast_path == _GUID else _array(item) if fast_path == _BYTES else None
    if sort is dict:
        if fast_path == _STRUCT and tag.usual_type is Bag and "$opaque" not in item:
            return bag_from_json(tag.helper, item, depth)
        if fast_path == _RECORD:
            return _record(tag.kind, item)
        return _map(tag, [], depth) if fast_path == _MAP and not item else None
    if sort is list:
        if fast_path == _STRUCTS:
            return _elements(tag.helper[1], item, depth)
        return (
            _map(tag, item, depth) if fast_path == _MAP else bytearray() if fast_path == _BYTES and not item else None
        )
    if fast_path == _NUMBER and sort is int and tag.usual_type is int:
        kind: Any = tag.kind
        return item if kind.number.lowest <= item <= kind.number.highest else None
    return item if sort is bool and fast_path == _BOOL else None


def _elements(kind: Any, items: list[Any], depth: int) -> list[Any]:
    values: list[Any] = []
    try:
        for item in items:
            values.append(_element(kind, item, depth))
    except Error as error:
        raise error.within(f"[{len(values)}]") from None
    return values


def _map(tag: Tag, entries: list[Any], depth: int) -> Any:
    """As after a read, its keys are hashed when they are first used."""
    for entry in entries:
        if type(entry) is not dict or len(entry) != 2 or "key" not in entry or "value" not in entry:
            return None
    key, value, cls = tag.helper
    made = new_map(cls, tag.kind, ())
    keys, values = made._lists
    try:
        for entry in entries:
            keys.append(_element(key, entry["key"], depth))
            values.append(_element(value, entry["value"], depth))
    except Error as error:
        at = len(values)
        raise error.within(value_step(keys[at], at) if len(keys) > at else f"[#{at}].key") from None
    return made


def _element(kind: Any, item: Any, depth: int) -> Any:
    if type(item) is dict and kind.fast_path == _STRUCT:
        return bag_from_json(kind.layout, item, depth)
    return kind.from_json(item)


def _record(kind: Any, fields: dict[str, Any]) -> Any:
    """Only one of floats, which packing rounds as each field would. It refuses a float for an integer."""
    if type(kind).from_json is not RecordKind.from_json or list(fields) != list(kind._attributes):
        return None
    for number in fields.values():
        if type(number) is not float or number - number != 0:
            return None
    try:
        return kind.record(*kind.packing.unpack(kind.packing.pack(*fields.values())))
    except (OverflowError, struct.error):
        return None


def _guid(digits: str) -> Any:
    if digits == _ZEROS:
        return ZERO_GUID
    try:
        stored = _pack_stored(*_unpack_printed(_from_hex(digits))) if len(digits) == 32 else None
    except (ValueError, struct.error):
        stored = None
    if stored is None:
        return None
    guid = Guid.__new__(Guid)
    guid._stored = stored
    return guid


def _array(digits: str) -> Any:
    try:
        return _array_from_hex(digits)
    except ValueError:
        return None
