"""The engine's common enums, structs and classes. engine_types.tsv has them, and says where they came from."""

import functools
import re
from importlib import resources
from typing import NamedTuple

from structops.core.type_name import TypeName

# In the metadata of a class that the header tool declared for one of the engine's.
CPP_ENGINE = "CppEngine"


class EngineType(NamedTuple):
    name: str
    # "class", "struct", "native", "enum", "enum class" or "enum namespace".
    sort: str
    package: str
    parent: str
    members: tuple[str, ...]

    @property
    def entries(self) -> dict[int, str]:
        pairs = (member.partition("=") for member in self.members)
        return {int(number or at): name for at, (name, _, number) in enumerate(pairs)}

    @property
    def properties(self) -> dict[str, TypeName | None]:
        """Its own, each with its type if the table gives one."""
        pairs = (member.partition(":") for member in self.members)
        return {name: _in_full(TypeName.parse(short)) if short else None for name, _, short in pairs}


def _in_full(short: TypeName) -> TypeName:
    params = short.params if short.name in ("Struct", "Enum") else tuple(map(_in_full, short.params))
    return TypeName(f"{short.name}Property", params)


@functools.cache
def _table() -> dict[str, EngineType]:
    text = resources.files(__package__).joinpath("engine_types.tsv").read_text(encoding="ascii")
    rows = ((*line.split("\t"), "", "", "")[:5] for line in text.splitlines() if not line.startswith("#"))
    return {
        name.lower(): EngineType(name, sort, module and f"/Script/{module}", parent, tuple(members.split()))
        for name, sort, module, parent, members in rows
    }


def engine_types() -> list[EngineType]:
    return list(_table().values())


def engine_type(name: str) -> EngineType | None:
    """By its name on disk, in any letter case."""
    return _table().get(name.lower())


def engine_properties(class_name: str) -> frozenset[str] | None:
    """The lower-case names of an engine class's or struct's properties, inherited ones included; None if it is unknown.

    It takes `Actor`, `AActor` or `/Script/Engine.Actor`. Some properties that only the editor has are missing.
    """
    name = class_name.rpartition(".")[2]
    found = engine_type(name) or engine_type(re.sub(r"^[AFU](?=[A-Z])", "", name))
    if found is None or found.sort not in ("class", "struct"):
        return frozenset() if name in ("Object", "UObject") else None
    own = frozenset(member.partition(":")[0].lower() for member in found.members)
    return own | (engine_properties(found.parent) or frozenset())
