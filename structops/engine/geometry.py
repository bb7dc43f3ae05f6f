"""Vectors, rotations, boxes and colours. One class serves both the float and the double form of a struct."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from archives.bits.quantize import OutOfRangeError, packed_angles
from structops.core.editing.rounding import WIDENED
from structops.core.record import Record, RecordKind
from structops.engine import changes
from structops.engine.parts import VECTOR
from structops.engine.register import REAL, native_record
from structops.kinds.structs import SOMETIMES_NATIVE

if TYPE_CHECKING:
    from archives.bits.archive import BitArchive


class Vector(Record):
    """FVector."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


class Vector2D(Record):
    """FVector2D."""

    x: float = 0.0
    y: float = 0.0


class Vector4(Record):
    """FVector4."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 0.0


class Plane(Record):
    """FPlane: a normal, and the distance `w` from the origin."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 0.0


class Rotator(Record):
    """FRotator, in degrees."""

    pitch: float = 0.0
    yaw: float = 0.0
    roll: float = 0.0


class Quat(Record):
    """FQuat."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 1.0


class Matrix(Record):
    """FMatrix, as its four rows."""

    x_plane: Plane = msgspec.field(default_factory=Plane)
    y_plane: Plane = msgspec.field(default_factory=Plane)
    z_plane: Plane = msgspec.field(default_factory=Plane)
    w_plane: Plane = msgspec.field(default_factory=Plane)


class Box(Record):
    """FBox."""

    min: Vector = msgspec.field(default_factory=Vector)
    max: Vector = msgspec.field(default_factory=Vector)
    is_valid: bool = False


class Box2D(Record):
    """FBox2D."""

    min: Vector2D = msgspec.field(default_factory=Vector2D)
    max: Vector2D = msgspec.field(default_factory=Vector2D)
    is_valid: bool = False


class BoundingSphere(Record):
    """FSphere."""

    center: Vector = msgspec.field(default_factory=Vector)
    w: float = 0.0


class Bounds(Record):
    """FBoxSphereBounds, where it has no tags."""

    origin: Vector = msgspec.field(default_factory=Vector)
    box_extent: Vector = msgspec.field(default_factory=Vector)
    sphere_radius: float = 0.0


class Capsule(Record):
    """FCapsuleShape."""

    center: Vector = msgspec.field(default_factory=Vector)
    radius: float = 0.0
    orientation: Vector = msgspec.field(default_factory=Vector)
    length: float = 0.0


class UntaggedTransform(Record):
    """FTransform3f and FTransform3d, and an FTransform inside a native struct."""

    rotation: Quat = msgspec.field(default_factory=Quat)
    translation: Vector = msgspec.field(default_factory=Vector)
    scale3d: Vector = msgspec.field(default_factory=lambda: Vector(1.0, 1.0, 1.0))


class IntPoint(Record):
    """FIntPoint."""

    x: int = 0
    y: int = 0


class IntVector(Record):
    """FIntVector."""

    x: int = 0
    y: int = 0
    z: int = 0


class IntVector4(Record):
    """FIntVector4."""

    x: int = 0
    y: int = 0
    z: int = 0
    w: int = 0


class Color(Record):
    """FColor, from 0 to 255."""

    r: int = 0
    g: int = 0
    b: int = 0
    a: int = 0


class LinearColor(Record):
    """FLinearColor."""

    r: float = 0.0
    g: float = 0.0
    b: float = 0.0
    a: float = 0.0


class RotatorKind(RecordKind[Rotator]):
    is_quantized = True

    def net(self, ar: "BitArchive", value: Rotator) -> Rotator:
        return Rotator(*packed_angles(ar, tuple(self.own(value)), 16))


class QuatKind(RecordKind[Quat]):
    is_quantized = True

    def net(self, ar: "BitArchive", value: Quat) -> Quat:
        """X, Y and Z of the unit quaternion whose W is not negative."""
        given = self.check(value) if ar.saving else Quat()
        if not math.isfinite(length := math.hypot(*given)):
            raise OutOfRangeError("a rotation must be finite")
        signed_length = math.copysign(length or 1, given.w + 0.0)
        axis = [self.fields["x"].net(ar, part / signed_length) for part in (given.x, given.y, given.z)]
        if ar.saving:
            return value
        sine = math.hypot(*axis)
        x, y, z = (part / max(sine, 1) for part in axis)
        return Quat(x, y, z, math.sqrt(1 - sine * sine) if sine <= 1 else 0.0)


def _family(record: type[Record], stem: str, *forms: str | Sequence[str], kind: Any = RecordKind) -> None:
    """Register a struct at the version's width, and as its explicit `f` and `d` forms."""
    WIDENED.add(record)
    widths = [f"{stem}f", f"{stem}d"]
    usual, single, double = forms or (REAL, "FloatProperty", "DoubleProperty")
    native_record(record.__name__, record, usual, other_widths=widths, kind=kind)
    native_record(widths[0], record, single, kind=kind)
    native_record(widths[1], record, double, kind=kind)


