"""What the tag loop needs of a bag. This module may be compiled, and the loop then reaches these with no lookup."""

from typing import Any

from structops.core.shape import Shape


class BagBase:
    __slots__ = ("_shape", "_unread", "_values")
    _shape: Shape
    _values: list[Any]
    # Set only in an UnreadBag: its container's elements, and where its bytes start and stop.
    _unread: tuple[Any, int, int]
