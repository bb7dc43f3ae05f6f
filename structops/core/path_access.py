"""What every kind of file offers: its values by path."""

from abc import ABC, abstractmethod
from typing import Any

from structops.core.bag import Bag, given_by_user, shape_of
from structops.core.frozen import freeze
from structops.core.node import Node
from structops.core.paths import parse_path
from structops.core.type_name import TypeName


class PathAccess(ABC):
    __slots__ = ()

    @abstractmethod
    def _node(self) -> Node: ...

    def get_at(self, path: str) -> Any:
        """The value at a path such as `Player.Items[3].Count`. From inside an array of bytes, it is a frozen copy."""
        node, is_copy = self._node(), False
        for step in parse_path(path):
            is_copy |= isinstance(node.value, bytes | bytearray)
            node = node.find([step])
        return freeze(node.value) if is_copy else node.value

    def set_at(self, path: str, value: Any) -> None:
        """Replace the value at a path. Unlike an assignment, this never adds a property or a key."""
        self._node().set(parse_path(path), lambda kind: value)

    def add_at(self, path: str, value: Any, type: str | None = None) -> None:
        """Add the property, key or element at a path. `[-1]` is the end of an array or a set."""
        steps = parse_path(path)
        parent = self._node().find(steps[:-1])
        bag = parent.kind.bag_in(parent.value)
        if steps and not type and isinstance(steps[-1], str) and isinstance(bag, Bag):
            layout = shape_of(bag).layout
            type = None if layout.known_tag(steps[-1]) else str(layout.catalog.infer(value))
        self._node().add(steps, lambda kind: given_by_user(kind, value), TypeName.parse(type) if type else None)

    def remove_at(self, path: str) -> None:
        """Remove the property, entry or element at a path."""
        self._node().remove(parse_path(path))


def root_node(file: PathAccess) -> Node:
    """The node that a file's paths start from."""
    return file._node()
