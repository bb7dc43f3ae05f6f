"""Remnant II: archives of objects, each with a table of names of its own.

A file is a CRC, a size, a version and then chunks. The payload is what the CRC and all offsets refer to: those twelve
bytes, with zeros for the CRC, and the unpacked data without its leading length.
"""

import re
import warnings
import zlib
from types import MappingProxyType
from typing import Any, Self

from archives.archive import Archive, as_string
from archives.errors import DecodeError, EncodeError
from archives.memory import NEVER, Reader
from archives.numbers import I32, I64, U32
from archives.save_header import SaveHeader
from archives.strings import encode_string
from archives.wrappers.base import Wrapper
from archives.wrappers.chunked import SIGNATURES, Chunked
from archives.wrappers.deflate import peek
from archives.wrappers.game_header import STREAM_START, unpack_at
from structops.core.opaque import Opaque
from structops.profiles.engine_header import UE4_VERSIONS, header_from, package_versions
from structops.profiles.fields import BOOL, FLOAT, INT, NAME, STRING, UINT32, UINT64, Fields, is_text, scan
from structops.profiles.name_table import Table, check_objects, following, keep_names, name_list, object_table
from structops.profiles.profile import Profile

_HEADER_SIZE = 12
_HAS_NUMBER = 0x8000
_NUMBERED = re.compile(r"(.+)_(0|[1-9][0-9]{0,8}|1[0-9]{9}|2[01][0-9]{8})", re.DOTALL)
_VARIABLE_COMPONENTS = re.compile(r"(Global)?Variables?|Persist[ae]nceKeys1?")
# By their codes. A bool takes four bytes.
_VARIABLE_TYPES = (None, BOOL, INT, FLOAT, NAME)
_TRANSFORM = "StructProperty(Transform3d)"


class RemnantChunks(Wrapper, frozen=True, tag="remnant2"):
    packing: Chunked
    # How much less than the payload's size the length before the unpacked data is.
    uncounted: int = _HEADER_SIZE

    @classmethod
    def unwrap(cls, data: bytes) -> tuple[Self, bytes] | None:
        found = data.startswith(SIGNATURES, _HEADER_SIZE) and unpack_at(data, _HEADER_SIZE)
        if not (found and isinstance(found[0], Chunked) and len(found[1]) > 4):
            return None
        payload = bytes(4) + data[4:_HEADER_SIZE] + found[1][4:]
        uncounted = len(payload) - I32.unpack(found[1])
        if I32.unpack(data, 4) != len(payload) or not 0 <= uncounted <= _HEADER_SIZE:
            return None
        if zlib.crc32(payload[4:]) != U32.unpack(data):
            warnings.warn("the file's CRC is wrong, so it may be damaged; any edit puts the CRC right", stacklevel=2)
        return cls(found[0], uncounted), payload

    def wrap(self, payload: bytes) -> bytes:
        if len(payload) < _HEADER_SIZE or not 0 <= self.uncounted <= _HEADER_SIZE:
            raise EncodeError("the payload does not start with Remnant's header")
        covered = I32.pack(len(payload)) + payload[8:]
        packed = self.packing.wrap(I32.pack(len(payload) - self.uncounted) + payload[_HEADER_SIZE:])
        return U32.pack(zlib.crc32(covered)) + covered[:8] + packed

    def __str__(self) -> str:
        return f"{self.packing} after Remnant's CRC"


class _Names(Table):
    def policy(self, ar: Archive, value: str, /) -> str:
        if ar.loading:
            index = ar.u16()
            text = self.text(index & ~_HAS_NUMBER, ar)
            name = f"{text}_{ar.i32() - 1}" if index & _HAS_NUMBER else text
            if index & _HAS_NUMBER and not _NUMBERED.fullmatch(name):
                raise DecodeError("a name's number is not one that the engine writes", offset=ar.tell() - 4)
            return name
        numbered = None if value in self else _NUMBERED.fullmatch(value)
        if (index := self.index(numbered[1] if numbered else value)) >= _HAS_NUMBER:
            raise EncodeError(f"the table has no room for more than {_HAS_NUMBER} names")
        ar.u16(index | (_HAS_NUMBER if numbered else 0))
        if numbered:
            ar.i32(int(numbered[2]) + 1)
        return value


