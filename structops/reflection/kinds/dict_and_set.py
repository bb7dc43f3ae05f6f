"""`dict` and `set` fields.

Against a default, a file holds the keys that were removed from it and the entries that were added or changed. A value
that was loaded so remembers what the file listed, because the game's default may not be the one that is declared.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

from archives.bits.archive import BitArchive
from archives.errors import Error
from archives.memory import Reader, Writer
from structops.core.frozen import freeze
from structops.core.kind import Child, Kind, PartMapper, Strategies
from structops.core.paths import value_step
from structops.core.port_flags import PortFlags
from structops.core.text_cursor import Cursor
from structops.core.type_table import JsonOutput
from structops.kinds.containers import each, is_collection, max_elements
from structops.kinds.keyed_base import has_repeats, stored_entries
from structops.kinds.maps import Map, MapKind
from structops.kinds.sets import SetKind
from structops.kinds.strings import NullableKind, TextualKind, fold_case
from structops.reflection.session import session_of

T = TypeVar("T")
_EMPTY_MAP = bytes(8)


class LoadedKeys(NamedTuple):
    """The keys that a file gave as present and as removed, in its order."""

    present: tuple[Any, ...] = ()
    removed: tuple[Any, ...] = ()


class LoadedDict(dict[Any, Any]):
    listed = LoadedKeys()


class OrderedSet(set[T]):
    """A set that iterates in the order that elements were loaded or added."""

    listed = LoadedKeys()

    def __init__(self, elements: Iterable[T] = ()) -> None:
        self._order = dict.fromkeys(elements)
        super().__init__(self._order)

    def add(self, element: T) -> None:
        if element not in self:
            self._order.pop(element, None)
        self._order[element] = None
        super().add(element)

    def __iter__(self) -> Iterator[T]:
        """The order is brought up to date here, so that every other way of changing a set works as it is."""
        self._order = dict.fromkeys(element for element in self._order if element in self)
        if len(self._order) < len(self):
            self._order.update(dict.fromkeys(sorted(self.difference(self._order), key=repr)))
        return iter(list(self._order))

    def copy(self) -> Self:
        return type(self)(self)

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}" if self else "set()"


def _delta(ar: Writer, value: Any, now: Iterable[Any], before: Iterable[Any], changed: Any) -> LoadedKeys:
    """The keys to write, for a value whose default has the keys `before`. `changed` tests a key that both have."""
    session = session_of(ar)
    now, before = dict.fromkeys(now), dict.fromkeys(before)
    listed = LoadedKeys() if session.canonical else getattr(value, "listed", LoadedKeys())
    present = dict.fromkeys(key for key in listed.present if key in now)
    present.update(dict.fromkeys(key for key in now if not session.delta or key not in before or changed(key)))
    # A key that a file both removed and added stays so.
    removed = dict.fromkeys(key for key in listed.removed if key not in now or key in present)
    removed.update(dict.fromkeys(key for key in before if key not in now))
    return LoadedKeys(tuple(present), tuple(removed))


def _refuse_repeats(ar: Reader, stored: Any, offset: int) -> None:
    if has_repeats(stored):
        session_of(ar).lose("two of its keys are equal as declared", offset, "declare all the fields of a struct key")


def _folded(kind: Kind[Any], key: Any, flags: PortFlags = PortFlags.NONE) -> Any:
    """The engine's keys ignore case."""
    return fold_case(key) if isinstance(kind, TextualKind) and not flags & PortFlags.CASE_SENSITIVE else key


def _surviving(kind: Kind[Any], defaults: Iterable[Any], listed: LoadedKeys) -> list[Any]:
    """The default's keys that a file has neither removed nor given again in another case."""
    present = set(listed.present)
    mentioned = {_folded(kind, key) for key in (*listed.removed, *present)}
    removed = {_folded(kind, key) for key in listed.removed}
    return [key for key in defaults if _folded(kind, key) not in (removed if key in present else mentioned)]


def _keys(kind: Kind[Any], st: Strategies, depth: int) -> Any:
    """A NaN is no use as a key, since it cannot be found again."""
    return kind.strategy(st, depth).filter(lambda key: kind.identical(key, kind.copy(key), PortFlags.NONE)).map(freeze)


