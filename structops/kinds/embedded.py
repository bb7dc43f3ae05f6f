"""What a game has nested in an array of bytes: tagged properties, compressed data, or a record with a user's layout.

The array stays the value. What is embedded is decoded each time that it is wanted, and an edit is encoded back.
"""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import msgspec

from archives.errors import DecodeError, EncodeError
from archives.limits import current_limits, how_to_raise
from archives.memory import Reader
from archives.numbers import I32
from archives.save_header import MAGIC, SaveHeader
from archives.versions import Versions
from archives.wrappers import stack
from archives.wrappers.base import Wrapper
from archives.wrappers.game_header import after_sizes
from structops.core.bag import Bag
from structops.core.catalog import Catalog, PropertySite
from structops.core.kind import Child, Kind, Maker
from structops.core.opaque import Opaque
from structops.core.paths import PathError, Step
from structops.core.tagged_struct import TaggedStruct
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput, sized_to_json
from structops.core.virtual_kind import VirtualKind
from structops.kinds import siblings

TAIL = "$tail"
_MOST_LEVELS = 8
_BYTES = "ArrayProperty(ByteProperty)"
# A tag's type follows its name, and no name is longer than this.
_TYPE_WITHIN = 2100


class Embedded(msgspec.Struct):
    site: PropertySite
    packing: Wrapper | None
    # Whether the unpacked bytes start with their own count, as an array that went through an archive does.
    is_counted: bool
    # A save's header, or the control byte.
    head: bytes
    kind: Kind[Any] | None
    value: Any
    tail: bytearray
    # The unpacked bytes, as they were read.
    data: bytes = b""
    # Why the user's layout is not used.
    misfit: str = ""

    @property
    def may_hide_bytes(self) -> bool:
        """A construct can make anything of its bytes, such as a list of numbers or an object of its own."""
        return isinstance(self.kind, VirtualKind)

    def encode(self) -> bytes:
        if self.data and isinstance(self.kind, TaggedStruct) and isinstance(self.value, Bag):
            self._put_siblings_right(self.kind)
        ar = self.site.catalog.writer()
        ar.buffer += self.head
        if self.kind:
            self.kind.write(ar, self.kind.own(self.value))
        ar.buffer += self.tail
        data = I32.pack(ar.tell()) + bytes(ar) if self.is_counted else bytes(ar)
        return self.packing.wrap(data) if self.packing else data

    def _put_siblings_right(self, kind: TaggedStruct) -> None:
        deep = siblings.may_have_links(kind.layout.catalog)
        if deep or siblings.has_link_names(self.value):
            ar = Reader(self.data, self.site.catalog.versions)
            ar.pos = len(self.head)
            with contextlib.suppress(DecodeError):
                for message in siblings.put_right(self.value, siblings.find_links(kind.read(ar), deep=deep))[1]:
                    warnings.warn(f"in {self.site.label}, {message}", stacklevel=2)

    def __str__(self) -> str:
        held = "properties" if isinstance(self.kind, TaggedStruct) else "a record" if self.kind else "bytes"
        return f"{held}, packed with {self.packing}" if self.packing else held


class UnpackBudget:
    """Opens the arrays of one walk through a file, which may unpack to no more than the limit between them."""

    def __init__(self) -> None:
        self._unpacked = 0

    def embedded(self, kind: Kind[Any], value: Any, steps: str) -> tuple[Kind[Any], Embedded] | None:
        try:
            found = None if type(value) is Opaque else kind.embedded(value)
            if found and found[1].packing:
                self._unpacked += len(found[1].data)
                if self._unpacked > (most := current_limits().unpacked_size):
                    cause = f"the arrays of bytes up to this one unpack to more than {most:,} bytes"
                    raise DecodeError(cause, hint=how_to_raise("unpacked_size"))
        except DecodeError as error:
            raise error.within(steps.partition("\0")[0]) from None
        return found


def look_inside(site: PropertySite, array: bytes | bytearray) -> Embedded | None:
    """None if nothing is recognised. Raises DecodeError past the limit on unpacked size.

    Bytes that do not fit the user's layout are all `tail`, with the `misfit`.
    """
    layout = site.hints.layout if site.hints else None
    if site.catalog.level >= _MOST_LEVELS or not array:
        return None
    packing, data = stack.unpack(bytes(array))
    inner = PropertySite(site.catalog.inside(), site.name, site.label, site.hints)
    found = _read(inner, packing, data, layout(inner) if layout else None)
    # A layout may describe the sizes and the stream itself.
    if (found is None or found.misfit) and not packing and (sized := after_sizes(data)):
        return _read(inner, *sized, layout(inner) if layout else None)
    return found


