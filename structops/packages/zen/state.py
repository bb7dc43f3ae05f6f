"""A Zen package, opened. It differs from a loose one only in how its header is read, written and checked."""

import struct
from collections.abc import Iterator, Sequence
from functools import cached_property

from archives.containers.city_hash import name_id
from archives.errors import DecodeError, EncodeError, quote
from archives.versions import ENGINES, Versions, span_of
from structops.packages.import_classes import Remarks
from structops.packages.lineage import NATIVE
from structops.packages.linker.reader import Linker
from structops.packages.linker.rearranging import Arrangement
from structops.packages.linker.relocation import PointerFinder
from structops.packages.linker.sections import Resource
from structops.packages.linker.summary import NEWEST_UE5
from structops.packages.linker.tables import CORE, Tables
from structops.packages.linker.writer import Body, Files
from structops.packages.state import PackageState
from structops.packages.unversioned.mappings import Mappings
from structops.packages.zen.header import DEPENDENCIES, LAYOUTS, NULL, ZenHeader, read_header
from structops.packages.zen.imports import UNKNOWN, ImportNames, import_entries, imported_packages, public_hash
from structops.packages.zen.linker import Context, ZenFiles, ZenLinker, ZenPointers, zen_linker
from structops.packages.zen.names import StoredName
from structops.packages.zen.rearranging import dependencies_of, rearrange_zen
from structops.packages.zen.script_objects import script_index
from structops.packages.zen.store import PackageStore
from structops.packages.zen.writer import assemble_zen

# 5.6 to 5.8 write the same containers. Real games of 5.6 have none of these types, and one of 5.8 has them all.
_AFTER_5_6 = ("InstancedStructArray", "OverriddenPropertyPath", "SubScriptStructOf", "VerseRational")


class ZenState(PackageState):
    linker: ZenLinker
    is_zen = True

    def _assembled(self, tables: Tables, bodies: Sequence[Body], names_used: int) -> tuple[Files, Remarks]:
        return assemble_zen(self.linker, tables, bodies), Remarks([], [])

    def _rearrange(self, change: Arrangement) -> None:
        rearrange_zen(self.linker, change)

    def check_addition(self, cls: str) -> None:
        if self.linker.header.layout < DEPENDENCIES and not cls.startswith(NATIVE):
            hint = "clone an export of that class instead"
            raise EncodeError("before UE 5.3, a new export in a Zen package must be of a C++ class", hint=hint)

    @cached_property
    def listed_references(self) -> list[set[int]] | None:
        return [set[int]().union(*lists) for lists in dependencies_of(self.linker.header)] or None

    def resources(self) -> list[Resource]:
        return [Resource(row.offset, row.size, 0, row.flags) for row in self.linker.header.bulk]

    def _linked(self, files: Files) -> tuple[Linker, bytes]:
        context = files.context if isinstance(files, ZenFiles) else self.linker.context
        return zen_linker(files.uasset, read_header(files.uasset), context), files.uasset

    @cached_property
    def pointers(self) -> PointerFinder:
        return ZenPointers(self.linker)

    def faults(self, files: Files) -> list[str]:
        return list(_faults(files.uasset))


def reopen_zen(files: ZenFiles, mappings: Mappings | None, file: str | None) -> ZenState:
    linker = zen_linker(files.uasset, read_header(files.uasset), files.context)
    return ZenState(linker, files.uasset, None if linker.is_tagged else mappings, file)


def open_zen(
    data: bytes,
    store: PackageStore,
    engine: str | None,
    mappings: Mappings | None,
    file: str | None,
    *,
    package: int | None = None,
    likely: Sequence[str] = (),
    modules: Sequence[str] = (),
) -> ZenState:
    """From its container come the `package`'s id, the `likely` engines, and the game's own `modules`."""
    header = read_header(data)
    fitting = _engines_that_fit(header)
    if engine and not header.versions and "{}.{}".format(*Versions.of_engine(engine).engine) not in fitting:
        raise DecodeError(f"the header is not that of UE {engine}", offset=0, hint=f"it fits {span_of(fitting)}")
    fitting = [one for one in fitting if one in likely] or fitting
    choice = fitting[-1]
    if fitting[0] == "5.6" and fitting[1:] and (objects := store.script_objects):
        is_later = any(script_index((CORE, name)) in objects for name in _AFTER_5_6)
        fitting, choice = (fitting[1:], choice) if is_later else (fitting[:2], fitting[0])
    packages = imported_packages(header, store, package or name_id(header.text(*header.name)))
    imports = import_entries(header, ImportNames(header, packages, store), list(modules), mappings)
    linker = zen_linker(data, header, Context(engine or choice, packages, imports))
    state = ZenState(linker, data, None if linker.is_tagged else mappings, file)
    state.engines = () if engine or header.versions else fitting
    if unknown := [one["path"] for one in imports if UNKNOWN.search(one.get("path", ""))]:
        lack = "the packages that have them are not among the containers"
        if any(path.startswith("/Script/") for path in unknown):
            lack = store.fault or (
                "global.utoc lacks them" if store.script_objects else "global.utoc is not beside or above it"
            )
        state.doubts.append(f"some imports are known only by their hashes, as {lack}")
    return state


def _engines_that_fit(header: ZenHeader) -> list[str]:
    if header.versions and not (header.versions[1] == 522 and 1000 <= header.versions[2] <= NEWEST_UE5):
        cause = f"the package has versions {header.versions[1]} and {header.versions[2]}"
        raise DecodeError(cause, offset=0, hint="UE 4.0 to 5.8 are supported")
    end = min((one for one in LAYOUTS if one > header.layout), default=(6, 0))
    fitting = [name for name, release in ENGINES.items() if header.layout <= release < end]
    return [one for one in fitting if header.versions[2:3] == (Versions.of_engine(one).ue5,)] or fitting


def _faults(data: bytes) -> Iterator[str]:
    """Reading a header checks its offsets. This checks its hashes, and what it says of the bodies."""
    header = read_header(data)
    for name in (*header.names, *(name for name, _ in header.package_names)):
        # Tools differ on the case of other letters.
        if name.text.isascii() and name != StoredName.of(name.text, name.is_wide):
            yield f"the hash of the name {quote(name.text)} is wrong"
    package = header.text(*header.source_name)
    for at, row in enumerate(header.exports):
        names = [package, *header.outer_names(at)]
        if "".join(names).isascii() and row.public_hash not in (0, NULL, public_hash(header.layout, names)):
            yield f"the public hash of export {at} is not that of its path"
    lists = [(first, sum(sizes)) for first, *sizes in header.dependency_rows]
    if any(size and not 0 <= first <= len(header.dependencies) - size for first, size in lists):
        yield "a list of dependencies lies outside their table"
    if not any(header.cells) and any(
        not -len(header.imports) <= one <= len(header.exports) for one in header.dependencies
    ):
        yield "a dependency is neither an import nor an export"
    spans = [(header.size + row.offset, row.size) for row in header.exports] if header.layout >= DEPENDENCIES else []
    for index, (offset, _, size, flags, _) in enumerate(header.bulk if spans else ()):
        # An inline payload comes straight after its own number.
        number, places = struct.pack("<i", index), (at + offset - 4 for at, length in spans if offset + size <= length)
        if Resource(offset, size, 0, flags).is_inline and not any(data.startswith(number, at) for at in places):
            yield f"bulk data {index} is not at its offset"
