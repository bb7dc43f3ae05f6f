"""The engine's number formats: their bytes, their ranges and their JSON spelling.

In JSON, whatever a double cannot hold is a string: integers past 2**53, NaN, the infinities and negative zero.
"""

import math
import operator
import struct
from abc import ABC, abstractmethod
from typing import Any, Generic, Self, TypeVar

from archives.errors import EncodeError, describe
from archives.lazy_pattern import lazy_pattern

N = TypeVar("N", int, float)

_EXACT_IN_A_DOUBLE = 2**53 - 1
_DIGITS = lazy_pattern("-?[0-9]{1,40}")
_NAN_WITH_BITS = lazy_pattern(r"NaN\(0x([0-9A-Fa-f]{1,16})\)")
_SPECIAL_FLOATS = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf, "-0.0": -0.0}


class NaN32(float):
    """A 32-bit NaN with its stored bytes, since widening a signalling NaN to a Python float changes its bits."""

    stored: bytes

    @classmethod
    def of(cls, stored: bytes) -> Self:
        nan = cls("nan")
        nan.stored = stored
        return nan


class Number(ABC, Generic[N]):
    """One fixed-width, little-endian number format. `owner` arguments name it in messages."""

    def __init__(self, name: str, code: str) -> None:
        self.name = name
        self.code = code
        self.layout = struct.Struct(f"<{code}")
        self.size = self.layout.size

    def unpack(self, data: bytes, offset: int = 0) -> N:
        value: N = self.layout.unpack_from(data, offset)[0]
        return value

    def pack(self, value: N) -> bytes:
        """The bytes of a value that `check` has passed."""
        return self.layout.pack(value)

    @abstractmethod
    def check(self, value: object, owner: str) -> N:
        """The value as it would be read back, or an EncodeError."""

    @abstractmethod
    def to_json(self, value: N) -> int | float | str: ...

    @abstractmethod
    def from_json(self, data: object, owner: str) -> N: ...


class Integer(Number[int]):
    def __init__(self, name: str, code: str) -> None:
        super().__init__(name, code)
        bits = 8 * self.size
        self.lowest = -(1 << (bits - 1)) if code.islower() else 0
        self.highest = self.lowest + (1 << bits) - 1

    def check(self, value: object, owner: str) -> int:
        if type(value) is int and self.lowest <= value <= self.highest:
            return value
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise EncodeError(f"{owner} needs a whole number, got {describe(value)}")
        number = operator.index(value)
        if not self.lowest <= number <= self.highest:
            raise EncodeError(f"{describe(number)} is out of range: {owner} holds {self.lowest} to {self.highest}")
        return number

    def to_json(self, value: int) -> int | str:
        return value if abs(value) <= _EXACT_IN_A_DOUBLE else str(value)

    def from_json(self, data: object, owner: str) -> int:
        if self.size == 8 and isinstance(data, str) and _DIGITS.fullmatch(data):
            data = int(data)
        number = self.check(data, owner)
        if isinstance(data, float) and abs(number) > _EXACT_IN_A_DOUBLE:
            raise EncodeError(f"{data!r} may have been rounded", hint="write all its digits, in quotes")
        return number


class Double(Number[float]):
    def check(self, value: Any, owner: str) -> float:
        if type(value) is not float and (isinstance(value, bool) or not _is_real(value)):
            raise EncodeError(f"{owner} needs a number, got {describe(value)}")
        try:
            return self.unpack(self.pack(value if isinstance(value, float) else float(value)))
        except OverflowError:
            raise self._out_of_range(describe(value), owner) from None

    def to_json(self, value: float) -> float | str:
        if math.isnan(value):
            stored = self.pack(value)
            return "NaN" if stored == self.pack(math.nan) else f"NaN(0x{stored[::-1].hex().upper()})"
        if math.isinf(value):
            return "Infinity" if value > 0 else "-Infinity"
        if value == 0:
            return "-0.0" if math.copysign(1, value) < 0 else 0.0
        return self.shortest(value)

    def from_json(self, data: object, owner: str) -> float:
        if isinstance(data, float) and math.isinf(data):  # A literal such as 1e999.
            raise self._out_of_range("the number", owner)
        if isinstance(data, str):
            if (match := _NAN_WITH_BITS.fullmatch(data)) and len(match[1]) == 2 * self.size:
                value = self.unpack(bytes.fromhex(match[1])[::-1])
                if math.isnan(value):
                    return value
            data = _SPECIAL_FLOATS.get(data, data)
        return self.check(data, owner)

    def shortest(self, value: float) -> float:
        """The float with the fewest digits that is stored as the same bytes."""
        return value

    def _out_of_range(self, what: str, owner: str) -> EncodeError:
        limit = "3.4e38" if self.size == 4 else "1.8e308"
        return EncodeError(f"{what} is out of range: {owner} holds -{limit} to {limit}")


def _is_real(value: object) -> bool:
    return hasattr(value, "__float__") or hasattr(value, "__index__")


class Single(Double):
    def unpack(self, data: bytes, offset: int = 0) -> float:
        value: float = self.layout.unpack_from(data, offset)[0]
        return value if value == value else NaN32.of(data[offset : offset + 4])

    def pack(self, value: float) -> bytes:
        return value.stored if type(value) is NaN32 else self.layout.pack(value)

    def shortest(self, value: float) -> float:
        stored = self.layout.pack(value)
        for digits in (6, 7, 8):
            rounded = float(f"{value:.{digits}g}")
            if abs(rounded) <= 3.4028235e38 and self.layout.pack(rounded) == stored:
                return rounded
        return float(f"{value:.9g}")


I8 = Integer("int8", "b")
I16 = Integer("int16", "h")
I32 = Integer("int32", "i")
I64 = Integer("int64", "q")
U8 = Integer("uint8", "B")
U16 = Integer("uint16", "H")
U32 = Integer("uint32", "I")
U64 = Integer("uint64", "Q")
F32 = Single("float", "f")
F64 = Double("double", "d")
