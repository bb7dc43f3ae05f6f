"""FReliableNetBlobQueue: messages that arrive exactly once and in order, split into parts that each fit a packet."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from archives.bits.archive import BitReader, BitWriter
from archives.errors import DecodeError
from structops.net.replication import varints

MOST_UNACKNOWLEDGED = 256
# A message's size in bits fits in 24 bits.
MOST_BITS = (1 << 24) - 1


class Part(NamedTuple):
    number: int
    is_first: bool
    is_last: bool
    data: bytes

    def write(self, ar: BitWriter, previous: int | None) -> None:
        """`previous` is the number of the part before this one in the same packet."""
        if previous is None or not ar.bit(self.number == previous + 1):
            varints.write_count(ar, self.number, 8)
        ar.bits(2, self.is_first | self.is_last << 1)
        varints.write_blob(ar, self.data)

    @classmethod
    def read(cls, ar: BitReader, previous: int | None) -> "Part":
        number = previous + 1 if previous is not None and ar.bit() else varints.read_count(ar, 8)
        return cls(number, ar.bit(), ar.bit(), varints.read_blob(ar))


class Outbox:
    """The parts from the oldest that is not acknowledged on. A message comes back from `arrived` once it has run."""

    def __init__(self) -> None:
        self.next = 0
        self._oldest = 0
        self._parts: dict[int, tuple[Part, Any]] = {}
        self._acknowledged: set[int] = set()
        self._unsent: set[int] = set()

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    @property
    def has_parts(self) -> bool:
        return bool(self._parts)

    def add(self, data: bytes, part_size: int, message: Any) -> list[tuple[Part, Any]]:
        """Gives those of its parts that may be sent now."""
        first = self.next
        for start in range(0, len(data), part_size):
            part = Part(self.next, start == 0, start + part_size >= len(data), data[start : start + part_size])
            self._parts[self.next] = part, message
            self._unsent.add(self.next)
            self.next += 1
        return self.due(first)

    def due(self, first: int = 0) -> list[tuple[Part, Any]]:
        """What may be sent now, with its message."""
        window = range(max(first, self._oldest), min(self.next, self._oldest + MOST_UNACKNOWLEDGED))
        return [self._parts[number] for number in window if number in self._unsent] if self._unsent else []

    def sent(self, number: int) -> None:
        self._unsent.discard(number)

    def lost(self, number: int) -> None:
        if number in self._parts and number not in self._acknowledged:
            self._unsent.add(number)

    def arrived(self, number: int) -> Iterator[Any]:
        if number in self._parts:
            self._acknowledged.add(number)
            self._unsent.discard(number)
        while self._oldest in self._acknowledged:
            self._acknowledged.remove(self._oldest)
            part, message = self._parts.pop(self._oldest)
            self._oldest += 1
            if part.is_last:
                yield message


class Inbox(NamedTuple):
    """It never changes, so that a packet which turns out to be bad leaves nothing behind."""

    expected: int = 0
    early: tuple[Part, ...] = ()
    # The message that is being put together.
    begun: bytes = b""

    def taking(self, parts: Iterable[Part], offset: int) -> tuple["Inbox", list[tuple[int, bytes]]]:
        """The inbox with these parts, and the messages that they complete, each with the number after its last part."""
        held = {part.number: part for part in (*parts, *self.early) if part.number >= self.expected}
        if held and max(held) >= self.expected + MOST_UNACKNOWLEDGED:
            raise DecodeError(f"part {max(held)} is too far ahead of part {self.expected}", offset=offset)
        expected, pieces, size, messages = self.expected, [self.begun], len(self.begun), []
        while part := held.pop(expected, None):
            if part.is_first == bool(size) or not part.data:
                raise DecodeError(f"part {expected} does not follow from the one before", offset=offset)
            pieces.append(part.data)
            expected, size = expected + 1, size + len(part.data)
            if size > (MOST_BITS + 7) // 8:
                raise DecodeError(f"a message is longer than {MOST_BITS} bits", offset=offset)
            if part.is_last:
                messages.append((expected, b"".join(pieces)))
                pieces, size = [], 0
        return Inbox(expected, tuple(held.values()), b"".join(pieces)), messages
