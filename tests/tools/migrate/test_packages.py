"""What a migration of packages reaches, and what it says of the rest."""

import pytest

import structops as so
from tests.gvas import i32
from tests.packages.samples import RARITIES, STRUCTS, chest, items, mappings
from tests.packages.test_editing import opened
from tests.uasset import VERSIONS, Package, usmap

BLUEPRINT = "/Script/Engine.BlueprintGeneratedClass"
LINE = so.CustomVersion("0000C4E5" * 4, latest=1)


class Coffer(so.Object, path="/Script/Game.Coffer", version=LINE):
    Gold: so.Int32 = 5


class Purse(so.Struct, path="/Script/Game.Purse", version=LINE):
    Gold: so.Int32 = 0


@so.migration(Coffer, to=1)
@so.migration(Purse, to=1)
def gold_is_worth_less(old):
    if "Gold" in old:
        old["Gold"] *= 10


def write(path, ue):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(ue.files()[0])


def blueprint(content, engine, place, parent):
    ue, name = Package(engine, f"/Game/{place}"), place.rpartition("/")[2]
    ue.export(f"{name}_C", BLUEPRINT, parent=ue.use(parent))
    write(content / f"{place}.uasset", ue)


def town(engine, *classes):
    ue = Package(engine, "/Game/Town")
    for number, cls in enumerate(classes):
        ue.export(f"Actor{number}", cls, ue.int("Gold", 7))
    return ue


@pytest.mark.parametrize("engine", ["4.27", "5.4"])
def test_instances_follow_blueprints_in_other_packages(tmp_path, engine):
    content = tmp_path / "Content"
    blueprint(content, engine, "A/BP", "/Script/Game.Coffer")
    blueprint(content, engine, "B/BP", "/Script/Engine.Actor")
    blueprint(content, engine, "Child", "/Game/A/BP.BP_C")
    classes = "/Script/Game.Coffer", "/Game/A/BP.BP_C", "/Game/Child.Child_C", "/Game/B/BP.BP_C"
    write(content / "Town.umap", town(engine, *classes))

    [alone] = so.migrate(content / "Town.umap", Coffer)
    assert alone.status == "incomplete"
    assert "the parent of /Game/A/BP.BP_C is not known" in str(alone.changes)
    so.migrate(content, Coffer)
    assert [export["Gold"] for export in so.read_package(content / "Town.umap").exports] == [70, 70, 70, 7]
    so.migrate(content, redirects=so.Redirects().add("property", "/Script/Game.Coffer.Gold", "Coins"))
    assert ["Coins" in export for export in so.read_package(content / "Town.umap").exports] == [True] * 3 + [False]


def test_a_redirect_that_may_apply_to_an_unknown_blueprint_is_reported():
    package = opened(town("5.4", "/Game/BP.BP_C").files())
    [change] = so.migrate_package(package, redirects=so.Redirects().add("property", "Coffer.Gold", "Coins"))
    assert (change.action, change.path) == ("dropped", '$exports["Actor0"]')


@pytest.mark.parametrize(("owner", "usmap"), [("Chest", None), ("Actor", mappings())])
def test_a_property_redirect_reaches_the_subclasses_of_its_owner(tmp_path, owner, usmap):
    (path := tmp_path / "BP_Chest.uasset").write_bytes(chest()[0])
    so.migrate(path, redirects=so.Redirects().add("property", f"{owner}.Gold", "Coins"), usmap=usmap)
    assert so.read_package(path).export()["Coins"] == 100


def test_two_properties_are_not_renamed_to_one():
    redirects = so.Redirects().add("property", "ItemRow.Title", "Price")
    with pytest.raises(so.DecodeError, match=r"\.Best at .*Title and Price would both be Price"):
        so.migrate_package(opened(chest()), redirects=redirects)
    changes = so.migrate_package(package := opened(chest()), redirects=redirects, lenient=True)
    assert [change.action for change in changes] == ["dropped"]
    assert dict(opened(package.to_files()).export()["Best"]) == {"Price": 1}


