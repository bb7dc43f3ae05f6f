"""The commonest ways that a value is stored, which the tag loop reads and writes with no call to the kind.

A fast path takes only the usual, well-formed case. Anything else goes to the kind, which also has all the errors.
"""

NONE = 0
# A tagged struct with no class. The kind has its `layout`.
STRUCT = 1
GUID = 2
# A count and that many bytes.
BYTES = 3
# One number. The kind has its `packing`.
NUMBER = 4
# A string, or a name or a reference that is stored as one.
TEXT = 5
# A record of numbers. The kind has its `packing` and its `record`.
RECORD = 6
# A map with no removed keys, and an array of tagged structs. The loop goes straight on to their elements.
MAP = 7
STRUCTS = 8
# These two are in the tags themselves: a bool's value, and the end of the list.
BOOL = 9
END = 10

# Past any limit on depth. Compiled code does not count its own calls, and a value may contain itself.
ENDLESS = 1100
