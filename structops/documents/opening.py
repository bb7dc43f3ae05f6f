"""The table of formats, and opening a file as the first one that fits its content."""

import importlib
import os
import re
from collections.abc import Callable
from typing import NamedTuple

from archives.containers.access import accessing
from archives.containers.address import split_address
from archives.io.files import Source, naming, read_source
from archives.io.json_text import decode_json
from structops.documents.base import Document, FileData, OpenOptions
from structops.documents.save import SaveDocument
from structops.saves.payload import is_payload


class Format(NamedTuple):
    # A quick test of a file's bytes and name. The Document's `open` may still decline.
    may_fit: Callable[[bytes, str], bool]
    # What `format` says in its JSON.
    json_names: tuple[str, ...]
    # "module:Class". It is imported only on use, so that a format costs nothing to those who do not meet it.
    document: str
    description: str = "a file of its own type"
    # Whether its Document reads a file on disk by itself, a part at a time. It is then given only the first bytes.
    is_streamed: bool = False

    def load(self) -> type[Document]:
        module, _, name = self.document.partition(":")
        cls: type[Document] = getattr(importlib.import_module(module), name)
        return cls


def _may_be_package(data: bytes, name: str) -> bool:
    from archives.containers.container_header import NAME_HASH_VERSION
    from archives.io.file_types import PACKAGE_SUFFIXES
    from structops.packages.linker.summary import is_package

    if is_package(data) or name.lower().endswith((*PACKAGE_SUFFIXES, ".ucas")):
        return True
    if NAME_HASH_VERSION not in data[: 1 << 16]:
        return False
    from structops.packages.zen.header import may_be_zen

    return may_be_zen(data)


def _may_be_text(data: bytes, name: str) -> bool:
    # A compressed save has a NUL and starts with no mark. So may UTF-16, but that has a NUL beside each letter.
    return b"\0" not in data[:16] or bool(re.match(rb"\xff\xfe|\xfe\xff|(?:[^\0]\0){2}|(?:\0[^\0]){2}", data))


def _may_be_replay(data: bytes, name: str) -> bool:
    # The second is Valorant's, which is refused by name.
    return data.startswith((b"\x7f\xe2\xa2\x1c", b"\xdd\xef\xf4\x43")) or name.lower().endswith(".replay")


# The types of file that the verbs write, as messages name them.
JSON, TABLE, PYTHON = "JSON", "a CSV table", "a Python module"
CONTAINER = "a container"
SAVE, PACKAGE, SETTINGS = "a save", "a package", "an ini file or T3D text"
# Whatever fits none is taken for a save inside wrappers, which only unwrapping it can tell.
FORMATS = [
    Format(lambda data, name: is_payload(data), ("structops-save",), "structops.documents.save:SaveDocument", SAVE),
    Format(_may_be_package, ("structops-package",), "structops.documents.package:PackageDocument", PACKAGE),
    Format(_may_be_text, ("structops-ini", "structops-t3d"), "structops.documents.text:TextDocument", SETTINGS),
    Format(_may_be_replay, (), "structops.documents.replay:ReplayDocument", "a replay", is_streamed=True),
]
_MAGIC_SIZE = 4


def open_document(source: Source | FileData, options: OpenOptions) -> Document:
    with accessing(options.aes_key):
        return _open(source, options)


def _open(source: Source | FileData, options: OpenOptions) -> Document:
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):
        with open(source, "rb") as file:
            head = FileData(file.read(_MAGIC_SIZE), os.fspath(source), source)
        for row in FORMATS:
            if row.is_streamed and row.may_fit(head.data, "") and (document := row.load().open(head, options)):
                return document
    if not isinstance(source, FileData):
        source = FileData(*read_source(source), source if isinstance(source, str | os.PathLike) else None)
    name = source.name or ""
    if address := split_address(source.path):
        from archives.containers.mount import mount

        name = mount(address[0]).find(address[1]).path
    with naming(source.name):
        for row in FORMATS:
            if row.may_fit(source.data, name) and (document := row.load().open(source, options)):
                return document
        return SaveDocument.open(source, options)


def option_wanted(error: Exception) -> str | None:
    """The field of OpenOptions that is missing or wrong, if that is what an error says."""
    from archives.containers.cipher import KeyMismatchError
    from structops.packages.linker.reader import NeedsEngineError
    from structops.packages.state import NeedsMappingsError

    options = {NeedsEngineError: "engine", NeedsMappingsError: "usmap", KeyMismatchError: "aes_key"}
    return next((name for cls, name in options.items() if isinstance(error, cls)), None)


def document_of(file: object) -> Document:
    """For a tool's argument, which is a path or a file that has been read."""
    if isinstance(file, str | os.PathLike):
        return open_document(file, OpenOptions())
    for cls in (row.load() for row in FORMATS):
        if isinstance(file, cls.file_types):
            return cls(file)
    raise TypeError(f"expected a path, or a file as read_save or read_package gives it, got {type(file).__name__}")


def description_of(document: Document) -> str:
    return next(row.description for row in FORMATS if isinstance(document, row.load()))


def document_from_json(data: bytes) -> Document:
    rows = {name: row for row in FORMATS for name in row.json_names}
    pattern = r'"format"\s*:\s*"(' + "|".join(map(re.escape, rows)) + ')"'
    stated = not is_payload(data) and re.search(pattern, decode_json(data))
    name = stated[1] if stated else "structops-save"
    return rows[name].load().from_json(data, name)
