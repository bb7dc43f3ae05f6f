"""The coders of quantized vectors, rotators and movement. Their states are the engine's own steps."""

from typing import Any

from archives.bits.archive import BitArchive, BitReader
from archives.bits.quantize import NORMAL_BITS, angle_steps, angles_of, fixed_step, vector_steps
from archives.errors import EncodeError
from structops.engine.geometry import Rotator, Vector
from structops.net.movement import settings_of
from structops.net.replication import varints
from structops.net.replication.coders.containers import TupleCoder
from structops.net.replication.coders.scalars import Coder
from structops.net.replication.references import References

Steps = tuple[int, ...]
_STILL = (0, 0, 0)


def _write_steps(ar: BitArchive, differences: list[int], usual_width: int) -> None:
    """A bit for each axis, the width of the widest difference, and those that are not zero at that width."""
    x, y, z = differences
    ar.bits(3, (x != 0) | (y != 0) << 1 | (z != 0) << 2)
    if folded := [2 * step - 2 if step > 0 else -2 * step - 1 for step in differences if step]:
        width = max(folded).bit_length()
        varints.write_signed(ar, width - usual_width, 1)
        if len(folded) == 1 and width:  # Its top bit must be set.
            ar.bits(width - 1, folded[0] ^ 1 << (width - 1))
        else:
            for step in folded:
                ar.bits(width, step)


def _read_steps(ar: BitReader, base: Steps, usual_width: int) -> Steps:
    steps, mask = list(base), ar.bits(3)
    width = usual_width + varints.read_signed(ar, 1) if mask else 0
    if not 0 <= width <= 64:
        raise ar.error(f"a component cannot have {width} bits")
    for axis in range(3):
        if mask >> axis & 1:
            folded = ar.bits(width - 1) | 1 << (width - 1) if mask.bit_count() == 1 and width else ar.bits(width)
            steps[axis] += ~(folded >> 1) if folded & 1 else (folded >> 1) + 1
    return tuple(steps)


def _write_vector(ar: BitArchive, state: Steps, base: Steps, scale: int) -> None:
    # The usual change is about a metre, or a metre a second.
    _write_steps(ar, [new - old for new, old in zip(state, base, strict=True)], 6 + scale.bit_length())


def _read_vector(ar: BitReader, base: Steps, scale: int) -> Steps:
    return _read_steps(ar, base, 6 + scale.bit_length())


def _write_angles(ar: BitArchive, state: Steps, base: Steps, bits: int) -> None:
    half = 1 << (bits - 1)
    for new, old in zip(state, base, strict=True):
        turn = (new - old + half) % (2 * half) - half
        if ar.bit(turn != 0):
            varints.write_signed(ar, turn - (turn > 0), bits - 5)


def _read_angles(ar: BitReader, base: Steps, bits: int) -> Steps:
    steps = list(base)
    for axis in range(3):
        if ar.bit():
            turn = varints.read_signed(ar, bits - 5)
            steps[axis] += turn + (turn >= 0)
    return tuple(step % (1 << bits) for step in steps)


class VectorCoder(Coder):
    zero = _STILL
    weight = 8

    def __init__(self, kind: Any) -> None:
        super().__init__(kind)
        self._scale: int = kind.scale or (1 << (NORMAL_BITS - 1)) - 1

    def quantize(self, value: Any, references: References) -> Any:
        if self.kind.scale is None:
            return tuple([fixed_step(part, 1, NORMAL_BITS) for part in self.kind.check(value)])
        return vector_steps(self.kind.own(value), self._scale)

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        if self.kind.scale is None and max(map(abs, state)) > self._scale + 1:
            raise EncodeError("a normal's components lie between -1 and 1")
        return Vector(*(step / self._scale for step in state))

    def write(self, ar: BitArchive, state: Any, base: Any) -> None:
        _write_vector(ar, state, base, self.kind.scale or 100)

    def read(self, ar: BitReader, base: Any) -> Any:
        return _read_vector(ar, base, self.kind.scale or 100)


