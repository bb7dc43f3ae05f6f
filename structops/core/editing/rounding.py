"""Warning when a vector of doubles, as UE5 has them, is stored in a file whose vectors are floats."""

import warnings
from collections.abc import Mapping
from typing import Any

from archives.numbers import F32
from structops.core.kind import Kind

# The classes of the structs that large world coordinates widened.
WIDENED: set[type] = set()


def warn_if_rounded(kind: Kind[Any], given: Any, stored: Any) -> None:
    """`stored` is the copy of `given` that `kind` made. A number such as 0.1, which reads back alike, loses nothing."""
    if not kind.site.catalog.versions.large_world_coordinates and _is_rounded(given, stored):
        place = f"{kind.site.label}: " if kind.site.label else ""
        warnings.warn(
            f"{place}rounded to about 7 digits, since UE4 stores vectors and rotations as floats", stacklevel=4
        )


def _is_rounded(given: Any, stored: Any, is_wide: bool = False) -> bool:
    if given is stored or (type(given) is list and given and isinstance(given[0], int | float | str)):
        return False
    if isinstance(given, float):
        return is_wide and isinstance(stored, float) and given == given and given not in (stored, F32.shortest(stored))
    # A plain dict's values have been assigned one by one, and have had their own warnings.
    if isinstance(given, Mapping) and isinstance(stored, Mapping) and type(given) is not dict:
        given, stored = list(given.items()), list(stored.items())
    elif not isinstance(given, list | tuple) and not hasattr(given, "__struct_fields__"):
        return False
    if not hasattr(stored, "__iter__"):
        return False
    is_wide = not WIDENED.isdisjoint(type(given).__mro__)
    return any(_is_rounded(*pair, is_wide) for pair in zip(given, stored, strict=False))
