"""The structured archive as JSON.

As in the engine's text assets, an attribute's key starts with `__` and moves the value under `__Value`, and a GUID is
32 hex digits. A field or map key that itself starts with `__` gets one more underscore, so the two never meet.
"""

from collections.abc import Callable
from typing import Any, Self, TypeVar

from archives.archive import Scalars
from archives.errors import DecodeError, EncodeError, describe, member_step, quote, suggest
from archives.guid import ZERO_GUID, Guid
from archives.io.json_text import bytes_from_json, dump_json, load_json
from archives.numbers import N, Number
from archives.strings import string_from_json, string_to_json
from archives.structured.slots import Codec, Formatter
from archives.versions import NEWEST, Versions

T = TypeVar("T")
_VALUE = "__Value"


class _Place:
    """One member of a JSON object or array, and the keys or positions that have been read from its value."""

    def __init__(self, parent: Any, key: str | int) -> None:
        self.parent = parent
        self.key = key
        self.attributes: dict[str, Any] | None = None
        self.keys: list[str] = []
        self.visited: set[str | int] = set()

    @property
    def value(self) -> Any:
        return self.parent[self.key]

    @value.setter
    def value(self, value: object) -> None:
        self.parent[self.key] = value


def _escaped(key: str) -> str:
    return f"_{key}" if key.startswith("__") else key


class JsonWriter(Formatter[_Place]):
    """Saves a structured archive as JSON. `text()` is the result."""

    loading = False

    def __init__(self, versions: Versions = NEWEST) -> None:
        self.versions = versions
        self._root: list[object] = [None]

    def text(self) -> str:
        """The JSON for what has been saved."""
        return dump_json(self.data, indent=2)

    @property
    def data(self) -> object:
        return self._root[0]

    def root(self) -> _Place:
        return _Place(self._root, 0)

    def scalars(self, place: _Place) -> Scalars:
        return _ScalarWriter(place)

    def embed(self, place: _Place, codec: Codec[T], value: T) -> T:
        place.value = codec.to_json(value)
        return value

    def enter_record(self, place: _Place) -> None:
        place.value = {}

    def enter_array(self, place: _Place, count: int | None) -> int | None:
        place.value = []
        return count

    def enter_map(self, place: _Place, count: int) -> int:
        place.value = {}
        return count

    def field(self, record: _Place, name: str, present: bool | None) -> _Place | None:
        return None if present is False else self._member(record.value, _escaped(name))

    def attribute(self, place: _Place, name: str, present: bool | None) -> _Place | None:
        if present is False:
            return None
        if place.attributes is None:
            place.value = place.attributes = {}
            place.parent, place.key = place.attributes, _VALUE
        if f"__{name}" == _VALUE:
            raise EncodeError('an attribute cannot be called "Value"')
        return self._member(place.attributes, f"__{name}")

    def element(self, array: _Place, index: int) -> _Place:
        array.value.append(None)
        return _Place(array.value, index)

    def entry(self, mapping: _Place, index: int, key: str) -> tuple[str, _Place]:
        return key, self._member(mapping.value, _escaped(key))

    def leave(self, place: _Place) -> None:
        pass

    def _member(self, members: dict[str, object], key: str) -> _Place:
        if key in members:
            raise EncodeError(f"the key {quote(key)} is written twice")
        members[key] = None
        return _Place(members, key)


