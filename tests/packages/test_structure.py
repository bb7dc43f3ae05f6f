"""Duplicating a package, changing its exports, and the parts of the header that follow an edit."""

import shutil
import warnings
from pathlib import Path

import pytest

import structops as so
from structops.packages.linker import sections
from structops.packages.linker.summary import DEPENDENCY_LISTS
from structops.packages.state import state_of
from structops.tools.duplicate import _name_of
from tests.command import run
from tests.corpus import PACKAGES, needs_corpus, real_package
from tests.gvas import counted, i32, pack
from tests.packages.samples import CONTENT, chest, items, mappings
from tests.slow import sampled
from tests.uasset import NO_GUID, Package

MESH, PART = "/Script/Engine.StaticMesh", "/Script/Game.Part"
FORMS = [("4.27", False), ("4.27", True), ("5.1", False), ("5.4", True), ("5.6", False)]
every_form = pytest.mark.parametrize(("engine", "cooked"), FORMS)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    shutil.copytree(CONTENT, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def opened(files, engine="5.6"):
    return so.read_package(files[0], uexp=files[1], engine=engine, usmap=mappings())


def reopened(package):
    """As the checked bytes open."""
    state = state_of(package)
    return so.PackageFile(state.reopened(state.sealed()))


def machine(engine, cooked, name="Machine", *, spare=True, tail=NO_GUID):
    """An asset, a spare part that nothing uses, and a wheel with a bolt inside it."""
    ue = Package(engine, f"/Game/{name}", cooked=cooked)
    ue.name(f"/Game/{name}")
    wheel, mesh = 2 + spare, ue.ref("Mesh", ue.use("/Game/Box.Box", MESH))
    soft = ue.soft("Self", f"/Game/{name}", name), ue.soft("Other", "/Game/Machine_2", "Machine_2")
    ue.export(name, "/Script/Game.Machine", ue.ref("Wheel", wheel), mesh, *soft, ue.str("Label", "Machine"), flags=3)
    if spare:
        ue.export("Spare", PART, ue.int("Size", 1), outer=1)
    ue.export("Wheel", PART, ue.ref("Bolt", wheel + 1), ue.ref("Owner", 1), outer=1)
    ue.export("Bolt", "/Script/Game.Bolt", ue.ref("Wheel", wheel), outer=wheel, tail=tail)
    return opened(ue.files(), engine)


def values(package):
    return {export.path: dict(export.properties) for export in package.exports}


def soft_packages(package):
    return sections.soft_packages(state_of(package).linker)


def registry(package):
    with sections.asset_registry(state_of(package).linker) as found:
        return found


def preloads(package):
    state = state_of(package)
    with sections.preload_dependencies(state.linker, state.tables.exports) as found:
        return [[[state.tables.paths[one] for one in part] for part in lists] for lists in found]


@every_form
@pytest.mark.parametrize("name", ["Engine", "Engine_7"])
def test_a_duplicate_is_the_package_as_if_it_had_been_saved_under_that_name(engine, cooked, name):
    original = machine(engine, cooked)
    before, copy = original.to_files(), so.duplicate(original, f"/Game/{name}")
    wanted = machine(engine, cooked, name)
    assert (values(copy), copy.imports, copy.name) == (values(wanted), wanted.imports, wanted.name)
    assert soft_packages(copy) == soft_packages(wanted)
    assert original.to_files() == before


def test_a_duplicate_of_a_blueprint_has_a_class_of_its_own():
    assert run("duplicate BP_Chest.uasset /Game/New/BP_Box -o .").output == ""
    box = so.read_package("BP_Box.uasset")
    assert [one.name for one in box.exports] == ["BP_Box_C", "Default__BP_Box_C", "BigChest"]
    assert box.export("BigChest").class_path == "/Game/New/BP_Box.BP_Box_C"
    assert b"/Game/BP_Chest" not in Path("BP_Box.uasset").read_bytes()
    assert "only in a file that is called Box" in run("duplicate BP_Chest.uasset /Game/Box -o Other.uasset").stderr


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("Box -o Box.uasset", 1, "is not a package's name"),
        ("/Game/Box.Box -o Box.uasset", 1, "cannot be an object's name"),
        ("/Game/Box", 2, "with -o or --mod"),
        ("/Game/Box -o BP_Chest.uasset", 2, "would replace the file itself"),
        ("bigchest --export BigChest", 1, "there is already an export"),
        ("Copy --export Default__BP_Chest_C", 1, "cannot be cloned"),
    ],
)
def test_a_duplicate_that_cannot_be_made(arguments, status, said):
    assert said in run(f"duplicate BP_Chest.uasset {arguments}", status).stderr
    assert sorted(path.name for path in Path().iterdir()) == sorted(path.name for path in CONTENT.iterdir())


