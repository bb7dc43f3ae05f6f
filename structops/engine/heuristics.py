"""Which native struct to take some bytes for, when a classic tag does not name it.

The bytes show only the width, and several structs share each width, so the values have to look right too. A wrong guess
loses nothing: every reading writes the same bytes back.
"""

import struct
from collections.abc import Sequence
from typing import Any

from archives.guid import Guid
from structops.core.kind_base import LIKELY, POSSIBLE, UNLIKELY
from structops.engine.time import DateTime
from structops.kinds.structs import GUESSES
from structops.kinds.untyped import weigh_counts, weigh_measures, weigh_words

# The years 1900 to 2200, in ticks.
_LIKELY_TICKS = range(599_266_080_000_000_000, 693_937_152_000_000_000)


def _flat(values: Sequence[Any]) -> list[Any]:
    return [part for value in values for part in value]


def _colours(values: Sequence[Any]) -> float:
    in_range = all(channel == 0 or 1e-4 < channel <= 100 for channel in _flat(values))
    return LIKELY if in_range and all(0 < colour.a <= 1 for colour in values) else UNLIKELY


def _rotations(values: Sequence[Any]) -> float:
    are_units = all(abs(sum(part * part for part in quat) - 1) < 0.01 for quat in values)
    return weigh_measures(_flat(values)) if are_units else UNLIKELY


def _dates(values: Sequence[DateTime]) -> float:
    ticks = [date.ticks for date in values if date.ticks]
    return LIKELY if ticks and all(tick in _LIKELY_TICKS for tick in ticks) else UNLIKELY


def _guids(values: Sequence[Guid]) -> float:
    """A real GUID is random, but games also number things with GUIDs that are nearly all zeros."""

    def is_random(guid: Guid) -> bool:
        words, floats = struct.unpack("<4i", bytes(guid)), struct.unpack("<4f", bytes(guid))
        return all(abs(word) >= 2**16 for word in words) and weigh_measures(floats, 1e-6) == UNLIKELY

    return LIKELY if any(map(is_random, values)) else POSSIBLE


GUESSES.update(
    GameplayTagContainer=lambda values: weigh_words(_flat(values)) if any(values) else POSSIBLE,
    SoftObjectPath=weigh_words,
    LinearColor=_colours,
    Quat=_rotations,
    DateTime=_dates,
    # At 16 bytes this competes with a GUID, so its range is narrower than a vector's.
    Vector2D=lambda values: weigh_measures(_flat(values), 1e-6) if any(_flat(values)) else UNLIKELY,
    Guid=_guids,
    Vector=lambda values: weigh_measures(_flat(values)),
    IntPoint=lambda values: weigh_counts(_flat(values)),
    IntVector=lambda values: weigh_counts(_flat(values)),
    Timespan=lambda values: POSSIBLE,
    Color=lambda values: POSSIBLE,
    Vector4=lambda values: weigh_measures(_flat(values)) * POSSIBLE,
    Box=lambda values: weigh_measures(_flat([corner for box in values for corner in (box.min, box.max)])),
    Box2D=lambda values: weigh_measures(_flat([corner for box in values for corner in (box.min, box.max)])),
    Matrix=lambda values: weigh_measures(_flat(_flat(values))),
    UniqueNetIdRepl=lambda values: weigh_words([net_id.id for net_id in values]),
    InstancedStruct=lambda values: weigh_words([instanced.struct for instanced in values]),
)
