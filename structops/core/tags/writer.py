"""The one tag loop, saving: each tag's bytes, its value, and then its size.

This module may be compiled; writer.pxd has its C types.
"""

import struct
from functools import partial
from typing import Any

from msgspec.structs import astuple

from archives.archive import as_string
from archives.errors import Error
from archives.guid import Guid
from archives.memory import Writer
from archives.numbers import I32
from archives.strings import encode_string
from structops.core.bag import Bag, FrozenBag
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.core.paths import value_step
from structops.core.shape import Shape
from structops.core.tags import fast_paths
from structops.core.tags.format import END_OF_TAGS
from structops.core.tags.guessing import Deferred
from structops.core.tags.lazy import UnreadBag
from structops.core.tags.tag import Tag, tag_step

_STRUCT, _GUID, _BYTES = fast_paths.STRUCT, fast_paths.GUID, fast_paths.BYTES
_NUMBER, _TEXT, _RECORD, _BOOL = fast_paths.NUMBER, fast_paths.TEXT, fast_paths.RECORD, fast_paths.BOOL
_MAP, _STRUCTS = fast_paths.MAP, fast_paths.STRUCTS
_pack_size, _pack_counts = I32.layout.pack, struct.Struct("<ii").pack
_pack_size_into = I32.layout.pack_into
_LARGEST = I32.highest
_EMPTY_MAP = bytes(8)
_EMPTY_MAP_SIZE = _pack_size(len(_EMPTY_MAP))
_ENDLESS = fast_paths.ENDLESS


def write_tagged(ar: Writer, shape: Shape, values: list[Any]) -> None:
    loop = _Loop(ar, shape.layout)
    try:
        loop.members(shape.tags, values, loop.depth)
    finally:
        ar.depth = loop.depth


def write_elements(ar: Writer, key: Kind[Any] | None, value: Kind[Any], keys: list[Any], values: list[Any]) -> None:
    """Write an array's `values`, or with a `key` a map's entries."""
    loop = _Loop(ar, value.site)
    try:
        loop.elements(key, value, keys, values, loop.depth)
    finally:
        ar.depth = loop.depth


