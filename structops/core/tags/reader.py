"""The one tag loop (UStruct::SerializeTaggedProperties), loading.

- A struct is a list of tags (FPropertyTag), each followed by its value. The name `None` ends the list.
- A tag gives the property's name, type and static array index, and the value's size. A bool's value is in its tag.
- A value must take exactly that size. If it does not, `guessing.py` tries other readings, and last of all keeps the
  bytes as an Opaque. So a fault in a value never reaches the next tag.
- A fault in a tag fails the whole struct. A tag that would not be written back as the same bytes is such a fault.
- A lazy read decodes a large value only when it is first used.

`prediction.py`, `fast_paths.py` and `collector.py` only make this quicker. This module may be compiled; reader.pxd has
its C types.
"""

import struct
from collections.abc import Sequence
from typing import Any

from archives.archive import as_string
from archives.errors import DecodeError
from archives.guid import ZERO_GUID, Guid
from archives.memory import Reader
from archives.numbers import I32
from structops.core.bag import Bag, FrozenBag
from structops.core.bag_base import BagBase
from structops.core.catalog import StructInfo
from structops.core.frozen import UNCHANGING
from structops.core.kind import Kind
from structops.core.odd_true import OddTrue
from structops.core.shape import Shape
from structops.core.tags import fast_paths
from structops.core.tags.collector import hold_collector, release_collector
from structops.core.tags.format import TagFields, is_usual_name, read_tag
from structops.core.tags.guessing import SKIM, Deferred, check_end, read_property, try_alternatives
from structops.core.tags.lazy import UnreadBag, UnreadElements
from structops.core.tags.prediction import PredictedTag, TagTrie
from structops.core.tags.tag import Tag, tag_step

_STRUCT, _GUID, _BYTES = fast_paths.STRUCT, fast_paths.GUID, fast_paths.BYTES
_NUMBER, _TEXT, _RECORD = fast_paths.NUMBER, fast_paths.TEXT, fast_paths.RECORD
_MAP, _STRUCTS = fast_paths.MAP, fast_paths.STRUCTS
_BOOL, _END = fast_paths.BOOL, fast_paths.END
_new: Any = BagBase.__new__
_new_tuple = tuple.__new__
_unpack_size = I32.layout.unpack_from
_pack_size, _unpack_counts = I32.layout.pack, struct.Struct("<ii").unpack_from
_ZEROS = bytes(ZERO_GUID)
_EMPTY_MAP, _NO_TEXT = bytes(8), bytes(4)
_FEW_KEYS = 8
# Tags are filed under their first bytes. Every tag has at least this many.
_KEY_SIZE, _MOST_ALIKE = 16, 8
# And under the first bytes after their names. Declared classes keep one catalog for all files, so the keys are limited.
_TYPE_KEY_SIZE, _MOST_TYPE_KEYS, _MOST_TYPES_ALIKE = 8, 64, 16
# Fewer bytes than this make too few objects for the garbage collector to matter.
_LARGE = 1 << 18


def read_tagged(ar: Reader, layout: StructInfo) -> tuple[Shape, list[Any]]:
    bag = read_bag(ar, layout)
    return bag._shape, bag._values


def read_bag(ar: Reader, layout: StructInfo) -> Bag:
    loop, bag = _Loop(ar), _new(Bag)
    try:
        ar.pos = loop.members(bag, layout.trie, ar.pos, loop.end, loop.depth)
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


def new_map(cls: Any, kind: Any, removed: Sequence[Any]) -> Any:
    """A map whose two `_lists` are to be filled with keys and values. It indexes them when it is first used."""
    made = cls.__new__(cls)
    made._kind, made._key_kind, made._removed = kind, kind.key, removed
    # The garbage collector is a third quicker over a tree in which each owner is older than what it holds.
    lists = made._lists = []
    lists += [], []
    return made


def index_if_few(made: Any) -> Any:
    """To put off the index costs more than to make it, if the keys are few and need no freezing."""
    keys, values = made._lists
    if len(keys) <= _FEW_KEYS:
        entries = {}
        for position, key in enumerate(keys):
            if type(key) in UNCHANGING:
                entries[key] = values[position]
        if len(entries) == len(keys):
            made._entries, made._has_repeats, made._lists = entries, False, None
    return made


