"""The one tag loop (UStruct::SerializeTaggedProperties), loading: tagged values, ended by the name `None`.

A fault in a value is contained by its tag's size, and leaves that value opaque. A fault in a tag ends the list.
This module may be compiled; tag_reader.pxd has its C types.
"""

import struct
from typing import Any

from archives.archive import as_string
from archives.errors import DecodeError
from archives.guid import ZERO_GUID, Guid
from archives.memory import Reader
from archives.numbers import I32
from structops.core.bag import Bag
from structops.core.bag_base import BagBase
from structops.core.catalog import StructInfo
from structops.core.kind import Kind
from structops.core.odd_true import OddTrue
from structops.core.shape import Shape
from structops.core.tags import fast_paths
from structops.core.tags.format import read_tag
from structops.core.tags.guessing import SKIM, Deferred, check_end, read_property, try_alternatives
from structops.core.tags.lazy import UnreadBag, UnreadElements
from structops.core.tags.prediction import PredictedTag, TagTrie
from structops.core.tags.tag import Tag, tag_step

_STRUCT, _GUID, _BYTES = fast_paths.STRUCT, fast_paths.GUID, fast_paths.BYTES
_NUMBER, _TEXT, _RECORD = fast_paths.NUMBER, fast_paths.TEXT, fast_paths.RECORD
_MAP, _STRUCTS = fast_paths.MAP, fast_paths.STRUCTS
_BOOL, _END = fast_paths.BOOL, fast_paths.END
_new: Any = BagBase.__new__
_unpack_size = I32.layout.unpack_from
_pack_size, _unpack_counts = I32.layout.pack, struct.Struct("<ii").unpack_from
_ZEROS = bytes(ZERO_GUID)
_EMPTY_MAP = bytes(8)
_NO_ENTRIES: tuple[list[Any], list[Any]] = ([], [])
# Tags are filed under their first bytes. Every tag has at least this many.
_KEY_SIZE, _MOST_ALIKE = 16, 8


def read_tagged(ar: Reader, layout: StructInfo) -> tuple[Shape, list[Any]]:
    bag = read_bag(ar, layout)
    return bag._shape, bag._values


def read_bag(ar: Reader, layout: StructInfo) -> Bag:
    loop, bag = _Loop(ar), _new(Bag)
    try:
        ar.pos = loop.members(bag, layout.trail, ar.pos, loop.end, loop.depth)
    finally:
        loop.leave()
    return bag  # type: ignore[no-any-return]


def read_elements(
    ar: Reader, count: int, key: Kind[Any] | None, value: Kind[Any], keys: list[Any], values: list[Any]
) -> None:
    """Append an array's elements to `values`, or with a `key` a map's entries. After an error they show its place."""
    loop = _Loop(ar)
    try:
        ar.pos = loop.elements(count, key, value, keys, values, ar.pos, loop.end, loop.depth)
    finally:
        loop.leave()


