"""Finding the entry points of installed packages.

Every command pays for this, and importlib.metadata takes as long to import as Python does to start. So it is imported
only once a look at the files has shown that there is something to find.
"""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from importlib.metadata import Distribution

GROUP = "structops.modules"


class ModuleEntryPoint(NamedTuple):
    """An entry point, and the package that has it."""

    package: str
    name: str
    target: str


def find_entry_points() -> list[ModuleEntryPoint]:
    """By package name. Of two copies of a package, the first on `sys.path` counts."""
    by_package: dict[str, list[ModuleEntryPoint]] = {}
    for package, distribution in _candidates():
        try:
            offers = [
                ModuleEntryPoint(package, one.name, one.value) for one in distribution.entry_points.select(group=GROUP)
            ]
        except (OSError, ValueError, TypeError, AssertionError):  # Which one depends on Python's version.
            warnings.warn(f"the installed package {package} is left out: its entry points cannot be read", stacklevel=2)
        else:
            by_package.setdefault(package.lower(), offers)
    return [offer for _, offers in sorted(by_package.items()) for offer in offers]


def _candidates() -> Iterator[tuple[str, Distribution]]:
    for folder in _installation_folders():
        try:
            names = os.listdir(folder)
        except OSError:
            continue
        for name in sorted(name for name in names if name.endswith((".dist-info", ".egg-info"))):
            if _mentions_group(os.path.join(folder, name, "entry_points.txt")):
                from importlib.metadata import Distribution

                yield os.path.splitext(name)[0].partition("-")[0], Distribution.at(os.path.join(folder, name))


def _installation_folders() -> list[str]:
    """Not the current folder where Python itself has added it: that may hold a stranger's download."""
    folders = list(sys.path)
    program = getattr(sys.modules["__main__"], "__spec__", None)
    if program and program.name == "structops.__main__" and not sys.flags.safe_path:
        del folders[:1]
    return [folder for folder in dict.fromkeys(folders) if folder and isinstance(folder, str)]


def _mentions_group(file: str) -> bool:
    try:
        with open(file, "rb") as stream:
            return GROUP.encode() in stream.read()
    except OSError:
        return False
