"""Putting numbers of any width onto a stream of bits. This module may be compiled; sink.pxd has its C types."""

from operator import index as as_index
from typing import Any

from archives.errors import EncodeError, describe

# Bits pass through an integer, which is quick only while it is short.
_WINDOW = 640


class BitSink:
    def __init__(self) -> None:
        self._whole = bytearray()
        self._pending = 0
        # `_flushed` is the position of the first bit in `_pending`.
        self.position = self._flushed = 0

    def bits(self, count: int, value: int = 0) -> int:
        """SerializeBits: an unsigned number in `count` bits, the lowest first."""
        try:
            if value >> count:  # A negative number leaves -1.
                raise ValueError
        except (TypeError, ValueError):
            raise EncodeError(f"{describe(value)} does not fit in {count} bits") from None
        put(self, count, value if type(value) is int else as_index(value))
        return value

    def __int__(self) -> int:
        if not self._flushed:
            return self._pending
        return int.from_bytes(self._whole, "little") | self._pending << self._flushed

    def __bytes__(self) -> bytes:
        return bytes(self._whole) + self._pending.to_bytes((self.position + 7) // 8 - len(self._whole), "little")

    # Compiled, the class would otherwise refuse to be copied or pickled.
    def __getstate__(self) -> tuple[Any, ...]:
        return bytes(self._whole), self._pending, self.position, self._flushed, vars(self)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        vars(self).update(state[4])
        self._whole, self._pending, self.position, self._flushed = bytearray(state[0]), state[1], state[2], state[3]


def put(sink: BitSink, count: int, value: int) -> None:
    """As `bits`, for a value that is known to fit."""
    held = sink.position - sink._flushed
    if value:
        sink._pending |= value << held
    sink.position += count
    if held >= _WINDOW:
        size = (held + count) // 8
        data = sink._pending.to_bytes(size + 1, "little")
        sink._whole += data[:size]
        sink._pending = data[size]
        sink._flushed += 8 * size


def rewind(sink: BitSink) -> None:
    """Start again, which is much quicker than making another archive."""
    if sink._flushed:
        sink._whole = bytearray()
    sink._pending = sink.position = sink._flushed = 0
