import os
import shlex
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from click.testing import CliRunner

import structops as so
from structops.cli import edit as editor, main
from structops.tools.edit import edit
from tests.command import invoke
from tests.gvas import UE56, UE427, i32, narrow, pack, tagged, wide
from tests.samples import CORPORA, hero, oddities


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.sav").write_bytes(hero())


@pytest.fixture
def run(monkeypatch):
    """Runs `edit` with an editor that makes one replacement each time that it is opened."""

    def run(arguments, *changes, status=0, meanwhile=lambda: None, stdin=None):
        waiting = list(changes)

        def type_in(command, draft):
            old, new = waiting.pop(0)
            text = draft.read_text(encoding="utf-8")
            assert old in text
            draft.write_text(text.replace(old, new, 1), encoding="utf-8")
            meanwhile()

        monkeypatch.setattr(editor, "_run", type_in)
        result = invoke(f"edit {arguments}", stdin)
        assert (result.exit_code, waiting) == (status, []), result.output
        return result.output

    return run


def files():
    return sorted(os.listdir())


def rich():
    return hero().replace(i32(1250), i32(9999))


@pytest.mark.parametrize("path", ["", "Player", "Player.Gold"])
def test_only_the_edited_bytes_change(run, path):
    run(f"a.sav {path}", ("1250", "9999"))
    assert (Path("a.sav").read_bytes(), Path("a.sav.bak").read_bytes()) == (rich(), hero())
    assert files() == ["a.sav", "a.sav.bak"]


def test_nothing_is_written_if_only_the_layout_changes(run):
    assert "nothing was changed" in run("a.sav Player", ("  ", "\t"))
    assert files() == ["a.sav"]


@pytest.mark.parametrize("ue", [UE427, UE56], ids=str)
def test_odd_spellings_beside_the_edit_are_kept(run, ue):
    def file(gold):
        texts = ue.array("Texts", "StrProperty", wide("ascii"), narrow(b""), narrow(b"caf\xe9"))
        nan = ue.prop("Nan", "FloatProperty", pack("I", 0x7F800001))
        odd = [texts, nan, ue.int("Twice", 1), ue.int("Twice", 2), ue.int("Slots", 9, slot=4)]
        return ue.save(ue.struct("Odd", "Odd", *odd, ue.prop("Own", "OwnProperty", b"own"), ue.int("Gold", gold)))

    Path("a.sav").write_bytes(file(1250))
    run("a.sav Odd", ("1250", "9999"))
    assert Path("a.sav").read_bytes() == file(9999)


@pytest.mark.parametrize("pack_it", [bytes, zlib.compress])
@pytest.mark.parametrize("path", ["Raw", "Raw.Pal"])
def test_inside_an_array_of_bytes(run, pack_it, path):
    def file(name):
        inside = pack_it(tagged(UE427.struct("Pal", "Pal", UE427.str("Name", name))) + b"tail")
        return UE427.save(UE427.array("Raw", "ByteProperty", *(bytes([byte]) for byte in inside)))

    Path("a.sav").write_bytes(file("Bo"))
    run(f"a.sav {path}", ("Bo", "Birgitta"))
    assert Path("a.sav").read_bytes() == file("Birgitta")


def test_a_static_array(run):
    Path("a.sav").write_bytes(oddities(UE427))
    run("a.sav Slots", ('"[4]": 9', '"[2]": 5'))
    assert dict(so.read_save("a.sav")["Slots"]) == {0: 7, 2: 5}


@pytest.mark.parametrize("where", ["", "--export 0", "$rows", "--row Sword"])
def test_a_package(run, where):
    Path("a.uasset").write_bytes((CORPORA / "Content" / "DT_Items.uasset").read_bytes())
    package = so.read_package("a.uasset")
    name, old = next(pair for pair in package.get_at("$rows.Sword").items() if type(pair[1]) is int)
    run(f"a.uasset {where}", (f'"{name}": {old}', f'"{name}": 4242'))
    package.set_at(f"$rows.Sword.{name}", 4242)
    assert Path("a.uasset").read_bytes() == package.to_files().uasset


