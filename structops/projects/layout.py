"""Where a project keeps things: the Content folder of each mount point, its ini files and its C++."""

import contextlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from archives.errors import Error
from archives.io.encoding import decode_text
from archives.io.file_types import PACKAGE_SUFFIXES
from archives.io.files import FilePath, read_source
from structops.packages.linker.reader import read_tables

_PROJECT, _PLUGIN = ".uproject", ".uplugin"
# The engine takes a comma after the last item, which a JSON parser does not.
_PLUGIN_FOLDERS = re.compile(r'"AdditionalPluginDirectories"\s*:\s*\[((?:"[^"]*"|[^\]"])*)\]', re.IGNORECASE)
_PACKAGES_ASKED = 8


class Layout:
    def __init__(self, path: FilePath, engine: str | None) -> None:
        self.root, descriptor = _root_of(Path(os.path.abspath(path)))
        is_project = descriptor is not None and descriptor.suffix.lower() == _PROJECT
        above = (found for folder in self.root.parents for found in _descriptors(folder, _PROJECT))
        project = descriptor if is_project else next(above, None) if descriptor else None
        plugins = list(_plugins_of(project)) if project else []
        if descriptor and not is_project:
            # A plugin that merely lies below a project is no part of it.
            project, plugins = (project, plugins) if descriptor in plugins else (None, [descriptor])
        # The folder of the project or plugin that each mount point belongs to.
        self._owners = {plugin.stem: plugin.parent for plugin in plugins}
        configs = [
            _inside(plugin.parent, "Config", name)
            for plugin in plugins
            for name in (f"Base{plugin.stem}.ini", f"Default{plugin.stem}.ini", "Engine.ini")
        ]
        if project:
            self._owners["Game"] = project.parent
            configs.append(_inside(project.parent, "Config", "DefaultEngine.ini"))
        elif not descriptor:
            mount = _stated_mount(_inside(self.root, "Content"), engine)
            self._owners = {plugin.stem: plugin.parent for plugin in _plugins_in(_inside(self.root, "Plugins"))}
            names = [f"Default{name}.ini" for name in (*self._owners, mount, "Engine")]
            self._owners[mount] = self.root
            configs += [_inside(owner, "Config", name) for owner in self._owners.values() for name in names]
        self.ini_files = [file for file in dict.fromkeys(configs) if file.is_file()]
        # A plugin finds things in the project around it, but they are not its own.
        self._own_mount = descriptor.stem if descriptor and not is_project else None

    @property
    def source_folders(self) -> list[Path]:
        return [folder for owner in self._owners.values() if (folder := _inside(owner, "Source")).is_dir()]

    @cached_property
    def files(self) -> dict[str, tuple[str, Path]]:
        """Each package's path and file, by its path in lower case."""
        found = {}
        for mount, owner in self._owners.items():
            content = _inside(owner, "Content")
            for file in _packages_in(content):
                path = f"/{mount}/{file.relative_to(content).with_suffix('').as_posix()}"
                found[path.lower()] = path, file
        return found

    @property
    def own_packages(self) -> list[str]:
        return sorted(path for path, _ in self.files.values() if self._own_mount in (None, mount_of(path)))

    @property
    def own_ini_files(self) -> list[Path]:
        return [file for file in self.ini_files if not self._own_mount or self.root in file.parents]

    def externals_of(self, level: str) -> list[tuple[str, Path]]:
        """The packages that hold a level's actors and other objects, one each. `level` is in lower case."""
        mount, _, below = level.removeprefix("/").partition("/")
        folders = tuple(f"/{mount}/__external{what}__/{below}/" for what in ("actors", "objects"))
        return [found for path, found in self.files.items() if path.startswith(folders)]

    def is_mounted(self, path: str) -> bool:
        return mount_of(path).lower() in map(str.lower, self._owners)


def mount_of(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]


def _root_of(path: Path) -> tuple[Path, Path | None]:
    if not path.exists():
        raise Error(f"{path} does not exist")
    if path.is_file() and path.suffix.lower() in (_PROJECT, _PLUGIN):
        return path.parent, path
    root = path.parent if path.name.lower() == "content" else path
    found = _descriptors(root, _PROJECT) or _descriptors(root, _PLUGIN)
    if len(found) > 1:
        raise Error(f"{root} has {' and '.join(file.name for file in found)}", hint="name one of them")
    if not found and not _inside(root, "Content").is_dir():
        raise Error(f"{path} is not a project", hint="give a .uproject, a .uplugin, or the folder that has Content")
    return root, found[0] if found else None


def _listed(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() and os.access(folder, os.R_OK) else []


def _descriptors(folder: Path, suffix: str) -> list[Path]:
    with contextlib.suppress(PermissionError):  # Of a folder above the project.
        return [file for file in _listed(folder) if file.suffix.lower() == suffix and file.is_file()]
    return []


def _inside(folder: Path, *names: str) -> Path:
    """In any letter case, as on the Windows that most projects are made on."""
    for name in names:
        folder = next((one for one in _listed(folder) if one.name.lower() == name.lower()), folder / name)
    return folder


def _plugins_of(project: Path) -> Iterator[Path]:
    listed = _PLUGIN_FOLDERS.search(decode_text(read_source(project)[0], None, "replace").text)
    others = [re.sub(r"\\+", "/", name) for name in re.findall(r'"([^"]*)"', listed[1])] if listed else []
    for folder in (*(project.parent / name for name in others), _inside(project.parent, "Mods")):
        yield from _plugins_in(Path(os.path.abspath(folder)))
    yield from _plugins_in(_inside(project.parent, "Plugins"))


def _plugins_in(top: Path) -> Iterator[Path]:
    """The engine looks no deeper once it has found one."""
    for folder, folders, names in _walk(top):
        if found := [folder / name for name in names if name.lower().endswith(_PLUGIN)]:
            folders.clear()
            yield from found


def _packages_in(content: Path) -> Iterator[Path]:
    for folder, _, names in _walk(content):
        yield from (folder / name for name in names if name.lower().endswith(PACKAGE_SUFFIXES))


def _walk(top: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Plugins and content are often links to folders elsewhere."""
    seen = set()
    for folder, folders, names in os.walk(top, onerror=_fail, followlinks=True) if top.is_dir() else ():
        is_new = (real := os.path.realpath(folder)) not in seen
        seen.add(real)
        folders[:] = sorted(name for name in folders if is_new and not name.startswith("."))
        yield Path(folder), folders, sorted(names) if is_new else []


def _fail(error: OSError) -> None:
    raise error


def _stated_mount(content: Path, engine: str | None) -> str:
    """With no descriptor, packages from UE 5.1 on say where they are mounted."""
    mounts = Counter[str]()
    for file in islice(_packages_in(content), _PACKAGES_ASKED):
        with contextlib.suppress(Error):
            mounts[mount_of(read_tables(read_source(file)[0], engine).package_name)] += 1
    return next((mount for mount, _ in mounts.most_common() if mount), "Game")
