"""Vectors, normals and angles as the engine packs them into bits.

A value is first rounded to whole steps. These functions load and save the steps, and say what each step is worth.
"""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from archives.errors import EncodeError, describe
from archives.numbers import F64

if TYPE_CHECKING:
    from archives.bits.archive import BitArchive

NORMAL_BITS = 16
_WIDTH_BITS = 6


class OutOfRangeError(EncodeError):
    """A number that a quantized form has no step for. The engine would clamp it."""


def to_step(number: float, steps_per_unit: float = 1) -> int:
    scaled = (number if type(number) is float else F64.check(number, "a quantized value")) * steps_per_unit
    if not math.isfinite(scaled):
        raise OutOfRangeError(f"{describe(number)} cannot be quantized")
    whole = math.floor(scaled)
    return whole + (scaled - whole >= 0.5)


def vector_steps(components: Iterable[float], scale: int) -> tuple[int, ...]:
    steps = tuple([to_step(component, scale) for component in components])
    if max(map(abs, steps)) >> 62:
        raise OutOfRangeError(f"a component of {max(map(abs, steps)) / scale:g} does not fit in 63 bits")
    return steps


def angle_steps(degrees: Iterable[float], bits: int) -> tuple[int, ...]:
    return tuple([to_step(angle, (1 << bits) / 360) % (1 << bits) for angle in degrees])


def angles_of(steps: Iterable[int], bits: int) -> list[float]:
    return [step * 360 / (1 << bits) for step in steps]


def fixed_step(value: float, limit: int, bits: int) -> int:
    bias = 1 << (bits - 1)
    step = to_step(value, (bias - 1) / limit)
    if not -bias <= step < bias:
        raise OutOfRangeError(f"{value!r} is outside -{limit} to {limit}")
    return step


def fixed_float(ar: "BitArchive", value: float = 0.0, *, limit: int = 1, bits: int = NORMAL_BITS) -> float:
    """A number from -`limit` to `limit`, in `bits` bits."""
    bias = 1 << (bits - 1)
    stored = ar.bits(bits, fixed_step(value, limit, bits) + bias if ar.saving else 0)
    return (stored - bias) * limit / (bias - 1) if ar.loading else value


def packed_angles(ar: "BitArchive", degrees: Sequence[float], bits: int) -> Sequence[float]:
    steps = angle_steps(degrees, bits) if ar.saving else (0, 0, 0)
    loaded = [ar.bits(bits, step) if ar.bit(step != 0) else 0 for step in steps]
    return angles_of(loaded, bits) if ar.loading else degrees


def packed_vector(ar: "BitArchive", components: Sequence[float], scale: int, max_bits: int) -> Sequence[float]:
    steps = vector_steps(components, scale) if ar.saving else (0, 0, 0)
    if ar.versions.large_world_coordinates:
        loaded = _ue5_vector(ar, steps, scale)
    else:
        loaded = [step / scale for step in _ue4_steps(ar, steps, max_bits)]
    return loaded if ar.loading else components


def _ue4_steps(ar: "BitArchive", steps: Sequence[int], max_bits: int) -> list[int]:
    size = max(1, max(map(abs, steps)).bit_length()) - 1
    if size >= max_bits:
        raise OutOfRangeError(f"a component of {max(map(abs, steps))} steps does not fit in {max_bits} bits")
    size = ar.bounded_int(max_bits, size)
    bias = 1 << (size + 1)
    return [ar.bits(size + 2, step + bias) - bias for step in steps]


def _ue5_vector(ar: "BitArchive", steps: Sequence[int], scale: int) -> list[float]:
    width = 1 + max((step if step >= 0 else ~step).bit_length() for step in steps)
    width, is_scaled = ar.bits(_WIDTH_BITS, width), ar.bit(True)
    if width == 0:  # Not quantized after all. The bit then says that the components are doubles.
        return [(ar.f64 if is_scaled else ar.f32)(0.0) for _ in range(3)]
    sign = 1 << (width - 1)
    signed = ((ar.bits(width, step % (2 * sign)) ^ sign) - sign for step in steps)
    return [step / (scale if is_scaled else 1) for step in signed]
