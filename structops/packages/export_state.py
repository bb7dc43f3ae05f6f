"""What an Export holds and does behind its public members."""

from __future__ import annotations

import contextlib
from functools import cached_property
from typing import TYPE_CHECKING, Any

from archives.errors import DecodeError, Error, quote, steps_of
from archives.memory import Reader
from structops.core.bag import Bag, append_tagged, tagged_values
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.paths import PathError, Step
from structops.core.tagged_struct import kind_of_bag
from structops.packages.export_body import NO_GUID, BodyReader, ExportBody
from structops.packages.lineage import Lineage
from structops.packages.linker.summary import CLASS_DEFAULT, Entry
from structops.packages.linker.tables import Tables
from structops.packages.struct_fields import StructHead

if TYPE_CHECKING:
    from structops.packages.state import PackageState


class ListedExport:
    """What the export table says of an object, which needs no decoding."""

    @property
    def _tables(self) -> Tables:
        raise NotImplementedError

    @property
    def index(self) -> int:
        """Its position in the export table."""
        raise NotImplementedError

    @property
    def name(self) -> str:
        """Its own name, without those of its outers."""
        return self._tables.name_of(self.index + 1)

    @property
    def path(self) -> str:
        """The text that a reference to it holds."""
        return self._tables.paths[self.index + 1]

    @property
    def class_path(self) -> str:
        """Its class, such as `/Script/Engine.DataTable`."""
        return self._tables.class_of(self.index + 1)

    @property
    def class_name(self) -> str:
        """The last part of `class_path`."""
        index = self._tables.exports[self.index]["class"]
        return self._tables.name_of(index) if index else "Class"

    @property
    def is_class_default(self) -> bool:
        """Whether it is a class default object."""
        return bool(self._tables.exports[self.index]["flags"] & CLASS_DEFAULT)


class ExportState(ListedExport):
    index = 0

    def __init__(self, package: PackageState, index: int, raw: memoryview) -> None:
        self.package, self.index, self.raw = package, index, raw
        self.decoded: ExportBody | DecodeError | None = None
        # The objects that its properties referred to when they were read.
        self.references: set[int] = set()
        # Whether it has been added since the package was read.
        self.is_new = False

    @property
    def _tables(self) -> Tables:
        return self.package.tables

    @property
    def archetype(self) -> ExportState | None:
        exports, entry = self.package.exports, self.entry
        if entry.get("template"):
            return exports[entry["template"] - 1] if entry["template"] > 0 else None
        owner = exports[entry["outer"] - 1] if entry["outer"] > 0 else None
        model = owner.archetype if owner and not self.is_class_default else None
        for other in exports if model else ():
            if model and other.entry["outer"] == model.index + 1 and other.name == self.name:
                return other
        cls = entry["class"]
        if self.is_class_default:
            cls = exports[cls - 1].entry["super"] if cls > 0 else 0
        return next((one for one in exports if cls > 0 and one.is_class_default and one.entry["class"] == cls), None)

    @property
    def destination(self) -> str | None:
        """Where an ObjectRedirector leads: the reference that ends its bytes."""
        index = int.from_bytes(self.raw[-4:], "little", signed=True)
        return self.package.tables.paths.get(index) if index else None

    @property
    def entry(self) -> Entry:
        return self.package.tables.exports[self.index]

    def _body_reader(self, ar: Reader | None = None) -> BodyReader:
        package, start = self.package, self.entry["offset"]
        ar = ar or package.reader(start, start + len(self.raw))
        return BodyReader(ar, package.catalog, is_cooked=package.linker.is_cooked, is_default=self.is_class_default)

    def read_body(self, ar: Reader | None = None, script_end: int = 0) -> ExportBody:
        """From the file, unless other bytes are given."""
        entry = self.entry
        start, end = entry.get("script_start", 0), entry.get("script_end", 0)
        return self._body_reader(ar).read(self.class_name, self.path, start, end and (script_end or end))

    @cached_property
    def as_read(self) -> ExportBody | None:
        """Its values before any edit. None if it has no such bytes, or they cannot be decoded."""
        with contextlib.suppress(DecodeError):
            return self.read_body() if self.package.data else None
        return None

    def decoded_size(self) -> int:
        """How many of its first bytes are surely values. An opaque one might hold anything."""
        body = self.as_read if self.package.linker.is_tagged or self.package.untagged else None
        is_known = body is not None and not any(type(node.value) is Opaque for node in body.walk())
        return len(self.raw) - len(body.tail) if body and is_known else 0

    def undecoded(self) -> list[bytes]:
        """The pieces in which it may name things by their numbers."""
        if not isinstance(body := self.try_decoding(), ExportBody):
            return [bytes(self.raw)]
        rest = [(body.middle + body.tail).removeprefix(NO_GUID)]
        return rest + [node.value.data for node in body.walk() if type(node.value) is Opaque]

    def try_decoding(self) -> ExportBody | DecodeError:
        if self.decoded is None:
            self.package.require_mappings()
            self.decoded = DecodeError(
                "this export cannot be read, because reading it depends on itself", offset=self.entry["offset"]
            )
            self.package.map_blueprint_types(self)
            policies = self.package.policies
            policies.objects_used = {}
            try:
                self.decoded = self.read_body()
            except DecodeError as error:
                self.decoded = error.with_traceback(None)
            self.references = set(policies.objects_used)
        return self.decoded

    def body(self) -> ExportBody:
        decoded = self.try_decoding()
        if isinstance(decoded, DecodeError):
            raise self.located(decoded)
        return decoded

    def located(self, fault: Error) -> DecodeError:
        error = DecodeError(fault.cause, offset=fault.offset, hint=fault.hint).within(self.step + steps_of(fault))
        error.file = self.package.file
        return error

    @property
    def step(self) -> str:
        return f".$exports[{quote(self.package.labels[self.index])}]"

    def class_data(self, name: str, what: str) -> Any:
        body = self.body()
        if body.data_fault:
            raise self.located(body.data_fault)
        if name not in body.data:
            raise PathError(f"{self.name} is a {self.class_name}, not {what}")
        return body.data[name]

    def struct_head(self) -> StructHead:
        try:
            return self._body_reader().read_struct_head(self.body())
        except DecodeError as error:
            raise self.located(
                DecodeError(f"it has no list of members: {error.cause}", offset=self.entry["offset"])
            ) from None

    def resolved(self, steps: list[Step]) -> Node:
        merged = self.body().properties.copy()
        archetypes, missing = Lineage().archetypes(self)
        for archetype in archetypes:
            _fill_in(merged, archetype.body().properties)
        try:
            return Node(kind_of_bag(merged), merged).find(steps)
        except PathError as error:
            where = f"; it inherits from {missing}, which was not found" if missing else ""
            error.hint = "; or ".join(filter(None, [error.hint, f"its default is not in this package{where}"]))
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
