"""One export's bytes: its properties, what a table, an enum or a struct has after them, and the rest as it is."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

from archives.errors import DecodeError, EncodeError, Error, quote, within
from archives.memory import Reader, Writer
from structops.core.bag import Bag, make_bag, shape_of, stored_values, tagged_values
from structops.core.catalog import Catalog
from structops.core.frozen import freeze
from structops.core.node import Node
from structops.core.shape import Shape
from structops.core.tagged_struct import kind_of_bag
from structops.core.tags.format import CONTROL_HAS_OPERATION, TagFields, read_tag
from structops.core.type_name import TypeName, struct_type
from structops.kinds.containers import keep_repeats
from structops.kinds.maps import Map, MapKind
from structops.kinds.references import SoftObjectKind
from structops.kinds.strings import fold_case
from structops.packages.linker.writer import Body
from structops.packages.struct_fields import StructHead, read_struct_head
from structops.packages.unversioned.properties import MappedCatalog

DATA = "$export"
ROWS, ENTRIES, DEFAULTS = "Rows", "Entries", "Defaults"
NO_GUID = bytes(4)
# Their Serialize does not call UObject's.
_WITHOUT_PROPERTIES = ("Class", "RigHierarchy", "RigVM")
_STRING_TABLE = TypeName.parse("MapProperty(StrProperty, StrProperty)")
# By the bytes that an entry takes. Values have 64 bits from UE 4.15 on, and at first they were only positions.
_ENUM_ENTRIES = {
    16: TypeName.parse("MapProperty(NameProperty, Int64Property)"),
    9: TypeName.parse("MapProperty(NameProperty, ByteProperty)"),
    8: TypeName.parse("ArrayProperty(NameProperty)"),
}
_FIRST_WITH_ENUM_FORM = 390


@dataclasses.dataclass
class ExportBody:
    # An import record's JSON, the control byte, or empty fragments.
    prefix: bytes
    properties: Bag
    # The object's GUID flag, and a struct's members or a string table's namespace.
    middle: bytes
    # At most one of Rows, Entries and Defaults.
    data: Bag
    tail: bytes
    data_fault: DecodeError | None = None
    # A damaged file's rows that differ only in case are written back. An edit cannot add any.
    had_twins: bool = False
    # Where the properties ended, if the export table says otherwise. It is left so until they change in size.
    unlisted_end: int | None = None
    # If not, the whole export is in `tail`.
    has_properties: bool = True

    def walk(self) -> Iterator[Node]:
        """Every value in it, with the keys of its maps."""
        pending = [Node(kind_of_bag(bag), bag) for bag in (self.data, self.properties)]
        while pending:
            yield (node := pending.pop())
            if isinstance(node.value, Map) and isinstance(node.kind, MapKind):
                pending += [Node(node.kind.key, key, f"{node.steps}.key") for key in node.value]
            pending += node.children() or () if not isinstance(node.value, bytes | bytearray) else ()

    def encode(self, ar: Writer) -> Body:
        if not self.has_properties:
            if self.properties:
                raise EncodeError("an object of this class stores no properties")
            return Body(b"", self.tail)
        if isinstance(ar.untagged, MappedCatalog) and self.data.get(ROWS):
            self._check_row_struct(ar.untagged)
        ar.buffer += self.prefix
        kind_of_bag(self.properties).write(ar, self.properties)
        script_end = ar.tell()
        ar.buffer += self.middle
        for tag, value in tagged_values(self.data):
            with within(f".${tag.name.lower()}"):
                _write_data(ar, tag.kind, value)
                if not self.had_twins and tag.type.param(0).name == "NameProperty" and (twins := _twins(value)):
                    cause = f"{quote(twins[0])} and {quote(twins[1])} are one name to the engine, which ignores case"
                    raise EncodeError(cause)
        return Body(bytes(ar), self.tail, None if script_end == self.unlisted_end else script_end)

    def _check_row_struct(self, catalog: MappedCatalog) -> None:
        """Unversioned rows can be read only as the struct that they were written as."""
        [tag] = shape_of(self.data).tags
        held, named = tag.type.param(1).param(0).name, str(self.properties.get("RowStruct")).rpartition(".")[2]
        if not catalog.mappings.are_alike(held, named):
            cause = f"the rows are stored as {held} with no property names, and could not be read as {named}"
            raise EncodeError(cause, hint="remove the rows first").within(".RowStruct")


def nodes_of(body: object) -> Iterator[Node]:
    """None, if it is not an export that was decoded."""
    return body.walk() if isinstance(body, ExportBody) else iter(())


def soft_paths_in(body: object) -> set[str]:
    return {
        node.value for node in nodes_of(body) if isinstance(node.kind, SoftObjectKind) and isinstance(node.value, str)
    }


def empty_bag(catalog: Catalog, label: str) -> Bag:
    return make_bag(catalog.layout(label).trie.shape(), [])


def struct_named(path: str) -> TypeName:
    package, _, name = path.rpartition(".")
    return struct_type(name, package)


def data_bag(catalog: Catalog, name: str = "", type_name: TypeName | None = None) -> Bag:
    """With a zero of that type under `name`, or with nothing."""
    if not type_name:
        return empty_bag(catalog, DATA)
    layout = catalog.layout(DATA)
    tag = layout.tag(TagFields(name, type_name))
    return make_bag(Shape(layout, (tag,)), [tag.kind.zero()])


def rows_type(row_struct: str) -> TypeName:
    return TypeName("MapProperty", (TypeName("NameProperty"), struct_named(row_struct)))


class BodyReader:
    def __init__(self, ar: Reader, catalog: Catalog, *, is_cooked: bool, is_default: bool) -> None:
        self._ar = ar
        self._catalog = catalog
        self._is_cooked = is_cooked
        self._is_default = is_default

    def read(self, class_name: str, own_path: str, script_start: int, script_end: int) -> ExportBody:
        ar, start = self._ar, self._ar.pos
        empty = empty_bag(self._catalog, class_name)
        if class_name in _WITHOUT_PROPERTIES and not self._is_default and script_end <= script_start:
            return ExportBody(b"", empty, b"", data_bag(self._catalog), ar.data[start : ar.end], has_properties=False)
        self._skip_prefix(script_start)
        first = ar.pos
        properties = kind_of_bag(empty).read(ar)
        end = ar.pos
        # Unversioned properties have no sizes, so this flag is the one sign that the mappings have fitted.
        if ar.untagged and not self._is_default and ar.u32() > 1:
            raise DecodeError(f"the bytes do not fit what the mappings give for {class_name}", offset=end)
        body = ExportBody(ar.data[start:first], properties, b"", data_bag(self._catalog), ar.data[end : ar.end])
        body.unlisted_end = None if script_end in (0, end - start) else end - start
        try:
            ar.pos = end
            self._read_data(body, class_name, own_path)
        except DecodeError as error:
            body.data_fault = error
        return body

    def read_struct_head(self, body: ExportBody) -> StructHead:
        ar = Reader(body.middle + body.tail, self._ar.versions)
        _skip_guid(ar)
        return read_struct_head(ar, is_cooked=self._is_cooked)

    def _skip_prefix(self, script_start: int) -> None:
        ar = self._ar
        if ar.untagged:
            while ar.data.startswith(b"\0\0", ar.pos, ar.end):
                ar.pos += 2
            return
        if script_start:
            ar.raw(script_start)
        elif not self._is_cooked and not self._is_at_tags():
            start = ar.pos
            with contextlib.suppress(DecodeError):
                if ar.string()[:1] in ("", "[", "{") and self._is_at_tags():
                    start = ar.pos
            ar.pos = start
        self._skip_control(ar)

    def _is_at_tags(self) -> bool:
        ahead = self._ar.window(self._ar.pos, self._ar.end)
        try:
            self._skip_control(ahead)
            read_tag(ahead)
        except DecodeError:
            return False
        return True

    def _skip_control(self, ar: Reader) -> None:
        if ar.versions.tag_extensions and ar.u8() & CONTROL_HAS_OPERATION:
            ar.u8()

    def _read_data(self, body: ExportBody, class_name: str, own_path: str) -> None:
        ar, end, properties = self._ar, self._ar.pos, body.properties
        # Few exports have one, and a look-up would index the names of each.
        has_row_struct = "RowStruct" in [tag.name for tag in shape_of(properties).tags]
        row_struct = properties.get("RowStruct") if has_row_struct else None
        is_table = isinstance(row_struct, str) and row_struct != "None"
        if self._is_default or not (is_table or class_name in ("StringTable", "UserDefinedEnum", "UserDefinedStruct")):
            return
        _skip_guid(ar)
        if is_table and not ar.remaining and not class_name.endswith("DataTable"):
            return  # Any class may have a property of that name.
        if is_table:
            data, left = data_bag(self._catalog, ROWS, rows_type(str(row_struct))), None
        elif class_name == "StringTable":
            ar.string()
            data, left = data_bag(self._catalog, ENTRIES, _STRING_TABLE), None
        elif class_name == "UserDefinedEnum":
            entries, left = self._skip_to_entries()
            data = data_bag(self._catalog, ENTRIES, entries)
        elif self._skip_to_defaults(own_path):
            data, left = data_bag(self._catalog, DEFAULTS, struct_named(own_path)), 0
        else:
            return
        [tag], first = shape_of(data).tags, ar.pos
        with within(f".${tag.name.lower()}"):
            stored_values(data)[0] = _read_data(ar, tag.kind)
            if class_name == "StringTable":
                left = _metadata_size(ar.window(ar.pos, ar.end))
            # Only a table's subclass has more, and that starts with a count.
            if ar.remaining != left and (left is not None or (ar.remaining and class_name == "DataTable")):
                raise DecodeError(f"{ar.remaining} bytes are left after them", offset=ar.pos)
        body.middle, body.data, body.tail = ar.data[end:first], data, ar.data[ar.pos : ar.end]
        body.had_twins = bool(_twins(stored_values(data)[0]))

    def _skip_to_entries(self) -> tuple[TypeName, int]:
        """An enum's type of entries, and how many bytes follow them. Only one layout fits its count and its size."""
        ar, versions = self._ar, self._ar.versions
        # Its form: at first a bool, then a byte, and in the newest another for the underlying type.
        endings = (4,) if versions.ue4 < _FIRST_WITH_ENUM_FORM else (1, 2) if versions.ue5 >= 1018 else (1,)
        # Before 4.18 it starts with UField's Next, which is null.
        skipped = 4 if ar.data.startswith(bytes(4), ar.pos) and ar.remaining > 8 else 0
        ar.raw(skipped)
        count = ar.window(ar.pos, ar.end).count()
        for size, entries in _ENUM_ENTRIES.items():
            if (left := ar.remaining - 4 - count * size) in endings and (skipped or size == 16):
                return entries, left
        return _ENUM_ENTRIES[16], endings[0]

    def _skip_to_defaults(self, own_path: str) -> bool:
        """Before 4.25 a struct's members are exports, which it lists as children. An older one has no defaults."""
        ar = self._ar
        with contextlib.suppress(DecodeError):
            if children := ar.window(ar.pos + 4, ar.end).count():
                ar.raw(8 + 4 * children)
            else:
                head = read_struct_head(ar, is_cooked=self._is_cooked)
                if ar.untagged:
                    ar.untagged.learn(own_path.rpartition(".")[2], head)
            # The two sizes of its bytecode, and its flags.
            return ar.raw(12).startswith(bytes(8)) and ar.remaining > 0
        return False


