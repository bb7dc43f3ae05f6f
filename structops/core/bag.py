"""Bag: a tagged struct that has no class, as an ordered mapping from property names to values.

Assigning to a bag checks the value against the property's type and stores a copy, as assigning a struct does in C++.
"""

from __future__ import annotations

import contextlib
import reprlib
from collections.abc import Iterator, Mapping, MutableMapping
from functools import partial
from typing import Any, Self

from archives.errors import EncodeError, Error, describe, member_step, quote, suggest, within
from archives.numbers import I32
from archives.versions import Versions
from structops.core.bag_base import BagBase
from structops.core.catalog import ROOT, Catalog, StructInfo
from structops.core.editing.rounding import warn_if_rounded
from structops.core.frozen import UNCHANGING, freeze_each, frozen_error, hash_bag
from structops.core.kind import Kind, Maker
from structops.core.opaque import Opaque
from structops.core.paths import PathError
from structops.core.protocols.display import repr_pretty, rich_repr
from structops.core.shape import Shape
from structops.core.tags.format import END_OF_TAGS
from structops.core.tags.guessing import DECODING, Deferred
from structops.core.tags.tag import Tag
from structops.core.type_name import TypeName, struct_type

# For a bag that belongs to no file yet: the last engine whose tags need no packages, and whose vectors lose no digits.
_LOOSE = Versions.of_engine("5.3")
# Loading a value may copy the shape. With more tags than this, all are loaded at once so that it is copied once.
_MANY_TAGS = 1000


