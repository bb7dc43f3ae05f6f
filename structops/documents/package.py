"""A package as a Document."""

import os
import struct
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Self

from archives.errors import EncodeError, printable
from archives.io.file_types import not_a_package
from archives.io.files import FilePath
from archives.versions import span_of
from structops.core.bag import Bag
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.paths import EXPORTS, Step
from structops.documents.base import (
    Area,
    Document,
    FileData,
    InfoLine,
    OpenOptions,
    Overhead,
    Undecoded,
    VerifyResult,
    counted,
    first_difference,
    masked,
)
from structops.packages.enum_entries import warn_of_unchecked_entries
from structops.packages.export import Export
from structops.packages.export_body import ExportBody, class_bytes
from structops.packages.export_state import ExportState
from structops.packages.json_format import package_from_json, package_to_json
from structops.packages.linker.files import uexp_beside
from structops.packages.linker.summary import MAGIC, is_package
from structops.packages.linker.validate import HASH_FAULT
from structops.packages.linker.writer import Files
from structops.packages.package import PackageFile, open_package, package_at, share_origin
from structops.packages.path_kinds import IMPORTS, PackageKind
from structops.packages.state import state_of

_MORE_THAN_A_TRAILER = 64
# Sections of a package's header that are rewritten when its values change.
_FOLLOWING_THE_VALUES = (
    "summary",
    "depends",
    "soft_package",
    "thumbnail_table",
    "asset_registry",
    "preload_dependency",
    "data_resource",
)