class _Loop:
    """Keeps the position and the depth to itself, and gives them to the reader only when a kind is to use it."""

    __slots__ = ("ar", "data", "deepest", "defer_over", "depth", "end", "has_plain_text", "most", "threshold")

    def __init__(self, ar: Reader) -> None:
        self.ar = ar
        self.data = ar.data
        self.end = ar.end
        self.depth = ar.depth
        self.deepest = ar.limits.depth
        self.most = ar.limits.elements
        self.defer_over = ar.defer_over
        self.has_plain_text = ar.names is as_string and ar.objects is as_string and ar.context is None
        self.threshold = hold_collector() if self.end - ar.pos > _LARGE and self.defer_over != SKIM else 0

    def leave(self) -> None:
        self.ar.end = self.end
        self.ar.depth = self.depth
        if self.threshold:
            release_collector(self.threshold)

    def members(self, bag: Any, trie: TagTrie, pos: int, end: int, depth: int) -> int:
        """Fill a new bag from the tags at `pos`, and return where they end."""
        if depth >= self.deepest:
            self._reader_at(pos, end, depth).descend()
        data = self.data
        defer_over = self.defer_over
        values: list[Any] = []
        value: Any
        while True:
            predicted = trie.predicted
            if predicted is None or not data.startswith(predicted.stored, pos, end):
                predicted = self._recognise(trie, pos, end)
            start = pos + predicted.width
            fast_path = predicted.fast_path
            if fast_path == _END:
                bag._shape = predicted.value
                bag._values = values
                return start
            size = predicted.size
            pos = start + size
            if pos > end:
                raise _runs_past(predicted, start, end)

            if size > defer_over and fast_path != _BOOL:
                value = self._put_off(trie, predicted, start, pos, depth + 1)
            elif fast_path == _STRUCT:
                value = _new(Bag)
                try:
                    stop = self.members(value, predicted.inner, start, pos, depth + 1)
                    if stop != pos:
                        check_end(predicted.tag.kind, start, stop, pos)
                except DecodeError as error:
                    trie = self._after_failure(values, trie, predicted.tag, error, start, pos, depth + 1)
                    continue
            elif fast_path == _GUID:
                value = _guid(data, start)
            elif fast_path == _BYTES and data.startswith(predicted.value, start):
                value = bytearray(data[start + 4 : pos])
            elif fast_path == _BOOL:
                value = predicted.value
            else:
                value = None
                if fast_path == _NUMBER:
                    value = predicted.value(data, start)[0]
                    if value != value:
                        value = None
                elif fast_path == _TEXT:
                    if self.has_plain_text and data.startswith(predicted.value, start) and data[pos - 1] == 0:
                        value = data[start + 4 : pos - 1].decode("latin-1")
                        if not value.isascii():
                            value = None
                elif fast_path == _RECORD:
                    numbers = predicted.value(data, start)
                    total = sum(numbers)
                    if total == total:
                        value = predicted.record(*numbers)
                if value is None:
                    trie = trie.after(self._through_kind(values, predicted.tag, start, pos, depth + 1))
                    continue
            values.append(value)
            trie = predicted.following

    def skip(self, trie: TagTrie, pos: int, end: int, depth: int) -> int:
        """Check the tags at `pos` as `members` does, but step over their values."""
        if depth >= self.deepest:
            self._reader_at(pos, end, depth).descend()
        data = self.data
        while True:
            predicted = trie.predicted
            if predicted is None or not data.startswith(predicted.stored, pos, end):
                predicted = self._recognise(trie, pos, end)
            start = pos + predicted.width
            if predicted.fast_path == _END:
                return start
            pos = start + predicted.size
            if pos > end:
                raise _runs_past(predicted, start, end)
            trie = predicted.following

    def elements(
        self, count: int, key: Any, value: Any, keys: list[Any], values: list[Any], pos: int, end: int, depth: int
    ) -> int:
        key_trie = None if key is None else self._trie_of(key)
        value_trie = self._trie_of(value)
        unread = None
        if value_trie is not None and end - pos > self.defer_over:
            unread = UnreadElements(self._reader_at(pos, end, depth), value.layout, read_bag)
        for _ in range(count):
            if key_trie is not None:
                pos = self._key(keys, key, key_trie, pos, end, depth)
            elif key is not None:
                pos = self._untagged(keys, key, pos, end, depth)
            if value_trie is not None:
                pos = self._struct(values, value, value_trie, unread, pos, end, depth)
            else:
                pos = self._untagged(values, value, pos, end, depth)
        if unread is not None and self.defer_over != SKIM:
            value.layout.catalog.put_off(unread)
        return pos

    def _untagged(self, into: list[Any], kind: Any, pos: int, end: int, depth: int) -> int:
        data = self.data
        fast_path = kind.fast_path
        if fast_path == _GUID and pos + 16 <= end:
            into.append(_guid(data, pos))
            return pos + 16
        if fast_path == _TEXT and self.has_plain_text and pos + 4 <= end:
            stop: int = pos + 4 + _unpack_size(data, pos)[0]
            if pos + 5 < stop <= end and data[stop - 1] == 0:
                value = data[pos + 4 : stop - 1].decode("latin-1")
                if value.isascii():
                    into.append(value)
                    return stop
        elif fast_path == _NUMBER and pos + kind.size <= end:
            number = kind.packing.unpack_from(data, pos)[0]
            if number == number:
                into.append(number)
                return pos + kind.size  # type: ignore[no-any-return]
        ar = self._reader_at(pos, end, depth)
        into.append(kind.read(ar))
        return ar.pos

    def _struct(self, into: list[Any], kind: Any, trie: TagTrie, unread: Any, pos: int, end: int, depth: int) -> int:
        try:
            if unread is None:
                bag = _new(Bag)
                stop = self.members(bag, trie, pos, end, depth)
            else:
                bag = _new(UnreadBag)
                stop = self.skip(trie, pos, end, depth)
                bag._unread = (unread, pos, stop)
                unread.starts.append(pos)
        except DecodeError as error:
            raise kind.explain(error, self._reader_at(pos, end, depth)) from None
        into.append(bag)
        return stop

    def _key(self, into: list[Any], kind: Any, trie: TagTrie, pos: int, end: int, depth: int) -> int:
        """A struct that is a key is frozen from the start, unless its values would have to be copied."""
        bag = _new(FrozenBag)
        try:
            stop = self.members(bag, trie, pos, end, depth)
        except DecodeError as error:
            raise kind.explain(error, self._reader_at(pos, end, depth)) from None
        bag._hash = None
        for value in bag._values:
            if type(value) not in UNCHANGING:
                bag = Bag._of(bag._shape, bag._values)
                break
        into.append(bag)
        return stop

    def _through_kind(self, values: list[Any], tag: Tag, start: int, stop: int, depth: int) -> Tag:
        """Append the value, and return its tag as the value has turned out."""
        if tag.fast_path == _MAP and stop - start == 8 and self.data.startswith(_EMPTY_MAP, start):
            values.append(index_if_few(new_map(tag.helper[2], tag.kind, ())))
            return tag
        if (
            tag.fast_path == _TEXT
            and stop - start == 4
            and self.has_plain_text
            and self.data.startswith(_NO_TEXT, start)
        ):
            values.append("")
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
        is_guess = found.fast_path == _MAP and found is not tag and found.kind is not tag.kind.proven
        is_usual = found.fast_path in (_MAP, _STRUCTS) and type(value) is found.usual_type
        if is_usual and not (is_guess or tag.is_unsteady):
            tag.last_read_as = found if value else tag.last_read_as
        return found

    def _container(self, tag: Tag, start: int, stop: int, depth: int) -> Any:
        """None if it is not as usual."""
        data = self.data
        key, element, last = tag.helper
        count, second = _unpack_counts(data, start)
        if tag.fast_path == _MAP:
            count, start = -1 if count else second, start + 8
        elif last is None:
            start += 4
        else:
            inner, inner_at = last, start + 4
            start = inner_at + len(inner.blank)
            if start > stop or not data.startswith(inner.head + _pack_size(stop - start) + inner.tail, inner_at):
                return None
        if not 0 <= count <= stop - start or count > self.most:
            return None
        made: Any = [] if key is None else new_map(last, tag.kind, ())
        keys, values = (made, made) if key is None else made._lists
        if self.elements(count, key, element, keys, values, start, stop, depth) != stop:
            return None
        return made if key is None else index_if_few(made)

    def _trie_of(self, kind: Any) -> TagTrie | None:
        return kind.layout.trie if kind.fast_path == _STRUCT and not self.ar.untagged else None

    def _reader_at(self, pos: int, end: int, depth: int) -> Reader:
        ar = self.ar
        ar.pos = pos
        ar.end = end
        ar.depth = depth
        return ar

    def _put_off(self, trie: TagTrie, predicted: PredictedTag, start: int, stop: int, depth: int) -> Any:
        if self.defer_over == SKIM:
            return range(start, stop)
        return Deferred(trie.layout, predicted.tag, self._reader_at(start, stop, depth).window(start, stop))

    def _after_failure(
        self, values: list[Any], trie: TagTrie, tag: Tag, error: DecodeError, start: int, stop: int, depth: int
    ) -> TagTrie:
        ar = self._reader_at(start, stop, depth)
        tag, value = try_alternatives(tag, tag.kind, ar, tag.kind.explain(error, ar))
        values.append(value)
        return trie.after(tag)

    def _recognise(self, trie: TagTrie, pos: int, end: int) -> PredictedTag:
        """The tag at `pos`: one that came here before, else one that the struct has elsewhere, else parsed."""
        data = self.data
        predicted = trie.predicted
        if predicted is not None and trie.predictions is not None and pos + predicted.width <= end:
            predicted = trie.predictions.get(data[pos : pos + predicted.width])
            if predicted is not None:
                trie.predicted = predicted
                return predicted
        end_of_tags = trie.layout.catalog.end_of_tags
        if data.startswith(end_of_tags, pos, end):
            return trie.expect(end_of_tags, None, 0, None)
        alike = trie.layout.alike
        key = data[pos : pos + _KEY_SIZE]
        for tag in alike.get(key, ()):
            if (predicted := self._if_here(trie, tag, pos, end)) is not None:
                return predicted
        predicted = self._first_sight(trie, pos, end)
        alike[key] = (predicted.tag, *alike.get(key, ())[: _MOST_ALIKE - 1])
        return predicted

    def _if_here(self, trie: TagTrie, tag: Tag, pos: int, end: int) -> PredictedTag | None:
        data = self.data
        if tag.is_bool:
            if data.startswith(tag.true, pos, end):
                return trie.expect(tag.true, tag, 0, True)
            if data.startswith(tag.blank, pos, end):
                return trie.expect(tag.blank, tag, 0, False)
        elif data.startswith(tag.head, pos, end) and data.startswith(tag.tail, pos + len(tag.head) + 4, end):
            size = _unpack_size(data, pos + len(tag.head))[0]
            if size >= 0:
                return trie.expect(data[pos : pos + len(tag.blank)], tag, size, None)
        return None

    def _first_sight(self, trie: TagTrie, pos: int, end: int) -> PredictedTag:
        """A property that is new to the struct. If one before it had the same type, only its name is parsed."""
        data, ar, layout = self.data, self._reader_at(pos, end, self.depth), trie.layout
        name = ar.name()
        start = ar.pos
        alike, key = layout.catalog.typed_alike, data[start : start + _TYPE_KEY_SIZE]
        for other in alike.get(key, ()) if is_usual_name(name) else ():
            size_at = start + len(other.head) - other.name_size
            if data.startswith(other.head[other.name_size :], start, end) and (
                data.startswith(other.tail, size_at + 4, end)
                or (other.is_bool and data.startswith(other.true[other.name_size :], start, end))
            ):
                tag = layout.tag(_new_tuple(TagFields, (name, *other.fields[1:-1], None)))
                if (predicted := self._if_here(trie, tag, pos, end)) is not None:
                    return predicted
        ar.pos = pos
        predicted = _parse_tag(ar, trie)
        if key in alike or len(alike) < _MOST_TYPE_KEYS:
            alike[key] = (predicted.tag, *alike.get(key, ())[: _MOST_TYPES_ALIKE - 1])
        return predicted


def _parse_tag(ar: Reader, trie: TagTrie) -> PredictedTag:
    start = ar.pos
    parsed = read_tag(ar)
    if parsed:
        fields, size, truth = parsed
        tag = trie.layout.tag(fields)
        stored = tag.with_bool(truth) if tag.is_bool else tag.head + I32.pack(size) + tag.tail
        # Whatever is accepted must write back the same, so a tag that would not is refused.
        if stored == ar.data[start : ar.pos]:
            return trie.expect(stored, tag, size, OddTrue.or_bool(truth))
    raise DecodeError("the tag is not in a form that the engine writes", offset=start)


def _runs_past(predicted: PredictedTag, start: int, end: int) -> DecodeError:
    cause = f"the tag gives {predicted.size} bytes, {end - start} are left"
    return DecodeError(cause, offset=start).within(tag_step(predicted.tag))


def _guid(data: bytes, start: int) -> Any:
    if data.startswith(_ZEROS, start):
        return ZERO_GUID
    guid = Guid.__new__(Guid)
    guid._stored = data[start : start + 16]
    return guid
