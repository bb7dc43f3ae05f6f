"""Finding the C++ files that a user means, and taking them through to a module."""

import contextlib
import os
import re
import sys
import types
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from archives.errors import Error, explain, quote
from archives.io.encoding import decode_text
from archives.io.files import FilePath, naming, read_source
from structops.headers.engine_types import EngineTypes
from structops.headers.model import Declarations, Note, Place
from structops.headers.module import ModuleWriter
from structops.headers.reader import FileReader
from structops.packages.unversioned.mappings import Mappings, types_of
from structops.packages.unversioned.usmap import read_usmap
from structops.tools.schema.snapshot import CPP_FIELDS

_HEADERS = (".h", ".hpp", ".hh")
_SOURCE = ".cpp"
_NOT_SOURCE = {"Intermediate", "Binaries", "ThirdParty"}
_BUILD_RULES = ".build.cs"
_HALVES = ("Public", "Classes", "Internal", "Private")


class _Source(str):
    """It remembers each field's C++, with which `check` knows a field that an older snapshot has as opaque."""

    __slots__ = ("cpp",)
    cpp: dict[str, dict[str, tuple[str, str]]]


class Imported(NamedTuple):
    """The Python `source` for some headers, and the `notes` on what it lacks."""

    source: str
    notes: list[Note]

    def load(self) -> types.ModuleType:
        """The source as a module, with no file."""
        module = types.ModuleType(f"headers_{uuid.uuid4().hex}")
        sys.modules[module.__name__] = module  # Annotations are looked up there.
        exec(compile(self.source, "<imported headers>", "exec"), vars(module))
        setattr(module, CPP_FIELDS, getattr(self.source, "cpp", {}))
        return module


def import_headers(
    *paths: FilePath,
    module: str | None = None,
    defines: Mapping[str, str] | None = None,
    encoding: str | None = None,
    usmap: Mappings | FilePath | None = None,
) -> Imported:
    """Declarations for Unreal C++ headers, or for folders of them, with the defaults that their .cpp files give.

    `module` names their C++ module, if no Build.cs above them does. `defines` gives macros their values. `encoding` is
    that of the files with no BOM. `usmap` has the types and the parent classes that the headers do not.
    """
    if module is not None and not re.fullmatch(r"\w+", module):
        raise Error(f"{quote(module)} is not the name of a C++ module")
    found, folders = Declarations(), _Folders()
    files = {os.path.realpath(file): file for path in paths for file in folders.files(Path(path))}
    # A .cpp is read last, since it only adds to what a header declares.
    for file in sorted(files.values(), key=lambda file: file.suffix.lower() == _SOURCE):
        with naming(str(file)), _needing_memory():
            decoded, name = decode_text(read_source(file)[0], encoding, "replace"), module or folders.module(file)
            text = re.sub(r"\r\n?", "\n", decoded.text)
            if decoded.doubt:
                found.note(Place(str(file), text.rstrip().count("\n") + 1), decoded.doubt)
            before = len(found.types)
            FileReader(found, str(file), name and f"/Script/{name}").read(text, defines or {})
        exported = re.search(r"\b(?:class|struct) +(\w+)_API\b", text)
        if exported and not name and exported[1] not in ("GAME", "UE") and len(found.types) > before:
            message = f"no Build.cs names the module of {exported[1]}_API, so its package is /Script/Game"
            if all(note.message != message for note in found.notes):
                found.note(list(found.types.values())[before].place, message)
    mappings = usmap if usmap is None or isinstance(usmap, Mappings) else read_usmap(usmap)
    EngineTypes(found, None if mappings is None else types_of(mappings)).add_all()
    writer = ModuleWriter(found)
    source = _Source(writer.text())
    source.cpp = writer.cpp
    return Imported(source, sorted(found.notes))


@contextlib.contextmanager
def _needing_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise Error(explain(error)) from None


class _Folders:
    """Each folder is listed once."""

    def __init__(self) -> None:
        self._modules: dict[Path, str | None] = {}
        self._sources: dict[Path, list[Path]] = {}

    def files(self, path: Path) -> Iterator[Path]:
        if not path.is_dir():
            yield path
            yield from self._source_of(path)
            return
        found = _cpp_files(path)
        if not any(map(_is_header, found)):
            raise Error(f"{path} has no C++ headers")
        for file in found:
            yield file
            yield from self._source_of(file)

    def _source_of(self, header: Path) -> list[Path]:
        """The .cpp of its name: beside it, or else the only one in its module's Private folder."""
        if (beside := header.with_suffix(_SOURCE)).is_file():
            return [beside]
        parents = header.parents if set(_HALVES) & set(header.parts) else header.resolve().parents
        private = next((folder.with_name("Private") for folder in parents if folder.name in _HALVES), None)
        if private and private not in self._sources:
            self._sources[private] = _cpp_files(private)
        named = [file for file in self._sources[private] if file.name == beside.name] if private else []
        return named if len(named) == 1 else []

    def module(self, file: Path) -> str | None:
        for folder in file.resolve().parents:
            if folder not in self._modules:
                names = sorted(os.listdir(folder)) if os.access(folder, os.R_OK) else []
                rules = (name[: -len(_BUILD_RULES)] for name in names if name.lower().endswith(_BUILD_RULES))
                self._modules[folder] = next((name for name in rules if re.fullmatch(r"\w+", name)), None)
            if self._modules[folder]:
                return self._modules[folder]
        return None


def has_headers(folder: Path) -> bool:
    return any(map(_is_header, _cpp_files(folder)))


def _is_header(file: Path) -> bool:
    return file.suffix.lower() != _SOURCE


def _cpp_files(folder: Path) -> list[Path]:
    found = []
    for root, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _NOT_SOURCE and not name.startswith("."))
        wanted = (name for name in sorted(names) if name.lower().endswith((*_HEADERS, _SOURCE)))
        found += [Path(root, name) for name in wanted if not name.endswith((".generated.h", ".gen.cpp"))]
    return found