def _blob(fields: Fields) -> None:
    """In a profile it is a character's archive, and in a world a container of actors."""
    with fields.sized():
        base = fields.ar.tell()
        if fields.present("UE4Version", lambda ar: ar.i32() in UE4_VERSIONS):
            package_versions(fields)
            _archive(fields, base)
        elif fields.present("Actors", lambda ar: ar.remaining):
            _container(fields, base)


class Remnant2(Profile):
    name = "remnant2"
    description = "Remnant II: profiles and worlds"
    wrappers = (RemnantChunks,)
    natives = MappingProxyType({"PersistenceBlob": _blob})

    def recognises(self, data: bytes) -> bool:
        if not data.startswith(SIGNATURES, _HEADER_SIZE):
            return bool(self.header_of(data))
        # Only its first block is unpacked. The header is followed by a build and the package versions.
        start = STREAM_START.search(data, _HEADER_SIZE + 48, _HEADER_SIZE + 4096)
        head = peek(data[start.start() :][:4096], 1024) if start else b""
        return bool(self.header_of(data[:_HEADER_SIZE] + head[4:]))

    def header_of(self, payload: bytes) -> SaveHeader | None:
        ar = Reader(payload)
        try:
            ar.raw(8)
            stated = scan(_header, ar)
        except DecodeError:
            return None
        return header_from(stated) if 0 < stated["Version"] < 64 and stated["Package"].startswith("/") else None

    def serialize(self, fields: Fields, header: SaveHeader) -> None:
        ar = fields.ar
        ar.raw(8, bytes(8))
        if fields.loading:
            ar.defer_over = NEVER
        _archive(fields, 0, _header(fields.struct("Header", "SaveHeader")))
        fields.patch(4, I32, ar.tell())


def _header(fields: Fields) -> str:
    fields.values(Version=INT, Build=INT)
    package_versions(fields)
    return f"{fields.value('Package', STRING)}.{fields.value('Class', STRING)}"


def _archive(fields: Fields, base: int, root_class: str = "") -> None:
    """The objects' data, their table and the names, in that order. Each is needed to load the one before it."""
    ar, place = fields.ar, fields.ar.tell()
    names_at = ar.i64() + base
    fields.value("Version", UINT32)
    table_at = ar.i64() + base
    data_at, end = ar.tell(), ar.end if fields.loading else 0
    if fields.loading and not data_at <= table_at <= names_at <= end:
        raise fields.error("the offsets of the objects' table and of the names are not in order")

    def load_names() -> list[str]:
        nonlocal end
        ar.seek(names_at)
        names: list[str] = ar.array((), ar.string, "")
        end = ar.pos
        ar.seek(table_at)
        return names

    listed = name_list(fields, load_names)
    names = _Names("name", listed)
    # The data needs the table's labels, so saving too does the table first, and then moves it.
    with following(ar, names.policy, as_string), fields.up_to(names_at):
        objects: list[Fields] = []
        labels = []
        for one in fields.each("Objects", "Object", ar.count if fields.loading else int):
            labels.append(_row(one, root_class if not objects else ""))
            objects.append(one)
    check_objects(fields, objects)
    table = object_table(labels, may_add=lambda path: path.startswith("/") and "#" not in path)
    if fields.loading:
        ar.seek(data_at)
    else:
        rows = ar.buffer[data_at:]
        del ar.buffer[data_at:]
    with following(ar, names.policy, table.reference, as_string), fields.up_to(table_at):
        for index, one in enumerate(objects):
            _object(one, index)
    keep_names(fields, listed, names.texts[len(listed) :])
    if fields.loading:
        ar.seek(end)
        _left_over(fields)
        return
    # An asset that an edit has referred to is an object that was loaded, and has no data.
    added = table.texts[len(objects) :]
    for index in range(len(objects), len(table.texts)):
        ar.buffer += I32.pack(index) + bytes(5)
    fields.patch(place + 12, I64, ar.tell() - base)
    ar.count(len(table.texts))
    ar.buffer += rows + b"".join(b"\1" + encode_string(path) for path in added)
    fields.patch(place, I64, ar.tell() - base)
    ar.array(names.texts, ar.string, "")
    _left_over(fields)


