"""Two of the Palworld profile's layouts, under the names by which `--hint` takes them.

A Palworld save needs no hints. These are for one that is read with `--profile none`, or whose class a mod has changed.
"""

from structops.profiles.palworld import Palworld

HINTS = {
    path: Palworld.hints[path]
    for path in ("worldSaveData.MapObjectSaveData.Model.RawData", "worldSaveData.GroupSaveDataMap.value.RawData")
}
MapModel, Group = HINTS.values()
