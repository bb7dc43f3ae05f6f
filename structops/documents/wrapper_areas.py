"""The bytes that wrappers keep of their own, around a save or around packed data inside one."""

from collections.abc import Iterable, Iterator

import msgspec

from archives.wrappers.base import Wrapper
from archives.wrappers.game_header import GameHeader
from structops.documents.base import masked

WRAPPER = "wrapper"


def games_own(wrappers: Iterable[Wrapper | None]) -> bytes:
    """What a game has put before and after packed data, with zeros for the lengths."""
    parts = []
    for layer in _layers(wrappers):
        if isinstance(layer, GameHeader):
            header = masked(layer.header, ((field.offset, field.width) for field in layer.lengths))
            parts.append(header if any(header) else b"")
        if isinstance(footer := getattr(layer, "footer", None), bytes):
            parts.append(footer)
    return b"".join(parts)


def kept_by(wrappers: Iterable[Wrapper | None]) -> bytes:
    fields = (field for layer in _layers(wrappers) for field in msgspec.structs.astuple(layer))
    return b"".join(field for field in fields if isinstance(field, bytes))


def _layers(wrappers: Iterable[Wrapper | None]) -> Iterator[Wrapper]:
    for layer in filter(None, wrappers):
        yield layer
        yield from _layers([layer.packing] if isinstance(layer, GameHeader) else [])
