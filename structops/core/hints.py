"""Hints: a user's word on how to read the value at a path, where the tag does not say or the guess is wrong.

A hint's path is property names, with `key` or `value` for the sides of a map. Positions and indices are ignored, so a
hint holds for every element.
"""

from collections.abc import Iterator, Mapping

from structops.core.paths import Entry, parse_path


class Hints:
    """A tree of hints that follows the nesting of properties."""

    def __init__(self) -> None:
        self.children: dict[str, Hints] = {}
        self.path = ""
        self.reading = ""
        self.used = False

    @classmethod
    def of(cls, hints: Mapping[str, str]) -> "Hints":
        root = cls()
        for path, reading in hints.items():
            node = root
            for step in parse_path(path.replace("[*]", "")):
                name = step.side if isinstance(step, Entry) else step
                if isinstance(name, str):
                    # Names ignore case in the engine, and other tools spell the sides `Key` and `Value`.
                    node = node.children.setdefault(name.lower(), cls())
            node.path, node.reading = path, reading
        return root

    def child(self, name: str) -> "Hints | None":
        return self.children.get(name.lower())

    def unused(self) -> Iterator[str]:
        if self.reading and not self.used:
            yield self.path
        for child in self.children.values():
            yield from child.unused()
