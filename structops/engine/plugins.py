"""Native structs of the engine's plugins: procedural content, state trees, world conditions, caches and shaders."""

from typing import Any

import msgspec

from archives.errors import DecodeError, within
from archives.memory import Reader, Writer
from structops.core.catalog import PropertySite
from structops.core.kind import Kind
from structops.core.port_flags import STRICT
from structops.core.record import Record, RecordKind, engine_name
from structops.core.type_name import TypeName
from structops.engine import changes
from structops.engine.animation import structs_at
from structops.engine.geometry import UntaggedTransform, Vector, Vector4
from structops.engine.parts import (
    BOOL,
    BYTE,
    BYTES,
    FLOAT,
    INT,
    NAME,
    OBJECT,
    STRING,
    UINT,
    Part,
    Properties,
    listed,
    properties,
)
from structops.engine.register import native_record
from structops.engine.versioned import ENGINE, ChosenField, VersionedField, VersionedRecord
from structops.kinds.structs import NATIVES, Native

_PCG = "/Script/PCG"


class Point(Record):
    """FPCGPoint."""

    transform: UntaggedTransform = msgspec.field(default_factory=UntaggedTransform)
    density: float = 1.0
    bounds_min: Vector = msgspec.field(default_factory=lambda: Vector(-1.0, -1.0, -1.0))
    bounds_max: Vector = msgspec.field(default_factory=lambda: Vector(1.0, 1.0, 1.0))
    color: Vector4 = msgspec.field(default_factory=lambda: Vector4(1.0, 1.0, 1.0, 1.0))
    steepness: float = 0.5
    seed: int = 0
    metadata_entry: int = -1


class _PointKind(RecordKind[Point]):
    """A byte comes first, with a bit for each field after the transform. Only those that are not default are stored."""

    def __init__(self, type_name: TypeName, site: PropertySite, record: Any, fields: dict[str, Kind[Any]]) -> None:
        super().__init__(type_name, site, record, fields)
        self.size = None

    def read(self, ar: Reader) -> Point:
        start, point, mask = ar.pos, Point(), ar.u8()
        for name, kind in self._stored(mask):
            with within(f".{engine_name(name)}"):
                setattr(point, name, kind.read(ar))
        if mask != self._mask(point):
            raise DecodeError(f"the mask {mask} is not the one that the engine gives this PCGPoint", offset=start)
        return point

    def write(self, ar: Writer, value: Point) -> None:
        point = self.check(value)
        for name, kind in self._stored(ar.u8(self._mask(point))):
            kind.write(ar, getattr(point, name))

    def _mask(self, point: Point) -> int:
        _, *values = zip(self.fields.values(), point, Point(), strict=True)
        return sum(
            (not kind.identical(value, default, STRICT)) << bit for bit, (kind, value, default) in enumerate(values)
        )

    def _stored(self, mask: int) -> list[tuple[str, Kind[Any]]]:
        return [field for bit, field in enumerate(self.fields.items()) if (mask << 1 | 1) >> bit & 1]


_POINT_PARTS = [
    "StructProperty(Transform3d)",
    FLOAT,
    "StructProperty(Vector3d)",
    "StructProperty(Vector3d)",
    "StructProperty(Vector4d)",
    FLOAT,
    INT,
    "Int64Property",
]
native_record("PCGPoint", Point, _POINT_PARTS, package=_PCG, kind=_PointKind, since=changes.NATIVE_POINTS)
_COLUMNS = {
    name: VersionedRecord("PCGPointArrayProperty", num_values=INT, value=part, values=listed(part))
    for name, part in zip(Point.__struct_fields__, _POINT_PARTS, strict=True)
}
VersionedRecord("PCGPointArray", num_points=INT, **_COLUMNS).register(_PCG)
VersionedRecord("PCGDataPtrWrapper", data=OBJECT).register(_PCG)


def _state_tree_data(type_name: TypeName, site: PropertySite) -> Kind[Any]:
    """It writes the properties of another struct, whose name only unversioned properties need."""
    label = "StateTreeInstanceStorage" if site.catalog.untagged else "StateTreeInstanceData"
    return Properties(type_name, site, site.catalog.layout(label))


NATIVES["StateTreeInstanceData"] = Native(
    ["/Script/StateTreeModule"], _state_tree_data, may_be_tagged=False, since=changes.STATE_TREE_STORAGE
)
VersionedRecord(
    "WorldConditionQueryDefinition",
    properties=properties("WorldConditionQueryDefinition"),
    has_shared_definition=BOOL,
    shared_definition=VersionedField(
        properties("WorldConditionQuerySharedDefinition"), when=lambda query: query.has_shared_definition
    ),
).register("/Script/WorldConditions", since=changes.SHARED_WORLD_CONDITIONS)


def _events(track: Any) -> tuple[str, int]:
    struct, times = track.properties.get("Struct"), track.properties.get("TimeStamps")
    return (struct, len(times)) if isinstance(struct, str) and isinstance(times, list) else ("", 0)


VersionedRecord(
    "CacheEventTrack", properties=properties("CacheEventTrack"), events=ChosenField(_events, structs_at)
).register("/Script/ChaosCaching")

_STRUCT = 4  # EShaderFundamentalType


def _shader_shape(dimension: int | None) -> Part:
    """A struct's members, or the lengths of a scalar (none), a vector or a matrix."""
    if dimension is None:
        return listed(VersionedRecord("ShaderStructElement", name=NAME, type=_SHADER_TYPE))
    return listed(BYTE, {0: 0, 1: 1, 2: 2}[dimension])


_SHADER_TYPE: VersionedRecord = VersionedRecord(
    "ShaderValueTypeHandle",
    type=BYTE,
    is_dynamic_array=VersionedField(BOOL, since=changes.DYNAMIC_SHADER_ARRAYS),
    name=VersionedField(NAME, when=lambda one: one.type == _STRUCT),
    dimension_type=VersionedField(BYTE, when=lambda one: one.type != _STRUCT),
    elements=ChosenField(lambda one: None if one.type == _STRUCT else one.dimension_type, _shader_shape),
)
_SHADER_TYPE.register("/Script/ComputeFramework")

_DIRECT = 4  # EPannerMode
VersionedRecord(
    "PannerDetails",
    version=BYTE,
    mode=BYTE,
    channel_assignment=VersionedField(BYTE, when=lambda panner: panner.mode == _DIRECT),
    pan=VersionedField(FLOAT, when=lambda panner: panner.mode != _DIRECT),
    edge_proximity=VersionedField(FLOAT, when=lambda panner: panner.mode != _DIRECT),
).register("/Script/HarmonixDsp")
VersionedRecord(
    "DataCacheDuplicatedObjectData",
    version=BYTE,
    class_path=STRING,
    outer_path=STRING,
    object_name=NAME,
    object_flags=UINT,
    object_data=BYTES,
).register(ENGINE)
