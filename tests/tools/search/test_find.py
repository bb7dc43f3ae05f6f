import json
import shlex
from pathlib import Path

import pytest

import structops as so
from tests.corpus import needs_corpus, real_save
from tests.gvas import UE56, UE427, fstr, pack
from tests.samples import CORPORA, hero, oddities
from tests.tools.comparing import HOST, run, world


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("world.sav").write_bytes(world())


def places(matches):
    return [(match.path, *filter(None, (match.area, match.offsets))) for match in matches]


@pytest.mark.parametrize("ue", [UE427, UE56], ids=str)
def test_a_guid_is_found_wherever_it_is(ue):
    assert places(so.find(so.read_save(world(ue=ue)), value=so.Guid(HOST))) == [
        ("Host",),
        ("Seats[0]",),
        ("Seats[2]",),
        ("ById[#1].key",),
        ("ByKey[#0].key.Player",),
        ("Admins[0]",),
        ("Admins.$removed[0]",),
        ("Folder",),
        ("Url",),
        ("Nested.Owner",),
        ("Nested.$tail", (1,)),
        ("Packed.Owner",),
        ("Record", (4,)),
        ("Odd", (2,)),
        ("", "trailer", (7,)),
    ]


def test_text_is_found_in_part_and_in_any_case():
    assert places(so.find(so.read_save(world()), value="bo")) == [
        ("Twice", "overridden"),
        ("Twice",),
        (f'ById["{HOST}"]',),
        ("ByName[#0].key",),
        ("Title.Source",),
        ("OnJoin[0].Function",),
        ("Nested.Nick",),
        ("Packed.Nick",),
        ("Record", (24,)),
    ]
    soft = so.read_save(UE427.save(UE427.prop("Map", "SoftObjectProperty", fstr("/Game/Town.Town", "Door"))))
    assert so.find(soft, value="town:door") == [so.Match("Map", "/Game/Town.Town:Door")]


def test_names_take_wildcards_and_narrow_a_value():
    save = so.read_save(hero())
    assert places(so.find(save, "gold")) == [("Player.Gold",)]
    assert places(so.find(save, "c*t")) == [("Player.Items[0].Count",), ("Player.Items[1].Count",)]
    assert places(so.find(save, "old m")) == [('BestTimes["Old Mine"]',)]
    assert places(so.find(save, "items", value=5)) == [("Player.Items[1].Count",)]
    assert so.find(save, "items", value=1250) == []


def test_numbers_are_compared_as_they_are_stored():
    ue = UE427
    save = so.read_save(
        ue.save(
            ue.prop("Rate", "FloatProperty", pack("f", 0.1)),
            ue.prop("On", "BoolProperty", truth=1),
            ue.int("One", 1),
            ue.native("Odd", "GameStruct", b"\xff" + pack("i", 77777)),
        )
    )
    assert places(so.find(save, value=0.1)) == [("Rate",)]
    assert places(so.find(save, value=True)) == [("On",)]
    assert places(so.find(save, "o", value=1)) == [("One",)]
    assert places(so.find(save, value=77777)) == [("Odd", (1,))]


SAMPLES = ["Content/DT_Items.uasset", "Content/BP_Chest.uasset", "text/DefaultGame.ini", "text/lamp.t3d"]


@pytest.mark.parametrize(
    "data", [world(), oddities(UE56), *((CORPORA / name).read_bytes() for name in SAMPLES)], ids=["w", "o", *SAMPLES]
)
def test_get_and_set_accept_every_path(data):
    Path("file").write_bytes(data)
    found = [match for match in json.loads(run("find file --json").stdout)["matches"] if "area" not in match]
    assert len(found) >= 5
    paths = " ".join(f"'{match['path']}'" for match in found)
    lines = run(f"get file {paths}").stdout.splitlines()
    for match, line in zip(found, lines, strict=True):
        assert str(json.loads(line)) == str(match["value"])
    run("set file " + shlex.join(f"{match['path']}={line}" for match, line in zip(found, lines, strict=True)))


def test_the_verb_lists_undecoded_bytes_apart():
    assert run(f"find world.sav record --guid {HOST}").stdout == "In undecoded bytes:\n  Record at offset 4\n"
    assert run("find world.sav --value 5837964").stdout == "ByKey[#0].value = 5837964\n"
    assert run("find world.sav --value nowhere", 1).stdout == ""
    assert "32 hex digits" in run("find world.sav --guid 12", 2).stderr


def test_a_row_of_a_cooked_table():
    cooked = CORPORA / "Cooked"
    found = run(f"find {cooked}/DT_Items.uasset price --row Potion --engine 5.6 --usmap {cooked}/Game.usmap")
    assert found.stdout == "$rows.Potion.Price = 20\n"


@needs_corpus
def test_credits_in_the_deep_rock_galactic_save():
    Path("s.sav").write_bytes(before := real_save("trumank+uesave/drg-save-test.sav").read_bytes())
    assert run("find s.sav credits").stdout == run("find s.sav --value 5837964").stdout == "Credits = 5837964\n"
    assert "Credits: 3000000000 is out of range" in run("set s.sav Credits=3000000000", 1).stderr
    run("set s.sav Credits=9999999")
    assert Path("s.sav").read_bytes() == before.replace(pack("i", 5837964), pack("i", 9999999))
