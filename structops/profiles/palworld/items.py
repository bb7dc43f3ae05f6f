"""Item containers, their slots, and the state of single items such as weapons and eggs."""

from structops.classes.constructs import GUID, PROPERTIES
from structops.profiles.palworld.fields import (
    BYTE,
    END,
    FLOAT,
    INT,
    ITEM,
    NAME,
    Record,
    array,
    fields,
    old_and_new,
)

_PERMISSION = "Permission" / fields("TypesA" / array(BYTE), "TypesB" / array(BYTE), "ItemIds" / array(NAME))
_CORRUPTION = "CorruptionProgress" / FLOAT

CONTAINER = Record(fields(_PERMISSION), *old_and_new("Filters" / array(NAME)), fields())
# Old worlds have the item and its count in tagged properties beside the record.
SLOT = Record(
    fields(),
    *old_and_new("SlotIndex" / INT, "Count" / INT, *ITEM, _PERMISSION, _CORRUPTION),
    fields(_PERMISSION, _CORRUPTION),
)

_ARMOR = ("Durability" / FLOAT,)
_WEAPON = (*_ARMOR, "RemainingBullets" / INT, "PassiveSkills" / array(NAME))
_EGG = ("CharacterId" / NAME, "Character" / PROPERTIES, END, "GroupId" / GUID)
DYNAMIC_ITEM = Record(
    fields("CreatedWorldId" / GUID, "LocalId" / GUID, "ItemId" / NAME),
    *(fields(END, *members, END) for members in (_ARMOR, _WEAPON, (*_WEAPON, "BulletItemId" / NAME), (*_EGG, END))),
    *(fields(*members) for members in ((), _ARMOR, _WEAPON, _EGG)),
)
