"""What the two ends of a connection share: sending and receiving packets, and running the calls that arrive.

A packet is first read whole, which changes nothing. Only then is it applied, and only after that does any handler run.
There is no clock: a packet counts as lost when a later one is acknowledged, or when `send` has been idle for longer
than a round trip takes.
"""

import contextlib
import logging
import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from archives.bits.archive import BitReader, BitWriter
from archives.bits.trace import BitTrace
from archives.errors import DecodeError, EncodeError, Error, SchemaError, printable, steps_of
from structops.classes.functions.function import NET, Function
from structops.net.explanation import Explanation
from structops.net.replication import varints
from structops.net.replication.calls import Call, CallQueue
from structops.net.replication.coders.scalars import read_id
from structops.net.replication.errors import ClosedError, HandlerError, Refusal
from structops.net.replication.packet_builder import SECTIONS, PacketBuilder, PacketSection
from structops.net.replication.packets import (
    CHECKSUM_SIZE,
    LARGEST_PACKET,
    MOST_OVERHEAD,
    WINDOW,
    Greeting,
    Header,
    Sequencer,
)
from structops.net.replication.references import References
from structops.net.replication.reliable import Inbox, Part
from structops.net.replication.resend_timer import ResendTimer
from structops.net.replication.varints import Fragment

LOG = logging.getLogger("structops.net")
_MOST_REFUSALS = 256


class Incoming(NamedTuple):
    """A packet that has been read and found good."""

    header: Header
    # What a client makes of the sections about objects, or None if they are empty.
    objects: Any = None
    inbox: Inbox = Inbox()
    calls: Sequence[bytes] = ()
    wants_ack: bool = False
    farewell: Error | None = None


