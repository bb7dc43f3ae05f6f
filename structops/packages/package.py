"""PackageFile: a .uasset or .umap, with all that is needed to write the same file again."""

from __future__ import annotations

import functools
import os
import types
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from archives.containers.access import Keys, accessing
from archives.containers.address import split_address
from archives.errors import EncodeError
from archives.io.files import FilePath, Source, name_of, naming, read_source, write_target
from archives.io.origin import Origin
from structops.core.node import Node
from structops.core.opaque import Problem
from structops.core.path_access import PathAccess
from structops.core.type_name import TypeName
from structops.packages.export import Export
from structops.packages.export_body import ExportBody
from structops.packages.export_state import ExportState
from structops.packages.export_table import add_export, clone_export, remove_export
from structops.packages.linker.files import origin_of_pair, read_pair, replace_pair
from structops.packages.linker.reader import read_linker
from structops.packages.linker.summary import MAGIC
from structops.packages.linker.writer import Files, noting_hash
from structops.packages.path_kinds import PackageKind
from structops.packages.state import PackageState, state_of
from structops.packages.unversioned.mappings import Mappings
from structops.packages.unversioned.usmap import read_usmap

MappingsSource = Mappings | types.ModuleType | Source


class Import(NamedTuple):
    """An object in another package, by its path and that of its class."""

    path: str
    class_path: str


class PackageFile(PathAccess):
    """A package, as `read_package` gives it. Its paths lead into the main export, or start with `$exports["Name"]`."""

    def __init__(
        self, state: PackageState, origin: Origin | None = None, bulk: Callable[[], dict[str, bytes]] = dict
    ) -> None:
        self._state, self._origin, self._bulk = state, origin, bulk
        self.exports = [Export(self, export) for export in state.exports]

    @property
    def name(self) -> str:
        """Its own path, such as `/Game/Maps/Town`. Packages from before UE 5.1 do not state it."""
        return self._state.tables.package_name

    @property
    def is_cooked(self) -> bool:
        """Whether it was cooked for a game, rather than saved by the editor."""
        return self._state.linker.is_cooked

    @property
    def names(self) -> list[str]:
        """The name map. Names that edits need are appended when the package is written."""
        return list(self._state.tables.names.texts)

    @property
    def imports(self) -> list[Import]:
        """The objects in other packages that it refers to."""
        tables = self._state.tables
        return [Import(tables.paths[-at], tables.class_of(-at)) for at in range(1, len(tables.imports) + 1)]

    @property
    def soft_paths(self) -> list[str]:
        """The soft paths that an editor package of UE 5.1 or later lists in its header."""
        return list(self._state.tables.soft_texts)

    def export(self, which: int | str | None = None) -> Export:
        """An export by its index, name or path. With none, the main one: the asset, or a Blueprint's class defaults."""
        return self.exports[self._state.export(which).index]

    def add_export(self, name: str, class_path: str, *, outer: int | str | None = None) -> Export:
        """Add an object that has no values yet, at the top of the package or inside the export `outer`."""
        state = self._state
        state.require_mappings()
        return self._rearranged(add_export(state, name, class_path, None if outer is None else state.export(outer)))

    def clone_export(self, which: int | str, name: str) -> Export:
        """Add a copy of an export, and of the objects inside it, beside the original."""
        return self._rearranged(clone_export(self._state, self._state.export(which), name))

    def remove_export(self, which: int | str) -> None:
        """Remove an export and the objects inside it. It is an error if another may still refer to one of them."""
        remove_export(self._state, self._state.export(which))
        self._rearranged(self._state.export())

    def _rearranged(self, wanted: ExportState) -> Export:
        known = {state_of(export): export for export in self.exports}
        self.exports = [known.get(one) or Export(self, one) for one in self._state.exports]
        return self.exports[wanted.index]

    @property
    def problems(self) -> list[Problem]:
        """Every value, table or export whose bytes could not be decoded. Asking decodes the whole package."""
        problems = list(self._node().problems())
        for export in self._state.exports:
            if isinstance(body := export.decoded, ExportBody) and (fault := body.data_fault):
                problems.append(Problem(export.located(fault).path, fault.offset, len(body.tail), fault.cause))
        return problems

    def to_files(self) -> Files:
        """The bytes of the .uasset or .umap, and of the .uexp or None."""
        return self._state.to_files()

    def write(self, target: FilePath | BinaryIO, *, backup: bool = False) -> list[Path]:
        """Encode the package, check it, and only then replace the file and its .uexp. Returns any backups.

        Written elsewhere, it takes its .ubulk and .uptnl with it.
        """
        with naming(name_of(target)):
            files = self._state.sealed()
            if isinstance(target, str | os.PathLike):
                return replace_pair(target, files, backup=backup, origin=self._origin, bulk=self._bulk())
            if files.uexp is not None:
                raise EncodeError("this package is two files, so it needs a path such as NAME.uasset")
        write_target(target, files.uasset)
        return []

    def __reduce__(self) -> tuple[Any, ...]:
        state = self._state
        return _unpickled, (
            self.to_files(),
            state.linker.engine,
            state.mappings,
            state.file,
            self._origin,
            self._bulk(),
        )

    def __repr__(self) -> str:
        return f"<PackageFile {self.name or self._state.file or ''}: {len(self.exports)} exports>"

    def _node(self) -> Node:
        return Node(PackageKind(TypeName("Package"), self._state.catalog.unhinted), self)


