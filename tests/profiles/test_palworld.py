import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import structops as so
from tests.command import run
from tests.corpus import CORPUS, needs_corpus, real_save
from tests.gvas import counted, fstr, guid, i32, pack, tagged
from tests.profiles import palworld_world as world
from tests.profiles.palworld_world import END, FRIEND, GUILD, HOST, NEW, guild, level, packed, ue
from tests.samples import CORPORA
from tests.tools.search.test_replace import fail_at

MOVE = f"replace World --guid {HOST} {NEW} --rename-files --no-backup"
GROUP = "worldSaveData.GroupSaveDataMap[#0].value.RawData"
CHARACTER = "worldSaveData.CharacterSaveParameterMap[#0].value.RawData"
CONCRETE = "worldSaveData.MapObjectSaveData[0].ConcreteModel.RawData"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world.write(Path("World"))


def payloads(top=Path("World")):
    return {path.relative_to(top).as_posix(): so.read_save(path).payload() for path in top.rglob("*.sav")}


def test_the_sample_is_this_world():
    assert payloads(CORPORA / "palworld") == world.payloads()


@pytest.mark.parametrize("is_old", [False, True])
def test_a_guild_takes_an_edit_that_changes_its_size(is_old):
    save = so.read_save(level(group=guild(is_old=is_old)))
    assert (save.profile, save.get_at(f"{GROUP}.Guild.AdminId")) == ("palworld", so.Guid(HOST))
    save.set_at(f"{GROUP}.Guild.Players[1].Name", "Björn")
    assert save.payload() == level(group=guild(is_old=is_old).replace(fstr("Bo"), fstr("Björn")))
    for path, wrong in (("Guild.BaseCampLevel", 1 << 40), ("Guild.BaseIds", [3]), ("Members", {"a": 1})):
        with pytest.raises(so.EncodeError):
            save.set_at(f"{GROUP}.{path}", wrong)


def test_the_profile_only_adds_paths():
    save, plain = so.read_save(level()), so.read_save(level(), profile="none")
    for path in (GROUP, f"{GROUP}[3]", f"{CHARACTER}.$tail", f"{CHARACTER}.SaveParameter.NickName"):
        assert save.get_at(path) == plain.get_at(path)
    assert so.save_to_json(save) == so.save_to_json(plain)
    save.set_at(f"{CHARACTER}.GroupId", "D" * 32)
    assert save.get_at(f"{CHARACTER}.$tail") == END + guid("D" * 32) + END


def test_a_users_layout_goes_first():
    class Start(so.Struct, traits=so.Trait.IMMUTABLE):
        First: so.Guid

    save = so.read_save(level(), hints={"**.GroupSaveDataMap.value.RawData": Start})
    assert save.get_at(f"{GROUP}.First") == so.Guid(GUILD)


def test_no_layout_is_imported_before_it_is_used():
    edit = f"structops.read_save('World/Level.sav').set_at('{CHARACTER}.SaveParameter.NickName', 'A')"
    code = f"import structops, sys; {edit}"
    environment = os.environ | {"PYTHONPATH": str(CORPORA.parent)}
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'construct' not in sys.modules"], check=True, env=environment
    )


@pytest.mark.parametrize(
    "changed",
    [
        level(group=guild(NEW)),
        level(group=guild(is_old=True)),
        level(group=guild().replace(counted() + END + i32(7), counted(guid(GUILD)) + END + i32(7))),
        level(concrete=END + fstr("Hello") + guid(HOST) + END),
    ],
    ids=["ids", "another layout", "a first element", "another class"],
)
def test_a_diff_patches_exactly(changed):
    Path("a.sav").write_bytes(level())
    Path("b.sav").write_bytes(changed)
    Path("patch.json").write_text(run("diff a.sav b.sav --json", 1).stdout, encoding="utf-8")
    run("patch a.sav patch.json")
    assert Path("a.sav").read_bytes() == changed


ITEM = fstr("Wood") + bytes(32)


@pytest.mark.parametrize(
    ("ending", "path"),
    [
        (lambda id: END + i32(1) + guid(id) + END + ITEM + END, "PickupPlayerId"),
        (lambda id: END + fstr("Hello") + guid(id) + END, "LastModifierId"),
        (lambda id: END + guid(id) + pack("q", 1 << 58) + END, "OwnerId"),
        (lambda id: guid(id) + pack("q", 1 << 58), "OwnerId"),
        (lambda id: guid(GUILD) + guid(id), "OwnerId"),
        (
            lambda id: END + bytes(16) + counted((ITEM + i32(1)) * 2 + guid(id)) + bytes(16) + END,
            "Trades[0].SellerId",
        ),
        (lambda id: END + tagged(world.id_("Owner", id)) + i32(0) + guid(GUILD) + END, "Hatched.Owner"),
    ],
)
def test_a_player_is_moved_in_each_class_of_map_object(ending, path):
    save = so.read_save(level(concrete=ending(HOST)))
    assert save.get_at(f"{CONCRETE}.{path}") == so.Guid(HOST)
    assert so.replace(save, HOST, NEW).left == []
    assert save.payload() == level(NEW, concrete=ending(NEW))


