"""A save with an array of structs, a set of structs, and a map whose values hold properties in arrays of bytes."""

import os
from pathlib import Path

from click.testing import CliRunner

from structops.cli import main
from tests.gvas import UE427, enum_of, fstr, guid, i32, pack, struct_of, tagged

ue = UE427
ANN, BO = "A" * 32, "B" * 32
HEALTH = "Health_2_0123456789ABCDEF0123456789ABCDEF"


def name(label, text):
    return ue.prop(label, "NameProperty", fstr(text))


def blob(label, data):
    return ue.prop(label, ("ArrayProperty", "ByteProperty"), i32(len(data)) + data)


def item(id, count=None, *more):
    return tagged(name("Id", id), *([] if count is None else [ue.int("Count", count)]), *more)


def pal(number, owner, kind, level=None, skills=("Bite",)):
    members = [name("Kind", kind), *([] if level is None else [ue.int("Level", level)])]
    members += [ue.array("Skills", "NameProperty", *map(fstr, skills)), ue.struct("HP", "Fixed", ue.int("Value", 7))]
    key = tagged(ue.native("Owner", "Guid", guid(owner)), ue.int("Number", number))
    return key + tagged(blob("Raw", tagged(ue.struct("Stats", "Stats", *members)) + b"tail"))


SWORD = item("Sword", 1, ue.prop("Weight", "FloatProperty", pack("f", 0.1)), ue.prop("Cursed", "BoolProperty"))
POTION = item("Potion", 5, ue.prop("Tier", enum_of("ETier"), fstr("ETier::Rare")))
ITEMS = SWORD, POTION, item("Rock"), item("Arrow", 20)
PALS = pal(1, ANN, "Lamb", 3), pal(2, BO, "Fox"), pal(3, ANN, "Wolf", 30)


def camp(items=ITEMS, pals=PALS, marks=(1, 2), times=(("Old Mine", 312), ("it's", 95)), health=9):
    return ue.save(
        ue.array("Items", struct_of("Item"), *items),
        ue.map("Pals", "StructProperty", "StructProperty", *pals),
        ue.set(
            "Marks", "StructProperty", *(tagged(ue.int("N", n), ue.int("Size", size)) for n, size in enumerate(marks))
        ),
        ue.map("Times", "StrProperty", "IntProperty", *(fstr(key) + i32(time) for key, time in times)),
        ue.int(HEALTH, health),
    )


def written(data=None, name="camp.sav"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(camp() if data is None else data)
    return path


def call(*words, status=0):
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def lines(*words, status=0):
    """With forward slashes on every system."""
    return call(*words, status=status).stdout.replace(os.sep, "/").splitlines()
