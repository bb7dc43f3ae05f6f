"""Working out what a classic tag does not say."""

import random

import pytest

import structops as so
from structops.core.tags import guessing
from tests.checks import read_exactly
from tests.gvas import SOME_GUID, UE51, UE54, UE411, UE427, counted, fstr, guid, i32, native, pack, struct_of, tagged

ANY = struct_of("NeverWritten")
TICKS = 638_720_294_180_000_000


def cases(ue):
    return [
        (tagged(ue.int("A", 1)), {"A": 1}),
        (tagged(), {}),
        (guid(), so.Guid(SOME_GUID)),
        (bytes(12) + i32(1), so.Guid("0" * 31 + "1")),
        (guid("42F61A2B" + "0" * 24), so.Guid("42F61A2B" + "0" * 24)),
        (ue.reals(1.5, -2, 300), so.Vector(1.5, -2, 300)),
        (ue.reals(1.5, -2), so.Vector2D(1.5, -2)),
        (ue.reals(0, -1, 0, 0), so.Quat(0, -1, 0, 0)),
        (i32(1, -2, 3), so.IntVector(1, -2, 3)),
        (i32(1, -2), so.IntPoint(1, -2)),
        (pack("q", TICKS), so.DateTime(TICKS)),
        (pack("4f", 1, 0.5, 0, 1), so.LinearColor(1, 0.5, 0, 1)),
        (b"\1\2\3\4", so.Color(3, 2, 1, 4)),
        (counted(fstr("A.B")), ["A.B"]),
        (ue.reals(5, 0), so.Vector2D(5, 0)),
        (ue.reals(1, 2, 3, 4) * 4, so.Matrix(*[so.Plane(1, 2, 3, 4)] * 4)),
        (i32(8) + fstr("STEAM", "765"), so.UniqueNetIdRepl(8, "STEAM", "765")),
    ]


@pytest.mark.parametrize("ue", [UE427, UE51], ids=str)
def test_unnamed_structs_are_told_from_their_bytes(ue):
    for data, value in cases(ue):
        save = read_exactly(ue.save(ue.map("M", "NameProperty", ANY, fstr("k") + data), ue.set("S", ANY, data)))
        assert save["M"]["k"] == value
        assert value in save["S"]


def test_an_array_with_no_inner_tag():
    ue = UE411
    for data, value in cases(ue):
        assert read_exactly(ue.save(ue.array("A", ANY, data, data)))["A"] == [value, value]


def test_both_sides_of_a_map_may_be_unnamed():
    ue = UE427
    by_guid = ue.map("A", ANY, ANY, guid() + pack("q", TICKS))
    by_vector = ue.map("B", ANY, ANY, ue.reals(1, 2, 3) + ue.reals(4, 5, 6))
    save = read_exactly(ue.save(by_guid, by_vector))
    assert save["A"][SOME_GUID] == so.DateTime(TICKS)
    assert save["B"][so.Vector(1, 2, 3)] == so.Vector(4, 5, 6)


def test_removed_keys_alone_show_the_struct():
    save = read_exactly(UE427.save(UE427.map("M", ANY, "IntProperty", removed=[guid()])))
    assert save["M"].removed == [so.Guid(SOME_GUID)]


def test_bytes_may_be_enum_names():
    ue = UE427
    names = ue.array("Names", "ByteProperty", fstr("E::A"), fstr("E::B"))
    keyed = ue.map("Keyed", "ByteProperty", ANY, fstr("E::A") + tagged())
    assert read_exactly(ue.save(names, keyed)) == {"Names": ["E::A", "E::B"], "Keyed": {"E::A": {}}}


def test_a_native_name_with_other_bytes():
    ue = UE51
    save = read_exactly(
        ue.save(ue.native("Narrow", "Vector", pack("3f", 1, 2, 3)), ue.struct("Own", "Box", ue.int("N", 1)))
    )
    assert save == {"Narrow": so.Vector(1, 2, 3), "Own": {"N": 1}}


def test_an_unnamed_struct_that_nothing_fits_is_kept():
    save = read_exactly(UE427.save(UE427.set("S", ANY, b"\xff" * 7), UE427.int("After", 1)), opaque=1)
    assert "no known layout fits" in save.problems[0].reason


