"""The engine's chunked compression (FArchive::SerializeCompressed).

A file is one or more chunks. Each has a header that lists its blocks, and each block is packed on its own. A version 2
header names the codec; under version 1 it is told from the first block.
"""

import io
import warnings
import zlib
from typing import Annotated, Literal, Self

import msgspec

from archives.errors import DecodeError
from archives.limits import check_unpacked_size
from archives.wrappers import oodle
from archives.wrappers.base import RepackWarning, Wrapper
from archives.wrappers.deflate import DEFAULT_LEVEL, Level, inflate, level_of

SIGNATURES = (b"\xc1\x83\x2a\x9e\0\0\0\0", b"\xc1\x83\x2a\x9e\x22\x22\x22\x22")
Codec = Literal["zlib", "oodle"]
_CODEC_BYTES: dict[Codec, int] = {"oodle": 2, "zlib": 3}


class Chunked(Wrapper, frozen=True, tag="chunked"):
    version: Literal[1, 2]
    codec: Codec
    block_size: Annotated[int, msgspec.Meta(gt=0)]
    # Unpacked bytes in each chunk. 0 means one chunk for everything.
    chunk_size: Annotated[int, msgspec.Meta(ge=0)]
    level: Level = DEFAULT_LEVEL
    footer: bytes = b""

    @classmethod
    def unwrap(cls, data: bytes) -> tuple[Self, bytes] | None:
        if not data.startswith(SIGNATURES):
            return None
        from archives.wrappers import chunk_header

        stream = io.BytesIO(data)
        chunks = []
        blocks: list[tuple[int, bytes, int]] = []
        while data.startswith(SIGNATURES, start := stream.tell()):
            chunk = chunk_header.parse(stream)
            sums = sum(block.packed for block in chunk.blocks), sum(block.raw for block in chunk.blocks)
            if sums != (chunk.total.packed, chunk.total.raw) or not 0 < chunk.block_size < 2**31:
                raise DecodeError("the sizes in a compressed chunk's header do not add up", offset=start)
            if chunk.total.packed > (left := len(data) - stream.tell()):
                cause = f"the chunk gives {chunk.total.packed} bytes of packed data, {left} are left"
                raise DecodeError(cause, offset=start, hint="the file is cut off")
            if any(block.raw > chunk.block_size for block in chunk.blocks):
                raise DecodeError(f"a block is larger than the block size of {chunk.block_size}", offset=start)
            blocks += [(stream.tell(), stream.read(block.packed), block.raw) for block in chunk.blocks]
            chunks.append(chunk)
        if not blocks:
            raise DecodeError("the compressed chunk is empty", offset=0)

        check_unpacked_size(sum(size for _, _, size in blocks), 0)
        first, (offset, first_block, _) = chunks[0], blocks[0]
        codec = _codec(first.codec, first_block)
        if codec == "oodle":
            payload, level = oodle.unpack([(packed, size) for _, packed, size in blocks], offset), DEFAULT_LEVEL
        else:
            payload = b"".join(inflate(packed, offset, size)[0] for offset, packed, size in blocks)
            level = level_of(first_block)
        # One small chunk could be either kind. FArchiveSaveCompressedProxy, the usual writer, makes one for each block.
        chunk_size = first.total.raw if len(chunks) > 1 else first.block_size if len(blocks) == 1 else 0
        return cls(2 if first.marker else 1, codec, first.block_size, chunk_size, level, stream.read()), payload

    def wrap(self, payload: bytes) -> bytes:
        if self.codec == "oodle":
            message = "Oodle cannot be packed here, so the save is written as stored (uncompressed) Oodle blocks"
            warnings.warn(message, RepackWarning, stacklevel=2)
        return b"".join(map(self._chunk, _split(payload, self.chunk_size or len(payload)))) + self.footer

    def __str__(self) -> str:
        return f"chunked-v{self.version}-{self.codec}"

    def _chunk(self, data: bytes) -> bytes:
        from archives.wrappers import chunk_header

        raw = _split(data, self.block_size)
        packed = [oodle.store(block) if self.codec == "oodle" else zlib.compress(block, self.level) for block in raw]
        header = chunk_header.build(
            marker=chunk_header.CHUNK_V2 if self.version == 2 else 0,
            block_size=self.block_size,
            codec=_CODEC_BYTES[self.codec],
            total={"packed": sum(map(len, packed)), "raw": len(data)},
            blocks=[{"packed": len(after), "raw": len(before)} for before, after in zip(raw, packed, strict=True)],
        )
        return header + b"".join(packed)


def _codec(stated: int | None, first_block: bytes) -> Codec:
    if stated is None:
        return "oodle" if oodle.is_oodle(first_block) else "zlib"
    for codec, byte in _CODEC_BYTES.items():
        if byte == stated:
            return codec
    raise DecodeError(f"the chunk is packed with codec {stated}; only zlib (3) and Oodle (2) are known", offset=16)


def _split(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]
