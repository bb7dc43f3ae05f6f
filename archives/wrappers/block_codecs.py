"""The ways in which one block of a compressed chunk may be packed."""

import contextlib
import zlib
from collections.abc import Sequence
from typing import Any, Literal

from archives.errors import DecodeError, quote
from archives.wrappers import oodle
from archives.wrappers.deflate import GZIP_MAGIC, deflate, inflate, is_zlib

Codec = Literal["none", "oodle", "zlib", "gzip", "lz4"]
# What a version 2 header has for each. It may also have 0, and then the codec's name.
CODEC_BYTES: dict[Codec, int] = {"none": 1, "oodle": 2, "zlib": 3, "gzip": 4, "lz4": 5}
_MOST_LZ4_RATIO = 255


def codec_of(chunk: Any, first_block: bytes) -> Codec:
    """The codec that a chunk's header states; or under version 1, the one that its first block shows."""
    if chunk.codec is None:
        if is_zlib(first_block) or first_block.startswith(GZIP_MAGIC):
            return "zlib" if is_zlib(first_block) else "gzip"
        with contextlib.suppress(DecodeError):  # It has no signature.
            _unpack_lz4(0, first_block, chunk.blocks[0].raw)
            return "lz4"
        return "oodle" if oodle.is_oodle(first_block) else "zlib"
    name = None if chunk.name is None else chunk.name.rstrip(b"\0").decode("latin-1")
    for codec, byte in CODEC_BYTES.items():
        if byte == chunk.codec or codec == (name or "").lower():
            return codec
    stated = f"codec {chunk.codec}" if name is None else quote(name)
    raise DecodeError(f"the chunk is packed with {stated}; only zlib, gzip, LZ4 and Oodle are known", offset=16)


def unpack_blocks(codec: Codec, blocks: Sequence[tuple[int, bytes, int]]) -> bytes:
    """Each block is its offset in the file, its bytes and its unpacked size."""
    if codec == "oodle":
        return oodle.unpack([(packed, size) for _, packed, size in blocks], blocks[0][0])
    unpack = {"none": _unpack_stored, "lz4": _unpack_lz4}.get(codec, _inflate)
    return b"".join(unpack(*block) for block in blocks)


def pack_block(codec: Codec, data: bytes, level: int) -> bytes:
    if codec == "none":
        return data
    if codec == "oodle":
        return oodle.store(data)
    if codec == "lz4":
        import lz4.block

        return bytes(lz4.block.compress(data, store_size=False))
    return deflate(data, level, zlib.MAX_WBITS + (16 if codec == "gzip" else 0))


def _inflate(offset: int, packed: bytes, size: int) -> bytes:
    return inflate(packed, offset, size)[0]


def _unpack_stored(offset: int, packed: bytes, size: int) -> bytes:
    if len(packed) != size:
        raise DecodeError(f"a stored block should have {size} bytes, but has {len(packed)}", offset=offset)
    return packed


def _unpack_lz4(offset: int, packed: bytes, size: int) -> bytes:
    import lz4.block

    with contextlib.suppress(lz4.block.LZ4BlockError):
        if size <= len(packed) * _MOST_LZ4_RATIO and len(data := lz4.block.decompress(packed, size)) == size:
            return bytes(data)
    raise DecodeError("the LZ4 data that starts here is damaged", offset=offset)
