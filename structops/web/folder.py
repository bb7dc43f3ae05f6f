"""What the editor may reach, and listing it. Every name that the page sends passes through `Folder`.

Names are relative to the folder, which is the current one while the editor runs.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from archives.containers.address import SEPARATOR, SUFFIXES, containers_in, is_container, split_address
from archives.errors import Error, quote
from archives.io.files import OWN_FILES
from structops.tools.containers import mounted
from structops.tools.folders import Listed, with_parts

_MOST_LISTED = 500
_BACKUP = re.compile(r"\.bak[0-9]*\Z")
_COMPANION = re.compile(r"(_s[0-9]+)?\.(.*\.)?(uexp|ubulk|uptnl|ucas|utoc|bak[0-9]*|pending)", re.IGNORECASE)


class Folder:
    def __init__(self, path: Path) -> None:
        """For a file, the folder's other files are out of reach, but for its backups and what the editor makes."""
        self.path = (path if path.is_dir() else path.absolute().parent).resolve()
        self._only = None if path.is_dir() else {path.name}

    @property
    def is_whole(self) -> bool:
        return self._only is None

    def checked(self, name: str) -> str:
        """The name of a file, a folder or an entry of a container, as the editor spells it."""
        path, separator, entry = name.partition(SEPARATOR)
        path = _plain(path)
        # The library takes a name with the separator for a file's own, if there is such a file.
        is_ambiguous = separator and (".." in re.split(r"[/\\]", entry) or os.path.lexists(path + separator + entry))
        if is_ambiguous or not self._reaches(path):
            raise _outside(name)
        if os.path.isdir(path):
            for parent in {os.path.dirname(file) for file in containers_in(path)} if separator else ():
                self._check_all([parent])
                self._check_links(one.path for one in os.scandir(parent) if one.name.lower().endswith(SUFFIXES))
        elif os.path.lexists(path) and not os.path.isfile(path):
            raise Error(f"{path} is not a file")
        elif self.is_whole:
            self._check_links(_companions(path))
        return path + separator + entry

    def checked_throughout(self, name: str) -> str:
        """For a job that goes through every file below a folder."""
        path = self.checked(name)
        for parent, _, files in os.walk(path):
            self._check_all([parent])  # A walk enters Windows' junctions, which Python does not count as links.
            self._check_links(os.path.join(parent, file) for file in files)
        return path

    def for_writing(self, name: str, suffixes: Iterable[str] = ("",)) -> str:
        """A file to write, or the stem of several."""
        path = _plain(name)
        if SEPARATOR in name or path == os.curdir or OWN_FILES.fullmatch(os.path.basename(path)):
            raise Error(f"{quote(name)} cannot be the name of a new file")
        for file in (path + suffix for suffix in suffixes):
            if self._only is not None and "/" not in file and not any(map(os.path.lexists, _companions(file))):
                self._only.update(path + suffix for suffix in suffixes)
            self.checked(file)
        return path

    def listing(self, name: str, wanted: str) -> dict[str, object]:
        """One level of a folder; or with `wanted`, what has that in its name. A container is searched throughout."""
        if self._only is not None and name in ("", os.curdir):
            entries = [self._entry(Listed(one, one, os.path.getsize(one))) for one in self._only if os.path.isfile(one)]
        elif address := split_address(name := self.checked(name)):
            entries = _in_container(*address, wanted.lower())
        else:
            entries = self._on_disk(name)
        entries = [one for one in entries if wanted.lower() in str(one["label"]).lower()]
        entries.sort(key=lambda one: (one["kind"] == "file", one["kind"] != "game", str(one["label"]).lower()))
        return {"entries": entries[:_MOST_LISTED], "more": max(0, len(entries) - _MOST_LISTED)}

    def _on_disk(self, folder: str) -> list[dict[str, object]]:
        entries: list[dict[str, object]] = []
        files, gone = [], set[str]()
        for one in os.scandir(folder):
            name = f"{folder}/{one.name}".removeprefix("./")
            if name != (file := _BACKUP.sub("", name)) and not os.path.lexists(file):
                gone.add(file)
            if one.name.startswith(".") or OWN_FILES.fullmatch(one.name) or not self._reaches(name):
                continue
            if one.is_dir():
                entries.append({"name": name, "label": one.name, "kind": "folder"})
            elif one.is_file() and not one.name.lower().endswith(".ucas"):
                files.append(Listed(name, one.name, one.stat().st_size))
        if any(one.name.lower().endswith(SUFFIXES) for one in files):
            entries.append({"name": folder + SEPARATOR, "label": "All containers together", "kind": "game"})
        entries += ({"name": one, "label": f"{os.path.basename(one)} (only backups)", "kind": "file"} for one in gone)
        return entries + list(map(self._entry, with_parts(files)))

    def _entry(self, file: Listed) -> dict[str, object]:
        if file.name.lower().endswith(SUFFIXES) or (not self.is_whole and is_container(file.name)):
            return {"name": file.name + SEPARATOR, "label": file.below, "kind": "container"}
        return _file(file)

    def _reaches(self, path: str) -> bool:
        if self._only is None:
            return Path(os.path.realpath(path)).is_relative_to(self.path)
        return path in self._only or (_BACKUP.sub("", path) in self._only and not os.path.islink(path))

    def _check_links(self, paths: Iterable[str]) -> None:
        self._check_all(filter(os.path.islink, paths))

    def _check_all(self, paths: Iterable[str]) -> None:
        for path in paths:
            if not self._reaches(path):
                raise _outside(path)


def _plain(name: str) -> str:
    """Refused before the disk is asked, since Windows would log in to a machine that a name gives."""
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", os.curdir)]
    is_device = os.name == "nt" and (":" in name or PureWindowsPath(name).is_reserved())
    if PureWindowsPath(name).anchor or os.pardir in parts or "\0" in name or is_device:
        raise _outside(name)
    return "/".join(parts) or os.curdir


def _outside(name: str) -> Error:
    return Error(f"{quote(name)} is outside what the editor was started on", hint="start `structops ui` on a folder")


def _companions(file: str) -> Iterator[str]:
    """The file, and those that may be read or written with it, such as a .uexp or a backup."""
    folder, stem = os.path.dirname(file), Path(file).stem
    yield file
    for other in os.listdir(folder or os.curdir) if os.path.isdir(folder or os.curdir) else ():
        if other.lower().startswith(stem.lower()) and _COMPANION.fullmatch(other, len(stem)):
            yield os.path.join(folder, other)


def _in_container(container: str, folder: str, wanted: str) -> list[dict[str, object]]:
    prefix = f"{folder.strip('/')}/".lstrip("/").lower()
    folders, files = {}, []
    for entry in mounted(container).entries():
        if not (path := entry.path).lower().startswith(prefix) or wanted not in path[len(prefix) :].lower():
            continue
        first, is_deeper, _ = path[len(prefix) :].partition("/")
        if is_deeper and not wanted:
            name = container + SEPARATOR + path[: len(prefix)] + first
            folders[first.lower()] = {"name": name, "label": first, "kind": "folder"}
        else:
            files.append(Listed(container + SEPARATOR + path, path[len(prefix) :], entry.size))
    return [*map(dict[str, object], folders.values()), *map(_file, with_parts(files))]


def _file(file: Listed) -> dict[str, object]:
    return {"name": file.name, "label": file.below, "kind": "file", "size": file.size}
