"""The server's end of one connection: what that client has of each object, and what it is sent next.

An update is the object's whole state, coded against the newest one that the client has acknowledged. So a lost one is
never resent as such, and a client always holds a state that the server has had. Objects wait their turn in one queue.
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

    def __init__(self, record: ServerObject) -> None:
        self.record = record
        self.state: State = record.protocol.blank
        self.sent: State | None = None
        self.is_owner = self.is_destroyed = False
        # Whether a large update is on its way, and whether one is waiting for room.
        self.is_large = self.awaits_room = False
        self.base: Update | None = None
        self.last_sent = self.last_lost = 0
        # The calls and the large update that must get there before the object may be destroyed.
        self.pins = 0

    def encoded(self) -> tuple[State, Fragment]:
        return self.record.encoded(self.state, self.base.state if self.base else self.record.protocol.blank)

    def sending(self, sequence: int) -> Update:
        self.sent, self.last_sent = self.state, sequence
        return Update(sequence, self.encoded()[0], self.is_owner)


class Link(Connection):
    """The server's end of one client's connection. `Server.connect` makes it."""

    def __init__(self, server: Server, greeting: Greeting, resend_after: int) -> None:
        super().__init__(greeting, resend_after, References(server._guid_of, server._object_at, self))
        self._server = server
        self._views: dict[ServerObject, LinkObjectState] = {}
        self._changed: dict[LinkObjectState, None] = {}
        self._destroyed: dict[LinkObjectState, None] = {}
        self._large = Outbox()
        self._classes: dict[Protocol, int] = {}
        self._known_classes: set[Protocol] = set()
        self._turn = self._most_views = 0
        self._fault: Error | None = None

    # What the server tells it

    def _refresh(self, record: ServerObject, changed: Collection[int], errors: list[Error]) -> None:
        view = self._views.get(record)
        if view is None:
            view = self._views[record] = LinkObjectState(record)
            self._changed[view] = None
        if not view.last_sent:
            changed = range(len(view.state))
        state = record.seen_by(self, view.sent, view.state, changed, errors)
        if state != view.state or view.is_owner != (record.owner is self):
            view.state, view.is_owner, view.awaits_room = state, record.owner is self, False
            self._changed[view] = None

    def _destroy(self, record: ServerObject) -> None:
        view = self._views.pop(record)
        view.is_destroyed = True
        self._unpin(view, 0)
        self._most_views = max(self._most_views, len(self._views))
        if len(self._destroyed) > self._most_views + _MOST_DESTROYS:
            self.close("too many destroyed objects are waiting for the client")

    def _queue(self, record: ServerObject, flags: FunctionFlag, data: bytes, mentioned: Collection[Any]) -> None:
        replicas = {record: None} | {identity.replica: None for identity in mentioned}
        needs = [self._views[replica] for replica in replicas if replica in self._views]
        if self._calls.add(Call(flags, data, needs), self._part_size):
            for view in needs:
                view.pins += 1

    # Sending

    def _before_send(self) -> None:
        if not self._ending:
            self._server._before_send()
        if fault := self._fault:
            self._fault = None
            raise fault

    def _has_unsent(self) -> bool:
        return bool(self._changed or self._destroyed or self._fault) or self._large.has_unsent or super()._has_unsent()

    def _fill(self, draft: PacketBuilder) -> None:
        """Each sort of traffic has first pick in turn, so that none can starve another."""
        fillers = [self._fill_updates, self._fill_large, self._fill_calls]
        self._turn = (self._turn + 1) % len(fillers)
        self._fill_destroys(draft)
        for fill in fillers[self._turn :] + fillers[: self._turn]:
            fill(draft)
        if not any(draft.sections):  # An update has only now turned out to be large.
            self._fill_large(draft)
        self._fill_destroys(draft)

    def _fill_updates(self, draft: PacketBuilder) -> None:
        done = []
        for view in self._changed:
            if view.is_large or (view.awaits_room and self._large.has_unsent):
                continue
            fragment = None if view in draft.views else self._try_encoding(view, draft)
            if fragment and fragment.size > 8 * self._part_size:
                view.awaits_room = self._large.has_unsent
                if view.awaits_room:
                    continue
                self._send_large(view, draft)
            elif fragment and not self._add_update(draft, view, fragment):
                break
            done.append(view)
        for view in done:
            del self._changed[view]

    def _fill_large(self, draft: PacketBuilder) -> None:
        for part, _ in self._large.due():
            if not draft.add_part(PacketSection.LARGE_UPDATES, self._large, part, draft.add):
                break

    def _fill_destroys(self, draft: PacketBuilder) -> None:
        while self._destroyed:
            view = next(iter(self._destroyed))
            if not draft.add(PacketSection.DESTROYS, Fragment.of(write_id, view.record.guid)):
                break
            del self._destroyed[view]
            draft.views[view], view.last_sent = None, draft.sequence

    def _place(self, draft: PacketBuilder, needs: Sequence[Any], section: PacketSection, fragment: Fragment) -> bool:
        """An object that a call needs goes in the same packet, until the client is known to have it."""
        missing = [view for view in needs if view.base is None and view not in draft.views]
        spawns = [None if view.is_large else self._try_encoding(view, draft) for view in missing]
        if None in spawns or sum(one.size + 1 for one in (fragment, *spawns) if one) > draft.room:
            return False
        for view, spawn in zip(missing, filter(None, spawns), strict=True):
            self._add_update(draft, view, spawn)
            self._changed.pop(view, None)
        return draft.add(section, fragment)

    def _add_update(self, draft: PacketBuilder, view: LinkObjectState, fragment: Fragment) -> bool:
        if not draft.add(PacketSection.UPDATES, fragment):
            return False
        draft.views[view] = view.sending(draft.sequence)
        draft.classes.add(view.record.protocol)
        return True

    def _send_large(self, view: LinkObjectState, draft: PacketBuilder) -> None:
        """An update that no packet can hold goes in reliable parts, and the object's next one waits for it."""
        ar = BitWriter()
        varints.write_count(ar, draft.sequence, 8)
        self._write_update(ar, view, draft.sequence, None)
        self._large.add(bytes(ar), self._part_size, (view, view.sending(draft.sequence)))
        view.is_large = True
        view.pins += 1

    def _try_encoding(self, view: LinkObjectState, draft: PacketBuilder) -> Fragment | None:
        """A state that cannot be sent at all is passed over, and the next `send` raises, between two packets."""
        try:
            fragment = Fragment.of(self._write_update, view, draft.sequence, draft.classes)
            if fragment.size > MOST_BITS - 8 * self._part_size:
                raise EncodeError(f"an update takes {fragment.size} bits, and one may have at most {MOST_BITS}")
        except Error as error:
            self._fault = self._fault or error.within(view.record.obj.__identity__.name)
            return None
        return fragment

    def _write_update(
        self, ar: BitArchive, view: LinkObjectState, sequence: int, described: set[Protocol] | None
    ) -> None:
        base, protocol = view.base, view.record.protocol
        write_id(ar, view.record.guid)
        # The client can tell the baseline itself, unless it may hold a newer one that was taken for lost.
        if base and described is not None and view.last_lost < base.sequence and view.is_owner == base.is_owner:
            ar.bits(1, 1)
        else:
            ar.bits(2, view.is_owner << 1)
            varints.write_count(ar, sequence - base.sequence if base else 0)
            if not base:
                self._write_class(ar, protocol, protocol in self._known_classes or protocol in (described or ()))
        ar.bits(*view.encoded()[1])

    def _write_class(self, ar: BitArchive, protocol: Protocol, is_known: bool) -> None:
        varints.write_count(ar, self._classes.setdefault(protocol, len(self._classes)), 2)
        if ar.bit(not is_known):
            varints.write_text(ar, protocol.schema.path)
            varints.write_list(ar, [Fragment(32, checksum) for _, checksum in protocol.fingerprints])

    # Acknowledgements

    def _settle(self, draft: PacketBuilder, *, arrived: bool) -> None:
        super()._settle(draft, arrived=arrived)
        for view, update in draft.views.items():
            if arrived:
                self._rebase(view, update)
                continue
            view.last_lost = max(view.last_lost, draft.sequence)
            if view.last_sent == draft.sequence and (update is None or not view.is_destroyed or view.pins):
                (self._destroyed if update is None else self._changed)[view] = None

    def _rebase(self, view: LinkObjectState, update: Update | None) -> None:
        if update and (view.base is None or update.sequence > view.base.sequence):
            view.base = update
            self._known_classes.add(view.record.protocol)

    def _delivered(self, message: Any) -> None:
        if isinstance(message, Call):
            super()._delivered(message)
        else:
            view, update = message
            view.is_large = False
            self._rebase(view, update)
            self._unpin(view)

    def _release(self, call: Call) -> None:
        for view in call.needs:
            self._unpin(view)

    def _unpin(self, view: LinkObjectState, count: int = 1) -> None:
        view.pins -= count
        if view.is_destroyed and not view.pins:
            self._changed.pop(view, None)
            if view.last_sent:
                self._destroyed[view] = None

    def _end(self, ending: Error, *, by_peer: bool = False) -> None:
        super()._end(ending, by_peer=by_peer)
        self._server._disconnect(self)
        self._views, self._changed, self._destroyed, self._large = {}, {}, {}, Outbox()

    # Calls from the client

    def _replica(self, guid: int) -> Any:
        return self._server._records.get(guid)

    def _why_not(self, replica: Any, function: Function) -> str | None:
        if FunctionFlag.NET_SERVER not in function.flags:
            return "only the server may call it"
        return None if replica.owner is self else "the caller does not own the object"
