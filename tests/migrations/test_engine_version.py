"""Rewriting a save for another engine version."""

import re

import pytest

import structops as so
from tests.corpus import needs_corpus, real_save
from tests.gvas import UE51, UE54, UE427, pack
from tests.samples import hero, oddities

TYPES = {name: f"/Script/Game.{name}" for name in ("PlayerData", "Item", "EDifficulty")} | {"Chests.key": "Guid"}


def body(data):
    return data.partition(b"HeroSave\0")[2]


@pytest.mark.parametrize("old", [UE427, UE51, UE54], ids=str)
@pytest.mark.parametrize("new", [UE427, UE51, UE54], ids=str)
def test_the_result_is_what_that_engine_writes(old, new):
    save = so.read_save(hero(old)).for_engine(str(new), types=TYPES)
    assert body(save.to_bytes()) == body(hero(new))
    assert save.header.ue5_version == new.ue5


def test_everything_that_the_file_lacks_is_asked_for_at_once():
    with pytest.raises(so.EncodeError) as caught:
        so.read_save(hero(UE427)).for_engine("5.4")
    assert re.findall(r"(\S+): supply .*? as in ([^;]+)", str(caught.value)) == [
        ("Player", "PlayerData=/Script/YourGame.PlayerData"),
        ("Player.Items", "Item=/Script/YourGame.Item"),
        ("Difficulty", "EDifficulty=/Script/YourGame.EDifficulty"),
        ("Chests", "Chests.key=Guid"),
    ]


def test_opaque_bytes_and_lost_digits_are_refused():
    with pytest.raises(so.EncodeError, match="class's own bytes"):
        so.read_save(oddities(UE427)).for_engine("5.4")
    with pytest.raises(so.EncodeError, match=r"Own: declare .* or drop it"):
        so.read_save(UE427.save(UE427.native("Own", "Own", b"xyz"))).for_engine("5.1")
    precise = so.read_save(UE54.save(UE54.native("At", "Vector", pack("3d", 0.1, 0, 0))))
    with pytest.raises(so.EncodeError, match="At: doubles lose digits"):
        precise.for_engine("4.27")
    assert precise.for_engine("4.27", lenient=True)["At"].x == 0.10000000149011612


@needs_corpus
@pytest.mark.parametrize("name", ["Hikidetsu+Dungeon3D-P3/Slot1.sav", "Josriel123+SOTP/PlayerProfile.sav"])
def test_a_real_save_goes_to_classic_tags_and_back(name):
    save = so.read_save(real_save(name))
    classic = so.read_save(save.for_engine("5.3").to_bytes())
    assert (classic == save, classic.problems) == (True, [])
    types = {
        "SavedKeys.element": "/Game/GameLogic/Enums/E_KeyColor.E_KeyColor",
        "PlayerProfileData": "/Script/Pantheon.PlayerProfileData",
    }
    split = save.header.save_class.encode()
    assert (
        classic.for_engine("5.5", types=types).to_bytes().partition(split)[2]
        == real_save(name).read_bytes().partition(split)[2]
    )
