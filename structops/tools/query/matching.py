"""Following a query from a place, and testing its filters."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sized
from functools import cached_property
from typing import Any

from archives.errors import Error, quote
from archives.guid import Guid
from structops.core.node import AmbiguousName
from structops.core.odd_true import OddTrue
from structops.core.opaque import Opaque
from structops.core.paths import PathError, Step, parse_path, spell_step
from structops.core.queries import (
    DESCENT,
    Comparison,
    Constant,
    Each,
    Length,
    Operand,
    Query,
    QueryStep,
    Quoted,
    Test,
    TextTest,
    Wildcard,
    is_like,
)
from structops.core.virtual_kind import VirtualKind
from structops.documents.base import Document, counted
from structops.kinds.embedded import UnpackBudget
from structops.kinds.text_values import Text
from structops.tools.query.places import KEY, VALUE, Place, root_place
from structops.tools.walk import SINGLE, plain

_ORDER: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# The engine ignores letter case in these.
_NAMES = ("NameProperty", "EnumProperty", "ByteProperty")


class Matcher:
    """Runs queries on one document, and remembers what a user should be told besides their matches."""

    def __init__(self, document: Document, root: Place | None = None) -> None:
        self.root = root or root_place(document)
        self.budget = UnpackBudget()
        self._document = document
        # For each query, how often each of its steps has found nothing, and the first error there.
        self._misses: dict[str, Counter[int]] = {}
        self._errors: dict[tuple[str, int], PathError] = {}
        # Whether any element has had each path of a filter or a column.
        self._is_found: dict[str, bool] = {}
        self._opaque: dict[str, None] = {}
        self._false: dict[str, None] = {}

    def at(self, steps: Iterable[Step], start: Place | None = None) -> Place:
        place = start or self.root
        for step in steps:
            try:
                place = place.child(step, self.budget)
            except Error as error:
                self.note_if_opaque(place)
                raise error if error.path else error.within(place.steps + spell_step(step)) from None
        return place

    def matches(self, query: Query, start: Place | None = None) -> Iterator[Place]:
        """The steps before the first wildcard must lead somewhere. After that, a value that lacks one is left out."""
        count = next((at for at, step in enumerate(query.steps) if isinstance(step, Each | Wildcard)), len(query.steps))
        return self._follow(self.at(query.start(count).path or (), start), query, count)

    def relative(self, query: Query, element: Place) -> list[Place]:
        """The matches of a filter's or a column's path, in which `key` is the key of the element's entry."""
        first, found = next(iter(query.steps), None), None
        if first in (KEY, VALUE) and type(first) is str and not query.text.startswith("@"):
            is_own = element.side == VALUE and first == KEY
            if is_own or not self._child_if_any(element, first, query, 0):
                owner = key_of(element) if first == KEY else element
                found = list(self._follow(owner, query, 1)) if owner else []
        if found is None:
            found = list(self._follow(element, query, 0))
        if found or query.text not in self._is_found:
            self._is_found[query.text] = bool(found)
        return found

    def _follow(self, start: Place, query: Query, count: int) -> Iterator[Place]:
        places: Iterator[Place] = iter([start])
        has_descended = False
        for at in range(count, len(query.steps)):
            places = self._step(places, query, at)
            # After `**`, one place can be reached by several ways.
            places = _once(places) if has_descended else places
            has_descended |= query.steps[at] == DESCENT
        return places

    def _step(self, places: Iterator[Place], query: Query, at: int) -> Iterator[Place]:
        step, before = query.steps[at], query.steps[at - 1] if at else None
        started: set[Place] = set()
        if before == DESCENT and isinstance(step, str | int):
            from structops.tools.query.descent import surely_lacks

            places = (
                place for place in places if not (place.parent and surely_lacks(place.inside(self.budget).value, step))
            )
        for place in places:
            if not (step in (KEY, VALUE) and place.side == VALUE):
                self.note_if_opaque(place)
            if step == DESCENT:
                if started.isdisjoint(place.ancestors()):
                    started.add(place.keep())
                    yield from self._descendants(place, next(iter(query.steps[at + 1 :]), None))
            elif before == DESCENT and (type(place.value) in SINGLE and type(place.value) is not bytearray):
                continue
            elif isinstance(step, Each | Wildcard):
                yield from self._members(place, step, is_descending=before == DESCENT)
            elif found := self._named(place, step, before, query, at):
                yield found

    def _descendants(self, place: Place, wanted: QueryStep | None) -> Iterator[Place]:
        """With a step to follow, only those that may have it."""
        from structops.tools.query.descent import descendants

        # What an edit has decoded may be ahead of the bytes, so only the places know it.
        is_pruned = isinstance(wanted, str) and not any(one.is_deferred for one in self._kept_below(place))
        return descendants(place, self.budget, str(wanted) if is_pruned else None, with_leaves=wanted is None)

    def _kept_below(self, place: Place) -> Iterator[Place]:
        for kept in place.kept.values():
            yield from (kept, *self._kept_below(kept))

    def _members(self, place: Place, step: Each | Wildcard, *, is_descending: bool) -> Iterator[Place]:
        owner = (self._main if place is self.root else None) or place
        if is_descending and owner.inside(self.budget) is owner and isinstance(owner.value, bytearray):
            return
        if isinstance(step, Each):
            is_streamed = isinstance(owner.kind, VirtualKind) and owner.kind.is_streamed
            for one in _streamed(owner) if is_streamed else owner.members(self.budget):
                if step.test is None or self.passes(step.test, one):
                    yield one
            return
        named = [one for one in owner.members(self.budget) if step.text == "*" or _has_name(one, step.text)]
        # A key with a star in it has always been found by its bare name.
        yield from [one for one in named if one.name == step.text] or named

    def _named(self, place: Place, step: Step, before: QueryStep | None, query: Query, at: int) -> Place | None:
        is_side = step in (KEY, VALUE) and not isinstance(step, Quoted) and place.side == VALUE
        if is_side and isinstance(before, Each) and step == KEY:
            return place.key()
        if before == DESCENT and self._is_alias(place, step):
            return None
        found = self._child_if_any(place, step, query, at)
        if not found and is_side and before != DESCENT:
            return place.key() if step == KEY else place
        if not found and before != DESCENT:
            self._misses.setdefault(query.text, Counter())[at] += 1
        return found

    def _child_if_any(self, place: Place, step: Step, query: Query, at: int) -> Place | None:
        try:
            return place.child(step, self.budget)
        except AmbiguousName as error:
            raise error.within(place.steps + spell_step(step)) from None
        except PathError as error:
            if (query.text, at) not in self._errors and DESCENT not in query.steps[:at]:
                self._errors[query.text, at] = error.within(place.steps + spell_step(step))
            return None

    def _is_alias(self, place: Place, step: Step) -> bool:
        """A package's root also answers for its main export, which `**` comes to anyway."""
        return place is self.root and bool(self._main) and all(step != one.name for one in place.members(self.budget))

    @cached_property
    def _main(self) -> Place | None:
        main, place = self._document.main(), self.root
        for step in parse_path(main.steps) if main else ():
            place = place.child(step, self.budget)
        return place if main else None

    # Filters

    def passes(self, test: Test, element: Place) -> bool:
        if isinstance(test, Query):
            found = self.relative(test, element)
            if found and all(one.value is False for one in found):
                self._false[test.text] = None
            return bool(found)
        if isinstance(test, Comparison):
            left, right = self.operand(test.left, element), self.operand(test.right, element)
            return any(_compare(one, test.operator, other) for one in left for other in right)
        if isinstance(test, TextTest):
            values = (_comparable(one, "") for one in self.relative(test.query, element))
            return any(isinstance(value, str) and test.fits(value) for value in values)
        # Every test is tried, so that a misspelt path is noticed wherever it stands.
        results = [self.passes(one, element) for one in test.tests]
        return all(results) if test.operator == "and" else any(results) != (test.operator == "not")

    def operand(self, operand: Operand, element: Place) -> list[Any]:
        if isinstance(operand, Constant):
            return [operand.value]
        if not isinstance(operand, Length):
            return self.relative(operand, element)
        found = self.relative(operand.query, element)
        if operand.counts_matches:
            return [len(found)]
        values = (one.value if isinstance(one.value, Sized) else plain(one.kind, one.value) for one in found)
        return [len(value) for value in values if isinstance(value, Sized)]

    # What to tell the user

    @property
    def has_met_opaque(self) -> bool:
        return bool(self._opaque)

    def note_if_opaque(self, place: Place) -> None:
        if type(place.value) is Opaque:
            self._opaque[place.node.path] = None

    def nothing(self, query: Query) -> PathError:
        """The error for a query with no match."""
        reasons = list(filter(None, self.tried().values()))
        if error := self._last_error(query.text):
            reasons.append(str(error))
        return PathError(f"{quote(query.text)} matches nothing", hint="; ".join([*reasons, *self._skipped()]) or None)

    def lacking(self, query: Query) -> int:
        """How many values have been left out because they lack a step of the query."""
        return self._misses.get(query.text, Counter()).total()

    def tried(self) -> dict[str, str | None]:
        """Each path of a filter or a column, with what to say if no element has had it."""
        return {text: None if is_found else self._why(text) for text, is_found in self._is_found.items()}

    def notes(self) -> list[str]:
        notes = list(filter(None, self.tried().values()))
        notes += [f"{text} alone also matches where it is false; {text} == true does not" for text in self._false]
        return notes + self._skipped()

    def _why(self, text: str) -> str:
        error = self._last_error(text)
        return f"no element has {text}" + (f": {error.hint}" if error and error.hint else "")

    def _last_error(self, text: str) -> PathError | None:
        steps = [at for other, at in self._errors if other == text]
        return self._errors[text, max(steps)] if steps else None

    def _skipped(self) -> list[str]:
        values = counted(len(self._opaque), "opaque value")
        return [f"{values} could not be looked into, such as {path}" for path in list(self._opaque)[:1]]


