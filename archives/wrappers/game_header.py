"""A short header of a game's own, before a payload that is plain or packed in a way we know.

The header's layout is unknown. It ends where the payload is seen to start, and is kept as it is but for the lengths in
it (see `archives.wrappers.length_fields`).
"""

import itertools
import re
from collections.abc import Iterator

from archives.errors import DecodeError
from archives.io.file_types import has_foreign_signature
from archives.lazy_pattern import lazy_pattern
from archives.limits import UnpackLimitError
from archives.save_header import MAGIC, USUAL_END
from archives.wrappers.base import Wrapper
from archives.wrappers.chunked import SIGNATURES, Chunked
from archives.wrappers.deflate import ZLIB_HEADERS, Gzip, Zlib, peek
from archives.wrappers.length_fields import LengthField, describe_fields, find_lengths, update_lengths
from archives.wrappers.palworld import HEADER_SIZE, Palworld

MAX_HEADER = 4096
PACKINGS = (Palworld, Chunked, Gzip, Zlib)
Packing = Palworld | Chunked | Gzip | Zlib

_PAYLOAD_START = lazy_pattern(
    b"(?=(?P<plain>%b[\x01-\x03]\0\0\0)|(?P<deflate>[\x08\x18\x28\x38\x48\x58\x68\x78].|\x1f\x8b\x08)|.{8}Pl(?:Z[12]|M1)|%b)"
    % (MAGIC, b"|".join(map(re.escape, SIGNATURES))),
    re.DOTALL,
)
# A list of properties has no signature but its first tag, which a class's name and a control byte may stand before.
_BARE_START = lazy_pattern(rb"(?:\0?[^\0][\0-\3]\0\0[ -~]{1,1023}\0){1,2}[\x0b-\x40]\0\0\0\w{2,55}Property\0")
# One or two sizes, of four or eight bytes each, may stand before a list or a stream.
_SIZES_END_AT = (4, 8, 12, 16)
STREAM_START = lazy_pattern(rb"\x78[\x01\x5e\x9c\xda]|\x1f\x8b\x08")
_MOST_STREAMS = 4
# A pattern for the start of whatever one of PACKINGS, or `after_sizes`, may unpack.
PACKED_START = b"|".join(
    [
        *map(re.escape, (*ZLIB_HEADERS, *SIGNATURES)),
        rb"(?s:.{8})Pl(?:Z[12]|M1)",
        *(rb"(?s:.{%d})(?:%b)" % (at, STREAM_START.pattern) for at in (0, *_SIZES_END_AT)),
    ]
)


class GameHeader(Wrapper, frozen=True, tag="game-header"):
    header: bytes
    lengths: tuple[LengthField, ...] = ()
    # Part of this layer, since the header may give the size both before and after packing.
    packing: Packing | None = None

    @classmethod
    def unwrap(cls, data: bytes) -> "tuple[GameHeader, bytes] | None":
        if has_foreign_signature(data):
            return None
        for match in _PAYLOAD_START.finditer(data, 1, MAX_HEADER + 12):
            start = match.start()
            if match["deflate"] and MAGIC not in peek(data[start : start + 2 * MAX_HEADER], MAX_HEADER):
                continue
            if match["plain"]:
                return _before_plain(data, start)
            if found := unpack_at(data, start):
                return header_before(data, start, *found), found[1]
        bare = next((start for start in _SIZES_END_AT if _BARE_START.match(data, start)), None)
        return _before_plain(data, bare) if bare else _before_stream(data)

    def wrap(self, payload: bytes) -> bytes:
        stored = self.packing.wrap(payload) if self.packing else payload
        return update_lengths(self.header, self.lengths, {"stored": stored, "unpacked": payload}) + stored

    def __str__(self) -> str:
        header = f"{len(self.header)}-byte game header ({describe_fields(self.lengths)})"
        return f"{header} + {self.packing}" if self.packing else header


def header_before(data: bytes, start: int, packing: Packing, payload: bytes) -> GameHeader:
    uncounted = [len(packing.footer), *([HEADER_SIZE] if isinstance(packing, Palworld) else [])]
    lengths = find_lengths(data[:start], {"stored": data[start:], "unpacked": payload}, uncounted)
    return GameHeader(data[:start], lengths, packing)


def after_sizes(data: bytes) -> tuple[GameHeader, bytes] | None:
    """Only if each number before the stream is one of its sizes, so that an edit can put them all right."""
    for start in (start for start in _SIZES_END_AT if STREAM_START.match(data, start)):
        try:
            found = unpack_at(data, start)
        except UnpackLimitError:
            raise
        except DecodeError:
            continue
        if found:
            layer = header_before(data, start, *found)
            known = {field.offset + at for field in layer.lengths for at in range(field.width)}
            if all(at in known or not byte for at, byte in enumerate(layer.header)):
                return layer, found[1]
    return None


def _before_plain(data: bytes, start: int) -> tuple[GameHeader, bytes]:
    header, rest = data[:start], data[start:]
    return GameHeader(header, find_lengths(header, {"stored": rest}, _footer_sizes(rest))), rest


def _before_stream(data: bytes) -> tuple[GameHeader, bytes] | None:
    """A stream with no GVAS in it has to hold properties, or to be whole and end the file."""
    for start, head in itertools.islice(_streams(data), _MOST_STREAMS):
        has_properties = any(_BARE_START.match(head, at) for at in (0, *_SIZES_END_AT))
        try:
            found = unpack_at(data, start)
        except DecodeError as error:
            if has_properties or isinstance(error, UnpackLimitError):
                raise
            continue
        if found and (has_properties or not found[0].footer):
            return header_before(data, start, *found), found[1]
    return None


def _streams(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Where one may start, and its first bytes. A longer header, such as one with a picture, has to end in its size."""
    for start in (match.start() for match in STREAM_START.finditer(data, 1)):
        is_placed = (
            start <= MAX_HEADER or ((len(data) - start) % 2**32).to_bytes(4, "little") in data[start - 16 : start]
        )
        if is_placed and (head := peek(data[start : start + 2 * MAX_HEADER], MAX_HEADER)):
            yield start, head


def _footer_sizes(plain: bytes) -> list[int]:
    """A plain payload does not mark its end, but nearly always ends in `None` and four zero bytes."""
    end = plain.rfind(USUAL_END)
    return [] if end < 0 else [len(plain) - end - len(USUAL_END)]


def unpack_at(data: bytes, offset: int) -> tuple[Packing, bytes] | None:
    rest = data[offset:]
    try:
        return next((layer for packing in PACKINGS if (layer := packing.unwrap(rest))), None)
    except DecodeError as error:
        error.offset = offset + (error.offset or 0)
        raise
