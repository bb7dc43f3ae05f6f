"""The command line on packages."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import structops as so
from tests.cli.test_verbs import run
from tests.corpus import ASSETS, PACKAGES, needs_corpus
from tests.packages.samples import CORPORA, ITEMS, STRUCTS, items
from tests.tools.user_modules import module_from
from tests.uasset import usmap

COOKED = "Cooked/DT_Items.uasset --engine 5.6 --usmap Cooked/Game.usmap"
PRICES = """
import structops as so

class ItemRow(so.Struct, version=so.CustomVersion("0000BEEF" * 4, latest=1)):
    Price: so.Int32 = 0

@so.migration(ItemRow, to=1)
def prices_are_in_cents(old):
    old["Price"] *= 100
"""


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    for folder in ("Content", "Cooked"):
        shutil.copytree(CORPORA / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_a_cooked_pair_is_edited_and_goes_through_json():
    run(f"set {COOKED} --row Sword Title=Axe")
    wanted = items("5.6", [("Sword", "Axe", *ITEMS[0][2:]), ITEMS[1]], cooked=True, tagged=False)
    assert Path("Cooked/DT_Items.uexp").read_bytes() == wanted[1]
    assert Path("Cooked/DT_Items.uexp.bak").read_bytes() == (CORPORA / "Cooked" / "DT_Items.uexp").read_bytes()
    run(f"to-json {COOKED} -o table.json")
    run("from-json table.json -o Again.uasset")
    assert (Path("Again.uasset").read_bytes(), Path("Again.uexp").read_bytes()) == wanted
    assert ".uasset" in run("info Again.uexp", 1).stderr


def test_exports_are_chosen_by_index_or_name():
    for which in ("2", "BigChest", "bigchest"):
        assert run(f"get Content/BP_Chest.uasset --export {which} Best.Price").stdout == "900\n"
    assert 'did you mean "BigChest"' in run("get Content/BP_Chest.uasset --export BigChets Gold", 1).stderr
    assert "not a DataTable" in run("get Content/BP_Chest.uasset --row Sword Gold", 1).stderr
    assert json.loads(run("info --json Content/BP_Chest.uasset").stdout)["main_export"] == 1


def test_verify_runs_the_structural_check():
    path = Path("Content/DT_Items.uasset")
    path.write_bytes(path.read_bytes().replace(b"Weight", b"Height"))
    assert "not sound" in run(f"verify {path}", 1).stdout


def test_tables_go_out_and_in():
    run(f"export-table {COOKED} -o items.csv")
    Path("items.csv").write_text(Path("items.csv").read_text() + "Stone,Stone,1,9,Epic\n")
    assert "rows: 1 added, 0 changed, 0 removed" in run(f"import-table {COOKED} items.csv").stderr
    assert "the package comes first" in run("import-table items.csv Content/DT_Items.uasset", 2).stderr
    assert "give a .csv file" in run(f"export-table {COOKED} -o items.xlsx", 2).stderr
    assert run(f"get {COOKED} --row Stone Rarity Weight").stdout == '"ERarity::Epic"\n9.0\n'


@pytest.mark.parametrize("jobs", [1, 2])
def test_migrate_reaches_rows_and_nested_structs_once(jobs):
    Path(f"prices{jobs}.py").write_text(PRICES)
    untouched = Path("Content/MS_High.uasset").stat()
    command = f"migrate Content --to prices{jobs}.py --jobs {jobs}"
    assert 'migrated $exports["DT_Items"].$rows["Potion"]: prices_are_in_cents' in run(f"{command} --dry-run").stdout
    *kept, summary = run(command).stdout.splitlines()
    assert summary == "2 migrated, 1 unchanged"
    assert [line.split()[3] for line in kept] == ["ItemRow.Title", "ItemRow.Weight", "ItemRow.Rarity"]
    assert run(command).stdout.endswith("\n3 unchanged\n")
    assert run("get Content/DT_Items.uasset --row Sword Price Title").stdout == '15000\n"Long sword"\n'
    assert run("get Content/BP_Chest.uasset --export BigChest Best.Price").stdout == "90000\n"
    assert Path("Content/MS_High.uasset").stat().st_mtime_ns == untouched.st_mtime_ns
    run("verify Content/DT_Items.uasset Content/BP_Chest.uasset")


def test_migrate_says_that_a_package_with_no_versions_runs_no_steps():
    Path("cooked_prices.py").write_text(PRICES)
    shown = run(f"migrate {COOKED} --to cooked_prices.py", 1).stdout
    assert "the steps of ItemRow were not run" in shown
    assert shown.endswith("1 skipped\n")


@pytest.mark.filterwarnings("always")
def test_wrong_mappings_are_named_as_the_likely_cause():
    Path("Cooked/Game.usmap").write_bytes(usmap(STRUCTS | {"ItemRow": (None, {"Title": "Int"})}, {}))
    Path("r.ini").write_text('[CoreRedirects]\n+PackageRedirects=(OldName="/Game/A",NewName="/Game/B")')
    assert "check that the mappings" in run(f"verify {COOKED}").stderr
    assert "check the mappings" in run(f"migrate {COOKED} --redirects r.ini", 1).stdout


def test_migrate_takes_redirects_from_the_project():
    Path("Config").mkdir()
    Path("Config/DefaultEngine.ini").write_text(
        "[CoreRedirects]\n"
        '+StructRedirects=(OldName="ItemRow",NewName="/Script/Shop.Ware")\n'
        '+PropertyRedirects=(OldName="Ware.Price",NewName="Cost")\n'
        '+EnumRedirects=(OldName="ERarity",ValueChanges=(("Rare","Scarce")))\n'
    )
    assert "DefaultEngine.ini" in run("migrate Content").stderr
    table = so.read_package("Content/DT_Items.uasset").export()
    assert table["RowStruct"] == "/Script/Shop.Ware"
    assert (table.rows["Sword"]["Cost"], table.rows["Sword"]["Rarity"]) == (150, "ERarity::Scarce")
    assert so.read_package("Content/BP_Chest.uasset").export().properties.type_of("Best").count("Ware(/Script/Shop)")


def test_infer_turns_a_usmap_into_declarations_that_serve_as_mappings():
    run("infer Cooked/Game.usmap -o mapped_game.py")
    assert run("get Cooked/DT_Items.uasset --engine 5.6 --usmap mapped_game.py --row Sword Price").stdout == "150\n"
    only = module_from(run("infer Cooked/Game.usmap --only Chest").stdout)
    assert issubclass(only.Chest, only.Actor)
    assert not hasattr(only, "DataTable")


def test_infer_declares_what_packages_hold():
    module = module_from(run("infer Content").stdout)
    assert so.read_package("Content/DT_Items.uasset").export().load(module.ItemRow, row="Sword").price == 150


@needs_corpus
def test_classes_inferred_from_a_real_usmap_read_its_package():
    row = next(row for name, row in PACKAGES.items() if name.endswith("DT_FishConfigs.uasset"))
    file, usmap = ASSETS / row["file"], ASSETS / row["usmap"]
    wanted = so.read_package(file, engine=row["assume_engine"], usmap=usmap).export()
    struct = wanted["RowStruct"].rpartition(".")[2]
    module = module_from(run(f"infer {usmap} --only DataTable --only {struct}").stdout)
    assert so.read_package(file, engine=row["assume_engine"], usmap=module).export().rows == wanted.rows
