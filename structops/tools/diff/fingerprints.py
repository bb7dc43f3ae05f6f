"""Numbers that stand for values, so that the elements of two arrays can be compared at a glance."""

import struct
from collections.abc import Hashable
from typing import Any

from structops.core.bag import Bag, shape_of, tagged_values
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.core.shape import Shape
from structops.tools.walk import SINGLE, branches, hashable, plain, settled

_DOUBLE = struct.Struct("<d")
_FEATURE_DEPTH = 4


class Fingerprints:
    """Two values have the same one only if they are equal. It is no hash, so it cannot collide."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._shapes: dict[Shape, int] = {}
        # Holding each value keeps its id from being used again.
        self._known: dict[int, tuple[Any, Hashable]] = {}

    def of(self, kind: Kind[Any], value: Any) -> Hashable:
        sort = type(value)
        if sort is float:
            return "float", _DOUBLE.pack(value)
        if sort is bool:
            return "bool", value
        if sort in SINGLE:
            return bytes(value) if sort is bytearray else value
        if known := self._known.get(id(value)):
            return known[1]
        found = self._composite(*settled(kind, value))
        self._known[id(value)] = value, found
        return found

    def features(self, kind: Kind[Any], value: Any, steps: str = "", depth: int = _FEATURE_DEPTH) -> set[Hashable]:
        kind, value = settled(kind, value)
        if not depth or (children := branches(kind, value)) is None:
            return {(steps, self.of(kind, value))}
        return set().union(*(self.features(child, item, steps + step, depth - 1) for step, child, item in children))

    def _composite(self, kind: Kind[Any], value: Any) -> Hashable:
        parts: Hashable
        if isinstance(value, Bag):
            items = tuple([self.of(tag.kind, item) for tag, item in tagged_values(value)])
            parts = self._shape(shape_of(value)), items
        elif type(value) is Opaque:
            parts = "opaque", value.data
        elif (children := branches(kind, value)) is None:
            return "single", hashable(plain(kind, value))
        else:
            parts = "parts", *[(step, type(child), self.of(child, item)) for step, child, item in children]
        return (self._numbers.setdefault(parts, len(self._numbers)),)

    def _shape(self, shape: Shape) -> int:
        if shape not in self._shapes:
            tags = tuple((tag.name, tag.slot, tag.type) for tag in shape.tags)
            self._shapes[shape] = self._numbers.setdefault(tags, len(self._numbers))
        return self._shapes[shape]
