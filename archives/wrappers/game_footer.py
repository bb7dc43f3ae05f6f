"""A checksum or a size that a game puts after a save, which is plain or packed in a way we know."""

from typing import Self

from archives.save_header import USUAL_END
from archives.wrappers.base import Wrapper
from archives.wrappers.game_header import GameHeader, Packing
from archives.wrappers.length_fields import LengthField, describe_fields, find_footer_fields, update_lengths

_LONGEST = 256


class GameFooter(Wrapper, frozen=True, tag="game-footer"):
    """There is one only if a field in it is understood. Other footers stay with the packing, or in the trailer."""

    footer: bytes
    lengths: tuple[LengthField, ...]
    # Part of this layer, since the footer may describe the data before or after packing.
    inner: Packing | GameHeader | None = None

    @classmethod
    def after_plain(cls, data: bytes) -> tuple[Self, bytes] | None:
        end = data.rfind(USUAL_END, -_LONGEST)
        if end < 0 or data.endswith(USUAL_END):
            return None
        stored, footer = data[: end + len(USUAL_END)], data[end + len(USUAL_END) :]
        lengths = find_footer_fields(footer, {"stored": stored})
        return (cls(footer, lengths), stored) if lengths else None

    @classmethod
    def after_packed(cls, data: bytes, layer: Wrapper, payload: bytes) -> Self | None:
        """`layer` has been taken off `data`, and goes on holding the footer so that its own lengths count that."""
        if not isinstance(layer, Packing | GameHeader):
            return None
        packing = layer.packing if isinstance(layer, GameHeader) else layer
        if not packing or not 0 < len(footer := packing.footer) <= _LONGEST:
            return None
        lengths = find_footer_fields(footer, {"stored": data[: -len(footer)], "unpacked": payload})
        return cls(footer, lengths, layer) if lengths else None

    def wrap(self, payload: bytes) -> bytes:
        stored = self.inner.wrap(payload).removesuffix(self.footer) if self.inner else payload
        return stored + update_lengths(self.footer, self.lengths, {"stored": stored, "unpacked": payload})

    def __str__(self) -> str:
        footer = f"{len(self.footer)}-byte game footer ({describe_fields(self.lengths)})"
        return f"{footer} + {self.inner}" if self.inner else footer
