"""Rebuilding a damaged list of tagged properties from the bytes of those that are whole.

Nothing is encoded from values. Sound bytes are copied, and only sizes, counts and the `None` that ends a list are
written anew. A property that comes after damage is kept only if it can be shown which struct it belongs to.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from archives.errors import DecodeError, member_step, quote
from archives.numbers import I32
from archives.save_header import USUAL_END
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.core.tagged_struct import TaggedStruct
from structops.core.tags.guessing import read_property
from structops.core.tags.tag import tag_step
from structops.core.type_name import struct_type
from structops.engine.instanced import InstancedStructKind
from structops.kinds.containers import ContainerKind
from structops.kinds.optional import OptionalKind
from structops.saves.preamble import TYPE_NAME, short_text
from structops.tools.salvage.find_elements import Span
from structops.tools.salvage.repair_containers import ContainerRepairer
from structops.tools.salvage.report import Damage, DamageLog, Trust, judge
from structops.tools.salvage.scan import DamageScan, FoundTag, TagRun

# Values of these types always decode, unless they are damaged.
_PLAIN = re.compile(r"(Str|Name|Enum|\w*Delegate)Property")
_NAMES_SHOWN = 3
# The end of an array's tag, and a count of one.
_INNER_TAG_AFTER = re.compile(rb"y\0\0\x01\0\0\0\Z")
# A game's own struct may well hold a few zero vectors.
_LONG_FILLER = re.compile(rb"\0{128}|\xff{128}")


class Repaired(NamedTuple):
    """A list of properties with its `None`, and the offset after that `None` if it was found."""

    data: bytes
    end: int | None


class StructRepairer:
    def __init__(self, scan: DamageScan, progress: Callable[[int, int], None] | None = None) -> None:
        self.scan, self.log, self.progress = scan, DamageLog(), progress
        # Where the first value starts that is seen to be damaged, and where the one starts that is cut off.
        self.first_break = self.cut_value = scan.size
        self.is_cut = False
        # How far the payload has been dealt with, which is where a value with no sound size is taken to end.
        self.reached = 0
        # A map of two unnamed structs has hundreds of readings, so only so many maps get to try them all.
        self.readings_left = 20_000 + scan.size // 16
        self._depth = 0
        # For each property's name, the structs that it has been seen in.
        self._owners: dict[str, set[str]] = {}
        self._tagged_structs: set[str] = set()

    def properties(self, span: Span, owner: str, *, is_root: bool = False) -> Repaired:
        """The list that starts a span. Unless the span is exact or the root, it is given up at the first break."""
        scan, pos, limit = self.scan, span.start, min(span.end, self.scan.size)
        parts, names = list[bytes](), list[str]()
        while not scan.data.startswith(scan.none, pos, limit):
            found = scan.tag_at(pos)
            if found and found.start <= limit:
                self._owners.setdefault(found.tag.name, set()).add(owner)
                data, pos = self._property(found, span, is_root=is_root)
                parts.append(data)
                names.append(found.tag.name)
                continue
            # With no room for a tag, only the end mark is lost.
            if is_root or span.end - pos > len(scan.none):
                self.log.breaks.setdefault(span.path, []).append(frozenset(names))
            if (resumed := self._resume(pos, span, owner, is_root=is_root)) is not None:
                pos = resumed
            else:
                self.reached = max(self.reached, pos)
                return Repaired(b"".join(parts) + scan.none, None)
        self.reached = max(self.reached, pos + len(scan.none))
        return Repaired(b"".join(parts) + scan.none, pos + len(scan.none))

    def value(self, kind: Kind[Any], span: Span) -> bytes | None:
        """What can be kept of a value that holds others, or None for nothing."""
        scan = self.scan
        if self._depth >= scan.reader.limits.depth:
            return self.keep(span) if span.is_framed and not scan.hole_in(span.start, span.end) else None
        self._depth += 1
        try:
            if isinstance(kind, OptionalKind | InstancedStructKind):
                return self._holder(kind, span)
            if isinstance(kind, ContainerKind):
                return ContainerRepairer(self, kind, span).repair()
            return self._struct(kind, span) if kind.type.name == "StructProperty" else None
        finally:
            self._depth -= 1

    def keep(self, span: Span) -> bytes:
        """Bytes that cannot be decoded, and show no sign of damage."""
        reason = "it is kept as bytes that cannot be decoded, which may be the game's own"
        self.log.undecoded.append(Damage(span.path.removeprefix("."), span.start, span.end - span.start, reason))
        return self.scan.data[span.start : span.end]

    def note_break(self, pos: int, since: int) -> None:
        """There is no sound tag at `pos`, so the bytes from `since` on are in doubt."""
        if self.scan.is_cut_at(pos):
            self.is_cut = True
            self.cut_value = min(self.cut_value, since)
        else:
            self.scan.note_filler(pos)
            self.first_break = min(self.first_break, since)

    def shows_damage(self, start: int, end: int) -> bool:
        """Whether bytes that do not decode have tags that break off, as no struct of a game's own would."""
        scan, pos = self.scan, start
        for run in scan.runs(start, end):
            is_filled = _LONG_FILLER.search(scan.data, pos, run.start)
            if not run.is_closed or TYPE_NAME.search(scan.data, pos, run.start) or is_filled:
                return True
            pos = run.end
        return bool(TYPE_NAME.search(scan.data, pos, end))

    def _property(self, found: FoundTag, parent: Span, *, is_root: bool) -> tuple[bytes, int]:
        """Its bytes, or none, and where to go on."""
        scan, (tag, pos, start, end) = self.scan, found
        path, limit = parent.path + tag_step(tag), min(parent.end, scan.size)
        is_framed = scan.lands(end, limit) and not (tag.is_bool and end > start)
        kind, value = self._decoded(found, limit)
        find_end = self._end_despite_landing if is_framed else self._true_end
        if type(value) is Opaque and (true_end := find_end(found, self._refined(found, limit), limit)) is not None:
            self.log.repair(path, pos, f"its size was given as {end - start:,} bytes, and is {true_end - start:,}")
            self.first_break = min(self.first_break, pos)
            end, is_framed = true_end, True
            kind, value = self._decoded(found._replace(end=end), limit)
        is_decoded, logged = type(value) is not Opaque, len(self.log)
        # A size that overruns a parent which is itself all there can only be wrong.
        is_sized = end <= parent.end or is_root
        span = Span(path, start, end if is_sized else parent.end, is_sized, is_framed, is_decoded)
        if not is_framed and (is_sized or parent.end >= scan.size):
            has_tags = scan.next_anchor(start, min(end, limit)) is not None
            self.note_break(end, end if has_tags else pos)
            span = span._replace(is_framed=end <= limit and scan.is_cut_at(end))

        data, reason = None, "it is cut off" if end > scan.size else "it is damaged"
        if is_decoded and not kind.holds_tags and not (isinstance(kind, ContainerKind) and self._is_touched(span)):
            trust = self._judge(found, value, span)
            data, reason = (None, trust.value) if trust is Trust.LOST else (scan.data[start:end], reason)
        elif is_decoded and kind.holds_nothing(value):
            data = scan.data[start:end]
        elif kind.holds_tags or isinstance(kind, ContainerKind) or kind.type.name == "StructProperty":
            data = self.value(kind, span)
        elif is_framed and not _PLAIN.fullmatch(kind.type.name) and not scan.hole_in(start, end):
            data = self.keep(span)
        if data is None:
            self.first_break = min(self.first_break, pos if end <= scan.size else scan.size)
            # A long value that holds no others is likelier to have a wrong size, so the search goes on inside it.
            is_long = not kind.holds_tags and not isinstance(kind, ContainerKind) and scan.next_anchor(start, limit)
            is_believed = is_decoded or is_framed or (is_sized and not is_long)
            end = span.end if is_believed else max(start, self.reached)
            self.log.lose(path, pos, end, reason)
            return b"", end
        if len(self.log) == logged and data != scan.data[start:end]:
            self.log.repair(path, start, "a count, a size or the end mark in it was wrong or missing")
        size_offset = pos + len(tag.head)
        stored = scan.data[pos:size_offset] + I32.pack(len(data)) + scan.data[size_offset + 4 : start] + data
        return stored, span.end if is_sized else max(start, self.reached)

    def _decoded(self, found: FoundTag, limit: int) -> tuple[Kind[Any], Any]:
        """The kind that its value turns out to have, and that value as far as a skim decodes it."""
        tag, _, start, end = found
        if tag.is_bool:
            return tag.kind, not self.scan.data.startswith(tag.blank, found.pos) if end == start else Opaque(b"")
        if end > limit or not self.scan.spend(0 if self.scan.lands(end, limit) else end - start):
            return self._refined(found, limit), Opaque(b"")
        tag, value = read_property(tag, self.scan.window(start, end))
        return tag.kind, value

    def _refined(self, found: FoundTag, limit: int) -> Kind[Any]:
        try:
            return found.tag.kind.refine(self.scan.window(found.start, limit))
        except DecodeError:
            return found.tag.kind

    def _end_despite_landing(self, found: FoundTag, kind: Kind[Any], limit: int) -> int | None:
        """A wrong size may lead to a tag all the same: one inside the value, or a later one of its own list."""
        scan = self.scan
        read = scan.skim(kind, found.start, limit)
        if not read or read[1] == found.end or not scan.lands(read[1], limit):
            return None
        run = scan.run_from(read[1], found.end)
        return read[1] if read[1] > found.end or (not run.is_closed and run.end == found.end) else None

    def _true_end(self, found: FoundTag, kind: Kind[Any], limit: int) -> int | None:
        """Where a value ends if only its size is damaged."""
        scan, start = self.scan, found.start
        ends = [start] if found.tag.is_bool else []
        if not ends and (read := scan.skim(kind, start, limit)):
            ends.append(read[1])
        elif isinstance(kind, ContainerKind) and not isinstance(kind, OptionalKind):
            reading = ContainerRepairer(self, kind, Span("", start, limit, False)).reading()
            if reading and any(isinstance(part, TaggedStruct) for part in reading.parts):
                ends += [read[1]] if (read := scan.skim(reading, start, limit)) else []
            elif (anchor := scan.next_anchor(start, limit)) is not None:
                is_value = type(self._decoded(found._replace(end=anchor), limit)[1]) is not Opaque
                ends += [anchor] if is_value else []
        elif found.end > limit and not scan.tag_at(start) and scan.data.endswith(USUAL_END):
            # Nothing says how long a game's own struct is, but for the rest of its parent fitting after it.
            anchor = scan.next_anchor(start, limit) if kind.type.name == "StructProperty" else None
            if anchor is not None and scan.run_from(anchor, limit).end in (limit, scan.size - 4):
                ends.append(anchor)
        # Zeros that cover both a size and its value would pass for a value of zero.
        is_blank = found.end == start and not any(scan.data[start : max(ends, default=start)])
        return next((end for end in ends if scan.lands(end, limit) and not is_blank), None)

    def _is_touched(self, span: Span) -> bool:
        is_rough = not span.is_framed and self.scan.is_rough(span.end)
        return is_rough or self.scan.hole_in(span.start, span.end) is not None

    def _judge(self, found: FoundTag, value: Any, span: Span) -> Trust:
        if found.tag.is_bool:
            return Trust.LOST if not value and self.scan.hole_in(span.start - 1, span.start) else Trust.SOUND
        trust = judge(self.scan, value, span.start, span.end, is_last=not span.is_framed)
        if trust is Trust.DOUBTFUL:
            self.log.doubt(span.path, span.start, span.end, trust.value)
        return trust

    def _struct(self, kind: Kind[Any], span: Span) -> bytes | None:
        scan, owner = self.scan, str(kind.type)
        if span.is_decoded and span.is_framed:
            self._tagged_structs.add(owner)
        elif span.is_framed and not scan.hole_in(span.start, span.end):
            is_known = owner in self._tagged_structs and not scan.run_from(span.start, span.end).is_closed
            if not is_known and not self.shows_damage(span.start, span.end):
                return self.keep(span)
        if scan.next_anchor(span.start, span.end) is None:
            return None
        data, end = self.properties(span, owner)
        if end is not None and span.is_exact and end < span.end:
            if span.is_framed and not scan.hole_in(end, span.end):
                return data + scan.data[end : span.end]
            self.log.lose(span.path, end, span.end, "the struct's own bytes after its properties are damaged")
        return data if data != scan.none or end == span.start + len(data) else None

    def _holder(self, kind: OptionalKind | InstancedStructKind, span: Span) -> bytes | None:
        """A value that is a short head and then another."""
        scan, ar = self.scan, self.scan.window(span.start, span.end)
        is_whole = span.is_framed and not scan.hole_in(span.start, span.end)
        try:
            if isinstance(kind, OptionalKind):
                inner, path, end = kind.inner, span.path, span.end
                ar.boolean()
            else:
                if ar.versions.instanced_struct_header:
                    ar.raw(5 if ar.data.startswith(b"\xab" * 4, ar.pos) else 1)
                package, _, name = ar.reference().rpartition(".")
                inner, path = kind.site.kind(struct_type(name or "None", package)), f"{span.path}.Value"
                end = min(ar.u32() + ar.pos, span.end)
        except DecodeError:
            return self.keep(span) if is_whole else None
        if is_whole and (end != span.end or scan.next_anchor(ar.pos, end) is None):
            return scan.data[span.start : span.end]
        is_decoded = (read := scan.skim(inner, ar.pos, end)) is not None and read[1] == end
        if is_whole and is_decoded and not inner.holds_tags:
            return scan.data[span.start : span.end]
        if (data := self.value(inner, Span(path, ar.pos, end, True, span.is_framed, is_decoded))) is None:
            return None
        head = scan.data[span.start : ar.pos]
        return (head if isinstance(kind, OptionalKind) else head[:-4] + I32.pack(len(data))) + data

    def _resume(self, pos: int, span: Span, owner: str, *, is_root: bool) -> int | None:
        """Report a break in a list, and give the offset at which that same list goes on."""
        scan, limit = self.scan, min(span.end, self.scan.size)
        if pos < span.end or is_root:
            self.note_break(pos, pos)
        resumed, strays = None, list[str]()
        for run in scan.runs(pos + 1, limit) if span.is_exact or is_root else ():
            if self._belongs(run, span, owner, is_root=is_root):
                resumed = self._past_inner_tag(run.start, pos, limit)
                break
            strays += run.names
        if not span.is_exact and not is_root:
            return None  # Its container reports the rest.
        end = resumed if resumed is not None else max(pos, span.end)
        if resumed is None and not is_root and end - pos <= len(scan.none):
            return None
        is_cut = resumed is None and scan.is_cut_at(pos)
        name = short_text(scan.data, pos)
        path = span.path
        if name and name[0].isprintable() and name[0] != "None" and not scan.is_missing(pos, name[1]):
            path += member_step(name[0])
            reason = f"its tag is {'cut off' if is_cut else 'damaged'}, and it is lost with any properties that follow"
            reason += "" if resumed is None else " in these bytes"
        else:
            reason = "any further properties are cut off" if is_cut else "the properties in these bytes are damaged"
        if strays:
            shown = ", ".join(map(quote, strays[:_NAMES_SHOWN])) + (", ..." if len(strays) > _NAMES_SHOWN else "")
            reason += f"; of what they held, {len(strays):,} whose owner is not known cannot be placed ({shown})"
        self.log.lose(path, pos, end, reason)
        return resumed

    def _past_inner_tag(self, pos: int, break_start: int, limit: int) -> int:
        """The tag that names an array's struct looks just like a property, once the array's own tag is gone."""
        scan, found = self.scan, self.scan.tag_at(pos)
        if not (found and scan.reader.versions.array_inner_tag and found.tag.type.name == "StructProperty"):
            return pos
        is_named_twice = scan.data.find(scan.data[pos : scan.name_end(pos)], break_start, pos) >= 0
        is_counted = _INNER_TAG_AFTER.search(scan.data, max(break_start, pos - 8), pos)
        is_inner = is_named_twice or is_counted or type(self._decoded(found, limit)[1]) is Opaque
        return found.end if is_inner and scan.lands(found.end, limit) else pos

    def _belongs(self, run: TagRun, span: Span, owner: str, *, is_root: bool) -> bool:
        scan = self.scan
        if run.is_closed and not is_root:
            return run.end == span.end
        if run.is_closed:
            is_trailer = scan.data[run.end : run.end + 4] in (b"\1\0\0\0", bytes(min(4, scan.size - run.end)))
            return is_trailer and scan.next_anchor(run.end, scan.size) is None
        # More damage follows, so only the names can say whose these are.
        owners = [self._owners.get(name, set()) for name in run.names]
        if all(owner in seen for seen in owners):
            return True
        if any(owners) or not is_root:
            return False
        reason = "it lies between two faults, so it may belong inside a property that is lost"
        self.log.doubt(span.path + member_step(run.names[0]), run.start, run.end, reason)
        return True
