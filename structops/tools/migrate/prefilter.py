"""Telling quickly that a loaded value holds only what its fields took, so that a walk which makes paths can skip it."""

from collections.abc import Callable
from typing import Any

from structops.classes.nested import NestedKind
from structops.classes.struct_kind import DeclaredStructKind
from structops.core.bag import Bag
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.delta.loaded_tags import LoadedTags
from structops.kinds.arrays import ListKind
from structops.kinds.optional import OptionalKind
from structops.reflection.kinds.dict_and_set import DictKind, OrderedSetKind
from structops.reflection.kinds.raw import OpaqueKind
from structops.reflection.schema import BoundField

Test = Callable[[Any], bool]


class Prefilter:
    """A value is clean if no instance in it has kept a tag. Whatever it cannot see into is not."""

    def __init__(self) -> None:
        self._by_kind: dict[Kind[Any], Test | None] = {}
        # For each class, the tests of those fields that need one: by attribute, and of the instance as a whole.
        self._by_class: dict[type, tuple[list[tuple[str, Test]], list[Test]]] = {}
        # For the next walk. Each value is held so that no other can get its id.
        self._passed: dict[tuple[Kind[Any], int], Any] = {}

    def is_clean(self, node: Node) -> bool:
        test, value = self._test_for(node.kind), node.value
        if test is None or (node.kind, id(value)) in self._passed:
            return True
        if is_clean := test(value):
            self._passed[node.kind, id(value)] = value
        return is_clean

    def field_test(self, member: BoundField) -> Test | None:
        return self._test_for(member.kind)

    def holder_test(self, member: BoundField) -> Test | None:
        """For a field whose test needs the instance. It stands in for `field_test`."""
        return None

    def nesting_is_clean(self, instance: Any) -> bool:
        return True

    def _test_for(self, kind: Kind[Any]) -> Test | None:
        if kind not in self._by_kind:
            self._by_kind[kind] = self._new_test(kind)
        return self._by_kind[kind]

    def _new_test(self, kind: Kind[Any]) -> Test | None:
        if isinstance(kind, DeclaredStructKind | NestedKind):
            return self._instance_is_clean
        if isinstance(kind, OptionalKind):
            inner = self._test_for(kind.inner)
            return inner and (lambda value: value is None or inner(value))
        if not kind.holds_tags:
            is_builtin = type(kind).__module__.startswith("structops.") and not isinstance(kind, OpaqueKind)
            return None if is_builtin else lambda value: not isinstance(value, Opaque | Bag)
        if isinstance(kind, DictKind):
            keys, values = _of_each(self._test_for(kind.key)), _of_each(self._test_for(kind.value))
            return lambda value: isinstance(value, dict) and (not value or (keys(value) and values(value.values())))
        if isinstance(kind, ListKind | OrderedSetKind):
            elements = _of_each(self._test_for(kind.element))
            return lambda value: isinstance(value, list | set) and elements(value)
        return lambda value: value is None

    def _instance_is_clean(self, value: Any) -> bool:
        if (tests := self._by_class.get(type(value))) is None:
            if not hasattr(type(value), "__schema__"):
                return value is None
            tests = self._by_class[type(value)] = self._tests_of(value.__schema__.members)
        if (loaded := value.__loaded__) is not None:
            if loaded.present is None and None in [tag.bound_as for tag in loaded.tags]:
                return False
            if type(loaded) is not LoadedTags and not self.nesting_is_clean(value):
                return False
        for attribute, test in tests[0]:
            if not test(getattr(value, attribute)):
                return False
        return not tests[1] or all(test(value) for test in tests[1])

    def _tests_of(self, members: list[BoundField]) -> tuple[list[tuple[str, Test]], list[Test]]:
        of_fields, of_holder = [], []
        for member in members:
            if test := self.holder_test(member):
                of_holder.append(test)
            elif test := self.field_test(member):
                of_fields.append((member.field.attribute, test))
        return of_fields, of_holder


def _of_each(test: Test | None) -> Test:
    return (lambda values: all(map(test, values))) if test else lambda values: True
