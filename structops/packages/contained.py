"""A package in a container: opening it among the game's others, and putting it into a mod."""

import contextlib
import warnings
from collections.abc import Sequence

from archives.containers.access import current_access
from archives.containers.city_hash import name_id
from archives.containers.iostore import IoStore
from archives.containers.mod import Mod
from archives.containers.mount import Entry, Mount
from archives.containers.packing import engines_of
from archives.errors import EncodeError, Error, quote
from archives.io.file_types import not_a_package
from archives.io.files import naming
from structops.packages.lineage import NATIVE
from structops.packages.linker.files import BULK_SUFFIXES
from structops.packages.linker.reader import NeedsEngineError, engines_that_fit, read_linker, read_tables
from structops.packages.linker.summary import PACKAGE_SUFFIXES, is_package
from structops.packages.linker.writer import Files, noting_hash
from structops.packages.state import PackageState
from structops.packages.unversioned.mappings import Mappings
from structops.packages.zen.header import NULL, ZenHeader, may_be_zen, read_header
from structops.packages.zen.imports import ImportNames, imported_packages
from structops.packages.zen.linker import ZenFiles
from structops.packages.zen.state import open_zen, reopen_zen
from structops.packages.zen.store import header_in, store_of


def open_entry(
    game: Mount, entry: Entry, data: bytes, engine: str | None, mappings: Mappings | None, file: str | None
) -> PackageState:
    state = _open(game, entry, data, engine, mappings, file)
    state.neighbours = _Neighbours(game, state)
    return state


def bulk_data(game: Mount, entry: Entry) -> dict[str, bytes]:
    return {suffix: one.read() for suffix in BULK_SUFFIXES if (one := game.beside(entry, suffix))}


def open_extracted(files: Files, engine: str | None, mappings: Mappings | None, file: str | None) -> PackageState:
    """A Zen package on its own. There may still be a global.utoc beside it or above it."""
    if isinstance(files, ZenFiles):
        return reopen_zen(files, mappings, file)
    if not may_be_zen(files.uasset):
        raise not_a_package(files.uasset, file)
    game = Mount(file or "", [], [], current_access().keys)
    state = open_zen(files.uasset, store_of(game), engine, mappings, file)
    state.neighbours = _Neighbours(game, state)
    return state


def _open(
    game: Mount, entry: Entry, data: bytes, engine: str | None, mappings: Mappings | None, file: str | None
) -> PackageState:
    container = entry.container
    if isinstance(container, IoStore) and not is_package(data):
        if not entry.path.lower().endswith(PACKAGE_SUFFIXES):
            raise not_a_package(data, entry.path)
        modules = [NATIVE + part for part in entry.path.partition("/Content/")[0].split("/")]
        package, likely = container.number_of(entry.position), engines_of(game, container)
        return open_zen(data, store_of(game), engine, mappings, file, package=package, likely=likely, modules=modules)
    if not is_package(data):
        raise not_a_package(data, entry.path)
    uexp, fitting = (one.read() if (one := game.beside(entry, ".uexp")) else None), list[str]()
    try:
        linker, joined = read_linker(data, uexp, engine)
    except NeedsEngineError:
        if not (fitting := _engines(game, entry, data)):
            raise
        linker, joined = read_linker(data, uexp, fitting[-1])
    state = PackageState(noting_hash(linker, joined), joined, None if linker.is_tagged else mappings, file)
    state.engines = fitting
    return state


def _engines(game: Mount, entry: Entry, uasset: bytes) -> list[str]:
    """For a package that states no version."""
    return engines_that_fit(uasset, engines_of(game, entry.container)) or engines_that_fit(uasset)


def export_classes(game: Mount, entry: Entry, engine: str | None) -> set[str] | None:
    """The names of its exports' classes, from the header alone. None if some are not known."""
    with naming(game.address(entry)):
        if isinstance(container := entry.container, IoStore):
            header, store = header_in(container, container.slots[entry.position]), store_of(game)
            finder = ImportNames(header, imported_packages(header, store, container.number_of(entry.position)), store)
            if not store.script_objects:
                finder.guess(header.imports, (), None)
            paths = [finder.names(cls) for cls in {row.cls for row in header.exports} - {NULL}]
            return {names[-1] for names in paths if names} if all(paths) else None
        if not is_package(data := entry.read()):
            raise not_a_package(data, entry.path)
        try:
            tables = read_tables(data, engine)
        except NeedsEngineError:
            tables = read_tables(data, next(reversed(_engines(game, entry, data)), None))
        return {tables.name_of(export["class"]) for export in tables.exports}


