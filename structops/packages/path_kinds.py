"""Paths in a package: `$exports["Name"].Property`, and below an export `$rows`, `$entries` and `$defaults`.

A path that does not start with `$exports` is in the main export.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from archives.errors import DecodeError, quote
from structops.core.bag import tagged_values
from structops.core.kind import Child, Kind, Maker
from structops.core.opaque import Opaque
from structops.core.paths import Entry, PathError, Step
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput, sized_to_json
from structops.core.virtual_kind import VirtualKind
from structops.packages.export_body import DEFAULTS, ENTRIES, ROWS, kind_of_bag

if TYPE_CHECKING:
    from structops.packages.export import Export
    from structops.packages.package import PackageFile

EXPORTS = "$exports"
_DATA = {"$rows": (ROWS, "a DataTable"), "$entries": (ENTRIES, "an enum"), "$defaults": (DEFAULTS, "a struct")}


class ExportKind(VirtualKind):
    @classmethod
    def node_of(cls, export: Export) -> tuple[Kind[Any], Any]:
        """An export that cannot be decoded shows as its bytes."""
        kind, decoded = cls(TypeName(export.class_name), export._package._catalog.unhinted), export._try_decoding()
        if isinstance(decoded, DecodeError):
            reason = f"{decoded.path}: {decoded.cause}" if decoded.path else decoded.cause
            return kind, Opaque(bytes(export._body), reason, decoded.offset)
        return kind, export

    def children(self, value: Export) -> Iterator[Child]:
        contents = value._contents()
        yield from kind_of_bag(contents.properties).children(contents.properties)
        for tag, item in tagged_values(contents.data):
            yield f".${tag.name.lower()}", tag.kind, item

    def bag_in(self, value: Export) -> Any:
        return value.properties

    def child(self, value: Export, step: Step) -> tuple[Kind[Any], Any]:
        if step in _DATA:
            value._data(*_DATA[step])
        bag, step = _owner(value, step)
        return kind_of_bag(bag).child(bag, step)

    def put(self, value: Export, step: Step, child: Any) -> None:
        bag, step = _owner(value, step)
        kind_of_bag(bag).put(bag, step, child)

    def insert(self, value: Export, step: Step, make: Maker, type_name: TypeName | None) -> None:
        kind_of_bag(value.properties).insert(value.properties, step, make, type_name)

    def remove(self, value: Export, step: Step) -> None:
        kind_of_bag(value.properties).remove(value.properties, step)

    def to_json(self, value: Export, out: JsonOutput) -> object:
        contents = value._contents()
        members: Any = kind_of_bag(contents.properties).to_json(contents.properties, out)
        return members | {
            f"${tag.name.lower()}": tag.kind.to_json(item, out) for tag, item in tagged_values(contents.data)
        }


def _owner(export: Export, step: Step) -> tuple[Any, Step]:
    return (export._contents().data, _DATA[step][0]) if step in _DATA else (export.properties, step)


class ExportsKind(VirtualKind):
    def children(self, value: PackageFile) -> Iterator[Child]:
        for label, export in zip(value._labels, value.exports, strict=True):
            yield f"[{quote(label)}]", *ExportKind.node_of(export)

    def child(self, value: PackageFile, step: Step) -> tuple[Kind[Any], Any]:
        return ExportKind.node_of(value.export(step.position if isinstance(step, Entry) else step))

    def to_json(self, value: PackageFile, out: JsonOutput) -> object:
        nodes = zip(value._labels, map(ExportKind.node_of, value.exports), strict=True)
        return {label: sized_to_json(kind, export, out) for label, (kind, export) in nodes}


class PackageKind(VirtualKind):
    def children(self, value: PackageFile) -> Iterator[Child]:
        yield f".{EXPORTS}", *self.child(value, EXPORTS)

    def child(self, value: PackageFile, step: Step) -> tuple[Kind[Any], Any]:
        if step == EXPORTS:
            return ExportsKind(TypeName("Exports"), self.site), value
        try:
            return self._main(value).child(value.export(), step)
        except PathError as error:
            if len(value.exports) > 1:
                error.cause += f" in {value.export().name}, the main export of {len(value.exports)}"
            raise

    def put(self, value: PackageFile, step: Step, child: Any) -> None:
        if step != EXPORTS:
            self._main(value).put(value.export(), step, child)

    def insert(self, value: PackageFile, step: Step, make: Maker, type_name: TypeName | None) -> None:
        self._main(value).insert(value.export(), step, make, type_name)

    def remove(self, value: PackageFile, step: Step) -> None:
        self._main(value).remove(value.export(), step)

    def bag_in(self, value: PackageFile) -> Any:
        return value.export().properties

    def _main(self, package: PackageFile) -> ExportKind:
        return ExportKind(TypeName(package.export().class_name), self.site)
