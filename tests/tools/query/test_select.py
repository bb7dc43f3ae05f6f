import csv
import json
from pathlib import Path

import pytest

import structops as so
from tests.corpus import needs_corpus, real_save
from tests.gvas import fstr, i32, pack, struct_of, tagged
from tests.samples import CORPORA
from tests.tools.query.camp import ANN, BO, HEALTH, blob, call, item, lines, ue, written

STATS = "Pals[*].Raw.Stats"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["Items[*]", "Id", "Count"], ["Id,Count", "Sword,1", "Potion,5", "Rock,", "Arrow,20"]),
        (["Items[?Count != 1]", "Tier"], ["Tier", "ETier::Rare", '""']),
        (["Items[?Count < 9]"], ["Id,Count,Weight,Cursed,Tier", "Sword,1,0.1,false,", "Potion,5,,,ETier::Rare"]),
        (["Times[*]"], ["key,value", "Old Mine,312", "it's,95"]),
        (["Times[?@ > 99]", "key", "@"], ["key,'@", "Old Mine,312"]),
        (["Items[0]", "Id", "--with-path"], ["path,Id", "Items[0],Sword"]),
        (
            [STATS, "key.Owner", "Level", "length(Skills)"],
            ["key.Owner,Level,length(Skills)", f"{ANN},3,1", f"{BO},,1", f"{ANN},30,1"],
        ),
        (
            ["Pals[?key.Number == 2]"],
            ["key.Owner,key.Number,Raw.Stats.Kind,Raw.Stats.Skills,Raw.Stats.HP.Value", f'{BO},2,Fox,"[""Bite""]",7'],
        ),
        (["**.Level"], ["value", "3", "30"]),
        (["**.Old Mine"], ["key,value", "Old Mine,312"]),
        (["**.Number"], ["value", "1", "2", "3"]),
        (["", "Health", "Marks[*].N"], ["Health,Marks[*].N", '9,"[0, 1]"']),
        (["Items[?Count > 99]", "Id"], ["Id"]),
    ],
)
def test_csv(words, expected):
    assert lines("select", str(written()), *words, "--csv") == expected


def test_json_has_null_where_a_property_is_absent_and_shows_interiors():
    rows = json.loads(call("select", str(written()), "Pals[#1].value", "Raw", "Raw.Stats.Level", "--json").stdout)
    stats = {"Kind": "Fox", "Skills": ["Bite"], "HP": {"Value": 7}}
    assert rows == [{"Raw": {"Stats": stats, "$tail": b"tail".hex()}, "Raw.Stats.Level": None}]
    assert json.loads(call("select", "camp.sav", "", "--json").stdout)[0][HEALTH] == 9


def test_text_stays_text_in_a_table_and_in_csv():
    names = ["=1+1", "猫", "a\x1b[2J", "007"]
    big = ue.prop("Count", "UInt64Property", pack("Q", 2**64 - 1))
    written(ue.save(ue.array("Items", struct_of("Item"), *(item(name, 7) for name in names), item("x", None, big))))
    assert call("select", "camp.sav", "Items[*]").stdout.splitlines()[:4] == [
        f"Id          {'Count':>20}",
        f"=1+1        {7:20}",
        f"猫          {7:20}",
        f"a\\u001b[2J  {7:20}",
    ]
    call("select", "camp.sav", "Items[*]", "-o", "out.csv")
    assert (
        Path("out.csv").read_bytes()
        == "\ufeffId,Count\n'=1+1,7\n猫,7\na\x1b[2J,7\n'007,7\nx,18446744073709551615\n".encode()
    )
    call("select", "camp.sav", "Items[*]", "Id", "-o", "out.json")
    assert [row["Id"] for row in json.loads(Path("out.json").read_bytes())] == [*names, "x"]
    call("select", "camp.sav", "Items[*]", "-o", "camp.sav", status=2)