def _skip_guid(ar: Reader) -> None:
    ar.raw(16 * ar.boolean())


def _metadata_size(ar: Reader) -> int:
    """After a string table's entries, some of its keys have named strings, such as a comment."""
    start = ar.pos
    for _ in range(ar.count()):
        ar.string()
        for _ in range(ar.count()):
            ar.name(), ar.string()
    return ar.pos - start


def _read_data(ar: Reader, kind: Any) -> Any:
    if not isinstance(kind, MapKind):
        return kind.read(ar)
    keys, values = [], []
    for _ in range(ar.count()):
        keys.append(freeze(kind.key.read(ar)))
        try:
            values.append(kind.value.read(ar))
        except Error as error:
            raise error.within(f'["{keys[-1]}"]') from None
    return Map(kind, kind.key, keep_repeats(keys, values), [])


def _write_data(ar: Writer, kind: Any, value: Any) -> None:
    """A map, less the count of removed keys."""
    start = ar.tell()
    if isinstance(kind, MapKind) and getattr(value, "removed", True):
        raise EncodeError("this must be a map with no removed keys")
    kind.write(ar, value)
    if isinstance(kind, MapKind):
        del ar.buffer[start : start + 4]


def _twins(data: object) -> tuple[str, str] | None:
    spellings: dict[str, str] = {}
    for name in data if isinstance(data, Map) else ():
        if isinstance(name, str) and (first := spellings.setdefault(fold_case(name), name)) != name:
            return first, name
    return None


def class_bytes(body: ExportBody) -> int:
    """How many bytes belong to the class alone, beyond the flag that says that an object has no GUID."""
    rest = body.middle + body.tail
    return len(rest) - len(NO_GUID) * rest.startswith(NO_GUID)
