"""When two types or values count as the same in a diff, and when two values can be compared part by part."""

from typing import Any

from archives.errors import Error
from structops.core.bag import Bag, shape_of, stored_values
from structops.core.catalog import StructInfo
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.record import Record
from structops.core.tags.guessing import Deferred
from structops.core.tags.lazy import UnreadBag, unread_span
from structops.core.type_name import TypeName
from structops.engine.instanced import InstancedStruct
from structops.kinds.arrays import ByteArrayKind
from structops.kinds.containers import ContainerKind
from structops.kinds.embedded import Embedded
from structops.kinds.variants import Selector
from structops.tools.walk import SINGLE, class_of, hashable, holds_only_numbers, plain

_Span = tuple[bytes, int, int]


def same_type(old: TypeName, new: TypeName) -> bool:
    """As far as both state it: a classic tag leaves out packages, and the structs in maps."""
    return old.name == new.name and all(map(same_type, old.params, new.params))


def same_reading(old: Node, new: Node) -> bool:
    """Whether the same stated type has turned out to hold the same sort of value, as empty containers do not show."""
    return _reading(old.kind) == _reading(new.kind)


def _reading(kind: Kind[Any]) -> object:
    if isinstance(kind, ContainerKind):
        return isinstance(kind, ByteArrayKind), *map(_reading, kind.parts)
    return type(kind), kind.code, getattr(kind, "record", None)


def are_equal(old: Node, new: Node, *, at_a_glance: bool = False) -> bool:
    """A NaN equals one with the same bits, and 0.0 is not -0.0. A glance is quick, and may miss that they are."""
    if at_a_glance:
        if not (holds_only_numbers(*old[:2]) and old.value == new.value):
            return False
        return all(str(a) == str(b) for a, b in zip(old.value, new.value, strict=True) if not a)
    if Opaque not in (type(old.value), type(new.value)) and all(kind.holds_nothing(it) for kind, it, _ in (old, new)):
        return True
    a, b = old.value, new.value
    has_other_header = isinstance(a, InstancedStruct) and isinstance(b, InstancedStruct) and a.header != b.header
    if (type(a) is Opaque) != (type(b) is Opaque) or has_other_header:
        return False
    return hashable(plain(*old[:2])) == hashable(plain(*new[:2])) and class_of(*old[:2]) == class_of(*new[:2])


def are_plainly_equal(old: Bag, i: int, new: Bag, j: int) -> bool:
    """For a property of each, without decoding what has been put off."""
    a, b = stored_values(old)[i], stored_values(new)[j]
    if type(a) is not type(b) or shape_of(old).tags[i].fields.type != shape_of(new).tags[j].fields.type:
        return False
    if type(a) is Deferred:
        is_untouched = a.loaded is None and b.loaded is None
        return is_untouched and _mean_the_same(shape_of(old).layout, a.span, shape_of(new).layout, b.span)
    return type(a) in SINGLE and a == b and (type(a) is not float or a != 0)


def are_equal_unread(old: object, new: object) -> bool:
    if type(old) is not UnreadBag or type(new) is not UnreadBag:
        return False
    (ours, *a), (theirs, *b) = unread_span(old), unread_span(new)
    return _mean_the_same(ours.layout, (ours.data, a[0], a[1]), theirs.layout, (theirs.data, b[0], b[1]))


def _mean_the_same(ours: StructInfo, old: _Span, theirs: StructInfo, new: _Span) -> bool:
    """In a package, the same bytes may stand for other names."""
    a, b = ours.catalog.versions, theirs.catalog.versions
    return not a.policies and old[0][old[1] : old[2]] == new[0][new[1] : new[2]] and a.layout == b.layout


def have_same_fields(old: Node, new: Node) -> bool:
    """For values with parts that are no arrays, sets or maps. A date is one value; so is a text with a new history."""
    a, b = old.value, new.value
    if isinstance(a, Record) and isinstance(b, Record):
        if isinstance(a, InstancedStruct) and isinstance(b, InstancedStruct):
            return (a.struct, a.header, a.value is None) == (b.struct, b.header, b.value is None)
        return len(a.__struct_fields__) > 1 and _fields(old) == _fields(new)
    if isinstance(a, Bag | Embedded):
        return isinstance(b, Bag | Embedded)
    return type(a) is type(b) and class_of(*old[:2]) == class_of(*new[:2])


def is_zero(node: Node) -> bool:
    try:
        return are_equal(node, node._replace(value=node.kind.zero()))
    except Error:
        return False


def _fields(record: Node) -> list[object]:
    children = record.kind.children(record.value) or ()
    return [(step, value if isinstance(kind, Selector) else None) for step, kind, value in children]
