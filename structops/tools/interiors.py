"""JSON in which an array of bytes shows what it holds, and not its hex digits.

It is made from any format's JSON afterwards, so no codec knows of it. An array is found there by its digits.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.kinds.embedded import UnpackBudget

# From an array and what it holds, to the JSON for that.
Show = Callable[[Node, Node], object]


def arrays_in(node: Node, budget: UnpackBudget) -> Iterator[tuple[Node, Node]]:
    """Each array at or below a node that holds values, with what it holds; but not the arrays inside those."""
    if isinstance(node.value, bytes | bytearray):
        found = budget.embedded(*node)
        if found and found[1].kind and found[1].kind.children(found[1].value) is not None:
            yield node, Node(*found, node.steps)
    elif type(node.value) is not Opaque and node.kind.holds_tags:
        for child in node.children() or ():
            yield from arrays_in(child, budget)


def with_interiors(data: object, node: Node, show: Show, budget: UnpackBudget) -> object:
    """`data` is the node's JSON. It is returned itself if there is nothing to show."""
    arrays: dict[str, deque[tuple[Node, Node]]] = {}
    for pair in arrays_in(node, budget):
        arrays.setdefault(pair[0].value.hex(), deque()).append(pair)

    def shown(item: Any) -> object:
        if isinstance(item, dict):
            return {key: shown(member) for key, member in item.items()}
        if isinstance(item, list):
            return list(map(shown, item))
        if not isinstance(item, str) or not (same := arrays.get(item)):
            return item
        array, inside = same.popleft()
        return with_interiors(show(array, inside), inside, show, budget)

    return shown(data) if arrays else data


def decoded_json(node: Node, budget: UnpackBudget | None = None) -> object:
    """As `Node.to_json`, for people to read."""
    return with_interiors(node.to_json(), node, lambda array, inside: inside.to_json(), budget or UnpackBudget())
