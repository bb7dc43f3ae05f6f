"""Records: small values with fixed fields and no tags, such as a vector or a delegate, and their kind."""

from __future__ import annotations

import contextlib
import functools
import struct
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic, NoReturn, Self, TypeVar

import msgspec

from archives.errors import EncodeError, Error, member_step, suggest, within
from archives.memory import Reader, Writer
from structops.core.catalog import PropertySite
from structops.core.frozen import freeze, frozen_error, is_frozen, salted_hash
from structops.core.json_schema import Definitions, JsonSchema, object_of
from structops.core.kind import Child, Kind, PartMapper, Strategies
from structops.core.paths import PathError, Step
from structops.core.port_flags import PortFlags
from structops.core.tags import fast_paths
from structops.core.text_cursor import Cursor, bracket
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput

if TYPE_CHECKING:
    from archives.bits.archive import BitArchive


class Record(msgspec.Struct):
    """The base of the engine's small value types."""

    def __iter__(self) -> Iterator[Any]:
        return iter(msgspec.structs.astuple(self))

    def __hash__(self) -> int:
        """So that a vector can be written as a dict's key. The keys that the library makes are frozen."""
        return salted_hash(tuple(map(freeze, self)))

    def __frozen__(self) -> Self:
        frozen: Self = _frozen_twin(type(self))(*map(freeze, self))
        return frozen


@functools.cache
def _frozen_twin(record: type[Record]) -> Any:
    def refuse(self: Record, name: str, value: object) -> NoReturn:
        raise frozen_error()

    def equals(self: Record, other: object) -> bool:
        return isinstance(other, record) and tuple(self) == tuple(map(freeze, other))

    members = {
        "__setattr__": refuse,
        "__is_frozen__": True,
        "__frozen__": lambda self: self,
        "__reduce__": lambda self: (freeze, (record(*self),)),
        "__eq__": equals,
        "__ne__": lambda self, other: not equals(self, other),
        "__hash__": lambda self: salted_hash(tuple(self)),
    }
    return msgspec.defstruct(record.__name__, [], bases=(record,), namespace=members)


R = TypeVar("R", bound=Record)


@functools.cache
def engine_name(attribute: str) -> str:
    """A field's name in JSON and in paths: `time_zone` is `TimeZone`."""
    return attribute.title().replace("_", "")


