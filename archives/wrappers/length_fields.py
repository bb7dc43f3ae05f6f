"""Length fields in a game's own header, found by their value so that they can be put right after an edit.

A header of unknown layout is searched for 32-bit words that equal the size of something after it, counted from any of
the places that a programmer might count from. A 64-bit field is covered by its lower half.
The usual checksums are found likewise.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

import msgspec

from archives.errors import EncodeError
from archives.wrappers.checksums import WIDTHS, Checksum, checksum, may_hold_checksum, may_hold_digest

ByteOrder = Literal["little", "big"]
_ORDERS: tuple[ByteOrder, ...] = ("little", "big")
_REACH = 2048
Spelling = Literal["bytes", "hex", "HEX"]
# What a checksum at the very start of a header, or after its signature, may cover: all that comes after it.
_REST, _REST_OFFSETS = "rest", (0, 4)


class LengthField(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """At `offset` stands the size of the data called `of` plus `extra`, or that data's checksum."""

    offset: int
    of: str
    extra: int = 0
    order: ByteOrder = "little"
    crc32: bool = False
    width: int = 4
    # Any but the CRC-32 in four bytes.
    checksum: Checksum | None = None
    spelling: Spelling = "bytes"

    @property
    def is_checksum(self) -> bool:
        return self.crc32 or self.checksum is not None


def find_lengths(header: bytes, parts: Mapping[str, bytes], uncounted: Iterable[int] = ()) -> tuple[LengthField, ...]:
    """The fields of `header` that describe `parts`, the first of which follows the header directly.

    `uncounted` gives the sizes of pieces of that part, such as a footer, that a length may leave out. A negative
    one is a piece before the header that it may count.
    """
    following = next(iter(parts))
    omissions = (0, *uncounted)
    sizes = {len(data): name for name, data in parts.items()}
    # Further in, a long header holds data, in which a match would be chance.
    offsets = [offset for offset in range(len(header) - 3) if not _REACH <= offset < len(header) - _REACH]
    fields = _find_checksums(header, parts, parts[following])
    taken = _taken(fields)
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
            else:
                continue
            taken.update(range(offset, offset + 4))
    # Two bytes match by chance too easily to look any further than this.
    short = int.from_bytes(header[-2:], "little")
    if not fields and len(header) >= 2 and short == len(parts[following]):
        return (LengthField(len(header) - 2, following, width=2),)
    return tuple(sorted(fields, key=lambda field: (field.order == "big", field.offset)))


def find_footer_fields(footer: bytes, parts: Mapping[str, bytes]) -> tuple[LengthField, ...]:
    """The fields of `footer` that describe `parts`, the first of which it follows directly."""
    fields = _find_checksums(footer, parts, None) if footer else []
    sizes = [(name, 0) for name in parts] + [(next(iter(parts)), len(footer))]
    for (name, extra), order in ((size, order) for order in _ORDERS for size in sizes):
        offset = footer.find(((len(parts[name]) + extra) % 2**32).to_bytes(4, order))
        if offset >= 0 and _taken(fields).isdisjoint((offset, offset + 3)):
            fields.append(LengthField(offset, name, extra, order))
    return tuple(fields)


def _taken(fields: Iterable[LengthField]) -> set[int]:
    return {field.offset + at for field in fields for at in range(field.width)}


def _find_checksums(header: bytes, parts: Mapping[str, bytes], following: bytes | None) -> list[LengthField]:
    ends = header if len(header) <= 2 * _REACH else header[:_REACH] + header[-_REACH:]
    names: list[Checksum] = ["crc32"]
    if may_hold_checksum(ends):
        names = [name for name, width in WIDTHS.items() if width == 4 or may_hold_digest(ends)]
    fields = []
    for name in (name for name in names if WIDTHS[name] <= len(header)):
        for part, data in parts.items():
            for field, stored in _spellings(name, part, data):
                if (offset := header.find(stored)) >= 0 and (offset < _REACH or offset >= len(header) - _REACH):
                    fields.append(msgspec.structs.replace(field, offset=offset))
        for offset in _REST_OFFSETS if following is not None else ():
            end = offset + WIDTHS[name]
            if end < len(header) and not fields and header[offset:end].count(0) <= WIDTHS[name] // 4:
                found = _spellings(name, _REST, header[end:] + (following or b""))
                fields += [
                    msgspec.structs.replace(one, offset=offset) for one, stored in found if stored == header[offset:end]
                ]
    return list({field.offset: field for field in reversed(fields)}.values())


def _spellings(name: Checksum, part: str, data: bytes) -> Iterator[tuple[LengthField, bytes]]:
    value = checksum(name, data) if data else b""
    fields = [LengthField(0, part, width=2 * len(value), checksum=name, spelling=one) for one in ("hex", "HEX")]
    for order in _ORDERS if len(value) == 4 else _ORDERS[:1]:
        other = None if name == "crc32" else name
        fields.append(LengthField(0, part, 0, order, not other, len(value), other))
    return ((field, _spelled(field, value)) for field in fields if any(value))


def _spelled(field: LengthField, value: bytes) -> bytes:
    if field.spelling != "bytes":
        return (value.hex() if field.spelling == "hex" else value.hex().upper()).encode()
    return value[::-1] if len(value) == 4 and field.order == "little" else value


def may_hide_checksum(header: bytes, fields: Iterable[LengthField]) -> bool:
    """Whether no checksum was found in these bytes, though some that are not understood have the look of one."""
    rest = bytearray(header)
    for field in fields:
        if field.is_checksum:
            return False
        rest[field.offset : field.offset + field.width] = bytes(min(field.width, len(rest)))
    return may_hold_checksum(bytes(rest))


def describe_fields(fields: Iterable[LengthField]) -> str:
    kinds = [field.checksum for field in fields]
    count = kinds.count(None)
    lengths = f"{count or 'no'} length field{'' if count == 1 else 's'} found"
    return ", ".join([lengths, *(f"{kind} checksum found" for kind in kinds if kind)])


def update_lengths(header: bytes, fields: Iterable[LengthField], parts: Mapping[str, bytes]) -> bytes:
    """`header`, with its fields describing `parts` as they are now."""
    updated = bytearray(header)
    for field in sorted(fields, key=lambda field: field.of == _REST):
        end = field.offset + field.width
        if (field.of not in parts and field.of != _REST) or not 0 <= field.offset < end <= len(header):
            raise EncodeError(f"the length field at byte {field.offset} does not belong to this header")
        data = bytes(updated[end:]) + next(iter(parts.values())) if field.of == _REST else parts[field.of]
        if field.is_checksum:
            stored = _spelled(field, checksum(field.checksum or "crc32", data))
        else:
            word = len(data) + field.extra
            stored = word.to_bytes(field.width, field.order) if 0 <= word < 256**field.width else b""
        if len(stored) != field.width:
            held = "its checksum" if field.is_checksum else len(data) + field.extra
            raise EncodeError(f"the length field at byte {field.offset} cannot hold {held}")
        updated[field.offset : end] = stored
    return bytes(updated)
