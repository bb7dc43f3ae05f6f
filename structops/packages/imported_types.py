"""Blueprint classes and structs that mappings lack, read from the packages that define them.

A dumper lists only the types that the game had loaded at the time.
"""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from archives.errors import Error
from archives.io.files import read_source
from structops.packages.linker.files import read_pair
from structops.packages.linker.reader import Linker, read_linker
from structops.packages.linker.tables import Tables
from structops.packages.state import PackageState
from structops.packages.unversioned.mappings import Mappings, types_of

# Only names that the engine allows, so that none leads out of the folder.
_OBJECT_PATH = re.compile(r"/[^/.:\\\0]+((?:/[^/.:\\\0]+)+)\.([^.:]+)")


def with_imported_types(mappings: Mappings, linker: Linker, file: Path) -> Mappings:
    """`mappings`, and the types that the package needs from the files around it."""
    pending, tried = list(_needed(linker.tables)), set[str]()
    while pending:
        found = _OBJECT_PATH.fullmatch(path := pending.pop())
        if not found or path in tried or types_of(mappings).has(found[2]):
            continue
        tried.add(path)
        for place in _places(file, found[1]):
            with contextlib.suppress(Error, OSError):
                files = read_pair(place, read_source(place)[0], may_finish=False)
                other = PackageState(*read_linker(*files, linker.engine), mappings)
                if other.untagged and other.tables.package_name.lower() in ("", path.rpartition(".")[0].lower()):
                    other.untagged.learn(found[2], other.export(found[2]).struct_head())
                    mappings = Mappings(other.untagged.mappings.structs, other.untagged.mappings.enums)
                    pending += _needed(other.tables)
                    break
    return mappings


def _needed(tables: Tables) -> Iterator[str]:
    used = {export[field] for export in tables.exports for field in ("class", "super")}
    for number, entry in enumerate(tables.imports, 1):
        kind = tables.names.text_of(entry["class"])
        if kind == "UserDefinedStruct" or (kind.endswith("GeneratedClass") and -number in used):
            yield tables.paths[-number]


def _places(file: Path, below_root: str) -> Iterator[Path]:
    """In the Content folder that holds the file, and then beside the file."""
    roots = [folder for folder in file.absolute().parents if folder.name.lower() == "content"]
    places = [*(root / f"{below_root[1:]}.uasset" for root in roots), file.with_name(f"{Path(below_root).name}.uasset")]
    return (place for place in places if os.path.isfile(place))
