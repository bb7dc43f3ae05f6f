"""Finding where two values differ, without trusting any hook of the structs that are being tested."""

import functools
import math
from collections.abc import Iterator, Sized
from typing import Any, NamedTuple

from archives.errors import Error
from structops.classes.struct_kind import DeclaredStructKind
from structops.core.frozen import is_frozen
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.port_flags import PortFlags
from structops.kinds.arrays import ListKind
from structops.kinds.optional import OptionalKind
from structops.reflection.fields import PropFlag
from structops.reflection.kinds.dict_and_set import DictKind, OrderedSetKind
from structops.reflection.kinds.raw import StaticArrayKind
from structops.reflection.kinds.references import ReferenceKind
from structops.reflection.schema import BoundField
from structops.traits.hooks import has_hook

_SIX_DECIMALS = 1e-6
# A container with more elements than this is long.
LONG = 40


class Mismatch(NamedTuple):
    steps: str
    expected: Any
    got: Any


class RoundTripComparer(NamedTuple):
    # Fields with these flags are not expected to survive.
    skipped: PropFlag = PropFlag.NONE
    flags: PortFlags = PortFlags.CASE_SENSITIVE
    # Under a struct's own text form, six decimals are as much as can be asked.
    in_text: bool = False
    rounded: bool = False
    # Only what is replicated, and neither quantized nor left to a hook, is expected to survive.
    on_the_wire: bool = False
    references: bool = True
    # A long container may be judged by a sample of its elements.
    is_brief: bool = False

    def difference(self, kind: Kind[Any], a: Any, b: Any, steps: str = "") -> Mismatch | None:
        if not self.references and isinstance(kind, ReferenceKind):
            return None
        if a is None or b is None:
            return None if a is b or kind.identical(a, b, self.flags) else Mismatch(steps, a, b)
        kind = without_optional(kind)
        if self.on_the_wire and _is_lossy(kind):
            return None
        if isinstance(kind, DeclaredStructKind):
            return self._of_structs(kind, a, b, steps)
        if self.is_brief and isinstance(a, list | dict | set) and isinstance(b, Sized):
            if len(a) != len(b):
                return Mismatch(steps, a, b)
            a, b = thinned(kind, a, b)
        if not kind.holds_tags and any(
            kind.identical(a, b, self.flags | exact) for exact in (PortFlags.NONE, PortFlags.EXACT)
        ):
            return None
        whole = Mismatch(steps, a, b)
        if isinstance(a, float):
            return None if self.rounded and math.isclose(a, b, rel_tol=1e-7, abs_tol=_SIX_DECIMALS) else whole
        ours, theirs = (ordered_parts(kind, value) for value in (a, b))
        if not ours or not theirs or [part[0] for part in ours] != [part[0] for part in theirs]:
            return None if not ours and not theirs and kind.identical(a, b, self.flags) else whole
        pairs = zip(ours, theirs, strict=True)
        return _first(self.difference(inner, one, other, steps + step) for (step, inner, one), (_, _, other) in pairs)

    def _of_member(self, member: BoundField, a: Any, b: Any, steps: str) -> Mismatch | None:
        attribute = member.field.attribute
        try:
            return self.difference(member.kind, getattr(a, attribute), getattr(b, attribute), steps + member.step)
        except Error as error:  # A hook has loaded what the field cannot hold.
            raise error.within(member.step) from None

    def _of_structs(self, kind: DeclaredStructKind, a: Any, b: Any, steps: str) -> Mismatch | None:
        if type(a) is not type(b):
            return Mismatch(steps, a, b)
        inner = self._replace(rounded=True) if self.in_text and "export_text_item" in kind.hooks else self
        members = [member for member in kind.binding.members if not member.field.flags & self.skipped]
        members = kind.net_members if self.on_the_wire else members
        found = _first(inner._of_member(member, a, b, steps) for member in members)  # noqa: SLF001
        # Only the struct itself can say whether what reflection cannot see has survived.
        schema = kind.schema
        if (
            found
            or self.in_text
            or self.on_the_wire
            or not schema.unreflected
            or len(members) < len(kind.binding.members)
        ):
            return found
        comparable = schema.identical(a, schema.copy_fields(a), PortFlags.NONE)
        if comparable and schema.same_fields(a, b, PortFlags.NONE) and not schema.identical(a, b, PortFlags.NONE):
            name = next((name for name in schema.unreflected if getattr(a, name) != getattr(b, name)), None)
            return Mismatch(f"{steps}.{name}", getattr(a, name), getattr(b, name)) if name else Mismatch(steps, a, b)
        return None


