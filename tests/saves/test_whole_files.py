"""A whole file is not called damaged, whatever stands in place of the usual header and properties."""

import gzip
import random
import re
import zlib

import lz4.block
import pytest

import structops as so
from tests.archives.wrappers.test_wrappers import chunk, chunks, payload, with_sizes
from tests.checks import read_exactly
from tests.command import run
from tests.corpus import CORPUS
from tests.gvas import UE51, UE54, UE427, fstr, i32, pack, struct_of, tagged

NOISE = random.Random(1).randbytes(600)
OWN = i32(3, 0) + "Ann".encode("utf-16-le") + bytes(200)


def wild(name):
    if not (path := CORPUS / "wild" / "saves" / name).exists():
        pytest.skip("the corpus is not here")
    return path


def bare(ue, name):
    return tagged(ue.struct("Purse", "PurseData", ue.int("Gold", 5)), ue.str("Name", name))


def old_tags(name):
    def tag(title, kind, value, more=b""):
        return fstr(title, kind) + i32(len(value), 0) + more + value

    purse = tag("Purse", "StructProperty", tagged(tag("Gold", "IntProperty", i32(5))), fstr("PurseData"))
    return tagged(purse, tag("Name", "StrProperty", fstr(name)))


def after_header(packed):
    return lambda name: UE51.header() + packed(bare(UE51, name) + bytes(4))


SHAPES = {
    "old tags": old_tags,
    "old tags after a class": lambda name: fstr("Slot_C") + old_tags(name) + bytes(4),
    "no control byte": lambda name: bare(UE54, name),
    "no control byte, packed": lambda name: chunk(bare(UE54, name), 3),
    "after a length": lambda name: chunk(i32(len(data := bare(UE427, name))) + data),
    "after a 64-bit length": lambda name: pack("q", len(data := b"\0" + bare(UE54, name))) + data,
    "after a header and zlib": lambda name: with_sizes(data := bare(UE427, name), zlib.compress(data)),
    "after a long header": lambda name: bytes(5000) + with_sizes(data := bare(UE427, name), zlib.compress(data)),
    "header, then chunks": after_header(lambda data: chunk(data, 3)),
    "header, then zlib": after_header(zlib.compress),
    "header, then counted chunks": after_header(lambda data: i32(len(chunk(data))) + chunk(data)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_properties_are_found_and_edited(shape):
    build = SHAPES[shape]
    save = read_exactly(build("Ann"))
    assert save == {"Purse": {"Gold": 5}, "Name": "Ann"}
    assert so.salvage(build("Ann"))[1:] == ([], [], [])
    save["Name"] = "Annabel"
    assert save.to_bytes() == so.save_from_json(so.save_to_json(save)).to_bytes() == build("Annabel")
    assert run("set - Name=Annabel", stdin=build("Ann")).stdout_bytes == build("Annabel")


def test_cut_chunks_after_a_header_are_refused_and_salvaged():
    data = UE427.header() + chunks(UE427.body(UE427.int("Gold", 5), UE427.str("Filler", "0123456789" * 90)))
    with pytest.raises(so.DecodeError, match=r"cut off; `structops salvage`"):
        so.read_save(data[:-20])
    assert so.salvage(data[:-20]).save.to_bytes() == UE427.header() + chunk(UE427.body(UE427.int("Gold", 5)))


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (i32(600) + NOISE, "600 bytes .* look encrypted, and match the count"),
        (i32(20) + bytes(range(20)), "20 bytes .* class's own"),
        (OWN, "214 bytes .* class's own"),
        (i32(3) + fstr("Gold", "IntProperty", "Name", "StrProperty", "Lives") + OWN + b"\1", "class's own"),
        (i32(2) + (fstr("Door") + tagged(UE427.int("Open", 1)) + i32(7)) * 2, "class's own"),
    ],
    ids=["counted noise", "counted and short", "own layout", "table of names", "table of objects"],
)
def test_a_body_with_no_properties_is_kept(body, said):
    data = UE427.header() + body
    save = read_exactly(data, opaque=1)
    assert save == {}
    told = run("info -", stdin=data).output
    assert re.search(said, told)
    assert "damaged" not in told
    assert so.salvage(data).save.to_bytes() == data
    save["Gold"] = 1
    with pytest.raises(so.EncodeError, match="no place for properties"):
        save.to_bytes()


