"""The files under folders and inside containers, each by a name that `open_document` takes."""

import os
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from archives.containers.address import SEPARATOR, SUFFIXES, is_container, split_address
from archives.errors import Error, explain, quote
from archives.io.file_types import PACKAGE_SUFFIXES, PART_SUFFIXES, NotASaveError, ReadOnlyError
from archives.io.files import OWN_FILES
from structops.tools.settings import SETTINGS_FILE

# A file with such a name is a bad one if it does not open. In a container, no other is even read: most of a game's
# bytes are sound and video.
_MEANT_TO_BE_READ = (".sav", ".replay", *PACKAGE_SUFFIXES)
_READ_IN_CONTAINERS = (*_MEANT_TO_BE_READ, ".ini", ".t3d")


class Listed(NamedTuple):
    name: str
    # Its path from the folder or the container that was given, with forward slashes. Empty if it was named itself.
    below: str = ""
    # With its parts.
    size: int = 0
    # The names of a package's other files.
    parts: tuple[str, ...] = ()
    # When two folders are compared, the file at the same path in the first.
    older: "Listed | None" = None

    def is_surely_foreign(self) -> bool:
        """Whether it can be passed over unread."""
        if not self.below:
            return False
        if split_address(self.name):
            return not self.name.lower().endswith(_READ_IN_CONTAINERS)
        from structops.documents.file_type import is_large_and_foreign

        return self.name.lower().endswith(PART_SUFFIXES) or is_large_and_foreign(self.name)

    def is_foreign(self, error: Exception) -> bool:
        """Whether the error in opening it says only that it is a file of some other kind."""
        if isinstance(error, ReadOnlyError):
            return bool(self.below)
        is_other = isinstance(error, NotASaveError) and not error.may_have_been_one
        return is_other and bool(self.below) and not self.name.lower().endswith(_MEANT_TO_BE_READ)


def holds_files(path: str) -> bool:
    """Whether it is a folder, a container, or a folder or a pattern inside a container."""
    if not (address := split_address(path)):
        return os.path.isdir(path) or is_container(path)
    from archives.containers.mount import mount

    game = mount(address[0])
    return not game.look_up(address[1]) and any(game.entries(address[1] or None))


class Listing:
    """Each file once, in order of name. A folder's containers are mounted together, as a game mounts them."""

    def __init__(self, paths: Iterable[str], *, opens_containers: bool = True) -> None:
        self.files: list[Listed] = []
        # Unless they are opened: the containers, and the folders that have some.
        self.containers: list[str] = []
        # Hidden folders such as .git, links to folders, pipes, and backups.
        self.passed_over: list[str] = []
        self.errors: list[str] = []
        self.has_folder = False
        self._opens_containers = opens_containers
        seen: set[str] = set()
        for path in paths:
            try:
                found = self._at(path)
            except (Error, OSError) as error:
                self.errors.append(explain(error))
                continue
            self.files += [one for one in found if not one.below or os.path.abspath(one.name) not in seen]
            seen.update(os.path.abspath(one.name) for one in found)

    def _at(self, path: str) -> list[Listed]:
        try:
            is_single = not holds_files(path)
        except (Error, OSError):  # Opening it will say why.
            is_single = True
        if is_single:
            return [Listed(path, size=os.path.getsize(path) if os.path.isfile(path) else 0)]
        self.has_folder = True
        if address := split_address(path):
            return self._entries(*address)
        files = list(self._walk(path, "")) if os.path.isdir(path) else []
        loose = [one for one in files if not one.name.lower().endswith(SUFFIXES)]
        if os.path.isdir(path) and not any(one.name.lower().endswith((".pak", ".utoc")) for one in files):
            return with_parts(files)
        if not self._opens_containers:
            self.containers.append(path)
            return with_parts(loose)
        try:
            return with_parts(loose) + self._entries(path, "")
        except (Error, OSError) as error:
            self.errors.append(explain(error))
            return with_parts(loose)

    def _walk(self, top: str, below: str) -> Iterator[Listed]:
        pending = [(top, below)]
        while pending:
            folder, below = pending.pop()
            inner = []
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError as error:
                self.errors.append(explain(error))
                continue
            for entry in entries:
                try:
                    if entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                        inner.append((entry.path, f"{below}{entry.name}/"))
                    elif not entry.is_file() or OWN_FILES.fullmatch(entry.name):
                        self.passed_over.append(entry.path)
                    elif entry.name != SETTINGS_FILE:
                        yield Listed(entry.path, below + entry.name, entry.stat().st_size)
                except OSError as error:
                    self.errors.append(explain(error))
            pending += reversed(inner)

    def _entries(self, container: str, pattern: str) -> list[Listed]:
        from archives.containers.mount import mount

        game, files = mount(container), []
        self.errors += [f"not mounted: {error}" for error in game.unread]
        for doubt in game.doubts()[len(game.unread) :]:
            warnings.warn(doubt, stacklevel=2)
        for entry in game.entries(pattern or None):
            try:
                files.append(Listed(container + SEPARATOR + entry.path, entry.path, entry.size))
            except Error as error:
                self.errors.append(str(error))
        if not files and os.path.isfile(toc := os.path.splitext(container)[0] + ".utoc") and toc != container:
            warnings.warn(f"{container} is empty; the packages are in {quote(toc)}", stacklevel=2)
        return with_parts(files)


def with_parts(files: list[Listed]) -> list[Listed]:
    """A package stands for its other files too."""
    by_name, whole = {one.name.lower(): one for one in files}, []
    for one in files:
        stem, suffix = os.path.splitext(one.name.lower())
        parts = (
            [by_name[stem + part] for part in PART_SUFFIXES if stem + part in by_name]
            if suffix in PACKAGE_SUFFIXES
            else []
        )
        whole.append(one._replace(size=sum(part.size for part in (one, *parts)), parts=tuple(p.name for p in parts)))
    taken = {name for one in whole for name in one.parts}
    return [one for one in whole if one.name not in taken]
