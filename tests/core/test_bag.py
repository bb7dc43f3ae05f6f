import pytest

import structops as so
from tests.checks import read_exactly
from tests.gvas import MODERN, UE51, UE54, UE427, enum_of, fstr, guid, i32, native, pack, struct_of, tagged
from tests.samples import hero


def test_assignment_is_checked_at_once():
    player = so.read_save(hero())["Player"]
    with pytest.raises(so.EncodeError, match="Gold: 3000000000 is out of range: IntProperty holds -2147483648 to"):
        player["Gold"] = 3_000_000_000
    with pytest.raises(so.EncodeError, match=r"Items\[0\].Id: NameProperty needs text"):
        player["Items"] = [{"Id": 5}]
    assert player["Gold"] == 1250


def test_a_missing_name_is_a_key_error_that_suggests():
    save = so.read_save(hero())
    with pytest.raises(KeyError, match=r'Plyer: no such property .did you mean "Player"'):
        save["Plyer"]
    assert save.get("Plyer", 1) == 1


@pytest.mark.parametrize("ue", MODERN, ids=str)
def test_new_properties_take_the_natural_type(ue):
    save = so.read_save(ue.save())
    save.update(
        Int=1, Long=2**40, Real=0.1, On=True, Text="x", At=so.Vector(1, 2, 3), Ids=[so.Guid()], Raw=b"\1", Map={"a": 1}
    )
    assert save.to_bytes() == ue.save(
        ue.int("Int", 1),
        ue.prop("Long", "Int64Property", pack("q", 2**40)),
        ue.prop("Real", "DoubleProperty" if ue.ue5 else "FloatProperty", ue.reals(0.1)),
        ue.prop("On", "BoolProperty", truth=1),
        ue.str("Text", "x"),
        ue.native("At", "Vector", ue.reals(1, 2, 3)),
        ue.array("Ids", native("Guid"), bytes(16), flags=8),
        ue.array("Raw", "ByteProperty", b"\1"),
        ue.map("Map", "StrProperty", "IntProperty", fstr("a") + i32(1)),
    )


@pytest.mark.parametrize("ue", MODERN, ids=str)
def test_new_properties_of_a_given_type(ue):
    save = so.read_save(ue.save())
    save.add("Mode", "EMode::A", "EnumProperty(EMode(/Script/Game))")
    save["Item"] = so.Bag({"Count": 3}, struct="/Script/Game.Item")
    save.add("Items", [{"Count": 4}], "ArrayProperty(StructProperty(Item))")
    assert save.to_bytes() == ue.save(
        ue.prop("Mode", enum_of("EMode"), fstr("EMode::A")),
        ue.struct("Item", "Item", ue.int("Count", 3)),
        ue.array("Items", struct_of("Item"), tagged(ue.int("Count", 4))),
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("New", []), "cannot tell which property type"),
        (("New", 1, "Int"), 'did you mean "IntProperty"'),
        (("New", {}, "StructProperty(Unseen)"), "package of .Unseen."),
        (("New", [], "ArrayProperty"), "needs the type of its element"),
        (("None", 1), "cannot be called"),
        (("player", 1), "ignores case"),
        (("Player", 1), "already a property"),
    ],
)
def test_a_bad_addition_changes_nothing(arguments, message):
    save = so.read_save(hero(UE54))
    with pytest.raises(so.Error, match=message):
        save.add(*arguments)
    assert save.to_bytes() == hero(UE54)


def test_a_new_property_takes_its_type_from_structs_that_are_not_decoded_yet():
    ue = UE427
    many = [tagged(ue.prop("Id", "NameProperty", fstr("Sword")))] * 200
    save = so.read_save(ue.save(ue.struct("Held", "Item"), ue.array("Stored", struct_of("Item"), *many)))
    save["Held"]["Id"] = "Axe"
    assert save["Held"].type_of("Id") == "NameProperty"


def test_removing_and_appending():
    ue = UE427
    save = so.read_save(ue.save(ue.int("A", 1), ue.array("Rows", struct_of("Row"), tagged(ue.int("N", 1)))))
    del save["A"]
    save["Rows"] += [{"N": 2}]
    save["Rows"].append({"N": 3})
    del save["Rows"][0]
    assert save.to_bytes() == ue.save(ue.array("Rows", struct_of("Row"), *(tagged(ue.int("N", n)) for n in (2, 3))))


