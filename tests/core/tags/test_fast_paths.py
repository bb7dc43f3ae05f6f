"""The tag loop's fast paths give exactly what the kinds do."""

import random

import pytest

import structops as so
from structops.core.tags import fast_paths, reader, tag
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


def struct_keys(ue):
    """Keys that can be frozen as they are read, keys that cannot, and keys that repeat."""
    plain = [tagged(ue.int("X", x), ue.str("Name", name)) for x, name in [(1, ""), (2, "b"), (1, "")]]
    holding = [tagged(ue.array("Raw", "ByteProperty", byte)) for byte in (b"a", b"b")]
    element = tagged(
        ue.map("Plain", struct_of("Cell"), "IntProperty", *(key + i32(at) for at, key in enumerate(plain))),
        ue.map("Holding", struct_of("Blob"), "IntProperty", *(key + i32(7) for key in holding)),
        ue.map("Twice", "IntProperty", "IntProperty", i32(1, 2), i32(1, 3)),
        ue.map("Many", "IntProperty", "IntProperty", *(i32(at, at) for at in range(12))),
    )
    return ue.save(ue.array("All", struct_of("Element"), element, element))


def types_again(ue):
    """New properties, whose types have come before under other names."""
    return ue.save(
        *(ue.prop(f"Flag{at}", "BoolProperty", truth=truth) for at, truth in enumerate([0, 1, 1, 0, 2])),
        *(ue.int(f"Count{at}", at, slot=slot) for at, slot in enumerate([0, 0, 3, 3, 0])),
        *(ue.int(name, 1, prop_guid="1" * 32) for name in ("Known", "Marked")),
        wide("Wide") + ue.int("Wide", 1).removeprefix(fstr("Wide")),
        *(ue.struct(f"Part{at}", name, ue.int("N", at)) for at, name in enumerate(["Ab", "Cd", "Ab", "Cd"])),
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
    "data",
    [hero(), *(make(ue) for make in (oddities, repeating, scalars, struct_keys) for ue in (UE427, UE56))],
    ids=len,
)
def test_whole_and_damaged_saves_read_and_write_alike(data, monkeypatch):
    chance, inputs = random.Random(len(data)), [data]
    for _ in range(60):
        at = chance.randrange(len(data))
        inputs.append(data[:at] + bytes([chance.choice([0, 1, 0x80, 0xFF, data[at] ^ 1])]) + data[at + 1 :])
    with_fast_paths = list(map(outcome, inputs))
    for cls in every_kind():
        monkeypatch.setattr(cls, "fast_path", fast_paths.NONE)
    assert {one.fast_path for one in so.read_save(data)._shape.tags} <= {fast_paths.NONE, fast_paths.BOOL}
    assert list(map(outcome, inputs)) == with_fast_paths


@pytest.mark.parametrize("ue", [UE427, UE56], ids=str)
def test_a_tag_is_read_alike_whether_or_not_its_type_has_come_before(ue, monkeypatch):
    data = types_again(ue)
    places = range(len(ue.header()), len(data), 2)
    inputs = [data, *(data[:at] + bytes([data[at] ^ 0x81]) + data[at + 1 :] for at in places)]
    remembering = list(map(outcome, inputs))
    monkeypatch.setattr(reader, "_MOST_TYPE_KEYS", 0)
    monkeypatch.setattr(tag, "_MOST_TYPES", 0)
    catalog = so.read_save(data)._shape.layout.catalog
    assert not catalog.typed_alike
    assert not catalog.encoded_types
    assert list(map(outcome, inputs)) == remembering


@pytest.mark.parametrize("ue", [UE427, UE56], ids=str)
def test_keys_are_found_and_frozen_however_they_were_read(ue):
    for element in so.read_save(struct_keys(ue), lazy=False)["All"]:
        assert [element["Plain"][key] for key in ({"Name": "", "X": 1}, {"X": 2, "Name": "b"})] == [2, 1]
        assert element["Holding"][{"Raw": b"b"}] == 7
        assert (element["Twice"][1], list(element["Twice"].items())) == (3, [(1, 2), (1, 3)])
        assert list(element["Many"]) == list(range(12))
        for key in (*element["Plain"], *element["Holding"]):
            with pytest.raises(so.EncodeError, match="cannot change in place"):
                key["X"] = 5
