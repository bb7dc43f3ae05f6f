"""The kinds for static arrays, and for `bytes` and `Opaque` fields."""

from typing import Any

from archives.bits.archive import BitArchive
from archives.errors import EncodeError
from archives.io.json_text import bytes_from_json
from archives.memory import Reader, Writer
from structops.core.catalog import PropertySite
from structops.core.json_schema import Definitions, JsonSchema
from structops.core.kind import Kind, Strategies
from structops.core.opaque import Opaque
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.kinds.arrays import ByteArrayKind, ListKind


class StaticArrayKind(ListKind):
    """A static array, as a list of exactly `dim` values. In tags and in text, each slot stands on its own."""

    def __init__(self, type_name: TypeName, site: PropertySite, dim: int) -> None:
        super().__init__(type_name, site, site.part("element").kind(type_name))
        self.dim = dim
        self.holds_objects = self.element.holds_objects
        self.holds_tags = self.element.holds_tags

    def zero(self) -> Any:
        return [self.element.zero() for _ in range(self.dim)]

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        return super().json_schema(definitions) | {"minItems": self.dim, "maxItems": self.dim}

    def default(self) -> Any:
        return [self.element.default() for _ in range(self.dim)]

    def check(self, value: Any) -> Any:
        return self.own(super().check(value))

    def own(self, value: Any) -> Any:
        value = super().own(value)
        if len(value) != self.dim:
            raise EncodeError(f"a static array of {self.dim} cannot hold {len(value)} values")
        return value

    def strategy(self, st: Strategies, depth: int) -> Any:
        # Large arrays are mostly left at their defaults, as in real saves.
        slots = st.dictionaries(st.integers(0, self.dim - 1), self.element.strategy(st, depth), max_size=4)
        return slots.map(lambda drawn: [drawn.get(slot, value) for slot, value in enumerate(self.default())])

    def read(self, ar: Reader) -> Any:
        return self.element.read_many(ar, self.dim)

    def write(self, ar: Writer, value: Any) -> None:
        self.element.write_many(ar, self.own(value))

    def net(self, ar: BitArchive, value: Any) -> Any:
        return self._net_elements(ar, self.own(value), self.dim)

    def from_json(self, data: object) -> Any:
        return self.own(super().from_json(data))


class BytesKind(ByteArrayKind):
    def zero(self) -> Any:
        return b""

    def check(self, value: Any) -> Any:
        return bytes(super().check(value))

    def read(self, ar: Reader) -> Any:
        return ar.blob()

    def from_json(self, data: object) -> Any:
        return bytes(super().from_json(data))


class OpaqueKind(Kind[Opaque]):
    """A field that takes a property's bytes as they are."""

    def zero(self) -> Opaque:
        return Opaque(b"")

    def check(self, value: Any) -> Opaque:
        if not isinstance(value, Opaque):
            raise self.needs("an Opaque", value)
        return value

    def copy(self, value: Opaque) -> Opaque:
        return value if type(value) is Opaque and type(value.data) is bytes else super().copy(value)

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.binary(max_size=8).map(Opaque) if self.type.name.endswith("Property") else st.builds(self.zero)

    def read(self, ar: Reader) -> Opaque:
        start = ar.pos
        return Opaque(ar.raw(ar.remaining), "declared as opaque", start)

    def write(self, ar: Writer, value: Opaque) -> None:
        ar.buffer += self.check(value).data

    def to_json(self, value: Opaque, out: JsonOutput) -> object:
        return self.check(value).data.hex()

    def from_json(self, data: object) -> Opaque:
        return Opaque(bytes_from_json(data))
