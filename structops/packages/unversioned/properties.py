"""Unversioned properties: a header that says which slots have values and which of those are zero, then the values.

They are read into the same bags as tagged ones, with tags made from the mappings. The engine decides by C++
flags whether a zero goes in the mask. We go by its type, and flag the tag of a value that a file stores the other way.
"""

import struct
from collections.abc import Sequence
from typing import Any

from archives.errors import DecodeError, EncodeError, Error, quote, steps_of, suggest
from archives.memory import Reader, Writer
from archives.versions import Versions
from structops.core.bag import Bag, make_bag, shape_of, stored_values, tagged_values
from structops.core.catalog import Catalog, StructInfo
from structops.core.hints import Hints
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.core.port_flags import STRICT
from structops.core.record import RecordKind
from structops.core.shape import Shape
from structops.core.tagged_struct import TaggedStruct
from structops.core.tags.format import TagFields
from structops.core.tags.tag import Tag, tag_step
from structops.kinds.numbers import IntegerKind
from structops.packages.struct_fields import StructHead
from structops.packages.unversioned.mappings import MappedStruct, MappedTypes, bare

OTHER_WAY = 0x80
_MOST = 127
_MOST_UNSTORED, _UNSTORED_A_BYTE = 1 << 16, 256
_HAS_ZEROS, _IS_LAST = 0x80, 0x100
_NEVER_MASKED = {"TextProperty", "MapProperty", "SetProperty", "SoftObjectProperty"}
# Engine structs with serializers of their own that we have no layout for. MappedTypes list their fields all the same.
_UNKNOWN_NATIVES = {"ControlRigOverrideContainer", "InstancedOverridablePropertyBag", "MidiEvent", "TypedParameter"}
# Their serializers write nothing into a package.
_NEVER_STORED = {"KeyHandleMap", "MovieSceneKeyHandleMap"}


