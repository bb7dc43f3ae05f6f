"""How names are spelled. An FName `Door_3` is stored as `Door` and the number 4, since 0 stands for no suffix."""

import re
from collections.abc import Sequence

from archives.lazy_pattern import lazy_pattern
from archives.numbers import I32

# A suffix with a leading zero would not be printed the same again, so it stays part of the text.
_NUMBERED = lazy_pattern(r"(.+)_(0|[1-9][0-9]{0,9})", re.DOTALL)


def split_name(name: str) -> tuple[str, int]:
    found = name[-1:].isdigit() and _NUMBERED.fullmatch(name)
    return (found[1], int(found[2]) + 1) if found and int(found[2]) < I32.highest else (name, 0)


def join_name(text: str, number: int) -> str:
    return f"{text}_{number - 1}" if number else text


def join_object_path(names: Sequence[str]) -> str:
    """`/Package.Object:Subobject.Inner`, from the package's name down."""
    top = ".".join(names[:2])
    return f"{top}:{'.'.join(names[2:])}" if len(names) > 2 else top
