"""Putting edited documents into a mod, each in place of the container's entry that it was read from."""

import contextlib
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

from archives.containers.access import accessing
from archives.containers.address import split_address
from archives.containers.mod import Mod
from archives.containers.mount import Entry, mount
from archives.errors import EncodeError, SchemaError
from archives.io.files import FilePath, naming
from archives.io.locks import locked
from structops.documents.base import Document
from structops.documents.package import PackageDocument
from structops.packages.mod_entries import add_package
from structops.packages.state import state_of


@contextlib.contextmanager
def changing_mod(stem: str) -> Iterator[None]:
    """Another run that adds to the same mod waits for this one, even if neither has made it yet."""
    with locked(f"{stem}.pak", is_new=os.path.isdir(os.path.dirname(stem) or os.curdir)):
        yield


def address_for_mod(file: FilePath) -> tuple[str, str]:
    if not (address := split_address(file)):
        hint = "name the file as CONTAINER::path; `structops pack` makes a mod of loose files"
        raise SchemaError(f"a mod replaces a file in a container, and {os.fspath(file)} is in none", hint=hint)
    return address


def mod_for(stem: str, file: FilePath) -> Mod:
    return Mod(stem, mount(address_for_mod(file)[0]))


def is_in_mod(stem: str, file: FilePath) -> bool:
    container, path = address_for_mod(file)
    with accessing(mod=stem):
        return mod_for(stem, file).is_own(mount(container).find(path).container)


def add_document(mod: Mod, file: FilePath, document: Document, name: str | None = None) -> None:
    container, path = address_for_mod(file)
    entry = (game := mount(container)).find(path)
    with naming(os.fspath(file)):
        if isinstance(document, PackageDocument):
            add_package(mod, game, entry, state_of(document.file).sealed(), name)
            if name and (other := game.look_up(name)):
                _check_namesake(mod, name, entry, other)
            document.warn_of_edits()
        else:
            [data] = document.encoded(Path(entry.path)).values()
            mod.add(entry, data)


def _check_namesake(mod: Mod, name: str, new: Entry, old: Entry) -> None:
    if mod.is_own(old.container):
        warnings.warn(f"the mod had a package {name} already, which is replaced", stacklevel=3)
    elif Path(old.path).suffix.lower() != Path(new.path).suffix.lower():
        cause = f"the game has {old.path}, and a {Path(new.path).suffix} file cannot take its place"
        raise EncodeError(cause, hint="choose another name")
    else:
        warnings.warn(f"the game has a package {name} already, which the mod replaces", stacklevel=3)


def write_mod(stem: str, file: FilePath, document: Document, *, backup: bool, name: str | None = None) -> Mod:
    """`name` is that of a package that has been duplicated."""
    with changing_mod(stem):
        add_document(mod := mod_for(stem, file), file, document, name)
        mod.write(backup=backup)
    return mod
