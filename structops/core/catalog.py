"""What is known about the types in one file.

A Catalog has a StructInfo for each tagged struct. That has a PropertySite for each of its properties, which turns type
names into kinds. All of it is built as tags are met, and none of it is shared between files.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, Protocol

from archives.archive import Policy, Untagged, as_string
from archives.errors import EncodeError, SchemaError, describe, quote, suggest
from archives.memory import Writer
from archives.versions import Versions
from structops.core.hints import Hints
from structops.core.kind import KINDS, Kind, UnknownKind
from structops.core.paths import short_name
from structops.core.tags.format import END_OF_TAGS, NATIVE, TagFields
from structops.core.tags.prediction import TagTrie
from structops.core.tags.tag import Tag
from structops.core.type_name import TypeName

ROOT = "$root"


class Undecoded(Protocol):
    def load(self) -> object: ...


class Catalog:
    """The structs of one file, and the versions and policies that its bytes follow."""

    # What reads and writes its structs, if they have no tags.
    untagged: Untagged | None = None
    # What makes the kind of each of a game's own native structs, by its name.
    natives: Mapping[str, Callable[[TypeName, PropertySite], Kind[Any]]] = MappingProxyType({})

    def __init__(self, versions: Versions, *, names: Policy = as_string, objects: Policy = as_string) -> None:
        self.versions = versions
        self.names = names
        self.objects = objects
        # Each struct and enum whose tag gave a package, by its short name: the type's parameters in full.
        self.full_names: dict[str, tuple[TypeName, ...]] = {}
        # Held weakly, so that the input goes with the last value that needs it and not at the next collection.
        self.deferred: list[weakref.ref[Undecoded]] = []
        # What goes when the file does: each declared class's members in a package, and a profile's made-up tags.
        self.bindings: dict[Any, Any] = {}
        self.layouts: dict[tuple[str, Hints | None], StructInfo] = {}
        # The bytes that follow a tag's name, by the fields that decide them. Properties are many and their types few.
        self.encoded_types: dict[tuple[Any, ...], tuple[bytes, bytes, bytes]] = {}
        # A tag for each type that has been read lately, by the first bytes after its name.
        self.typed_alike: dict[bytes, tuple[Tag, ...]] = {}
        # How many arrays of bytes this catalog's values are nested in.
        self.level = 0
        # How many bytes guessing has decoded in full under a reading that then failed.
        self.wasted = 0
        self._inside: Catalog | None = None
        self.unhinted = PropertySite(self, "", "")
        self.end_of_tags = self.encoded_name(END_OF_TAGS)

    def writer(self) -> Writer:
        return Writer(self.versions, names=self.names, objects=self.objects)

    def encoded_name(self, name: str) -> bytes:
        if policies := self.versions.policies:
            return policies.encoded_name(name)
        (writer := self.writer()).name(name)
        return bytes(writer)

    def inside(self) -> Catalog:
        """The catalog for what arrays of bytes hold. A game writes that with names as text, even in a package."""
        if self._inside is None:
            outer = self.versions
            self._inside = Catalog(Versions(outer.ue4, outer.ue5, outer.engine, outer.custom))
            self._inside.level = self.level + 1
        return self._inside

    def layout(self, label: str, hints: Hints | None = None) -> StructInfo:
        """The layout of the tagged struct called `label`. Under hints, it has one of its own."""
        key = label, hints if hints and hints.reach_below else None
        if key not in self.layouts:
            self.layouts[key] = StructInfo(self, *key)
        return self.layouts[key]

    def put_off(self, undecoded: Undecoded) -> None:
        self.deferred.append(weakref.ref(undecoded))

    def meet_every_tag(self) -> None:
        """Decode whatever was put off, so that the layouts know every property in the file."""
        while self.deferred:
            if undecoded := self.deferred.pop()():
                undecoded.load()

    def infer(self, value: object) -> TypeName:
        """The natural type for a new property that holds `value`."""
        for kind in dict.fromkeys(KINDS.values()):
            if inferred := kind.infer(value, self):
                return inferred
        hint = 'give the type, as in add(name, value, "ArrayProperty(NameProperty)")'
        raise EncodeError(f"cannot tell which property type should hold {describe(value)}", hint=hint)

    def complete(self, type_name: TypeName) -> TypeName:
        """A type that a user wrote, checked, with whatever else this file's tags have to state."""
        if type_name.name not in KINDS:
            raise SchemaError(f"{quote(type_name.name)} is not a property type", hint=suggest(type_name.name, KINDS))
        return KINDS[type_name.name].complete(type_name, self)

    def with_package(self, type_name: TypeName) -> TypeName:
        """A struct or enum type with the package that a 5.4 tag must give, taken from another use in the file."""
        named = type_name.param(0)
        if not named.name:
            raise SchemaError(f"{type_name.name} needs a name, as in {type_name.name}(Name)")
        if named.params or not self.versions.complete_type_names:
            return type_name
        self.meet_every_tag()
        if named.name not in self.full_names:
            example = type_name.of(named.of(TypeName("/Script/YourGame")))
            raise SchemaError(f"this file's tags give the package of {quote(named.name)}", hint=f"write {example}")
        return type_name.of(*self.full_names[named.name])


