"""TStructOpsTypeTraits: the flags by which a struct takes over an operation from reflection.

- A trait is declared, never inferred or inherited. A flag without its method is an error, and so is a method without
  its flag, so a misspelling cannot change what is written.
- IDENTICAL and IDENTICAL_VIA_EQUALITY exclude each other. With neither, fields are compared one by one. That one
  comparison decides both what a save leaves out and what replication sends.
- Bytes (UScriptStruct::SerializeItem) come from the struct's serializer. If it has none, or that returns False, the
  fields follow: without tags if IMMUTABLE, or else tagged. POST_SERIALIZE then runs, on saving as well as loading.
- An ATOMIC struct is written whole, and not as a delta against its owner's default.
- NET_SHARED_SERIALIZATION lets all connections share the bits of a NET_SERIALIZER, and so needs that trait.
- An object cannot have a serializer, a mismatched-tag or network trait, IMMUTABLE or ZERO_CONSTRUCTOR.
"""

import enum


class Trait(enum.Flag):
    """What a struct does for itself. Each is the engine's flag without `With`; ATOMIC and IMMUTABLE are specifiers."""

    NONE = 0
    ZERO_CONSTRUCTOR = enum.auto()
    COPY = enum.auto()
    IDENTICAL = enum.auto()
    IDENTICAL_VIA_EQUALITY = enum.auto()
    EXPORT_TEXT_ITEM = enum.auto()
    IMPORT_TEXT_ITEM = enum.auto()
    ADD_STRUCT_REFERENCED_OBJECTS = enum.auto()
    SERIALIZER = enum.auto()
    STRUCTURED_SERIALIZER = enum.auto()
    POST_SERIALIZE = enum.auto()
    NET_SERIALIZER = enum.auto()
    NET_DELTA_SERIALIZER = enum.auto()
    NET_SHARED_SERIALIZATION = enum.auto()
    SERIALIZE_FROM_MISMATCHED_TAG = enum.auto()
    STRUCTURED_SERIALIZE_FROM_MISMATCHED_TAG = enum.auto()
    ATOMIC = enum.auto()
    IMMUTABLE = enum.auto()


ANY_SERIALIZER = Trait.SERIALIZER | Trait.STRUCTURED_SERIALIZER
OWN_EQUALITY = Trait.IDENTICAL | Trait.IDENTICAL_VIA_EQUALITY
