"""Mappings: the properties of each class and struct in order, which unversioned properties do not state."""

import types
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from archives.errors import DecodeError, quote
from structops.classes.introspection import reachable_types
from structops.core.type_name import CONTAINERS, TypeName
from structops.reflection.fields import PropFlag
from structops.reflection.kinds.enums import entry_name, options_of
from structops.reflection.spec import ANY_TYPE
from structops.traits.flags import ANY_SERIALIZER, Trait

UNKNOWN_TYPE = TypeName("UnknownProperty")


class MappedProperty(NamedTuple):
    slot: int
    dim: int
    name: str
    type: TypeName


class MappedStruct(NamedTuple):
    parent: str | None
    # A type's own slots come first, and then its parent's.
    slots: int
    properties: tuple[MappedProperty, ...]

    @classmethod
    def in_order(cls, parent: str | None, fields: Iterable[tuple[str, int, TypeName]]) -> "MappedStruct":
        properties, slot = [], 0
        for name, dim, type_name in fields:
            properties.append(MappedProperty(slot, dim, name, type_name))
            slot += dim
        return cls(parent, slot, tuple(properties))


class MappedTypes:
    """What a Mappings holds, and the look-ups in it."""

    def __init__(self, structs: dict[str, MappedStruct], enums: dict[str, dict[int, str]]) -> None:
        self.structs, self.enums = structs, enums
        self._original: MappedTypes | None = None

    def copy(self) -> "MappedTypes":
        """One that structs can be added to."""
        copied = MappedTypes(dict(self.structs), self.enums)
        copied._original = self
        return copied

    @cached_property
    def _spellings(self) -> dict[str, str]:
        if self._original:
            return self._original._spellings
        return {name.lower(): name for name in (*self.enums, *self.structs)}

    def _spelled(self, name: str) -> str:
        """Names ignore case, and a running game spells each as it first met it."""
        return name if name in self.structs or name in self.enums else self._spellings.get(name.lower(), name)

    def has(self, name: str) -> bool:
        return self._spelled(name) in self.structs

    def entries_of(self, enum: str) -> dict[int, str]:
        return self.enums.get(self._spelled(enum), {})

    def parent_of(self, name: str) -> str | None:
        return self.structs[self._spelled(name)].parent if self.has(name) else None

    def lineage(self, name: str) -> Iterator[MappedStruct]:
        following = self._spelled(name)
        seen = {following}
        while following in self.structs:
            yield (struct := self.structs[following])
            if struct.parent in (None, "Object"):
                return
            following = self._spelled(struct.parent or "")
            if following in seen:
                raise DecodeError(f"the mappings have {quote(name)} as its own parent")
            seen.add(following)
        if following.startswith("/Script/Unknown.0x"):
            raise DecodeError("the class is known only by its hash", hint="its name is in the game's global.utoc")
        raise DecodeError(f"the mappings have no {quote(following)}")

    def are_alike(self, one: str, other: str) -> bool:
        """Whether two structs have the same properties in the same slots, so that either reads the other's bytes."""

        def slots(name: str) -> list[MappedProperty]:
            found, start = [], 0
            for struct in self.lineage(name):
                found += [member._replace(slot=start + member.slot) for member in struct.properties]
                start += struct.slots
            return found

        return one == other or (self.has(one) and self.has(other) and slots(one) == slots(other))

    def needed_by(self, names: Iterable[str]) -> "MappedTypes":
        structs, enums, pending = dict[str, MappedStruct](), dict[str, dict[int, str]](), list(names)
        for name in map(self._spelled, pending):
            if name in self.structs and name not in structs:
                struct = structs[name] = self.structs[name]
                pending += [struct.parent] if struct.parent else []
                for part in (part for one in struct.properties for part in one.type.parts()):
                    named = self._spelled(part.param(0).name)
                    pending += [named] if part.name == "StructProperty" else []
                    enums |= {named: self.enums[named]} if part.name == "EnumProperty" and named in self.enums else {}
        return MappedTypes(structs, enums)


class Mappings:
    """What `read_usmap` gives, or `Mappings.of` makes from declared classes. In `a | b`, b's win a clash."""

    def __init__(self, structs: dict[str, MappedStruct], enums: dict[str, dict[int, str]]) -> None:
        self._types = MappedTypes(structs, enums)

    @classmethod
    def of(cls, *declared: type | types.ModuleType) -> "Mappings":
        """For classes, or all those of modules. Each must declare every property that the game has, in its order."""
        structs, enums = {}, {}
        for one in reachable_types(*declared, with_parents=True):
            schema = getattr(one, "__schema__", None)
            if schema is None:
                enums[options_of(one).name] = {entry.value: entry_name(entry.name) for entry in one}
            elif not schema.traits & (ANY_SERIALIZER | Trait.IMMUTABLE):
                own = schema.fields[: len(schema.fields) - len(schema.parent.fields if schema.parent else ())]
                cooked = (field for field in own if PropFlag.EDITOR_ONLY not in field.flags)
                fields = ((field.name, field.dim or 1, bare(field.spec.type)) for field in cooked)
                structs[schema.name] = MappedStruct.in_order(schema.parent and schema.parent.name, fields)
        return cls(structs, enums)

    def __or__(self, other: "Mappings") -> "Mappings":
        return Mappings(self._types.structs | other._types.structs, self._types.enums | other._types.enums)

    def __repr__(self) -> str:
        return f"<Mappings: {len(self._types.structs)} classes and structs, {len(self._types.enums)} enums>"


def types_of(mappings: Mappings) -> MappedTypes:
    return mappings._types


def bare(type_name: TypeName) -> TypeName:
    """A type as mappings have it: with no packages, and with every enum as an EnumProperty."""
    if type_name.name in CONTAINERS:
        return type_name.of(*map(bare, type_name.params))
    named: Any = TypeName(type_name.param(0).name)
    if type_name.params and type_name.name in ("EnumProperty", "ByteProperty"):
        return TypeName("EnumProperty", (named, TypeName(type_name.param(1).name or "ByteProperty")))
    return UNKNOWN_TYPE if type_name == ANY_TYPE else TypeName(type_name.name, (named,) if type_name.params else ())


def first_names(pairs: list[tuple[int, str]]) -> dict[int, str]:
    """An enum's entries by value. Of several with one value, the first names it."""
    entries: dict[int, str] = {}
    for value, name in pairs:
        entries.setdefault(value, name)
    return entries
