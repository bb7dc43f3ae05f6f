"""Packages as pip leaves them: a Python module beside a dist-info folder, on sys.path."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import structops as so
from structops import runtime
from structops.cli import main

ROOT = Path(__file__).parents[2]
GAME = """
import structops as so
from structops import runtime

LOG = []

class Xor(so.Wrapper, tag="shipped-xor"):
    @classmethod
    def unwrap(cls, data):
        return (cls(), cls().wrap(data)) if cls().wrap(data[:4]) == b"GVAS" else None

    def wrap(self, payload):
        return bytes(byte ^ 0x33 for byte in payload)

class Record(so.Struct, traits=so.Trait.IMMUTABLE):
    level: so.Int32 = 0

class Game(runtime.Module):
    wrappers = [Xor]
    hints = {"/Script/Shipped.Save": {"marks.key": "Quat", "raw": Record, "elsewhere.key": "Guid"}}

    def startup(self):
        LOG.append("up")

    def shutdown(self):
        LOG.append("down")
"""


class Save(so.Object, path="/Script/Shipped.Save"):
    gold: so.Int32 = 0
    raw: bytes = b""
    marks: dict[so.Guid, so.Int32] = {}


@pytest.fixture
def install(tmp_path, monkeypatch):
    site, names = tmp_path / "site", []
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.chdir(tmp_path)

    def write(name, source, entry=None, folder=site):
        (folder / f"{name}.py").write_text(source)
        (info := folder / f"{name}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[structops.modules]\n{entry or f'{name} = {name}:Game'}\n")
        names.append(name)

    so.save_game(Save(gold=7, raw=b"\5\0\0\0", marks={so.Guid("1" * 32): 2}), "plain.sav", engine="4.27")
    Path("xor.sav").write_bytes(bytes(byte ^ 0x33 for byte in Path("plain.sav").read_bytes()))
    yield write
    for name in names:
        sys.modules.pop(name, None)


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def python(*arguments, path=("site",)):
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *map(os.path.abspath, path)])}
    return subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True, timeout=60)


def test_every_verb_has_the_wrappers_of_an_installed_package(install):
    assert run("get", "xor.sav", "gold").exit_code == 1
    install("shipped", GAME)
    install("another", "from structops import runtime\nclass Other(runtime.Module): ...", "another = another:Other")
    assert [module.name for module in runtime.installed_modules()] == ["Other", "Game"]
    assert run("get", "xor.sav", "gold").output == "7\n"
    assert sys.modules["shipped"].LOG == ["up", "down"]
    assert run("set", "xor.sav", "gold=8", "--no-backup").output == ""
    assert (
        run("to-json", "xor.sav", "-o", "xor.json").output == run("from-json", "xor.json", "-o", "new.sav").output == ""
    )
    assert Path("new.sav").read_bytes() == Path("xor.sav").read_bytes()
    assert so.read_save(bytes(byte ^ 0x33 for byte in Path("new.sav").read_bytes()))["gold"] == 8
    assert "identical" in run("verify", "new.sav").output
    assert run("migrate", "new.sav", "xor.sav", "--engine", "4.26", "--jobs", "2").output == "2 migrated\n"


def test_hints_apply_to_their_own_class_and_yield_to_the_user(install):
    def key(file, *options):
        result = run("get", file, "marks[#0].key", *options)
        assert result.stderr == ""
        return json.loads(result.stdout)

    guid = key("plain.sav")
    Path("other.sav").write_bytes(Path("plain.sav").read_bytes().replace(b"Shipped.Save", b"Another.Save"))
    install("shipped", GAME)
    assert list(key("plain.sav")) == ["X", "Y", "Z", "W"]
    assert run("get", "plain.sav", "raw.level").output == "5\n"
    assert key("other.sav") == key("plain.sav", "--hint", "Marks.Key=Guid") == guid


@pytest.mark.parametrize(
    ("source", "entry", "said"),
    [
        ("raise RuntimeError('one\\ntwo')", None, "the installed package broken is left out: RuntimeError: one two"),
        ("import sys; sys.exit(3)", None, "is left out: SystemExit: 3"),
        ("def (", None, "is left out: SyntaxError"),
        ("", None, "is left out: AttributeError"),
        ("Game = 3", None, "broken:Game is neither a subclass of Module nor a Python module"),
        ("", "no equals sign", "its entry points cannot be read"),
        ("", "broken = not a target", "is left out"),
        (GAME + "    name = 'B'\n    types = ['missing_types']", None, "the module B cannot be loaded"),
        (GAME + "    name = 'B'\n    dependencies = ['Absent']", None, 'no module "Absent", which B needs'),
        (GAME + "    name = 'B'\n    def shutdown(self): 1 / 0", None, "the module B failed to shut down"),
        (GAME.replace("data[:4]", "nothing").replace("-xor", "") + "    name = 'B'", None, "failed: NameError"),
    ],
    ids=range(11),
)
def test_a_broken_package_gets_one_line_and_the_rest_works(install, source, entry, said):
    install("broken", source, entry)
    install("shipped", GAME)
    result = run("get", "plain.sav" if "NameError" in said else "xor.sav", "gold")
    assert (result.exit_code, result.stdout) == (0, "7\n")
    [line] = result.stderr.splitlines()
    assert line.startswith("Note: ")
    assert said in line


def test_hints_that_do_not_fit_are_left_out(install):
    install("shipped", GAME.replace('"Quat"', '"Nonsense"'))
    result = run("get", "plain.sav", "marks[#0].value")
    assert result.stdout == "2\n"
    assert result.stderr.startswith("Note: the hints of the module Game do not fit")


def test_what_a_package_prints_is_not_a_commands_output(install):
    install("shipped", "print('hello')\n" + GAME)
    result = run("get", "xor.sav", "gold")
    assert (result.stdout, result.stderr) == ("7\n", "hello\n")


def test_an_entry_point_may_name_a_python_module(install):
    install("simple", "import structops as so\nclass Item(so.Struct): ...", "Simple = simple")
    with runtime.ModuleManager(*runtime.installed_modules()) as manager:
        manager.load("Simple")
        assert sys.modules["simple"].Item.__schema__.cdo_if_built is not None


def test_a_worker_that_starts_afresh_has_the_modules(install):
    install("shipped", GAME)
    script = """
import multiprocessing, structops as so
from structops.cli import common, main

@main.command()
def probe():
    with common.worker_pool(1) as pool:
        print(so.migrate("xor.sav", engine="4.26", executor=pool)[0].status)

multiprocessing.set_start_method("spawn")
main(["probe"])
"""
    result = python("-c", script)
    assert (result.stdout, result.stderr) == ("migrated\n", "")


def test_the_current_folder_is_no_installation_and_finding_nothing_imports_nothing(install):
    install("downloaded", "print('ran')\n" + GAME, folder=Path())
    result = python("-X", "importtime", "-m", "structops", "get", "plain.sav", "gold")
    assert result.stdout == "7\n"
    assert "structops.runtime.discovery" in result.stderr
    assert "importlib.metadata" not in result.stderr
    assert "structops.runtime.modules" not in result.stderr
