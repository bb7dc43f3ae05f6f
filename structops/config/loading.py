"""UObject::LoadConfig: a class's config fields, from the sections that are named after it and its parents."""

from collections.abc import Iterator
from typing import Any

from archives.errors import DecodeError, SchemaError, within
from archives.io.files import naming
from structops.classes.base import Object
from structops.config.layers import Config, LayerStack, Slots, stack_of
from structops.kinds.arrays import ArrayKind
from structops.kinds.maps import MapKind
from structops.kinds.sets import SetKind
from structops.reflection.fields import PropFlag
from structops.reflection.heap import identity_of
from structops.reflection.schema import BoundField, Schema
from structops.textfiles.syntax import Group
from structops.textfiles.typed_cells import has_specifier, is_opaque
from structops.textfiles.typed_import import import_element, import_entries, import_line, opaque_fields, warn_of_opaque


def load_config(
    target: type[Object] | Object, layers: Config, *, per_object: bool | None = None, lenient: bool = False
) -> None:
    """Fill the config fields of a class's default object, or of one object. A field with no key keeps its value.

    `per_object` reads the section `[ObjectName ClassName]` last, as is the default for an object of a PerObjectConfig
    class. `lenient` passes over the fields that a struct does not declare. An opaque field is passed over with a
    warning. After an error, nothing has changed.
    """
    obj, stack, values = object_of(target), stack_of(layers), {}
    for member, sections in config_members(obj, per_object):
        _report_opaque(member, stack, sections)
        if is_opaque(member.kind):
            continue
        value = member.kind.copy(getattr(obj, member.field.attribute))
        with within(f"{type(obj).__name__}{member.step}"):
            values[member.field.attribute] = configured(member, value, stack, sections, lenient=lenient)
    vars(obj).update(values)


def object_of(target: type[Object] | Object) -> Object:
    if isinstance(target, Object):
        return target
    if not (isinstance(target, type) and issubclass(target, Object)):
        raise SchemaError("only an Object or its class has config", hint="a struct's text is read by import_text")
    cdo: Object = target.__schema__.cdo
    return cdo


def is_specified(schema: Schema, word: str) -> bool:
    """The specifiers that concern config pass on to subclasses."""
    return any(has_specifier(one.metadata, word) for one in schema.lineage)


def config_members(obj: Object, per_object: bool | None) -> Iterator[tuple[BoundField, list[str]]]:
    """Each config field, with its sections in the order of reading. The last is where it is saved."""
    schema: Schema = obj.__schema__
    if per_object is None:
        per_object = obj is not schema.cdo and is_specified(schema, "PerObjectConfig")
    for member in schema.members:
        if PropFlag.CONFIG not in member.field.flags:
            continue
        attribute = member.field.attribute
        owners = [one.path for one in schema.lineage[::-1] if any(field.attribute == attribute for field in one.fields)]
        if PropFlag.GLOBAL_CONFIG in member.field.flags:
            yield member, owners[:1]
        else:
            yield member, owners + [f"{identity_of(obj).name} {schema.name}"] * per_object


def configured(member: BoundField, value: Any, layers: LayerStack, sections: list[str], *, lenient: bool) -> Any:
    """What the sections make of a field's value, which may be changed in place."""
    for slots in _given(member, layers, sections):
        if member.field.dim or not isinstance(member.kind, ArrayKind | MapKind | SetKind):
            value = _single_values(member, value, slots, layers, lenient)
        elif isinstance(member.kind, ArrayKind):
            value = _array(member.kind, slots, layers, lenient)
        else:
            value = _entries(member.kind, slots, layers, lenient)
    return value


def _given(member: BoundField, layers: LayerStack, sections: list[str]) -> Iterator[Slots]:
    for section in sections:
        named = (layers.slots(section, name) for name in (member.field.name, *member.field.was))
        if slots := next(filter(None, named), None):
            yield slots


def _report_opaque(member: BoundField, layers: LayerStack, sections: list[str]) -> None:
    """Once for each field, however many lines it has."""
    kind, seen = member.site.declared, set[str]()
    kinds = [kind, kind.element] if isinstance(kind, ArrayKind | SetKind) else [kind]
    for line in (line for slots in _given(member, layers, sections) for lines in slots.values() for line in lines):
        found = [member.field.name] if is_opaque(kind) else [name for one in kinds for name in opaque_fields(one, line)]
        warn_of_opaque(line, [name for name in found if name not in seen], layers.files[line])
        seen.update(found)


def _entries(kind: MapKind | SetKind, slots: Slots, layers: LayerStack, lenient: bool) -> Any:
    entries: dict[Any, Any] = {}
    for line in (line for lines in slots.values() for line in lines):
        with naming(layers.files[line]):
            if line.index:
                raise DecodeError(f"{line.place()}: there is no slot {line.index}")
            found = import_entries(kind, line, lenient=lenient)
            entries.update(found.items() if isinstance(kind, MapKind) else dict.fromkeys(found))
    return kind.check(entries if isinstance(kind, MapKind) else list(entries))


def _single_values(member: BoundField, value: Any, slots: Slots, layers: LayerStack, lenient: bool) -> Any:
    dim = member.field.dim
    values = value if dim else [value]
    for line in (lines[-1] for lines in slots.values() if lines):
        slot = line.index or 0
        with naming(layers.files[line]):
            if slot >= (dim or 1):
                raise DecodeError(f"{line.place()}: there is no slot {slot}")
            values[slot] = import_line(member.site.declared, line, values[slot], lenient=lenient)
    return values if dim else values[0]


def _array(kind: ArrayKind, slots: Slots, layers: LayerStack, lenient: bool) -> Any:
    items: list[Any] = []
    lines = slots.get(None, [])
    for line in lines:
        with naming(layers.files[line]):
            if len(lines) == 1 and line.value == "":
                break
            try:
                items.append(import_line(kind.element, line, None, lenient=lenient))
            except DecodeError:
                # People also write the whole array on one line, as it would be inside a struct.
                if len(lines) > 1 or not isinstance(line.value, Group) or line.value.is_struct:
                    raise
                items = list(import_line(kind, line, None, lenient=lenient))
    for slot in sorted(slot for slot, held in slots.items() if slot is not None and held):
        with naming(layers.files[slots[slot][-1]]):
            import_element(kind, items, slots[slot][-1], lenient=lenient)
    return kind.check(items)
