import json
import runpy
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from structops.cli import main
from structops.headers import syntax
from tests.headers.importing import ARMORY


def run(*arguments):
    return CliRunner().invoke(main, list(arguments), catch_exceptions=False)


@pytest.fixture(autouse=True)
def plugin(tmp_path, monkeypatch):
    shutil.copytree(ARMORY, tmp_path / "Armory")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_import_headers_writes_a_module_and_lists_the_rest():
    result = run("import-headers", "Armory", "-o", "armory_types.py")
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (0, "", 8)
    assert "ArmoryRack.h:71: AArmoryRack::Brush is opaque, since FPaintBrush is not in these headers\n" in result.stderr
    again = run("import-headers", "Armory", "-o", "armory_types.py", "--json")
    assert json.loads(again.stdout)["notes"][3]["line"] == 71
    assert not list(Path().glob("*.bak"))
    # The module and the headers are the same declarations.
    assert run("check", "armory_types.py", "--record").exit_code == 0
    assert run("check", "Armory").output == "0 breaking changes\n"


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("float Reach;", "float Reach; UPROPERTY() int32 Added = 1;", set()),
        ("FString Comment;", "FString Comment_DEPRECATED;", set()),
        ("FString Comment;", "FString Remark;", {"removed-field"}),
        ("TOptional<double>", "TArray<FString>", {"no-converter"}),
        ("Ammo = 12", "Ammo = 13", {"changed-default"}),
        ("_2Star,", "", {"removed-enum-entry"}),
        ("WithSerializer = true", "WithSerializer = false", {"serializer"}),
        ("FPaintBrush", "FPaintColor", {"unknown-change"}),
        ("FString Comment;", "FPaintColor Comment;", {"unknown-change"}),
        ("Ammo = 12", "Ammo = Roll()", {"unknown-change"}),
    ],
)
def test_check_takes_headers(old, new, rules):
    assert run("check", "Armory", "--record").exit_code == 0
    for path in Path("Armory").rglob("*.*"):
        path.write_text(path.read_text().replace(old, new))
    result = run("check", "Armory", "--json")
    assert {finding["rule"] for finding in json.loads(result.stdout)["findings"]} == rules
    assert result.exit_code == bool(rules)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("import-headers Gone.h", 1, "Gone.h: No such file"),
        ("import-headers Armory/Private", 1, "has no C++ headers"),
        ("import-headers Armory -o Armory/Armory.Build.cs", 2, "is not a Python module"),
        ("import-headers Armory -D =1", 2, "expected NAME or NAME=VALUE"),
        ("import-headers Armory --module a.b", 1, "is not the name of a C++ module"),
        ("import-headers Armory --json", 2, "needs -o"),
        ("import-headers Armory --limit file_size=100", 1, "ArmoryRack.h"),
        ("import-headers Armory --usmap Gone.usmap", 1, "Gone.usmap: No such file"),
        ("import-headers Armory --usmap Armory/Public/Items/ArmoryRack.h", 1, "ArmoryRack.h"),
        ("check Armory game.py", 2, "give one Python module"),
        ("check Armory/Private/ArmoryRack.cpp --record", 1, "have no UCLASS"),
    ],
)
def test_a_wrong_call(arguments, status, message):
    result = run(*arguments.split())
    assert (result.exit_code, message in result.stderr) == (status, True)


def test_a_struct_default_with_null_and_opaque_fields_is_no_change():
    Path("A.h").write_text(
        """USTRUCT() struct FIn { UPROPERTY() int32 N; UPROPERTY() FGone G; UPROPERTY() TWeakObjectPtr<UOut> W; };
        UCLASS() class UOut : public UObject { UPROPERTY() FIn In; UOut() { In.N = 3; } };"""
    )
    run("check", "A.h", "--record")
    assert run("check", "A.h").output == "0 breaking changes\n"
    Path("A.h").write_text(Path("A.h").read_text().replace("UPROPERTY() FGone G;", ""))
    assert run("check", "A.h").output.startswith("/Script/Game.In.G: no field loads it")


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tree_sitter_cpp", None)
    syntax._parser.cache_clear()
    assert "install structops with its `headers` extra" in run("import-headers", "Armory").stderr


def test_the_example(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "from_header" / "run.py"), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert "a new game starts with 250 gold and 100.0 health" in lines
    assert "the save holds {'Health': 40.0, 'Items': [{'Id': 'Rope', 'Count': 1}]}" in lines
    assert [line.rpartition(" ")[2] for line in lines[-3:-1]] == ["[changed-default]", "[removed-field]"]
    assert lines[-1] == "2 breaking changes"
