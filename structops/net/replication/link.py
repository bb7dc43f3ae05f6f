"""The server's end of one connection: what that client has of each object, and what it is sent next.

- An update is the object's whole state, coded against its baseline: the newest state that the client has acknowledged.
  With no baseline, the update spawns the object. So a client always holds a state that the server has had.
- A lost update is never sent again as it was. The object rejoins the one queue, and its present state is sent.
- An update too large for a packet goes in reliable parts, and the object's next update waits for it.
- An object is destroyed on the client only after the calls and the large update that need it.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from archives.bits.archive import BitArchive, BitWriter
from archives.errors import EncodeError, Error
from structops.classes.functions.function import Function, FunctionFlag
from structops.net.replication import varints
from structops.net.replication.calls import Call
from structops.net.replication.coders.scalars import write_id
from structops.net.replication.connection import Connection
from structops.net.replication.packet_builder import PacketBuilder, PacketSection
from structops.net.replication.packets import Greeting
from structops.net.replication.protocol import Protocol, State, Update
from structops.net.replication.references import References
from structops.net.replication.reliable import MOST_BITS, Outbox
from structops.net.replication.server_object import ServerObject
from structops.net.replication.varints import Fragment

if TYPE_CHECKING:
    from structops.net.replication.server import Server


_MOST_DESTROYS = 1 << 16


class LinkObjectState:
    """One object as one client has it."""

    def __init__(self, net_object: ServerObject) -> None:
        self.net_object = net_object
        self.state: State = net_object.protocol.blank
        self.sent: State | None = None
        self.is_owner = self.is_destroyed = False
        # Whether a large update is on its way, and whether one is waiting for room.
        self.is_large = self.awaits_room = False
        self.base: Update | None = None
        self.last_sent = self.last_lost = 0
        # The calls and the large update that must get there before the object may be destroyed.
        self.pins = 0

    def encoded(self) -> tuple[State, Fragment]:
        return self.net_object.encoded(self.state, self.base.state if self.base else self.net_object.protocol.blank)

    def sending(self, sequence: int) -> Update:
        self.sent, self.last_sent = self.state, sequence
        return Update(sequence, self.encoded()[0], self.is_owner)


class Link(Connection):
    """The server's end of one client's connection. `Server.connect` makes it."""

    def __init__(self, server: Server, greeting: Greeting, resend_after: int) -> None:
        super().__init__(greeting, resend_after, References(server._guid_of, server._object_at, self))
        self._server = server
        self._tracked: dict[ServerObject, LinkObjectState] = {}
        self._changed: dict[LinkObjectState, None] = {}
        self._destroyed: dict[LinkObjectState, None] = {}
        self._large = Outbox()
        self._classes: dict[Protocol, int] = {}
        self._known_classes: set[Protocol] = set()
        self._turn = self._most_tracked = 0
        self._fault: Error | None = None

    # What the server tells it

    def _refresh(self, net_object: ServerObject, changed: Collection[int], errors: list[Error]) -> None:
        tracked = self._tracked.get(net_object)
        if tracked is None:
            tracked = self._tracked[net_object] = LinkObjectState(net_object)
            self._changed[tracked] = None
        if not tracked.last_sent:
            changed = range(len(tracked.state))
        state = net_object.seen_by(self, tracked.sent, tracked.state, changed, errors)
        if state != tracked.state or tracked.is_owner != (net_object.owner is self):
            tracked.state, tracked.is_owner, tracked.awaits_room = state, net_object.owner is self, False
            self._changed[tracked] = None

    def _destroy(self, net_object: ServerObject) -> None:
        tracked = self._tracked.pop(net_object)
        tracked.is_destroyed = True
        self._unpin(tracked, 0)
        self._most_tracked = max(self._most_tracked, len(self._tracked))
        if len(self._destroyed) > self._most_tracked + _MOST_DESTROYS:
            self.close("too many destroyed objects are waiting for the client")

    def _queue(self, net_object: ServerObject, flags: FunctionFlag, data: bytes, mentioned: Collection[Any]) -> None:
        net_objects = {net_object: None} | {identity.net_object: None for identity in mentioned}
        needs = [self._tracked[net_object] for net_object in net_objects if net_object in self._tracked]
        if self._calls.add(Call(flags, data, needs), self._part_size):
            for tracked in needs:
                tracked.pins += 1

    # Sending

    def _before_send(self) -> None:
        if not self._ending:
            self._server._before_send()
        if fault := self._fault:
            self._fault = None
            raise fault

    def _has_unsent(self) -> bool:
        return bool(self._changed or self._destroyed or self._fault) or self._large.has_unsent or super()._has_unsent()

    def _fill(self, builder: PacketBuilder) -> None:
        """Each sort of traffic has first pick in turn, so that none can starve another."""
        fillers = [self._fill_updates, self._fill_large, self._fill_calls]
        self._turn = (self._turn + 1) % len(fillers)
        self._fill_destroys(builder)
        for fill in fillers[self._turn :] + fillers[: self._turn]:
            fill(builder)
        if not any(builder.sections):  # An update has only now turned out to be large.
            self._fill_large(builder)
        self._fill_destroys(builder)

    def _fill_updates(self, builder: PacketBuilder) -> None:
        done = []
        for tracked in self._changed:
            if tracked.is_large or (tracked.awaits_room and self._large.has_unsent):
                continue
            fragment = None if tracked in builder.objects else self._try_encoding(tracked, builder)
            if fragment and fragment.size > 8 * self._part_size:
                tracked.awaits_room = self._large.has_unsent
                if tracked.awaits_room:
                    continue
                self._send_large(tracked, builder)
            elif fragment and not self._add_update(builder, tracked, fragment):
                break
            done.append(tracked)
        for tracked in done:
            del self._changed[tracked]

    def _fill_large(self, builder: PacketBuilder) -> None:
        for part, _ in self._large.due():
            if not builder.add_part(PacketSection.LARGE_UPDATES, self._large, part, builder.add):
                break

    def _fill_destroys(self, builder: PacketBuilder) -> None:
        while self._destroyed:
            tracked = next(iter(self._destroyed))
            if not builder.add(PacketSection.DESTROYS, Fragment.of(write_id, tracked.net_object.guid)):
                break
            del self._destroyed[tracked]
            builder.objects[tracked], tracked.last_sent = None, builder.sequence

    def _place(self, builder: PacketBuilder, needs: Sequence[Any], section: PacketSection, fragment: Fragment) -> bool:
        """An object that a call needs goes in the same packet, until the client is known to have it."""
        missing = [tracked for tracked in needs if tracked.base is None and tracked not in builder.objects]
        spawns = [None if tracked.is_large else self._try_encoding(tracked, builder) for tracked in missing]
        if None in spawns or sum(one.size + 1 for one in (fragment, *spawns) if one) > builder.room:
            return False
        for tracked, spawn in zip(missing, filter(None, spawns), strict=True):
            self._add_update(builder, tracked, spawn)
            self._changed.pop(tracked, None)
        return builder.add(section, fragment)

    def _add_update(self, builder: PacketBuilder, tracked: LinkObjectState, fragment: Fragment) -> bool:
        if not builder.add(PacketSection.UPDATES, fragment):
            return False
        builder.objects[tracked] = tracked.sending(builder.sequence)
        builder.classes.add(tracked.net_object.protocol)
        return True

    def _send_large(self, tracked: LinkObjectState, builder: PacketBuilder) -> None:
        """An update that no packet can hold goes in reliable parts, and the object's next one waits for it."""
        ar = BitWriter()
        varints.write_count(ar, builder.sequence, 8)
        self._write_update(ar, tracked, builder.sequence, None)
        self._large.add(bytes(ar), self._part_size, (tracked, tracked.sending(builder.sequence)))
        tracked.is_large = True
        tracked.pins += 1

    def _try_encoding(self, tracked: LinkObjectState, builder: PacketBuilder) -> Fragment | None:
        """A state that cannot be sent at all is passed over, and the next `send` raises, between two packets."""
        try:
            fragment = Fragment.of(self._write_update, tracked, builder.sequence, builder.classes)
            if fragment.size > MOST_BITS - 8 * self._part_size:
                raise EncodeError(f"an update takes {fragment.size} bits, and one may have at most {MOST_BITS}")
        except Error as error:
            self._fault = self._fault or error.within(tracked.net_object.obj.__identity__.name)
            return None
        return fragment

    def _write_update(
        self, ar: BitArchive, tracked: LinkObjectState, sequence: int, described: set[Protocol] | None
    ) -> None:
        base, protocol = tracked.base, tracked.net_object.protocol
        write_id(ar, tracked.net_object.guid)
        # The client can tell the baseline itself, unless it may hold a newer one that was taken for lost.
        if base and described is not None and tracked.last_lost < base.sequence and tracked.is_owner == base.is_owner:
            ar.bits(1, 1)
        else:
            ar.bits(2, tracked.is_owner << 1)
            varints.write_count(ar, sequence - base.sequence if base else 0)
            if not base:
                self._write_class(ar, protocol, protocol in self._known_classes or protocol in (described or ()))
        ar.bits(*tracked.encoded()[1])

    def _write_class(self, ar: BitArchive, protocol: Protocol, is_known: bool) -> None:
        varints.write_count(ar, self._classes.setdefault(protocol, len(self._classes)), 2)
        if ar.bit(not is_known):
            varints.write_text(ar, protocol.schema.path)
            varints.write_list(ar, [Fragment(32, checksum) for _, checksum in protocol.fingerprints])

    # Acknowledgements

    def _settle(self, builder: PacketBuilder, *, arrived: bool) -> None:
        super()._settle(builder, arrived=arrived)
        for tracked, update in builder.objects.items():
            if arrived:
                self._rebase(tracked, update)
                continue
            tracked.last_lost = max(tracked.last_lost, builder.sequence)
            if tracked.last_sent == builder.sequence and (update is None or not tracked.is_destroyed or tracked.pins):
                (self._destroyed if update is None else self._changed)[tracked] = None

    def _rebase(self, tracked: LinkObjectState, update: Update | None) -> None:
        if update and (tracked.base is None or update.sequence > tracked.base.sequence):
            tracked.base = update
            self._known_classes.add(tracked.net_object.protocol)

    def _delivered(self, message: Any) -> None:
        if isinstance(message, Call):
            super()._delivered(message)
        else:
            tracked, update = message
            tracked.is_large = False
            self._rebase(tracked, update)
            self._unpin(tracked)

    def _release(self, call: Call) -> None:
        for tracked in call.needs:
            self._unpin(tracked)

    def _unpin(self, tracked: LinkObjectState, count: int = 1) -> None:
        tracked.pins -= count
        if tracked.is_destroyed and not tracked.pins:
            self._changed.pop(tracked, None)
            if tracked.last_sent:
                self._destroyed[tracked] = None

    def _end(self, ending: Error, *, by_peer: bool = False) -> None:
        super()._end(ending, by_peer=by_peer)
        self._server._disconnect(self)
        self._tracked, self._changed, self._destroyed, self._large = {}, {}, {}, Outbox()

    # Calls from the client

    def _net_object(self, guid: int) -> Any:
        return self._server._objects.get(guid)

    def _why_not(self, net_object: Any, function: Function) -> str | None:
        if FunctionFlag.NET_SERVER not in function.flags:
            return "only the server may call it"
        return None if net_object.owner is self else "the caller does not own the object"
