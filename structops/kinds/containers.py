"""What arrays, sets, maps and optionals share: their type's parameters are the kinds of their parts."""

import itertools
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from archives.errors import EncodeError, Error, SchemaError, within
from structops.core.catalog import Catalog, PropertySite
from structops.core.kind import Kind, Maker, UnknownKind
from structops.core.kind_base import stated_type
from structops.core.paths import Step
from structops.core.text_cursor import Cursor
from structops.core.type_name import CONTAINERS, TypeName
from structops.kinds.untyped import UntypedKind

T = TypeVar("T")
# The key in JSON, and the step in a path, for the keys that a set or a map has removed from its default.
REMOVED = "$removed"


class ForwardingKind(Kind[T]):
    """A kind that adds no step to a path, which goes straight on in the kind that the value really has."""

    @abstractmethod
    def kind_for(self, value: Any) -> Kind[Any]: ...

    def child(self, value: T, step: Step) -> tuple[Kind[Any], Any]:
        return self.kind_for(value).child(value, step)

    def put(self, value: T, step: Step, child: Any) -> None:
        self.kind_for(value).put(value, step, child)

    def insert(self, value: T, step: Step, make: Maker, type_name: TypeName | None) -> None:
        self.kind_for(value).insert(value, step, make, type_name)

    def remove(self, value: T, step: Step) -> None:
        self.kind_for(value).remove(value, step)


class ContainerKind(Kind[T]):
    part_names: ClassVar[tuple[str, ...]] = ("element",)

    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        Kind.__init__(self, type_name, site)
        self.parts = [self._part(site.part(name), type_name.param(index)) for index, name in enumerate(self.part_names)]
        self.native = any(part.native for part in self.parts)
        self.holds_objects = any(part.holds_objects for part in self.parts)
        self.holds_tags = any(part.holds_tags for part in self.parts)

    @classmethod
    def complete(cls, type_name: TypeName, catalog: Catalog) -> TypeName:
        if len(type_name.params) != len(cls.part_names):
            raise SchemaError(f"{type_name.name} needs the type of its {' and '.join(cls.part_names)} in brackets")
        return type_name.of(*map(catalog.complete, type_name.params))

    @property
    def type(self) -> TypeName:
        return self._type.of(*(part.type for part in self.parts)) if self._type.params else self._type

    def alternatives(self) -> Iterator[Kind[Any]]:
        first, last = self._choices[0], self._choices[-1]
        combinations = zip(first) if first is last else ((one, other) for one in first for other in last)
        return map(self._holding, itertools.islice(combinations, 1, None))

    def remember(self) -> None:
        for part in self.parts:
            part.remember()

    def _part(self, site: PropertySite, type_name: TypeName) -> Kind[Any]:
        if not type_name.name:
            return UntypedKind(type_name, site)
        # The engine has no containers of containers, though an optional may hold one.
        may_nest = self._type.name == "OptionalProperty" != type_name.name
        return UnknownKind(type_name, site) if type_name.name in CONTAINERS and not may_nest else site.kind(type_name)

    @cached_property
    def _choices(self) -> list["_Choices"]:
        return list(map(_Choices, self.parts))

    def _holding(self, parts: Iterable[Kind[Any]]) -> Kind[Any]:
        return self.site.kind(self._type.of(*map(stated_type, parts)))


class _Choices:
    """A part's kind and then its alternatives, each made when it is first wanted, since most never are."""

    def __init__(self, kind: Kind[Any]) -> None:
        self._made = [kind]
        self._rest = kind.alternatives()

    def __iter__(self) -> Iterator[Kind[Any]]:
        for position in itertools.count():
            if position == len(self._made):
                self._made += itertools.islice(self._rest, 1)
            if position == len(self._made):
                return
            yield self._made[position]


def each(convert: Callable[[Any], T], values: Iterable[Any]) -> list[T]:
    """Convert every element, with the position of a bad one in its error."""
    converted: list[T] = []
    try:
        for value in values:
            converted.append(convert(value))
    except Error as error:
        raise error.within(f"[{len(converted)}]") from None
    return converted


def import_each(cursor: Cursor, read: Callable[[], T]) -> list[T]:
    """The items of `(a,b)` in property text, or of nothing at all."""
    items: list[T] = []
    for index in () if cursor.at_value_end() else cursor.items():
        with within(f"[{index}]"):
            items.append(read())
    return items


def max_elements(depth: int) -> int:
    """The longest container to generate. It falls to none, so that a struct which contains its own kind ends."""
    return max(0, 4 - depth)


def is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray | Mapping)


def infer_shared(values: Iterable[Any], catalog: Catalog) -> TypeName | None:
    """The one type that can hold all of `values`, if there are any."""
    types = set(map(catalog.infer, values))
    if len(types) > 1 and (widths := {one.name for one in types}) <= set(_WIDENING):
        return TypeName(max(widths, key=_WIDENING.index))
    shared = types.pop() if len(types) == 1 else None
    # The engine has no containers of containers.
    return None if shared and shared.name in CONTAINERS else shared


_WIDENING = ["IntProperty", "Int64Property", "UInt64Property", "FloatProperty", "DoubleProperty"]


def split_removed(data: object) -> tuple[object, list[object]]:
    """A set's or map's JSON entries and removed keys. The keys are there only if there are any."""
    if not (isinstance(data, dict) and data.keys() == {"$entries", REMOVED}):
        return data, []
    if not isinstance(data[REMOVED], list):
        raise EncodeError("the removed keys must be an array")
    return data["$entries"], data[REMOVED]


def join_removed(entries: object, removed: list[object]) -> object:
    return {"$entries": entries, REMOVED: removed} if removed else entries


def in_removed(action: Callable[[], T]) -> T:
    try:
        return action()
    except Error as error:
        raise error.within(f".{REMOVED}") from None


class DuplicateKey:
    """A key that a later entry of the same set or map repeats. Lookups find the later one, as in the engine."""

    __slots__ = ("key",)

    def __init__(self, key: Any) -> None:
        self.key = key


def keep_repeats(keys: list[Any], values: Iterable[Any]) -> dict[Any, Any]:
    """A dict with an entry for each key, repeated or not."""
    values = list(values)
    entries = dict(zip(keys, values, strict=True))
    if len(entries) == len(keys):
        return entries
    last = {key: position for position, key in enumerate(keys)}
    distinct = (key if last[key] == position else DuplicateKey(key) for position, key in enumerate(keys))
    return dict(zip(distinct, values, strict=True))