def _key(kind: Kind[Any], key: Any) -> Any:
    """A key as it will be once stored and loaded."""
    return kind.zero() if isinstance(kind, NullableKind) and key in ("", "None") else freeze(kind.own(key))


class DictKind(MapKind):
    def zero(self) -> Any:
        return {}

    def check(self, value: Any) -> Any:
        return dict(super().check(value).items())

    def own(self, value: Any) -> Any:
        if not isinstance(value, Mapping):
            raise self.needs("a dict", value)
        return value

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        if len(self.own(a)) != len(self.own(b)):
            return False
        a, b = ({_folded(self.key, key, flags): item for key, item in self.as_map(one).items()} for one in (a, b))
        return all(key in b and self.value.identical(item, b[key], flags) for key, item in a.items())

    def copy(self, value: Any) -> Any:
        if type(value) is dict and not value:
            return {}
        copied = stored_entries(self.make_map(self.own(value).items(), self.key.copy, self.value.copy, []))
        return _remembering(copied, getattr(value, "listed", None))

    def map_parts(self, value: Any, function: PartMapper, into: MapKind) -> Any:
        return dict(super().map_parts(self.as_map(value), function, into).items())

    def strategy(self, st: Strategies, depth: int) -> Any:
        if not (most := max_elements(depth)):
            return st.builds(dict)
        entries = st.tuples(_keys(self.key, st, depth), self.value.strategy(st, depth))
        return st.lists(entries, max_size=most, unique_by=lambda entry: _folded(self.key, entry[0])).map(dict)

    def read(self, ar: Reader) -> Any:
        return self.load(ar, {}, False)

    def write(self, ar: Writer, value: Any) -> None:
        self.save(ar, value, {}, False)

    def load(self, ar: Reader, start: Any, merge: bool) -> Any:
        if not (merge and start) and ar.data.startswith(_EMPTY_MAP, ar.pos, ar.end):
            ar.pos += len(_EMPTY_MAP)
            return {}
        offset, stored = ar.pos, super().read(ar)
        _refuse_repeats(ar, stored, offset)
        if not stored.removed and not (merge and start):
            # Copying a dict, unlike its items, hashes no key again.
            return dict(stored.items() if has_repeats(stored) else stored_entries(stored))
        listed = LoadedKeys(tuple(stored), freeze(stored.removed))
        kept = {}
        if merge:
            before = stored_entries(self.as_map(start))
            kept = {key: before[key] for key in _surviving(self.key, before, listed)}
        return _remembering(kept | dict(stored.items()), listed)

    def save(self, ar: Writer, value: Any, start: Any, merge: bool) -> None:
        if type(value) is dict and not (merge and start != {}) and self._is_as_stored(value):
            super().write(ar, Map(self, self.key, value, []))
            return
        now, before = dict(self.as_map(value).items()), stored_entries(self.as_map(start)) if merge else {}
        flags = PortFlags.DELTA_COMPARISON
        present, removed = _delta(
            ar, value, now, before, lambda key: not self.value.identical(now[key], before[key], flags)
        )
        super().write(ar, Map(self, self.key, {key: now[key] for key in present}, list(removed)))

    def _is_as_stored(self, value: dict[Any, Any]) -> bool:
        """Whether each key and value is in its kind's own form, which saves hashing the keys again."""
        key_kind, own = self.key, self.value.own
        try:
            return all(_key(key_kind, key) is key and own(item) is item for key, item in value.items())
        except Error:  # `as_map` says which entry is at fault.
            return False

    def net(self, ar: BitArchive, value: Any) -> Any:
        """The engine does not send maps. This is an array of the keys, and then each value."""
        entries = self.as_map(value if ar.saving else {})
        items, loaded = list(entries.values()), {}
        for position, key in enumerate(ar.labelled(".keys", self.key_list.net, list(entries))):
            item = items[position] if ar.saving else self.value.default()
            loaded[freeze(key)] = ar.labelled(f"[#{position}].value", self.value.net, item)
        return loaded

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return super().to_json(self.as_map(value), out)

    def from_json(self, data: object) -> Any:
        return dict(super().from_json(data).items())

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        return dict(super().import_text(cursor, current, flags).items())

    def children(self, value: Any) -> Iterator[Child]:
        return super().children(self.as_map(value))

    def _read_entries(self, ar: Reader, count: int, keys: list[Any], values: list[Any]) -> None:
        session = session_of(ar)
        if (report := session.report) is None:
            return super()._read_entries(ar, count, keys, values)
        read_key, read_value = self.key.read, self.value.read
        for position in range(count):
            mark = len(report)
            keys.append(read_key(ar))
            values.append(read_value(ar))
            if len(report) > mark:
                session.prefix(mark, value_step(keys[position], position))
        return None

    def as_map(self, value: Any) -> Map:
        return self.make_map(self.own(value).items(), partial(_key, self.key), self.value.own, [])