def _read(site: PropertySite, packing: Wrapper | None, data: bytes, layout: Kind[Any] | None) -> Embedded | None:
    is_counted = bool(packing) and len(data) > 4 and I32.unpack(data) == len(data) - 4
    data = data[4:] if is_counted else data
    found = _as_record(site, data, layout) if layout else _as_properties(site, data)
    if found is None and packing is None:
        return None
    found = found or Embedded(site, None, False, b"", None, None, bytearray(data))
    found.packing, found.is_counted, found.data = packing, is_counted, data
    return found


def _as_record(site: PropertySite, data: bytes, kind: Kind[Any]) -> Embedded:
    ar = Reader(data, site.catalog.versions)
    try:
        found = Embedded(site, None, False, b"", kind, kind.read(ar), bytearray(data[ar.pos :]))
        if found.encode() != data:
            raise DecodeError("the layout would not write the same bytes back")
    except (DecodeError, EncodeError) as error:
        misfit = f"these {len(data)} bytes do not fit their layout: {error}"
        return Embedded(site, None, False, b"", None, None, bytearray(data), misfit=misfit)
    return found


def _as_properties(site: PropertySite, data: bytes) -> Embedded | None:
    if not data.startswith(MAGIC) and data.find(b"Property\0", 0, _TYPE_WITHIN) < 0:
        return None
    ar = Reader(data)
    try:
        if data.startswith(MAGIC):
            site = _under(site, SaveHeader().serialize(ar).versions())
    except DecodeError:
        return None
    kind = TaggedStruct(TypeName("Properties"), site, site.catalog.layout(f"{site.label}.inside", site.hints))
    # An object has a control byte before its properties, and a struct has none.
    for start in (ar.pos, ar.pos + 1) if data[ar.pos : ar.pos + 1] == b"\0" else (ar.pos,):
        reader = Reader(data, site.catalog.versions)
        reader.pos = start
        try:
            if bag := kind.read(reader):
                return Embedded(site, None, False, data[:start], kind, bag, bytearray(data[reader.pos :]))
        except DecodeError:
            continue
    return None


def _under(site: PropertySite, versions: Versions) -> PropertySite:
    catalog = Catalog(versions)
    catalog.level = site.catalog.level
    return PropertySite(catalog, site.name, site.label, site.hints)


class EmbeddedKind(VirtualKind):
    """Paths go on from the array to the members inside it, and to `$tail`: the bytes after those."""

    @classmethod
    def of(cls, embedded: Embedded) -> "EmbeddedKind":
        return cls(TypeName("Bytes"), embedded.site)

    def children(self, value: Embedded) -> Iterator[Child]:
        yield from (value.kind.children(value.value) if value.kind else None) or ()
        if value.tail:
            yield f".{TAIL}", self.site.plain(_BYTES), value.tail

    def split(self, value: Embedded) -> tuple[Bag | None, list[Child]]:
        tail = (f".{TAIL}", *self.child(value, TAIL))
        if isinstance(value.value, Bag):
            return value.value, [tail]
        return None, [*((value.kind.children(value.value) if value.kind else None) or ()), tail]

    def bag_in(self, value: Embedded) -> Any:
        return value.value

    def to_json(self, value: Embedded, out: JsonOutput) -> object:
        members = sized_to_json(value.kind, value.value, out) if value.kind else {}
        members = members if isinstance(members, dict) else {"Value": members}
        return members | ({TAIL: value.tail.hex()} if value.tail else {})

    def child(self, value: Embedded, step: Step) -> tuple[Kind[Any], Any]:
        return (self.site.plain(_BYTES), value.tail) if step == TAIL else _held(value).child(value.value, step)

    def put(self, value: Embedded, step: Step, child: Any) -> None:
        if step == TAIL:
            value.tail = self.site.plain(_BYTES).check(child)
        else:
            _held(value).put(value.value, step, child)

    def insert(self, value: Embedded, step: Step, make: Maker, type_name: TypeName | None) -> None:
        _held(value).insert(value.value, step, make, type_name)

    def remove(self, value: Embedded, step: Step) -> None:
        _held(value).remove(value.value, step)


def _held(embedded: Embedded) -> Kind[Any]:
    if embedded.kind is None:
        cause = embedded.misfit or "these bytes unpack to others, which hold no properties"
        raise PathError(cause, hint=f"they are at .{TAIL}")
    return embedded.kind
