"""The engine's chunked compression (FArchive::SerializeCompressed).

A file is one or more chunks. Each has a header that lists its blocks, and each block is packed on its own. A version 2
header names the codec; under version 1 it is told from the first block.
"""

import io
import warnings
from typing import Annotated, Any, Literal, Self

import msgspec

from archives.errors import DecodeError
from archives.limits import check_unpacked_size
from archives.wrappers.base import RepackWarning, Wrapper
from archives.wrappers.block_codecs import CODEC_BYTES, Codec, codec_of, pack_block, unpack_blocks
from archives.wrappers.deflate import DEFAULT_LEVEL, Level, level_of

SIGNATURES = (b"\xc1\x83\x2a\x9e\0\0\0\0", b"\xc1\x83\x2a\x9e\x22\x22\x22\x22")


class Chunked(Wrapper, frozen=True, tag="chunked"):
    version: Literal[1, 2]
    codec: Codec
    block_size: Annotated[int, msgspec.Meta(gt=0)]
    # Unpacked bytes in each chunk. 0 means one chunk for everything.
    chunk_size: Annotated[int, msgspec.Meta(ge=0)]
    level: Level = DEFAULT_LEVEL
    footer: bytes = b""
    # As it is stored, if the header has the codec's name and not its number.
    codec_name: bytes | None = None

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
            block_size = chunk_header.real_block_size(chunk.block_size)
            if sums != (chunk.total.packed, chunk.total.raw) or not 0 < block_size < 2**31:
                raise DecodeError("the sizes in a compressed chunk's header do not add up", offset=start)
            if chunk.total.packed > (left := len(data) - stream.tell()):
                cause = f"the chunk gives {chunk.total.packed} bytes of packed data, {left} are left"
                raise DecodeError(cause, offset=start, hint="the file is cut off")
            if any(block.raw > block_size for block in chunk.blocks):
                raise DecodeError(f"a block is larger than the block size of {block_size}", offset=start)
            blocks += [(stream.tell(), stream.read(block.packed), block.raw) for block in chunk.blocks]
            chunks.append(chunk)
        if not blocks:
            raise DecodeError("the compressed chunk is empty", offset=0)

        check_unpacked_size(sum(size for _, _, size in blocks), 0)
        layer = cls.like(next(chunk for chunk in chunks if chunk.blocks), blocks[0][1], len(chunks), stream.read())
        return layer, unpack_blocks(layer.codec, blocks)

    @classmethod
    def like(cls, first: Any, first_block: bytes, chunks: int, footer: bytes = b"") -> Self:
        """The wrapper of a file with this first chunk's header, and that many chunks."""
        from archives.wrappers.chunk_header import real_block_size

        codec = codec_of(first, first_block)
        level = level_of(first_block) if codec == "zlib" else DEFAULT_LEVEL
        # One small chunk could be either kind. FArchiveSaveCompressedProxy, the usual writer, makes one for each block.
        size = first.total.raw if chunks > 1 else real_block_size(first.block_size) if len(first.blocks) == 1 else 0
        return cls(2 if first.marker else 1, codec, first.block_size, size, level, footer, first.name)

    def wrap(self, payload: bytes) -> bytes:
        if self.codec == "oodle":
            message = "Oodle cannot be packed here, so writing this save means stored (uncompressed) Oodle blocks"
            warnings.warn(message, RepackWarning, stacklevel=2)
        return b"".join(map(self._chunk, _split(payload, self.chunk_size or len(payload) or 1))) + self.footer

    def __str__(self) -> str:
        return f"chunked-v{self.version}-{self.codec}"

    def _chunk(self, data: bytes) -> bytes:
        from archives.wrappers import chunk_header

        raw = _split(data, chunk_header.real_block_size(self.block_size))
        packed = [pack_block(self.codec, block, self.level) for block in raw]
        header = chunk_header.build(
            marker=chunk_header.CHUNK_V2 if self.version == 2 else 0,
            block_size=self.block_size,
            codec=0 if self.codec_name else CODEC_BYTES[self.codec],
            name=self.codec_name,
            total={"packed": sum(map(len, packed)), "raw": len(data)},
            blocks=[{"packed": len(after), "raw": len(before)} for before, after in zip(raw, packed, strict=True)],
        )
        return header + b"".join(packed)


def _split(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]
