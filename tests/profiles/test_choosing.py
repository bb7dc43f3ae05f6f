"""Choosing a profile, and one that another package adds."""

import json
import pickle
import sys
import zlib
from pathlib import Path

import pytest

import structops as so
from tests.command import run
from tests.gvas import UE427, i32

GAME = """
import zlib
import construct
import structops as so

class Summed(so.Wrapper, tag="acme-sum"):
    @classmethod
    def unwrap(cls, data):
        return (cls(), data[8:][::-1]) if data.startswith(b"ACME") else None

    def wrap(self, payload):
        return b"ACME" + zlib.crc32(payload).to_bytes(4, "little") + payload[::-1]

class Acme(so.Profile):
    name = "acme"
    description = "Acme's game"
    save_classes = ["/Script/Acme.*"]
    wrappers = [Summed]
    hints = {"Raw": construct.Struct("level" / construct.Int32sl), "Absent.key": "Guid"}

    def recognises(self, data):
        return data.startswith(b"ACME") or super().recognises(data)
"""


def plain(level=5):
    raw = UE427.prop("Raw", ("ArrayProperty", "ByteProperty"), i32(4, level))
    return UE427.save(UE427.int("Gold", 7), raw, save_class="/Script/Acme.Save")


def summed(payload):
    return b"ACME" + zlib.crc32(payload).to_bytes(4, "little") + payload[::-1]


@pytest.fixture
def install(tmp_path, monkeypatch):
    def write(source=GAME):
        (info := tmp_path / "site" / "acme-1.0.dist-info").mkdir(parents=True)
        (info.parent / "acme.py").write_text(source)
        (info / "entry_points.txt").write_text("[structops.profiles]\nacme = acme:Acme\n")
        monkeypatch.syspath_prepend(info.parent)

    monkeypatch.chdir(tmp_path)
    Path("plain.sav").write_bytes(plain())
    Path("summed.sav").write_bytes(summed(plain()))
    Path("packed.sav").write_bytes(zlib.compress(plain()))
    yield write
    sys.modules.pop("acme", None)


@pytest.mark.parametrize("file", ["plain.sav", "summed.sav", "packed.sav"])
def test_it_is_chosen_from_the_content(install, file):
    install()
    assert so.read_save(file).profile == "acme"
    assert json.loads(run(f"info {file} --json").stdout)["profile"] == "acme"
    assert run(f"get {file} Raw.level").output == "5\n"


def test_an_edit_goes_through_its_layouts_and_wrappers(install):
    install()
    run("set summed.sav Raw.level=9")
    assert Path("summed.sav").read_bytes() == summed(plain(9))


def test_json_and_pickle_keep_its_wrappers(install):
    install()
    save = so.read_save("summed.sav")
    assert so.save_from_json(so.save_to_json(save)).to_bytes() == summed(plain())
    assert pickle.loads(pickle.dumps(save)).profile == "acme"


def test_hints_leave_the_json_as_it_was(install):
    before = run("to-json plain.sav").stdout
    install()
    assert run("to-json plain.sav").stdout == before


def test_none_turns_it_off(install):
    install()
    assert so.read_save("plain.sav", profile="none").profile is None
    assert "Profile" not in run("info plain.sav --profile none").stdout
    run("get summed.sav Gold --profile none", 1)


def test_a_name_overrides_the_content(install):
    install()
    Path("other.sav").write_bytes(plain().replace(b"Acme", b"Else"))
    run("get other.sav Raw.level", 1)
    assert run("get other.sav Raw.level --profile ACME").output == "5\n"


def test_an_unknown_name_is_a_usage_error(install):
    install()
    assert "acme" in run("info plain.sav --profile acne", 2).stderr


def test_they_are_listed(install):
    install()
    assert {"name": "acme", "description": "Acme's game", "module": "acme"} in json.loads(run("profiles --json").stdout)
    assert "Acme's game" in run("profiles").stdout


@pytest.mark.parametrize("source", ["1 / 0", "Acme = 1", GAME + "Acme.recognises = lambda self, data: 1 / 0"])
def test_a_broken_one_is_left_out(install, source):
    install(source)
    with pytest.warns(UserWarning, match="the profile acme .*is left out"):
        assert so.read_save("plain.sav")["Gold"] == 7
