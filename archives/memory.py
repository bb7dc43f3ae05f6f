"""FMemoryReader and FMemoryWriter.

Their buffer and position are plain attributes, because the tag loop works on them directly.
"""

import bisect
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from archives.archive import Archive, Policy, Retag, as_string
from archives.errors import DecodeError, EncodeError
from archives.limits import how_to_raise
from archives.numbers import I32, U8, N, Number
from archives.strings import decode_string, encode_string
from archives.versions import NEWEST, Versions

NEVER = sys.maxsize
_unpack_i32 = I32.layout.unpack_from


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
        reader = object.__new__(Reader)
        reader.versions = self.versions
        reader.names, reader.objects, reader.soft_paths = self.names, self.objects, self.soft_paths
        reader.untagged, reader.used_versions = self.untagged, self.used_versions
        reader.depth, reader.limits, reader.context = self.depth, self.limits, self.context
        reader.data, reader.pos, reader.end, reader.defer_over = self.data, start, end, self.defer_over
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
        start = self.pos
        if start + number.size > self.end:
            self.advance(number.size, number.name)
        self.pos = start + number.size
        return number.unpack(self.data, start)

    # Tags and references are made of these two, which as `number` take three calls each.
    def i32(self, value: int = 0) -> int:
        start = self.pos
        if start + 4 > self.end:
            self.advance(4, I32.name)
        self.pos = start + 4
        number: int = _unpack_i32(self.data, start)[0]
        return number

    def u8(self, value: int = 0) -> int:
        start = self.pos
        if start >= self.end:
            self.advance(1, U8.name)
        self.pos = start + 1
        return self.data[start]

    def count(self, value: int = 0) -> int:
        count = self._fitting_count()
        if count > self.limits.elements:
            cause = f"a count of {count:,} is more than {self.limits.elements:,}"
            raise DecodeError(cause, offset=self.pos - 4, hint=how_to_raise("elements"))
        return count

    def blob(self, value: bytes = b"") -> bytes:
        return self.raw(self._fitting_count())

    def _fitting_count(self) -> int:
        start = self.pos
        if start + 4 > self.end:
            self.advance(4, "a count")
        count: int = _unpack_i32(self.data, start)[0]
        self.pos = start + 4
        if not 0 <= count <= self.end - start - 4:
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
        self.retag: Retag | None = None
        # A block for bytes that will be kept as they are, so that the names in them must be the file's own.
        self.lasting: Callable[[Writer], AbstractContextManager[object]] = nullcontext
        # If it is a list, unchanged input is not copied until the end, and offsets count in `buffer` alone. Each item
        # has the bytes' place in `buffer`, the total borrowed so far, and the input with a start and a stop in it.
        self.borrowed: list[tuple[int, int, bytes, int, int]] | None = None

    def __bytes__(self) -> bytes:
        return self.between(b"", b"") if self.borrowed else bytes(self.buffer)

    def between(self, head: bytes, tail: bytes) -> bytes:
        """What has been written, after `head` and before `tail`, with one copy of it all."""
        parts: list[bytes | memoryview] = [head]
        done = 0
        with memoryview(self.buffer) as own:
            for place, _, data, start, stop in self.borrowed or ():
                parts += [own[done:place], memoryview(data)[start:stop]]
                done = place
            whole = b"".join([*parts, own[done:], tail])
            parts.clear()
        return whole

    def tell(self) -> int:
        return len(self.buffer)

    def borrow(self, data: bytes, start: int, stop: int) -> None:
        """Write part of the input as it is."""
        borrowed, place = self.borrowed, len(self.buffer)
        if borrowed is None:
            self.buffer += memoryview(data)[start:stop]
            return
        last = borrowed[-1] if borrowed else (-1, 0, b"", 0, 0)
        if last[0] == place and last[4] == start and last[2] is data:
            borrowed[-1] = place, last[1] + stop - start, data, last[3], stop
        else:
            borrowed.append((place, last[1] + stop - start, data, start, stop))

    def patch_size(self, offset: int, start: int) -> None:
        """Set the int32 at `offset` to the number of bytes written since `start`."""
        size = len(self.buffer) - start
        if self.borrowed and self.borrowed[-1][0] >= start:
            before = bisect.bisect_left(self.borrowed, (start,))
            size += self.borrowed[-1][1] - (self.borrowed[before - 1][1] if before else 0)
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
