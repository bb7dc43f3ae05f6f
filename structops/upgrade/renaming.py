"""Applying redirects to a package with no declarations: to its imports, its tags, its enum entries and its paths."""

from archives.memory import Reader
from structops.classes.redirects import FullName, Redirects, What
from structops.classes.session import Session
from structops.core.bag import Bag
from structops.core.tag import Tag
from structops.core.tag_loop import read_tagged, write_tagged
from structops.core.type_name import CONTAINERS, TypeName
from structops.packages.package import PackageFile

_CDO_PREFIX = "Default__"
_BY_CLASS: dict[str, What] = {
    "ScriptStruct": "struct",
    "UserDefinedStruct": "struct",
    "Enum": "enum",
    "UserDefinedEnum": "enum",
}


class Renamer:
    def __init__(self, package: PackageFile, redirects: Redirects, session: Session) -> None:
        self._package = package
        self._redirects = redirects
        self._session = session
        self._classes = {export.class_name for export in package.exports}
        self._tags: dict[Tag, tuple[Tag, list[str]]] = {}

    def rename_imports(self) -> None:
        """Each keeps its index, so that references in undecoded bytes follow it."""
        tables, resolve = self._package._tables, self._redirects.resolve
        before = dict(tables.paths)
        # Packages come first, so that whatever is inside one has moved with it already.
        for index in sorted(range(-len(tables.imports), 0), key=lambda index: tables.entry(index)["outer"] != 0):
            entry, text = tables.entry(index), tables.names.text_of
            cls = resolve("class", FullName(text(entry["class_package"]), "", text(entry["class"])))
            new = {"class_package": cls.package, "class": cls.name}
            if entry["outer"] == 0:
                new["name"] = resolve("package", FullName(text(entry["name"]))).package
            elif entry["outer"] < 0 and tables.entry(entry["outer"])["outer"] == 0:
                now = self._top_level(FullName.parse(before[index].partition("#")[0]), text(entry["class"]))
                new["name"] = now.name
                if now.package != tables.name_of(entry["outer"]):
                    tables.rename_import(index, outer=tables.add_object(now.package))
            if any(text(entry[field]) != name for field, name in new.items()):
                tables.rename_import(index, **new)
        for index, path in before.items():
            if index < 0 and tables.paths[index] != path:
                self._session.note("renamed", f"the import {path} is now {tables.paths[index]}")

    def _top_level(self, name: FullName, class_name: str) -> FullName:
        if name.name.startswith(_CDO_PREFIX):
            cls = self._redirects.resolve("class", name._replace(name=name.name.removeprefix(_CDO_PREFIX)))
            return cls._replace(name=_CDO_PREFIX + cls.name)
        return self._redirects.resolve(
            "class" if class_name.endswith("Class") else _BY_CLASS.get(class_name, "package"), name
        )

    def renamed(self, bag: Bag, label: str) -> Bag:
        """The bag as one of the struct `label`. Tags are renamed as they are written, and values as they are read."""
        catalog, is_tagged = self._package._catalog, self._package._container.is_tagged
        layout = catalog.layout(label) if is_tagged else bag._shape.layout
        if not self._redirects and layout is bag._shape.layout:
            return bag
        writer = catalog.writer()
        writer.retag = self._retag if is_tagged else None
        write_tagged(writer, bag._shape, bag._values)
        ar = Reader(bytes(writer), writer.versions)
        ar.context = self._session
        return Bag._of(*read_tagged(ar, layout))

    def _retag(self, tag: Tag) -> Tag:
        if tag not in self._tags:
            site, notes = tag.kind.site, list[str]()
            owner = site.label.partition(f".{site.name}")[0]
            is_class = owner in self._classes
            owner_now = self._redirects.resolve("class" if is_class else "struct", FullName(name=owner)).name
            name = self._redirects.property_name(FullName("", owner_now, tag.name), is_class)
            fields = tag.fields._replace(name=name, type=self._type(tag.fields.type))
            notes += [f"{owner}.{tag.name} is now {name}"] if name != tag.name else []
            notes += [f"{tag.fields.type} is now {fields.type}"] if fields.type != tag.fields.type else []
            self._tags[tag] = Tag(fields, tag.kind) if notes else tag, notes
        for note in self._tags[tag][1]:
            self._session.note("renamed", note)
        return self._tags[tag][0]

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
