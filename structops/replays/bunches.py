"""A packet's bunches, with partial ones joined. In a replay, packets have no header and bunches no sequence number."""

from collections.abc import Iterator

import msgspec

from archives.bits.archive import BitReader
from archives.bits.sink import BitSink
from archives.bits.source import BitSource
from archives.errors import DecodeError
from structops.replays.exports import Exports

_ACTOR_NAME, _ACTOR_TYPE = 102, 2
_CLOSE_REASONS, _OLD_CHANNELS = 15, 10240
_LENGTH_BITS = _PACKET_ID_BITS = 14


class Bunch(msgspec.Struct):
    channel: int
    opens: bool
    close_reason: int | None
    has_guids: bool
    data: bytes
    size: int


def bounded_int(source: BitSource, limit: int) -> int:
    """SerializeInt."""
    sure = limit.bit_length() - 1
    low = source.bits(sure)
    return low | source.bits(1) << sure if low + (1 << sure) < limit else low


class BunchReader:
    def __init__(self, exports: Exports) -> None:
        self._exports = exports
        # For each channel, whether its unfinished bunch opens it, and the bits so far.
        self.partial: dict[int, tuple[bool, BitSink]] = {}
        # The control and voice channels.
        self._not_actors: set[int] = set()

    def read(self, packet: bytes) -> Iterator[Bunch]:
        """The bunches on actors' channels that this packet completes."""
        if not packet[-1]:
            raise DecodeError("a packet has no closing bit")
        source, version = BitSource(packet, 8 * len(packet) - 9 + packet[-1].bit_length()), self._exports.net_version
        bits = source.bits
        while source.remaining:
            if version < 8 and bits(1):
                bits(_PACKET_ID_BITS)
                continue
            opens, reason = False, None
            if bits(1):
                opens = bool(bits(1))
                if bits(1):
                    reason = bounded_int(source, _CLOSE_REASONS) if version >= 7 else bits(1)
            is_reliable = bits(2) >> 1
            channel = source.packed_int() if version >= 3 else bounded_int(source, _OLD_CHANNELS)
            flags = bits(3)
            has_exports, has_guids, is_partial = flags & 1, flags & 2 == 2, flags & 4
            if is_partial:
                is_first, is_last = bits(1), bits(2) >> 1 if version >= 36 else bits(1)
            if is_reliable or opens:
                (self._not_actors.discard if self._is_actor(source) else self._not_actors.add)(channel)
            size = bits(_LENGTH_BITS)
            payload = bits(size)
            if has_exports:
                payload, size = self._after_exports(payload, size)
            if channel in self._not_actors:
                continue
            if not is_partial:
                yield Bunch(channel, opens, reason, has_guids, payload.to_bytes(size + 7 >> 3, "little"), size)
                continue
            if is_first == (channel in self.partial):
                raise DecodeError(f"a partial bunch on channel {channel} lacks its {'end' if is_first else 'start'}")
            opens, joined = self.partial.setdefault(channel, (opens, BitSink()))
            joined.bits(size, payload)
            if is_last:
                del self.partial[channel]
                yield Bunch(channel, opens, reason, has_guids, bytes(joined), joined.position)

    def _is_actor(self, source: BitSource) -> bool:
        if self._exports.net_version < 6:
            return source.bits(3) == _ACTOR_TYPE
        if source.bits(1):
            return source.packed_int() == _ACTOR_NAME
        length = (source.bits(32) ^ 1 << 31) - (1 << 31)
        size = length if length >= 0 else -2 * length
        name, _number = source.bits(8 * size).to_bytes(size, "little"), source.bits(32)
        return name == b"Actor\0"

    def _after_exports(self, payload: int, size: int) -> tuple[int, int]:
        """Before header version 10, names are exported in bunches and not in frames."""
        ar = BitReader(payload.to_bytes(size + 7 >> 3, "little"), size)
        read = self._exports.read_field if ar.bit() else self._exports.read_guid
        for _ in range(ar.count()):
            read(ar)
        return payload >> ar.position, ar.remaining
