"""Copying what a class's kinds do not see to."""

from collections.abc import Callable
from typing import Any

from structops.core.record import Record


def with_memory_of(source: Any, copied: Any) -> Any:
    """A copy saves as its original would: with the properties that no field took, and the file's header."""
    object.__setattr__(copied, "__loaded__", source.__loaded__)
    object.__setattr__(copied, "__origin__", source.__origin__)
    return copied


def copy_plain(value: Any) -> Any:
    """Copy what reflection cannot see. Containers and structs are values; anything else is a pointer, and is shared."""
    if type(value) in (list, tuple, set, bytearray):
        return type(value)(map(copy_plain, value))
    if type(value) is dict:
        return {key: copy_plain(item) for key, item in value.items()}
    if isinstance(value, Record):
        return type(value)(*map(copy_plain, value))
    schema = getattr(type(value), "__schema__", None)
    return schema.copy(value) if schema and not schema.is_object else value


def mapped(value: Any, leaf: Callable[[Any], Any]) -> Any:
    """A copy of a value, with each single value in it as `leaf` gives it. No hook runs."""
    schema = getattr(type(value), "__schema__", None)
    if schema and not schema.is_object:
        copied = schema.copy_fields(value)
        vars(copied).update({name: mapped(item, leaf) for name, item in vars(value).items()})
        return copied
    if isinstance(value, Record):
        return type(value)(*(mapped(item, leaf) for item in value))
    if isinstance(value, dict):
        return {mapped(key, leaf): mapped(item, leaf) for key, item in value.items()}
    return type(value)(mapped(item, leaf) for item in value) if isinstance(value, list | set) else leaf(value)
