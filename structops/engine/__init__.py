"""The engine's structs that have serializers of their own. Importing a file registers its layouts."""

from structops.engine import assets, geometry, guesses, instanced, misc, time

__all__ = ["assets", "geometry", "guesses", "instanced", "misc", "time"]
