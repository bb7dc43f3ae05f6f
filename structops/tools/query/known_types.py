"""The types of properties that a struct lacks: from the rest of its file, from a file like it, and from mappings.

A file leaves out whatever equals its default, so this is how a user learns what can be added, and adds it.
"""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from archives.errors import Error
from structops.core.bag import Bag, shape_of, store_at
from structops.core.catalog import ROOT, Catalog, StructInfo
from structops.core.kind import KINDS
from structops.core.paths import Step, spell_step
from structops.core.queries import parse_query
from structops.core.type_name import CONTAINERS, TypeName, struct_type
from structops.documents.base import Document
from structops.kinds.keyed_base import Keyed
from structops.tools.query.matching import Matcher
from structops.tools.query.places import KEY, Place

_NAMED = ("StructProperty", "EnumProperty", "ByteProperty")
_EVERYTHING = parse_query("**")


class Absent(NamedTuple):
    """A property, and how many structs lack it. The path has `[*]` for every index and key."""

    path: str
    type: TypeName
    structs: int


def shown_type(type_name: TypeName) -> str:
    """A type without the packages, GUIDs and suffixes: `Map(Name, Item)`. A `?` marks what the file does not state."""
    name, named = type_name.name.removesuffix("Property"), type_name.param(0).name
    if name in ("Struct", "Enum", "Byte"):
        if not type_name.reading:
            return named or name
        return f"{named or name}?" if "." in type_name.reading else f"{type_name.reading.replace('name', 'Enum')}?"
    return f"{name}({', '.join(map(shown_type, type_name.params))})" if type_name.params else name


class KnownTypes:
    def __init__(self, document: Document, like: Document | None, mappings: Any) -> None:
        self._document, self._like, self._mappings = document, like, mappings
        self._full_names: dict[str, tuple[TypeName, ...]] = {}
        self._taught: set[StructInfo] = set()
        self._catalogs: set[Catalog] = set()

    @cached_property
    def _types(self) -> dict[str, dict[str, TypeName]]:
        """By the label of each struct, those of its properties. The file's own word goes first."""
        types: dict[str, dict[str, TypeName]] = {}
        for document in filter(None, (self._document, self._like)):
            # Only decoding every array of bytes shows all that is inside them.
            bags = (bag for _, bag in _structs(Matcher(document), None))
            for catalog in dict.fromkeys(shape_of(bag).layout.catalog for bag in bags):
                self._full_names = catalog.full_names | self._full_names
                for layout in catalog.layouts.values():
                    for name, tag in layout.known.items():
                        _note(types, layout.label, name, tag.type)
        if self._mappings is not None:
            self._add_mapped(types)
        return types

    def _add_mapped(self, types: dict[str, dict[str, TypeName]]) -> None:
        from structops.packages.unversioned.mappings import types_of

        mapped, done = types_of(self._mappings), set()
        pending = [(label, label) for label in types]
        pending += [(shape_of(bag).layout.label, path or "") for path, bag, _ in self._document.objects()]
        while pending:
            label, path = pair = pending.pop()
            if pair in done or not mapped.has(struct := path.rpartition(".")[2]):
                continue
            done.add(pair)
            with contextlib.suppress(Error):  # The mappings may lack a parent.
                for _, _, name, type_name in (one for part in mapped.lineage(struct) for one in part.properties):
                    _note(types, label, name, type_name)
                    held = [part.param(0).name if part.name == "StructProperty" else "" for part in type_name.parts()]
                    pending += [(one, one) for one in held if one]
                    # Where a tag does not name the struct, its place does.
                    site = name if label == ROOT else f"{label}.{name}"
                    sides = ("key", "value") if type_name.name == "MapProperty" else ("element",)
                    pending += [(f"{site}.{side}", one) for side, one in zip(sides, held[1:], strict=False) if one]

    def absent(self, matcher: Matcher, start: Place) -> list[Absent]:
        """What the structs at and below a place lack."""
        counts: Counter[tuple[str, TypeName]] = Counter()
        for place, bag in _structs(matcher, start):
            if missing := _missing(bag, self._types.get(shape_of(bag).layout.label, {})):
                path = _general(place, start)
                counts.update(((path + spell_step(name)).removeprefix("."), one) for name, one in missing)
        return [Absent(*pair, count) for pair, count in counts.items()]

    def missing_at(self, matcher: Matcher, place: Place) -> list[tuple[str, TypeName]]:
        """What one struct lacks. Without mappings, it looks only at those in the same place of other elements."""
        if (bag := place.inside(matcher.budget).bag) is None:
            return []
        if self._mappings is not None:
            return _missing(bag, self._types.get(shape_of(bag).layout.label, {}))
        if place.parent:
            for other in matcher.matches(parse_query(_general(place, matcher.root).removeprefix("."))):
                len(other.inside(matcher.budget).bag or ())  # Decoding it shows its tags to the layout.
        return _missing(bag, {name: tag.type for name, tag in shape_of(bag).layout.known.items()})

    def prepare(self, owner: Place, step: Step, given: TypeName | None, text: str) -> tuple[Step, TypeName | None]:
        """Get a struct or a container ready for a new value, and give that value's name and type as a tag has them."""
        bag = owner.bag
        layout = shape_of(bag).layout if isinstance(bag, Bag) and isinstance(step, str) else None
        is_plain = not (self._like or self._mappings or "{" in text)
        if not (is_plain and (layout is None or layout.known_tag(str(step)) or (given and given.name in KINDS))):
            self._teach(layout.catalog if layout else owner.kind.site.catalog)
            _retype_if_empty(owner)
        if layout is None:
            return step, given
        name = layout.long_name(str(step))
        known = self._types.get(layout.label, {}).get(name) if self._taught else None
        known = tag.type if (tag := layout.known_tag(name)) else known
        if given is None or (known and shown_type(known).replace(" ", "") == str(given).replace(" ", "")):
            return name, None if tag else known
        return name, self._in_full(given, text)

    def _teach(self, catalog: Catalog) -> None:
        if catalog in self._catalogs or catalog.untagged:
            return
        self._catalogs.add(catalog)
        for label in self._types:
            catalog.layout(label)
        catalog.full_names = self._full_names | catalog.full_names
        while layouts := [layout for layout in catalog.layouts.values() if layout not in self._taught]:
            self._taught.update(layouts)
            for layout in layouts:
                for name, type_name in self._types.get(layout.label, {}).items():
                    with contextlib.suppress(Error):  # It is raised again if the property is wanted.
                        layout.learn(layout.new_tag(name, type_name))

    def _in_full(self, given: TypeName, text: str) -> TypeName:
        """A type as `show` prints it, or as a tag has it, as a tag has it."""
        short = given.name.removesuffix("?")
        if (name := next((one for one in (short, f"{short}Property") if one in KINDS), None)) is not None:
            if given.name == "Enum?":
                return TypeName("ByteProperty", reading="name")
            params = (self._in_full(param, text) for param in given.params) if name in CONTAINERS else given.params
            return TypeName(name, tuple(params), given.reading)
        parts = (part for types in self._types.values() for one in types.values() for part in one.parts())
        if found := next((part for part in parts if part.name in _NAMED and part.param(0).name == short), None):
            return found
        if re.match(r"E[A-Z]", short) and "{" not in text:
            return TypeName("EnumProperty", (TypeName(short, given.params),))
        # A misspelt type is told from a struct that the file does not have by what it is to hold.
        if "Prop" in short or re.fullmatch(r"\[?[-.0-9, ]+\]?|true|false", text):
            return given
        return struct_type(short, given.param(0).name)


