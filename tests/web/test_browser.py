"""The main jobs, done in Chromium as a person does them. What is checked is the bytes that are written."""

import datetime
import os
import re
import shutil
import struct
from pathlib import Path
from urllib.parse import urlencode

import pytest
import repak
from playwright.sync_api import expect, sync_playwright

import structops as so
from tests.command import run
from tests.containers.test_verbs import KEY, with_encrypted_index
from tests.samples import CORPORA
from tests.web.editor import running

PROGRAM = os.environ.get("STRUCTOPS_BROWSER") or shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="no browser; put chromium on the PATH, or set STRUCTOPS_BROWSER")
HERO = (CORPORA / "hero.sav").read_bytes()
SAVED = re.compile("^Saved ")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=PROGRAM, args=["--disable-background-networking"]))
        browser.close()


class Person:
    def __init__(self, page, link):
        self.page, self.link = page, link

    def visit(self, file, **more):
        self.page.goto(f"{self.link}#{urlencode({'file': file, **more})}")

    def at(self, path):
        return self.page.locator("[data-path='{}']".format(path.replace("\\", "\\\\")))

    def click(self, *labels):
        """In the dialog that is on top, if one is open."""
        for label in labels:
            self.page.get_by_role("button", name=label, exact=True).last.click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).last

    def start(self, path):
        self.at(path).locator(".shown").click()
        return self.at(path).locator(".control")

    def type(self, path, text):
        self.start(path).locator("input").first.fill(text)
        self.apply(path)

    def apply(self, path):
        self.page.keyboard.press("Enter")
        expect(self.at(path).locator(".control")).to_have_count(0)

    def sees(self, text):
        expect(self.page.get_by_text(text).last).to_be_visible()

    def save(self):
        self.click("Review and save", "Save")
        self.sees(SAVED)
        expect(self.page.locator("dialog[open]")).to_have_count(0)


