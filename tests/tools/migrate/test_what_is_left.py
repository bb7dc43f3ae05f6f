"""A migration does everything, or says what it left and why."""

import json
import zlib
from pathlib import Path
from typing import Annotated

import pytest

import structops as so
from structops import Int32, prop
from tests.classes.test_nested import World, actors, blob
from tests.command import run
from tests.corpus import CORPUS, needs_corpus
from tests.gvas import UE54, UE427, fstr, i32, tagged
from tests.projects import building
from tests.tools.user_modules import module_from
from tests.uasset import Package

ue = UE427
MODULE = """
import structops as so
LINE = so.CustomVersion("1EF70000" * 4, latest=1)
class Item(so.Struct):
    Count: so.Int64 = so.prop(was="Amount")
class Chest(so.Object, version=LINE):
    Gold: so.Int32
class Save(so.Object, path="/Script/Game.Save", version=LINE):
    Coins: so.Int32
    Bag: so.Opaque
    Data: bytes
@so.migration(Chest, to=1)
def step(old):
    old["Gold"] = old.pop("Silver", 0) // 10
"""
REDIRECTS = so.Redirects().add("property", "Chest.Gold", "Coins").add("package", "/Game/Old", "/Game/New")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def module():
    return module_from(MODULE).__name__


def write(*properties, name="a.sav", engine=ue):
    Path(name).write_bytes(data := engine.save(*properties))
    return data


def places(outcome):
    return [change.path for change in outcome.changes if change.action == "unreached"]


@pytest.mark.parametrize(
    ("value", "said"),
    [
        (ue.struct("Bag", "Item", ue.int("Amount", 1)), "Bag: the renaming of Item.Amount"),
        (ue.struct("Bag", "Item", ue.int("Count", 1)), "Bag: the conversion of Item.Count"),
        (ue.map("Bag", "IntProperty", "StructProperty", i32(1) + tagged(ue.int("Count", 1))), "the conversion"),
        (ue.prop("Bag", ("StructProperty", "Own"), i32(3) + tagged(ue.int("Amount", 1))), "these opaque bytes"),
        (blob(ue, "Data", ue.body(ue.int("Silver", 70))), "Data: the migration steps of Chest"),
        (blob(ue, "Data", b"\7\7\7" + ue.body(ue.int("Gold", 70))), "Data: the migration steps of Chest"),
        (blob(ue, "Undeclared", zlib.compress(ue.body(ue.int("Gold", 70)))), "so.Nested"),
    ],
)
def test_a_save_with_something_out_of_reach_is_incomplete_and_left_alone(module, value, said):
    before = write(value)
    output = run(f"migrate a.sav --to {module}:Save", 1).output
    assert said in output
    assert "To fix: " in output
    assert output.endswith("1 incomplete\n")
    assert Path("a.sav").read_bytes() == before


def test_lenient_migrates_the_rest_and_still_says_so(module):
    write(ue.prop("Coins", "ByteProperty", b"\5"), ue.struct("Bag", "Item", ue.int("Amount", 1)))
    assert run(f"migrate a.sav --to {module} --lenient").output.endswith("1 incomplete\n")
    assert so.read_save("a.sav").type_of("Coins") == "IntProperty"


def test_what_needs_nothing_is_not_reported(module):
    write(ue.struct("Bag", "Other", ue.int("Amount", 1)), blob(ue, "Data", b"\1\2\3"))
    assert run(f"migrate a.sav --to {module} --strict").output == "1 migrated\n"
    assert run(f"migrate a.sav --to {module} --strict").output == "1 unchanged\n"


def test_redirects_and_engines_do_not_pass_over_declared_bytes():
    class Save(so.Object):
        Data: bytes
        Own: Annotated[so.Opaque, so.As("StructProperty(Own(/Script/Game))")]

    inside = ue.body(ue.native("Pos", "Vector", ue.reals(1, 2, 3)), ue.int("Gold", 1))
    write(blob(ue, "Data", inside), ue.prop("Own", ("StructProperty", "Own"), b"\7" + fstr("/Game/Old.A")))
    for options in ({"engine": "5.1"}, {"redirects": REDIRECTS}):
        [outcome] = so.migrate("a.sav", Save, **options)
        assert (outcome.status, places(outcome)) == ("incomplete", ["Data", "Own"])


