"""The elements of a large container in a lazy read, which are decoded when they are first touched."""

from collections.abc import Callable
from typing import Any

from archives.memory import NEVER, Reader
from structops.core.bag import Bag
from structops.core.catalog import Layout
from structops.core.trial import DECODING

# Elements are many, and putting off their smaller values costs more than it saves.
_DEFER_OVER = 4096


class UnreadBag(Bag):
    """Its tags have been checked. Any use of it decodes it, into a plain Bag."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name not in ("_shape", "_values"):
            raise AttributeError(f"'Bag' object has no attribute {name!r}")
        with DECODING:
            if type(self) is UnreadBag:
                elements, start, stop = self._unread
                bag = elements.read(start, stop)
                self._shape, self._values = bag._shape, bag._values
                self.__class__ = Bag  # type: ignore[assignment]
        return getattr(self, name)


class UnreadElements:
    """What the unread bags of one container share."""

    def __init__(self, ar: Reader, layout: Layout, read_bag: Callable[[Reader, Layout], Bag]) -> None:
        self.data = ar.data
        self.layout = layout
        self.starts: list[int] = []
        self._reader = ar.window(ar.pos, ar.end)
        self._reader.defer_over = max(ar.defer_over, _DEFER_OVER) if ar.defer_over >= 0 else ar.defer_over
        self._read_bag = read_bag

    def read(self, start: int, stop: int) -> Bag:
        return self._read_bag(self._reader.window(start, stop), self.layout)

    def load(self) -> None:
        """For the catalog, which wants only to meet their tags."""
        for start in self.starts:
            ar = self._reader.window(start, self._reader.end)
            ar.defer_over = NEVER
            self._read_bag(ar, self.layout)
