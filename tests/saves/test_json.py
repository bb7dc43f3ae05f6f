import json

import pytest

import structops as so
from tests.checks import edited_json, read_exactly
from tests.gvas import UE54, UE427, fstr, guid, i32, native, struct_of, tagged
from tests.samples import hero, oddities, wrapped

ue = UE427


def properties(data):
    return json.loads(so.save_to_json(so.read_save(data)))["properties"]


def test_values_stand_plain_under_their_names():
    assert properties(hero())["Player"] == {
        "Name": "Åsa",
        "Gold": 1250,
        "Health": 87.5,
        "Location": {"X": 120.5, "Y": -40.0, "Z": 88.0},
        "Items": [{"Id": "Sword", "Count": 1}, {"Id": "Potion", "Count": 5}],
    }
    assert "Åsa" in so.save_to_json(so.read_save(hero()))


def test_what_a_double_cannot_hold_is_text():
    values = properties(oddities(ue))
    assert values["Big"] == "18446744073709551615"
    assert values["Floats"] == ["-0.0", "NaN(0x7F800001)", "-Infinity"]


def test_half_a_surrogate_pair_is_kept_from_tools_that_refuse_it():
    assert properties(oddities(ue))["Spellings"][3] == {"$escaped": "half \\ud83d"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le"])
def test_json_reads_back_after_notepad(encoding):
    text = so.save_to_json(so.read_save(oddities(ue))).replace("\n", "\r\n")
    assert so.save_from_json(text.encode(encoding)).to_bytes() == oddities(ue)


def test_json_saved_in_a_legacy_code_page_is_refused():
    with pytest.raises(so.DecodeError, match="neither UTF-8 nor UTF-16"):
        so.save_from_json(so.save_to_json(so.read_save(hero())).encode("cp1252"))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("Glod", 1, r'Player.Glod: unknown key.*did you mean "Gold"'),
        ("Gold", "12", 'Player.Gold: IntProperty needs a whole number, got the text "12"'),
        ("Gold", 1.5, "Player.Gold: IntProperty needs a whole number, got 1.5"),
        ("Gold", True, "Player.Gold: IntProperty needs a whole number, got true"),
        ("Gold", 2**31, "Player.Gold: 2147483648 is out of range: IntProperty holds -2147483648 to 2147483647"),
        ("Health", 1e39, "Player.Health: 1e.39 is out of range"),
        ("Name", None, "Player.Name: StrProperty needs text, got null"),
        ("Location", {"X": 1, "Y": 2}, "Player.Location: Vector needs Z too"),
        ("Location", {"X": 1, "Y": 2, "Z": 3, "W": 4}, "Player.Location.W: Vector has no such field"),
        ("Items", [{"Count": "x"}], r"Player.Items\[0\].Count: IntProperty needs"),
    ],
)
def test_a_bad_value_is_refused_with_its_path(key, value, message):
    with pytest.raises(so.EncodeError, match=message):
        so.save_from_json(edited_json(hero(), lambda document: document["properties"]["Player"].update({key: value})))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda document: document.update(extra=1), "unknown field `extra`"),
        (lambda document: document.update(version=2), "format version is 2"),
        (lambda document: document["header"].update({"\ud800": 1}), "half a surrogate pair"),
        (lambda document: document.pop("format"), "not a save"),
        (lambda document: document.update(trailer="00"), "trailer has at least 4 bytes"),
        (lambda document: document.update(control="00"), "has 0 control bytes"),
        (lambda document: document["header"].update(ue4_version="x"), "header.ue4_version: expected `int`"),
        (lambda document: document["header"].update(ue5_version=1004), "version 2 cannot hold"),
        (lambda document: document["header"]["engine"].update(major=70000), "header: 70000 is out of range"),
        (lambda document: document.update(wrappers=[{"wrapper": "os.system"}]), 'no wrapper called "os.system"'),
        (lambda document: document["types"]["Item"].update(Count="Int("), "types.Item.Count: .* is not a type"),
    ],
)
def test_a_bad_document_is_refused(edit, message):
    with pytest.raises(so.Error, match=message):
        so.save_from_json(edited_json(hero(), edit))


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"a": 1,}', "line 1, column"), ('{"a": NaN}', "NaN must be in quotes"), ('{"a": 1, "a": 2}', "appears twice")],
)
def test_only_strict_json_is_read(text, message):
    with pytest.raises(so.DecodeError, match=message):
        so.save_from_json(text)


@pytest.mark.parametrize("text", ['{"a": {"b": {"c": [{"d": 1, "d": 2}]}}}', '{"a": 1, "a": "\\u003a"}'])
def test_a_repeated_key_in_bytes(text):
    with pytest.raises(so.DecodeError, match="appears twice"):
        so.save_from_json(text.encode())


def test_a_rounded_64_bit_integer_is_refused():
    with pytest.raises(so.EncodeError, match=r"Big: .* may have been rounded"):
        so.save_from_json(edited_json(oddities(ue), lambda document: document["properties"].update(Big=1.5e19)))


def test_elements_and_properties_can_be_added_and_removed():
    def edit(document):
        values = document["properties"]
        values["Player"]["Items"][0:1] = [{"Count": 2}, {"Id": "Axe"}]
        del values["Difficulty"]
        values["Lives"] = 3
        document["types"]["$root"]["Lives"] = "Int64Property"

    save = read_exactly(so.save_from_json(edited_json(hero(), edit)).to_bytes())
    assert save["Player"]["Items"] == [{"Count": 2}, {"Id": "Axe"}, {"Id": "Potion", "Count": 5}]
    assert "Difficulty" not in save
    assert (save["Lives"], save.type_of("Lives")) == (3, "Int64Property")


def test_an_edit_beats_the_stored_stream():
    text = edited_json(wrapped(), lambda document: document["properties"]["Player"].update(Gold=1))
    assert "packed" in json.loads(text)
    assert so.read_save(so.save_from_json(text).to_bytes())["Player"]["Gold"] == 1


def test_one_name_with_two_types_gets_two_keys():
    data = ue.save(ue.array("Rows", struct_of("Row"), tagged(ue.int("V", 1)), tagged(ue.str("V", "one"))))
    read_exactly(data)
    assert properties(data) == {"Rows": [{"V": 1}, {"V#2": "one"}]}


@pytest.mark.parametrize("order", [1, -1])
def test_an_empty_container_shares_the_key_of_a_full_one(order):
    def row(full):
        ids = ue.set("Ids", native("Guid"), *[guid()][:full])
        return tagged(ids, ue.array("Modes", "ByteProperty", *[fstr("EMode::A")][:full]))

    data = ue.save(ue.array("Rows", struct_of("Row"), *[row(0), row(1)][::order]))
    read_exactly(data)
    assert [list(row) for row in properties(data)["Rows"]] == [["Ids", "Modes"]] * 2


@pytest.mark.parametrize("engine", [UE427, UE54], ids=str)
def test_names_and_keys_that_look_like_ours_survive(engine):
    names = ["$opaque", "A[1]", "A#2", "A", "with space", 'q"uote', "名前", "line\nbreak"]
    entries = [fstr(key) + i32(1) for key in ("$entries", "$removed", "10", "2")]
    read_exactly(
        engine.save(
            *(engine.int(name, 1) for name in names),
            engine.int("A", 2, slot=1),
            engine.struct("Lone", "odd name(x)", engine.str("$opaque", "00")),
            engine.map("Keys", "StrProperty", "IntProperty", *entries),
        )
    )
