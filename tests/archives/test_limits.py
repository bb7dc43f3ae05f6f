import io
import tracemalloc
import zlib

import pytest

import structops as so
from tests.gvas import UE427, i32
from tests.samples import hero, wrapped


def nested(depth):
    data = UE427.int("Leaf", 1)
    for _ in range(depth):
        data = UE427.struct("In", "Box1", data)
    return UE427.save(data)


def test_file_size(tmp_path):
    (tmp_path / "a.sav").write_bytes(hero())
    for source in (hero(), io.BytesIO(hero()), tmp_path / "a.sav"):
        with so.limits(file_size=100), pytest.raises(so.DecodeError, match=r"more than 100 bytes.*--limit file_size"):
            so.read_save(source)
    assert so.read_save(hero())


@pytest.mark.parametrize("data", [zlib.compress(hero()), wrapped()], ids=["unstated", "stated"])
def test_unpacked_size(data):
    with so.limits(unpacked_size=100), pytest.raises(so.DecodeError, match="unpacks to more than 100 bytes"):
        so.read_save(data)


def test_a_stream_past_the_limit_is_never_held_whole(monkeypatch):
    monkeypatch.setattr("archives.wrappers.deflate._UNCOUNTED", 1000)
    monkeypatch.setattr("archives.wrappers.deflate._PIECE", 100)
    assert so.read_save(zlib.compress(hero() + bytes(50_000))).payload() == hero() + bytes(50_000)
    stream = zlib.compress(bytes(20_000_000))
    tracemalloc.start()
    with so.limits(unpacked_size=15_000_000), pytest.raises(so.DecodeError, match="unpacks to more than"):
        so.read_save(stream)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


def test_depth():
    [problem] = so.read_save(nested(400)).problems
    assert "nested more than 64 deep" in problem.reason
    with so.limits(depth=500):
        save = so.read_save(nested(400), lazy=False)
        assert (save.problems, save.to_bytes()) == ([], nested(400))
        assert so.save_from_json(so.save_to_json(save)).to_bytes() == nested(400)


def test_elements_but_not_bytes():
    numbers, raw = UE427.array("N", "IntProperty", *[i32(1)] * 9), UE427.array("B", "ByteProperty", *[b"a"] * 9)
    with so.limits(elements=8):
        [problem] = so.read_save(UE427.save(numbers, raw)).problems
    assert (problem.path, problem.reason) == ("N", "a count of 9 is more than 8")


@pytest.mark.parametrize("change", [{"dept": 3}, {"depth": 501}, {"elements": 0}, {"file_size": "1G"}])
def test_a_wrong_limit(change):
    with pytest.raises(so.SchemaError), so.limits(**change):
        pass