class Bag(BagBase, MutableMapping[str, Any]):
    """The properties of a struct or an object, by name and in file order.

    `Bag({"Count": 3}, struct="Item")` makes a new one, for a new property of that struct type.
    """

    __slots__ = ("_views",)
    # Set only once a static array has been asked for.
    _views: dict[str, StaticArray]

    def __init__(self, values: Mapping[str, Any] | None = None, *, struct: str = "") -> None:
        layout = Catalog(_LOOSE).layout(struct or ROOT)
        if struct:
            package, _, name = struct.rpartition(".")
            layout.type = struct_type(name, package)
        self._shape, self._values = Shape(layout, ()), []
        self.update(values or {})

    @classmethod
    def _of(cls, shape: Shape, values: list[Any]) -> Self:
        bag = cls.__new__(cls)
        bag._shape, bag._values = shape, values
        return bag

    def __getitem__(self, name: str) -> Any:
        position = self._shape.positions.get(name)
        if type(position) is int and type(value := self._values[position]) is not Deferred:
            return value
        position = self._position(name)
        return self._value_at(position) if isinstance(position, int) else self._view(name)

    def __setitem__(self, name: str, value: Any) -> None:
        position = self._shape.positions.get(name)
        if position is None:
            self.add(name, value)
        elif isinstance(position, int):
            self._assign(position, value)
        elif value is not self._view(name):
            self._replace_slots(name, value)

    def __delitem__(self, name: str) -> None:
        self._position(name)
        self._before_change()
        self._detach_view(name)
        self._drop(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._shape.positions)

    def __len__(self) -> int:
        return len(self._shape.positions)

    def __contains__(self, name: object) -> bool:
        return name in self._shape.positions

    def setdefault(self, name: str, default: Any = None) -> Any:
        if name not in self:
            self.add(name, default)
        return self[name]

    def add(self, name: str, value: Any, type: str | None = None, *, slot: int = 0) -> None:
        """Add a property, or with `slot` an element of a static array.

        Without a `type` such as "ArrayProperty(NameProperty)", the property gets the type that it has elsewhere in the
        file, or failing that the natural one for its Python value.
        """
        with within(member_step(str(name))):
            layout = self._shape.layout
            if not isinstance(name, str):
                raise EncodeError(f"a property's name must be text, got {describe(name)}")
            if isinstance(value, StaticArray):
                for index, element in value.items():
                    self._add(name, index, TypeName.parse(type) if type else None, value.type, _checker(element))
                return
            given = TypeName.parse(type) if type else None
            natural = None if given or layout.known_tag(name) else layout.catalog.infer(value)
            self._add(name, slot, given, natural, lambda kind: given_by_user(kind, value))

    def type_of(self, name: str) -> str:
        """A property's type, such as "MapProperty(NameProperty, IntProperty)"."""
        position = self._position(name)
        return str(self._entry_at(position if isinstance(position, int) else next(iter(position.values())))[0].type)

    def tags(self) -> list[tuple[str, int, str]]:
        """The name, static array index and property class (such as "IntProperty") of every tag, in file order."""
        return [(tag.name, tag.slot, tag.type.name) for tag in self._shape.tags]

    def copy(self) -> Bag:
        """A copy that shares nothing changeable with this bag."""
        values = [checked(tag.kind, value) for tag, value in self._entries()]
        return Bag._of(self._shape, values)

    def __copy__(self) -> Bag:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Bag:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        from structops.core.protocols.pickling import reduce
        from structops.core.tagged_struct import kind_of_bag

        return reduce(kind_of_bag(self), self)

    def __frozen__(self) -> FrozenBag:
        for value in self._values:
            if type(value) is Deferred:
                self._load_all()
                break
        frozen = FrozenBag.__new__(FrozenBag)
        frozen._shape, frozen._values, frozen._hash = self._shape, freeze_each(self._values), None
        return frozen

    __rich_repr__, _repr_pretty_ = rich_repr, repr_pretty

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        return f"Bag({dict(self)!r})"

    def _position(self, name: str) -> int | dict[int, int]:
        position = self._shape.positions.get(name)
        if position is None:
            raise PathError("no such property", hint=partial(suggest, str(name), self)).within(member_step(str(name)))
        return position

    def _view(self, name: str) -> StaticArray:
        self._views = getattr(self, "_views", {})
        return self._views.setdefault(name, StaticArray(self, name))

    def _detach_view(self, name: str) -> None:
        """Whoever holds a static array that is replaced or removed keeps its old slots, as they would a list."""
        if (view := getattr(self, "_views", {}).pop(name, None)) is not None:
            view._bag = Bag._of(self._shape, list(self._values))

    def _replace_slots(self, name: str, values: Any) -> None:
        """Make these a static array's slots: a list from slot 0 on, or a mapping. A bad value changes nothing."""
        if not isinstance(values, Mapping | list | tuple):
            cause = f"a static array needs a list or a mapping by index, got {describe(values)}"
            raise EncodeError(cause, hint="or assign to one of its slots").within(member_step(name))
        self._before_change()
        slots = dict(values.items() if isinstance(values, Mapping) else enumerate(values))
        changed = Bag._of(self._shape, list(self._values))._view(name)
        changed.update(slots)
        for slot in set(changed) - slots.keys():
            del changed[slot]
        self._detach_view(name)
        self._shape, self._values = changed._bag._shape, changed._bag._values

    def _value_at(self, position: int) -> Any:
        value = self._values[position]
        if type(value) is Deferred:
            with DECODING:
                tag, loaded = value.load()
                if len(self._values) > _MANY_TAGS and tag is not self._shape.tags[position]:
                    self._load_all()
                if self._values[position] is value:
                    self._store(position, tag, loaded)
            return self._values[position]
        return value

    def _entry_at(self, position: int) -> tuple[Tag, Any]:
        value = self._value_at(position)
        return self._shape.tags[position], value

    def _entries(self) -> list[tuple[Tag, Any]]:
        """Each tag with its decoded value, in file order."""
        if Deferred in map(type, self._values):
            self._load_all()
        return list(zip(self._shape.tags, self._values, strict=True))

    def _load_all(self) -> None:
        with DECODING:
            tags = list(self._shape.tags)
            for position, item in enumerate(self._values):
                if type(item) is Deferred:
                    tags[position], self._values[position] = item.load()
            if tuple(tags) != self._shape.tags:
                self._shape = Shape(self._shape.layout, tuple(tags))

    def _store(self, position: int, tag: Tag, value: Any) -> None:
        if tag is not self._shape.tags[position]:
            self._shape = self._shape.retagged(position, tag)
        self._values[position] = value

    def _assign(self, position: int, new: Any) -> None:
        self._before_change()
        tag, old = self._entry_at(position)
        if new is old:
            return
        try:
            self._values[position] = assigned(tag.kind, old, new)
        except EncodeError as error:
            # Under a classic tag, an empty container has not shown what its elements are.
            for kind in tag.kind.alternatives() if tag.kind.holds_nothing(old) else ():
                with contextlib.suppress(EncodeError):
                    self._store(position, tag.read_as(kind), kind.check(new))
                    return
            raise error.within(member_step(tag.name)) from None

    def _add(self, name: str, slot: int, given: TypeName | None, natural: TypeName | None, make: Maker) -> None:
        """Add a property of the `given` type, else of the type that it has elsewhere, else of its `natural` one."""
        self._before_change()
        shape, layout = self._shape, self._shape.layout
        if I32.check(slot, "a static array's index") < 0:
            raise EncodeError(f"a static array's index cannot be {slot}")
        if name.lower() == END_OF_TAGS.lower():
            raise EncodeError(f"a property cannot be called {quote(name)}")
        siblings = [position for position, tag in enumerate(shape.tags) if tag.name.lower() == name.lower()]
        for sibling in (shape.tags[position] for position in siblings):
            if sibling.name != name or sibling.slot == slot:
                hint = None if sibling.name == name else "the engine ignores case in names"
                raise EncodeError(f"there is already a property {quote(sibling.name)}", hint=hint)
        tag = layout.at_slot(self._entry_at(siblings[0])[0], slot) if siblings else layout.known_tag(name, slot)
        if tag is None and (alike := next((known for known in layout.known if known.lower() == name.lower()), None)):
            raise EncodeError(
                f"this struct's property is spelled {quote(alike)}", hint="the engine ignores case in names"
            )
        if given and (tag is None or tag.type != layout.catalog.complete(given)):
            tag = layout.new_tag(name, given, slot)
        if tag is None:
            if natural is None:
                raise EncodeError("the type of this new property is not known", hint=suggest(name, layout.known))
            tag = layout.new_tag(name, natural, slot)
        value = make(tag.kind)
        shape = self._shape
        position = len(shape.tags) if not siblings else siblings[0] + sum(shape.tags[at].slot < slot for at in siblings)
        self._shape = Shape(layout, (*shape.tags[:position], tag, *shape.tags[position:]))
        self._values.insert(position, value)

    def _drop(self, name: str, slot: int | None = None) -> None:
        self._before_change()
        tags = self._shape.tags
        kept = [at for at, tag in enumerate(tags) if tag.name != name or slot not in (None, tag.slot)]
        self._shape = Shape(self._shape.layout, tuple(tags[at] for at in kept))
        self._values = [self._values[at] for at in kept]

    def _before_change(self) -> None:
        pass


