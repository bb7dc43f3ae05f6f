"""Coder (Iris's FNetSerializer), and the coders of single values.

A value is quantized to a *state*: plain, unchangeable data that every connection shares, and that compares with `==`.
A state is written as its difference from a base, which is `zero` if the peer has none.
"""

from abc import ABC, abstractmethod
from typing import Any

from archives.bits.archive import BitArchive, BitReader, BitWriter
from archives.numbers import F32, F64
from structops.core.kind import Kind
from structops.net.replication import varints
from structops.net.replication.references import References
from structops.net.replication.varints import Fragment
from structops.reflection.heap import External

_SMALL = 1 << 13


class Coder(ABC):
    zero: Any = 0
    # Roughly the memory that one value takes, in numbers.
    weight = 1
    # Whether one state does for every connection.
    is_shared = True

    def __init__(self, kind: Any) -> None:
        self.kind = kind

    @abstractmethod
    def quantize(self, value: Any, references: References) -> Any: ...

    @abstractmethod
    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        """A new value. It takes from `current`, which may be None, only what is not replicated."""

    @abstractmethod
    def write(self, ar: BitWriter, state: Any, base: Any) -> None: ...

    @abstractmethod
    def read(self, ar: BitReader, base: Any) -> Any: ...

    def as_received(self, state: Any, base: Any) -> Any:
        """The state to write, and to keep as a baseline."""
        return state

    def read_at(self, ar: BitReader, step: str, base: Any) -> Any:
        """As `read`, for a value at a step of a path. A trace gets the value rather than its state."""
        index = len(ar.trace.spans) if ar.trace else 0
        state = ar.labelled(step, self.read, base)
        if ar.trace and len(ar.trace.spans) == index + 1:
            ar.trace.spans[index] = ar.trace.spans[index]._replace(value=self.dequantize(state, None, ar.package_map))
        return state


class ExactCoder(Coder):
    """For a value that is its own state."""

    def quantize(self, value: Any, references: References) -> Any:
        return self.kind.check(value)

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        return state


class BoolCoder(ExactCoder):
    zero = False

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        ar.bit(state)

    def read(self, ar: BitReader, base: Any) -> Any:
        return ar.bit()


class IntegerCoder(ExactCoder):
    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        if ar.bit(abs(state - base).bit_length() < 4 * self.kind.size):
            varints.write_signed(ar, state - base, 2)
        else:
            ar.bits(8 * self.kind.size, state - self.kind.number.lowest)

    def read(self, ar: BitReader, base: Any) -> Any:
        if ar.bit():
            return self.kind.check(base + varints.read_signed(ar, 2))
        return ar.bits(8 * self.kind.size) + self.kind.number.lowest


class EnumCoder(ExactCoder):
    def __init__(self, kind: Any) -> None:
        super().__init__(kind)
        self.zero = kind.zero()

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        self.kind.net(ar, state)

    def read(self, ar: BitReader, base: Any) -> Any:
        return self.kind.net(ar, base)


class TextCoder(ExactCoder):
    zero = ""

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        varints.write_text(ar, state)

    def read(self, ar: BitReader, base: Any) -> Any:
        return varints.read_text(ar)


class RealCoder(Coder):
    """The state is the number's bytes, so that a NaN equals itself. Whole numbers are the ones that code shortly."""

    def __init__(self, kind: Any) -> None:
        super().__init__(kind)
        self._number = kind.number
        self.zero = bytes(kind.size)

    def quantize(self, value: Any, references: References) -> Any:
        return self._number.pack(self.kind.check(value))

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        return self._number.unpack(state)

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        value, origin = self._number.unpack(state), self._origin(base)
        if ar.bit(abs(value - origin) < _SMALL and self._number.pack(int(value)) == state):
            varints.write_signed(ar, int(value) - origin, 3)
        elif self._number is F64 and ar.bit(abs(value) < 1e38 and F32.unpack(F32.pack(value)) == value):
            ar.raw(4, F32.pack(value))
        else:
            ar.raw(len(state), state)

    def read(self, ar: BitReader, base: Any) -> Any:
        if ar.bit():
            return self._number.pack(self._origin(base) + varints.read_signed(ar, 3))
        return F64.pack(ar.f32()) if self._number is F64 and ar.bit() else ar.raw(self._number.size)

    def _origin(self, base: bytes) -> int:
        value = self._number.unpack(base)
        return int(value) if abs(value) < 1e15 else 0


class BytesCoder(Coder):
    """Only what lies between the bytes that the base starts and ends with."""

    zero = b""

    def quantize(self, value: Any, references: References) -> Any:
        state = bytes(self.kind.own(value))
        references.spend(len(state) // 8)
        return state

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        references.spend(len(state) // 8)
        return self.kind.check(state)

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        head = tail = 0
        if base:
            head = _shared_start(state, base)
            tail = _shared_start(state[head:][::-1], base[head:][::-1])
            varints.write_count(ar, head)
            varints.write_count(ar, tail)
        varints.write_blob(ar, state[head : len(state) - tail])

    def read(self, ar: BitReader, base: Any) -> Any:
        head, tail = (varints.read_count(ar), varints.read_count(ar)) if base else (0, 0)
        if head + tail > len(base):
            raise ar.error(f"{head + tail} bytes cannot be kept out of {len(base)}")
        state = base[:head] + varints.read_blob(ar) + base[len(base) - tail :]
        ar.package_map.spend(len(state) // 8)
        return state


def _shared_start(one: bytes, other: bytes) -> int:
    size = min(len(one), len(other))
    return size - ((int.from_bytes(one[:size]) ^ int.from_bytes(other[:size])).bit_length() + 7) // 8


class ReferenceCoder(Coder):
    """The state is an id, or a static object's path."""

    def quantize(self, value: Any, references: References) -> Any:
        return references.address_of(self.kind.referent(value))

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        found = references.object_at(state)
        if isinstance(state, str) and not isinstance(found, self.kind.cls):
            found = External(state)
        return self.kind.wrap(self.kind.of_class(found))

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        if ar.bit(isinstance(state, str)):
            varints.write_text(ar, state)
        else:
            write_id(ar, state)

    def read(self, ar: BitReader, base: Any) -> Any:
        return varints.read_text(ar) if ar.bit() else read_id(ar)


def write_id(ar: BitWriter, guid: int) -> None:
    varints.write_count(ar, guid // 2, 6)


def read_id(ar: BitArchive) -> int:
    return 2 * varints.read_count(ar, 6)


class BitsCoder(Coder):
    """Any other value, a struct with a NetSerialize among them. The state is the engine's bits, and goes whole."""

    zero = None

    def __init__(self, kind: Kind[Any], *, is_shared: bool = True) -> None:
        super().__init__(kind)
        self.is_shared = is_shared
        self.weight = 16

    def quantize(self, value: Any, references: References) -> Any:
        return Fragment.of(self.kind.net, value, package_map=references)

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        if state is None:
            return self.kind.default()
        references.spend(state.size // 64)
        start = self.kind.default() if current is None else current
        return state.reader(references).exactly(state.size, self.kind.net, start)

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        varints.write_count(ar, state.size, 4)
        ar.bits(*state)

    def read(self, ar: BitReader, base: Any) -> Any:
        size = varints.read_count(ar, 4)
        if ar.trace:
            ar.exactly(size, self.kind.net, self.kind.default())
            ar.position -= size
        return Fragment(size, ar.bits(size))
