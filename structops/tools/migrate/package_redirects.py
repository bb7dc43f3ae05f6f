"""Applying redirects to a package with no declarations: to its imports, its tags, its enum entries and its paths."""

from structops.core.bag import Bag, shape_of
from structops.packages.export_state import ExportState
from structops.packages.linker.sections import rename_soft_packages
from structops.packages.state import PackageState
from structops.packages.unversioned.mappings import MappedTypes
from structops.redirects import FullName, Redirects, What
from structops.reflection.schema import Schema
from structops.reflection.session import Session
from structops.tools.migrate.class_hierarchy import ClassHierarchy
from structops.tools.migrate.renaming import TagRenamer

_CDO_PREFIX = "Default__"
_BY_CLASS: dict[str, What] = {
    "ScriptStruct": "struct",
    "UserDefinedStruct": "struct",
    "Enum": "enum",
    "UserDefinedEnum": "enum",
}


class Renamer(TagRenamer):
    def __init__(
        self,
        package: PackageState,
        redirects: Redirects,
        session: Session,
        declared: list[Schema],
        hierarchy: ClassHierarchy,
    ) -> None:
        super().__init__(redirects, session, declared, hierarchy.of_struct)
        self._package = package
        self._hierarchy = hierarchy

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
        tables.rename_objects({index: {"name": name} for index, name in moved.items() if name != packages[index]})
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
        tables.rename_objects(changes)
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
        with self._of_class(bag, self._hierarchy.classes[export.entry["class"]]):
            return self.renamed(bag, export.class_name)

    def renamed(self, bag: Bag, label: str) -> Bag:
        """The bag as one of the struct `label`."""
        is_tagged = self._package.linker.is_tagged
        layout = self._package.catalog.layout(label) if is_tagged else shape_of(bag).layout
        if not self._redirects and layout is shape_of(bag).layout:
            return bag
        return self._rewritten(bag, layout, is_tagged=is_tagged)


def _slots(mappings: MappedTypes, name: str) -> list[object]:
    """What decides the bytes, which the names do not."""
    return [
        (struct.slots, [(one.slot, one.dim, [part.name for part in one.type.parts()]) for one in struct.properties])
        for struct in mappings.lineage(name)
    ]
