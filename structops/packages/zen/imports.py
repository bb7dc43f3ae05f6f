"""Paths for a Zen package's imports, which it stores only as hashes.

A script object is looked up in global.utoc, and any other object among the exports of its own package. Where those are
not at hand, likely paths are hashed until one fits. An import that is still unknown has its hash for a name.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from archives.containers.city_hash import name_id
from archives.errors import DecodeError
from archives.names import join_object_path
from structops.packages.lineage import NATIVE
from structops.packages.linker.summary import Entry
from structops.packages.linker.tables import CORE
from structops.packages.unversioned.mappings import Mappings, types_of
from structops.packages.zen.header import EXPORT, IMPORTED, KIND, NULL, SCRIPT, UE4, VALUE, ZenHeader
from structops.packages.zen.script_objects import path_hash, script_index
from structops.packages.zen.store import PackageStore
from structops.reflection.engine_types import engine_types

# From a package's name down to an object.
Names = tuple[str, ...]
UNKNOWN = re.compile(r"0x[0-9A-F]{16}\b")
_DEFAULT = "Default__"
# Those whose exports hold more than properties, and others that nearly every game has.
_USUAL_TYPES = (
    *("DataTable", "CompositeDataTable", "StringTable", "UserDefinedEnum", "UserDefinedStruct", "Class", "Function"),
    *("BlueprintGeneratedClass", "WidgetBlueprintGeneratedClass", "SimpleConstructionScript", "SCS_Node", "World"),
    *("Level", "Model", "Texture2D", "StaticMesh", "BodySetup", "Material", "MaterialInstanceConstant", "SoundWave"),
)
# About a second's worth.
_MOST_GUESSES = 20_000


def public_hash(layout: tuple[int, int], names: Sequence[str]) -> int:
    return IMPORTED | path_hash(names) if layout == UE4 else name_id("/".join(names[1:]))


def target_of(header: ZenHeader, packages: Sequence[int], index: int) -> tuple[int | None, int]:
    """An imported object's package, if that is known, and its public hash."""
    if header.layout == UE4:
        return None, index
    package, position = divmod(index & VALUE, 2**32)
    if position >= len(header.public_hashes) or package >= max(len(header.package_names), len(header.arcs)):
        raise DecodeError(f"the import {index:#x} points outside the header's tables")
    return packages[package] if package < len(packages) else None, header.public_hashes[position]


def imported_packages(header: ZenHeader, store: PackageStore, package: int) -> tuple[int, ...]:
    """Their ids. From 5.0 to 5.2, only the container header has them."""
    listing = store.listing(package)
    listed = listing[0].imported if listing else ()
    if header.layout == UE4:
        return tuple(dict.fromkeys((*listed, *(one for one, _ in header.arcs))))
    if len(listed) == max(len(header.package_names), len(header.arcs)):
        return listed
    return tuple(map(name_id, header.imported_names()))