@pytest.mark.parametrize("engine", VERSIONS)
@pytest.mark.parametrize("rule", [("package", "/Game/Old", "/Game/New"), ("object", "/Game/Old.A", "/Game/New.B")])
def test_soft_references_are_renamed_in_the_header_too(engine, rule):
    ue, asset = Package(engine), "A" if rule[0] == "package" else "B"
    ue.export(
        "Asset",
        "/Script/Game.Chest",
        ue.soft("Icon", "/Game/Old", "A"),
        ue.ref("Hard", ue.use("/Game/Old.A", "/Script/Engine.Texture2D")),
    )
    so.migrate_package(package := opened(ue.files()), redirects=so.Redirects().add(*rule))
    moved = opened(package._state.sealed())
    assert moved.export()["Icon"] == moved.export()["Hard"] == f"/Game/New.{asset}"
    assert moved.soft_paths == [f"/Game/New.{asset}"] * (engine != "4.27")
    assert not any(one.path == "/Game/Old.A" for one in moved.imports)
    if rule[0] == "package":
        assert moved._state.linker.sections["soft_package"].startswith(i32(moved.names.index("/Game/New"), 0))


def test_object_redirects_are_read_from_an_ini():
    redirects = so.read_redirects(b'[CoreRedirects]\n+ObjectRedirects=(OldName="/Game/A.A",NewName="/Game/B.B")')
    assert [redirects.object_path(path) for path in ("/Game/A.A:Sub", "/Game/A.C", "/Game/A")] == [
        "/Game/B.B:Sub",
        "/Game/A.C",
        "/Game/A",
    ]


def test_redirects_do_not_pass_over_rows_that_cannot_be_read():
    ue = Package("5.4")
    ue.export(
        "Table", "/Script/Engine.DataTable", ue.ref("RowStruct", ue.use("/Script/Game.Row")), tail=i32(0, 1, 999, 0)
    )
    files, redirects = ue.files(), so.Redirects().add("property", "Row.Price", "Cost")
    with pytest.raises(so.DecodeError, match="may need migrating"):
        so.migrate_package(opened(files), redirects=redirects)
    assert [one.action for one in so.migrate_package(opened(files), redirects=redirects, lenient=True)] == ["dropped"]


def test_steps_do_not_pass_over_properties_inside_opaque_bytes():
    ue = Package("4.27")
    wrapped = ue.prop("Wrapped", ("StructProperty", ("Wrapper",)), i32(3) + ue.listed(ue.int("Gold", 1)))
    ue.export("Asset", "/Script/Game.Thing", ue.struct("Plain", "Purse", ue.int("Gold", 1)), wrapped)
    with pytest.raises(so.DecodeError, match=r"Wrapped.*seem to hold properties that need migrating"):
        so.migrate_package(opened(ue.files()), Purse)


def test_an_unversioned_struct_is_renamed_only_to_one_that_the_mappings_can_read():
    files, redirects = items("5.6", cooked=True, tagged=False), so.Redirects().add("struct", "ItemRow", "Item")
    for more in ({}, {"Item": (None, {"Title": "Int"})}):
        with pytest.raises(so.DecodeError, match="the mappings have no Item"):
            so.migrate_package(opened(files, "5.6", usmap=usmap(STRUCTS | more, {})), redirects=redirects)
    both = usmap(STRUCTS | {"ITEM": STRUCTS["ItemRow"]}, {"ERarity": RARITIES})
    so.migrate_package(package := opened(files, "5.6", usmap=both), redirects=redirects)
    renamed = opened(package.to_files(), "5.6", usmap=both)
    assert (renamed.export()["RowStruct"], renamed.export().rows["Sword"]["Price"]) == ("/Script/Game.Item", 150)
    assert so.package_from_json(so.package_to_json(renamed)).export().rows["Sword"]["Price"] == 150


def test_bulk_files_go_to_the_output_folder_too(tmp_path):
    parts = dict(zip(("T.uasset", "T.uexp"), items("5.1", cooked=True), strict=True))
    parts |= {"T.ubulk": b"mips", "T.m.ubulk": b"mapped", "T.uptnl": b"optional"}
    (tmp_path / "in").mkdir()
    for name, data in parts.items():
        (tmp_path / "in" / name).write_bytes(data)
    so.migrate(tmp_path / "in", Purse, output=tmp_path / "out", engine="5.1", dry_run=True)
    assert not (tmp_path / "out").exists()
    so.migrate(tmp_path / "in", Purse, output=tmp_path / "out", engine="5.1")
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == parts
