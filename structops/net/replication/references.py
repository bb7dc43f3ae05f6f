"""The package map of a replicating peer. An object's id is the same on every connection, and paths go inline."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from archives.errors import EncodeError
from archives.limits import MAX_DEPTH
from structops.net.package_map import PackageMap

# What one property or one call may hold, counting every number in it. An element can cost as little as one bit.
MOST_VALUES = 1 << 21


class References(PackageMap):
    """For one value at a time. `mentioned` gathers the objects that it refers to, or their ids, spawned or not."""

    def __init__(self, guid_of: Callable[[Any], Any], find: Callable[[int], Any], link: Any = None) -> None:
        super().__init__(inline=True)
        self._guid = guid_of
        self._find = find
        self.link = link
        self.mentioned: set[Any] = set()
        self._room = MOST_VALUES
        self._depth = 0

    def afresh(self) -> "References":
        self.mentioned, self._room = set(), MOST_VALUES
        return self

    def spend(self, values: int) -> None:
        self._room -= values
        if self._room < 0:
            raise EncodeError(f"one property or call cannot hold more than {MOST_VALUES} values")

    @contextlib.contextmanager
    def nested(self) -> Iterator[None]:
        """The sender refuses what the receiver would."""
        if self._depth >= MAX_DEPTH:
            raise EncodeError(f"values are nested more than {MAX_DEPTH} deep")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _guid_of(self, obj: Any) -> Any:
        self.mentioned.add(obj.__identity__)
        return self._guid(obj)

    def _spawned(self, guid: int) -> Any:
        self.mentioned.add(guid)
        return self._find(guid)
