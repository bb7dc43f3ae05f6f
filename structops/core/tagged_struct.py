"""The kind of a tagged struct that has no class, whose values are bags."""

from collections.abc import Iterator, Mapping
from typing import Any

from archives.errors import EncodeError, Error, member_step
from archives.memory import Reader, Writer
from structops.core.bag import Bag, StaticArray, bag_from
from structops.core.catalog import Layout, Site
from structops.core.json_types import JsonOutput, sized_from_json, sized_to_json, tag_for_key
from structops.core.kind import Child, Kind, Maker
from structops.core.paths import PathError, Step
from structops.core.shape import Shape
from structops.core.tag_loop import read_tagged, tag_step, write_tagged
from structops.core.type_name import TypeName


class TaggedStruct(Kind[Bag]):
    holds_tags = True

    def __init__(self, type_name: TypeName, site: Site, layout: Layout) -> None:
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

    def read(self, ar: Reader) -> Bag:
        return Bag._of(*read_tagged(ar, self.layout))

    def write(self, ar: Writer, value: Bag) -> None:
        bag = self.own(value)
        write_tagged(ar, bag._shape, bag._values)

    def to_json(self, value: Bag, out: JsonOutput) -> object:
        bag = self.own(value)
        members: dict[str, object] = {}
        for tag, item in bag._entries():
            suffix = "" if isinstance(bag._shape.positions[tag.name], int) else f"[{tag.slot}]"
            key = out.key(self.layout, tag, item, suffix, members)
            members[key] = sized_to_json(tag.kind, item, out)
        return members

    def from_json(self, data: object) -> Bag:
        if not isinstance(data, dict):
            raise self.needs("an object", data)
        trail, values = self.layout.trail, []
        for key, item in data.items():
            try:
                tag = tag_for_key(self.layout, key)
                values.append(sized_from_json(tag.kind, item))
            except Error as error:
                raise error.within(member_step(key)) from None
            trail = trail.next.get(tag) or trail.extend(tag)
        return Bag._of(trail.shape or trail.finish(), values)

    def children(self, value: Bag) -> Iterator[Child]:
        bag = self.own(value)
        for tag, item in bag._entries():
            first_slot = tag.slot == 0 and not isinstance(bag._shape.positions[tag.name], int)
            yield tag_step(tag) + ("[0]" if first_slot else ""), tag.kind, item

    def child(self, value: Bag, step: Step) -> tuple[Kind[Any], Any]:
        bag, name = self.own(value), _name(step)
        try:
            position = bag._position(name)
        except PathError as error:
            raise PathError(error.cause, hint=error.hint) from None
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


class _Slots(Kind[Any]):
    """Lets a path go through a static array. Each slot has a tag of its own, so this kind has no bytes."""

    def zero(self) -> Any:
        return {}

    def check(self, value: Any) -> Any:
        return value

    def read(self, ar: Reader) -> Any:
        raise AssertionError("a static array is read slot by slot")

    def write(self, ar: Writer, value: Any) -> None:
        raise AssertionError("a static array is written slot by slot")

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