class JsonReader(Formatter[_Place]):
    """Loads a structured archive from JSON. A field that the loading code never asks for is refused."""

    loading = True

    def __init__(self, text: str | bytes, versions: Versions = NEWEST) -> None:
        self.versions = versions
        self._root = [load_json(text)]

    @classmethod
    def of_data(cls, data: object, versions: Versions) -> Self:
        reader = cls("null", versions)
        reader._root = [data]
        return reader

    def root(self) -> _Place:
        return self._place(self._root, 0)

    def scalars(self, place: _Place) -> Scalars:
        return _ScalarReader(place.value)

    def embed(self, place: _Place, codec: Codec[T], value: T) -> T:
        return codec.from_json(place.value)

    def enter_record(self, place: _Place) -> None:
        _expect(place.value, dict, "an object")

    def enter_array(self, place: _Place, count: int | None) -> int | None:
        return len(_expect(place.value, list, "an array"))

    def enter_map(self, place: _Place, count: int) -> int:
        place.keys = list(_expect(place.value, dict, "an object"))
        return len(place.keys)

    def field(self, record: _Place, name: str, present: bool | None) -> _Place | None:
        record.visited.add(_escaped(name))
        return self._member(record.value, _escaped(name), required=present is None)

    def attribute(self, place: _Place, name: str, present: bool | None) -> _Place | None:
        return self._member(place.attributes or {}, f"__{name}", required=present is None)

    def element(self, array: _Place, index: int) -> _Place:
        if index >= len(array.value):
            raise DecodeError(f"the array has only {len(array.value)} elements")
        array.visited.add(index)
        return self._place(array.value, index)

    def entry(self, mapping: _Place, index: int, key: str) -> tuple[str, _Place]:
        if index >= len(mapping.keys):
            raise DecodeError(f"the map has only {len(mapping.keys)} entries")
        stored = mapping.keys[index]
        mapping.visited.add(stored)
        return stored[1:] if stored.startswith("___") else stored, self._place(mapping.value, stored)

    def leave(self, place: _Place) -> None:
        if isinstance(place.value, list):
            if len(place.visited) < len(place.value):
                raise DecodeError(f"only {len(place.visited)} of the {len(place.value)} elements are expected")
            return
        for key in place.value:
            if key not in place.visited:
                raise DecodeError("unknown key", hint=suggest(key, map(str, place.visited))).within(member_step(key))

    def _member(self, members: dict[str, object], key: str, *, required: bool) -> _Place | None:
        if key in members:
            return self._place(members, key)
        if required:
            raise DecodeError("the key is missing", hint=suggest(key, members))
        return None

    def _place(self, parent: Any, key: str | int) -> _Place:
        value = parent[key]
        if not (isinstance(value, dict) and _VALUE in value):
            return _Place(parent, key)
        place = _Place(value, _VALUE)
        place.attributes = value
        return place


def _expect(value: object, json_type: type[T], name: str) -> T:
    if not isinstance(value, json_type):
        raise DecodeError(f"expected {name}, got {describe(value)}")
    return value


class _ScalarWriter(Scalars):
    def __init__(self, place: _Place) -> None:
        self._place = place

    def number(self, number: Number[N], value: N) -> N:
        self._place.value = number.to_json(number.check(value, number.name))
        return value

    def boolean(self, value: bool = False) -> bool:
        self._place.value = bool(value)
        return value

    def string(self, value: str = "") -> str:
        self._place.value = string_to_json(string_from_json(value, "a string"))
        return value

    name = reference = string

    def guid(self, value: Guid = ZERO_GUID) -> Guid:
        self._place.value = str(value)
        return value

    def blob(self, value: bytes = b"") -> bytes:
        self._place.value = value.hex()
        return value


class _ScalarReader(Scalars):
    def __init__(self, data: object) -> None:
        self._data = data

    def number(self, number: Number[N], value: N) -> N:
        return self._convert(lambda: number.from_json(self._data, number.name))

    def boolean(self, value: bool = False) -> bool:
        return _expect(self._data, bool, "true or false")

    def string(self, value: str = "") -> str:
        return self._convert(lambda: string_from_json(self._data, "a string"))

    name = reference = string

    def guid(self, value: Guid = ZERO_GUID) -> Guid:
        return self._convert(lambda: Guid(_expect(self._data, str, "a GUID")))

    def blob(self, value: bytes = b"") -> bytes:
        return self._convert(lambda: bytes_from_json(self._data))

    def _convert(self, convert: Callable[[], T]) -> T:
        try:
            return convert()
        except EncodeError as error:
            raise DecodeError(error.cause, hint=error.hint) from None
