"""PackageFile: a .uasset or .umap, with all that is needed to write the same file again."""

from __future__ import annotations

import contextlib
import os
import re
import types
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from archives.errors import DecodeError, EncodeError, Error, SchemaError, quote, suggest, within
from archives.guid import Guid
from archives.io.file_types import not_a_package
from archives.io.files import FilePath, Source, name_of, naming, read_source, write_target
from archives.memory import Reader, Writer
from structops.core.catalog import Catalog
from structops.core.node import Node
from structops.core.opaque import Problem
from structops.core.path_access import PathAccess
from structops.core.paths import PathError
from structops.core.tags.tag import Tag
from structops.core.type_name import TypeName
from structops.packages.export import Export
from structops.packages.export_body import ExportBody
from structops.packages.linker.files import read_pair, replace_pair
from structops.packages.linker.policies import LastingPolicies, PackagePolicies
from structops.packages.linker.reader import Linker, read_container
from structops.packages.linker.summary import MAGIC
from structops.packages.linker.validate import HASH_FAULT, audit
from structops.packages.linker.writer import Body, Files, assemble, noting_hash
from structops.packages.path_kinds import PackageKind
from structops.packages.unversioned.mappings import Mappings
from structops.packages.unversioned.properties import MappedCatalog
from structops.packages.unversioned.usmap import read_usmap

MappingsSource = Mappings | types.ModuleType | Source


class NeedsMappingsError(SchemaError):
    """The package has unversioned properties, and no mappings were given."""


class Import(NamedTuple):
    """An object in another package, by its path and that of its class."""

    path: str
    class_path: str


class _Undecoded:
    """Lets the catalog have the exports decoded, when it looks for a type that they may state."""

    def __init__(self, package: PackageFile) -> None:
        self.package = package

    def load(self) -> None:
        for export in self.package.exports:
            export._try_decoding()


