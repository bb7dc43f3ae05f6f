"""Places where a value could hide from find, diff and replace."""

import gzip
import uuid
import zlib
from pathlib import Path

import construct as c
import pytest

import structops as so
from tests.gvas import UE427, guid, i32, pack, tagged
from tests.tools.comparing import OTHER, blob, run

ue = UE427
THIRD = "AB" * 16
IDS = so.Guid(OTHER), so.Guid(THIRD)
AS_UUID = c.ExprAdapter(c.Bytes(16), lambda raw, _: uuid.UUID(bytes=raw), lambda one, _: one.bytes)


def inside(owner=OTHER, name="x" * 500):
    return tagged(ue.native("Owner", "Guid", guid(owner)), ue.str("Name", name))


def places(matches):
    return [(match.path, match.area) for match in matches]


@pytest.mark.parametrize(
    ("make", "path"),
    [
        (lambda id_: b"GAME" + guid(id_) + bytes(4) + ue.save(ue.int("A", 1)), ""),
        (lambda id_: zlib.compress(ue.save(ue.int("A", 1))) + guid(id_), ""),
        (lambda id_: ue.save(blob("R", zlib.compress(b"x" * 99) + guid(id_))), "R"),
    ],
    ids=["header", "footer", "footer in an array"],
)
def test_beside_packed_data(make, path):
    save = so.read_save(make(OTHER))
    assert places(so.find(save, value=IDS[0])) == places(so.replace(save, *IDS).left) == [(path, "wrapper")]
    assert [change.path for change in so.diff(save, so.read_save(make(THIRD)))] == [path]


@pytest.mark.parametrize(
    ("field", "place"),
    [
        ("_unknown" / c.Bytes(16), ("R._unknown", "")),
        ("U" / c.Byte[16], ("R", "record")),
        ("U" / c.Int32ul[4], ("R", "record")),
        ("U" / AS_UUID, ("R", "record")),
    ],
    ids=range(4),
)
def test_in_a_construct(field, place):
    hints = {"R": c.Struct("Id" / c.Int32sl, field)}
    old, new = (
        so.read_save(ue.save(blob("R", i32(n) + guid(id_))), hints=hints) for n, id_ in enumerate((OTHER, THIRD))
    )
    assert places(so.find(old, value=IDS[0])) == places(so.replace(old, *IDS).left) == [place]
    so.patch(old, so.diff(old, new).to_json())
    assert old["R"] == new["R"]


def test_behind_a_layout_that_does_not_fit():
    save = so.read_save(ue.save(blob("R", zlib.compress(inside()))), hints={"R": c.Struct("M" / c.Const(b"ABCD"))})
    with pytest.warns(UserWarning, match="R: these .* do not fit their layout"):
        [match] = so.find(save, value=IDS[0])
    assert save.get_at(match.path) == IDS[0]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda data: i32(len(data)) + zlib.compress(data),
        lambda data: i32(len(packed := gzip.compress(data, 6, mtime=0))) + packed,
        lambda data: pack("qq", len(packed := zlib.compress(data)), len(data)) + packed,
    ],
    ids=["unpacked", "packed", "both"],
)
def test_packed_after_its_sizes(wrap):
    save = so.read_save(ue.save(blob("R", wrap(inside()))))
    so.replace(save, *IDS)
    so.replace(save, "x" * 500, "Bo")
    assert save["R"] == wrap(inside(THIRD, "Bo"))


@pytest.mark.parametrize("command", ["find a", "show a", "show a --sizes", "diff a b", "replace a --string A B"])
@pytest.mark.parametrize(("limit", "path"), [(500, "R0"), (2000, "R2")], ids=["one", "together"])
def test_past_the_limit(tmp_path, monkeypatch, command, limit, path):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        Path(name).write_bytes(ue.save(*(blob(f"R{at}", zlib.compress(name.encode() * 900)) for at in range(3))))
    error = run(f"{command} --limit unpacked_size={limit}", 1 + command.startswith("diff")).stderr
    assert path in error
    assert "--limit unpacked_size=N" in error
