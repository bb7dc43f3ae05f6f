"""Looking at a damaged payload: where sound tags stand, and which bytes cannot be trusted.

A tag is the one thing in a save that proves itself: a name, a type that ends in `Property`, and fields that encode back
to the same bytes. Everything else is judged by whether it ends where a tag, or the `None` after the last one, starts.
"""

import bisect
import operator
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from archives.errors import DecodeError, Error
from archives.memory import Reader
from archives.numbers import I32
from archives.strings import Spelling
from archives.versions import Versions
from structops.core.catalog import ROOT, Catalog
from structops.core.kind import Kind
from structops.core.tags.format import LONGEST_NAME, read_tag
from structops.core.tags.guessing import skimmer
from structops.core.tags.tag import Tag
from structops.saves.preamble import TYPE_NAME

# So many equal bytes could hide a whole tag.
FILLER = re.compile(rb"\0{24}|\xff{24}")
_LONGEST_TAG = 4096
_LARGEST_SLOT = 1 << 20
# Reads that come to nothing may cover the payload this many times, which keeps the work linear on any bytes.
_PATIENCE = 40
_start = operator.attrgetter("start")


class FoundTag(NamedTuple):
    """A sound tag: its offset, and those of its value's start and end. The end is only what the tag says."""

    tag: Tag
    pos: int
    start: int
    end: int


class TagRun(NamedTuple):
    """Tags that follow one another. If the run is closed, `end` is after its `None`."""

    start: int
    end: int
    names: list[str]
    is_closed: bool


