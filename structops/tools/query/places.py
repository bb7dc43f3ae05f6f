"""Place: a value that knows what holds it, so that many values can be changed and then stored back at once."""

from __future__ import annotations

import builtins
import functools
from collections.abc import Hashable, Iterator
from typing import Any

from archives.errors import EncodeError, Error, within
from structops.core.bag import Bag, assigned
from structops.core.frozen import freeze, is_frozen
from structops.core.kind import Kind, Maker
from structops.core.node import Node, long_name
from structops.core.opaque import Opaque
from structops.core.paths import Entry, PathError, Step, parse_path, position_of, spell_step
from structops.core.type_name import TypeName
from structops.core.virtual_kind import VirtualKind
from structops.documents.base import Document
from structops.kinds.containers import REMOVED, DuplicateKey
from structops.kinds.embedded import TAIL, Embedded, UnpackBudget, has_users_layout
from structops.kinds.keyed_base import (
    Keyed,
    key_kind_of,
    kind_of_keyed,
    stored_entries,
)
from structops.kinds.maps import Map
from structops.tools.walk import SINGLE, value_step

KEY, VALUE = "key", "value"
# The address of what an array of bytes holds.
INSIDE = ("inside", None)
_BYTES = bytes, bytearray
LEAVES = SINGLE.difference(_BYTES)
_steps_in = functools.lru_cache(maxsize=4096)(parse_path)


