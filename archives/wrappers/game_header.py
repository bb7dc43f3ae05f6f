"""A short header of a game's own, before a payload that is plain or packed in a way we know.

The header's layout is unknown. It ends where the payload is seen to start, and is kept as it is but for the lengths in
it (see `archives.lengths`).
"""

import re
from typing import Self

from archives.errors import DecodeError
from archives.foreign import has_foreign_signature
from archives.header import MAGIC
from archives.lengths import LengthField, find_lengths, update_lengths
from archives.wrappers.base import Wrapper
from archives.wrappers.chunked import SIGNATURES, Chunked
from archives.wrappers.deflate import Gzip, Zlib, peek
from archives.wrappers.palworld import Palworld

MAX_HEADER = 4096
PACKINGS = (Palworld, Chunked, Gzip, Zlib)
Packing = Palworld | Chunked | Gzip | Zlib

_PAYLOAD_START = re.compile(
    b"(?=(?P<plain>%b[\x01-\x03]\0\0\0)|(?P<deflate>\x78[\x01\x5e\x9c\xda]|\x1f\x8b\x08)|.{8}Pl(?:Z[12]|M1)|%b)"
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
                return cls(header, find_lengths(header, {"stored": rest})), rest
            packing, payload = _unpack(rest, start)
            lengths = find_lengths(header, {"stored": rest, "unpacked": payload}, [len(packing.footer)])
            return cls(header, lengths, packing), payload
        return None

    def wrap(self, payload: bytes) -> bytes:
        stored = self.packing.wrap(payload) if self.packing else payload
        return update_lengths(self.header, self.lengths, {"stored": stored, "unpacked": payload}) + stored

    def __str__(self) -> str:
        return f"{len(self.header)}-byte game header" + (f" + {self.packing}" if self.packing else "")


def _unpack(data: bytes, offset: int) -> tuple[Packing, bytes]:
    try:
        return next(layer for packing in PACKINGS if (layer := packing.unwrap(data)))
    except DecodeError as error:
        error.offset = offset + (error.offset or 0)
        raise
