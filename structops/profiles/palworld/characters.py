"""Characters, the slots that hold them, and the groups and guilds that they are in."""

from typing import Any

from structops.classes.constructs import GUID, STRING
from structops.profiles.palworld.fields import (
    BYTE,
    END,
    FLOAT,
    HANDLE,
    INT,
    LONG,
    NAME,
    VECTOR,
    Record,
    array,
    fields,
    old_and_new,
    record,
)

# What follows a character's tagged properties.
CHARACTER = record(END, "GroupId" / GUID)
SLOT = Record(fields(*HANDLE.subcons, "PermissionTribe" / BYTE), *old_and_new(), *old_and_new("Unknown" / BYTE))

_ORGANIZATION = ("OrganizationType" / BYTE, "BaseIds" / array(GUID))
_GUILD = ("BaseCampLevel" / INT, "BaseCampPoints" / array(GUID), "Name" / STRING)
_RENAMED_BY = "NameModifierId" / GUID
_MARKERS = "Markers" / array(fields("Id" / GUID, "Location" / VECTOR, "Icon" / INT, "OwnerId" / GUID))
_PLAYER = ("LastOnline" / LONG, "Name" / STRING)
_PLAYERS = ("AdminId" / GUID, "Players" / array(fields("Id" / GUID, *_PLAYER)))
_PLAYERS_WITH_ROLES = (
    "ChestRoles" / array(BYTE),
    END,
    "AdminId" / GUID,
    "Players" / array(fields("Id" / GUID, *_PLAYER, "Role" / BYTE)),
    "Roles" / array(fields("Role" / BYTE, "Permissions" / array(BYTE))),
)
_ALONE = ("PlayerId" / GUID, "SecondName" / STRING, "Player" / fields(*_PLAYER))


def _old_guild(*members: Any) -> Any:
    return fields("Guild" / fields(*_ORGANIZATION, *_GUILD, *members))


def _new_guild(*members: Any) -> Any:
    return fields(END, "Guild" / fields(*_ORGANIZATION, END, *_GUILD, _RENAMED_BY, *members), END)


GROUP = Record(
    fields("Id" / GUID, "Name" / STRING, "Members" / array(HANDLE)),
    *old_and_new(),
    fields("Organization" / fields(*_ORGANIZATION)),
    fields(END, "Organization" / fields(*_ORGANIZATION), END),
    _new_guild(_MARKERS, *_PLAYERS_WITH_ROLES),
    _new_guild(_MARKERS, *_PLAYERS),
    _new_guild(END, *_ALONE),
    _old_guild(*_PLAYERS),
    _old_guild(_RENAMED_BY, *_PLAYERS),
    _old_guild(*_ALONE),
    _old_guild(_RENAMED_BY, *_ALONE),
)
GUILD_STORAGE = record("ContainerId" / GUID)
LAB = record("Research" / array(fields("Id" / NAME, "WorkAmount" / FLOAT)), "CurrentResearchId" / NAME)
