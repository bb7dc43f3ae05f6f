"""Base camps, and the work that is done in them."""

from typing import Any

import construct as c

from structops.classes.constructs import BOOL, GUID, STRING
from structops.profiles.palworld.fields import (
    BYTE,
    CUSTOM_VERSIONS,
    DOUBLE,
    END,
    FLOAT,
    HANDLE,
    INT,
    QUAT,
    STACK,
    TRANSFORM,
    VECTOR,
    Record,
    array,
    fields,
    old_and_new,
    record,
)

BASE_CAMP = record(
    "Id" / GUID,
    "Name" / STRING,
    "State" / BYTE,
    *TRANSFORM,
    "AreaRange" / FLOAT,
    "GroupId" / GUID,
    "FastTravel" / fields(*TRANSFORM),
    "OwnerMapObjectId" / GUID,
)
WORKER_DIRECTOR = record(
    "Id" / GUID, "Spawn" / fields(*TRANSFORM), "OrderType" / BYTE, "BattleType" / BYTE, "ContainerId" / GUID
)
WORK_COLLECTION = record("Id" / GUID, "WorkIds" / array(GUID))

_WORK_HARD = 2
_OLD_EFFECT: Any = c.Struct("Type" / BYTE, "WorkHard" / c.If(c.this.Type == _WORK_HARD, fields("Type" / BYTE, END)))
_EFFECT: Any = c.Struct(
    "Type" / BYTE,
    "WorkHard" / c.If(c.this.Type == _WORK_HARD, c.Prefixed(c.Int32ul, fields("Type" / BYTE, END, c.Terminated))),
    "Unknown" / c.If(c.this.Type != _WORK_HARD, c.Prefixed(c.Int32ul, c.GreedyBytes)),
    "CustomVersionData" / c.Prefixed(c.Int32ul, fields(*CUSTOM_VERSIONS.subcons, c.Terminated)),
)
# With an empty list, nothing says which module it is.
MODULE = Record(
    fields(),
    *old_and_new(END),
    *old_and_new("Transports" / array(fields("Items" / array(STACK), "Location" / VECTOR))),
    fields("PassiveEffects" / array(_EFFECT), END),
    *old_and_new("PassiveEffects" / array(_OLD_EFFECT)),
)

ASSIGNMENT = record(
    "Id" / GUID, "LocationIndex" / INT, "AssignType" / BYTE, "Worker" / HANDLE, "State" / BYTE, "IsFixed" / BOOL
)

# EPalWorkTransformType: a fixed place, a map object or a character.
_PLACES = {1: fields(*TRANSFORM), 2: fields("MapObjectId" / GUID), 3: HANDLE}
_PLACE = "Place" / c.Struct("Type" / BYTE, "At" / c.Switch(c.this.Type, _PLACES, default=c.Error))
_AMOUNT, _DONE, _RATE = "RequiredAmount" / FLOAT, "CurrentAmount" / FLOAT, "AutoAmountPerSecond" / FLOAT
_PROGRESS = (_AMOUNT, "Exp" / INT, "ExpCalculation" / BYTE, _DONE, _RATE, END)
_PARTS = "Parts" / array(fields("WorkType" / BYTE, "Unknown" / FLOAT, _AMOUNT, _DONE))
_DEFENSE, _REVIVAL = "CombatType" / BYTE, "Target" / HANDLE


def _new_work(*members: Any) -> Any:
    return fields(END, *members, _PLACE, END, END)


WORK = Record(
    fields(
        "Id" / GUID,
        "Location" / VECTOR,
        "Rotation" / QUAT,
        "Bounds" / fields("Origin" / VECTOR, "BoxExtent" / VECTOR, "SphereRadius" / DOUBLE),
        "BaseCampId" / GUID,
        "ModelId" / GUID,
        "ConcreteModelId" / GUID,
        "State" / BYTE,
        "AssignLocations" / array(fields("Location" / VECTOR, "Facing" / VECTOR)),
        "Behaviour" / BYTE,
        "AssignDefineId" / STRING,
        "OverrideWorkType" / BYTE,
        "AssignableFixedType" / BYTE,
        "IsAssignableToParty" / BOOL,
        "CanTriggerWorkerEvent" / BOOL,
        "CanStealAssign" / BOOL,
    ),
    _new_work(),
    _new_work(*_PROGRESS),
    _new_work(*_PROGRESS, _PARTS, END),
    _new_work(_DEFENSE, END),
    _new_work(_REVIVAL, END),
    fields(_PLACE),
    fields(_AMOUNT, "Exp" / INT, _DONE, _RATE, _PLACE),
    fields(_AMOUNT, "Exp" / INT, "ExpCalculation" / BYTE, _DONE, _RATE, _PLACE),
    fields(_DEFENSE, _PLACE),
    fields(_REVIVAL, _PLACE),
)
