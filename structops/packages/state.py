"""What a PackageFile holds and does behind its public members. `state_of` is the library's way in."""

from __future__ import annotations

import contextlib
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, overload

from archives.errors import DecodeError, EncodeError, Error, SchemaError, printable, quote, suggest, within
from archives.guid import Guid
from archives.io.files import naming
from archives.memory import Reader, Writer
from archives.versions import span_of
from structops.core.catalog import Catalog
from structops.core.paths import PathError
from structops.core.tags.tag import Tag
from structops.packages.editor_header import follow_values
from structops.packages.export_body import ExportBody
from structops.packages.export_state import ExportState
from structops.packages.import_classes import Remarks, settle_classes
from structops.packages.lineage import Lineage
from structops.packages.linker.policies import LastingPolicies, PackagePolicies
from structops.packages.linker.reader import Linker, read_linker
from structops.packages.linker.rearranging import Arrangement, rearrange
from structops.packages.linker.relocation import PointerFinder
from structops.packages.linker.sections import (
    Resource,
    data_resources,
    depends_map,
    has_preload_dependencies,
    preload_dependencies,
)
from structops.packages.linker.summary import Entry
from structops.packages.linker.tables import Tables
from structops.packages.linker.validate import HASH_FAULT, audit
from structops.packages.linker.writer import Body, Files, assemble, noting_hash
from structops.packages.neighbours import Neighbours
from structops.packages.unversioned.mappings import Mappings, types_of
from structops.packages.unversioned.properties import MappedCatalog

if TYPE_CHECKING:
    from structops.packages.export import Export
    from structops.packages.package import PackageFile


class NeedsMappingsError(SchemaError):
    """The package has unversioned properties, and no mappings were given."""


@overload
def state_of(public: PackageFile) -> PackageState: ...
@overload
def state_of(public: Export) -> ExportState: ...
def state_of(public: PackageFile | Export) -> PackageState | ExportState:
    return public._state


