"""FInstancedPropertyBag: a list that describes some properties, and then their values."""

import hashlib
from types import SimpleNamespace
from typing import Any

from archives.versions import has_change
from structops.core.catalog import PropertySite
from structops.core.kind import Kind
from structops.core.type_name import TypeName
from structops.engine import changes
from structops.engine.instanced import STRUCT_UTILS
from structops.engine.parts import (
    BOOL,
    BYTE,
    GUID,
    NAME,
    OBJECT,
    STRING,
    Part,
    fixed,
    kind_of_part,
    listed,
    properties,
    short_name,
)
from structops.engine.versioned import ChosenField, VersionedField, VersionedRecord

# EPropertyBagPropertyType, up to where UE 5.8 put three more in.
_TYPES = [
    "None",
    "Bool",
    "Byte",
    "Int",
    "Int64",
    "Float",
    "Double",
    "Name",
    "Str",
    "Text",
    "Enum",
    "Struct",
    "Object",
    "SoftObject",
    "Object",
    "SoftObject",
]
# EPropertyBagContainerType
_CONTAINERS = {1: "ArrayProperty", 2: "SetProperty", 3: "MapProperty"}

_DESCRIPTION = VersionedRecord(
    "PropertyBagPropertyDesc",
    value_type_object=OBJECT,
    id=GUID,
    name=NAME,
    value_type=BYTE,
    container_type=VersionedField(BYTE, since=changes.BAG_CONTAINERS, before=changes.BAG_NESTED_CONTAINERS),
    container_types=VersionedField(listed(BYTE, BYTE), since=changes.BAG_NESTED_CONTAINERS),
    has_meta_data=BOOL,
    meta_data=VersionedField(
        listed(VersionedRecord("MetaData", key=NAME, value=STRING)), when=lambda one: one.has_meta_data
    ),
    meta_class=VersionedField(OBJECT, when=lambda one: one.has_meta_data, since=changes.BAG_META_CLASS),
    property_flags=VersionedField("UInt64Property", since=changes.BAG_FLAGS),
    key_type=VersionedField(BYTE, since=changes.BAG_KEY_TYPES),
    key_type_object=VersionedField(OBJECT, since=changes.BAG_KEY_TYPES),
)
# A property's name, its containers from the outermost in, and the types of its key and its value.
_Member = tuple[str, tuple[int, ...], tuple[int, str], tuple[int, str]]


def _members(bag: Any) -> tuple[_Member, ...] | None:
    def member(one: Any) -> _Member:
        containers = tuple(filter(None, one.container_types or [one.container_type]))
        return one.name, containers, (one.key_type, one.key_type_object), (one.value_type, one.value_type_object)

    return tuple(map(member, bag.property_descs)) if bag.has_data else None


def _values(members: tuple[_Member, ...] | None) -> Part | None:
    """Unversioned values are laid out as a struct with just these members."""

    def make(site: PropertySite) -> Kind[Any]:
        label = "PropertyBag"
        if site.catalog.untagged:
            typed = [(member[0], 1, _type_of(member, site)) for member in members or ()]
            spelled = ascii([(str(name), str(type_name)) for name, _, type_name in typed])
            label += f"_{hashlib.sha256(spelled.encode()).hexdigest()[:16]}"
            site.catalog.untagged.learn(label, SimpleNamespace(parent="None", members=typed))
        return kind_of_part(properties(label, sized=True), site)

    return None if members is None else make


def _type_of(member: _Member, site: PropertySite) -> TypeName:
    small = ["Int8", "Int16", "UInt16"] * has_change(site.catalog.versions, changes.BAG_SMALL_INTEGERS)
    names = dict(enumerate([*_TYPES, *small, "UInt32", "UInt64"]))

    def single(number: int, path: str) -> TypeName:
        name = names.get(number, "None")
        return TypeName(f"{name}Property", (TypeName(short_name(path)),) if name in ("Enum", "Struct") else ())

    _, containers, key, value = member
    type_name = single(*value)
    for container in map(_CONTAINERS.__getitem__, reversed(containers)):
        type_name = TypeName(container, (single(*key), type_name) if container == "MapProperty" else (type_name,))
    return type_name


_BAG: dict[str, Any] = {
    "version": VersionedField(
        fixed(BYTE, 1, "the layout of this version of a property bag is not known"), before=changes.BAG_CONTAINERS
    ),
    "has_data": BOOL,
    "property_descs": VersionedField(listed(_DESCRIPTION), when=lambda bag: bag.has_data),
    "value": ChosenField(_members, _values),
}
VersionedRecord("InstancedPropertyBag", **_BAG).register(*STRUCT_UTILS)
VersionedRecord("RigVMPropertyBag", **_BAG).register("/Script/RigVM")
VersionedRecord("InstancedOverridablePropertyBag", **_BAG, overridden_ids=listed(GUID)).register(
    *STRUCT_UTILS, since=changes.NATIVE_OVERRIDABLE_BAGS
)
