"""The engine's property types, one file for each family. Importing a file registers its kinds."""

from structops.kinds import arrays, delegates, enums, maps, numbers, optional, references, sets, strings, structs, text

__all__ = [
    "arrays",
    "delegates",
    "enums",
    "maps",
    "numbers",
    "optional",
    "references",
    "sets",
    "strings",
    "structs",
    "text",
]
