"""Giving each path a value of its own before it is edited.

Bags, maps and sets store copies. A list is Python's own, so `append` can put one struct in two places, or in two files.
The struct is then copied, and only then: a struct that the user merely holds in a variable stays the file's own.
"""

import operator
import sys
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

from structops.core.bag import Bag, shape_of, stored_values
from structops.core.frozen import is_frozen
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.core.record import Record
from structops.core.tagged_struct import TaggedStruct
from structops.core.tags.guessing import Deferred
from structops.core.type_name import CONTAINERS

_Held = tuple[Kind[Any], Any]


def unshare(kind: Kind[Any], value: Any) -> None:
    """Copy each element that is from another file, or that stands elsewhere in `value` too."""
    # For each struct that has been met, its list, its position there and its kind; or None if it is in no list.
    seen: dict[int, tuple[list[Any], int, Kind[Any]] | None] = {}

    def visit(kind: Kind[Any], value: Any) -> None:
        if isinstance(value, list):
            for position, element in enumerate(_element_kinds(kind, value)):
                is_shared = id(value[position]) in seen or _may_be_foreign(value, position)
                value[position] = (element.check if is_shared else element.own)(value[position])
                seen[id(value[position])] = value, position, element
                visit(element, value[position])
            return
        for part, item in _parts(kind, value):
            if isinstance(item, Bag | Record) and id(item) in seen:
                if place := seen[id(item)]:
                    place[0][place[1]], seen[id(item)] = place[2].check(item), None
                continue
            if isinstance(item, Bag | Record):
                seen[id(item)] = None
            visit(part, item)

    visit(kind, value)


def is_shared(root: _Held, holder: _Held, step: Any) -> bool:
    """Whether the value at a step of `holder`, which is inside `root`, has to be copied before it is edited."""
    found = list(holder[0].child(holder[1], step))
    if not isinstance(found[1], Bag | Record) or not _has_other_holders(found, 1, known=2):
        return False
    kind, value = found
    is_element = isinstance(holder[1], list)
    if is_element and isinstance(value, Record):
        return True
    places = _Search(kind, value, in_lists_only=not is_element).count(*root)
    return places > is_element


def _may_be_foreign(elements: list[Any], position: int) -> bool:
    """A bag knows its file, and `own` copies another file's. A vector or a text does not."""
    is_record = isinstance(elements[position], Record)
    return is_frozen(elements[position]) or (is_record and _has_other_holders(elements, position, known=1))


def _has_other_holders(values: list[Any], position: int, known: int) -> bool:
    """Whether more than `known` references lead to a value. This spares nearly every edit the search."""
    lone = [object()]
    return sys.getrefcount(values[position]) - sys.getrefcount(lone[0]) >= known


def _element_kinds(kind: Kind[Any], elements: list[Any]) -> Iterable[Kind[Any]]:
    """Nothing for a list of plain values."""
    if {*map(type, elements)} <= {int, float, bool, str}:
        return ()
    return [child[1] for child in kind.children(elements) or ()]


def _parts(kind: Kind[Any], value: Any) -> Iterator[_Held]:
    """What has not been decoded cannot have been shared."""
    if isinstance(value, Bag):
        entries = zip(shape_of(value).tags, stored_values(value), strict=True)
        return ((tag.kind, item) for tag, item in entries if type(item) is not Deferred)
    is_leaf = type(value) is Opaque or not (kind.holds_tags or kind.parts or isinstance(value, Record))
    return (child[1:] for child in (None if is_leaf else kind.children(value)) or ())


class _Search:
    """Counts the places of one struct, going only where the types allow it to be."""

    def __init__(self, kind: Kind[Any], value: Any, *, in_lists_only: bool) -> None:
        self._name, self._value, self._in_lists_only = _name_of(kind), value, in_lists_only
        self._may_hold: dict[Kind[Any], bool] = {}
        self._lists: set[int] = set()

    def count(self, kind: Kind[Any], value: Any) -> int:
        if not isinstance(value, list):
            parts = [part for part in _parts(kind, value) if part[1] is self._value or self._leads_on(part[0])]
            return sum(not self._in_lists_only if part[1] is self._value else self.count(*part) for part in parts)
        if not value or id(value) in self._lists:
            return 0
        self._lists.add(id(value))
        element = kind.child(value, 0)[0]
        inside = sum(self.count(element, item) for item in value) if self._leads_on(element) else 0
        return operator.countOf(map(operator.is_, value, repeat(self._value)), True) + inside

    def _leads_on(self, kind: Kind[Any]) -> bool:
        if kind not in self._may_hold:
            self._may_hold[kind] = self._reaches(kind, set())
        return self._may_hold[kind]

    def _reaches(self, kind: Kind[Any], met: set[Any]) -> bool:
        if isinstance(kind, TaggedStruct):
            is_new = kind.layout not in met
            met.add(kind.layout)
            parts = [tag.kind for tag in kind.layout.known.values() if is_new]
        elif kind.parts or kind.type.name in CONTAINERS:
            parts = list(kind.parts)
        else:
            return kind.holds_tags or kind.type.name == "TextProperty" == self._name[0]
        counts = not self._in_lists_only or kind.type.name == "ArrayProperty"
        return any((counts and _name_of(part) == self._name) or self._reaches(part, met) for part in parts)


def _name_of(kind: Kind[Any]) -> tuple[str, str]:
    return kind.type.name, kind.type.param(0).name or kind.type.reading
