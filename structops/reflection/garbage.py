"""The mark phase of garbage collection. It keeps a stack of its own, so no chain is too long for it."""

from collections.abc import Container, Iterable
from typing import Any

from structops.core.kind import Kind
from structops.reflection.copying import mapped
from structops.reflection.fields import NO_DEFAULT
from structops.reflection.schema import Schema

# An object, and the attribute of one of its fields.
_Holder = tuple[Any, str]


class ReferenceCollector:
    """FReferenceCollector: what a struct tells about the references that reflection cannot see."""

    def __init__(self) -> None:
        self._seen: dict[int, Any] = {}
        self._pending: list[tuple[Kind[Any] | None, Any, _Holder | None]] = []
        # The objects that are to go whatever refers to them, by their ids, and the fields that do.
        self._doomed: Container[int] = ()
        self._dangling: dict[tuple[int, str], _Holder] = {}
        self._holder: _Holder | None = None

    def add(self, *values: object) -> None:
        """Keep these objects, or whatever these structs refer to. None is ignored."""
        for value in values:
            if id(value) in self._doomed:
                if self._holder:
                    self._dangling[id(self._holder[0]), self._holder[1]] = self._holder
            elif hasattr(value, "__schema__") and id(value) not in self._seen:
                self._seen[id(value)] = value
                self._pending.append((None, value, self._holder))

    def _drain(self) -> None:
        while self._pending:
            kind, value, self._holder = self._pending.pop()
            if kind is None:
                self._look_inside(value)
            elif hasattr(value, "__schema__"):
                self.add(value)
            else:
                children = kind.children(value) or ()
                self._pending += [(inner, item, self._holder) for _, inner, item in children if inner.holds_objects]

    def _look_inside(self, instance: Any) -> None:
        schema = instance.__schema__
        if schema.is_object:
            self._holder, identity = None, instance.__identity__
            identity.archetype = None if id(identity.archetype) in self._doomed else identity.archetype
            self.add(identity.outer, identity.archetype)
        for field, kind, _ in schema.members:
            if kind.holds_objects:
                holder = (instance, field.attribute) if schema.is_object else self._holder
                self._pending.append((kind, getattr(instance, field.attribute), holder))
        if "add_struct_referenced_objects" in schema.hooks:
            schema.hooks.call("add_struct_referenced_objects", instance, self)


def reachable(roots: Iterable[object], schemas: Iterable[Schema], doomed: Container[int] = ()) -> dict[int, Any]:
    """The objects and structs that `roots` and the defaults of `schemas` lead to, by their ids.

    References to the `doomed` are not followed, but set to None: the engine's garbage elimination.
    """
    collector = ReferenceCollector()
    collector._doomed = doomed
    collector.add(*roots)
    for schema in schemas:
        collector.add(schema.cdo_if_built)
        # A class whose annotations cannot be read yet has no defaults to look into.
        for field, kind, _ in schema.members if "fields" in vars(schema) and schema.cdo_if_built is None else ():
            if kind.holds_objects and field.default is not NO_DEFAULT:
                collector._pending.append((kind, field.default, None))
    collector._drain()
    for holder, attribute in collector._dangling.values():
        setattr(holder, attribute, mapped(getattr(holder, attribute), lambda one: None if id(one) in doomed else one))
    return collector._seen


def release_references(obj: Any) -> None:
    """Zero whatever in a destroyed object could keep another one in memory."""
    schema, values = obj.__schema__, vars(obj)
    kept = {field.attribute: values[field.attribute] for field, kind, _ in schema.members if not kind.holds_objects}
    values.clear()
    values.update({field.attribute: kind.zero() for field, kind, _ in schema.members}, **kept)
