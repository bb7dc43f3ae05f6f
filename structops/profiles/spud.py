"""SPUD, a plugin: a tree of chunks, each four letters, a length and its content.

An object's values have no tags. Its class's definition names them and gives their types, and a table of offsets says
where each starts. RuneScape: Dragonwilds has more fields than the plugin's own source, which are taken where they fit.
"""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterator

from archives.memory import Reader
from archives.numbers import U16, U32
from archives.save_header import SaveHeader
from archives.versions import Versions
from structops.profiles import untyped
from structops.profiles.engine_header import has_package_versions, header_from, package_versions
from structops.profiles.fields import (
    BYTE,
    BYTES,
    GUID,
    INT,
    INTS,
    STRING,
    STRINGS,
    UINT16,
    Fields,
    scan,
)
from structops.profiles.profile import Profile
from structops.profiles.spud_values import Classes, Slot, class_of, values

_INFO_AT = 16
_OBJECT_CHUNK = re.compile(rb"CORA|PROP|CUST")
# From 5.4 a tag's type is followed by a count of its parameters, where a classic tag has its size.
_NEW_TAG = re.compile(rb"\0(?:Int|Name|Str|Float|Double)Property\0\0\0\0\0")


class Spud(Profile):
    name = "spud"
    description = "SPUD, a plugin: RuneScape: Dragonwilds and others"
    note = untyped.NOTE

    def header_of(self, payload: bytes) -> SaveHeader | None:
        if not (payload.startswith(b"SAVE") and payload.startswith(b"INFO", 8)):
            return None
        ar = Reader(payload[_INFO_AT + U16.size :][:8])
        if ar.remaining == 8 and has_package_versions(ar.window(0, 8)):
            return header_from(scan(package_versions, ar))
        return SaveHeader.headerless(Versions.of_engine("5.4" if _NEW_TAG.search(payload) else "5.3"), None)

    def serialize(self, fields: Fields, header: SaveHeader) -> None:
        with _chunk(fields, b"SAVE"):
            _info(fields.struct("Info"))
            with _chunk(shared := fields.struct("Global"), b"GLOB"):
                shared.value("CurrentLevel", STRING)
                _objects(shared, "Objects", b"GOBS", _meta(shared.struct("Meta")))
                _other_chunks(shared)
            _other_chunks(fields, until=b"LVLS")
            with _chunk(fields, b"LVLS"):
                for level in fields.until_end("Levels", "Level"):
                    _level(level)
            fields.rest()
        fields.rest("Trailer")


@contextlib.contextmanager
def _chunk(fields: Fields, letters: bytes) -> Iterator[None]:
    if fields.ar.raw(4, letters) != letters:
        fields.ar.pos -= 4
        raise fields.error(f"expected the chunk {letters.decode('latin-1')}")
    with fields.sized(U32):
        yield


def _has(fields: Fields, name: str, letters: bytes) -> bool:
    return fields.present(name, lambda ar: ar.raw(4) == letters)


def _other_chunks(fields: Fields, until: bytes = b"") -> None:
    """Those that a game has added."""
    if fields.present("OtherChunks", lambda ar: ar.raw(4) != until):
        with fields.up_to(_start_of(until, fields.ahead()) if fields.loading else 0):
            for chunk in fields.until_end("OtherChunks", "Chunk"):
                letters = chunk.keep("Letters", STRING, lambda: fields.ahead().raw(4).decode("latin-1"))
                with _chunk(chunk, letters.encode("latin-1", "replace")):
                    chunk.rest()


def _start_of(letters: bytes, ar: Reader) -> int:
    while ar.remaining and ar.raw(4) != letters:
        ar.advance(ar.u32(), "a chunk")
        if not ar.remaining:
            return ar.end
    return ar.pos - 4


def _info(fields: Fields) -> None:
    with _chunk(fields, b"INFO"):
        fields.value("SystemVersion", UINT16)
        _stated_versions(fields)
        fields.values(Title="TextProperty", Timestamp=STRING)
        if _has(fields, "Screenshot", b"SHOT"):
            with _chunk(fields, b"SHOT"):
                fields.rest("Screenshot", usual=None)
        if _has(fields, "Custom", b"CINF"):
            with _chunk(fields, b"CINF"):
                fields.attempt("Custom", _custom_info)
        fields.rest()


def _stated_versions(fields: Fields) -> None:
    if fields.present("UE4Version", has_package_versions):
        package_versions(fields)


def _custom_info(fields: Fields) -> None:
    names = fields.ar.array([] if fields.loading else list(fields.bag), fields.ar.string, "")
    if fields.loading and (offsets := (ahead := fields.ahead()).array((), ahead.u32, 0)) != sorted(set(offsets)):
        raise fields.error("the values are not in the order of their names")
    if fields.loading and len(offsets) != len(names):
        raise fields.error(f"{len(names)} names have {len(offsets)} values")
    values(fields, [Slot((name,), None) for name in names], Classes([], {}))


