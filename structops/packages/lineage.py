"""An export's classes and archetypes, followed into other packages (UObject::GetArchetype)."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from archives.errors import DecodeError
from structops.redirects import FullName, Redirects
from structops.reflection.engine_types import engine_type

if TYPE_CHECKING:
    from structops.packages.export_state import ExportState
    from structops.packages.state import PackageState
    from structops.reflection.schema import Schema

NATIVE = "/Script/"
# What the template of a component that a Blueprint adds has after the component's name.
_TEMPLATE_SUFFIX = "_GEN_VARIABLE"


class Classes(NamedTuple):
    """A class and its parents: the Blueprints that were found, and then the path at which they end, if any."""

    blueprints: list[ExportState]
    end: str

    @property
    def missing(self) -> str:
        """The Blueprint whose package was not found."""
        return "" if self.end.startswith(NATIVE) else self.end


class Lineage:
    def __init__(
        self, redirects: Redirects | None = None, external: Callable[[str], ExportState | None] = lambda path: None
    ) -> None:
        """`external` finds an object that is in a level but has a file of its own (One File Per Actor)."""
        self._redirects, self._external = redirects or Redirects(), external

    def find(self, package: PackageState, path: str) -> ExportState | None:
        """The export that a path in `package` means. It follows the ObjectRedirector that a moved asset leaves."""
        seen: list[ExportState] = []
        while (found := self._at(package, path)) and found.class_name == "ObjectRedirector":
            destination = found.destination
            if found in seen or not destination:
                return None
            seen.append(found)
            package, path = found.package, destination + path[len(path.partition(":")[0]) :]
        return found

    def _at(self, package: PackageState, path: str) -> ExportState | None:
        if (index := package.tables.find_object(path) or 0) > 0:
            return package.exports[index - 1]
        # A package may import from itself, and then has the path twice.
        package_path, *names = re.split("[.:]", self._redirects.object_path(path.partition("#")[0]))
        other = package.neighbours(package_path) if names and not package_path.startswith(NATIVE) else None
        if other is None:
            return None
        found = None
        for name in names:
            found = other.child(found, name)
            if found is None or found.class_name == "ObjectRedirector":
                break
        return found or self._external(path)

    def classes(self, package: PackageState, path: str) -> Classes:
        blueprints: list[ExportState] = []
        while path != "None" and (found := self.find(package, path)):
            if found in blueprints:
                raise found.located(DecodeError("this class is its own parent"))
            blueprints.append(found)
            package, path = found.package, found.package.tables.paths[found.entry["super"]]
        return Classes(blueprints, "" if path == "None" else self._redirects.object_path(path))

    def class_names(self, package: PackageState, path: str, declared: Iterable[Schema] = ()) -> list[FullName]:
        """The class and its parents, as far as packages, declarations, mappings and the engine's types give them."""
        classes = self.classes(package, path)
        names = [FullName(name=one.name) for one in classes.blueprints]
        parents = {schema.name.lower(): schema.parent.name for schema in declared if schema.parent}
        following = FullName.parse(classes.end)
        while following.name and following not in names:
            names.append(following)
            mapped = package.untagged.mappings.parent_of(following.name) if package.untagged else None
            known = engine_type(following.name)
            following = FullName(name=mapped or (known and known.parent) or parents.get(following.name.lower(), ""))
        return names

    def archetypes(self, export: ExportState) -> tuple[list[ExportState], str]:
        """What it is a delta against, the nearest first; and the path of the next one, if that was not found."""
        found = [export]
        while not isinstance(following := self._archetype(found[-1]), str):
            if following in found:
                return found[1:], ""
            found.append(following)
        return found[1:], following

    def _archetype(self, export: ExportState) -> ExportState | str:
        """Text is the path of what is missing, or is empty where the defaults are those of the C++ class."""
        package, entry = export.package, export.entry
        if entry.get("template"):
            path = package.tables.paths[entry["template"]]
            return "" if path.startswith(NATIVE) else self.find(package, path) or path
        classes = self.classes(package, export.class_path)
        if entry["outer"] > 0 and not export.is_class_default:
            models, missing = self._namesakes(export, package.exports[entry["outer"] - 1])
            for model in models:
                its = self.classes(model.package, model.class_path)
                if classes.blueprints[0] in its.blueprints if classes.blueprints else its.end == classes.end:
                    return model
            if missing:
                return missing
        for cls in classes.blueprints[export.is_class_default :]:
            if default := cls.package.default_of(cls):
                return default
        return classes.missing

    def _namesakes(self, export: ExportState, outer: ExportState) -> tuple[list[ExportState], str]:
        """A subobject's archetype has its name, in its outer's archetype or among a class's component templates."""
        if export.name.endswith(_TEMPLATE_SUFFIX) and outer.entry["super"]:
            classes = self.classes(outer.package, outer.path)
            places, missing = [(cls, export.name) for cls in classes.blueprints[1:]], classes.missing
        else:
            owners, missing = self.archetypes(outer)
            places = [(owner, export.name) for owner in owners]
            blueprints = self.classes(outer.package, outer.class_path).blueprints
            places += [(cls, export.name + _TEMPLATE_SUFFIX) for cls in blueprints]
        return [model for owner, name in places if (model := owner.package.child(owner, name))], missing


def is_called(schema: Schema, name: FullName) -> bool:
    is_anywhere = not schema.path_is_given or not name.package
    return schema.name.lower() == name.name.lower() and (is_anywhere or schema.package.lower() == name.package.lower())