def test_a_duplicated_enum_has_entries_of_its_own():
    ue = Package("5.4", "/Game/E_Old")
    entries = (ue.name(f"E_Old::{name}") + pack("q", number) for number, name in enumerate(["Low", "E_Old_MAX"]))
    ue.export("E_Old", "/Script/Engine.UserDefinedEnum", tail=NO_GUID + counted(*entries) + b"\1")
    copy = reopened(so.duplicate(opened(ue.files()), "/Game/E_New"))
    assert dict(copy.export().entries) == {"E_New::Low": 0, "E_New::E_New_MAX": 1}


def test_bulk_data_that_a_replaced_package_leaves_is_told():
    Path("BP_Box.ubulk").write_bytes(b"bulk")
    assert "BP_Box.ubulk is left as it was" in run("duplicate BP_Chest.uasset /Game/BP_Box -o .").stderr


def test_refs_tells_a_listed_soft_path_from_a_value():
    machine("5.6", False).write("Machine.uasset")
    assert run("refs /Game/Machine_2 Machine.uasset").output.count("\n") == 1
    run("set Machine.uasset Other=/Game/Lid.Lid")
    assert "no decoded value has the path" in run("refs /Game/Machine_2 Machine.uasset").stderr


def test_a_duplicate_cannot_take_the_name_of_an_import():
    with pytest.raises(so.EncodeError, match="imports /Game/Box"):
        so.duplicate(machine("5.6", False), "/Game/Box")


@pytest.mark.parametrize(("engine", "stems"), [("4.27", ["/Game/Gun_2.Gun"]), ("5.4", ["/Game/Gun", "Gun"])])
def test_a_numbered_name_in_undecoded_bytes_is_reported_and_left(engine, stems):
    ue = Package(engine, "/Game/Gun_2", cooked=True)
    ue.name("/Game/Gun")
    ue.export("Gun_2", PART, tail=NO_GUID + b"".join(ue.name(stem)[:4] + i32(3) for stem in stems))
    with pytest.warns(UserWarning, match="not decoded: Axe"):
        assert set(stems) <= set(so.duplicate(opened(ue.files(), engine), "/Game/Axe").names)


def test_a_clone_that_may_refer_to_its_original_says_so():
    with pytest.warns(UserWarning, match="may still refer to the original"):
        machine("5.6", False, tail=NO_GUID + i32(4)).clone_export("Bolt", "Nut")


def test_a_removed_export_keeps_its_name_and_takes_no_edits():
    package = machine("5.6", False)
    package.add_at('$exports["Spare"].Next', "/Game/Lid.Lid", "SoftObjectProperty")
    spare = (package := reopened(package)).export("Spare")
    package.remove_export("Spare")
    assert (spare.name, spare.archetype) == ("Spare", None)
    assert "/Game/Lid" not in soft_packages(reopened(package))
    with pytest.raises(so.DecodeError, match="has been removed"):
        spare["Size"] = 2


@pytest.mark.parametrize("cls", ["/Game/Box.Box", "/Script/Game", "Part"])
def test_a_new_export_needs_a_class(cls):
    with pytest.raises(so.EncodeError, match="is not a class"):
        machine("5.6", False).add_export("X", cls)


