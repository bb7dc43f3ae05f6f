"""Fields: a game's own layout, written down once for loading and saving.

A layout is a function that names its fields in the order of their bytes. Loading gathers them into a Bag, under tags
that are made up for it, so that paths, JSON and every tool treat them as they do properties. Saving takes them from
that Bag. It refuses one that lacks a field, or has one that the layout did not ask for, so no edit is ever dropped.

Sizes, counts and offsets are not fields: they are checked on loading, and worked out on saving.
"""

# ruff: noqa: SLF001  # A struct's Fields reach into their parent's.

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from archives.errors import DecodeError, EncodeError, Error, member_step, within
from archives.memory import Reader
from archives.numbers import I32, Number
from archives.versions import Versions
from structops.core.bag import Bag, make_bag, replace_contents, tagged_values
from structops.core.catalog import ROOT, Catalog, PropertySite, StructInfo
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.core.tagged_struct import TaggedStruct
from structops.core.tags.format import END_OF_TAGS, LONGEST_NAME, TagFields
from structops.core.tags.guessing import keep_opaque
from structops.core.type_name import TypeName, struct_type

BOOL, BYTE, INT, INT64 = "BoolProperty", "ByteProperty", "IntProperty", "Int64Property"
UINT16, UINT32, UINT64, FLOAT = "UInt16Property", "UInt32Property", "UInt64Property", "FloatProperty"
STRING, NAME, OBJECT = "StrProperty", "NameProperty", "ObjectProperty"
GUID, VECTOR = "StructProperty(Guid)", "StructProperty(Vector)"
BYTES, STRINGS, INTS = "ArrayProperty(ByteProperty)", "ArrayProperty(StrProperty)", "ArrayProperty(IntProperty)"

Layout = Callable[["Fields"], object]
# A struct's name, or an array's and the index.
_Step = str | tuple[str, int]


