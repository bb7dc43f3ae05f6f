"""FBitReader and FBitWriter: archives in which nothing is aligned.

Bit i of the stream is bit i % 8 of byte i // 8, so the buffer is one little-endian integer.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from archives.archive import Archive
from archives.bits.sink import BitSink
from archives.bits.source import BitSource
from archives.bits.trace import BitTrace
from archives.errors import DecodeError, EncodeError, Error, SchemaError, describe
from archives.lazy_pattern import lazy_pattern
from archives.names import join_name, split_name
from archives.numbers import I32, U32, N, Number
from archives.strings import decode_string, encode_string
from archives.versions import NEWEST, Versions

if TYPE_CHECKING:
    from bitstring import Bits

T = TypeVar("T")
# The engine network version of UE 5.2.
DEFAULT_NET_VERSION = 32
# bitstring counts from each byte's highest bit, and the engine from its lowest.
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_PACKED_GROUPS = 5
_UE4 = Versions.of_engine("4.27")
# The engine sends its built-in names by index. Only these have been seen in real bits; another reads as `EName(7)`.
_BUILT_IN_NAMES = {0: "None", 102: "Actor"}
_BUILT_IN_INDICES = {name: index for index, name in _BUILT_IN_NAMES.items()}
_UNKNOWN_BUILT_IN = lazy_pattern(r"EName\(([1-9][0-9]{0,8})\)")


class BitArchive(Archive):
    """An archive of bits. `position` counts them, and `net_version` is the engine network version that they follow."""

    position: int

    def __init__(self, net_version: int, package_map: Any) -> None:
        if not isinstance(net_version, int):
            raise SchemaError(f"net_version is a number, such as 32 for UE 5.2, got {describe(net_version)}")
        # Version 26 is a side branch that keeps the older encodings.
        super().__init__(NEWEST if net_version >= 23 and net_version != 26 else _UE4)
        self.net_version = net_version
        self.package_map = package_map
        self.position = 0
        self.trace: BitTrace | None = None

    @abstractmethod
    def bits(self, count: int, value: int = 0) -> int:
        """SerializeBits: an unsigned number in `count` bits, the lowest first."""

    def error(self, cause: str) -> DecodeError | EncodeError:
        """An error to raise for the value at this position."""
        return (
            DecodeError(f"{cause}, at bit {self.position}", offset=self.tell()) if self.loading else EncodeError(cause)
        )

    def labelled(self, step: str, serialize: Callable[..., T], *arguments: Any) -> T:
        """Call `serialize(self, *arguments)` for the value at one step of a path, for errors and for the trace."""
        value = None
        if self.trace:
            self.trace.enter(step, self.position)
        try:
            value = serialize(self, *arguments)
        except Error as error:
            raise error.within(step) from error.__cause__
        finally:
            if self.trace:
                self.trace.leave(self.position, value)
        return value

    def tell(self) -> int:
        return self.position // 8

    def bit(self, value: bool = False) -> bool:
        return self.bits(1, 1 if value else 0) == 1

    def bounded_int(self, limit: int, value: int = 0) -> int:
        """SerializeInt: a number below `limit`, which stops as soon as another bit could only take it past that."""
        if limit < 2 or (self.saving and not (isinstance(value, int) and 0 <= value < limit)):
            raise self.error(
                f"a bounded number needs a limit of 2 or more and a value below it, got {limit} and {describe(value)}"
            )
        sure = limit.bit_length() - 1
        low = self.bits(sure, value & (1 << sure) - 1 if self.saving else 0)
        return low | self.bits(1, value >> sure if self.saving else 0) << sure if low + (1 << sure) < limit else low

    def packed_int(self, value: int = 0) -> int:
        """SerializeIntPacked: seven bits at a time, each group after a bit that says whether another follows."""
        rest = U32.check(value, "a packed number") if self.saving else 0
        result = 0
        for group in range(_PACKED_GROUPS):
            byte = self.bits(8, (rest & 0x7F) << 1 | (rest > 0x7F))
            result, rest = result | (byte >> 1) << 7 * group, rest >> 7
            if not byte & 1 and result <= U32.highest:
                return result
        raise self.error("a packed number is longer than 32 bits")

    def enum(self, largest: int, value: int = 0) -> int:
        """An enum whose `_MAX` entry is `largest`. Older engines leave no room for that one."""
        return self.bits((largest if self.net_version >= 17 else largest - 1).bit_length(), value)

    def name(self, value: str = "") -> str:
        if self.saving and not isinstance(value, str):
            raise EncodeError(f"a name needs text, got {describe(value)}")
        given = (value or "None") if self.saving else "None"
        unknown = _UNKNOWN_BUILT_IN.fullmatch(given)
        index = int(unknown[1]) if unknown and int(unknown[1]) not in _BUILT_IN_NAMES else _BUILT_IN_INDICES.get(given)
        if self.bit(index is not None):
            index = (self.packed_int if self.net_version >= 6 else self.u32)(index or 0)
            return _BUILT_IN_NAMES.get(index, f"EName({index})") if self.loading else value
        text, number = split_name(given)
        return join_name(self.string(text), self.i32(number))

    def reference(self, value: str = "") -> str:
        path: str = self.string(value) if self.package_map is None else self.package_map.serialize_path(self, value)
        return path

    def payload(self, count: int, value: Bits | None = None) -> Bits:
        """`count` bits as they are."""
        if self.saving and (value is None or len(value) != count):
            raise EncodeError(f"the payload needs {count} bits")
        stored = int.from_bytes(value.to_bytes().translate(_MIRRORED), "little") if self.saving and value else 0
        return as_bits(self.bits(count, stored).to_bytes((count + 7) // 8, "little"), count)

    def raw(self, size: int, value: bytes = b"") -> bytes:
        if self.saving and len(value) != size:
            raise EncodeError(f"the value needs {size} bytes, got {len(value)}")
        return self.bits(8 * size, int.from_bytes(value, "little") if self.saving else 0).to_bytes(size, "little")

    def number(self, number: Number[N], value: N) -> N:
        if self.loading:
            return number.unpack(self.bits(8 * number.size).to_bytes(number.size, "little"))
        self.bits(8 * number.size, int.from_bytes(number.pack(number.check(value, number.name)), "little"))
        return value

    def string(self, value: str = "") -> str:
        return self._string(value, utf8=False)

    def utf8_string(self, value: str = "") -> str:
        return self._string(value, utf8=True)

    def _string(self, value: str, *, utf8: bool) -> str:
        if self.saving:
            stored = encode_string(value, utf8=utf8)
            self.raw(len(stored), stored)
            return value
        length = self.i32()
        stored = I32.pack(length) + self.raw(length if length >= 0 else -2 * length)
        try:
            return decode_string(stored, 0, len(stored), utf8=utf8)[0]
        except DecodeError as error:
            raise self.error(error.cause) from None


class BitReader(BitSource, BitArchive):
    """Loads from a `bitstring.Bits`, or from the first `size` bits of bytes in the engine's order."""

    loading = True

    def __init__(
        self,
        data: bytes | Bits,
        size: int | None = None,
        *,
        net_version: int = DEFAULT_NET_VERSION,
        package_map: Any = None,
    ) -> None:
        BitArchive.__init__(self, net_version, package_map)
        if isinstance(data, bytes | bytearray | memoryview):
            stored, available = bytes(data), 8 * len(data)
        else:
            stored, available = as_bytes(data), len(data)
        if size is not None and not 0 <= size <= available:
            raise DecodeError(f"a payload of {size} bits does not fit in {available}", offset=0)
        BitSource.__init__(self, stored, available if size is None else size)

    def exactly(self, size: int, serialize: Callable[..., T], *arguments: Any) -> T:
        """Call `serialize(self, *arguments)`, which must read the next `size` bits and no others."""
        if not 0 <= size <= self.remaining:
            raise self.error(f"the value needs {size} bits, {self.remaining} are left")
        whole = self._size
        self._end_at(self.position + size)
        try:
            value = serialize(self, *arguments)
            if self.remaining:
                raise self.error(f"{self.remaining} of the value's {size} bits are left unread")
        finally:
            self._end_at(whole)
        return value

    def count(self, value: int = 0) -> int:
        count = self.i32()
        if not 0 <= count <= self.remaining:
            raise self.error(f"a count of {count} does not fit the {self.remaining} bits left")
        return count


class BitWriter(BitSink, BitArchive):
    """Saves to memory. `bytes(writer)` is the stream padded with zeros, and `to_bits()` the stream exactly."""

    loading = False

    def __init__(self, *, net_version: int = DEFAULT_NET_VERSION, package_map: Any = None) -> None:
        BitArchive.__init__(self, net_version, package_map)
        BitSink.__init__(self)

    def to_bits(self) -> Bits:
        """What has been written, with the stream's first bit first."""
        return as_bits(bytes(self), self.position)


def as_bytes(bits: Bits) -> bytes:
    """In the engine's order, padded with zeros."""
    return bits.to_bytes().translate(_MIRRORED)


def as_bits(data: bytes, count: int) -> Bits:
    from bitstring import Bits

    return Bits.from_bytes(data.translate(_MIRRORED), length=count)
