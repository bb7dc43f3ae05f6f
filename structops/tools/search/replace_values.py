"""One pass of `replace` over one file's values, which changes them in place."""

import contextlib
import itertools
import operator
import re
from collections.abc import Iterable
from typing import Any

from archives.errors import EncodeError, within
from archives.guid import Guid
from structops.core.bag import Bag, shape_of, stored_values, tagged_values
from structops.core.frozen import freeze
from structops.core.kind import Child, Kind
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.paths import parse_path
from structops.documents.base import Document, IdRules
from structops.kinds.containers import REMOVED, keep_repeats
from structops.kinds.embedded import TAIL, Embedded, UnpackBudget
from structops.kinds.keyed_base import Keyed, key_kind_of, kind_of_keyed, replace_entries, stored_entries
from structops.kinds.maps import Map
from structops.kinds.variants import Selector
from structops.tools.patterns import Filters, Pattern
from structops.tools.search.find import Match
from structops.tools.search.prefilter import ANYWHERE, Candidates, Prefilter
from structops.tools.search.replacers import ByteMatch, Replacer
from structops.tools.walk import (
    RECORD,
    area_step,
    holds_only_numbers,
    is_sequence,
    label,
    located,
    refuse_collisions,
    searched_areas,
    settled,
    split,
    tag_keys,
    value_step,
)

_OFFSET = re.compile(r"@([0-9]{1,12})\Z")
_offset = operator.attrgetter("offset")
_NUMBERS = (int, float, bool)


class ByteTarget:
    """`PATTERN` or `PATTERN@OFFSET`: undecoded bytes in which matches are to be changed."""

    def __init__(self, text: str) -> None:
        offset = _OFFSET.search(text)
        self.text = text
        self.pattern = Pattern(text[: offset.start()] if offset else text)
        self.offset = int(offset[1]) if offset else None
        self.is_used = False


