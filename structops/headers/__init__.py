"""The header tool (UHT): declarations from Unreal C++ headers. Reading them needs the `headers` extra.

Read `importing` first: it takes the files through `tokens`, `reader` and `module`. The result is Python source, so
only `engine_defaults`, which that source uses, loads or saves data.
"""

from structops.headers.engine_defaults import EngineDefaults, engine_struct
from structops.headers.importing import import_headers
from structops.headers.porting import port

__all__ = ["EngineDefaults", "engine_struct", "import_headers", "port"]
