"""The layout of one of Palworld's records, so that paths, `find` and `replace` reach the ids in it.

structops replace Level.sav --guid OLD NEW --hint worldSaveData.MapObjectSaveData.Model.RawData=palworld.py:MapModel
"""

import structops as so
from structops import Guid, Int32


class MapModel(so.Struct, traits=so.Trait.IMMUTABLE):
    """Immutable stores the fields in order with no tags. Later versions of the game add more, which stay in `$tail`."""

    InstanceId: Guid
    ConcreteModelId: Guid
    BaseCampId: Guid
    GroupId: Guid
    Hp: Int32
    MaxHp: Int32
    Rotation: so.Quat
    Location: so.Vector
    Scale: so.Vector
    RepairWorkId: Guid
    SpawnerId: Guid
    OwnerId: Guid
    BuilderId: Guid


HINTS = {"worldSaveData.MapObjectSaveData.Model.RawData": MapModel}