def test_a_duplicate_says_where_undecoded_bytes_may_name_the_original():
    with pytest.warns(UserWarning, match="may still be named in bytes that are not decoded: Bolt"):
        so.duplicate(machine("5.6", False, tail=NO_GUID + b"/Game/Machine.Machine"), "/Game/Engine")


def test_replacing_a_packages_own_name_says_that_it_makes_imports():
    Path("Machine.uasset").write_bytes(machine("5.6", False).to_files().uasset)
    assert "`structops duplicate`" in run("replace Machine.uasset --string /Game/Machine /Game/New --partial").stderr


@every_form
def test_a_removed_export_leaves_the_package_as_if_it_had_never_been_there(engine, cooked):
    package, wanted = machine(engine, cooked), machine(engine, cooked, spare=False)
    wheel = package.export("Wheel")
    package.remove_export("Spare")
    assert (wheel.index, wheel.name, package.export("Wheel")) == (1, "Wheel", wheel)
    assert values(after := reopened(package)) == values(wanted)
    assert preloads(after) == preloads(wanted)


@every_form
def test_a_clone_has_its_own_inner_objects_and_can_be_removed_again(engine, cooked):
    package = machine(engine, cooked)
    package.export("Wheel")["Owner"] = "None"
    before = values(package)
    clone = package.clone_export("Wheel", "Rear")
    assert dict(clone.properties) == {"Bolt": f"{clone.path}.Bolt", "Owner": "None"}
    after = reopened(package)
    assert values(after) == before | {clone.path: dict(clone.properties), f"{clone.path}.Bolt": {"Wheel": clone.path}}
    with pytest.warns(UserWarning, match="removed with it: Bolt"):
        after.remove_export("Rear")
    assert values(reopened(after)) == before


def test_a_new_export_is_created_after_its_class_and_before_what_refers_to_it():
    package = machine("5.4", True)
    seat = package.add_export("Seat", PART, outer="Machine")
    seat["Size"], package.export()["Wheel"] = 4, seat.path
    after = reopened(package)
    assert dict(after.export("Seat").properties) == {"Size": 4}
    assert preloads(after)[-1] == [[], [], [PART, "/Script/Game.Default__Part"], ["/Game/Machine.Machine"]]
    assert preloads(after)[0][1] == [seat.path]
    assert after.imports[-1] == ("/Script/Game.Default__Part", PART)


def test_an_unversioned_export_is_added_by_the_mappings():
    package = opened(items("5.6", cooked=True, tagged=False))
    with pytest.raises(so.EncodeError, match="the mappings have no class Part"):
        package.add_export("Part", PART)
    with pytest.raises(so.EncodeError, match="clone DT_Items instead"):
        package.add_export("More", "/Script/Engine.DataTable")
    with pytest.warns(UserWarning, match="has only properties"):
        package.add_export("Box", "/Script/Game.Chest")["Gold"] = 7
    assert bytes(state_of(reopened(package).export("Box")).raw) == pack("Hi", 0x300, 7) + NO_GUID


def test_the_command_line_adds_clones_and_removes():
    run("duplicate BP_Chest.uasset Huge --export BigChest")
    run("""set BP_Chest.uasset --add '$exports["Huge:Lid"]=/Script/Game.Lid' --add '$exports["Lid"].Angle:Int=3'""")
    assert run("""get BP_Chest.uasset '$exports["Huge"].Best.Price' '$exports[4].Angle'""").stdout == "900\n3\n"
    run("""set BP_Chest.uasset --remove '$exports[2]' --remove '$exports[4]'""")
    assert [one.name for one in so.read_package("BP_Chest.uasset").exports][2:] == ["Huge"]
    run("verify BP_Chest.uasset")


