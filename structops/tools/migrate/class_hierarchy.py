"""What a class or a struct derives from. A package states that only for the Blueprints that it holds itself."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from archives.errors import Error
from structops.packages.linker.reader import read_tables
from structops.packages.linker.summary import is_package
from structops.packages.state import PackageState
from structops.packages.unversioned.mappings import MappedTypes
from structops.redirects import FullName, Redirects
from structops.reflection.schema import Schema

_CLASS_SUFFIX = "_C"


class _Blueprint(NamedTuple):
    # Packages from before UE 5.1 do not state their names.
    stated: str
    # The file's path below its Content folder, or its name alone if it is in none.
    place: str
    is_in_content: bool
    parent: str

    def lies_at(self, package: str) -> bool:
        below_root = package.split("/", 2)[-1]
        return self.place == (below_root if self.is_in_content else package.rpartition("/")[2])


class Blueprints:
    """The parent of each Blueprint class in some files."""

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
                found = _Blueprint(
                    tables.package_name.lower(), "/".join(parts[start:]), start > 0, tables.paths[entry["super"]]
                )
                self._by_name.setdefault(name.lower(), []).append(found)

    def parent_of(self, cls: FullName) -> FullName | None:
        """None if the class is not there, or if several files that might hold it disagree."""
        named, package = self._by_name.get(cls.name.lower(), ()), cls.package.lower()
        parents = {one.parent for one in named if one.stated == package} or {
            one.parent for one in named if one.lies_at(package)
        }
        return FullName.parse(parents.pop()) if len(parents) == 1 else None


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
        self._parents = {schema.name.lower(): schema.parent.name for schema in declared if schema.parent}
        indices = dict.fromkeys(export.entry["class"] for export in package.exports)
        # For each class that has an export, by its index: itself, and then its parents as far as they are known.
        self.classes = {index: self._of_class(index) for index in indices}

    def of_struct(self, name: str) -> list[FullName]:
        return self._with_native_parents([self._redirects.resolve("struct", FullName(name=name))])

    def _of_class(self, index: int) -> list[FullName]:
        tables, own = self._tables, dict[int, None]()
        while index > 0 and index not in own:
            own[index], index = None, tables.entry(index)["super"]
        found = [FullName.parse(tables.paths[one]) for one in own]
        following = FullName.parse(tables.paths[index]) if index < 0 else None
        while following and (now := self._redirects.resolve("class", following)) not in found:
            found.append(now)
            following = self._blueprints.parent_of(following) or self._blueprints.parent_of(now)
        return self._with_native_parents(found) if found else []

    def _with_native_parents(self, found: list[FullName]) -> list[FullName]:
        while True:
            last = found[-1].name
            parent = self._parents.get(last.lower()) or (self._mappings.parent_of(last) if self._mappings else None)
            if not parent or FullName(name=parent) in found:
                return found
            found.append(FullName(name=parent))


def lost_blueprint(lineage: list[FullName]) -> FullName | None:
    """The Blueprint at which a lineage ends, for want of its package."""
    return lineage[-1] if lineage and lineage[-1].package and not lineage[-1].package.startswith("/Script/") else None