class Connection(ABC):
    def __init__(self, greeting: Greeting | None, resend_after: int, references: References) -> None:
        self._is_server = greeting is not None
        self._greeting = greeting
        self._expected_token: int | None = None
        self._timer = ResendTimer(resend_after)
        self._references = references
        self._sequencer: Sequencer[PacketBuilder] = Sequencer(is_server=self._is_server)
        self._calls = CallQueue(self._place, self._release)
        self._inbox = Inbox()
        self._owes_ack = False
        self._ending: Error | None = None
        self._owes_farewell = self._peer_has_closed = False
        self._failures: list[tuple[str, Exception]] = []
        self.refused: deque[Refusal] = deque(maxlen=_MOST_REFUSALS)

    @property
    def token(self) -> int | None:
        """The number that tells this connection's packets from any other's."""
        return self._greeting.token if self._greeting else self._expected_token

    @property
    def backlog(self) -> int:
        """The number of reliable calls that the peer has not acknowledged."""
        return self._calls.backlog

    @property
    def dropped(self) -> int:
        """The number of unreliable calls that were never sent, because too many were waiting."""
        return self._calls.dropped

    @property
    def is_settled(self) -> bool:
        """Whether there is nothing left to send, and the peer has acknowledged all that was."""
        is_waiting = self._oldest_awaited() is not None
        return not self._owes_farewell if self._ending else not (is_waiting or self._owes_ack or self._has_unsent())

    @property
    def closed(self) -> str | None:
        """Why the connection has ended, or None while it is open."""
        return self._ending.cause if self._ending else None

    def close(self, reason: str = "closed") -> None:
        """End the connection. The next `send` tells the peer. Calls that are still in `backlog` may never run."""
        self._end(ClosedError(reason or "closed"))

    def send(self) -> bytes:
        """One packet, or `b""` if there is nothing to say."""
        self._before_send()
        if self._ending:
            return self._farewell(self._ending)
        packet = self._packet(self._fill) if self._owes_ack or self._has_unsent() else b""
        if not packet and self._time_out():
            packet = self._packet(self._fill)
        self._timer.now += not packet
        return packet

    def send_immediate(self) -> bytes:
        """A packet of calls alone if an `immediate` one is waiting, or else `b""`. It need not wait for a tick."""
        if self._ending or not self._calls.is_urgent:
            return b""
        packet = self._packet(self._fill_calls) if self._calls.has_unsent else b""
        self._calls.is_urgent = bool(packet) and self._calls.has_unsent
        return packet

    def receive(self, packet: bytes) -> None:
        """Apply a packet from the peer and run its calls. A bad one raises, and none of it is applied."""
        if not packet:
            return
        ar = self._reader(packet)
        header = self._read_header(ar, bytes(packet))
        if self._ending:
            self._owes_farewell = not self._peer_has_closed and not ar.bit()
            return
        if self._sequencer.is_repeat(header.sequence):
            return
        try:
            incoming = self._read(ar, header)
        except Error as fault:
            # The checksum is good, so the peer means this, and would go on sending it.
            self._greeting = self._greeting or header.greeting
            self._end(fault if isinstance(fault, SchemaError) else ClosedError(str(fault)))
            raise
        if incoming:
            self._apply(incoming)

    def explain(self, packet: bytes) -> Explanation:
        """Where the bits of a packet from the peer go. Ask before receiving it, while its baselines are still held."""
        trace = BitTrace()
        if packet:
            ar = self._reader(packet)
            ar.trace = trace
            header = ar.labelled("header", self._read_header, bytes(packet))
            trace.spans[0] = trace.spans[0]._replace(value=f"packet {header.sequence}")
            if self._sequencer.is_repeat(header.sequence) or not self._read(ar, header):
                raise DecodeError("this packet, or a later one, has been received already", offset=0)
            trace.add("checksum", 8 * (len(packet) - CHECKSUM_SIZE), 8 * len(packet), None)
        return Explanation.of(trace, 8 * len(packet))

    # Sending

    @property
    def _part_size(self) -> int:
        assert self._greeting is not None
        return self._greeting.packet_size - MOST_OVERHEAD

    def _room(self) -> int:
        """The most bytes that the next packet may have."""
        assert self._greeting is not None
        return self._greeting.packet_size

    def _sent(self, packet: bytes) -> None:  # noqa: B027
        pass

    def _before_send(self) -> None:  # noqa: B027
        pass

    def _has_unsent(self) -> bool:
        return self._calls.has_unsent

    def _fill(self, builder: PacketBuilder) -> None:
        self._fill_calls(builder)

    def _fill_calls(self, builder: PacketBuilder) -> None:
        self._calls.fill(builder, self._part_size)
        self._calls.is_urgent &= self._calls.has_unsent

    def _place(self, builder: PacketBuilder, needs: Sequence[Any], section: PacketSection, fragment: Fragment) -> bool:
        return builder.add(section, fragment)

    def _release(self, call: Call) -> None:  # noqa: B027
        pass

    def _begin_packet(self, *, is_farewell: bool) -> tuple[BitWriter, Greeting]:
        assert self._greeting is not None
        ar = BitWriter()
        self._sequencer.write_header(ar, self._greeting if self._is_server and not self._sequencer.latest else None)
        ar.bit(is_farewell)
        return ar, self._greeting

    def _packet(self, fill: Callable[[PacketBuilder], None]) -> bytes:
        ar, (token, _) = self._begin_packet(is_farewell=False)
        room = 8 * (self._room() - CHECKSUM_SIZE) - ar.position - SECTIONS
        if room < 0:
            return b""
        builder = PacketBuilder(self._sequencer.next, room, self._timer.now)
        # With a full window, another packet would put the oldest out of an acknowledgement's reach.
        if (oldest := self._oldest_awaited()) is None or builder.sequence - oldest.sequence < WINDOW:
            fill(builder)
        sections = builder.take_sections()
        has_content = any(sections)
        if not has_content and not self._owes_ack:
            return b""
        for fragments in sections if self._is_server else sections[PacketSection.RELIABLE_CALLS :]:
            varints.write_list(ar, fragments)
        packet = self._sequencer.seal(bytes(ar), token)
        for forgotten in self._sequencer.sent(builder if has_content else None):
            self._settle(forgotten, arrived=False)
        self._owes_ack = False
        if has_content:
            self._timer.restart()
        self._sent(packet)
        return packet

    def _oldest_awaited(self) -> PacketBuilder | None:
        for builder in self._sequencer.in_flight.values():
            if not builder.is_timed_out:
                return builder
        return None

    def _time_out(self) -> bool:
        """Send the oldest packet's contents again. The answer to that shows what else is missing."""
        oldest = self._oldest_awaited()
        if oldest is None or not self._timer.expires():
            return False
        self._settle(oldest, arrived=False)
        oldest.is_timed_out = True
        return True

    def _settle(self, builder: PacketBuilder, *, arrived: bool) -> None:
        for outbox, number in builder.parts:
            if arrived:
                for message in outbox.arrived(number):
                    self._delivered(message)
            elif not builder.is_timed_out:
                outbox.lost(number)

    def _delivered(self, message: Any) -> None:
        self._calls.finish(message)

    def _end(self, ending: Error, *, by_peer: bool = False) -> None:
        if self._ending is None:
            self._ending, self._peer_has_closed = ending, by_peer
            self._owes_farewell = not by_peer and self._greeting is not None
            if self.backlog:
                LOG.warning("closing with %d reliable calls unacknowledged: %s", self.backlog, printable(ending.cause))
            self._calls.abandon()
            self._inbox = Inbox()
            self._sequencer.in_flight.clear()

    def _farewell(self, ending: Error) -> bytes:
        if not self._owes_farewell or self._greeting is None:
            return b""
        ar, (token, _) = self._begin_packet(is_farewell=True)
        ar.bit(isinstance(ending, SchemaError))
        varints.write_text(ar, printable(ending.cause).encode()[: self._part_size].decode(errors="ignore"))
        packet, self._owes_farewell = self._sequencer.seal(bytes(ar), token), False
        self._sequencer.next += 1
        return packet

    # Receiving

    def _reader(self, packet: bytes) -> BitReader:
        if not isinstance(packet, bytes | bytearray | memoryview):
            raise TypeError(f"a packet is bytes, got {type(packet).__name__}")
        largest = self._greeting.packet_size if self._greeting else LARGEST_PACKET
        if not CHECKSUM_SIZE < len(packet) <= largest:
            raise DecodeError(f"a packet has {CHECKSUM_SIZE + 1} to {largest} bytes, not {len(packet)}", offset=0)
        return BitReader(packet[:-CHECKSUM_SIZE], package_map=self._references)

    def _read_header(self, ar: BitReader, packet: bytes) -> Header:
        header = self._sequencer.read_header(ar, packet, self.token)
        if header.greeting and header.greeting.packet_size < max(len(packet), MOST_OVERHEAD + 1):
            raise ar.error(f"the server's packet size of {header.greeting.packet_size} is too small")
        return header

    def _read(self, ar: BitReader, header: Header) -> Incoming | None:
        """None for a packet that a later one has overtaken, unless all that matters in it is reliable."""
        if ar.bit():
            kind = SchemaError if ar.bit() else ClosedError
            return Incoming(header, farewell=kind(f"the peer has closed the connection: {varints.read_text(ar)}"))
        is_late, start = header.sequence < self._sequencer.latest, ar.position
        if is_late and not self._is_server and ar.bits(PacketSection.RELIABLE_CALLS):
            return None
        ar.position = start
        with _as_bad_packet(ar), self._reading_objects(ar, header) as objects:
            parts = self._read_parts(ar, "reliable call", self._trace_call)
            inbox, messages = self._inbox.taking(parts, ar.tell())
            ranked: list[tuple[float, bytes]] = list(messages)
            unreliable = [ar.labelled("unreliable call", self._read_unreliable) for _ in varints.each_listed(ar)]
        if ar.remaining >= 8 or ar.bits(ar.remaining):
            raise ar.error("the packet goes on after its last section")
        for after, data in () if is_late else unreliable:
            if after is None or self._inbox.expected <= after <= inbox.expected:
                ranked.append((math.inf if after is None else after + 0.5, data))
        calls = [data for _, data in sorted(ranked, key=lambda call: call[0])]
        return Incoming(header, objects, inbox, calls, bool(objects or parts or unreliable))

    @contextlib.contextmanager
    def _reading_objects(self, ar: BitReader, header: Header) -> Iterator[Any]:
        yield None

    def _read_parts(self, ar: BitReader, label: str, trace: Callable[[BitReader, bytes], None] | None) -> list[Part]:
        def read(ar: BitReader) -> None:
            parts.append(part := Part.read(ar, parts[-1].number if parts else None))
            if trace and part.is_first and part.is_last:
                trace(ar, part.data)

        parts: list[Part] = []
        for _ in varints.each_listed(ar):
            ar.labelled(label, read)
        return parts

    def _read_unreliable(self, ar: BitReader) -> tuple[int | None, bytes]:
        after, data = varints.read_count(ar, 4) if ar.bit() else None, varints.read_blob(ar)
        self._trace_call(ar, data)
        return after, data

    def _trace_call(self, ar: BitReader, data: bytes) -> None:
        """Go over a call that has just been read, for the trace alone."""
        if ar.trace:
            end, ar.position = ar.position, ar.position - 8 * len(data)
            with contextlib.suppress(Error):
                net_object, function = self._locate(ar)
                coder = net_object.protocol.arguments(function)
                ar.package_map.afresh()
                ar.labelled(f".{function.name}", coder.read, coder.zero)
            ar.position = end

    def _apply(self, incoming: Incoming) -> None:
        self._greeting = self._greeting or incoming.header.greeting
        if incoming.farewell:
            self._end(incoming.farewell, by_peer=True)
            raise incoming.farewell
        settled = self._sequencer.received(incoming.header)
        for builder, arrived in settled:
            self._settle(builder, arrived=arrived)
        if answered := [builder.sent_at for builder, arrived in settled if arrived]:
            self._timer.answered(answered[-1])
        self._inbox = incoming.inbox
        self._owes_ack |= incoming.wants_ack
        outer, self._failures = self._failures, []
        with self._applying_objects(incoming.objects):
            for data in incoming.calls:
                if not self._ending:
                    self._run(data)
        failures, self._failures = self._failures, outer
        if failures:
            (handler, cause), more = failures[0], f", and {len(failures) - 1} more failed" if failures[1:] else ""
            raise HandlerError(f"{handler} raised {cause!r}{more}") from cause

    @contextlib.contextmanager
    def _applying_objects(self, objects: Any) -> Iterator[None]:
        yield

    def _handle(self, name: str, handler: Callable[..., object], *arguments: Any) -> None:
        try:
            handler(*arguments)
        except Exception as error:
            self._failures.append((name, error))

    def _locate(self, ar: BitReader) -> tuple[Any, Function]:
        guid, locator = read_id(ar), varints.read_count(ar, 2)
        net_object = self._net_object(guid)
        if net_object is None:
            raise Error(f"there is no object {guid}")
        if locator >= len(net_object.protocol.functions):
            raise Error(f"{net_object.protocol.schema.name} has no function {locator}")
        return net_object, net_object.protocol.functions[locator]

    def _run(self, data: bytes) -> None:
        ar, name = BitReader(data, package_map=self._references.afresh()), ""
        try:
            net_object, function = self._locate(ar)
            name = str(function)
            if reason := self._why_not(net_object, function) if function.flags & NET else "it is not an RPC":
                raise Error(reason)
            coder = net_object.protocol.arguments(function)
            state = coder.read(ar, coder.zero)
            if ar.remaining >= 8 or ar.bits(ar.remaining):
                raise ar.error("the call goes on after its last argument")
            arguments = coder.dequantize(state, None, self._references.afresh())
            if not function.is_valid(net_object.obj, arguments):
                raise Error("its validation failed")
        except Exception as error:
            self.refused.append(
                Refusal(name, str(error) if isinstance(error, Error) else f"checking it raised {error!r}")
            )
            LOG.warning("%s", self.refused[-1])
        else:
            self._handle(name, function.run, net_object.obj, arguments)

    @abstractmethod
    def _net_object(self, guid: int) -> Any:
        """What has an object's `obj` and `protocol`, or None."""

    @abstractmethod
    def _why_not(self, net_object: Any, function: Function) -> str | None:
        """Why the peer may not call an RPC."""


@contextlib.contextmanager
def _as_bad_packet(ar: BitReader) -> Iterator[None]:
    """A value that its kind will not hold is the packet's fault here."""
    try:
        yield
    except EncodeError as error:
        raise ar.error(error.cause).within(steps_of(error)) from None
