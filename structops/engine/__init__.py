"""The engine's structs that have serializers of their own. Importing a file registers its layouts."""

from structops.engine import (
    asset_structs,
    content_structs,
    geometry,
    heuristics,
    ids_and_keys,
    instanced,
    sequencer,
    time,
)

__all__ = [
    "asset_structs",
    "content_structs",
    "geometry",
    "heuristics",
    "ids_and_keys",
    "instanced",
    "sequencer",
    "time",
]
