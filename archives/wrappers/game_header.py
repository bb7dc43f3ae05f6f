"""A short header of a game's own, before a payload that is plain or packed in a way we know.

The header's layout is unknown. It ends where the payload is seen to start, and is kept as it is but for the lengths in
it (see `archives.wrappers.length_fields`).
"""

import re
from typing import Self

from archives.errors import DecodeError
from archives.io.file_types import has_foreign_signature
from archives.save_header import MAGIC, USUAL_END
from archives.wrappers.base import Wrapper
from archives.wrappers.chunked import SIGNATURES, Chunked
from archives.wrappers.deflate import Gzip, Zlib, peek
from archives.wrappers.length_fields import LengthField, find_lengths, update_lengths
from archives.wrappers.palworld import HEADER_SIZE, Palworld

MAX_HEADER = 4096
PACKINGS = (Palworld, Chunked, Gzip, Zlib)
Packing = Palworld | Chunked | Gzip | Zlib

_PAYLOAD_START = re.compile(
    b"(?=(?P<plain>%b[\x01-\x03]\0\0\0)|(?P<deflate>[\x08\x18\x28\x38\x48\x58\x68\x78].|\x1f\x8b\x08)|.{8}Pl(?:Z[12]|M1)|%b)"
    % (MAGIC, b"|".join(map(re.escape, SIGNATURES))),
    re.DOTALL,
)


class GameHeader(Wrapper, frozen=True, tag="game-header"):
    header: bytes
    lengths: tuple[LengthField, ...] = ()
    # Part of this layer, since the header may give the size both before and after packing.
    packing: Packing | None = None

    @classmethod
    def unwrap(cls, data: bytes) -> tuple[Self, bytes] | None:
        if has_foreign_signature(data):
            return None
        for match in _PAYLOAD_START.finditer(data, 1, MAX_HEADER + 12):
            start = match.start()
            if match["deflate"] and MAGIC not in peek(data[start : start + 2 * MAX_HEADER], MAX_HEADER):
                continue
            header, rest = data[:start], data[start:]
            if match["plain"]:
                return cls(header, find_lengths(header, {"stored": rest}, _footer_sizes(rest))), rest
            if not (unpacked := _unpack(rest, start)):
                continue
            packing, payload = unpacked
            uncounted = [len(packing.footer), *([HEADER_SIZE] if isinstance(packing, Palworld) else [])]
            lengths = find_lengths(header, {"stored": rest, "unpacked": payload}, uncounted)
            return cls(header, lengths, packing), payload
        return None

    def wrap(self, payload: bytes) -> bytes:
        stored = self.packing.wrap(payload) if self.packing else payload
        return update_lengths(self.header, self.lengths, {"stored": stored, "unpacked": payload}) + stored

    def __str__(self) -> str:
        found = f"{len(self.lengths) or 'no'} length field{'' if len(self.lengths) == 1 else 's'} found"
        return f"{len(self.header)}-byte game header ({found})" + (f" + {self.packing}" if self.packing else "")


def _footer_sizes(plain: bytes) -> list[int]:
    """A plain payload does not mark its end, but nearly always ends in `None` and four zero bytes."""
    end = plain.rfind(USUAL_END)
    return [] if end < 0 else [len(plain) - end - len(USUAL_END)]


def _unpack(data: bytes, offset: int) -> tuple[Packing, bytes] | None:
    try:
        return next((layer for packing in PACKINGS if (layer := packing.unwrap(data))), None)
    except DecodeError as error:
        error.offset = offset + (error.offset or 0)
        raise
