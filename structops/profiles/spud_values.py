"""The values of a SPUD object: a table of offsets, one for each field of its class, and then the bytes.

The plugin flattens a struct into fields that share a prefix. Here they are a struct again.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from archives.errors import DecodeError
from archives.memory import Reader
from archives.numbers import U32
from structops.core.bag import Bag, shape_of, tagged_values
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.profiles import untyped
from structops.profiles.fields import BYTE, FLOAT, GUID, INT, INT64, NAME, STRING, UINT16, UINT32, UINT64, Fields

_COMPONENT, _RECORD, _ARRAY = 40, 64, 0x1000
_NUMBERS = (BYTE, UINT16, UINT32, UINT64, "Int8Property", "Int16Property", INT, INT64, FLOAT, "DoubleProperty")
# The types that each code may stand for. A file need not say how wide its vectors are.
_TYPES: dict[int, Sequence[str]] = {
    **{code: [number] for code, number in enumerate(_NUMBERS)},
    **{
        code: [f"StructProperty({name}3d)", f"StructProperty({name}3f)"]
        for code, name in {20: "Vector", 21: "Rotator", 22: "Transform"}.items()
    },
    **{23: [GUID], 30: [STRING], 31: [NAME], 32: ["TextProperty"]},
}


class Slot(NamedTuple):
    """A field of a class."""

    path: tuple[str, ...]
    # None if the file states no type.
    code: int | None


class Classes(NamedTuple):
    names: list[str]
    slots: dict[str, list[Slot]]


class _Span(NamedTuple):
    slot: Slot
    end: int


def class_of(fields: Fields, classes: Classes) -> list[Slot]:
    """A class's index, as its path. -1 stands for none."""

    def load() -> str:
        if not -1 <= (index := fields.ar.i32()) < len(classes.names):
            raise fields.error(f"there is no class {index}")
        return classes.names[index] if index >= 0 else ""

    path = fields.keep("Class", STRING, load)
    if not fields.loading:
        if path and path not in classes.names:
            raise fields.error(f"{path} is not among Meta.ClassNames")
        fields.ar.i32(classes.names.index(path) if path else -1)
    return classes.slots.get(path, [])


def values(fields: Fields, slots: Sequence[Slot], classes: Classes) -> None:
    ar, positions = fields.ar, {slot.path: index for index, slot in enumerate(slots)}
    if fields.loading:
        offsets = ar.array((), ar.u32, 0)
        if len(offsets) > len(slots) or len(positions) < len(slots):
            raise fields.error(f"there are {len(offsets)} values, and the class has {len(positions)} fields")
        with fields.sized(), ar.nested():
            _load(fields, _spans(fields, offsets, slots), 0, positions, classes)
        return
    fields.take_all()
    given = list(_flattened(fields, fields.bag, (), positions))
    table = ar.tell() + 4
    ar.array([0] * max((index + 1 for index, _, _ in given), default=0), ar.u32, 0)
    with fields.sized():
        base = ar.tell()
        for index, kind, value in given:
            fields.patch(table + U32.size * index, U32, ar.tell() - base)
            _save(fields, slots[index], kind, value, classes)


def _spans(fields: Fields, offsets: list[int], slots: Sequence[Slot]) -> list[_Span]:
    """In the order of their bytes. A field that an object lacks, such as one of a null subobject, has offset zero."""
    starts = sorted((offset, index) for index, offset in enumerate(offsets) if offset or not index)
    if starts and (starts[0][0] or max(index for _, index in starts) + 1 != len(offsets)):
        raise fields.error("the offsets are not as the plugin writes them")
    ends = [fields.ar.pos + offset for offset, _ in starts[1:]] + [fields.ar.end]
    return [_Span(slots[index], end) for (_, index), end in zip(starts, ends, strict=False)]


def _load(fields: Fields, spans: list[_Span], depth: int, paths: dict[tuple[str, ...], int], classes: Classes) -> None:
    def struct_of(span: _Span) -> tuple[str, ...]:
        return span.slot.path[: depth + 1] if len(span.slot.path) > depth + 1 else ()

    for path, group in itertools.groupby(spans, struct_of):
        if path:
            # A subobject is a field itself, which holds its class, and also the prefix of its own fields.
            name = path[-1] + "/" * (path in paths)
            with fields.ar.nested():
                _load(fields.struct(name, f"{path[-1]}.fields"), list(group), depth + 1, paths, classes)
            continue
        for slot, end in group:
            with fields.up_to(end):
                _load_value(fields, slot.path[-1], slot.code, classes)


def _load_value(fields: Fields, name: str, code: int | None, classes: Classes) -> None:
    ar = fields.ar
    if code == _COMPONENT:
        fields.attempt(name, lambda inner: _component(inner, classes), "Component")
    elif code is None:
        untyped.load_first_fit(fields, name, untyped.likely_types(name, ar.data[ar.pos : ar.end]))
    elif code & ~_ARRAY == _RECORD:
        untyped.load_first_fit(fields, name, untyped.likely_containers(name, ar.data[ar.pos : ar.end]))
    elif not code & _ARRAY:
        untyped.load_first_fit(fields, name, _TYPES.get(code, ()))
    else:
        for element in _TYPES.get(code & ~_ARRAY, ()):
            kind: Any = fields.kind(name, f"ArrayProperty({element})")
            if (items := _elements(kind.element, fields.ahead())) is not None:
                ar.pos = ar.end
                fields.put(name, kind, kind.check(items))
                return
        untyped.load_first_fit(fields, name, ())


def _elements(kind: Kind[Any], ar: Reader) -> list[Any] | None:
    try:
        items = kind.read_many(ar, ar.u16())
    except DecodeError:
        return None
    return None if ar.remaining else items


def _component(fields: Fields, classes: Classes) -> None:
    slots = class_of(fields, classes)
    if fields.present("Properties", lambda ar: ar.remaining):
        values(fields.struct("Properties"), slots, classes)


def _flattened(
    fields: Fields, bag: Bag, prefix: tuple[str, ...], positions: dict[tuple[str, ...], int]
) -> Iterator[tuple[int, Kind[Any], Any]]:
    for tag, value in tagged_values(bag):
        if (path := (*prefix, tag.name)) in positions:
            yield positions[path], tag.kind, value
        elif isinstance(value, Bag):
            yield from _flattened(fields, value, (*prefix, tag.name.removesuffix("/")), positions)
        else:
            raise fields.error(f"the class's definition in Meta has no field {'/'.join(path)}")


def _save(fields: Fields, slot: Slot, kind: Kind[Any], value: Any, classes: Classes) -> None:
    name, code = ".".join(slot.path), slot.code
    if type(value) is Opaque or code is None or code & ~_ARRAY == _RECORD:
        fields.write(name, kind, value)
    elif code == _COMPONENT and isinstance(value, Bag):
        Fields.run(lambda inner: _component(inner, classes), fields.ar, shape_of(value).layout, value)
    else:
        element = kind.parts[0] if code & _ARRAY and kind.parts else kind
        types = _TYPES.get(code & ~_ARRAY, ())
        if str(element.type) not in types or bool(code & _ARRAY) != (kind.type.name == "ArrayProperty"):
            raise fields.error(f"{name} has the type {kind.type}, which is not the one in the class's definition")
        if code & _ARRAY:
            fields.ar.u16(len(value))
        for item in value if code & _ARRAY else [value]:
            fields.write(name, element, item)
