"""The kinds of fault that users of other save tools report most, each as a small file with its right result."""

import io
import json
import math
import random
import tracemalloc
import zlib

import pytest

import structops as so
from structops import Int32, Int64, Trait, prop, testing
from structops.tools.salvage.recover import salvage
from tests.archives.wrappers.test_wrappers import Xor, chunks, palworld
from tests.checks import read_exactly, through_doubles
from tests.gvas import SOME_GUID, UE54, UE54_EARLY, UE56, UE427, fstr, guid, i32, native, pack, struct_of, tagged, wide
from tests.kinds.test_text import CASES

ue = UE427


def gold(amount):
    return ue.save(ue.str("Name", "Bo" * 200), ue.int("Gold", amount))


def with_gold(data, amount, **options):
    save = read_exactly(data, **options)
    save["Gold"] = amount
    return save.to_bytes()


class TestWrapperOrCompression:
    def test_oodle_after_a_game_update(self):
        with pytest.warns(so.RepackWarning, match="PlZ1"):
            assert with_gold(palworld(b"PlM1", gold(1)), 2) == palworld(b"PlZ1", gold(2))

    def test_the_engines_block_compression(self):
        assert with_gold(chunks(gold(1), 3), 2) == chunks(gold(2), 3)

    def test_a_games_header_first(self):
        save = read_exactly(b"GAME" + i32(len(gold(1))) + gold(1))
        del save["Name"]
        shorter = ue.save(ue.int("Gold", 1))
        assert save.to_bytes() == b"GAME" + i32(len(shorter)) + shorter

    def test_an_encrypted_file_is_called_that_and_opens_with_a_wrapper(self):
        with pytest.raises(so.DecodeError, match="it is encrypted"):
            so.read_save(random.Random(1).randbytes(512))
        so.register_wrapper(Xor)
        assert with_gold(Xor(7).wrap(gold(1)), 2) == Xor(7).wrap(gold(2))


class TestStandardTypeOrTagField:
    def test_an_array_of_bools(self):
        assert read_exactly(ue.save(ue.array("A", "BoolProperty", b"\1", b"\0")))["A"] == [True, False]

    def test_each_history_of_text(self):
        for engine, data, text in CASES:
            assert read_exactly(engine.save(engine.prop("T", "TextProperty", data)))["T"] == text
        assert len({data[4] for _, data, _ in CASES}) == 14

    def test_a_byte_as_a_number_and_as_a_name(self):
        named = ue.prop("B", ("ByteProperty", "EKind"), fstr("EKind::B"))
        assert read_exactly(ue.save(ue.prop("A", "ByteProperty", b"\7"), named)) == {"A": 7, "B": "EKind::B"}

    def test_slots_out_of_order(self):
        save = read_exactly(ue.save(ue.int("S", 30, slot=3), ue.int("S", 0), ue.int("S", 10, slot=1)))
        assert list(save["S"].items()) == [(3, 30), (0, 0), (1, 10)]

    def test_an_instanced_struct(self):
        item = tagged(UE54.int("N", 1))
        save = read_exactly(
            UE54.save(UE54.native("I", "InstancedStruct", fstr("/Script/G.Item") + i32(len(item)) + item))
        )
        assert save["I"] == so.InstancedStruct("/Script/G.Item", {"N": 1})


class TestDamagedFile:
    @pytest.mark.parametrize("end", [b"", bytes(30)], ids=["cut short", "zero-filled"])
    def test_it_is_refused_with_a_place_and_can_be_salvaged(self, end):
        damaged = gold(1)[:-30] + end
        with pytest.raises(so.DecodeError, match="at byte 0x"):
            so.read_save(damaged)
        save, [loss], _, _ = salvage(damaged)
        assert (save.to_bytes(), loss.path) == (ue.save(ue.str("Name", "Bo" * 200)), "Gold")

    def test_nothing_but_zeros(self):
        with pytest.raises(so.DecodeError, match="look for a backup"):
            so.read_save(bytes(4096))


class TestGameSpecificBytes:
    def test_an_unknown_native_struct_before_an_ordinary_field(self):
        def file(amount):
            return ue.save(ue.native("Own", "Packed", b"\xff\xfe\xfd", package="/Script/Game"), ue.int("Gold", amount))

        assert with_gold(file(1), 2, opaque=1) == file(2)

    def test_a_record_that_grew_by_four_bytes(self):
        class Crate(so.Struct, traits=Trait.IMMUTABLE):
            Count: Int32

        def file(count):
            return ue.save(ue.array("Raw", "ByteProperty", *(bytes([byte]) for byte in i32(count) + b"more")))

        save = so.read_save(file(1), hints={"Raw": Crate})
        save.set_at("Raw.Count", 2)
        assert (save.to_bytes(), save.get_at("Raw.$tail")) == (file(2), b"more")


