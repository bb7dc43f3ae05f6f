"""The engine's structs that have serializers of their own. Read `register.py` first, then `geometry.py`.

Importing a file registers its layouts. Tagged structs need no code, and a game's own structs do not belong here.
"""

# ruff: noqa: F401
from structops.engine import (
    animation,
    asset_structs,
    content_structs,
    geometry,
    heuristics,
    ids_and_keys,
    instanced,
    materials,
    plugins,
    property_bag,
    sequencer,
    time,
)