def _level(fields: Fields) -> None:
    with _chunk(fields, b"LEVL"):
        fields.value("Name", STRING)
        _stated_versions(fields)
        classes = _meta(fields.struct("Meta"))
        _objects(fields, "Actors", b"LATS", classes)
        _objects(fields, "SpawnedActors", b"SATS", classes)
        if _has(fields, "DestroyedActors", b"DATS"):
            with _chunk(fields, b"DATS"):
                for actor in fields.until_end("DestroyedActors", "DestroyedActor"):
                    with _chunk(actor, b"KILL"):
                        actor.value("Name", STRING)
                        actor.rest()
        fields.rest()


def _meta(fields: Fields) -> Classes:
    with _chunk(fields, b"META"):
        if _has(fields, "Version", b"VERS"):
            with _chunk(fields, b"VERS"):
                fields.value("Version", INT)
        with _chunk(fields, b"CNIX"):
            classes = fields.value("ClassNames", STRINGS)
        with _chunk(fields, b"CLST"):
            definitions = dict(map(_definition, fields.until_end("Classes", "ClassDefinition")))
        with _chunk(fields, b"PNIX"):
            names = fields.value("PropertyNames", STRINGS)
        fields.rest()

    def slot(name: int, prefix: int, code: int) -> Slot:
        if not (0 <= name < len(names) and -1 <= prefix < len(names)):
            raise fields.error(f"a class uses a name that is not among the {len(names)} names")
        return Slot((*(names[prefix].split("/") if prefix >= 0 else ()), names[name]), code)

    return Classes(classes, {name: list(itertools.starmap(slot, rows)) for name, rows in definitions.items()})


def _definition(fields: Fields) -> tuple[str, list[tuple[int, int, int]]]:
    is_versioned = _has(fields, "Version", b"CDVE")
    with _chunk(fields, b"CDVE") if is_versioned else contextlib.nullcontext():
        if is_versioned:
            fields.value("Version", BYTE)
        with _chunk(fields, b"CDEF"):
            name, rows = fields.value("Name", STRING), fields.each("Fields", "FieldDefinition", fields.ar.u16)
            return name, [
                (one.value("NameId", INT), one.value("PrefixId", INT), one.value("Type", UINT16)) for one in rows
            ]


def _objects(fields: Fields, name: str, letters: bytes, classes: Classes) -> None:
    if not _has(fields, name, letters):
        return
    is_spawned = letters == b"SATS"
    with _chunk(fields, letters):
        for one in fields.until_end(name, "SpawnedObject" if is_spawned else "NamedObject"):
            with _chunk(one, b"SPWN" if is_spawned else b"NOBJ"):
                _object(one, classes, is_spawned=is_spawned)


def _object(fields: Fields, classes: Classes, *, is_spawned: bool) -> None:
    slots = class_of(fields, classes)
    fields.value(*(("Guid", GUID) if is_spawned else ("Name", STRING)))
    if fields.present("Details", lambda ar: _next_chunk(ar) > ar.pos):
        with fields.up_to(_next_chunk(fields.ar) if fields.loading else 0):
            fields.attempt("Details", _spawned_details if is_spawned else _named_details)
    if _has(fields, "Core", b"CORA"):
        with _chunk(fields, b"CORA"), fields.sized():
            fields.attempt("Core", _core)
    if _has(fields, "Properties", b"PROP"):
        with _chunk(fields, b"PROP"):
            fields.attempt("Properties", functools.partial(values, slots=slots, classes=classes))
    if _has(fields, "CustomData", b"CUST"):
        with _chunk(fields, b"CUST"):
            fields.value("CustomData", BYTES)
    fields.rest()


def _next_chunk(ar: Reader) -> int:
    for found in _OBJECT_CHUNK.finditer(ar.data, ar.pos, ar.end - 4):
        if found.end() + 4 + U32.unpack(ar.data, found.end()) <= ar.end:
            return found.start()
    return ar.end


def _named_details(fields: Fields) -> None:
    fields.value("ComponentClassIds", INTS)
    package_versions(fields)


def _spawned_details(fields: Fields) -> None:
    fields.value("Bounds", "StructProperty(Box)")
    package_versions(fields)
    fields.value("ComponentClassIds", INTS)


def _core(fields: Fields) -> None:
    fields.values(Version=UINT16, Hidden=BYTE)
    is_narrow = fields.present("IsNarrow", lambda ar: ar.remaining < 152)
    if is_narrow:
        fields.keep("IsNarrow", "BoolProperty", lambda: True)
    width = "3f" if is_narrow else "3d"
    vector = f"StructProperty(Vector{width})"
    fields.values(Transform=f"StructProperty(Transform{width})", Velocity=vector, AngularVelocity=vector)
    fields.value("ControlRotation", f"StructProperty(Rotator{width})")
