"""FPropertyTag on disk: the classic layout, and the one with complete type names (UE 5.4 and later).

Both are split around the value's size, the only part that changes from one use of a tag to the next.
"""

from typing import NamedTuple

from archives.errors import DecodeError, EncodeError, quote
from archives.guid import ZERO_GUID, Guid
from archives.memory import Reader, Writer
from archives.strings import Spelled, Spelling
from structops.core.tags.misspelt import LIKELY_DAMAGE, MisspeltTypeError, is_misspelt
from structops.core.type_name import MAX_TYPE_DEPTH, TypeName

END_OF_TAGS = "None"
# NAME_SIZE. A longer name would be repeated in the path of everything below it.
LONGEST_NAME = 1024
# VAR_UE4_ARRAY_PROPERTY_INNER_TAGS, from before UE 4.0.
_FIRST_WITH_ELEMENT_TYPE = 282

# EPropertyTagFlags
HAS_INDEX = 0x01
HAS_GUID = 0x02
HAS_EXTENSIONS = 0x04
NATIVE = 0x08
BOOL_TRUE = 0x10
# EPropertyTagExtension::OverridableInformation, which adds an operation byte and a four-byte bool.
_OVERRIDABLE = 0x02
# EClassSerializationControlExtension::OverridableSerializationInformation, which adds an operation byte.
CONTROL_HAS_OPERATION = 0x02


class TagFields(NamedTuple):
    """All that a tag says, but for the value's size and a bool's value."""

    name: str
    type: TypeName
    slot: int = 0  # ArrayIndex: which element of a static array this is.
    guid: Guid | None = None
    flags: int = 0  # Those of a 5.4 tag that the other fields do not imply.
    extension: bytes = b""
    spelling: Spelling | None = None  # Of the name, if it is not the usual one.


def read_tag(ar: Reader) -> tuple[TagFields, int, int] | None:
    """A tag's fields, the value's size and a bool's value; or None at the end of the list."""
    start = ar.pos
    stored_name = _read_name(ar)
    name = str(stored_name)
    if name == END_OF_TAGS:
        return None
    if not name:
        raise DecodeError("expected a property's name, found zeros", offset=start)
    type_start = ar.pos
    type_name = str(_read_name(ar))
    if (is_damage := is_misspelt(type_name)) or not type_name.endswith("Property"):
        cause = f"expected the type of {quote(name[:80])}, found {quote(type_name[:80])}"
        if is_damage:
            raise MisspeltTypeError(cause, offset=type_start, hint=LIKELY_DAMAGE)
        raise DecodeError(cause, offset=type_start)
    read_rest = _read_complete if ar.versions.complete_type_names else _read_classic
    fields, size, truth = read_rest(ar, name, type_name)
    if size < 0 or fields.slot < 0:
        raise DecodeError(f"the tag of {quote(name)} has a negative size or index", offset=start)
    return fields._replace(spelling=stored_name.spelling) if isinstance(stored_name, Spelled) else fields, size, truth


def is_usual_name(name: str) -> bool:
    """Whether `read_tag` would take it for a property's name, with no spelling of its own."""
    return type(name) is str and 0 < len(name) <= LONGEST_NAME and name != END_OF_TAGS


def tag_name(fields: TagFields) -> str:
    """The name that a tag starts with, as it is to be written."""
    if fields.name in ("", END_OF_TAGS):
        raise EncodeError(f"a property cannot be called {quote(fields.name)}")
    if len(fields.name) > LONGEST_NAME:
        raise EncodeError(f"a property's name has at most {LONGEST_NAME} characters")
    return Spelled.of(fields.name, fields.spelling) if fields.spelling else fields.name


def write_tag_type(ar: Writer, fields: TagFields, truth: int) -> int:
    """Write all of a tag that follows its name, with a size of zero, and return the offset of that size."""
    ar.name(fields.type.name)
    return (_write_complete if ar.versions.complete_type_names else _write_classic)(ar, fields, truth)


def _read_name(ar: Reader) -> str:
    start, name = ar.pos, ar.name()
    if len(name) > LONGEST_NAME:
        raise DecodeError(f"a name has at most {LONGEST_NAME} characters, and this has {len(name)}", offset=start)
    return name


def _read_complete(ar: Reader, name: str, type_name: str) -> tuple[TagFields, int, int]:
    type_tree = TypeName(type_name, _read_params(ar, 1))
    size, flags = ar.i32(), ar.u8()
    slot = ar.i32() if flags & HAS_INDEX else 0
    guid = ar.guid() if flags & HAS_GUID else None
    extension = _read_extension(ar) if flags & HAS_EXTENSIONS else b""
    truth = int(type_name == "BoolProperty" and flags & BOOL_TRUE != 0)
    implied = _implied_flags(slot, guid, extension, truth)
    return TagFields(name, type_tree, slot, guid, flags & ~implied, extension), size, truth


