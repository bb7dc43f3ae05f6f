import json
import shutil

import pytest

import structops as so
from structops.kinds.embedded import Embedded
from tests.command import run
from tests.gvas import fstr, i32, pack, struct_of, tagged
from tests.samples import CORPORA
from tests.tools.query.camp import ANN, BO, HEALTH, ITEMS, PALS, POTION, SWORD, blob, call, camp, item, pal, ue, written


def got(path, file="camp.sav"):
    return [json.loads(line) for line in call("get", str(file), path).stdout.splitlines()]


@pytest.mark.parametrize(
    ("test", "ids"),
    [
        ("Count > 1", "Potion Arrow"),
        ("@.Count>=5&&Count<20", "Potion"),
        ("Count != 5", "Sword Arrow"),
        ("not Count == 5", "Sword Rock Arrow"),
        ("not Count", "Rock"),
        ("!(Count < 2 or Count > 9) and Count", "Potion"),
        ("Count == 1 or Count == 5 and Id == 'Rock'", "Sword"),
        ('Id == "potion"', "Potion"),
        ("Count == '5'", ""),
        ("Count == true", ""),
        ("1 < Count", "Potion Arrow"),
        ("Weight == 0.1", "Sword"),
        ("Weight > 0.1", ""),
        ("Cursed == false", "Sword"),
        ("Tier == 'Rare'", "Potion"),
        ("Tier == 'EOther::Rare'", ""),
        ("search(Id, 'o.k|^A')", "Rock Arrow"),
        ("match(Id, 'R')", ""),
        ("length(Id) == 5", "Sword Arrow"),
        ("count(@.*) == 1", "Rock"),
    ],
)
def test_filters(test, ids):
    written()
    assert got(f"Items[?{test}].Id") == ids.split()


@pytest.mark.parametrize(
    ("path", "values"),
    [
        ("Items[*].Count", [1, 5, 20]),
        ("Times[*]", [312, 95]),
        ("Times[*].key", ["Old Mine", "it's"]),
        ("Times[?value < 100].value", [95]),
        ("Times[?key == 'Old Mine']", [312]),
        ("Times['Old Mine']", [312]),
        (r"Times['it\'s']", [95]),
        ("Times.Old*", [312]),
        (f"Pals[?key.Owner == '{so.Guid(ANN).hyphenated().lower()}'].Raw.Stats.Kind", ["Lamb", "Wolf"]),
        ("Pals[?Raw.Stats.Level > 5].key.Number", [3]),
        ("Pals[*].value.Raw.Stats[?Value == 7].Value", [7, 7, 7]),
        ("Pals[?Raw.Stats.Skills[*] == 'Bite'].key.Number", [1, 2, 3]),
        ("Marks[?N == 1].Size", [2]),
        ("**.Level", [3, 30]),
        ("**.Raw.**.**.Number", []),
        ("**.*.**.Number", [1, 2, 3]),
        ("Health", [9]),
        ("**.Health", [9]),
    ],
)
def test_paths(path, values):
    written()
    assert got(path) == values


@pytest.mark.parametrize(
    "test", ["", "Count =", "Count = 1", "Count >", "(Count", "1", "__import__('os')", "(" * 999, "match(Id, '(')"]
)
def test_a_bad_filter_is_a_wrong_call(test):
    assert "is not a path: expected" in call("get", "none.sav", f"Items[?{test}]", status=2).stderr


def test_what_a_filter_may_have_got_wrong_is_said():
    written()
    assert 'no element has Cuont: did you mean "Count"?' in call("get", "camp.sav", "Items[?not Cuont].Id").stderr
    assert "also matches where it is false" in call("get", "camp.sav", "Items[?Cursed].Id").stderr
    assert 'did you mean "Items"' in call("get", "camp.sav", "Item[*]", status=1).stderr
    written(ue.save(ue.struct("A", "A", ue.prop("Odd", "OddProperty", b"1234"))))
    assert "1 opaque value could not be looked into, such as A.Odd" in call("get", "camp.sav", "**.Level").stderr


