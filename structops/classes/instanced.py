"""An InstancedStruct field. It holds a declared or an engine struct by its path, and any other as opaque bytes."""

from typing import Any

from archives.bits.archive import BitArchive
from archives.errors import DecodeError
from archives.memory import Reader
from structops.classes.struct_kind import struct_spec
from structops.core.kind import Kind, Strategies
from structops.core.opaque import Opaque
from structops.core.port_flags import PortFlags
from structops.core.text_cursor import Cursor
from structops.engine.geometry import Vector
from structops.engine.instanced import InstancedStruct, InstancedStructKind
from structops.kinds.structs import CORE
from structops.redirects import FullName
from structops.reflection.kinds.raw import OpaqueKind
from structops.reflection.schema import schema_at
from structops.reflection.session import session_of
from structops.reflection.spec import DeclaredSite


class DeclaredInstancedKind(InstancedStructKind):
    holds_objects = native = True

    def identical(self, a: InstancedStruct, b: InstancedStruct, flags: PortFlags) -> bool:
        a, b = self.own(a), self.own(b)
        if a.value is None or b.value is None or a.struct != b.struct or Opaque in (type(a.value), type(b.value)):
            return a.value is b.value is None or (a.struct, a.value) == (b.struct, b.value)
        return self.struct_kind(a.struct, a.value).identical(a.value, b.value, flags)

    def copy(self, value: InstancedStruct) -> InstancedStruct:
        inner = self.own(value).value
        shared = inner is None or type(inner) is Opaque
        return InstancedStruct(
            value.struct, inner if shared else self.struct_kind(value.struct, inner).copy(inner), value.header
        )

    def strategy(self, st: Strategies, depth: int) -> Any:
        path = f"{CORE}.{Vector.__name__}"
        return st.builds(self.zero) | st.builds(
            InstancedStruct, st.just(path), self.struct_kind(path).strategy(st, depth)
        )

    def net(self, ar: BitArchive, value: InstancedStruct) -> InstancedStruct:
        value = self.own(value) if ar.saving else self.zero()
        path = ar.string(value.struct)
        if not ar.bit(value.value is not None):
            return InstancedStruct(path)
        is_opaque = ar.bit(type(value.value) is Opaque)
        kind = self.struct_kind(path, Opaque(b"") if is_opaque else value.value)
        with ar.nested():
            return InstancedStruct(path, ar.labelled(".Value", kind.net, value.value if ar.saving else kind.default()))

    def _current_path(self, ar: Reader, path: str) -> str:
        redirects = session_of(ar).redirects
        return str(redirects.resolve("struct", FullName.parse(path))) if redirects and "." in path else path

    def _undecodable(self, contents: Reader, start: int, failure: DecodeError) -> Opaque:
        raise failure.within(".Value")

    def export_text(self, value: InstancedStruct, default: InstancedStruct | None, flags: PortFlags) -> str:
        if self.own(value).value is None:
            return "None"
        text = self.struct_kind(value.struct, value.value).export_text(value.value, None, flags | PortFlags.DELIMITED)
        return value.struct + (text if text.startswith("(") else f" {text}")

    def import_text(self, cursor: Cursor, current: InstancedStruct | None, flags: PortFlags) -> InstancedStruct:
        found = cursor.match(r"[^\s,()]*")
        if not found or found[0] in ("", "None"):
            return self.zero()
        return InstancedStruct(
            found[0], self.struct_kind(found[0]).import_text(cursor, None, flags | PortFlags.DELIMITED)
        )

    def struct_kind(self, path: str, value: Any = None) -> Kind[Any]:
        schema = getattr(value, "__schema__", None)
        if schema is None or schema.path != path:
            schema = schema_at(path, is_object=False)
        if schema and type(value) is not Opaque:
            return DeclaredSite(self.site.catalog, self.site.name, struct_spec(schema)).declared
        kind = super().struct_kind(path)
        return kind if kind.native and type(value) is not Opaque else OpaqueKind(kind.type, self.site)
