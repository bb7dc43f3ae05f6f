"""Small numbers in few bits: Exp-Golomb codes, change masks and lists. This module may be compiled."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from archives.bits.archive import BitArchive, BitReader, BitWriter
from archives.bits.sink import BitSink, put

_LONGEST_PREFIX = 70
_LONGEST_PLAIN_MASK = 16


class Fragment(NamedTuple):
    """Bits that are ready to be put into a packet."""

    size: int
    bits: int

    @classmethod
    def of(cls, write: Callable[..., object], *arguments: Any, package_map: Any = None) -> "Fragment":
        ar = BitWriter(package_map=package_map)
        write(ar, *arguments)
        return cls(ar.position, int(ar))

    def reader(self, package_map: Any, reader: type[BitReader] = BitReader) -> Any:
        return reader(self.bits.to_bytes((self.size + 7) // 8, "little"), self.size, package_map=package_map)


def write_count(ar: BitSink, number: int, order: int = 0) -> None:
    """As many zeros as the rest has bits beyond `order`, a one, and then `number + 2**order` less its top bit."""
    number += 1 << order
    width = number.bit_length() - 1
    zeros = width - order
    put(ar, zeros + 1 + width, ((number ^ 1 << width) << 1 | 1) << zeros)


def read_count(ar: BitArchive, order: int = 0) -> int:
    width = order
    while not ar.bits(1):
        width += 1
        if width > _LONGEST_PREFIX:
            raise ar.error("a number is too long")
    return (1 << width | ar.bits(width)) - (1 << order)


def write_signed(ar: BitSink, number: int, order: int = 0) -> None:
    write_count(ar, 2 * number if number >= 0 else -2 * number - 1, order)


def read_signed(ar: BitArchive, order: int = 0) -> int:
    folded = read_count(ar, order)
    return ~(folded >> 1) if folded & 1 else folded >> 1


def write_blob(ar: BitSink, data: bytes) -> None:
    write_count(ar, len(data), 3)
    put(ar, 8 * len(data), int.from_bytes(data, "little"))


def read_blob(ar: BitArchive) -> bytes:
    return ar.raw(read_count(ar, 3))


def write_text(ar: BitSink, text: str) -> None:
    write_blob(ar, text.encode("utf-8", "surrogatepass"))


def read_text(ar: BitArchive) -> str:
    try:
        return read_blob(ar).decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        raise ar.error("the text is not UTF-8") from None


def write_mask(ar: BitSink, state: tuple[Any, ...], base: tuple[Any, ...]) -> list[int]:
    """A bit for each member, set if it differs, or for few among many the gaps between them. Gives their indices."""
    length = len(state)
    changed = [index for index in range(length) if state[index] is not base[index] and state[index] != base[index]]
    if length > _LONGEST_PLAIN_MASK and ar.bits(1, 8 * len(changed) < length):
        write_count(ar, len(changed), 0)
        for index, previous in zip(changed, (-1, *changed), strict=False):
            write_count(ar, index - previous - 1, 3)
    else:
        mask = 0
        for index in changed:
            mask |= 1 << index
        put(ar, length, mask)
    return changed


def read_mask(ar: BitArchive, length: int) -> list[int]:
    if length <= _LONGEST_PLAIN_MASK or not ar.bit():
        mask = ar.bits(length)
        return [index for index in range(length) if mask >> index & 1]
    changed = [-1]
    for _ in range(read_count(ar)):
        changed.append(changed[-1] + 1 + read_count(ar, 3))
        if changed[-1] >= length:
            raise ar.error(f"there is no member {changed[-1]} among {length}")
    return changed[1:]


def write_list(ar: BitSink, fragments: Sequence[Fragment]) -> None:
    """A one before each item, and a zero at the end."""
    for size, bits in fragments:
        put(ar, size + 1, bits << 1 | 1)
    put(ar, 1, 0)


def each_listed(ar: BitArchive) -> Iterator[None]:
    while ar.bits(1):
        yield
