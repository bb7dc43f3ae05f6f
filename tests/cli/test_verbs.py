import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import structops as so
from tests.command import run
from tests.gvas import UE427, fstr, i32, struct_of
from tests.samples import hero, oddities


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("hero.sav").write_bytes(hero())
    Path("odd.sav").write_bytes(oddities(UE427))


def test_get_prints_a_line_of_json_for_each_path():
    lines = run("get hero.sav Player.Gold Player.Name Player.Items[0] BestTimes[#0].key").stdout.splitlines()
    assert lines == ["1250", '"Åsa"', '{"Id": "Sword", "Count": 1}', '"Old Mine"']
    lines = run("get odd.sav Big Floats[0] Spellings[0] Spellings[3] Slots").stdout.splitlines()
    assert lines == ["18446744073709551615", "-0.0", '"ascii"', '"half \\ud83d"', '{"0": 7, "4": 9}']


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("Player.Gold=-5", -5),
        ("Player.Health=1e2", 100),
        ("Player.Health=-.5", -0.5),
        ("Player.Name=.5", ".5"),
        ("Player.Health=Infinity", float("inf")),
        ("Player.Name=a=b", "a=b"),
        ("Player.Name=123", "123"),
        ("Player.Name=True", "True"),
        ("Player.Name=", ""),
        ('Player.Name="quoted\\n"', "quoted\n"),
        ("Player.Location=[1,2,3]", so.Vector(1, 2, 3)),
        ('Player.Items[0]={"Count": 2}', {"Count": 2}),
        ("Chests[#0].value=False", False),
        ("SavedAt=0001-01-01T00:00:01", so.DateTime(10_000_000)),
    ],
)
def test_set(argument, value):
    run(f"set hero.sav {shlex.quote(argument)} -o out.sav")
    assert so.read_save("out.sav").get_at(argument.partition("=")[0]) == value
    assert Path("hero.sav").read_bytes() == hero()


def test_set_in_place_keeps_a_backup_unless_told_not_to():
    assert "hero.sav.bak" in run("set hero.sav Player.Gold=1").stderr
    run("set hero.sav Player.Gold=2 --no-backup")
    assert {path.name: so.read_save(path)["Player"]["Gold"] for path in Path().glob("hero*")} == {
        "hero.sav": 2,
        "hero.sav.bak": 1250,
    }


def test_add_and_remove():
    run('set hero.sav --add Player.Lives:ByteProperty=3 --add \'Player.Items[-1]={"Id":"Axe"}\' --remove Chests')
    save = so.read_save("hero.sav")
    assert (save["Player"].type_of("Lives"), save["Player"]["Items"][2], "Chests" in save) == (
        "ByteProperty",
        {"Id": "Axe"},
        False,
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (
            "Player.Gold=3000000000",
            1,
            "hero.sav: Player.Gold: 3000000000 is out of range: IntProperty holds -2147483648",
        ),
        ("Player.Gold=1 Player.Health=lots", 1, 'FloatProperty needs a number, got the text "lots"'),
        ("Player.Glod=1", 1, 'did you mean "Gold"'),
        ("Player.Location={X:1}", 1, "not valid JSON"),
        ("--add Player.New=1", 1, "type of this new property is not known"),
        ("Difficulty=2", 1, "needs the name of an entry"),
        ("Player.Location=[1,2]", 1, "Vector needs 3 values"),
        ("Player.Name=\udce9", 2, "terminal's encoding"),
        ("Player.Gold", 2, "expected PATH=VALUE"),
        ("Player[=1", 2, "is not a path"),
        ("", 2, "nothing to do"),
    ],
)
def test_a_bad_edit_leaves_the_file_untouched(arguments, status, message):
    assert message in run(f"set hero.sav {arguments}", status).stderr
    assert [path.read_bytes() for path in Path().glob("hero*")] == [hero()]


def test_json_goes_through_pipes_and_files():
    text = run("to-json -", stdin=oddities(UE427)).stdout_bytes
    assert run("from-json - -o -", stdin=text).stdout_bytes == oddities(UE427)
    run("to-json hero.sav -o hero.json")
    run("from-json hero.json -o again.sav")
    assert Path("again.sav").read_bytes() == hero()
    assert "replace the file itself" in run("to-json hero.sav -o ./hero.sav", 2).stderr


def test_verify_goes_on_after_a_bad_file():
    Path("cut.sav").write_bytes(hero()[:300])
    result = run("verify cut.sav missing.sav odd.sav", 1)
    assert result.stdout == "odd.sav: identical; opaque: 35 bytes in 3 places\n"
    assert [line.split(":")[1] for line in result.stderr.splitlines()] == [" cut.sav", " missing.sav"]
    report = json.loads(run("verify odd.sav --json").stdout)
    assert (report["identical"], report["opaque_bytes"], report["problems"][2]["path"]) == (True, 35, "Packed")


def test_verify_sees_a_difference(monkeypatch):
    monkeypatch.setattr(so.SaveGame, "payload", lambda save: hero()[:16] + b"?")
    assert "differs from byte 0x10" in run("verify hero.sav", 1).stdout


def test_info():
    report = json.loads(run("info hero.sav --json").stdout)
    assert (report["engine"], report["save_class"], report["properties"]) == ("4.27.0", "/Script/Sample.HeroSave", 5)
    assert "Packed at byte" in run("info odd.sav").stdout


def test_show_limits_long_containers_and_depth():
    Path("long.sav").write_bytes(UE427.save(UE427.array("A", "IntProperty", *map(i32, range(50)))))
    assert len(run("show long.sav").stdout.splitlines()) == 23
    assert run("show long.sav --all").stdout.endswith("    [49]: Int = 49\n")
    assert run("show long.sav --depth 1").stdout.endswith("  A: Array(Int), 50 elements ...\n")
    assert "Packed: PackedColor = 3 opaque bytes" in run("show odd.sav").stdout


def test_a_hint_on_the_command_line():
    Path("set.sav").write_bytes(UE427.save(UE427.set("S", struct_of("X"), i32(5, 0))))
    assert run("get set.sav S --hint S=Timespan").stdout == '[{"Ticks": 5}]\n'


def test_text_from_a_file_cannot_steer_the_terminal():
    evil = "\x1b[2J\x9b\u202e"
    Path("evil.sav").write_bytes(UE427.save(UE427.prop(evil, "StrProperty", fstr(evil)), save_class=evil))
    output = "".join(run(f"{verb} evil.sav").output for verb in ("info", "show", "to-json"))
    output += run("get evil.sav X", 1).output
    assert output.replace("\n", "").isprintable()


def test_the_real_process_prints_one_line_and_no_traceback():
    Path("empty.sav").touch()
    process = subprocess.run(
        [sys.executable, "-m", "structops", "show", "empty.sav"], capture_output=True, text=True, check=False
    )
    assert (process.returncode, process.stdout) == (1, "")
    assert (
        process.stderr == "Error: empty.sav: at byte 0x0: not an Unreal save game: expected GVAS, found an empty file\n"
    )


def test_removals_count_positions_as_the_file_had_them():
    Path("a.sav").write_bytes(UE427.save(UE427.array("A", "IntProperty", *map(i32, range(6)))))
    run("set a.sav --remove A[0] --remove A[-2] --remove A[1] --remove A[-1] --add A[0]=9")
    assert so.read_save("a.sav")["A"] == [9, 2, 3]