def test_a_long_first_name_that_is_cut_or_zeroed_is_no_layout_of_its_own():
    data = UE427.save(UE427.int("Gold_" * 30, 5))
    for size in range(len(UE427.header()), len(data) - 13):
        for cut in (data[:size], data[:size] + bytes(300)):
            with pytest.raises(so.DecodeError, match="salvage"):
                so.read_save(cut)


@pytest.mark.parametrize(
    ("name", "said"), [("borderlands-1ps4_v100.sav", "encrypted"), ("shin-Megaten5.ps4.sav.dec", "own")]
)
def test_real_bodies_with_no_properties(name, said):
    [problem] = so.read_save(wild(f"other/{name}")).problems
    assert said in problem.reason


@pytest.mark.parametrize("wrong", [b"StructProperpy", b"StruxtProperty"])
def test_a_wrong_letter_in_a_type_is_likely_damage(wrong):
    ue = UE427
    data = ue.save(ue.array("Items", struct_of("Item"), tagged(ue.struct("Inner", "Detail", ue.int("X", 1)))))
    head, _, tail = data.rpartition(b"StructProperty")
    [problem] = so.read_save(head + wrong + tail).problems
    assert all(word in problem.reason for word in (wrong.decode(), "likely damage", "salvage"))


CODECS = {
    "none": (b"\1", bytes),
    "gzip": (b"\4", lambda data: zlib.compress(data, wbits=31)),
    "lz4": (b"\5", lambda data: lz4.block.compress(data, store_size=False)),
    "zlib by name": (b"\0" + fstr("Zlib"), zlib.compress),
    "lz4 by name": (b"\0" + fstr("LZ4"), lambda data: lz4.block.compress(data, store_size=False)),
}


@pytest.mark.parametrize("block_size", [0x20000, 0x9E2A83C1])
@pytest.mark.parametrize("stated", [True, False])
@pytest.mark.parametrize("codec", CODECS)
def test_chunk_codecs(codec, stated, block_size):
    number, compress = CODECS[codec]
    stated = stated or codec == "none"

    def build(name):
        sizes = pack("qq", len(packed := compress(payload(name))), len(payload(name)))
        return pack("IIq", 0x9E2A83C1, 0x22222222 * stated, block_size) + number * stated + sizes * 2 + packed

    save = read_exactly(build("before"))
    save["Name"] = "afterwards"
    assert save.to_bytes() == so.save_from_json(so.save_to_json(save)).to_bytes() == build("afterwards")


def test_an_unknown_codec_is_named():
    data = chunk(payload("x"), 3)
    with pytest.raises(so.DecodeError, match='packed with "Brotli"') as caught:
        so.read_save(data[:16] + b"\0" + fstr("Brotli") + data[17:])
    assert "damaged" not in str(caught.value)


@pytest.mark.parametrize("more", [1000, 1, -1])
def test_an_oodle_size_that_is_wrong_is_refused_and_salvaged(more):
    data = wild("palworld/Players/5DE00645000000000000000000000000.sav").read_bytes()
    wrong = i32(24216 + more) + data[4:]
    with pytest.raises(so.DecodeError, match=f"should unpack to {24216 + more} bytes, but gives 24216"):
        so.read_save(wrong)
    if more == 1000:
        assert so.salvage(wrong).save.payload() == so.read_save(data).payload()


def test_what_holds_no_properties_is_unwrapped_and_wrapped(tmp_path):
    slot, raw = tmp_path / "Slot.sav", tmp_path / "Slot.bin"
    slot.write_bytes(before := with_sizes(OWN, gzip.compress(OWN, mtime=0)))
    assert "`structops unwrap`" in run(f"info {slot}", 1).output
    run(f"unwrap {slot} -o {raw}")
    assert raw.read_bytes() == OWN
    assert run(f"wrap {slot} {raw} -o -").stdout_bytes == before
    raw.write_bytes(OWN + b"more")
    assert "layout is not known" in run(f"wrap {slot} {raw}").output
    assert slot.read_bytes() == with_sizes(OWN + b"more", gzip.compress(OWN + b"more", mtime=0))
    assert (tmp_path / "Slot.sav.bak").read_bytes() == before
    assert "no wrapper" in run(f"unwrap {raw} -o -", 1).output
    assert "would not unwrap" in run(f"wrap {slot} {slot}.bak", 1).output
    run(f"wrap {slot} {raw} -o {raw}", 2)