class ImportNames:
    def __init__(self, header: ZenHeader, packages: Sequence[int], store: PackageStore) -> None:
        self._header, self._packages, self._store = header, packages, store
        self._guessed: dict[int, Names] = {}
        self._guesses_left = _MOST_GUESSES
        self._exports: dict[int, dict[int, tuple[ZenHeader, int]]] = {}

    def _export(self, index: int) -> tuple[int, ZenHeader, int] | None:
        """The package that has an imported object, its header, and the object's position there."""
        package, wanted = target_of(self._header, self._packages, index)
        for one in self._packages if self._header.layout == UE4 else filter(None, [package]):
            if one not in self._exports:
                other = self._store.header(one)
                self._exports[one] = (
                    {row.public_hash: (other, at) for at, row in enumerate(other.exports)} if other else {}
                )
            if wanted in self._exports[one]:
                return one, *self._exports[one][wanted]
        return None

    def names(self, index: int) -> Names | None:
        if index in self._guessed:
            return self._guessed[index]
        if index & KIND == EXPORT:
            return self._header.text(*self._header.source_name), *self._header.outer_names(index)
        if index & KIND == SCRIPT:
            objects = self._store.script_objects
            return tuple(objects.outer_names(index) or ()) or None if objects else None
        if index & KIND == IMPORTED and (found := self._export(index)):
            _, other, position = found
            try:
                return self._package_name(index) or other.text(*other.source_name), *other.outer_names(position)
            except DecodeError:  # The damage is in the other package.
                return None
        return None

    def class_of(self, index: int) -> Names | None:
        if index & KIND != IMPORTED or not (found := self._export(index)):
            return None
        package, other, position = found
        try:
            if (cls := other.exports[position].cls) & KIND == SCRIPT:
                return self.names(cls) or _engine_paths().get(cls)
            return ImportNames(other, imported_packages(other, self._store, package), self._store).names(cls)
        except DecodeError:
            return None

    @functools.cached_property
    def _package_names(self) -> dict[int | None, str]:
        header = self._header
        if header.package_names:
            return dict(zip(self._packages, header.imported_names(), strict=True))
        return {name_id(one.text): one.text for one in header.names if one.text.startswith("/")}

    def _package_name(self, index: int) -> str | None:
        return self._package_names.get(target_of(self._header, self._packages, index)[0])

    def unknown(self, index: int) -> Names:
        if index & KIND == SCRIPT:
            return (f"{NATIVE}Unknown.0x{index:016X}",)
        package, wanted = target_of(self._header, self._packages, index)
        name = self._package_name(index) or (
            package and (other := self._store.header(package)) and other.text(*other.name)
        )
        return (name, f"0x{wanted:016X}") if name else (f"/Unknown/Package.0x{wanted:016X}",)

    def guess(self, indices: Iterable[int], modules: Iterable[str], mappings: Mappings | None) -> None:
        header, known = self._header, {one: self.names(one) for one in indices if one != NULL}
        wanted = {one for one, names in known.items() if names is None}
        words = [one.text for one in header.names] + [header.text(row.name, row.number) for row in header.exports]
        if scripts := {one: one for one in wanted if one & KIND == SCRIPT}:
            self._guess_scripts(scripts, [*modules, *words], words, mappings)
        by_package: dict[str, dict[int, int]] = {}
        in_ue4 = {one: one for one in wanted if one & KIND == IMPORTED and header.layout == UE4}
        for name in filter(None, map(self._package_names.get, self._packages)) if in_ue4 else ():
            by_package[name] = in_ue4
        for one in (one for one in wanted if one & KIND == IMPORTED and not in_ue4):
            if home := self._package_name(one):
                by_package.setdefault(home, {})[target_of(header, self._packages, one)[1]] = one
        hashed, found = functools.partial(public_hash, header.layout), dict[str, list[Names]]()
        for package, left in by_package.items():
            asset = package.rpartition("/")[2]
            found[package] = self._try(left, hashed, [(package,)], [asset, f"{asset}_C", f"{_DEFAULT}{asset}_C"])
        for package, left in by_package.items():
            self._try(left, hashed, found[package] or [(package,)], [*words, *(f"{one}_GEN_VARIABLE" for one in words)])

    def _guess_scripts(
        self, left: dict[int, int], modules: list[str], words: list[str], mappings: Mappings | None
    ) -> None:
        """A package imports each module that it uses, so those are found first."""
        names = {one.package for one in engine_types()} | {one for one in modules if one.startswith(NATIVE)}
        found = self._try(left, script_index, [()], sorted(names))
        tables = itertools.chain([_engine_paths()], (_mapped_paths(mappings, one) for (one,) in found if mappings))
        types: list[Names] = []
        for table in itertools.takewhile(lambda _: left, tables):
            for index in left.keys() & table.keys():
                self._guessed[left.pop(index)] = table[index]
                types.append(table[index])
            self._try_defaults(left, types)
        types += self._try(left, script_index, found, words)
        self._try(left, script_index, self._try_defaults(left, types) + types, words)

    def _try_defaults(self, left: dict[int, int], types: list[Names]) -> list[Names]:
        return [one for module, name in types for one in self._try(left, script_index, [(module,)], [_DEFAULT + name])]

    def _try(
        self, left: dict[int, int], hashed: Callable[[Names], int], outers: Iterable[Names], words: Iterable[str]
    ) -> list[Names]:
        """`left` has the object index for each hash that is wanted, and loses those that are found."""
        found = []
        for outer, word in itertools.product(outers, dict.fromkeys(words)) if left and self._guesses_left else ():
            self._guesses_left -= 1
            if (index := left.pop(hashed(names := (*outer, word)), None)) is not None:
                self._guessed[index] = names
                found.append(names)
            if not (left and self._guesses_left):
                break
        return found