@pytest.mark.parametrize("pack", [bytes, zlib.compress])
@pytest.mark.parametrize(("old", "new"), [(UE427, UE54), (UE54, UE427)])
def test_another_engine_needs_no_declarations_inside_bytes(old, new, pack):
    def actor(ue):
        inner = ue.body(ue.native("Pos", "Vector", ue.reals(1, 2, 3)))
        return pack(ue.body(blob(ue, "Component", inner)))

    write(blob(old, "Actor", actor(old)), engine=old)
    run(f"migrate a.sav --engine {new}")
    assert so.read_save("a.sav")["Actor"] == actor(new)


def test_redirects_need_no_declarations_inside_bytes():
    def world(name, package):
        icon = ue.prop("Icon", "ObjectProperty", fstr(f"{package}.A"))
        return actors(ue, ("/Script/Game.Chest", ue.int(name, 1), icon), ("/Script/Game.Purse", ue.int("Gold", 2)))

    write(world("Gold", "/Game/Old"))
    assert [so.migrate("a.sav", redirects=REDIRECTS)[0].status for _ in range(2)] == ["migrated", "unchanged"]
    assert Path("a.sav").read_bytes() == ue.save(world("Coins", "/Game/New"))


def test_a_redirect_is_not_guessed_onto_an_unknown_class():
    write(blob(ue, "Data", ue.body(ue.int("Gold", 1))), actors(ue, ("/Game/BP.BP_C", ue.int("Gold", 1))))
    assert places(*so.migrate("a.sav", redirects=REDIRECTS)) == ["Data", "Actors[0].ByteData"]
    so.migrate("a.sav", redirects=so.Redirects().add("property", "Gold", "Coins"))
    assert so.read_save("a.sav").get_at("Data.Coins") == 1


def test_a_nested_blueprint_that_is_not_declared_may_have_a_parent_with_steps():
    write(actors(ue, ("/Script/Nest.Door", ue.int("Turns", 1)), ("/Game/Gate.Gate_C", ue.int("Turns", 1))))
    assert places(*so.migrate("a.sav", World)) == ["Actors[1].ByteData"]


def test_headers_with_a_redirected_name_that_is_a_field_again_pass_against_themselves():
    building.write("Foot.h", "USTRUCT() struct FFoot { UPROPERTY() float Lock; UPROPERTY() float LockInWorld; };")
    renames = ("Foot.Lock", "LockInWorld"), ("Foot.RelativeLock", "Lock")
    building.redirects(Path(), *(f'PropertyRedirects=(OldName="{old}",NewName="{new}")' for old, new in renames))
    result = run("check Foot.h --against Foot.h --redirects Config/DefaultEngine.ini")
    assert result.stdout == "0 breaking changes\n"
    assert result.stderr.count("a field has that name again") == 1


def test_infer_declares_what_bytes_hold():
    write(blob(ue, "Data", ue.body(ue.int("Gold", 1))), actors(ue, ("/Game/BP.BP_C", ue.int("Gems", 2))))
    save = so.load_game(module_from(run("infer a.sav").output).Save, "a.sav")
    assert (save.data.gold, save.actors[0].byte_data.gems) == (1, 2)


def test_values_that_no_field_takes_are_grouped_and_can_fail_or_be_dropped(module):
    for name in ("a.sav", "b.sav"):
        write(ue.int("Coin", 1), name=name)
    assert run(f"migrate . --to {module}").output.splitlines() == [
        "no field takes Save.Coin (IntProperty): kept 2 values in 2 files, such as a.sav: Coin",
        '  if it was renamed: +PropertyRedirects=(OldName="/Script/Game.Save.Coin",NewName="Coins")',
        "2 migrated",
    ]
    report = json.loads(run(f"migrate . --to {module} --strict --json", 1).output)
    assert [one["path"] for one in report["files"][1]["unknown"]] == ["Coin"]
    assert "dropped 2 values" in run(f"migrate . --to {module} --strict --drop-unknown").output
    assert dict(so.read_save("a.sav")) == {}


