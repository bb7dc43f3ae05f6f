"""The coders of quantized vectors, rotators and movement. Their states are the engine's own steps.

This module may be compiled; movement.pxd has its C types.
"""

import operator
from typing import Any

from archives.bits.archive import BitReader, BitWriter
from archives.bits.quantize import NORMAL_BITS, angle_steps, angles_of, fixed_step, vector_steps
from archives.bits.sink import BitSink, put
from archives.errors import EncodeError
from structops.engine.geometry import Rotator, Vector
from structops.net.movement import RepMovement, settings_of
from structops.net.replication import varints
from structops.net.replication.coders.containers import TupleCoder
from structops.net.replication.coders.scalars import Coder
from structops.net.replication.references import References
from structops.net.replication.varints import write_signed

Steps = tuple[int, ...]
_STILL = (0, 0, 0)


def _folded(difference: int) -> int:
    return 2 * difference - 2 if difference > 0 else -2 * difference - 1


def _write_vector(ar: BitSink, state: Steps, base: Steps, scale: int) -> None:
    """A bit for each axis, the width of the widest difference, and those that are not zero at that width."""
    mask, folded, widest = 0, [], 0
    for axis in range(3):
        if difference := state[axis] - base[axis]:
            mask |= 1 << axis
            folded.append(step := _folded(difference))
            widest |= step
    put(ar, 3, mask)
    if mask:
        width = widest.bit_length()
        # The usual change is about a metre, or a metre a second.
        write_signed(ar, width - 6 - scale.bit_length(), 1)
        if len(folded) == 1 and width:  # Its top bit must be set.
            put(ar, width - 1, folded[0] ^ 1 << (width - 1))
        else:
            for step in folded:
                put(ar, width, step)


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


def _read_vector(ar: BitReader, base: Steps, scale: int) -> Steps:
    return _read_steps(ar, base, 6 + scale.bit_length())


def _write_angles(ar: BitSink, state: Steps, base: Steps, bits: int) -> None:
    if state == base:
        put(ar, 3, 0)
        return
    half = 1 << (bits - 1)
    for axis in range(3):
        turn = (state[axis] - base[axis] + half) % (2 * half) - half
        put(ar, 1, 1 if turn else 0)
        if turn:
            write_signed(ar, turn - (turn > 0), bits - 5)


def _vector_steps(kind: Any, value: Any, scale: int) -> Steps:
    """As `vector_steps`, which is left the values that need checking."""
    if type(value) is Vector:
        try:
            return _step(value.x * scale), _step(value.y * scale), _step(value.z * scale)
        except (TypeError, ValueError, OverflowError):
            pass
    return vector_steps(kind.own(value), scale)


def _angle_steps(kind: Any, value: Any, bits: int) -> Steps:
    if type(value) is Rotator:
        turn = 1 << bits
        scale = turn / 360
        try:
            return _step(value.pitch * scale) % turn, _step(value.yaw * scale) % turn, _step(value.roll * scale) % turn
        except (TypeError, ValueError, OverflowError):
            pass
    return angle_steps(kind.own(value), bits)


def _step(scaled: float) -> int:
    if not -1e15 < scaled < 1e15:
        raise ValueError
    whole = int(scaled)
    return whole + (scaled - whole >= 0.5) - (whole - scaled > 0.5)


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
        return _vector_steps(self.kind, value, self._scale)

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        if self.kind.scale is None and max(map(abs, state)) > self._scale + 1:
            raise EncodeError("a normal's components lie between -1 and 1")
        return Vector(*(step / self._scale for step in state))

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        _write_vector(ar, state, base, self.kind.scale or 100)

    def read(self, ar: BitReader, base: Any) -> Any:
        return _read_vector(ar, base, self.kind.scale or 100)


class RotatorCoder(Coder):
    zero = _STILL
    weight = 8

    def quantize(self, value: Any, references: References) -> Any:
        return _angle_steps(self.kind, value, 16)

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        return Rotator(*angles_of(state, 16))

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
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
        self._vector, self._rotator = (kind.site.plain(f"StructProperty({name})") for name in ("Vector", "Rotator"))
        self._seldom_of = operator.attrgetter(*self.SELDOM)
        # The last of those that were checked, and their state, in one tuple so that threads see them together.
        self._checked: tuple[Any, Any] = None, None
        self.zero = ((False, (), (), 100, 1, 8), (False, False), *[_STILL] * 5)

    @staticmethod
    def has_physics(state: Any) -> bool:
        return state is not None and bool(state[1][0])

    def quantize(self, value: Any, references: References) -> Any:
        if type(value) is not RepMovement:
            value = self.kind.own(value)
        given, (checked, seldom) = self._seldom_of(value), self._checked
        if given != checked:
            settings_of(value)
            seldom = self._seldom.quantize(given, references.afresh())
            self._checked = given, seldom
        vector, angular, acceleration = self._vector, value.angular_velocity, value.acceleration
        return (
            seldom,
            (angular is not None, acceleration is not None),
            _vector_steps(vector, value.location, seldom[3]),
            _angle_steps(self._rotator, value.rotation, seldom[5]),
            _vector_steps(vector, value.velocity, seldom[4]),
            _STILL if angular is None else _vector_steps(vector, angular, seldom[4]),
            _STILL if acceleration is None else _vector_steps(vector, acceleration, seldom[4]),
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

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        seldom, (has_angular, has_acceleration) = state[0], state[1]
        if seldom == base[0] and state[1] == base[1]:
            put(ar, 1, 0)
        else:
            put(ar, 1, 1)
            self._seldom.write(ar, seldom, base[0])
            put(ar, 2, has_angular | has_acceleration << 1)
        _write_vector(ar, state[2], base[2], seldom[3])
        _write_angles(ar, state[3], base[3], seldom[5])
        _write_vector(ar, state[4], base[4], seldom[4])
        if has_angular:
            _write_vector(ar, state[5], base[5], seldom[4])
        if has_acceleration:
            _write_vector(ar, state[6], base[6], seldom[4])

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
