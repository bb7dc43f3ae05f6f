"""UObject::LoadConfig: a class's config fields, from the sections that are named after it and its parents."""

from collections.abc import Iterator
from typing import Any

from archives.errors import DecodeError, SchemaError, within
from archives.files import naming
from structops.classes.base import Object
from structops.classes.fields import PropFlag
from structops.classes.heap import identity_of
from structops.classes.schema import Member, Schema
from structops.config.importing import import_element, import_line
from structops.config.layers import Config
from structops.config.syntax import Group, Line
from structops.kinds.arrays import ArrayKind

Slots = dict[int | None, list[Line]]


def load_config(
    target: type[Object] | Object, layers: Config, *, per_object: bool = False, lenient: bool = False
) -> None:
    """Fill the config fields of a class's default object, or of one object. A field with no key keeps its value.

    `per_object` reads the section `[ObjectName ClassName]` last. `lenient` passes over the fields that a struct does
    not declare. After an error, nothing has changed.
    """
    obj, values = object_of(target), {}
    for member, sections in config_members(obj, per_object):
        value = member.kind.copy(getattr(obj, member.field.attribute))
        with within(f"{type(obj).__name__}{member.step}"):
            values[member.field.attribute] = configured(member, value, layers, sections, lenient=lenient)
    vars(obj).update(values)


def object_of(target: type[Object] | Object) -> Object:
    if isinstance(target, Object):
        return target
    if not (isinstance(target, type) and issubclass(target, Object)):
        raise SchemaError("only an Object or its class has config", hint="a struct's text is read by import_text")
    cdo: Object = target.__schema__.cdo
    return cdo


def config_members(obj: Object, per_object: bool) -> Iterator[tuple[Member, list[str]]]:
    """Each config field, with its sections in the order of reading. The last is where it is saved."""
    schema: Schema = obj.__schema__
    for member in schema.members:
        if PropFlag.CONFIG not in member.field.flags:
            continue
        attribute = member.field.attribute
        owners = [one.path for one in schema.lineage[::-1] if any(field.attribute == attribute for field in one.fields)]
        if PropFlag.GLOBAL_CONFIG in member.field.flags:
            yield member, owners[:1]
        else:
            yield member, owners + [f"{identity_of(obj).name} {schema.name}"] * per_object


def configured(member: Member, value: Any, layers: Config, sections: list[str], *, lenient: bool) -> Any:
    """What the sections make of a field's value, which may be changed in place."""
    for section in sections:
        named = (layers._slots(section, name) for name in (member.field.name, *member.field.was))
        if slots := next(filter(None, named), None):
            if isinstance(member.kind, ArrayKind) and not member.field.dim:
                value = _array(member.kind, slots, layers, lenient)
            else:
                value = _single_values(member, value, slots, layers, lenient)
    return value


def _single_values(member: Member, value: Any, slots: Slots, layers: Config, lenient: bool) -> Any:
    dim = member.field.dim
    values = value if dim else [value]
    for line in (lines[-1] for lines in slots.values() if lines):
        slot = line.index or 0
        with naming(layers._files[line]):
            if slot >= (dim or 1):
                raise DecodeError(f"{line.place(len(line.indent))}: there is no slot {slot}")
            values[slot] = import_line(member.site.declared, line, values[slot], lenient=lenient)
    return values if dim else values[0]


def _array(kind: ArrayKind, slots: Slots, layers: Config, lenient: bool) -> Any:
    items: list[Any] = []
    lines = slots.get(None, [])
    for line in lines:
        with naming(layers._files[line]):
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
        with naming(layers._files[slots[slot][-1]]):
            import_element(kind, items, slots[slot][-1], lenient=lenient)
    return kind.check(items)
