import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

import structops as so
from structops.cli.folders.running import Run
from structops.documents.base import OpenOptions
from structops.tools.folders import Listing
from tests.gvas import fstr, i32
from tests.samples import CORPORA
from tests.tools.query.camp import blob, call, camp, item, lines, ue, written

COOKED = CORPORA / "Cooked"


@pytest.fixture
def world():
    written(camp(health=1), "w/a.sav")
    written(camp()[:-60], "w/b.sav")
    written(camp(health=3), "w/players/c.dat")
    written(ue.save(ue.int("Other", 1)), "w/players/d.sav")
    for name in ("w/a.sav.bak", "w/.git/e.sav"):
        written(camp(health=7), name)
    written(b"\x89PNG\r\n\x1a\n\0", "w/icon.png")


def test_select_goes_on_past_a_bad_file_and_says_what_it_left_out(world):
    result = call("select", "w", "Health", "--csv", status=1)
    assert result.stdout.replace(os.sep, "/") == "file,value\nw/a.sav,1\nw/players/c.dat,3\n"
    error, *notes = result.stderr.replace(os.sep, "/").splitlines()
    assert error.startswith("Error: w/b.sav: ")
    assert notes == [
        "Note: 1 of 3 files had no match",
        "Note: 1 file of another kind was not read: w/icon.png",
        "Note: 2 backups, links or hidden folders were not read, such as w/.git",
        "Note: read 3 files; 1 could not be read",
    ]
    os.remove("w/b.sav")
    call("select", "w", "Health")
    assert 'no file has "Helth"' in call("select", "w", "Helth", status=1).stderr


def test_find_verify_and_info(world):
    assert lines("find", "w", "other", status=1) == ["w/players/d.sav: Other = 1"]
    found = json.loads(call("find", "w", "other", "--json", status=1).stdout)
    assert found["matches"] == [{"file": os.path.join("w", "players", "d.sav"), "path": "Other", "value": 1}]
    assert len(found["errors"]) == 1
    for verb in ("verify", "info"):
        reports = map(json.loads, call(verb, "w", "--json", status=1).stdout.splitlines())
        assert [(Path(one["file"]).name, "error" in one) for one in reports] == [
            ("a.sav", False),
            ("b.sav", True),
            ("c.dat", False),
            ("d.sav", False),
        ]
    assert "3 of 4 files passed" in call("verify", "w", status=1).stderr
    assert "nothing in 2 files matches" in call("find", "w/players", "zebra", status=1).stderr
    assert call("find", "w/a.sav", "zebra", status=1).stderr.startswith("Note: nothing matches (")


def test_an_empty_folder_is_no_success():
    os.mkdir("empty")
    for words in (["verify"], ["info"], ["find"], ["refs", "Box"]):
        assert "there is no file to read" in call(*words, "empty", status=1).stderr


def test_a_warning_names_its_file(world):
    os.remove("w/b.sav")
    for words in (["find", "w", "other"], ["replace", "w", "--name", "Rock", "Stone", "--dry-run"]):
        assert os.path.join("w", "players", "d.sav") in call(*words, "--hint", "Pals.key.Owner=Guid").stderr


def test_processes_that_start_afresh_have_every_option(world):
    """As on Windows. Neither a construct nor a limit would reach them by itself."""
    written(ue.save(blob("Crate", i32(7))), "w/crate.sav")
    written(camp(items=[item("Rock")] * 99), "w/large.sav")
    Path("layouts.py").write_text("import construct\nCrate = construct.Struct('Id' / construct.Int32sl)\n")
    start = "import multiprocessing as m; m.set_start_method('spawn'); from structops.__main__ import run; run()"
    words = ["select", "w", "Crate.Id", "--csv", "--hint", "Crate=layouts.py:Crate", "--limit", "file_size=4K", "-j2"]
    environment = os.environ | {"PYTHONPATH": str(Path(so.__file__).parent.parent)}
    done = subprocess.run(
        [sys.executable, "-c", start, *words], capture_output=True, text=True, env=environment, check=False
    )
    assert done.stdout.replace(os.sep, "/") == "file,value\nw/crate.sav,7\n", done.stderr
    assert "read 4 files; 2 could not be read" in done.stderr


def dying(file, options):
    return os._exit(1) if file.below == "b.sav" else file.below


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_that_dies_costs_only_its_own_file(world):
    with click.Context(click.Command("test")):
        run = Run(Listing(["w"]), OpenOptions(), jobs=2)
        assert [name for _, name in run.results(dying)] == ["a.sav", "icon.png", "players/c.dat", "players/d.sav"]
    assert run.errors == [f"{os.path.join('w', 'b.sav')}: the process that was reading it has died"]


