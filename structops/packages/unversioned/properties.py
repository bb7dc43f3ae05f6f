"""Unversioned properties: a header that says which slots have values and which of those are zero, then the values.

They are read into the same bags as tagged ones, with tags made from the mappings. The engine decides by C++
flags whether a zero goes in the mask. We go by its type, and flag the tag of a value that a file stores the other way.
"""

import operator
import struct
from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import Any, NamedTuple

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
from structops.core.tags import fast_paths
from structops.core.tags.format import TagFields
from structops.core.tags.tag import Tag, tag_step
from structops.kinds.numbers import BoolKind, IntegerKind, NumberKind
from structops.kinds.strings import NullableKind, TextualKind
from structops.packages.struct_fields import StructHead
from structops.packages.unversioned.mappings import MappedStruct, MappedTypes, bare

OTHER_WAY = 0x80
_MOST = 127
# How many sizes of header are remembered for a struct, and how many headers of each.
_MOST_SIZES, _MOST_PLANS = 8, 256
_MOST_UNSTORED, _UNSTORED_A_BYTE = 1 << 16, 256
_HAS_ZEROS, _IS_LAST = 0x80, 0x100
_NEVER_MASKED = {"TextProperty", "MapProperty", "SetProperty", "SoftObjectProperty"}
# Engine structs with serializers of their own that we have no layout for. MappedTypes list their fields all the same.
_UNKNOWN_NATIVES = {"ControlRigOverrideContainer", "InstancedOverridablePropertyBag", "MidiEvent", "TypedParameter"}
# Their serializers write nothing into a package.
_NEVER_STORED = {"KeyHandleMap", "MovieSceneKeyHandleMap"}


class _Step(NamedTuple):
    """How one value is read."""

    tag: Tag
    # The value, if it is masked and cannot change.
    zero: Any
    read: Callable[[Reader], Any]
    # If a zero would have been masked, the test for one.
    is_zero: Callable[[Any], bool] | None


class _Plan:
    """All that follows from one header."""

    def __init__(self, layout: StructInfo, steps: list[_Step], fault: str) -> None:
        self._layout, self.steps = layout, steps
        # What is wrong with the slot after the last step.
        self.fault = fault
        self.shape = self.shape_with(())

    def shape_with(self, other_way: Container[int]) -> Shape:
        """With zeros that were stored at these positions."""
        trie = self._layout.trie
        for position, step in enumerate(self.steps):
            trie = trie.after(_other_way(self._layout, step.tag) if position in other_way else step.tag)
        return trie.shape()


def _other_way(layout: StructInfo, tag: Tag) -> Tag:
    return layout.tag(tag.fields._replace(flags=OTHER_WAY))


