"""A compressed chunk's header, declared once for both directions. Import this on use: construct is slow to load."""

from typing import Any

from construct import (
    Array,
    Const,
    ConstructError,
    GreedyBytes,
    If,
    Int8ul,
    Int32ul,
    Int64ul,
    OneOf,
    Prefixed,
    Struct,
    this,
)

from archives.errors import DecodeError, EncodeError

CHUNK_V2 = 0x22222222
_PACKAGE_FILE_TAG = 0x9E2A83C1
_DEFAULT_BLOCK_SIZE = 128 << 10


def real_block_size(stated: int) -> int:
    return _DEFAULT_BLOCK_SIZE if stated == _PACKAGE_FILE_TAG else stated


_SIZES = Struct("packed" / Int64ul, "raw" / Int64ul)
CHUNK = Struct(
    Const(_PACKAGE_FILE_TAG, Int32ul),
    "marker" / OneOf(Int32ul, [0, CHUNK_V2]),
    "block_size" / Int64ul,
    "codec" / If(this.marker == CHUNK_V2, Int8ul),
    "name" / If(this.codec == 0, Prefixed(OneOf(Int32ul, range(256)), GreedyBytes)),
    "total" / _SIZES,
    "blocks" / Array(lambda chunk: -(-chunk.total.raw // max(real_block_size(chunk.block_size), 1)), _SIZES),
)


def parse(stream: Any) -> Any:
    start = stream.tell()
    try:
        return CHUNK.parse_stream(stream)
    except ConstructError:
        raise DecodeError("a compressed chunk's header is damaged or cut off", offset=start) from None


def build(**fields: object) -> bytes:
    try:
        return CHUNK.build(fields)
    except ConstructError:
        raise EncodeError("the sizes do not fit in a compressed chunk's header") from None
