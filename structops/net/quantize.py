"""Vectors, normals and rotators, as the engine packs them. Saving returns the value unrounded."""

import math

from archives.bits import BitArchive
from archives.errors import EncodeError
from structops.engine.geometry import Rotator, Vector

_WIDTH_BITS = 6
_NORMAL_BITS = 16


def has_large_world_coordinates(ar: BitArchive) -> bool:
    """Version 26 is a side branch that keeps the older encodings."""
    return ar.net_version >= 23 and ar.net_version != 26


def vector(ar: BitArchive, value: Vector | None = None) -> Vector:
    """An FVector at full width."""
    return Vector(*map(ar.f64 if has_large_world_coordinates(ar) else ar.f32, value or Vector()))


def quantized_vector(ar: BitArchive, value: Vector | None = None, *, scale: int = 1, max_bits: int = 20) -> Vector:
    """A vector in steps of 1 / `scale`. NetQuantize, 10 and 100 have 20, 24 and 30 as `max_bits`, which UE5 ignores."""
    value = value or Vector()
    steps = [_round(component * scale) for component in value] if ar.saving else [0, 0, 0]
    if has_large_world_coordinates(ar):
        loaded = _ue5_vector(ar, steps, scale)
    else:
        loaded = Vector(*(step / scale for step in _ue4_steps(ar, steps, max_bits)))
    return loaded if ar.loading else value


def _ue4_steps(ar: BitArchive, steps: list[int], max_bits: int) -> list[int]:
    size = max(1, max(map(abs, steps)).bit_length()) - 1
    if size >= max_bits:
        raise EncodeError(f"a component of {max(map(abs, steps))} steps does not fit in {max_bits} bits")
    size = ar.bounded_int(max_bits, size)
    bias = 1 << (size + 1)
    return [ar.bits(size + 2, step + bias) - bias for step in steps]


def _ue5_vector(ar: BitArchive, steps: list[int], scale: int) -> Vector:
    width = 1 + max((step if step >= 0 else ~step).bit_length() for step in steps)
    if width >= 1 << _WIDTH_BITS:
        raise EncodeError(f"a component of {max(map(abs, steps))} steps does not fit in 63 bits")
    width, is_scaled = ar.bits(_WIDTH_BITS, width), ar.bit(True)
    if width == 0:  # Not quantized after all. The bit then says that the components are doubles.
        return Vector(*((ar.f64 if is_scaled else ar.f32)(0.0) for _ in range(3)))
    sign = 1 << (width - 1)
    signed = ((ar.bits(width, step % (2 * sign)) ^ sign) - sign for step in steps)
    return Vector(*(step / (scale if is_scaled else 1) for step in signed))


def fixed_float(ar: BitArchive, value: float = 0.0, *, limit: int = 1, bits: int = _NORMAL_BITS) -> float:
    """A number from -`limit` to `limit`, in `bits` bits."""
    bias = 1 << (bits - 1)
    step = _round(value * (bias - 1) / limit) if ar.saving else 0
    if not -bias <= step < bias:
        raise EncodeError(f"{value!r} is outside -{limit} to {limit}")
    stored = ar.bits(bits, step + bias)
    return (stored - bias) * limit / (bias - 1) if ar.loading else value


def normal(ar: BitArchive, value: Vector | None = None) -> Vector:
    """FVector_NetQuantizeNormal."""
    return Vector(*(fixed_float(ar, component) for component in value or Vector()))


def rotator(ar: BitArchive, value: Rotator | None = None, *, bits: int = 16) -> Rotator:
    """A rotator with 8 or 16 bits for each axis that is not zero. It loads as degrees from 0 to 360."""
    value, turn = value or Rotator(), 1 << bits
    steps = [_round(degrees * turn / 360) % turn if ar.saving else 0 for degrees in value]
    loaded = Rotator(*(ar.bits(bits, step) * 360 / turn if ar.bit(step != 0) else 0.0 for step in steps))
    return loaded if ar.loading else value


def _round(number: float) -> int:
    if not math.isfinite(number):
        raise EncodeError(f"{number!r} cannot be quantized")
    whole = math.floor(number)
    return whole + (number - whole >= 0.5)