class PackageState:
    is_zen = False

    def __init__(self, linker: Linker, data: bytes, mappings: Mappings | None, file: str | None = None) -> None:
        self.linker, self.data, self.file = linker, data, file
        self.tables, self.mappings = linker.tables, mappings
        versions = self.versions = linker.versions()
        self.policies = versions.policies = PackagePolicies(self.tables)
        self._lasting_policies = LastingPolicies(self.tables)
        self.catalog = Catalog(versions)
        if not linker.is_tagged:
            # Tags are only ever in memory here, so they may as well state all that the mappings do.
            versions.complete_type_names, versions.array_inner_tag = True, False
            # A copy, since the package's own Blueprint types are added to it.
            self.catalog = MappedCatalog(versions, types_of(mappings).copy()) if mappings else self.catalog
        view, entries = memoryview(data), self.tables.exports
        self.exports = [
            ExportState(self, at, view[one["offset"] : one["offset"] + one["size"]]) for at, one in enumerate(entries)
        ]
        # Gives another package by its path. A project puts its own in place of this.
        self.neighbours: Callable[[str], PackageState | None] = Neighbours(self)
        # If its engine version was worked out from its container, all those that fit.
        self.engines: Sequence[str] = ()
        # What its container could not tell.
        self.doubts: list[str] = []
        # What was guessed when it was last sealed.
        self.guesses: list[str] = []
        # The exports that have been removed, as they were read.
        self.removed: list[ExportBody | None] = []
        self._mapped_from: set[PackageState] = set()
        self.catalog.put_off(self)

    def load(self) -> None:
        """Decode every export that can be decoded. The catalog calls this when it looks for a type that they state."""
        for export in self.exports:
            export.try_decoding()

    def export(self, which: int | str | None = None) -> ExportState:
        if which is None:
            return self._main_export
        if isinstance(which, int):
            if not 0 <= which < len(self.exports):
                raise PathError(f"there is no export {which}", hint=f"there are {len(self.exports)}, numbered from 0")
            return self.exports[which]
        if which in self.by_label:
            return self.by_label[which]
        found = [
            one
            for one in self.exports
            if which.lower() in (one.name.lower(), one.path.lower(), self.labels[one.index].lower())
        ]
        if len(found) != 1:
            hint = (
                f"say which: {', '.join(self.labels[one.index] for one in found[:4])}"
                if found
                else suggest(which, self.labels)
            )
            raise PathError(f"{len(found) or 'no'} exports are called {quote(which)}", hint=hint)
        return found[0]

    def child(self, outer: ExportState | None, name: str) -> ExportState | None:
        return self._by_outer.get((outer.index + 1 if outer else 0, name.lower()))

    def default_of(self, cls: ExportState) -> ExportState | None:
        return self._defaults.get(cls.index + 1)

    @cached_property
    def _by_outer(self) -> dict[tuple[int, str], ExportState]:
        return {(one.entry["outer"], one.name.lower()): one for one in reversed(self.exports)}

    @cached_property
    def _defaults(self) -> dict[int, ExportState]:
        return {one.entry["class"]: one for one in reversed(self.exports) if one.is_class_default}

    def to_files(self) -> Files:
        return self.encode()[0]

    def encode(self) -> tuple[Files, Remarks]:
        policies = LastingPolicies(self.tables.copy())
        policies.names_used = self._lasting_policies.names_used
        retag = cache(lambda tag: tag.under(policies))
        try:
            bodies = [self._encoded(export, policies, retag) for export in self.exports]
        except RecursionError:
            raise EncodeError("the values are nested too deeply, or one contains itself") from None
        return self._assembled(policies.tables, bodies, policies.names_used)

    def rearrange(self, rows: Sequence[int | Entry], clones: Mapping[int, int]) -> None:
        """See `Arrangement`. An export that stays is the same ExportState as before."""
        change, old = Arrangement.of(rows, clones), self.exports
        self._rearrange(change)
        self.exports, known = [], set(old)
        for at, row in enumerate(rows):
            source = old[row] if isinstance(row, int) else ExportState(self, at, memoryview(b""))
            self.exports.append(export := ExportState(self, at, source.raw) if change.is_clone(at) else source)
            export.is_new |= export not in known
            export.index, export.references = at, set(change.renumbered([*source.references], at))
        self.tables.forget_paths(change.number)
        self.forget_paths()

    def forget_paths(self) -> None:
        self.tables.forget_paths()
        for cached in ("_by_outer", "_defaults", "labels", "by_label", "_main_export", "listed_references"):
            vars(self).pop(cached, None)

    # A Zen package has its own form of these, down to `resources`, and of `pointers` and `faults`.
    def _assembled(self, tables: Tables, bodies: Sequence[Body], names_used: int) -> tuple[Files, Remarks]:
        changed = {
            one: body for one, body in zip(self.exports, bodies, strict=True) if body.head + body.tail != one.raw
        }
        linker, remarks = self.linker.copy(), settle_classes(self, tables, changed)
        if (changed or self.removed) and not linker.is_cooked:
            remarks.doubts.extend(follow_values(self, linker, tables, changed))
        # A count that a damaged file understates is put right only along with an edit.
        return assemble(linker, tables, bodies, names_used if changed else 0), remarks

    def _linked(self, files: Files) -> tuple[Linker, bytes]:
        return read_linker(*files, self.linker.engine)

    def _rearrange(self, change: Arrangement) -> None:
        rearrange(self.linker, change)

    def check_addition(self, cls: str) -> None:
        """Refuses a new export of this class if the header could not say what it needs."""

    @cached_property
    def listed_references(self) -> list[set[int]] | None:
        """What each export refers to, even in undecoded bytes. UE5's editor leaves some out of its depends map."""
        linker = self.linker.copy()
        if has_preload_dependencies(linker):
            with preload_dependencies(linker, self.tables.copy().exports) as found:
                return [set[int]().union(*lists) for lists in found]
        with depends_map(linker) as depends:
            return list(map(set, depends)) if any(depends) and not self.versions.ue5 else None

    def resources(self) -> list[Resource]:
        with data_resources(self.linker.copy()) as resources:
            return resources

    def notes(self) -> list[str]:
        if len(self.engines) < 2:
            return self.doubts
        guess = f"the package states no version, and is read as UE {self.linker.engine}"
        return [*self.doubts, f"{guess}; {span_of(self.engines)} fit, and --engine settles it"]

    @cached_property
    def labels(self) -> list[str]:
        """For each export, its name if no other has that, or else its path inside the package."""
        counts = Counter(export.name.lower() for export in self.exports)
        prefix = f"{self.tables.package_name}." if self.tables.package_name else ""
        return [one.name if counts[one.name.lower()] == 1 else one.path.removeprefix(prefix) for one in self.exports]

    @cached_property
    def by_label(self) -> dict[str, ExportState]:
        return dict(zip(self.labels, self.exports, strict=True))

    @cached_property
    def _main_export(self) -> ExportState:
        def rank(export: ExportState) -> tuple[bool, ...]:
            entry = export.entry
            is_world = export.class_name == "World"
            return (
                is_world,
                export.is_class_default,
                bool(entry.get("is_asset")),
                entry["outer"] <= 0,
                export.class_name != "MetaData",
            )

        if not self.exports:
            raise PathError("the package has no exports")
        return max(self.exports, key=rank)

    @cached_property
    def pointers(self) -> PointerFinder:
        return PointerFinder(self.linker)

    def reopened(self, files: Files, file: str | None = None) -> PackageState:
        """Other bytes, opened as this package was."""
        with naming(file or self.file):
            linker, data = self._linked(files)
            opened = type(self)(noting_hash(linker, data), data, self.mappings, file or self.file)
        opened.neighbours = self.neighbours
        return opened

    def as_written(self) -> PackageState:
        """This package; or if it has been edited, what its new bytes open as, so that offsets and sizes are right."""
        return self if (files := self.to_files()) == self.original() else self.reopened(files)

    def original(self) -> Files:
        size = self.linker.summary["header_size"]
        return Files(self.data[:size], self.data[size:]) if self.linker.has_uexp else Files(self.data)

    def faults(self, files: Files) -> list[str]:
        size = None if files.uexp is None else len(files.uasset)
        return audit(files.uasset + (files.uexp or b""), self.versions.ue4, self.versions.ue5, size)

    def sealed(self) -> Files:
        """As `to_files`, checked, and with a warning for whatever may be wrong."""
        files, remarks = self.encode()
        if files != (original := self.original()):
            try:
                self._linked(files)
            except Error as error:
                raise EncodeError(f"the new file would not open again: {error}") from None
            faults = [fault for fault in self.faults(files) if fault != HASH_FAULT]
            # A fault that the file came with must neither stop the write, nor excuse another.
            inherited = Counter(map(_without_numbers, self.faults(original) if faults else ()))
            for fault in faults:
                inherited[_without_numbers(fault)] -= 1
                if inherited[_without_numbers(fault)] < 0:
                    raise EncodeError(f"the new file would be invalid: {fault}")
        for doubt in remarks.doubts:
            warnings.warn(printable(doubt), stacklevel=3)
        self.guesses = remarks.guesses
        return files

    def reader(self, start: int, end: int) -> Reader:
        ar = Reader(self.data, self.versions)
        ar.pos, ar.end, ar.untagged = start, end, self.untagged
        return ar

    @property
    def untagged(self) -> MappedCatalog | None:
        return self.catalog if isinstance(self.catalog, MappedCatalog) else None

    def require_mappings(self) -> None:
        if not self.linker.is_tagged and not self.untagged:
            error = NeedsMappingsError(
                "the package has unversioned properties, which need the game's mappings",
                hint="give a .usmap with --usmap or usmap=",
            )
            error.file = self.file
            raise error

    def map_blueprint_types(self, export: ExportState) -> None:
        """Mappings seldom have a game's Blueprint classes and structs, but their own packages list their members."""
        if (catalog := self.untagged) is None:
            return
        self._map_structs_of(self, catalog)
        if not catalog.mappings.has(export.class_name):
            with contextlib.suppress(DecodeError):
                for cls in reversed(Lineage().classes(self, export.class_path).blueprints):
                    self._map_type(cls, catalog)

    def _map_structs_of(self, package: PackageState, catalog: MappedCatalog) -> None:
        if package in self._mapped_from:
            return
        self._mapped_from.add(package)
        tables = package.tables
        for number, entry in enumerate(tables.imports, 1):
            is_struct = tables.names.text_of(entry["class"]) == "UserDefinedStruct"
            is_needed = is_struct and not catalog.mappings.has(tables.name_of(-number))
            if is_needed and (struct := Lineage().find(package, tables.paths[-number])):
                self._map_type(struct, catalog)

    def _map_type(self, export: ExportState, catalog: MappedCatalog) -> None:
        self._map_structs_of(export.package, catalog)
        with contextlib.suppress(DecodeError):
            catalog.learn(export.name, export.struct_head())

    def _encoded(self, export: ExportState, policies: LastingPolicies, retag: Any) -> Body:
        if not isinstance(decoded := export.decoded, ExportBody):
            return Body(b"", bytes(export.raw), measure=export.decoded_size)
        ar = Writer(self.versions)
        ar.follow(policies)
        ar.retag, ar.untagged, policies.objects_used = retag, self.untagged, {}
        with within(export.step):
            body = decoded.encode(ar)
        return body._replace(new_references=[one for one in policies.objects_used if one not in export.references])

    @contextlib.contextmanager
    def lasting(self, ar: Writer) -> Iterator[None]:
        """For what a struct's own serializer writes, which stays as bytes."""
        outer = ar.names, ar.objects, ar.soft_paths, ar.retag
        ar.follow(self._lasting_policies)
        ar.retag = lambda tag: Tag.under(tag, self._lasting_policies)
        try:
            yield
        finally:
            ar.names, ar.objects, ar.soft_paths, ar.retag = outer

    def list_versions(self, used: Mapping[Guid, int]) -> None:
        """A package that states no versions is taken to have the latest."""
        summary = self.linker.summary
        if summary["ue4_version"] and used:
            listed = {Guid(entry[0]): entry for entry in summary["custom_versions"]}
            for guid, version in used.items():
                name = listed[guid][2:] if guid in listed else [""] * (summary["legacy_version"] >= -5)
                listed[guid] = [str(guid), version, *name]
            summary["custom_versions"] = list(listed.values())
            self.versions.custom = {**self.versions.custom, **used}


def _without_numbers(fault: str) -> str:
    return re.sub(r"0x[0-9A-F]+|-?[0-9]+", "", fault)
