"""Files that the real engine wrote, against answers that other tools gave."""

import hashlib

import pytest
from palworld_save_tools.gvas import GvasFile
from palworld_save_tools.palsav import decompress_sav_to_gvas
from palworld_save_tools.paltypes import PALWORLD_TYPE_HINTS

import structops as so
from archives.wrappers import stack
from tests.checks import IS_CLASSIC_ZLIB, through_doubles
from tests.corpus import EXPECTED, MANIFEST, needs_corpus, real_save

pytestmark = needs_corpus

# Places and bytes that stay opaque, and what every reason must mention. In all other files nothing does.
OPAQUE = {
    "scottanderson+gvas/tlc.sav": (6170, 178_800, "Voyage"),
    "SupraGamesCommunity+maps/SWComplete-Green-10958b.sav": (3536, 671_776, "AnyValue"),
    "ChristopherVR+AbioticEditor/WorldSave_H_Garden.sav": (1, 33, "preamble"),
    "ChristopherVR+AbioticEditor/WorldSave_Facility_Botanical.sav": (1, 33, "preamble"),
    "Arleyon+OtusProjectLessons/EnhancedInputUserSettings.sav": (1, 492, "after the properties"),
}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize("name", MANIFEST)
def test_save_is_rebuilt_from_its_values_and_from_its_json(name):
    row, data = MANIFEST[name], real_save(name).read_bytes()
    save = so.read_save(data, lazy=False)
    assert save.header.save_class == row["save_class"]
    assert sha256(save.payload()) == row["payload_sha256"]

    places, size, reason = OPAQUE.get(name, (0, 0, ""))
    problems = save.problems
    assert (len(problems), sum(problem.size for problem in problems)) == (places, size)
    assert all(reason in problem.reason for problem in problems)

    text = through_doubles(so.save_to_json(save))
    assert so.save_from_json(text).to_bytes() == data
    if row["wrapper"] != "PlM1":  # Packed afresh, with no help from the stream that was read.
        assert so.read_save(stack.wrap(save.wrappers, save.payload())).payload() == save.payload()
    if row["wrapper"] != "PlM1" and IS_CLASSIC_ZLIB:
        assert stack.wrap(save.wrappers, save.payload()) == data
        assert '"packed": {"sha256"' not in text


@pytest.mark.parametrize("name", EXPECTED)
def test_values_agree_with_other_tools(name):
    save = so.read_save(real_save(name))
    assert [[tag, kind] for tag, _, kind in save.tags()] == EXPECTED[name]["top_level"]
    for leaf in EXPECTED[name]["leaves"]:
        value, path = save, ""
        for step in leaf["steps"]:
            if isinstance(step, dict):
                [(side, position)] = step.items()
                value, path = list(value if side == "key" else value.values())[position], f"{path}[#{position}].{side}"
            else:
                value, path = value[step], f'{path}["{step}"]' if isinstance(step, str) else f"{path}[{step}]"
        assert save.get_at(path) == value
        if leaf["kind"] == "enum":
            assert value.rpartition("::")[2] == leaf["value"].rpartition("::")[2], path
        else:
            assert (value, isinstance(value, bool)) == (leaf["value"], leaf["kind"] == "bool"), path
    assert save.to_bytes() == real_save(name).read_bytes()


def test_changing_one_integer_changes_only_its_bytes():
    before = real_save("trumank+uesave/drg-save-test.sav").read_bytes()
    save = so.read_save(before)
    old = save["Credits"]
    save["Credits"] = 0x7A7B7C7D
    after = save.to_bytes()
    changed = [at for at, (one, other) in enumerate(zip(before, after, strict=True)) if one != other]
    assert changed == list(range(changed[0], changed[0] + 4))
    assert before[changed[0] :][:4] == old.to_bytes(4, "little")


def read_with_palworld_save_tools(data):
    return GvasFile.read(decompress_sav_to_gvas(data)[0], PALWORLD_TYPE_HINTS).properties


def test_palworld_save_tools_sees_a_lengthened_deep_string():
    save = so.read_save(real_save("cheahjs+palworld-save-tools/Level.sav"))
    save["worldSaveData"]["MapObjectSaveData"][7]["MapObjectId"] += "_and_much_longer_than_before_é"
    save.set_at("worldSaveData.CharacterSaveParameterMap[#0].key.DebugName", "renamed")

    world = read_with_palworld_save_tools(save.to_bytes())["worldSaveData"]["value"]
    assert world["MapObjectSaveData"]["value"]["values"][7]["MapObjectId"]["value"].endswith("than_before_é")
    assert world["CharacterSaveParameterMap"]["value"][0]["key"]["DebugName"]["value"] == "renamed"
    # That tool ignores most sizes. Ours enforces every one, and would list a wrong one as a problem.
    assert so.read_save(save.to_bytes()).problems == []


def test_an_edited_oodle_save_is_written_with_zlib_and_says_so():
    save = so.read_save(real_save("oMaN-Rod+palworld-save-pal/world2-Player.sav"))
    save["Version"] = 12345
    with pytest.warns(so.RepackWarning, match=r"zlib \(PlZ1\)"):
        data = save.to_bytes()
    assert read_with_palworld_save_tools(data)["Version"]["value"] == 12345


def test_a_real_preamble_keeps_its_length_right():
    save = so.read_save(real_save("ChristopherVR+AbioticEditor/WorldSave_H_Garden.sav"))
    save["Extra"] = "a new property"
    data = save.to_bytes()
    field = data.index(b"ABF_SAVE_VERSION\0") + 17 + 8
    assert int.from_bytes(data[field : field + 4], "little") == len(data) - field - 4


def test_opening_a_ue4_save_does_not_affect_an_open_ue5_one():
    ue5 = so.read_save(real_save("localcc+gvas/Slot3.sav"))
    ue4 = so.read_save(real_save("localcc+gvas/Slot2.sav"))
    assert ue5.problems == ue4.problems == []
    assert ue5.payload() == real_save("localcc+gvas/Slot3.sav").read_bytes()
