"""The frames of a data chunk. Each exports the names that it needs, and then has its packets."""

import struct
from collections.abc import Iterator

from structops.replays.exports import ByteReader, Exports
from structops.replays.header import GAME_FRAME_DATA, STREAMING_FIXES, Header

_LEVEL_AND_TIME = struct.Struct("<if").unpack_from
_I32, _I64 = struct.Struct("<i").unpack_from, struct.Struct("<q").unpack_from
_TRANSFORM_NUMBERS = 10
_LONGEST_SECONDS = 1e9


def frames(data: bytes, header: Header, exports: Exports) -> Iterator[tuple[float, list[tuple[int, bytes]]]]:
    """Each frame's time, and its packets with their offsets."""
    ar = ByteReader(data)
    packed, advance = ar.packed_int, ar.advance
    has_fixes, has_game_data = header.flags & STREAMING_FIXES, header.flags & GAME_FRAME_DATA
    # Most frames export nothing, stream no level and have no external data. Many have no packet either.
    usual = bytes(3 if header.version >= 10 else 1) + (b"\1" + bytes(7) if has_fixes else b"") + b"\0"
    empty = usual + bytes((8 if has_game_data else 0) + (5 if has_fixes else 4))
    while ar.pos < ar.end:
        time = _LEVEL_AND_TIME(data, advance(8, "a frame"))[1]
        if not abs(time) < _LONGEST_SECONDS:
            raise ar.error(f"a frame has the time {time}")
        if data.startswith(empty, ar.pos):
            ar.pos += len(empty)
            yield time, []
            continue
        if data.startswith(usual, ar.pos):
            ar.pos += len(usual)
        else:
            _read_exports(ar, header, exports)
        if has_game_data:
            advance(_I64(data, advance(8, "a size"))[0], "the game's frame data")
        packets = []
        while True:
            if has_fixes:
                packed()  # The packet's level.
            if not (size := _I32(data, advance(4, "a packet's size"))[0]):
                break
            start = advance(size, "a packet")
            packets.append((start, data[start : start + size]))
        yield time, packets


def _read_exports(ar: ByteReader, header: Header, exports: Exports) -> None:
    if header.version >= 10:
        for _ in range(ar.packed_int()):
            exports.read_field(ar)
        for _ in range(ar.packed_int()):
            end = ar.count() + ar.pos
            exports.read_guid(ar)
            if ar.pos > end:
                raise ar.error("an object's export is longer than its size")
            ar.pos = end
    for _ in range(ar.packed_int()):  # The levels that have been streamed in.
        ar.string()
        if not header.flags & STREAMING_FIXES:
            ar.string()
            ar.raw(_TRANSFORM_NUMBERS * (8 if header.has_doubles else 4))
    ar.raw(8 if header.flags & STREAMING_FIXES else 0)
    while bits := ar.packed_int():  # External data, which is the game's own.
        ar.packed_int()
        ar.advance((bits + 7) // 8, "external data")
