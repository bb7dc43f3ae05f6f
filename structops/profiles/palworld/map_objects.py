"""Buildings, chests, rocks and dropped items. Each has a model, a concrete model of its own class, and modules."""

from typing import Any

import construct as c

from structops.classes.constructs import BOOL, GUID, PROPERTIES, STRING
from structops.profiles.palworld.fields import (
    BYTE,
    END,
    FLOAT,
    INT,
    ITEM,
    LONG,
    NAME,
    STACK,
    TRANSFORM,
    Record,
    array,
    fields,
    is_player,
    old_and_new,
    only,
    record,
)

_CREATED, _TIME = "CreatedAt" / LONG, "UnknownTime" / LONG
MODEL = Record(
    fields(
        "InstanceId" / GUID,
        "ConcreteModelId" / GUID,
        "BaseCampId" / GUID,
        "GroupId" / GUID,
        "Hp" / INT,
        "MaxHp" / INT,
        *TRANSFORM,
        "RepairWorkId" / GUID,
        "SpawnerId" / GUID,
        "OwnerId" / GUID,
        "BuilderId" / GUID,
        "InteractRestriction" / BYTE,
        "StageId" / GUID,
        "IsStageValid" / BOOL,
    ),
    fields(_CREATED, _TIME, "Unknown" / INT, END),
    *old_and_new(_CREATED, _TIME),
    *old_and_new(_CREATED),
    fields(),
)
BUILD_PROCESS = record("State" / BYTE, "WorkId" / GUID)
PAINT = record("Color" / fields(*(channel / FLOAT for channel in "RGBA")), "Unknown" / INT)

_SIDE = fields("Index" / BYTE, "Connections" / array(fields("ModelId" / GUID, "Index" / BYTE)))
_SIDES = "Sides" / c.GreedyRange(_SIDE)
CONNECTOR = Record(
    fields("SupportedLevel" / INT, "AnyPlace" / _SIDE), *old_and_new(), fields(END, _SIDES, END), fields(_SIDES)
)

_PLAYER = only(GUID, is_player)
_RANDOM = only(GUID, lambda id: not is_player(id))
# Small integers and flags are not mistaken for these.
_AMOUNT = only(FLOAT, lambda amount: 1e-20 < abs(amount) < 1e20)
_SPEED = "WorkSpeedRate" / FLOAT
_RECIPE = ("RecipeId" / NAME, "RequestedCount" / INT, "RemainingCount" / INT)
_TRANSPORTS = "CanTransportOut" / BOOL
_CROP = ("CropId" / NAME, "State" / BYTE, "CropProgressRate" / FLOAT, "WaterRate" / FLOAT)
_GROWTH = ("GrowthRequiredTime" / FLOAT, "GrowthTime" / FLOAT)
_PICKED_UP = "IsPickedUpAutomatically" / BOOL
_PICKUP = (_PICKED_UP, "PickupPlayerId" / _PLAYER)
_DROPS = "Drops" / only(array(STACK), bool)
_OWNER = "OwnerId" / _PLAYER
_LOCK = "PrivateLockPlayerId" / _PLAYER
_DROPPED = ("StoredParameterId" / _RANDOM, "OwnerId" / GUID)
_TRADES = "Trades" / array(fields("Product" / STACK, "Cost" / STACK, "SellerId" / GUID))
_SIGN = ("Text" / STRING, "LastModifierId" / GUID)
_UNKNOWN = "Unknown" / INT
# The classes whose fields are the same in old worlds and new.
_UNCHANGED = (
    (_DROPS,),
    # A sign is of the same size as a workbench, and the host's id reads as one that is stopped.
    (*_RECIPE, "WorkSpeedRate" / _AMOUNT, _TRANSPORTS),
    ("Text" / only(STRING, lambda text: text != "None"), "LastModifierId" / _PLAYER),
    (*_RECIPE, _SPEED, _TRANSPORTS),
    (*_RECIPE, _SPEED),
    (_SPEED, "ProductId" / NAME),
    (*_CROP, *_GROWTH),
    _CROP,
    ("RemainingBullets" / INT, "MagazineSize" / INT, "BulletItemId" / NAME),
    ("StoredEnergy" / _AMOUNT,),
    ("BaseCampId" / _RANDOM,),
    (_LOCK,),
    ("EggIds" / only(array(_RANDOM), bool),),
    ("Hatched" / PROPERTIES, "TemperatureDifference" / INT, "HatchedId" / GUID),
    _DROPPED,
    _SIGN,
    (_OWNER, _CREATED),
    ("IsDestroyedIfEmpty" / BOOL, _OWNER, _CREATED),
    _PICKUP,
    (_LOCK, _TRADES, "Unknown" / c.Bytes(16)),
    ("MissionId" / NAME, _UNKNOWN, "State" / BYTE, "StartTime" / LONG),
    ("MissionId" / NAME, "State" / BYTE, "StartTime" / LONG),
    ("ShippingHours" / only(array(only(INT, range(25).__contains__)), bool),),
)


def _new(*members: Any) -> Any:
    return fields(END, *members, END)


# The commonest come first. A field that classes of one size use differently is called Unknown or Time.
CONCRETE_MODEL = Record(
    fields("InstanceId" / GUID, "ModelId" / GUID),
    *old_and_new(),
    _new("Grade" / BYTE),
    fields("Grade" / BYTE),
    _new(_PICKED_UP, "PickupPlayerId" / GUID, END, *ITEM),
    _new(_DROPS, "UnknownFlag" / BOOL, _UNKNOWN),
    _new(*_CROP, *_GROWTH, _UNKNOWN),
    _new("ProductId" / NAME),
    _new("RecipeId" / NAME, "RequiredAmount" / FLOAT, "ContainerIds" / c.Array(2, _RANDOM)),
    _new("Unknown" / c.Bytes(12), "UnknownRate" / _AMOUNT, "UnknownCount" / INT, "ContainerId" / _RANDOM),
    *(_new(*members) for members in _UNCHANGED),
    _new(_UNKNOWN),
    _new("Time" / LONG),
    _new(),
    fields(_PICKED_UP, *ITEM),
    fields(*_PICKUP, *ITEM),
    *(fields(*members) for members in _UNCHANGED),
    fields(_PICKED_UP),
    fields("Text" / NAME),
    fields("Time" / LONG),
)

_CONTAINER = (
    "ContainerId" / GUID,
    "SlotAttributes" / array(fields("Attribute" / BYTE, "Slots" / array(INT))),
    "AllSlotAttributes" / array(BYTE),
    "DropsItemsWhenDisposed" / BOOL,
    "Usage" / BYTE,
)
_ATTEMPTS = "Players" / array(fields("Id" / GUID, "FailedCount" / INT, "HasSucceeded" / BOOL))
MODULE = Record(
    fields(),
    *old_and_new(*_CONTAINER),
    # The module's key says whether it is a piece of work or a container of characters.
    *old_and_new("TargetId" / _RANDOM),
    *old_and_new("SwitchState" / BYTE),
    *old_and_new("LockState" / BYTE, "Password" / STRING, _ATTEMPTS),
    fields("UnlockAction" / NAME, _UNKNOWN, "UnknownFlag" / BOOL, END),
    fields("AllowedRoles" / array(BYTE), END),
    fields("Unknown" / c.Bytes(8), END),
    *old_and_new("TargetId" / GUID),
)
