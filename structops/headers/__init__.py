"""The header tool (UHT): declarations from Unreal C++ headers. Reading them needs the `headers` extra."""

from structops.headers.importing import import_headers
from structops.headers.porting import port

__all__ = ["import_headers", "port"]
