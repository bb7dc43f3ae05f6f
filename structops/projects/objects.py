"""A project's exports as declared objects: choosing the class, loading, following references, and storing edits."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from archives.errors import DecodeError, EncodeError, SchemaError, quote
from archives.io.files import naming
from structops.classes.base import Package
from structops.core.bag import Bag, make_bag, shape_of, tagged_values
from structops.core.port_flags import STRICT
from structops.core.shape import Shape
from structops.packages import typed
from structops.packages.export_state import ExportState
from structops.packages.lineage import NATIVE, Lineage, is_called
from structops.packages.state import PackageState
from structops.projects.lazy import load_now, unloaded
from structops.redirects import Redirects
from structops.reflection.heap import Heap, identity_of
from structops.reflection.schema import BoundField, Schema
from structops.reflection.session import Session
from structops.reflection.spec import catalog_for


class _Loaded(NamedTuple):
    value: Any
    # A copy with the values that its package has, by which edits are told.
    as_stored: Any


class _PackageHeap(Heap):
    """While a package's values are read, their references are looked up in the project."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        super().__init__()
        self._find = find

    def find(self, path: str) -> Any:
        return super().find(path) if path.startswith(NATIVE) else self._find(path)


class Objects:
    def __init__(
        self,
        declared: Iterable[Schema],
        redirects: Redirects,
        lineage: Lineage,
        lenient: bool,
        path_of: Callable[[PackageState], str],
        has_package: Callable[[str], bool],
    ) -> None:
        self._declared = [schema for schema in declared if schema.is_object]
        self._redirects, self._lenient, self._lineage = redirects, lenient, lineage
        self._path_of, self._has_package = path_of, has_package
        self._schemas: dict[tuple[PackageState, str], Schema | None] = {}
        # By their paths in lower case.
        self._objects: dict[str, Any] = {}
        self._class_paths: dict[str, str] = {}
        self._loaded: dict[ExportState, _Loaded] = {}

    def schema_of(self, package: PackageState, class_path: str) -> Schema | None:
        """A class that is not declared stands for its nearest parent that is."""
        if (key := (package, class_path)) not in self._schemas:
            names = self._lineage.class_names(package, class_path)
            self._schemas[key] = next((one for name in names for one in self._declared if is_called(one, name)), None)
        return self._schemas[key]

    def load(self, export: ExportState, cls: Any) -> Any:
        obj = self._objects.get((path := self._full_path(export)).lower())
        schema = self.schema_of(export.package, export.class_path) if obj is None else obj.__schema__
        if cls and schema and not issubclass(schema.cls, cls):
            raise SchemaError(f"{path} is a {schema.name}, not a {cls.__name__}")
        if obj is None:
            self._archetypes(export)
            if not (cls := schema.cls if schema else cls):
                native = self._lineage.classes(export.package, export.class_path).end
                hint = "declare it in types=, give a class to load it as, or use project.export() for its properties"
                raise SchemaError(f"{path} is a {native or export.class_name}, which is not declared", hint=hint)
            obj = self._new(path, export.package, export.class_path, cls, lambda: export)
        load_now(obj)
        return obj

    def _heap_of(self, package: PackageState) -> Heap:
        return _PackageHeap(partial(self._referent, package))

    def _referent(self, package: PackageState, path: str) -> Any:
        """An import states its class, so its own package need not be opened yet. None leaves an External."""
        index, text = package.tables.find_object(path) or 0, package.tables.names.text_of
        if index > 0:
            path = self._full_path(package.exports[index - 1])
        if path.lower() in self._objects or not self._has_package(path.partition(".")[0]):
            return self._objects.get(path.lower())
        entry = package.tables.entry(index) if index < 0 else None
        owner, class_path = package, f"{text(entry['class_package'])}.{text(entry['class'])}" if entry else ""
        # Only its own package knows the class of what was redirected, or imported as a mere Object.
        if not class_path or class_path == "/Script/CoreUObject.Object":
            if (export := self._lineage.find(package, path) if index <= 0 else package.exports[index - 1]) is None:
                return None
            owner, class_path = export.package, export.class_path
        schema = self.schema_of(owner, class_path)
        find = partial(self._export_at, package, package.tables.paths[index] if index else path)
        return schema and self._new(path, owner, class_path, schema.cls, find)

    def _export_at(self, package: PackageState, path: str) -> ExportState:
        if (export := self._lineage.find(package, path)) is None:
            with naming(package.file):
                raise DecodeError(f"it refers to {quote(path)}, but that package has no such object")
        return export

    def _new(self, path: str, package: PackageState, class_path: str, cls: Any, find: Callable[[], ExportState]) -> Any:
        with Heap():
            obj = self._objects[path.lower()] = unloaded(cls, lambda: self._read(find(), cls, obj))
            package_path, *outers, name = re.split("[.:]", path)
            outer = None
            for one in (package_path, *outers):  # They are there only to give it its path.
                inner = Package()
                identity_of(inner).name, identity_of(inner).outer, outer = one, outer, inner
        identity_of(obj).name, identity_of(obj).outer = name, outer
        is_own = not class_path.startswith("/")
        self._class_paths[path.lower()] = f"{self._path_of(package)}.{class_path}" if is_own else class_path
        return obj

    def _full_path(self, export: ExportState) -> str:
        """A package may state no path, or the one it had before it was copied. An external actor has its level's."""
        inside = export.path.removeprefix(f"{export.package.tables.package_name}.")
        return inside if inside.startswith("/") else f"{self._path_of(export.package)}.{inside}"

    def _archetypes(self, export: ExportState) -> list[ExportState]:
        archetypes, missing = self._lineage.archetypes(export)
        if missing:
            with naming(export.package.file):
                raise DecodeError(f"{export.name} inherits from {quote(missing)}, which is not in the project")
        return archetypes

    def _archetype(self, export: ExportState, cls: Any) -> Any:
        return typed.archetype_as(cls, self._archetypes(export), self._session(cls), self._heap_of)

    def _session(self, cls: Any) -> Session:
        return Session.for_loading(cls, self._redirects or None, self._lenient, None)

    def _read(self, export: ExportState, expected: Any, obj: Any) -> Any:
        if export not in self._loaded:
            package, schema = export.package, self.schema_of(export.package, export.class_path)
            cls = schema.cls if schema else expected
            with naming(package.file), self._heap_of(package):
                start = typed.instance_of(cls, self._archetype(export, cls))
                value = typed.from_bag(package, export.body().properties, start, self._session(cls), merge=True)
                self._loaded[export] = _Loaded(value, cls.__schema__.copy_fields(value))
            self._objects.setdefault(self._full_path(export).lower(), obj)
        return self._loaded[export].value

    def store(self) -> None:
        """Put each edit into its package. An archetype goes before the objects that are deltas against it."""
        edited = [export for export, loaded in self._loaded.items() if _edited(loaded)]
        for export in sorted(edited, key=lambda export: len(self._archetypes(export))):
            with naming(export.package.file), Heap():
                self._store(export, self._loaded[export])

    def _store(self, export: ExportState, loaded: _Loaded) -> None:
        value, package, old = loaded.value, export.package, export.body().properties
        schema: Schema = value.__schema__
        typed.refuse_older_versions(package, schema)
        start = self._archetype(export, schema.cls) or schema.cdo
        session = Session(link=partial(self._link, package))
        new, used = typed.to_bag(package, value, start, shape_of(old).layout, session, merge=True)
        binding, redirects = schema.binding(catalog_for()), self._session(schema.cls).redirects

        def field_of(name: str) -> str | None:
            member = binding.member_for(name, redirects)
            return member.field.name if member else None

        edited = _edited(loaded)
        # The game's own default may not be the declared one, so only what an archetype states is left to it.
        stated = {field_of(name) for one in self._archetypes(export) for name in one.body().properties}
        inherited = {one.field.name for one in edited if one.field.name in stated and _is_same(one, value, start)}
        names = {one.field.name for one in edited}
        export.body().properties = _with_fields(old, new, field_of, names, names - inherited)
        package.list_versions(used)
        self._loaded[export] = _Loaded(value, schema.copy_fields(value))

    def _link(self, package: PackageState, target: Any, is_weak: bool) -> str:
        """A new import needs its class."""
        path = identity_of(target).path
        if identity_of(target).is_cdo:
            return path
        if (class_path := self._class_paths.get(path.lower())) is None:
            raise EncodeError(f"{path} is not an object of this project", hint="refer to one that project.load gave")
        package_path, _, inside = path.partition(".")
        if package_path.lower() == self._path_of(package).lower():
            return f"{package.tables.package_name}.{inside}".removeprefix(".")
        if package.tables.find_object(path) is not None:
            return path
        return f"{self._redirects.object_path(class_path)}'{path}'"


def _is_same(member: BoundField, a: Any, b: Any) -> bool:
    return member.kind.identical(getattr(a, member.field.attribute), getattr(b, member.field.attribute), STRICT)


def _edited(loaded: _Loaded) -> list[BoundField]:
    return [member for member in loaded.value.__schema__.members if not _is_same(member, *loaded)]


def _with_fields(old: Bag, new: Bag, field_of: Callable[[str], str | None], out: set[str], taken: set[str]) -> Bag:
    """`old` without the fields `out`, and with the fields `taken` from `new`: in the same places, or at the end."""
    waiting: dict[str | None, list[Any]] = {}
    for tag, value in tagged_values(new):
        if field_of(tag.name) in taken:
            waiting.setdefault(field_of(tag.name), []).append((tag, value))
    pairs: list[Any] = []
    for tag, value in tagged_values(old):
        pairs += waiting.pop(field, []) if (field := field_of(tag.name)) in out else [(tag, value)]
    pairs += [pair for rest in waiting.values() for pair in rest]
    return make_bag(Shape(shape_of(old).layout, tuple(tag for tag, _ in pairs)), [value for _, value in pairs])
