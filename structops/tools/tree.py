"""A file's values as a tree that is opened a page at a time. A page takes the same time however many there are."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from archives.errors import within
from structops.core.bag import Bag
from structops.core.frozen import freeze
from structops.core.node import Node, long_name
from structops.core.opaque import Opaque
from structops.core.paths import Entry, PathError, Step, parse_path, position_of, spell_step
from structops.core.virtual_kind import VirtualKind
from structops.documents.base import Document
from structops.documents.wrapper_areas import WRAPPER
from structops.kinds.containers import REMOVED
from structops.kinds.embedded import UnpackBudget
from structops.kinds.keyed_base import Keyed, key_kind_of, kind_of_keyed
from structops.kinds.maps import Map, stored_parts
from structops.tools.walk import (
    OVERRIDDEN,
    SINGLE,
    area_step,
    kind_of_area,
    located,
    searched_areas,
    settled,
    value_step,
)

# These areas are understood, though no path leads into them.
_DECODED_AREAS = ("header", WRAPPER, "other lines")
_END_MARK_SIZE = 4


class Member(NamedTuple):
    node: Node
    # Among its holder's members. None for what only a path reaches, such as a map's key.
    position: int | None = None
    # For a map's value.
    key: Node | None = None


class Tree:
    """It remembers what it has decoded and listed, so it is only right until the document is edited."""

    def __init__(self, document: Document) -> None:
        self._document, self.root = document, Member(document.root())
        self._budget = UnpackBudget()
        self._insides: dict[str, Node] = {}
        self._parts: dict[str, Sequence[Node | str] | None] = {}

    def inside(self, node: Node) -> Node:
        """What an array of bytes holds; any other value as the kind that has its parts."""
        node = Node(*settled(node.kind, node.value), node.steps)
        if not isinstance(node.value, bytes | bytearray) or located(node.steps)[1]:
            return node
        if node.steps not in self._insides:
            found = self._budget.embedded(*node)
            self._insides[node.steps] = Node(*found, node.steps) if found else node
        return self._insides[node.steps]

    def count(self, node: Node) -> int | None:
        """None for a single value."""
        if type(node.value) in (int, float, bool, str):
            return None
        node = self.inside(node)
        if isinstance(node.value, Keyed):
            return len(node.value) + bool(node.value.removed)
        if _is_indexed(node):
            return len(node.value)
        return None if (parts := self._parts_of(node)) is None else len(parts)

    def members(self, node: Node, start: int, stop: int) -> list[Member]:
        node = self.inside(node)
        positions = range(self.count(node) or 0)[start:stop]
        if isinstance(node.value, Keyed):
            return _entries(node, positions)
        if isinstance(node.value, list | tuple):
            return [Member(node.find([at]), at) for at in positions]
        if _is_indexed(node):
            return list(map(Member, itertools.islice(node.children() or (), start, stop), positions))
        parts = (self._parts_of(node) or ())[start:stop]
        nodes = (node.find(parse_path(part)) if isinstance(part, str) else part for part in parts)
        return list(map(Member, nodes, positions))

    def way_to(self, steps: str) -> list[Member]:
        """From the root down to a path, or to an area of one. Each has its path as the tree spells it."""
        path, area = located(steps)
        way, left = [self.root], parse_path(path)
        main = self._document.main() if left else None
        if main and not str(left[0]).startswith(("$exports", "$imports")):
            left[:0] = parse_path(main.steps)
        while left:
            holder = self.inside(way[-1].node)
            with within(holder.steps + spell_step(left[0])):
                way += self._next(holder, left)
        return [*way, *self._area(way[-1].node, area)] if area else way

    def _parts_of(self, node: Node) -> Sequence[Node | str] | None:
        """Each as a node, or as its step if it is yet to be decoded."""
        if node.steps not in self._parts:
            kind, value = node.kind, node.value
            if type(value) in SINGLE or type(value) is Opaque:
                return None
            steps = kind.child_steps(value) if isinstance(kind, VirtualKind) else None
            self._parts[node.steps] = self._listed(node) if steps is None else steps
        return self._parts[node.steps]

    def _listed(self, node: Node) -> list[Node] | None:
        if (children := node.children()) is None:
            return None
        parts = list(children)
        last = {part.steps: part for part in parts}
        parts = [one if last[one.steps] is one else _as_area(one, OVERRIDDEN) for one in parts]
        areas = (one for one in self._areas(node) if located(one.steps)[1] not in _DECODED_AREAS)
        least = 0 if node.steps else _END_MARK_SIZE
        return parts + [one for one in areas if len(one.value) > least and one.value.strip(b"\0")]

    def _areas(self, node: Node) -> list[Node]:
        areas = searched_areas(self._document, node.kind, node.value)
        return [_as_area(Node(kind_of_area(node.kind, data), data, node.steps), name) for name, data, _ in areas]

    def _area(self, node: Node, name: str) -> list[Member]:
        holder = self.inside(node)
        wanted = holder.steps + area_step(name)
        listed = {part.steps: at for at, part in enumerate(self._parts_of(holder) or ()) if isinstance(part, Node)}
        return [Member(one, listed.get(wanted)) for one in self._areas(holder) if one.steps == wanted]

    def _next(self, holder: Node, left: list[Step]) -> list[Member]:
        """Takes from `left` the steps that it follows."""
        step, kind, value = left.pop(0), holder.kind, holder.value
        if type(value) is Opaque:
            raise PathError(f"{holder.path} is opaque bytes: {value.reason}")
        if isinstance(value, Keyed) or _is_indexed(holder):
            [member] = self.members(holder, at := _position(holder, step), at + 1)
            is_key = isinstance(step, Entry) and step.side == "key"
            return [member, Member(member.key)] if is_key and member.key else [member]
        step = long_name(kind.bag_in(value), step) or step
        positions = {
            part if isinstance(part, str) else part.steps.removeprefix(holder.steps): at
            for at, part in enumerate(self._parts_of(holder) or ())
        }
        if isinstance(kind, VirtualKind) and kind.fixed_parts and not isinstance(step, str):
            at = position_of(step, len(positions))
        elif left and spell_step(step) + spell_step(left[0]) in positions:  # A slot of a static array.
            at = positions[spell_step(step) + spell_step(left.pop(0))]
        elif (at := positions.get(spell_step(step), -1)) < 0:
            return [Member(Node(*kind.child(value, step), holder.steps + spell_step(step)))]
        return self.members(holder, at, at + 1)


def _as_area(node: Node, name: str) -> Node:
    return node._replace(steps=node.steps + area_step(name))


def _is_indexed(node: Node) -> bool:
    is_streamed = isinstance(node.kind, VirtualKind) and node.kind.is_streamed
    return is_streamed or isinstance(node.value, list | tuple)


def _entries(holder: Node, positions: range) -> list[Member]:
    keyed, members = holder.value, []
    keys, values = stored_parts(keyed)[:2] if isinstance(keyed, Map) else (list(keyed), [])
    for at in positions:
        if at == len(keys):
            members.append(Member(holder.find([REMOVED]), at))
        elif isinstance(keyed, Map):
            step = f"[#{at}].value" if isinstance(keys[at], Bag) else value_step(keyed, keys[at], at)
            key = Node(key_kind_of(keyed), keys[at], f"{holder.steps}[#{at}].key")
            members.append(Member(Node(kind_of_keyed(keyed).value, values[at], holder.steps + step), at, key))
        else:
            members.append(Member(Node(key_kind_of(keyed), keys[at], f"{holder.steps}[{at}]"), at))
    return members


def _position(holder: Node, step: Step) -> int:
    value: Any = holder.value
    if isinstance(value, Keyed) and step == REMOVED and value.removed:
        return len(value)
    if not isinstance(value, Map):
        return position_of(step, len(value))
    if isinstance(step, Entry):
        return position_of(step.position, len(value))
    holder.kind.child(value, step)  # For its error.
    key = freeze(key_kind_of(value).check(kind_of_keyed(value).key_from_text(str(step))))
    return stored_parts(value)[0].index(key)
