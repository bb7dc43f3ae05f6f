"""Shapes: the tags of a bag, stored once for all the bags that have the same ones."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from structops.core.catalog import Layout
    from structops.core.tag import Tag


class Shape:
    """A struct's tags in file order. It never changes: an edit gives the bag another shape."""

    def __init__(self, layout: Layout, tags: tuple[Tag, ...]) -> None:
        self.layout = layout
        self.tags = tags

    @cached_property
    def positions(self) -> dict[str, int | dict[int, int]]:
        """For each name, the position of its value; or for a static array, the position of each slot.

        Of two tags for the same thing the later wins, as in the engine.
        """
        slots: dict[str, dict[int, int]] = {}
        for position, tag in enumerate(self.tags):
            slots.setdefault(tag.name, {})[tag.slot] = position
        return {name: found[0] if found.keys() == {0} else found for name, found in slots.items()}

    def retagged(self, position: int, tag: Tag) -> Shape:
        """This shape with another type for one property."""
        shape = Shape(self.layout, (*self.tags[:position], tag, *self.tags[position + 1 :]))
        shape.positions = self.positions
        return shape


class Trail:
    """A node in the tree of tag sequences that a struct has been read with.

    Structs of one type nearly always repeat the same tags, so the tag loop follows this tree and compares bytes with
    the tag that came next last time, instead of parsing each tag.
    """

    __slots__ = ("_layout", "_parent", "_tag", "expected", "next", "shape")

    def __init__(self, layout: Layout, parent: Trail | None = None, tag: Tag | None = None) -> None:
        self._layout = layout
        self._parent = parent
        self._tag = tag
        self.expected: Tag | None = None
        self.next: dict[Tag, Trail] = {}
        self.shape: Shape | None = None

    def extend(self, tag: Tag) -> Trail:
        trail = self.next[tag] = Trail(self._layout, self, tag)
        return trail

    def finish(self) -> Shape:
        """The shape of a struct that ends here."""
        tags = []
        node = self
        while node._parent and node._tag:
            tags.append(node._tag)
            node = node._parent
        self.shape = Shape(self._layout, tuple(reversed(tags)))
        for tag in tags:
            self._layout.learn(tag)
        return self.shape