class MappedCatalog(Catalog):
    """Its layouts know every property that the mappings give them."""

    def __init__(self, versions: Versions, mappings: MappedTypes) -> None:
        super().__init__(versions)
        self.mappings, self.untagged = mappings, self
        self._slots: dict[StructInfo, Sequence[Tag | None] | DecodeError] = {}
        self._positions: dict[StructInfo, dict[tuple[str, int], int]] = {}
        self._untaught: list[StructInfo] = []
        # Where the outermost struct that is being read starts, and how many values in it have taken no bytes.
        self._start = self._unstored = 0

    def layout(self, label: str, hints: Hints | None = None) -> StructInfo:
        layout = super().layout(label, hints)
        if layout not in self._slots:
            self._slots[layout] = ()
            self._untaught.append(layout)
            # Teaching one layout meets others. They wait their turn, so that a long chain needs no recursion.
            for waiting in self._untaught if len(self._untaught) == 1 else ():
                self._teach(waiting)
            if self._untaught[0] is layout:
                self._untaught.clear()
        return layout

    def learn(self, name: str, head: StructHead) -> None:
        """A Blueprint type of this package, unless the mappings have it."""
        if not self.mappings.has(name):
            parent = None if head.parent == "None" else head.parent.rpartition(".")[2]
            fields = ((member, dim, bare(type_name)) for member, dim, type_name in head.members)
            self.mappings.structs[name] = MappedStruct.in_order(parent, fields)
            self._teach(self.layout(name))

    def _teach(self, layout: StructInfo) -> None:
        slots: list[Tag | None] = []
        try:
            if layout.label in _UNKNOWN_NATIVES:
                raise DecodeError(f"{layout.label} has a layout of its own, which is not known")
            for mapped in self.mappings.lineage(layout.label):
                own: list[Tag | None] = [None] * mapped.slots
                for slot, dim, name, type_name in mapped.properties:
                    for index in range(min(dim, mapped.slots - slot)):
                        own[slot + index] = layout.tag(TagFields(name, type_name, index))
                slots += own
        except Error as error:
            self._slots[layout] = DecodeError(error.cause)
            return
        self._slots[layout], self._positions[layout] = slots, {}
        for position, tag in enumerate(slots):
            if tag:
                layout.known.setdefault(tag.name, tag)
                self._positions[layout].setdefault((tag.name.lower(), tag.slot), position)

    def read_struct(self, ar: Reader, layout: StructInfo) -> tuple[Shape, list[Any]]:
        if not ar.depth:
            self._start, self._unstored = ar.pos, 0
        if layout.label in _NEVER_STORED:
            self._count_unstored(1, ar)
            return Shape(layout, ()), []
        start, slots = ar.pos, self._slots_of(layout, ar.pos)
        present = _read_header(ar)
        if ar.data[start : ar.pos] != _header(present, len(slots)):
            raise DecodeError(f"the bytes do not fit what the mappings give for {layout.label}", offset=start)
        trie, values = layout.trie, []
        with ar.nested():
            for position, is_masked in present:
                tag = slots[position] if position < len(slots) else None
                if tag is None or self._positions[layout][tag.name.lower(), tag.slot] != position:
                    raise DecodeError(
                        f"the mappings give {layout.label} no property of its own at slot {position}", offset=start
                    )
                try:
                    value = self._zero(tag.kind, ar) if is_masked else self._read_value(ar, tag.kind)
                except Error as error:
                    raise DecodeError(error.cause, offset=error.offset or ar.pos).within(
                        tag_step(tag) + steps_of(error)
                    ) from None
                if is_masked != _is_usually_masked(tag.kind) and (is_masked or self._is_zero(tag.kind, value)):
                    tag = layout.tag(tag.fields._replace(flags=OTHER_WAY))
                values.append(value)
                trie = trie.after(tag)
        return trie.shape(), values

    def write_struct(self, ar: Writer, bag: Bag) -> None:
        layout, entries = shape_of(bag).layout, {}
        if layout.label in _NEVER_STORED and not bag:
            return
        slots = self._slots_of(layout, None)
        for tag, value in tagged_values(bag):
            position = self._positions[layout].get((tag.name.lower(), tag.slot))
            mapped = None if position is None else slots[position]
            try:
                if position is None or mapped is None:
                    raise EncodeError(
                        f"the mappings give {layout.label} no such property", hint=suggest(tag.name, layout.known)
                    )
                if type(value) is Opaque:
                    raise EncodeError("unversioned properties cannot hold opaque bytes")
                value = mapped.kind.own(value)
                may_mask = _is_usually_masked(mapped.kind) != bool(tag.fields.flags & OTHER_WAY)
                entries[position] = mapped, value, may_mask and self._is_zero(mapped.kind, value)
            except Error as error:
                raise error.within(tag_step(tag)) from None
        ar.buffer += _header([(position, entries[position][2]) for position in sorted(entries)], len(slots))
        for tag, value, is_masked in map(entries.__getitem__, sorted(entries)):
            try:
                if not is_masked:
                    self._write_value(ar, tag.kind, value)
            except Error as error:
                raise error.within(tag_step(tag)) from None

    def _slots_of(self, layout: StructInfo, offset: int | None) -> Sequence[Tag | None]:
        slots = self._slots[layout]
        if isinstance(slots, DecodeError):
            raise EncodeError(slots.cause) if offset is None else DecodeError(slots.cause, offset=offset)
        return slots

    def _read_value(self, ar: Reader, kind: Kind[Any]) -> Any:
        """An enum is its number here, though in a container it is a name."""
        if kind.type.name != "EnumProperty":
            return kind.read(ar)
        return self._entry_named(kind, _underlying(kind).read(ar))

    def _write_value(self, ar: Writer, kind: Kind[Any], value: Any) -> None:
        if kind.type.name == "EnumProperty":
            kind, value = _underlying(kind), self._number_of(kind, value)
        kind.write(ar, value)

    def _entry_named(self, kind: Kind[Any], number: int) -> str:
        enum = kind.type.param(0).name
        name = f"{enum}::{self.mappings.entries_of(enum).get(number, number)}"
        return name if self._number_of(kind, name) == number else f"{enum}::{number}"

    def _number_of(self, kind: Kind[Any], name: str) -> int:
        enum, entry = kind.type.param(0).name, name.rpartition("::")[2]
        entries = self.mappings.entries_of(enum)
        if entry.removeprefix("-").isdecimal() and len(entry) <= 20:
            return int(entry)
        for number, known in entries.items():
            if known.lower() == entry.lower():
                return number
        raise EncodeError(f"{enum} has no entry {quote(entry)}", hint=suggest(entry, entries.values()))

    def _zero(self, kind: Kind[Any], ar: Reader) -> Any:
        if kind.type.name == "EnumProperty":
            return self._entry_named(kind, 0)
        if not isinstance(kind, TaggedStruct):
            return kind.zero()
        tags = tuple(filter(None, self._slots_of(kind.layout, ar.pos)))
        self._count_unstored(len(tags), ar)
        with ar.nested():
            return make_bag(Shape(kind.layout, tags), [self._zero(tag.kind, ar) for tag in tags])

    def _count_unstored(self, count: int, ar: Reader) -> None:
        """One bit of a mask can stand for arrays of structs inside arrays of structs, without end."""
        self._unstored += count
        if self._unstored > _MOST_UNSTORED + _UNSTORED_A_BYTE * abs(ar.pos - self._start):
            raise DecodeError(f"with these mappings, {self._unstored:,} values would take no bytes", offset=ar.pos)

    def _is_zero(self, kind: Kind[Any], value: Any) -> bool:
        if kind.type.name == "EnumProperty":
            return self._number_of(kind, value) == 0
        if isinstance(kind, TaggedStruct):
            slots = self._slots[kind.layout]
            is_whole = not isinstance(slots, DecodeError) and len(stored_values(value)) == sum(map(bool, slots))
            return is_whole and all(self._is_zero(tag.kind, item) for tag, item in tagged_values(value))
        if isinstance(value, float):
            return value == 0 and str(value) == "0.0"
        if kind.type.name in ("ArrayProperty", "SetProperty", "MapProperty", "OptionalProperty"):
            return kind.holds_nothing(value)
        return kind.identical(value, kind.zero(), STRICT)