class TestTextEncoding:
    def test_names_that_are_not_latin(self):
        save = read_exactly(ue.save(ue.str("名前", "Bo")))
        save["名前"] = "Ёж 🦔"
        assert save.to_bytes() == ue.save(ue.prop("名前", "StrProperty", wide("Ёж 🦔")))
        assert "Ёж 🦔" in so.save_to_json(save)

    def test_half_a_surrogate_pair(self):
        save = read_exactly(ue.save(ue.prop("Name", "StrProperty", wide("cut \ud83d"))))
        assert save["Name"] == "cut \ud83d"
        assert b"ud83d" in so.save_to_json(save).encode("utf-8")


def test_a_resave_keeps_each_guid_index_and_the_trailer():
    def file(amount):
        struct = ue.prop("S", struct_of("Item"), tagged(), struct_guid=SOME_GUID)
        return ue.save(struct, ue.int("Slot", 1, slot=5), ue.int("Gold", amount, prop_guid=SOME_GUID)) + b"own"

    assert with_gold(file(1), 2, opaque=1) == file(2)


class TestJsonRoundTrip:
    def test_nan_infinity_and_64_bit_integers_survive_a_tool_that_has_only_doubles(self):
        floats = ue.array("F", "DoubleProperty", *(pack("d", number) for number in (math.nan, -math.inf, -0.0)))
        data = ue.save(floats, ue.prop("Id", "Int64Property", pack("q", 2**62 + 1)))
        text = so.save_to_json(so.read_save(data))
        assert json.loads(text)["properties"] == {"F": ["NaN", "-Infinity", "-0.0"], "Id": str(2**62 + 1)}
        assert so.save_from_json(through_doubles(text)).to_bytes() == data

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
    def test_a_byte_order_mark(self, encoding):
        assert so.save_from_json(so.save_to_json(so.read_save(gold(1))).encode(encoding)).to_bytes() == gold(1)


def test_a_field_renamed_and_retyped_after_release():
    class Save(so.Object, path="/Script/Game.Save"):
        Wallet: Int64 = prop(was="Gold")

    report = []
    assert so.load_game(Save, ue.save(ue.int("Gold", 7)), report=report).Wallet == 7
    assert [change.action for change in report] == ["renamed", "converted"]


def test_guid_keys_and_tagged_keys_under_the_same_tag():
    def holder(key):
        return tagged(ue.map("Ids", native("Guid"), "IntProperty", key + i32(5)))

    save = read_exactly(ue.save(ue.array("A", struct_of("Holder"), holder(guid()), holder(tagged(ue.int("N", 1))))))
    assert [save.get_at(f"A[{index}].Ids[#0].key") for index in (0, 1)] == [so.Guid(SOME_GUID), {"N": 1}]


@pytest.mark.parametrize("newer", [UE54_EARLY, UE54, UE56], ids=["the control byte", "the 5.4 tag", "5.6"])
def test_a_newer_engine(newer):
    def file(amount):
        return newer.save(newer.native("At", "Vector", pack("3d", 1, 2, 3)), newer.int("Gold", amount))

    assert read_exactly(file(1))["At"] == so.Vector(1, 2, 3)
    assert with_gold(file(1), 2) == file(2)


def test_a_net_serializer_whose_paths_disagree():
    class Shot(so.Struct, traits=Trait.NET_SERIALIZER):
        ammo: so.UInt8 = 0

        def net_serialize(self, ar):
            self.ammo = ar.u8(self.ammo) if ar.saving else ar.u16(0) % 256
            return True

    with pytest.raises(testing.LawBroken, match="net"):
        testing.assert_roundtrip(Shot(ammo=3))


def test_a_server_world_turned_into_json_takes_memory_in_step_with_its_size():
    """Other tools write each byte of a world's many byte arrays as a JSON number on a line of its own."""
    raw = ue.prop("RawData", ("ArrayProperty", "ByteProperty"), i32(1024) + bytes(range(256)) * 4)
    payload = ue.save(ue.array("Objects", struct_of("Object"), *[tagged(raw)] * 500))
    data = zlib.compress(payload)
    tracemalloc.start()
    try:
        text = so.save_to_json(so.read_save(data))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(text) < 2.2 * len(payload)
    assert peak < 20 * len(payload)


def test_the_save_game_flag_filters_only_when_asked_to():
    class Save(so.Object, path="/Script/Game.Save"):
        Gold: Int32 = prop(0, save_game=True)
        Cache: Int32 = 0

    def saved(**options):
        so.save_game(Save(Gold=1, Cache=2), target := io.BytesIO(), **options)
        return dict(so.read_save(target.getvalue()))

    assert (saved(), saved(save_game_only=True)) == ({"Gold": 1, "Cache": 2}, {"Gold": 1})
