"""FStructuredArchive: one body that describes a value's structure, and a formatter that decides its encoding.

It goes forward only. A slot takes one value: a scalar, a record of named fields, a counted array, an uncounted stream,
or a counted map with string keys. Before its value, a slot may take attributes.
"""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Generic, Protocol, TypeVar

from archives.archive import Archive, Scalars
from archives.errors import SchemaError, member_step, quote, within
from archives.guid import ZERO_GUID, Guid
from archives.numbers import N, Number
from archives.versions import Versions

T = TypeVar("T")
P = TypeVar("P")


class Codec(Protocol[T]):
    """A type that has both a binary and a JSON form of its own."""

    def serialize(self, ar: Archive, value: T, /) -> T: ...

    def to_json(self, value: T, /) -> object: ...

    def from_json(self, data: object, /) -> T: ...


class Formatter(ABC, Generic[P]):
    """An encoding of the structured archive. `P` is the formatter's own way to say which place is meant."""

    loading: bool
    versions: Versions

    @abstractmethod
    def root(self) -> P: ...

    @abstractmethod
    def scalars(self, place: P) -> Scalars:
        """What reads or writes a single value at `place`."""

    @abstractmethod
    def embed(self, place: P, codec: Codec[T], value: T) -> T: ...

    @abstractmethod
    def enter_record(self, place: P) -> None: ...

    @abstractmethod
    def enter_array(self, place: P, count: int | None) -> int | None:
        """Begin an array, or a stream if `count` is None. Returns the count to follow."""

    @abstractmethod
    def enter_map(self, place: P, count: int) -> int: ...

    @abstractmethod
    def field(self, record: P, name: str, present: bool | None) -> P | None:
        """A field's place. `present` is None for a required field; an optional one that is absent gives None."""

    @abstractmethod
    def attribute(self, place: P, name: str, present: bool | None) -> P | None:
        """As `field`, for an attribute of the value at `place`."""

    @abstractmethod
    def element(self, array: P, index: int) -> P: ...

    @abstractmethod
    def entry(self, mapping: P, index: int, key: str) -> tuple[str, P]: ...

    @abstractmethod
    def leave(self, place: P) -> None:
        """End a record, array, stream or map."""

    def open(self) -> "Slot":
        """The archive's one root slot."""
        return Slot(_Cursor(self, self.root(), ""))


class _Cursor(Generic[P]):
    """A formatter's place, and its path for errors."""

    def __init__(self, formatter: Formatter[P], place: P, path: str) -> None:
        self.formatter = formatter
        self.place = place
        self.path = path

    def run(self, action: Callable[[Formatter[P], P], T], step: str = "") -> T:
        with within(self.path + step):
            return action(self.formatter, self.place)

    def slot(self, place: P, step: str) -> "Slot":
        return Slot(_Cursor(self.formatter, place, self.path + step))

    def misuse(self, cause: str) -> SchemaError:
        return SchemaError(cause).within(self.path)


