"""One object as one client has it. This module may be compiled; link_object.pxd has its C types."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from structops.net.replication.protocol import State


class UpdateQueue:
    """The objects that a link has something to send of, in the order that they go. Its client's own go first."""

    def __init__(self) -> None:
        self.owned: dict[LinkObjectState, None] = {}
        self.others: dict[LinkObjectState, None] = {}
        self.tick = 0

    def add(self, tracked: LinkObjectState) -> None:
        if not tracked.is_queued:
            tracked.is_queued, tracked.waits_since = True, self.tick
            (self.owned if tracked.is_owner else self.others)[tracked] = None

    def discard(self, tracked: LinkObjectState) -> None:
        if tracked.is_queued:
            tracked.is_queued = False
            del (self.owned if tracked.is_owner else self.others)[tracked]


class LinkObjectState:
    def __init__(self, net_object: Any, link: Any, queue: UpdateQueue) -> None:
        self.net_object = net_object
        self.link = link
        self.queue = queue
        self.parent: LinkObjectState | None = None
        self.subobjects: dict[LinkObjectState, None] = {}
        # What the client is to have, what it was last sent, and the newest that it has acknowledged.
        self.state: State = net_object.protocol.blank
        self.sent: State | None = None
        self.base: State | None = None
        # Packets by their numbers: that of the baseline, and the last that had this object or was lost with it.
        self.base_sequence = self.last_sent = self.last_lost = 0
        # The first packets that can have its present spawn, and its present owner.
        self.spawned_since = self.owner_since = 0
        self.is_owner = self.is_queued = self.is_destroyed = self.destroy_was_sent = False
        # Whether a large update is on its way, and whether one is waiting for room.
        self.is_large = self.awaits_room = False
        self.waits_since = 0
        # The calls and the large update that must get there before the object may be destroyed.
        self.pins = 0

    def show(self, state: State) -> None:
        if state is not self.state and state != self.state:
            self.state, self.awaits_room = state, False
            self.queue.add(self)

    def set_owner(self, is_owner: bool, sequence: int) -> None:
        if is_owner != self.is_owner:
            self.queue.discard(self)
            self.is_owner, self.owner_since = is_owner, sequence
            self.queue.add(self)

    def has_plain_baseline(self) -> bool:
        """Whether the client can tell the baseline itself. It cannot if it may hold a newer one, taken for lost."""
        return self.base is not None and self.last_lost < self.base_sequence and self.owner_since <= self.base_sequence

    def rebase(self, state: State, sequence: int) -> None:
        if sequence > self.base_sequence and sequence >= self.spawned_since:
            self.base, self.base_sequence = state, sequence

    def respawn(self, sequence: int) -> None:
        """The client may or may not have destroyed it, so it is sent whole, and older packets no longer count."""
        self.state, self.sent, self.base = self.net_object.protocol.blank, None, None
        self.base_sequence, self.spawned_since, self.destroy_was_sent = 0, sequence, False

    def family(self) -> list[LinkObjectState]:
        """Its root object and all the subobjects of that, each after its parent."""
        root = self
        while root.parent is not None:
            root = root.parent
        found = [root]
        for member in found:
            found.extend(member.subobjects)
        return found