def _underlying(kind: Kind[Any]) -> Kind[Any]:
    underlying = kind.site.plain(kind.type.param(1).name or "ByteProperty")
    if not isinstance(underlying, IntegerKind):
        raise DecodeError(f"an enum cannot be stored as {underlying.type}")
    return underlying


def _is_usually_masked(kind: Kind[Any]) -> bool:
    if kind.type.name == "StructProperty":
        return isinstance(kind, RecordKind) or bool(kind.size)
    return kind.type.name not in _NEVER_MASKED


def _read_header(ar: Reader) -> list[tuple[int, bool]]:
    """Each slot that has a value, and whether the mask says that it is zero."""
    slots, position, fragment = list[tuple[int, bool]](), 0, 0
    while not fragment & _IS_LAST:
        fragment = ar.u16()
        position += fragment & _MOST
        slots += [(position + index, bool(fragment & _HAS_ZEROS)) for index in range(fragment >> 9)]
        position += fragment >> 9
        if position > 0xFFFF or not fragment:
            raise DecodeError("these are not unversioned properties", offset=ar.pos - 2)
    count = sum(may_be_zero for _, may_be_zero in slots)
    mask, bits = int.from_bytes(ar.raw(_mask_size(count)), "little"), iter(range(count))
    return [(position, may_be_zero and bool(mask >> next(bits) & 1)) for position, may_be_zero in slots]


def _header(present: Sequence[tuple[int, bool]], slot_count: int) -> bytes:
    fragments: list[tuple[int, list[bool]]] = []
    following = 0
    for position, is_masked in present:
        skip = position - following
        while skip > _MOST:
            fragments.append((_MOST, []))
            skip -= _MOST
        if skip or not fragments or len(fragments[-1][1]) == _MOST:
            fragments.append((skip, []))
        fragments[-1][1].append(is_masked)
        following = position + 1
    fragments = fragments or [(min(slot_count, _MOST), [])]
    words = [skip | _HAS_ZEROS * any(zeros) | len(zeros) << 9 for skip, zeros in fragments]
    words[-1] |= _IS_LAST
    bits = [is_masked for _, zeros in fragments if any(zeros) for is_masked in zeros]
    mask = sum(is_masked << bit for bit, is_masked in enumerate(bits))
    return struct.pack(f"<{len(words)}H", *words) + mask.to_bytes(_mask_size(len(bits)), "little")


def _mask_size(bits: int) -> int:
    return (bits + 7) // 8 if bits <= 16 else (bits + 31) // 32 * 4
