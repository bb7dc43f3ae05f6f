"""Frozen values. A struct can be a map's key or a set's element, and must not change while it is one."""

from typing import Any

from archives.errors import EncodeError
from archives.guid import Guid
from structops.core.odd_true import OddTrue

# The commonest parts of keys.
_PLAIN = frozenset({str, Guid})


def freeze(value: Any) -> Any:
    """A hashable, unchangeable equal of `value`. A kind's `check` gives a changeable copy of it again."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, list):
        return tuple(map(freeze, value))
    if isinstance(value, bytearray):
        return bytes(value)
    return value.__frozen__() if hasattr(value, "__frozen__") else value


def salted_hash(value: Any) -> int:
    """The hash of a frozen part of a key. Python salts that of text, but a file could make those of numbers collide."""
    if type(value) in _PLAIN:
        return hash(value)
    if isinstance(value, float):
        return hash(hex(int(value)) if value.is_integer() else value.hex() if value == value else value)
    if isinstance(value, int):
        return hash(hex(1 if type(value) is OddTrue else value))
    return hash(tuple(map(salted_hash, value)) if isinstance(value, tuple) else value)


def frozen_error() -> EncodeError:
    cause = "a map's key, a set's element or a value inside an array of bytes cannot change in place"
    return EncodeError(cause, hint="remove it and add the new one, or use set_at with a path")


def is_frozen(value: object) -> bool:
    return isinstance(value, tuple | bytes) or getattr(value, "__is_frozen__", False)
