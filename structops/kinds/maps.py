"""TMap: the keys removed from the default, then the entries.

In JSON a map with text keys is an object. Any other is an array of `{"key": ..., "value": ...}`.
"""

from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, MutableMapping, Sequence, ValuesView
from typing import Any

from archives.errors import DecodeError, EncodeError, Error, quote, suggest
from archives.guid import Guid
from archives.io.json_text import load_json
from archives.lazy_pattern import lazy_pattern
from archives.memory import Reader, Writer
from archives.numbers import I32
from structops.core.catalog import Catalog, PropertySite
from structops.core.editing.rounding import warn_if_rounded
from structops.core.frozen import freeze
from structops.core.json_schema import Definitions, JsonSchema, array_of, object_of
from structops.core.kind import Child, Kind, Maker, PartMapper
from structops.core.opaque import Opaque
from structops.core.paths import Entry, PathError, Step, position_of, value_step
from structops.core.port_flags import PortFlags
from structops.core.protocols.display import repr_pretty, rich_repr
from structops.core.tags import fast_paths
from structops.core.tags.guessing import skimmer
from structops.core.tags.reader import index_if_few, new_map, read_elements
from structops.core.tags.writer import write_elements
from structops.core.text_cursor import Cursor, bracket
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.kinds.arrays import ListKind
from structops.kinds.containers import (
    REMOVED,
    ContainerKind,
    each,
    import_each,
    in_removed,
    infer_shared,
    join_removed,
    keep_repeats,
    split_removed,
)
from structops.kinds.keyed_base import Keyed

# JavaScript moves keys that look like indices to the front of an object, and `$` starts our own keys.
_UNSAFE_KEY = lazy_pattern(r"\$|(0|[1-9][0-9]{0,9})\Z")
_SAMPLED = 24


class Map(Keyed, MutableMapping[Any, Any]):
    """A mapping in file order. `removed` lists the keys that the class default has and this value does not.

    A key may be given in any form that its type accepts: a GUID as its digits, a struct as a dict.
    """

    __slots__ = ()
    _kind: "MapKind"

    def __getitem__(self, key: Any) -> Any:
        return self._entries[self._existing(key)]

    def __setitem__(self, key: Any, value: Any) -> None:
        entries, stored, kind = self._changing(), self._new_key(key), self._kind.value
        try:
            if stored not in entries:
                entries[stored] = kind.check(value)
            elif value is not entries[stored]:
                entries[stored] = kind.assign(entries[stored], value)
        except Error as error:
            raise error.within(value_step(stored, len(entries))) from None
        warn_if_rounded(self._kind, (key, value), (stored, entries[stored]))

    def __delitem__(self, key: Any) -> None:
        self._discard(self._existing(key))

    def get(self, key: Any, default: Any = None) -> Any:
        return self._entries.get(self._stored_key(key), default)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def items(self) -> ItemsView[Any, Any]:
        return _RepeatedItems(self) if self._has_repeats else self._entries.items()

    def values(self) -> ValuesView[Any]:
        values: ValuesView[Any] = self._entries.values()
        return values

    __rich_repr__, _repr_pretty_ = rich_repr, repr_pretty

    def __repr__(self) -> str:
        entries = ", ".join(f"{key!r}: {value!r}" for key, value in self.items())
        return f"Map({{{entries}}}{f', removed={self.removed!r}' if self.removed else ''})"

    def _as_lists(self) -> tuple[list[Any], list[Any]]:
        if lists := self._lists:
            return lists[0], lists[1]
        return list(self if self._has_repeats else self._entries), list(self._entries.values())

    def _existing(self, key: Any) -> Any:
        stored = self._stored_key(key)
        if stored not in self._entries:
            cause = f"the map has no key {quote(key) if isinstance(key, str) else repr(key)}"
            raise PathError(cause, hint=lambda: self._suggest(key))
        return stored

    def _suggest(self, wanted: Any) -> str | None:
        names = [str(key) for key in self if isinstance(key, str | int | Guid)]
        return suggest(str(wanted), names) or ("entries can be found by position, as in [#0].value" if self else None)


def stored_parts(entries: Map) -> tuple[list[Any], list[Any], Sequence[Any]]:
    """Its keys, its values and its removed keys, without hashing any."""
    keys, values = entries._as_lists()
    return keys, values, entries._removed


class _RepeatedItems(ItemsView[Any, Any]):
    _mapping: Map

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return zip(self._mapping, self._mapping.values(), strict=True)


