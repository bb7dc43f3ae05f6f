"""FRepMovement and FHitResult. A field that is None is one that its flag leaves out.

Only their bits are the engine's. On disk they are structs of our own, so their paths do not claim to be the engine's.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from archives.bits.archive import BitArchive
from archives.bits.quantize import OutOfRangeError
from structops.classes.base import Object, Struct
from structops.engine.geometry import Rotator, Vector
from structops.net.package_map import package_map_of
from structops.net.quantize import normal, quantized_vector, rotator
from structops.reflection.fields import Float, Int32, Name, UInt8, UInt32, prop
from structops.traits.flags import Trait

T = TypeVar("T")
_MAX_BITS = {1: 24, 10: 27, 100: 30}


class RepMovement(
    Struct, path="/Script/StructOps.RepMovement", traits=Trait.NET_SERIALIZER | Trait.NET_SHARED_SERIALIZATION
):
    """An actor's replicated movement. It has an angular velocity exactly if its physics is replicated."""

    location: Vector = prop()
    rotation: Rotator = prop()
    velocity: Vector = prop()
    asleep: bool = False
    angular_velocity: Vector | None = None
    server_frame: UInt32 | None = None
    physics_handle: UInt32 | None = None
    acceleration: Vector | None = None
    # Settings of the class, which the engine does not send.
    location_scale: UInt8 = prop(100, not_replicated=True)
    velocity_scale: UInt8 = prop(1, not_replicated=True)
    rotation_bits: UInt8 = prop(8, not_replicated=True)

    def net_serialize(self, ar: BitArchive, package_map: object = None) -> None:
        place, speed = (
            partial(quantized_vector, ar, scale=scale, max_bits=_MAX_BITS[scale]) for scale in settings_of(self)[:2]
        )
        has_frames, may_accelerate = ar.net_version >= 25 and ar.net_version != 26, ar.net_version >= 35
        _refuse(ar, self, server_frame=has_frames, physics_handle=has_frames, acceleration=may_accelerate)
        self.asleep = ar.bit(self.asleep)
        has_physics = ar.bit(self.angular_velocity is not None)
        has_frame = has_frames and ar.bit(self.server_frame is not None)
        has_handle = has_frames and ar.bit(self.physics_handle is not None)
        self.location = place(self.location)
        self.rotation = rotator(ar, self.rotation, bits=self.rotation_bits)
        self.velocity = speed(self.velocity)
        self.angular_velocity = _if(has_physics, speed, self.angular_velocity)
        self.server_frame = _if(has_frame, ar.packed_int, self.server_frame)
        self.physics_handle = _if(has_handle, ar.packed_int, self.physics_handle)
        self.acceleration = _if(may_accelerate and ar.bit(self.acceleration is not None), speed, self.acceleration)


def settings_of(value: RepMovement) -> tuple[int, int, int]:
    if value.location_scale not in _MAX_BITS or value.velocity_scale not in _MAX_BITS:
        raise OutOfRangeError("a movement's scale is 1, 10 or 100")
    if value.rotation_bits not in (8, 16):
        raise OutOfRangeError("a movement's rotation has 8 or 16 bits")
    return value.location_scale, value.velocity_scale, value.rotation_bits


class HitResult(Struct, path="/Script/StructOps.HitResult", traits=Trait.NET_SERIALIZER):
    """A trace's result. An impact point or normal of None is the same as the plain one."""

    blocking_hit: bool = False
    start_penetrating: bool = False
    time: Float = 1.0
    location: Vector = prop()
    normal: Vector = prop()
    impact_point: Vector | None = None
    impact_normal: Vector | None = None
    trace_start: Vector = prop()
    trace_end: Vector = prop()
    penetration_depth: Float | None = None
    item: Int32 | None = None
    phys_material: Object | None = None
    actor: Object | None = None
    manager: Object | None = None
    instance_index: Int32 = -1
    component: Object | None = None
    bone_name: Name = "None"
    face_index: Int32 | None = None
    element_index: UInt8 | None = None

    def net_serialize(self, ar: BitArchive, package_map: object = None) -> None:
        place, direction = partial(quantized_vector, ar), partial(normal, ar)
        refer = partial(package_map_of(ar).serialize_object, ar)
        has_elements, has_handles = ar.net_version >= 17, ar.net_version >= 19
        _refuse(ar, self, element_index=has_elements, manager=has_handles, instance_index=has_handles)
        self.blocking_hit = ar.bit(self.blocking_hit)
        self.start_penetrating = ar.bit(self.start_penetrating)
        optional = map(vars(self).get, ("impact_point", "impact_normal", "item", "face_index", "penetration_depth"))
        has_point, has_normal, has_item, has_face, has_depth = (not ar.bit(one is None) for one in optional)
        has_element = has_elements and not ar.bit(self.element_index is None)
        self.time = ar.f32(self.time)
        self.location = place(self.location)
        self.normal = direction(self.normal)
        self.impact_point = _if(has_point, place, self.impact_point)
        self.impact_normal = _if(has_normal, direction, self.impact_normal)
        self.trace_start = place(self.trace_start)
        self.trace_end = place(self.trace_end)
        self.penetration_depth = _if(has_depth, ar.f32, self.penetration_depth)
        self.item = _if(has_item, ar.i32, self.item)
        self.phys_material = refer(self.phys_material)
        self.actor = refer(self.actor)
        if has_handles:
            self.manager = refer(self.manager)
            self.instance_index = ar.i32(self.instance_index)
        self.component = refer(self.component)
        self.bone_name = ar.name(self.bone_name)
        self.face_index = _if(has_face, ar.i32, self.face_index)
        self.element_index = _if(has_element, ar.u8, self.element_index)


def _if(present: bool, serialize: Callable[[Any], T], value: T | None) -> T | None:
    return serialize(value) if present else None


def _refuse(ar: BitArchive, value: Struct, **has_place: bool) -> None:
    """Refuse to save a field that this network version has no place for."""
    for field, fits in has_place.items() if ar.saving else ():
        if not fits and vars(value)[field] != getattr(value.__schema__.cdo, field):
            raise OutOfRangeError(f"network version {ar.net_version} has no place for {field}")