class Place:
    """`address` tells a place from its siblings: a step; or, in a map or a set, a side and the stored key."""

    def __init__(self, parent: Place | None, address: Any, spelled: str, kind: Kind[Any], value: Any) -> None:
        self.parent, self.address, self.spelled, self.kind, self.value = parent, address, spelled, kind, value
        self.kept: dict[Any, Place] = {}
        self.changed: dict[Place, None] | None = None
        self.is_removed = self.is_deferred = False
        # What shows that another hand has changed the value: a list's length, or the bytes that were looked into.
        self.seen: object = len(value) if type(value) is list else None

    @property
    def steps(self) -> str:
        return self.parent.steps + self.spelled if self.parent else self.spelled

    @property
    def node(self) -> Node:
        return Node(self.kind, self.value, self.steps)

    @property
    def side(self) -> str | None:
        return self.address[0] if type(self.address) is tuple else None

    @property
    def name(self) -> Step | None:
        """Its name, its index, or its key if that can be a step."""
        steps = _steps_in(self.spelled)
        return steps[0] if steps and not isinstance(steps[0], Entry) else None

    @property
    def bag(self) -> Bag | None:
        """Its tagged properties, if it has such."""
        if type(self.value) in SINGLE or type(self.value) is Opaque:
            return None
        bag = self.value.value if type(self.value) is Embedded else self.kind.bag_in(self.value)
        return bag if isinstance(bag, Bag) else None

    def ancestors(self) -> Iterator[Place]:
        place = self.parent
        while place:
            yield place
            place = place.parent

    @property
    def is_copy(self) -> bool:
        """Whether changing the value itself would leave the file as it is."""
        return any(place.address is INSIDE or place.side == KEY for place in (self, *self.ancestors()))

    # Finding

    def keep(self) -> Place:
        """From now on, whoever comes here finds this same place, and shares what has been decoded on the way."""
        place = self
        while place.parent and place.address not in place.parent.kept:
            place.parent.kept[place.address] = place
            place = place.parent
        return self

    def inside(self, budget: UnpackBudget) -> Place:
        """What an array of bytes holds; for any other value, itself."""
        if not isinstance(self.value, _BYTES):
            return self
        if (kept := self.kept.get(INSIDE)) and not kept.is_deferred and kept.seen != self.value:
            kept.kind, kept.value = kept.found_again(self)
        if not kept:
            try:
                found = self.value and self.seen != self.value and budget.embedded(self.kind, self.value, "")
            except Error as error:
                raise error.within(self.steps) from None
            if not found:
                self.seen = bytes(self.value)
                return self
            place = self.kept[INSIDE] = Place(self, INSIDE, "", *found)
            place.seen = bytes(self.value)
        return self.kept[INSIDE]

    def child(self, step: Step, budget: UnpackBudget) -> Place:
        """Raises PathError, which does not yet have the path."""
        if type(self.value) is Opaque:
            raise PathError(f"{self.node.path} is opaque bytes: {self.value.reason}")
        has_layout = isinstance(self.value, bytearray) and has_users_layout(self.kind.site)
        owner = self.inside(budget) if isinstance(step, str) or has_layout else self
        kind, value = owner.kind, owner.value
        if isinstance(value, Map) and isinstance(step, Entry):
            step = Entry(step.position, step.side or "value")
        try:
            found = kind.child(value, step)
        except PathError:
            if (name := long_name(owner.bag, step)) is None:
                raise
            step, found = name, kind.child(value, name)
        address, spelled = owner.address_of(step)
        return owner.kept_by_value().get(id(found[1])) or owner.adopt(Place(owner, address, spelled, *found)).keep()

    def adopt(self, found: Place) -> Place:
        """The kept place at the same address, if there is one, brought up to date."""
        if (kept := self.kept.get(found.address)) is None:
            return found
        if type(self.value) is list and kept.value is not found.value and type(kept.value) not in SINGLE:
            self.follow_elements()
            return self.kept.get(found.address, found)
        kept.kind, kept.value = found.kind, found.value
        return kept

    def kept_by_value(self) -> dict[int, Place]:
        """An export has several names, and must yet be one place."""
        has_aliases = isinstance(self.kind, VirtualKind) and self.kind.fixed_parts
        return {id(place.value): place for place in self.kept.values()} if has_aliases else {}

    def address_of(self, step: Step) -> tuple[Hashable, str]:
        value = self.value
        if isinstance(value, list | tuple | bytes | bytearray):
            step = position_of(step, len(value))
        if not isinstance(value, Keyed) or (step == REMOVED and step not in value):
            return (str(step) if isinstance(step, str) else step), spell_step(step)
        if isinstance(value, Map) and not isinstance(step, Entry):
            key = freeze(key_kind_of(value).check(kind_of_keyed(value).key_from_text(str(step))))
            spelled = value_step(value, key, 0)
            return (VALUE, key), spell_step(step) if spelled.startswith("[#") else spelled
        side = step.side if isinstance(step, Entry) else None
        position = position_of(step.position if isinstance(step, Entry) else step, len(value))
        return (side or KEY, list(stored_entries(value))[position]), spell_step(step)

    def members(self, budget: UnpackBudget, *, everything: bool = False, with_leaves: bool = True) -> Iterator[Place]:
        """What `[*]` matches. With `everything`, a map's keys, `$removed` and `$tail` too, but no single bytes."""
        owner = self.inside(budget)
        places = owner.own_members(everything, with_leaves)
        if by_value := owner.kept and owner.kept_by_value():
            return (by_value.get(id(place.value)) or owner.adopt(place) for place in places)
        return map(owner.adopt, places)

    def own_members(self, everything: bool, with_leaves: bool = True) -> Iterator[Place]:
        kind, value = self.kind, self.value
        if not everything and isinstance(value, _BYTES):
            yield from (Place(self, at, f"[{at}]", *kind.child(value, at)) for at in range(len(value)))
        elif type(value) is not Bag and isinstance(value, Keyed):
            yield from self._entries(value, everything)
        elif type(value) not in SINGLE and type(value) is not Opaque:
            found: dict[Step, Place] = {}
            for at, (spelled, child_kind, child) in enumerate(kind.children(value) or ()):
                if not with_leaves and type(child) in LEAVES and (type(value) is list or spelled[-1] != "]"):
                    continue
                step, *slot = [at] if type(value) is list else _steps_in(spelled)
                if slot:  # A static array, which is one member however many slots it has.
                    spelled, (child_kind, child) = spell_step(step), kind.child(value, step)
                if everything or step != TAIL:
                    found[step] = Place(self, step, spelled, child_kind, child)
            yield from found.values()

    def _entries(self, keyed: Keyed, everything: bool) -> Iterator[Place]:
        key_kind = key_kind_of(keyed)
        for at, (key, (stored, item)) in enumerate(zip(keyed, stored_entries(keyed).items(), strict=True)):
            if not isinstance(keyed, Map):
                yield Place(self, (KEY, stored), f"[{at}]", key_kind, key)
                continue
            spelled = f"[#{at}].value" if isinstance(key, Bag) else value_step(keyed, key, at)
            if everything and spelled.startswith("[#"):
                yield Place(self, (KEY, stored), f"[#{at}].key", key_kind, key)
            yield Place(self, (VALUE, stored), spelled, kind_of_keyed(keyed).value, item)
        if everything and keyed.removed:
            yield Place(self, REMOVED, f".{REMOVED}", *self.kind.child(keyed, REMOVED))

    def key(self) -> Place | None:
        """If this is a map's value, its key."""
        if self.side != VALUE or not (owner := self.parent):
            return None
        stored, step = self.address[1], self.spelled
        if not (step.startswith("[#") and step.endswith(VALUE)):
            step = f"[#{owner.positions().get(stored, 0)}].value"
        key = stored.key if type(stored) is DuplicateKey else stored
        place = Place(owner, (KEY, stored), step.removesuffix(VALUE) + KEY, key_kind_of(owner.value), key)
        return owner.kept.get(place.address, place)

    def positions(self) -> dict[Any, int]:
        if not isinstance(self.seen, dict) or len(self.seen) != len(self.value):
            self.seen = {stored: at for at, stored in enumerate(stored_entries(self.value))}
        return self.seen

    # Changing. The file is right again only after `storing.store`.

    def made(self, make: Maker) -> Any:
        """The checked value that would take this one's place."""
        try:
            return assigned(self.kind, self.value, make(self.kind))
        except Error as error:
            raise error.within(self.steps) from None

    def set(self, value: Any) -> None:
        self._mark()
        for place in self.kept.values():
            place.is_removed = True
        self.value, self.kept, self.changed = value, {}, None
        self.seen = len(value) if type(value) is list else None

    def remove(self) -> None:
        self._mark()
        self.is_removed = True

    def add(self, step: Step, make: Maker, type_name: TypeName | None, budget: UnpackBudget) -> None:
        owner = self.inside(budget) if isinstance(step, str) else self
        with within(self.steps + spell_step(step)):
            if type(owner.value) is Opaque:
                raise PathError(f"{self.node.path} is opaque bytes: {owner.value.reason}")
            owner.thaw()
            owner.kind.insert(owner.value, step, make, type_name)
        owner.touch()
        if type(owner.value) is list:
            at = position_of(step, len(owner.value) - 1, inserting=True)
            if at < len(owner.value) - 1:
                owner.renumber({old: old + (old >= at) for old in range(len(owner.value))})
            owner.seen = len(owner.value)

    def touch(self) -> None:
        """Its value has been changed in place."""
        self.changed = self.changed or {}
        if self.parent:
            self._mark()

    def _mark(self) -> None:
        if not self.parent:
            raise EncodeError("the path is empty")
        place = self.keep()
        while (parent := place.parent) and place not in (parent.changed or ()):
            parent.changed = parent.changed or {}
            parent.changed[place] = None
            place = parent

    def thaw(self) -> None:
        if is_frozen(self.value):  # A map's key or a set's element is edited as a copy, which then takes its place.
            self.value = self.kind.check(self.value)

    def renumber(self, moves: dict[int, int]) -> None:
        for place in self.kept.values():
            if (position := moves.get(place.address, place.address)) != place.address:
                place.address, place.spelled = position, f"[{position}]"
        self.kept = {place.address: place for place in self.kept.values()}

    def refresh(self, done: builtins.set[Place]) -> None:
        """Find the value again, which something other than these places may have changed or moved."""
        if not (parent := self.parent) or self in done:
            return
        parent.refresh(done)
        done.add(self)
        try:
            if self.is_removed:
                raise PathError("it has been removed or replaced")
            if not self.is_deferred:
                self.kind, self.value = self.found_again(parent)
        except PathError as error:
            raise PathError(error.cause, hint="select it again").within(self.steps) from None

    def found_again(self, parent: Place) -> tuple[Kind[Any], Any]:
        holder = parent.value
        if self.address is INSIDE:
            if self.seen == holder:
                return self.kind, self.value
            if type(holder) is Opaque or not (found := parent.kind.embedded(holder)):
                raise PathError("the bytes that held it have been replaced")
            self.seen = bytes(holder)
            return found
        if self.side:
            if not isinstance(holder, Keyed) or self.address[1] not in stored_entries(holder):
                raise PathError("its entry is no longer there")
            stored = self.address[1]
            if self.side == VALUE:
                return kind_of_keyed(holder).value, stored_entries(holder)[stored]
            return key_kind_of(holder), stored.key if type(stored) is DuplicateKey else stored
        if type(holder) is list:
            is_there = self.address < len(holder) and holder[self.address] is self.value
            if len(holder) != parent.seen or not (is_there or type(self.value) in SINGLE):
                parent.follow_elements()
            if self.is_removed:
                raise PathError("elements have been added to its array, or removed")
        return parent.kind.child(holder, self.address)

    def follow_elements(self) -> None:
        """Another hand has changed this list. Its structs are known by identity; any other element only by position."""
        positions = {id(item): at for at, item in enumerate(self.value) if type(item) not in SINGLE}
        moves = {at: positions[id(place.value)] for at, place in self.kept.items() if id(place.value) in positions}
        is_rearranged = len(self.value) != self.seen or any(old != new for old, new in moves.items())
        for at, place in list(self.kept.items()):
            if at not in moves and is_rearranged:
                place.is_removed = True
                del self.kept[at]
            elif at not in moves:
                place.value = self.value[at]
        self.renumber(moves)
        self.seen = len(self.value)


def root_place(document: Document) -> Place:
    kind, value, steps = document.root()
    return Place(None, None, steps, kind, value)