class Slot(Scalars):
    """The place for one value. It knows neither its name nor where it stands."""

    def __init__(self, cursor: _Cursor[P]) -> None:
        self._cursor: _Cursor[object] = cursor  # type: ignore[assignment]  # Only its own formatter sees the place.
        self.filled = False
        self.loading = cursor.formatter.loading
        self.versions = cursor.formatter.versions

    def attribute(self, name: str) -> "Slot":
        """The slot of an attribute, which must come before this slot's own value."""
        slot = self._attribute(name, None)
        assert slot is not None
        return slot

    def optional_attribute(self, name: str, present: bool = False) -> "Slot | None":
        """TryEnterAttribute: the attribute's slot, or None if it is absent."""
        return self._attribute(name, present)

    @contextlib.contextmanager
    def record(self) -> Iterator["Record"]:
        """Make this value a record of named fields."""
        self._fill(lambda formatter, place: formatter.enter_record(place))
        yield Record(self._cursor)
        self._leave()

    @contextlib.contextmanager
    def array(self, count: int = 0) -> Iterator["Array"]:
        """Make this value an array. When loading, the array's `count` comes from the data."""
        array = Array(self._cursor, self._fill(lambda formatter, place: formatter.enter_array(place, count)) or 0)
        yield array
        array.finish()
        self._leave()

    @contextlib.contextmanager
    def stream(self) -> Iterator["Stream"]:
        """Make this value a sequence whose length is not stored: the reader must know when to stop."""
        self._fill(lambda formatter, place: formatter.enter_array(place, None))
        yield Stream(self._cursor)
        self._leave()

    @contextlib.contextmanager
    def map(self, count: int = 0) -> Iterator["Map"]:
        """Make this value a map with string keys. When loading, the map's `count` comes from the data."""
        mapping = Map(self._cursor, self._fill(lambda formatter, place: formatter.enter_map(place, count)))
        yield mapping
        mapping.finish()
        self._leave()

    def embed(self, codec: Codec[T], value: T) -> T:
        return self._fill(lambda formatter, place: formatter.embed(place, codec, value))

    def number(self, number: Number[N], value: N) -> N:
        return self._scalar(lambda scalars: scalars.number(number, value))

    def boolean(self, value: bool = False) -> bool:
        return self._scalar(lambda scalars: scalars.boolean(value))

    def string(self, value: str = "") -> str:
        return self._scalar(lambda scalars: scalars.string(value))

    def name(self, value: str = "") -> str:
        return self._scalar(lambda scalars: scalars.name(value))

    def reference(self, value: str = "") -> str:
        return self._scalar(lambda scalars: scalars.reference(value))

    def guid(self, value: Guid = ZERO_GUID) -> Guid:
        return self._scalar(lambda scalars: scalars.guid(value))

    def blob(self, value: bytes = b"") -> bytes:
        return self._scalar(lambda scalars: scalars.blob(value))

    def _scalar(self, action: Callable[[Scalars], T]) -> T:
        return self._fill(lambda formatter, place: action(formatter.scalars(place)))

    def _fill(self, action: Callable[[Formatter[object], object], T]) -> T:
        if self.filled:
            raise self._cursor.misuse("a slot takes one value, and this one has had it")
        self.filled = True
        return self._cursor.run(action)

    def _leave(self) -> None:
        self._cursor.run(lambda formatter, place: formatter.leave(place))

    def _attribute(self, name: str, present: bool | None) -> "Slot | None":
        if self.filled:
            raise self._cursor.misuse(f"the attribute {quote(name)} must come before the slot's value")
        step = member_step(f"__{name}")
        place = self._cursor.run(lambda formatter, place: formatter.attribute(place, name, present), step)
        return None if place is None else self._cursor.slot(place, step)


class Record:
    """Named fields, entered in the same order when loading as when saving. Binary archives drop the names."""

    def __init__(self, cursor: _Cursor[object]) -> None:
        self._cursor = cursor
        self._names: set[str] = set()

    def field(self, name: str) -> Slot:
        """The slot of the next field."""
        slot = self._field(name, None)
        assert slot is not None
        return slot

    def optional_field(self, name: str, present: bool = False) -> Slot | None:
        """TryEnterField: the field's slot, or None if it is absent."""
        return self._field(name, present)

    def _field(self, name: str, present: bool | None) -> Slot | None:
        if name in self._names:
            raise self._cursor.misuse(f"the field {quote(name)} is entered twice")
        self._names.add(name)
        step = member_step(name)
        place = self._cursor.run(lambda formatter, place: formatter.field(place, name, present), step)
        return None if place is None else self._cursor.slot(place, step)


class Stream:
    """Elements with no stored count."""

    def __init__(self, cursor: _Cursor[object]) -> None:
        self._cursor = cursor
        self._entered = 0

    def element(self) -> Slot:
        """The slot of the next element."""
        index, step = self._entered, f"[{self._entered}]"
        self._entered += 1
        return self._cursor.slot(self._cursor.run(lambda formatter, place: formatter.element(place, index), step), step)


class Array(Stream):
    """Exactly `count` elements. Iterating gives the slot of each."""

    def __init__(self, cursor: _Cursor[object], count: int) -> None:
        super().__init__(cursor)
        self.count = count

    def __iter__(self) -> Iterator[Slot]:
        while self._entered < self.count:
            yield self.element()

    def finish(self) -> None:
        if self._entered != self.count:
            raise self._cursor.misuse(f"an array of {self.count} elements had {self._entered} entered")


class Map:
    """Exactly `count` entries, whose keys can be read back."""

    def __init__(self, cursor: _Cursor[object], count: int) -> None:
        self._cursor = cursor
        self._entered = 0
        self.count = count

    def entry(self, key: str = "") -> tuple[str, Slot]:
        """The next entry's key, and the slot of its value."""
        index = self._entered
        self._entered += 1
        key, place = self._cursor.run(lambda formatter, place: formatter.entry(place, index, key), f"[#{index}]")
        return key, self._cursor.slot(place, f"[{quote(key)}]")

    def finish(self) -> None:
        if self._entered != self.count:
            raise self._cursor.misuse(f"a map of {self.count} entries had {self._entered} entered")
