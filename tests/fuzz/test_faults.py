"""One small case for each kind of fault that fuzzing has found."""

import gzip
import zlib

import pytest

import structops as so
from structops import config
from structops.core import bag
from tests.fuzz import checks, crafted
from tests.fuzz.declared import Everything, Part
from tests.fuzz.targets import byte_array
from tests.gvas import UE427 as ue, i32, pack, struct_of, tagged
from tests.packages.samples import items
from tests.uasset import NO_GUID, Package, fragment, usmap

ROW = struct_of("Row")


def test_a_damaged_array_of_structs_beside_an_empty_one_goes_through_json():
    damaged = ue.prop("Parts", ("ArrayProperty", "StructProperty"), i32(0) + b"junk")
    checks.save_in_depth(ue.save(ue.array("Rows", ROW, tagged(ue.array("Parts", ROW)), tagged(damaged))))


@pytest.mark.parametrize(("text", "offset"), [("[é]\n\0".encode(), 5), ("[é]\n\0".encode("utf-16"), 10)])
def test_a_nul_in_text_is_placed(text, offset):
    with pytest.raises(so.DecodeError, match="NUL") as caught:
        config.read_ini(text)
    assert caught.value.offset == offset


def test_a_type_in_the_wrong_case_is_not_taken_for_the_declared_one():
    data = so.to_bytes(Everything(blob=b"ab"), engine="4.27").replace(b"ByteProperty", b"ByTeProperty")
    with pytest.raises(so.DecodeError, match="ByTeProperty"):
        so.from_bytes(Everything, data, engine="4.27")


def test_text_with_no_object_is_refused_with_an_offset():
    with pytest.raises(so.DecodeError, match="at byte 0x0: not T3D"):
        config.paste_objects("; nothing")


def test_a_t3d_key_that_starts_like_the_end_of_a_block_goes_through_json():
    checks.t3d(b"Begin Object\n   End ObjectNodePosX=1\nEnd Object\n")


def test_a_package_with_no_versions_is_refused_with_an_offset():
    with pytest.raises(so.Error, match="at byte 0xC: the package does not state"):
        so.read_package(items("5.6", cooked=True, tagged=False)[0])


def test_a_wrong_end_of_properties_is_kept_until_they_change():
    data = items()[0]
    entry = so.read_package(data).exports[0]._state.entry
    at = data.index(pack("2q", entry["script_start"], entry["script_end"])) + 8
    package = checks.package(damaged := data[:at] + pack("q", 3) + data[at + 8 :])
    assert so.package_from_json(so.package_to_json(package)).to_files()[0] == damaged
    package.add_at("Extra", 1)
    assert so.read_package(package.to_files()[0]).exports[0]._state.entry["script_end"] > entry["script_end"]


@pytest.mark.parametrize("stated", [0, -5])
def test_too_low_a_count_of_names_is_kept_until_an_edit(stated):
    data = items()[0]
    summary = so.read_package(data)._state.linker.summary
    at = data.index(pack("iq", summary["names_used_by_exports"], summary["trailer_offset"]))
    package = checks.package(data[:at] + i32(stated) + data[at + 4 :])
    package.set_at("$rows.Sword.Price", 1)
    assert so.read_package(package.to_files()[0])._state.linker.summary["names_used_by_exports"] > 10


def test_one_bit_cannot_stand_for_millions_of_zeros():
    structs = {f"S{level}": (None, {f"F{n}": ("Struct", f"S{level + 1}") for n in range(40)}) for level in range(6)}
    package = Package("5.6", "/Game/Zeros", cooked=True, tagged=False)
    package.export("Zeros", "/Script/Game.S0", fragment(0, 1, zeros=True) + b"\1", tail=NO_GUID)
    opened = checks.package(*package.files(), engine="5.6", usmap=usmap(structs | {"S6": (None, {"N": "Int"})}, {}))
    assert "values would take no bytes" in opened.problems[0].reason


def test_a_name_is_no_longer_than_the_engine_allows():
    assert len(so.read_save(ue.save(ue.int("A", 1), ue.int("n" * 1024, 1)))) == 2
    for tag in (ue.int("n" * 1025, 1), ue.struct("S", "n" * 1025)):
        with pytest.raises(so.DecodeError, match="at most 1024 characters"):
            so.read_save(ue.save(ue.int("A", 1), tag))
    with pytest.raises(so.EncodeError, match="at most 1024 characters"):
        so.read_save(ue.save()).add("n" * 1025, 1)
    package = Package("5.4", "/Game/Long")
    package.export("n" * 1025, "/Script/Game.Thing")
    with pytest.raises(so.DecodeError, match="cannot have 1025 characters"):
        so.read_package(package.files()[0])
    [problem] = so.read_save(crafted.members_of_an_instanced_struct_with_a_long_name(110)).problems
    assert "path has 2200 characters" in problem.reason


def test_a_long_key_is_not_repeated_in_every_path():
    save = so.read_save(crafted.bad_values_under_a_long_key(60))
    assert {problem.path for problem in save.problems} == {"M[#0].value.Bad"}


def test_packed_arrays_inside_each_other_share_one_limit():
    inner = byte_array(ue, "Inner", zlib.compress(tagged(ue.str("Pad", "x" * 3000))))
    save = so.read_save(ue.save(byte_array(ue, "Outer", zlib.compress(tagged(*[inner] * 20)))))
    with so.limits(unpacked_size=100_000):
        assert [len(so.find(save, "Pad")) for _ in range(3)] == [20] * 3
    with so.limits(unpacked_size=30_000), pytest.raises(so.DecodeError, match="unpack to more"):
        so.find(save, "Pad")


def test_gzip_members_keep_their_offsets_and_their_footer():
    payload = ue.save(ue.int("A", 1))
    first, second = gzip.compress(payload[:30]), gzip.compress(payload[30:])
    assert so.read_save(first + second + b"end").wrappers[0].footer == b"end"
    with pytest.raises(so.DecodeError, match="damaged") as caught:
        so.read_save(first + second[:-8] + bytes(8))
    assert caught.value.offset == len(first)


def test_many_lazy_values_change_the_shape_once(monkeypatch):
    monkeypatch.setattr(bag, "_MANY_TAGS", 2)
    large = (ue.array(f"A{number}", ROW, tagged(ue.str("Note", "x" * 4100))) for number in range(5))
    save = so.read_save(ue.save(*large))
    assert len({(len(save[name]), save._shape) for name in save}) == 1


def test_keys_that_are_equal_hash_alike():
    assert hash(so.Vector(1, -0.0, True)) == hash(so.Vector(1.0, 0, 1))
    assert hash(so.IntPoint(-1, 0)) != hash(so.IntPoint(-2, 0))


@pytest.mark.parametrize("depth", [5, 500])
def test_text_follows_the_limit_on_depth(depth):
    def blocks(count):
        return b"Begin Object\n" * count + b"End Object\n" * count

    def value(count):
        return b"[S]\nK=" + b"(a=" * count + b"1" + b")" * count

    with so.limits(depth=depth):
        checks.t3d(blocks(depth))
        checks.ini(value(depth))
        assert not config.read_ini(value(depth)).problems
        assert "too deeply" in config.read_ini(value(depth + 1)).problems[0].reason
        with pytest.raises(so.DecodeError, match="too deeply"):
            config.read_t3d(blocks(depth + 1))
        so.import_text(Part, "(parts=(" * depth + "))" * depth)
        with pytest.raises(so.DecodeError, match="too deeply"):
            so.import_text(Part, "(parts=(" * (depth + 1) + "))" * (depth + 1))