def test_the_values_of_parents_and_blueprints_are_never_dropped():
    header = "UCLASS() class AChest : public AActor { UPROPERTY() int32 Gold; };\n"
    building.write("Chest.h", header + "UCLASS() class UKey : public UVendorBase { UPROPERTY() int32 Pins; };")
    run("import-headers Chest.h --module Demo -o left_by_parents.py")
    town = Package("5.4", "/Game/Town")
    town.export("A", "/Script/Demo.Chest", town.int("NetPriority", 1), town.int("Gone", 1))
    town.export("B", "/Script/Demo.Key", town.int("Vendor", 1))
    building.write("Town.umap", town)
    output = run("migrate Town.umap --to left_by_parents.py --drop-unknown --strict").output
    assert output.count("no field takes") == 1
    assert "kept 1 value in 1 file that may belong to VendorBase" in output
    assert [list(export) for export in so.read_package("Town.umap").exports] == [["NetPriority"], ["Vendor"]]


def test_a_package_keeps_a_value_whose_redirected_name_is_a_field_again():
    class Rules(so.Object, path="/Script/Demo.Rules"):
        Limit: Int32
        most: Int32 = prop(name="Most")

    building.write("R.uasset", building.rules("5.4", "/Game/R", Limit=3))
    with pytest.warns(UserWarning, match="a field has that name again"):
        [outcome] = so.migrate("R.uasset", Rules, redirects=so.Redirects().add("property", "Rules.Limit", "Most"))
    assert outcome.status == "unchanged"


def real_pair(commit):
    return [next((CORPUS / "wild" / "migration" / commit / side).iterdir()) for side in ("before", "after")]


@needs_corpus
def test_a_real_map_behind_an_opaque_field_is_incomplete():
    class AlsFootstepEffectSettings(so.Struct):
        DecalSize: Annotated[so.Vector, so.As("StructProperty(Vector3f)")]

    class AlsFootstepEffectsSettings(so.Object):
        Effects: so.Opaque
        Unused: AlsFootstepEffectSettings

    [outcome] = so.migrate(real_pair("226de49b")[0], AlsFootstepEffectsSettings, dry_run=True)
    assert outcome.status == "incomplete"
    assert places(outcome) == ['$exports["FES_Als_Default"].Effects["SurfaceType_Default"]']


@needs_corpus
def test_a_real_split_struct_has_every_value_named_that_the_editor_lost():
    class Surface(so.Enum, path="/Script/PhysicsCore.EPhysicalSurface", as_byte=True, scoped=False):
        SurfaceType_Default = 0

    class Part(so.Struct):
        pass

    class AlsFootstepEffectSettings(so.Struct):
        Sound: Part
        Decal: Part
        ParticleSystem: Part

    class AlsFootstepEffectsSettings(so.Object):
        Effects: dict[Surface, AlsFootstepEffectSettings]

    before, _ = real_pair("a9727c72")
    [outcome] = so.migrate(before, AlsFootstepEffectsSettings, dry_run=True)
    named = {one.path.rpartition(".")[2] for one in (*outcome.changes, *outcome.unknown)}
    assert outcome.status == "failed"
    assert named == set(so.read_package(before).export()["Effects"]["SurfaceType_Default"])


@needs_corpus
def test_a_real_rename_without_a_redirect_gets_one_suggested():
    header = """UCLASS() class UAlsAnimNotifyState_SetLocomotionAction : public UAnimNotifyState {
        UPROPERTY() FGameplayTag LocomotionAction; };"""
    building.write("Notify.h", header)
    run("import-headers Notify.h --module ALS -o left_by_als.py")
    [value] = so.migrate(real_pair("190a4bee")[0], "left_by_als.py", dry_run=True)[0].unknown
    assert value.path == '$exports["BMNotifyStateMovementAction_0"].Action'
    assert 'SetLocomotionAction.Action",NewName="LocomotionAction")' in value.redirect
