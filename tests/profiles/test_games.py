"""Each built-in profile, on files that are built byte by byte and on real ones."""

import hashlib
import json
import pickle
import random
import warnings
import zlib
from functools import partial
from pathlib import Path

import pytest

import structops as so
from tests.command import run
from tests.corpus import CORPUS
from tests.gvas import UE56, UE427, fstr, i32
from tests.profiles import games

PART = "Objects[1].Properties"
BLOB = "Objects[0].Properties.Blob"
CHARACTER = f"{BLOB}.Objects[0].Properties"
SPUD = "Levels[0].Actors[0].Properties"
# The profile, what builds a file from a text, and that text's path.
FILES = {
    **{
        f"factory-{v}": ("satisfactory", partial(games.satisfactory, v), f"{PART}.Text")
        for v in (25, 36, 42, 46, 52, 58)
    },
    **{
        f"factory-{old}-in-{v}": ("satisfactory", partial(games.satisfactory, v, old=old), f"{PART}.Text")
        for v, old in [(42, 36), (46, 42), (52, 46), (58, 42), (58, 52)]
    },
    **{f"blueprint-{v}": ("satisfactory", partial(games.blueprint, v), f"{PART}.Text") for v in (36, 46, 52, 58)},
    "spud": ("spud", partial(games.spud, is_dragonwilds=False), f"{SPUD}.Text"),
    "dragonwilds": ("spud", partial(games.spud, is_dragonwilds=True), f"{SPUD}.Text"),
    "rama": ("rama", games.rama, "Actors[0].Properties.Text"),
    "rama-ue4": ("rama", partial(games.rama, ue=UE427), "Actors[0].Properties.Text"),
    "remnant": ("remnant2", partial(games.remnant, is_world=False), f"{CHARACTER}.List[0].Text"),
    "remnant-world": (
        "remnant2",
        partial(games.remnant, is_world=True),
        f"{BLOB}.Actors[*].Objects[0].Properties.List[0].Text",
    ),
    "astroneer": ("astroneer", games.astroneer, "Objects[0].Properties.List[0].Text"),
    "astroneer-map": (
        "astroneer",
        partial(games.astroneer, start=i32(9) + fstr("Map") + i32(9)),
        "Objects[0].Properties.List[0].Text",
    ),
    "icarus": ("icarus", games.icarus, "Text"),
    "icarus-utf-16": ("icarus", partial(games.icarus, encoding="utf-16"), "Text"),
    "slot": ("save-extension", partial(games.save_extension, is_packed=False), "Data.Text"),
    "slot-packed": ("save-extension", partial(games.save_extension, ue=UE56, is_packed=True), "Data.Text"),
}
each_file = pytest.mark.parametrize(("profile", "build", "path"), FILES.values(), ids=FILES)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(data):
    Path("game.sav").write_bytes(data)
    return "game.sav"


def got(data, path):
    return json.loads(run(f"get {written(data)} '{path}'").stdout)


@each_file
def test_an_edit_gives_the_file_that_the_game_would_write(profile, build, path):
    save = so.read_save(build("Ann"))
    assert (save.profile, save.to_bytes()) == (profile, build("Ann"))
    assert {problem.path.rpartition(".")[2] for problem in save.problems} <= {"Unused", "AfterData", "Data"}
    run(f"set {written(build('Ann'))} '{path}=Annabel of Åland'")
    assert Path("game.sav").read_bytes() == build("Annabel of Åland")


@each_file
def test_so_does_an_edit_of_its_json(profile, build, path):
    text = so.save_to_json(so.read_save(build("Ann"), profile=profile))
    assert so.save_from_json(text).to_bytes() == build("Ann")
    assert so.save_from_json(text.replace('"Ann"', '"Annabel"')).to_bytes() == build("Annabel")


@pytest.mark.parametrize("name", ["factory-42-in-58", "dragonwilds", "rama", "remnant", "astroneer", "icarus"])
def test_the_other_verbs_work_as_on_any_save(name):
    _, build, path = FILES[name]
    Path("new.sav").write_bytes(build("Annabel"))
    old = written(build("Ann"))
    assert pickle.loads(pickle.dumps(so.read_save(old))).copy().to_bytes() == build("Ann")
    assert path in run(f"find {old} --value Ann").stdout
    assert path in run(f"diff {old} new.sav", 1).stdout
    for verb in ("verify", "info", "show", "show --sizes"):
        run(f"{verb} {old}")
    run(f"replace {old} --string Ann Annabel")
    assert Path(old).read_bytes() == build("Annabel")


