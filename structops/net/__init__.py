"""The engine's network formats, and replication and RPC on top of them. Read `values.py` first, then `rep_layout.py`.

Nothing here does any I/O. Only `replication/` has a wire format of its own.
"""

from archives.bits.quantize import fixed_float
from structops.net.explanation import Explanation, explain
from structops.net.movement import HitResult, RepMovement
from structops.net.package_map import GuidExport, NetGuid, PackageMap, guid_export
from structops.net.quantize import (
    VectorNetQuantize,
    VectorNetQuantize10,
    VectorNetQuantize100,
    VectorNetQuantizeNormal,
    normal,
    quantized_vector,
    rotator,
)
from structops.net.rep_layout import Handle, handles
from structops.net.replay_streams import (
    FastArray,
    ReplayArray,
    field_checksum,
    replay_array,
    replay_fast_array,
    replay_stream,
)
from structops.net.replication.client import Client
from structops.net.replication.errors import CallError, ClosedError, HandlerError, QueueFullError, Refusal
from structops.net.replication.link import Link
from structops.net.replication.server import Server
from structops.net.rpcs import rpc
from structops.net.streams import fast_array_delta, parameters, properties
from structops.net.values import from_bits, to_bits

__all__ = [
    "CallError",
    "Client",
    "ClosedError",
    "Explanation",
    "FastArray",
    "GuidExport",
    "Handle",
    "HandlerError",
    "HitResult",
    "Link",
    "NetGuid",
    "PackageMap",
    "QueueFullError",
    "Refusal",
    "RepMovement",
    "ReplayArray",
    "Server",
    "VectorNetQuantize",
    "VectorNetQuantize10",
    "VectorNetQuantize100",
    "VectorNetQuantizeNormal",
    "explain",
    "fast_array_delta",
    "field_checksum",
    "fixed_float",
    "from_bits",
    "guid_export",
    "handles",
    "normal",
    "parameters",
    "properties",
    "quantized_vector",
    "replay_array",
    "replay_fast_array",
    "replay_stream",
    "rotator",
    "rpc",
    "to_bits",
]
