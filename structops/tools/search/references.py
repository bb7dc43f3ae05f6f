"""What refers to an asset: a file's own tables, its values, and its undecoded bytes."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from archives.containers.address import split_address
from archives.errors import SchemaError, quote
from archives.io.file_types import PACKAGE_SUFFIXES
from structops.core.opaque import Opaque
from structops.documents.base import Document
from structops.tools.search.find import Search
from structops.tools.walk import located

_IN_QUOTES = re.compile(r"""[^\s']*'"?([^'"]*)"?'""")
# A package stores the number at the end of a name apart from its text.
_NUMBER = re.compile(r"_[0-9]+\Z")
_PATH_CHARACTER = r"[\w+\-/]"
NAMES, SOFT_PATHS = "names", "soft paths"


class Reference(NamedTuple):
    """`area` is for a place that has no path, such as a package's imports. Undecoded bytes have `offsets`."""

    path: str
    area: str
    target: str
    offsets: tuple[int, ...] = ()


class Asset:
    """From its package's name, an object's path, its own name alone, or its file."""

    def __init__(self, given: str, stated: str = "") -> None:
        """`stated` is the name that the asset's file gives itself, which differs if the file has been moved."""
        text = found[1] if (found := _IN_QUOTES.fullmatch(given)) else given
        if is_package_file(text):
            text = _package_of(text)
            # A copy under another name still states the original's.
            stated = stated if stated.rpartition("/")[2].lower() == text.rpartition("/")[2].lower() else ""
            text = text if text.startswith("/") else stated or text
        package, _, inner = text.partition(".")
        self._name = package.rpartition("/")[2]
        if not self._name or ("/" in package and not package.startswith("/")):
            raise SchemaError(f"{quote(given)} is not an asset", hint="give /Game/Folder/Name, Name, or its file")
        # Whatever refers to a Blueprint's class or its defaults refers to the Blueprint.
        self.text = package if inner.lower() in (self._name.lower(), f"{self._name.lower()}_c") else text
        # A file that refers to it holds this text, though perhaps not the whole path in one piece.
        self._clue = _NUMBER.sub("", re.split(r"[/.:]", self.text)[-1]) or self._name
        self._packages = {package.lower(), stated.lower()} - {""}
        names = "|".join(map(re.escape, filter(None, (self.text, stated))))
        folders = "" if package.startswith("/") else rf"/(?:{_PATH_CHARACTER}*/)?"
        path = rf"(?<!{_PATH_CHARACTER}){folders}(?:{names})(?!{_PATH_CHARACTER})(?:[.:][\w+\-]+)*"
        self._pattern = re.compile(path, re.IGNORECASE)

    def is_file(self, name: str, document: Document) -> bool:
        """Whether this is the asset's own package, whose references to itself are no news."""
        if not (name.lower().endswith(PACKAGE_SUFFIXES) and self.text.startswith("/")):
            return False
        names = {_package_of(name).lower(), document.title.lower()}
        return _stem(name).lower() == self._name.lower() and not self._packages.isdisjoint(names)

    def references(self, document: Document) -> Iterator[Reference]:
        if not document.may_mention(self._clue):
            return
        listed = [Reference("", area, text) for area, text in document.references() if self._pattern.fullmatch(text)]
        found = [one for one in listed if one.area != NAMES]
        # An import has its package's as its outer, which says no more.
        found = [one for one in found if not any(other.target.startswith(f"{one.target}.") for other in found)]
        search = Search(document, None, [self._clue])
        for node, offsets in search.run(document.root()):
            path, area = located(node.steps)
            if not offsets:
                found += (Reference(path, area, one) for one in dict.fromkeys(self._pattern.findall(node.value)))
            elif area != "header" or not listed:
                data = node.value.data if type(node.value) is Opaque else node.value
                found += self._in_bytes(path, area, data)
        # The list of soft paths says no more than a value that has the path.
        values = {one.target.lower() for one in found if one.area != SOFT_PATHS}
        yield from [one for one in found if one.area != SOFT_PATHS or one.target.lower() not in values] or listed

    def _in_bytes(self, path: str, area: str, data: bytes) -> Iterator[Reference]:
        offsets: dict[str, list[int]] = {}
        # The length before a string ends in a byte that is no letter.
        texts = [(0, 1, data.decode("ascii", "replace"))]
        texts += [(start, 2, _as_units(data[start:])) for start in (0, 1)]
        for start, width, text in texts:
            for match in self._pattern.finditer(text):
                offsets.setdefault(match[0], []).append(start + width * match.start())
        yield from (Reference(path, area, target, tuple(at)) for target, at in offsets.items())


def _as_units(data: bytes) -> str:
    """UTF-16 with one character for every two bytes, so that positions tell offsets."""
    text = data[: len(data) & ~1].decode("utf-16-le", "replace")
    return re.sub("[\U00010000-\U0010ffff]", "\0\0", text)


def is_package_file(text: str) -> bool:
    return bool(split_address(text)) or text.lower().endswith(PACKAGE_SUFFIXES)


def _stem(file: str) -> str:
    return os.path.splitext(re.split(r"[/\\]", file)[-1])[0]


def _package_of(file: str) -> str:
    """By where it lies. Outside a Content folder, only its own name is known."""
    if address := split_address(file):
        from archives.containers.mount import find_entry

        game, entry = find_entry(*address)
        return game.package_name(entry.path) or _stem(entry.path)
    steps = os.path.splitext(os.path.abspath(file))[0].replace("\\", "/").split("/")
    folders = [step.lower() for step in steps[:-1]]
    if "content" not in folders:
        return steps[-1]
    at = len(folders) - 1 - folders[::-1].index("content")
    is_mounted_by_name = folders[at - 1] == "engine" or "plugins" in folders[:at]
    return "/".join(["", steps[at - 1] if is_mounted_by_name else "Game", *steps[at + 1 :]])
