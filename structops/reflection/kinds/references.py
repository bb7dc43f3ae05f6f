"""The kinds of a field that refers to a declared object, strongly or weakly."""

from typing import Any

from archives.bits.archive import BitArchive
from archives.errors import SchemaError
from archives.memory import Reader, Writer
from structops.core.catalog import PropertySite
from structops.core.json_schema import Definitions, JsonSchema, or_null
from structops.core.kind import Kind, Strategies
from structops.core.port_flags import PortFlags
from structops.core.text_cursor import Cursor, quote_text
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.reflection.heap import External, Heap, Weak, identity_of, referent_of, same_referent
from structops.reflection.session import session_of


class ReferenceKind(Kind[Any]):
    """Its values are an object of the class, None, or an External for a path that leads to no such object."""

    holds_objects = True
    _weak = False

    def __init__(self, type_name: TypeName, site: PropertySite, cls: Any) -> None:
        super().__init__(type_name, site)
        self.cls = cls
        self._path = site.plain("ObjectProperty")

    def zero(self) -> Any:
        return self.wrap(None)

    def check(self, value: Any) -> Any:
        self.referent(value)
        return value

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        return same_referent(self.referent(a), self.referent(b))

    def copy(self, value: Any) -> Any:
        return value

    def strategy(self, st: Strategies, depth: int) -> Any:
        return self._path.strategy(st, depth).map(self._find)

    def read(self, ar: Reader) -> Any:
        path, resolve = self._path.read(ar), session_of(ar).resolve
        found = resolve(path) if resolve else None
        return self._find(path) if found is None else self.wrap(self.of_class(found))

    def write(self, ar: Writer, value: Any) -> None:
        target, link = self.referent(value), session_of(ar).link
        is_object = target is not None and not isinstance(target, External)
        if isinstance(target, External) and ar.versions.policies and self.cls.__schema__.path_is_given:
            ar.versions.policies.declared_classes[target.path] = self.cls.__schema__.path
        ar.reference(link(target, self._weak) if link and is_object else self._path_of(target))

    def net(self, ar: BitArchive, value: Any) -> Any:
        if ar.package_map is None:
            raise SchemaError("a reference to an object needs an archive with a package map")
        found = ar.package_map.serialize_object(ar, self.referent(value) if ar.saving else None)
        if not isinstance(found, self.cls | External | None):
            raise ar.error(f"the reference needs a {self.cls.__name__}, got a {type(found).__name__}")
        return self.wrap(found)

    def to_json(self, value: Any, out: JsonOutput) -> object:
        target = self.referent(value)
        return None if target is None else self._path_of(target)

    def from_json(self, data: object) -> Any:
        return self._find("" if data is None else self._path.from_json(data))

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        return or_null({"type": "string"})

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        target = self.referent(value)
        path = self._path_of(target)
        if not isinstance(target, self.cls) or quote_text(path) != f'"{path}"':
            return self._path.export_text(path, None, flags)
        with_class = f"{target.__schema__.path}'{path}'"
        return f'"{with_class}"' if flags & PortFlags.DELIMITED else with_class

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        return self._find(self._path.import_text(cursor, None, flags))

    def wrap(self, target: Any) -> Any:
        return target

    def referent(self, value: Any) -> Any:
        """What a value refers to. A collected object is as good as none."""
        target = self.of_class(value)
        return None if isinstance(target, self.cls) and not identity_of(target).alive else target

    def of_class(self, target: Any) -> Any:
        if target is None or isinstance(target, self.cls | External):
            return target
        raise self.needs(f"a {self.cls.__name__} or None", target)

    def _path_of(self, target: Any) -> str:
        path: str = self._path.zero() if target is None else getattr(target, "__identity__", target).path
        return path

    def _find(self, path: str) -> Any:
        if path in ("", "None"):
            return self.zero()
        found = Heap.current().find(path)
        return self.wrap(found if isinstance(found, self.cls) else External(path))


class WeakReferenceKind(ReferenceKind):
    holds_objects = False
    _weak = True

    def wrap(self, target: Any) -> Any:
        return Weak(target)

    def referent(self, value: Any) -> Any:
        if not isinstance(value, Weak):
            raise self.needs("a Weak", value, hint="write Weak(obj), or Weak() for none")
        return self.of_class(referent_of(value))
