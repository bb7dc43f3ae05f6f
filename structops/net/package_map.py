"""Names, enums and the records that give an object its NetGUID."""

from typing import NamedTuple

from archives.bits import BitArchive
from archives.errors import EncodeError

_FIRST_WITH_PACKED_INDEX = 6
_HAS_PATH, _HAS_CHECKSUM = 1, 4
_LONGEST_OUTER_CHAIN = 16


class NetName(NamedTuple):
    """An FName: one of the engine's built-in names by its index (0 is None), or else `text` and a `number`."""

    text: str = ""
    number: int = 0
    built_in: int | None = None


NO_NAME = NetName(built_in=0)


def name(ar: BitArchive, value: NetName = NO_NAME) -> NetName:
    """An FName."""
    if not ar.bit(value.built_in is not None):
        return NetName(ar.string(value.text), ar.i32(value.number))
    index = ar.packed_int if ar.net_version >= _FIRST_WITH_PACKED_INDEX else ar.u32
    return NetName(built_in=index(value.built_in or 0))


def enum_width(largest_entry: int, net_version: int) -> int:
    """The bits that an enum takes, counting its `_MAX` entry. Older engines leave no room for that one."""
    return (largest_entry if net_version >= 17 else largest_entry - 1).bit_length()


class GuidExport(NamedTuple):
    """A NetGUID (0 is null, odd is static, even is spawned), and with flag 1 the path that it stands for."""

    guid: int = 0
    flags: int = 0
    outer: "GuidExport | None" = None
    path: str | None = None
    checksum: int | None = None


def guid_export(ar: BitArchive, value: GuidExport | None = None) -> GuidExport:
    """An export record, with those of its outers."""
    return _export(ar, value or GuidExport(), 0)


def _export(ar: BitArchive, value: GuidExport, depth: int) -> GuidExport:
    if depth > _LONGEST_OUTER_CHAIN:
        raise ar.error(f"an object has more than {_LONGEST_OUTER_CHAIN} outers")
    guid = ar.packed_int(value.guid)
    result = GuidExport(guid, ar.u8(value.flags) if guid else 0)
    if result.flags & _HAS_PATH:
        outer, path = _export(ar, value.outer or GuidExport(), depth + 1), ar.string(value.path or "")
        checksum = ar.u32(value.checksum or 0) if result.flags & _HAS_CHECKSUM else None
        result = GuidExport(guid, result.flags, outer, path, checksum)
    if ar.saving and (result.path, result.checksum) != (value.path, value.checksum):
        raise EncodeError("an export has a path exactly if it has flag 1, and a checksum if it has flag 4 too")
    return result
