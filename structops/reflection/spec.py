"""A declared type, apart from any engine version, and how it becomes a kind under one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from archives.errors import DecodeError
from archives.versions import NEWEST, Versions
from structops.core.catalog import Catalog, PropertySite
from structops.core.kind import KINDS, Kind
from structops.core.type_name import TypeName

_NAMED = ("StructProperty", "EnumProperty", "ByteProperty")
# Types that one annotation stands for, since they store the same thing.
_ALIKE = (
    {"ObjectProperty", "ClassProperty", "WeakObjectProperty", "InterfaceProperty", "ObjectPtrProperty"},
    {"SoftObjectProperty", "SoftClassProperty", "AssetObjectProperty", "AssetClassProperty"},
    {"MulticastInlineDelegateProperty", "MulticastSparseDelegateProperty", "MulticastDelegateProperty"},
    {"SoftObjectPath", "SoftClassPath", "StringAssetReference", "StringClassReference"},
)
ANY_TYPE = TypeName("?")


class DeclaredType(NamedTuple):
    # As a 5.4 tag would state it.
    type: TypeName
    # Makes the kind, if it is not the one that the type names.
    build: Callable[[TypeName, PropertySite], Kind[Any]] | None = None
    parts: tuple[DeclaredType, ...] = ()
    # The declared struct, enum or object class, if this is one or refers to one.
    cls: Any = None

    @property
    def is_nested(self) -> bool:
        """Whether this is an array of bytes that holds an instance of `cls`."""
        return self.cls is not None and self.type.name == "ArrayProperty"

    def walk(self) -> Iterator[DeclaredType]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def accepts(self, stated: TypeName) -> bool:
        """Whether a tag of that type holds a value of this one, as far as the tag says."""
        ours = self.type
        if ours in (ANY_TYPE, stated):
            return True
        if {ours.name, stated.name} <= {"EnumProperty", "ByteProperty"}:
            holds_names = stated.name == "EnumProperty" or bool(stated.params) or stated.reading == "name"
            # Bare, in a classic tag's container, a byte may be either.
            if not stated.params and not (ours.params and stated.reading == "byte"):
                return bool(ours.params) or not holds_names
            return bool(ours.params) and holds_names and _alike(ours.param(0).name, stated.param(0).name)
        if stated.name not in KINDS or not _alike(ours.name, stated.name):
            return False
        if ours.name in _NAMED:
            return not stated.params or _alike(ours.param(0).name, stated.param(0).name)
        return all(part.accepts(param) for part, param in zip(self.parts, stated.params, strict=False))


def _alike(one: str, other: str) -> bool:
    return one.lower() == other.lower() or any({one, other} <= family for family in _ALIKE)


class DeclaredSite(PropertySite):
    """A site whose type is known from a declaration. A file's tag may add to it, such as a GUID, but not contradict."""

    def __init__(self, catalog: Catalog, name: str, spec: DeclaredType) -> None:
        super().__init__(catalog, name, name)
        self.spec = spec
        self._accepted: TypeName | None = None

    def accepts(self, stated: TypeName) -> bool:
        if stated != self._accepted and not self.spec.accepts(stated):
            return False
        self._accepted = stated
        return True

    def kind(self, type_name: TypeName) -> Kind[Any]:
        kind = self._kinds.get(type_name)
        if kind is None:
            spec = self.spec
            if type_name.name and not spec.accepts(type_name):
                raise DecodeError(f"the file has {type_name}, where {spec.type} is declared")
            # Inside a container, a classic tag gives a bare type or none at all.
            says_enough = type_name.params or (type_name.name and not spec.type.params)
            full = type_name if says_enough else spec.type
            kind = self._kinds[type_name] = (spec.build or KINDS[full.name].from_type)(full, self)
        return kind

    def part(self, part: str) -> PropertySite:
        if not self.spec.parts:
            return self.catalog.unhinted
        if part not in self._parts:
            self._parts[part] = DeclaredSite(self.catalog, self.name, self.spec.parts[-1 if part == "value" else 0])
        return self._parts[part]

    @cached_property
    def declared(self) -> Kind[Any]:
        return self.kind(self.spec.type)


# Declared kinds hold nothing of any file, so all files that are stored alike can share them.
_CATALOGS: dict[tuple[int, ...], Catalog] = {}


def catalog_for(versions: Versions = NEWEST) -> Catalog:
    if versions.policies:  # Its tags hold indices into one package's tables.
        versions.policies.catalog = versions.policies.catalog or Catalog(versions)
        own: Catalog = versions.policies.catalog
        return own
    layout = versions.layout
    if layout not in _CATALOGS:
        _CATALOGS[layout] = Catalog(Versions(versions.ue4, versions.ue5, custom=versions.custom))
    return _CATALOGS[layout]
