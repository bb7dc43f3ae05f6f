"""File offsets that stand inside an export's class-specific bytes, found by what they point at.

The classes' layouts are not known, so each sort of offset is recognised by its own evidence.
"""

import re
import struct
from collections.abc import Iterator
from typing import Literal, NamedTuple

from archives.errors import EncodeError
from archives.package.container import Container
from archives.package.entries import Entry

# A bulk data record: flags, element count, size on disk, offset.
_RECORD = struct.Struct("<Iiiq")
_AT_END, _IN_ANOTHER_FILE, _NO_FIX_UP = 0x1, 0x100, 0x10000
_COMPRESSED_BUFFER = b"\xb7\x75\x63\x62"
_COOKED_TEXTURES = re.compile(
    r"(Texture(2D|2DArray|Cube|CubeArray|LightProfile)|VolumeTexture|\w*MapTexture2D|\w*VirtualTexture2D)"
)


class Pointer(NamedTuple):
    """`layout` at `at` in the tail holds an offset that moves as its target does."""

    at: int
    layout: str
    target: Literal["tail in file", "tail in export", "bulk data"]


def pointers_in(container: Container, export: Entry, tail: bytes) -> list[Pointer]:
    start = export["offset"] + export["size"] - len(tail)
    found = [Pointer(at, "<q", "tail in file") for at in _inline_records(tail, start)]
    if container.versions().ue5:
        found += [Pointer(at, "<q", "tail in export") for at in _inline_records(tail, start - export["offset"])]
    return [*found, *_skip_offsets(container, export, tail, start), *_to_bulk_data(container, tail)]


def _inline_records(tail: bytes, start: int) -> Iterator[int]:
    """An inline payload's offset is that of the byte after it. Its upper seven bytes are the same for 256 places."""
    for high in range((start + 20) >> 8, ((start + len(tail)) >> 8) + 1):
        wanted, first = high.to_bytes(7, "little"), (high << 8) - start - 8
        at = tail.find(wanted, max(first, 12) + 1, first + 264)
        while at >= 0:
            flags, count, size, offset = _RECORD.unpack_from(tail, at - 13)
            if offset == start + at + 7 and not flags & _AT_END and count >= 0 and 0 <= size <= len(tail) - at - 7:
                yield at - 1
            at = tail.find(wanted, at + 1, first + 264)


def _skip_offsets(container: Container, export: Entry, tail: bytes, start: int) -> Iterator[Pointer]:
    """Before UE5, each pixel format's name in a cooked texture is followed by the file offset of the next."""
    versions, tables = container.versions(), container.tables
    is_default = export["flags"] & 0x10
    if (
        versions.ue5
        or not container.is_cooked
        or is_default
        or not _COOKED_TEXTURES.fullmatch(tables.name_of(export["class"]))
    ):
        return
    found = []
    for index, text in enumerate(tables.names.texts):
        for match in (
            re.finditer(re.escape(struct.pack("<ii", index, 0)) + b"(....)", tail, re.DOTALL)
            if text.startswith("PF_")
            else ()
        ):
            if match.end() <= int.from_bytes(match[1], "little") - start <= len(tail) - 8:
                found.append(Pointer(match.end() - 4, "<i", "tail in file"))
    if not found and len(tail) > 64:
        name = tables.names.text_of(export["name"])
        raise EncodeError(
            f"this edit would move the cooked texture {name}, whose offset to its next format cannot be found"
        )
    yield from found


def _to_bulk_data(container: Container, tail: bytes) -> Iterator[Pointer]:
    summary, start = container.summary, container.summary["bulk_data_start"]
    end = summary["trailer_offset"] if summary.get("trailer_offset", -1) > 0 else start + len(container.after)
    if end - start <= 4:
        return
    # Editor bulk data outside a trailer: each payload starts with a magic, and its record has its offset.
    for payload in re.finditer(_COMPRESSED_BUFFER, container.after[: end - start]):
        for match in re.finditer(re.escape(struct.pack("<q", start + payload.start())), tail):
            yield Pointer(match.start(), "<q", "bulk data")
    for match in re.finditer(rb"(?=..[\x01-\x07]\0.{12}\0{4})", tail, re.DOTALL):
        flags, count, size, offset = _RECORD.unpack_from(tail, match.start())
        is_taken_as_written = flags & (_AT_END | _IN_ANOTHER_FILE | _NO_FIX_UP) == _AT_END | _NO_FIX_UP
        if is_taken_as_written and count > 0 and start <= offset < offset + size <= end:
            yield Pointer(match.start() + 12, "<q", "bulk data")