def test_a_workbench_is_not_taken_for_the_hosts_sign():
    stopped = END + fstr("None") + guid(HOST) + END
    so.replace(save := so.read_save(level(concrete=stopped)), HOST, NEW)
    assert save.payload() == level(NEW, concrete=stopped)


@pytest.mark.parametrize("damaged", [guild()[:-9], guild() + b"\7", guild()[:30]], ids=["cut", "grown", "start"])
def test_a_misfit_is_reported_and_makes_a_move_doubtful(damaged):
    Path("World/Level.sav").write_bytes(level(group=damaged + guid(HOST)))
    assert "do not fit their layout" in run("verify World/Level.sav").stderr
    assert "do not fit their layout" in run(f"get World/Level.sav {GROUP}.Guild", 1).stderr
    assert json.loads(run(f"{MOVE} --dry-run --json").stdout)["may_be_incomplete"]
    assert run(MOVE).stdout.endswith("; the move may be incomplete.\n")


def test_a_host_is_moved_with_no_hints():
    run(f"{MOVE} --dry-run")
    assert payloads() == world.payloads()
    report = run(MOVE).stdout
    assert payloads() == world.payloads(NEW)
    assert report.endswith("Replaced 14 in 2 files, and renamed 1 file.\n")
    assert len(list(Path("World").rglob("*"))) == 4


def test_without_renaming_the_move_is_not_called_complete():
    assert "(see --rename-files); the move may be incomplete" in run(f"replace World --guid {HOST} {NEW}").stdout


def test_anothers_creature_in_a_storage_file_keeps_its_id():
    def storage(owner, filed_under):
        handle = ue.struct(
            "InstanceId", "PalInstanceID", world.id_("PlayerUId", filed_under), world.id_("InstanceId", GUILD)
        )
        entry = tagged(ue.struct("SaveParameter", "Parameter", world.id_("OwnerPlayerUId", owner)), handle)
        array = ue.array("SaveParameterArray", ("StructProperty", "Entry"), entry)
        return ue.save(array, save_class="/Script/Pal.PalDimensionPalStorageSaveGame")

    for owner, expected in ((FRIEND, storage(FRIEND, HOST)), (HOST, storage(NEW, NEW))):
        so.replace(save := so.read_save(storage(owner, HOST)), HOST, NEW)
        assert save.payload() == expected


def test_the_commands_with_hints_and_patterns_still_work():
    example = CORPORA.parent / "examples" / "palworld.py"
    hints = f"--hint 'worldSaveData.MapObjectSaveData.Model.RawData={example}:MapModel'"
    hints += f" --hint 'worldSaveData.GroupSaveDataMap.value.RawData={example}:Group'"
    patterns = ["**.Slots[*].RawData", "**.GroupSaveDataMap[*].RawData.*tail", "**.Model.RawData@200"]
    run(f"{MOVE} {hints}" + "".join(f" --in-bytes '{pattern}'" for pattern in patterns))
    assert payloads() == world.payloads(NEW)


def test_another_players_file_is_never_overwritten():
    assert "there is also a" in run(f"replace World --guid {HOST} {FRIEND} --rename-files", 1).stderr
    assert payloads() == world.payloads()


def test_only_whole_names_are_renamed_and_never_out_of_their_folder():
    for name in ("Bo.sav", "Bob.sav"):
        Path("World", name).write_bytes(ue.save())
    assert "cannot be renamed" in run("replace World --string Bo ../Al --rename-files", 1).stderr
    done = so.replace("World", "Bo", "Al", rename_files=True)
    assert done.renamed == {str(Path("World/Bo.sav")): str(Path("World/Al.sav"))}
    assert done.to_rename == [str(Path("World/Bob.sav"))]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*was interrupted")