class DamageScan:
    def __init__(self, data: bytes, versions: Versions, holes: list[range]) -> None:
        self.data, self.size = data, len(data)
        self.reader = Reader(data, versions)
        self.catalog = Catalog(versions)
        self.none = self.catalog.end_of_tags
        self._layout = self.catalog.layout(ROOT)
        # Bytes that the wrapper could not give, and runs of filler that were met where a tag should be.
        self._missing, self._filled = sorted(holes, key=_start), list[range]()
        self._by_name: dict[bytes, Tag] = {}
        self._anchor = re.compile(TYPE_NAME.pattern + b"|" + re.escape(self.none))
        self._searched = range(0)
        self._patience = _PATIENCE * len(data) + (1 << 20)

    def spend(self, size: int) -> bool:
        """Count a read that came to nothing, and say whether more may be tried."""
        self._patience -= size
        return self._patience > 0

    def window(self, start: int, end: int) -> Reader:
        """A reader that steps over tagged values."""
        ar = skimmer(self.reader, min(start, self.size))
        ar.end = max(ar.pos, min(end, self.size))
        return ar

    def skim(self, kind: Kind[Any], start: int, limit: int) -> tuple[Any, int] | None:
        """The value at `start`, with nothing decoded below its own tags, and its end."""
        if self._patience <= 0:
            return None
        ar = self.window(start, limit)
        try:
            return kind.read(ar), ar.pos
        except DecodeError:
            self.spend(ar.pos - start)
            return None

    def tag_at(self, pos: int) -> FoundTag | None:
        data = self.data
        if (name_end := self.name_end(pos)) is None:
            return None
        tag = self._by_name.get(data[pos:name_end])
        if not (tag and self._is_at(tag, pos)):
            if not TYPE_NAME.match(data, name_end) or not (tag := self._parse(pos)):
                return None
            self._by_name[data[pos:name_end]] = tag
        start = pos + len(tag.blank)
        if self._missing and _overlap(self._missing, pos, start):
            return None
        size_offset = pos + len(tag.head)
        return FoundTag(tag, pos, start, start + int.from_bytes(data[size_offset : size_offset + 4], "little"))

    def name_end(self, pos: int) -> int | None:
        """Where a name would end, if the four bytes at `pos` could be the length of one."""
        if not 0 <= pos <= self.size - 4:
            return None
        length = I32.unpack(self.data, pos)
        return pos + 4 + (length if length > 0 else -2 * length) if 1 < abs(length) <= LONGEST_NAME else None

    def lands(self, pos: int, limit: int) -> bool:
        """Whether a value can end here."""
        return pos < limit and (self.data.startswith(self.none, pos, limit) or self.tag_at(pos) is not None)

    def is_cut_at(self, pos: int) -> bool:
        """Whether the data ends before, or within, the tag that would stand at `pos`."""
        if pos > self.size - 4:
            return True
        name_end = self.name_end(pos)
        return bool(name_end and self.size - pos < _LONGEST_TAG and self.next_anchor(pos + 1, self.size) is None)

    def next_anchor(self, pos: int, limit: int) -> int | None:
        """The offset of the next sound tag or `None`."""
        if not self._searched.start <= pos < self._searched.stop:
            self._searched = range(pos, self._search(pos) + 1)
        return self._searched[-1] if self._searched[-1] < min(limit, self.size) else None

    def run_from(self, start: int, limit: int) -> TagRun:
        pos, names = start, list[str]()
        while not self.data.startswith(self.none, pos, limit):
            found = self.tag_at(pos) if pos < limit else None
            if not found:
                return TagRun(start, pos, names, False)
            names.append(found.tag.name)
            # A short value's size that leads nowhere may be wrong, and step over other tags.
            if found.end > limit or not (found.tag.kind.holds_tags or self.lands(found.end, limit)):
                return TagRun(start, min(found.start, limit), names, False)
            pos = found.end
        return TagRun(start, pos + len(self.none), names, True)

    def runs(self, pos: int, limit: int) -> Iterator[TagRun]:
        """Every run from `pos` on, other than those inside the values of another."""
        while (start := self.next_anchor(pos, limit)) is not None:
            yield (run := self.run_from(start, limit))
            pos = max(run.end, start + 1)

    def hole_in(self, start: int, end: int) -> range | None:
        holes = _overlap(self._missing, start, end), _overlap(self._filled, start, end)
        return min(filter(None, holes), key=_start, default=None)

    def is_missing(self, start: int, end: int) -> bool:
        return _overlap(self._missing, start, end) is not None

    def note_filler(self, pos: int) -> None:
        """If four equal bytes stand at `pos`, where they cannot belong, distrust the whole run of them."""
        byte = self.data[pos : pos + 1]
        if not byte or self.data[pos : pos + 4] != byte * 4 or self.hole_in(pos, pos + 1):
            return
        start = pos
        while start and not (before := self.data[max(0, start - 4096) : start].rstrip(byte)):
            start = max(0, start - 4096)
        start = max(0, start - 4096) + len(before) if start else 0
        run = re.compile(re.escape(byte) + b"*").match(self.data, pos)
        bisect.insort(self._filled, range(start, run.end() if run else pos), key=_start)

    def is_rough(self, pos: int) -> bool:
        """Whether other data has overwritten the start of a tag, and so perhaps the end of the value before it."""
        is_length = pos > self.size - 4 or self.name_end(pos) is not None or not self.data[pos + 1]
        return not is_length and not self.hole_in(pos, pos + 1)

    def _is_at(self, tag: Tag, pos: int) -> bool:
        if tag.is_bool:
            return self.data.startswith((tag.blank, tag.true), pos)
        size_end = pos + len(tag.head) + 4
        return self.data.startswith(tag.head, pos) and self.data.startswith(tag.tail, size_end)

    def _parse(self, pos: int) -> Tag | None:
        """With its size taken as zero, since a tag with only that damaged is still of use."""
        stored = bytearray(self.data[pos : pos + _LONGEST_TAG])
        try:
            ar = Reader(bytes(stored), self.reader.versions)
            ar.name(), ar.name()
            unread = int(ar.versions.complete_type_names)
            while unread:
                unread += ar.count() - 1
                if unread:
                    ar.name()
            stored[ar.pos : ar.pos + 4] = bytes(len(stored[ar.pos : ar.pos + 4]))
            if not (parsed := read_tag(Reader(bytes(stored), ar.versions))):
                return None
            fields, _, truth = parsed
            is_text = fields.name.isprintable() and fields.spelling is not Spelling.NARROW
            if (
                not is_text
                or fields.slot > _LARGEST_SLOT
                or not all(one.name and one.name.isprintable() for one in fields.type.params)
            ):
                return None
            tag = self._layout.tag(fields)
            return tag if stored.startswith(tag.with_bool(truth) if tag.is_bool else tag.blank) else None
        except Error:
            return None

    def _search(self, pos: int) -> int:
        for match in self._anchor.finditer(self.data, pos):
            if match[0] == self.none:
                return match.start()
            for size in range(2, min(2 * LONGEST_NAME, match.start() - pos - 3)):
                start = match.start() - size - 4
                if self.name_end(start) == match.start() and self.tag_at(start):
                    return start
            pos = match.end()
        return max(pos, self.size)


def _overlap(holes: list[range], start: int, end: int) -> range | None:
    index = bisect.bisect_right(holes, start, key=lambda hole: hole.stop)
    return holes[index] if index < len(holes) and holes[index].start < end and start < end else None
