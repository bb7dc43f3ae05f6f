import contextlib
import gzip
import random
import zipfile
from io import BytesIO

import pytest

import structops as so
from tests.gvas import UE54, UE56, UE427, i32, pack, struct_of, tagged
from tests.samples import headerless, hero, oddities, wrapped
from tests.slow import slow


def zipped(data):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("Slot.sav", data)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "found"),
    [
        (b"", "an empty file"),
        (b"GV", "cut off"),
        (bytes(500), "500 zero bytes"),
        (b'{"format": 1}', "JSON text"),
        ("[Section]\r\nKey=1\r\n".encode("utf-16"), "plain text"),
        (zipped(hero()), "a zip archive"),
        (b"\x89PNG\r\n\x1a\n" + bytes(20), "a PNG image"),
        (b"\xc1\x83\x2a\x9e" + i32(-7, 864, 522), "an Unreal package"),
        (random.Random(1).randbytes(2000), "it is encrypted"),
        (gzip.compress(b"some words"), "plain text, in the data inside gzip"),
        (b"GVAS" + i32(99), "unknown save game version 99"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_is_named_for_what_it_is(data, found, tmp_path):
    (tmp_path / "x.sav").write_bytes(data)
    with pytest.raises(so.DecodeError, match=rf"x\.sav: at byte 0x[04]: .*{found}"):
        so.read_save(tmp_path / "x.sav")


@pytest.mark.parametrize("data", [hero(), hero(UE56), wrapped(), headerless()], ids=len)
def test_every_cut_is_refused_with_an_offset(data):
    for size in range(len(data)):
        with pytest.raises(so.DecodeError) as caught:
            so.read_save(data[:size])
        assert caught.value.offset is not None


def test_a_cut_names_the_property():
    with pytest.raises(so.DecodeError, match=r"^Player at byte 0x\w+: the tag gives \d+ bytes, \d+ are left .*cut off"):
        so.read_save(hero()[:400])


def test_a_cut_save_with_a_preamble_is_not_taken_for_a_shorter_one():
    data = UE54.header() + i32(1, 2) + hero(UE54)[len(UE54.header("/Script/Sample.HeroSave")) :]
    for size in range(len(data)):
        with pytest.raises(so.DecodeError):
            so.read_save(data[:size])


def test_a_zero_filled_save_is_refused():
    with pytest.raises(so.DecodeError, match="found zeros"):
        so.read_save(UE427.header() + bytes(300))


@pytest.mark.parametrize("data", [hero(), oddities(UE427), oddities(UE56), wrapped(), headerless()], ids=len)
@pytest.mark.parametrize("count", [100, slow(400)])
def test_a_damaged_save_is_refused_or_written_back_as_given(data, count):
    generator = random.Random(len(data))
    for _ in range(count):
        damaged = bytearray(data)
        damaged[generator.randrange(len(data))] = generator.choice([0, 1, 2, 0x7F, 0xFF, generator.randrange(256)])
        try:
            save = so.read_save(damaged, lazy=False)
        except so.DecodeError as error:
            assert error.offset is not None, error  # noqa: PT017
            continue
        assert save.to_bytes() == damaged
        assert so.save_from_json(so.save_to_json(save)).to_bytes() == damaged


def test_a_bad_value_stays_opaque_and_the_rest_decodes():
    ue = UE427
    item = tagged(ue.prop("Count", "IntProperty", pack("h", 5)), ue.int("After", 1))
    save = so.read_save(ue.save(ue.map("Items", "StrProperty", struct_of("I"), i32(6) + b"Sword\0" + item)))
    [problem] = save.problems
    assert (problem.path, problem.reason) == ('Items["Sword"].Count', "IntProperty needs 4 bytes, the tag gives 2")
    assert save["Items"]["Sword"] == {"Count": so.Opaque(b"\5\0"), "After": 1}


def test_a_huge_count_is_refused_without_allocating():
    save = so.read_save(UE427.save(UE427.prop("A", ("ArrayProperty", "StrProperty"), i32(2**31 - 1))))
    assert "a count of 2147483647 does not fit" in save.problems[0].reason


def test_deep_nesting_stops_at_a_limit():
    ue, value = UE427, UE427.int("Leaf", 1)
    for _ in range(300):
        value = ue.map("Next", "IntProperty", struct_of("Node"), i32(0) + tagged(value))
    data = ue.save(value)
    save = so.read_save(data, lazy=False)
    [problem] = save.problems
    assert problem.path.count("Next") == 64
    assert so.save_from_json(so.save_to_json(save)).to_bytes() == data


@pytest.mark.parametrize("ue", [UE427, UE56], ids=str)
def test_damage_to_the_first_tag_is_not_taken_for_a_preamble(ue):
    data = hero(ue)
    start = data.index(b"Player") - 4
    for offset in range(start, data.index(b"StructProperty") + 15):
        for flipped in (0x01, 0x40, 0xFF):
            damaged = data[:offset] + bytes([data[offset] ^ flipped]) + data[offset + 1 :]
            with contextlib.suppress(so.DecodeError):
                assert len(so.read_save(damaged)) == 5, (offset, flipped)
