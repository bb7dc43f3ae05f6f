"""The hints that loaded modules have for the saves of their games."""

import contextlib
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from archives.errors import Error, SchemaError
from structops.saves.payload import read_payload
from structops.saves.save import SaveGame, _hint_tree


class _Shipped(NamedTuple):
    module: str
    save_class: str
    hints: Mapping[str, Any]

    def is_for(self, stated: str) -> bool:
        """Before 4.21 a header has only the class's name."""
        ours, theirs = self.save_class.lower(), stated.lower()
        return ours in (theirs, theirs.rpartition(".")[2]) or ours.rpartition(".")[2] == theirs


_SHIPPED: list[_Shipped] = []


@contextlib.contextmanager
def shipped_hints(module: str, by_class: Mapping[str, Mapping[str, Any]]) -> Iterator[None]:
    entries = [_Shipped(module, *entry) for entry in by_class.items()]
    for _, save_class, hints in entries:
        texts = [save_class, *hints] if isinstance(hints, Mapping) else [None]
        if not all(isinstance(text, str) for text in texts):
            raise SchemaError('hints go by save class, as in {"/Script/Game.Save": {"Players.key": "Guid"}}')
        _hint_tree(hints)
    _SHIPPED.extend(entries)
    try:
        yield
    finally:
        for entry in entries:
            _SHIPPED.remove(entry)


def with_hints(save: SaveGame, own: Mapping[str, Any] | None = None) -> SaveGame:
    """A save that has just been read, as it reads under the modules' hints. The user's `own` go before those.

    A module's hints are for all of a game's saves, so it is no fault that one of them matches nothing here.
    """
    found = [entry for entry in _SHIPPED if entry.is_for(save.header.save_class or "")]
    if not found or save._envelope.original is None:
        return save
    hints = {path: reading for entry in found for path, reading in entry.hints.items()}
    hints = {path: reading for path, reading in hints.items() if path not in (own or {})} | dict(own or {})
    try:
        _, properties = read_payload(save._envelope.original.payload, lazy=False, hints=_hint_tree(hints))
    except Error as error:
        modules = " and ".join(dict.fromkeys(entry.module for entry in found))
        warnings.warn(f"the hints of the module {modules} do not fit, and are left out: {error}", stacklevel=2)
        return save
    return SaveGame._assemble(properties, save._envelope)