@pytest.mark.parametrize("where", ["", "Game", "Game.Gold"])
def test_an_ini_file(run, where):
    Path("a.ini").write_bytes(b"; kept\r\n[Game]\r\nGold=1250\r\nName = Bo\r\n")
    run(f"a.ini {where}", ("1250", "9999"))
    assert Path("a.ini").read_bytes() == b"; kept\r\n[Game]\r\nGold=9999\r\nName = Bo\r\n"


@pytest.mark.parametrize(
    ("path", "typed", "told"),
    [
        ("Player", "12 50", "not valid JSON at line 3, column 14"),
        ("Player", "3000000000", "line 3: Player.Gold: 3000000000 is out of range"),
        ("", '"lots"', "line 7: Player.Gold: IntProperty needs"),
    ],
)
def test_text_that_is_refused_is_kept_to_resume_from(run, path, typed, told):
    output = run(f"a.sav {path}", ("1250", typed), status=1)
    [draft] = Path().glob("*.json")
    assert told in output
    assert " ".join(f"structops edit a.sav {path} --resume {draft}".split()) in output
    assert Path("a.sav").read_bytes() == hero()
    run(f"a.sav {path} --resume {draft}", (typed, "9999"))
    assert (Path("a.sav").read_bytes(), files()) == (rich(), ["a.sav", "a.sav.bak"])


def test_text_goes_back_only_where_it_came_from(run):
    run("a.sav Player.Items[0]", ("Sword", 'Sword"'), status=1)
    [draft] = Path().glob("*.json")
    assert "another value" in run(f"a.sav Player.Items[1] --resume {draft}", status=2)
    assert draft.exists()


def test_on_a_terminal_it_offers_to_open_the_text_again(run, monkeypatch):
    monkeypatch.setattr(editor, "_is_terminal", lambda: True)
    assert "Open it again?" in run("a.sav Player", ("1250", "oops"), ("oops", "9999"), stdin="y\n")
    assert Path("a.sav").read_bytes() == rich()
    assert "--resume" in run("a.sav Player", ("9999", "oops"), stdin="n\n", status=1)


def test_a_file_that_changes_meanwhile_is_not_written_over(run):
    newer = hero().replace(i32(312), i32(300))
    output = run("a.sav Player", ("1250", "9999"), status=1, meanwhile=lambda: Path("a.sav").write_bytes(newer))
    [draft] = Path().glob("*.json")
    assert "has changed since" in output
    run(f"a.sav Player --resume {draft}", ("", ""), status=1)
    assert Path("a.sav").read_bytes() == newer
    run(f"a.sav Player --resume {draft} --force", ("", ""))
    assert Path("a.sav").read_bytes() == newer.replace(i32(1250), i32(9999))


@pytest.mark.parametrize("status", [0, 3])
def test_a_real_editor_with_arguments(status):
    script = f"import sys; open(sys.argv[2], 'w').write(sys.argv[1]); sys.exit({status})"
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    environment = {"VISUAL": join([sys.executable, "-S", "-c", script, "9999"]), "EDITOR": "not-this-one"}
    result = CliRunner().invoke(main, ["edit", "a.sav", "Player.Gold"], env=environment)
    assert (result.exit_code, Path("a.sav").read_bytes()) == ((1, hero()) if status else (0, rich()))
    assert [draft.read_text() for draft in Path().glob("*.json")] == ["9999"] * bool(status)


def test_an_editor_that_is_missing():
    result = CliRunner().invoke(main, ["edit", "a.sav"], env={"VISUAL": "", "EDITOR": "./no-such-editor -w"})
    assert (result.exit_code, "did not start" in result.output, files()) == (1, True, ["a.sav"])


def test_the_with_block():
    with edit("a.sav") as save:
        save["Player"]["Gold"] = 1250
    assert files() == ["a.sav"]
    with edit("a.sav", backup=False) as save:
        save["Player"]["Gold"] = 9999
    assert (files(), Path("a.sav").read_bytes()) == (["a.sav"], rich())


@pytest.mark.parametrize(
    ("then", "error"), [(lambda: 1 / 0, ZeroDivisionError), (lambda: Path("a.sav").write_bytes(rich()), so.EncodeError)]
)
def test_the_with_block_writes_nothing_after_an_error_or_another_write(then, error):
    def change():
        with edit("a.sav") as save:
            save["Player"]["Gold"] = 1
            then()

    with pytest.raises(error):
        change()
    assert so.read_save("a.sav")["Player"]["Gold"] != 1
