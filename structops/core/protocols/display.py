"""Values in a notebook and through `rich`, cut to a size that can be read. `repr` stays whole.

IPython prefers a class's own `__repr__` to an inherited `_repr_pretty_`, so these are functions for a class to assign.
"""

import functools
import itertools
from collections.abc import Iterable, Mapping, Set, Sized
from typing import Any

# About how many values are shown in all, how many elements of one container, and how much of a text.
_VALUES, _ELEMENTS, _CHARACTERS = 200, 20, 200

_Item = tuple[str | None, object]


class _Text(str):
    """Shown as it is, with no quotes."""

    __repr__ = str.__str__


class _Call:
    """Shown as `Name(field=value)`. Both printers take the name from the class, so each name has a subclass."""

    def __init__(self, items: list[_Item]) -> None:
        self.items = items

    def __rich_repr__(self) -> list[_Item]:
        return self.items

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        with printer.group(4, f"{type(self).__name__}(", ")"):
            for position, (name, value) in enumerate(self.items):
                printer.text("," * bool(position))
                printer.breakable(" " * bool(position))
                printer.text(f"{name}=" if name else "")
                printer.pretty(value)

    def __repr__(self) -> str:
        items = (f"{name}={value!r}" if name else repr(value) for name, value in self.items)
        return f"{type(self).__name__}({', '.join(items)})"


@functools.cache
def _call_class(name: str) -> type[_Call]:
    return type(name, (_Call,), {})


def rich_repr(value: Any) -> list[_Item] | None:
    return None if _has_own_repr(value) else _as_call(value, _VALUES).items


def repr_pretty(value: Any, printer: Any, cycle: bool) -> None:
    printer.pretty(_as_call(value, _VALUES))


def _has_own_repr(value: object) -> bool:
    return hasattr(value, "__schema__") and not type(value).__repr__.__module__.startswith("structops.")


def _as_call(value: Any, allowance: int) -> _Call:
    items: list[_Item]
    if hasattr(value, "__schema__"):
        shown, share = _first(vars(value).items(), allowance, allowance)
        items = [(name, _preview(item, share)) for name, item in shown]
        items += [(None, more) for more in _rest(vars(value), shown)]
    else:
        items = [(None, _container(value, allowance))]
    return _call_class(type(value).__name__.removeprefix("Unread"))(items)


def _preview(value: Any, allowance: int) -> object:
    if identity := getattr(value, "__identity__", None):
        return _Text(f"<{identity.path}>")
    if getattr(type(value), "__rich_repr__", None) is rich_repr and not _has_own_repr(value):
        return _as_call(value, allowance)
    if isinstance(value, Mapping | Set | list) or type(value) is tuple:
        return _container(value, allowance)
    if isinstance(value, str | bytes | bytearray):
        most = _CHARACTERS if isinstance(value, str) else _CHARACTERS // 8
        return value if len(value) <= most else _Text(f"{value[:most]!r} ... {len(value) - most:,} more")
    text = repr(value)
    return value if len(text) <= _CHARACTERS else _Text(f"{text[:_CHARACTERS]} ...")


def _container(value: Any, allowance: int) -> object:
    # A struct's properties all differ, so more of them are worth showing than of a container's elements.
    most = allowance if hasattr(value, "type_of") else _ELEMENTS
    if not isinstance(value, Mapping):
        shown, share = _first(value, most, allowance)
        return [*(_preview(item, share) for item in shown), *_rest(value, shown)]
    shown, share = _first(value.items(), most, allowance)
    entries = {_preview(key, max(share, 4)): _preview(item, share) for key, item in shown}
    return entries | dict.fromkeys(_rest(value, shown), _Text("..."))


def _first(items: Iterable[Any], most: int, allowance: int) -> tuple[list[Any], int]:
    """The items that are shown, and the allowance of each."""
    shown = list(itertools.islice(items, min(most, allowance)))
    return shown, (allowance - 1) // max(len(shown), 1)


def _rest(value: Sized, shown: Sized) -> list[_Text]:
    return [_Text(f"... {len(value) - len(shown):,} more")] if len(value) > len(shown) else []
