"""Hints: a user's word on how to read the value at a path, where the tag does not say or the guess is wrong.

A hint's path is property names, with `key` or `value` for the sides of a map. Positions and indices are ignored, so a
hint holds for every element.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from structops.core.paths import Entry, parse_path

# Gives the kind of the record in an array of bytes, for that array's site.
ArrayLayout = Callable[[Any], Any]


class Hints:
    """A tree of hints that follows the nesting of properties."""

    def __init__(self) -> None:
        self.children: dict[str, Hints] = {}
        self.path = ""
        self.reading = ""
        self.layout: ArrayLayout | None = None
        self.used = False

    @classmethod
    def of(cls, hints: Mapping[str, str | ArrayLayout]) -> "Hints":
        root = cls()
        for path, reading in hints.items():
            node = root
            for step in parse_path(path.replace("[*]", "")):
                name = step.side if isinstance(step, Entry) else step
                if isinstance(name, str):
                    # Names ignore case in the engine, and other tools spell the sides `Key` and `Value`.
                    node = node.children.setdefault(name.lower(), cls())
            node.path = path
            node.reading, node.layout = (reading, None) if isinstance(reading, str) else ("", reading)
        return root

    def child(self, name: str) -> "Hints | None":
        return self.children.get(name.lower())

    def assume_used(self) -> None:
        """For those that lead into an array of bytes, which is decoded only on demand."""
        self.used = True
        for child in self.children.values():
            child.assume_used()

    def unused(self) -> Iterator[str]:
        if (self.reading or self.layout) and not self.used:
            yield self.path
        for child in self.children.values():
            yield from child.unused()
