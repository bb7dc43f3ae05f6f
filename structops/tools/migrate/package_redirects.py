"""Applying redirects to a package with no declarations: to its imports, its tags, its enum entries and its paths."""

from archives.errors import within
from archives.memory import Reader
from structops.core.bag import Bag, make_bag, replace_contents, shape_of, stored_values
from structops.core.node import Node
from structops.core.shape import Shape
from structops.core.tagged_struct import kind_of_bag
from structops.core.tags.reader import read_tagged
from structops.core.tags.tag import Tag
from structops.core.tags.writer import write_tagged
from structops.core.type_name import CONTAINERS, TypeName
from structops.packages.linker.soft_packages import rename_soft_packages
from structops.packages.state import ExportState, PackageState
from structops.packages.unversioned.mappings import MappedTypes
from structops.redirects import FullName, Redirects, What, renamed_properties
from structops.reflection.session import Session
from structops.tools.migrate.class_hierarchy import ClassHierarchy

_CDO_PREFIX = "Default__"
_BY_CLASS: dict[str, What] = {
    "ScriptStruct": "struct",
    "UserDefinedStruct": "struct",
    "Enum": "enum",
    "UserDefinedEnum": "enum",
}


class Renamer:
    def __init__(
        self, package: PackageState, redirects: Redirects, session: Session, hierarchy: ClassHierarchy
    ) -> None:
        self._package = package
        self._redirects = redirects
        self._session = session
        self._hierarchy = hierarchy
        # The label of the class whose properties are being renamed, and its lineage. Two classes may share a label.
        self._class: tuple[str, tuple[FullName, ...]] | None = None
        self._renames_properties = bool(renamed_properties(redirects))
        self._tags: dict[object, tuple[Tag, list[str]]] = {}

    def rename_header(self) -> None:
        """Each entry keeps its index, so that references in undecoded bytes follow it."""
        if self._redirects:
            self._rename_imports()
            self._package.tables.rename_soft_paths(self._session.redirect_path)
            rename_soft_packages(self._package.linker, self._session.redirect_path)

    def _rename_imports(self) -> None:
        tables, resolve, text = self._package.tables, self._redirects.resolve, self._package.tables.names.text_of
        before, imports = dict(tables.paths), {-number: entry for number, entry in enumerate(tables.imports, 1)}
        # Packages come first, so that whatever is inside one has moved with it already.
        packages = {index: text(entry["name"]) for index, entry in imports.items() if entry["outer"] == 0}
        moved = {index: resolve("package", FullName(name)).package for index, name in packages.items()}
        tables.rename_imports({index: {"name": name} for index, name in moved.items() if name != packages[index]})
        changes = {}
        for index, entry in imports.items():
            cls = resolve("class", FullName(text(entry["class_package"]), "", text(entry["class"])))
            new, is_top_level = {"class_package": cls.package, "class": cls.name}, entry["outer"] in packages
            if is_top_level:
                now = self._top_level(FullName.parse(before[index].partition("#")[0]), text(entry["class"]))
                new["name"] = now.name
                self._check_mappings(text(entry["name"]), now.name)
            changes[index] = dict[str, object](one for one in new.items() if text(entry[one[0]]) != one[1])
            if is_top_level and now.package != moved[entry["outer"]]:
                changes[index]["outer"] = tables.add_package(now.package)
        tables.rename_imports(changes)
        for index, path in before.items():
            if index < 0 and tables.paths[index] != path:
                self._session.note("renamed", f"the import {path} is now {tables.paths[index]}")

    def _check_mappings(self, old: str, new: str) -> None:
        """Unversioned properties are read by the name of their class or struct, and keep the slots of the old one."""
        catalog = self._package.untagged
        if catalog is None or old == new or (old, None) not in catalog.layouts or not catalog.mappings.has(old):
            return
        if not catalog.mappings.has(new) or _slots(catalog.mappings, old) != _slots(catalog.mappings, new):
            cause = f"{old} is now {new}, and the mappings have no {new} with the same slots to read its values by"
            self._session.lose(cause, hint="give mappings that have both")

    def _top_level(self, name: FullName, class_name: str) -> FullName:
        if name.name.startswith(_CDO_PREFIX):
            cls = self._redirects.resolve("class", name._replace(name=name.name.removeprefix(_CDO_PREFIX)))
            return cls._replace(name=_CDO_PREFIX + cls.name)
        return self._redirects.resolve(
            "class" if class_name.endswith("Class") else _BY_CLASS.get(class_name, "object"), name
        )

    def renamed_export(self, bag: Bag, export: ExportState) -> Bag:
        self._class = shape_of(bag).layout.label, tuple(self._hierarchy.classes[export.entry["class"]])
        try:
            return self.renamed(bag, export.class_name)
        finally:
            self._class = None

    def renamed(self, bag: Bag, label: str) -> Bag:
        """The bag as one of the struct `label`. Tags are renamed as they are written, and values as they are read."""
        catalog, is_tagged = self._package.catalog, self._package.linker.is_tagged
        layout = catalog.layout(label) if is_tagged else shape_of(bag).layout
        if not self._redirects and layout is shape_of(bag).layout:
            return bag
        if is_tagged and self._renames_properties:
            self._settle_collisions(bag)
        writer = catalog.writer()
        writer.retag = self._retag if is_tagged else None
        write_tagged(writer, shape_of(bag), stored_values(bag))
        ar = Reader(bytes(writer), writer.versions)
        ar.context = self._session
        return make_bag(*read_tagged(ar, layout))

    def _settle_collisions(self, root: Bag) -> None:
        """Of two tags with one name, the engine keeps the later."""
        for node in list(Node(kind_of_bag(root), root).walk()):
            if not isinstance(bag := node.value, Bag):
                continue
            tags = shape_of(bag).tags
            keys = [(self._renamed_tag(tag)[0].name.lower(), tag.slot) for tag in tags]
            last = dict(zip(keys, tags, strict=True))
            lost = {at for at, key in enumerate(keys) if last[key].name.lower() != tags[at].name.lower()}
            for at in sorted(lost):
                both, mark = f"{tags[at].name} and {last[keys[at]].name}", self._session.mark
                with within(node.steps):
                    cause = f"after the redirects, {both} would both be {self._renamed_tag(tags[at])[0].name}"
                    self._session.lose(cause, hint="remove one first")
                self._session.prefix(mark, node.steps)
            if lost:
                kept = [value for at, value in enumerate(stored_values(bag)) if at not in lost]
                shape = Shape(shape_of(bag).layout, tuple(tag for at, tag in enumerate(tags) if at not in lost))
                replace_contents(bag, shape, kept)

    def _retag(self, tag: Tag) -> Tag:
        new, notes = self._renamed_tag(tag)
        for note in notes:
            self._session.note("renamed", note)
        return new

    def _renamed_tag(self, tag: Tag) -> tuple[Tag, list[str]]:
        if (key := (tag, self._class)) not in self._tags:
            site, notes = tag.kind.site, list[str]()
            owner = site.label.partition(f".{site.name}")[0]
            is_class = self._class is not None and owner == self._class[0]
            lineage = self._class[1] if self._class and is_class else self._hierarchy.of_struct(owner)
            names = (self._redirects.property_name(FullName("", one.name, tag.name), is_class) for one in lineage)
            name = next((name for name in names if name != tag.name), tag.name)
            fields = tag.fields._replace(name=name, type=self._type(tag.fields.type))
            notes += [f"{owner}.{tag.name} is now {name}"] if name != tag.name else []
            notes += [f"{tag.fields.type} is now {fields.type}"] if fields.type != tag.fields.type else []
            self._tags[key] = Tag(fields, tag.kind) if notes else tag, notes
        return self._tags[key]

    def _type(self, old: TypeName) -> TypeName:
        if old.name in CONTAINERS:
            return old.of(*map(self._type, old.params))
        if not old.params:
            return old
        named = old.param(0)
        now = self._redirects.resolve(
            "struct" if old.name == "StructProperty" else "enum", FullName(named.param(0).name, "", named.name)
        )
        return old.of(TypeName(now.name, (TypeName(now.package),) if named.params else ()), *old.params[1:])


def _slots(mappings: MappedTypes, name: str) -> list[object]:
    """What decides the bytes, which the names do not."""
    return [
        (struct.slots, [(one.slot, one.dim, [part.name for part in one.type.parts()]) for one in struct.properties])
        for struct in mappings.lineage(name)
    ]