def _corners(vector: str) -> list[str]:
    return [f"StructProperty({vector})", f"StructProperty({vector})", "BoolProperty"]


_family(Vector, "Vector3")
_family(Vector2D, "Vector2")
_family(Vector4, "Vector4")
_family(Plane, "Plane4")
_family(Rotator, "Rotator3", kind=RotatorKind)
_family(Quat, "Quat4", kind=QuatKind)
_family(Matrix, "Matrix44", *(f"StructProperty({plane})" for plane in ("Plane", "Plane4f", "Plane4d")))
_family(Box, "Box3", *map(_corners, ("Vector", "Vector3f", "Vector3d")))
_family(Box2D, "Box2", *map(_corners, ("Vector2D", "Vector2f", "Vector2d")))
native_record("DeprecateSlateVector2D", Vector2D, "FloatProperty", package="/Script/SlateCore")
native_record("Color", Color, "ByteProperty", order="bgra")
native_record("LinearColor", LinearColor, "FloatProperty")

for _width, _real in (("f", "FloatProperty"), ("d", "DoubleProperty")):
    _vector, _quat = f"StructProperty(Vector3{_width})", f"StructProperty(Quat4{_width})"
    native_record(f"Transform3{_width}", UntaggedTransform, [_quat, _vector, _vector])
    native_record(f"Sphere3{_width}", BoundingSphere, [_vector, _real])
    native_record(f"BoxSphereBounds3{_width}", Bounds, [_vector, _vector, _real], since=changes.NEVER)
native_record("Sphere", BoundingSphere, [VECTOR, REAL], other_widths=["Sphere3f", "Sphere3d"], since=changes.UE5)
native_record("CapsuleShape", Capsule, [VECTOR, REAL] * 2, since=changes.UE5)
SOMETIMES_NATIVE["BoxSphereBounds"] = ["BoxSphereBounds3f", "BoxSphereBounds3d"]
SOMETIMES_NATIVE["FloatRange"] = ["Vector2f"]
SOMETIMES_NATIVE.update({f"Vector_NetQuantize{form}": ["Vector3f", "Vector3d"] for form in ("", 10, 100, "Normal")})

_INTEGER_WIDTHS = {
    "Int": "IntProperty",
    "Int32": "IntProperty",
    "Int64": "Int64Property",
    "Uint": "UInt32Property",
    "Uint32": "UInt32Property",
    "Uint64": "UInt64Property",
}
for _prefix, _type in _INTEGER_WIDTHS.items():
    native_record(f"{_prefix}Point", IntPoint, _type)
    native_record(f"{_prefix}Vector2", IntPoint, _type)
    native_record(f"{_prefix}Vector", IntVector, _type)
    native_record(f"{_prefix}Vector4", IntVector4, _type)
