"""FMemoryReader and FMemoryWriter.

Their buffer and position are plain attributes, because the tag loop works on them directly.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from archives.archive import Archive, Policy, as_string
from archives.errors import DecodeError, EncodeError
from archives.limits import how_to_raise
from archives.numbers import I32, N, Number
from archives.strings import decode_string, encode_string
from archives.versions import NEWEST, Versions

NEVER = sys.maxsize


class Reader(Archive):
    """Loads from bytes. Nothing is ever read at or past `end`."""

    loading = True

    def __init__(
        self, data: bytes, versions: Versions = NEWEST, *, names: Policy = as_string, objects: Policy = as_string
    ) -> None:
        super().__init__(versions, names=names, objects=objects)
        self.data = bytes(data)
        self.pos = 0
        self.end = len(self.data)
        # A value that states a larger size than this may be left undecoded until it is wanted.
        self.defer_over = NEVER

    @property
    def remaining(self) -> int:
        """The number of bytes not yet read."""
        return self.end - self.pos

    def window(self, start: int, end: int) -> "Reader":
        """An independent reader over part of the same bytes. Its offsets still count from the first byte."""
        reader = Reader(self.data, self.versions, names=self.names, objects=self.objects)
        reader.pos, reader.end, reader.depth, reader.defer_over = start, end, self.depth, self.defer_over
        reader.context, reader.untagged, reader.limits = self.context, self.untagged, self.limits
        return reader

    def advance(self, size: int, owner: str) -> int:
        """Step over the `size` bytes that `owner` needs, and return their offset."""
        start = self.pos
        if not 0 <= size <= self.end - start:
            raise DecodeError(f"{owner} needs {size} bytes, {self.end - start} are left", offset=start)
        self.pos = start + size
        return start

    def tell(self) -> int:
        return self.pos

    def seek(self, offset: int) -> None:
        """Go on reading at `offset`."""
        if not 0 <= offset <= self.end:
            raise DecodeError(f"offset {offset} is outside the {self.end} bytes of data", offset=self.pos)
        self.pos = offset

    def raw(self, size: int, value: bytes = b"") -> bytes:
        start = self.advance(size, "the value")
        return self.data[start : self.pos]

    def number(self, number: Number[N], value: N) -> N:
        return number.unpack(self.data, self.advance(number.size, number.name))

    def count(self, value: int = 0) -> int:
        count = self._fitting_count()
        if count > self.limits.elements:
            cause = f"a count of {count:,} is more than {self.limits.elements:,}"
            raise DecodeError(cause, offset=self.pos - 4, hint=how_to_raise("elements"))
        return count

    def blob(self, value: bytes = b"") -> bytes:
        return self.raw(self._fitting_count())

    def _fitting_count(self) -> int:
        start = self.advance(4, "a count")
        count = I32.unpack(self.data, start)
        if not 0 <= count <= self.end - self.pos:
            raise DecodeError(f"a count of {count} does not fit the {self.remaining} bytes left", offset=start)
        return count

    def string(self, value: str = "") -> str:
        text, self.pos = decode_string(self.data, self.pos, self.end)
        return text

    def utf8_string(self, value: str = "") -> str:
        text, self.pos = decode_string(self.data, self.pos, self.end, utf8=True)
        return text


class Writer(Archive):
    """Saves to memory. `bytes(writer)` is what has been written."""

    loading = False

    def __init__(self, versions: Versions = NEWEST, *, names: Policy = as_string, objects: Policy = as_string) -> None:
        super().__init__(versions, names=names, objects=objects)
        self.buffer = bytearray()
        # A tag is encoded once, in advance. Where names are indices, this gives it as the tables being written have it.
        self.retag: Callable[[Any], Any] | None = None
        # A block for bytes that will be kept as they are, so that the names in them must be the file's own.
        self.lasting: Callable[[Writer], AbstractContextManager[object]] = nullcontext

    def __bytes__(self) -> bytes:
        return bytes(self.buffer)

    def tell(self) -> int:
        return len(self.buffer)

    def patch_size(self, offset: int, start: int) -> None:
        """Set the int32 at `offset` to the number of bytes written since `start`."""
        size = len(self.buffer) - start
        if size > I32.highest:
            raise EncodeError(f"a value of {size} bytes is more than its 32-bit size field can count")
        I32.layout.pack_into(self.buffer, offset, size)

    def raw(self, size: int, value: bytes = b"") -> bytes:
        if len(value) != size:
            raise EncodeError(f"the value needs {size} bytes, got {len(value)}")
        self.buffer += value
        return value

    def number(self, number: Number[N], value: N) -> N:
        self.buffer += number.pack(number.check(value, number.name))
        return value

    def string(self, value: str = "") -> str:
        self.buffer += encode_string(value)
        return value

    def utf8_string(self, value: str = "") -> str:
        self.buffer += encode_string(value, utf8=True)
        return value
