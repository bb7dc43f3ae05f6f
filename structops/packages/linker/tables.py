"""The tables that an export's bytes point into: names, imports, exports and soft paths.

A reference is a package index: 0 is null, n is export n - 1, and -n is import n - 1. It is shown as its object's path.
"""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from archives.errors import DecodeError, EncodeError, quote, suggest
from archives.names import join_object_path
from archives.soft_path import join_soft_path, refuse_package, split_soft_path
from archives.strings import string_from_json
from structops.packages.linker.name_map import NameMap
from structops.packages.linker.summary import Entry

CORE = "/Script/CoreUObject"
_WITH_CLASS = re.compile(r"""(/[^\s'".]+)\.([^\s'".]+)'"?([^'"]*)"?'""")
_DEEPEST_OUTER = 256


class Tables:
    def __init__(
        self, names: NameMap, imports: list[Entry], exports: list[Entry], soft_paths: list[Any], package_name: str
    ) -> None:
        self.names = names
        self.imports = imports
        self.exports = exports
        self.soft_paths = soft_paths
        # Empty before UE 5.1, whose packages do not know their own names.
        self.package_name = package_name if package_name.startswith("/") else ""
        # The paths of imports before they were renamed.
        self._former: dict[str, int] = {}
        # The imports that have been added with no class.
        self.unclassed: list[int] = []

    def copy(self) -> "Tables":
        copied = Tables(
            self.names.copy(),
            [*map(dict, self.imports)],
            [*map(dict, self.exports)],
            [*self.soft_paths],
            self.package_name,
        )
        copied._former = dict(self._former)
        return copied

    def entry(self, index: int) -> Entry:
        if not isinstance(index, int) or not index or not -len(self.imports) <= index <= len(self.exports):
            raise DecodeError(
                f"there is no object {index!r} among {len(self.imports)} imports and {len(self.exports)} exports"
            )
        return self.exports[index - 1] if index > 0 else self.imports[-index - 1]

    def name_of(self, index: int) -> str:
        return self.names.text_of(self.entry(index).get("name")) if index else "None"

    def check_references(self) -> None:
        lowest, highest = -len(self.imports), len(self.exports)
        for export in self.exports:
            for field in ("class", "super", "template"):
                if type(index := export.get(field, 0)) is not int or not lowest <= index <= highest:
                    self.name_of(index)
        len(self.paths)  # Working out the paths follows every outer.

    def outer_names(self, index: int) -> list[str]:
        """From the package down to the object itself."""
        names: list[str] = []
        while len(names) < _DEEPEST_OUTER:
            entry = self.entry(index)
            names.append(self.names.text_of(entry.get("name")))
            if not (outer := entry.get("outer")):
                return [self.package_name, *reversed(names)] if index > 0 else names[::-1]
            index = outer
        raise DecodeError(f"{quote(names[0])} is inside itself")

    @cached_property
    def paths(self) -> dict[int, str]:
        """The second object with a path has `#2` after it, and so on."""
        paths, seen = {0: "None"}, {"None": 1}
        for entries, sign in ((self.exports, 1), (self.imports, -1)):
            prefixes: dict[int, str] = {}
            for number, entry in enumerate(entries, 1):
                index, outer = sign * number, entry.get("outer")
                if type(outer) is not int or (prefix := prefixes.get(outer)) is None:
                    prefix = prefixes[outer or 0] = join_object_path([*self.outer_names(index)[:-1], ""])
                path = (prefix + self.names.text_of(entry.get("name"))).removeprefix(".")
                count = seen[path] = seen.get(path, 0) + 1
                paths[index] = path if count == 1 else f"{path}#{count}"
        return paths

    @cached_property
    def _indices(self) -> dict[str, int]:
        exact = {path: index for index, path in self.paths.items()}
        return {path.lower(): index for path, index in reversed(exact.items())} | self._former | exact | {"": 0}

    def find_object(self, path: str) -> int | None:
        index = self._indices.get(path)
        return self._indices.get(path.lower()) if index is None else index

    def add_object(self, text: str) -> int:
        """The index for a path. A new one becomes an import, of the class that `/Script/Module.Class'path'` gives."""
        given = _WITH_CLASS.fullmatch(text)
        path = given[3] if given else text
        if (index := self.find_object(path)) is not None:
            if given and index < 0:
                self.set_class(index, ".".join(given.group(1, 2)))
            return index
        names = re.split("[.:]", path)
        if not path.startswith("/") or not all(names) or names[0].lower() == self.package_name.lower():
            hint = suggest(path, self.paths.values()) if self.exports else None
            raise EncodeError(
                f"{quote(path)} is neither an export nor a path such as /Game/Folder/Asset.Asset", hint=hint
            )
        if not given:
            refuse_package(path)
        if names[2:]:
            outer = self.add_object(join_object_path(names[:-1]))
        else:
            outer = self.add_package(names[0]) if names[1:] else 0
        is_blueprint = len(names) == 2 and path.endswith("_C")
        usual = (
            ("/Script/Engine", "BlueprintGeneratedClass") if is_blueprint else (CORE, "Object" if outer else "Package")
        )
        class_package, class_name = given.group(1, 2) if given else usual
        entry = {"class_package": class_package, "class": class_name, "outer": outer, "name": names[-1]}
        self.imports.append(entry | {"package": "None", "optional": 0})
        index = -len(self.imports)
        self.paths[index], self._indices[path], self._indices[path.lower()] = path, index, index
        self.unclassed += [index] * (not given and bool(outer) and not is_blueprint)
        return index

    def class_of(self, index: int) -> str:
        entry, text = self.entry(index), self.names.text_of
        if index < 0:
            return f"{text(entry['class_package'])}.{text(entry['class'])}"
        return self.paths[entry["class"]] if entry["class"] else f"{CORE}.Class"

    def set_class(self, index: int, cls: str) -> None:
        """Of an import."""
        if not (parts := _WITH_CLASS.fullmatch(f"{cls}''")):
            raise EncodeError(f"a class is a path such as /Script/Engine.StaticMesh, got {quote(cls)}")
        if cls.lower() != self.class_of(index).lower():
            self.entry(index).update({"class_package": parts[1], "class": parts[2]})
        self.unclassed = [one for one in self.unclassed if one != index]

    def forget_paths(self, number: Callable[[int], int | None] = lambda index: index) -> None:
        """After objects have been renamed, or given other numbers."""
        self._former = {path: new for path, old in self._former.items() if (new := number(old)) is not None}
        for cached in ("paths", "_indices"):
            vars(self).pop(cached, None)

    def add_package(self, name: str) -> int:
        return self.add_object(f"{CORE}.Package'{name}'")

    def rename_objects(self, changes: Mapping[int, Entry]) -> None:
        """Values that hold an old path, or that of something inside one, go on meaning the same object."""
        self._former = {path: at for at, path in self.paths.items()} | self._former
        for index, fields in changes.items():
            self.entry(index).update(fields)
        self.forget_paths()

    def rename_soft_paths(self, rename: Callable[[str], str]) -> None:
        """Each keeps its index, so that bytes which are not decoded follow it."""
        for index, text in enumerate(self.soft_texts):
            if (new := rename(text)) != text:
                self.soft_texts[index], self.soft_paths[index] = new, list(split_soft_path(new, 3))
        vars(self).pop("_soft_indices", None)

    @cached_property
    def soft_texts(self) -> list[str]:
        return [
            join_soft_path([*map(self.names.text_of, parts[:2]), string_from_json(parts[2], "a sub-path")])
            for parts in self.soft_paths
        ]

    @cached_property
    def _soft_indices(self) -> dict[str, int]:
        return {text: index for index, text in reversed(list(enumerate(self.soft_texts)))}

    def find_soft_path(self, text: str) -> int | None:
        return self._soft_indices.get(text or "None")

    def add_soft_path(self, text: str) -> int:
        if (index := self.find_soft_path(text)) is None:
            index = self._soft_indices[text or "None"] = len(self.soft_texts)
            self.soft_texts.append(text or "None")
            self.soft_paths.append(list(split_soft_path(text or "None", 3)))
        return index
