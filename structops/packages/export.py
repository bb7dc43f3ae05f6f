"""Export: one object in a package. It is decoded when it is first touched, and copied as it is if it never was."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from archives.io.files import naming
from structops.core.bag import Bag
from structops.core.paths import parse_path
from structops.kinds.maps import Map
from structops.packages import typed
from structops.packages.export_body import DEFAULTS, ENTRIES, ROWS
from structops.packages.export_state import ExportState, ListedExport
from structops.packages.linker.tables import Tables
from structops.packages.state import state_of
from structops.packages.struct_fields import StructMember
from structops.redirects import Redirects
from structops.reflection.session import Change

if TYPE_CHECKING:
    from structops.packages.package import PackageFile

T = TypeVar("T")


class Export(ListedExport):
    """An object in a package. `export["Name"]` is `export.properties["Name"]`."""

    def __init__(self, package: PackageFile, state: ExportState) -> None:
        self._package, self._state = package, state

    @property
    def _tables(self) -> Tables:
        return self._state.package.tables

    @property
    def index(self) -> int:
        """Its position in the export table."""
        return self._state.index

    @property
    def properties(self) -> Bag:
        """What differs from its archetype. Raises the DecodeError if they cannot be read."""
        return self._state.body().properties

    @property
    def rows(self) -> Map:
        """A DataTable's rows, by name."""
        rows: Map = self._state.class_data(ROWS, "a DataTable")
        return rows

    @property
    def entries(self) -> Map:
        """A user-defined enum's numbers by name, or a StringTable's texts by key."""
        entries: Map = self._state.class_data(ENTRIES, "a user-defined enum or a StringTable")
        return entries

    @property
    def defaults(self) -> Bag:
        """A user-defined struct's default value."""
        defaults: Bag = self._state.class_data(DEFAULTS, "a user-defined struct with defaults")
        return defaults

    @property
    def members(self) -> list[StructMember]:
        """What a user-defined struct or a Blueprint class declares, from UE 4.25 on."""
        with naming(self._state.package.file):
            return [
                StructMember(name, str(type_name), dim) for name, dim, type_name in self._state.struct_head().members
            ]

    @property
    def archetype(self) -> Export | None:
        """The export that it is a delta against, if that is in this package."""
        found = self._state.archetype if self._state.package is state_of(self._package) else None
        return None if found is None else self._package.exports[found.index]

    def resolve(self, path: str) -> Any:
        """The value at a path; or if that is left out, its archetype's, and so on. A struct comes merged, as a copy."""
        with naming(self._state.package.file):
            return self._state.resolved(parse_path(path)).value

    def load(
        self,
        cls: type[T],
        *,
        row: str | None = None,
        redirects: Redirects | None = None,
        lenient: bool = False,
        report: list[Change] | None = None,
    ) -> T:
        """The properties, or a table's `row`, as a declared class. The other keywords are those of `load_game`.

        It warns if the export is not known to be a `cls`, or inherits from a package that is not found near its own.
        """
        with naming(self._state.package.file):
            loaded: T = typed.load(self._state, cls, row, redirects, lenient, report)
        return loaded

    def store(self, value: object, *, row: str | None = None) -> None:
        """Replace the properties, or add or replace a `row`, with those of a declared object or struct."""
        with naming(self._state.package.file):
            typed.store(self._state, value, row)

    def __getitem__(self, name: str) -> Any:
        return self.properties[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.properties[name] = value

    def __contains__(self, name: object) -> bool:
        return name in self.properties

    def __iter__(self) -> Iterator[str]:
        return iter(self.properties)

    def __repr__(self) -> str:
        return f"<Export {self.index}: {self.class_name} {self.name}>"
