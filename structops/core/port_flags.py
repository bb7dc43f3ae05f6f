"""EPropertyPortFlags: how a value is being compared, exported or imported. They are passed on to a struct's hooks."""

import enum


class PortFlags(enum.IntFlag):
    """The first three have the names of the engine's. The others are our own."""

    NONE = 0
    # The text stands inside brackets, so strings and names are quoted.
    DELIMITED = enum.auto()
    # The text is for the clipboard.
    COPY = enum.auto()
    # The comparison decides whether a value is left out, as equal to its default.
    DELTA_COMPARISON = enum.auto()

    # Strings and names differ if their letter case does.
    CASE_SENSITIVE = enum.auto()
    # Text gives every digit. In a comparison, the two zeros differ and a NaN equals a NaN.
    EXACT = enum.auto()
    # Text gives every field, and not only those that differ from the default.
    ALL_FIELDS = enum.auto()
    # Numbers and dates give every digit, and all else has the engine's form.
    ALL_DIGITS = enum.auto()


EVERY_DIGIT = PortFlags.EXACT | PortFlags.ALL_DIGITS
STRICT = PortFlags.CASE_SENSITIVE | PortFlags.EXACT
