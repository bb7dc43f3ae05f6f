"""Migrating one package: declared types wherever they stand, and then the redirects over all that is left.

An export or a row with a declared type is loaded and saved as that. A declared struct in any other property is loaded
and saved through a holder class that has that one field.
"""

import contextlib
import types
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any

from archives.errors import Error, quote, within
from archives.guid import Guid
from archives.io.files import naming
from structops.classes.annotations import container_spec, spec_of
from structops.classes.base import Struct
from structops.core.bag import Bag, make_bag, shape_of, store_at, stored_values, tagged_values
from structops.core.frozen import is_frozen
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.shape import Shape
from structops.core.tags.tag import Tag, tag_step
from structops.core.type_name import CONTAINERS, TypeName
from structops.engine.instanced import InstancedStruct
from structops.kinds.keyed_base import kind_of_keyed, replace_entries, stored_entries
from structops.kinds.optional import OptionalKind
from structops.kinds.structs import native_for
from structops.packages import typed
from structops.packages.export_body import DEFAULTS, ROWS, ExportBody, data_bag, rows_type, struct_named
from structops.packages.export_state import ExportState
from structops.packages.package import PackageFile
from structops.packages.state import PackageState, state_of
from structops.packages.unversioned.mappings import Mappings, types_of
from structops.redirects import FullName, Redirects
from structops.reflection.fields import As, prop
from structops.reflection.heap import Heap
from structops.reflection.schema import Schema, unregister
from structops.reflection.session import Change, Session
from structops.reflection.spec import ANY_TYPE, DeclaredType, catalog_for
from structops.tools.migrate.byte_arrays import class_beside
from structops.tools.migrate.class_hierarchy import Blueprints, ClassHierarchy, lost_blueprint
from structops.tools.migrate.package_redirects import Renamer
from structops.tools.migrate.unknown_values import Subclass, UnknownValue, unknown_values
from structops.tools.migrate.unreachable import declared_schemas
from structops.tools.migrate.unreachable_in_package import UnreachableInPackage

Declarations = type | types.ModuleType


def migrate_package(
    package: PackageFile, *declared: Declarations, redirects: Redirects | None = None, lenient: bool = False
) -> list[Change]:
    """Apply declared classes, or those of modules, and redirects to a package in memory, and say what they did.

    The package then lists the latest custom versions. If this raises, the package is left half done: read it again.
    """
    migration = Migration(state_of(package), declared, redirects, lenient)
    migration.run()
    if migration.refusal and not lenient:
        with naming(state_of(package).file):
            raise migration.refusal
    migration.raise_versions()
    return [one._replace(action="dropped") if one.action == "unreached" else one for one in migration.report]


