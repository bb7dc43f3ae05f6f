"""Telling a wrong letter in a type's name, which is likely damage, from a type or a layout that is not known."""

import functools

from archives.errors import DecodeError

LIKELY_DAMAGE = "a wrong letter in a type's name is likely damage; `structops salvage` can recover the rest"
_WITH_MORE_FIELDS = ("Struct", "Array", "Set", "Map", "Optional", "Byte", "Enum", "Bool")


class MisspeltTypeError(DecodeError):
    """A tag does stand here, so this is no sign of a struct with a layout of its own."""


@functools.lru_cache(maxsize=256)
def is_misspelt(type_name: str) -> bool:
    """Any other wrong letter leaves the tag readable, as one of an unknown type."""
    if not type_name.endswith("Property"):
        return is_one_letter_off(type_name[-8:], "Property")
    return any(is_one_letter_off(type_name[:-8], known) for known in _WITH_MORE_FIELDS)


def is_one_letter_off(found: str, known: str) -> bool:
    return len(found) == len(known) and sum(a != b for a, b in zip(found, known, strict=True)) == 1