@pytest.fixture
def user(browser, editor):
    """Nothing may fail in a script, or be fetched from anywhere else."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    person, faults = Person(context.new_page(), editor.link), []
    person.page.on("pageerror", lambda error: faults.append(error))
    person.page.on("console", lambda message: faults.extend([message.text] * (message.type == "error")))
    person.page.on("request", lambda one: one.url.startswith((person.link, "blob:")) or faults.append(one.url))
    yield person
    context.close()
    assert faults == []


def with_gold(gold):
    return HERO.replace(struct.pack("<i", 1250), struct.pack("<i", gold))


def test_find_a_value_change_it_and_save(user, sample):
    file = sample("hero.sav")
    user.page.goto(user.link)
    user.page.get_by_title(sample.folder, exact=True).click()
    user.page.get_by_title("hero.sav").click()
    user.field("Search for").fill("gold")
    user.click("Search")
    user.page.get_by_role("button", name="Player.Gold").click()
    expect(user.at("Player.Gold")).to_have_attribute("aria-selected", "true")

    control = user.start("Player.Gold")
    user.field("Gold").fill("99999999999")
    user.page.keyboard.press("Enter")
    expect(control.get_by_role("alert")).to_contain_text("is out of range")
    expect(user.field("Gold")).to_have_value("99999999999")
    user.type("Player.Health", "1")
    expect(user.field("Gold")).to_have_value("99999999999")
    user.type("Player.Health", "87.5")
    user.field("Gold").fill("9999")
    user.apply("Player.Gold")

    user.click("Copy command")
    user.sees("Copied the command")
    assert user.page.evaluate("navigator.clipboard.readText()").endswith("hero.sav Player.Gold=9999")
    user.click("Review and save")
    expect(user.page.locator(".changes tbody td")).to_have_text(["Changed", "Player.Gold", "1250", "9999"])
    assert Path(file).read_bytes() == HERO
    user.click("Save")
    user.sees("The old file is kept as")
    assert (Path(file).read_bytes(), Path(f"{file}.bak").read_bytes()) == (with_gold(9999), HERO)

    user.click("Restore…", "Show differences")
    user.sees("1 difference")
    user.click("Restore")
    expect(user.at("Player.Gold")).to_contain_text("1250")
    assert (Path(file).read_bytes(), Path(f"{file}.bak2").read_bytes()) == (HERO, with_gold(9999))


def test_each_type_has_its_control(user, sample):
    save = so.read_save(file := sample("hero.sav"))
    save.update(Tint=so.Color(1, 2, 3, 4), Id=so.Guid("1" * 32), Hard=False, Notes="a\r\nb", Raw=b"\1\2")
    save.add("Was", "EDifficulty::Easy", save.type_of("Difficulty"))
    save.write(file)
    user.visit(file, path="Player.Name")
    user.type("Player.Name", '"12"')
    user.start("Player.Location").get_by_label("Z").fill("-.5")
    user.apply("Player.Location")
    user.start("Difficulty").get_by_role("combobox").select_option(label="Easy")
    user.apply("Difficulty")
    user.start("Tint").get_by_label("Colour").fill("#ff8000")
    user.apply("Tint")
    user.type("SavedAt", "2026-02-03T04:05")
    user.type("Id", "00000000-0000-0000-0000-0000000000ab")
    for path, text in (("Notes", '"a\\r\\nc"'), ("Raw", "ca fe 00")):
        user.start(path).locator("textarea").fill(text)
        user.apply(path)
    user.field("Hard").check()
    user.sees("9 unsaved edits")
    user.save()

    save["Player"].update(Name='"12"', Location=(120.5, -40, -0.5))
    save.update(Difficulty="Easy", Tint=so.Color(255, 128, 0, 4), SavedAt=datetime.datetime(2026, 2, 3, 4, 5))
    save.update(Id=so.Guid("0" * 30 + "AB"), Hard=True, Notes="a\r\nc", Raw=b"\xca\xfe\0")
    assert Path(file).read_bytes() == save.to_bytes()


def test_the_keyboard_alone_will_do(user, sample):
    user.visit(file := sample("hero.sav"), path="Player.Items[0]")
    press = user.page.keyboard.press
    for keys, focused in [
        ([], "Player.Items[0]"),
        (["Control+d"], "Player.Items[1]"),
        (["ArrowDown", "Delete"], "Player.Items[1]"),
        (["Control+z"], "Player.Items[2]"),
        (["Control+y"], "Player.Items"),
        (["Home", "ArrowDown", "ArrowDown"], "Player.Gold"),
    ]:
        list(map(press, keys))
        expect(user.at(focused)).to_be_focused()
    press("Enter")
    expect(user.field("Gold")).to_be_focused()
    user.page.keyboard.type("5")
    user.apply("Player.Gold")
    expect(user.at("Player.Gold")).to_be_focused()
    press("Insert")
    expect(user.field("Name")).to_be_focused()
    list(map(press, [*"Luck", "Tab", *"Float", "Tab", *"0.5", "Enter"]))
    expect(user.at("Player.Luck")).to_be_focused()
    press("Control+s")
    user.page.get_by_role("button", name="Save", exact=True).press("Enter")
    user.sees(SAVED)

    expected = so.read_save(with_gold(5))
    expected["Player"]["Items"][1] = expected["Player"]["Items"][0].copy()
    expected["Player"].add("Luck", 0.5, "FloatProperty")
    assert Path(file).read_bytes() == expected.to_bytes()


def test_edits_outlive_a_reload_and_the_games_own_save(user, sample):
    user.visit(file := sample("hero.sav"), path="Player.Gold")
    user.type("Player.Gold", "7")
    warnings = []
    user.page.once("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    user.page.reload()
    user.sees("1 unsaved edit")
    assert warnings == ["beforeunload"]

    Path(file).write_bytes(newer := HERO.replace(b"Harbour", b"Harbors"))
    user.click("Review and save", "Save")
    user.sees("1 change of yours can be made in the newer file")
    assert Path(file).read_bytes() == newer
    user.click("Apply to the newer file")
    user.sees("They are not saved yet")
    user.save()
    assert Path(file).read_bytes() == with_gold(7).replace(b"Harbour", b"Harbors")


def test_a_value_that_is_typed_and_left_is_kept(user, sample):
    file, _ = sample("hero.sav"), sample("game-v1.sav")
    user.visit(file, path="Player.Items", view="grid")
    user.at("Player.Items[0].Count").focus()
    user.click("Remove")
    expect(user.at("Player.Items[0].Id")).to_have_text("Potion")
    user.start("Player.Items[0].Count").locator("input").fill("333")
    user.page.get_by_title("game-v1.sav").click()
    user.sees("Credits")
    user.page.get_by_title("hero.sav").click()
    user.sees("2 unsaved edits")
    user.save()
    expected = so.read_save(HERO)
    expected["Player"]["Items"] = [{"Id": "Potion", "Count": 333}]
    assert Path(file).read_bytes() == expected.to_bytes()


def test_a_table_in_a_games_containers_becomes_a_mod(user, sample):
    paks = f"{sample('Game')}/Content/Paks"
    user.visit(f"{paks}::Game/Config/DefaultGame.ini")
    user.click("containers")
    user.field("Filter files by name").fill("dt_")
    user.page.get_by_title("Game/Content/Data/DT_Items.uasset").click()
    user.sees("RowStruct")
    user.page.get_by_role("tab", name="Grid").click()
    user.page.get_by_title("Sort by Price").click()
    expect(user.page.locator(".grid tbody td:nth-child(2)")).to_have_text(["Potion", "Sword"])
    user.type('$exports.DT_Items.$rows["Sword"].Price', "999")
    user.field("Filter rows").fill("999")
    user.page.keyboard.press("Enter")
    user.sees("1 of 2 rows")
    with user.page.expect_download() as download:
        user.click("Export CSV")
    assert Path(download.value.path()).read_text().splitlines() == [
        "(key),Title,Price,Weight,Rarity",
        "Sword,Long sword,999,3.5,ERarity::Rare",
    ]
    user.click("Review and save", "Save as mod…", "Save")
    user.sees(SAVED)

    shutil.move(f"{paks}/~mods", f"{sample.folder}/ours")
    run(f"set {paks}::Game/Content/Data/DT_Items.uasset '$rows.Sword.Price=999' --mod {sample.folder}/MyMod_P")
    for name in ("MyMod_P.pak", "MyMod_P.utoc", "MyMod_P.ucas"):
        assert Path(sample.folder, "ours", name).read_bytes() == Path(sample.folder, name).read_bytes()


def test_it_asks_for_the_key_the_engine_and_the_mappings(user, tmp_path):
    with repak.PakBuilder().writer(str(tmp_path / "x"), version=repak.Version.V5, mount_point="../../../") as writer:
        for name in ("DT_Items.uasset", "DT_Items.uexp"):
            writer.write_file(name, (CORPORA / "Cooked" / name).read_bytes())
    (tmp_path / "Game.pak").write_bytes(with_encrypted_index((tmp_path / "x").read_bytes()))
    shutil.copytree(CORPORA / "Cooked", tmp_path / "Cooked")
    with running(tmp_path) as editor:
        user.link = editor.link
        user.page.goto(editor.link)
        user.page.get_by_title("Game.pak").click()
        user.field("AES key").fill(f"0x{KEY.hex()}")
        user.click("Open")
        user.page.get_by_title("DT_Items.uasset").click()
        user.field("Mappings").set_input_files(CORPORA / "Cooked" / "Game.usmap")
        user.click("Open")
        expect(user.at("$exports.DT_Items.$rows")).to_contain_text("2 entries")
        user.visit("Cooked/DT_Items.uasset", path="$rows.Sword.Price")
        user.field("Engine version").fill("5.6")
        user.click("Open")
        user.field("Or mappings that you have chosen before").select_option("Game.usmap")
        user.click("Open")
        expect(user.at('$exports.DT_Items.$rows["Sword"].Price')).to_contain_text("150")


def test_an_id_is_replaced_in_a_whole_world(user, sample):
    world, old, new = sample("palworld"), "0" * 31 + "1", "ABCD1234" + "0" * 24
    expected = shutil.copytree(world, f"{world}-expected")
    run(f"replace {expected} --guid {old} {new} --rename-files")
    user.visit(f"{world}/Level.sav")
    user.click("Replace…")
    user.field("Old").fill(old)
    user.field("New").fill(new)
    user.field("Where").select_option("folder")
    user.click("Preview")
    user.sees("Would replace 14 in 2 files.")
    assert Path(world, "Level.sav").read_bytes() == (CORPORA / "palworld" / "Level.sav").read_bytes()
    user.click("Replace")
    user.sees("Replaced 14 in 2 files.")
    ours, theirs = ({one.name: one.read_bytes() for one in Path(top).rglob("*.sav*")} for top in (world, expected))
    assert ours == theirs


def test_a_file_that_will_not_open_is_salvaged(user, sample):
    Path(file := sample("hero.sav")).write_bytes(HERO[:-60])
    user.visit(file)
    user.sees("hero.sav has not opened")
    user.click("Salvage…", "Show what is lost")
    user.sees("SavedAt")
    user.click("Write the new file")
    user.sees("Wrote ")
    user.click("Close")
    expect(user.at("Player")).to_be_visible()
    assert Path(file).with_name("hero.salvaged.sav").read_bytes() == so.salvage(HERO[:-60]).save.to_bytes()


def test_looking_at_bytes_sizes_and_another_file(user, sample):
    user.visit(sample("oddities-5.6.sav"), path="Packed")
    user.sees("Not decoded: PackedColor is not stored as tagged properties")
    data = so.read_save(CORPORA / "oddities-5.6.sav")["Packed"].data
    expect(user.page.locator(".hex")).to_contain_text(data.hex(" "))
    user.visit(sample("hero.sav"), view="sizes")
    user.page.get_by_role("button", name=re.compile("^Player: ")).click()
    expect(user.page.get_by_role("button", name=re.compile("^Items: "))).to_be_visible()
    user.click("Compare…")
    user.field("Or a file from anywhere").set_input_files({"name": "a.sav", "mimeType": "", "buffer": with_gold(3)})
    user.click("Compare")
    expect(user.page.locator(".changes tbody td")).to_have_text(["Changed", "Player.Gold", "3", "1250"])


def test_a_files_text_is_only_text(user, sample):
    markup = "<img src=x onerror=alert(1)>"
    save = so.read_save(file := sample("hero.sav"))
    save["BestTimes"][markup] = 1
    save[markup] = save["Player"]["Name"] = markup
    save.write(file)
    for view, path in (("values", "Player.Name"), ("grid", "BestTimes"), ("sizes", "")):
        user.visit(file, view=view, path=path)
        expect(user.page.get_by_role("tab", selected=True)).to_have_text(view.title())
        expect(user.page.locator("#view").get_by_text(markup).first).to_be_attached()
        expect(user.page.locator("main img")).to_have_count(0)
