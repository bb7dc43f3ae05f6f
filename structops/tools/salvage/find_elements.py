"""Finding the elements that are whole in a damaged array, set or map.

Elements have no tags or sizes of their own. After a break, one is known by looking like those before it and like the
last one, or, with no tags to go by, by the rest of the container following from it exactly.
"""

from __future__ import annotations

import collections
import itertools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from archives.errors import DecodeError
from structops.core.bag import Bag
from structops.core.tagged_struct import TaggedStruct
from structops.kinds.arrays import ArrayKind, ByteArrayKind, InnerTagArrayKind, UnreadInnerTagKind
from structops.kinds.containers import ContainerKind
from structops.tools.salvage.report import Trust, judge, looks_right
from structops.tools.salvage.scan import FILLER, TagRun

if TYPE_CHECKING:
    from structops.tools.salvage.repair_structs import StructRepairer

_PROBED = 16
_FEW_READINGS = 24
_LONGEST_ELEMENT = 1 << 16
_TEXT = re.compile(rb"(?=([\x02-\xff]\0\0\0[ -~]{1,254}\0))")


class Span(NamedTuple):
    """Where a value stands. Its end may lie past the end of the data."""

    path: str
    start: int
    end: int
    # Whether it ends at `end`, and not merely no later.
    is_exact: bool = True
    # Whether what follows it is sound, which vouches for `end`.
    is_framed: bool = False
    # Whether it decodes, down to the tags of its own properties.
    is_decoded: bool = False


class Head(NamedTuple):
    count_offset: int
    stated: int
    first: int


class Entry(NamedTuple):
    """An element, or a key and its value: the offsets around its parts. One that is damaged has no values."""

    edges: list[int]
    values: list[Any]

    @property
    def names(self) -> list[str]:
        return [name for value in self.values if isinstance(value, Bag) for name in value]