def without_optional(kind: Kind[Any]) -> Kind[Any]:
    return kind.inner if isinstance(kind, OptionalKind) else kind


def is_built_in(kind: Kind[Any]) -> bool:
    cls = kind.schema.cls if isinstance(kind, DeclaredStructKind) else type(kind)
    return bool(cls.__module__.startswith("structops."))


def has_own_code(kind: Kind[Any]) -> bool:
    """Whether a user's code decides what becomes of this kind's values: a struct's hook, or a whole kind."""
    return not is_built_in(kind) and (not isinstance(kind, DeclaredStructKind) or bool(kind.schema.traits))


@functools.lru_cache(maxsize=256)
def kinds_in(kind: Kind[Any]) -> list[Kind[Any]]:
    """A kind, and those that its values can hold at any depth."""
    found, schemas = [kind], set()
    for one in found:
        if not isinstance(one, DeclaredStructKind):
            found += one.parts
        elif one.schema not in schemas:
            schemas.add(one.schema)
            found += [member.kind for member in one.binding.members]
    return found


def is_plain(kind: Kind[Any]) -> bool:
    """Whether no declared struct, and so no hook, can be inside."""
    return not any(one.holds_tags or isinstance(one, DeclaredStructKind) for one in kinds_in(kind))


def thinned(kind: Kind[Any], a: Any, b: Any) -> tuple[Any, Any]:
    """Two containers of one length, or if they are long, no more of them than a quick comparison needs."""
    if len(a) <= LONG or isinstance(kind, StaticArrayKind):
        return a, b
    if is_plain(kind):
        if a == b:
            return kind.zero(), kind.zero()
    elif isinstance(kind, DictKind) and a.keys() == b.keys():
        keys = [*list(a)[:3], *list(a)[-3:]]
        return {key: a[key] for key in keys}, {key: b[key] for key in keys}
    elif isinstance(kind, ListKind) and not any(
        RoundTripComparer().difference(kind.element, a[at], b[at]) for at in (0, 1, len(a) // 2, -2, -1)
    ):
        return [], []
    return a, b


def show(value: Any) -> str:
    """A value for a message, which gives a long one's length."""
    if isinstance(value, str | bytes | bytearray) and len(value) > 20:
        return f"{value[:8]!r}... ({len(value)} {'characters' if isinstance(value, str) else 'bytes'})"
    return f"{len(value)} elements" if isinstance(value, list | dict | set) and len(value) > 6 else repr(value)


def _is_lossy(kind: Kind[Any]) -> bool:
    """Keys that lose anything may come to be equal, so that nothing can be said of their container."""
    if isinstance(kind, DictKind | OrderedSetKind):
        key = kind.parts[0]
        if isinstance(key, DeclaredStructKind):
            members = [member for schema in key.schema.reach for member in schema.members]
            return _is_lossy(key) or any(
                PropFlag.NOT_REPLICATED in one.field.flags or _is_lossy_alone(one.kind) for one in members
            )
        return _is_lossy(key)
    return _is_lossy_alone(kind)


def _is_lossy_alone(kind: Kind[Any]) -> bool:
    return kind.is_quantized or has_hook(kind, "net_serialize")


def _first(differences: Iterator[Mismatch | None]) -> Mismatch | None:
    return next(filter(None, differences), None)


def ordered_parts(kind: Kind[Any], value: Any) -> list[tuple[str, Kind[Any], Any]]:
    """What is inside a value, in an order that does not depend on how it was loaded."""
    if isinstance(kind, DictKind):
        value = dict(sorted(value.items(), key=lambda entry: _sort_key(kind.key, entry[0])))
    elif isinstance(kind, OrderedSetKind):
        value = sorted(value, key=lambda element: _sort_key(kind.element, element))
    return list(kind.children(value) or ())


def _sort_key(kind: Kind[Any], key: Any) -> str:
    leaves = (node.kind.own(node.value) for node in Node(kind, key).walk() if node.children() is None)
    return repr([leaf + 0 if isinstance(leaf, float) else "" if leaf == "None" else leaf for leaf in leaves])


def shared_part(kind: Kind[Any], original: Any, copied: Any) -> str | None:
    """The path of something changeable that a copy shares with its original."""
    theirs = {id(node.value) for node in Node(kind, copied).walk()}
    for node in reversed(list(Node(kind, original).walk())):
        value = node.value
        frozen = value.__schema__.frozen if hasattr(value, "__schema__") else is_frozen(value)
        changeable = isinstance(value, list | dict | set | bytearray) or (node.children() is not None and not frozen)
        if changeable and id(value) in theirs and not isinstance(node.kind, ReferenceKind):
            return str(node.steps)
    return None
