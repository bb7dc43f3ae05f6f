"""FRepMovement, whose scales are settings of the class that no replay states, and the vectors that it is made of.

A quarter of a replay's typed values are these, so they are read straight from the bits. The general forms in `net`
cost several times as much, and the tests hold the two to the same results.
"""

import itertools
import math
import struct
from typing import NamedTuple

from archives.bits.source import BitSource
from archives.errors import DecodeError
from structops.engine.geometry import Rotator, Vector
from structops.net.movement import RepMovement

_MAX_BITS = {1: 24, 10: 27, 100: 30}
# Nearer to zero than this, a vector says little about its scale.
_TELLING, _TOLERANCE = 20, 0.3


class Scales(NamedTuple):
    location: int
    velocity: int
    rotation_bits: int


# The likeliest first: the engine's defaults for an actor, and for a pawn.
_FOR_ACTORS = [Scales(*each) for each in itertools.product((1, 100, 10), (1, 10, 100), (8, 16))]
_FOR_PAWNS = sorted(_FOR_ACTORS, key=lambda scales: scales.location != 100)


def source_of(size: int, bits: int) -> BitSource:
    return BitSource(bits.to_bytes(size + 7 >> 3, "little"), size)


def read_vector(source: BitSource, version: int, scale: int, max_bits: int) -> Vector:
    if version >= 23 and version != 26:
        head = source.bits(7)
        if not (width := head & 63):
            layout = struct.Struct("<3d" if head else "<3f")
            return Vector(*layout.unpack(source.bits(8 * layout.size).to_bytes(layout.size, "little")))
        scale, bias = scale if head & 64 else 1, 1 << width - 1
        steps = source.bits(3 * width) ^ (bias | bias << width | bias << 2 * width)
    else:
        width = source.bits(4)
        width += 2 + (source.bits(1) << 4 if width + 16 < max_bits else 0)
        steps, bias = source.bits(3 * width), 1 << width - 1
    mask = 2 * bias - 1
    x, y, z = steps & mask, steps >> width & mask, steps >> 2 * width
    return Vector((x - bias) / scale, (y - bias) / scale, (z - bias) / scale)


def read_rotator(source: BitSource, width: int) -> Rotator:
    bits, step = source.bits, 360 / (1 << width)
    pitch = bits(width) * step if bits(1) else 0.0
    yaw = bits(width) * step if bits(1) else 0.0
    return Rotator(pitch, yaw, bits(width) * step if bits(1) else 0.0)


def read_movement(size: int, bits: int, version: int, scales: Scales) -> RepMovement | None:
    """None unless these scales use up exactly the bits."""
    source, (place, speed, rotation_bits) = source_of(size, bits), scales
    speed_bits = _MAX_BITS[speed]
    try:
        flags = source.bits(4 if version >= 25 and version != 26 else 2)
        fields = {
            "location": read_vector(source, version, place, _MAX_BITS[place]),
            "rotation": read_rotator(source, rotation_bits),
            "velocity": read_vector(source, version, speed, speed_bits),
            "asleep": flags & 1 == 1,
            "angular_velocity": read_vector(source, version, speed, speed_bits) if flags & 2 else None,
            "server_frame": source.packed_int() if flags & 4 else None,
            "physics_handle": source.packed_int() if flags & 8 else None,
            "acceleration": (
                read_vector(source, version, speed, speed_bits) if version >= 35 and source.bits(1) else None
            ),
            "location_scale": place,
            "velocity_scale": speed,
            "rotation_bits": rotation_bits,
        }
    except DecodeError:
        return None
    if source.remaining:
        return None
    movement = object.__new__(RepMovement)
    vars(movement).update(fields)
    return movement


class ScaleFinder:
    """The scales that one class's movement may still have. Lengths rule some out, and so does where an actor spawns."""

    def __init__(self, version: int, *, is_pawn: bool, declared: Scales | None = None) -> None:
        self._version = version
        self._is_declared = declared is not None
        self._all = sorted(_FOR_PAWNS if is_pawn else _FOR_ACTORS, key=lambda scales: scales != declared)
        self.left = self._all

    @property
    def is_location_assumed(self) -> bool:
        return not self._is_declared and len({scales.location for scales in self.left}) > 1

    def read(self, size: int, bits: int) -> RepMovement:
        if (movement := read_movement(size, bits, self._version, self.left[0])) is not None:
            return movement
        # What lengths have ruled out may come back, but a location's scale that a spawn has shown stays.
        locations = {scales.location for scales in self.left}
        wider = [scales for scales in self._all if scales.location in locations]
        if not (fitting := self._fitting(self.left, size, bits) or self._fitting(wider, size, bits)):
            raise DecodeError("no scales fit the movement's length")
        self.left = list(fitting)
        return fitting[self.left[0]]

    def compare(self, size: int, bits: int, location: Vector, velocity: Vector) -> None:
        """Learn from the movement that comes with a spawn, which gives the same vectors at a known scale."""
        is_open = (len({one[at] for one in self.left}) > 1 for at in (0, 1))
        pairs = zip(is_open, ("location", "velocity"), (tuple(location), tuple(velocity)), strict=True)
        for can_learn, name, spawned in list(pairs):
            if can_learn and (length := math.hypot(*spawned)) > _TELLING:
                fitting = self._fitting(self.left, size, bits).items()
                near = [one for one, got in fitting if math.dist(getattr(got, name), spawned) < length * _TOLERANCE]
                self.left = near or self.left

    def _fitting(self, candidates: list[Scales], size: int, bits: int) -> dict[Scales, RepMovement]:
        readings = ((scales, read_movement(size, bits, self._version, scales)) for scales in candidates)
        return {scales: movement for scales, movement in readings if movement is not None}
