"""The header tool (UHT): declarations from Unreal C++ headers. Reading them needs the `headers` extra.

Read `importing` first: it takes the files through `tokens`, `reader` and `module`. The result is Python source, so
nothing here loads or saves data.
"""

from structops.headers.importing import import_headers
from structops.headers.porting import port

__all__ = ["import_headers", "port"]
