"""What a path leads through in an ini file or in T3D text, and finding its parts by name."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from archives.errors import EncodeError, suggest, within
from structops.core.paths import Entry, PathError, Step, position_of, spell_step
from structops.textfiles.scalars import mismatch
from structops.textfiles.syntax import Cell

Key = str | int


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

    def missing(self, name: str) -> PathError:
        return PathError(f"no such name in this {self.label.lower()}", hint=suggest(name, map(str, self.places())))

    def find(self, step: Step) -> tuple[Key, Place]:
        places = self.places()
        if isinstance(step, Entry):
            return list(places.items())[position_of(step, len(places))]
        name = str(step).lower()
        if found := next((item for item in places.items() if str(item[0]).lower() == name), None):
            return found
        if any(str(key).lower().startswith(f"{name}.") for key in places):
            return step, Dotted(self, f"{step}.")
        raise self.missing(str(step))

    def add(self, step: Step, make: Make, style: str) -> None:
        if isinstance(step, Entry) or (isinstance(step, int) and not self.is_numbered):
            raise PathError(f"a {self.label.lower()} is added to by name")
        if str(step).lower() in (str(key).lower() for key in self.places()):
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

    def set(self, place: Place, data: Any) -> None:
        self.owner.set(place, data)

    def plain_of(self, place: Place, leaf: Leaf) -> Any:
        return self.owner.plain_of(place, leaf)

    def create(self, name: str, make: Make, style: str) -> None:
        self.owner.create(self.prefix + name, make, style)

    def drop(self, places: Mapping[Key, Place]) -> None:
        self.owner.drop(dict(self.owner.find(f"{self.prefix}{key}") for key in places))


def giving(data: Any) -> Make:
    return lambda cell: data
