"""The Python values of an FText."""

from typing import Any

from structops.core.record import Record

CULTURE_INVARIANT = 2  # ETextFlag


class NumberFormat(Record):
    """FNumberFormattingOptions."""

    always_sign: bool = False
    use_grouping: bool = True
    rounding_mode: int = 0
    minimum_integral_digits: int = 1
    maximum_integral_digits: int = 324
    minimum_fractional_digits: int = 0
    maximum_fractional_digits: int = 3


class FormatArgument(Record):
    """A value that a Text is formatted with. `type` is Int, UInt, Float, Double, Text or Gender."""

    type: str = "Int"
    value: Any = 0
    name: str | None = None


class Text(Record, omit_defaults=True, repr_omit_defaults=True):
    """An FText. Its `history` decides which other fields are stored; `str(text)` is its source string, if any."""

    source: str | None = None
    history: str = "None"
    flags: int = 0
    namespace: str | None = None
    key: str | None = None
    table: str | None = None
    format: "Text | None" = None
    arguments: list[FormatArgument] | None = None
    currency: str | None = None
    value: FormatArgument | None = None
    options: NumberFormat | None = None
    ticks: int | None = None
    date_style: int | None = None
    time_style: int | None = None
    time_zone: str | None = None
    culture: str | None = None
    transform: int | None = None
    generator: str | None = None
    contents: bytearray | None = None
    # The developer's notes for translators, which the editor keeps from UE 5.8 on.
    notes: str | None = None

    def __str__(self) -> str:
        return str(self.format) if self.format else self.source or self.key or ""