class ValueReplacer:
    """Each match is kept with its general path, which has `[*]` for every index and key."""

    def __init__(self, replacer: Replacer, targets: Iterable[ByteTarget]) -> None:
        self._replacer, self._targets = replacer, list(targets)
        self.changed: list[tuple[str, Match]] = []
        self.left: list[tuple[str, Match]] = []
        # Text that would have matched as a name.
        self.strings: list[tuple[str, Match]] = []
        # Values that a game's profile says must stay.
        self.kept: list[tuple[str, Match]] = []
        # Whether it is a GUID in a file that a game's profile has read.
        self.is_move = False
        # Why the opaque values that matches are left in were not decoded.
        self.reasons: list[str] = []
        # Whether a ByteTarget could change any match that is left.
        self.has_changeable_bytes = False
        self._budget = UnpackBudget()

    def run(self, document: Document, node: Node) -> "ValueReplacer":
        self._document = document
        rules = None if self._replacer.guid is None else document.id_rules(self._replacer.guid)
        self._keeps, self._explained = rules or IdRules(None, ())
        self.is_move = rules is not None
        # A filter asks what a value was, and not what it has been replaced with.
        self._filters = Filters(document.copy()) if any(one.pattern.has_filter for one in self._targets) else None
        sorts = [str] if self._replacer.guid is None else [str, Guid]
        self._prefilter = Prefilter(None, self._is_noted, sorts, self._replacer.needles)
        self._visit(*node, node.steps)
        return self

    def _is_noted(self, kind: Kind[Any], value: Any) -> bool:
        return self._replacer.in_value(kind, value) is not None or self._replacer.is_not_a_name(value)

    def _visit(self, kind: Kind[Any], value: Any, steps: str, general: str, candidates: Candidates = ANYWHERE) -> Any:
        """The value to store in this one's place, which is itself if it has not changed or has changed in place."""
        if type(value) in _NUMBERS:
            return value
        inner, held = settled(kind, value)
        before = len(self.changed)
        if type(held) is Opaque:
            left = len(self.left)
            data = self._bytes(held.data, steps, general)
            self.reasons += [held.reason] * (len(self.left) > left)
            return value if data is None else Opaque(data, held.reason, held.offset)
        if isinstance(held, bytes | bytearray):
            if embedded := self._budget.embedded(inner, held, steps):
                self._inside(*embedded, steps, general)
                data = embedded[1].encode() if len(self.changed) > before else None
            else:
                data = self._bytes(held, steps, general)
            return value if data is None else bytearray(data)
        if holds_only_numbers(inner, held):
            return value
        bag, parts = split(inner, held)
        if parts is None:
            return self._single(inner, value, steps, general)
        if self._keeps and self._is_kept(held, steps, general):
            return value
        if isinstance(held, Keyed):
            self._keyed(inner, held, steps, general, candidates)
        else:
            if bag is not None:
                self._properties(bag, steps, general, candidates)
            self._parts(Node(inner, held, steps), list(parts), general, candidates)
        for area in searched_areas(self._document, inner, held):
            if area.name in self._explained and not steps:
                continue
            step = area_step(area.name)
            data = self._bytes(area.data, steps + step, general + step, is_fixed=area.store is None)
            if data is not None and area.store:
                area.store(data)
        return value if held is value or len(self.changed) == before else kind.check(held)

    def _inside(self, kind: Kind[Any], embedded: Embedded, steps: str, general: str) -> None:
        lists = self.changed, self.left, self.strings, self.kept
        starts = list(map(len, lists))
        if not self._is_kept(embedded.value, steps, general):
            self._visit(kind, embedded, steps, general)
        if embedded.layout:
            self._use_targets(embedded, steps)
        elif embedded.may_hide_bytes:
            noted = (match for found, start in zip(lists, starts, strict=True) for _, match in found[start:])
            if len(offsets := self._offsets(embedded.data)) > sum(len(match.offsets) or 1 for match in noted):
                step = area_step(RECORD)
                self.left.append(_noted(steps + step, general + step, embedded.data, offsets))

    def _use_targets(self, embedded: Embedded, steps: str) -> None:
        """A pattern for bytes that a profile has explained is no mistake, though there is nothing left for it to do."""
        for target in self._targets:
            if not target.is_used and target.pattern.matches(*located(f"{steps}.{TAIL}"), filters=self._filters):
                target.is_used = bool(self._offsets(embedded.data))

    def _is_kept(self, struct: Any, steps: str, general: str) -> bool:
        if not self._keeps or not isinstance(struct, Bag | dict) or not self._keeps(struct):
            return False
        names = [name for name, item in struct.items() if type(item) is Guid and item == self._replacer.guid]
        self.kept += [_noted(f"{steps}.{name}", f"{general}.{name}", struct[name]) for name in names]
        return bool(names)

    def _single(self, kind: Kind[Any], value: Any, steps: str, general: str) -> Any:
        new = self._replacer.in_value(kind, value)
        if new is None and self._replacer.is_not_a_name(value):
            self.strings.append(_noted(steps, general, value))
        if new is None or new == value or isinstance(kind, Selector):
            return value
        if self._replacer.is_doubtful(value) and not self._chosen(steps, [ByteMatch(0, 0, b"")]):
            self.has_changeable_bytes = True
            self.left.append(_noted(steps, general, value))
            return value
        self.changed.append(_noted(steps, general, value))
        with _at(steps):
            return kind.check(new)

    def _properties(self, bag: Bag, steps: str, general: str, candidates: Candidates) -> None:
        entries = tagged_values(bag)
        for position, (step, (tag, value)) in enumerate(zip(tag_keys(shape_of(bag)).values(), entries, strict=True)):
            if (below := self._prefilter.below(candidates, position, tag.kind, value)) is not None:
                stored_values(bag)[position] = self._visit(tag.kind, value, steps + step, general + step, below)

    def _parts(self, holder: Node, parts: list[Child], general: str, candidates: Candidates) -> None:
        is_array = bool(parts) and is_sequence(holder)
        for position, (step, kind, value) in enumerate(parts):
            if (below := self._prefilter.below(candidates, position, kind, value)) is None:
                continue
            new = self._visit(kind, value, holder.steps + step, general + ("[*]" if is_array else step), below)
            if new is not value:
                with _at(holder.steps + step):
                    *way, last = parse_path(step)
                    owner = holder.find(way)
                    owner.kind.put(owner.value, last, new)

    def _keyed(self, kind: Kind[Any], keyed: Keyed, steps: str, general: str, candidates: Candidates) -> None:
        key_kind, side = key_kind_of(keyed), ".key" if isinstance(keyed, Map) else ""
        old_keys, values = list(keyed), list(stored_entries(keyed).values())
        keys, at_start = list(old_keys), len(self.changed)
        for position, key in enumerate(old_keys):
            if self._prefilter.below(candidates, 2 * position, key_kind, key) is not None:
                before, step = len(self.changed), f"[#{position}].key" if side else f"[{position}]"
                new = self._visit(key_kind, key_kind.check(key), steps + step, f"{general}[*]{side}")
                keys[position] = freeze(new) if len(self.changed) > before else key
            if isinstance(keyed, Map):
                item_kind, item = kind_of_keyed(keyed).value, values[position]
                if (below := self._prefilter.below(candidates, 2 * position + 1, item_kind, item)) is not None:
                    step = value_step(keyed, key, position)
                    values[position] = self._visit(item_kind, item, steps + step, f"{general}[*]", below)
        if len(self.changed) > at_start:
            with _at(steps):
                refuse_collisions(key_kind, old_keys, keys)
            replace_entries(keyed, keep_repeats(keys, values))
        if keyed.removed:
            removed = [key_kind.check(key) for key in keyed.removed]
            each = f"{general}.{REMOVED}[*]"
            keyed.removed = [
                self._visit(key_kind, key, f"{steps}.{REMOVED}[{at}]", each) for at, key in enumerate(removed)
            ]

    def _bytes(self, data: bytes | bytearray, steps: str, general: str, *, is_fixed: bool = False) -> bytes | None:
        """The new bytes, if any match is chosen."""
        if not data or not (offsets := self._offsets(data)):
            return None
        # A run of zeros can match at every byte, so no ByteMatch is kept unless it may be changed.
        possible = (match for match in self._replacer.in_bytes(data) if match.new is not None and not is_fixed)
        is_meant = any(target.pattern.matches(*located(steps), filters=self._filters) for target in self._targets)
        matches = sorted(possible, key=_offset) if is_meant else list(itertools.islice(possible, 1))
        chosen = self._chosen(steps, matches)
        self.has_changeable_bytes |= len(matches) > len(chosen)
        taken = set(map(_offset, chosen))
        for found, some in ((self.changed, sorted(taken)), (self.left, [at for at in offsets if at not in taken])):
            if some:
                found.append(_noted(steps, general, bytes(data), tuple(some)))
        with _at(steps):
            return _overwritten(data, chosen) if chosen else None

    def _offsets(self, data: bytes | bytearray) -> tuple[int, ...]:
        return tuple(at for at, _ in itertools.groupby(sorted(map(_offset, self._replacer.in_bytes(data)))))

    def _chosen(self, steps: str, matches: list[ByteMatch]) -> list[ByteMatch]:
        offsets: set[int] = set()
        for target in self._targets:
            if target.pattern.matches(*located(steps), filters=self._filters):
                fitting = {match.offset for match in matches if target.offset in (None, match.offset)}
                target.is_used |= bool(fitting)
                offsets |= fitting
        return [match for match in matches if match.offset in offsets]


def _noted(steps: str, general: str, value: Any, offsets: tuple[int, ...] = ()) -> tuple[str, Match]:
    path, area = located(steps)
    return label(*located(general)), Match(path, value, offsets, area)


def _at(steps: str) -> contextlib.AbstractContextManager[None]:
    return within(label(*located(steps)))


def _overwritten(data: bytes | bytearray, matches: list[ByteMatch]) -> bytes:
    for first, second in itertools.pairwise(matches):
        if first.offset + first.size > second.offset:
            cause = f"the matches at offsets {first.offset} and {second.offset} overlap, so at most one is meant"
            raise EncodeError(cause, hint="choose it with PATTERN@OFFSET")
    result = bytearray(data)
    for offset, size, new in matches:
        if new is None or len(new) != size:
            cause = (
                f"the new text does not take the {size} bytes of the old at offset {offset} of these undecoded bytes"
            )
            raise EncodeError(cause, hint="a hint can give them a layout")
        result[offset : offset + size] = new
    return bytes(result)
