import gzip
import importlib.util
import io
import zlib

import pytest

import structops as so
from archives.wrappers import oodle
from tests.checks import read_exactly
from tests.gvas import UE427, fstr, i32, pack
from tests.samples import headerless


def payload(name):
    return UE427.save(UE427.str("Name", name), UE427.str("Filler", "0123456789" * 40))


def stored_oodle(data):
    return b"\xcc\x0a" + data


def palworld(tag, data):
    packed = stored_oodle(data) if tag == b"PlM1" else zlib.compress(data)
    return i32(len(data), len(packed)) + tag + (zlib.compress(packed) if tag == b"PlZ2" else packed)


def chunk(data, codec=None, compress=zlib.compress):
    raw = [data[at : at + 256] for at in range(0, len(data), 256)]
    packed = [compress(block) for block in raw]
    header = pack("IIq", 0x9E2A83C1, 0x22222222 if codec else 0, 256) + (bytes([codec]) if codec else b"")
    header += pack("qq", sum(map(len, packed)), len(data))
    return header + b"".join(pack("qq", len(a), len(b)) for a, b in zip(packed, raw, strict=True)) + b"".join(packed)


def chunks(data, codec=None):
    return b"".join(chunk(data[at : at + 256], codec) for at in range(0, len(data), 256))


def named_gzip(data):
    buffer = io.BytesIO()
    with gzip.GzipFile("Slot.sav", "wb", fileobj=buffer, mtime=12345) as file:
        file.write(data)
    return buffer.getvalue()


def with_sizes(data, packed):
    return b"SAVE" + pack("iqq", 2, len(data), len(packed)) + packed