def _left_over(fields: Fields) -> None:
    fields.rest("Unused", why="they are left over from when the game wrote more here")


def _row(fields: Fields, root_class: str) -> str:
    """Returns the label that references use."""
    if not fields.value("WasLoaded", BOOL):
        fields.value("Path", STRING)
        name: str = fields.value("Name", NAME)
        fields.value("Outer", INT)
        return name
    return root_class or str(fields.value("Path", STRING))


def _object(fields: Fields, index: int) -> None:
    ar = fields.ar
    if ar.i32(index) != index:
        raise fields.error("the objects are not in the order of their table")
    with fields.sized():
        if fields.present("Properties", lambda ar: ar.remaining):
            _properties(fields)
    if ar.bit(not fields.loading and "Components" in fields.bag):
        for component in fields.each("Components", "Component"):
            has_variables = _VARIABLE_COMPONENTS.fullmatch(component.value("Key", STRING))
            with component.sized():
                if has_variables:
                    component.attempt("Variables", _variables, "VariableSet")
                else:
                    _properties(component)


def _properties(fields: Fields) -> None:
    if fields.properties(is_object=False):
        fields.rest(usual=bytes(4))


def _variables(fields: Fields) -> None:
    fields.values(Name=NAME, Unknown=UINT64)
    ar, values = fields.ar, fields.struct("Values", "Variables")
    given: list[Any] = [] if fields.loading else values.take_all()
    for index in range(ar.count(len(given))):
        if fields.loading:
            _load_variable(values, ar.name(), ar.u8())
            continue
        name, kind, value = given[index]
        type = None if value == Opaque(b"") else kind.type.name
        if type not in _VARIABLE_TYPES:
            raise values.error(f"{name} is {kind.type}, and a variable is a bool, an int, a float or a name")
        ar.name(name)
        ar.u8(_VARIABLE_TYPES.index(type))
        if type == BOOL:
            ar.boolean(value)
        else:
            values.write(name, kind, value)
    fields.rest()


def _load_variable(fields: Fields, name: str, code: int) -> None:
    if code >= len(_VARIABLE_TYPES):
        raise fields.error(f"{code} is not a variable's type")
    if not (type := _VARIABLE_TYPES[code]):
        fields.put(name, fields.kind(name, INT), Opaque(b"", "the variable has no value", fields.ar.pos))
    elif type == BOOL:
        fields.flag(name)
    else:
        fields.value(name, type)


def _container(fields: Fields, base: int) -> None:
    """The actors, those of them that were spawned, an index of the actors, and those that were destroyed."""
    ar = fields.ar
    fields.value("Version", UINT32)
    place, index_at, spawned_at = ar.tell(), ar.i32() + base, ar.i32() + base
    index: list[tuple[int, int, int]] = []
    if fields.loading:
        ahead = fields.ahead()
        ahead.seek(index_at)
        index = [(ahead.u64(), ahead.i32(), ahead.i32()) for _ in range(ahead.count())]
    found: list[tuple[int, int, int]] = []
    for actor in fields.each("Actors", "Actor", lambda count: len(index) if fields.loading else count):
        start = ar.tell()
        id, _, size = index[len(found)] if fields.loading else (0, 0, 0)
        id = actor.keep("Id", UINT64, id.__int__)
        with actor.up_to(start + size):
            if ar.boolean(not fields.loading and "Transform" in actor.bag):
                actor.value("Transform", _TRANSFORM)
            _archive(actor, start)
        found.append((id, start - base, ar.tell() - start))
    fields.patch(place + 4, I32, ar.tell() - base)
    with fields.up_to(index_at):
        if fields.loading and (found != index or ar.pos != spawned_at):
            raise fields.error("the actors are not where their index says")
        for spawned in fields.each("Spawned", "SpawnedActor"):
            spawned.values(Id=UINT64, Transform=_TRANSFORM, Package=STRING)
            if spawned.present("Class", is_text):
                spawned.value("Class", STRING)
    fields.patch(place, I32, ar.tell() - base)
    ar.array(found, lambda row: (ar.u64(row[0]), ar.i32(row[1]), ar.i32(row[2])), (0, 0, 0))
    fields.value("Destroyed", "ArrayProperty(UInt64Property)")
    _left_over(fields)
