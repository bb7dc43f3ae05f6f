"""A save whose header is plain, and whose class packs all that follows it."""

from typing import Self

from archives.errors import DecodeError, EncodeError
from archives.limits import UnpackLimitError
from archives.memory import Reader
from archives.save_header import MAGIC, SaveHeader
from archives.wrappers.base import Wrapper
from archives.wrappers.chunked import SIGNATURES
from archives.wrappers.deflate import peek
from archives.wrappers.game_header import STREAM_START, GameHeader, Packing, header_before, unpack_at

# Up to two sizes and a flag may stand before the packed data.
_STARTS = range(21)


class PackedBody(Wrapper, frozen=True, tag="packed-body"):
    packing: Packing | GameHeader

    @classmethod
    def unwrap(cls, data: bytes) -> tuple[Self, bytes] | None:
        if (body := header_size(data)) is None:
            return None
        for start in (body + skipped for skipped in _STARTS):
            is_chunked = data.startswith(SIGNATURES, start)
            if not (is_chunked or STREAM_START.match(data, start)):
                continue
            try:
                found = unpack_at(data, start)
            except DecodeError as error:
                # Two bytes are a weak signature.
                if is_chunked or isinstance(error, UnpackLimitError) or b"Property\0" in peek(data[start:], 4096):
                    raise
                continue
            # Otherwise it is only a part of the class's preamble.
            if found and b"Property\0" not in found[0].footer:
                packing, unpacked = found
                layer = header_before(data[body:], start - body, packing, unpacked) if start > body else packing
                return cls(layer), data[:body] + unpacked
        return None

    def wrap(self, payload: bytes) -> bytes:
        if (body := header_size(payload)) is None:
            raise EncodeError("this wrapper needs a payload that starts with a save's header")
        return payload[:body] + self.packing.wrap(payload[body:])

    def __str__(self) -> str:
        return f"{self.packing} after the save's header"


def header_size(data: bytes) -> int | None:
    if not data.startswith(MAGIC):
        return None
    ar = Reader(data)
    try:
        SaveHeader().serialize(ar)
    except DecodeError:
        return None
    return ar.pos
