"""The tag loop's fast paths give exactly what the kinds do."""

import random

import pytest

import structops as so
from structops.core.tags import fast_paths
from tests.gvas import UE56, UE427, enum_of, fstr, guid, i32, native, pack, struct_of, tagged, wide
from tests.samples import hero, oddities


def repeating(ue):
    """Containers take a fast path only from their second value on."""
    leaf = tagged(ue.int("Count", 1), ue.native("Id", "Guid", guid()), ue.array("Raw", "ByteProperty", b"a", b"b"))
    element = tagged(
        ue.map("Parts", "IntProperty", struct_of("Part"), i32(1) + leaf, i32(2) + leaf),
        ue.map("Owners", native("Guid"), enum_of("EKind"), guid() + fstr("EKind::A")),
        ue.map("Nothing", "IntProperty", "IntProperty"),
        ue.array("List", struct_of("Part"), leaf, leaf),
    )
    return ue.save(ue.array("All", struct_of("Element"), element, element, element))


def scalars(ue):
    """In a map, the usual strings and numbers beside those that only their kinds can keep."""
    texts = fstr("Plain"), fstr("a"), i32(0), i32(1) + b"\0", wide("wide"), i32(2) + b"\xe9\0"
    floats = pack("f", 1.5), i32(0x7FA00001), pack("f", -0.0)
    return ue.save(
        ue.map("Speeds", "StrProperty", "FloatProperty", *map(bytes.__add__, texts, floats * 2)),
        ue.map("Names", "Int64Property", "NameProperty", *(pack("q", -at) + text for at, text in enumerate(texts))),
    )


def outcome(data):
    try:
        save = so.read_save(data, lazy=False)
    except so.DecodeError as error:
        return str(error)
    assert save.payload() == data
    return so.save_to_json(save), save.problems


def every_kind(cls=so.Kind):
    return [cls, *(inner for subclass in cls.__subclasses__() for inner in every_kind(subclass))]


@pytest.mark.parametrize(
    "data", [hero(), *(make(ue) for make in (oddities, repeating, scalars) for ue in (UE427, UE56))], ids=len
)
def test_whole_and_damaged_saves_read_and_write_alike(data, monkeypatch):
    chance, inputs = random.Random(len(data)), [data]
    for _ in range(60):
        at = chance.randrange(len(data))
        inputs.append(data[:at] + bytes([chance.choice([0, 1, 0x80, 0xFF, data[at] ^ 1])]) + data[at + 1 :])
    with_fast_paths = list(map(outcome, inputs))
    for cls in every_kind():
        monkeypatch.setattr(cls, "fast_path", fast_paths.NONE)
    assert {tag.fast_path for tag in so.read_save(data)._shape.tags} <= {fast_paths.NONE, fast_paths.BOOL}
    assert list(map(outcome, inputs)) == with_fast_paths
