"""Reading a .usmap, the file in which modding tools dump a game's mappings."""

import struct
from collections.abc import Callable

from archives.errors import DecodeError
from archives.io.files import Source, naming, read_source
from archives.memory import Reader
from archives.wrappers import oodle
from structops.core.type_name import MAX_TYPE_DEPTH, TypeName
from structops.packages.unversioned.jmap import is_jmap, read_jmap
from structops.packages.unversioned.mappings import UNKNOWN_TYPE, MappedProperty, MappedStruct, Mappings, first_names

MAGIC = b"\xc4\x30"
_NEWEST = 4
_LARGEST = 1 << 28
# From 31 on: Class, MulticastInlineDelegate, SoftClass and VerseString, as the types that they are stored like.
# No layout is known for the next two, VerseDynamic and VerseFunction, which like any unknown code have no operands.
_TYPES = (
    "Byte Bool Int Float Object Name Delegate Double Array Struct Str Text Interface MulticastDelegate WeakObject "
    "LazyObject SoftObject SoftObject UInt64 UInt32 UInt16 Int64 Int16 Int8 Map Set Enum FieldPath Optional Utf8Str "
    "AnsiStr Object MulticastDelegate SoftObject Str"
)
_PLAIN = [TypeName(f"{name}Property") for name in _TYPES.split()]
_PARTS = {"ArrayProperty": 1, "SetProperty": 1, "OptionalProperty": 1, "MapProperty": 2}
_STRUCT, _PROPERTY, _VALUE = struct.Struct("<iiHH"), struct.Struct("<HBi"), struct.Struct("<qi")


def is_usmap(data: bytes) -> bool:
    """Whether `read_usmap` is for this data."""
    return (data.startswith(MAGIC) and len(data) >= 12 and data[2] < 16) or is_jmap(data)


def read_usmap(source: Source) -> Mappings:
    """The mappings in a .usmap of version 0 to 4 (plain, Zstandard, Brotli or Oodle), or a .jmap (plain or gzipped)."""
    data, name = read_source(source)
    with naming(name):
        if is_jmap(data):
            return read_jmap(data)
        ar = Reader(data)
        if not data.startswith(MAGIC):
            raise DecodeError("not a .usmap: it does not start with C4 30, and is no .jmap either", offset=0)
        ar.seek(len(MAGIC))
        if (version := ar.u8()) > _NEWEST:
            raise DecodeError(f"unknown .usmap version {version}", offset=2, hint=f"0 to {_NEWEST} are known")
        if version >= 1 and ar.boolean():
            ar.raw(8)
            ar.raw(20 * ar.count() + 4)
        method, stored_size, size = ar.u8(), ar.u32(), ar.u32()
        if method == 0 and stored_size == size:  # Some dumpers overstate both. The tables show whether it is whole.
            stored_size = size = min(size, ar.remaining)
        start, body = ar.pos, ar.raw(stored_size)
        try:
            return _Body(Reader(_unpacked(method, body, size, start)), version).read()
        except DecodeError as error:
            error.cause += ", in the data after the header" if error.offset != start else ""
            raise


def _unpacked(method: int, body: bytes, size: int, offset: int) -> bytes:
    if method > 3 or size > _LARGEST:
        raise DecodeError(f"compression method {method} with {size} bytes is not a known form", offset=offset)
    data = body if method == 0 else oodle.unpack([(body, size)], offset) if method == 1 else None
    data = (_brotli if method == 2 else _zstandard)(body, size) if data is None else data
    if len(data) != size:
        raise DecodeError(f"the data that starts here does not unpack to its {size} bytes", offset=offset)
    return data


def _zstandard(body: bytes, size: int) -> bytes:
    import zstandard

    try:
        return zstandard.ZstdDecompressor().stream_reader(body).read(size + 1)
    except zstandard.ZstdError:
        return b"" if size else b"?"


def _brotli(body: bytes, size: int) -> bytes:
    import brotli

    try:
        data: bytes = brotli.Decompressor().process(body, output_buffer_limit=size + 1)
    except brotli.error:
        return b"" if size else b"?"
    return data


class _Body:
    def __init__(self, ar: Reader, version: int) -> None:
        self._ar = ar
        self._version = version
        length: Callable[[], int] = ar.u16 if version >= 2 else ar.u8
        self._names = [ar.raw(length()).decode("utf-8", "replace") for _ in range(ar.count())]

    def read(self) -> Mappings:
        ar = self._ar
        enums = [self._enum() for _ in range(ar.count())]
        structs = dict(self._struct() for _ in range(ar.count()))
        if ar.data.startswith(b"CEXT\0", ar.pos):
            ar.raw(5)
            for _ in range(ar.count()):
                extension, size = ar.raw(4), ar.u32()
                contents = ar.window(ar.advance(size, "an extension"), ar.pos)
                if extension == b"ENVP":
                    enums = self._with_values(contents, enums)
        return Mappings(structs, dict(enums))

    def _unpack(self, layout: struct.Struct) -> tuple[int, ...]:
        return layout.unpack_from(self._ar.data, self._ar.advance(layout.size, "an entry"))

    def _name(self, index: int) -> str:
        if not 0 <= index < len(self._names):
            raise DecodeError(f"there is no name {index}", offset=self._ar.pos)
        return self._names[index]

    def _entry(self, index: int) -> str:
        return self._name(index).rpartition("::")[2]

    def _enum(self) -> tuple[str, dict[int, str]]:
        ar = self._ar
        name, count = self._name(ar.i32()), ar.u16() if self._version >= 3 else ar.u8()
        pairs = [self._unpack(_VALUE) if self._version >= 4 else (position, ar.i32()) for position in range(count)]
        return name, first_names([(value, self._entry(index)) for value, index in pairs])

    def _with_values(self, ar: Reader, enums: list[tuple[str, dict[int, str]]]) -> list[tuple[str, dict[int, str]]]:
        """Before version 4, only this extension gives the entries' values."""
        ar.u8()
        if ar.count() != len(enums):
            raise DecodeError("the enum values are not for these enums", offset=ar.pos)
        pairs = [[(self._entry(ar.i32()), ar.i64()) for _ in range(ar.count())] for _ in enums]
        return [(name, first_names([pair[::-1] for pair in own])) for (name, _), own in zip(enums, pairs, strict=True)]

    def _struct(self) -> tuple[str, MappedStruct]:
        name, parent, slots, count = self._unpack(_STRUCT)
        properties = []
        for _ in range(count):
            slot, dim, index = self._unpack(_PROPERTY)
            properties.append(MappedProperty(slot, dim, self._name(index), self._type(0)))
        return self._name(name), MappedStruct(None if parent == -1 else self._name(parent), slots, tuple(properties))

    def _type(self, depth: int) -> TypeName:
        ar = self._ar
        code = ar.data[ar.advance(1, "a type")]
        if depth >= MAX_TYPE_DEPTH - 1:
            raise DecodeError("a type is nested too deeply", offset=ar.pos)
        plain = _PLAIN[code] if code < len(_PLAIN) else UNKNOWN_TYPE
        if plain.name == "EnumProperty":
            underlying = self._type(depth + 1)
            return plain.of(TypeName(self._name(ar.i32())), underlying)
        if plain.name == "StructProperty":
            index = ar.i32()
            return UNKNOWN_TYPE if index == -1 else plain.of(TypeName(self._name(index)))
        return plain.of(*[self._type(depth + 1) for _ in range(_PARTS[plain.name])]) if plain.name in _PARTS else plain
