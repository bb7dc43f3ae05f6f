"""What a path leads through in an ini file or in T3D text, and finding its parts by name."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from typing import Any, ClassVar, Generic, TypeVar

from archives.errors import EncodeError, suggest, within
from structops.core.paths import Entry, PathError, Step, position_of, spell_step
from structops.textfiles.scalars import mismatch
from structops.textfiles.syntax import Cell

Key = str | int
T = TypeVar("T")
# A name of many dots would take the square of its length to index.
_MOST_DOTS = 8


class TextContainer(ABC):
    label: ClassVar[str]

    @abstractmethod
    def places(self) -> Mapping[Key, Place]: ...

    @abstractmethod
    def find(self, step: Step) -> tuple[Key, Place]: ...

    @abstractmethod
    def add(self, step: Step, make: Make, style: str) -> None:
        """`style` is a token for the new value to be spelled like, or nothing."""

    @abstractmethod
    def drop(self, places: Mapping[Key, Place]) -> None: ...

    @abstractmethod
    def assign(self, data: Any) -> None: ...

    def set(self, place: Place, data: Any) -> None:
        assert isinstance(place, TextContainer)
        place.assign(data)

    def plain_of(self, place: Place, leaf: Leaf) -> Any:
        assert isinstance(place, TextContainer)
        return place.plain(leaf)

    def plain(self, leaf: Leaf) -> Any:
        return {str(key): self.plain_of(place, leaf) for key, place in self.places().items()}


Place = Cell | TextContainer
# Gives the data for a new value, once it has seen the cell that will hold it.
Make = Callable[[Cell], Any]
Leaf = Callable[[object], object]


class Named(TextContainer):
    """Names are found in any letter case."""

    is_numbered = False

    @abstractmethod
    def create(self, name: str, make: Make, style: str) -> None: ...

    def named(self, name: str) -> tuple[Key, Place] | None:
        """`name` is in lower case."""
        return find_name(self.places(), name)

    def has_prefix(self, prefix: str) -> bool:
        """Whether a name starts with this one, which is in lower case and ends with a dot."""
        return any(str(key).lower().startswith(prefix) for key in self.places())

    def missing(self, name: str) -> PathError:
        return PathError(f"no such name in this {self.label.lower()}", hint=suggest(name, map(str, self.places())))

    def find(self, step: Step) -> tuple[Key, Place]:
        if isinstance(step, Entry):
            places = self.places()
            return list(places.items())[position_of(step, len(places))]
        name = str(step).lower()
        if found := self.named(name):
            return found
        if self.has_prefix(f"{name}."):
            return step, Dotted(self, f"{step}.")
        raise self.missing(str(step))

    def add(self, step: Step, make: Make, style: str) -> None:
        if isinstance(step, Entry) or (isinstance(step, int) and not self.is_numbered):
            raise PathError(f"a {self.label.lower()} is added to by name")
        if self.named(str(step).lower()):
            raise self.taken()
        self.create(str(step), make, style)

    def taken(self) -> EncodeError:
        return EncodeError("it is there already", hint="set it instead")

    def assign(self, data: Any) -> None:
        if not isinstance(data, Mapping):
            raise mismatch("an object", data)
        given = {str(name).lower(): (str(name), item) for name, item in data.items()}
        if len(given) < len(data):
            raise EncodeError("two names differ only in letter case")
        places = self.places()
        old = {str(key).lower(): place for key, place in places.items()}
        for lower, (name, item) in given.items():
            with within(spell_step(name)):
                if lower in old:
                    self.set(old[lower], item)
                else:
                    self.create(name, giving(item), "")
        self.drop({key: place for key, place in places.items() if str(key).lower() not in given})


class Dotted(Named):
    """Names such as `sg.ShadowQuality`, so that a path need not put them in quotes."""

    label = "Struct"

    def __init__(self, owner: Named, prefix: str) -> None:
        self.owner, self.prefix = owner, prefix

    def places(self) -> Mapping[Key, Place]:
        places, size = self.owner.places().items(), len(self.prefix)
        return {str(key)[size:]: place for key, place in places if str(key)[:size].lower() == self.prefix.lower()}

    def named(self, name: str) -> tuple[Key, Place] | None:
        found = self.owner.named(self.prefix.lower() + name)
        return found and (str(found[0])[len(self.prefix) :], found[1])

    def has_prefix(self, prefix: str) -> bool:
        return self.owner.has_prefix(self.prefix.lower() + prefix)

    def set(self, place: Place, data: Any) -> None:
        self.owner.set(place, data)

    def plain_of(self, place: Place, leaf: Leaf) -> Any:
        return self.owner.plain_of(place, leaf)

    def create(self, name: str, make: Make, style: str) -> None:
        self.owner.create(self.prefix + name, make, style)

    def drop(self, places: Mapping[Key, Place]) -> None:
        self.owner.drop(dict(self.owner.find(f"{self.prefix}{key}") for key in places))


def find_name(places: Mapping[Key, Place], name: str) -> tuple[Key, Place] | None:
    return next((item for item in places.items() if str(item[0]).lower() == name), None)


class NameIndex(Generic[T]):
    """Items by their names in lower case, so that finding one does not take a pass over them all."""

    def __init__(self, items: Iterable[tuple[str, T]]) -> None:
        self._items: dict[str, list[T]] = {}
        # How many items have a name that starts so, for each start that ends with a dot.
        self._prefixes: Counter[str] = Counter()
        for name, item in items:
            self.add(name, item)

    def get(self, name: str) -> list[T]:
        return self._items.get(name.lower(), [])

    def has_prefix(self, prefix: str) -> bool:
        if prefix.count(".") > _MOST_DOTS:
            return any(name.startswith(prefix) for name, items in self._items.items() if items)
        return self._prefixes[prefix] > 0

    def add(self, name: str, item: T) -> None:
        self._items.setdefault(name.lower(), []).append(item)
        self._prefixes.update(_prefixes(name))

    def remove(self, name: str, item: T) -> None:
        self._items[name.lower()].remove(item)
        self._prefixes.subtract(_prefixes(name))


def _prefixes(name: str) -> Iterable[str]:
    return accumulate(f"{word}." for word in name.lower().split(".", _MOST_DOTS)[:-1])


def giving(data: Any) -> Make:
    return lambda cell: data
