"""Loading and storing through a project."""

import copy
import shutil

import pytest

import structops as so
from structops import headers
from tests.corpus import CORPUS, needs_corpus
from tests.projects.building import BLUEPRINT, blueprint, project, redirector, redirects, reference, rules, write
from tests.uasset import Package

ALS = """
import structops as so
class AlsCharacterSettings(so.Object, path="/Script/ALS.AlsCharacterSettings"):
    moving_speed_threshold: so.Float = so.prop(50.0, name="MovingSpeedThreshold")
class AlsCharacter(so.Object, path="/Script/ALS.AlsCharacter"):
    settings: AlsCharacterSettings | None = so.prop(None, name="Settings")
class AlsCharacterExample(AlsCharacter, path="/Script/ALSExtras.AlsCharacterExample"):
    pass
"""


@pytest.fixture
def root(tmp_path):
    return project(tmp_path / "Demo")


def stored(root, name):
    return so.read_package(root / "Content" / name).export().properties


@pytest.mark.parametrize("engine", ["4.27", "5.1", "5.6"])
def test_values_come_from_parents_in_other_packages(tmp_path, engine):
    opened = so.open_project(project(tmp_path, engine))
    assert opened.packages == ["/Extra/Hard", "/Game/Base", "/Game/Big", "/Game/Maps/Town"]
    big, placed = opened.load("/Game/Big"), opened.load("/Game/Maps/Town.Town:Chest_A")
    assert (type(big).__name__, big.gold, big.gems, big.best.title, big.best.price) == ("Chest", 100, 7, "Key", 900)
    assert (big.lock.pins, big.lock.tries, big.rules.limit) == (4, 2, 9)
    assert (placed.gold, placed.gems) == (1, 7)
    assert big.rules is opened.load("/Extra/Hard") is placed.rules
    assert opened.export("/Game/Maps/Town.Town:Chest_A").resolve("Best") == {"Title": "Key", "Price": 900}
    assert opened.save() == []


@pytest.mark.parametrize("path", ["/game/BIG", "/Game/Big.Big_C", "Blueprint'/Game/Big.Big_C'", "/Game/Big.uasset"])
def test_spellings_of_a_path(root, path):
    assert so.open_project(root / "Demo.uproject").load(path).gems == 7


def test_a_reference_is_read_on_first_use(root):
    (root / "Plugins/Group/Folder/Content/Hard.uasset").write_bytes(b"damaged")
    held = so.open_project(root).load("/Game/Big").rules
    with pytest.raises(so.Error, match=r"Hard\.uasset"):
        _ = held.limit


@pytest.mark.parametrize(
    "use",
    [
        so.to_json,
        so.to_bytes,
        so.export_text,
        repr,
        lambda one: copy.copy(one).limit,
        lambda one: copy.deepcopy(one).limit,
        lambda one: so.copy(one).limit,
        lambda one: so.reflect(type(one)).fields,
        lambda one: so.new_object(type(one), archetype=one).limit,
        lambda one: so.identical(one, type(one)(limit=9)),
    ],
)
def test_an_unread_reference_behaves_as_a_loaded_object(root, use):
    module = headers.import_headers(root / "Source").load()
    unread = so.open_project(root, module).load("/Game/Big").rules
    assert isinstance(unread, module.Rules)
    assert use(unread) == use(so.open_project(root, module).load("/Extra/Hard"))


def test_edits_are_stored_as_a_delta(root):
    write(root / "Content/Easy.uasset", rules("5.4", "/Game/Easy"))
    opened = so.open_project(root)
    big = opened.load("/Game/Big")
    big.gold, big.best.price, big.lock.pins, big.rules = 250, 901, 6, opened.load("/Game/Easy")
    opened.load("/Game/Maps/Town.Town:Chest_A").gold = 250
    assert opened.save() == [root / "Content/Big.uasset", root / "Content/Maps/Town.umap"]
    lock = "/Game/Big.Default__Big_C:Lock"
    assert stored(root, "Big.uasset") == {
        "Gems": 7,
        "Best": {"Price": 901},
        "Lock": lock,
        "Gold": 250,
        "Rules": "/Game/Easy.Easy",
    }
    written = so.read_package(root / "Content/Big.uasset")
    assert written.export("Lock").properties == {"Tries": 2, "Pins": 6}
    assert ("/Game/Easy.Easy", "/Script/Demo.Rules") in written.imports
    assert so.read_package(root / "Content/Maps/Town.umap").export("Chest_A").properties == {}
    big.gold = 100
    assert opened.save() == [root / "Content/Big.uasset"]
    assert "Gold" not in stored(root, "Big.uasset")


