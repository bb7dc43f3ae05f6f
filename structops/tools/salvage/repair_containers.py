"""Rebuilding a damaged array, set or map from the elements that were found in it."""

from __future__ import annotations

import re

from archives.numbers import I32
from structops.core.paths import value_step
from structops.kinds.arrays import ByteArrayKind, InnerTagArrayKind
from structops.kinds.sets import SetKind
from structops.tools.salvage.find_elements import ElementFinder, Entry, Head, Span, width_of

# Containers of only these always decode, unless they are damaged.
_PLAIN = re.compile(r"(Str|Name|Enum|Bool|Byte|Float|Double|U?Int\d*)Property")


class ContainerRepairer(ElementFinder):
    def repair(self) -> bytes | None:
        scan, span, kind = self._scan, self._span, self.reading()
        head = kind and self._head(kind)
        if span.is_framed and not self._is_proven and not scan.hole_in(span.start, span.end):
            is_plain = all(_PLAIN.fullmatch(part.type.name) for part in self._kind.parts)
            if not is_plain and not self._repairer.shows_damage(head.first if head else span.start, span.end):
                return self._repairer.keep(span)
        if not kind or not head:
            return None
        self._kind = kind
        if isinstance(kind, ByteArrayKind):
            parts, count = self._bytes(head)
        else:
            parts = self._elements(head, self._fixed(head) if width_of(kind) else self._varying(head))
            count = len(parts)
        if not count and (head.stated or not span.is_decoded):
            return None
        data = b"".join(parts)
        start = scan.data[span.start : head.count_offset] + I32.pack(count)
        if isinstance(kind, InnerTagArrayKind):
            start += kind.inner.head + I32.pack(len(data)) + kind.inner.tail
        return start + data

    def _elements(self, head: Head, entries: list[Entry]) -> list[bytes]:
        scan, span, repairer = self._scan, self._span, self._repairer
        gaps = sum(not entry.values for entry in entries)
        # If the count leaves one element for each gap, then all that is in a gap belongs to one.
        is_one_each = len(entries) == head.stated and span.is_exact
        unaccounted = max(gaps, head.stated - len(entries) + gaps) if head.stated <= span.end - head.first else gaps
        noun = "entries" if len(self._kind.parts) == 2 else "elements"
        parts: list[bytes] = []
        for entry in entries:
            start, end = entry.edges[0], entry.edges[-1]
            if repairer.progress:
                repairer.progress(start, scan.size)
            logged = len(self._log)
            is_exact = bool(entry.values) or is_one_each
            data = self._element(entry, len(parts), is_exact=is_exact)
            repairer.reached = max(repairer.reached, end)
            if data is not None:
                parts.append(data)
            if entry.values and data is not None:
                continue
            if entry.values:
                self._log.lose(span.path, start, end, f"1 of its {head.stated:,} {noun} is damaged", 1)
                continue
            gaps -= 1
            is_cut = end > scan.size
            if not is_cut:
                repairer.first_break = min(repairer.first_break, start if data is None else end)
            held = 1 if gaps else unaccounted
            unaccounted -= held
            lost = held - (data is not None)
            if data is not None and is_exact:
                continue
            reason = f"{lost:,} of its {head.stated:,} {noun} {'is' if lost == 1 else 'are'} lost"
            if data is not None:
                reason += f", and [{'#' * (noun == 'entries')}{len(parts) - 1}] is kept without its end"
                start = max(start, self._kept_until) if len(self._log) == logged else start
            self._log.lose(span.path, start, end, reason, lost)
        return parts

    def _element(self, entry: Entry, index: int, *, is_exact: bool) -> bytes | None:
        scan, kind, (start, *_, end) = self._scan, self._kind, entry.edges
        is_whole = bool(entry.values)
        if not kind.holds_tags:
            return scan.data[start:end] if is_whole else None
        value_start = entry.edges[-2] if is_whole else self._key_end(kind, start)
        if value_start is None or value_start >= end:
            return None
        # Part of a key would be another key.
        key_end = end if isinstance(kind, SetKind) else value_start
        if key_end > start:
            key = scan.skim(kind.parts[0], start, key_end)
            if not key or scan.is_missing(start, key_end) or (not is_whole and not scan.lands(value_start, end)):
                return None
            if isinstance(kind, SetKind):
                return scan.data[start:end] if is_whole else None
        step = f"[{index}]"
        if len(kind.parts) == 2:
            step = value_step(key[0] if key and isinstance(key[0], str) else None, index)
        if not kind.parts[-1].holds_tags:
            return scan.data[start:end] if is_whole else None
        span = Span(self._span.path + step, value_start, end, is_exact, is_whole, is_whole)
        data = self._repairer.value(kind.parts[-1], span)
        self._kept_until = value_start + len(data or scan.none) - len(scan.none)
        return None if data is None else scan.data[start:value_start] + data

    def _bytes(self, head: Head) -> tuple[list[bytes], int]:
        """Bytes mean what their position says, so only those before the damage are kept; or the properties in them."""
        scan, span = self._scan, self._span
        hole = scan.hole_in(head.first, self._limit)
        is_rough = span.end <= scan.size and not span.is_framed and scan.is_rough(span.end)
        is_overwritten = not span.is_decoded and span.end <= scan.size
        if scan.tag_at(head.first):
            data, end = self._repairer.properties(Span(span.path, head.first, span.end, False), span.path)
            tail = scan.data[end : self._limit] if end and not is_rough and not scan.hole_in(end, self._limit) else b""
            start = (end or head.first + len(data) - len(scan.none)) + len(tail)
            data = b"" if data == scan.none else data + tail
        else:
            start = head.first if is_overwritten else max(head.first, hole.start) if hole else self._limit
            if is_rough and scan.data[span.end - 1]:
                start = head.first
            data = scan.data[head.first : start]
        self._repairer.reached = max(self._repairer.reached, span.end)
        if data and start < span.end:
            lost = span.end - start
            self._log.lose(span.path, start, span.end, f"the last {lost:,} of its {head.stated:,} bytes are lost", lost)
        return [data], len(data)