@pytest.mark.parametrize(
    ("export", "hidden", "said"),
    [
        ("Wheel", 0, r'"Machine"\]\.Wheel still refers to Wheel'),
        ("Machine", 0, "main export"),
        ("Spare", 2, "undecoded bytes may still refer to Spare"),
        ("Spare", 4, "Bolt would get a new number"),
    ],
)
def test_an_export_that_may_be_in_use_stays(export, hidden, said):
    package = machine("5.6", False, tail=NO_GUID + i32(hidden))
    before = package.to_files()
    with pytest.raises(so.EncodeError, match=said):
        package.remove_export(export)
    assert package.to_files() == before


def test_an_export_whose_number_undecoded_bytes_hold_keeps_it():
    package = machine("5.6", False, tail=NO_GUID + i32(3))
    package.remove_export("Spare")
    assert [one.name for one in reopened(package).exports] == ["Machine", "Bolt", "Wheel"]
    assert values(reopened(package)) == values(machine("5.6", False, spare=False))


def test_a_value_cannot_refer_to_a_removed_export():
    package = machine("5.6", False)
    package.export()["Wheel"] = package.export("Spare").path
    with pytest.raises(so.EncodeError, match="still refers to Spare"):
        package.remove_export("Spare")


@pytest.mark.parametrize("edit", ['$imports["/Game/Meshes/Box.Box"]={}', "Mesh={}'/Game/Meshes/Box.Box'"])
def test_an_imports_class_is_corrected_compared_and_patched(edit):
    with so.edit(shutil.copy("BP_Chest.uasset", "New.uasset")) as package:
        package.set_at(*edit.format("/Script/Engine.SkeletalMesh").split("="))
    change = '~ $imports["/Game/Meshes/Box.Box"]: "/Script/Engine.StaticMesh" -> "/Script/Engine.SkeletalMesh"\n'
    assert run("diff BP_Chest.uasset New.uasset", 1).stdout == change
    so.patch("BP_Chest.uasset", so.diff("BP_Chest.uasset", "New.uasset"))
    assert Path("BP_Chest.uasset").read_bytes() == Path("New.uasset").read_bytes()


@pytest.mark.parametrize(
    ("edit", "cls", "said"),
    [
        ("Mesh=/Game/Lid.Lid", MESH, "from its old value"),
        ("Mesh=/Game/DT_Items.DT_Items", "/Script/Engine.DataTable", ""),
        ("Mesh=/Script/Engine.Actor", "/Script/CoreUObject.Class", ""),
        ("--add Icon:Object=/Game/Icon.Icon", "/Script/CoreUObject.Object", "could not be found"),
    ],
)
def test_a_new_import_finds_its_class(edit, cls, said):
    notes = run(f"set BP_Chest.uasset {edit} --no-backup").stderr
    assert (so.read_package("BP_Chest.uasset").imports[-1].class_path, said in notes, bool(notes)) == (
        cls,
        True,
        bool(said),
    )


def test_a_new_import_takes_the_class_of_a_declared_field():
    class Texture2D(so.Object, path="/Script/Engine.Texture2D"):
        pass

    class Chest(so.Object, path="/Script/Game.Chest"):
        Icon: Texture2D | None = None

    package = opened(chest())
    package.export().store(Chest(Icon=so.External("/Game/Icon.Icon")))
    assert reopened(package).imports[-1] == ("/Game/Icon.Icon", "/Script/Engine.Texture2D")


@pytest.mark.parametrize("engine", ["4.27", "5.1", "5.6"])
@pytest.mark.parametrize("through_json", [False, True])
def test_the_soft_packages_follow_a_soft_path(engine, through_json):
    package = machine(engine, False)
    if through_json:
        text = so.package_to_json(package).replace(': "/Game/Machine_2.Machine_2"', ': "/Game/Lid.Lid"')
        package = so.package_from_json(text)
    else:
        package.set_at("Other", "/Game/Lid.Lid")
    after = reopened(package)
    assert soft_packages(after) == ["/Game/Machine", *["/Game/Machine_2"] * through_json, "/Game/Lid"]
    assert registry(after).soft_package_flags == [*[False] * (1 + through_json), True]


def test_a_first_soft_path_starts_the_list():
    run("set BP_Chest.uasset --add Next:SoftObject=/Game/Lid.Lid")
    assert soft_packages(so.read_package("BP_Chest.uasset")) == ["/Game/Lid"]


