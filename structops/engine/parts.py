"""The types that a native struct's fields have."""

from collections.abc import Callable
from typing import Any

from archives.errors import DecodeError, EncodeError
from archives.memory import Reader, Writer
from archives.versions import Change, has_change
from structops.core.bag import Bag
from structops.core.catalog import PropertySite
from structops.core.kind import Kind, Strategies
from structops.core.tagged_struct import TaggedStruct
from structops.core.tags.guessing import check_end
from structops.core.type_name import TypeName
from structops.kinds.arrays import ListKind
from structops.kinds.numbers import Bool32Kind

# A type as text, or what makes its kind.
Part = str | Callable[[PropertySite], Kind[Any]]
BOOL, BYTE, SHORT, INT, UINT = "BoolProperty", "ByteProperty", "UInt16Property", "IntProperty", "UInt32Property"
FLOAT, DOUBLE, NAME, STRING = "FloatProperty", "DoubleProperty", "NameProperty", "StrProperty"
OBJECT, SOFT_PATH, BYTES = "ObjectProperty", "SoftObjectProperty", "ArrayProperty(ByteProperty)"
GUID, VECTOR = "StructProperty(Guid)", "StructProperty(Vector)"


def kind_of_part(part: Part, site: PropertySite) -> Kind[Any]:
    if callable(part):
        return part(site)
    return Bool32Kind(TypeName(part), site) if part == BOOL else site.plain(part)


def changed_in(change: Change, old: Part, new: Part) -> Part:
    return lambda site: kind_of_part(new if has_change(site.catalog.versions, change) else old, site)


def listed(part: Part, count: str | int = INT) -> Part:
    """`count` is the type of the number that comes first, or the length of a list that stores none."""

    def make(site: PropertySite) -> Kind[Any]:
        element = kind_of_part(part, site)
        kind = ListKind(TypeName("ArrayProperty"), site, element) if count == INT else _OtherList(element, count)
        kind.holds_tags = element.holds_tags
        return kind

    return make


def properties(label: str, *, sized: bool = False) -> Part:
    """A property list inside the native bytes, tagged or unversioned as the package is, and perhaps after its size."""
    kind = _SizedProperties if sized else Properties
    return lambda site: kind(TypeName("StructProperty"), site, site.catalog.layout(label))


def fixed(part: Part, value: object, otherwise: str) -> Part:
    """A field for whose other values the layout is not known."""
    return lambda site: _Fixed(kind_of_part(part, site), value, otherwise)


def short_name(path: str) -> str:
    """Of the struct or the enum at an object's path."""
    return path.rpartition(".")[2]


class _OtherList(ListKind):
    def __init__(self, element: Kind[Any], count: str | int) -> None:
        super().__init__(TypeName("ArrayProperty"), element.site, element)
        self._count = count

    def zero(self) -> Any:
        return [] if isinstance(self._count, str) else [self.element.zero() for _ in range(self._count)]

    def read(self, ar: Reader) -> Any:
        count = self.site.plain(self._count).read(ar) if isinstance(self._count, str) else self._count
        return self.element.read_many(ar, count)

    def write(self, ar: Writer, value: Any) -> None:
        if isinstance(self._count, str):
            self.site.plain(self._count).write(ar, len(value))
        elif len(value) != self._count:
            raise EncodeError(f"this list must have {self._count} elements, not {len(value)}")
        self.element.write_many(ar, value)

    def strategy(self, st: Strategies, depth: int) -> Any:
        if isinstance(self._count, str):
            return super().strategy(st, depth)
        return st.lists(self.element.strategy(st, depth), min_size=self._count, max_size=self._count)


class Properties(TaggedStruct):
    def copy(self, value: Bag) -> Bag:
        return self.check(value)

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.builds(self.zero)


class _SizedProperties(Properties):
    def read(self, ar: Reader) -> Bag:
        size, start = ar.i32(), ar.pos
        bag = super().read(ar)
        check_end(self, start, ar.pos, start + size)
        return bag

    def write(self, ar: Writer, value: Bag) -> None:
        ar.i32(0)
        start = ar.tell()
        super().write(ar, value)
        ar.patch_size(start - 4, start)


class _Fixed(Kind[Any]):
    def __init__(self, kind: Kind[Any], value: object, otherwise: str) -> None:
        super().__init__(kind.type, kind.site)
        self._kind, self._value, self._otherwise, self.size = kind, value, otherwise, kind.size

    def zero(self) -> Any:
        return self._value

    def check(self, value: Any) -> Any:
        if self._kind.check(value) != self._value:
            raise EncodeError(self._otherwise)
        return self._value

    def read(self, ar: Reader) -> Any:
        start = ar.pos
        if self._kind.read(ar) != self._value:
            raise DecodeError(self._otherwise, offset=start)
        return self._value

    def write(self, ar: Writer, value: Any) -> None:
        self._kind.write(ar, self.check(value))

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.just(self._value)
