"""The page's calls, without a browser."""

import base64
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import structops as so
from structops.documents.base import OpenOptions
from structops.documents.opening import open_document
from structops.tools.tree import Tree
from structops.web import command, rows
from tests.command import run
from tests.samples import CORPORA
from tests.web.editor import Refused, running

INI, RULES = "text/DefaultGame.ini", '["/Script/Game.Rules"]'
ROWS = "$exports.DT_Items.$rows"
CHARACTER = "worldSaveData.CharacterSaveParameterMap[#0].value.RawData.SaveParameter"


def upload(path):
    return {"name": Path(path).name, "data": base64.b64encode(Path(path).read_bytes()).decode()}


@pytest.mark.skipif(sys.platform == "win32", reason="the command is for another shell")
@pytest.mark.parametrize(
    ("name", "op", "given", "expected"),
    [
        ("hero.sav", "set", {"path": "Player.Name", "text": '"12"'}, "~ Player.Name"),
        ("hero.sav", "set", {"path": "Player.Name", "text": "\"$(x) 'a' \\u001b\""}, "~ Player.Name"),
        ("hero.sav", "set", {"path": "BestTimes[#0].key", "text": "Cave"}, '- BestTimes["Old Mine"]'),
        ("hero.sav", "add", {"path": "Player.Items", "step": 2}, "+ Player.Items[2] = {}"),
        ("hero.sav", "add", {"path": "Player.Items", "step": 1, "like": "Player.Items[0]"}, "+ Player.Items["),
        ("hero.sav", "add", {"path": "BestTimes", "step": "A b", "like": "BestTimes.Harbour"}, '+ BestTimes["A b"]'),
        ("hero.sav", "add", {"path": "Player", "step": "Luck", "type": "Float", "text": "2"}, "+ Player.Luck = 2.0"),
        ("hero.sav", "add", {"path": "Player", "step": "Home", "like": "Player.Location"}, '+ Player.Home = {"X"'),
        ("hero.sav", "remove", {"path": 'BestTimes["Old Mine"]'}, '- BestTimes["Old Mine"]'),
        ("hero.sav", "replace", {"sort": "name", "old": "sword", "new": "Axe"}, "~ Player.Items[0].Id"),
        ("oddities-5.6.sav", "add", {"path": "", "step": "Slots[2]", "text": "3"}, "+ Slots[2] = 3"),
        ("oddities-5.6.sav", "set", {"path": "Big", "text": "18446744073709551614"}, "~ Big"),
        ("palworld/Level.sav", "set", {"path": f"{CHARACTER}.NickName", "text": "Bo"}, f"~ {CHARACTER}.NickName"),
        ("Content/DT_Items.uasset", "add", {"path": ROWS, "step": "Axe", "like": f"{ROWS}.Sword"}, "+ $exports"),
        (INI, "set", {"path": f"{RULES}.Rates.ExpRate", "text": "2.5"}, f"~ {RULES}.Rates.ExpRate"),
        (INI, "add", {"path": f"{RULES}.Waves", "step": 1, "like": f"{RULES}.Waves[0]"}, f"+ {RULES}.Waves["),
    ],
)
def test_the_command_that_is_offered_writes_the_same_bytes(editor, sample, name, op, given, expected):
    file = sample(name)
    line = editor.edit(file, op, **given)["command"]
    editor.change("save", file)
    assert run(f"diff {file}.bak {file}", 1).stdout.startswith(expected)
    saved = Path(file).read_bytes()
    shutil.copyfile(CORPORA / name, file)
    run(shlex.join(shlex.split(line)[1:]))
    assert Path(file).read_bytes() == saved


def test_on_windows_a_files_text_cannot_become_a_command(monkeypatch):
    monkeypatch.setattr(command, "os", type("os", (), {"name": "nt"}))
    word = command.assignment('Map["a&calc"]', '"50% | x"')
    line = r'structops set "C:\a&b\\" "Map[\"a\u0026calc\"]=\"50\u0025 \u007c x\""'
    assert command.command_line(["set", "C:\\a&b\\", word]) == line
    assert command.command_line(["replace", "--string", '"&calc', "x"]) == ""