def _write_complete(ar: Writer, fields: TagFields, truth: int) -> int:
    _write_params(ar, fields.type)
    size_offset = ar.tell()
    ar.i32(0)
    if fields.flags & (HAS_GUID | HAS_EXTENSIONS | (BOOL_TRUE if fields.type.name == "BoolProperty" else 0)):
        raise EncodeError(f"the flags {fields.flags} promise something that the tag does not hold")
    flags = ar.u8(fields.flags | _implied_flags(fields.slot, fields.guid, fields.extension, truth))
    if flags & HAS_INDEX:
        ar.i32(fields.slot)
    if fields.guid is not None:
        ar.guid(fields.guid)
    if fields.extension:
        _write_extension(ar, fields.extension)
    return size_offset


def _implied_flags(slot: int, guid: Guid | None, extension: bytes, truth: int) -> int:
    return (
        (HAS_INDEX if slot else 0)
        | (HAS_GUID if guid is not None else 0)
        | (HAS_EXTENSIONS if extension else 0)
        | (BOOL_TRUE if truth else 0)
    )


def _read_params(ar: Reader, depth: int) -> tuple[TypeName, ...]:
    if not (count := ar.count()):
        return ()
    if depth > MAX_TYPE_DEPTH:
        raise DecodeError(f"a type is nested more than {MAX_TYPE_DEPTH} deep", offset=ar.pos)
    return tuple([TypeName(str(_read_name(ar)), _read_params(ar, depth + 1)) for _ in range(count)])


def _write_params(ar: Writer, type_name: TypeName) -> None:
    ar.i32(len(type_name.params))
    for param in type_name.params:
        ar.name(param.name)
        _write_params(ar, param)


def _read_classic(ar: Reader, name: str, type_name: str) -> tuple[TagFields, int, int]:
    versions = ar.versions
    size, slot = ar.i32(), ar.i32()
    params = [TypeName(str(_read_name(ar))) for _ in range(_classic_param_count(ar, type_name))]
    if type_name in ("ByteProperty", "EnumProperty") and params[0].name == "None":
        params = []
    if type_name == "StructProperty" and versions.struct_guid_in_tag and (struct_guid := ar.guid()):
        params.append(TypeName(struct_guid.hyphenated()))  # Where a 5.4 tag has it.
    truth = ar.u8() if type_name == "BoolProperty" else 0
    guid = ar.guid() if versions.property_guid_in_tag and ar.u8() else None
    extension = _read_extension(ar) if versions.tag_extensions else b""
    fields = TagFields(name, TypeName(type_name, tuple(params)), slot, guid, 0, extension if any(extension) else b"")
    return fields, size, truth


def _write_classic(ar: Writer, fields: TagFields, truth: int) -> int:
    versions, type_name = ar.versions, fields.type
    size_offset = ar.tell()
    ar.i32(0)
    ar.i32(fields.slot)
    for index in range(_classic_param_count(ar, type_name.name)):
        ar.name(type_name.params[index].name if index < len(type_name.params) else "None")
    if type_name.name == "StructProperty" and versions.struct_guid_in_tag:
        ar.guid(Guid(type_name.params[1].name) if len(type_name.params) > 1 else ZERO_GUID)
    if type_name.name == "BoolProperty":
        ar.u8(int(truth))
    if versions.property_guid_in_tag and ar.u8(int(fields.guid is not None)):
        ar.guid(fields.guid or ZERO_GUID)
    if versions.tag_extensions:
        _write_extension(ar, fields.extension or b"\0")
    return size_offset


def _classic_param_count(ar: Reader | Writer, type_name: str) -> int:
    if type_name in ("SetProperty", "MapProperty"):
        return 0 if not ar.versions.set_and_map_types_in_tag else 2 if type_name == "MapProperty" else 1
    if type_name == "ArrayProperty":
        return int(ar.versions.ue4 >= _FIRST_WITH_ELEMENT_TYPE)
    return int(type_name in ("StructProperty", "ByteProperty", "EnumProperty", "OptionalProperty"))


def _extension_size(mask: int) -> int:
    return 6 if mask & _OVERRIDABLE else 1


def _read_extension(ar: Reader) -> bytes:
    mask = ar.raw(1)
    return mask + ar.raw(_extension_size(mask[0]) - 1)


def _write_extension(ar: Writer, extension: bytes) -> None:
    ar.raw(_extension_size(extension[0]), extension)