WRAPPERS = {
    "PlZ1": lambda data: palworld(b"PlZ1", data),
    "PlZ2": lambda data: palworld(b"PlZ2", data),
    "zlib": zlib.compress,
    "zlib, level 9, footer": lambda data: zlib.compress(data, 9) + b"END",
    "gzip": named_gzip,
    "chunked v1, one chunk": chunk,
    "chunked v1": chunks,
    "chunked v2": lambda data: chunks(data, 3),
    "chunked v2 + length": lambda data: chunks(i32(len(data)) + data, 3),
    "header": lambda data: fstr("MyGame") + i32(4, len(data)) + data,
    "header, whole size": lambda data: b"HDR!" + i32(len(data) + 12, 7) + data,
    "header, big-endian": lambda data: b"HDR!" + len(data).to_bytes(4, "big") + data,
    "header, checksum": lambda data: b"HDR!" + pack("I", zlib.crc32(data)) + data,
    "header, footer": lambda data: b"HDR!" + i32(len(data)) + data + b"END",
    "header, 16 bits": lambda data: b"HD" + pack("H", len(data)) + data,
    "header + small window": lambda data: with_sizes(data, zlib.compress(data, wbits=12)),
    "header that repeats PlZ's": lambda data: palworld(b"PlZ1", data)[:8] + b"CNK0" + palworld(b"PlZ1", data),
    "header + zlib": lambda data: with_sizes(data, zlib.compress(data)),
    "header + gzip": lambda data: with_sizes(data, named_gzip(data)),
    "header + chunked": lambda data: with_sizes(data, chunks(data, 3)),
    "header + PlZ": lambda data: i32(1, len(palworld(b"PlZ1", data))) + b"CNK0" + palworld(b"PlZ1", data),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_wrapper_is_told_by_content_and_rebuilt_after_an_edit(name):
    wrap = WRAPPERS[name]
    save = read_exactly(wrap(payload("before")), opaque=int(name == "header, footer"))
    save["Name"] = "a name that makes every length wrong"
    expected = wrap(payload("a name that makes every length wrong"))
    assert save.to_bytes() == so.save_from_json(so.save_to_json(save)).to_bytes() == expected


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_cut_wrapper_is_refused(name):
    data = WRAPPERS[name](payload("x")).removesuffix(b"END")
    for size in range(0, len(data), 7):
        with pytest.raises(so.DecodeError, match="at byte"):
            so.read_save(data[:size])


def test_damaged_zlib_is_refused():
    data = bytearray(palworld(b"PlZ1", payload("x")))
    data[40] ^= 0xFF
    with pytest.raises(so.DecodeError, match="at byte 0xC: the compressed data"):
        so.read_save(data)


def test_a_headerless_save_may_be_packed():
    assert read_exactly(zlib.compress(headerless()))["Best"] == 64


def test_wrappers_can_be_taken_off():
    save = so.read_save(named_gzip(payload("x")))
    save.wrappers = ()
    assert save.to_bytes() == payload("x")


@pytest.mark.parametrize(
    ("wrap", "rewrap", "told"),
    [
        (lambda data: palworld(b"PlM1", data), WRAPPERS["PlZ1"], "zlib"),
        (lambda data: chunk(data, 2, stored_oodle), None, "stored"),
        (lambda data: chunk(data, None, stored_oodle), None, "stored"),
    ],
)
def test_an_edited_oodle_save_unpacks_again_and_the_user_is_told_how(wrap, rewrap, told):
    save = so.read_save(wrap(payload("before")))
    assert save.to_bytes() == wrap(payload("before"))
    save["Name"] = "after"
    with pytest.warns(so.RepackWarning, match=told):
        data = save.to_bytes()
    assert data == (rewrap or wrap)(payload("after"))


def test_stored_oodle_spans_blocks():
    data = bytes(range(256)) * 2100
    assert oodle.unpack([(oodle.store(data), len(data))], 0) == data


def test_damaged_oodle_is_our_error():
    with pytest.raises(so.DecodeError, match="at byte 0xC: the Oodle data that starts here is damaged"):
        so.read_save(i32(5000, 40) + b"PlM1\x8c\x0a" + bytes(range(38)))


def test_a_crash_in_pyooz_is_our_error(tmp_path, monkeypatch):
    (tmp_path / "ooz.py").write_text("import os\ndef decompress(*_): os._exit(139)\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(so.DecodeError, match="damaged"):
        so.read_save(palworld(b"PlM1", payload("x")))


def test_without_pyooz_the_error_says_what_to_install(monkeypatch):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "ooz" else find_spec(name))
    with pytest.raises(so.DecodeError, match="pip install pyooz"):
        so.read_save(palworld(b"PlM1", payload("x")))


class Xor(so.Wrapper, tag="xor"):
    key: int

    @classmethod
    def unwrap(cls, data):
        wrapper = cls(data[0] ^ ord("G"))
        return (wrapper, wrapper.wrap(data)) if wrapper.key and wrapper.wrap(data[:4]) == b"GVAS" else None

    def wrap(self, payload):
        return bytes(byte ^ self.key for byte in payload)


def test_a_users_own_wrapper():
    data = zlib.compress(Xor(0x5A).wrap(payload("x")))
    with pytest.raises(so.DecodeError, match="not an Unreal save"):
        so.read_save(data)
    so.register_wrapper(Xor)
    assert [str(layer) for layer in read_exactly(data).wrappers] == ["zlib", "xor"]


def test_a_wrapper_that_does_not_undo_itself_cannot_damage_the_file(tmp_path):
    class Lossy(Xor, tag="lossy"):
        def wrap(self, payload):
            return super().wrap(payload)[:-1]

    save = so.read_save(payload("x"))
    save.wrappers = (Lossy(1),)
    so.register_wrapper(Xor)
    with pytest.raises(so.EncodeError, match="would not open again"):
        save.write(tmp_path / "Slot.sav")
    assert not list(tmp_path.iterdir())


def test_a_length_that_looks_like_a_zlib_header():
    data = UE427.save(UE427.str("Name", "x" * (0x9C78 - len(UE427.save(UE427.str("Name", "x"))) + 1)))
    assert i32(len(data))[:2] == b"\x78\x9c"
    read_exactly(i32(len(data)) + data)
