"""Project: the packages of a project or a plugin, by the paths that the engine knows them by."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, overload

from archives.errors import quote, suggest
from archives.io.files import FilePath, naming, read_source
from structops.config.core_redirects import read_redirects
from structops.core.paths import PathError
from structops.packages.export import Export
from structops.packages.export_body import ExportBody
from structops.packages.export_state import ExportState
from structops.packages.lineage import Lineage
from structops.packages.linker.reader import read_tables
from structops.packages.linker.writer import Files
from structops.packages.package import MappingsSource, PackageFile, as_mappings, read_package
from structops.packages.state import PackageState, state_of
from structops.projects.declarations import Declarations, Types, declarations_of_headers, named_declarations
from structops.projects.layout import Layout
from structops.projects.objects import Objects
from structops.redirects import Redirects

T = TypeVar("T")
# What the editor's Copy Reference gives.
_WITH_CLASS = re.compile(r"""[^\s'"]+'"?([^'"]*)"?'""")


class ProjectState:
    """What a Project holds behind its public members."""

    def __init__(
        self, path: FilePath, types: Types | None, engine: str | None, usmap: MappingsSource | None, lenient: bool
    ) -> None:
        self.layout, self.engine, self.mappings = Layout(path, engine), engine, as_mappings(usmap)
        self.redirects = read_redirects(*self.layout.ini_files) if self.layout.ini_files else Redirects()
        self._named, self._lenient = None if types is None else named_declarations(types), lenient
        # By their paths, as the files spell them.
        self.opened: dict[str, PackageFile] = {}
        self.paths: dict[PackageState, str] = {}
        self._written: dict[str, Files] = {}
        self._lineage = Lineage(self.redirects, self._external)
        # By a level's path, the package of each object that it keeps outside its own. All keys are in lower case.
        self._externals: dict[str, dict[str, str]] = {}

    @cached_property
    def declarations(self) -> Declarations:
        return self._named or declarations_of_headers(self.layout.source_folders)

    @cached_property
    def objects(self) -> Objects:
        schemas, path_of = self.declarations.schemas, self.paths.__getitem__
        return Objects(
            schemas, self.redirects, self._lineage, self._lenient, path_of, lambda path: bool(self.locate(path))
        )

    def locate(self, package_path: str) -> tuple[str, Path] | None:
        return self.layout.files.get(self.redirects.object_path(package_path).lower())

    def read(self, file: Path) -> PackageFile:
        package = read_package(file, engine=self.engine, usmap=self.mappings)
        state_of(package).neighbours = self.open
        return package

    def open(self, package_path: str) -> PackageState | None:
        if (found := self.locate(package_path)) is None:
            return None
        path, file = found
        if path not in self.opened:
            self.opened[path] = self.read(file)
            self.paths[state_of(self.opened[path])] = path
        return state_of(self.opened[path])

    def _external(self, path: str) -> ExportState | None:
        level = path.partition(".")[0].lower()
        if level not in self._externals:
            found: dict[str, str] = {}
            for package_path, file in self.layout.externals_of(level):
                with naming(str(file)):
                    paths = read_tables(read_source(file)[0], self.engine).paths
                found |= {one.lower(): package_path for index, one in paths.items() if index > 0}
            self._externals[level] = found
        package = self.open(self._externals[level].get(path.lower(), ""))
        return package.exports[(package.tables.find_object(path) or 0) - 1] if package else None

    def export(self, text: str) -> ExportState:
        path = found[1] if (found := _WITH_CLASS.fullmatch(text.strip())) else text.strip()
        path = re.sub(r"\.(uasset|umap)$", "", path.replace("\\", "/"), flags=re.IGNORECASE)
        package_path, _, inside = self.redirects.object_path(path).partition(".")
        if (package := self.open(package_path)) is None:
            known = self.layout.own_packages
            hint = suggest(package_path, known) or (f"its paths are like {known[0]}" if known else "it has none")
            raise PathError(f"the project has no package {quote(package_path)}", hint=hint)
        with naming(package.file):
            # A package's own asset has its name, and a moved one leaves a redirector of that name.
            wanted = inside or package_path.rpartition("/")[2]
            export = self._lineage.find(package, f"{package_path}.{wanted}")
            top = package.child(None, re.split("[.:]", wanted)[0])
            if export is None and top and top.class_name == "ObjectRedirector":
                raise PathError(f"{quote(path)} has moved to {top.destination}, which is not in the project")
            if export is None and inside:
                raise PathError(f"{quote(path)} leads to no object", hint=suggest(wanted, package.labels))
            export = export or package.export()
        # A Blueprint or its class stands for the class defaults, which have the values.
        cls = export.package.child(None, f"{export.name}_C") if export.entry["outer"] == 0 else None
        return export.package.default_of(cls or export) or export

    def save(self, backup: bool) -> list[Path]:
        if "objects" in vars(self):
            self.objects.store()
        changed = {}
        for package, path in list(self.paths.items()):
            if any(isinstance(export.decoded, ExportBody) for export in package.exports):
                with naming(package.file):
                    if (files := package.sealed()) != self._written.get(path, package.original()):
                        changed[path] = files
        for path, files in changed.items():
            self.opened[path].write(self.layout.files[path.lower()][1], backup=backup)
            self._written[path] = files
        return [self.layout.files[path.lower()][1] for path in changed]


class Project:
    """A project or a plugin, as `open_project` gives it. Each file is read when it is first needed."""

    def __init__(self, state: ProjectState) -> None:
        self._state = state

    @property
    def packages(self) -> list[str]:
        """The path of each of its packages, such as `/Game/Maps/Town`."""
        return self._state.layout.own_packages

    @overload
    def load(self, path: str) -> Any: ...
    @overload
    def load(self, path: str, cls: type[T]) -> T: ...
    def load(self, path: str, cls: Any = None) -> Any:
        """The object at a path, with what it inherits, as the nearest declared class. Each path has one object.

        A package's path gives its asset, and a Blueprint's its class defaults. `cls` is a class that it must be.
        """
        return self._state.objects.load(self._state.export(path), cls)

    def export(self, path: str) -> Export:
        """The export that `load` would read. It needs no declared class, and `save` writes its edits too."""
        export = self._state.export(path)
        return self._state.opened[self._state.paths[export.package]].exports[export.index]

    def save(self, *, backup: bool = False) -> list[Path]:
        """Store each edited object as a delta against its archetype, and write the packages that have changed.

        All are encoded and checked before any is replaced. Returns their files.
        """
        return self._state.save(backup)

    def __repr__(self) -> str:
        return f"<Project {self._state.layout.root}>"


def open_project(
    path: FilePath,
    types: Types | None = None,
    *,
    engine: str | None = None,
    usmap: MappingsSource | None = None,
    lenient: bool = False,
) -> Project:
    """Open a .uproject, a .uplugin, or the folder that has one.

    `types` is a .py file, a module or a class, or several; without it, the project's own headers are imported.
    `engine` and `usmap` are those of `read_package`, and `lenient` that of `load_game`.
    """
    return Project(ProjectState(path, types, engine, usmap, lenient))
