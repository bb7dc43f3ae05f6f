"""Length fields in a game's own header, found by their value so that they can be put right after an edit.

A header of unknown layout is searched for 32-bit words that equal the size of something after it, counted from any of
the places that a programmer might count from. A 64-bit field is covered by its lower half. A CRC-32 is found likewise.
"""

import zlib
from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec

from archives.errors import EncodeError

ByteOrder = Literal["little", "big"]
_ORDERS: tuple[ByteOrder, ...] = ("little", "big")
_REACH = 2048


class LengthField(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The word at `offset` holds the size of the data called `of` plus `extra`, or that data's CRC-32."""

    offset: int
    of: str
    extra: int = 0
    order: ByteOrder = "little"
    crc32: bool = False
    width: Literal[2, 4] = 4


def find_lengths(header: bytes, parts: Mapping[str, bytes], uncounted: Iterable[int] = ()) -> tuple[LengthField, ...]:
    """The fields of `header` that describe `parts`, the first of which follows the header directly.

    `uncounted` gives the sizes of pieces of that part, such as a footer, that a length may leave out. A negative
    one is a piece before the header that it may count.
    """
    following = next(iter(parts))
    omissions = (0, *uncounted)
    checksums = {zlib.crc32(data): name for name, data in parts.items()}
    sizes = {len(data): name for name, data in parts.items()}
    # Further in, a long header holds data, in which a match would be chance.
    offsets = [offset for offset in range(len(header) - 3) if not _REACH <= offset < len(header) - _REACH]
    fields: list[LengthField] = []
    taken: set[int] = set()
    for order in _ORDERS:
        for offset in offsets:
            word = int.from_bytes(header[offset : offset + 4], order)
            if word == 0 or not taken.isdisjoint((offset, offset + 3)):
                continue
            rest = len(header) - offset
            extra = word - len(parts[following])
            # Counted from the header's end, the field's end (32 or 64 bits wide), the field's start or the first byte.
            origins = (0, rest - 4, max(rest - 8, 0), rest, len(header))
            if word in sizes:
                fields.append(LengthField(offset, sizes[word], order=order))
            elif any(extra + omitted in origins for omitted in omissions):
                fields.append(LengthField(offset, following, extra, order))
            elif word in checksums:
                fields.append(LengthField(offset, checksums[word], order=order, crc32=True))
            else:
                continue
            taken.update(range(offset, offset + 4))
    # Two bytes match by chance too easily to look any further than this.
    short = int.from_bytes(header[-2:], "little")
    if not fields and len(header) >= 2 and short == len(parts[following]):
        return (LengthField(len(header) - 2, following, width=2),)
    return tuple(fields)


def update_lengths(header: bytes, fields: Iterable[LengthField], parts: Mapping[str, bytes]) -> bytes:
    """`header`, with its fields describing `parts` as they are now."""
    updated = bytearray(header)
    for field in fields:
        if field.of not in parts or not 0 <= field.offset <= len(header) - field.width:
            raise EncodeError(f"the length field at byte {field.offset} does not belong to this header")
        word = zlib.crc32(parts[field.of]) if field.crc32 else len(parts[field.of]) + field.extra
        if not 0 <= word < 256**field.width:
            raise EncodeError(f"the length field at byte {field.offset} cannot hold {word}")
        updated[field.offset : field.offset + field.width] = word.to_bytes(field.width, field.order)
    return bytes(updated)
