"""TOptional: a bool, then the value if there is one. An unset value is None, and paths go straight through."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from archives.memory import Reader, Writer
from structops.core.catalog import PropertySite
from structops.core.json_schema import Definitions, JsonSchema, or_null
from structops.core.kind import Child, Kind, PartMapper, Strategies
from structops.core.paths import PathError
from structops.core.port_flags import PortFlags
from structops.core.text_cursor import Cursor
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.kinds.containers import ContainerKind, ForwardingKind, max_elements

if TYPE_CHECKING:
    from archives.bits.archive import BitArchive


class OptionalKind(ContainerKind[Any], ForwardingKind[Any], tag="OptionalProperty"):
    def __init__(self, type_name: TypeName, site: PropertySite, inner: Kind[Any] | None = None) -> None:
        super().__init__(type_name, site)
        [self.inner] = self.parts = [inner] if inner else self.parts

    def zero(self) -> None:
        return None

    def check(self, value: Any) -> Any:
        return None if value is None else self.inner.check(value)

    def own(self, value: Any) -> Any:
        return None if value is None else self.inner.own(value)

    def holds_nothing(self, value: Any) -> bool:
        return value is None

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        return a is b if a is None or b is None else self.inner.identical(a, b, flags)

    def copy(self, value: Any) -> Any:
        return None if value is None else self.inner.copy(value)

    def map_parts(self, value: Any, function: PartMapper, into: OptionalKind) -> Any:
        return None if value is None else function("", self.inner, value, into.inner)

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.none() | self.inner.strategy(st, depth) if max_elements(depth) else st.none()

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        return (
            "()" if value is None else f"({self.inner.export_text(value, None, flags | PortFlags.DELIMITED) or '()'})"
        )

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        cursor.expect("(")
        value = None if cursor.peek() == ")" else self.inner.import_text(cursor, None, flags | PortFlags.DELIMITED)
        cursor.expect(")")
        return value

    def read(self, ar: Reader) -> Any:
        return self.inner.read(ar) if ar.boolean() else None

    def write(self, ar: Writer, value: Any) -> None:
        if ar.boolean(value is not None):
            self.inner.write(ar, self.inner.own(value))

    def net(self, ar: BitArchive, value: Any) -> Any:
        if not ar.bit(value is not None):
            return None
        return self.inner.net(ar, self.inner.default() if value is None else value)

    def evidence(self, values: Sequence[Any]) -> float:
        return self.inner.evidence([value for value in values if value is not None])

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return None if value is None else self.inner.to_json(value, out)

    def from_json(self, data: object) -> Any:
        return None if data is None else self.inner.from_json(data)

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        return or_null(self.inner.json_schema(definitions))

    def children(self, value: Any) -> Iterator[Child] | None:
        return None if value is None else self.inner.children(value)

    def kind_for(self, value: Any) -> Kind[Any]:
        if value is None:
            raise PathError("the optional value is not set")
        return self.inner
