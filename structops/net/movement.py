"""FRepMovement and FHitResult. A field that is None is one that its flag leaves out."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import msgspec

from archives.bits import BitArchive
from archives.errors import EncodeError
from structops.core.record import Record
from structops.engine.geometry import Rotator, Vector
from structops.net.names import NO_NAME, NetName, name
from structops.net.quantize import normal, quantized_vector, rotator

T = TypeVar("T")
_MAX_BITS = {1: 24, 10: 27, 100: 30}


class RepMovement(Record):
    """An actor's replicated movement. It has an angular velocity exactly if its physics is replicated."""

    location: Vector = msgspec.field(default_factory=Vector)
    rotation: Rotator = msgspec.field(default_factory=Rotator)
    velocity: Vector = msgspec.field(default_factory=Vector)
    asleep: bool = False
    angular_velocity: Vector | None = None
    server_frame: int | None = None
    physics_handle: int | None = None
    acceleration: Vector | None = None


def rep_movement(
    ar: BitArchive,
    value: RepMovement | None = None,
    *,
    location_scale: int = 100,
    velocity_scale: int = 1,
    rotation_bits: int = 8,
) -> RepMovement:
    """The scales (1, 10 or 100) and the rotation's width are settings of the class, and are not on the wire."""
    if not {location_scale, velocity_scale} <= _MAX_BITS.keys():
        raise ar.error("a movement's scale is 1, 10 or 100")
    value = value or RepMovement()
    place, speed = (
        partial(quantized_vector, ar, scale=scale, max_bits=_MAX_BITS[scale])
        for scale in (location_scale, velocity_scale)
    )
    has_frames = ar.net_version >= 25 and ar.net_version != 26
    asleep, has_physics = ar.bit(value.asleep), ar.bit(value.angular_velocity is not None)
    has_frame, has_handle = (
        has_frames and ar.bit(one is not None) for one in (value.server_frame, value.physics_handle)
    )
    result = RepMovement(
        place(value.location), rotator(ar, value.rotation, bits=rotation_bits), speed(value.velocity), asleep
    )
    result.angular_velocity = _if(has_physics, speed, value.angular_velocity)
    result.server_frame = _if(has_frame, ar.packed_int, value.server_frame)
    result.physics_handle = _if(has_handle, ar.packed_int, value.physics_handle)
    result.acceleration = _if(
        ar.net_version >= 35 and ar.bit(value.acceleration is not None), speed, value.acceleration
    )
    return _checked(ar, value, result)


class HitResult(Record):
    """A trace's result. Objects are NetGUIDs. An impact point or normal of None is the same as the plain one."""

    blocking_hit: bool = False
    start_penetrating: bool = False
    time: float = 1.0
    location: Vector = msgspec.field(default_factory=Vector)
    normal: Vector = msgspec.field(default_factory=Vector)
    impact_point: Vector | None = None
    impact_normal: Vector | None = None
    trace_start: Vector = msgspec.field(default_factory=Vector)
    trace_end: Vector = msgspec.field(default_factory=Vector)
    penetration_depth: float | None = None
    item: int | None = None
    phys_material: int = 0
    actor: int = 0
    manager: int = 0
    instance_index: int = -1
    component: int = 0
    bone_name: NetName = NO_NAME
    face_index: int | None = None
    element_index: int | None = None


def hit_result(ar: BitArchive, value: HitResult | None = None) -> HitResult:
    """An FHitResult."""
    value, place, direction = value or HitResult(), partial(quantized_vector, ar), partial(normal, ar)
    hit = HitResult(ar.bit(value.blocking_hit), ar.bit(value.start_penetrating))
    optional = (value.impact_point, value.impact_normal, value.item, value.face_index, value.penetration_depth)
    has_point, has_normal, has_item, has_face, has_depth = (not ar.bit(one is None) for one in optional)
    has_element = ar.net_version >= 17 and not ar.bit(value.element_index is None)
    hit.time, hit.location, hit.normal = ar.f32(value.time), place(value.location), direction(value.normal)
    hit.impact_point = _if(has_point, place, value.impact_point)
    hit.impact_normal = _if(has_normal, direction, value.impact_normal)
    hit.trace_start, hit.trace_end = place(value.trace_start), place(value.trace_end)
    hit.penetration_depth = _if(has_depth, ar.f32, value.penetration_depth)
    hit.item = _if(has_item, ar.i32, value.item)
    hit.phys_material, hit.actor = ar.packed_int(value.phys_material), ar.packed_int(value.actor)
    if ar.net_version >= 19:
        hit.manager, hit.instance_index = ar.packed_int(value.manager), ar.i32(value.instance_index)
    hit.component, hit.bone_name = ar.packed_int(value.component), name(ar, value.bone_name)
    hit.face_index = _if(has_face, ar.i32, value.face_index)
    hit.element_index = _if(has_element, ar.u8, value.element_index)
    return _checked(ar, value, hit)


def _if(present: bool, serialize: Callable[[Any], T], value: T | None) -> T | None:
    return serialize(value) if present else None


def _checked(ar: BitArchive, given: Any, result: T) -> T:
    """Refuse to save a field that this network version has no place for."""
    for field in given.__struct_fields__ if ar.saving else ():
        ours, written = getattr(given, field), getattr(result, field)
        if isinstance(ours, int | Vector) and ours != written:
            raise EncodeError(f"network version {ar.net_version} has no place for {field}")
    return result