@pytest.mark.parametrize(
    "name",
    ["oddities-5.6.sav", "oddities-4.27.sav", "palworld/Level.sav", "Content/BP_Chest.uasset", INI, "match.replay"],
)
def test_every_row_has_a_link_that_leads_to_it(name):
    tree, opened = Tree(open_document(CORPORA / name, OpenOptions())), {}
    while closed := [
        one["path"] for one in rows.rows(tree, opened, set()) if one["opens"] and one["path"] not in opened
    ]:
        opened |= dict.fromkeys(closed, 0)
    paths = [one["path"] for one in rows.rows(tree, opened, set()) if "\0overridden" not in one["path"]]
    assert len(paths) > 10
    assert [rows.place(tree, path, 0)["path"] for path in paths] == paths


def test_a_long_array_comes_a_page_at_a_time(editor, sample):
    save = so.read_save(file := sample("hero.sav"))
    save.add("Many", list(range(250)))
    save.write(file)
    assert editor("place", file=file, path="Many[-1]")["crumbs"][-1]["position"] == 249
    pager, *page = (one for one in editor("tree", file=file, opened={"Many": 249}) if one["depth"] == 2)
    assert (pager["start"], pager["count"], [one["text"] for one in page]) == (200, 250, [*map(str, range(200, 250))])


def test_a_refused_edit_changes_nothing(editor, sample):
    editor.edit(file := sample("hero.sav"), "set", path="Player.Gold", text="1")
    with pytest.raises(Refused, match="two entries would have the key"):
        editor.edit(file, "set", path="BestTimes[#0].key", text="harbour")
    assert [one["label"] for one in editor("changes", file=file)["changes"]] == ["Player.Gold"]


def test_undoing_everything_gives_the_files_own_bytes(editor, sample):
    editor.edit(file := sample("wrapped.sav"), "remove", path="Player.Items[0]")
    editor.edit(file, "set", path="Player.Items[0].Count", text="9")
    states = [editor.change("undo", file, redo=redo)["edits"] for redo in (False, False, False, True, False)]
    assert states == [1, 0, 0, 1, 0]
    editor.change("save_as", file, name=f"{file}.copy")
    assert Path(f"{file}.copy").read_bytes() == Path(file).read_bytes()


def test_an_edit_from_a_tab_that_is_behind_is_refused(editor, sample):
    behind = editor("open", name=(file := sample("hero.sav")))["revision"]
    editor.edit(file, "remove", path="Player.Items[0]")
    with pytest.raises(Refused, match="another tab"):
        editor("edit", file=file, revision=behind, edit={"op": "remove", "path": "Player.Items[0]"})


def test_saving_elsewhere_replaces_nothing_unasked(editor, sample):
    file, other, ini = sample("hero.sav"), sample("wrapped.sav"), sample(INI)
    with pytest.raises(Refused, match="is there already"):
        editor.change("save_as", file, name=other)
    with pytest.raises(Refused, match="is not replaced by a save"):
        editor.change("save_as", file, name=ini, overwrite=True)
    assert editor.change("save_as", file, name=other, overwrite=True)["backups"] == [f"{other}.bak"]


def test_a_package_is_restored_with_its_uexp(sample):
    cooked = Path(sample("Cooked"))
    with running(cooked, "--engine", "5.6") as editor:
        editor("set_options", name="DT_Items.uasset", usmap=upload(cooked / "Game.usmap"))
        assert editor("control", file="DT_Items.uasset", path="$rows.Sword.Rarity")["entries"][:2] == [
            "ERarity::Common",
            "ERarity::Rare",
        ]
        with pytest.raises(Refused, match="has no entry"):
            editor.edit("DT_Items.uasset", "set", path="$rows.Sword.Rarity", text="Shiny")
        assert "--engine 5.6" in editor.edit("DT_Items.uasset", "remove", path="$rows.Sword")["command"]
        editor.change("save", "DT_Items.uasset")
        pair = [upload(CORPORA / "Cooked" / f"DT_Items.{suffix}") for suffix in ("uexp", "uasset")]
        assert editor("compare", file="DT_Items.uasset", other=pair)["count"] == 1
        kept = editor("restore", name="DT_Items.uasset", backup="DT_Items.uasset.bak")
    assert sorted(kept) == ["DT_Items.uasset.bak2", "DT_Items.uexp.bak2"]
    for name in ("DT_Items.uasset", "DT_Items.uexp"):
        assert (cooked / name).read_bytes() == (CORPORA / "Cooked" / name).read_bytes()


