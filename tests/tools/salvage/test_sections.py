import json
from pathlib import Path

import pytest

import structops as so
from tests.command import run
from tests.gvas import UE56, UE427, fstr, i32, struct_of, tagged


def world(ue=UE427, day=1, rain=False, **options):
    parts = [
        *([ue.int("Rain", 1)] if rain else []),
        ue.map("Pals", "StrProperty", "IntProperty", *(fstr(name) + i32(day) for name in ("Lamb", "Fox", "Wolf"))),
        ue.array("Chests", struct_of("Chest"), tagged(ue.int("Gold", day))),
        ue.int("Slots", day),
        ue.int("Slots", day, slot=2),
        ue.str("Motto", f"day {day}"),
    ]
    return ue.save(ue.struct("World", "World", *parts), ue.int("Day", day), **options)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.sav").write_bytes(world(rain=True))
    Path("cut.sav").write_bytes(world(day=2)[: world().index(b"Wolf")])


def test_the_report_tells_lost_sections_from_defaults():
    report = json.loads(run("salvage cut.sav --like old.sav --json").stdout)
    assert report["missing"] == ["World.Chests", "World.Slots", "World.Motto", "Day"]
    assert (report["incomplete"], report["absent"], report["filled"]) == (["World.Pals"], ["World.Rain"], [])
    assert list(so.read_save("cut.salvaged.sav")["World"]) == ["Pals"]


def test_fill_keeps_what_is_newer_and_says_what_it_took():
    said = run("salvage cut.sav --like old.sav --fill").stdout
    assert "Taken from old.sav:\n  World.Chests (1 element)\n  World.Slots\n  World.Motto\n  Day\n" in said
    assert "World.Pals (2 entries kept; the older save has 3)" in said
    save = so.read_save("cut.salvaged.sav")
    assert (dict(save["World"]["Pals"]), save["Day"]) == ({"Lamb": 2, "Fox": 2}, 1)
    assert "Rain" not in save["World"]


@pytest.mark.parametrize("ue", [UE427, UE56])
def test_taking_every_damaged_section_gives_the_older_bytes(ue):
    cut = world(ue, day=2)[: world(ue).index(b"Wolf")]
    result = so.salvage(cut, like=world(ue), fill=True, take="World.Pals")
    assert result.save.to_bytes() == world(ue)
    assert [one.path for one in result.repairs if "older save" in one.reason][:2] == ["World.Pals", "World.Chests"]


def test_only_what_lay_in_an_overwritten_stretch_is_filled():
    data = bytearray(world(day=2))
    start = data.index(b"Chests") - 4
    data[start : data.index(b"Slots") - 4] = bytes(data.index(b"Slots") - 4 - start)
    saved = so.salvage(bytes(data), like="old.sav", fill=True).save["World"]
    assert (saved["Chests"][0]["Gold"], saved["Motto"], "Rain" in saved) == (1, "day 2", False)


def test_wrong_calls():
    Path("other.sav").write_bytes(world(save_class="/Script/Game.Other"))
    run("salvage cut.sav --fill", 2)
    assert "different classes" in run("salvage cut.sav --like other.sav --fill", 1).stderr
    assert "not a section" in run("salvage cut.sav --like old.sav --take World.Chests[0]", 1).stderr
    assert not Path("cut.salvaged.sav").exists()
