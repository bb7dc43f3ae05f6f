"""Shapes: the tags of a bag, stored once for all the bags that have the same ones."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from structops.core.catalog import StructInfo
    from structops.core.tags.tag import Tag


class Shape:
    """A struct's tags in file order. It never changes: an edit gives the bag another shape."""

    def __init__(self, layout: StructInfo, tags: tuple[Tag, ...]) -> None:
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

    @cached_property
    def sorted_members(self) -> tuple[int, tuple[int, ...]]:
        """For hashing, to which the tags' order is nothing: a hash of the names and slots, and the position of each."""
        members = sorted({(tag.name, tag.slot): position for position, tag in enumerate(self.tags)}.items())
        return hash(repr([member for member, _ in members])), tuple(position for _, position in members)

    @cached_property
    def static_arrays(self) -> frozenset[str]:
        return frozenset(tag.name for tag in self.tags if tag.slot)

    def retagged(self, position: int, tag: Tag) -> Shape:
        """This shape with another type for one property."""
        shape = Shape(self.layout, (*self.tags[:position], tag, *self.tags[position + 1 :]))
        shape.positions = self.positions
        return shape