@pytest.mark.parametrize("is_killed", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_failure_at_any_step_renames_and_changes_all_or_nothing(is_killed):
    if is_killed and not hasattr(os, "fork"):
        pytest.skip("needs fork")

    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    def finishes(count):
        with pytest.MonkeyPatch.context() as patch:
            calls = fail_at(count, patch, (lambda: os._exit(9)) if is_killed else full)
            try:
                so.replace("World", HOST, NEW, rename_files=True, backup=False)
            except OSError:
                return False
        return next(calls) <= count

    for count in itertools.count(1):
        if is_killed and not (child := os.fork()):
            try:
                finishes(count)
            finally:
                os._exit(0)
        is_last = not os.waitpid(child, 0)[1] if is_killed else finishes(count)
        run("replace World --recover")
        assert payloads() in (world.payloads(), world.payloads(NEW))
        if is_last:
            break
        shutil.rmtree("World")
        world.write(Path("World"))
    assert count > 10
    assert payloads() == world.payloads(NEW)


def test_an_xbox_save_keeps_its_prefix_with_the_sizes_put_right():
    def xbox(payload):
        return packed(payload)[:8] + b"CNK0" + packed(payload)

    Path("World/Level.sav").write_bytes(xbox(level()))
    run(MOVE)
    assert Path("World/Level.sav").read_bytes() == xbox(level(NEW))


@needs_corpus
def test_an_old_world_agrees_with_palworld_save_tools():
    from palworld_save_tools.gvas import GvasFile
    from palworld_save_tools.paltypes import PALWORLD_CUSTOM_PROPERTIES, PALWORLD_TYPE_HINTS

    save = so.read_save(real_save("cheahjs+palworld-save-tools/Level.sav"))
    done = so.replace(save, HOST, NEW)
    assert (done.left, done.kept, save.payload().count(guid(NEW))) == ([], [], 265)
    assert so.replace(save, "Deathsnacks", "Björn").left == []
    save.set_at("worldSaveData.BaseCampSaveData[#0].value.RawData.Name", "Home")
    properties = GvasFile.read(save.payload(), PALWORLD_TYPE_HINTS, PALWORLD_CUSTOM_PROPERTIES).properties
    theirs = {name: section["value"] for name, section in properties["worldSaveData"]["value"].items()}
    groups = [entry["value"]["RawData"]["value"] for entry in theirs["GroupSaveDataMap"]]
    players = [player for group in groups for player in group.get("players", ())]
    named = {one["player_info"]["player_name"]: str(one["player_uid"]) for one in players}
    assert named["Björn"] == so.Guid(NEW).hyphenated()
    assert theirs["BaseCampSaveData"][0]["value"]["RawData"]["value"]["name"] == "Home"
    for at, entry in enumerate(theirs["DynamicItemSaveData"]["values"]):
        item, ours = entry["RawData"]["value"], f"worldSaveData.DynamicItemSaveData[{at}].RawData"
        field, name = ("CharacterId", "character_id") if item["type"] == "egg" else ("Durability", "durability")
        assert save.get_at(f"{ours}.{field}") == item[name]
    for at, entry in enumerate(theirs["WorkSaveData"]["values"]):
        ours = save.get_at(f"worldSaveData.WorkSaveData[{at}].RawData.AssignDefineId")
        assert ours == entry["RawData"]["value"]["assign_define_data_id"]
    models = [one["value"] for cell in theirs["FoliageGridSaveDataMap"] for one in cell["value"]["ModelMap"]["value"]]
    trees = [one["value"]["RawData"]["value"] for model in models for one in model["InstanceDataMap"]["value"]]
    arrays = so.select(save, "worldSaveData.FoliageGridSaveDataMap[*].ModelMap[*].InstanceDataMap[*].RawData")
    for tree, ours in list(zip(trees, arrays, strict=True))[::100]:
        place = tree["world_transform"]
        assert [ours["Location"][axis] for axis in "XYZ"] == list(place["location"].values())
        assert (ours["Rotation"]["Yaw"], ours["Hp"]) == (place["rotator"]["yaw"], tree["hp"])


@needs_corpus
@pytest.mark.slow
def test_every_record_of_the_current_world_fits_and_its_host_moves():
    pytest.importorskip("ooz")
    path = CORPUS / "wild" / "saves" / "palworld" / "Level.sav"
    report = run(f"verify '{path}' --json")
    assert "do not fit" not in report.stderr
    save = so.read_save(path)
    before, done = save.payload(), so.replace(save, HOST, NEW)
    assert (len(done.changed), done.left, len(done.kept)) == (3277, [], 3 * 143)
    # Nothing else has changed, and the one change that is not of 16 bytes is the guild's name.
    assert save.payload().replace(guid(NEW), guid(HOST)).replace(NEW.encode(), HOST.encode()) == before