def packed(target, **files):
    for name, data in files.items():
        written(data, f"loose/{target}/Game/Content/{name.replace('_dot_', '.')}")
    Path(target).parent.mkdir(exist_ok=True)
    call("pack", f"loose/{target}", "-o", target)


def test_containers_are_folders_too():
    table, chest = ((CORPORA / "Content" / name).read_bytes() for name in ("DT_Items.uasset", "BP_Chest.uasset"))
    for folder in ("Old", "New"):
        packed(f"{folder}/Game.pak", DT_Items_dot_uasset=table, BP_Chest_dot_uasset=chest, Theme_dot_wem=b"la")
    package = so.read_package(table)
    package.set_at("$rows.Sword.Price", 1)
    packed("New/Game_P.pak", DT_Items_dot_uasset=package.to_files()[0], Theme_dot_wem=b"do", New_dot_wem=b"")
    name = "Game/Content/DT_Items.uasset"
    assert lines("select", "New", "$rows.Sword", "Price", "--csv") == ["file,Price", f"New::{name},1"]
    assert lines("find", "New/Game.pak::*/DT_*", "price", "--value", "150")[0].startswith(f"New/Game.pak::{name}: ")
    assert lines("refs", "Box", "New")[0] == "New::Game/Content/BP_Chest.uasset: (imports) -> /Game/Meshes/Box.Box"
    assert lines("diff", "Old", "New", status=1) == [
        f"~ {name}",
        '    ~ $exports["DT_Items"].$rows["Sword"].Price: 150 -> 1',
        "+ Game/Content/New.wem",
        "~ Game/Content/Theme.wem: the bytes differ",
    ]
    assert lines("diff", "Old", "loose/Old/Game.pak") == []
    assert len(lines("verify", "New::*")) == 2
    written(b"not a pak", "New/Broken.pak")
    assert "not mounted" in call("refs", "Box", "New", status=1).stderr


def test_diff_of_folders(world):
    shutil.copytree("w", "v")
    assert lines("diff", "w", "v") == []
    written(camp(health=2), "v/a.sav")
    os.remove("v/players/d.sav")
    for folder in "wv":
        shutil.copytree(COOKED, f"{folder}/cooked")
        written(folder.encode(), f"{folder}/cooked/DT_Items.ubulk")
    changes = json.loads(call("diff", "w", "v", "--json", status=1).stdout)["files"]
    expected = [("a.sav", "change"), ("cooked/DT_Items.ubulk", "change"), ("players/d.sav", "remove")]
    assert [(one["file"], one["op"]) for one in changes] == expected
    assert changes[0]["patch"]["changes"][0]["new"] == 2
    written(camp(), "v/b.sav")
    assert len(lines("diff", "w", "v", "--summary", status=2)) == 3
    call("diff", "w", "v/a.sav", status=2)


@pytest.mark.parametrize("asset", ["/Game/Items/Axe", "/game/items/axe.axe", "Blueprint'/Game/Items/Axe.Axe_C'", "Axe"])
def test_refs_finds_whole_paths_only(asset):
    texts = ["/Game/Items/Axe.Axe_C", "/Game/Items/Axe_2.Axe_2", "/Game/Items/Axe/Blade", "/Game/Items/PickAxe", "Axe"]
    raw = (
        b"\7"
        + fstr("/Game/Items/Axe.Axe")
        + fstr("/Game/Items/Axes")
        + i32(-16)
        + "/Game/Items/Axe".encode("utf-16-le")
    )
    written(ue.save(ue.array("Kit", "StrProperty", *map(fstr, texts)), blob("Raw", raw)), "w/a.sav")
    assert lines("refs", asset, "w") == [
        "w/a.sav: Kit[0] -> /Game/Items/Axe.Axe_C",
        "w/a.sav: Raw -> /Game/Items/Axe.Axe in undecoded bytes at offset 5",
        "w/a.sav: Raw -> /Game/Items/Axe in undecoded bytes at offset 50",
    ]


def test_refs_takes_an_assets_file_and_leaves_that_out():
    shutil.copytree(CORPORA / "Content", "P/Content")
    name = so.read_package("P/Content/BP_Chest.uasset").name
    assert "nothing in 3 files refers" in call("refs", name, "P", status=1).stderr
    written(ue.save(ue.str("Class", f"{name}.BP_Chest_C"), ue.str("Moved", "/Game/BP_Chest")), "P/a.sav")
    found = json.loads(call("refs", "P/Content/BP_Chest.uasset", "P", "--json").stdout)["references"]
    assert [one["path"] for one in found] == ["Class", "Moved"]
    call("refs", "Game/Axe", "P", status=2)
