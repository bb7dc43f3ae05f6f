import pytest

import structops as so
from tests.checks import read_exactly
from tests.gvas import UE54, UE427, Engine, fstr, i32, struct_of, tagged

ue = UE427


def test_a_set_keeps_its_order_and_its_removed_elements():
    save = read_exactly(ue.save(ue.set("S", "IntProperty", i32(3), i32(1), removed=[i32(9)])))
    numbers = save["S"]
    assert (numbers == {1, 3}, numbers[0], numbers | {4}, numbers.removed) == (True, 3, {1, 3, 4}, [9])
    numbers.add(2)
    numbers.add(1)
    numbers.discard(3)
    numbers.removed.append(8)
    assert save.to_bytes() == ue.save(ue.set("S", "IntProperty", i32(1), i32(2), removed=[i32(9), i32(8)]))


def test_map_entries_are_checked_added_and_removed():
    def build(*entries):
        return ue.save(ue.map("M", "NameProperty", "IntProperty", *(fstr(key) + i32(value) for key, value in entries)))

    save = so.read_save(build(("a", 1), ("b", 2)))
    scores = save["M"]
    scores["c"] = 3
    scores["b"] += 5
    del scores["a"]
    with pytest.raises(so.EncodeError, match=r'\["d"\]: IntProperty needs a whole number'):
        scores["d"] = "x"
    assert 5 not in scores
    assert save.to_bytes() == build(("b", 7), ("c", 3))


def test_repeated_keys_are_kept_and_the_last_wins():
    entries = [fstr(key) + i32(value) for key, value in (("None", 1), ("A", 2), ("None", 3))]
    save = read_exactly(
        ue.save(ue.map("M", "ObjectProperty", "IntProperty", *entries), ue.set("S", "IntProperty", i32(1), i32(1)))
    )
    assert (save["M"]["None"], list(save["M"].items())) == (3, [("None", 1), ("A", 2), ("None", 3)])
    del save["M"]["None"]
    assert dict(save["M"]) == {"A": 2}


def test_an_inner_tag_keeps_a_name_of_its_own_and_its_size_follows_an_edit():
    def build(text):
        return ue.save(ue.array("New", struct_of("Row"), tagged(ue.str("S", text)), inner_name="Old"))

    save = read_exactly(build("a"))
    save["New"][0]["S"] = "longer"
    assert save.to_bytes() == build("longer")


def test_an_empty_array_of_structs_has_an_inner_tag_too():
    save = read_exactly(ue.save(ue.array("Rows", struct_of("Row"))))
    assert save.type_of("Rows") == "ArrayProperty(StructProperty(Row))"


def test_bytes_are_a_bytearray():
    save = so.read_save(ue.save(ue.array("B", "ByteProperty", b"\1", b"\2")))
    save["B"].append(3)
    save.set_at("B[0]", 9)
    assert save.to_bytes() == ue.save(ue.array("B", "ByteProperty", b"\x09", b"\2", b"\3"))


def test_an_optional_is_none_when_unset():
    def build(data):
        return UE54.save(UE54.prop("O", ("OptionalProperty", "BoolProperty"), data))

    save = read_exactly(build(i32(0)))
    assert save["O"] is None
    save["O"] = False
    assert save.to_bytes() == build(i32(1) + b"\0")


def test_sets_and_maps_from_before_tags_gave_their_types():
    old = Engine(4, 13, 505, custom={})
    save = read_exactly(
        old.save(
            old.map("Counts", "NameProperty", "IntProperty", fstr("Axe") + i32(2)),
            old.map("Rows", "IntProperty", struct_of("Row"), i32(7) + tagged(old.int("N", 1))),
            old.set("Times", "FloatProperty", old.reals(1.5)),
            old.set("Empty", "IntProperty"),
        )
    )
    assert save == {"Counts": {"Axe": 2}, "Rows": {7: {"N": 1}}, "Times": {1.5}, "Empty": set()}
    save["Empty"] = {4}
    assert so.read_save(save.to_bytes())["Empty"] == {4}


def test_containers_of_containers_stay_opaque():
    tree = ("ArrayProperty", ("ArrayProperty", "IntProperty"))
    read_exactly(UE54.save(UE54.prop("A", tree, i32(1, 1, 5))), opaque=1)


def test_the_deepest_nesting_of_the_most_layers_fits_the_stack():
    value, tree = UE54.int("Leaf", 1), ("OptionalProperty", ("MapProperty", "IntProperty", struct_of("Node")))
    for _ in range(70):
        value = UE54.prop("Next", tree, i32(1, 0, 1, 0) + tagged(value))
    read_exactly(UE54.save(value), opaque=1)


def test_keys_that_differ_only_in_case_are_refused_by_path():
    save = so.read_save(ue.save(ue.map("M", "NameProperty", "IntProperty", fstr("Axe") + i32(1))))
    with pytest.raises(so.EncodeError, match="ignores case"):
        save.add_at("M.axe", 2)