class _Loop:
    """Keeps the position and the depth to itself, and gives them to the reader only when a kind is to use it."""

    __slots__ = ("ar", "data", "deepest", "defer_over", "depth", "end", "has_plain_text")

    def __init__(self, ar: Reader) -> None:
        self.ar = ar
        self.data = ar.data
        self.end = ar.end
        self.depth = ar.depth
        self.deepest = ar.limits.depth
        self.defer_over = ar.defer_over
        self.has_plain_text = ar.names is as_string and ar.objects is as_string and ar.context is None

    def leave(self) -> None:
        self.ar.end = self.end
        self.ar.depth = self.depth

    def members(self, bag: Any, trail: TagTrie, pos: int, end: int, depth: int) -> int:
        """Fill a new bag from the tags at `pos`, and return where they end."""
        if depth >= self.deepest:
            self._reader_at(pos, end, depth).descend()
        data = self.data
        defer_over = self.defer_over
        values: list[Any] = []
        value: Any
        while True:
            guess = trail.guess
            if guess is None or not data.startswith(guess.stored, pos, end):
                guess = self._recognise(trail, pos, end)
            start = pos + guess.width
            shortcut = guess.shortcut
            if shortcut == _END:
                bag._shape = guess.value
                bag._values = values
                return start
            size = guess.size
            pos = start + size
            if pos > end:
                raise _runs_past(guess, start, end)

            if size > defer_over and shortcut != _BOOL:
                value = self._put_off(trail, guess, start, pos, depth + 1)
            elif shortcut == _STRUCT:
                value = _new(Bag)
                try:
                    stop = self.members(value, guess.inner, start, pos, depth + 1)
                    if stop != pos:
                        check_end(guess.tag.kind, start, stop, pos)
                except DecodeError as error:
                    trail = self._after_failure(values, trail, guess.tag, error, start, pos, depth + 1)
                    continue
            elif shortcut == _GUID:
                value = _guid(data[start:pos])
            elif shortcut == _BYTES and data.startswith(guess.value, start):
                value = bytearray(data[start + 4 : pos])
            elif shortcut == _BOOL:
                value = guess.value
            else:
                value = None
                if shortcut == _NUMBER:
                    value = guess.value(data, start)[0]
                    if value != value:
                        value = None
                elif shortcut == _TEXT:
                    if self.has_plain_text and data.startswith(guess.value, start) and data[pos - 1] == 0:
                        value = data[start + 4 : pos - 1].decode("latin-1")
                        if not value.isascii():
                            value = None
                elif shortcut == _RECORD:
                    numbers = guess.value(data, start)
                    total = sum(numbers)
                    if total == total:
                        value = guess.record(*numbers)
                if value is None:
                    trail = trail.after(self._through_kind(values, guess.tag, start, pos, depth + 1))
                    continue
            values.append(value)
            trail = guess.following

    def skip(self, trail: TagTrie, pos: int, end: int, depth: int) -> int:
        """Check the tags at `pos` as `members` does, but step over their values."""
        if depth >= self.deepest:
            self._reader_at(pos, end, depth).descend()
        data = self.data
        while True:
            guess = trail.guess
            if guess is None or not data.startswith(guess.stored, pos, end):
                guess = self._recognise(trail, pos, end)
            start = pos + guess.width
            if guess.shortcut == _END:
                return start
            pos = start + guess.size
            if pos > end:
                raise _runs_past(guess, start, end)
            trail = guess.following

    def elements(
        self, count: int, key: Any, value: Any, keys: list[Any], values: list[Any], pos: int, end: int, depth: int
    ) -> int:
        key_trail = None if key is None else self._trail_of(key)
        value_trail = self._trail_of(value)
        unread = None
        if value_trail is not None and end - pos > self.defer_over:
            unread = UnreadElements(self._reader_at(pos, end, depth), value.layout, read_bag)
        for _ in range(count):
            if key_trail is not None:
                pos = self._struct(keys, key, key_trail, None, pos, end, depth)
            elif key is not None:
                pos = self._untagged(keys, key, pos, end, depth)
            if value_trail is not None:
                pos = self._struct(values, value, value_trail, unread, pos, end, depth)
            else:
                pos = self._untagged(values, value, pos, end, depth)
        if unread is not None and self.defer_over != SKIM:
            value.layout.catalog.put_off(unread)
        return pos

    def _untagged(self, into: list[Any], kind: Any, pos: int, end: int, depth: int) -> int:
        data = self.data
        shortcut = kind.shortcut
        if shortcut == _GUID and pos + 16 <= end:
            into.append(_guid(data[pos : pos + 16]))
            return pos + 16
        if shortcut == _TEXT and self.has_plain_text and pos + 4 <= end:
            stop: int = pos + 4 + _unpack_size(data, pos)[0]
            if pos + 5 < stop <= end and data[stop - 1] == 0:
                value = data[pos + 4 : stop - 1].decode("latin-1")
                if value.isascii():
                    into.append(value)
                    return stop
        elif shortcut == _NUMBER and pos + kind.size <= end:
            number = kind.packing.unpack_from(data, pos)[0]
            if number == number:
                into.append(number)
                return pos + kind.size  # type: ignore[no-any-return]
        ar = self._reader_at(pos, end, depth)
        into.append(kind.read(ar))
        return ar.pos

    def _struct(self, into: list[Any], kind: Any, trail: TagTrie, unread: Any, pos: int, end: int, depth: int) -> int:
        try:
            if unread is None:
                bag = _new(Bag)
                stop = self.members(bag, trail, pos, end, depth)
            else:
                bag = _new(UnreadBag)
                stop = self.skip(trail, pos, end, depth)
                bag._unread = (unread, pos, stop)
                unread.starts.append(pos)
        except DecodeError as error:
            raise kind.explain(error, self._reader_at(pos, end, depth)) from None
        into.append(bag)
        return stop

    def _through_kind(self, values: list[Any], tag: Tag, start: int, stop: int, depth: int) -> Tag:
        """Append the value, and return its tag as the value has turned out."""
        if tag.shortcut == _MAP and stop - start == 8 and self.data.startswith(_EMPTY_MAP, start):
            values.append(tag.helper[2](_NO_ENTRIES, ()))
            return tag
        found = tag.last_read_as
        if found is not None and stop - start > 8:
            try:
                value = self._container(found, start, stop, depth)
            except DecodeError:
                value = None
            if value is not None:
                values.append(value)
                return found
            tag.last_read_as, tag.is_unsteady = None, True
        found, value = read_property(tag, self._reader_at(start, stop, depth))
        values.append(value)
        is_guess = found.shortcut == _MAP and found is not tag and found.kind is not tag.kind.proven
        if found.shortcut in (_MAP, _STRUCTS) and type(value) is found.usual_type and not (is_guess or tag.is_unsteady):
            tag.last_read_as = found if value else tag.last_read_as
        return found

    def _container(self, tag: Tag, start: int, stop: int, depth: int) -> Any:
        """None if it is not as usual."""
        data = self.data
        keys: list[Any] = []
        key, element, last = tag.helper
        count, second = _unpack_counts(data, start)
        if tag.shortcut == _MAP:
            count, start = -1 if count else second, start + 8
        elif last is None:
            start += 4
        elif start + 4 + len(last.blank) <= stop:
            inner = last.head + _pack_size(stop - start - 4 - len(last.blank)) + last.tail
            count, start = count if data.startswith(inner, start + 4) else -1, start + 4 + len(inner)
        else:
            return None
        if not 0 <= count <= stop - start or count > self.ar.limits.elements:
            return None
        values = keys if key is None else []
        if self.elements(count, key, element, keys, values, start, stop, depth) != stop:
            return None
        return values if key is None else last((keys, values), ())

    def _trail_of(self, kind: Any) -> TagTrie | None:
        return kind.layout.trail if kind.shortcut == _STRUCT and not self.ar.untagged else None

    def _reader_at(self, pos: int, end: int, depth: int) -> Reader:
        ar = self.ar
        ar.pos = pos
        ar.end = end
        ar.depth = depth
        return ar

    def _put_off(self, trail: TagTrie, guess: PredictedTag, start: int, stop: int, depth: int) -> Any:
        if self.defer_over == SKIM:
            return range(start, stop)
        return Deferred(trail.layout, guess.tag, self._reader_at(start, stop, depth).window(start, stop))

    def _after_failure(
        self, values: list[Any], trail: TagTrie, tag: Tag, error: DecodeError, start: int, stop: int, depth: int
    ) -> TagTrie:
        ar = self._reader_at(start, stop, depth)
        tag, value = try_alternatives(tag, tag.kind, ar, tag.kind.explain(error, ar))
        values.append(value)
        return trail.after(tag)

    def _recognise(self, trail: TagTrie, pos: int, end: int) -> PredictedTag:
        """The tag at `pos`: one that came here before, else one that the struct has elsewhere, else parsed."""
        data = self.data
        guess = trail.guess
        if guess is not None and trail.guesses is not None and pos + guess.width <= end:
            guess = trail.guesses.get(data[pos : pos + guess.width])
            if guess is not None:
                trail.guess = guess
                return guess
        end_of_tags = trail.layout.catalog.end_of_tags
        if data.startswith(end_of_tags, pos, end):
            return trail.expect(end_of_tags, None, 0, None)
        alike = trail.layout.alike
        key = data[pos : pos + _KEY_SIZE]
        for tag in alike.get(key, ()):
            if tag.is_bool:
                if data.startswith(tag.true, pos, end):
                    return trail.expect(tag.true, tag, 0, True)
                if data.startswith(tag.blank, pos, end):
                    return trail.expect(tag.blank, tag, 0, False)
            elif data.startswith(tag.head, pos, end) and data.startswith(tag.tail, pos + len(tag.head) + 4, end):
                size = _unpack_size(data, pos + len(tag.head))[0]
                if size >= 0:
                    return trail.expect(data[pos : pos + len(tag.blank)], tag, size, None)
        guess = _parse_tag(self._reader_at(pos, end, self.depth), trail)
        alike[key] = (guess.tag, *alike.get(key, ())[: _MOST_ALIKE - 1])
        return guess


def _parse_tag(ar: Reader, trail: TagTrie) -> PredictedTag:
    start = ar.pos
    parsed = read_tag(ar)
    if parsed:
        fields, size, truth = parsed
        tag = trail.layout.tag(fields)
        stored = tag.with_bool(truth) if tag.is_bool else tag.head + I32.pack(size) + tag.tail
        # Whatever is accepted must write back the same, so a tag that would not is refused.
        if stored == ar.data[start : ar.pos]:
            return trail.expect(stored, tag, size, OddTrue.or_bool(truth))
    raise DecodeError("the tag is not in a form that the engine writes", offset=start)


def _runs_past(guess: PredictedTag, start: int, end: int) -> DecodeError:
    cause = f"the tag gives {guess.size} bytes, {end - start} are left"
    return DecodeError(cause, offset=start).within(tag_step(guess.tag))


def _guid(stored: bytes) -> Any:
    if stored == _ZEROS:
        return ZERO_GUID
    guid = Guid.__new__(Guid)
    guid._stored = stored
    return guid
