"""A compressed chunk's header, declared once for both directions. Import this on use: construct is slow to load."""

from typing import Any

from construct import Array, Const, ConstructError, If, Int8ul, Int32ul, Int64ul, OneOf, Struct, this

from archives.errors import DecodeError, EncodeError

CHUNK_V2 = 0x22222222

_SIZES = Struct("packed" / Int64ul, "raw" / Int64ul)
CHUNK = Struct(
    Const(0x9E2A83C1, Int32ul),  # PACKAGE_FILE_TAG
    "marker" / OneOf(Int32ul, [0, CHUNK_V2]),
    "block_size" / Int64ul,
    "codec" / If(this.marker == CHUNK_V2, Int8ul),
    "total" / _SIZES,
    "blocks" / Array(lambda chunk: -(-chunk.total.raw // max(chunk.block_size, 1)), _SIZES),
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
