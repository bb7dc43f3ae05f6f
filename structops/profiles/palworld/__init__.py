"""Palworld. A world keeps most of its state in arrays of bytes called RawData, which hold records with no tags.

The layouts are in the other modules here, and are imported when a record is first looked into. Their facts come from
the game's files, and from palworld-save-tools and its forks (MIT). The built-in wrappers read the game's compression,
and the twelve bytes that an Xbox puts before it.
"""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from archives.guid import Guid
from structops.core.bag import Bag
from structops.profiles.plain_layout import PlainLayout
from structops.profiles.profile import Profile

# An angle is stored in two bytes (FRotator::SerializeCompressedShort).
DEGREES_A_STEP = 360 / 65536
_RECORDS = {
    "GroupSaveDataMap.value": "characters:GROUP",
    "CharacterContainerSaveData.value.Slots": "characters:SLOT",
    "GuildExtraSaveDataMap.value.GuildItemStorage": "characters:GUILD_STORAGE",
    "GuildExtraSaveDataMap.value.Lab": "characters:LAB",
    "GuildExtraSaveDataMap.value.Expedition": "fields:UNKNOWN_NUMBER",
    "ItemContainerSaveData.value": "items:CONTAINER",
    "ItemContainerSaveData.value.Slots": "items:SLOT",
    "DynamicItemSaveData": "items:DYNAMIC_ITEM",
    "BaseCampSaveData.value": "bases:BASE_CAMP",
    "BaseCampSaveData.value.WorkerDirector": "bases:WORKER_DIRECTOR",
    "BaseCampSaveData.value.WorkCollection": "bases:WORK_COLLECTION",
    "BaseCampSaveData.value.ModuleMap.value": "bases:MODULE",
    "WorkSaveData": "bases:WORK",
    "WorkSaveData.WorkAssignMap.value": "bases:ASSIGNMENT",
    "MapObjectSaveData.Model": "map_objects:MODEL",
    "MapObjectSaveData.Model.BuildProcess": "map_objects:BUILD_PROCESS",
    "MapObjectSaveData.Model.Connector": "map_objects:CONNECTOR",
    "MapObjectSaveData.Model.Paint": "map_objects:PAINT",
    "MapObjectSaveData.Model.EffectMap.value": "fields:UNKNOWN_NUMBER",
    "MapObjectSaveData.ConcreteModel": "map_objects:CONCRETE_MODEL",
    "MapObjectSaveData.ConcreteModel.ModuleMap.value": "map_objects:MODULE",
    "FoliageGridSaveDataMap.value.ModelMap.value": "foliage:MODEL",
}


class Palworld(Profile):
    name = "palworld"
    description = "Palworld: the records in a world's RawData, and moving a player"
    save_classes = ("/Script/Pal.*",)
    hints = MappingProxyType(
        {
            "worldSaveData.**.CustomVersionData": PlainLayout(f"{__name__}.fields:CUSTOM_VERSIONS"),
            "worldSaveData.CharacterSaveParameterMap.value.RawData": PlainLayout(
                f"{__name__}.characters:CHARACTER", follows_properties=True
            ),
            "worldSaveData.FoliageGridSaveDataMap.value.ModelMap.value.InstanceDataMap.value.RawData": PlainLayout(
                f"{__name__}.foliage:INSTANCE", unit=DEGREES_A_STEP
            ),
        }
        | {f"worldSaveData.{path}.RawData": PlainLayout(f"{__name__}.{name}") for path, name in _RECORDS.items()}
    )

    def keeps_id(self, properties: Bag, old: Guid) -> Callable[[Mapping[str, Any]], bool] | None:
        """A creature is known by a player's id and its own. In co-op the first is the host's, whoever owns it.

        palworld-host-save-fix leaves that pair alone. It has to stay the same wherever the creature is referred to.
        """
        from structops.profiles.palworld.owners import creatures_of_others

        creatures = creatures_of_others(properties, old)
        if not creatures:
            return None
        return lambda struct: isinstance(id := struct.get("InstanceId"), Guid) and id in creatures