class _Loop:
    __slots__ = ("ar", "borrowed", "buffer", "depth", "end_of_tags", "has_plain_text", "retag")

    def __init__(self, ar: Writer, owner: Any) -> None:
        self.ar = ar
        self.buffer = ar.buffer
        self.depth = ar.depth
        self.retag = ar.retag
        self.borrowed = ar.borrowed
        self.end_of_tags = owner.catalog.end_of_tags
        self.has_plain_text = ar.names is as_string and ar.objects is as_string

    def members(self, tags: tuple[Tag, ...], values: list[Any], depth: int) -> None:
        if depth > _ENDLESS:
            raise RecursionError
        if self.retag is not None:
            tags = tuple(map(self.retag, tags))
        buffer = self.buffer
        position = 0
        for tag in tags:
            value = values[position]
            position += 1
            fast_path = tag.fast_path
            if type(value) is tag.usual_type:
                if fast_path == _STRUCT:
                    bag = value
                    shape = bag._shape
                    if shape.layout is tag.helper:
                        buffer += tag.blank
                        start = len(buffer)
                        try:
                            self.members(shape.tags, bag._values, depth + 1)
                            size = len(buffer) - start
                            if size > _LARGEST or self.borrowed:
                                self._put_size(start - tag.after_head, start)
                            else:
                                _pack_size_into(buffer, start - tag.after_head, size)
                        except Error as error:
                            raise error.within(tag_step(tag)) from None
                        continue
                elif fast_path == _GUID:
                    buffer += tag.sized
                    guid = value
                    buffer += guid._stored
                    continue
                elif fast_path == _BYTES:
                    if (size := len(value)) < _LARGEST - 4:
                        buffer += tag.counted.get(size) or tag.count(size)
                        buffer += value
                        continue
                elif fast_path == _BOOL:
                    buffer += tag.true if value is True else tag.blank
                    continue
                elif fast_path == _TEXT:
                    size = len(value) + 1
                    if self.has_plain_text and 1 < size < _LARGEST - 4 and value.isascii():
                        buffer += tag.counted.get(size) or tag.count(size)
                        buffer += value.encode("ascii")
                        buffer.append(0)
                        continue
                elif fast_path in (_MAP, _STRUCTS):
                    if self._container(tag, value, depth + 1):
                        continue
                elif self._numbers(tag, value):
                    continue
            self._through_kind(tag, value, depth + 1)
        if self.retag is None:
            buffer += self.end_of_tags
        else:
            self.ar.name(END_OF_TAGS)

    def elements(self, key: Any, kind: Any, keys: list[Any], values: list[Any], depth: int) -> None:
        is_tagged = not self.ar.untagged
        key_layout = key.layout if is_tagged and key is not None and key.fast_path == _STRUCT else None
        layout = kind.layout if is_tagged and kind.fast_path == _STRUCT else None
        position = 0
        try:
            for value in values:
                if key is not None:
                    self._element(key, key_layout, keys[position], depth)
                if type(value) is Bag:
                    bag = value
                    if (shape := bag._shape).layout is layout:
                        self.members(shape.tags, bag._values, depth)
                        position += 1
                        continue
                self._element(kind, layout, value, depth)
                position += 1
        except Error as error:
            raise error.within(f"[{position}]" if key is None else value_step(keys[position], position)) from None

    def _container(self, tag: Tag, value: Any, depth: int) -> bool:
        key, element, inner = tag.helper
        if key is None:
            keys, values, counts = value, value, _pack_size(len(value))
        elif value._removed or value._kind is not tag.kind:
            return False
        else:
            if (lists := value._lists) is None and not value._has_repeats:
                if not (entries := value._entries):
                    self.buffer += tag.head + _EMPTY_MAP_SIZE + tag.tail + _EMPTY_MAP
                    return True
                keys, values = [*entries], [*entries.values()]
            else:
                keys, values = lists or value._as_lists()
            inner, counts = None, _pack_counts(0, len(keys))
        buffer = self.buffer
        buffer += tag.blank
        start = len(buffer)
        buffer += counts
        if inner is not None:
            inner = inner if self.retag is None else self.retag(inner)
            buffer += inner.blank
        first = len(buffer)
        try:
            if values:
                self.elements(key, element, keys, values, depth)
                if inner is not None:
                    self._put_size(first - inner.after_head, first)
            self._put_size(start - tag.after_head, start)
        except Error as error:
            raise error.within(tag_step(tag)) from None
        return True

    def _element(self, kind: Any, layout: Any, value: Any, depth: int) -> None:
        if type(value) is Bag or type(value) is FrozenBag:
            bag = value
            shape = bag._shape
            if shape.layout is layout:
                self.members(shape.tags, bag._values, depth)
                return
        elif type(value) is UnreadBag:
            elements, start, stop = value._unread
            if elements.layout is layout:
                self.ar.borrow(elements.data, start, stop)
                return
        elif type(value) is Guid and kind.fast_path == _GUID:
            self.buffer += value._stored
            return
        elif type(value) is str and kind.fast_path == _TEXT and self.has_plain_text:
            self.buffer += encode_string(value)
            return
        self.ar.depth = depth
        kind.write(self.ar, value)

    def _numbers(self, tag: Tag, value: Any) -> bool:
        try:
            if tag.fast_path == _NUMBER:
                packed = tag.helper(value)
            else:
                numbers = astuple(value)
                total = sum(numbers)
                if total != total:
                    return False
                packed = tag.helper(*numbers)
        except (TypeError, OverflowError, struct.error):
            return False
        self.buffer += tag.sized
        self.buffer += packed
        return True

    def _through_kind(self, tag: Tag, value: Any, depth: int) -> None:
        if tag.is_bool:
            self.buffer += tag.with_bool(value) if value else tag.blank
            return
        ar = self.ar
        ar.depth = depth
        self.buffer += tag.blank
        start = len(self.buffer)
        try:
            if type(value) is Deferred:
                ar.borrow(*value.span)
            elif type(value) is Opaque:
                self.buffer += value.data
            elif type(value) is partial:  # A declared field, which is written against its default.
                ar.depth = self.depth
                value(ar)
            else:
                tag.kind.write(ar, value)
            self._put_size(start - tag.after_head, start)
        except Error as error:
            raise error.within(tag_step(tag)) from None

    def _put_size(self, offset: int, start: int) -> None:
        size = len(self.buffer) - start
        if size > _LARGEST or (self.borrowed and self.borrowed[-1][0] >= start):
            self.ar.patch_size(offset, start)
        else:
            _pack_size_into(self.buffer, offset, size)
