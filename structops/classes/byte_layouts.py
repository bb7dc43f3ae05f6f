"""The layouts that a user can attach to an array of bytes: a declared struct, or a construct."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from archives.errors import EncodeError, Error, SchemaError, describe, member_step, suggest
from archives.guid import Guid
from archives.memory import Reader, Writer
from structops.core.bag import Bag
from structops.core.catalog import PropertySite
from structops.core.hints import ArrayLayout
from structops.core.kind import Child, Kind, Maker
from structops.core.paths import PathError, Step, position_of
from structops.core.tagged_struct import kind_of_bag
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.core.virtual_kind import VirtualKind
from structops.traits.construct_hook import build_with, parse_with

# A construct checks its own ranges when it builds, so each value gets the widest kind of its sort.
_SINGLE_VALUES = (
    (bool, "BoolProperty"),
    (str, "StrProperty"),
    (int, "Int64Property"),
    (float, "DoubleProperty"),
    (bytes | bytearray, "ArrayProperty(ByteProperty)"),
    (Guid, "StructProperty(Guid)"),
)
_BY_TYPE: dict[object, str] = dict(_SINGLE_VALUES)
_step = functools.lru_cache(maxsize=1024)(member_step)
# What construct adds to the fields that it has read.
_ITS_OWN = ("_io", "_flagsenum")


def out_of_reach(value: Any) -> list[Any]:
    """Whatever a construct has given that no path leads to, such as an adapter's own objects."""
    if isinstance(value, Bag):
        return []
    if isinstance(value, Mapping | list):
        return [found for _, item in _fields(value) for found in out_of_reach(item)]
    return [] if value is None or any(isinstance(value, sort) for sort, _ in _SINGLE_VALUES) else [value]


def _fields(value: Any) -> Iterator[tuple[Any, Any]]:
    pairs = value.items() if isinstance(value, Mapping) else enumerate(value)
    return ((key, item) for key, item in pairs if key not in _ITS_OWN)


class Elements(list[Any]):
    """A list that can be added to even when it is empty, since its construct builds elements from their JSON."""


def array_layout(given: Any) -> ArrayLayout:
    from structops.classes.base import Struct
    from structops.classes.operations import kind_of

    if isinstance(given, type) and issubclass(given, Struct):
        return lambda site: kind_of(given, site.catalog.versions)
    if hasattr(given, "parse_stream"):
        return lambda site: _ConstructKind(site, given)
    raise SchemaError(f"a hint is a struct's name, a declared Struct or a construct, not {describe(given)}")


class _ParsedKind(VirtualKind):
    """The dicts and lists that a construct gives."""

    def children(self, value: Any) -> Iterator[Child]:
        for key, item in _fields(value):
            if kind := self._kind_of(item):
                yield _step(key) if isinstance(key, str) else f"[{key}]", kind, item

    def child(self, value: Any, step: Step) -> tuple[Kind[Any], Any]:
        item = value[self._key(value, step)]
        if not (kind := self._kind_of(item)):
            raise PathError(f"the layout gives {describe(item)} here, which paths cannot reach")
        return kind, item

    def put(self, value: Any, step: Step, child: Any) -> None:
        value[self._key(value, step)] = bytes(child) if isinstance(child, bytearray) else child

    def insert(self, value: Any, step: Step, make: Maker, type_name: TypeName | None) -> None:
        if not isinstance(value, list) or not (value or isinstance(value, Elements)):
            raise PathError("only a list that shows what its elements are can be added to")
        kind = self.child(value, 0)[0] if value else _UncheckedKind(TypeName("Element"), self.site)
        value.insert(position_of(step, len(value), inserting=True), make(kind))

    def remove(self, value: Any, step: Step) -> None:
        if not isinstance(value, list):
            raise PathError("a layout's fields cannot be removed")
        del value[self._key(value, step)]

    def check(self, value: Any) -> Any:
        if not isinstance(value, Mapping | list):
            raise self.needs("a mapping or a list", value)
        return value

    def to_json(self, value: Any, out: JsonOutput) -> object:
        if isinstance(value, Mapping):
            return super().to_json(value, out)
        return [kind.to_json(item, out) for _, kind, item in self.children(value)]

    def _key(self, value: Any, step: Step) -> Any:
        if not isinstance(value, Mapping):
            return position_of(step, len(value))
        if step not in value or step in _ITS_OWN:
            names = (key for key, item in _fields(value) if self._kind_of(item))
            raise PathError("no such field", hint=suggest(str(step), names))
        return step

    def _kind_of(self, item: object) -> Kind[Any] | None:
        if name := _BY_TYPE.get(type(item)):
            return self.site.plain("UInt64Property" if type(item) is int and item >= 1 << 63 else name)
        if isinstance(item, Bag):
            return kind_of_bag(item, "Properties")
        if isinstance(item, Mapping | list):
            return _ParsedKind(TypeName("Record" if isinstance(item, Mapping) else "List"), self.site)
        return next((self.site.plain(name) for sort, name in _SINGLE_VALUES if isinstance(item, sort)), None)


class _UncheckedKind(_ParsedKind):
    """The first element of a list, which its construct checks when it builds."""

    def check(self, value: Any) -> Any:
        return value


class _ConstructKind(_ParsedKind):
    def __init__(self, site: PropertySite, construct: Any) -> None:
        super().__init__(TypeName("Record"), site)
        self._construct = construct

    def read(self, ar: Reader) -> Any:
        parsed = parse_with(self._construct, ar, site=self.site)
        if not isinstance(parsed, Mapping | list):
            raise SchemaError(f"the layout for {self.site.label} must give named fields or a list")
        return parsed

    def write(self, ar: Writer, value: Any) -> None:
        try:
            ar.buffer += build_with(self._construct, value)
        except Error:
            raise
        except (ValueError, OverflowError) as error:  # From an adapter, or from a list in the place of a record.
            raise EncodeError(f"the layout does not fit: {error}") from None