class PackageFile(PathAccess):
    """A package, as `read_package` gives it. Its paths lead into the main export, or start with `$exports["Name"]`."""

    def __init__(self, container: Linker, data: bytes, mappings: Mappings | None, file: str | None = None) -> None:
        self._container, self._data, self._file = container, data, file
        self._tables, self._mappings = container.tables, mappings
        versions = self._versions = container.versions()
        versions.policies = PackagePolicies(self._tables)
        self._lasting_policies = LastingPolicies(self._tables)
        self._catalog = Catalog(versions)
        if not container.is_tagged:
            # Tags are only ever in memory here, so they may as well state all that the mappings do.
            versions.complete_type_names, versions.array_inner_tag = True, False
            self._catalog = MappedCatalog(versions, mappings | Mappings({}, {})) if mappings else self._catalog
        view, entries = memoryview(data), self._tables.exports
        self.exports = [
            Export(self, at, view[one["offset"] : one["offset"] + one["size"]]) for at, one in enumerate(entries)
        ]
        self._undecoded = _Undecoded(self)
        self._catalog.put_off(self._undecoded)

    @property
    def name(self) -> str:
        """Its own path, such as `/Game/Maps/Town`. Packages from before UE 5.1 do not state it."""
        return self._tables.package_name

    @property
    def is_cooked(self) -> bool:
        """Whether it was cooked for a game, rather than saved by the editor."""
        return self._container.is_cooked

    @property
    def names(self) -> list[str]:
        """The name map. Names that edits need are appended when the package is written."""
        return list(self._tables.names.texts)

    @property
    def imports(self) -> list[Import]:
        """The objects in other packages that it refers to."""
        tables, text = self._tables, self._tables.names.text_of
        return [
            Import(tables.paths[-number], f"{text(entry['class_package'])}.{text(entry['class'])}")
            for number, entry in enumerate(tables.imports, 1)
        ]

    @property
    def soft_paths(self) -> list[str]:
        """The soft paths that an editor package of UE 5.1 or later lists in its header."""
        return list(self._tables.soft_texts)

    def export(self, which: int | str | None = None) -> Export:
        """An export by its index, name or path. With none, the main one: the asset, or a Blueprint's class defaults."""
        if which is None:
            return self._main_export
        if isinstance(which, int):
            if not 0 <= which < len(self.exports):
                raise PathError(f"there is no export {which}", hint=f"there are {len(self.exports)}, from 0 on")
            return self.exports[which]
        if which in self._by_label:
            return self._by_label[which]
        found = [
            one
            for one in self.exports
            if which.lower() in (one.name.lower(), one.path.lower(), self._labels[one.index].lower())
        ]
        if len(found) != 1:
            hint = (
                f"say which: {', '.join(self._labels[one.index] for one in found[:4])}"
                if found
                else suggest(which, self._labels)
            )
            raise PathError(f"{len(found) or 'no'} exports are called {quote(which)}", hint=hint)
        return found[0]

    @property
    def problems(self) -> list[Problem]:
        """Every value, table or export whose bytes could not be decoded. Asking decodes the whole package."""
        problems = list(self._node().problems())
        for export in self.exports:
            if isinstance(contents := export._decoded, ExportBody) and (fault := contents.data_fault):
                problems.append(Problem(export._located(fault).path, fault.offset, len(contents.tail), fault.cause))
        return problems

    def to_files(self) -> Files:
        """The bytes of the .uasset or .umap, and of the .uexp or None."""
        policies = LastingPolicies(self._tables.copy())
        policies.names_used = self._lasting_policies.names_used
        retag = cache(lambda tag: tag.under(policies))
        try:
            bodies = [self._encoded(export, policies, retag) for export in self.exports]
        except RecursionError:
            raise EncodeError("the values are nested too deeply, or one contains itself") from None
        # A count that a damaged file understates is put right only along with an edit.
        is_changed = any(
            body.head + body.tail != bytes(one._body) for body, one in zip(bodies, self.exports, strict=True)
        )
        return assemble(self._container, policies.tables, bodies, policies.names_used if is_changed else 0)

    def write(self, target: FilePath | BinaryIO, *, backup: bool = False) -> list[Path]:
        """Encode the package, check it, and only then replace the file and its .uexp. Returns any backups."""
        with naming(name_of(target)):
            files = self._sealed()
            if isinstance(target, str | os.PathLike):
                return replace_pair(target, files, backup=backup)
            if files.uexp is not None:
                raise EncodeError("this package is two files, so it needs a path such as NAME.uasset")
        write_target(target, files.uasset)
        return []

    def __repr__(self) -> str:
        return f"<PackageFile {self.name or self._file or ''}: {len(self.exports)} exports>"

    def _node(self) -> Node:
        return Node(PackageKind(TypeName("Package"), self._catalog.unhinted), self)

    @cached_property
    def _labels(self) -> list[str]:
        """For each export, its name if no other has that, or else its path inside the package."""
        counts = Counter(export.name.lower() for export in self.exports)
        prefix = f"{self.name}." if self.name else ""
        return [one.name if counts[one.name.lower()] == 1 else one.path.removeprefix(prefix) for one in self.exports]

    @cached_property
    def _by_label(self) -> dict[str, Export]:
        return dict(zip(self._labels, self.exports, strict=True))

    @cached_property
    def _main_export(self) -> Export:
        def rank(export: Export) -> tuple[bool, ...]:
            entry = export._entry
            is_world = export.class_name == "World"
            return (
                is_world,
                export.is_class_default,
                bool(entry.get("is_asset")),
                entry["outer"] <= 0,
                export.class_name != "MetaData",
            )

        if not self.exports:
            raise PathError("the package has no exports")
        return max(self.exports, key=rank)

    def _reopened(self, files: Files) -> PackageFile:
        """Other bytes, opened as this package was."""
        return open_package(files, self._container.engine, self._mappings, self._file)

    def _original(self) -> Files:
        size = self._container.summary["header_size"]
        return Files(self._data[:size], self._data[size:]) if self._container.has_uexp else Files(self._data)

    def _faults(self, files: Files) -> list[str]:
        size = None if files.uexp is None else len(files.uasset)
        return audit(files.uasset + (files.uexp or b""), self._versions.ue4, self._versions.ue5, size)

    def _sealed(self) -> Files:
        files = self.to_files()
        if files != (original := self._original()):
            try:
                read_container(*files, self._container.engine)
            except Error as error:
                raise EncodeError(f"the new file would not open again: {error}") from None
            faults = [fault for fault in self._faults(files) if fault != HASH_FAULT]
            # A fault that the file came with must neither stop the write, nor excuse another.
            inherited = Counter(map(_without_numbers, self._faults(original) if faults else ()))
            for fault in faults:
                inherited[_without_numbers(fault)] -= 1
                if inherited[_without_numbers(fault)] < 0:
                    raise EncodeError(f"the new file would not be sound: {fault}")
        return files

    def _reader(self, start: int, end: int) -> Reader:
        ar = Reader(self._data, self._versions)
        ar.pos, ar.end, ar.untagged = start, end, self._untagged
        return ar

    @property
    def _untagged(self) -> MappedCatalog | None:
        return self._catalog if isinstance(self._catalog, MappedCatalog) else None

    def _require_mappings(self) -> None:
        if not self._container.is_tagged and not self._untagged:
            error = NeedsMappingsError(
                "the package has unversioned properties, which need the game's mappings",
                hint="give a .usmap with --usmap or usmap=",
            )
            error.file = self._file
            raise error

    def _map_own_types(self, export: Export) -> None:
        """Mappings seldom have a game's Blueprint classes, but their own packages list their members."""
        catalog, index = self._untagged, export._entry["class"]
        if catalog is None or index <= 0 or catalog.mappings._has(export.class_name):
            return
        lineage = [self.exports[index - 1]]
        while (parent := lineage[-1]._entry["super"]) > 0 and self.exports[parent - 1] not in lineage:
            lineage.append(self.exports[parent - 1])
        for cls in lineage:
            with contextlib.suppress(DecodeError):
                catalog.learn(cls.name, cls._struct_head())

    def _encoded(self, export: Export, policies: LastingPolicies, retag: Any) -> Body:
        contents = export._decoded
        if not isinstance(contents, ExportBody):
            return Body(b"", bytes(export._body))
        ar = Writer(self._versions)
        ar.follow(policies)
        ar.retag, ar.untagged, policies.objects_used = retag, self._untagged, {}
        with within(export._step):
            body = contents.encode(ar)
        return body._replace(new_references=[one for one in policies.objects_used if one not in export._references])

    @contextlib.contextmanager
    def _lasting(self, ar: Writer) -> Iterator[None]:
        """For what a struct's own serializer writes, which stays as bytes."""
        outer = ar.names, ar.objects, ar.soft_paths, ar.retag
        ar.follow(self._lasting_policies)
        ar.retag = lambda tag: Tag.under(tag, self._lasting_policies)
        try:
            yield
        finally:
            ar.names, ar.objects, ar.soft_paths, ar.retag = outer

    def _list_versions(self, used: Mapping[Guid, int]) -> None:
        """A package that states no versions is taken to have the latest."""
        summary = self._container.summary
        if summary["ue4_version"] and used:
            listed = {Guid(entry[0]): entry for entry in summary["custom_versions"]}
            for guid, version in used.items():
                name = listed[guid][2:] if guid in listed else [""] * (summary["legacy_version"] >= -5)
                listed[guid] = [str(guid), version, *name]
            summary["custom_versions"] = list(listed.values())
            self._versions.custom = {**self._versions.custom, **used}


