"""Astroneer: an ordinary save with no properties, whose class then writes a table of names and its objects."""

import contextlib
from collections.abc import Mapping
from types import MappingProxyType

from archives.archive import Archive
from archives.errors import DecodeError
from archives.memory import NEVER, Reader
from archives.numbers import I64, U32
from archives.save_header import MAGIC, USUAL_END, SaveHeader
from archives.strings import encode_string
from structops.profiles.fields import BYTE, BYTES, INT, INTS, NAME, OBJECT, STRING, UINT32, Fields, is_text
from structops.profiles.name_table import Table, check_objects, following, keep_names, name_list, object_table
from structops.profiles.profile import Profile

SIGNATURE = bytes.fromhex("BE40374AEE0B74A3")
_HAS_CUSTOM_DATA = 4
_OBJECTS = "ArrayProperty(ObjectProperty)"
_NO_GUID = bytes(4)
# In place of an object's index: a class's path follows, as a name.
_BY_PATH = -3


class Astroneer(Profile):
    name = "astroneer"
    description = "Astroneer: worlds and players' settings"
    natives = MappingProxyType({"AstroDatumRef": lambda fields: fields.values(Index=INT, Serial=INT, Container=OBJECT)})

    def recognises(self, data: bytes) -> bool:
        header = self.header_of(data)
        return data.startswith(SIGNATURE) or bool(header and (header.save_class or "").endswith("AstroSave"))

    def header_of(self, payload: bytes) -> SaveHeader | None:
        ar = Reader(payload)
        try:
            header = SaveHeader().serialize(ar) if payload.startswith(MAGIC) else None
        except DecodeError:
            return None
        return header if payload.startswith(USUAL_END, ar.pos) and ar.remaining > len(USUAL_END) else None

    def serialize(self, fields: Fields, header: SaveHeader) -> None:
        ar = fields.ar
        header.serialize(ar)
        ar.raw(len(USUAL_END), USUAL_END)
        fields.value("Version", INT)
        if fields.present("Map", is_text):
            fields.value("Map", STRING)
        if fields.present("LevelVersion", lambda ar: not _has_names(ar)):
            fields.value("LevelVersion", INT)
        # No name has the index zero.
        names = Table("name", ["", *(listed := name_list(fields, lambda: _load_names(ar)))])

        def name(ar: Archive, value: str, /) -> str:
            return names.text(ar.i32(), ar) if ar.loading else names.text(ar.i32(names.index(value)), ar)

        def reference(ar: Archive, value: str, /) -> str:
            if ar.loading:
                if (index := ar.i32()) != _BY_PATH:
                    return objects.referred(index, ar)
                if not (path := name(ar, "")).startswith("/") or path in objects:
                    raise DecodeError("a reference by path has no path", offset=ar.tell() - 4)
                return path
            if value in objects or not value.startswith("/"):
                return objects.reference(ar, value)
            ar.i32(_BY_PATH)
            return name(ar, value)

        start = ar.tell()
        objects = object_table(_labels(fields, names), lambda label: False, lambda label: not label.startswith("/"))
        with following(ar, name, reference):
            check_objects(fields, [_object(one) for one in fields.each("Objects", "Object")])
            if fields.present("World", lambda ar: ar.remaining):
                fields.attempt("World", _world)
        keep_names(fields, listed, names.texts[len(listed) + 1 :])
        if not fields.loading:
            # Only now are all the names known.
            ar.buffer[start:start] = I64.pack(len(names.texts)) + b"".join(map(encode_string, names.texts[1:]))


def _has_names(ar: Reader) -> bool:
    return 0 < ar.i64() <= ar.remaining and is_text(ar)


def _load_names(ar: Reader) -> list[str]:
    ar.defer_over = NEVER
    if not 0 < (count := ar.i64()) <= min(ar.remaining, ar.limits.elements):
        raise DecodeError(f"a count of {count} names does not fit the {ar.remaining} bytes left", offset=ar.pos - 8)
    return [ar.string() for _ in range(count - 1)]


def _labels(fields: Fields, names: Table) -> list[str]:
    """Each object's name, ahead of the references to it."""
    if not fields.loading:
        objects = fields.peek("Objects", "ArrayProperty(StructProperty(Object))", [])
        return [str(one.get("Name")) if isinstance(one, Mapping) else "" for one in objects]
    ar, labels = fields.ahead(), []
    for _ in range(ar.count()):
        ar.string()
        labels.append(names.text(ar.i32(), ar))
        _, flags, _, size = ar.u32(), ar.u8(), ar.i32(), ar.u32()
        ar.advance(ar.u32() if flags & _HAS_CUSTOM_DATA else size, "an object")
    return labels


def _object(fields: Fields) -> Fields:
    ar = fields.ar
    class_path = fields.value("Class", STRING)
    fields.values(Name=NAME, Flags=UINT32)
    has_custom_data = fields.value("SaveFlags", BYTE) & _HAS_CUSTOM_DATA
    fields.value("Outer", OBJECT)
    place, size = ar.tell(), ar.u32()
    with fields.sized(U32) if has_custom_data else contextlib.nullcontext():
        start = ar.tell()
        with fields.up_to(start + size):
            if fields.present("Properties", lambda ar: ar.remaining) and fields.properties():
                fields.rest(usual=_NO_GUID)
        fields.patch(place, U32, ar.tell() - start)
        if has_custom_data and class_path.endswith(".SlotsComponent"):
            fields.attempt("CustomData", _slots, "Slots")
        elif has_custom_data:
            fields.rest("CustomData")
    return fields


def _slots(fields: Fields) -> None:
    for slot in fields.each("Slots", "Slot"):
        slot.values(Name=NAME, Items=_OBJECTS, UnknownBytes=BYTES, UnknownInts=INTS)


def _world(fields: Fields) -> None:
    for actor in fields.each("Actors", "Actor"):
        actor.value("Object", OBJECT)
        for name in ("ChildActors", "Components"):
            for child in actor.each(name, "Child"):
                child.values(Name=NAME, Object=OBJECT)
        actor.value("Transform", "StructProperty(Transform3f)")
    if fields.present("RootActors", lambda ar: ar.remaining):
        fields.value("RootActors", _OBJECTS)
    fields.rest()