class Fields:
    """The fields of one struct, as they are loaded from `ar` or saved to it."""

    __slots__ = ("_opened", "_parent", "_step", "_trie", "_unused", "_values", "ar", "bag", "layout", "loading")

    def __init__(self, ar: Any, layout: StructInfo, bag: Bag | None, parent: Fields | None, step: _Step) -> None:
        self.ar, self.layout, self.loading = ar, layout, bag is None
        self._parent, self._step = parent, step
        self._opened: list[Fields] = parent._opened if parent else []
        self._opened.append(self)
        if bag is None:
            self._trie = layout.trie
            self._values: list[Any] = []
            self.bag = make_bag(layout.trie.shape(), self._values)
        else:
            self.bag = bag
            self._unused = {tag.name: value for tag, value in tagged_values(bag)}

    @classmethod
    def run(cls, body: Layout, ar: Any, layout: StructInfo, bag: Bag | None = None) -> Bag:
        """Save `bag`, or with none load one."""
        root = cls(ar, layout, bag, None, "")
        body(root)
        for fields in root._opened:
            fields._close()
        root._opened.clear()
        return root.bag

    @property
    def versions(self) -> Versions:
        """What this struct was written by."""
        return self.layout.catalog.versions

    def error(self, cause: str, hint: str | None = None) -> Error:
        """The error to raise for a fault here."""
        error = DecodeError(cause, offset=self.ar.pos, hint=hint) if self.loading else EncodeError(cause, hint=hint)
        return error.within(self._path())

    # Single values

    def value(self, name: str, type: str) -> Any:
        """A field that is stored as a property of this type stores its value, such as "ArrayProperty(StrProperty)"."""
        return self._value(name, self.kind(name, type))

    def _value(self, name: str, kind: Kind[Any]) -> Any:
        given = None if self.loading else self.take(name)
        try:
            if self.loading:
                return self.put(name, kind, kind.read(self.ar))
            kind.write(self.ar, given := kind.own(given))
        except Error as error:
            raise error.within(self._path() + member_step(name)) from None
        return given

    def values(self, **types: str) -> None:
        """Several fields, one after another."""
        for name, type in types.items():
            self.value(name, type)

    def flag(self, name: str) -> bool:
        """A bool in four bytes."""
        truth: bool = self.keep(name, BOOL, lambda: self.ar.boolean())
        return truth if self.loading else bool(self.ar.boolean(truth))

    def keep(self, name: str, type: str, load: Callable[[], Any]) -> Any:
        """A field whose bytes, if it has any, are the caller's business. Loading takes its value from `load`."""
        kind = self.kind(name, type)
        if self.loading:
            return self.put(name, kind, load())
        given = self.take(name)
        try:
            return kind.own(given)
        except Error as error:
            raise error.within(self._path() + member_step(name)) from None

    def present(self, name: str, test: Callable[[Reader], object]) -> bool:
        """Whether an optional field is there. Loading asks `test`, which may read ahead, and says no if that fails."""
        if not self.loading:
            return name in self._unused
        try:
            return bool(test(self.ahead()))
        except DecodeError:
            return False

    def ahead(self) -> Reader:
        """When loading, a reader that can go on without moving this one."""
        reader: Reader = self.ar.window(self.ar.pos, self.ar.end)
        return reader

    # Structs

    def struct(self, name: str, label: str = "") -> Fields:
        """The fields of a struct inside this one. `label` names its type, if `name` does not."""
        return self._child(name, self._struct_kind(name, label))

    def each(self, name: str, label: str, count: Callable[[int], int] | None = None) -> Iterator[Fields]:
        """The fields of each struct in an array. `count` loads or saves their number, which is otherwise an int32."""
        kind: Any = self.kind(name, type := f"ArrayProperty(StructProperty({label}))")
        items = self.keep(name, type, list)
        for index in range((count or self.ar.count)(len(items))):
            yield self._element(kind.element, items, name, index)

    def until_end(self, name: str, label: str) -> Iterator[Fields]:
        """As `each`, for structs that have no count and fill the bytes that are left."""
        kind: Any = self.kind(name, type := f"ArrayProperty(StructProperty({label}))")
        items = self.keep(name, type, list)
        index = 0
        while self.ar.remaining if self.loading else index < len(items):
            yield self._element(kind.element, items, name, index)
            index += 1

    def attempt(self, name: str, body: Layout, label: str = "") -> None:
        """A struct that takes the bytes that are left. If they do not fit its layout, they are kept and reported."""
        kind = self._struct_kind(name, label)
        if not self.loading:
            if not self._saved_opaque(name):
                body(self._child(name, kind))
            return
        start, child = self.ar.pos, Fields(self.ar, kind.layout, None, self, name)
        try:
            body(child)
            child.check_end()
        except DecodeError as error:
            reason = f"they do not fit their layout: at byte 0x{error.offset or start:X}: {error.cause}"
            self.put(name, kind, keep_opaque(self.ar, start, DecodeError(reason, offset=start)))
        else:
            self.put(name, kind, child.bag)

    def properties(self, name: str = "Properties", label: str = "", *, is_object: bool = True) -> bool:
        """Tagged properties. If they cannot be read, all the bytes that are left are kept, and this gives False.

        From 5.4 an object's, unlike a struct's, start with a control byte.
        """
        kind, ar = self._struct_kind(name, label), self.ar
        if not self.loading and self._saved_opaque(name):
            return False
        outer, start = ar.versions, ar.tell()
        ar.versions = kind.layout.catalog.versions
        try:
            if is_object and ar.versions.tag_extensions and ar.u8():
                raise DecodeError("the control byte is not zero", offset=start)
            self._value(name, kind)
        except DecodeError as error:
            is_first_tag = (error.offset or start) <= start + 5
            cause = "they are not tagged properties" if is_first_tag else f"at byte 0x{error.offset:X}: {error.cause}"
            failure = DecodeError(cause, offset=start)
            self.put(name, kind, keep_opaque(ar, start, failure))
            return False
        finally:
            ar.versions = outer
        return True

    # Bytes

    @contextlib.contextmanager
    def sized(self, size: Number[int] = I32) -> Iterator[None]:
        """A size, and then a block that takes exactly that many bytes."""
        ar, place = self.ar, self.ar.tell()
        stated = ar.number(size, 0)
        with self.up_to(ar.tell() + stated):
            yield
        self.patch(place, size, ar.tell() - place - size.size)

    @contextlib.contextmanager
    def up_to(self, end: int) -> Iterator[None]:
        """A block that, when loading, must end exactly at this offset."""
        ar = self.ar
        if not self.loading:
            yield
            return
        if not ar.pos <= end <= (outer := ar.end):
            raise self.error(f"a block needs {end - ar.pos} bytes, {ar.remaining} are left")
        ar.end = end
        try:
            yield
            self.check_end()
        finally:
            ar.end = outer

    def patch(self, place: int, number: Number[int], value: int) -> None:
        """When saving, put a size or an offset right, now that it is known."""
        if not self.loading:
            self.ar.buffer[place : place + number.size] = number.pack(number.check(value, "a size or an offset"))

    def check_end(self) -> None:
        if self.loading and self.ar.remaining:
            raise self.error(f"{self.ar.remaining} bytes follow the last field")

    def rest(self, name: str = "Data", usual: bytes | None = b"", why: str = "their layout is not known") -> None:
        """The bytes that are left, whose layout is not known. There is no field if they are the `usual` ones."""
        ar = self.ar
        if not self.loading:
            given = self._unused.pop(name, usual)
            ar.buffer += given.data if type(given) is Opaque else self.kind(name, BYTES).own(given)
        elif (data := ar.raw(ar.remaining)) != usual:
            kept = Opaque(data, why, ar.pos - len(data)) if any(data) else bytearray(data)
            self.put(name, self.kind(name, BYTES), kept)

    # For a layout whose data names its own fields

    def kind(self, name: str, type: str) -> Kind[Any]:
        return self.layout.site(name).kind(TypeName.parse(type))

    def put(self, name: str, kind: Kind[Any], value: Any) -> Any:
        """When loading, add a field."""
        made_up = self.layout.catalog.bindings
        tag = made_up.get((self.layout, name, kind))
        if tag is None:
            self.check_name(name)
            tag = made_up[self.layout, name, kind] = self.layout.tag(TagFields(name, kind.type)).read_as(kind)
        self._trie = self._trie.after(tag)
        self._values.append(value)
        return value

    def check_name(self, name: str) -> None:
        if name in ("", END_OF_TAGS) or len(name) > LONGEST_NAME:
            raise self.error("a field has no usable name")

    def take(self, name: str) -> Any:
        """When saving, a field's value."""
        if name not in self._unused:
            raise self.error(f"the file needs {name} here")
        return self._unused.pop(name)

    def peek(self, name: str, type: str, default: Any) -> Any:
        """When saving, a field that is needed before its turn."""
        with within(self._path() + member_step(name)):
            return self.kind(name, type).own(self._unused.get(name, default))

    def take_all(self) -> list[tuple[str, Kind[Any], Any]]:
        """When saving, every field in order, even if two have one name."""
        self._unused.clear()
        return [(tag.name, tag.kind, value) for tag, value in tagged_values(self.bag)]

    def write(self, name: str, kind: Kind[Any], value: Any) -> None:
        """Save one of those."""
        try:
            if type(value) is Opaque:
                self.ar.buffer += value.data
            else:
                kind.write(self.ar, value)
        except Error as error:
            raise error.within(self._path() + member_step(name)) from None

    def _struct_kind(self, name: str, label: str) -> TaggedStruct:
        kind = self.layout.site(name).kind(struct_type(label or name))
        assert isinstance(kind, TaggedStruct)
        return kind

    def _child(self, name: str, kind: TaggedStruct) -> Fields:
        if not self.loading:
            return Fields(self.ar, kind.layout, self.keep(name, str(kind.type), dict), self, name)
        child = Fields(self.ar, kind.layout, None, self, name)
        self.put(name, kind, child.bag)
        return child

    def _element(self, kind: TaggedStruct, items: list[Any], name: str, index: int) -> Fields:
        try:
            element = Fields(
                self.ar, kind.layout, None if self.loading else kind.own(items[index]), self, (name, index)
            )
        except Error as error:
            raise error.within(f"{self._path()}{member_step(name)}[{index}]") from None
        if self.loading:
            items.append(element.bag)
        return element

    def _saved_opaque(self, name: str) -> bool:
        if is_opaque := type(self._unused.get(name)) is Opaque:
            self.ar.buffer += self.take(name).data
        return is_opaque

    def _close(self) -> None:
        if self.loading:
            replace_contents(self.bag, self._trie.shape(), self._values)
        elif self._unused:
            raise self.error(f"the game's layout has no place for {', '.join(self._unused)} here")

    def _path(self) -> str:
        if self._parent is None:
            return ""
        step = self._step
        return self._parent._path() + (
            member_step(step) if isinstance(step, str) else f"{member_step(step[0])}[{step[1]}]"
        )


class NativeKind(TaggedStruct):
    """A game's struct with a serializer of its own."""

    native = True

    def __init__(self, name: str, body: Layout, type_name: TypeName, site: PropertySite) -> None:
        super().__init__(type_name, site, site.catalog.layout(name, site.hints))
        self._body = body
        self.other_readings = [f"{name}.tagged"]

    def read(self, ar: Reader) -> Bag:
        with ar.nested():
            return Fields.run(self._body, ar, self.layout)

    def read_many(self, ar: Reader, count: int) -> list[Bag]:
        return Kind.read_many(self, ar, count)

    def write(self, ar: Any, value: Bag) -> None:
        Fields.run(self._body, ar, self.layout, self.own(value))

    def write_many(self, ar: Any, values: Any) -> None:
        Kind.write_many(self, ar, values)


def scan(body: Layout, ar: Reader) -> Bag:
    """Load a few fields, such as a header, before the file's versions are known."""
    return Fields.run(body, ar, Catalog(ar.versions).layout(ROOT))


def is_text(ar: Reader) -> bool:
    """For `present`: whether a string comes next, and not a number that happens to pass for its length."""
    try:
        text = ar.string()
    except DecodeError:
        return False
    return bool(text) and text.isprintable()
