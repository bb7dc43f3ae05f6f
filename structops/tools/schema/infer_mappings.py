"""Declarations from mappings, with every slot in its place, so that they can stand in for the .usmap."""

from collections.abc import Collection

from archives.errors import SchemaError, quote, suggest
from structops.core.type_name import TypeName
from structops.kinds.structs import NATIVES
from structops.migrations.engine_version import ENGINE_PACKAGES
from structops.packages.unversioned.mappings import MappedStruct, MappedTypes, Mappings, types_of
from structops.reflection.schema import UNKNOWN_PACKAGE
from structops.tools.schema.infer import Inference, SeenClass, SeenEnum, SeenField, is_known, struct_label


def add_mappings(inference: Inference, usmap: Mappings, only: Collection[str] = ()) -> None:
    """`only` names the classes and structs that are wanted. Their parents and what they hold come too."""
    mappings = types_of(usmap)
    for name in (name for name in only if name not in mappings.structs):
        raise SchemaError(f"the mappings have no {quote(name)}", hint=suggest(name, mappings.structs))
    mappings = mappings.needed_by(only or mappings.structs)
    seen = {
        name: SeenClass(name, path=f"{ENGINE_PACKAGES.get(name, UNKNOWN_PACKAGE)}.{name}") for name in mappings.structs
    }
    for name, declared in seen.items():
        lineage = _lineage(mappings, name)
        if name == "Object" or name in NATIVES:
            continue
        declared.is_object = lineage[-1] == "Object"
        # An engine struct is no class to derive from, so its fields are repeated.
        is_flat = any(one in NATIVES for one in lineage)
        declared.parent = seen[lineage[1]] if lineage[1:] and lineage[1] != "Object" and not is_flat else None
        inherited = {
            one.name.lower() for owner in lineage[1:] if declared.parent for one in _struct(mappings, owner).properties
        }
        for owner in lineage if is_flat else [name]:
            _add_fields(inference, mappings, declared, _struct(mappings, owner), inherited)
        if declared.is_object:
            inference.objects[declared.path] = declared
        else:
            inference.structs[name] = declared
            inference.wanted.append(declared)


def _struct(mappings: MappedTypes, name: str) -> MappedStruct:
    return mappings.structs.get(name, MappedStruct(None, 0, ()))


def _lineage(mappings: MappedTypes, name: str) -> list[str]:
    lineage = [name]
    while (parent := _struct(mappings, lineage[-1]).parent) and (parent in mappings.structs or parent == "Object"):
        if parent in lineage:
            raise SchemaError(f"the mappings have {quote(name)} as its own parent")
        lineage.append(parent)
    return lineage


def _add_fields(
    inference: Inference, mappings: MappedTypes, declared: SeenClass, struct: MappedStruct, inherited: set[str]
) -> None:
    def add(name: str, type_name: TypeName | None, dim: int = 1) -> None:
        while name.lower() in declared.fields or name.lower() in inherited or name.lower() in ("", "none"):
            name += f"_{len(inherited) + len(declared.fields)}"
        declared.fields[name.lower()] = SeenField(name, type_name, slots=dim)

    by_slot, slot = {one.slot: one for one in struct.properties}, 0
    while slot < struct.slots:
        mapped = by_slot.get(slot)
        if mapped and _is_declarable(mappings, mapped.type, mapped.dim):
            add(mapped.name, mapped.type, mapped.dim)
            for part in mapped.type.parts():
                if part.name == "EnumProperty" and (enum := part.param(0).name) in mappings.enums:
                    entries = {entry: number for number, entry in mappings.enums[enum].items()}
                    inference.enums.setdefault(enum, SeenEnum(f"{UNKNOWN_PACKAGE}.{enum}", entries, part.param(1).name))
            slot += mapped.dim
        else:
            add(mapped.name if mapped else f"Slot{slot}", None)
            slot += 1


def _is_declarable(mappings: MappedTypes, type_name: TypeName, dim: int) -> bool:
    labels = filter(None, map(struct_label, type_name.parts()))
    are_structs = all(label in mappings.structs and _lineage(mappings, label)[-1] != "Object" for label in labels)
    return is_known(type_name) and are_structs and (dim == 1 or (dim > 1 and not list(type_name.parts())[1:]))
