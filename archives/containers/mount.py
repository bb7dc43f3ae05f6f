"""One container or a whole Paks folder, as the game sees it: for each path, the entry that wins."""

import bisect
import difflib
import errno
import fnmatch
import functools
import itertools
import os
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from archives.containers.access import Keys, current_access
from archives.containers.address import SEPARATOR, TOC_MAGIC, containers_in, mod_files
from archives.containers.base import Container, mounted_at
from archives.containers.cipher import KeyMismatchError, parse_keys
from archives.containers.city_hash import name_id
from archives.containers.iostore import IoStore, chunk_id
from archives.containers.pak import Pak
from archives.errors import DecodeError, Error, explain, quote
from archives.io.file_types import PACKAGE_SUFFIXES
from archives.io.files import FilePath, naming
from archives.limits import Limits, current_limits

_PATCH = re.compile(r"(?:_([0-9]{1,9}))?_P\Z", re.IGNORECASE)
_CONTENT = "/content/"
_Stamp = tuple[str, int, int, int]


class Entry(NamedTuple):
    container: Container
    position: int

    @property
    def path(self) -> str:
        return self.container.paths[self.position]

    @property
    def size(self) -> int:
        with naming(self.container.address(self.position)):
            return self.container.size(self.position)

    def read(self) -> bytes:
        return self.container.read(self.position)


