import pytest

import structops as so
from structops.core.paths import Entry, parse_path, spell_path
from tests.checks import read_exactly
from tests.gvas import SOME_GUID, UE54, UE427, fstr, i32, struct_of, tagged
from tests.samples import hero, oddities


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("Player.Items[3].Count", ["Player", "Items", 3, "Count"]),
        ('["a.b \\"c\\"=d"].Név', ['a.b "c"=d', "Név"]),
        ("Map[#2].key.Id", ["Map", Entry(2, "key"), "Id"]),
        ("Map[#2].value[-1]", ["Map", Entry(2, "value"), -1]),
        ("Set[#0].keys", ["Set", Entry(0), "keys"]),
    ],
)
def test_syntax(text, steps):
    assert parse_path(text) == steps
    assert spell_path(steps) == text


@pytest.mark.parametrize("text", ["A..B", "A[", "A[x]", 'A["x]', "A[0]B", "A.", "A=1"])
def test_bad_syntax(text):
    with pytest.raises(so.SchemaError, match="is not a path"):
        parse_path(text)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("Player.Items[-1].Count", 5),
        ("Player.Location.X", 120.5),
        ("Player.Location.z", 88),
        ('BestTimes["Old Mine"]', 312),
        ("BestTimes.Harbour", 95),
        ("BestTimes[#1].key", "Harbour"),
        (f'Chests["{SOME_GUID.lower()}"]', True),
    ],
)
def test_get(path, value):
    assert so.read_save(hero()).get_at(path) == value


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("Player.Itmes[0]", 'Player.Itmes: no such property .did you mean "Items"'),
        ("Player.Items[2]", r"Player.Items\[2\]: out of range: there are 2 elements"),
        ("Player.Items.Count", "found by position"),
        ("Player.Gold.X", "Player.Gold.X: IntProperty has nothing inside it"),
        ('BestTimes["Harbor"]', 'did you mean "Harbour"'),
        ("BestTimes[#0]", "add .key or .value"),
    ],
)
def test_a_wrong_path_says_why(path, message):
    with pytest.raises(so.PathError, match=message):
        so.read_save(hero()).get_at(path)


def test_every_path_that_the_tree_gives_leads_to_its_value():
    def walk(node):
        for child in node.children() or ():
            yield child
            yield from walk(child)

    for data in (hero(), oddities(UE427)):
        save = so.read_save(data)
        found = {node.path: node.to_json() for node in walk(save._node())}
        assert {path: save._node().find(parse_path(path)).to_json() for path in found} == found


def test_edits_by_path():
    save = so.read_save(hero())
    save.set_at("Player.Location.Y", 2)
    save.set_at("BestTimes[#0].key", "New Mine")
    save.set_at("Difficulty", "Hard")
    save.add_at("Player.Items[0]", {"Id": "Axe"})
    save.add_at("Player.Items[0].Count", 2)
    save.add_at("Player.Lives", 3)
    save.add_at('BestTimes["Tower"]', 7)
    save.remove_at("Player.Items[-1]")
    save.remove_at("BestTimes.Harbour")
    save = read_exactly(save.to_bytes())
    assert save["Player"]["Location"] == so.Vector(120.5, 2, 88)
    assert save["Player"]["Items"] == [{"Id": "Axe", "Count": 2}, {"Id": "Sword", "Count": 1}]
    assert list(save["BestTimes"].items()) == [("New Mine", 312), ("Tower", 7)]
    assert (save["Difficulty"], save["Player"]["Lives"]) == ("EDifficulty::Hard", 3)


def test_a_field_of_a_struct_key_changes_and_the_entry_keeps_its_place():
    def build(*ids):
        entries = [tagged(UE427.int("Id", one)) + fstr("value") for one in ids]
        return UE427.save(UE427.map("M", struct_of("Key"), "StrProperty", *entries))

    save = so.read_save(build(1, 2, 3))
    save.set_at("M[#1].key.Id", 9)
    with pytest.raises(so.EncodeError, match="another entry already has that key"):
        save.set_at("M[#0].key.Id", 3)
    assert save.to_bytes() == build(1, 9, 3)


def test_whole_number_keys_and_static_slots():
    ue = UE427
    save = so.read_save(ue.save(ue.map("M", "IntProperty", "IntProperty", i32(7, 70)), ue.int("S", 1, slot=2)))
    assert save.get_at("M[7]") == save.get_at('M["7"]') == 70
    save.set_at("S[2]", 5)
    save.add_at("S[1]", 4)
    assert save["S"] == {1: 4, 2: 5}


@pytest.mark.parametrize("ue", [UE427, UE54], ids=str)
def test_removing_static_slots(ue):
    first, second = ue.prop("B", "BoolProperty"), ue.prop("B", "BoolProperty", slot=1, truth=1)
    for before, after in (([first, second], [first]), ([second], [])):
        save = so.read_save(ue.save(*before))
        save.remove_at("B[1]")
        assert save.to_bytes() == ue.save(*after)


def test_a_key_found_by_path_is_frozen_and_an_appended_dict_is_live():
    ue = UE427
    save = so.read_save(ue.save(ue.set("S", struct_of("K"), tagged(ue.int("N", 1))), ue.array("A", struct_of("K"))))
    with pytest.raises(so.EncodeError, match="cannot change in place"):
        save.get_at("S[0]")["N"] = 5
    save["A"].append({"N": 1})
    save.get_at("A[0]")["N"] = 5
    assert save["A"] == [{"N": 5}]
