"""Taking numbers of any width off a stream of bits. This module may be compiled; source.pxd has its C types."""

from typing import Any

from archives.errors import DecodeError

# Bits pass through an integer, which is quick only while it is short.
_WINDOW = 256
_MASKS = [(1 << count) - 1 for count in range(_WINDOW + 1)]


class BitSource:
    def __init__(self, data: bytes, size: int) -> None:
        self._data = data
        self._size = size
        # The lowest `_held` bits of the window come next, and end at `_window_stop`.
        self._window = self._held = self._window_stop = 0

    @property
    def position(self) -> int:
        return self._window_stop - self._held

    @position.setter
    def position(self, position: int) -> None:
        self._held, self._window_stop = 0, position

    @property
    def remaining(self) -> int:
        """The number of bits not yet read."""
        return self._size - self._window_stop + self._held

    def bits(self, count: int, value: int = 0) -> int:
        """SerializeBits: an unsigned number in `count` bits, the lowest first."""
        if not 0 <= count <= self._held:
            return self._bits_outside_window(count)
        window = self._window
        self._window = window >> count
        self._held -= count
        return window & _MASKS[count]

    def packed_int(self, value: int = 0) -> int:
        """SerializeIntPacked: seven bits at a time, each group after a bit that says whether another follows."""
        window = self._window
        if self._held >= 8 and not window & 1:
            self._window = window >> 8
            self._held -= 8
            return (window & 0xFF) >> 1
        result = 0
        for shift in (0, 7, 14, 21, 28):
            byte = self.bits(8)
            result |= byte >> 1 << shift
            if not byte & 1 and not result >> 32:
                return result
        raise DecodeError(f"a packed number is longer than 32 bits, at bit {self.position}", offset=self.position // 8)

    def _bits_outside_window(self, count: int) -> int:
        start = self._window_stop - self._held
        if not 0 <= count <= self._size - start:
            cause = f"the value needs {count} bits, {self._size - start} are left, at bit {start}"
            raise DecodeError(cause, offset=start // 8)
        stop = min(start + count + _WINDOW, self._size)
        window = int.from_bytes(self._data[start >> 3 : stop + 7 >> 3], "little") >> (start & 7)
        self._window, self._held, self._window_stop = window >> count, stop - start - count, stop
        return window & (1 << count) - 1

    # Compiled, the class would otherwise refuse to be copied or pickled.
    def __getstate__(self) -> tuple[Any, ...]:
        return self._data, self._size, self.position, vars(self)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        vars(self).update(state[3])
        self._data, self._size, self.position = state[:3]

    def _end_at(self, size: int) -> None:
        self._size = size
        if self._window_stop > size:
            self._held, self._window_stop = self._held - (self._window_stop - size), size
