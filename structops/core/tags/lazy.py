"""The elements of a large container in a lazy read, which are decoded when they are first touched."""

from collections.abc import Callable
from typing import Any

from archives.memory import NEVER, Reader
from structops.core.bag import Bag
from structops.core.bag_base import BagBase
from structops.core.catalog import StructInfo
from structops.core.tags.guessing import DECODING

# Elements are many, and putting off their smaller values costs more than it saves.
_DEFER_OVER = 4096


def _decoded_on_use(name: str) -> Any:
    part = getattr(BagBase, name)
    return property(lambda bag: part.__get__(_decoded(bag)), lambda bag, value: part.__set__(_decoded(bag), value))


def _decoded(bag: Any) -> Any:
    with DECODING:
        if type(bag) is UnreadBag:
            elements, start, stop = unread_span(bag)
            take_decoded(bag, elements.read(start, stop))
    return bag


def decoded_copy(bag: Bag) -> Bag:
    """All that an `UnreadBag` holds. It stays unread."""
    elements, start, stop = unread_span(bag)
    with DECODING:
        return elements.read_whole(start, stop)


def take_decoded(bag: Any, decoded: Bag) -> None:
    with DECODING:
        if type(bag) is UnreadBag:
            # The class changes last, so that another thread never meets a Bag with no parts.
            for name in ("_shape", "_values"):
                getattr(BagBase, name).__set__(bag, getattr(decoded, name))
            bag.__class__ = Bag  # type: ignore[assignment]


class UnreadBag(Bag):
    """Its tags have been checked. Any use of it decodes it, into a plain Bag."""

    __slots__ = ()
    _shape = _decoded_on_use("_shape")
    _values = _decoded_on_use("_values")


class UnreadElements:
    """What the unread bags of one container share."""

    def __init__(self, ar: Reader, layout: StructInfo, read_bag: Callable[[Reader, StructInfo], Bag]) -> None:
        self.data = ar.data
        self.layout = layout
        self.starts: list[int] = []
        self._reader = ar.window(ar.pos, ar.end)
        self._reader.defer_over = max(ar.defer_over, _DEFER_OVER) if ar.defer_over >= 0 else ar.defer_over
        self._read_bag = read_bag

    def read(self, start: int, stop: int) -> Bag:
        return self._read_bag(self._reader.window(start, stop), self.layout)

    def read_whole(self, start: int, stop: int) -> Bag:
        ar = self._reader.window(start, stop)
        ar.defer_over = NEVER
        return self._read_bag(ar, self.layout)

    def load(self) -> None:
        """For the catalog, which wants only to meet their tags."""
        for start in self.starts:
            self.read_whole(start, self._reader.end)


def unread_span(bag: Bag) -> tuple[UnreadElements, int, int]:
    """The container that an `UnreadBag` is in, and where its bytes start and stop."""
    return bag._unread
