import json

import pytest

from archives import BinaryFormatter, DecodeError, Guid, JsonReader, JsonWriter, Reader, SchemaError, Writer
from tests.gvas import SOME_GUID, fstr, guid, i32, pack

HERO = {
    "type": "Hero",
    "note": None,
    "id": Guid(SOME_GUID),
    "xp": 2**60,
    "pet": "Cat",
    "hits": [1, 2],
    "bag": {"__Value": 0.1},
}
BLANK = {"type": "", "note": None, "id": Guid(), "xp": 0, "pet": None, "hits": [], "bag": {}}
AS_JSON = {
    "__Type": "Hero",
    "__Value": {
        "Id": SOME_GUID,
        "Xp": str(2**60),
        "Pet": "Cat",
        "Hits": [1, 2],
        "Pair": [True, "ab"],
        "Bag": {"___Value": 0.1},
    },
}


def serialize(slot, hero):
    out = {"type": slot.attribute("Type").name(hero["type"])}
    note = slot.optional_attribute("Note", hero["note"] is not None)
    out["note"] = note and note.string(hero["note"])
    with slot.record() as record:
        out["id"] = record.field("Id").guid(hero["id"])
        out["xp"] = record.field("Xp").i64(hero["xp"])
        pet = record.optional_field("Pet", hero["pet"] is not None)
        out["pet"] = pet and pet.string(hero["pet"])
        with record.field("Hits").array(len(hero["hits"])) as array:
            hits = iter(hero["hits"])
            out["hits"] = [element.u8(next(hits, 0)) for element in array]
        with record.field("Pair").stream() as stream:
            assert (stream.element().boolean(True), stream.element().blob(b"\xab")) == (True, b"\xab")
        with record.field("Bag").map(len(hero["bag"])) as entries:
            keys, out["bag"] = iter(hero["bag"]), {}
            for _ in range(entries.count):
                key, value = entries.entry(next(keys, ""))
                out["bag"][key] = value.f64(hero["bag"].get(key, 0.0))
    return out


def test_binary_bytes_are_those_of_a_plain_archive():
    writer = Writer()
    serialize(BinaryFormatter(writer).open(), HERO)
    fields = fstr("Hero") + i32(0) + guid() + pack("q", 2**60) + i32(1) + fstr("Cat")
    containers = i32(2) + b"\1\2" + i32(1, 1) + b"\xab" + i32(1) + fstr("__Value") + pack("d", 0.1)
    assert bytes(writer) == fields + containers
    assert serialize(BinaryFormatter(Reader(bytes(writer))).open(), BLANK) == HERO


def test_json():
    writer = JsonWriter()
    serialize(writer.open(), HERO)
    assert json.loads(writer.text()) == AS_JSON
    assert serialize(JsonReader(writer.text()).open(), BLANK) == HERO


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Pte": "Cat"}, 'Pte: unknown key .did you mean "Pet"'),
        ({"Hits": [1, 300]}, r"Hits\[1\]: 300 is out of range"),
        ({"Hits": 3}, "Hits: expected an array, got 3"),
        ({"Pair": [True]}, r"Pair\[1\]: the array has only 1"),
        ({"Pair": [True, "ab", 0]}, "Pair: only 2 of the 3 elements"),
    ],
)
def test_bad_json_is_refused_with_its_path(change, message):
    with pytest.raises(DecodeError, match=message):
        serialize(JsonReader(json.dumps(AS_JSON | {"__Value": AS_JSON["__Value"] | change})).open(), BLANK)


def test_misuse_is_caught():
    slot = JsonWriter().open()
    slot.i32(1)
    with pytest.raises(SchemaError, match="takes one value"):
        slot.i32(2)
    with pytest.raises(SchemaError, match="must come before"):
        slot.attribute("Late")
    with (
        pytest.raises(SchemaError, match="array of 2 elements had 1"),
        BinaryFormatter(Writer()).open().array(2) as array,
    ):
        array.element().i32(1)