class FrozenBag(Bag):
    """A bag that is a map's key or a set's element."""

    __slots__ = ("_hash",)
    __is_frozen__ = True
    _hash: int | None

    __hash__ = hash_bag

    def __frozen__(self) -> FrozenBag:
        return self

    def _before_change(self) -> None:
        raise frozen_error()


UNCHANGING.add(FrozenBag)


class StaticArray(MutableMapping[int, Any]):
    """The slots of a C++ array such as `int32 Scores[8]`, by index.

    It is a mapping because a file leaves out the slots that equal the default, and does not give the array's length.
    """

    def __init__(self, bag: Bag, name: str) -> None:
        self._bag = bag
        self._name = name

    @property
    def type(self) -> TypeName:
        return TypeName.parse(self._bag.type_of(self._name))

    def __getitem__(self, slot: int) -> Any:
        return self.entry(slot)[1]

    def __setitem__(self, slot: int, value: Any) -> None:
        if slot in self._positions:
            self._bag._assign(self._positions[slot], value)
        else:
            self._bag.add(self._name, value, slot=slot)

    def __delitem__(self, slot: int) -> None:
        self.entry(slot)
        self._bag._drop(self._name, slot)

    def __iter__(self) -> Iterator[int]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)

    def __repr__(self) -> str:
        return f"StaticArray({dict(self)!r})"

    def entry(self, slot: int) -> tuple[Tag, Any]:
        if slot not in self._positions:
            hint = f"it has slots {', '.join(map(str, self))}; the others hold their defaults"
            raise PathError(f"the static array has no slot {slot!r}", hint=hint)
        return self._bag._entry_at(self._positions[slot])

    @property
    def _positions(self) -> dict[int, int]:
        positions = self._bag._shape.positions.get(self._name, {})
        return {0: positions} if isinstance(positions, int) else positions


# The library's own way into a bag. These are functions so that Bag has no public members for them.
tagged_values, tagged_value_at, store_at = Bag._entries, Bag._entry_at, Bag._store


def make_bag(shape: Shape, values: list[Any], cls: type[Bag] = Bag) -> Bag:
    """A bag that holds these very values, one for each of the shape's tags. Nothing is checked or copied."""
    return cls._of(shape, values)


def shape_of(bag: Bag) -> Shape:
    return bag._shape


def stored_values(bag: Bag) -> list[Any]:
    """The bag's own list of values, in which one that a lazy read has not reached is still `Deferred`."""
    return bag._values


def append_tagged(bag: Bag, tag: Tag, value: Any) -> None:
    bag._shape = Shape(bag._shape.layout, (*bag._shape.tags, tag))
    bag._values.append(value)


def replace_contents(bag: Bag, shape: Shape, values: list[Any]) -> None:
    bag._shape, bag._values = shape, values


def checked(kind: Kind[Any], value: Any) -> Any:
    """As `kind.check`, where opaque bytes may stand in for the value: wherever a size goes before it."""
    return value if type(value) is Opaque and kind.type.name != "BoolProperty" else kind.check(value)


def assigned(kind: Kind[Any], old: Any, new: Any) -> Any:
    """As `kind.assign`, where either value may be opaque bytes."""
    stored = checked(kind, new) if Opaque in (type(old), type(new)) else kind.assign(old, new)
    warn_if_rounded(kind, new, stored)
    return stored


def given_by_user(kind: Kind[Any], value: Any) -> Any:
    """As `checked`, with a warning if digits are lost."""
    stored = checked(kind, value)
    warn_if_rounded(kind, value, stored)
    return stored


def _checker(value: Any) -> Maker:
    return lambda kind: checked(kind, value)


def bag_from(layout: StructInfo, values: Mapping[str, Any]) -> Bag:
    """A bag of `layout` with a copy of `values`. The types that `layout` knows go before those of another bag."""
    if isinstance(values, Bag) and values._shape.layout is layout:
        return values.copy()
    bag = Bag._of(Shape(layout, ()), [])
    if not isinstance(values, Bag):
        bag.update(values)
        return bag
    for tag, value in values._entries():
        try:
            bag._add(tag.name, tag.slot, None, tag.type, _checker(value))
        except Error as error:
            raise error.within(member_step(tag.name)) from None
    return bag