def test_an_empty_container_learns_from_its_first_value():
    ue = UE427
    save = so.read_save(ue.save(ue.map("M", ANY, ANY), ue.array("Modes", "ByteProperty")))
    save["M"][so.Guid(SOME_GUID)] = {"Level": 2}
    save["Modes"] = ["E::A"]
    expected = ue.save(
        ue.map("M", ANY, ANY, guid() + tagged(ue.int("Level", 2))), ue.array("Modes", "ByteProperty", fstr("E::A"))
    )
    assert save.to_bytes() == so.save_from_json(so.save_to_json(save)).to_bytes() == expected
    with pytest.raises(so.EncodeError, match="needs a Guid"):
        save["M"][{"Not": "a guid"}] = {}


@pytest.mark.parametrize("path", ["Outer.value.Inner.key", "Outer[#0].value.Inner[*].key", ".Outer.Value.Inner.Key"])
def test_a_hint_overrides_the_guess(path):
    ue = UE427
    inner = ue.map("Inner", ANY, "IntProperty", i32(1, 2, 3))
    data = ue.save(ue.map("Outer", "IntProperty", ANY, i32(0) + tagged(inner)))
    assert list(read_exactly(data)["Outer"][0]["Inner"]) == [so.IntPoint(1, 2)]
    assert list(read_exactly(data, hints={path: "Timespan"})["Outer"][0]["Inner"]) == [so.Timespan(2 << 32 | 1)]


def test_a_hint_decodes_a_games_own_native_struct():
    data = UE427.save(UE427.array("Cells", native("GridCell"), i32(1, 2)))
    read_exactly(data, opaque=1)
    assert read_exactly(data, hints={"Cells": "IntPoint"})["Cells"] == [so.IntPoint(1, 2)]


def test_wrong_hints_are_not_ignored():
    data = UE427.save(UE427.set("S", ANY, guid()))
    with pytest.raises(so.SchemaError, match='did you mean "Guid"'):
        so.read_save(data, hints={"S": "Giud"})
    with pytest.warns(UserWarning, match="the hint for T matches no"):
        so.read_save(data, hints={"T": "Guid"})
    assert "Vector" in read_exactly(data, hints={"S": "Vector"}, opaque=1).problems[0].reason


def test_nesting_does_not_multiply_guesses(monkeypatch):
    reads = []
    read = guessing.read_exactly
    monkeypatch.setattr(guessing, "read_exactly", lambda *arguments: reads.append(1) or read(*arguments))
    ue, value = UE427, UE427.int("Leaf", 1)
    for _ in range(40):
        value = ue.map("Next", ANY, ANY, tagged() + tagged(value))
    assert so.read_save(ue.save(value), lazy=False).problems == []
    assert len(reads) <= 40 * 4


@pytest.mark.parametrize("ue", [UE427, UE51], ids=str)
def test_two_unnamed_structs_are_split_where_both_look_right(ue):
    generator = random.Random(1)
    cells = [(x, y) for x in range(-3, 4) for y in range(7)]
    properties = [
        ue.map("Grid", ANY, ANY, *(i32(*cell) + ue.reals(cell[0] * 100.5, 2, 3) for cell in cells)),
        ue.map("Cubes", ANY, ANY, *(i32(*cell, 1, 4, 5, 6) for cell in cells)),
        *(ue.map(f"One{n}", ANY, ANY, generator.randbytes(16) + ue.reals(1.5, -20, 300)) for n in range(100)),
    ]
    grid, cubes, *singles = read_exactly(ue.save(*properties)).values()
    assert grid[so.IntPoint(1, 1)] == so.Vector(100.5, 2, 3)
    assert cubes[so.IntVector(1, 1, 1)] == so.IntVector(4, 5, 6)
    assert [value for single in singles for value in single.values()] == [so.Vector(1.5, -20, 300)] * 100


def test_an_empty_container_holds_what_its_sibling_does():
    ue = UE427
    entry = fstr("a") + ue.reals(1, 2, 3)

    def build(*second):
        return ue.save(
            *(
                ue.struct(name, "P", ue.map("M", "NameProperty", ANY, *entries))
                for name, entries in (("P1", [entry]), ("P2", second))
            )
        )

    save = so.read_save(build())
    save["P2"]["M"]["a"] = {"X": 1, "Y": 2, "Z": 3}
    assert save.to_bytes() == build(entry)


def test_an_engine_struct_that_a_complete_tag_has_as_tagged():
    data = UE54.save(UE54.prop("B", native("Box2D"), tagged(UE54.int("N", 1))))
    assert read_exactly(data) == {"B": {"N": 1}}
