"""What a game has nested in an array of bytes: tagged properties, compressed data, or a record with a user's layout.

The array stays the value. What is embedded is decoded each time that it is wanted, and an edit is encoded back.
"""

import contextlib
import functools
import re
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
from archives.wrappers.game_header import PACKED_START, after_sizes
from structops.core.bag import Bag
from structops.core.catalog import Catalog, PropertySite
from structops.core.hints import ArrayLayout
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
_TYPE_END = b"Property\0"


class ProfileLayout:
    """A layout that a game profile supplies, and that therefore only adds to what the array offers without it.

    It explains every byte that it reads, and bytes that it leaves over are a misfit. `[3]` is still the array's byte.
    """

    # Whether it is of the bytes after tagged properties. Those are still the `$tail`, though its fields are listed.
    follows_properties = False

    def __call__(self, site: PropertySite) -> Kind[Any]:
        raise NotImplementedError


def profile_layout(site: PropertySite) -> ProfileLayout | None:
    layout = site.hints.layout if site.hints else None
    return layout if isinstance(layout, ProfileLayout) else None


def may_be_nested(array: bytes | bytearray) -> bool:
    """False only if the bytes are surely not packed, and have no tagged properties in them."""
    return _TYPE_END in array or _nested_start().match(array) is not None


@functools.cache
def _nested_start() -> re.Pattern[bytes]:
    return re.compile(MAGIC + b"|" + PACKED_START)


def has_users_layout(site: PropertySite) -> bool:
    return bool(site.hints and site.hints.layout) and not profile_layout(site)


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
    # Why the layout is not used, or not for all of the bytes.
    misfit: str = ""
    # The profile's layout, if that is how they were read.
    layout: ProfileLayout | None = None

    def after_properties(self) -> "Embedded | None":
        """The `$tail` as a record, if the profile has a layout for it. It has no `kind` if it does not fit."""
        if not (self.layout and self.layout.follows_properties):
            return None
        found = _as_profile_says(self.site, bytes(self.tail), self.layout)
        return msgspec.structs.replace(found, kind=None) if found.misfit else found

    @property
    def may_hide_bytes(self) -> bool:
        """A construct can make anything of its bytes, such as a list of numbers or an object of its own."""
        return isinstance(self.kind, VirtualKind)

    def encode(self) -> bytes:
        # Most records are only ever read, so whether a profile's layout is exact is not asked before now.
        is_unchecked = self.layout and self.may_hide_bytes
        if is_unchecked and self.kind and (misfit := _as_record(self.site, self.data, self.kind).misfit):
            raise EncodeError(misfit)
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
    inner = PropertySite(site.catalog.inside(), site.name, site.label, site.hints)
    if not isinstance(layout, ProfileLayout):
        return _unpacked(inner, bytes(array), layout)
    if not layout.follows_properties:
        record = _as_profile_says(inner, bytes(array), layout)
        return (record.misfit and _unpacked(inner, record.data, None)) or record
    if (found := _unpacked(inner, bytes(array), None)) and found.kind:
        found.layout = layout
        return found
    return found or _misfit(inner, bytes(array), "they do not start with sound properties")


def _unpacked(inner: PropertySite, array: bytes, layout: ArrayLayout | None) -> Embedded | None:
    packing, data = stack.unpack(array)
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
        return _misfit(site, data, error)
    return found


def _as_profile_says(site: PropertySite, data: bytes, layout: ProfileLayout) -> Embedded:
    ar, kind = Reader(data, site.catalog.versions), layout(site)
    try:
        value = kind.read(ar)
    except DecodeError as error:
        return _misfit(site, data, error)
    tail = bytearray(data[ar.pos :])
    misfit = f"the last {len(tail)} of these {len(data)} bytes do not fit their layout" if tail else ""
    return Embedded(site, None, False, b"", kind, value, tail, data, misfit, layout)


def _misfit(site: PropertySite, data: bytes, why: object) -> Embedded:
    misfit = f"these {len(data)} bytes do not fit their layout: {why}"
    return Embedded(site, None, False, b"", None, None, bytearray(data), data, misfit)


def _as_properties(site: PropertySite, data: bytes) -> Embedded | None:
    if not data.startswith(MAGIC) and data.find(_TYPE_END, 0, _TYPE_WITHIN) < 0:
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
        yield from (child for child in self._last(value) if child[2] is not value.tail or value.tail)

    def _last(self, value: Embedded) -> list[Child]:
        """The `$tail`, or the fields that it holds."""
        after = value.after_properties()
        if after and after.kind:
            return list(after.kind.children(after.value) or ())
        if after:
            warnings.warn(f"{self.site.label}: what follows the properties does not fit its layout", stacklevel=2)
        return [(f".{TAIL}", *self.child(value, TAIL))]

    def split(self, value: Embedded) -> tuple[Bag | None, list[Child]]:
        if isinstance(value.value, Bag):
            return value.value, self._last(value)
        return None, [*((value.kind.children(value.value) if value.kind else None) or ()), *self._last(value)]

    def bag_in(self, value: Embedded) -> Any:
        return value.value

    def to_json(self, value: Embedded, out: JsonOutput) -> object:
        members = sized_to_json(value.kind, value.value, out) if value.kind else {}
        members = members if isinstance(members, dict) else {"Value": members}
        return members | ({TAIL: value.tail.hex()} if value.tail else {})

    def child(self, value: Embedded, step: Step) -> tuple[Kind[Any], Any]:
        if step == TAIL:
            return self.site.plain(_BYTES), value.tail
        owner = _owner(value, step)
        try:
            return _held(owner).child(owner.value, step)
        except PathError as error:
            raise (PathError(value.misfit, hint=f"they are at .{TAIL}") if value.misfit else error) from None

    def put(self, value: Embedded, step: Step, child: Any) -> None:
        if step == TAIL:
            value.tail = self.site.plain(_BYTES).check(child)
            return
        owner = _owner(value, step)
        _held(owner).put(owner.value, step, child)
        if owner is not value:
            value.tail = bytearray(owner.encode())

    def insert(self, value: Embedded, step: Step, make: Maker, type_name: TypeName | None) -> None:
        _held(value).insert(value.value, step, make, type_name)

    def remove(self, value: Embedded, step: Step) -> None:
        _held(value).remove(value.value, step)


def _owner(embedded: Embedded, step: Step) -> Embedded:
    if not isinstance(embedded.value, Bag) or step in embedded.value:
        return embedded
    after = embedded.after_properties()
    return after if after and after.kind and step in after.value else embedded


def _held(embedded: Embedded) -> Kind[Any]:
    if embedded.kind is None:
        cause = embedded.misfit or "these bytes unpack to others, which hold no properties"
        raise PathError(cause, hint=f"they are at .{TAIL}")
    return embedded.kind
