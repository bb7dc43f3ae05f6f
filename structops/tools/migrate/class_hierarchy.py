"""What a class or a struct derives from. A package states that only for the Blueprints that it holds itself."""

import contextlib
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from archives.errors import Error
from structops.packages.export_state import ExportState
from structops.packages.linker.files import read_pair
from structops.packages.linker.reader import read_tables
from structops.packages.linker.summary import is_package
from structops.packages.package import open_package
from structops.packages.state import PackageState, state_of
from structops.packages.unversioned.mappings import MappedTypes
from structops.redirects import FullName, Redirects
from structops.reflection.schema import Schema
from structops.tools.migrate.unknown_values import Subclass

_CLASS_SUFFIX = "_C"


class _Blueprint(NamedTuple):
    # Packages from before UE 5.1 do not state their names.
    stated: str
    # The file's path below its Content folder, or its name alone if it is in none.
    place: str
    is_in_content: bool
    parent: str
    variables: frozenset[str] | None

    def lies_at(self, package: str) -> bool:
        below_root = package.split("/", 2)[-1]
        return self.place == (below_root if self.is_in_content else package.rpartition("/")[2])


class Blueprints:
    """The parent and the variables of each Blueprint class in some files."""

    def __init__(self, paths: Iterable[Path] = (), engine: str | None = None) -> None:
        self._by_name: dict[str, list[_Blueprint]] = {}
        for path in paths:
            # A file that cannot be read is reported when its own turn comes.
            with contextlib.suppress(Error, OSError):
                self._add(path, engine)

    def _add(self, path: Path, engine: str | None) -> None:
        data = path.read_bytes()
        if not is_package(data) or not any(
            f"{_CLASS_SUFFIX}\0".encode(code) in data for code in ("ascii", "utf-16-le")
        ):
            return
        tables, parts = read_tables(data, engine), [part.lower() for part in path.absolute().with_suffix("").parts]
        start = max((at + 1 for at, part in enumerate(parts[:-1]) if part == "content"), default=-1)
        for index, entry in enumerate(tables.exports, 1):
            if entry["super"] and not entry["outer"] and (name := tables.name_of(index)).endswith(_CLASS_SUFFIX):
                variables = None
                with contextlib.suppress(Error, OSError):
                    package = open_package(read_pair(path, data, may_finish=False), engine, None, path.name)
                    variables = _variables_of(state_of(package).exports[index - 1])
                place, parent = "/".join(parts[start:]), tables.paths[entry["super"]]
                found = _Blueprint(tables.package_name.lower(), place, start > 0, parent, variables)
                self._by_name.setdefault(name.lower(), []).append(found)

    def find(self, cls: FullName) -> _Blueprint | None:
        """None if the class is not there, or if several files that might hold it disagree on its parent."""
        named, package = self._by_name.get(cls.name.lower(), ()), cls.package.lower()
        found = [one for one in named if one.stated == package] or [one for one in named if one.lies_at(package)]
        if len({one.parent for one in found}) != 1:
            return None
        return found[0] if len({one.variables for one in found}) == 1 else found[0]._replace(variables=None)


class ClassHierarchy:
    """Made before any import is renamed. The names that it gives are those after the redirects."""

    def __init__(
        self,
        package: PackageState,
        declared: Iterable[Schema],
        redirects: Redirects,
        blueprints: Blueprints,
        mappings: MappedTypes | None,
    ) -> None:
        self._tables, self._redirects = package.tables, redirects
        self._blueprints, self._mappings = blueprints, mappings
        self._package = package
        # Those of each Blueprint in a lineage, or None if they could not be read.
        self._variables: dict[FullName, frozenset[str] | None] = {}
        self._parents = {schema.name.lower(): schema.parent.name for schema in declared if schema.parent}
        indices = dict.fromkeys(export.entry["class"] for export in package.exports)
        # For each class that has an export, by its index: itself, and then its parents as far as they are known.
        self.classes = {index: self._of_class(index) for index in indices}

    def of_struct(self, name: str) -> list[FullName]:
        return self._with_native_parents([self._redirects.resolve("struct", FullName(name=name))])

    def subclass(self, index: int, declared: Schema) -> Subclass:
        """What the class at that index adds to a declared parent of it."""
        lineage = takewhile(lambda one: one.name.lower() != declared.name.lower(), self.classes[index])
        added = {one.name: self._variables.get(one) for one in lineage}
        unknown = next((name for name, variables in added.items() if variables is None), "")
        return Subclass(frozenset[str]().union(*filter(None, added.values())), unknown)

    def _of_class(self, index: int) -> list[FullName]:
        tables, own = self._tables, dict[int, None]()
        while index > 0 and index not in own:
            own[index], index = None, tables.entry(index)["super"]
        found = [FullName.parse(tables.paths[one]) for one in own]
        for name, one in zip(found, own, strict=True):
            self._variables[name] = _variables_of(self._package.exports[one - 1])
        following = FullName.parse(tables.paths[index]) if index < 0 else None
        while following and (now := self._redirects.resolve("class", following)) not in found:
            found.append(now)
            blueprint = self._blueprints.find(following) or self._blueprints.find(now)
            self._variables[now] = blueprint.variables if blueprint else None
            following = FullName.parse(blueprint.parent) if blueprint else None
        return self._with_native_parents(found) if found else []

    def _with_native_parents(self, found: list[FullName]) -> list[FullName]:
        while True:
            last = found[-1].name
            parent = self._parents.get(last.lower()) or (self._mappings.parent_of(last) if self._mappings else None)
            if not parent or FullName(name=parent) in found:
                return found
            found.append(FullName(name=parent))


def _variables_of(cls: ExportState) -> frozenset[str] | None:
    """In lower case. Before 4.25 they are exports inside the class."""
    inside = (one for one in cls.package.exports if one.entry["outer"] == cls.index + 1)
    if names := [one.name for one in inside if one.class_name.endswith("Property")]:
        return frozenset(name.lower() for name in names)
    try:
        return frozenset(name.lower() for name, _, _ in cls.struct_head().members)
    except Error:
        return None


def lost_blueprint(lineage: list[FullName]) -> FullName | None:
    """The Blueprint at which a lineage ends, for want of its package."""
    return lineage[-1] if lineage and lineage[-1].package and not lineage[-1].package.startswith("/Script/") else None