class Mount:
    """Paths ignore letter case, as the engine's do."""

    def __init__(self, name: str, containers: list[Container], unread: list[Error], keys: tuple[bytes, ...]) -> None:
        self.name, self.keys = name, keys
        # The lowest rank first.
        self.containers = containers
        # Why each other container of the folder could not be opened.
        self.unread = unread
        self._starts = list(itertools.accumulate((len(one.paths) for one in self.containers), initial=0))
        self._numbers: dict[str, int] = {}
        for container, start in zip(self.containers, self._starts, strict=False):
            for path in container.deleted:
                self._numbers.pop(path.lower(), None)
            self._numbers.update(zip(map(str.lower, container.paths), itertools.count(start)))

    def __len__(self) -> int:
        return len(self._numbers)

    def doubts(self) -> list[str]:
        """All that is there and is not mounted."""
        left_out = [f"{container.file}: {doubt}" for container in self.containers for doubt in container.doubts]
        return [f"not mounted: {error}" for error in self.unread] + left_out

    def _entry(self, number: int) -> Entry:
        at = bisect.bisect_right(self._starts, number) - 1
        return Entry(self.containers[at], number - self._starts[at])

    def get(self, path: str) -> Entry | None:
        """By its whole path."""
        return None if (number := self._numbers.get(path.lower())) is None else self._entry(number)

    def beside(self, entry: Entry, suffix: str) -> Entry | None:
        return self.get(os.path.splitext(entry.path)[0] + suffix)

    def entries(self, pattern: str | None = None) -> Iterator[Entry]:
        """In order of path. A pattern is a path's end, a folder or a package's name, and may have wildcards."""
        paths = filter(self._matcher(pattern), self._numbers) if pattern else self._numbers
        return (self._entry(self._numbers[path]) for path in sorted(paths))

    def _matcher(self, pattern: str) -> "functools.partial[object]":
        pattern = pattern.replace("\\", "/").lower()
        whole = [*self._in_content(pattern), mounted_at(pattern)[:-1]]
        forms = [f"*/{one.rstrip('/')}{end}" for one in whole for end in ("", "/*", ".*")]
        # A bracket is itself, since names have them more often than people want a set of letters.
        regex = re.compile("|".join(fnmatch.translate(form.replace("[", "[[]").replace("*//", "*/")) for form in forms))
        return functools.partial(lambda match, path: match(f"/{path}"), regex.match)

    @functools.cached_property
    def _roots(self) -> dict[str, str]:
        """Each folder that has a Content folder, in lower case, with the name that its packages start with."""
        samples = {path[: path.find(_CONTENT)]: path for path in self._numbers if _CONTENT in path}
        plugins = {path.rpartition("/")[0]: path for path in self._numbers if path.endswith(".uplugin")}
        roots = {}
        for folder, sample in samples.items():
            if folder in plugins:
                roots[folder] = os.path.splitext(self._entry(self._numbers[plugins[folder]]).path.split("/")[-1])[0]
            elif folder == "engine" or "/plugins/" in f"/{folder}" or "/mods/" in folder:
                roots[folder] = self._entry(self._numbers[sample]).path.split("/")[folder.count("/")]
            else:
                roots[folder] = "Game"
        return roots

    def _in_content(self, package: str) -> list[str]:
        """Where a package's name, in lower case, may lie."""
        if not package.startswith("/"):
            return []
        root, _, rest = package[1:].partition("/")
        return [folder + _CONTENT + rest for folder, name in self._roots.items() if name.lower() == root]

    def package_name(self, path: str) -> str | None:
        """`/Game/Maps/Start` for `Project/Content/Maps/Start.umap`."""
        lower = path.lower()
        if not lower.endswith(PACKAGE_SUFFIXES) or (root := self._roots.get(lower.partition(_CONTENT)[0])) is None:
            return None
        depth = lower.partition(_CONTENT)[0].count("/") + 2
        return f"/{root}/{os.path.splitext(path.split('/', depth)[-1])[0]}"

    def stem_for(self, package: str, like: Entry) -> str:
        """The path, less its suffix, that a package of this name would have. `like` is preferred as a model."""
        _, root, rest = package.split("/", 2)
        for path in itertools.chain([like.path], (entry.path for entry in self.entries())):
            if (self.package_name(path) or "").lower().startswith(f"/{root.lower()}/"):
                return path[: path.lower().index(_CONTENT) + len(_CONTENT)] + rest
        raise Error(f"no package in {self.name} starts with /{root}/, so it is not known where that lies")

    def look_up(self, path: str) -> Entry | None:
        """By its whole path, its package's name, or its path from a mount point. A package needs no suffix."""
        path = path.replace("\\", "/")
        return next(filter(None, map(self.get, self._spellings(path.lower()))), None) or self._by_id(path)

    def _by_id(self, package: str) -> Entry | None:
        """IoStore knows a package by its name, even where its folder does not show that, as a plugin's may not."""
        for one in reversed(self.containers) if package.startswith("/") else ():
            if isinstance(one, IoStore):
                slot = one.slot_of(chunk_id(name_id(package), one.types.package))
                if slot is not None and slot in one.slots:
                    return Entry(one, one.slots.index(slot))
        return None

    def _spellings(self, path: str) -> Iterator[str]:
        bare = re.sub(r"^(\.{0,2}/)+", "", path)
        yield bare
        points = (mounted_at(container.mount_point) + bare for container in reversed(self.containers))
        for stem in itertools.chain(self._in_content(path), [bare], points):
            yield from (stem + suffix for suffix in ("", *PACKAGE_SUFFIXES))
        # An object's path, as a reference spells it: /Game/Items/Sword.Sword
        for stem in self._in_content(path.partition(".")[0]):
            name = path.rpartition("/")[2]
            if name.partition(".")[2].removesuffix("_c") == name.partition(".")[0]:
                yield from (stem + suffix for suffix in PACKAGE_SUFFIXES)

    def find(self, path: str) -> Entry:
        if entry := self.look_up(path):
            return entry
        if self.unread:
            cause = f"{quote(path)} is in no container that could be opened, and {self.unread[0]}"
            raise (KeyMismatchError if isinstance(self.unread[0], KeyMismatchError) else Error)(cause)
        error = Error(f"there is no entry {quote(path)}", hint=functools.partial(self._nearest, path))
        error.file = self.name
        raise error

    def _nearest(self, path: str) -> str | None:
        if os.path.isfile(toc := os.path.splitext(self.name)[0] + ".utoc") and toc != self.name:
            return f"the packages are in {os.path.basename(toc)}; name that, or the whole folder"
        name = path.replace("\\", "/").rpartition("/")[2].partition(".")[0].lower()
        same = [one for one in self._numbers if f"/{name}." in f"/{one}"]
        near = same or list(itertools.islice((one for one in self._numbers if f"/{name[:4]}" in f"/{one}"), 500))
        by_name = {one.rpartition("/")[2]: self._entry(self._numbers[one]).path for one in reversed(near)}
        best = difflib.get_close_matches(f"{name}.uasset", by_name, n=1, cutoff=0 if same else 0.6)
        return f"did you mean {quote(by_name[best[0]])}?" if best else "`structops ls` lists the entries"

    def address(self, entry: Entry) -> str:
        return f"{self.name}{SEPARATOR}{entry.path}"


