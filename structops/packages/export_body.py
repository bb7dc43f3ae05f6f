"""One export's bytes: its properties, what a table, an enum or a struct has after them, and the rest as it is."""

import contextlib
import dataclasses
from typing import Any

from archives.errors import DecodeError, EncodeError, Error, quote, within
from archives.memory import Reader, Writer
from structops.core.bag import Bag, make_bag, shape_of, stored_values, tagged_values
from structops.core.catalog import Catalog
from structops.core.frozen import freeze
from structops.core.shape import Shape
from structops.core.tagged_struct import kind_of_bag
from structops.core.tags.format import CONTROL_HAS_OPERATION, TagFields, read_tag
from structops.core.type_name import TypeName, struct_type
from structops.kinds.containers import keep_repeats
from structops.kinds.maps import Map, MapKind
from structops.kinds.strings import fold_case
from structops.packages.linker.writer import Body
from structops.packages.struct_fields import StructHead, read_struct_head

DATA = "$export"
ROWS, ENTRIES, DEFAULTS = "Rows", "Entries", "Defaults"
_NO_GUID = bytes(4)


@dataclasses.dataclass
class ExportBody:
    # An import record's JSON, the control byte, or empty fragments.
    prefix: bytes
    properties: Bag
    # The object's GUID flag, and a struct's members.
    middle: bytes
    # At most one of Rows, Entries and Defaults.
    data: Bag
    tail: bytes
    data_fault: DecodeError | None = None
    # A damaged file's rows that differ only in case are written back. An edit cannot add any.
    had_twins: bool = False
    # Where the properties ended, if the export table says otherwise. It is left so until they change in size.
    unlisted_end: int | None = None

    def encode(self, ar: Writer) -> Body:
        ar.buffer += self.prefix
        kind_of_bag(self.properties).write(ar, self.properties)
        script_end = ar.tell()
        ar.buffer += self.middle
        for tag, value in tagged_values(self.data):
            with within(f".${tag.name.lower()}"):
                _write_data(ar, tag.kind, value)
                if not self.had_twins and (twins := _twins(value)):
                    cause = f"{quote(twins[0])} and {quote(twins[1])} are one name to the engine, which ignores case"
                    raise EncodeError(cause)
        return Body(bytes(ar), self.tail, None if script_end == self.unlisted_end else script_end)


def empty_bag(catalog: Catalog, label: str) -> Bag:
    return make_bag(Shape(catalog.layout(label), ()), [])


def struct_named(path: str) -> TypeName:
    package, _, name = path.rpartition(".")
    return struct_type(name, package)


def data_bag(catalog: Catalog, name: str = "", type_name: TypeName | None = None) -> Bag:
    """With a zero of that type under `name`, or with nothing."""
    layout = catalog.layout(DATA)
    tags = (layout.tag(TagFields(name, type_name)),) if type_name else ()
    return make_bag(Shape(layout, tags), [tag.kind.zero() for tag in tags])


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
        self._skip_prefix(script_start)
        first, empty = ar.pos, empty_bag(self._catalog, class_name)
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
        ar, end, row_struct = self._ar, self._ar.pos, body.properties.get("RowStruct")
        is_table = isinstance(row_struct, str) and row_struct != "None" and not self._is_default
        if not is_table and class_name not in ("UserDefinedEnum", "UserDefinedStruct"):
            return
        _skip_guid(ar)
        if is_table:
            data, left = data_bag(self._catalog, ROWS, rows_type(str(row_struct))), None
        elif class_name == "UserDefinedEnum":
            data, left = data_bag(self._catalog, ENTRIES, TypeName.parse("MapProperty(NameProperty, Int64Property)")), 1
        elif self._skip_to_defaults(own_path):
            data, left = data_bag(self._catalog, DEFAULTS, struct_named(own_path)), 0
        else:
            return
        [tag], first = shape_of(data).tags, ar.pos
        with within(f".${tag.name.lower()}"):
            stored_values(data)[0] = _read_data(ar, tag.kind)
            # Only a table's subclass has more, and that starts with a count.
            if ar.remaining != left and (left is not None or (ar.remaining and class_name == "DataTable")):
                raise DecodeError(f"{ar.remaining} bytes are left after them", offset=ar.pos)
        body.middle, body.data, body.tail = ar.data[end:first], data, ar.data[ar.pos : ar.end]
        body.had_twins = bool(_twins(stored_values(data)[0]))

    def _skip_to_defaults(self, own_path: str) -> bool:
        """Before 4.25 a struct's members are exports of their own, and an older cooked one has no defaults."""
        ar = self._ar
        start = ar.pos
        for has_fields, has_array in ((True, True), (False, True), (False, False)):
            ar.pos = start
            with contextlib.suppress(DecodeError):
                if has_fields:
                    head = read_struct_head(ar, is_cooked=self._is_cooked)
                    if ar.untagged:
                        ar.untagged.learn(own_path.rpartition(".")[2], head)
                else:
                    ar.raw(4 + 4 * (ar.window(start + 4, ar.end).count() + 1 if has_array else 1))
                if ar.raw(8) == bytes(8) and ar.remaining >= 4:
                    ar.u32()
                    return ar.remaining > 0
        return False


def _skip_guid(ar: Reader) -> None:
    ar.raw(16 * ar.boolean())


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
    return len(rest) - len(_NO_GUID) * rest.startswith(_NO_GUID)