@pytest.mark.parametrize(
    "name", ["factory-58", "blueprint-46", "dragonwilds", "rama", "remnant-world", "astroneer", "slot"]
)
def test_damage_is_refused_or_kept(name):
    profile, build, _ = FILES[name]
    payload, chance = so.read_save(build("Ann")).payload(), random.Random(name)
    for _ in range(12):
        at = chance.randrange(len(payload))
        for data in (payload[:at], payload[:at] + bytes([chance.choice([0, 1, 127, 255])]) + payload[at + 1 :]):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                try:
                    save = so.read_save(data, lazy=False, profile=profile)
                except so.DecodeError:
                    continue
                assert len(save.payload()) == len(data)


@pytest.mark.parametrize("version", [25, 46, 58])
def test_satisfactory_references_and_structs(version):
    data = games.satisfactory(version, "Ann")
    assert got(data, f"{PART}.Owner") == games.BOX
    assert got(data, "Objects[0].Native") == {"Source": games.BOX, "Target": f"Cell7|{games.BOX}"}
    state = {"ItemState": {"Struct": "/Script/Game.State", "Properties": {"Ammo": 3}}}
    assert got(data, f"{PART}.Item") == {"ItemClass": games.IRON} | (state if version > 42 else {"ItemStateActor": ""})


def test_satisfactory_header_and_objects_can_be_changed():
    save = so.read_save(games.satisfactory(58, "Ann"))
    save["Header"]["SessionName"] = "A longer name"
    save["Objects"].append(save["Objects"][1].copy())
    del save["Levels"][0]["Objects"][0]
    again = so.read_save(save.to_bytes())
    assert (again["Header"]["SessionName"], len(again["Objects"]), again.problems) == ("A longer name", 3, [])


@pytest.mark.parametrize(
    ("name", "edit", "said"),
    [
        ("factory-58", "--add Objects[0].Extra:Int=1", "no place for Extra"),
        ("factory-58", "--remove Objects[0].Class", "needs Class"),
        ("factory-46", "Header.SaveVersion=45", "versions cannot be changed"),
        ("factory-46", "Objects[1].Version=42", "cannot hold"),
        ("spud", f"--add {SPUD}.Extra:Int=1", "has no field Extra"),
        ("remnant", f"--remove {BLOB}.Objects[1]", "stored by index"),
        ("remnant", "--remove Names[1]", "stored by index"),
        ("remnant", "Names[0]=Other", 'lacks "None", which is in use'),
        ("astroneer", "Names[0]=Other", "which is in use"),
        ("astroneer", "Objects[1].Outer=Nobody", 'no object "Nobody"'),
    ],
)
def test_an_edit_that_the_layout_cannot_hold_is_refused(name, edit, said):
    data = FILES[name][1]("Ann")
    assert said in run(f"set {written(data)} {edit}", 1).stderr
    assert Path("game.sav").read_bytes() == data


@pytest.mark.parametrize("name", ["rama", "spud", "remnant", "astroneer", "factory-46"])
def test_an_output_replaces_an_earlier_one(name):
    _, make, path = FILES[name]
    for text in ("Bo", "Cy"):
        run(f"set {written(make('Ann'))} {path}={text} -o out.sav")
    assert run(f"get out.sav {path}").stdout == '"Cy"\n'


@pytest.mark.parametrize(("name", "at", "said"), [("factory-46", 105, "MD5"), ("remnant", 0, "CRC")])
def test_a_wrong_checksum_is_told_and_kept_until_an_edit(name, at, said):
    data = bytearray(FILES[name][1]("Ann"))
    data[at] ^= 1
    with pytest.warns(UserWarning, match=said):
        assert so.read_save(bytes(data)).to_bytes() == data


@pytest.mark.parametrize("is_dragonwilds", [False, True])
def test_spud_values(is_dragonwilds):
    assert got(games.spud("Ann", is_dragonwilds=is_dragonwilds), SPUD) == {
        "Text": "Ann",
        "Purse": {"Gold": 5},
        "Scores": [7, 8],
        "Health": {"Class": "/Script/Game.Health", "Properties": {"Value": 0.5}},
        "Where": {"X": 1, "Y": 2, "Z": 3},
        "Marks": {"Cave": 2},
    }


def test_rama_types_are_guessed_and_that_is_said():
    values = {"Text": "Ann", "Gold": 5, "Hungry?": True, "Stats": {"Age": 2}, "Friends": ["Bo"]}
    assert got(games.rama("Ann"), "Actors[0].Properties") == values
    assert got(games.rama("Ann"), "Actors[1].Properties") == {"Friends": []}
    assert got(games.rama("Ann"), "Actors[1].Pawn.ControlRotation.Yaw") == 90
    assert "guessed" in run("show game.sav").stderr