def test_a_struct_moves_between_saves_of_different_engines():
    old, new = so.read_save(hero(UE427)), so.read_save(hero(UE51))
    old["Player"]["Gold"] = 1
    new["Player"] = old["Player"]
    new["Player"]["Gold"] = 1250
    assert new.to_bytes() == hero(UE51)
    assert old["Player"]["Gold"] == 1


def test_a_struct_of_another_type_is_refused():
    save = so.read_save(hero())
    with pytest.raises(so.EncodeError, match=r"cannot hold a StructProperty\(Item\)"):
        save["Player"] = save["Player"]["Items"][0]


@pytest.mark.parametrize("ue", [UE427, UE54], ids=str)
def test_static_arrays_keep_their_gaps_and_order(ue):
    save = read_exactly(ue.save(ue.int("S", 30, slot=3), ue.int("Other", 0), ue.int("S", 10, slot=1)))
    assert save == {"S": {3: 30, 1: 10}, "Other": 0}
    save["S"][1] += 1
    assert save.to_bytes() == ue.save(ue.int("S", 30, slot=3), ue.int("Other", 0), ue.int("S", 11, slot=1))
    save["S"] = [5, 6]
    save["S"][4] = 7
    assert sorted(read_exactly(save.to_bytes())["S"].items()) == [(0, 5), (1, 6), (4, 7)]
    with pytest.raises(so.EncodeError):
        save["S"] = [1, "two"]
    assert save["S"][0] == 5


def test_of_a_repeated_property_the_last_wins():
    assert read_exactly(UE427.save(UE427.int("A", 1), UE427.int("A", 2))) == {"A": 2}


def test_a_struct_key_is_frozen_and_found_by_a_dict():
    ue = UE427
    key = tagged(ue.native("Id", "Guid", guid()), ue.native("At", "Vector", ue.reals(1, 2, 3)))
    entries = read_exactly(ue.save(ue.map("M", struct_of("Key"), "IntProperty", key + i32(5))))["M"]
    [stored] = entries
    assert entries[{"Id": stored["Id"], "At": (1, 2, 3)}] == entries[stored] == 5
    with pytest.raises(so.EncodeError, match="cannot change in place"):
        stored["Id"] = so.Guid()
    with pytest.raises(so.EncodeError, match="cannot change in place"):
        stored["At"].x = 0


def test_a_value_that_contains_itself_is_refused():
    ue = UE427
    save = so.read_save(ue.save(ue.struct("Root", "Node", ue.array("Children", struct_of("Node")))))
    save["Root"]["Children"].append(save["Root"])
    with pytest.raises(so.EncodeError, match="contains itself"):
        save.to_bytes()


def test_a_static_array_that_is_moved_keeps_its_slots():
    ue = UE427
    save = so.read_save(ue.save(ue.int("A", 1, slot=1), ue.int("B", 2, slot=2)))
    save["A"], save["B"] = save["B"], save["A"]
    save["C"] = save.pop("A")
    assert save == {"B": {1: 1}, "C": {2: 2}}
    save.set_at("B", save["C"])
    assert so.read_save(save.to_bytes()) == {"B": {2: 2}, "C": {2: 2}}


@pytest.mark.parametrize("lazy", [True, False])
@pytest.mark.parametrize("rows", [1, 500])
def test_a_dict_gets_the_types_that_values_showed(lazy, rows):
    ue = UE427
    value = tagged(
        ue.array("Rows", struct_of("Row"), *[tagged(ue.int("N", 1))] * rows),
        ue.array("Modes", "ByteProperty", fstr("E::A")),
    )
    save = so.read_save(ue.save(ue.map("M", "NameProperty", struct_of("V"), fstr("a") + value)), lazy)
    save["M"]["b"] = {"Rows": [{"N": 1}] * rows, "Modes": ["E::A"]}
    assert save.to_bytes() == ue.save(ue.map("M", "NameProperty", struct_of("V"), fstr("a") + value, fstr("b") + value))
    with pytest.raises(so.EncodeError, match="needs text"):
        save["M"]["c"] = {"Modes": [1]}
    with pytest.raises(so.EncodeError, match='spelled "Modes"'):
        save["M"]["c"] = {"modes": ["E::A"]}


def test_bags_copy_and_compare_through_the_same_functions_as_structs():
    player = so.read_save(hero())["Player"]
    other = so.copy(player)
    assert so.identical(player, other)
    other["Items"][0]["Count"] = 2
    assert not so.identical(player, other)
