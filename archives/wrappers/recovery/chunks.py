"""Chunked compression that is damaged. Each block is packed on its own, so those after a fault are still good."""

import contextlib
import io
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from archives.errors import DecodeError
from archives.limits import check_unpacked_size
from archives.wrappers.block_codecs import Codec, unpack_blocks
from archives.wrappers.chunked import SIGNATURES, Chunked
from archives.wrappers.recovery.streams import PartialStream, inflate_remains, oodle_remains

CHUNK_START = re.compile(b"|".join(map(re.escape, SIGNATURES)))
_ZLIB_START = re.compile(rb"\x78[\x01\x5e\x9c\xda]")
HEADER_WITH_ONE_BLOCK = 49
_MOST_TRIES = 32


class _Block(NamedTuple):
    remains: PartialStream
    # Unpacked, or None for a stretch of the file that held an unknown number of blocks.
    size: int | None
    packed_size: int

    @property
    def is_sound(self) -> bool:
        return self.remains.rest is not None


def chunked_remains(data: bytes, fits: Callable[[bytes], bool]) -> tuple[Chunked, PartialStream, list[range]]:
    """The wrapper, what it holds, and the holes in that, which are filled with zeros.

    Where headers are lost too, `fits` is asked which length of hole makes sense of the contents.
    """
    from archives.wrappers.chunk_header import real_block_size

    chunks = list(_sound_headers(data))
    if not chunks:
        raise DecodeError("no compressed chunk has a sound header", offset=0)
    _, body, first = chunks[0]
    wrapper = Chunked.like(first, data[body : body + first.blocks[0].packed], len(chunks))
    blocks: list[_Block] = []
    pos = total = 0
    for start, body, chunk in chunks:
        blocks += _stray_blocks(data, pos, start)
        check_unpacked_size(total := total + chunk.total.raw, start)
        pos = body
        for sizes in chunk.blocks:
            stream = data[pos : pos + sizes.packed]
            remains = _block_remains(wrapper.codec, stream, sizes.raw, pos)
            is_right = remains.rest is None or len(remains.data) == sizes.raw
            blocks.append(_Block(remains if is_right else PartialStream(b""), sizes.raw, sizes.packed))
            pos += sizes.packed
    blocks += _stray_blocks(data, pos, len(data))

    last = max((index for index, block in enumerate(blocks) if block.is_sound), default=-1)
    end = blocks[last + 1].remains if last + 1 < len(blocks) else PartialStream(b"", b"")
    joined, holes = _joined(blocks[: last + 1], real_block_size(first.block_size), fits)
    filler = tuple(range(len(joined) + run.start, len(joined) + run.stop) for run in end.from_filler)
    return wrapper, end._replace(data=joined + end.data, from_filler=filler), holes


def _block_remains(codec: Codec, stream: bytes, size: int, offset: int) -> PartialStream:
    if codec == "oodle":
        return oodle_remains(stream, size, offset)
    if codec in ("zlib", "gzip"):
        return inflate_remains(stream, offset)
    try:
        return PartialStream(unpack_blocks(codec, [(offset, stream, size)]), b"")
    except DecodeError:
        return PartialStream(stream if codec == "none" else b"")


def _sound_headers(data: bytes) -> Iterator[tuple[int, int, Any]]:
    """Each chunk's offset, that of its first block, and its header."""
    from archives.wrappers import chunk_header

    pos = 0
    while match := CHUNK_START.search(data, pos):
        following = CHUNK_START.search(data, match.end())
        header = io.BytesIO(data[match.start() : following.start() if following else len(data)])
        pos = match.end()
        with contextlib.suppress(DecodeError):
            chunk = chunk_header.parse(header)
            sums = sum(block.packed for block in chunk.blocks), sum(block.raw for block in chunk.blocks)
            block_size = chunk_header.real_block_size(chunk.block_size)
            is_sized = 0 < block_size < 2**31 and all(block.raw <= block_size for block in chunk.blocks)
            if chunk.blocks and is_sized and sums == (chunk.total.packed, chunk.total.raw):
                yield match.start(), match.start() + header.tell(), chunk
                pos = min(match.start() + header.tell() + chunk.total.packed, len(data))


def _stray_blocks(data: bytes, start: int, end: int) -> Iterator[_Block]:
    """The zlib streams in a stretch whose header is lost. Their checksums vouch for them."""
    pos, failures = start, 0
    while failures < _MOST_TRIES and (match := _ZLIB_START.search(data, pos, end)):
        remains = inflate_remains(data[match.start() : end], match.start())
        if remains.rest is None:
            pos, failures = match.end(), failures + 1
            continue
        pos = end - len(remains.rest)
        if match.start() - start > HEADER_WITH_ONE_BLOCK and not CHUNK_START.match(data, start):
            yield _Block(PartialStream(b""), None, match.start() - start)
        yield _Block(remains._replace(rest=b""), len(remains.data), pos - match.start())
        start = pos
    if start < end:
        yield _Block(PartialStream(b""), None, end - start)


def _joined(blocks: list[_Block], block_size: int, fits: Callable[[bytes], bool]) -> tuple[bytes, list[range]]:
    sound = [block.packed_size for block in blocks if block.is_sound]
    guesses = [max(1, round(block.packed_size * len(sound) / sum(sound))) for block in blocks]

    def join(more: int) -> tuple[bytes, list[range]]:
        data, holes = bytearray(), []
        for block, guess in zip(blocks, guesses, strict=True):
            size = block_size * max(0, guess + more) if block.size is None else block.size
            check_unpacked_size(len(data) + size, 0)
            if size and not block.is_sound:
                holes.append(range(len(data), len(data) + size))
            data += block.remains.data if block.is_sound else bytes(size)
        return bytes(data), holes

    if any(block.size is None for block in blocks):
        for more in sorted(range(-_MOST_TRIES // 4, _MOST_TRIES // 4), key=abs):
            if fits((joined := join(more))[0]):
                return joined
    return join(0)
