"""File offsets that stand inside an export's class-specific bytes, found by what they point at.

The classes' layouts are not known, so each sort of offset is recognised by its own evidence.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from archives.errors import DecodeError, EncodeError
from archives.memory import Reader
from structops.packages.linker.reader import Linker
from structops.packages.linker.sections import Resource
from structops.packages.linker.summary import Entry

# A bulk data record: flags, element count, size on disk, offset.
_RECORD = struct.Struct("<Iiiq")
_AT_END, _IN_ANOTHER_FILE, _NO_FIX_UP = 0x1, 0x100, 0x10000
_COMPRESSED, _ALL_FLAGS = 0x2 | 0x10 | 0x200, 0x3FFFF
_SMALL_I64 = re.compile(rb"(?=(?!\0{4})(....)\0{4})", re.DOTALL)
_COMPRESSED_BUFFER = b"\xb7\x75\x63\x62"
_COOKED_TEXTURES = re.compile(
    r"(Texture(2D|2DArray|Cube|CubeArray|LightProfile)|VolumeTexture|\w*MapTexture2D|\w*VirtualTexture2D)"
)


class Pointer(NamedTuple):
    """`layout` at `at` in the tail holds an offset that moves as its target does."""

    at: int
    layout: str
    target: Literal["tail in file", "tail in export", "bulk data"]


class PointerFinder:
    """What it needs of the package as a whole is worked out once, for all the exports."""

    def __init__(self, linker: Linker) -> None:
        summary = linker.summary
        self._linker, self._is_ue5 = linker, bool(linker.versions().ue5)
        self._bulk_start: int = summary["bulk_data_start"]
        trailer = summary.get("trailer_offset", -1)
        self._bulk_end: int = trailer if trailer > 0 else self._bulk_start + len(linker.after)
        # A table of data resources takes the place of the records.
        self._counts_from_export = self._is_ue5 and linker.is_cooked and summary.get("data_resource_offset", 0) <= 0

    def pointers_in(self, export: Entry, tail: bytes) -> list[Pointer]:
        start = export["offset"] + export["size"] - len(tail)
        found = [Pointer(at, "<q", "tail in file") for at, _ in _inline_records(tail, start)]
        if self._counts_from_export:
            # So small an offset may well be a name or a count, and only a payload shows that it is not.
            records = _inline_records(tail, start - export["offset"])
            found += [Pointer(at, "<q", "tail in export") for at, size in records if size]
        return [*found, *self._skip_offsets(export, tail, start), *self._to_bulk_data(tail)]

    @cached_property
    def _pixel_formats(self) -> list[bytes]:
        texts = self._linker.tables.names.texts
        return [struct.pack("<ii", index, 0) for index, text in enumerate(texts) if text.startswith("PF_")]

    def _skip_offsets(self, export: Entry, tail: bytes, start: int) -> list[Pointer]:
        """Before UE5, each pixel format's name in a cooked texture is followed by the file offset of the next."""
        tables, is_default = self._linker.tables, export["flags"] & 0x10
        if self._is_ue5 or not self._linker.is_cooked or is_default:
            return []
        if not _COOKED_TEXTURES.fullmatch(tables.name_of(export["class"])):
            return []
        found = [
            Pointer(match.end() - 4, "<i", "tail in file")
            for name in self._pixel_formats
            for match in re.finditer(re.escape(name) + b"(....)", tail, re.DOTALL)
            if match.end() <= int.from_bytes(match[1], "little") - start <= len(tail) - 8
        ]
        if not found and len(tail) > 64:
            name = tables.names.text_of(export["name"])
            raise EncodeError(
                f"this edit would move the cooked texture {name}, whose offset to its next format cannot be found"
            )
        return found

    @cached_property
    def _payloads(self) -> set[int]:
        """Editor bulk data outside a trailer: each payload starts with a magic, and its record has its offset."""
        bulk = memoryview(self._linker.after)[: self._bulk_end - self._bulk_start]
        return {self._bulk_start + payload.start() for payload in re.finditer(_COMPRESSED_BUFFER, bulk)}

    def _to_bulk_data(self, tail: bytes) -> Iterator[Pointer]:
        start, end = self._bulk_start, self._bulk_end
        if end - start <= 4:
            return
        for match in _SMALL_I64.finditer(tail) if self._payloads else ():
            if int.from_bytes(match[1], "little") in self._payloads:
                yield Pointer(match.start(), "<q", "bulk data")
        for match in re.finditer(rb"(?=..[\x01-\x07]\0.{12}\0{4})", tail, re.DOTALL):
            flags, count, size, offset = _RECORD.unpack_from(tail, match.start())
            is_taken_as_written = flags & (_AT_END | _IN_ANOTHER_FILE | _NO_FIX_UP) == _AT_END | _NO_FIX_UP
            if is_taken_as_written and count > 0 and start <= offset < offset + size <= end:
                yield Pointer(match.start() + 12, "<q", "bulk data")