def _missing(bag: Bag, known: dict[str, TypeName]) -> list[tuple[str, TypeName]]:
    present = {name.lower() for name in bag}
    return [pair for pair in known.items() if pair[0].lower() not in present]


def _note(types: dict[str, dict[str, TypeName]], label: str, name: str, type_name: TypeName) -> None:
    known = types.setdefault(label, {})
    if name not in known or (known[name].is_open and not type_name.is_open):
        known[name] = type_name


def _structs(matcher: Matcher, start: Place | None) -> Iterator[tuple[Place, Bag]]:
    for place in matcher.matches(_EVERYTHING, start):
        # A package stands for its main export, which has its own turn.
        if (place.parent or isinstance(place.value, Bag)) and (bag := place.inside(matcher.budget).bag) is not None:
            yield place, bag


def _general(place: Place, start: Place) -> str:
    path = ""
    for one in (place, *place.ancestors()):
        if one is start or not one.parent:
            break
        is_element = isinstance(one.parent.value, list | tuple | Keyed) and not one.spelled.startswith(".$")
        is_key = one.side == KEY and one.spelled.endswith(KEY)
        path = ("[*]" + ".key" * is_key if is_element else one.spelled) + path
    return start.steps + path


def _retype_if_empty(place: Place) -> None:
    """Under a classic tag, an empty container has not shown what its elements are."""
    bag = place.parent.bag if place.parent else None
    if not isinstance(bag, Bag) or place.address not in bag or not place.kind.holds_nothing(place.value):
        return
    shape = shape_of(bag)
    tag, position = shape.layout.known_tag(place.address), shape.positions[place.address]
    if tag and isinstance(position, int) and place.kind.type.is_open and not tag.type.is_open:
        place.kind, place.value = tag.kind, tag.kind.zero()
        store_at(bag, position, tag, place.value)
