"""The hints that loaded modules have for the saves of their games."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from archives.errors import SchemaError
from structops.saves.save import parse_hints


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
        parse_hints(hints)
    _SHIPPED.extend(entries)
    try:
        yield
    finally:
        for entry in entries:
            _SHIPPED.remove(entry)


def hints_for(save_class: str) -> tuple[str, dict[str, Any]]:
    """Who has hints for saves of this class, and the hints. This is a resolver for `OpenOptions.game_hints`."""
    found = [entry for entry in _SHIPPED if entry.is_for(save_class)]
    modules = " and ".join(dict.fromkeys(entry.module for entry in found))
    return f"the module {modules}", {path: reading for entry in found for path, reading in entry.hints.items()}
