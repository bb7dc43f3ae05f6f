"""Reading a .jmap: the JSON, plain or gzipped, in which the jmap dumper lists a running game's objects by path."""

import re
import zlib
from typing import Annotated

import msgspec

from archives.errors import DecodeError
from structops.core.type_name import MAX_TYPE_DEPTH, TypeName
from structops.packages.unversioned.mappings import UNKNOWN_TYPE, MappedStruct, Mappings, bare, first_names

_GZIP, _BOM = b"\x1f\x8b", b"\xef\xbb\xbf"
_START = re.compile(rb'\s*\{\s*"(?:metadata|image_base_address|objects)"')
_LARGEST, _SAMPLE = 1 << 30, 256
_STORED_LIKE = {
    "ClassProperty": "ObjectProperty",
    "SoftClassProperty": "SoftObjectProperty",
    "MulticastInlineDelegateProperty": "MulticastDelegateProperty",
    "MulticastSparseDelegateProperty": "MulticastDelegateProperty",
    "FUtf8StrProperty": "Utf8StrProperty",
}


class _Property(msgspec.Struct):
    type: str
    name: str = ""
    array_dim: Annotated[int, msgspec.Meta(ge=1, le=0xFFFF)] = 1
    struct: str | None = None
    enum: str | None = None
    # An enum's underlying number.
    container: "_Property | None" = None
    inner: "_Property | None" = None
    key_prop: "_Property | None" = None
    value_prop: "_Property | None" = None


class _Object(msgspec.Struct):
    type: str
    super_struct: str | None = None
    properties: tuple[_Property, ...] = ()
    names: tuple[tuple[str, int], ...] = ()


class _Dump(msgspec.Struct):
    objects: dict[str, _Object]


def is_jmap(data: bytes) -> bool:
    try:
        start = _gunzipped(data, _SAMPLE)
    except DecodeError:
        return False
    return _START.match(start[:_SAMPLE].removeprefix(_BOM)) is not None


def read_jmap(data: bytes) -> Mappings:
    text = _gunzipped(data, _LARGEST + 1)
    if len(text) > _LARGEST:
        raise DecodeError(f"a .jmap can have at most {_LARGEST:,} bytes")
    try:
        objects = msgspec.json.decode(text.removeprefix(_BOM), type=_Dump).objects
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise DecodeError(f"not a whole .jmap: {error}") from None
    structs, enums = {}, {}
    for path, one in objects.items():
        if one.type == "Enum":
            enums[_name(path)] = first_names([(value, entry.rpartition("::")[2]) for entry, value in one.names])
        elif one.type in ("Class", "ScriptStruct"):
            fields = ((member.name, member.array_dim, bare(_type(member, 0))) for member in one.properties)
            structs[_name(path)] = MappedStruct.in_order(one.super_struct and _name(one.super_struct), fields)
            if structs[_name(path)].slots > 0xFFFF:
                raise DecodeError(f"{path} has more properties than a package can number")
    return Mappings(structs, enums)


def _gunzipped(data: bytes, most: int) -> bytes:
    try:
        return zlib.decompressobj(wbits=31).decompress(data, most) if data.startswith(_GZIP) else data
    except zlib.error as error:
        raise DecodeError(f"the gzip data is damaged: {error}") from None


def _name(path: str) -> str:
    return re.split("[.:]", path)[-1]


def _type(member: _Property, depth: int) -> TypeName:
    if depth >= MAX_TYPE_DEPTH - 1:
        raise DecodeError(f"the type of {member.name} is nested too deeply")
    named = member.struct or member.enum
    parts = filter(None, (member.container, member.inner, member.key_prop, member.value_prop))
    params = [_type(part, depth + 1) for part in parts]
    if member.type == "EnumProperty" and not named:
        named = "None"
    if member.type == "StructProperty" and not named:
        return UNKNOWN_TYPE
    plain = TypeName(_STORED_LIKE.get(member.type, member.type))
    return plain.of(TypeName(_name(named)), *params) if named else plain.of(*params)