def _streamed(owner: Place) -> Iterator[Place]:
    """Each element is let go once the next is wanted."""
    for at, (spelled, kind, value) in enumerate(owner.kind.children(owner.value) or ()):
        yield Place(owner, at, spelled, kind, value)
        owner.kept.pop(at, None)


def _once(places: Iterator[Place]) -> Iterator[Place]:
    seen = set()
    for place in places:
        if place not in seen:
            seen.add(place.keep())
            yield place


def _has_name(place: Place, wanted: str) -> bool:
    return place.name is not None and is_like(str(place.name).lower(), wanted.lower())


def key_of(element: Place) -> Place | None:
    """Of the innermost map that it is in. Failing that, its name, as for an export or an ini section."""
    key = next((place.key() for place in (element, *element.ancestors()) if place.side == VALUE), None)
    if key or not isinstance(element.name, str):
        return key
    return Place(element, None, "", element.kind.site.plain("NameProperty"), element.name)


def _compare(left: Any, sign: str, right: Any) -> bool:
    """Each side is a Place or a constant. As in RFC 9535, values of different sorts are unequal, and have no order."""
    a, b = _comparable(left, right), _comparable(right, left)
    for place, other in ((left, b), (right, a)):
        if isinstance(place, Place) and isinstance(other, str) and isinstance(a, str) and isinstance(b, str):
            if place.kind.type.name in _NAMES:
                a, b = a.lower(), b.lower()
            if place.kind.type.name in _NAMES[1:] and "::" not in other:
                a, b = a.rpartition("::")[2], b.rpartition("::")[2]
    are_alike = _sort(a) is _sort(b)
    if sign in ("==", "!="):
        return (are_alike and bool(a == b)) == (sign == "==")
    return are_alike and (_ORDER[sign](a, b) if _sort(a) in (str, float) else "=" in sign and bool(a == b))


def _comparable(side: Any, other: Any) -> Any:
    """A place's value as `get` prints it; a constant as the other side would store it, so that 0.1 finds a Float."""
    if isinstance(side, Place):
        value = side.value
        if isinstance(value, bool | OddTrue):
            return bool(value)
        if isinstance(value, int | float | str):
            return value
        return str(value) if isinstance(value, Text | Guid) else plain(side.kind, value)
    try:
        if isinstance(other, Place) and isinstance(other.value, Guid) and isinstance(side, str):
            return str(Guid(side))
        if isinstance(other, Place) and isinstance(other.value, float) and type(side) is float and math.isfinite(side):
            return other.kind.check(side)
    except (Error, OverflowError):
        pass
    return side


def _sort(value: object) -> type:
    if isinstance(value, bool):
        return bool
    return float if isinstance(value, int | float) else str if isinstance(value, str) else type(value)
