"""The engine's network formats, on bit archives. Each function both loads and saves, and none does any I/O."""

from structops.net.movement import HitResult, RepMovement, hit_result, rep_movement
from structops.net.names import GuidExport, NetName, enum_width, guid_export, name
from structops.net.quantize import fixed_float, normal, quantized_vector, rotator, vector
from structops.net.replay import FastArray, ReplayArray, fast_array, field_checksum, replay_array, replay_stream

__all__ = [
    "FastArray",
    "GuidExport",
    "HitResult",
    "NetName",
    "RepMovement",
    "ReplayArray",
    "enum_width",
    "fast_array",
    "field_checksum",
    "fixed_float",
    "guid_export",
    "hit_result",
    "name",
    "normal",
    "quantized_vector",
    "rep_movement",
    "replay_array",
    "replay_stream",
    "rotator",
    "vector",
]