def test_what_may_be_a_mistake_is_said():
    written()
    assert 'no element has Cuont: did you mean "Count"?' in call("select", "camp.sav", "Items[*]", "Cuont").stderr
    assert "leaves out 1 element" in call("select", "camp.sav", "Items[*].Count").stderr
    assert "Items[*] gives a row for each" in call("select", "camp.sav", "Items").stderr
    assert "matches nothing" in call("select", "camp.sav", "Items[?Count > 99]").stderr
    assert 'did you mean "Items"' in call("select", "camp.sav", "Itms[*]", status=1).stderr
    call("select", "camp.sav", "Items[*]", "length(Id", status=2)
    written(ue.save(ue.prop("Odd", struct_of("Odd"), b"\1\2\3")))
    assert "1 opaque value could not be looked into" in call("select", "camp.sav", "**.Id").stderr


def test_a_descent_goes_through_nested_bytes_and_sees_pending_edits():
    inner = blob("Inner", tagged(ue.int("Deep", 1)))
    save = so.read_save(ue.save(blob("Outer", tagged(inner)), blob("Other", tagged(ue.int("N", 2)))))
    assert [view.path for view in so.select(save, "**.Deep")] == ["Outer.Inner.Deep"]
    with so.select(save, "") as (root,):
        root["Other"]["Deep"] = 5
        assert root.select("**.Deep").values() == [1, 5]


def test_packages_and_text_files():
    table = str(CORPORA / "Content" / "DT_Items.uasset")
    assert lines("select", table, "$rows[?Price > 99]", "key", "Price", "--csv") == ["key,Price", "Sword,150"]
    ini = str(CORPORA / "text" / "DefaultGame.ini")
    assert lines("select", ini, "[?MaxPlayers]", "key", "MaxPlayers", "--csv")[1:] == ["/Script/Game.Rules,32"]


def test_what_is_absent_is_listed_and_added_with_the_other_saves_types():
    written(
        ue.save(
            ue.array("Items", struct_of("Item"), item("Rock")),
            ue.map("Times", "StrProperty", "IntProperty", fstr("a") + i32(1)),
        ),
        "new.sav",
    )
    written()
    assert "Items[*].Tier: ETier (absent from 1)" in lines("show", "new.sav", "--absent", "--like", "camp.sav")
    call("set", "new.sav", "--like", "camp.sav", "--add", "Items[*].Tier=Rare", "--add", 'Seen:Array(Name)=["a"]')
    assert "Tier: ETier" in call("show", "new.sav", "Items").stdout
    assert lines("get", "new.sav", "Items[0].Tier", "Seen") == ['"ETier::Rare"', '["a"]']


@needs_corpus
def test_a_real_roster_agrees_with_palworld_save_tools(capsys):
    pytest.importorskip("palworld_save_tools")
    from palworld_save_tools import gvas, palsav, paltypes

    path = real_save("cheahjs+palworld-save-tools/Level-tricky-unicode-player-name.sav")
    name = ".worldSaveData.CharacterSaveParameterMap.Value.RawData"
    payload = palsav.decompress_sav_to_gvas(path.read_bytes())[0]
    world = gvas.GvasFile.read(payload, paltypes.PALWORLD_TYPE_HINTS, {name: paltypes.PALWORLD_CUSTOM_PROPERTIES[name]})
    entries = world.properties["worldSaveData"]["value"]["CharacterSaveParameterMap"]["value"]
    stats = [one["value"]["RawData"]["value"]["object"]["SaveParameter"]["value"] for one in entries]
    columns = ["CharacterID", "Level", "NickName"]
    expected = [[str(one[name]["value"]) if name in one else "" for name in columns] for one in stats]
    query = "worldSaveData.CharacterSaveParameterMap[*].RawData.SaveParameter"
    assert list(csv.reader(call("select", str(path), query, *columns, "--csv").stdout.splitlines()))[1:] == expected