def _without_numbers(fault: str) -> str:
    return re.sub(r"0x[0-9A-F]+|-?[0-9]+", "", fault)


def as_mappings(source: MappingsSource | None) -> Mappings | None:
    if isinstance(source, types.ModuleType):
        return Mappings.of(source)
    return source if source is None or isinstance(source, Mappings) else read_usmap(source)


def read_package(
    source: Source, *, engine: str | None = None, usmap: MappingsSource | None = None, uexp: Source | None = None
) -> PackageFile:
    """Open a .uasset or .umap from a path, bytes or a binary file. Given a path, it finds the .uexp itself.

    `engine` is for a package that states no version. `usmap`, for unversioned properties, is a .usmap file, Mappings,
    or a module of declared classes.
    """
    data, name = read_source(source)
    files = Files(data, None if uexp is None else read_source(uexp)[0])
    if uexp is None and isinstance(source, str | os.PathLike):
        files = read_pair(source, data)
    return open_package(files, engine, usmap, name)


def open_package(files: Files, engine: str | None, usmap: MappingsSource | None, name: str | None) -> PackageFile:
    with naming(name):
        if not files.uasset.startswith(MAGIC):
            raise not_a_package(files.uasset, name)
        container, data = read_container(*files, engine)
        return PackageFile(
            noting_hash(container, data), data, None if container.is_tagged else as_mappings(usmap), name
        )
