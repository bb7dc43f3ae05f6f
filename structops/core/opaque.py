"""Bytes that could not be decoded. They are kept exactly, and reported."""

from typing import NamedTuple

import msgspec

from archives.errors import printable


class Opaque(msgspec.Struct, frozen=True):
    """The bytes of a value whose layout is unknown, with why they could not be decoded and where they were found."""

    data: bytes
    reason: str = "given as bytes"
    offset: int | None = None

    def __eq__(self, other: object) -> bool:
        return self.data == other.data if isinstance(other, Opaque) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.data)

    def __repr__(self) -> str:
        return f"<Opaque: {len(self.data)} bytes>"


class Problem(NamedTuple):
    """A place where bytes stayed opaque. `path` is empty for bytes outside the properties."""

    path: str
    offset: int | None
    size: int
    reason: str

    def __str__(self) -> str:
        place = self.path if self.offset is None else f"{self.path} at byte 0x{self.offset:X}".lstrip()
        return printable(f"{place}{': ' if place else ''}{self.size} bytes kept as they are: {self.reason}")
