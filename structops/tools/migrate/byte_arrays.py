"""Finding the arrays of bytes among properties, and the class of the object that each may hold."""

from collections.abc import Iterator

from structops.core.bag import Bag, tagged_values
from structops.core.node import Node
from structops.core.tags.tag import Tag
from structops.kinds.optional import OptionalKind


def unwrapped(node: Node) -> Node:
    return node._replace(kind=node.kind.inner) if isinstance(node.kind, OptionalKind) else node


def byte_arrays(node: Node, beside: str = "") -> Iterator[tuple[Node, str]]:
    """Each with the class that is named beside it, if one is."""
    node = unwrapped(node)
    if isinstance(node.value, bytearray):
        yield node, beside
    elif node.value is not None and node.kind.holds_tags:
        beside = class_beside(node.value) if isinstance(node.value, Bag) else beside
        for child in node.children() or ():
            yield from byte_arrays(child, beside)


def class_source(bag: Bag) -> Tag | None:
    """The one property that is called a class and holds a path."""
    named = [tag for tag, value in tagged_values(bag) if "class" in tag.name.lower() and _path(value)]
    return named[0] if len(named) == 1 and not named[0].slot else None


def class_beside(bag: Bag) -> str:
    return _path(bag[tag.name]) if (tag := class_source(bag)) else ""


def _path(value: object) -> str:
    return value if isinstance(value, str) and value.startswith("/") and "." in value else ""
