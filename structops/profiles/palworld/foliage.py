"""Trees and bushes."""

from typing import Any

import construct as c

from structops.classes.constructs import GUID, STRING
from structops.profiles.palworld import DEGREES_A_STEP
from structops.profiles.palworld.fields import BYTE, DOUBLE, FLOAT, INT, LONG, Record, fields, old_and_new, record

_TURN = 1 << 16


def _short(degrees: float, context: Any) -> dict[str, int]:
    value = round(degrees / DEGREES_A_STEP) % _TURN
    return {"IsSet": bool(value), "Value": value}


def _bits(this: Any) -> int:
    return int(this.Format) & 63


def _fits(this: Any) -> bool:
    return not _bits(this) or all(-1 <= this[axis] >> _bits(this) - 1 <= 0 for axis in "XYZ")


_ANGLE: Any = c.ExprAdapter(
    c.Struct("IsSet" / c.Flag, "Value" / c.If(c.this.IsSet, c.Int16ul)),
    lambda stored, _: (stored.Value or 0) * DEGREES_A_STEP,
    _short,
)
# A packed vector. The low bits of Format give the bits in a component; with none, the next says that they are doubles.
_COMPONENT: Any = c.IfThenElse(
    lambda this: bool(_bits(this)),
    c.BytesInteger(lambda this: (_bits(this) + 7) // 8, signed=True, swapped=True),
    c.IfThenElse(c.this.Format >> 6, DOUBLE, FLOAT),
)

MODEL = record("ModelId" / STRING, "PresetType" / BYTE, "Cell" / fields("X" / LONG, "Y" / LONG, "Z" / LONG))
INSTANCE = Record(
    fields(
        "InstanceId" / GUID,
        "Rotation" / fields("Pitch" / _ANGLE, "Yaw" / _ANGLE, "Roll" / _ANGLE),
        "Location" / c.Struct("Format" / c.Int32ul, *(axis / _COMPONENT for axis in "XYZ"), c.Check(_fits)),
        "Scale" / FLOAT,
        "Hp" / INT,
    ),
    *old_and_new(),
    *old_and_new("Unknown" / LONG),
)
