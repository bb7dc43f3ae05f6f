"""Headers, preambles, trailers and headerless saves."""

import pytest

import structops as so
from tests.checks import read_exactly
from tests.gvas import UE51, UE54, UE411, UE416, UE427, fstr, i32, pack, tagged


@pytest.mark.parametrize("ue", [UE411, UE416, UE427, UE51, UE54], ids=str)
def test_header(ue):
    header = read_exactly(ue.save()).header
    assert (header.ue4_version, header.ue5_version, str(header.engine)) == (ue.ue4, ue.ue5, f"{ue}.0")
    assert {str(guid): number for guid, number in header.custom_versions} == (ue.custom or {})


def test_control_byte_with_an_operation():
    assert read_exactly(UE54.header() + b"\2\1" + tagged(UE54.int("A", 1)) + bytes(4)) == {"A": 1}


def test_bytes_after_the_trailer_are_kept_and_reported():
    data = UE427.save(UE427.int("A", 1)) + b"more"
    [problem] = read_exactly(data, opaque=1).problems
    assert (problem.offset, problem.size) == (len(data) - 4, 4)


PREAMBLES = {
    "length of the rest": lambda body: fstr("VERSION") + i32(3, len(body)),
    "64-bit length, first": lambda body: pack("q", len(body) + 5) + b"\1\2\3\4\5",
    "length without the trailer": lambda body: i32(7, len(body) - 4),
    "big-endian length": lambda body: b"HDR" + len(body).to_bytes(4, "big") + b"\xff",
    "no length": lambda body: b"\x09\x08\x07",
}


@pytest.mark.parametrize("ue", [UE427, UE54], ids=str)
@pytest.mark.parametrize("preamble", PREAMBLES)
def test_a_preamble_is_kept_with_its_length_right(ue, preamble):
    def build(name):
        body = ue.body(ue.struct("Player", "P", ue.str("Name", name)), ue.int("Ünïcode", 1))
        return ue.header() + PREAMBLES[preamble](body) + body

    save = read_exactly(build("short"), opaque=1)
    save["Player"]["Name"] = "a good deal longer"
    assert save.to_bytes() == build("a good deal longer")


def test_a_preamble_may_hold_a_tagged_struct_of_its_own():
    ue = UE427
    data = ue.header() + i32(1) + tagged(ue.int("Version", 4)) + b"\1\1" + ue.body(ue.int("Gold", 5))
    assert read_exactly(data, opaque=1) == {"Gold": 5}


def test_a_preamble_before_no_properties():
    assert read_exactly(UE54.header() + i32(9, 9) + UE54.body(), opaque=1) == {}


@pytest.mark.parametrize("ue", [UE411, UE427, UE51, UE54], ids=str)
@pytest.mark.parametrize("save_class", ["Slot_C", None])
def test_headerless_saves_have_their_versions_inferred(ue, save_class):
    body = ue.body(ue.int("Gold", 5), ue.native("At", "Vector", ue.reals(1, 2, 3)))
    save = read_exactly((fstr(save_class) if save_class else b"") + body)
    assert save == {"Gold": 5, "At": so.Vector(1, 2, 3)}
    assert (save.header.save_game_version, save.header.save_class) == (0, save_class)


def test_a_preamble_may_count_the_whole_file_or_mention_a_property():
    def build(name):
        head, body = UE427.header() + fstr("MyProperty"), UE427.body(UE427.str("Name", name))
        return head + i32(len(head) + 4 + len(body)) + body

    save = read_exactly(build("a"), opaque=1)
    save["Name"] = "longer"
    assert save.to_bytes() == build("longer")


def test_the_classs_own_tags_after_the_trailer_are_not_the_properties():
    ue = UE427
    data = ue.header() + i32(9) + ue.body(ue.int("Gold", 5), ue.int("Lives", 3)) + ue.body(ue.int("Sub", 1))
    assert read_exactly(data, opaque=2) == {"Gold": 5, "Lives": 3}


def test_a_headerless_ue5_save_gets_new_vectors_at_its_own_width():
    ue = UE51
    save = so.read_save(fstr("Slot_C") + ue.body(ue.native("A", "Vector", ue.reals(1, 2, 3))))
    save["B"] = so.Vector(1, 2, 3)
    assert save.to_bytes().count(ue.reals(1, 2, 3)) == 2
