"""The engine's structs that have serializers of their own. Importing a file registers its layouts."""

from structops.engine import assets, content, geometry, guesses, instanced, misc, sequencer, time

__all__ = ["assets", "content", "geometry", "guesses", "instanced", "misc", "sequencer", "time"]
