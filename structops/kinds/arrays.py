"""TArray: a list, or a bytearray for plain bytes."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from archives.bits.quantize import OutOfRangeError
from archives.errors import DecodeError, EncodeError
from archives.io.json_text import bytes_from_json
from archives.memory import Reader, Writer
from archives.numbers import I32, U16
from structops.core.catalog import Catalog, PropertySite
from structops.core.json_schema import Definitions, JsonSchema, array_of
from structops.core.kind import Child, Kind, Maker, PartMapper, Strategies
from structops.core.opaque import Opaque
from structops.core.paths import PathError, Step, position_of
from structops.core.port_flags import PortFlags
from structops.core.tags import fast_paths
from structops.core.tags.format import TagFields, read_tag
from structops.core.tags.tag import Tag
from structops.core.text_cursor import Cursor, bracket
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.kinds.containers import ContainerKind, each, import_each, infer_shared, is_collection, max_elements
from structops.kinds.embedded import TAIL, Embedded, EmbeddedKind, has_users_layout, look_inside
from structops.kinds.enums import ByteKind

if TYPE_CHECKING:
    from archives.bits.archive import BitArchive

_pack_size = I32.layout.pack


def net_count(ar: BitArchive, count: int) -> int:
    if count > U16.highest:
        raise OutOfRangeError(f"the engine sends at most {U16.highest} elements, not {count}")
    return ar.u16(count)


class ListKind(Kind[Any]):
    """A count and that many elements."""

    def __init__(self, type_name: TypeName, site: PropertySite, element: Kind[Any]) -> None:
        Kind.__init__(self, type_name, site)
        self.element, self.parts = element, [element]

    def zero(self) -> Any:
        return []

    def check(self, value: Any) -> Any:
        if not is_collection(value):
            raise self.needs("a list", value)
        return each(self.element.check, value)

    def own(self, value: Any) -> Any:
        return value if isinstance(value, list | bytearray) else self.check(value)

    def holds_nothing(self, value: Any) -> bool:
        return isinstance(value, list | tuple | bytes | bytearray) and not value

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        a, b = self.own(a), self.own(b)
        return len(a) == len(b) and all(self.element.identical(*pair, flags) for pair in zip(a, b, strict=True))

    def copy(self, value: Any) -> Any:
        return each(self.element.copy, self.own(value))

    def map_parts(self, value: Any, function: PartMapper, into: ListKind) -> Any:
        return [function(f"[{index}]", self.element, item, into.element) for index, item in enumerate(value)]

    def strategy(self, st: Strategies, depth: int) -> Any:
        most = max_elements(depth)
        return st.lists(self.element.strategy(st, depth), max_size=most) if most else st.builds(list)

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        """An empty array is nothing at all."""
        flags |= PortFlags.DELIMITED
        items = each(lambda item: self.element.export_text(item, None, flags) or "()", self.own(value))
        return bracket(items) if items else ""

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        return import_each(cursor, lambda: self.element.import_text(cursor, None, flags | PortFlags.DELIMITED))

    def read(self, ar: Reader) -> Any:
        return self.element.read_many(ar, ar.count())

    def write(self, ar: Writer, value: Any) -> None:
        ar.buffer += _pack_size(len(value))
        self.element.write_many(ar, value)

    def net(self, ar: BitArchive, value: Any) -> Any:
        value = self.own(value)
        return self._net_elements(ar, value if ar.saving else (), net_count(ar, len(value)))

    def _net_elements(self, ar: BitArchive, values: Sequence[Any], count: int) -> list[Any]:
        element = self.element
        return [
            ar.labelled(f"[{index}]", element.net, values[index] if values else element.default())
            for index in range(count)
        ]

    def evidence(self, values: Sequence[Any]) -> float:
        return min(super().evidence(values), self.element.evidence([item for value in values for item in value]))

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return each(lambda element: self.element.to_json(element, out), value)

    def from_json(self, data: object) -> Any:
        if not isinstance(data, list):
            raise self.needs("an array", data)
        return each(self.element.from_json, data)

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        return array_of(self.element.json_schema(definitions))

    def children(self, value: Any) -> Iterator[Child] | None:
        return ((f"[{index}]", self.element, element) for index, element in enumerate(value))

    def child(self, value: Any, step: Step) -> tuple[Kind[Any], Any]:
        position = position_of(step, len(value))
        if isinstance(value, list):  # So that an edit to what is returned is an edit to the list.
            value[position] = self.element.own(value[position])
        return self.element, value[position]

    def put(self, value: Any, step: Step, child: Any) -> None:
        value[position_of(step, len(value))] = self.element.check(child) if type(child) is Opaque else child

    def insert(self, value: Any, step: Step, make: Maker, type_name: TypeName | None) -> None:
        value.insert(position_of(step, len(value), inserting=True), self.element.check(make(self.element)))

    def remove(self, value: Any, step: Step) -> None:
        del value[position_of(step, len(value))]


class ArrayKind(ContainerKind[Any], ListKind, tag="ArrayProperty"):
    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        ContainerKind.__init__(self, type_name, site)
        [self.element] = self.parts
        if self.element.fast_path == fast_paths.STRUCT and type(self) in (ArrayKind, InnerTagArrayKind):
            self.fast_path = fast_paths.STRUCTS

    def for_fast_path(self) -> tuple[Any, Any]:
        return list, (None, self.element, getattr(self, "inner", None))

    @classmethod
    def from_type(cls, type_name: TypeName, site: PropertySite) -> Kind[Any]:
        element = type_name.param(0)
        if element.name == "StructProperty" and site.catalog.versions.array_inner_tag:
            return (InnerTagArrayKind if element.params else UnreadInnerTagKind)(type_name, site)
        is_bytes = isinstance(site.part("element").kind(element), ByteKind)
        return (ByteArrayKind if is_bytes else ArrayKind)(type_name, site)

    @classmethod
    def infer(cls, value: object, catalog: Catalog) -> TypeName | None:
        if isinstance(value, bytes | bytearray):
            return TypeName(cls.tag).of(TypeName("ByteProperty"))
        element = infer_shared(value, catalog) if isinstance(value, list | tuple) else None
        return TypeName(cls.tag).of(element) if element else None


class ByteArrayKind(ArrayKind):
    """A path's index is one of the bytes, and its name is a member of what is embedded in them."""

    fast_path = fast_paths.BYTES
    _has_warned = False

    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        super().__init__(type_name, site)
        if site.hints:
            site.hints.assume_used()

    def zero(self) -> Any:
        return bytearray()

    def check(self, value: Any) -> Any:
        return bytearray(value if isinstance(value, bytes | bytearray | memoryview) else super().check(value))

    def own(self, value: Any) -> Any:
        return value if isinstance(value, bytes | bytearray) else self.check(value)

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        return bool(self.own(a) == self.own(b))

    def copy(self, value: Any) -> Any:
        return self.check(value)

    def map_parts(self, value: Any, function: PartMapper, into: ListKind) -> Any:
        return into.check(value)  # Bytes are one value, as in `children`.

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.binary(max_size=8).map(self.check)

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        return self.check(super().import_text(cursor, current, flags))

    def for_fast_path(self) -> tuple[Any, Any]:
        return bytearray, None

    def read(self, ar: Reader) -> Any:
        return bytearray(ar.blob())

    def write(self, ar: Writer, value: Any) -> None:
        ar.buffer += _pack_size(len(value))
        ar.buffer += value

    def net(self, ar: BitArchive, value: Any) -> Any:
        value = self.own(value)
        return self.check(ar.raw(net_count(ar, len(value)), bytes(value)))

    def to_json(self, value: Any, out: JsonOutput) -> object:
        # Under a classic tag, an empty array of bytes may as well be an empty array of enum names.
        return value.hex() if value else []

    def from_json(self, data: object) -> Any:
        return bytearray(super().from_json(data) if isinstance(data, list) else bytes_from_json(data))

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        return {"type": ["string", "array"], "pattern": "^([0-9a-fA-F]{2})*$", "maxItems": 0}

    def children(self, value: Any) -> None:
        return None

    def embedded(self, value: Any) -> tuple[Kind[Any], Embedded] | None:
        found = look_inside(self.site, value)
        if found and found.misfit and not self._has_warned:
            self._has_warned = True
            outcome = f"any such bytes are the record's {TAIL}" if found.kind else "any such array is taken as bytes"
            warnings.warn(f"{self.site.label}: {found.misfit}; {outcome}", stacklevel=2)
        return (EmbeddedKind.of(found), found) if found and (found.kind or found.packing) else None

    def bag_in(self, value: Any) -> Any:
        found = look_inside(self.site, value)
        return found.value if found and (found.kind or found.packing) else value

    def child(self, value: Any, step: Step) -> tuple[Kind[Any], Any]:
        if not self._leads_inside(step):
            return super().child(value, step)
        kind, embedded = self._embedded(value)
        return kind.child(embedded, step)

    def put(self, value: Any, step: Step, child: Any) -> None:
        self._edit(value, step, lambda kind, owner: kind.put(owner, step, child))

    def insert(self, value: Any, step: Step, make: Maker, type_name: TypeName | None) -> None:
        self._edit(value, step, lambda kind, owner: kind.insert(owner, step, make, type_name))

    def remove(self, value: Any, step: Step) -> None:
        self._edit(value, step, lambda kind, owner: kind.remove(owner, step))

    def _leads_inside(self, step: Step) -> bool:
        return isinstance(step, str) or has_users_layout(self.site)

    def _embedded(self, value: Any) -> tuple[Kind[Any], Embedded]:
        found = look_inside(self.site, value)
        if found is None:
            raise PathError(f"these {len(value)} bytes hold no properties", hint="a hint can give them a layout")
        if found.misfit and not (found.kind or found.packing):
            raise PathError(found.misfit)
        return EmbeddedKind.of(found), found

    def _edit(self, value: Any, step: Step, edit: Callable[[Kind[Any], Any], None]) -> None:
        if not isinstance(value, bytearray):
            raise PathError("these bytes can only be set as a whole")
        if not self._leads_inside(step):
            edit(ListKind(self._type, self.site, self.element), value)
            return
        kind, embedded = self._embedded(value)
        edit(kind, embedded)
        value[:] = embedded.encode()


