"""A packet while it is filled, and afterwards the record of what it holds."""

import enum
from collections.abc import Callable, Sequence
from typing import Any

from archives.bits.sink import BitSink
from structops.net.replication.reliable import Outbox, Part
from structops.net.replication.varints import Fragment


class PacketSection(enum.IntEnum):
    """The lists that a packet is made of, in their order. A client's packets have only those of calls."""

    UPDATES = 0
    LARGE_UPDATES = 1
    DESTROYS = 2
    RELIABLE_CALLS = 3
    UNRELIABLE_CALLS = 4


SECTIONS = len(PacketSection)


class PacketBuilder:
    def __init__(self, sequence: int, room: int, sent_at: int) -> None:
        self.sent_at = sent_at
        self.sequence = sequence
        self.room = room
        self.sections: list[list[Fragment]] = [[] for _ in range(SECTIONS)]
        self.parts: list[tuple[Outbox, int]] = []
        # The list of updates is written as it is filled, since it has most of the items.
        self.updates = BitSink()
        # The state that was sent of each object, and the objects that were destroyed.
        self.objects: dict[Any, Any] = {}
        self.destroyed: list[Any] = []
        self.classes: set[Any] = set()
        self.is_timed_out = False
        self._last_part: dict[PacketSection, int] = {}

    def add(self, section: PacketSection, fragment: Fragment) -> bool:
        if fragment.size >= self.room:
            return False
        self.room -= fragment.size + 1
        self.sections[section].append(fragment)
        return True

    def add_update(self, fragment: Fragment) -> None:
        self.room -= fragment.size + 1
        self.updates.bits(fragment.size + 1, fragment.bits << 1 | 1)

    def add_part(
        self, section: PacketSection, outbox: Outbox, part: Part, add: Callable[[PacketSection, Fragment], bool]
    ) -> bool:
        if 8 * len(part.data) >= self.room or not add(section, Fragment.of(part.write, self._last_part.get(section))):
            return False
        self._last_part[section] = part.number
        self.parts.append((outbox, part.number))
        outbox.sent(part.number)
        return True

    def take_sections(self) -> Sequence[list[Fragment]]:
        if size := self.updates.position:  # As one item, less the bit that goes before that.
            self.sections[PacketSection.UPDATES].append(Fragment(size - 1, int(self.updates) >> 1))
        sections, self.sections, self.updates = self.sections, [], BitSink()
        return sections