def test_rama_does_not_move_an_actor_whose_offsets_it_cannot_find():
    file = written(games.rama("Ann", unknown=b"\xff" * 20))
    run(f"set {file} Actors[0].Properties.Text=Bob")
    assert Path(file).read_bytes() == games.rama("Bob", unknown=b"\xff" * 20)
    assert "cannot be moved" in run(f"set {file} Actors[0].Properties.Text=Annabel", 1).stderr


def test_remnant_tables_gain_what_an_edit_needs():
    file = written(games.remnant("Ann", is_world=False))
    run(f"set {file} {CHARACTER}.Kind=Gem {CHARACTER}.Item=/Game/Axe.Axe_C")
    items = ("/Game/Gun.Gun_C", "/Game/Axe.Axe_C")
    assert Path(file).read_bytes() == games.remnant("Ann", is_world=False, kind="Gem", items=items)
    assert run(f"get {file} {BLOB}.Objects[1].Name").stdout == '"Hero_2147480000"\n'


def test_astroneer_names_and_references():
    file = written(games.astroneer("Ann"))
    run(f"set {file} Objects[0].Properties.Kind=Gem")
    assert Path(file).read_bytes() == games.astroneer("Ann", kind="Gem")
    assert got(games.astroneer("Ann"), "Objects[0].Properties.Item") == games.IRON
    assert got(games.astroneer("Ann"), "Objects[1].CustomData.Slots[0].Items") == ["Hero#0"]


def test_astroneer_json_is_as_with_no_profile_unless_that_is_named():
    file = written(games.astroneer("Ann"))
    plain, given = (json.loads(run(f"to-json {file} {option}").stdout) for option in ("--profile none", ""))
    plain.pop("checks", None)
    assert given == plain
    assert "Objects" in json.loads(run(f"to-json {file} --profile astroneer").stdout)["properties"]


def test_an_astroneer_version_that_does_not_fit_still_opens():
    data = games.astroneer("Ann", start=i32(1, 2, 3))
    with pytest.warns(UserWarning, match="astroneer cannot read"):
        assert so.read_save(data).to_bytes() == data


@pytest.mark.parametrize("name", ["factory-46", "spud", "rama", "icarus"])
def test_salvage_says_that_it_does_not_take_these_layouts(name):
    profile, build, _ = FILES[name]
    assert f"layout of {profile}" in run(f"salvage {written(build('Ann'))} -o out.sav", 1).stderr


def test_a_cut_file_is_not_sent_to_salvage():
    said = run(f"info {written(games.satisfactory(46, 'Ann')[:-9])}", 1).stderr
    assert "cut off; `structops salvage` does not take" in said


def test_a_declared_class_is_loaded_only_from_an_ordinary_save():
    class Save(so.Object):
        pass

    so.save_game(so.load_game(Save, games.astroneer("Ann")), "same.sav")
    assert Path("same.sav").read_bytes() == games.astroneer("Ann")
    with pytest.raises(so.DecodeError, match="layout of rama"):
        so.load_game(Save, games.rama("Ann"))


WILD = CORPUS / "wild" / "saves"
BLUEPRINT = "Objects[0].Properties.mBuiltWithRecipe"
# A text in each real file, and how many bytes stay opaque.
REAL = [
    ("satisfactory/release-single-wall.sbp", BLUEPRINT, 0),
    ("remnant2/profile.sav", "Objects[1].Properties.CharacterData.Objects[0].Components[0].Key", 606),
    ("rama/teste.sav", "SaveObject.Properties.ProjectVersion", 0),
    pytest.param("spud/A.sav", "Global.Objects[0].Properties.WorldSaveSettings.WorldName", 0, marks=pytest.mark.slow),
    ("astroneer/PersistentLocalPlayerData.savecfg", "Objects[0].Name", 4),
    pytest.param("satisfactory/Another-1-2.sav", "Objects[0].Name", 82, marks=pytest.mark.slow),
]


@pytest.mark.skipif(not WILD.exists(), reason="the corpus of real files is absent")
@pytest.mark.parametrize(("name", "path", "opaque"), REAL)
def test_real_files(name, path, opaque):
    data = (WILD / name).read_bytes()
    save = so.read_save(data)
    assert (save.to_bytes(), sum(problem.size for problem in save.problems)) == (data, opaque)
    assert so.save_from_json(so.save_to_json(save)).to_bytes() == data
    save.set_at(path, longer := save.get_at(path) + "_and_more")
    again = so.read_save(edited := save.to_bytes())
    assert (again.get_at(path), sum(problem.size for problem in again.problems)) == (longer, opaque)
    if name.endswith("1-2.sav"):
        start = edited.index(b"\xc1\x83\x2a\x9e")
        assert edited[start - 20 : start - 4] == hashlib.md5(edited[start:]).digest()
    if name.startswith("remnant"):
        assert int.from_bytes(edited[:4], "little") == zlib.crc32(again.payload()[4:])