@pytest.mark.parametrize(
    ("words", "expected", "said"),
    [
        (
            ["Items[?Count > 1].Count=1"],
            camp(items=(SWORD, POTION.replace(ue.int("Count", 5), ue.int("Count", 1)), ITEMS[2], item("Arrow", 1))),
            "Changed 2 values.",
        ),
        (
            ["Pals[*].Raw.Stats.Level=30"],
            camp(pals=(pal(1, ANN, "Lamb", 30), *PALS[1:])),
            "Changed 1 of 2 values; the rest had that value already.",
        ),
        (
            [f"Pals[?key.Owner == '{ANN}'].key.Owner={BO}"],
            camp(pals=(pal(1, BO, "Lamb", 3), PALS[1], pal(3, BO, "Wolf", 30))),
            "Changed 2 values.",
        ),
        (["Marks[*].Size=4"], camp(marks=(4, 4)), "Changed 2 values."),
        (["Health=1"], camp(health=1), ""),
        (["--remove", "Items[?Count > 1]", "--remove", "Items[-1]", "--remove", "Items[2]"], camp(items=[SWORD]), None),
        (["--remove", f"Pals[?key.Owner == '{ANN}']"], camp(pals=PALS[1:2]), "Removed 2 values."),
        (["--remove", "Marks[?N > 0]", "--remove", "Times[*]"], camp(marks=[1], times=[]), "Removed 3 values."),
        (["--remove", "**.Level"], camp(pals=(pal(1, ANN, "Lamb"), PALS[1], pal(3, ANN, "Wolf"))), None),
        (
            ["--add", "Pals[?key.Number == 2].Raw.Stats.Skills[-1]=Run"],
            camp(pals=(PALS[0], pal(2, BO, "Fox", skills=("Bite", "Run")), PALS[2])),
            "Added 1 value.",
        ),
        (
            ["--add", "Items[*].Count=2"],
            camp(items=(SWORD, POTION, item("Rock", 2), ITEMS[3])),
            "Added 1 value; 3 had it already.",
        ),
    ],
    ids=range(11),
)
def test_edits(words, expected, said):
    file = written()
    assert said in (call("set", "camp.sav", *words).stdout.strip(), None)
    assert file.read_bytes() == expected


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (["Items[?Count > 99].Count=1"], "matches nothing"),
        (["Items[*].Cuont=1"], 'did you mean "Count"'),
        (["Items[0].Count=2", "--remove", "Items[?Id == Potion]"], "no element has Potion"),
        (["Items[0].*=x"], "Items[0].Count: IntProperty needs"),
        (["Times[*].key=same"], "two entries would have the key"),
    ],
)
def test_a_failed_edit_writes_nothing(words, error):
    file = written()
    assert error in call("set", "camp.sav", *words, status=1).stderr
    assert file.read_bytes() == camp()


def test_a_dry_run_lists_the_changes_and_what_is_left_out():
    file = written()
    result = run("set camp.sav Pals[*].Raw.Stats.Level=4 --remove Items[2] --dry-run")
    assert result.stdout.splitlines() == [
        "~ Pals[#0].value.Raw.Stats.Level: 3 -> 4",
        "~ Pals[#2].value.Raw.Stats.Level: 30 -> 4",
        "Would change 2 values.",
        '- Items[2] = {"Id": "Rock"}',
        "Would remove 1 value.",
    ]
    assert "leaves out 1 element" in result.stderr
    assert [path.name for path in file.parent.iterdir()] == ["camp.sav"]
    assert file.read_bytes() == camp()


def test_the_report_stays_out_of_a_file_on_stdout():
    assert run("set - Marks[*].Size=4", stdin=camp()).stdout_bytes == camp(marks=(4, 4))


def test_a_short_name_must_mean_one_field():
    other = HEALTH.replace("_2_", "_5_")
    written(ue.save(ue.array("All", struct_of("S"), tagged(ue.int(HEALTH, 1), ue.int(other, 2)))))
    for path in ("All[0].Health", "All[*].Health", "All[?Health > 0]"):
        assert other in call("get", "camp.sav", path, status=1).stderr
    save = so.read_save(camp())
    save.set_at("Health", 4)
    assert save.to_bytes() == camp(health=4)


def test_text_files_and_packages():
    shutil.copy(CORPORA / "Content/DT_Items.uasset", "t.uasset")
    rows = list(so.read_package("t.uasset").export().rows)
    assert got("$rows[*].key", "t.uasset") == rows
    assert got("**.RowStruct", "t.uasset") == got("RowStruct", "t.uasset")
    ini = written(b"[A]\n+L=(N=1)\n+L=(N=2)\n+L=(N=3)\nx*y=1\nxzy=2\n[B]\nN=1\n", "a.ini")
    call("set", "a.ini", "A.x*y=7", "[?key == 'b'].N=5", "--remove", "A.L[?N != 2]")
    assert ini.read_bytes() == b"[A]\n+L=(N=2)\nx*y=7\nxzy=2\n[B]\nN=5\n"


