"""The entries that an edited package takes in a mod."""

import warnings
from collections.abc import Sequence

from archives.containers.city_hash import name_id
from archives.containers.iostore import IoStore
from archives.containers.mod import Mod
from archives.containers.mount import Entry, Mount
from archives.errors import EncodeError, quote
from archives.io.file_types import BULK_SUFFIXES, PACKAGE_SUFFIXES
from structops.packages.lineage import NATIVE
from structops.packages.linker.writer import Files
from structops.packages.zen.header import NULL, ZenHeader, read_header
from structops.packages.zen.imports import ImportNames, imported_packages
from structops.packages.zen.linker import ZenFiles
from structops.packages.zen.store import header_in, store_of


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
