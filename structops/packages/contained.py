"""Opening a package that lies in a container, among the game's others."""

import contextlib

from archives.containers.access import current_access
from archives.containers.iostore import IoStore
from archives.containers.mount import Entry, Mount
from archives.containers.packing import engines_of
from archives.errors import Error
from archives.io.file_types import BULK_SUFFIXES, PACKAGE_SUFFIXES, not_a_package
from structops.packages.lineage import NATIVE
from structops.packages.linker.reader import NeedsEngineError, engines_that_fit, read_linker
from structops.packages.linker.summary import is_package
from structops.packages.linker.writer import Files, noting_hash
from structops.packages.state import PackageState
from structops.packages.unversioned.mappings import Mappings
from structops.packages.zen.header import may_be_zen
from structops.packages.zen.linker import ZenFiles
from structops.packages.zen.state import open_zen, reopen_zen
from structops.packages.zen.store import store_of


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
