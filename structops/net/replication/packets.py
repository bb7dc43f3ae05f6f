"""A packet's header and checksum, and knowing which packets have arrived.

Only the low 16 bits of a sequence number are sent, but the checksum covers all of it, with the connection's token and
the direction. So a packet from another connection, or from before the numbers wrapped, is refused like a garbled one.
"""

import itertools
import struct
import zlib
from typing import Generic, NamedTuple, TypeVar

from archives.bits.archive import BitReader, BitWriter
from archives.errors import DecodeError
from structops.net.replication import varints

T = TypeVar("T")
FORMAT_VERSION = 1
CHECKSUM_SIZE = 4
# The most that a header, a checksum and the framing of one part can take.
MOST_OVERHEAD = 80
SMALLEST_PACKET, LARGEST_PACKET = 128, 65_535
# How many packets an acknowledgement reaches back.
WINDOW = 256
_WRAP = 1 << 16
_SALT = struct.Struct("<?IQQ")


class Greeting(NamedTuple):
    """What the server's packets start with until the client has answered."""

    token: int
    packet_size: int


class Header(NamedTuple):
    greeting: Greeting | None
    sequence: int
    # The newest of the sender's packets that it knows to have arrived. It has settled the fate of all before that.
    heard: int
    # The newest packet that the sender has received, or 0; bit n of `arrived` is set if `ack - n` has arrived too.
    ack: int
    arrived: int


class Sequencer(Generic[T]):
    """Numbers one side's packets from 1, and keeps a record of what each holds until its fate is known."""

    def __init__(self, *, is_server: bool) -> None:
        self._is_server = is_server
        self.next = 1
        self.heard = 0
        self.in_flight: dict[int, T] = {}
        self.latest = 0
        self._arrived = 0
        self._peer_heard = 0

    def write_header(self, ar: BitWriter, greeting: Greeting | None) -> None:
        if ar.bit(greeting is not None) and greeting:
            ar.bits(56, FORMAT_VERSION | greeting.token << 8 | greeting.packet_size << 40)
        # After a long silence the peer could not tell the high bits.
        if ar.bit(self.next - self.heard >= _WRAP // 4):
            ar.bits(48, self.next)
        else:
            ar.bits(16, self.next % _WRAP)
        varints.write_count(ar, self.next - self.heard - 1)
        if ar.bit(self.latest > 0):
            earlier = min(self.latest - self._peer_heard, WINDOW) - 1
            ar.bits(16, self.latest % _WRAP)
            varints.write_count(ar, earlier)
            ar.bits(earlier, self._arrived >> 1 & (1 << earlier) - 1)

    def seal(self, body: bytes, token: int) -> bytes:
        return body + _checksum(body, self._is_server, token, self.next, self.latest)

    def sent(self, record: T | None) -> list[T]:
        """Note that a packet has left. Gives those that no acknowledgement can reach any more, as lost."""
        if record is not None:
            self.in_flight[self.next] = record
        self.next += 1
        return [record for _, record in self._take_up_to(self.next - WINDOW - 1)]

    def read_header(self, ar: BitReader, packet: bytes, token: int | None) -> Header:
        greeting = None
        if ar.bit():
            if (version := ar.u8()) != FORMAT_VERSION:
                raise ar.error(f"the packet is garbled, or has format version {version} and not {FORMAT_VERSION}")
            greeting = Greeting(ar.u32(), ar.u16())
        if ar.bit():
            sequence = ar.bits(48)
        else:
            sequence = self.latest + (ar.bits(16) - self.latest + _WRAP // 2) % _WRAP - _WRAP // 2
        heard, ack, arrived = sequence - 1 - varints.read_count(ar), 0, 0
        if ar.bit():
            ack = self.next - 1 - (self.next - 1 - ar.bits(16)) % _WRAP
            arrived = ar.bits(varints.read_count(ar)) << 1 | 1
        token = greeting.token if token is None and greeting else token
        body, checksum = packet[:-CHECKSUM_SIZE], packet[-CHECKSUM_SIZE:]
        if (
            min(heard, ack) < 0
            or token is None
            or checksum != _checksum(body, not self._is_server, token, sequence, ack)
        ):
            cause = "the checksum is wrong: the packet is cut off, garbled, replayed or from another connection"
            raise DecodeError(cause, offset=len(body))
        return Header(greeting, sequence, heard, ack, arrived)

    def is_repeat(self, sequence: int) -> bool:
        age = self.latest - sequence
        return age >= WINDOW or (age >= 0 and bool(self._arrived >> age & 1))

    def received(self, header: Header) -> list[tuple[T, bool]]:
        """Note that a packet is accepted. Gives each of ours whose fate it settles, oldest first, and if it arrived."""
        if header.sequence > self.latest:
            self._arrived = self._arrived << min(header.sequence - self.latest, WINDOW) & (1 << WINDOW) - 1
            self.latest = header.sequence
        self._arrived |= 1 << (self.latest - header.sequence)
        self._peer_heard = max(self._peer_heard, header.heard)
        self.heard = max(self.heard, header.ack)
        settled = self._take_up_to(header.ack)
        return [(record, bool(header.arrived >> (header.ack - sequence) & 1)) for sequence, record in settled]

    def _take_up_to(self, last: int) -> list[tuple[int, T]]:
        sequences = list(itertools.takewhile(last.__ge__, self.in_flight))
        return [(sequence, self.in_flight.pop(sequence)) for sequence in sequences]


def _checksum(body: bytes, from_server: bool, token: int, sequence: int, ack: int) -> bytes:
    return zlib.crc32(body, zlib.crc32(_SALT.pack(from_server, token, sequence, ack))).to_bytes(CHECKSUM_SIZE, "little")