class StructInfo:
    """One tagged struct type: the properties that it has been seen to have, and the orders that they came in."""

    def __init__(self, catalog: Catalog, label: str, hints: Hints | None) -> None:
        self.catalog = catalog
        self.label = label
        self.hints = hints
        self.type: TypeName | None = None
        self.trie = TagTrie(self)
        # How many steps and predictions the trie has gained.
        self.trie_size = 0
        # The tags that have been read, by their first bytes.
        self.alike: dict[bytes, tuple[Tag, ...]] = {}
        # A tag for each property, by its name, or in JSON by its key.
        self.known: dict[str, Tag] = {}
        # Whether `known` comes from a type table, which is then the last word.
        self.is_given = False
        self._tags: dict[TagFields, Tag] = {}
        self._sites: dict[str, PropertySite] = {}

    @property
    def size(self) -> int:
        return len(self._tags)

    def site(self, name: str) -> PropertySite:
        if (site := self._sites.get(name)) is None:
            label = name if self.label == ROOT else f"{self.label}.{name}"
            hints = self.hints.child(name) if self.hints else None
            site = self._sites[name] = PropertySite(self.catalog, name, label, hints)
        return site

    def tag(self, fields: TagFields) -> Tag:
        tag = self._tags.get(fields)
        if tag is None:
            tag = self._tags[fields] = Tag(fields, self.site(fields.name).kind(fields.type))
        return tag

    def new_tag(self, name: str, type_name: TypeName, slot: int = 0) -> Tag:
        """The tag that the engine would write for a property of this type."""
        type_name = self.catalog.complete(type_name)
        native = self.catalog.versions.complete_type_names and self.site(name).kind(type_name).native
        return self.tag(TagFields(name, type_name, slot, flags=NATIVE if native else 0))

    def learn(self, tag: Tag) -> None:
        """Note a tag that a value was read with, if it says more than the one that is known."""
        known = self.known.get(tag.name)
        if known is None or (known is not tag and known.type.is_open and not tag.type.is_open and not self.is_given):
            self.known[tag.name] = tag

    def known_tag(self, name: str, slot: int = 0) -> Tag | None:
        """The tag that this property has in other values of the struct."""
        if self.catalog.deferred and self.label != ROOT and (name not in self.known or self.known[name].type.is_open):
            self.catalog.meet_every_tag()
        tag = self.known.get(name)
        return self.at_slot(tag, slot) if tag else None

    def long_name(self, name: str) -> str:
        """The one Blueprint field that has this short name in other values of the struct; or else the name itself."""
        if self.known_tag(name):
            return name
        names = [known for known in self.known if short_name(known) == name]
        return names[0] if len(names) == 1 else name

    def at_slot(self, tag: Tag, slot: int) -> Tag:
        return tag if slot == tag.slot else self.tag(tag.fields._replace(slot=slot)).read_as(tag.kind)


class PropertySite:
    """Where a type stands: in which file, under which property, and below which hints."""

    def __init__(self, catalog: Catalog, name: str, label: str, hints: Hints | None = None) -> None:
        self.catalog = catalog
        self.name = name
        # Stands in for the name of a tagged struct here, if the file gives none.
        self.label = label
        self.hints = hints
        # What guessing has found here, for an empty container to go by.
        self.found: Kind[Any] | None = None
        self._kinds: dict[TypeName, Kind[Any]] = {}
        self._parts: dict[str, PropertySite] = {}

    def kind(self, type_name: TypeName) -> Kind[Any]:
        kind = self._kinds.get(type_name)
        if kind is None:
            params = type_name.params
            if params and params[0].params and type_name.name in ("StructProperty", "EnumProperty", "ByteProperty"):
                named = params if type_name.name == "StructProperty" else params[:1]
                self.catalog.full_names.setdefault(named[0].name, named)
            kind = self._kinds[type_name] = KINDS.get(type_name.name, UnknownKind).from_type(type_name, self)
        return kind

    def part(self, part: str) -> PropertySite:
        """The site of a container's `key`, `value` or `element`. A hint for an array or a set is for its elements."""
        if part not in self._parts:
            hints = self.hints.child(part, is_part=True) if self.hints and part != "element" else self.hints
            self._parts[part] = PropertySite(self.catalog, self.name, f"{self.label}.{part}", hints)
        return self._parts[part]

    def plain(self, type_text: str) -> Kind[Any]:
        """The kind for a field of a native layout, which hints do not reach."""
        return self.catalog.unhinted.kind(TypeName.parse(type_text))

    def take_hint(self) -> str:
        """The reading that the user gave for this place, if any."""
        return self.hints.take() if self.hints else ""