class InnerTagArrayKind(ArrayKind):
    """Structs under a classic tag, where one more tag after the count names the struct.

    That tag has the array's name, unless the property was renamed. Then its name is this type's reading.
    """

    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        super().__init__(type_name, site)
        self.inner = Tag(TagFields(type_name.reading or site.name, type_name.param(0)), self.element)

    def read(self, ar: Reader) -> Any:
        # A game with a name table of its own reads its structs itself, and its tags are not the catalog's bytes.
        count, inner = ar.count(), self.inner.under(ar) if ar.untagged else self.inner
        start = ar.advance(len(inner.blank), "the array's inner tag")
        first = ar.pos
        values = self.element.read_many(ar, count) if count else []
        if not ar.data.startswith(inner.head + _pack_size(ar.pos - first) + inner.tail, start):
            raise DecodeError("the array's inner tag does not agree with the array", offset=start)
        return values

    def write(self, ar: Writer, value: Any) -> None:
        inner = ar.retag(self.inner) if ar.retag else self.inner
        ar.buffer += _pack_size(len(value)) + inner.blank
        if value:
            start = len(ar.buffer)
            self.element.write_many(ar, value)
            ar.patch_size(start - inner.after_head, start)


class UnreadInnerTagKind(ArrayKind):
    """As the outer tag alone describes such an array. `refine` reads the inner one."""

    _last: InnerTagArrayKind | None = None

    def refine(self, ar: Reader) -> Kind[Any]:
        start, last = ar.pos + 4, self._last
        if last and ar.data.startswith(last.inner.head, start, ar.end):
            tail_start = start + len(last.inner.head) + 4
            if ar.data.startswith(last.inner.tail, tail_start, ar.end):
                return last
        parsed = read_tag(ar.window(min(start, ar.end), ar.end))
        if not parsed or parsed[0].type.name != "StructProperty":
            raise DecodeError("the array's inner tag does not name a struct", offset=start)
        inner = parsed[0]
        kind = self.site.kind(self._type.of(inner.type).read_as("" if inner.name == self.site.name else inner.name))
        assert isinstance(kind, InnerTagArrayKind)
        self._last = kind
        return kind

    def alternatives(self) -> Iterator[Kind[Any]]:
        return iter(())

    def check(self, value: Any) -> Any:
        raise EncodeError("an array of structs needs the struct's name", hint="ArrayProperty(StructProperty(Name))")

    def write(self, ar: Writer, value: Any) -> None:
        self.check(value)