class PackageDocument(Document):
    file_types = (PackageFile,)
    file: PackageFile

    def __init__(self, file: PackageFile) -> None:
        self.file, self._state = file, state_of(file)

    @classmethod
    def open(cls, source: FileData, options: OpenOptions) -> Self:
        data, name, path, companions = source
        if data.startswith(MAGIC) and not is_package(data):
            raise not_a_package(data, name)
        if path is not None:
            return cls(package_at(path, data, options.engine, options.usmap))
        return cls(open_package(Files(data, companions.get(".uexp")), options.engine, options.usmap, name))

    @classmethod
    def from_json(cls, data: bytes, format_name: str) -> Self:
        return cls(package_from_json(data))

    @property
    def title(self) -> str:
        return self.file.name

    def main(self) -> Node | None:
        return self.root().find([EXPORTS, self.file.export().index]) if self.file.exports else None

    def info(self) -> list[InfoLine]:
        package, linker, versions = self.file, self._state.linker, self._state.versions
        form = "cooked package, " if package.is_cooked else "editor package, "
        is_zen = self._state.is_zen
        form = "Zen package (IoStore), " if is_zen else form
        form += "tagged" if linker.is_tagged else "unversioned"
        flags = {
            "kind": "package",
            "cooked": package.is_cooked,
            "tagged": linker.is_tagged,
            "uexp": linker.has_uexp,
        } | ({"zen": True} if is_zen else {})
        fitting = self._state.engines
        source = f" (a guess; {span_of(fitting)} fit)" if fitting[1:] else " (worked out)" if fitting else " (given)"
        engine = linker.engine or (str(versions.engine) if versions.engine.major else None)
        numbers = f"UE4 {versions.ue4}" + (f", UE5 {versions.ue5}" if versions.ue5 else "")
        counts = {"names": len(package.names), "imports": len(package.imports), "exports": len(package.exports)}
        listed = [
            {"name": label, "class": one.class_path}
            for label, one in zip(self._state.labels, package.exports, strict=True)
        ]
        lines = [
            InfoLine("Kind", f"{form} properties{', with a .uexp' * linker.has_uexp}", flags),
            InfoLine("Name", package.name or "not stated", {"name": package.name or None}),
            InfoLine("Engine", (engine or "not stated") + source * bool(linker.engine), {"engine": engine}),
            InfoLine("Versions", numbers, {"ue4_version": versions.ue4, "ue5_version": versions.ue5}),
            InfoLine("Size", counted(len(self._state.data), "byte"), {"bytes": len(self._state.data)}),
            InfoLine(
                "Tables",
                ", ".join(counted(count, name[:-1]) for name, count in counts.items()),
                counts | {"exports": listed},
            ),
        ]
        if package.exports:
            main = package.export()
            lines.append(
                InfoLine("Main export", f"{main.index}: {main.class_name} {main.name}", {"main_export": main.index})
            )
        return [*lines, self.undecoded().line()]

    def undecoded(self) -> Undecoded:
        linker, decoded = self._state.linker, [export.try_decoding() for export in self._state.exports]
        kept = sum(class_bytes(body) for body in decoded if isinstance(body, ExportBody))
        bulk = len(linker.after) if len(linker.after) > _MORE_THAN_A_TRAILER else 0
        return Undecoded(kept, bulk, super().undecoded().array_bytes)

    def verify(self) -> VerifyResult:
        state = self._state
        state.load()
        if not state.linker.is_tagged and (problems := self.problems()):
            hint = "if the file is whole, check that the mappings and --engine are those of this build of the game"
            warnings.warn(f"{problems[0].path}: {problems[0].reason}; {hint}", stacklevel=2)
        faults, (uasset, uexp) = state.faults(state.original()), state.to_files()
        # No real file has shown what the hash covers where there is bulk data too.
        may_differ = (
            len(state.linker.after) > _MORE_THAN_A_TRAILER or state.linker.summary.get("data_resource_offset", 0) > 0
        )
        faults = [fault for fault in faults if fault != HASH_FAULT or not may_differ]
        return VerifyResult(first_difference(state.data, uasset + (uexp or b"")), faults)

    def to_json(self) -> str:
        return package_to_json(self.file)

    def write(self, target: FilePath | BinaryIO, *, backup: bool) -> list[Path]:
        backups = self.file.write(target, backup=backup)
        self.warn_of_edits()
        if self._state.is_zen and isinstance(target, str | os.PathLike):
            from structops.packages.zen.store import global_near

            if not global_near(os.fspath(target)):
                cause = f"{os.fspath(target)} is a Zen package, which names classes only by their hashes"
                warnings.warn(f"{cause}; to open it in full, keep it beside or below global.utoc", stacklevel=2)
        return backups

    def warn_of_edits(self) -> None:
        warn_of_unchecked_entries(self._state)
        for guess in self._state.guesses:
            warnings.warn(printable(guess), stacklevel=2)

    def notes(self) -> list[str]:
        return self._state.notes()

    def encoded(self, path: Path) -> dict[Path, bytes]:
        uasset, uexp = self._state.sealed()
        return {path: uasset} | ({} if uexp is None else {uexp_beside(path): uexp})

    def resolved(self, steps: list[Step]) -> Node:
        is_named = steps[:1] == [EXPORTS] and len(steps) > 1
        export = self.root().find(steps[:2]).value if is_named else self.file.export()
        rest = steps[2:] if is_named else steps
        is_property = isinstance(export, Export) and not str(next(iter(rest), "")).startswith("$")
        return state_of(export).resolved(rest) if is_property else self.root().find(steps)

    def selection(self, export: str | None, row: str | None) -> list[Step]:
        steps: list[Step] = []
        if export is not None:
            state = self._state
            is_index = export.isdecimal() and export not in state.by_label
            steps += [EXPORTS, state.labels[state.export(int(export) if is_index else export).index]]
        return steps if row is None else [*steps, "$rows", row]

    def references(self) -> list[tuple[str, str]]:
        package = self.file
        tables = {"imports": [one.path for one in package.imports], "soft paths": package.soft_paths}
        return [(table, path) for table, paths in (tables | {"names": package.names}).items() for path in paths]

    def may_mention(self, name: str) -> bool:
        if not name.isascii() or any(name.lower() in path.lower() for _, path in self.references()):
            return True
        data = self._state.data.lower()
        return any(name.lower().encode(encoding) in data for encoding in ("ascii", "utf-16-le"))

    def enum_entries(self, enum: str) -> list[str]:
        mapped = self._state.untagged.mappings.entries_of(enum).values() if self._state.untagged else ()
        named = (name for name in self.file.names if name.startswith(f"{enum}::"))
        return [*(f"{enum}::{entry}" for entry in mapped), *named]

    def take_origin(self, other: Self) -> None:
        share_origin(self.file, other.file)

    def content(self) -> object:
        return self.file.to_files()

    def copy(self) -> Self:
        return type(self)(PackageFile(self._state.reopened(self.file.to_files())))

    def as_written(self) -> Self:
        return type(self)(PackageFile(self._state.as_written()))

    def areas(self, kind: Kind[Any], value: Any) -> list[Area]:
        if type(kind) is PackageKind:
            linker = self._state.linker
            return [Area("header", self._state.data[: linker.summary["header_size"]]), Area("bulk data", linker.after)]
        if type(value) is Export:
            body, parts = state_of(value).body(), {"prefix": "prefix", "members": "middle", "class data": "tail"}
            return [Area(name, getattr(body, part), partial(setattr, body, part)) for name, part in parts.items()]
        return []

    def compared_areas(self, kind: Kind[Any], value: Any) -> list[Area]:
        if type(kind) is PackageKind:
            linker, versions = self._state.linker, self._state.versions
            sections = b"".join(data for name, data in linker.sections.items() if name not in _FOLLOWING_THE_VALUES)
            numbers = f"UE4 {versions.ue4}, UE5 {versions.ue5}"
            return [Area("versions", numbers), Area("header", sections), Area("bulk data", linker.after)]
        areas = self.areas(kind, value)
        return areas and [*areas[:-1], Area("class data", _without_offsets(state_of(value)))]

    def tables(self) -> list[Node]:
        return [self.root().find([IMPORTS])]

    def size_of(self, node: Node) -> int | None:
        if type(node.value) is Export:
            return len(state_of(node.value).raw)
        return len(self._state.data) if type(node.kind) is PackageKind else None

    def overhead(self, node: Node) -> Overhead:
        if type(node.kind) is PackageKind:
            return Overhead("header, tables and bulk data", skipped=(EXPORTS,))
        if node.steps.endswith((".$rows", ".$entries")):  # These maps have no count of removed keys.
            return Overhead(unstored=4)
        return Overhead("class data and end mark") if type(node.value) is Export else Overhead()

    def objects(self) -> Iterator[tuple[str, Bag, Bag]]:
        for export in self._state.exports:
            if isinstance(body := export.try_decoding(), ExportBody):
                yield export.class_path, body.properties, body.data


def _without_offsets(export: ExportState) -> bytes:
    tail = export.body().tail
    try:
        pointers = export.package.pointers.pointers_in(export.entry, tail)
    except EncodeError:
        return tail
    return masked(tail, ((at, struct.calcsize(layout)) for at, layout, _ in pointers))
