"""Paths in a package: `$exports["Name"].Property`, and below an export `$rows`, `$entries` and `$defaults`.

A path that does not start with `$exports` is in the main export.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from archives.errors import DecodeError, EncodeError, quote, suggest
from structops.core.bag import Bag, tagged_values
from structops.core.kind import Child, Kind, Maker
from structops.core.opaque import Opaque
from structops.core.paths import EXPORTS, Entry, PathError, Step
from structops.core.tagged_struct import kind_of_bag
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.core.virtual_kind import VirtualKind
from structops.packages.export_body import DEFAULTS, ENTRIES, ROWS
from structops.packages.state import state_of

if TYPE_CHECKING:
    from structops.packages.export import Export
    from structops.packages.package import PackageFile

IMPORTS = "$imports"
_DATA = {
    "$rows": (ROWS, "a DataTable"),
    "$entries": (ENTRIES, "an enum or a StringTable"),
    "$defaults": (DEFAULTS, "a struct"),
}


class ExportKind(VirtualKind):
    @classmethod
    def node_of(cls, export: Export) -> tuple[Kind[Any], Any]:
        """An export that cannot be decoded shows as its bytes."""
        state = state_of(export)
        kind, decoded = cls(TypeName(export.class_name), state.package.catalog.unhinted), state.try_decoding()
        if isinstance(decoded, DecodeError):
            reason = f"{decoded.path}: {decoded.cause}" if decoded.path else decoded.cause
            return kind, Opaque(bytes(state.raw), reason, decoded.offset)
        return kind, export

    def children(self, value: Export) -> Iterator[Child]:
        yield from kind_of_bag(value.properties).children(value.properties)
        yield from self.class_data(value)

    def split(self, value: Export) -> tuple[Bag, list[Child]]:
        return value.properties, self.class_data(value)

    def class_of(self, value: Export) -> str:
        return value.class_path

    def class_data(self, value: Export) -> list[Child]:
        """The children that are not properties."""
        return [(f".${tag.name.lower()}", tag.kind, item) for tag, item in tagged_values(state_of(value).body().data)]

    def bag_in(self, value: Export) -> Any:
        return value.properties

    def child(self, value: Export, step: Step) -> tuple[Kind[Any], Any]:
        if step in _DATA:
            state_of(value).class_data(*_DATA[step])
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
        members: Any = kind_of_bag(value.properties).to_json(value.properties, out)
        return members | {step[1:]: kind.to_json(item, out) for step, kind, item in self.class_data(value)}


def _owner(export: Export, step: Step) -> tuple[Any, Step]:
    return (state_of(export).body().data, _DATA[step][0]) if step in _DATA else (export.properties, step)


class ExportsKind(VirtualKind):
    fixed_parts = "export"

    def children(self, value: PackageFile) -> Iterator[Child]:
        for step, export in zip(self.child_steps(value), value.exports, strict=True):
            yield step, *ExportKind.node_of(export)

    def child_steps(self, value: PackageFile) -> list[str]:
        return [f"[{quote(label)}]" for label in state_of(value).labels]

    def child(self, value: PackageFile, step: Step) -> tuple[Kind[Any], Any]:
        return ExportKind.node_of(value.export(step.position if isinstance(step, Entry) else step))

    def put(self, value: PackageFile, step: Step, child: Any) -> None:
        """An export is edited in place, unless it cannot be decoded. Then it is only bytes, which can be replaced."""
        if isinstance(child, Opaque):
            export = state_of(value).export(step.position if isinstance(step, Entry) else step)
            if not isinstance(export.try_decoding(), DecodeError):
                raise EncodeError("a whole export cannot be set", hint="set the values inside it")
            export.raw = memoryview(child.data)

    def insert(self, value: PackageFile, step: Step, make: Maker, type_name: TypeName | None) -> None:
        """The step is the new export's name, after its outer's if it has one, and the value is its class."""
        if not isinstance(step, str):
            raise EncodeError("a new export needs a name", hint='write $exports["Name"]=/Script/Module.Class')
        outer, _, name = re.sub(r":(?=[^.:]*$)", ".", step).rpartition(".")
        value.add_export(name, make(self.site.plain("StrProperty")), outer=outer or None)

    def remove(self, value: PackageFile, step: Step) -> None:
        value.remove_export(step.position if isinstance(step, Entry) else step)


class ImportsKind(VirtualKind):
    """Each import's class, by its path. A Zen package stores none."""

    def children(self, value: PackageFile) -> Iterator[Child]:
        kind = self.site.plain("StrProperty")
        for one in () if state_of(value).is_zen else value.imports:
            yield f"[{quote(one.path)}]", kind, one.class_path

    def child(self, value: PackageFile, step: Step) -> tuple[Kind[Any], Any]:
        return self.site.plain("StrProperty"), state_of(value).tables.class_of(self._index(value, step))

    def put(self, value: PackageFile, step: Step, child: Any) -> None:
        state_of(value).tables.set_class(self._index(value, step), child)

    def _index(self, package: PackageFile, step: Step) -> int:
        state = state_of(package)
        if state.is_zen:
            raise EncodeError("a Zen package does not store its imports' classes")
        if (index := state.tables.find_object(str(step)) or 0) >= 0:
            paths = (one.path for one in package.imports)
            raise PathError(f"there is no import {quote(str(step))}", hint=suggest(str(step), paths))
        return index


class PackageKind(VirtualKind):
    def children(self, value: PackageFile) -> Iterator[Child]:
        yield f".{EXPORTS}", *self.child(value, EXPORTS)

    def child(self, value: PackageFile, step: Step) -> tuple[Kind[Any], Any]:
        if step == EXPORTS:
            return ExportsKind(TypeName("Exports"), self.site), value
        if step == IMPORTS:  # It is not among the children, since it holds none of the package's values.
            return ImportsKind(TypeName("Imports"), self.site), value
        try:
            return self._main(value).child(value.export(), step)
        except PathError as error:
            if len(value.exports) > 1:
                error.cause += f" in {value.export().name}, the main export of {len(value.exports)}"
            raise

    def put(self, value: PackageFile, step: Step, child: Any) -> None:
        if step not in (EXPORTS, IMPORTS):
            self._main(value).put(value.export(), step, child)

    def insert(self, value: PackageFile, step: Step, make: Maker, type_name: TypeName | None) -> None:
        self._main(value).insert(value.export(), step, make, type_name)

    def remove(self, value: PackageFile, step: Step) -> None:
        self._main(value).remove(value.export(), step)

    def bag_in(self, value: PackageFile) -> Any:
        return value.export().properties

    def _main(self, package: PackageFile) -> ExportKind:
        return ExportKind(TypeName(package.export().class_name), self.site)
