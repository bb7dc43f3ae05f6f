"""Working out declarations from saves and packages, by merging what each shows of every struct."""

import dataclasses
from typing import Any, NamedTuple

from archives.guid import Guid
from structops.core.bag import Bag, shape_of, stored_values, tagged_values
from structops.core.kind import KINDS, Kind
from structops.core.kind_base import stated_type
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.tagged_struct import TaggedStruct
from structops.core.tags.guessing import Deferred
from structops.core.tags.tag import Tag
from structops.core.type_name import CONTAINERS, TypeName
from structops.documents.base import Document
from structops.kinds.embedded import UnpackBudget, has_users_layout, may_be_nested
from structops.kinds.maps import Map, MapKind, stored_parts
from structops.kinds.structs import NATIVES, native_for
from structops.migrations.engine_version import ENGINE_PACKAGES
from structops.reflection.schema import UNKNOWN_PACKAGE
from structops.tools.migrate.byte_arrays import class_beside, class_source
from structops.tools.query.places import LEAVES

# A longer static array is more likely damage than design.
_LONGEST_STATIC_ARRAY = 65536


@dataclasses.dataclass
class SeenField:
    name: str
    # None if it has to stay opaque.
    type: TypeName | None
    guid: Guid | None = None
    slots: int = 1
    is_ever_bool: bool = False
    # For an array of bytes: the class of the properties in it, or the property that names that class.
    nested: "SeenClass | None" = None
    class_from: str = ""
    is_ever_plain: bool = False

    @property
    def is_declarable(self) -> bool:
        """What is not is left out, and a load keeps it all the same."""
        opaque_allowed = not self.is_ever_bool and self.slots == 1
        return self.slots <= _LONGEST_STATIC_ARRAY and (opaque_allowed or is_known(self.type))


@dataclasses.dataclass(eq=False)
class SeenClass:
    label: str
    is_object: bool = False
    path: str | None = None
    guid: Guid | None = None
    fields: dict[str, SeenField] = dataclasses.field(default_factory=dict)
    parent: "SeenClass | None" = None


class SeenEnum(NamedTuple):
    path: str
    entries: dict[str, int]
    underlying: str = "ByteProperty"