def _remembering(entries: dict[Any, Any], listed: LoadedKeys | None) -> dict[Any, Any]:
    if listed is None:
        return entries
    loaded = LoadedDict(entries)
    loaded.listed = listed
    return loaded


class OrderedSetKind(SetKind):
    def zero(self) -> Any:
        return OrderedSet()

    def check(self, value: Any) -> Any:
        return OrderedSet(super().check(self.elements(value)))

    def own(self, value: Any) -> Any:
        if not is_collection(value):
            raise self.needs("a set", value)
        return value

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        ours, theirs = ({_folded(self.element, key, flags) for key in self.elements(one)} for one in (a, b))
        return ours == theirs and len(a) == len(b)

    def copy(self, value: Any) -> Any:
        copied = OrderedSet(freeze(self.element.copy(element)) for element in _in_order(self.own(value)))
        copied.listed = getattr(value, "listed", LoadedKeys())
        return copied

    def map_parts(self, value: Any, function: PartMapper, into: SetKind) -> Any:
        return OrderedSet(super().map_parts(self.make_set(self.elements(value), []), function, into))

    def strategy(self, st: Strategies, depth: int) -> Any:
        most = max_elements(depth)
        if not most:
            return st.builds(OrderedSet)
        return st.lists(_keys(self.element, st, depth), max_size=most, unique_by=partial(_folded, self.element)).map(
            OrderedSet
        )

    def read(self, ar: Reader) -> Any:
        return self.load(ar, (), False)

    def write(self, ar: Writer, value: Any) -> None:
        self.save(ar, value, (), False)

    def load(self, ar: Reader, start: Any, merge: bool) -> Any:
        offset, stored = ar.pos, super().read(ar)
        _refuse_repeats(ar, stored, offset)
        listed = LoadedKeys(tuple(stored), freeze(stored.removed))
        loaded = OrderedSet([*_surviving(self.element, self.elements(start) if merge else (), listed), *stored])
        loaded.listed = listed
        return loaded

    def save(self, ar: Writer, value: Any, start: Any, merge: bool) -> None:
        present, removed = _delta(
            ar, value, self.elements(value), self.elements(start) if merge else (), lambda _: False
        )
        super().write(ar, self.make_set(list(present), list(removed)))

    def net(self, ar: BitArchive, value: Any) -> Any:
        return OrderedSet(map(freeze, self._list.net(ar, self.elements(value))))

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return self._list.to_json(self.elements(value), out)

    def from_json(self, data: object) -> Any:
        return OrderedSet(super().from_json(data))

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        return self._list.export_text(self.elements(value), None, flags) or "()"

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        return OrderedSet(map(freeze, self._list.import_text(cursor, None, flags)))

    def children(self, value: Any) -> Iterator[Child]:
        return self._list.children(self.elements(value)) or iter(())

    def elements(self, value: Any) -> list[Any]:
        return each(lambda element: _key(self.element, element), _in_order(self.own(value)))


def _in_order(elements: Iterable[Any]) -> Iterable[Any]:
    """A plain set's order changes from run to run, and a file's bytes should not."""
    return sorted(elements, key=repr) if type(elements) in (set, frozenset) else elements