class Migration:
    def __init__(
        self,
        package: PackageState,
        declared: tuple[Declarations, ...],
        redirects: Redirects | None,
        lenient: bool,
        blueprints: Blueprints | None = None,
        mappings: Mappings | None = None,
        drop_unknown: bool = False,
    ) -> None:
        schemas = declared_schemas(*declared)
        for own in dict.fromkeys(schema.redirects for schema in schemas if schema.redirects):
            redirects = own | redirects if redirects else own
        self._package = package
        self._classes = [schema for schema in schemas if schema.is_object]
        self._structs = [schema for schema in schemas if not schema.is_object]
        self._redirects = redirects or Redirects()
        self._session = Session(
            redirects=redirects or None, lenient=lenient, marks_undeclared=True, restates_enums=True, report=[]
        )
        self._used: dict[Guid, int] = {}
        mappings = mappings or package.mappings
        self._hierarchy = ClassHierarchy(
            package, schemas, self._redirects, blueprints or Blueprints(), types_of(mappings) if mappings else None
        )
        self._unreachable = UnreachableInPackage(package, schemas, self._redirects, self._session)
        self._renamer = Renamer(package, self._redirects, self._session, schemas, self._hierarchy)
        self._drops_unknown = drop_unknown
        # The values that no field takes.
        self.unknown: list[UnknownValue] = []

    @property
    def report(self) -> list[Change]:
        """A table would say the same of every row, so what was merely kept or left at its default is said once."""
        changes: dict[object, Change] = {}
        for change in self._session.report or ():
            is_minor = change.action in ("kept", "defaulted")
            key = (change.action, change.path.rpartition(".")[2], change.detail) if is_minor else change
            changes.setdefault(key, change._replace(path=change.path.removeprefix(".")))
        return list(changes.values())

    @property
    def skipped(self) -> str:
        """Why steps were not run, if some were not."""
        return self._unreachable.skipped_steps

    @property
    def refusal(self) -> Error | None:
        """The first place that was not reached, of those where going on may lose something."""
        return self._unreachable.refusal

    def run(self) -> None:
        package = self._package
        decoded = [(export, export.try_decoding()) for export in package.exports]
        with naming(package.file), Heap():
            self._renamer.rename_header()
            for export, body in decoded:
                if fault := body.data_fault if isinstance(body, ExportBody) else body:
                    self._unreachable.undecoded(export.located(fault), self._class_of(export))
                if isinstance(body, ExportBody):
                    with self._at(export.step, export.entry["offset"]):
                        self._export(export, body)
        self.unknown = [one._replace(path=one.path.removeprefix(".")) for one in self.unknown]
        if self.skipped:
            self._session.note("dropped", self.skipped)

    def raise_versions(self) -> None:
        self._package.list_versions(self._used)

    def _export(self, export: ExportState, body: ExportBody) -> None:
        schema, renamer, cls = self._class_of(export), self._renamer, export.entry["class"]
        if schema is None and (lost := lost_blueprint(self._hierarchy.classes[cls])):
            self._unreachable.unknown_parent(lost, body.properties)
        subclass = self._hierarchy.subclass(cls, schema) if schema else None
        body.properties = renamer.renamed_export(self._migrated(body.properties, schema, subclass), export)
        if ROWS in body.data:
            self._rows(body)
        elif isinstance(defaults := body.data.get(DEFAULTS), Bag):
            with self._at(".$defaults"):
                stored_values(body.data)[0] = renamer.renamed(self._migrated(defaults, None), export.name)

    def _rows(self, body: ExportBody) -> None:
        old = body.data[ROWS]
        if not all(isinstance(row, Bag) for row in old.values()):
            return
        package, old_type, data = self._package, kind_of_keyed(old).value.type, body.data
        if index := package.tables.find_object(body.properties["RowStruct"]):
            path = package.tables.paths[index]
            if package.linker.is_tagged:
                data = data_bag(package.catalog, ROWS, rows_type(path))
            if struct_named(path) != old_type:
                _follow_row_struct(body.properties, path)
        schema, row_kind, entries = self._struct_of(old_type), kind_of_keyed(data[ROWS]).value, {}
        for stored, (name, row) in zip(stored_entries(old), old.items(), strict=True):
            with self._at(f".$rows[{quote(name)}]"):
                entries[stored] = self._renamer.renamed(self._migrated(row, schema), row_kind.layout.label)
        replace_entries(data[ROWS], entries)
        body.data = data

    def _migrated(self, bag: Bag, schema: Schema | None, subclass: Subclass | None = None) -> Bag:
        bag = self._through(bag, schema, subclass) if schema else bag
        self._undeclared(bag, schema)
        return bag

    def _through(self, bag: Bag, schema: Schema, subclass: Subclass | None = None) -> Bag:
        package, layout = self._package, shape_of(bag).layout
        self._unreachable.applying(schema)
        value = typed.from_bag(
            package, bag, schema.starting_from(schema.cdo), self._session, merge=True, is_named=False
        )
        self.unknown += unknown_values(value, subclass=subclass, drop=self._drops_unknown)
        self._unreachable.in_nested(value)
        result, used = typed.to_bag(package, value, schema.cdo, layout, self._session, merge=True)
        self._used |= used
        return result

    def _undeclared(self, bag: Bag, schema: Schema | None) -> None:
        """Go on into the properties of a bag that its class, if it has one, has been applied to."""
        by_name = schema.binding(catalog_for()).by_name if schema else {}
        for position, (tag, value) in enumerate(tagged_values(bag)):
            member = by_name.get(tag.name.lower())
            spec = member.site.spec if member and member.field.loads(tag.slot) else None
            if spec is None or spec.type == ANY_TYPE:
                spec = self._spec_for(tag.type) if self._holds_declared(tag, value) else None
                if spec:
                    tag, value = self._through_holder(bag, tag, value, spec)
                    store_at(bag, position, tag, value)
            with self._at(tag_step(tag)):
                self._inside(Node(tag.kind, value), spec, bag)

    def _through_holder(self, bag: Bag, tag: Tag, value: Any, spec: DeclaredType) -> tuple[Tag, Any]:
        layout = shape_of(bag).layout
        alone = make_bag(Shape(layout, (layout.at_slot(tag, 0),)), [value])
        [(new, value)] = tagged_values(self._through(alone, _holder(tag.name, spec).__schema__))
        return layout.at_slot(new, tag.slot), value

    def _inside(self, node: Node, spec: DeclaredType | None, owner: Bag) -> None:
        if isinstance(node.kind, OptionalKind):
            node, spec = node._replace(kind=node.kind.inner), spec.parts[0] if spec and spec.parts else spec
        value, schema = node.value, getattr(spec and spec.cls, "__schema__", None)
        if isinstance(value, Opaque):
            self._unreachable.opaque(value, node.steps)
        elif isinstance(value, bytearray) and not (spec and spec.is_nested):
            self._renamer.rename_inside(node, class_path := class_beside(owner))
            self._unreachable.after_redirects(node, class_path)
        elif isinstance(value, InstancedStruct) and isinstance(value.value, Bag):
            with self._at(node.steps + ".Value"):
                self._undeclared(value.value, self._struct_of(shape_of(value.value).layout.type) if spec else None)
        elif isinstance(value, Bag) and not is_frozen(value) and not (schema and "serialize" in schema.hooks):
            if schema is None and not node.kind.type.params:
                self._unreachable.unnamed_struct(node)
            with self._at(node.steps):
                self._undeclared(value, schema)
        elif value is not None and node.kind.holds_tags and node.kind.type.name in CONTAINERS:
            for child in node.children() or ():
                self._inside(child, spec.parts[-1] if spec and spec.parts else None, owner)

    def _class_of(self, export: ExportState) -> Schema | None:
        """A class that is not declared stands for its nearest parent that is."""
        for name in self._hierarchy.classes[export.entry["class"]]:
            for schema in self._classes:
                is_anywhere = not schema.path_is_given or not name.package
                if schema.name.lower() == name.name.lower() and (
                    is_anywhere or schema.package.lower() == name.package.lower()
                ):
                    return schema
        return None

    def _struct_of(self, type_name: TypeName | None) -> Schema | None:
        if type_name is None or type_name.name != "StructProperty" or not type_name.params:
            return None
        named = type_name.param(0)
        now = self._redirects.resolve("struct", FullName(named.param(0).name, "", named.name)).name.lower()
        by_guid = (one for one in self._structs if one.guid and one.type.param(1) == type_name.param(1))
        return next((one for one in self._structs if one.name.lower() == now), None) or next(by_guid, None)

    def _holds_declared(self, tag: Tag, value: Any) -> bool:
        parts = list(tag.type.parts())
        if any(part.param(0).name == "InstancedStruct" for part in parts):
            held = (
                node.value.value for node in Node(tag.kind, value).walk() if isinstance(node.value, InstancedStruct)
            )
            parts += filter(None, (shape_of(inner).layout.type for inner in held if isinstance(inner, Bag)))
        return any(map(self._struct_of, parts))

    def _spec_for(self, type_name: TypeName) -> DeclaredType:
        if type_name.name in CONTAINERS:
            return container_spec(type_name.name, *map(self._spec_for, type_name.params))
        if schema := self._struct_of(type_name):
            return spec_of(schema.cls)
        if type_name.name == "StructProperty" and not native_for(type_name):
            return spec_of(_blank(type_name.param(0)))
        return spec_of(Annotated[Any, As(str(type_name))])

    @contextlib.contextmanager
    def _at(self, step: str, offset: int | None = None) -> Iterator[None]:
        mark, first, refusal = self._session.mark, len(self.unknown), self.refusal
        try:
            with within(step):
                yield
        except Error as error:
            error.offset = error.offset if offset is None else offset
            raise
        self._session.prefix(mark, step)
        self.unknown[first:] = [one._replace(path=step + one.path) for one in self.unknown[first:]]
        if self.refusal and not refusal:
            self.refusal.within(step)


def _follow_row_struct(table: Bag, path: str) -> None:
    """The editor keeps a second copy of the row struct's name."""
    package, _, name = path.rpartition(".")
    if isinstance(table.get("RowStructName"), str):
        table["RowStructName"] = name
    if isinstance(copy := table.get("RowStructPathName"), Bag) and set(copy) == {"PackageName", "AssetName"}:
        copy.update(PackageName=package, AssetName=name)


@cache
def _blank(named: TypeName) -> Any:
    """Stands for an undeclared struct beside a declared one in a map, and keeps all its properties."""
    path = ".".join(filter(None, (named.param(0).name, named.name)))
    unregister(cls := type("Undeclared", (Struct,), {}, path=path, frozen=True))
    return cls


def _holder(name: str, spec: DeclaredType) -> Any:
    key = name, str(spec.type), tuple(part.cls for part in spec.walk())
    if key not in _HOLDERS:
        members = {"__annotations__": {"value": Annotated[Any, spec]}, "value": prop(name=name)}
        _HOLDERS[key] = type("Holder", (Struct,), members)
        unregister(_HOLDERS[key])
    return _HOLDERS[key]


_HOLDERS: dict[object, Any] = {}
