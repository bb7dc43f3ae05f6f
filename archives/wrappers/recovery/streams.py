"""What can still be had from a compressed stream that is cut off or damaged.

Later bytes of a stream copy from earlier ones, so nothing after a fault can be trusted. A fault also shows only some
way after it happened, if at all: what comes out is then for the payload's own structure to judge.
"""

import contextlib
import re
import zlib
from typing import NamedTuple

from archives.errors import DecodeError
from archives.limits import check_unpacked_size
from archives.wrappers import oodle

_PIECE = 16 << 10
_FILL = re.compile(rb"\0{16,}|\xff{16,}")
_ZERO_TAIL = 64
_OODLE_STORED, _OODLE_CHECKSUMS, _OODLE_ONE_BYTE = 0x40, 0x80, 0x3FFFF


class PartialStream(NamedTuple):
    data: bytes
    # The bytes after the stream, if it was whole and its checksum was right.
    rest: bytes | None = None
    # Whether it was damaged, and not merely cut off.
    is_faulty: bool = False
    # The parts of `data` that came from a run of filler in the stream, which unpacks without any error.
    from_filler: tuple[range, ...] = ()


def inflate_remains(stream: bytes, offset: int) -> PartialStream:
    """For a zlib or gzip stream at a file's `offset`."""
    remains = _inflate(stream, offset)
    written = stream.rstrip(b"\0")
    # A crash leaves a file at its full length, with zeros for what was never written.
    if remains.rest is None and len(stream) - len(written) >= _ZERO_TAIL:
        return _inflate(written, offset)
    return remains


def _inflate(stream: bytes, offset: int) -> PartialStream:
    unpacker, data = zlib.decompressobj(32 + zlib.MAX_WBITS), bytearray()
    edges = [0, *(edge for run in _FILL.finditer(stream) for edge in run.span()), len(stream)]
    from_filler, is_faulty = [], False
    for index in range(len(edges) - 1):
        before, end = len(data), edges[index + 1]
        for start in range(edges[index], end, _PIECE):
            piece, spare = stream[start : min(start + _PIECE, end)], unpacker.copy()
            try:
                data += unpacker.decompress(piece)
            except zlib.error:
                is_faulty = True
                with contextlib.suppress(zlib.error):  # An error takes the whole piece's output with it.
                    for at in range(len(piece)):
                        data += spare.decompress(piece[at : at + 1])
                break
            check_unpacked_size(len(data), offset)
            if unpacker.eof:
                return PartialStream(bytes(data), unpacker.unused_data + stream[start + len(piece) :])
        if index % 2:
            from_filler.append(range(before, len(data)))
        if is_faulty:
            break
    return PartialStream(bytes(data), None, is_faulty, tuple(from_filler))


def oodle_remains(stream: bytes, size: int, offset: int) -> PartialStream:
    """The blocks before the first that is cut off or does not unpack. `size` is that of the whole, unpacked."""
    check_unpacked_size(size, offset)
    ends, stored_part = _oodle_blocks(stream, size)
    good, bad, data = 0, len(ends) + 1, b""
    count = len(ends)
    while good < count < bad:
        try:
            data, good = oodle.unpack([(stream[: ends[count - 1]], min(size, count * oodle.BLOCK))], offset), count
        except oodle.WrongSizeError as error:
            if ends[count - 1] == len(stream):
                with contextlib.suppress(DecodeError):
                    return PartialStream(oodle.unpack([(stream, error.actual)], offset), b"")
            bad = count
        except DecodeError as error:
            if error.hint:  # Not the data's fault: pyooz is missing.
                raise
            bad = count
        count = (good + bad) // 2
    if len(data) == size:
        return PartialStream(data, b"")
    if stored_part and good == len(ends):
        return PartialStream(data + stored_part)
    with contextlib.suppress(DecodeError):
        if shortened := _with_half_a_block(stream, ends[good - 1] if good else 0):
            data = oodle.unpack([(shortened, min(size, len(data) + oodle.BLOCK // 2))], offset)
    return PartialStream(data)


def _with_half_a_block(stream: bytes, start: int) -> bytes | None:
    """A packed block is two halves, each after its size. This is the stream as if it ended with the first of them."""
    head = stream[start : start + 8]
    if len(head) < 8 or head[0] & _OODLE_STORED or head[1] & _OODLE_CHECKSUMS or not head[5] & 0x80:
        return None
    end = start + 8 + (int.from_bytes(head[5:]) & 0x7FFFF)
    if end > len(stream) or end - start > oodle.BLOCK:
        return None
    return stream[: start + 2] + (end - start - 6).to_bytes(3) + stream[start + 5 : end]


def _oodle_blocks(stream: bytes, size: int) -> tuple[list[int], bytes]:
    """Where each whole block ends, and what there is of a stored block that is cut off."""
    ends: list[int] = []
    pos = 0
    while (left := size - len(ends) * oodle.BLOCK) > 0 and len(head := stream[pos : pos + 5]) == 5:
        if head[0] & 0x3F != 0x0C:
            break
        stated = int.from_bytes(head[2:]) & _OODLE_ONE_BYTE
        if head[0] & _OODLE_STORED:
            end = pos + 2 + min(left, oodle.BLOCK)
        else:
            end = pos + 6 + (0 if stated == _OODLE_ONE_BYTE else stated + 3 * bool(head[1] & _OODLE_CHECKSUMS))
        if end > len(stream):
            return ends, stream[pos + 2 :] if head[0] & _OODLE_STORED else b""
        ends.append(pos := end)
    return ends, b""
