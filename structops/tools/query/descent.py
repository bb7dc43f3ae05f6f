"""`**` asks every value in a file for the next step. A Place and an error for each would take most of its time."""

import re
from typing import Any

from structops.core.bag import Bag
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.core.paths import Step
from structops.kinds.embedded import TAIL, Embedded, UnpackBudget
from structops.kinds.maps import Map
from structops.tools.query.places import LEAVES
from structops.tools.walk import holds_only_numbers

# Nor a bool or a GUID, so it can be only a key that is text.
_NOT_A_NUMBER = re.compile(r"(?!true|false|[0-9A-Fa-f]{32})[A-Za-z_]\w*")


def surely_lacks(value: Any, step: Step) -> bool:
    """For an array of bytes, `value` is what it holds."""
    if not isinstance(step, str):
        return type(value) in (Bag, bytearray)
    if type(value) is Embedded and step != TAIL:
        value = value.value
    if type(value) in (list, bytearray):
        return True
    if type(value) is Map and _NOT_A_NUMBER.fullmatch(step):
        return not isinstance(next(iter(value), None), str)
    # A Blueprint's field also answers to the start of its name.
    return isinstance(value, Bag) and step not in "\0".join(value)


def dead_ends(kind: Kind[Any], value: Any, name: str) -> dict[int, object]:
    """The outermost values below this one that have the name nowhere in them, by their ids."""
    found: dict[int, object] = {}
    budget = UnpackBudget()

    def is_dead(kind: Kind[Any], value: Any, *, is_top: bool = False) -> bool:
        if type(value) is bytearray:
            if not (inside := value and budget.embedded(kind, value, "")):
                return True
            kind, value = inside
        if type(value) is Opaque:
            return False
        parts = () if holds_only_numbers(kind, value) else kind.children(value) or ()
        held = [(part, item) for _, part, item in parts if type(item) not in LEAVES]
        dead = [item for part, item in held if is_dead(part, item)]
        if not is_top and len(dead) == len(held) and surely_lacks(value, name):
            return True
        found.update((id(item), item) for item in dead)
        return False

    is_dead(kind, value, is_top=True)
    return found
