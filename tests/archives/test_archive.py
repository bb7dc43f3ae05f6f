import pickle

import pytest
from hypothesis import given, strategies as st

from archives import (
    CustomVersion,
    DecodeError,
    EncodeError,
    Guid,
    Reader,
    SchemaError,
    Versions,
    Writer,
    load_file,
    save_file,
)
from archives.numbers import F32
from tests.gvas import SOME_GUID, fstr, guid, i32, narrow, pack, wide

VALUES = (-1, 2, -3, 4, -5, 6, -7, 8, 0.5, 0.1, True, "é", "Name", "/Game/A.A", Guid(SOME_GUID), b"ab", "é")
METHODS = "i8 u8 i16 u16 i32 u32 i64 u64 f32 f64 boolean string name reference guid blob utf8_string"
STORED = (
    pack("bBhHiIqQfdI", *VALUES[:11])
    + wide("é")
    + fstr("Name", "/Game/A.A")
    + guid()
    + i32(2)
    + b"ab"
    + i32(2)
    + b"\xc3\xa9"
)


def everything(ar, values):
    return tuple(getattr(ar, method)(value) for method, value in zip(METHODS.split(), values, strict=True))


def test_one_body_saves_and_loads():
    writer = Writer()
    assert everything(writer, VALUES) == VALUES
    assert bytes(writer) == STORED
    assert everything(Reader(STORED), [None] * 14 + [Guid(), b"", ""]) == VALUES


def test_every_cut_is_our_error():
    for size in range(len(STORED)):
        with pytest.raises(DecodeError, match="at byte"):
            everything(Reader(STORED[:size]), VALUES)


def test_bad_values_name_their_place():
    writer = Writer()
    with pytest.raises(EncodeError, match=r"\[1\]: 256 is out of range: uint8 holds 0 to 255"):
        writer.array([1, 256], writer.u8, 0)
    with pytest.raises(DecodeError, match="a bool must be 0 or 1, got 2"):
        Reader(i32(2)).boolean()


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        (i32(0), ""),
        (narrow(b""), ""),
        (wide(""), ""),
        (narrow(b"ascii"), "ascii"),
        (wide("ascii"), "ascii"),
        (wide("café 😀"), "café 😀"),
        (wide("half \ud83d"), "half \ud83d"),
        (narrow(b"caf\xe9"), "café"),
        (narrow("café".encode()), "café"),
        (narrow(b"a\0b"), "a\0b"),
    ],
    ids=repr,
)
def test_each_spelling_is_written_back(stored, text):
    read, writer = Reader(stored).string(), Writer()
    writer.string(pickle.loads(pickle.dumps(read)))
    writer.string(read + "!")
    assert (read, bytes(writer)) == (text, stored + fstr(text + "!"))


def test_a_string_must_end_in_nul():
    with pytest.raises(DecodeError, match="does not end in NUL"):
        Reader(i32(2) + b"ab").string()


@given(st.binary(min_size=4, max_size=4))
def test_the_json_of_any_float_gives_its_bits(stored):
    assert F32.pack(F32.from_json(F32.to_json(F32.unpack(stored)), "float")) == stored


def test_a_guid_prints_as_the_engine_prints_it():
    assert str(Guid.from_bytes(bytes(12) + i32(1))) == "0" * 31 + "1"
    assert Guid("{01234567-89ab-cdef-0011-223344556677}") == Guid(SOME_GUID)
    with pytest.raises(EncodeError, match="32 hex digits"):
        Guid("123")


def test_policies_decide_how_names_and_references_are_stored():
    table = ["None", "Sword"]

    def by_index(ar, value):
        return table[ar.i32(table.index(value) if ar.saving else 0)]

    writer = Writer(names=by_index)
    writer.name("Sword")
    writer.reference("Sword")
    assert bytes(writer) == i32(1) + fstr("Sword")
    assert Reader(i32(1), objects=by_index).reference() == "Sword"


def test_custom_versions():
    game = CustomVersion(SOME_GUID, latest=3)
    writer = Writer()
    assert (writer.custom_version(game), writer.used_versions) == (3, {game.guid: 3})
    assert Reader(b"").custom_version(game) == 3  # Bare bytes list no versions.
    assert Reader(b"", Versions(522, custom={})).custom_version(game) == -1
    with pytest.raises(DecodeError, match="has version 4 of"):
        Reader(b"", Versions(522, custom={game.guid: 4})).custom_version(game)
    assert Reader(b"", Versions(522, custom={game.guid: 2})).custom_version(game) == 2


def test_versions_of_stock_engines():
    found = [Versions.of_engine(engine) for engine in ("4.11", "4.22", "5.3.2", "5.6")]
    assert [(versions.ue4, versions.ue5) for versions in found] == [(498, 0), (517, 0), (522, 1009), (522, 1017)]
    with pytest.raises(SchemaError, match="unknown engine version"):
        Versions.of_engine("3.0")


def test_file_archives(tmp_path):
    path = tmp_path / "data.bin"
    with save_file(path) as ar:
        ar.i32(7)
    with pytest.raises(EncodeError, match=r"data\.bin: "), save_file(path) as ar:
        ar.u8(-1)
    with load_file(path) as ar:
        assert ar.i32() == 7
    with (
        pytest.raises(DecodeError, match=r"data\.bin: at byte 0x0: int64 needs 8 bytes, 4 are left"),
        load_file(path) as ar,
    ):
        ar.i64()
