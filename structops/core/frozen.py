"""Frozen values. A struct can be a map's key or a set's element, and must not change while it is one.

This module may be compiled; frozen.pxd has its C types.
"""

# ruff: noqa: SLF001

from collections.abc import Iterable
from typing import Any

from archives.errors import EncodeError
from archives.guid import Guid
from structops.core.odd_true import OddTrue

# The commonest parts of keys.
_PLAIN = frozenset({str, Guid})
# Values of these types are frozen as they are. `bag.py` adds its own.
UNCHANGING: set[type] = {str, Guid, int, float, bool}


def freeze(value: Any) -> Any:
    """A hashable, unchangeable equal of `value`. A kind's `check` gives a changeable copy of it again."""
    if type(value) in UNCHANGING:
        return value
    if isinstance(value, list):
        return tuple(freeze_each(value))
    if isinstance(value, bytearray):
        return bytes(value)
    return value.__frozen__() if hasattr(value, "__frozen__") else value


def freeze_each(values: Iterable[Any]) -> list[Any]:
    return [value if type(value) in UNCHANGING else freeze(value) for value in values]


def salted_hash(value: Any) -> int:
    """The hash of a frozen part of a key. Python salts that of text, but a file could make those of numbers collide."""
    if type(value) in _PLAIN:
        return hash(value)
    if isinstance(value, float):
        return hash(hex(int(value)) if value.is_integer() else value.hex() if value == value else value)
    if isinstance(value, int):
        return hash(hex(1 if type(value) is OddTrue else value))
    return hash(tuple(map(salted_hash, value)) if isinstance(value, tuple) else value)


def hash_bag(bag: Any) -> int:
    if bag._hash is None:
        names, positions = bag._shape.sorted_members
        hashes = [names]
        for position in positions:
            hashes.append(salted_hash(bag._values[position]))
        bag._hash = hash(tuple(hashes))
    return bag._hash  # type: ignore[no-any-return]


def frozen_error() -> EncodeError:
    cause = "a map's key, a set's element or a value inside an array of bytes cannot change in place"
    return EncodeError(cause, hint="remove it and add the new one, or use set_at with a path")


def is_frozen(value: object) -> bool:
    return isinstance(value, tuple | bytes) or getattr(value, "__is_frozen__", False)
