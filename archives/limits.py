"""How much input is accepted. The defaults are above anything that games are known to write.

There is no limit on how far data expands, since a real save unpacks to 850 times its size.
"""

import contextlib
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from typing import NamedTuple, TypedDict, Unpack

from archives.errors import DecodeError, SchemaError, describe, quote, suggest

MAX_DEPTH = 64
# Beyond this, compiled code could run out of the machine's stack.
_DEEPEST = 500
_FRAMES_A_LEVEL = 15


class Limits(NamedTuple):
    file_size: int = 4 << 30
    unpacked_size: int = 4 << 30
    depth: int = MAX_DEPTH
    elements: int = 100_000_000


class _Changes(TypedDict, total=False):
    file_size: int
    unpacked_size: int
    depth: int
    elements: int


_CURRENT = ContextVar("limits", default=Limits())  # noqa: B039
current_limits = _CURRENT.get


@contextlib.contextmanager
def limits(**changes: Unpack[_Changes]) -> Iterator[None]:
    """Read and write under other limits in a `with` block: `file_size`, `unpacked_size`, `depth` and `elements`."""
    for name, value in changes.items():
        if name not in Limits._fields:
            raise SchemaError(f"there is no limit called {quote(name)}", hint=suggest(name, Limits._fields))
        if type(value) is not int or value < 1 or (name == "depth" and value > _DEEPEST):
            most = f" up to {_DEEPEST}" if name == "depth" else ""
            raise SchemaError(f"the limit {name} needs a positive whole number{most}, got {describe(value)}")
    changed = current_limits()._replace(**changes)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), changed.depth * _FRAMES_A_LEVEL))
    token = _CURRENT.set(changed)
    try:
        yield
    finally:
        _CURRENT.reset(token)


class UnpackLimitError(DecodeError):
    """The data may well be sound, so a caller that goes on after damage lets this one through."""


def how_to_raise(name: str) -> str:
    return f"raise the limit with --limit {name}=N, or structops.limits({name}=N)"


def check_file_size(size: int) -> None:
    if size > (most := current_limits().file_size):
        raise DecodeError(f"the file has more than {most:,} bytes", offset=most, hint=how_to_raise("file_size"))


def check_unpacked_size(size: int, offset: int) -> None:
    if size > (most := current_limits().unpacked_size):
        cause = f"the data that starts here unpacks to more than {most:,} bytes"
        raise UnpackLimitError(cause, offset=offset, hint=how_to_raise("unpacked_size"))