def _unpickled(
    files: Files,
    engine: str | None,
    mappings: Mappings | None,
    name: str | None,
    origin: Origin | None,
    bulk: dict[str, bytes],
) -> PackageFile:
    return PackageFile(state_of(open_package(files, engine, mappings, name)), origin, bulk.copy)


def share_origin(package: PackageFile, other: PackageFile) -> None:
    package._origin, package._bulk = other._origin, other._bulk  # noqa: SLF001


def as_mappings(source: MappingsSource | None) -> Mappings | None:
    if isinstance(source, types.ModuleType):
        return Mappings.of(source)
    return source if source is None or isinstance(source, Mappings) else read_usmap(source)


def read_package(
    source: Source,
    *,
    engine: str | None = None,
    usmap: MappingsSource | None = None,
    uexp: Source | None = None,
    aes_key: Keys = None,
) -> PackageFile:
    """Open a .uasset or .umap from a path, `CONTAINER::path`, bytes or a binary file. It finds a path's .uexp itself.

    `engine` is for a package that states no version. `usmap`, for unversioned properties, is a .usmap or .jmap
    file, Mappings, or a module of declared classes. `aes_key` is for an encrypted container.
    """
    with accessing(aes_key):
        data, name = read_source(source)
        if uexp is None and isinstance(source, str | os.PathLike):
            package = package_at(source, data, engine, usmap)
        else:
            package = open_package(Files(data, None if uexp is None else read_source(uexp)[0]), engine, usmap, name)
    for note in state_of(package).notes():
        warnings.warn(note, stacklevel=2)
    return package


def package_at(path: FilePath, data: bytes, engine: str | None, usmap: MappingsSource | None) -> PackageFile:
    """The package whose first file has been read."""
    if not (address := split_address(path)):
        return open_package(read_pair(path, data), engine, usmap, os.fspath(path))
    from archives.containers.mount import mount
    from structops.packages.contained import bulk_data, open_entry

    with naming(os.fspath(path)):
        entry = (game := mount(address[0])).find(address[1])
        state = open_entry(game, entry, data, engine, as_mappings(usmap), os.fspath(path))
    return PackageFile(state, bulk=functools.partial(bulk_data, game, entry))


def open_package(files: Files, engine: str | None, usmap: MappingsSource | None, name: str | None) -> PackageFile:
    with naming(name):
        if not files.uasset.startswith(MAGIC):
            from structops.packages.contained import open_extracted

            state = open_extracted(files, engine, as_mappings(usmap), name)
            return PackageFile(state, Origin(name, files.uasset))
        linker, data = read_linker(*files, engine)
        state = PackageState(noting_hash(linker, data), data, None if linker.is_tagged else as_mappings(usmap), name)
        return PackageFile(state, origin_of_pair(name, files))
