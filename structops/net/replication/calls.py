"""FNetRPC and its send queue.

Calls to one peer leave in the order that they were made. An unreliable one says how many reliable parts went before it,
so that the receiver can run it in its place or not at all, and a lost one holds nothing up.
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from archives.bits.archive import BitWriter
from archives.errors import EncodeError, Error
from structops.classes.functions.function import Function, FunctionFlag
from structops.net.replication import varints
from structops.net.replication.coders.scalars import write_id
from structops.net.replication.errors import QueueFullError
from structops.net.replication.packet_builder import PacketBuilder, PacketSection
from structops.net.replication.protocol import Protocol
from structops.net.replication.references import References
from structops.net.replication.reliable import MOST_BITS, Outbox
from structops.net.replication.varints import Fragment

# What one connection holds back for its peer, of reliable calls and again of unreliable ones.
MOST_CALLS, MOST_BYTES = 4096, 8 << 20
# Puts a call's fragment into a packet, along with the objects that it needs, or else does nothing.
Place = Callable[[PacketBuilder, Sequence[Any], PacketSection, Fragment], bool]


class Call(NamedTuple):
    flags: FunctionFlag
    data: bytes
    # The `LinkObjectState` of each object that must be at the peer when it runs.
    needs: Sequence[Any] = ()


def encode_call(
    guid: int, protocol: Protocol, function: Function, arguments: list[Any], references: References
) -> bytes:
    ar, coder = BitWriter(), protocol.arguments(function)
    write_id(ar, guid)
    varints.write_count(ar, protocol.locators[function], 2)
    try:
        coder.write(ar, coder.quantize(arguments, references.afresh()), coder.zero)
        if ar.position > MOST_BITS:
            raise EncodeError(f"the call takes {ar.position} bits, and one may have at most {MOST_BITS}")
    except Error as error:
        raise error.within(str(function)) from error.__cause__
    return bytes(ar)


class CallQueue:
    def __init__(self, place: Place, release: Callable[[Call], None]) -> None:
        self._place = place
        self._release = release
        self._outbox = Outbox()
        self._ordered: deque[Call] = deque()
        self._unordered: deque[Call] = deque()
        # For reliable calls (True) and the others: how many are held, and their bytes.
        self._held = {True: [0, 0], False: [0, 0]}
        self.is_urgent = self._unordered_first = False
        self.dropped = 0

    @property
    def backlog(self) -> int:
        return self._held[True][0]

    @property
    def has_unsent(self) -> bool:
        return bool(self._ordered or self._unordered or self._outbox.has_unsent)

    @property
    def has_parts(self) -> bool:
        return self._outbox.has_parts

    def add(self, call: Call, part_size: int) -> bool:
        """Whether the call was queued. A reliable one always is, or else this raises."""
        flags = call.flags
        held = self._held[FunctionFlag.NET_RELIABLE in flags]
        if held[0] >= MOST_CALLS or held[1] + len(call.data) > MOST_BYTES:
            if FunctionFlag.NET_RELIABLE in flags:
                cause = f"{held[0]} reliable calls of {held[1]} bytes in all are waiting for the peer"
                raise QueueFullError(cause, hint="exchange packets, and call again")
            self.dropped += 1
            return False
        held[:] = held[0] + 1, held[1] + len(call.data)
        is_unordered = flags & (FunctionFlag.NET_MULTICAST | FunctionFlag.NET_IMMEDIATE)
        if not is_unordered or _goes_in_parts(call, part_size):
            self._ordered.append(call)
        else:
            self._unordered.append(call)
        self.is_urgent |= FunctionFlag.NET_IMMEDIATE in flags
        return True

    def fill(self, builder: PacketBuilder, part_size: int) -> None:
        """The calls that keep their order and those that do not have first pick in turn."""
        self._unordered_first = not self._unordered_first
        if self._unordered_first:
            self._fill_unordered(builder, part_size)
        self._fill_ordered(builder, part_size)
        self._fill_unordered(builder, part_size)

    def abandon(self) -> None:
        """Free the calls. `backlog` goes on counting them."""
        self._outbox, self._ordered, self._unordered = Outbox(), deque(), deque()

    def finish(self, call: Call) -> None:
        held = self._held[FunctionFlag.NET_RELIABLE in call.flags]
        held[:] = held[0] - 1, held[1] - len(call.data)
        self._release(call)

    def _fill_unordered(self, builder: PacketBuilder, part_size: int) -> None:
        while self._unordered:
            if len(self._unordered[0].data) > part_size:  # The budget has been lowered since.
                self._ordered.append(self._unordered.popleft())
            elif self._add_unreliable(builder, self._unordered[0], None):
                self.finish(self._unordered.popleft())
            else:
                return

    def _fill_ordered(self, builder: PacketBuilder, part_size: int) -> None:
        outbox, due = self._outbox, self._outbox.due()
        while True:
            for part, call in due:
                place = partial(self._place, builder, call.needs if part.is_last else ())
                if not builder.add_part(PacketSection.RELIABLE_CALLS, outbox, part, place):
                    return
            if outbox.has_unsent or not self._ordered:
                return
            call, due = self._ordered[0], []
            if _goes_in_parts(call, part_size):
                due = outbox.add(self._ordered.popleft().data, part_size, call)
            elif self._add_unreliable(builder, call, outbox.next):
                self.finish(self._ordered.popleft())
            else:
                return

    def _add_unreliable(self, builder: PacketBuilder, call: Call, after: int | None) -> bool:
        return self._place(
            builder, call.needs, PacketSection.UNRELIABLE_CALLS, Fragment.of(_write_unreliable, call.data, after)
        )


def _goes_in_parts(call: Call, part_size: int) -> bool:
    """An unreliable call that is too large for one packet would seldom arrive whole, so its parts are resent too."""
    return FunctionFlag.NET_RELIABLE in call.flags or len(call.data) > part_size


def _write_unreliable(ar: BitWriter, data: bytes, after: int | None) -> None:
    if ar.bit(after is not None):
        varints.write_count(ar, after or 0, 4)
    varints.write_blob(ar, data)
