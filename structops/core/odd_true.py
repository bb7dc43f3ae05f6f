"""The one spelling of a bool that Python has no value for."""

from typing import Self


class OddTrue(int):
    """A true bool that is stored as another byte than 1. It equals True, and keeps its byte."""

    def __eq__(self, other: object) -> bool:
        return other is True or int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(True)

    def __repr__(self) -> str:
        return "True"

    @classmethod
    def or_bool(cls, byte: int) -> bool | Self:
        return cls(byte) if byte > 1 else byte == 1
