"""Unsigned fields of 1 to 32 bits, one call for each, by the bit archives and by bitstring."""

import random
from typing import Any

import bitstring

from archives import BitReader, BitWriter
from benchmarks.case import Case

_WIDTHS = (1, 7, 12, 16, 3, 32, 10, 1)


def _fields(count: int) -> list[tuple[int, int]]:
    chance = random.Random(1)
    return [(width, chance.getrandbits(width)) for width in _WIDTHS * (count // len(_WIDTHS))]


def _written(side: str, fields: list[tuple[int, int]]) -> Any:
    if side == "peer":
        array = bitstring.BitArray()
        for width, value in fields:
            array.append(bitstring.Bits(u=value, length=width))
        return bitstring.Bits(array)
    writer = BitWriter()
    for width, value in fields:
        writer.bits(width, value)
    return bytes(writer)


def _read(side: str, data: Any, forms: list[Any]) -> list[Any]:
    read = bitstring.Reader(data).read_value if side == "peer" else BitReader(data).bits
    return [read(form) for form in forms]


def _forms(side: str, fields: list[tuple[int, int]]) -> list[Any]:
    return [f"u{width}" if side == "peer" else width for width, _ in fields]


def write_bits(side: str, count: int) -> Case:
    fields = _fields(count)
    return Case(lambda: _written(side, fields), lambda data: hash(tuple(_read(side, data, _forms(side, fields)))))


def read_bits(side: str, count: int) -> Case:
    fields = _fields(count)
    data, forms = _written(side, fields), _forms(side, fields)
    return Case(lambda: _read(side, data, forms), lambda values: hash(tuple(values)))
