"""The kind of a tagged struct that has no class, whose values are bags."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from archives.errors import DecodeError, EncodeError, Error, member_step, suggest, within
from archives.memory import Reader, Writer
from structops.core.bag import Bag, StaticArray, bag_from, checked
from structops.core.catalog import PropertySite, StructInfo
from structops.core.kind import Child, Kind, Maker
from structops.core.opaque import Opaque
from structops.core.paths import BLUEPRINT_SUFFIX as BLUEPRINT_SUFFIX, PathError, Step, short_name
from structops.core.port_flags import PortFlags
from structops.core.shape import Shape
from structops.core.tags import fast_paths
from structops.core.tags.from_json import bag_from_json
from structops.core.tags.reader import read_bag, read_elements
from structops.core.tags.tag import Tag, tag_step
from structops.core.tags.to_json import bag_to_json
from structops.core.tags.writer import write_elements, write_tagged
from structops.core.text_cursor import Cursor, bracket, field_name
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput, sized_to_json
from structops.core.virtual_kind import VirtualKind


class TaggedStruct(Kind[Bag]):
    holds_tags = True
    fast_path = fast_paths.STRUCT

    def __init__(self, type_name: TypeName, site: PropertySite, layout: StructInfo) -> None:
        super().__init__(type_name, site)
        self.layout = layout

    def zero(self) -> Bag:
        return Bag._of(Shape(self.layout, ()), [])

    def check(self, value: Any) -> Bag:
        if not isinstance(value, Mapping):
            raise self.needs("a mapping of its properties", value)
        theirs = value._shape.layout.type if isinstance(value, Bag) else None
        if theirs and self.type.params and theirs.param(0).name != self.type.param(0).name:
            raise EncodeError(f"{self.type} cannot hold a {theirs}", hint="dict(bag) drops a bag's type")
        return bag_from(self.layout, value)

    def for_fast_path(self) -> tuple[Any, Any]:
        return Bag, self.layout

    def read(self, ar: Reader) -> Bag:
        start = ar.pos
        try:
            return Bag._of(*ar.untagged.read_struct(ar, self.layout)) if ar.untagged else read_bag(ar, self.layout)
        except DecodeError as error:
            raise self.explain(error, ar.window(start, ar.end)) from None

    def read_many(self, ar: Reader, count: int) -> list[Bag]:
        bags: list[Bag] = []
        try:
            read_elements(ar, count, None, self, bags, bags)
        except Error as error:
            raise error.within(f"[{len(bags)}]") from None
        return bags

    def write_many(self, ar: Writer, values: Sequence[Bag]) -> None:
        write_elements(ar, None, self, [], values if type(values) is list else list(values))

    def write(self, ar: Writer, value: Bag) -> None:
        bag = self.own(value)
        if ar.untagged:
            ar.untagged.write_struct(ar, bag)
        else:
            write_tagged(ar, bag._shape, bag._values)

    def to_json(self, value: Bag, out: JsonOutput) -> object:
        return bag_to_json(self.own(value), out, 0)

    def from_json(self, data: object) -> Bag:
        if not isinstance(data, dict):
            raise self.needs("an object", data)
        return bag_from_json(self.layout, data if type(data) is dict else dict(data), 0)

    def export_text(self, value: Bag, default: Bag | None, flags: PortFlags) -> str:
        bag = self.own(value)
        names, items = shown_names(self.layout, bag._shape.tags), []
        for tag, item in bag._entries():
            index = f"[{tag.slot}]" if tag.name in bag._shape.static_arrays else ""
            items.append(
                f"{field_name(names[tag.name])}{index}={export_sized(tag.kind, item, flags | PortFlags.DELIMITED)}"
            )
        return bracket(items)

    def import_text(self, cursor: Cursor, current: Bag | None, flags: PortFlags) -> Bag:
        bag = self.zero() if current is None else self.check(current)
        for name, index in cursor.fields():
            with within(member_step(name)):
                self.import_member(
                    bag,
                    name,
                    index or 0,
                    lambda kind, old: import_sized(kind, cursor, old, flags | PortFlags.DELIMITED),
                )
        return bag

    def import_member(self, bag: Bag, shown: str, slot: int, parse: Callable[[Kind[Any], Any], Any]) -> None:
        """Set or add a property, by a name as people see it. `parse` is given its kind, and its value or None."""
        name = self.known_name(shown)
        for position, (tag, old) in reversed(list(enumerate(bag._entries()))):
            if (tag.name, tag.slot) == (name, slot):
                # Under a classic tag, an empty container has not shown what its elements are.
                known = (
                    self.layout.known_tag(name, slot)
                    if type(old) is not Opaque and tag.kind.holds_nothing(old)
                    else None
                )
                if (new := parse((known or tag).kind, old)) is not old:
                    bag._store(position, known or tag, checked((known or tag).kind, new))
                return
        bag._add(name, slot, None, None, lambda kind: checked(kind, parse(kind, None)))

    def known_name(self, shown: str) -> str:
        if shown not in self.layout.known:
            self.layout.catalog.meet_every_tag()
            names = shown_names(self.layout, ())
            found = [name for name, short in names.items() if shown.lower() in (name.lower(), short.lower())]
            if not found:
                raise EncodeError(
                    f"no {self.layout.label} in this file has such a property", hint=suggest(shown, names.values())
                )
            return found[0]
        return shown

    def children(self, value: Bag) -> Iterator[Child]:
        bag = self.own(value)
        for tag, item in bag._entries():
            first_slot = tag.slot == 0 and tag.name in bag._shape.static_arrays
            yield tag_step(tag) + ("[0]" if first_slot else ""), tag.kind, item

    def child(self, value: Bag, step: Step) -> tuple[Kind[Any], Any]:
        bag, name = self.own(value), _name(step)
        try:
            position = bag._position(name)
        except PathError as error:
            raise PathError(error.cause, hint=partial(getattr, error, "hint")) from None
        if isinstance(position, int):
            tag, item = bag._entry_at(position)
            return tag.kind, item
        slots = bag._view(name)
        return _Slots(slots.type, self.site), slots

    def put(self, value: Bag, step: Step, child: Any) -> None:
        name = _name(step)
        if isinstance(child, StaticArray) and child is value._view(name):
            return  # It was edited in place, and may have no slots left.
        position = value._position(name)
        if isinstance(position, int):
            value._values[position] = child
        else:
            value[name] = child

    def insert(self, value: Bag, step: Step, make: Maker, type_name: TypeName | None) -> None:
        value._add(_name(step), 0, type_name, None, make)

    def remove(self, value: Bag, step: Step) -> None:
        self.child(value, step)
        del value[_name(step)]

    def own(self, value: Any) -> Bag:
        return value if isinstance(value, Bag) and value._shape.layout is self.layout else self.check(value)


def shown_names(layout: StructInfo, tags: Iterable[Tag]) -> dict[str, str]:
    """A Blueprint member is shown without its number and GUID, unless another would then be shown the same."""
    short = {name: short_name(name) for name in (*layout.known, *(tag.name for tag in tags))}
    counts = Counter(label.lower() for label in short.values())
    return {name: label if counts[label.lower()] == 1 and label else name for name, label in short.items()}


def export_sized(kind: Kind[Any], value: Any, flags: PortFlags) -> str:
    """As `kind.export_text`, where opaque bytes may stand in for the value."""
    return f"OPAQUE({value.data.hex()})" if type(value) is Opaque else kind.export_text(value, None, flags)


def import_sized(kind: Kind[Any], cursor: Cursor, current: Any, flags: PortFlags) -> Any:
    start = cursor.pos
    if not isinstance(current, str) and (found := cursor.match(r"OPAQUE\(((?:[0-9a-f]{2})*)\)")):
        return Opaque(bytes.fromhex(found[1]))
    cursor.pos = start
    return kind.import_text(cursor, None if type(current) is Opaque else current, flags)


class _Slots(VirtualKind):
    """Lets a path go through a static array. Each slot has a tag of its own, so this kind has no bytes."""

    def check(self, value: Any) -> Any:
        return value

    def to_json(self, value: StaticArray, out: JsonOutput) -> object:
        return {step[1:-1]: sized_to_json(kind, item, out) for step, kind, item in self.children(value)}

    def from_json(self, data: object) -> Any:
        raise EncodeError("a static array is set one slot at a time", hint="add an index such as [0] to the path")

    def children(self, value: StaticArray) -> Iterator[Child]:
        return ((f"[{slot}]", *self.child(value, slot)) for slot in value)

    def child(self, value: StaticArray, step: Step) -> tuple[Kind[Any], Any]:
        tag, item = value.entry(_slot(step))
        return tag.kind, item

    def put(self, value: StaticArray, step: Step, child: Any) -> None:
        value._bag._values[value._positions[_slot(step)]] = child

    def insert(self, value: StaticArray, step: Step, make: Maker, type_name: TypeName | None) -> None:
        value._bag._add(value._name, _slot(step), None, None, make)

    def remove(self, value: StaticArray, step: Step) -> None:
        del value[_slot(step)]


def _name(step: Step) -> str:
    if not isinstance(step, str):
        raise PathError("a struct's properties are found by name")
    return step


def _slot(step: Step) -> int:
    if not isinstance(step, int):
        raise PathError("a static array's slots are found by index", hint="such as [0]")
    return step


def kind_of_bag(bag: Bag, name: str = "Export") -> TaggedStruct:
    """For the properties of a whole object, which no tag describes."""
    layout = bag._shape.layout
    return TaggedStruct(TypeName(name), layout.catalog.unhinted, layout)
