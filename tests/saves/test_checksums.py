"""Sizes and checksums that a game keeps beside what is edited."""

import hashlib
import io
import json
import warnings
import zlib

import pytest

import structops as so
from tests.archives.wrappers.test_wrappers import palworld, payload
from tests.command import run
from tests.gvas import UE54, UE427, fstr, i32, pack, struct_of, tagged
from tests.saves.test_whole_files import wild


def md5(data):
    return hashlib.md5(data).digest()


def crc(data):
    return pack("I", zlib.crc32(data))


def written(save):
    """The file, and all that was said on writing it."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        save.write(buffer := io.BytesIO())
    return buffer.getvalue(), "\n".join(str(one.message) for one in caught)


def edited(data, path, value):
    """As `written` after an edit, which has to come out alike directly, before JSON and after JSON."""
    direct, after = so.read_save(data), so.save_from_json(so.save_to_json(so.read_save(data)))
    assert written(direct) == written(after) == (data, "")
    direct.set_at(path, value), after.set_at(path, value)
    assert written(direct) == written(after) == written(so.save_from_json(so.save_to_json(direct)))
    return written(direct)


AROUND = {
    "sha1": lambda data: hashlib.sha1(data).digest() + bytes(44) + data,
    "sha256 and a length": lambda data: b"SAVE" + hashlib.sha256(data).digest() + i32(len(data)) + data,
    "md5 as text": lambda data: fstr(md5(data).hex().upper()) + data,
    "md5 of packed": lambda data: md5(zlib.compress(data)) + zlib.compress(data),
    "adler32 of unpacked": lambda data: b"HDR!" + pack("I", zlib.adler32(data)) + zlib.compress(data),
    "crc of the rest": lambda data: crc(rest := i32(len(data), 9) + data) + rest,
    "footer crc": lambda data: data + crc(data),
    "footer md5 in a counted file": lambda data: i32(len(data) + 16) + data + md5(data),
    "footer after zlib": lambda data: zlib.compress(data) + md5(data) + i32(len(data)),
    "preamble": lambda data: UE427.header() + md5(body := data[len(UE427.header()) :]) + body,
}


@pytest.mark.parametrize("name", AROUND)
def test_a_checksum_around_the_properties_is_put_right(name):
    assert edited(AROUND[name](payload("Ann")), "Name", "Annabel") == (AROUND[name](payload("Annabel")), "")


@pytest.mark.parametrize(
    ("build", "part"),
    [
        (lambda data: md5(b"salt") + data, "header"),
        (lambda data: data + md5(b"salt"), "trailer"),
        (lambda data: zlib.compress(data) + crc(b"salt"), "footer"),
    ],
)
def test_what_looks_like_a_checksum_gives_a_warning(build, part):
    data, told = edited(build(payload("Ann")), "Name", "Annabel")
    assert data == build(payload("Annabel"))
    assert f"{part} may hold a checksum" in told


def blob(ue, name, data):
    return ue.prop(name, ("ArrayProperty", "ByteProperty"), i32(len(data)) + data)


def record(ue, name, sibling):
    raw = tagged(ue.str("Name", name))
    return blob(ue, "Records", zlib.compress(raw)) + sibling(ue, raw, zlib.compress(raw))


SIBLINGS = {
    "unpacked size": lambda ue, raw, packed: ue.prop("RawSize", "UInt32Property", i32(len(raw))),
    "packed size": lambda ue, raw, packed: ue.prop("RecordsLength", "Int64Property", pack("q", len(packed))),
    "crc": lambda ue, raw, packed: ue.prop("Crc", "IntProperty", crc(packed)),
    "md5 as text": lambda ue, raw, packed: ue.str("Hash", md5(raw).hex()),
    "sha1 as bytes": lambda ue, raw, packed: blob(ue, "Sha1", hashlib.sha1(raw).digest()),
}


@pytest.mark.parametrize("ue", [UE427, UE54], ids=str)
@pytest.mark.parametrize("name", SIBLINGS)
def test_a_sibling_is_put_right(ue, name):
    def top(text):
        return ue.save(record(ue, text, SIBLINGS[name]))

    def nested(text):
        return ue.save(
            ue.array("Slots", struct_of("Slot"), *(tagged(record(ue, one, SIBLINGS[name])) for one in ("Bo", text)))
        )

    for build, path in ((top, "Records.Name"), (nested, "Slots[1].Records.Name")):
        data, told = edited(build("Ann"), path, "Annabel")
        assert data == build("Annabel")
        assert "so it goes from" in told


def test_a_sibling_inside_an_array_of_bytes_is_put_right():
    def build(text):
        return UE427.save(blob(UE427, "Outer", tagged(record(UE427, text, SIBLINGS["unpacked size"]))))

    assert run("set - Outer.Records.Name=Annabel", stdin=build("Ann")).stdout_bytes == build("Annabel")


def test_a_hash_of_text_is_put_right():
    def build(text):
        return UE427.save(UE427.str("State", text), UE427.str("Hash", md5(text.encode()).hex()))

    assert edited(build("a"), "State", "b")[0] == build("b")


def test_a_number_that_may_match_by_chance_is_left_with_a_warning():
    def build(size):
        return UE427.save(blob(UE427, "Flags", bytes(size)), UE427.int("Gold", 55))

    assert edited(build(55), "Flags", bytes(59)) == (
        build(59),
        "Gold may be the size of Flags, which is now 59, but is left as it was: the game may refuse the file",
    )


def test_a_size_that_fits_only_some_structs_is_not_changed():
    def build(size):
        slots = (tagged(blob(UE427, "Cells", bytes(one)), UE427.int("GridSize", 16)) for one in (size, 20))
        return UE427.save(UE427.array("Slots", struct_of("Slot"), *slots))

    data, told = edited(build(16), "Slots[0].Cells", bytes(30))
    assert data == build(30)
    assert told.count("GridSize may be the size") == 1


def test_a_size_that_the_user_sets_is_kept():
    data = UE427.save(record(UE427, "Ann", SIBLINGS["unpacked size"]))
    result = run("set - Records.Name=Annabel RawSize=7", stdin=data).stdout_bytes
    assert so.read_save(result)["RawSize"] == 7


def test_a_declared_class_has_its_sibling_put_right():
    class Slot(so.Object):
        Data: bytes = b""

    def build(size):
        return UE427.save(blob(UE427, "Data", b"x" * size), UE427.int("DataSize", size))

    slot = so.load_game(Slot, build(20))
    slot.Data = b"x" * 30
    with pytest.warns(UserWarning, match="from 20 to 30"):
        so.save_game(slot, buffer := io.BytesIO())
    assert buffer.getvalue() == build(30)


def test_jedi():
    save = so.read_save(wild("other/jedi-SaveGame00.sav"))
    raw = zlib.decompress(save["CompressedActorRecords"]) + b"1234567"
    save["CompressedActorRecords"] = zlib.compress(raw, 0)
    data, told = written(save)
    assert so.read_save(data)["UncompressedActorRecordsSize"] == len(raw) == 31885777 + 7
    assert "Crc32 may be a checksum" in told


def test_megaten():
    document = json.loads(so.save_to_json(so.read_save(wild("other/shin-Megaten5.ps4.sav.dec"))))
    document["trailer"] += "0102"
    data, told = written(so.save_from_json(json.dumps(document)))
    assert (data[:20], data[24:28], told) == (hashlib.sha1(data[64:]).digest(), i32(449682 - 64), "")


def test_a_dry_run_does_not_say_that_it_wrote(tmp_path):
    (tmp_path / "a.sav").write_bytes(palworld(b"PlM1", payload("Ann")))
    told = run(f"replace {tmp_path} --string Ann Bo --dry-run").output
    assert "PlZ1" in told
    assert "written" not in told
