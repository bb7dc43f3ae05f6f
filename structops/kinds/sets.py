"""TSet: the elements removed from the default, then the elements."""

from collections.abc import Iterable, Iterator, MutableSet, Sequence, Set as AbstractSet
from typing import Any

from archives.memory import Reader, Writer
from structops.core.catalog import Catalog, PropertySite
from structops.core.editing.rounding import warn_if_rounded
from structops.core.frozen import freeze, freeze_each
from structops.core.json_schema import Definitions, JsonSchema, array_of
from structops.core.kind import Child, Kind, Maker, PartMapper
from structops.core.paths import Step, position_of
from structops.core.port_flags import PortFlags
from structops.core.protocols.display import repr_pretty, rich_repr
from structops.core.text_cursor import Cursor
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.kinds.arrays import ListKind
from structops.kinds.containers import (
    REMOVED,
    ContainerKind,
    in_removed,
    infer_shared,
    join_removed,
    keep_repeats,
    split_removed,
)
from structops.kinds.keyed_base import Keyed


class Set(Keyed, MutableSet[Any]):
    """A set that keeps its order. `removed` lists the elements that the class default has and this value does not."""

    __slots__ = ()

    @classmethod
    def _from_iterable(cls, elements: Iterable[Any]) -> Any:
        return set(elements)

    def add(self, value: Any) -> None:
        """Add an element at the end, unless it is there already."""
        self._changing().setdefault(stored := self._new_key(value))
        warn_if_rounded(self._kind, value, stored)

    def discard(self, value: Any) -> None:
        """Remove an element if it is there."""
        if (stored := self._stored_key(value)) in self._entries:
            self._discard(stored)

    def update(self, values: Iterable[Any]) -> None:
        """Add each of `values`."""
        for value in values:
            self.add(value)

    def __getitem__(self, position: int) -> Any:
        return list(self)[position]

    __rich_repr__, _repr_pretty_ = rich_repr, repr_pretty

    def __repr__(self) -> str:
        return f"Set({list(self)!r}{f', removed={self.removed!r}' if self.removed else ''})"


class SetKind(ContainerKind[Set], tag="SetProperty"):
    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        super().__init__(type_name, site)
        [self.element] = self.parts
        self._list = ListKind(type_name, site, self.element)

    @classmethod
    def infer(cls, value: object, catalog: Catalog) -> TypeName | None:
        if isinstance(value, Set):
            return value._kind.type
        element = infer_shared(value, catalog) if isinstance(value, AbstractSet) else None
        return TypeName(cls.tag).of(element) if element else None

    def zero(self) -> Set:
        return self.make_set([], [])

    def check(self, value: Any) -> Set:
        if isinstance(value, Set):
            return self.make_set(self._list.check(value), in_removed(lambda: self._list.check(value.removed)))
        # A Python set's order changes from run to run, and a file's bytes should not.
        elements = self._list.check(sorted(value, key=repr) if isinstance(value, set | frozenset) else value)
        return self.make_set(list(dict.fromkeys(map(freeze, elements))), [])

    def own(self, value: Any) -> Set:
        return value if isinstance(value, Set) and value._kind is self else self.check(value)

    def holds_nothing(self, value: Set) -> bool:
        return isinstance(value, Set) and not value and not value.removed

    def map_parts(self, value: Set, function: PartMapper, into: "SetKind") -> Set:
        return into.make_set(*(self._list.map_parts(keys, function, into._list) for keys in (value, value.removed)))

    def read(self, ar: Reader) -> Set:
        removed = in_removed(lambda: self._list.read(ar))
        return self.make_set(self._list.read(ar), removed)

    def write(self, ar: Writer, value: Set) -> None:
        in_removed(lambda: self._list.write(ar, value.removed))
        self._list.write(ar, list(value))

    def evidence(self, values: Sequence[Set]) -> float:
        return self._list.evidence([[*value, *value.removed] for value in values])

    def to_json(self, value: Set, out: JsonOutput) -> object:
        removed = [self.element.to_json(element, out) for element in value.removed]
        return join_removed(self._list.to_json(value, out), removed)

    def from_json(self, data: object) -> Set:
        elements, removed = split_removed(data)
        return self.make_set(self._list.from_json(elements), in_removed(lambda: self._list.from_json(removed)))

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        return array_of(self.element.json_schema(definitions))

    def export_text(self, value: Set, default: Set | None, flags: PortFlags) -> str:
        return self._list.export_text(list(value), None, flags) or "()"

    def import_text(self, cursor: Cursor, current: Set | None, flags: PortFlags) -> Set:
        return self.check(self._list.import_text(cursor, None, flags))

    def children(self, value: Set) -> Iterator[Child]:
        yield from self._list.children(value) or ()
        if value.removed:
            yield f".{REMOVED}", self._list, value.removed

    def child(self, value: Set, step: Step) -> tuple[Kind[Any], Any]:
        if step == REMOVED:
            return self._list, value.removed
        return self.element, value._key_at(position_of(step, len(value)))

    def put(self, value: Set, step: Step, child: Any) -> None:
        if step == REMOVED:
            value.removed = child
        else:
            value._put_key(position_of(step, len(value)), child)

    def insert(self, value: Set, step: Step, make: Maker, type_name: TypeName | None) -> None:
        position, element = position_of(step, len(value), inserting=True), value._new_key(make(self.element))
        value._refuse_repeat(element)
        if position == len(value):
            value.add(element)
            return
        elements = list(value._entries)
        value._entries = dict.fromkeys([*elements[:position], element, *elements[position:]])

    def remove(self, value: Set, step: Step) -> None:
        del value._entries[value._entry_at(position_of(step, len(value)))[0]]

    def make_set(self, elements: list[Any], removed: list[Any]) -> Set:
        return Set(self, self.element, keep_repeats(freeze_each(elements), [None] * len(elements)), removed)