class RecordKind(Kind[R], Generic[R]):
    """A record whose `fields` are stored one after another. Those that are left out must hold their defaults."""

    fast_path = fast_paths.RECORD

    def __init__(
        self, type_name: TypeName, site: PropertySite, record: type[R], fields: Mapping[str, Kind[Any]]
    ) -> None:
        super().__init__(type_name, site)
        self.record = record
        self.fields, self.parts = fields, list(fields.values())
        self._attributes = {engine_name(attribute): attribute for attribute in fields}
        self._unstored = [name for name in record.__struct_fields__ if name not in fields]
        sizes = [kind.size for kind in fields.values() if kind.size is not None]
        self.size = sum(sizes) if len(sizes) == len(fields) else None
        # A record of plain numbers goes to and from bytes in one step.
        codes = [kind.code for kind in fields.values() if kind.code]
        whole = len(codes) == len(fields) and tuple(fields) == record.__struct_fields__
        self.packing = struct.Struct("<" + "".join(codes)) if whole else None
        self.fast_path = self.fast_path if whole else fast_paths.NONE

    def zero(self) -> R:
        return self.record(**{name: kind.zero() for name, kind in self.fields.items()})

    def check(self, value: Any) -> R:
        if isinstance(value, Mapping):
            given = self._by_attribute(value)
        elif isinstance(value, self.record):
            self._check_unstored(value)
            given = {name: getattr(value, name) for name in self.fields}
        else:
            given = self._by_position(value)
        return self._build(given, "check")

    def own(self, value: Any) -> R:
        return value if isinstance(value, self.record) else self.check(value)

    def default(self) -> R:
        return self.record()

    def identical(self, a: R, b: R, flags: PortFlags) -> bool:
        a, b = self.own(a), self.own(b)
        return all(kind.identical(getattr(a, name), getattr(b, name), flags) for name, kind in self.fields.items())

    def copy(self, value: R) -> R:
        value = self.own(value)
        return self.record(**{name: kind.copy(getattr(value, name)) for name, kind in self.fields.items()})

    def map_parts(self, value: R, function: PartMapper, into: RecordKind[R]) -> R:
        value, fields = self.own(value), self.fields
        parts = {
            name: function(f".{key}", fields[name], getattr(value, name), into.fields[name])
            for key, name in self._attributes.items()
        }
        return into.record(**parts)

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.builds(self.record, **{name: kind.strategy(st, depth + 1) for name, kind in self.fields.items()})

    def for_fast_path(self) -> tuple[Any, Any]:
        return (self.record, self.packing.pack) if self.packing else (None, None)

    def read(self, ar: Reader) -> R:
        if self.packing and self.packing.size <= ar.end - ar.pos:
            numbers = self.packing.unpack_from(ar.data, ar.pos)
            if (total := sum(numbers)) == total:  # A NaN goes the long way, which keeps its bits.
                ar.pos += self.packing.size
                return self.record(*numbers)
        values = {}
        for name, kind in self.fields.items():
            try:
                values[name] = kind.read(ar)
            except Error as error:
                raise error.within(f".{engine_name(name)}") from None
        return self.record(**values)

    def write(self, ar: Writer, value: R) -> None:
        if self.packing and isinstance(value, self.record):
            numbers = msgspec.structs.astuple(value)
            try:
                if (total := sum(numbers)) == total:
                    ar.buffer += self.packing.pack(*numbers)
                    return
            except (TypeError, OverflowError, struct.error):
                pass  # The long way says which field is at fault.
        value = self.check(value)
        for name, kind in self.fields.items():
            try:
                kind.write(ar, getattr(value, name))
            except Error as error:
                raise error.within(f".{engine_name(name)}") from None

    def net(self, ar: BitArchive, value: R) -> R:
        return self.map_parts(value, lambda step, part, item, _: ar.labelled(step, part.net, item), self)

    def to_json(self, value: R, out: JsonOutput) -> object:
        value, fields = self.own(value), self.fields
        return {key: fields[name].to_json(getattr(value, name), out) for key, name in self._attributes.items()}

    def from_json(self, data: object) -> R:
        return self._build(self._by_attribute(data) if isinstance(data, dict) else self._by_position(data), "from_json")

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        if type(self).to_json is not RecordKind.to_json:
            return {}
        return object_of({key: self.fields[name].json_schema(definitions) for key, name in self._attributes.items()})

    def to_short_text(self, value: R) -> str | None:
        """The record's own form in property text, if it has one besides `(X=1,Y=2)`."""
        return None

    def from_short_text(self, text: str) -> R:
        raise self.needs("its fields in brackets", text)

    def export_text(self, value: R, default: R | None, flags: PortFlags) -> str:
        value = self.check(value)
        short = self.to_short_text(value)
        with contextlib.suppress(Error):
            if short and Cursor(short).string() == short and self.short_text_will_do(value, short, flags):
                return short
        flags |= PortFlags.DELIMITED
        return bracket(f"{step[1:]}={kind.export_text(item, None, flags)}" for step, kind, item in self.children(value))

    def short_text_will_do(self, value: R, short: str, flags: PortFlags) -> bool:
        return self.identical(self.from_short_text(short), value, flags)

    def import_text(self, cursor: Cursor, current: R | None, flags: PortFlags) -> R:
        if cursor.peek() != "(":
            return self.check(self.from_short_text(cursor.string()))
        value = self.default() if current is None else self.copy(current)
        for key, _ in cursor.fields():
            with within(member_step(key)):
                name = self._attribute(key, EncodeError)
                setattr(
                    value,
                    name,
                    self.fields[name].import_text(cursor, getattr(value, name), flags | PortFlags.DELIMITED),
                )
        return value

    def children(self, value: R) -> Iterator[Child]:
        value = self.own(value)
        return ((f".{key}", self.fields[name], getattr(value, name)) for key, name in self._attributes.items())

    def child(self, value: R, step: Step) -> tuple[Kind[Any], Any]:
        name = self._attribute(step, PathError)
        kind, item = self.fields[name], getattr(value, name)
        return kind, item if is_frozen(value) else kind.own(item)

    def put(self, value: R, step: Step, child: Any) -> None:
        setattr(value, self._attribute(step, PathError), child)

    def _attribute(self, key: object, error: type[Error]) -> str:
        for shown, name in self._attributes.items():
            if key == shown or str(key).lower() in (shown.lower(), name):
                return name
        raise error(f"{self.record.__name__} has no such field", hint=suggest(str(key), self._attributes))

    def _by_attribute(self, members: Mapping[Any, Any]) -> dict[str, Any]:
        given = {}
        for key, item in members.items():
            try:
                name = self._attribute(key, EncodeError)
                if name in given:
                    raise EncodeError("the field is given twice")
                given[name] = item
            except Error as error:
                raise error.within(member_step(str(key))) from None
        if missing := [key for key, name in self._attributes.items() if name not in given]:
            raise EncodeError(f"{self.record.__name__} needs {', '.join(missing)} too")
        return given

    def _by_position(self, values: object) -> dict[str, Any]:
        if not isinstance(values, list | tuple):
            raise self.needs(f"a {self.record.__name__} ({', '.join(self._attributes)})", values)
        if len(values) != len(self.fields):
            wanted = f"{len(self.fields)} values ({', '.join(self._attributes)})"
            raise EncodeError(f"{self.record.__name__} needs {wanted}, got {len(values)}")
        return dict(zip((name for name in self.record.__struct_fields__ if name in self.fields), values, strict=True))

    def _build(self, given: dict[str, Any], conversion: str) -> R:
        values = {}
        for name, kind in self.fields.items():
            try:
                values[name] = getattr(kind, conversion)(given[name])
            except Error as error:
                raise error.within(f".{engine_name(name)}") from None
        return self.record(**values)

    def _check_unstored(self, value: R) -> None:
        blank = self.record() if self._unstored else value
        for name in self._unstored:
            if freeze(getattr(value, name)) != freeze(getattr(blank, name)):
                raise EncodeError(f"this {self.record.__name__} has no place in the file for its {name}")
