"""No write loses what another has written, an input, or a file of another type."""

import errno
import os
import shutil
import subprocess
import sys
import tracemalloc
import zlib
from pathlib import Path

import pytest

import structops as so
from archives.io import files
from structops import config
from tests.command import run
from tests.samples import CORPORA, hero

COOKED = "--usmap Game.usmap --engine 5.6"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in (CORPORA / "Cooked").iterdir():
        shutil.copyfile(path, path.name)
    shutil.copyfile(CORPORA / "wrapped.sav", "wrapped.bin")
    Path("a.sav").write_bytes(hero())
    Path("b.sav").write_bytes(hero())
    Path("Game.ini").write_bytes(b"[S]\nA=1\n")
    Path("notes.txt").write_bytes(b"Do not lose this.\n")
    Path("declared.py").write_bytes(b"import structops as so\nclass Save(so.Object):\n    hp: so.Int32 = 0\n")


def on_disk():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def table(path="DT_Items.uasset"):
    return so.read_package(path, engine="5.6", usmap="Game.usmap")


def test_runs_at_the_same_time_keep_every_edit():
    commands = ([sys.executable, "-m", "structops", "set", "a.sav", "--add", f"N{n}:IntProperty={n}"] for n in range(4))
    running = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    assert [process.wait() for process in running] == [0] * 4
    assert [so.read_save("a.sav")[f"N{n}"] for n in range(4)] == [0, 1, 2, 3]
    assert not list(Path().glob(".structops*"))


class Any(so.Object):
    pass


def typed(path):
    obj = so.load_game(Any, path, any_class=True)
    return lambda: so.save_game(obj, path)


@pytest.mark.parametrize(
    ("name", "changed", "read"),
    [
        ("a.sav", "a.sav", lambda path: lambda save=so.read_save(path): save.write(path, backup=True)),  # noqa: B008
        ("a.sav", "a.sav", typed),
        ("Game.ini", "Game.ini", lambda path: lambda ini=config.read_ini(path): ini.write(path)),  # noqa: B008
        ("DT_Items.uasset", "DT_Items.uexp", lambda path: lambda one=table(path): one.write(path)),  # noqa: B008
    ],
    ids=["save", "typed", "ini", "package"],
)
def test_a_file_that_has_changed_is_not_written_over(name, changed, read):
    write = read(name)
    write()
    write()
    status = os.stat(changed)
    Path(changed).write_bytes(Path(changed).read_bytes()[:-1] + b"\x01")
    os.utime(changed, ns=(status.st_atime_ns, status.st_mtime_ns))
    before = on_disk()
    with pytest.raises(so.EncodeError, match=rf"{changed}: the file has changed since it was read"):
        write()
    assert on_disk() == before


@pytest.mark.parametrize(
    ("command", "target"),
    [
        ("set a.sav Player.Gold=1", "a.sav"),
        ("set a.sav Player.Gold=1 -o ./a.sav", "a.sav"),
        ("set Game.ini S.A=2", "Game.ini"),
        (f"set DT_Items.uasset --remove $rows.Sword {COOKED}", "DT_Items.uasset"),
        ("replace a.sav --string Sword Axe --partial", "a.sav"),
        ("migrate a.sav --engine 5.1", "a.sav"),
    ],
)
def test_an_autosave_in_the_middle_of_a_write_is_kept(monkeypatch, command, target):
    fsync, others = os.fsync, on_disk()

    def autosave(descriptor):
        Path(target).write_bytes(b"the game's newer file")
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", autosave)
    assert "changed" in run(f"{command} --no-backup", 1).output
    assert on_disk() == others | {target: b"the game's newer file"}


@pytest.mark.parametrize(
    "command",
    [
        "to-json a.sav -o b.sav",
        "to-json a.sav -o wrapped.bin",
        "to-json a.sav -o Game.ini",
        "to-json a.sav -o declared.py",
        f"to-json DT_Items.uasset -o Game.usmap {COOKED}",
        f"export-table DT_Items.uasset -o DT_Items.uexp {COOKED}",
        "check declared.py --record --against a.sav",
        "set a.sav Player.Gold=1 -o DT_Items.uasset",
        "set a.sav Player.Gold=1 -o notes.txt",
        "set Game.ini S.A=2 -o a.sav",
        f"set DT_Items.uasset --remove $rows.Sword -o a.sav {COOKED}",
        "salvage a.sav -o DT_Items.uexp",
        "infer a.sav --usmap declared.py -o declared.py",
    ],
)
def test_an_output_replaces_no_input_and_no_file_of_another_type(command):
    before = on_disk()
    assert "replace" in run(command, 2).stderr
    assert on_disk() == before


def test_any_other_file_that_is_replaced_is_backed_up():
    run("to-json a.sav Player.Gold -o notes.txt")
    assert (on_disk()["notes.txt"], on_disk()["notes.txt.bak"]) == (b"1250\n", b"Do not lose this.\n")
    run("to-json a.sav Player.Gold -o notes.txt")
    run("to-json a.sav -o notes.txt --no-backup")
    assert "notes.txt.bak2" not in on_disk()
    run("check declared.py --record --against notes.txt")
    assert b"structops-save" in on_disk()["notes.txt.bak2"]