class RotatorCoder(Coder):
    zero = _STILL
    weight = 8

    def quantize(self, value: Any, references: References) -> Any:
        return angle_steps(self.kind.own(value), 16)

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        return Rotator(*angles_of(state, 16))

    def write(self, ar: BitArchive, state: Any, base: Any) -> None:
        _write_angles(ar, state, base, 16)

    def read(self, ar: BitReader, base: Any) -> Any:
        return _read_angles(ar, base, 16)


class MovementCoder(Coder):
    """Location, rotation and velocity, after one bit for all the fields that seldom change.

    The settings travel with those, so that a peer with other defaults cannot misread the steps.
    """

    SELDOM = ("asleep", "server_frame", "physics_handle", "location_scale", "velocity_scale", "rotation_bits")
    _OPTIONAL = ("angular_velocity", "acceleration")
    weight = 64

    def __init__(self, kind: Any, seldom: TupleCoder) -> None:
        super().__init__(kind)
        self._seldom = seldom
        self.zero = ((False, (), (), 100, 1, 8), (False, False), *[_STILL] * 5)

    def quantize(self, value: Any, references: References) -> Any:
        value = self.kind.own(value)
        location_scale, velocity_scale, rotation_bits = settings_of(value)
        vector = self.kind.site.plain("StructProperty(Vector)").own
        optional = [getattr(value, name) for name in self._OPTIONAL]
        return (
            self._seldom.quantize([getattr(value, name) for name in self.SELDOM], references),
            (optional[0] is not None, optional[1] is not None),
            vector_steps(vector(value.location), location_scale),
            angle_steps(self.kind.site.plain("StructProperty(Rotator)").own(value.rotation), rotation_bits),
            vector_steps(vector(value.velocity), velocity_scale),
            *[_STILL if one is None else vector_steps(vector(one), velocity_scale) for one in optional],
        )

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        seldom, present, location, rotation, *speeds = state
        value = self.kind.schema.cls(
            **dict(zip(self.SELDOM, self._seldom.dequantize(seldom, None, references), strict=True))
        )
        location_scale, velocity_scale, rotation_bits = settings_of(value)
        value.location = Vector(*(step / location_scale for step in location))
        value.rotation = Rotator(*angles_of(rotation, rotation_bits))
        for name, is_present, steps in zip(("velocity", *self._OPTIONAL), (True, *present), speeds, strict=True):
            setattr(value, name, Vector(*(step / velocity_scale for step in steps)) if is_present else None)
        return value

    def write(self, ar: BitArchive, state: Any, base: Any) -> None:
        if ar.bit(state[:2] != base[:2]):
            self._seldom.write(ar, state[0], base[0])
            ar.bits(2, state[1][0] | state[1][1] << 1)
        location_scale, velocity_scale, rotation_bits = state[0][3:]
        _write_vector(ar, state[2], base[2], location_scale)
        _write_angles(ar, state[3], base[3], rotation_bits)
        for index, is_present in enumerate((True, *state[1]), 4):
            if is_present:
                _write_vector(ar, state[index], base[index], velocity_scale)

    def read(self, ar: BitReader, base: Any) -> Any:
        seldom, present = (self._seldom.read(ar, base[0]), (ar.bit(), ar.bit())) if ar.bit() else base[:2]
        location_scale, velocity_scale, rotation_bits = seldom[3:]
        if rotation_bits not in (8, 16):
            raise ar.error(f"a rotation cannot have {rotation_bits} bits")
        location = ar.labelled(".location", _read_vector, base[2], location_scale)
        rotation = ar.labelled(".rotation", _read_angles, base[3], rotation_bits)
        speeds = [
            ar.labelled(f".{name}", _read_vector, old, velocity_scale) if is_present else _STILL
            for name, is_present, old in zip(("velocity", *self._OPTIONAL), (True, *present), base[4:], strict=True)
        ]
        return seldom, present, location, rotation, *speeds
