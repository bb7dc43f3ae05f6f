"""A small co-op world, built byte by byte. `python -m tests.profiles.palworld_world` writes corpora/palworld."""

import zlib

from tests.gvas import EDITOR, Engine, counted, fstr, guid, i32, pack, struct_of, tagged
from tests.samples import CORPORA

NOBODY, HOST, FRIEND, NEW = "0" * 32, "0" * 31 + "1", "F1E2D3C4" + "0" * 24, "ABCD1234" + "0" * 24
GUILD, CHEST = "A" * 32, "C" * 32
END = bytes(4)
# The key of zeros and its version spell the host's id.
VERSIONS = counted(guid(NOBODY) + i32(1))
ue = Engine(5, 1, 522, 1008, {NOBODY: 1, EDITOR: 40, "DE000B38CED74949992DDF9769C3C1C0": 1})


def raw(data, name="RawData"):
    return ue.prop(name, ("ArrayProperty", "ByteProperty"), i32(len(data)) + data)


def id_(name, digits):
    return ue.native(name, "Guid", guid(digits))


def structs(name, *entries):
    return ue.map(name, "StructProperty", "StructProperty", *entries)


def packed(payload):
    stream = zlib.compress(payload)
    return i32(len(payload), len(stream)) + b"PlZ1" + stream


def characters(host):
    """The id that each is filed under, its own id, its name and its owner."""
    return [
        (host, "1" * 32, "Ada", None),
        (FRIEND, "2" * 32, "Bo", None),
        (host, "3" * 32, "Lamball", host),
        (HOST, "4" * 32, "Cattiva", FRIEND),
    ]


def guild(host=HOST, *, is_old=False):
    members = counted(*(guid(player) + guid(instance) for player, instance, _, _ in characters(host)))
    start, end = guid(GUILD) + fstr(host) + members, b"" if is_old else END
    role = b"" if is_old else b"\1"
    players = guid(host) + counted(
        *(guid(id) + pack("q", 5) + fstr(name) + role for id, name in ((host, "Ada"), (FRIEND, "Bo")))
    )
    middle = end + b"\0" + counted() + end + i32(7) + counted() + fstr("Explorers")
    if is_old:
        return start + middle + players
    markers = counted(guid("5" * 32) + pack("3di", 1, 2, 3, 4) + guid(host))
    roles = counted(b"\2" + counted(b"\0", b"\3"))
    return start + middle + guid(host) + markers + counted(b"\2") + END + players + roles + END


def model(builder):
    """Its last flag, after an id of zeros, spells the host's id."""
    start = guid(CHEST) * 2 + guid(NOBODY) + guid(GUILD) + i32(90, 100) + pack("10d", 0, 0, 0, 1, 5, 6, 7, 1, 1, 1)
    return start + guid(NOBODY) * 3 + guid(builder) + b"\1" + guid(NOBODY) + i32(1) + pack("qqi", 8, 9, 0) + END


def level(host=HOST, *, group=None, concrete=None):
    entries, slots = [], []
    for player, instance, name, owner in characters(host):
        own = [id_("OwnerPlayerUId", owner)] if owner else [ue.prop("IsPlayer", "BoolProperty", truth=1)]
        held = tagged(ue.struct("SaveParameter", "PalIndividualCharacterSaveParameter", ue.str("NickName", name), *own))
        key = tagged(id_("PlayerUId", player), id_("InstanceId", instance))
        entries.append(key + tagged(raw(held + END + guid(GUILD) + END)))
        if owner:
            slots.append(tagged(ue.int("SlotIndex", len(slots)), raw(guid(player) + guid(instance) + bytes(2) + END)))
    box = tagged(ue.array("Slots", struct_of("PalCharacterSlotSaveData"), *slots))
    concrete = guid(CHEST) * 2 + (END + guid(host) + END if concrete is None else concrete)
    chest = tagged(
        ue.prop("MapObjectId", "NameProperty", fstr("ItemChest")),
        ue.struct("Model", "PalMapObjectModelSaveData", raw(model(host)), raw(VERSIONS, "CustomVersionData")),
        ue.struct("ConcreteModel", "PalMapObjectConcreteModelSaveData", raw(concrete)),
    )
    world = ue.struct(
        "worldSaveData",
        "PalWorldSaveData",
        structs("CharacterSaveParameterMap", *entries),
        ue.array("MapObjectSaveData", struct_of("PalMapObjectSaveData"), chest),
        structs("CharacterContainerSaveData", tagged(id_("ID", "B" * 32)) + box),
        structs("GroupSaveDataMap", guid(GUILD) + tagged(raw(group or guild(host)))),
    )
    return ue.save(world, save_class="/Script/Pal.PalWorldSaveGame")


def player(id):
    data = ue.struct("SaveData", "PalWorldPlayerSaveData", id_("PlayerUId", id))
    return ue.save(data, save_class="/Script/Pal.PalWorldPlayerSaveGame")


def payloads(host=HOST):
    return {"Level.sav": level(host)} | {f"Players/{id}.sav": player(id) for id in (host, FRIEND)}


def write(folder):
    (folder / "Players").mkdir(parents=True, exist_ok=True)
    for name, payload in payloads().items():
        (folder / name).write_bytes(packed(payload))


if __name__ == "__main__":
    write(CORPORA / "palworld")
