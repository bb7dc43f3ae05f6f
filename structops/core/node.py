"""A value together with its kind and its path: finding one by path, editing there, and walking a tree."""

from collections.abc import Callable, Iterator, Mapping, Sized
from typing import Any, NamedTuple

from archives.errors import EncodeError, within
from structops.core.bag import Bag, assigned
from structops.core.editing.sharing import is_shared
from structops.core.frozen import is_frozen
from structops.core.kind import Kind, Maker
from structops.core.opaque import Opaque, Problem
from structops.core.paths import Entry, PathError, Step, position_of, short_name, spell_step
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput, sized_to_json

_Edit = Callable[[Kind[Any], Any, Step], None]


class Node(NamedTuple):
    kind: Kind[Any]
    value: Any
    steps: str = ""

    @property
    def path(self) -> str:
        return self.steps.removeprefix(".")

    def children(self) -> Iterator["Node"] | None:
        """The nodes inside this one, or None if it is a single value."""
        children = None if type(self.value) is Opaque else self.kind.children(self.value)
        return None if children is None else (Node(kind, value, self.steps + step) for step, kind, value in children)

    def embedded(self) -> "Node | None":
        """A decoded copy of what an array of bytes holds, at the same path. Edits go through the array's own node."""
        found = None if type(self.value) is Opaque else self.kind.embedded(self.value)
        return None if found is None else Node(*found, self.steps)

    def walk(self) -> Iterator["Node"]:
        """All the nodes inside this one, the innermost first, and then itself."""
        for child in self.children() or ():
            yield from child.walk()
        yield self

    def to_json(self) -> object:
        """The value as JSON for people and scripts to read."""
        return sized_to_json(self.kind, self.value, JsonOutput(plain=True))

    def problems(self) -> Iterator[Problem]:
        if type(self.value) is Opaque:
            yield Problem(self.path, self.value.offset, len(self.value.data), self.value.reason)
        elif self.kind.holds_tags:
            for child in self.children() or ():
                yield from child.problems()

    def find(self, steps: list[Step]) -> "Node":
        node = self
        for step in steps:
            node = node._child(step)
        return node

    def set(self, steps: list[Step], make: Maker) -> None:
        """Replace the value at a path with the one that `make` gives for its kind."""

        def replace(kind: Kind[Any], value: Any, step: Step) -> None:
            child_kind, old = kind.child(value, step)
            kind.put(value, step, assigned(child_kind, old, make(child_kind)))

        self.edit(steps, replace)

    def add(self, steps: list[Step], make: Maker, type_name: TypeName | None) -> None:
        self.edit(steps, lambda kind, value, step: kind.insert(value, step, make, type_name))

    def remove(self, steps: list[Step]) -> None:
        self.edit(steps, lambda kind, value, step: kind.remove(value, step))

    def remove_all(self, paths: list[list[Step]]) -> None:
        """Remove several values, the later elements first, so that no removal moves what another path means."""
        ranked = {self._rank(steps): steps for steps in paths}
        for rank in sorted(ranked, reverse=True):
            steps = zip(ranked[rank], rank, strict=True)
            self.remove([at if counted and isinstance(step, int) else step for step, (counted, at, _) in steps])

    def _rank(self, steps: list[Step]) -> tuple[tuple[bool, int, str], ...]:
        ranks, node = [], self
        for depth, step in enumerate(steps, 1):
            if isinstance(step, Entry):
                ranks.append((True, step.position, ""))
            elif isinstance(step, int) and isinstance(node.value, Sized) and not isinstance(node.value, Mapping):
                ranks.append((True, node._at(step, lambda value, step: position_of(step, len(value))), ""))
            else:
                ranks.append((False, 0, str(step)))
            node = node._child(step) if depth < len(steps) else node
        return tuple(ranks)

    def _child(self, step: Step) -> "Node":
        kind, value = self._at(step, self.kind.child)
        return Node(kind, value, self.steps + spell_step(step))

    def edit(self, steps: list[Step], edit: _Edit, root: "Node | None" = None) -> None:
        if not steps:
            raise EncodeError("the path is empty")
        step, *rest = steps
        if not rest:
            self._at(step, lambda value, step: edit(self.kind, value, step))
            return
        root = root or self
        shared = self._at(step, lambda value, step: is_shared(root[:2], (self.kind, value), step))
        child = self._child(step)
        # A map's key, a set's element or a shared struct is edited as a copy, which then takes its place.
        if shared or is_frozen(child.value):
            child = child._replace(value=child.kind.check(child.value))
        child.edit(rest, edit, root)
        self._at(step, lambda value, step: self.kind.put(value, step, child.value))

    def _at(self, step: Step, action: Callable[[Any, Step], Any]) -> Any:
        with within(self.steps + spell_step(step)):
            if type(self.value) is Opaque:
                raise PathError(f"{self.path} is opaque bytes: {self.value.reason}")
            try:
                return action(self.value, step)
            except PathError:
                if (name := long_name(self.kind.bag_in(self.value), step)) is None:
                    raise
            return action(self.value, name)


def long_name(bag: object, step: Step) -> str | None:
    """The name of the Blueprint field that a step gives without its suffix, if the bag has no property of that name."""
    if not isinstance(bag, Bag) or not isinstance(step, str) or step in bag:
        return None
    names = [name for name in bag if name.startswith(step) and short_name(name) == step]
    if len(names) > 1:
        raise AmbiguousName("several fields have this short name", hint=f"write {' or '.join(names)}")
    return names[0] if names else None


class AmbiguousName(PathError):
    """Unlike a name that is missing, this stops a query."""
