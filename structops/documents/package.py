"""A package as a Document."""

import warnings
from pathlib import Path
from typing import BinaryIO

from archives.io.files import FilePath
from structops.core.node import Node
from structops.core.opaque import Problem
from structops.core.path_access import root_node
from structops.core.paths import Step
from structops.documents.base import Document, InfoLine, VerifyResult, counted, first_difference
from structops.packages.export import Export
from structops.packages.export_body import ExportBody, class_bytes
from structops.packages.json_format import package_to_json
from structops.packages.linker.files import uexp_beside
from structops.packages.linker.validate import HASH_FAULT
from structops.packages.package import PackageFile
from structops.packages.path_kinds import EXPORTS

_MORE_THAN_A_TRAILER = 64


class PackageDocument(Document):
    def __init__(self, package: PackageFile) -> None:
        self.package = package

    @property
    def title(self) -> str:
        return self.package.name

    def root(self) -> Node:
        return root_node(self.package)

    def facts(self) -> list[InfoLine]:
        package, container, versions = self.package, self.package._container, self.package._versions
        form = "cooked package, " if package.is_cooked else "editor package, "
        form += "tagged" if container.is_tagged else "unversioned"
        flags = {
            "kind": "package",
            "cooked": package.is_cooked,
            "tagged": container.is_tagged,
            "uexp": container.has_uexp,
        }
        engine = container.engine or (str(versions.engine) if versions.engine.major else None)
        numbers = f"UE4 {versions.ue4}" + (f", UE5 {versions.ue5}" if versions.ue5 else "")
        counts = {"names": len(package.names), "imports": len(package.imports), "exports": len(package.exports)}
        listed = [
            {"name": label, "class": one.class_path}
            for label, one in zip(package._labels, package.exports, strict=True)
        ]
        facts = [
            InfoLine("Kind", f"{form} properties{', with a .uexp' * container.has_uexp}", flags),
            InfoLine("Name", package.name or "not stated", {"name": package.name or None}),
            InfoLine("Engine", (engine or "not stated") + " (given)" * bool(container.engine), {"engine": engine}),
            InfoLine("Versions", numbers, {"ue4_version": versions.ue4, "ue5_version": versions.ue5}),
            InfoLine("Size", counted(len(package._data), "byte"), {"bytes": len(package._data)}),
            InfoLine(
                "Tables",
                ", ".join(counted(count, name[:-1]) for name, count in counts.items()),
                counts | {"exports": listed},
            ),
        ]
        if package.exports:
            main = package.export()
            facts.append(
                InfoLine("Main export", f"{main.index}: {main.class_name} {main.name}", {"main_export": main.index})
            )
        decoded = [export._try_decoding() for export in package.exports]
        kept = sum(class_bytes(contents) for contents in decoded if isinstance(contents, ExportBody))
        return [*facts, InfoLine("Class data", f"{counted(kept, 'byte')}, kept as they are", {"class_bytes": kept})]

    def problems(self) -> list[Problem]:
        return self.package.problems

    def verify(self) -> VerifyResult:
        package = self.package
        for export in package.exports:
            export._try_decoding()
        if not package._container.is_tagged and (problems := package.problems):
            hint = "if the file is whole, check that the mappings and --engine are those of this build of the game"
            warnings.warn(f"{problems[0].path}: {problems[0].reason}; {hint}", stacklevel=2)
        faults, (uasset, uexp) = package._faults(package._original()), package.to_files()
        # No real file has shown what the hash covers where there is bulk data too.
        may_differ = (
            len(package._container.after) > _MORE_THAN_A_TRAILER
            or package._container.summary.get("data_resource_offset", 0) > 0
        )
        faults = [fault for fault in faults if fault != HASH_FAULT or not may_differ]
        return VerifyResult(first_difference(package._data, uasset + (uexp or b"")), faults)

    def to_json(self) -> str:
        return package_to_json(self.package)

    def write(self, target: FilePath | BinaryIO, *, backup: bool) -> list[Path]:
        return self.package.write(target, backup=backup)

    def encoded(self, path: Path) -> dict[Path, bytes]:
        uasset, uexp = self.package._sealed()
        return {path: uasset} | ({} if uexp is None else {uexp_beside(path): uexp})

    def resolved(self, steps: list[Step]) -> Node:
        is_named = steps[:1] == [EXPORTS] and len(steps) > 1
        export = self.root().find(steps[:2]).value if is_named else self.package.export()
        rest = steps[2:] if is_named else steps
        is_property = isinstance(export, Export) and not str(next(iter(rest), "")).startswith("$")
        return export._resolved(rest) if is_property else self.root().find(steps)

    def selection(self, export: str | None, row: str | None) -> list[Step]:
        steps: list[Step] = []
        if export is not None:
            package = self.package
            is_index = export.isdecimal() and export not in package._by_label
            steps += [EXPORTS, package._labels[package.export(int(export) if is_index else export).index]]
        return steps if row is None else [*steps, "$rows", row]