@functools.cache
def _engine_paths() -> dict[int, Names]:
    usual = itertools.product((CORE, f"{NATIVE}Engine", f"{NATIVE}UMG"), _USUAL_TYPES)
    return {script_index(one): one for one in (*usual, *((one.package, one.name) for one in engine_types()))}


@functools.lru_cache(16)
def _mapped_paths(mappings: Mappings, module: str) -> dict[int, Names]:
    types = types_of(mappings)
    return {script_index((module, name)): (module, name) for name in (*types.structs, *types.enums)}


def import_entries(
    header: ZenHeader, finder: ImportNames, modules: list[str], mappings: Mappings | None
) -> list[Entry]:
    """As a loose package has them. One that is stored has its object index as `id`, and its path as it was read.

    Any outer, or class of an export, that the header does not list comes after those that it does.
    """
    used = (one for row in header.exports for one in (row.outer, row.cls, row.super, row.template))
    listed = set(header.imports)
    indices = [
        *header.imports,
        *(one for one in dict.fromkeys(used) if one & KIND in (SCRIPT, IMPORTED) and one not in listed),
    ]
    if any(one & KIND not in (SCRIPT, IMPORTED) for one in listed - {NULL}):
        raise DecodeError("an import is neither a script object nor an object of another package")
    finder.guess(indices, modules, mappings)
    paths = [() if one == NULL else finder.names(one) or finder.unknown(one) for one in indices]
    # Another package is itself stored as null, so which null is which package is lost.
    nulls: Iterator[int] = (at for at, one in enumerate(indices) if one == NULL)
    outers = {names[:depth] for names in paths for depth in range(1, len(names))}.difference(paths)
    for names in sorted(outers, key=lambda names: [name.lower() for name in names]):
        if len(names) == 1 and not names[0].startswith(NATIVE) and (at := next(nulls, None)) is not None:
            paths[at] = names
        else:
            paths.append(names)
    positions = {names: -1 - at for at, names in reversed(list(enumerate(paths))) if names}
    classes, entries = {row.cls for row in header.exports}, []
    for index, names in itertools.zip_longest(indices, paths):
        module, *_, cls = (index and finder.class_of(index)) or _usual_class(names, index in classes)
        entry = {"class_package": module, "class": cls, "outer": positions.get(names[:-1], 0)}
        entry |= {"name": names[-1] if names else "None", "package": "None", "optional": 0}
        entries.append(entry | ({"id": f"{index:016X}", "path": join_object_path(names or ["None"])} if index else {}))
    return entries


def _usual_class(names: Names, is_class: bool) -> Names:
    if len(names) == 2 and names[1].startswith(_DEFAULT):
        return names[0], names[1].removeprefix(_DEFAULT)
    if len(names) == 2 and names[1].endswith("_C"):
        return f"{NATIVE}Engine", "BlueprintGeneratedClass"
    is_package = len(names) == 1 and not UNKNOWN.search(names[0])
    return CORE, "Class" if is_class else "Package" if is_package else "Object"
