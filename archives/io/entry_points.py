"""Finding the entry points of installed packages.

Every command pays for this, and importlib.metadata takes as long to import as Python does to start. So it is imported
only once a look at the files has shown that there is something to find.
"""

from __future__ import annotations

import functools
import os
import sys
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from importlib.metadata import Distribution


class Offer(NamedTuple):
    """An entry point, and the package that has it."""

    package: str
    name: str
    target: str


def offers_in(group: str) -> list[Offer]:
    """By package name. Of two copies of a package, the first on `sys.path` counts."""
    by_package: dict[str, list[Offer]] = {}
    for package, distribution in _candidates(group):
        try:
            offers = [Offer(package, one.name, one.value) for one in distribution.entry_points.select(group=group)]
        except (OSError, ValueError, TypeError, AssertionError):  # Which one depends on Python's version.
            warnings.warn(f"the installed package {package} is left out: its entry points cannot be read", stacklevel=2)
        else:
            by_package.setdefault(package.lower(), offers)
    return [offer for _, offers in sorted(by_package.items()) for offer in offers]


def _candidates(group: str) -> Iterator[tuple[str, Distribution]]:
    for folder in _installation_folders():
        try:
            names = tuple(os.listdir(folder))
        except OSError:
            continue
        for name, text in _listings(os.path.abspath(folder), names):
            if group.encode() in text:
                from importlib.metadata import Distribution

                yield os.path.splitext(name)[0].partition("-")[0], Distribution.at(os.path.join(folder, name))


@functools.lru_cache(maxsize=32)
def _listings(folder: str, names: tuple[str, ...]) -> list[tuple[str, bytes]]:
    """Each package's entry points as text. They are read once for all groups."""
    packages = sorted(name for name in names if name.endswith((".dist-info", ".egg-info")))
    return [(name, _contents(os.path.join(folder, name, "entry_points.txt"))) for name in packages]


def _installation_folders() -> list[str]:
    """Not the current folder where Python itself has added it: that may hold a stranger's download."""
    folders = list(sys.path)
    program = getattr(sys.modules["__main__"], "__spec__", None)
    if program and program.name == "structops.__main__" and not sys.flags.safe_path:
        del folders[:1]
    return [folder for folder in dict.fromkeys(folders) if folder and isinstance(folder, str)]


def _contents(file: str) -> bytes:
    try:
        with open(file, "rb") as stream:
            return stream.read()
    except OSError:
        return b""