def test_redirects_and_redirectors_are_followed(root):
    old = rules("5.4", "/Game/Old", reference("/Game/Gone.Hard"), cls="/Script/Demo.Laws", Cap=4)
    write(root / "Content/Old.uasset", old)
    write(root / "Content/Moved.uasset", redirector("5.4", "/Game/Moved", "/Game/Old.Old"))
    write(root / "Content/User.uasset", rules("5.4", "/Game/User", reference("/Game/Moved.Moved")))
    redirects(
        root,
        'ClassRedirects=(OldName="/Script/Demo.Laws",NewName="/Script/Demo.Rules")',
        'PropertyRedirects=(OldName="Rules.Cap",NewName="Limit")',
        'PackageRedirects=(OldName="/Game/Gone",NewName="/Extra/Hard")',
    )
    opened = so.open_project(root)
    loaded = opened.load("/Game/Moved")
    assert (loaded.limit, loaded.next.limit) == (4, 9)
    loaded.limit = 5
    assert opened.load("/Game/User").next.limit == 5
    assert loaded.next is opened.load("/Extra/Hard")


def test_an_actor_in_a_file_of_its_own(root):
    outside = "/Game/__ExternalActors__/Maps/Town/A/BC/XYZ"
    ue = Package("5.4", outside)
    level = ue.use("/Game/Maps/Town.Town", "/Script/Engine.World")
    ue.export("Chest_B", ue.use("/Game/Big.Big_C", BLUEPRINT), ue.int("Gold", 2), outer=level)
    write(file := root / f"Content/{outside[6:]}.uasset", ue)
    opened = so.open_project(root)
    chest = opened.load("/Game/Maps/Town.Town:Chest_B")
    assert (chest.gold, chest.gems, chest is opened.load(outside)) == (2, 7, True)
    chest.gems = 8
    assert opened.save() == [file]
    assert so.read_package(file).export().properties == {"Gold": 2, "Gems": 8}


def test_what_cannot_be_loaded_says_why(root):
    (root / "Content/Base.uasset").unlink()
    write(root / "Content/Loop.uasset", blueprint("5.4", "Loop", "/Game/Loop.Loop_C", lambda ue: (), {}))
    write(root / "Content/Moved.uasset", redirector("5.4", "/Game/Moved", "/Game/Old.Old"))
    opened = so.open_project(root)
    for path, cause in {
        "/Game/Moved": "has moved to /Game/Old.Old",
        "/Game/Maps/Town.Town:Chest_Z": "leads to no object",
        "/Game/Big": "inherits from .*/Game/Base",
        "/Game/Bigg": "no package .*/Game/Big",
        "/Game/Maps/Town": "World, which is not declared",
        "/Game/Loop": "its own parent",
    }.items():
        with pytest.raises(so.Error, match=cause):
            opened.load(path)
    with pytest.raises(so.Error, match="is not a project"):
        so.open_project(root / "Source")


def test_an_export_alone_finds_its_parent_or_warns(root):
    module = headers.import_headers(root / "Source").load()
    assert so.read_package(root / "Content/Big.uasset").export().load(module.Chest).gold == 100
    with pytest.warns(UserWarning, match="Default__Big_C is a Big_C, which is not a Rules"):
        so.read_package(root / "Content/Big.uasset").export().load(module.Rules)
    (root / "Content/Base.uasset").unlink()
    with pytest.warns(UserWarning, match="inherits from /Game/Base.Base_C, which was not found"):
        so.read_package(root / "Content/Big.uasset").export().load(module.Chest)


@needs_corpus
def test_a_real_child_blueprint(tmp_path):
    root = shutil.copytree(CORPUS / "wild/migration/project", tmp_path / "ALS", copy_function=shutil.copyfile)
    for folder in (root, *root.rglob("*")):
        folder.chmod(0o755)
    write(root / "ALS.uplugin", "{}")
    write(tmp_path / "declared.py", ALS)
    opened = so.open_project(root, types=tmp_path / "declared.py")
    character = opened.load("/ALS/ALSExtras/AI/B_Als_AICharacter")
    assert character.settings is opened.load("/ALS/ALS/Data/Character/CS_Als_Default")
    assert opened.save() == []
    character.settings.moving_speed_threshold = 75
    [file] = opened.save()
    before = so.read_package(CORPUS / "wild/migration/project" / file.relative_to(root)).export().properties
    assert so.read_package(file).export().properties == {**before, "MovingSpeedThreshold": 75}


@needs_corpus
def test_a_cooked_package_finds_its_blueprint_class_beside_it():
    clay = CORPUS / "wild/packages/Clay"
    package = so.read_package(clay / "Main_Menu_Widget.uasset", engine="5.1", usmap=clay / "Clay.usmap")
    assert package.problems == []
    assert "Slot" in package.export("Pause_Menu_Widget").properties
