"""FGuid: four 32-bit words, which the engine prints in order. That is not the byte order of `uuid.UUID`."""

import struct
from typing import Self

from archives.errors import EncodeError, describe
from archives.lazy_pattern import lazy_pattern

_STORED = struct.Struct("<4I")
_PRINTED = struct.Struct(">4I")
_DIGITS = lazy_pattern("[0-9A-Fa-f]{32}")


class Guid:
    """A GUID, built from its 32 hex digits. Hyphens and braces among them are ignored."""

    __slots__ = ("_stored",)

    def __init__(self, text: str = "0" * 32) -> None:
        digits = text.strip("{}").replace("-", "")
        if not _DIGITS.fullmatch(digits):
            raise EncodeError(f"a GUID needs 32 hex digits, got {describe(text)}")
        self._stored = _STORED.pack(*_PRINTED.unpack(bytes.fromhex(digits)))

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        """The GUID that a file stores as these 16 bytes."""
        if len(stored) != 16:
            raise EncodeError(f"a GUID needs 16 bytes, got {len(stored)}")
        guid = cls.__new__(cls)
        guid._stored = bytes(stored)
        return guid

    def hyphenated(self) -> str:
        """The lower-case 8-4-4-4-12 form, which type names use."""
        digits = str(self).lower()
        return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (str(self),)

    def __bytes__(self) -> bytes:
        return self._stored

    def __str__(self) -> str:
        return _PRINTED.pack(*_STORED.unpack(self._stored)).hex().upper()

    def __repr__(self) -> str:
        return f'Guid("{self}")'

    def __bool__(self) -> bool:
        return any(self._stored)

    def __eq__(self, other: object) -> bool:
        return self._stored == other._stored if isinstance(other, Guid) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._stored)


ZERO_GUID = Guid()
