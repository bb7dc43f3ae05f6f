"""A game's Zen packages by their ids, and its script objects (the engine's FPackageStore)."""

import contextlib
import functools
import os
from collections.abc import Iterator
from pathlib import Path

from archives.containers.address import containers_in
from archives.containers.container_header import StoreEntry
from archives.containers.iostore import IoStore, MissingDataError, chunk_id
from archives.containers.mount import Mount, mount_files, open_container
from archives.errors import Error
from archives.limits import check_file_size
from structops.packages.zen.header import ZenHeader, read_header, stated_size
from structops.packages.zen.script_objects import ScriptObjects

# How far above a container its global.utoc is looked for. A mod lies in a folder below the game's.
_LEVELS = 4
_HEADERS_KEPT = 256


class PackageStore:
    def __init__(self, game: Mount) -> None:
        self.game = game
        self.header = functools.lru_cache(_HEADERS_KEPT)(self._header)
        # Why the script objects could not be read, if they were found.
        self.fault = ""

    @functools.cached_property
    def _global(self) -> IoStore | None:
        if own := next((one for one in _iostores(self.game) if one.has_script_objects), None):
            return own
        file = global_near(self.game.name) if self.game.name else None
        found = open_container(str(file), self.game.keys) if file else None
        return found if isinstance(found, IoStore) and found.has_script_objects else None

    @functools.cached_property
    def script_objects(self) -> ScriptObjects | None:
        try:
            return ScriptObjects.of(self._global) if self._global else None
        except (Error, OSError) as error:
            self.fault = str(error)
            return None

    @functools.cached_property
    def rest_of_game(self) -> Mount | None:
        """Where one container was named: the other IoStore containers of the Paks folder that it is in."""
        with contextlib.suppress(Error, OSError):
            if self._global and self._global not in self.game.containers:
                folder = os.path.dirname(self._global.file)
                own = {os.path.realpath(one.file) for one in self.game.containers}
                tocs = (file for file in containers_in(folder) if file.lower().endswith(".utoc"))
                return mount_files(folder, [file for file in tocs if os.path.realpath(file) not in own], self.game.keys)
        return None

    def _containers(self) -> Iterator[IoStore]:
        yield from _iostores(self.game)
        yield from _iostores(self.rest_of_game) if self.rest_of_game else ()

    def listing(self, package: int) -> tuple[StoreEntry, int] | None:
        """A package's entry in a container header, and that header's version."""
        for container in self._containers():
            with contextlib.suppress(MissingDataError):
                if (header := container.container_header) and (entry := header.entry(package)):
                    return entry, header.version
        return None

    def _header(self, package: int) -> ZenHeader | None:
        """None if it is missing or damaged. Whoever needs it says that it was not found."""
        with contextlib.suppress(Error, OSError):
            for container in self._containers():
                if (slot := container.slot_of(chunk_id(package, container.types.package))) is not None:
                    return header_in(container, slot)
        return None


def global_near(path: str) -> Path | None:
    place = Path(path).absolute()
    return next(filter(Path.is_file, (folder / "global.utoc" for folder in (place, *place.parents[:_LEVELS]))), None)


def header_in(container: IoStore, slot: int) -> ZenHeader:
    """It reads only the blocks that the header lies in."""
    data = bytearray()
    for piece in container.chunk_pieces(slot, verify=False):
        data += piece
        check_file_size(len(data))
        if len(data) >= max(64, stated_size(bytes(data[:64]))):
            break
    return read_header(bytes(data))


@functools.lru_cache(4)
def store_of(game: Mount) -> PackageStore:
    return PackageStore(game)


def _iostores(game: Mount) -> Iterator[IoStore]:
    return (one for one in reversed(game.containers) if isinstance(one, IoStore))
