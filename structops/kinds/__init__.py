"""The engine's property types, one file for each family. Read `optional.py` first: it is short and has parts.

Importing a file registers its kinds, and `Catalog.infer` tries them in that order. Native structs go in `engine/`.
"""

# ruff: noqa: F401
from structops.kinds import arrays, delegates, enums, maps, numbers, optional, references, sets, strings, structs, text
