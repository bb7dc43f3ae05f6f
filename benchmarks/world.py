"""A generated world, shaped like Palworld's so that palworld-save-tools can read it with its own hints."""

import io
import random

import structops as so
from archives.wrappers.palworld import Palworld
from structops import Guid, Int32, Int64, Name

_BYTES_AN_OBJECT = 1937


class Custom(so.Struct):
    RawData: bytes
    CustomVersionData: bytes


class Model(so.Struct):
    BuildProcess: Custom
    Connector: Custom
    RawData: bytes


class MapObject(so.Struct):
    WorldLocation: so.Vector
    WorldRotation: so.Quat
    MapObjectId: Name
    MapObjectInstanceId: Guid
    Hp: Int32
    Model: Model


class ContainerId(so.Struct, frozen=True):
    ID: Guid


class Container(so.Struct):
    Slots: list[Custom]
    Changed: Int64


class WorldData(so.Struct):
    MapObjectSaveData: list[MapObject]
    ItemContainerSaveData: dict[ContainerId, Container]


class World(so.Object, path="/Script/Pal.PalWorldSaveGame"):
    worldSaveData: WorldData


def generated_world(size: int) -> bytes:
    """A compressed save whose payload has about `size` bytes."""
    chance = random.Random(1)

    def custom() -> Custom:
        return Custom(RawData=chance.randbytes(4) + bytes(chance.randrange(12, 40)), CustomVersionData=bytes(24))

    def guid() -> Guid:
        return Guid.from_bytes(chance.randbytes(16))

    data = WorldData(MapObjectSaveData=[], ItemContainerSaveData={})
    for number in range(size // _BYTES_AN_OBJECT):
        model = Model(BuildProcess=custom(), Connector=custom(), RawData=chance.randbytes(32) + bytes(200))
        place = so.Vector(*(chance.randrange(10**6) / 4 for _ in range(3)))
        data.MapObjectSaveData.append(
            MapObject(
                WorldLocation=place,
                WorldRotation=so.Quat(),
                MapObjectId=f"Rock{number % 40}",
                MapObjectInstanceId=guid(),
                Hp=number,
                Model=model,
            )
        )
        data.ItemContainerSaveData[ContainerId(ID=guid())] = Container(Slots=[custom(), custom()], Changed=number)
    file = io.BytesIO()
    so.save_game(World(worldSaveData=data), file, engine="5.1")
    return Palworld("PlZ2").wrap(file.getvalue())
