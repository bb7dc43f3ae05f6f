"""Whole containers: listing, extracting, packing and checking. archives/containers/ does the work."""

import os
import warnings
from collections.abc import Callable
from typing import NamedTuple

from archives.containers import extraction, packing
from archives.containers.access import Keys, accessing
from archives.containers.extraction import Checked, Extracted
from archives.containers.iostore import IoStore
from archives.containers.mount import Entry, Mount, mount
from archives.containers.pak_index import PakVersion
from archives.errors import DecodeError, Error, SchemaError, describe, quote
from archives.io.files import FilePath
from structops.documents.file_type import refuse_other_type
from structops.documents.opening import CONTAINER

PAK_VERSIONS = {str(one): one for one in sorted([*map(PakVersion, range(1, 16)), PakVersion(8, 4)])}
Progress = Callable[[int, int], None]


class ContainerEntry(NamedTuple):
    """A file in a container: its `path` from the install folder, its `size`, and the `container` file that has it.

    `package` is its name, such as `/Game/Maps/Start`, if it is a package.
    """

    path: str
    size: int
    container: str
    package: str | None


def mounted(container: FilePath, aes_key: Keys = None) -> Mount:
    """With a warning for whatever is left out."""
    with accessing(aes_key):
        game = mount(container)
    for doubt in game.doubts():
        warnings.warn(doubt, stacklevel=3)
    return game


def listed(game: Mount, entry: Entry) -> ContainerEntry:
    return ContainerEntry(path := entry.path, entry.size, entry.container.file, game.package_name(path))


def list_entries(container: FilePath, pattern: str | None = None, *, aes_key: Keys = None) -> list[ContainerEntry]:
    """The files in a .pak, a .utoc or a Paks folder. `pattern` is a name, a path or a folder, with any wildcards."""
    game = mounted(container, aes_key)
    return [listed(game, entry) for entry in game.entries(pattern)]


def extract_from(
    game: Mount, folder: FilePath, pattern: str | None, *, verify: bool, backup: bool, progress: Progress | None = None
) -> Extracted:
    if not (entries := list(game.entries(pattern))) and pattern:
        raise Error(f"nothing in {game.name} matches {quote(pattern)}", hint="`structops ls` lists the entries")
    return extraction.extract(entries, folder, verify=verify, backup=backup, progress=progress)


def extract(
    container: FilePath, folder: FilePath, pattern: str | None = None, *, aes_key: Keys = None, backup: bool = True
) -> int:
    """Write a container's files, or those that match `pattern`, under `folder`. Returns how many there were.

    A damaged entry is an error, which is raised once the others have been written.
    """
    done = extract_from(mounted(container, aes_key), folder, pattern, verify=True, backup=backup)
    if done.failures:
        raise DecodeError(
            f"{len(done.failures):,} of the entries could not be extracted; the first: {done.failures[0]}"
        )
    return done.files


def pack_folder(
    folder: FilePath,
    target: FilePath,
    like: Mount | None,
    version: int | str | None,
    mount_point: str | None,
    compress: bool,
    backup: bool,
    progress: Progress | None = None,
) -> packing.Packed:
    if version is not None and str(version) not in PAK_VERSIONS:
        raise SchemaError(f"a pak's version is 1 to 15, or 8a for UE 4.22, got {describe(version)}")
    if not os.fspath(target).lower().endswith(".pak"):
        raise SchemaError(f"the name {os.fspath(target)} must end in .pak", hint="--mod writes IoStore containers")
    refuse_other_type(target, [CONTAINER])
    may_be_the_games = os.path.exists(target) and not os.fspath(target).lower().endswith("_p.pak")
    if like and may_be_the_games and any(os.path.samefile(target, one.file) for one in like.containers):
        raise Error(f"{os.fspath(target)} is one of the game's own containers", hint="choose another name")
    done = packing.pack(
        folder,
        target,
        like=like,
        version=PAK_VERSIONS.get(str(version)),
        mount_point=mount_point,
        compress=compress,
        backup=backup,
        progress=progress,
    )
    if done.skipped:
        warnings.warn(f"backups and links left out: {len(done.skipped):,}, such as {done.skipped[0]}", stacklevel=3)
    if like and any(isinstance(one, IoStore) for one in like.containers):
        cause = "this game takes its packages from IoStore, so it may ignore any that are in a .pak"
        warnings.warn(f"{cause}; --mod writes an edited package as IoStore", stacklevel=3)
    return done


def pack(
    folder: FilePath,
    target: FilePath,
    *,
    like: FilePath | None = None,
    version: int | str | None = None,
    mount_point: str | None = None,
    compress: bool = False,
    aes_key: Keys = None,
    backup: bool = True,
) -> int:
    """Make a .pak of the files under `folder`, and return how many there were.

    `like` names the game's container or Paks folder, whose version and mount point are used unless they are given.
    """
    game = None if like is None else mounted(like, aes_key)
    return pack_folder(folder, target, game, version, mount_point, compress, backup).files


def check_container(game: Mount, progress: Progress | None = None) -> Checked:
    """Every stored hash, even of the entries that a patch hides."""
    entries = [Entry(one, at) for one in game.containers for at in range(len(one.paths))]
    hashes, unhashed, faults = extraction.check_hashes(entries, progress)
    others = [outcome for container in game.containers for outcome in container.other_checks()]
    return Checked(hashes + others.count(None), unhashed, game.doubts() + faults + [str(one) for one in others if one])