class ElementFinder:
    def __init__(self, repairer: StructRepairer, kind: ContainerKind[Any], span: Span) -> None:
        self._repairer, self._scan, self._log = repairer, repairer.scan, repairer.log
        self._kind, self._span, self._limit = kind, span, min(span.end, repairer.scan.size)
        # The names that whole elements have had, and those that they have started with.
        self._names: set[str] = set()
        self._openers: set[str] = set()
        self._followers: set[str] = set()
        self._dead_ends: set[int] = set()
        self._is_proven, self._kept_until = span.is_decoded, span.start

    def reading(self) -> ContainerKind[Any] | None:
        """Of the kinds that the tag could stand for, the one under which the most is read."""
        if self._span.is_decoded:
            return self._kind
        if isinstance(self._kind, UnreadInnerTagKind):
            return None
        last_starts = [run.end for run in self._last_runs()]
        best, best_score = None, (0, 0, 0)
        others = list(itertools.islice(self._kind.alternatives(), self._repairer.readings_left))
        self._repairer.readings_left -= len(others) if len(others) > _FEW_READINGS else 0
        self._repairer.readings_left = max(self._repairer.readings_left, _FEW_READINGS)
        for kind in (self._kind, *others):
            if isinstance(kind, ContainerKind) and (score := self._score(kind, last_starts)) > best_score:
                best, best_score = kind, score
        self._is_proven = best_score[0] > 1
        return best

    def _head(self, kind: ContainerKind[Any]) -> Head | None:
        ar = self._scan.window(self._span.start, self._limit)
        try:
            if not isinstance(kind, ArrayKind):
                kind.parts[0].read_many(ar, ar.count())
            count_offset, count = ar.pos, ar.u32()
            ar.raw(len(kind.inner.blank) if isinstance(kind, InnerTagArrayKind) else 0)
        except DecodeError:
            self._scan.spend(ar.pos - self._span.start)
            return None
        return None if self._scan.is_missing(self._span.start, ar.pos) else Head(count_offset, count, ar.pos)

    def _entry(self, kind: ContainerKind[Any], pos: int) -> Entry | None:
        entry = Entry([pos], [])
        for part in kind.parts:
            if not (read := self._scan.skim(part, entry.edges[-1], self._limit)):
                return None
            entry.values.append(read[0])
            entry.edges.append(read[1])
        return entry if entry.edges[-1] > pos else None

    def _following(self, kind: ContainerKind[Any], pos: int) -> Iterator[Entry]:
        while pos < self._limit and (entry := self._entry(kind, pos)):
            yield entry
            pos = entry.edges[-1]

    def _last_runs(self) -> list[TagRun]:
        """The runs after whose `None` the last few elements may start."""
        runs = collections.deque(self._scan.runs(self._after_inner_tag(), self._limit), maxlen=4)
        return [run for run in runs if run.is_closed and run.end < self._limit]

    def _after_inner_tag(self) -> int:
        return self._span.start + (4 + len(self._kind.inner.blank) if isinstance(self._kind, InnerTagArrayKind) else 0)

    def _score(self, kind: ContainerKind[Any], last_starts: list[int]) -> tuple[int, int, int]:
        """Elements with tags count first, since other bytes can be read in many ways."""
        if not (head := self._head(kind)):
            return 0, 0, 0
        span, key_end = self._span, self._key_end(kind, head.first)
        starts = [head.first, key_end][-len(kind.parts) :]
        at_tags = [start is not None and self._scan.tag_at(start) is not None for start in starts]
        if any(at_tag and not isinstance(part, TaggedStruct) for part, at_tag in zip(kind.parts, at_tags, strict=True)):
            return (0, 0, 1) if isinstance(kind, ByteArrayKind) else (0, 0, 0)
        if width := width_of(kind):
            if head.stated * width == span.end - head.first and span.is_exact:
                return 0, _PROBED + 1, 0
            return 0, 0, int(kind is self._kind and span.is_framed and (span.end - head.first) % width == 0)
        entries = list(itertools.islice(self._following(kind, head.first), _PROBED))
        tagged = sum(bool(entry.names) for entry in entries)
        if len(entries) == head.stated == 1 and entries[0].edges[-1] == span.end:
            tagged *= 2
        for start in last_starts if kind.holds_tags else ():
            last = list(itertools.islice(self._following(kind, start), 4))
            if last and last[-1].edges[-1] == span.end and all(entry.names for entry in last):
                tagged += 2
                break
        # An element that is itself broken still shows where its tags start.
        tagged = tagged or int(any(at_tags))
        if not tagged and kind is not self._kind and not 0 < head.stated <= span.end - head.first:
            return 0, 0, 0
        filled = sum(all(value or type(value) is not str for value in entry.values) for entry in entries)
        return tagged, filled, int(kind is self._kind)

    def _key_end(self, kind: ContainerKind[Any], pos: int) -> int | None:
        if len(kind.parts) == 1:
            return pos
        read = self._scan.skim(kind.parts[0], pos, self._limit)
        return read[1] if read else None

    def _fixed(self, head: Head) -> list[Entry]:
        """Elements of one width stand where they always did, so only a hole or a rough end can show damage."""
        scan, span, width = self._scan, self._span, width_of(self._kind)
        if not span.is_decoded and span.end <= scan.size:
            scan.note_filler(head.first)
            self._log.doubt(span.path, head.first, span.end, "its count is damaged, and so may its first elements be")
        is_rough = not span.is_framed and span.end <= scan.size and scan.is_rough(span.end)
        is_rough = is_rough and scan.data[span.end - 1] != 0
        entries: list[Entry] = []
        pos = head.first
        while pos < span.end:
            entry = self._entry(self._kind, pos)
            if entry and self._is_whole(entry) and (not is_rough or looks_right(entry.values)):
                entries.append(entry)
                pos += width
                continue
            hole = scan.hole_in(pos, pos + width)
            is_placed = span.is_framed or span.end > scan.size or scan.hole_in(span.end, span.end + 1)
            end = min(span.end, pos - (pos - hole.stop) // width * width) if hole and is_placed else span.end
            entries.append(Entry([pos, end], []))
            pos = end
        if is_rough and entries and entries[0].values:
            self._log.doubt(span.path, head.first, span.end, "its last elements are kept because they look right")
        return entries

    def _varying(self, head: Head) -> list[Entry]:
        scan, span, kind = self._scan, self._span, self._kind
        entries: list[Entry] = []
        pos, is_learned = head.first, False
        if not head.stated and not span.is_decoded:  # Zeros over the count may go on over the first elements.
            scan.note_filler(pos)
        while pos < span.end:
            for entry in self._following(kind, pos):
                if not span.is_decoded and not kind.holds_tags:
                    self._note_zeros(entry)
                if not span.is_exact and len(entries) == head.stated:
                    return entries
                if not self._is_whole(entry):
                    break
                entries.append(entry)
                self._learn(entry)
                pos = entry.edges[-1]
            if pos >= span.end:
                break
            if not kind.holds_tags and span.end > scan.size and scan.size - pos < _LONGEST_ELEMENT:
                pass  # It is cut off, and says nothing against the element before it.
            elif not kind.holds_tags:
                self._repairer.note_break(pos, pos)
                while entries and entries[-1].values and not self._is_whole(entries[-1], is_last=True):
                    pos = entries.pop().edges[0]
            elif not is_learned:
                is_learned = True
                self._learn_from_the_last()
            end = self._next_tagged(pos) if kind.holds_tags else self._next_plain(pos, head.stated - len(entries))
            entries.append(Entry([pos, end], []))
            pos = end
        return entries

    def _note_zeros(self, entry: Entry) -> None:
        """Zeros decode all too well: as empty strings, or as the end of one."""
        scan = self._scan
        if FILLER.match(scan.data, entry.edges[0], self._limit):
            scan.note_filler(entry.edges[0])
        for value, end in zip(entry.values, entry.edges[1:], strict=True):
            if isinstance(value, str) and value.endswith("\0"):
                scan.note_filler(end - 2)

    def _is_whole(self, entry: Entry, *, is_last: bool = False) -> bool:
        """For the parts that have no tags. The others are repaired on their own."""
        if self._scan.hole_in(entry.edges[0], entry.edges[-1]) is None and not is_last:
            return True
        for part, value, start, end in zip(self._kind.parts, entry.values, entry.edges, entry.edges[1:], strict=False):
            if part.holds_tags:
                if end < entry.edges[-1] and self._scan.is_missing(start, end):
                    return False
            elif judge(self._scan, value, start, end, is_last=is_last and end == entry.edges[-1]) is not Trust.SOUND:
                return False
        return True

    def _learn(self, entry: Entry) -> None:
        if names := entry.names:
            self._names.update(names)
            self._openers.add(names[0])
            self._followers.update(names[1:])

    def _learn_from_the_last(self) -> None:
        """It may be only the end of an element, after a struct in it: then its names are not those before it."""
        for run in reversed(self._last_runs()):
            if (entry := self._entry(self._kind, run.end)) and entry.edges[-1] == self._span.end and entry.names:
                is_sibling = not run.names or len(self._kind.parts) == 2 or run.names[-1] in entry.names
                if is_sibling and entry.names[0] not in self._followers:
                    self._learn(entry)
                return

    def _next_tagged(self, pos: int) -> int:
        scan = self._scan
        for run in scan.runs(pos + 1, self._limit):
            # With no `None` before it, only a name that is always an element's first shows that one starts here.
            is_opener = run.names and run.names[0] in self._openers and run.names[0] not in self._followers
            starts = [run.start] * bool(is_opener and self._kind.parts[0].holds_tags) + [run.end] * run.is_closed
            for start in starts:
                if (entry := self._entry(self._kind, start)) and self._is_like_the_others(entry):
                    return start
                if not scan.spend(entry.edges[-1] - start if entry else 1):
                    return self._span.end
        return self._span.end

    def _is_like_the_others(self, entry: Entry) -> bool:
        names = entry.names
        if not names:
            return False
        return (
            names[0] in self._openers
            and 2 * sum(name in self._names for name in names) > len(names)
            and self._is_whole(entry)
        )

    def _next_plain(self, pos: int, most: int) -> int:
        if self._span.is_exact and self._span.end <= self._scan.size:
            for text in _TEXT.finditer(self._scan.data, pos + 1, self._limit):
                for start in text.span(1) if len(text[1]) == text[1][0] + 4 else ():
                    if self._leads_to_the_end(start, most):
                        return start
        return self._span.end

    def _leads_to_the_end(self, start: int, most: int) -> bool:
        pos, passed = start, list[int]()
        for entry in self._following(self._kind, start):
            if pos in self._dead_ends or len(passed) >= most or not self._is_whole(entry):
                break
            passed.append(pos)
            pos = entry.edges[-1]
        self._dead_ends.update(passed if pos != self._span.end else ())
        return pos == self._span.end


def width_of(kind: ContainerKind[Any]) -> int:
    """The size of every element, or 0 if they differ."""
    return sum(part.size or 0 for part in kind.parts) if all(part.size for part in kind.parts) else 0
