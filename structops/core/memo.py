"""Decisions that are kept for the next value like it."""

from typing import Any, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Memo(dict[K, V]):
    """It starts afresh when it is full, since its keys come from files and it outlives them."""

    __slots__ = ("_most",)

    def __init__(self, most: int) -> None:
        self._most = most

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self._most,)

    def keep(self, key: K, value: V) -> V:
        if len(self) >= self._most:
            self.clear()
        self[key] = value
        return value
