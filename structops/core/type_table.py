"""The type table of our JSON: for each struct, what tag each of its keys stands for.

A key is the property's name. If a struct has that name with two different tags, or twice, the others are `Name#2` and
so on. A slot of a static array is `Name[3]`, and shares the entry for `Name`.
"""

from __future__ import annotations

import itertools
import re
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from archives.errors import EncodeError, member_step, quote, suggest, within
from archives.guid import Guid
from archives.io.json_text import Strict, bytes_from_json
from archives.lazy_pattern import lazy_pattern
from archives.strings import Spelling
from structops.core.opaque import Opaque
from structops.core.tags.format import NATIVE, TagFields
from structops.core.tags.tag import Tag
from structops.core.type_name import TypeName

if TYPE_CHECKING:
    from structops.core.catalog import Catalog, StructInfo
    from structops.core.kind import Kind

_RESERVED_NAME = lazy_pattern(r"^\$|\[[0-9]+\]\Z|#[0-9]+\Z")
_VARIANT_KEY = lazy_pattern(r"(.+)#([0-9]+)", re.DOTALL)
_SLOT_KEY = lazy_pattern(r"(.+)\[([0-9]{1,10})\]", re.DOTALL)
# How many of a name's keys are tried for a tag, before it is given a new one.
_MOST_TRIED = 16


class TagSpec(Strict):
    """An entry of the table. If it has only a type, JSON has that string in its place."""

    type: str
    name: str | None = None
    guid: str | None = None
    native: bool = False
    flags: Annotated[int, msgspec.Meta(ge=0, le=255)] = 0
    extension: str = ""
    spelling: Spelling | None = None


TypeTable = dict[str, dict[str, str | TagSpec]]


class JsonOutput:
    """Gathers the type table while values turn into JSON.

    With `plain`, the JSON is for reading only: it has no table, and leaves out how a value is spelled in bytes. With
    `builtins` as well, it is for Python: a large integer stays a number, and a struct gives fields, not bytes.
    """

    def __init__(self, *, plain: bool = False, builtins: bool = False) -> None:
        self.plain, self.builtins = plain, builtins
        self._structs: dict[str, dict[str, Tag]] = {}
        self.settled_keys: dict[Tag, str] = {}
        self._keys_if_empty: dict[Tag, str] = {}
        # For each name, the highest number that a key has been given.
        self._highest: dict[str, int] = {}
        # Entries that only empty containers have used, and that a tag which has seen elements may take over.
        self._provisional: set[tuple[str, str]] = set()

    def key(self, layout: StructInfo, tag: Tag, value: Any, suffix: str, taken: dict[str, object]) -> str:
        """The key for a property in an object that already has the keys `taken`."""
        if self.plain:
            return self.settled_keys.setdefault(tag, tag.name) + suffix
        key = self.settled_keys.get(tag)
        if key is not None and key + suffix not in taken:
            return key + suffix
        empty = type(value) is not Opaque and tag.kind.holds_nothing(value)
        if empty and (key := self._keys_if_empty.get(tag)) is not None and key + suffix not in taken:
            return key + suffix
        entries = self._structs.setdefault(layout.label, {})
        # In a run of one repeated tag, go on from the last key rather than trying them all again.
        last = _VARIANT_KEY.fullmatch(next(reversed(taken), ""))
        first, highest = int(last[2]) if last and last[1] == tag.name else 1, self._highest.get(tag.name, 0)
        for number in itertools.chain(range(first, first + _MOST_TRIED), itertools.count(highest + 1)):
            key = tag.name if number == 1 and not _RESERVED_NAME.search(tag.name) else f"{tag.name}#{number}"
            place, entry = (layout.label, key), entries.get(key)
            if key + suffix in taken:
                continue
            if entry is None and empty:
                self._provisional.add(place)
            elif entry is not None and tag_spec(entry, key) != tag_spec(tag, key):
                if not ((empty or place in self._provisional) and _same_when_empty(entry, tag)):
                    continue
                if empty:
                    break
            entries[key] = tag
            if not empty:
                self._provisional.discard(place)
                self.settled_keys.setdefault(tag, key)
            break
        self._highest[tag.name] = max(highest, number)
        if empty:
            self._keys_if_empty.setdefault(tag, str(key))
        return f"{key}{suffix}"

    def table(self) -> TypeTable:
        return {
            label: {key: shortest(tag_spec(tag, key)) for key, tag in entries.items()}
            for label, entries in self._structs.items()
        }


def load_table(table: TypeTable, catalog: Catalog) -> None:
    """Teach a catalog's layouts the tag for each key."""
    for label, entries in table.items():
        layout = catalog.layout(label)
        layout.is_given = True
        for key, entry in entries.items():
            spec = TagSpec(entry) if isinstance(entry, str) else entry
            with within(member_step(label) + member_step(key)):
                type_name = TypeName.parse(spec.type)
                if not type_name.name.endswith("Property"):
                    catalog.complete(type_name)
                guid = None if spec.guid is None else Guid(spec.guid)
                flags = spec.flags | (NATIVE if spec.native else 0)
                fields = TagFields(
                    spec.name or key, type_name, 0, guid, flags, bytes_from_json(spec.extension), spec.spelling
                )
                layout.known[key] = layout.tag(fields)


def tag_for_key(layout: StructInfo, key: str) -> Tag:
    slot_key = None if key in layout.known else _SLOT_KEY.fullmatch(key)
    tag = layout.known_tag(slot_key[1], int(slot_key[2])) if slot_key else layout.known_tag(key)
    if tag is None:
        hint = suggest(key, layout.known) or "it has none"
        raise EncodeError(f"unknown key: {quote(layout.label)} has no such property among the types", hint=hint)
    return tag


def sized_to_json(kind: Kind[Any], value: Any, out: JsonOutput) -> object:
    """As `kind.to_json`, where opaque bytes may stand in for the value."""
    return {"$opaque": value.data.hex()} if type(value) is Opaque else kind.to_json(value, out)


def sized_from_json(kind: Kind[Any], data: object) -> Any:
    if isinstance(data, dict) and "$opaque" in data and len(data) == 1 and kind.type.name != "BoolProperty":
        return Opaque(bytes_from_json(data["$opaque"]))
    return kind.from_json(data)


def tag_spec(tag: Tag, key: str) -> TagSpec:
    fields = tag.fields
    return TagSpec(
        type=str(tag.type),
        name=None if key == tag.name else tag.name,
        guid=None if fields.guid is None else str(fields.guid),
        native=bool(fields.flags & NATIVE),
        flags=fields.flags & ~NATIVE,
        extension=fields.extension.hex(),
        spelling=fields.spelling,
    )


def shortest(spec: TagSpec) -> str | TagSpec:
    return spec.type if spec == TagSpec(spec.type) else spec


def _same_when_empty(one: Tag, other: Tag) -> bool:
    if one.fields._replace(type=other.fields.type, slot=other.slot) != other.fields:
        return False
    try:
        return one.type.name == other.type.name and _empty_bytes(one) == _empty_bytes(other)
    except EncodeError:  # The type of an opaque value may be one that nothing can be written as.
        return False


def _empty_bytes(tag: Tag) -> bytes:
    writer = tag.kind.site.catalog.writer()
    tag.kind.write(writer, tag.kind.zero())
    return Tag(tag.fields._replace(slot=0), tag.kind).blank + bytes(writer)
