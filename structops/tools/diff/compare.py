"""Comparing two files by value: structs by name, maps and sets by key, and arrays aligned."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from archives.errors import Error, SchemaError, member_step, quote
from archives.guid import Guid
from archives.io.files import FilePath
from structops.classes.base import Object, Struct
from structops.classes.byte_layouts import out_of_reach
from structops.core.bag import Bag, shape_of, tagged_value_at
from structops.core.kind import Child, Kind
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.path_access import PathAccess
from structops.core.paths import PathError, Step, parse_path, spell_path
from structops.core.record import Record
from structops.documents.base import Document
from structops.documents.value import document_of_any
from structops.documents.wrapper_areas import games_own
from structops.kinds.containers import REMOVED
from structops.kinds.embedded import Embedded, UnpackBudget
from structops.kinds.keyed_base import Keyed, has_repeats, key_kind_of, kind_of_keyed, stored_entries
from structops.kinds.maps import Map
from structops.tools.diff.alignment import align, have_moved
from structops.tools.diff.changes import RawChange, Route, as_patch
from structops.tools.diff.equality import (
    are_equal,
    are_equal_unread,
    are_plainly_equal,
    have_same_fields,
    is_zero,
    same_reading,
    same_type,
)
from structops.tools.diff.fingerprints import Fingerprints
from structops.tools.diff.patch_format import Patch, Selector, to_compare
from structops.tools.patterns import Filters, Pattern, patterns
from structops.tools.walk import (
    SINGLE,
    TagKey,
    area_step,
    compared_areas,
    hashable,
    is_sequence,
    kind_of_area,
    located,
    plain,
    searched_areas,
    settled,
    split,
    tag_keys,
    value_step,
)


def diff(
    old: PathAccess | FilePath | Struct | Object | Bag,
    new: PathAccess | FilePath | Struct | Object | Bag,
    *,
    ignore: Iterable[str] = (),
    keys: Mapping[str, str] | None = None,
    ignore_zeros: bool = False,
) -> Patch:
    """What has changed from `old` to `new`, apart from what is at or below the patterns in `ignore`.

    `keys` maps the patterns of arrays to the field that tells their elements apart. With `ignore_zeros`, a property
    that one file leaves out equals one that holds zero.
    """
    differ, sides = Differ(ignore, keys or {}, ignore_zeros), map(document_of_any, (old, new))
    return as_patch(differ.run(*((document, document.root()) for document in sides)))


def changes_between(old: Document, new: Document) -> list[RawChange]:
    """For two states of one file, in which an array that has kept its length has mostly been changed in place."""
    return Differ((), {}, ignore_zeros=False, keeps_places=True).run((old, old.root()), (new, new.root()))


class _Element(NamedTuple):
    """Where an entry of a set or a map stands, and its two sides."""

    position: int
    key: Any
    value: Any


class Differ:
    def __init__(
        self, ignore: Iterable[str], keys: Mapping[str, str], ignore_zeros: bool, *, keeps_places: bool = False
    ) -> None:
        self._ignored = patterns(ignore)
        self._keys = [(Pattern(path), parse_path(field)) for path, field in keys.items()]
        self._ignore_zeros, self._keeps_places = ignore_zeros, keeps_places
        self._fingerprints = Fingerprints()
        self._depth = 0
        self._budgets = UnpackBudget(), UnpackBudget()
        self._used: set[Pattern] = set()

    def run(self, ours: tuple[Document, Node], theirs: tuple[Document, Node]) -> list[RawChange]:
        """Two documents with their roots, or with the same export or row of each."""
        (self._old, old), (self._new, new) = ours, theirs
        if not old.steps and type(old.value) is not type(new.value):
            raise SchemaError("these are different kinds of file or of value, which cannot be compared")
        self._depth = len(parse_path(old.steps))
        self._filters = Filters(self._old), Filters(self._new)
        changes = [*self._values(old, new, (old.steps,)), *(() if old.steps else self._tables())]
        return [found for found in changes if not self._is_ignored(found)]

    def _tables(self) -> Iterator[RawChange]:
        for ours, theirs in zip(self._old.tables(), self._new.tables(), strict=False):
            in_new = {node.steps: node for node in theirs.children() or ()}
            for old in ours.children() or ():
                if (new := in_new.get(old.steps)) and new.value != old.value:
                    yield RawChange(old, new, ("", ours.steps, old.steps.removeprefix(ours.steps)))

    def unused(self) -> list[str]:
        """The patterns that have had no say in the result."""
        given = (*self._ignored, *(pattern for pattern, _ in self._keys))
        return [pattern.text for pattern in given if pattern not in self._used]

    def _is_ignored(self, found: RawChange) -> bool:
        fitting = {
            one
            for one in self._ignored
            for node, filters in zip((found.old, found.new), self._filters, strict=True)
            if node and one.matches(*located(node.steps), depth=self._depth, filters=filters)
        }
        self._used |= fitting
        return bool(fitting)

    def _values(self, old: Node, new: Node, route: Route) -> Iterator[RawChange]:
        if are_equal_unread(old.value, new.value):
            return
        whole = RawChange(old, new, route)
        a, b = Node(*settled(*old[:2]), old.steps), Node(*settled(*new[:2]), new.steps)
        if isinstance(a.value, bytes | bytearray) and isinstance(b.value, bytes | bytearray):
            if a.value != b.value:
                yield from self._bytes(a, b, whole)
            return
        (bag_a, parts_a), (bag_b, parts_b) = split(*a[:2]), split(*b[:2])
        if parts_a is None or parts_b is None:
            if not are_equal(a, b):
                yield whole
        elif isinstance(a.value, Keyed) and isinstance(b.value, Keyed):
            yield from self._keyed(a, b, whole)
        elif is_sequence(a) and is_sequence(b):
            if not (type(a.value) is list and are_equal(a, b, at_a_glance=True)):
                yield from self._elements(a, b, list(parts_a), list(parts_b), route)
        elif isinstance(a.value, Record) and a.value == b.value and are_equal(a, b, at_a_glance=True):
            return
        elif not have_same_fields(a, b):
            yield from () if are_equal(a, b) else [whole]
        else:
            if bag_a is not None and bag_b is not None:
                yield from self._properties(a._replace(value=bag_a), b._replace(value=bag_b), route)
            yield from self._parts(a, b, parts_a, parts_b, route)
            yield from self._areas(a, b, route)

    def _areas(self, old: Node, new: Node, route: Route) -> Iterator[RawChange]:
        if not (ours := compared_areas(self._old, *old[:2])):
            return
        theirs = {area.name: area.data for area in compared_areas(self._new, *new[:2])}
        # What looks like an offset in one file may not in the other, where the same bytes stand somewhere else.
        whole = {area[:2] for area in searched_areas(self._old, *old[:2])}
        same = {area.name for area in searched_areas(self._new, *new[:2]) if area[:2] in whole}
        for name, data, _ in ours:
            if data != theirs[name] and name not in same:
                kind, step = kind_of_area(old.kind, data), area_step(name)
                yield RawChange(Node(kind, data, old.steps + step), Node(kind, theirs[name], new.steps + step), route)

    def _bytes(self, old: Node, new: Node, whole: RawChange) -> Iterable[RawChange]:
        ours, theirs = self._budgets[0].embedded(*old), self._budgets[1].embedded(*new)
        if not (ours and theirs and _form(ours[1]) == _form(theirs[1])):
            return [whole]
        a, b = Node(*ours, old.steps), Node(*theirs, new.steps)
        found = list(self._values(a, b, whole.route))
        # A layout may leave some of its bytes out of its fields.
        return found if found or a.value.kind is None or isinstance(a.value.value, Bag) else [whole]

    def _properties(self, old: Node, new: Node, route: Route) -> Iterator[RawChange]:
        a, b = old.value, new.value
        in_a, in_b = tag_keys(shape_of(a)), tag_keys(shape_of(b))
        positions = dict(zip(in_b, range(len(in_b)), strict=True))
        for i, (member, step) in enumerate(in_a.items()):
            j = positions.pop(member, None)
            if j is not None and are_plainly_equal(a, i, b, j):
                continue
            tag, value = tagged_value_at(a, i)
            left, below = Node(tag.kind, value, old.steps + step), (*route, tag_route(member, step, in_b.get(member)))
            if j is None:
                yield from () if self._ignore_zeros and is_zero(left) else [RawChange(left, None, below)]
                continue
            new_tag, new_value = tagged_value_at(b, j)
            right = Node(new_tag.kind, new_value, new.steps + in_b[member])
            if not same_type(tag.type, new_tag.type):
                yield RawChange(left, right, below, new_tag)
            elif not same_reading(left, right):
                yield from () if are_equal(left, right) else [RawChange(left, right, below, new_tag)]
            elif not member.earlier:
                yield from self._values(left, right, below)
            elif next(self._values(left, right, below), None):
                yield RawChange(left, right, below, new_tag)
        for member, j in positions.items():
            tag, value = tagged_value_at(b, j)
            right = Node(tag.kind, value, new.steps + in_b[member])
            if not (self._ignore_zeros and is_zero(right)):
                yield RawChange(None, right, (*route, tag_route(member, in_b[member], None)), tag)

    def _parts(self, old: Node, new: Node, a: Iterable[Child], b: Iterable[Child], route: Route) -> Iterator[RawChange]:
        in_new = {step: Node(kind, value, new.steps + step) for step, kind, value in b}
        for step, kind, value in a:
            left, right = Node(kind, value, old.steps + step), in_new.pop(step, None)
            yield from self._values(left, right, (*route, step)) if right else [RawChange(left, None, (*route, step))]
        for step, right in in_new.items():
            yield RawChange(None, right, (*route, step))

    def _keyed(self, old: Node, new: Node, whole: RawChange) -> Iterator[RawChange]:
        a, b, route = old.value, new.value, whole.route
        if has_repeats(a) or has_repeats(b):
            yield from [whole] if self._fingerprints.of(*old[:2]) != self._fingerprints.of(*new[:2]) else ()
            return
        in_new = _by_key(b)
        for identity, entry in _by_key(a).items():
            left, step, other = _entry_node(old, entry), _key_step(a, entry), in_new.get(identity)
            if other is None or not self._is_same_key(Node(key_kind_of(a), entry.key), Node(key_kind_of(b), other.key)):
                yield RawChange(left, None, (*route, step))
                continue
            del in_new[identity]
            if isinstance(a, Map):
                yield from self._values(left, _entry_node(new, other), (*route, step))
        for entry in in_new.values():
            step = _key_step(b, entry)
            key = Node(key_kind_of(b), entry.key) if isinstance(b, Map) and isinstance(step, Selector) else None
            yield RawChange(None, _entry_node(new, entry), (*route, step), key=key)
        if a.removed or b.removed:
            left, right = (side.find([REMOVED]) for side in (old, new))
            ours, theirs = (Counter(_identity(key_kind_of(one), key) for key in one.removed) for one in (a, b))
            if ours != theirs:
                yield RawChange(left, right, (*route, f".{REMOVED}"))

    def _is_same_key(self, old: Node, new: Node) -> bool:
        """Structs that print the same may yet differ in the types of their members."""
        return not isinstance(old.value, Bag) or next(self._values(old, new, ()), None) is None

    def _elements(self, old: Node, new: Node, a: list[Child], b: list[Child], route: Route) -> Iterator[RawChange]:
        fingerprints = self._fingerprints
        left, right = ([fingerprints.of(kind, value) for _, kind, value in side] for side in (a, b))
        if left == right:
            return
        selectors: dict[int | None, Selector] = {}
        pairs: Iterable[tuple[int | None, int | None]]
        features = (lambda i: fingerprints.features(*a[i][1:]), lambda j: fingerprints.features(*b[j][1:]))
        if field := self._key_field(old):
            pairs, selectors = _pairs_by_field(old, a, b, field)
        elif self._keeps_places and len(a) == len(b) and not have_moved(left, right, features):
            pairs = ((at, at) for at in range(len(a)))
        elif all(type(value) in SINGLE for _, _, value in (*a[:1], *b[:1])):
            pairs = align(left, right, None)
        else:
            pairs = align(left, right, features)
        for i, j in pairs:
            before = None if i is None else Node(*a[i][1:], old.steps + a[i][0])
            after = None if j is None else Node(*b[j][1:], new.steps + b[j][0])
            below = (*route, selectors.get(i) or f"[{j if i is None else i}]")
            if not (before and after):
                yield RawChange(before, after, below, length=None if i in selectors else len(a))
            elif left[i or 0] != right[j or 0]:
                yield from self._values(before, after, below)

    def _key_field(self, array: Node) -> list[Step] | None:
        path = located(array.steps)[0]
        for pattern, field in self._keys:
            if pattern.matches(path, exactly=True, depth=self._depth, filters=self._filters[0]):
                self._used.add(pattern)
                return field
        return None


def _form(embedded: Embedded) -> object:
    """What two arrays must share to be compared, and patched, by their parts."""
    hidden = out_of_reach(embedded.value) if embedded.may_hide_bytes else None
    if after := embedded.after_properties():
        hidden = out_of_reach(after.value) if after.kind else None
    packing = type(embedded.packing), games_own([embedded.packing]), embedded.is_counted
    return embedded.head, type(embedded.kind), packing, hidden


def tag_route(member: TagKey, step: str, other_step: str | None) -> str | Selector:
    """A slot's index would be taken for an array's, in a file that has the first slot alone."""
    name = member_step(member.name)
    if step == name and other_step in (None, name):
        return step
    return Selector(tag=f"{name}[{member.slot}]".removeprefix("."), earlier=member.earlier)


def _identity(kind: Kind[Any], key: Any) -> Hashable:
    return key if type(key) in (str, int, Guid) else str(key) if isinstance(key, str) else hashable(plain(kind, key))


def _by_key(keyed: Keyed) -> dict[Hashable, _Element]:
    entries = enumerate(stored_entries(keyed).items())
    return {_identity(key_kind_of(keyed), key): _Element(position, key, value) for position, (key, value) in entries}


def _entry_node(holder: Node, entry: _Element) -> Node:
    keyed = holder.value
    if isinstance(keyed, Map):
        return Node(
            kind_of_keyed(keyed).value, entry.value, holder.steps + value_step(keyed, entry.key, entry.position)
        )
    return Node(key_kind_of(keyed), entry.key, f"{holder.steps}[{entry.position}]")


def _key_step(keyed: Keyed, entry: _Element) -> str | Selector:
    step = value_step(keyed, entry.key, entry.position) if isinstance(keyed, Map) else "[#"
    return Selector(key=to_compare(key_kind_of(keyed), entry.key)) if step.startswith("[#") else step


def _pairs_by_field(
    array: Node, old: list[Child], new: list[Child], field: list[Step]
) -> tuple[list[tuple[int | None, int | None]], dict[int | None, Selector]]:
    """Elements that share a key, or have none, are paired in order."""

    def keys_of(elements: list[Child]) -> list[object]:
        return [field_of(kind, value, field) for _, kind, value in elements]

    def numbered(keys: list[object]) -> dict[Hashable, int]:
        seen: Counter[Hashable] = Counter()
        positions: dict[Hashable, int] = {}
        for position, key in enumerate(map(hashable, keys)):
            positions[key, seen[key]] = position
            seen[key] += 1
        return positions

    old_keys, new_keys = keys_of(old), keys_of(new)
    if all(key is None for key in (*old_keys, *new_keys)):
        raise PathError(f"no element has the key {quote(spell_path(field))}").within(array.steps)
    in_old, in_new = numbered(old_keys), numbered(new_keys)
    pairs: list[tuple[int | None, int | None]] = [(i, in_new.pop(key, None)) for key, i in in_old.items()]
    single = ((i, key) for i, key in enumerate(old_keys) if key is not None and (hashable(key), 1) not in in_old)
    return [*pairs, *((None, j) for j in in_new.values())], {i: Selector(key, spell_path(field)) for i, key in single}


def field_of(kind: Kind[Any], element: Any, field: list[Step]) -> object:
    """None if the element lacks it."""
    try:
        return None if type(element) is Opaque else to_compare(*Node(kind, element).find(field)[:2])
    except Error:
        return None