class Inference:
    def __init__(self) -> None:
        self.structs: dict[str, SeenClass] = {}
        self.objects: dict[str | None, SeenClass] = {}
        self.enums: dict[str, SeenEnum] = {}
        # The structs to declare even if no object holds them.
        self.wanted: list[SeenClass] = []
        self._budget = UnpackBudget()
        # The tags that have been merged since anything changed, so that merging them again would change nothing.
        self._merged: dict[tuple[SeenClass, Tag, bool | None], SeenField] = {}

    def add_document(self, document: Document) -> None:
        self._budget, self._merged = UnpackBudget(), {}
        for class_path, properties, data in document.objects():
            self._add_object(class_path, properties)
            for tag, value in tagged_values(data) if data else ():
                self._note_structs(tag.type)
                self._merge_inside(tag.kind, value)
                self.wanted += [self.structs[label] for label in map(struct_label, tag.type.parts()) if label]

    def _add_object(self, path: str | None, bag: Bag) -> None:
        label = (path or "SaveGame").rpartition(".")[2]
        self._merge(self.objects.setdefault(path, SeenClass(label, is_object=True, path=path if label else None)), bag)

    def _merge(self, seen: SeenClass, bag: Bag) -> None:
        values = stored_values(bag)
        if Deferred in map(type, values):
            tagged_values(bag)
        previous = None
        for tag, value in zip(shape_of(bag).tags, values, strict=True):
            sort = type(value)
            is_plain = sort is Bag or sort in LEAVES
            state = None if sort is Opaque else not is_plain and tag.kind.holds_nothing(value)
            field = self._merged.get((seen, tag, state)) or self._merge_tag(seen, tag, state, previous)
            previous = tag
            if sort is Bag:
                self._merge_struct(value)
            elif is_plain or state is not False:
                continue
            elif not isinstance(value, bytearray):
                self._merge_inside(tag.kind, value)
            elif not field.is_ever_plain:
                self._merge_nested(field, Node(tag.kind, value), bag)

    def _merge_tag(self, seen: SeenClass, tag: Tag, is_empty: bool | None, previous: Tag | None) -> SeenField:
        """`is_empty` is None for an opaque value."""
        type_name = None if is_empty is None else _as_unsettled(tag.type) if is_empty else tag.type
        if not (field := seen.fields.get(key := tag.name.lower())):
            field = SeenField(tag.name, type_name, tag.fields.guid)
            # After the property before it, so that the fields come out in the engine's order.
            entries = list(seen.fields.items())
            entries.insert(list(seen.fields).index(previous.name.lower()) + 1 if previous else 0, (key, field))
            seen.fields = dict(entries)
        elif (unified := _unify(field.type, type_name)) != field.type:
            field.type = unified
            self._merged.clear()
        field.slots, field.is_ever_bool = max(field.slots, tag.slot + 1), field.is_ever_bool or tag.is_bool
        self._note_structs(tag.type)
        self._merged[seen, tag, is_empty] = field
        return field

    def _merge_nested(self, field: SeenField, node: Node, owner: Bag) -> None:
        may_hold_tags = may_be_nested(node.value) or has_users_layout(node.kind.site)
        found = self._budget.embedded(node.kind, node.value, f".{field.name}") if may_hold_tags else None
        if not found or not isinstance((inside := found[1]).kind, TaggedStruct) or not isinstance(inside.value, Bag):
            field.is_ever_plain = True
        elif source := class_source(owner):
            field.class_from = source.name
            self._add_object(class_beside(owner), inside.value)
        else:
            field.nested = field.nested or SeenClass(inside.site.label)
            self._merge(field.nested, inside.value)

    def _merge_struct(self, bag: Bag) -> None:
        label = shape_of(bag).layout.label
        self._merge(self.structs.get(label) or self.structs.setdefault(label, SeenClass(label)), bag)

    def _merge_inside(self, kind: Kind[Any], value: Any) -> None:
        if type(value) is Bag or (type(value) not in LEAVES and isinstance(value, Bag)):
            self._merge_struct(value)
        elif type(kind) is MapKind and type(value) is Map:
            for key, item in zip(*stored_parts(value)[:2], strict=True) if kind.holds_tags else ():
                self._merge_inside(kind.key, key)
                self._merge_inside(kind.value, item)
        elif kind.holds_tags and stated_type(kind).name in CONTAINERS and type(value) is not Opaque:
            for _, part, item in kind.children(value) or ():
                self._merge_inside(part, item)

    def _note_structs(self, type_name: TypeName) -> None:
        for param in type_name.params if type_name.name in CONTAINERS else ():
            self._note_structs(param)
        if label := struct_label(type_name):
            seen, named = self.structs.setdefault(label, SeenClass(label)), type_name.param(0)
            if named.name and (named.params or not seen.path):
                path = f"{named.param(0).name or ENGINE_PACKAGES.get(named.name, UNKNOWN_PACKAGE)}.{named.name}"
                if seen.path not in (None, path):
                    self._merged.clear()
                seen.path = path
            if len(type_name.params) > 1 and not seen.guid:
                seen.guid = _guid(type_name.param(1).name)


def struct_label(type_name: TypeName) -> str:
    """Which inferred struct a type stands for, if any."""
    if type_name.name != "StructProperty" or type_name.reading in NATIVES:
        return ""
    return type_name.reading or ("" if native_for(type_name) else type_name.param(0).name)


def is_known(type_name: TypeName | None) -> bool:
    """Whether a type can be written as an annotation."""
    if type_name is None or type_name.name not in KINDS:
        return False
    if type_name.name in CONTAINERS:
        may_nest = type_name.name == "OptionalProperty" != type_name.param(0).name
        is_nested = not may_nest and any(param.name in CONTAINERS for param in type_name.params)
        is_whole = len(type_name.params) == (2 if type_name.name == "MapProperty" else 1)
        return is_whole and not is_nested and all(map(is_known, type_name.params))
    if type_name.name == "StructProperty":
        return bool(type_name.params) != bool(type_name.reading) and "." not in type_name.param(0).name
    return not (type_name.name == "ByteProperty" and type_name.params and type_name.reading)


def _as_unsettled(type_name: TypeName) -> TypeName:
    """Under a classic tag, the bytes of an empty container may yet turn out to be enum names."""
    return type_name.of(
        *(param.read_as("?") if param == TypeName("ByteProperty") else param for param in type_name.params)
    )


def _unify(one: TypeName | None, other: TypeName | None) -> TypeName | None:
    if one is None or other is None or one.name != other.name:
        return None
    for vague, exact in ((one, other), (other, one)):
        if vague.reading == "?" or (not vague.params and not vague.reading and vague.name != "ByteProperty"):
            return exact
    if one.name in CONTAINERS:
        params = [_unify(*pair) for pair in zip(one.params, other.params, strict=False)]
        return None if None in params else one.of(*filter(None, params))
    if (one.param(0).name, one.reading) != (other.param(0).name, other.reading):
        return None
    return one if one.param(0).params else other


def _guid(text: str) -> Guid | None:
    try:
        return Guid(text)
    except ValueError:
        return None
