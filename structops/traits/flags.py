"""TStructOpsTypeTraits: the flags, the hook that each one calls, and the rules that tie the two together.

Traits are declared, never inferred or inherited, so that a misspelt method cannot change what is written.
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