class MappedCatalog(Catalog):
    """Its layouts know every property that the mappings give them."""

    def __init__(self, versions: Versions, mappings: MappedTypes) -> None:
        super().__init__(versions)
        self.mappings, self.untagged = mappings, self
        self._slots: dict[StructInfo, Sequence[Tag | None] | DecodeError] = {}
        self._positions: dict[StructInfo, dict[tuple[str, int], int]] = {}
        # By the size of a header, and then by its bytes.
        self._plans: dict[StructInfo, dict[int, dict[bytes, _Plan]]] = {}
        self._steps: dict[tuple[Tag, bool], _Step] = {}
        self._entries: dict[tuple[str, int], str] = {}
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
        self._plans[layout] = {}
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
        self._slots[layout] = slots
        positions = self._positions[layout] = {}
        for position, tag in enumerate(slots):
            if tag:
                layout.known.setdefault(tag.name, tag)
                positions.setdefault((tag.name.lower(), tag.slot), position)

    def read_struct(self, ar: Reader, layout: StructInfo) -> tuple[Shape, list[Any]]:
        if not ar.depth:
            self._start, self._unstored = ar.pos, 0
        if layout.label in _NEVER_STORED:
            self._count_unstored(1, ar)
            return Shape(layout, ()), []
        start, plan = ar.pos, self._plan_at(ar, layout)
        values: list[Any] = []
        other_way: set[int] = set()
        ar.descend()
        try:
            for _, zero, read, is_zero in plan.steps:
                if zero is not None:
                    values.append(zero)
                    continue
                value = read(ar)
                if is_zero is not None and is_zero(value):
                    other_way.add(len(values))
                values.append(value)
        except Error as error:
            raise DecodeError(error.cause, offset=error.offset or ar.pos).within(
                tag_step(plan.steps[len(values)].tag) + steps_of(error)
            ) from None
        finally:
            ar.depth -= 1
        if plan.fault:
            raise DecodeError(plan.fault, offset=start)
        return plan.shape_with(other_way) if other_way else plan.shape, values

    def _plan_at(self, ar: Reader, layout: StructInfo) -> _Plan:
        """Step over a header. Structs of one type have few different ones, and each is worked out once."""
        start, plans = ar.pos, self._plans[layout]
        for size, known in plans.items():
            if (plan := known.get(ar.data[start : start + size])) and start + size <= ar.end:
                ar.pos += size
                return plan
        slots = self._slots_of(layout, start)
        present = _read_header(ar)
        if (header := ar.data[start : ar.pos]) != _header(present, len(slots)):
            raise DecodeError(f"the bytes do not fit what the mappings give for {layout.label}", offset=start)
        steps, fault = [], ""
        for position, is_masked in present:
            tag = slots[position] if position < len(slots) else None
            if tag is None or self._positions[layout][tag.name.lower(), tag.slot] != position:
                fault = f"the mappings give {layout.label} no property of its own at slot {position}"
                break
            if (tag, is_masked) not in self._steps:
                self._steps[tag, is_masked] = self._step(layout, tag, is_masked)
            steps.append(self._steps[tag, is_masked])
        plan = _Plan(layout, steps, fault)
        if len(plans) < _MOST_SIZES and len(known := plans.setdefault(len(header), {})) < _MOST_PLANS:
            known[header] = plan
        return plan

    def _step(self, layout: StructInfo, tag: Tag, is_masked: bool) -> _Step:
        kind, is_usually_masked = tag.kind, _is_usually_masked(tag.kind)
        is_enum = kind.type.name == "EnumProperty"
        if not is_masked:
            read = partial(self._read_enum, kind) if is_enum else kind.read
            return _Step(tag, None, read, self._test_for_zero(kind) if is_usually_masked else None)
        tag = tag if is_usually_masked else _other_way(layout, tag)
        if is_enum or isinstance(kind, TaggedStruct):
            return _Step(tag, self._entry_named(kind, 0) if is_enum else None, partial(self._zero, kind), None)
        zero = kind.zero() if isinstance(kind, NumberKind | TextualKind | BoolKind) else None
        return _Step(tag, zero, lambda ar: kind.zero(), None)

    def _test_for_zero(self, kind: Kind[Any]) -> Callable[[Any], bool]:
        """As `_is_zero`, for a value that has just been read. Nearly none is zero, and most show it at a glance."""
        if kind.type.name == "EnumProperty":
            return self._entry_named(kind, 0).__eq__
        if isinstance(kind, IntegerKind | BoolKind) or kind.type.name in ("ArrayProperty", "StrProperty"):
            return operator.not_
        if isinstance(kind, NumberKind):
            return lambda number: not number and self._is_zero(kind, number)
        if isinstance(kind, NullableKind):
            return lambda text: len(text) <= len("None") and self._is_zero(kind, text)
        if kind.fast_path == fast_paths.RECORD:
            return lambda numbers: not any(numbers) and self._is_zero(kind, numbers)
        return partial(self._is_zero, kind)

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

    def _read_enum(self, kind: Kind[Any], ar: Reader) -> str:
        """An enum is its number here, though in a container it is a name."""
        return self._entry_named(kind, _underlying(kind).read(ar))

    def _write_value(self, ar: Writer, kind: Kind[Any], value: Any) -> None:
        if kind.type.name == "EnumProperty":
            kind, value = _underlying(kind), self._number_of(kind, value)
        kind.write(ar, value)

    def _entry_named(self, kind: Kind[Any], number: int) -> str:
        enum = kind.type.param(0).name
        if (name := self._entries.get((enum, number))) is None:
            name = f"{enum}::{self.mappings.entries_of(enum).get(number, number)}"
            name = self._entries[enum, number] = name if self._number_of(kind, name) == number else f"{enum}::{number}"
        return name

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
