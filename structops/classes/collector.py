"""The mark phase of garbage collection. It keeps a stack of its own, so no chain is too long for it."""

from collections.abc import Iterable
from typing import Any

from structops.classes.fields import NO_DEFAULT
from structops.classes.schema import Schema
from structops.core.kind import Kind


class ReferenceCollector:
    """FReferenceCollector: what a struct tells about the references that reflection cannot see."""

    def __init__(self) -> None:
        self._seen: dict[int, Any] = {}
        self._pending: list[tuple[Kind[Any] | None, Any]] = []

    def add(self, *values: object) -> None:
        """Keep these objects, or whatever these structs refer to. None is ignored."""
        for value in values:
            if hasattr(value, "__schema__") and id(value) not in self._seen:
                self._seen[id(value)] = value
                self._pending.append((None, value))

    def _drain(self) -> None:
        while self._pending:
            kind, value = self._pending.pop()
            if kind is None:
                self._look_inside(value)
            elif hasattr(value, "__schema__"):
                self.add(value)
            else:
                self._pending += [(inner, item) for _, inner, item in kind.children(value) or () if inner.holds_objects]

    def _look_inside(self, instance: Any) -> None:
        schema = instance.__schema__
        if schema.is_object:
            self.add(instance.__identity__.outer, instance.__identity__.archetype)
        for field, kind, _ in schema.members:
            if kind.holds_objects:
                self._pending.append((kind, getattr(instance, field.attribute)))
        if "add_struct_referenced_objects" in schema.hooks:
            schema.hooks.call("add_struct_referenced_objects", instance, self)


def reachable(roots: Iterable[object], schemas: Iterable[Schema]) -> dict[int, Any]:
    """The objects and structs that `roots` and the defaults of `schemas` lead to, by their ids."""
    collector = ReferenceCollector()
    collector.add(*roots)
    for schema in schemas:
        collector.add(schema.cdo_if_built)
        # A class whose annotations cannot be read yet has no defaults to look into.
        for field, kind, _ in schema.members if "fields" in vars(schema) and schema.cdo_if_built is None else ():
            if kind.holds_objects and field.default is not NO_DEFAULT:
                collector._pending.append((kind, field.default))
    collector._drain()
    return collector._seen


def release_references(obj: Any) -> None:
    """Zero whatever in a destroyed object could keep another one in memory."""
    schema, values = obj.__schema__, vars(obj)
    kept = {field.attribute: values[field.attribute] for field, kind, _ in schema.members if not kind.holds_objects}
    values.clear()
    values.update({field.attribute: kind.zero() for field, kind, _ in schema.members}, **kept)
