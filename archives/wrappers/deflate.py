"""zlib and gzip streams, as wrappers and as the codec inside other wrappers."""

import contextlib
import io
import struct
import zlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Annotated, Any, Self

import msgspec

from archives.errors import DecodeError
from archives.limits import check_unpacked_size
from archives.wrappers.base import Wrapper

Level = Annotated[int, msgspec.Meta(ge=0, le=9)]
DEFAULT_LEVEL = 6
# FLEVEL in a zlib header says only roughly how hard the packer tried.
_LEVELS = (1, 5, DEFAULT_LEVEL, 9)
# RFC 1950: deflate with a window of at most 32 KiB and no dictionary, as a multiple of 31.
ZLIB_HEADERS = tuple(number.to_bytes(2) for number in range(0, 0x8000, 31) if number & 0x0F20 == 0x0800)
GZIP_MAGIC = b"\x1f\x8b\x08"
_GZIP_FOOTER = struct.Struct("<II")
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS
_UNCOUNTED, _PIECE = 64 << 20, 16 << 10
_LIKELY_RATIO = 32
_IS_QUICK = ContextVar("is_quick", default=False)


def is_zlib(data: bytes) -> bool:
    return data.startswith(ZLIB_HEADERS)


def level_of(stream: bytes) -> int:
    return _LEVELS[stream[1] >> 6] if is_zlib(stream) else DEFAULT_LEVEL


@contextlib.contextmanager
def packing_quickly(is_wanted: bool) -> Iterator[None]:
    """Inside it, streams are as sound and as small as zlib's own, but not the same bytes."""
    token = _IS_QUICK.set(is_wanted)
    try:
        yield
    finally:
        _IS_QUICK.reset(token)


def deflate(data: bytes, level: int, wbits: int = zlib.MAX_WBITS) -> bytes:
    """Games use zlib, so only zlib makes their streams again. zlib-ng takes less than half the time."""
    # Its level 1 is much looser than zlib's, and its level 5 is as tight as zlib's 6.
    if not _IS_QUICK.get() or level < 2 or abs(wbits) < zlib.MAX_WBITS:
        return zlib.compress(data, level, wbits=wbits)
    from zlib_ng import zlib_ng

    stream = zlib_ng.compress(data, 5 if level == DEFAULT_LEVEL else level, wbits=wbits)
    # A game may tell a stream by its first two bytes, which state the level.
    return zlib.compress(b"", level)[:2] + memoryview(stream)[2:] if wbits == zlib.MAX_WBITS else stream


def inflate(stream: bytes, offset: int, size: int | None = None) -> tuple[bytes, bytes]:
    """What the zlib or gzip stream at a file's `offset` unpacks to, and the bytes after it.

    If the file states the unpacked `size`, no more than that is ever unpacked.
    """
    data, used = _inflate(memoryview(stream), offset, size)
    return data, stream[used:]


def _inflate(stream: memoryview, offset: int, size: int | None = None) -> tuple[bytes, int]:
    from zlib_ng import zlib_ng  # It unpacks three times as fast as zlib.

    unpacker = zlib_ng.decompressobj(_ZLIB_OR_GZIP)
    try:
        check_unpacked_size(size or 0, offset)
        data, used = _unpacked(unpacker, stream, offset, size)
    except zlib_ng.error as error:  # type: ignore[misc]  # Its stub declares an instance.
        reason = str(error).rpartition(": ")[2]
        raise DecodeError(f"the compressed data that starts here is damaged: {reason}", offset=offset) from None
    if not unpacker.eof and (size is None or len(data) <= size):
        raise DecodeError("the compressed data stops short", offset=offset + len(stream), hint="the file is cut off")
    if size is not None and len(data) != size:
        actual = "more" if len(data) > size else len(data)
        raise DecodeError(f"the compressed data should unpack to {size} bytes, but gives {actual}", offset=offset)
    return data, used - len(unpacker.unused_data)


