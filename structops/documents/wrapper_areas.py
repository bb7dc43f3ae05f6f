"""The bytes that wrappers keep of their own, around a save or around packed data inside one."""

from collections.abc import Iterable

import msgspec

from archives.wrappers.base import Wrapper
from archives.wrappers.game_footer import GameFooter
from archives.wrappers.game_header import GameHeader
from archives.wrappers.stack import flattened
from structops.documents.base import masked

WRAPPER = "wrapper"


def games_own(wrappers: Iterable[Wrapper | None]) -> bytes:
    """What a game has put before and after packed data, with zeros for the lengths."""
    parts = []
    in_footer: list[tuple[int, int]] = []
    for layer in flattened(wrappers):
        if isinstance(layer, GameHeader):
            header = masked(layer.header, ((field.offset, field.width) for field in layer.lengths))
            parts.append(header if any(header) else b"")
        if isinstance(layer, GameFooter):
            in_footer = [(field.offset, field.width) for field in layer.lengths]
        if isinstance(footer := getattr(layer, "footer", None), bytes) and footer:
            parts.append(masked(footer, in_footer))
    return b"".join(parts)


def kept_by(wrappers: Iterable[Wrapper | None]) -> bytes:
    fields = (field for layer in flattened(wrappers) for field in msgspec.structs.astuple(layer))
    return b"".join(field for field in fields if isinstance(field, bytes))