@pytest.mark.parametrize(
    ("output", "parts"),
    [("DT_Items.new", "DT_Items.new{}"), ("DT_Items.uasset.new", "DT_Items{}.new"), ("Copy.uasset", "Copy{}")],
)
def test_a_package_written_elsewhere_takes_its_parts_and_leaves_the_source(output, parts):
    Path("DT_Items.ubulk").write_bytes(b"bulk")
    Path("DT_Items.uptnl").write_bytes(b"optional")
    before = on_disk()
    run(f"set DT_Items.uasset --remove $rows.Sword -o {output} {COOKED}")
    after = on_disk()
    assert {name: after[name] for name in before} == before
    assert after.keys() - before.keys() == {output, *map(parts.format, (".uexp", ".ubulk", ".uptnl"))}
    assert (after[parts.format(".ubulk")], list(table(output).export().rows)) == (b"bulk", ["Potion"])


def test_two_packages_never_share_a_uexp():
    before = on_disk()
    assert "belongs to another" in run(f"set DT_Items.uasset --remove $rows.Sword -o DT_Items.umap {COOKED}", 1).stderr
    assert on_disk() == before


def test_the_backup_of_a_pair_opens():
    for row in ("Sword", "Potion"):
        run(f"set DT_Items.uasset --remove $rows.{row} {COOKED}")
    rows = [list(table(f"DT_Items.uasset{end}").export().rows) for end in (".bak", ".bak2", "")]
    assert rows == [["Sword", "Potion"], ["Potion"], []]


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "full")], ids=repr)
@pytest.mark.parametrize("is_done", [False, True])
@pytest.mark.parametrize(("target", "renames"), [*(("DT_Items.uasset", n) for n in range(3)), ("New.uasset", 1)])
def test_a_pair_is_rolled_back(monkeypatch, failure, is_done, target, renames):
    package, before, replace, calls = table(), on_disk(), os.replace, []
    package.export().rows["Sword"]["Title"] = "A longer title"

    def failing(*names):
        calls.append(names)
        if is_done or len(calls) != renames + 1:
            replace(*names)
        if len(calls) == renames + 1:
            raise failure

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(type(failure)):
        package.write(target)
    assert on_disk() == before
    package.write(target)
    assert table(target).to_files() == package.to_files()


def test_a_rename_is_tried_again_while_a_scanner_holds_the_file(monkeypatch):
    replace, refusals = os.replace, [3]

    def held(*names):
        refusals[0] -= 1
        if refusals[0] >= 0:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(*names)

    monkeypatch.setattr(os, "replace", held)
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)
    run("set a.sav Player.Gold=1 --no-backup")
    refusals[0] = 100
    assert "a.sav: Access is denied (another program" in run("set a.sav Player.Gold=2 --no-backup", 1).stderr
    assert so.read_save("a.sav")["Player"]["Gold"] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot sync a folder")
def test_the_folder_is_synced_after_the_rename(monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda one: synced.append((os.fstat(one).st_ino, Path("c.sav").exists())))
    so.read_save("a.sav").write("c.sav")
    assert synced[-1] == (os.stat(".").st_ino, True)


@pytest.mark.parametrize("start", [b"", b"a line of a log\n" * 9000, zlib.compress(b"a backup" * 9000)], ids=len)
def test_a_large_file_of_another_type_is_never_loaded_whole(start):
    Path("world").mkdir()
    shutil.move("a.sav", "world")
    with open("world/large.dat", "wb") as file:
        file.write(start)
        file.seek(5 * 2**23 - 2)
        file.write(b"Sword")
    tracemalloc.start()
    done, outcomes = so.replace("world", "Sword", "Axe", partial=True), so.migrate("world", engine="5.5", lenient=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 2**23
    assert (len(done.changed), outcomes[1].status) == (1, "skipped")
    assert [match.offsets for match in done.left] == [(5 * 2**23 - 2,)]


def test_a_lack_of_memory_names_the_file(monkeypatch):
    monkeypatch.setattr("structops.saves.save.read_payload", lambda *_, **__: bytearray(sys.maxsize))
    assert run("show a.sav", 1).stderr == "Error: a.sav: there is not enough memory\n"


def test_arguments_arrive_as_typed_and_a_pipe_gets_utf8():
    def structops(*words):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252", "word": "expanded"}
        return subprocess.check_output([sys.executable, "-m", "structops", *words], env=environment)

    structops("set", "a.sav", "Player.Name=pa$$word $word %word% 剣", "Player.Items[0].Id=*")
    assert "pa$$word $word %word% 剣".encode() in structops("show", "a.sav", "Player")
    assert so.read_save("a.sav")["Player"]["Items"][0]["Id"] == "*"