def rank(file: str) -> tuple[int, str]:
    """A name that ends in `_P` outranks the game's own files, and `_2_P` outranks that. Then the last name wins."""
    found = _PATCH.search(os.path.splitext(os.path.basename(file))[0])
    return (100 * (int(found[1] or 0) + 1) if found else 0), file.replace("\\", "/").lower()


def mount(path: FilePath, keys: Keys = None) -> Mount:
    """Open a .pak, a .utoc, or a folder of them. It is kept for as long as none of the files changes."""
    name = os.fspath(path)
    if not os.path.isdir(name):
        files = [toc_of(name)]
    elif not (files := containers_in(name)):
        raise Error(f"{name} holds no .pak or .utoc file", hint="a game has them in PROJECT/Content/Paks")
    return mount_files(name, files, tuple(dict.fromkeys(current_access().keys + parse_keys(keys))))


def find_entry(container: str, path: str) -> tuple[Mount, Entry]:
    """The two halves of `CONTAINER::path`. What is not mounted might have had a newer one."""
    game = mount(container)
    entry = game.find(path)
    for error in game.unread:
        warnings.warn(f"not mounted: {error}", stacklevel=2)
    return game, entry


def mount_files(name: str, files: list[str], keys: tuple[bytes, ...]) -> Mount:
    """The mod that is being written goes on top, so that one edit starts from the last."""
    files = sorted(files, key=rank)
    if (mod := current_access().mod) and (own := mod_files(mod)):
        files = [file for file in files if not any(os.path.samefile(file, one) for one in own)] + own
    return _mount(name, os.getcwd(), tuple(map(_stamp, files)), keys, current_limits())


def toc_of(file: str) -> str:
    """A .ucas stands for its .utoc."""
    if not file.lower().endswith(".ucas"):
        return file
    for toc in (file[:-5] + ".utoc", re.sub(r"_s[0-9]+\Z", "", file[:-5]) + ".utoc"):
        if os.path.isfile(toc):
            return toc
    if not os.path.exists(file):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), file)
    raise DecodeError(f"{file} is the data of an IoStore container, and its .utoc is not beside it")


def _stamp(file: str) -> _Stamp:
    status = os.stat(file)
    return file, status.st_ino, status.st_size, status.st_mtime_ns


@functools.lru_cache(4)
def _mount(name: str, cwd: str, stamps: tuple[_Stamp, ...], keys: tuple[bytes, ...], limits: Limits) -> Mount:
    containers, unread = [], []
    for file, *_ in stamps:
        try:
            containers.append(open_container(file, keys))
        except Error as error:
            unread.append(error)
        except OSError as error:
            if len(stamps) == 1:
                raise
            unread.append(Error(explain(error)))
    if unread and not any(container.paths for container in containers):
        raise unread[0]
    return Mount(name, containers, unread, keys)


def open_container(file: str, keys: tuple[bytes, ...]) -> Container:
    with open(file, "rb") as stream:
        is_toc = stream.read(len(TOC_MAGIC)) == TOC_MAGIC or file.lower().endswith(".utoc")
    with naming(file):
        return IoStore(file, keys) if is_toc else Pak(file, keys)