def inline_resources(
    ar: Reader, exports: Sequence[Entry], tails: Sequence[bytes], growth: Sequence[int]
) -> Iterator[tuple[int, int]]:
    """In a table of data resources: the place of each offset into an export, and how far its target moves."""
    if (version := ar.u32()) > 2:
        raise DecodeError(f"version {version} is not known")
    for index in range(ar.count()):
        ar.raw(5 if version >= 2 else 4)
        at, offset, _, size, _, outer, flags = ar.pos, ar.i64(), ar.i64(), ar.i64(), ar.i64(), ar.i32(), ar.u32()
        resource = Resource(offset, size, outer, flags)
        if (distance := resource_distance(index, resource, exports, tails, growth)) is not None:
            yield at, distance


def resource_distance(
    index: int, resource: Resource, exports: Sequence[Entry], tails: Sequence[bytes], growth: Sequence[int]
) -> int | None:
    """How far its bytes move within their export. None if they are in no export."""
    offset, size, outer, flags = resource

    def holds(owner: int) -> bool:
        at = offset - (exports[owner]["size"] - len(tails[owner]))
        return 4 <= at <= len(tails[owner]) - size and tails[owner].startswith(struct.pack("<i", index), at - 4)

    if flags & (_AT_END | _IN_ANOTHER_FILE):
        return None
    if 0 < outer <= len(exports):
        return growth[outer - 1]
    # Conversion from IoStore leaves the outer 0. A payload comes straight after its own index, though.
    distances = {growth[owner] for owner in range(len(exports)) if holds(owner)}
    if len(distances) == 1:
        return distances.pop()
    if size:
        raise DecodeError(f"resource {index} names no export, and its bytes do not show which it is in")
    return None


def _inline_records(tail: bytes, start: int) -> Iterator[tuple[int, int]]:
    """Where each has its offset, and the size of its payload.

    An inline payload's offset is that of the byte after it. Its upper seven bytes are the same for 256 places.
    """
    for high in range((start + 20) >> 8, ((start + len(tail)) >> 8) + 1):
        wanted, first = high.to_bytes(7, "little"), (high << 8) - start - 8
        at = tail.find(wanted, max(first, 12) + 1, first + 264)
        while at >= 0:
            flags, count, size, offset = _RECORD.unpack_from(tail, at - 13)
            if offset == start + at + 7 and size <= len(tail) - at - 7 and _is_inline(flags, count, size):
                yield at - 1, size
            at = tail.find(wanted, at + 1, first + 264)


def _is_inline(flags: int, count: int, size: int) -> bool:
    if flags & (_AT_END | _IN_ANOTHER_FILE) or flags > _ALL_FLAGS or min(count, size) < 0:
        return False
    return bool(flags & _COMPRESSED) or (size > 0 and size % count == 0 if count else size == 0)
