"""Which native struct to take some bytes for, when a classic tag does not name it.

The bytes show only the width, and several structs share each width, so the values have to look right too. A wrong guess
loses nothing: every reading writes the same bytes back.
"""

from collections.abc import Sequence
from typing import Any

from structops.engine.time import DateTime
from structops.kinds.structs import GUESSES

# The years 1900 to 2200, in ticks.
_LIKELY_TICKS = range(599_266_080_000_000_000, 693_937_152_000_000_000)


def _is_measure(number: float) -> bool:
    return number == 0 or 1e-20 < abs(number) < 1e10


def _measures(values: Sequence[Any]) -> bool:
    return all(_is_measure(number) for value in values for number in value)


def _counts(values: Sequence[Any]) -> bool:
    return all(abs(number) < 2**24 for value in values for number in value)


def _colours(values: Sequence[Any]) -> bool:
    channels = [channel for colour in values for channel in colour]
    return all(c == 0 or 1e-4 < c <= 100 for c in channels) and all(0 < colour.a <= 1 for colour in values)


def _rotations(values: Sequence[Any]) -> bool:
    return _measures(values) and all(abs(sum(part * part for part in quat) - 1) < 0.01 for quat in values)


def _planar(values: Sequence[Any]) -> bool:
    # At 16 bytes this competes with a GUID, which may be mostly zeros but is otherwise random.
    return any(value.y for value in values) and all(n == 0 or 1e-6 < abs(n) < 1e9 for value in values for n in value)


def _dates(values: Sequence[DateTime]) -> bool:
    return any(date.ticks for date in values) and all(not date.ticks or date.ticks in _LIKELY_TICKS for date in values)


def _words(texts: Sequence[str]) -> bool:
    return any(texts) and all(text.isprintable() for text in texts)


def _always(values: Sequence[Any]) -> bool:
    return True


GUESSES.update(
    GameplayTagContainer=lambda values: _words([tag for tags in values for tag in tags]),
    SoftObjectPath=_words,
    Vector=_measures,
    LinearColor=_colours,
    Quat=_rotations,
    DateTime=_dates,
    Vector2D=_planar,
    Guid=_always,
    IntPoint=_counts,
    IntVector=_counts,
    Timespan=_always,
    Color=_always,
    Vector4=_measures,
    Box=lambda values: _measures([corner for box in values for corner in (box.min, box.max)]),
)