class _Neighbours:
    """Each is opened once."""

    def __init__(self, game: Mount, first: PackageState) -> None:
        self._game, self._first = game, first
        self._opened: dict[str, PackageState | None] = {}

    def __call__(self, path: str) -> PackageState | None:
        if path.lower() not in self._opened:
            found = self._open(self._game, path)
            if found is None and (rest := store_of(self._game).rest_of_game):
                found = self._open(rest, path)
            self._opened[path.lower()] = found
        return self._opened[path.lower()]

    def _open(self, game: Mount, path: str) -> PackageState | None:
        with contextlib.suppress(Error, OSError):  # Whoever needs it says that it is missing.
            if entry := game.look_up(path):
                first = self._first
                found = _open(game, entry, entry.read(), first.linker.engine, first.mappings, game.address(entry))
                found.neighbours = self
                return found
        return None


def add_package(mod: Mod, game: Mount, entry: Entry, files: Files, name: str | None = None) -> None:
    """In place of one of the game's entries; or if it has a new `name`, beside that entry."""
    container = entry.container
    if not entry.path.lower().endswith(PACKAGE_SUFFIXES):
        raise EncodeError(f"a package cannot take the place of {quote(entry.path)}")
    if isinstance(files, ZenFiles) and isinstance(container, IoStore):
        _add_zen(mod, game, entry, container, files, name)
        return
    uexp = game.beside(entry, ".uexp")
    if isinstance(files, ZenFiles) or isinstance(container, IoStore) or (uexp is None) != (files.uexp is None):
        raise EncodeError("the package is not stored as the game's is, and cannot be converted")
    mod.add(entry, files.uasset, name)
    if uexp:
        mod.add(uexp, files.uexp, name)
    # A game may look for these in the pak that has the package.
    _add_bulk_data(mod, game, entry, name)


def _add_bulk_data(mod: Mod, game: Mount, entry: Entry, name: str | None) -> None:
    for bulk in filter(None, (game.beside(entry, suffix) for suffix in BULK_SUFFIXES)):
        mod.add(bulk, None, name)


def _add_zen(mod: Mod, game: Mount, entry: Entry, container: IoStore, files: ZenFiles, name: str | None) -> None:
    store, package = store_of(game), container.number_of(entry.position)
    old, new = header_in(container, container.slots[entry.position]), read_header(files.uasset)
    if (old.layout, (name or old.text(*old.name)).lower()) != (new.layout, new.text(*new.name).lower()):
        raise EncodeError(f"this is not the package {old.text(*old.name)} of this version of the game")
    before, packages = imported_packages(old, store, package), files.context.packages
    if listing := store.listing(package):
        size = listing[0].size and listing[0].size + len(files.uasset) - entry.size
        listed = listing[0]._replace(imported=packages, size=size, exports=len(new.exports))
        mod.list_package(name_id(name) if name else package, listed, listing[1])
    elif name or packages != before or len(old.exports) != len(new.exports):
        raise EncodeError("this edit needs the package's entry in a container header, and none has one")
    mod.add(entry, files.uasset, name)
    if name:
        _add_bulk_data(mod, game, entry, name)
    _warn_of_missing(game, new, packages, files.context.imports[len(old.imports) : len(new.imports)])


def _warn_of_missing(game: Mount, header: ZenHeader, packages: Sequence[int], added: list[dict[str, str]]) -> None:
    """Only a hash is stored, so nothing else would show a misspelt path."""
    store = store_of(game)
    finder = ImportNames(header, packages, store)
    for one in added:
        index = int(one["id"], 16)
        if index != NULL and (store.script_objects or not one["path"].startswith(NATIVE)) and not finder.names(index):
            warnings.warn(f"the new import {quote(one['path'])} is no public object in {game.name}", stacklevel=2)