def test_a_mods_earlier_edits_are_not_overwritten(editor, sample):
    game = sample("Game")
    file, mod = f"{game}/Content/Paks::Game/Content/Data/DT_Items.uasset", f"{game}/Mine_P"
    run(f"set {file} '$rows.Sword.Price=1' --mod {mod}")
    editor.edit(file, "set", path="$rows.Potion.Price", text="2")
    with pytest.raises(Refused, match="has another version") as refused:
        editor.change("save_as_mod", file, name=mod)
    assert refused.value.needs == "reapply"
    editor.change("preview_reapply", file)
    editor.change("reapply", file)
    editor.change("save_as_mod", file, name=mod)
    prices = run(f"get {game}::Game/Content/Data/DT_Items.uasset '$rows[*].Price'").stdout
    assert prices.split() == ["1", "2"]

    editor.edit(file, "set", path="$rows.Potion.Price", text="3")
    editor.change("save_as_mod", file, name=f"{game}/Second_P")
    prices = run(f"get {game}::Game/Content/Data/DT_Items.uasset '$rows[*].Price'").stdout
    assert prices.split() == ["1", "3"]


def test_what_is_reapplied_is_what_was_shown(editor, sample):
    editor.edit(file := sample("hero.sav"), "set", path="Player.Gold", text="1")
    run(f"set {file} Player.Name=Bo")
    assert editor.change("preview_reapply", file)["count"] == 1
    run(f"set {file} --remove Player.Gold")
    editor.change("reapply", file)
    status = editor("open", name=file)
    assert (status["edits"], status["isStale"]) == (1, True)


def test_the_newest_backup_is_first_even_if_its_number_is_not_the_highest(editor, sample):
    file = sample("hero.sav")
    for seconds, ending in enumerate([".bak2", ".bak3", ".bak"]):
        os.utime(shutil.copyfile(file, file + ending), (1e9 + seconds, 1e9 + seconds))
    assert [Path(one["name"]).suffix for one in editor("backups", name=file)] == [".bak", ".bak3", ".bak2"]


def test_a_replay_can_be_read_and_not_changed(editor, sample):
    file = sample("match.replay")
    assert editor("open", name=file)["isReadOnly"]
    assert editor("grid", file=file, path="Movement", view={})["total"] > 0
    with pytest.raises(Refused, match="can be read but not changed"):
        editor.edit(file, "set", path="Header.Title", text="x")


def test_a_folder_is_not_changed_under_unsaved_edits(editor, sample):
    editor.edit(sample("hero.sav"), "set", path="Player.Gold", text="1")
    replace = {"op": "replace", "sort": "string", "old": "Åsa", "new": "Bo"}
    with pytest.raises(Refused, match="has unsaved edits"):
        editor("replace_in_folder", name=sample.folder, edit=replace, rename=False, dry_run=False)


def test_options_hold_for_one_folder(editor, sample):
    cooked, other = sample("Cooked"), shutil.copytree(CORPORA / "Cooked", f"{sample.folder}/Other")
    editor("set_options", name=f"{cooked}/DT_Items.uasset", engine="5.6", usmap=upload(f"{cooked}/Game.usmap"))
    assert editor("open", name=f"{cooked}/DT_Items.uasset")["notes"] == []
    assert editor.answer("open", name=f"{other}/DT_Items.uasset")["needs"] == "engine"


def test_what_the_other_elements_have_can_be_added_by_its_name(editor, sample):
    file = sample("palworld/Level.sav")
    assert ["OwnerPlayerUId", "Guid"] in editor("absent", file=file, path=CHARACTER)
    editor.edit(file, "add", path=CHARACTER, step="OwnerPlayerUId")
    assert [one["new"] for one in editor("changes", file=file)["changes"]] == [f'"{0:032}"']


def test_a_deleted_file_can_be_restored(editor, sample):
    os.rename(file := sample("hero.sav"), f"{file}.bak")
    assert [one["label"] for one in editor("listing", name=sample.folder)["entries"]] == ["hero.sav (only backups)"]
    editor("restore", name=file, backup=f"{file}.bak")
    assert Path(file).read_bytes() == (CORPORA / "hero.sav").read_bytes()