def _unpacked(unpacker: Any, stream: memoryview, offset: int, size: int | None) -> tuple[bytes, int]:
    """Piece by piece into one buffer, which takes half the memory. Also returns how much input it has been given."""
    # A buffer that grows may be moved, and is then there twice. A stated size is trusted as far as it is likely.
    gathered, used, is_counted = io.BytesIO(bytes(min(size or 0, _LIKELY_RATIO * len(stream)))), 0, size is not None
    while used < len(stream) and not unpacker.eof and (size is None or gathered.tell() <= size):
        gathered.write(
            unpacker.decompress(stream[used : used + _PIECE], 0 if size is None else size + 1 - gathered.tell())
        )
        used = min(used + _PIECE, len(stream))
        check_unpacked_size(gathered.tell() if size is None else 0, offset)
        if not is_counted and gathered.tell() > _UNCOUNTED:
            _count_the_rest(unpacker.copy(), stream, used, gathered.tell(), offset)
            is_counted = True
    gathered.truncate()
    return gathered.getvalue(), used


def _count_the_rest(unpacker: Any, stream: memoryview, used: int, total: int, offset: int) -> None:
    """Unpack it and keep none of it, so that a stream which is past the limit never fills the memory."""
    while used < len(stream) and not unpacker.eof:
        total += len(unpacker.decompress(stream[used : used + _PIECE]))
        used += _PIECE
        check_unpacked_size(total, offset)


def peek(stream: bytes, size: int) -> bytes:
    """The first bytes that a zlib or gzip stream unpacks to, or none if it is not one."""
    try:
        return zlib.decompressobj(_ZLIB_OR_GZIP).decompress(stream, size)
    except zlib.error:
        return b""


class Zlib(Wrapper, frozen=True, tag="zlib"):
    """A zlib stream, and whatever follows it."""

    level: Level = DEFAULT_LEVEL
    footer: bytes = b""
    # A reader with a smaller window refuses a stream that asks for a larger one.
    window_bits: Annotated[int, msgspec.Meta(ge=8, le=15)] = zlib.MAX_WBITS

    @classmethod
    def unwrap(cls, data: bytes) -> tuple[Self, bytes] | None:
        # Two bytes are a weak signature, so an unusual window size must also prove itself by unpacking.
        if not is_zlib(data) or not (data[0] == 0x78 or len(peek(data, 64)) == 64):
            return None
        payload, footer = inflate(data, 0)
        return cls(level_of(data), footer, (data[0] >> 4) + 8), payload

    def wrap(self, payload: bytes) -> bytes:
        return deflate(payload, self.level, self.window_bits) + self.footer


class Gzip(Wrapper, frozen=True, tag="gzip"):
    """A gzip stream. Its header, with the time and the file's name, is kept as it is."""

    header: bytes
    level: Level = DEFAULT_LEVEL
    footer: bytes = b""

    @classmethod
    def unwrap(cls, data: bytes) -> tuple[Self, bytes] | None:
        if not data.startswith(GZIP_MAGIC):
            return None
        members, total, end = [], 0, 0
        while data.startswith(GZIP_MAGIC, end):
            payload, used = _inflate(memoryview(data)[end:], end)
            members.append(payload)
            end += used
            check_unpacked_size(total := total + len(payload), 0)
        level = {2: 9, 4: 1}.get(data[8], DEFAULT_LEVEL)
        return cls(data[: _gzip_header_size(data)], level, data[end:]), b"".join(members)

    def wrap(self, payload: bytes) -> bytes:
        check = _GZIP_FOOTER.pack(zlib.crc32(payload), len(payload) % 2**32)
        return self.header + deflate(payload, self.level, -zlib.MAX_WBITS) + check + self.footer


def _gzip_header_size(data: bytes) -> int:
    """RFC 1952, on a stream that zlib has accepted."""
    flags, size = data[3], 10
    if flags & 0x04:  # FEXTRA
        size += 2 + int.from_bytes(data[size : size + 2], "little")
    for text_flag in (0x08, 0x10):  # FNAME, FCOMMENT
        if flags & text_flag:
            size = data.index(0, size) + 1
    return size + (2 if flags & 0x02 else 0)  # FHCRC
