"""Guessing the type of a value that a save plugin stores with its size and nothing else.

A type is accepted only if it takes exactly the value's bytes, so a wrong guess still writes them back as they were.
"""

import re
import struct
from collections.abc import Iterable, Iterator
from typing import Any

from archives.memory import Reader
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.core.tags.format import TagFields
from structops.core.tags.guessing import read_property
from structops.core.type_name import TypeName, struct_type
from structops.profiles.fields import BOOL, BYTE, BYTES, FLOAT, GUID, INT, INT64, STRING, UINT16, Fields, is_text

NOTE = "this file does not state the type of some values, so they are guessed; a zero may be an empty text or list"
_DOUBLE, _STRUCT = "DoubleProperty", "StructProperty"
_BY_SIZE = {12: "StructProperty(Vector3f)", 16: GUID, 24: "StructProperty(Vector3d)", 32: "StructProperty(Quat4d)"}
_NAME_OF_BOOL = re.compile(r"b[A-Z]|.*\?\Z")
# An FText's flags and its history's type.
_TEXT_START = re.compile(rb"[\0-\x1f]\0\0\0[\xff\0-\x0c]", re.DOTALL)


def first_fit(fields: Fields, name: str, types: Iterable[str], ar: Reader) -> tuple[Kind[Any], Any] | None:
    """The bytes that `ar` has left, as the first of these types that takes them all. It is not moved."""
    fields.check_name(name)
    for text in types:
        tag, value = read_property(fields.layout.tag(TagFields(name, TypeName.parse(text))), ar.window(ar.pos, ar.end))
        if type(value) is not Opaque:
            return tag.kind, value
    return None


def load_first_fit(fields: Fields, name: str, types: Iterable[str]) -> None:
    """If none fits, the bytes are kept."""
    start, found = fields.ar.pos, first_fit(fields, name, types, fields.ar)
    data = fields.ar.raw(fields.ar.remaining)
    fields.put(name, *found or (fields.kind(name, BYTES), Opaque(data, "no type that it could have fits", start)))


def likely_types(name: str, data: bytes) -> Iterator[str]:
    """For a value of any type, the likeliest first."""
    if len(data) == 1:
        yield BOOL if data[0] < 2 and _NAME_OF_BOOL.match(name) else BYTE
    elif len(data) == 2:
        yield UINT16
    elif len(data) == 4:
        yield _number(data)
    elif b"Property\0" in data or data == b"\5\0\0\0None\0":
        yield str(struct_type(f"{name}.value"))
        yield f"ArrayProperty({_STRUCT})"
    elif is_text(Reader(data)):
        yield STRING
    elif len(data) == 8 and (_is_real("<d", data) or not any(data)):
        yield _DOUBLE
    elif len(data) == 8 and data[4:] in (bytes(4), b"\xff" * 4):
        yield INT64
    if len(data) > 8 and _TEXT_START.match(data) and any(data):
        yield "TextProperty"
    if any(data):
        yield from likely_containers(name, data)
    yield from [INT64] if len(data) == 8 else [_BY_SIZE[len(data)]] if len(data) in _BY_SIZE else []


def likely_containers(name: str, data: bytes) -> Iterator[str]:
    """A set or a map starts with a count of the keys that were removed, which in a save is zero."""
    number, wide = _number(data[-4:]), _DOUBLE if _is_real("<d", data[-8:]) else INT64
    if not any(data):
        yield f"ArrayProperty({_STRUCT})" if len(data) == 4 else f"MapProperty({_STRUCT}, {_STRUCT})"
    elements = (number, STRING, BYTE, wide, _STRUCT)
    if any(data[:4]):
        yield from (f"ArrayProperty({element})" for element in elements)
        return
    yield from (f"SetProperty({element})" for element in (INT, STRING))
    # A 5.4 file gets no guesses from the codec, since its tags name every struct.
    structs = [str(struct_type(f"{name}.key")), GUID]
    yield from (f"SetProperty({element})" for element in structs)
    values = (*elements[:-1], str(struct_type(f"{name}.value")), GUID)
    yield from (f"MapProperty({key}, {value})" for key in (STRING, *structs, INT) for value in values)


def _number(data: bytes) -> str:
    return FLOAT if _is_real("<f", data) else INT


def _is_real(code: str, data: bytes) -> bool:
    return len(data) == struct.calcsize(code) and 1e-9 < abs(struct.unpack(code, data)[0]) < 1e12
