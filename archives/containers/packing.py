"""A folder of loose files as a .pak."""

import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from archives.containers.base import PIECE, ROOT, Container, mounted_at
from archives.containers.iostore import IoStore
from archives.containers.mount import Mount
from archives.containers.pak import Pak
from archives.containers.pak_index import PakVersion, read_footer
from archives.containers.pak_writer import pak_pieces
from archives.errors import EncodeError, Error, quote
from archives.io.files import OWN_FILES, FilePath, replace_with_pieces

DEFAULT_VERSION = PakVersion(11)


class Packed(NamedTuple):
    files: int
    version: str
    mount_point: str
    # Our own backups, which were left out.
    skipped: list[str]
    backup: Path | None


def pak_version_of(game: Mount) -> PakVersion:
    """That of its largest pak, which is surely the game's own and not a mod."""
    if paks := [container for container in game.containers if isinstance(container, Pak)]:
        return max(paks, key=lambda pak: os.path.getsize(pak.file)).footer.version
    return pak_version_beside(next(container for container in game.containers if isinstance(container, IoStore)))


def pak_version_beside(store: IoStore) -> PakVersion:
    """For the pak that goes with an IoStore container. Every engine that has IoStore reads version 11."""
    try:
        with open(os.path.splitext(store.file)[0] + ".pak", "rb") as file:
            return read_footer(file).version
    except (Error, OSError):
        return DEFAULT_VERSION


def engines_of(game: Mount, container: Container) -> tuple[str, ...]:
    """The engine versions that may have written a container. One of the other kind beside it may narrow them."""
    own = container.engines()
    if isinstance(container, IoStore):
        other = version.engines() if (version := pak_version_beside(container)) > DEFAULT_VERSION else ()
    else:
        other = next((one.engines() for one in game.containers if isinstance(one, IoStore) and one.paths), ())
    return tuple(one for one in own if one in other) or own


def pack(
    folder: FilePath,
    target: FilePath,
    *,
    like: Mount | None = None,
    version: PakVersion | None = None,
    mount_point: str | None = None,
    compress: bool = False,
    backup: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> Packed:
    files, skipped = _files_in(folder, target)
    if mount_point is None:
        mount_point = _mount_point(like, list(files)) if like else ROOT
    mount_point += "/" * (not mount_point.endswith("/"))
    # What `extract` wrote has the mount point's folders above it.
    if (above := mounted_at(mount_point).lower()) and all(path.lower().startswith(above) for path in files):
        files = {path[len(above) :]: file for path, file in files.items()}
    version = version or (pak_version_of(like) if like else DEFAULT_VERSION)
    done: set[str] = set()

    def content(file: str) -> Iterator[bytes]:
        with open(file, "rb") as stream:
            yield from iter(functools.partial(stream.read, PIECE), b"")
        done.add(file)
        if progress:
            progress(len(done), len(files))

    contents = {path: functools.partial(content, file) for path, file in files.items()}
    kept = replace_with_pieces(target, pak_pieces(contents, version, mount_point, compress=compress), backup=backup)
    return Packed(len(files), str(version), mount_point, skipped, kept)


def _files_in(folder: FilePath, target: FilePath) -> tuple[dict[str, str], list[str]]:
    def fail(error: OSError) -> None:
        raise error

    files, skipped, by_lower = {}, list[str](), dict[str, str]()
    for parent, folders, names in os.walk(folder, onerror=fail):
        skipped += filter(os.path.islink, (os.path.join(parent, name) for name in folders))
        for name in names:
            path = os.path.relpath(file := os.path.join(parent, name), folder).replace(os.sep, "/")
            is_target = name == os.path.basename(target) and os.path.realpath(file) == os.path.realpath(target)
            if OWN_FILES.fullmatch(name) or is_target or not os.path.isfile(file):
                skipped.append(file)
            elif by_lower.setdefault(path.lower(), path) != path:
                raise EncodeError(f"{quote(path)} and {quote(by_lower[path.lower()])} are one path to the engine")
            elif not path.isprintable():
                raise EncodeError(f"{quote(path)} is not a name that a pak can hold")
            else:
                files[path] = file
    if not files:
        raise Error(f"{os.fspath(folder)} holds no files")
    return files, skipped


def _mount_point(game: Mount, paths: list[str]) -> str:
    """The game's own, unless the files start at the install folder and are not all beneath it."""
    points = [container.mount_point for container in game.containers if container.paths]
    shared = os.path.commonprefix(points).rpartition("/")[0] + "/"  # noqa: RUF071
    if not (above := mounted_at(shared).lower()):
        return shared if len(set(points)) == 1 else ROOT
    tops = {above.partition("/")[0], "engine"}
    is_from_install_folder = all(path.lower().partition("/")[0] in tops for path in paths)
    return ROOT if is_from_install_folder and not all(path.lower().startswith(above) for path in paths) else shared
