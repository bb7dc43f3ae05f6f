"""Export: one object in a package. It is decoded when it is first touched, and copied as it is if it never was."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from archives.errors import DecodeError, Error, quote, steps_of
from archives.io.files import naming
from structops.core.bag import Bag, append_tagged, tagged_values
from structops.core.node import Node
from structops.core.paths import PathError, Step, parse_path
from structops.kinds.maps import Map
from structops.packages import typed
from structops.packages.export_body import DEFAULTS, ENTRIES, ROWS, BodyReader, ExportBody, kind_of_bag
from structops.packages.linker.summary import Entry
from structops.packages.struct_fields import StructHead, StructMember
from structops.redirects import Redirects
from structops.reflection.session import Change

if TYPE_CHECKING:
    from structops.packages.package import PackageFile

T = TypeVar("T")
_CLASS_DEFAULT = 0x10


class Export:
    """An object in a package. `export["Name"]` is `export.properties["Name"]`."""

    def __init__(self, package: PackageFile, index: int, body: memoryview) -> None:
        self._package = package
        self._body = body
        self._decoded: ExportBody | DecodeError | None = None
        # The objects that its properties referred to when they were read.
        self._references: set[int] = set()
        self.index = index

    @property
    def name(self) -> str:
        """Its own name, without those of its outers."""
        return self._package._tables.name_of(self.index + 1)

    @property
    def path(self) -> str:
        """The text that a reference to it holds."""
        return self._package._tables.paths[self.index + 1]

    @property
    def class_path(self) -> str:
        """Its class, such as `/Script/Engine.DataTable`."""
        index = self._entry["class"]
        return self._package._tables.paths[index] if index else "/Script/CoreUObject.Class"

    @property
    def class_name(self) -> str:
        """The last part of `class_path`."""
        return self._package._tables.name_of(self._entry["class"]) if self._entry["class"] else "Class"

    @property
    def is_class_default(self) -> bool:
        """Whether it is a class default object."""
        return bool(self._entry["flags"] & _CLASS_DEFAULT)

    @property
    def properties(self) -> Bag:
        """What differs from its archetype. Raises the DecodeError if they cannot be read."""
        return self._contents().properties

    @property
    def rows(self) -> Map:
        """A DataTable's rows, by name."""
        rows: Map = self._data(ROWS, "a DataTable")
        return rows

    @property
    def entries(self) -> Map:
        """A user-defined enum's numbers, by name."""
        entries: Map = self._data(ENTRIES, "a user-defined enum")
        return entries

    @property
    def defaults(self) -> Bag:
        """A user-defined struct's default value."""
        defaults: Bag = self._data(DEFAULTS, "a user-defined struct with defaults")
        return defaults

    @property
    def members(self) -> list[StructMember]:
        """What a user-defined struct or a Blueprint class declares, from UE 4.25 on."""
        with naming(self._package._file):
            return [StructMember(name, str(type_name), dim) for name, dim, type_name in self._struct_head().members]

    @property
    def archetype(self) -> Export | None:
        """The export that it is a delta against, if that is in this package."""
        exports, entry = self._package.exports, self._entry
        if entry.get("template"):
            return exports[entry["template"] - 1] if entry["template"] > 0 else None
        owner = exports[entry["outer"] - 1] if entry["outer"] > 0 else None
        model = owner.archetype if owner and not self.is_class_default else None
        for other in exports if model else ():
            if model and other._entry["outer"] == model.index + 1 and other.name == self.name:
                return other
        cls = entry["class"]
        if self.is_class_default:
            cls = exports[cls - 1]._entry["super"] if cls > 0 else 0
        return next((one for one in exports if cls > 0 and one.is_class_default and one._entry["class"] == cls), None)

    def resolve(self, path: str) -> Any:
        """The value at a path; or if that is left out, its archetype's, and so on. A struct comes merged, as a copy."""
        with naming(self._package._file):
            return self._resolved(parse_path(path)).value

    def load(
        self,
        cls: type[T],
        *,
        row: str | None = None,
        redirects: Redirects | None = None,
        lenient: bool = False,
        report: list[Change] | None = None,
    ) -> T:
        """The properties, or a table's `row`, as a declared class. The other keywords are those of `load_game`."""
        with naming(self._package._file):
            loaded: T = typed.load(self, cls, row, redirects=redirects, lenient=lenient, report=report)
        return loaded

    def store(self, value: object, *, row: str | None = None) -> None:
        """Replace the properties, or add or replace a `row`, with those of a declared object or struct."""
        with naming(self._package._file):
            typed.store(self, value, row)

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

    @property
    def _entry(self) -> Entry:
        return self._package._tables.exports[self.index]

    def _reader(self) -> BodyReader:
        package, start = self._package, self._entry["offset"]
        ar = package._reader(start, start + len(self._body))
        return BodyReader(ar, package._catalog, is_cooked=package.is_cooked, is_default=self.is_class_default)

    def _try_decoding(self) -> ExportBody | DecodeError:
        if self._decoded is None:
            self._package._require_mappings()
            self._decoded = DecodeError("this export is needed to read itself", offset=self._entry["offset"])
            self._package._map_own_types(self)
            policies = self._package._versions.policies
            policies.objects_used = {}
            try:
                script = self._entry.get("script_start", 0), self._entry.get("script_end", 0)
                self._decoded = self._reader().read(self.class_name, self.path, *script)
            except DecodeError as error:
                self._decoded = error.with_traceback(None)
            self._references = set(policies.objects_used)
        return self._decoded

    def _contents(self) -> ExportBody:
        decoded = self._try_decoding()
        if isinstance(decoded, DecodeError):
            raise self._located(decoded)
        return decoded

    def _located(self, fault: Error) -> DecodeError:
        error = DecodeError(fault.cause, offset=fault.offset, hint=fault.hint).within(self._step + steps_of(fault))
        error.file = self._package._file
        return error

    @property
    def _step(self) -> str:
        return f".$exports[{quote(self._package._labels[self.index])}]"

    def _data(self, name: str, what: str) -> Any:
        contents = self._contents()
        if contents.data_fault:
            raise self._located(contents.data_fault)
        if name not in contents.data:
            raise PathError(f"{self.name} is a {self.class_name}, not {what}")
        return contents.data[name]

    def _struct_head(self) -> StructHead:
        try:
            return self._reader().read_struct_head(self._contents())
        except DecodeError as error:
            raise self._located(
                DecodeError(f"it has no list of members: {error.cause}", offset=self._entry["offset"])
            ) from None

    def _lineage(self) -> list[Export]:
        found = [self]
        while (following := found[-1].archetype) and following not in found:
            found.append(following)
        return found

    def _resolved(self, steps: list[Step]) -> Node:
        merged = self.properties.copy()
        for archetype in self._lineage()[1:]:
            _fill_in(merged, archetype.properties)
        try:
            return Node(kind_of_bag(merged), merged).find(steps)
        except PathError as error:
            error.hint = "; or ".join(filter(None, [error.hint, "its default is not in this package"]))
            raise


def _fill_in(bag: Bag, defaults: Bag) -> None:
    """A nested struct is a delta too. Any other value is whole."""
    own = {(tag.name.lower(), tag.slot): value for tag, value in tagged_values(bag)}
    for tag, value in tagged_values(defaults.copy()):
        mine = own.get((tag.name.lower(), tag.slot))
        if (tag.name.lower(), tag.slot) not in own:
            append_tagged(bag, tag, value)
        elif isinstance(mine, Bag) and isinstance(value, Bag):
            _fill_in(mine, value)
