"""The server's end of one connection: what that client has of each object, and what it is sent next.

- An update is the object's whole state, coded against its baseline: the newest state that the client has acknowledged.
  With no baseline, the update spawns the object. So a client always holds a state that the server has had.
- A lost update is never sent again as it was. The object rejoins the queue, and its present state is sent.
- An update too large for a packet goes in reliable parts, and the object's next update waits for it.
- An object and its subobjects are spawned together, in one packet or in one large update.
- An object is destroyed on the client only after the calls and the large update that need it. One that is no longer
  relevant is destroyed there too, and spawned again under the same id.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from archives.bits.archive import BitWriter
from archives.errors import EncodeError, Error, SchemaError, describe
from structops.classes.base import Object
from structops.classes.functions.function import Function, FunctionFlag
from structops.net.replication import varints
from structops.net.replication.calls import Call
from structops.net.replication.coders.scalars import write_id
from structops.net.replication.connection import Connection
from structops.net.replication.link_object import LinkObjectState, UpdateQueue
from structops.net.replication.packet_builder import PacketBuilder, PacketSection
from structops.net.replication.packets import MOST_OVERHEAD, SMALLEST_PACKET, WINDOW, Greeting
from structops.net.replication.protocol import Protocol, State
from structops.net.replication.references import References
from structops.net.replication.relevancy import Point, as_groups, as_point, priority_of
from structops.net.replication.reliable import MOST_BITS, Outbox
from structops.net.replication.server_object import ServerObject
from structops.net.replication.updates import add_updates, settle_updates
from structops.net.replication.varints import Fragment

if TYPE_CHECKING:
    from structops.net.replication.server import Server


_MOST_DESTROYS = 1 << 16
# After this many packets that the client's own objects have filled, everything else gets one.
_MOST_OWNED_PACKETS = 7


class Link(Connection):
    """The server's end of one client's connection. `Server.connect` makes it."""

    def __init__(self, server: Server, greeting: Greeting, resend_after: int, budget: int | None) -> None:
        super().__init__(greeting, resend_after, References(server._guid_of, server._object_at, self))
        self._server = server
        self._packet_size = greeting.packet_size
        self._changed = UpdateQueue()
        # By id, the objects that the client may still have and is not to keep; and of those, the ones to say so of.
        self._leaving: dict[int, LinkObjectState] = {}
        self._destroyed: dict[LinkObjectState, None] = {}
        self._large = Outbox()
        self._classes: dict[Protocol, int] = {}
        self._known_classes: set[Protocol] = set()
        self._turn = self._owned_packets = self._tracked = self._most_tracked = self._spent = 0
        # How many of the calls and large updates that are on their way may be about other clients' objects.
        self._for_others = 0
        self._fault: Error | None = None
        self._groups: frozenset[Hashable] = frozenset()
        self._viewpoint: Point | None = None
        self._is_sorted = False
        # The packet size that the parts which are on their way were cut for, if the budget has been lowered since.
        self._former_size = 0
        self._budget = checked_budget(budget)

    @property
    def budget(self) -> int | None:
        """The most bytes that `send` gives between two ticks, or None for no limit."""
        return self._budget

    @budget.setter
    def budget(self, budget: int | None) -> None:
        self._former_size = max(self._former_size, self._part_size + MOST_OVERHEAD)
        self._budget = checked_budget(budget)

    @property
    def viewpoint(self) -> Point | None:
        """Where on the ground the client looks from, for the server's `cull_distance`. A vector may be assigned."""
        return self._viewpoint

    @viewpoint.setter
    def viewpoint(self, viewpoint: Iterable[float] | None) -> None:
        if (grid := self._server._grid) is None:
            raise SchemaError("this server has no grid", hint="give it a cull_distance")
        self._viewpoint = None if viewpoint is None else as_point(viewpoint, "a viewpoint")
        if not self._ending:
            self._server._filter(grid.look_from(self, self._viewpoint), [self])

    @property
    def groups(self) -> frozenset[Hashable]:
        """The groups that the client is in. It has a group's objects only then."""
        return self._groups

    @groups.setter
    def groups(self, groups: Iterable[Hashable]) -> None:
        old, self._groups = self._groups, as_groups(groups)
        if not self._ending:
            self._server._filter(self._server._in_groups(old ^ self._groups), [self])

    def set_relevant(self, obj: Object, relevant: bool) -> None:
        """Remove an object from this client, or bring it back whole, if no other filter hides it."""
        net_object = self._server._net_object(obj)
        if not self._ending:
            (net_object.hidden_from.discard if relevant else net_object.hidden_from.add)(self)
            self._server._filter([net_object], [self])

    def is_relevant(self, obj: Object) -> bool:
        """Whether this client has an object, or is being sent it."""
        return self in self._server._net_object(obj).viewers

    # What the server tells it

    def _begin_tick(self) -> None:
        self._changed.tick += 1
        self._spent, self._is_sorted = 0, False

    def _track(self, net_object: ServerObject) -> LinkObjectState:
        parent = None if net_object.parent is None else net_object.parent.viewers[self]
        tracked = self._leaving.pop(net_object.guid, None) or LinkObjectState(net_object, self, self._changed)
        self._destroyed.pop(tracked, None)
        if tracked.destroy_was_sent or (parent and parent.base is None and not tracked.pins):
            tracked.respawn(self._sequencer.next)
        tracked.is_destroyed, tracked.parent, net_object.viewers[self] = False, parent, tracked
        if parent:
            parent.subobjects[tracked] = None
        self._changed.add(tracked)
        self._tracked += 1
        self._most_tracked = max(self._most_tracked, self._tracked)
        return tracked

    def _untrack(self, net_object: ServerObject) -> None:
        tracked = self._leaving[net_object.guid] = net_object.viewers.pop(self)
        tracked.is_destroyed = True
        self._tracked -= 1
        self._unpin([tracked], 0)
        if len(self._destroyed) > self._most_tracked + _MOST_DESTROYS:
            self.close("too many destroyed objects are waiting for the client")

    def _queue(self, net_object: ServerObject, flags: FunctionFlag, data: bytes, mentioned: Collection[Any]) -> None:
        net_objects = [net_object, *(identity.net_object for identity in mentioned)]
        seen = filter(None, (getattr(one, "viewers", {}).get(self) for one in net_objects))
        needs = list({member: None for tracked in seen for member in tracked.family() if not member.is_destroyed})
        if self._calls.add(Call(flags, data, needs), self._part_size):
            self._for_others += FunctionFlag.NET_MULTICAST in flags
            for tracked in needs:
                tracked.pins += 1

    # Sending

    @property
    def _largest_update(self) -> int:
        return 8 * (min(self._packet_size, self._budget or self._packet_size) - MOST_OVERHEAD)

    @property
    def _part_size(self) -> int:
        """A part leaves half of a small budget to the client's own objects."""
        whole = self._packet_size - MOST_OVERHEAD
        return whole if self._budget is None else min(whole, (self._budget - MOST_OVERHEAD) // 2)

    def _room(self) -> int:
        if self._budget is None:
            return self._packet_size
        if not (self._calls.has_parts or self._large.has_parts):
            self._former_size = 0
        return min(self._packet_size, max(self._budget, self._former_size) - self._spent)

    def _before_send(self) -> None:
        if not self._ending:
            self._server._before_send()
        if fault := self._fault:
            self._fault = None
            raise fault
        if not self._is_sorted and (self._budget or self._server._priority):
            self._sort()

    def _sort(self) -> None:
        queue, grid, own = self._changed, self._server._grid, self._server._priority

        def rank(tracked: LinkObjectState) -> float:
            return (tracked.waits_since - queue.tick - 1) * priority_of(tracked.net_object.root, self, grid, own)

        queue.owned, queue.others = (dict.fromkeys(sorted(one, key=rank)) for one in (queue.owned, queue.others))
        self._is_sorted = True

    def _has_unsent(self) -> bool:
        return (
            bool(self._changed.owned or self._changed.others or self._destroyed or self._fault)
            or self._large.has_unsent
            or self._calls.has_unsent
        )

    def _fill(self, builder: PacketBuilder) -> None:
        """The client's own objects go before any other's. Then each sort of traffic has first pick in turn."""
        self._turn = (self._turn + 1) % 3
        empty = builder.room
        if (self._changed.others or self._destroyed or self._for_others) and self._owned_packets < _MOST_OWNED_PACKETS:
            self._fill_owned(builder)
        left = builder.room
        self._fill_destroys(builder)
        if self._calls.has_unsent or self._large.has_unsent:
            fillers = [self._fill_updates, self._fill_large, self._fill_calls]
            for fill in fillers[self._turn :] + fillers[: self._turn]:
                fill(builder)
        else:
            self._fill_updates(builder)
        if self._large.has_unsent:  # An update has only now turned out to be large.
            self._fill_large(builder)
        self._fill_destroys(builder)
        if builder.room != empty:
            is_crowded = left != empty and (left == builder.room or self._changed.owned)
            self._owned_packets = self._owned_packets + 1 if is_crowded and self._has_unsent() else 0

    def _sent(self, packet: bytes) -> None:
        self._spent += len(packet)

    def _fill_owned(self, builder: PacketBuilder) -> None:
        if self._changed.owned:
            add_updates(self._changed.owned, builder, self._largest_update, self._add_unusual)

    def _fill_updates(self, builder: PacketBuilder) -> None:
        if self._owned_packets < _MOST_OWNED_PACKETS:
            self._fill_owned(builder)
        add_updates(self._changed.others, builder, self._largest_update, self._add_unusual)
        self._fill_owned(builder)

    def _add_unusual(self, tracked: LinkObjectState, builder: PacketBuilder, done: list[LinkObjectState]) -> bool:
        if tracked in builder.objects:
            done.append(tracked)
            return True
        # Each object that a silent client is sent would have to be remembered until it has heard of its end.
        if not tracked.last_sent and len(self._leaving) >= WINDOW < builder.sequence - self._sequencer.heard:
            return False
        unit = [tracked] if tracked.base is not None else self._to_spawn(tracked.family(), builder)
        if any(one.is_large for one in unit) or (tracked.awaits_room and self._large.has_unsent):
            return True
        fragments = self._try_encoding(unit, builder.sequence, builder.classes)
        if fragments and sum(one.size for one in fragments) > self._largest_update:
            tracked.awaits_room = self._large.has_unsent
            if tracked.awaits_room:
                return True
            self._send_large(unit, builder.sequence)
        elif fragments and not self._add_updates(builder, unit, fragments):
            return False
        done += unit
        return True

    def _fill_large(self, builder: PacketBuilder) -> None:
        for part, _ in self._large.due():
            if not builder.add_part(PacketSection.LARGE_UPDATES, self._large, part, builder.add):
                break

    def _fill_destroys(self, builder: PacketBuilder) -> None:
        while self._destroyed:
            tracked = next(iter(self._destroyed))
            net_object = tracked.net_object
            if not builder.add(PacketSection.DESTROYS, Fragment(net_object.id_size, net_object.id_bits)):
                break
            del self._destroyed[tracked]
            builder.destroyed.append(tracked)
            tracked.last_sent, tracked.destroy_was_sent = builder.sequence, True

    def _place(self, builder: PacketBuilder, needs: Sequence[Any], section: PacketSection, fragment: Fragment) -> bool:
        """An object that a call needs goes in the same packet, until the client is known to have it."""
        missing = self._to_spawn(needs, builder)
        if any(one.is_large for one in missing):
            return False
        spawns = self._try_encoding(missing, builder.sequence, builder.classes)
        if spawns is None or not self._add_updates(builder, missing, spawns, fragment.size + 1):
            return False
        for tracked in missing:
            self._changed.discard(tracked)
        return builder.add(section, fragment)

    def _to_spawn(self, wanted: Iterable[LinkObjectState], builder: PacketBuilder) -> list[LinkObjectState]:
        return [tracked for tracked in wanted if tracked.base is None and tracked not in builder.objects]

    def _add_updates(
        self, builder: PacketBuilder, unit: list[LinkObjectState], fragments: list[Fragment], spare: int = 0
    ) -> bool:
        """All of them or none."""
        if sum(one.size + 1 for one in fragments) + spare > builder.room:
            return False
        for tracked, fragment in zip(unit, fragments, strict=True):
            builder.add_update(fragment)
            builder.objects[tracked] = _sending(tracked, builder.sequence)
            builder.classes.add(tracked.net_object.protocol)
        return True

    def _send_large(self, unit: list[LinkObjectState], sequence: int) -> None:
        """Updates that no packet can hold go in reliable parts, and the objects' next ones wait for them."""
        ar, (first, *others) = BitWriter(), self._try_encoding(unit, sequence, None) or []
        varints.write_count(ar, sequence, 8)
        ar.bits(*first)
        if others:
            varints.write_list(ar, others)
        pinned, states = unit[0].family(), {tracked: _sending(tracked, sequence) for tracked in unit}
        self._large.add(bytes(ar), self._part_size, (sequence, states, pinned, not unit[0].is_owner))
        self._for_others += not unit[0].is_owner
        for tracked in pinned:
            tracked.pins += 1
            tracked.is_large |= tracked in states

    def _try_encoding(
        self, unit: list[LinkObjectState], sequence: int, described: set[Protocol] | None
    ) -> list[Fragment] | None:
        """A state that cannot be sent at all is passed over, and the next `send` raises, between two packets."""
        fragments, size = [], 0
        for tracked in unit:
            try:
                fragments.append(Fragment.of(self._write_update, tracked, sequence, described))
                if (size := size + fragments[-1].size) > MOST_BITS - self._largest_update:
                    raise EncodeError(f"an update takes {size} bits, and one may have at most {MOST_BITS}")
            except Error as error:
                self._fault = self._fault or error.within(tracked.net_object.obj.__identity__.name)
                return None
        return fragments

    def _write_update(
        self, ar: BitWriter, tracked: LinkObjectState, sequence: int, described: set[Protocol] | None
    ) -> None:
        net_object, is_spawn = tracked.net_object, tracked.base is None
        if is_spawn and tracked.parent:
            _write_place(ar, tracked)
        write_id(ar, net_object.guid)
        if described is not None and tracked.has_plain_baseline():
            ar.bits(1, 1)
        else:
            ar.bits(2, tracked.is_owner << 1)
            varints.write_count(ar, 0 if is_spawn else sequence - tracked.base_sequence)
            if is_spawn:
                protocol = net_object.protocol
                self._write_class(ar, protocol, protocol in self._known_classes or protocol in (described or ()))
        encoding = net_object.encoded(tracked.state, tracked.base or net_object.protocol.blank)
        ar.bits(encoding.size, encoding.bits)

    def _write_class(self, ar: BitWriter, protocol: Protocol, is_known: bool) -> None:
        varints.write_count(ar, self._classes.setdefault(protocol, len(self._classes)), 2)
        if ar.bit(not is_known):
            varints.write_text(ar, protocol.schema.path)
            varints.write_list(ar, [Fragment(32, checksum) for _, checksum in protocol.fingerprints])

    # Acknowledgements

    def _settle(self, builder: PacketBuilder, *, arrived: bool) -> None:
        super()._settle(builder, arrived=arrived)
        settle_updates(builder, arrived)
        if arrived:
            self._known_classes |= builder.classes
        for tracked in builder.destroyed:
            is_current = self._leaving.get(tracked.net_object.guid) is tracked
            if not is_current or builder.sequence < tracked.spawned_since:
                continue
            if arrived:
                del self._leaving[tracked.net_object.guid]
                self._destroyed.pop(tracked, None)
            elif tracked.last_sent == builder.sequence:
                self._destroyed[tracked] = None

    def _delivered(self, message: Any) -> None:
        if isinstance(message, Call):
            super()._delivered(message)
            return
        sequence, states, pinned, is_for_others = message
        self._for_others -= is_for_others
        for tracked, state in states.items():
            tracked.is_large = False
            tracked.rebase(state, sequence)
            self._known_classes.add(tracked.net_object.protocol)
        self._unpin(pinned)

    def _release(self, call: Call) -> None:
        self._for_others -= FunctionFlag.NET_MULTICAST in call.flags
        self._unpin(call.needs)

    def _unpin(self, pinned: Sequence[LinkObjectState], count: int = 1) -> None:
        for tracked in reversed(pinned):
            tracked.pins -= count
            if tracked.is_destroyed and not tracked.pins:
                self._changed.discard(tracked)
                if tracked.parent:
                    tracked.parent.subobjects.pop(tracked, None)
                if tracked.last_sent:
                    self._destroyed[tracked] = None
                else:
                    self._leaving.pop(tracked.net_object.guid, None)

    def _end(self, ending: Error, *, by_peer: bool = False) -> None:
        super()._end(ending, by_peer=by_peer)
        self._server._disconnect(self)
        self._changed, self._leaving, self._destroyed, self._large = UpdateQueue(), {}, {}, Outbox()

    # Calls from the client

    def _net_object(self, guid: int) -> Any:
        return self._server._objects.get(guid)

    def _why_not(self, net_object: Any, function: Function) -> str | None:
        if FunctionFlag.NET_SERVER not in function.flags:
            return "only the server may call it"
        return None if net_object.owner is self else "the caller does not own the object"


def checked_budget(budget: int | None) -> int | None:
    if budget is not None and (not isinstance(budget, int) or budget < SMALLEST_PACKET):
        raise SchemaError(f"a budget must be None, or {SMALLEST_PACKET} bytes or more, got {describe(budget)}")
    return budget


def _sending(tracked: LinkObjectState, sequence: int) -> State:
    tracked.sent, tracked.last_sent = tracked.state, sequence
    net_object: ServerObject = tracked.net_object
    return net_object.encoded(tracked.state, tracked.base or net_object.protocol.blank).arriving


def _write_place(ar: BitWriter, subobject: LinkObjectState) -> None:
    """The id 0, which no object has, then its outer and its name. The parent stands in for an outer not above it."""
    identity, outer = subobject.net_object.obj.__identity__, subobject.parent
    assert outer is not None
    above: LinkObjectState | None = outer
    while above is not None and above.net_object.obj is not identity.outer:
        above = above.parent
    write_id(ar, 0)
    write_id(ar, (above or outer).net_object.guid)
    varints.write_text(ar, identity.name)