def test_patterns_take_filters():
    written(camp(items=(item("Sword", 2), item("Potion", 6)), times=[("a", 1)], health=1), "new.sav")
    written(camp(items=(item("Sword", 1), item("Potion", 5)), times=[("a", 2)]))
    ignored = ["Items[?Id == 'Potion'].Count", "health", "Times[*].value"]
    result = call("diff", "camp.sav", "new.sav", *(f"--ignore={one}" for one in ignored), status=1)
    assert result.output == "~ Items[0].Count: 1 -> 2\n"
    file = written()
    call("replace", "camp.sav", "--string", "tail", "TAIL", "--partial", "--in-bytes", "Pals[?key.Number == 2].Raw")
    assert file.read_bytes() == camp(pals=(PALS[0], PALS[1].replace(b"tail", b"TAIL"), PALS[2]))


@pytest.mark.parametrize("path", ["Turns.value", "Turns[*]", "T*[*].value", "Turns['a']", "**[#0].value"])
def test_hints_take_the_same_paths(path):
    data = ue.save(ue.map("Turns", "StrProperty", "StructProperty", fstr("a") + pack("3f", 1, 2, 3)))
    assert so.read_save(data, hints={path: "Rotator"})["Turns"]["a"] == so.Rotator(1, 2, 3)
    with pytest.warns(UserWarning, match="holds for every element"):
        so.read_save(data, hints={"Turns[?key == 'b']": "Rotator"})


def test_views_edit_in_place_inside_bytes():
    save = so.read_save(camp())
    for stats in so.select(save, "Pals[*].Raw.Stats"):
        if stats.key["Owner"] == so.Guid(BO):
            stats["Skills"].append("Run")
            assert stats["Skills"] == ["Bite", "Run"]
        elif stats.get("Level") == 3:
            stats["Level"] += 1
        else:
            del stats["Level"]
    pals = pal(1, ANN, "Lamb", 4), pal(2, BO, "Fox", skills=("Bite", "Run")), pal(3, ANN, "Wolf")
    assert save.to_bytes() == camp(pals=pals)
    with pytest.raises(so.EncodeError, match="cannot change in place"):
        stats.value["Kind"] = "Lost"
    with pytest.raises(so.EncodeError, match="would not be written"):
        so.select(written(), "Items[*].Count").set(1)


def test_views_see_other_edits():
    save = so.read_save(camp())
    first, second = (so.select(save, "Pals[*].Raw.Stats")[0] for _ in range(2))
    first["Level"] = 8
    save.set_at("Pals[#0].value.Raw.Stats.Skills[0]", "Hop")
    second["Kind"] = "Ram"
    items = so.select(save, "Items[*]")
    del save["Items"][0]
    items[1].remove()
    items[3]["Count"] = 2
    assert items[3].path == "Items[1]"
    assert save.to_bytes() == camp((ITEMS[2], item("Arrow", 2)), (pal(1, ANN, "Ram", 8, ["Hop"]), *PALS[1:]))
    for gone in items[:2]:
        with pytest.raises(so.PathError, match="select it again"):
            gone["Count"] = 0


def test_removing_in_a_loop():
    save = so.read_save(ue.save(ue.array("N", "IntProperty", *map(i32, [1, 1, 2, 1, 3]))))
    for view in so.select(save, "N[?@ == 1]"):
        view.remove()
    assert save["N"] == [2, 3]


def test_an_array_of_bytes_is_encoded_once_for_all_its_matches(monkeypatch):
    def nested(count):
        return ue.save(blob("Raw", tagged(ue.array("Items", struct_of("Item"), *[item("A", count)] * 50))))

    calls, encode = [], Embedded.encode
    monkeypatch.setattr(Embedded, "encode", lambda self: calls.append(1) or encode(self))
    assert run("set - Raw.Items[*].Count=2", stdin=nested(1)).stdout_bytes == nested(2)
    save = so.read_save(nested(1))
    with so.select(save, "Raw.Items[*]") as items:
        for one in items:
            one["Count"] += 2
    assert save.to_bytes() == nested(3)
    assert len(calls) == 2
