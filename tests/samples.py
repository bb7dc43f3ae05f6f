"""The saves in corpora/. `python -m tests.samples` writes any that are missing, with their JSON."""

import zlib
from pathlib import Path

import structops as so
from tests.gvas import (
    SOME_GUID,
    UE56,
    UE411,
    UE427,
    counted,
    enum_of,
    fstr,
    guid,
    i32,
    narrow,
    native,
    pack,
    struct_of,
    tagged,
    wide,
)

CORPORA = Path(__file__).parent.parent / "corpora"


def hero(ue=UE427):
    """The save that the docs use."""

    def item(name, count):
        return tagged(ue.prop("Id", "NameProperty", fstr(name)), ue.int("Count", count))

    player = [
        ue.str("Name", "Åsa"),
        ue.int("Gold", 1250),
        ue.prop("Health", "FloatProperty", pack("f", 87.5)),
        ue.native("Location", "Vector", ue.reals(120.5, -40, 88)),
        ue.array("Items", struct_of("Item"), item("Sword", 1), item("Potion", 5)),
    ]
    return ue.save(
        ue.struct("Player", "PlayerData", *player),
        ue.prop("Difficulty", enum_of("EDifficulty"), fstr("EDifficulty::Normal")),
        ue.map("BestTimes", "StrProperty", "IntProperty", fstr("Old Mine") + i32(312), fstr("Harbour") + i32(95)),
        ue.map("Chests", native("Guid"), "BoolProperty", guid() + b"\1", flags=8),
        ue.native("SavedAt", "DateTime", pack("q", 638_720_294_180_000_000)),
        save_class="/Script/Sample.HeroSave",
    )


def oddities(ue):
    """One of everything that our JSON has a special form for."""
    member = tagged(ue.int("Level", 3))
    properties = [
        ue.prop("Big", "UInt64Property", pack("Q", 2**64 - 1)),
        ue.array("Floats", "FloatProperty", *(pack("I", bits) for bits in (0x80000000, 0x7F800001, 0xFF800000))),
        ue.array("Spellings", "StrProperty", wide("ascii"), narrow(b""), narrow(b"caf\xe9"), wide("half \ud83d")),
        ue.array("Bools", "BoolProperty", b"\0", b"\1", b"\x10"),
        ue.array("Blob", "ByteProperty", b"\xca", b"\xfe"),
        ue.int("Slots", 7),
        ue.int("Slots", 9, slot=4),
        ue.int("Twice", 1),
        ue.int("Twice", 2),
        ue.int("With a GUID", 1, prop_guid=SOME_GUID),
        ue.set("Seen", "NameProperty", fstr("Cave"), removed=[fstr("Intro")]),
        ue.map("Party", native("Guid"), struct_of("Member"), guid() + member, removed=[guid("F" * 32)], flags=8),
        ue.map("ByLevel", "IntProperty", "StrProperty", i32(2) + fstr("b"), i32(1) + fstr("a")),
        ue.prop("Title", "TextProperty", pack("Ib", 8, 0) + narrow(b"") + fstr("KEY", "Hello")),
        ue.prop("Maybe", ("OptionalProperty", "IntProperty"), i32(0)),
        ue.prop("OnDeath", "MulticastInlineDelegateProperty", counted(fstr("/Game/Map.Map:Boss", "Respawn"))),
        ue.native("Packed", "PackedColor", b"\xff\xfe\xfd", package="/Script/Game"),
    ]
    body = ue.body(*properties) + b"the class's own"
    return ue.header() + fstr("PREAMBLE") + i32(len(body)) + body


def wrapped():
    """A game's header around a zlib stream that the default packer would not give again."""
    payload = hero(UE56)
    packer = zlib.compressobj(0)
    packed = packer.compress(payload[:100]) + packer.flush(zlib.Z_FULL_FLUSH) + packer.compress(payload[100:])
    packed += packer.flush()
    return b"GAME" + i32(len(payload), len(packed)) + packed


def headerless():
    ue = UE411
    return fstr("Scores_C") + ue.body(ue.int("Best", 64), ue.array("Spawns", native("Vector"), ue.reals(1, 2, 3)))


SAMPLES = {
    "hero": hero,
    "oddities-4.27": lambda: oddities(UE427),
    "oddities-5.6": lambda: oddities(UE56),
    "wrapped": wrapped,
    "headerless": headerless,
}

if __name__ == "__main__":
    for name, build in SAMPLES.items():
        save, golden = CORPORA / f"{name}.sav", CORPORA / "json-v1" / f"{name}.json"
        if not save.exists():
            save.write_bytes(build())
        if not golden.exists():
            golden.write_bytes(so.save_to_json(so.read_save(save)).encode())