def with_tags(**tags):
    package = machine("5.6", False)
    with sections.asset_registry(state_of(package).linker) as found:
        found.assets.append(sections.Asset("Machine", "/Script/Game.Machine", list(tags.items())))
    return reopened(package)


def test_the_registrys_tags_follow_their_properties():
    package = with_tags(Label="Machine", Mesh=f"{MESH}'/Game/Box.Box'", Wheel="computed", Size="3")
    package.export()["Label"], package.export()["Mesh"] = "Drill", "/Script/Engine.SkeletalMesh'/Game/Arm.Arm'"
    tags = {"Label": "Drill", "Mesh": "/Script/Engine.SkeletalMesh'/Game/Arm.Arm'", "Wheel": "computed", "Size": "3"}
    assert dict(registry(reopened(package)).assets[0].tags) == tags
    del package.export().properties["Label"]
    with pytest.warns(UserWarning, match='keeps its old "Label"'):
        reopened(package)


def test_json_says_that_a_tag_no_longer_fits():
    text = so.package_to_json(with_tags(Label="Machine")).replace('"Label": "Machine"', '"Label": "Drill"')
    with pytest.warns(UserWarning, match='keeps its old "Label"'):
        so.package_from_json(text)


def test_a_value_that_looks_like_an_offset_does_not_move_with_its_export():
    def build(label, offset):
        ue = Package("4.27")
        ue.export("First", PART, ue.str("Label", label))
        ue.export("Second", PART, ue.prop("Bytes", ("ArrayProperty", "ByteProperty"), i32(20) + pack("12xq", offset)))
        return ue.files()[0]

    # An empty record of bulk data holds the offset of the byte after it.
    offset = build("a", 0x7777).index(pack("q", 0x7777)) + 8
    package = so.read_package(build("a", offset))
    package.export("First")["Label"] = "longer"
    assert package.to_files().uasset == build("longer", offset)


@needs_corpus
@pytest.mark.parametrize("name", sampled(PACKAGES, 12))
def test_a_real_package_is_duplicated_and_named_back(name):
    package = real_package(name)
    old = _name_of(state_of(package))
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        copy = so.duplicate(package, "/Game/Copies/Twin")
        back = so.duplicate(copy, old)
    assert [one for one in copy.imports if one not in package.imports and "/Twin" not in one.path] == []
    assert said or f"{old}.".encode() not in b"".join(filter(None, copy.to_files()))
    assert [str(change) for change in so.diff(package, back)] == []


@needs_corpus
@pytest.mark.parametrize("name", sampled(PACKAGES, 12))
def test_a_real_export_is_cloned_and_removed_again(name):
    package = real_package(name)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for source in reversed(package.exports):
            try:
                clone = package.clone_export(source.index, "Twin")
                break
            except (so.EncodeError, so.DecodeError):
                continue
        else:
            pytest.skip("it has only types and bulk data")
        after = reopened(package)
        assert len(state_of(after.export(clone.index)).raw) == len(state_of(source).raw)
        assert list(map(len, preloads(after)[clone.index])) == list(map(len, preloads(after)[source.index]))
        package.remove_export(clone.index)
    assert [str(change) for change in so.diff(real_package(name), reopened(package))] == []


@needs_corpus
def test_real_exports_have_the_dependencies_that_a_new_one_is_given():
    checked = 0
    for name in (name for name, row in PACKAGES.items() if row["assume_engine"] and not row["usmap"]):
        package = real_package(name)
        tables = state_of(package).tables
        for entry, lists in zip(tables.exports, preloads(package), strict=True):
            if entry.get("template", 0) < 0 and entry["outer"] and entry.get(DEPENDENCY_LISTS[2]) == 2:
                assert lists[2:] == [
                    [tables.paths[entry[key]] for key in keys] for keys in (("class", "template"), ["outer"])
                ]
                checked += 1
    assert checked > 50