class MapKind(ContainerKind[Map], tag="MapProperty"):
    part_names = ("key", "value")
    fast_path = fast_paths.MAP

    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        super().__init__(type_name, site)
        self.key, self.value = self.parts
        self.key_list = ListKind(type_name, site, self.key)

    @classmethod
    def infer(cls, value: object, catalog: Catalog) -> TypeName | None:
        if isinstance(value, Map):
            return value._kind.type
        if not isinstance(value, dict):
            return None
        key_type, value_type = infer_shared(value, catalog), infer_shared(value.values(), catalog)
        return TypeName(cls.tag).of(key_type, value_type) if key_type and value_type else None

    def zero(self) -> Map:
        return Map(self, self.key, {}, [])

    def check(self, value: Any) -> Map:
        if not isinstance(value, Mapping):
            raise self.needs("a mapping", value)
        removed = in_removed(lambda: self.key_list.check(value.removed if isinstance(value, Map) else []))
        return self.make_map(value.items(), self.key.check, self.value.check, removed)

    def own(self, value: Any) -> Map:
        return value if isinstance(value, Map) and value._kind is self else self.check(value)

    def holds_nothing(self, value: Map) -> bool:
        return isinstance(value, Map) and not value and not value._removed

    def map_parts(self, value: Map, function: PartMapper, into: "MapKind") -> Map:
        keys = self.key_list.map_parts(value, function, into.key_list)
        items = [function(f"[{index}]", self.value, item, into.value) for index, item in enumerate(value.values())]
        removed = self.key_list.map_parts(value.removed, function, into.key_list)
        return into.make_map(zip(keys, items, strict=True), into.key.own, into.value.own, removed)

    def for_fast_path(self) -> tuple[Any, Any]:
        return Map, (self.key, self.value, Map)

    def read(self, ar: Reader) -> Map:
        removed = in_removed(lambda: self.key_list.read(ar))
        count = ar.count()
        made: Map = new_map(Map, self, removed or ())
        keys, values = made._as_lists()
        try:
            self._read_entries(ar, count, keys, values)
        except Error as error:
            position = len(values)
            step = value_step(keys[position], position) if len(keys) > position else f"[#{position}].key"
            raise error.within(step) from None
        index_if_few(made)
        return made

    def _read_entries(self, ar: Reader, count: int, keys: list[Any], values: list[Any]) -> None:
        read_elements(ar, count, self.key, self.value, keys, values)

    def write(self, ar: Writer, value: Map) -> None:
        keys, values = value._as_lists()
        in_removed(lambda: self.key_list.write(ar, value._removed))
        ar.i32(len(keys))
        if keys:
            write_elements(ar, self.key, self.value, keys, values)

    def candidates(self, ar: Reader) -> Iterator[Kind[Any]]:
        """Two unnamed structs make hundreds of pairs, and the first entry rules out nearly all of them."""
        if ar.versions.complete_type_names:  # Trying again after nested values were decoded would multiply the work.
            return
        if ar.remaining < 8 or ar.data[ar.pos : ar.pos + 4] != bytes(4):
            yield from self.alternatives()
            return
        count, first = I32.unpack(ar.data, ar.pos + 4), ar.pos + 8
        keys, values = self._choices
        for key in keys:
            if (key_end := _end_of(key, ar, first)) is None:
                continue
            for value in values:
                if key.size and value.size:
                    fits = count * (key.size + value.size) == ar.end - first
                else:
                    fits = _end_of(value, ar, key_end) is not None
                if fits and (key, value) != (self.key, self.value):
                    yield self._holding((key, value))

    def sample(self, ar: Reader) -> Map | None:
        if ar.i32() or ar.count() <= _SAMPLED:
            return None
        made: Map = new_map(Map, self, ())
        read_elements(ar, _SAMPLED, self.key, self.value, *made._as_lists())
        return made

    def evidence(self, values: Sequence[Map]) -> float:
        lists = [value._as_lists() for value in values]
        keys = [key for (own, _), value in zip(lists, values, strict=True) for key in (*own, *value.removed)]
        items = [item for _, own in lists for item in own]
        return (self.key.evidence(keys) + self.value.evidence(items)) / 2

    def to_json(self, value: Map, out: JsonOutput) -> object:
        stored_keys, stored_items = value._as_lists()
        if not stored_keys and not value._removed:
            return {}
        keys = [self.key.to_json(key, out) for key in stored_keys]
        items = [self.value.to_json(item, out) for item in stored_items]
        are_text = all(isinstance(key, str | Guid) for key in stored_keys)
        are_text = are_text and all(isinstance(key, str) and not _UNSAFE_KEY.match(key) for key in keys)
        entries: object
        if are_text and not value._has_repeats:
            entries = dict(zip(keys, items, strict=True))
        else:
            entries = [{"key": key, "value": item} for key, item in zip(keys, items, strict=True)]
        return join_removed(entries, [self.key.to_json(key, out) for key in value._removed])

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        key, value = self.key.json_schema(definitions), self.value.json_schema(definitions)
        entries = array_of(object_of({"key": key, "value": value}) | {"required": ["key", "value"]})
        return {"anyOf": [{"type": "object", "additionalProperties": value}, entries]}

    def from_json(self, data: object) -> Map:
        entries, removed = split_removed(data)
        removed = in_removed(lambda: self.key_list.from_json(removed))
        if isinstance(entries, dict):
            by_text = self.make_map(entries.items(), self.key_from_text, self.value.from_json, removed)
            if by_text._has_repeats:
                raise EncodeError("two of these keys are the same key, spelled differently")
            return by_text
        if not isinstance(entries, list):
            raise self.needs("an object, or an array of entries", entries)
        for position, entry in enumerate(entries):
            if not isinstance(entry, dict) or entry.keys() != {"key", "value"}:
                raise EncodeError('an entry needs exactly the keys "key" and "value"').within(f"[#{position}]")
        pairs = ((entry["key"], entry["value"]) for entry in entries)
        return self.make_map(pairs, self.key.from_json, self.value.from_json, removed)

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        flags |= PortFlags.DELIMITED

        def entry(pair: tuple[Any, Any]) -> str:
            return f"({self.key.export_text(pair[0], None, flags)}, {self.value.export_text(pair[1], None, flags)})"

        return bracket(each(entry, self.own(value).items()))

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        flags |= PortFlags.DELIMITED

        def entry() -> tuple[Any, Any]:
            cursor.expect("(")
            key = freeze(self.key.import_text(cursor, None, flags))
            cursor.expect(",")
            item = self.value.import_text(cursor, None, flags)
            cursor.expect(")")
            return key, item

        return self.make_map(dict(import_each(cursor, entry)).items(), lambda key: key, lambda item: item, [])

    def children(self, value: Map) -> Iterator[Child]:
        for position, (key, item) in enumerate(value.items()):
            step = f"[#{position}].value" if value._has_repeats else value_step(key, position)
            if step.startswith("[#"):
                yield f"[#{position}].key", self.key, key
            yield step, self.value, item
        if value.removed:
            yield f".{REMOVED}", self.key_list, value.removed

    def child(self, value: Map, step: Step) -> tuple[Kind[Any], Any]:
        if step == REMOVED and step not in value:
            return self.key_list, value.removed
        if isinstance(step, Entry) and step.side is None:
            raise PathError("an entry has two sides", hint="add .key or .value")
        if isinstance(step, Entry) and step.side == "key":
            return self.key, value._key_at(position_of(step.position, len(value)))
        return self.value, value._entries[self._stored_key(value, step)]

    def put(self, value: Map, step: Step, child: Any) -> None:
        if step == REMOVED and step not in value:
            value.removed = child
        elif isinstance(step, Entry) and step.side == "key":
            value._put_key(step.position, child)
        else:
            if isinstance(step, Entry):
                value._indexed().keep_positions()
            value._entries[self._stored_key(value, step)] = self.value.check(child) if type(child) is Opaque else child

    def insert(self, value: Map, step: Step, make: Maker, type_name: TypeName | None) -> None:
        if isinstance(step, Entry):
            raise PathError("a new entry needs its key", hint='such as ["Sword"] or [7]')
        key = self.key_from_text(str(step))
        value._refuse_repeat(key)
        value[key] = make(self.value)

    def remove(self, value: Map, step: Step) -> None:
        if isinstance(step, Entry):
            del value._entries[self._stored_key(value, step)]
        else:
            value._discard(self._stored_key(value, step))

    def _stored_key(self, value: Map, step: Step) -> Any:
        if isinstance(step, Entry):
            return value._entry_at(position_of(step.position, len(value)))[0]
        try:
            key = self.key_from_text(str(step)) if value else step
        except EncodeError:
            key = step
        return value._existing(key)

    def key_from_text(self, text: str) -> Any:
        """A key from a path or a JSON object, where a number, a bool or a struct has to be written as JSON text."""
        try:
            return self.key.from_json(text)
        except EncodeError as as_text:
            try:
                data = load_json(text)
            except Error:
                raise as_text from None
            return self.key.from_json(data)

    def make_map(
        self,
        pairs: Iterable[tuple[Any, Any]],
        make_key: Callable[[Any], Any],
        make_value: Callable[[Any], Any],
        removed: list[Any],
    ) -> Map:
        keys, values = [], []
        for position, (key, item) in enumerate(pairs):
            try:
                keys.append(freeze(make_key(key)))
            except Error as error:
                raise error.within(f"[#{position}].key") from None
            try:
                values.append(make_value(item))
            except Error as error:
                raise error.within(value_step(keys[-1], position)) from None
        return Map(self, self.key, keep_repeats(keys, values), removed)


def _end_of(kind: Kind[Any], ar: Reader, start: int) -> int | None:
    if kind.size:
        return start + kind.size if start + kind.size <= ar.end else None
    reader = skimmer(ar, start)
    try:
        kind.read(reader)
    except DecodeError:
        return None
    return reader.pos
