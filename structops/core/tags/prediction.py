"""The tree of tag sequences that a struct has been read with.

Structs of one type nearly always repeat the same tags, so the tag loop follows this tree and compares the input with
the bytes that came next last time, instead of parsing each tag. This module may be compiled; see prediction.pxd.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from archives.numbers import I32
from structops.core.shape import Shape
from structops.core.tags import fast_paths
from structops.core.tags.tag import Tag

if TYPE_CHECKING:
    from structops.core.catalog import StructInfo

_MOST_PREDICTIONS = 256
# A string of one character: its length, the character and a NUL.
_SHORTEST_TEXT = 6


class TagTrie:
    __slots__ = ("_next", "_parent", "_shape", "_tag", "layout", "predicted", "predictions")

    def __init__(self, layout: StructInfo, parent: TagTrie | None = None, tag: Tag | None = None) -> None:
        self.layout = layout
        self._parent = parent
        self._tag = tag
        self._next: dict[Tag, TagTrie] = {}
        self._shape: Shape | None = None
        # What came next last time; and once that has varied, the others by their bytes.
        self.predicted: PredictedTag | None = None
        self.predictions: dict[bytes, PredictedTag] | None = None

    def after(self, tag: Tag) -> TagTrie:
        following = self._next.get(tag)
        if following is None:
            following = self._next[tag] = TagTrie(self.layout, self, tag)
            self.layout.trie_size += 1
        return following

    def shape(self) -> Shape:
        """The shape of a struct that ends here."""
        if self._shape is None:
            tags = []
            node = self
            while node._parent is not None and node._tag is not None:
                tags.append(node._tag)
                node = node._parent
            self._shape = Shape(self.layout, tuple(reversed(tags)))
            for tag in tags:
                self.layout.learn(tag)
        return self._shape

    def expect(self, stored: bytes, tag: Tag | None, size: int, truth: object) -> PredictedTag:
        """Note the bytes of the tag that came next, or with no tag those that ended the list."""
        if self.predictions is None and self.predicted is not None:
            self.predictions = {self.predicted.stored: self.predicted}
        predicted = None if self.predictions is None else self.predictions.get(stored)
        if predicted is None:
            predicted = PredictedTag(self, stored, tag, size, truth)
            if self.predictions is not None and len(self.predictions) < _MOST_PREDICTIONS:
                self.predictions[stored] = predicted
                self.layout.trie_size += 1
        self.predicted = predicted
        return predicted


class PredictedTag:
    """A tag with one size, or a bool's with one value, and all that follows from those."""

    __slots__ = ("fast_path", "following", "inner", "record", "size", "stored", "tag", "value", "width")
    following: TagTrie
    inner: TagTrie
    tag: Tag
    # By the fast path: the shape, the bool, the count that the value must start with, or what unpacks it.
    value: Any
    record: Any

    def __init__(self, trie: TagTrie, stored: bytes, tag: Tag | None, size: int, truth: object) -> None:
        self.stored = stored
        self.width = len(stored)
        self.size = size
        if tag is None:
            self.fast_path, self.value = fast_paths.END, trie.shape()
            return
        self.tag = tag
        self.following = trie.after(tag)
        self.fast_path = fast_path = tag.fast_path
        kind: Any = tag.kind
        if fast_path == fast_paths.BOOL:
            self.value = truth
        elif fast_path == fast_paths.STRUCT:
            self.inner = kind.layout.trie
        elif fast_path in (fast_paths.BYTES, fast_paths.TEXT):
            self.value = I32.layout.pack(size - 4)
            if size < (4 if fast_path == fast_paths.BYTES else _SHORTEST_TEXT):
                self.fast_path = fast_paths.NONE
        elif fast_path in (fast_paths.MAP, fast_paths.STRUCTS):
            pass
        elif size != kind.size:
            self.fast_path = fast_paths.NONE
        elif fast_path in (fast_paths.NUMBER, fast_paths.RECORD):
            self.value, self.record = kind.packing.unpack_from, getattr(kind, "record", None)
