"""All of a save file but its properties: the frame around them, and the wrappers around that."""

import warnings
from typing import NamedTuple

from archives.errors import EncodeError, Error
from archives.wrappers import stack
from archives.wrappers.base import RepackWarning, Wrapper
from structops.saves.frame import Frame
from structops.saves.payload import is_payload, read_payload


class Original(NamedTuple):
    """A file as it was read. Another packer's stream cannot always be made again, so an unchanged save keeps it."""

    payload: bytes
    wrappers: tuple[Wrapper, ...]
    file: bytes


class Envelope(NamedTuple):
    frame: Frame
    wrappers: tuple[Wrapper, ...] = ()
    original: Original | None = None

    def unchanged_file(self, payload: bytes) -> bytes | None:
        original = self.original
        return original.file if original and (payload, self.wrappers) == (original.payload, original.wrappers) else None

    def wrap(self, payload: bytes) -> bytes:
        return self.unchanged_file(payload) or stack.wrap(self.wrappers, payload)

    def can_repack(self, payload: bytes) -> bool:
        """Whether the wrappers alone give the file that `wrap` does."""
        unchanged = self.unchanged_file(payload)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RepackWarning)
            return not unchanged or stack.wrap(self.wrappers, payload) == unchanged

    def seal(self, payload: bytes) -> bytes:
        """As `wrap`, having checked that the result opens again."""
        if unchanged := self.unchanged_file(payload):
            return unchanged
        data = stack.wrap(self.wrappers, payload)
        try:
            _, unwrapped = stack.unwrap(data, is_payload)
            read_payload(unwrapped, lazy=True, hints=None)
        except Error as error:
            raise EncodeError(f"the new file would not open again: {error}") from None
        if unwrapped != payload:
            raise EncodeError("the new file would not unwrap to the same payload")
        return data
