"""A packet's bunches, with partial ones joined. In a replay, packets have no header and bunches no sequence number."""

import msgspec

from archives.bits.archive import BitReader
from archives.bits.sink import BitSink
from archives.errors import DecodeError
from structops.replays.exports import Exports

_ACTOR_NAME, _ACTOR_TYPE = 102, 2
_CLOSE_REASONS, _OLD_CHANNELS = 15, 10240
_LENGTH_BITS = _PACKET_ID_BITS = 14
_LONGEST_BUNCH = (1 << _LENGTH_BITS) - 1
# The engine's limit is 2,048 bytes.
_LONGEST_PACKET = 4096


class Bunch(msgspec.Struct):
    channel: int
    opens: bool
    close_reason: int | None
    has_guids: bool
    size: int
    bits: int


def take_bounded(bits: int, limit: int) -> tuple[int, int]:
    """SerializeInt, and the bits after it."""
    sure = limit.bit_length() - 1
    count = sure + ((bits & (1 << sure) - 1) + (1 << sure) < limit)
    return bits & (1 << count) - 1, bits >> count


def take_packed(bits: int) -> tuple[int, int]:
    """SerializeIntPacked, and the bits after it."""
    low = bits & 0xFFFFFFFFFF
    if not low & 1:
        return low >> 1 & 0x7F, bits >> 8
    if not low & 0x100:
        return low >> 1 & 0x7F | low >> 2 & 0x3F80, bits >> 16
    result = 0
    for group in range(5):
        result |= (low >> 8 * group + 1 & 0x7F) << 7 * group
        if not low >> 8 * group & 1:
            return result, bits >> 8 * group + 8
    raise DecodeError("a packed number is longer than 32 bits")


class BunchReader:
    def __init__(self, exports: Exports) -> None:
        self._exports = exports
        # For each channel, whether its unfinished bunch opens it, and the bits so far.
        self._partial: dict[int, tuple[bool, BitSink]] = {}
        # How often a part has come without those before it, or has cut another bunch short.
        self.incomplete = 0
        # The control and voice channels.
        self._not_actors: set[int] = set()

    def read(self, packet: bytes) -> list[Bunch]:
        """The bunches on actors' channels that this packet completes."""
        if len(packet) > _LONGEST_PACKET or not packet[-1]:
            raise DecodeError("it is too long" if packet[-1] else "it has no closing bit")
        # Fields are shifted off an integer, since a call for each would take a third of a replay's time.
        rest, version, bunches = int.from_bytes(packet, "little"), self._exports.net_version, []
        while rest > 1:
            if version < 8:
                is_ack, rest = rest & 1, rest >> 1
                if is_ack:
                    rest >>= _PACKET_ID_BITS
                    continue
            opens, reason = rest & 3 == 3, None
            if rest & 5 != 5:
                rest >>= 3 if rest & 1 else 1
            else:
                reason, rest = take_bounded(rest >> 3, _CLOSE_REASONS if version >= 7 else 2)
            is_reliable = rest & 2
            channel, rest = take_packed(rest >> 2) if version >= 3 else take_bounded(rest >> 2, _OLD_CHANNELS)
            flags, rest = rest & 7, rest >> 3
            has_exports, has_guids, is_partial = flags & 1, flags & 2 == 2, flags & 4
            if is_partial:
                is_first, is_last = rest & 1, rest & (4 if version >= 36 else 2)
                rest >>= 3 if version >= 36 else 2
            if is_reliable or opens:
                is_actor, rest = self._take_name(rest)
                (self._not_actors.discard if is_actor else self._not_actors.add)(channel)
            size = rest & _LONGEST_BUNCH
            payload, rest = rest >> _LENGTH_BITS & (1 << size) - 1, rest >> _LENGTH_BITS + size
            if not rest:
                break
            if has_exports:
                payload, size = self._after_exports(payload, size)
            if channel in self._not_actors:
                continue
            if not is_partial:
                bunches.append(Bunch(channel, opens, reason, has_guids, size, payload))
                continue
            self.incomplete += is_first == (channel in self._partial)
            if is_first:
                self._partial[channel] = opens, BitSink()
            if channel in self._partial:
                opens, joined = self._partial.pop(channel) if is_last else self._partial[channel]
                joined.bits(size, payload)
                bunches += [Bunch(channel, opens, reason, has_guids, joined.position, int(joined))] if is_last else []
        if not rest:
            raise DecodeError("a bunch runs past its end")
        return bunches

    def _take_name(self, rest: int) -> tuple[bool, int]:
        """Whether the channel is an actor's."""
        if self._exports.net_version < 6:
            return rest & 7 == _ACTOR_TYPE, rest >> 3
        if rest & 1:
            index, rest = take_packed(rest >> 1)
            return index == _ACTOR_NAME, rest
        ar = BitReader(rest.to_bytes(rest.bit_length() + 7 >> 3, "little"))
        return ar.name() == "Actor", rest >> ar.position

    def _after_exports(self, payload: int, size: int) -> tuple[int, int]:
        """Before header version 10, names are exported in bunches and not in frames."""
        ar = BitReader(payload.to_bytes(size + 7 >> 3, "little"), size)
        read = self._exports.read_field if ar.bit() else self._exports.read_guid
        for _ in range(ar.count()):
            read(ar)
        return payload >> ar.position, ar.remaining
