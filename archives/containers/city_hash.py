"""CityHash64, version 1.1, by which IoStore knows packages, objects and names.

The one library that has this version has no Windows wheel for current Pythons. The tests compare with it.
"""

import functools
import struct

_K0, _K1, _K2, _PAIR = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F, 0x9DDFEA08EB382D69
_MASK = 2**64 - 1
_TWO, _FOUR, _EIGHT = (struct.Struct(f"<{count}Q").unpack_from for count in (2, 4, 8))
# The engine folds the case of these letters alone.
LOWER_CASE = {letter: letter + 32 for letter in range(ord("A"), ord("Z") + 1)}


@functools.lru_cache(4096)
def name_id(name: str) -> int:
    """FPackageId::FromName. A container's id and the hash of an object's path are made in the same way."""
    return city_hash(name.translate(LOWER_CASE).encode("utf-16-le", "surrogatepass"))


def city_hash(data: bytes) -> int:
    size = len(data)
    if size > 64:
        return _long(data)
    factor = _K2 + 2 * size
    if size > 32:
        (a, b, e, f), (c, d), (h, last) = _FOUR(data), _TWO(data, size - 32)[::-1], _TWO(data, size - 16)
        a, e, f, h = a * _K2, e * _K2, f * 9, h * factor
        u = _rotated(a + last, 43) + (_rotated(b, 30) + c) * 9
        v = ((a + last) ^ d) + f + 1
        x = _rotated(e + f, 42) + c
        y = (_swapped((v + _swapped((u + v) * factor) + h) * factor) + last) * factor
        z = e + f + c
        a = _swapped((x + z) * factor + y) + b
        return int(_mixed((z + a) * factor + d + h) * factor + x) & _MASK
    if size > 16:
        (a, b), (d, c) = _TWO(data), _TWO(data, size - 16)
        a, c, d = a * _K1, c * factor, d * _K2
        return _pair(_rotated(a + b, 43) + _rotated(c, 30) + d, a + _rotated(b + _K2, 18) + c, factor)
    if size >= 8:
        a, b = int.from_bytes(data[:8], "little") + _K2, int.from_bytes(data[-8:], "little")
        return _pair(_rotated(b, 37) * factor + a, (_rotated(a, 25) + b) * factor, factor)
    if size >= 4:
        return _pair(size + (int.from_bytes(data[:4], "little") << 3), int.from_bytes(data[-4:], "little"), factor)
    if size:
        return _mixed((data[0] + (data[size >> 1] << 8)) * _K2 ^ (size + (data[-1] << 2)) * _K0) * _K2 & _MASK
    return _K2


def _long(data: bytes) -> int:
    size = len(data)
    end = _EIGHT(data, size - 64)
    x, y, z = end[3], end[6] + end[1], _pair(end[2] + size, end[5])
    v, w = _weak(end[:4], size, z), _weak(end[4:], y + _K1, x)
    x = x * _K1 + _TWO(data)[0]
    for at in range(0, (size - 1) & ~63, 64):
        words = _EIGHT(data, at)
        x = _rotated(x + y + v[0] + words[1], 37) * _K1 ^ w[1]
        y = _rotated(y + v[1] + words[6], 42) * _K1 + v[0] + words[5]
        z = _rotated(z + w[0], 33) * _K1
        v, w = _weak(words[:4], v[1] * _K1, x + w[0]), _weak(words[4:], z + w[1], y + words[2])
        x, z = z, x
    return _pair(_pair(v[0], w[0]) + _mixed(y) * _K1 + z, _pair(v[1], w[1]) + x)


def _weak(words: tuple[int, ...], a: int, b: int) -> tuple[int, int]:
    first = a + words[0]
    a = first + words[1] + words[2]
    return (a + words[3]) & _MASK, (_rotated(b + first + words[3], 21) + _rotated(a, 44) + first) & _MASK


def _pair(u: int, v: int, factor: int = _PAIR) -> int:
    return _mixed((v ^ _mixed((u ^ v) * factor)) * factor) * factor & _MASK


def _mixed(value: int) -> int:
    value &= _MASK
    return value ^ value >> 47


def _rotated(value: int, bits: int) -> int:
    value &= _MASK
    return (value >> bits | value << 64 - bits) & _MASK


def _swapped(value: int) -> int:
    return int.from_bytes((value & _MASK).to_bytes(8, "little"), "big")
