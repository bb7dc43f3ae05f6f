"""Finding the other packages that one refers to, such as its parent Blueprint's, where there is no project to ask."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from archives.errors import Error
from archives.io.files import read_source
from structops.packages.linker.files import read_pair

if TYPE_CHECKING:
    from structops.packages.state import PackageState

# A name from a file must not lead out of the folders that are searched.
_PACKAGE_PATH = re.compile(r"(/[^/\\:.\0]+){2,}")


class Neighbours:
    """Looks in the same tree of folders as a package's file, and then beside it. Each file is opened once."""

    def __init__(self, first: PackageState) -> None:
        self._first = first
        self._opened: dict[str, PackageState | None] = {}

    def __call__(self, path: str) -> PackageState | None:
        if path.lower() not in self._opened:
            opened = (self._open(file, path) for file in self._candidates(path))
            self._opened[path.lower()] = next(filter(None, opened), None)
        return self._opened[path.lower()]

    def _candidates(self, path: str) -> list[Path]:
        if not self._first.file or not _PACKAGE_PATH.fullmatch(path) or not Path(self._first.file).is_file():
            return []
        file, own = Path(self._first.file).absolute(), self._first.tables.package_name.split("/")
        _, root, *below = f"{path}.uasset".split("/")
        if len(own) > 2:
            contents = file.parents[len(own) - 3 : len(own) - 2] if own[1].lower() == root.lower() else ()
        else:
            contents = [folder for folder in file.parents if folder.name.lower() == "content"][:1]
        return [*(content.joinpath(*below) for content in contents), file.with_name(below[-1])]

    def _open(self, file: Path, path: str) -> PackageState | None:
        try:
            found = self._first.reopened(read_pair(file, read_source(file)[0], may_finish=False), str(file))
        except (Error, OSError):
            return None  # Whoever needs it says that it is missing.
        return found if found.tables.package_name.lower() in ("", path.lower()) else None
