import json
import shutil
from pathlib import Path

import pytest

from tests.corpus import CORPUS, needs_corpus
from tests.gvas import pack
from tests.samples import CORPORA
from tests.tools.query.camp import call, lines, ue, written

TABLE, PRICE = "game/Cooked/DT_Items.uasset", "$rows.Sword.Price"


def settings(text, folder=".", encoding="utf-8"):
    written(text.encode(encoding), f"{folder}/structops.toml")


def test_the_nearest_file_wins_and_the_command_line_wins_over_all():
    shutil.copytree(CORPORA / "Cooked", "game/Cooked")
    call("get", TABLE, PRICE, status=1)
    settings("engine = '4.20'\nusmap = 'Cooked\\Game.usmap'", "game", "utf-8-sig")
    settings('engine = "5.6"', "game/Cooked", "utf-16")
    assert lines("get", TABLE, PRICE) == ["150"]
    assert lines("select", "game", PRICE, "--csv") == ["file,value", f"{TABLE},150"]
    assert len(json.loads(call("info", TABLE, "--json").stdout)["settings"]) == 2
    call("get", TABLE, PRICE, "--engine", "4.20", status=1)


def test_hints_and_encoding():
    settings('encoding = "cp1251"\nprofile = "none"\n[hints]\n"Turns[*]" = "Rotator"\n"Other.key" = "Guid"')
    written(ue.save(ue.set("Turns", "StructProperty", pack("3f", 1, 2, 3))))
    result = call("get", "camp.sav", "Turns[0].Yaw")
    assert (result.stdout, result.stderr) == ("2.0\n", "")
    written("[A]\nB=да\n".encode("cp1251"), "a.ini")
    assert lines("get", "a.ini", "A.B") == ['"да"']


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('usmap = "evil.py"', "never names code"),
        ('[hints]\nRaw = "evil:Layout"', "never names code"),
        ('profile = "evil:Profile"', "there is no profile"),
        ("usmap = '\\\\host.invalid\\share\\a.usmap'", "network path"),
        ('usmap = "gone.usmap"', "there is no file"),
        ("engine = 4.20", "in quotes"),
        ('engin = "5.1"', 'did you mean "engine"'),
        ("limit = 1", "is not a setting"),
        ('usmap = "C:\\Users"', "single quotes"),
        ('aes-key = "0xSECRET"', "64 hex digits"),
    ],
)
def test_a_bad_file_is_named_and_runs_nothing(text, error):
    Path("evil.py").write_text("open('ran', 'w').close()")
    settings(text)
    said = call("info", str(shutil.copy(CORPORA / "Content" / "DT_Items.uasset", ".")), status=1).stderr
    assert "structops.toml: " in said
    assert error in said
    assert "SECRET" not in said
    assert not Path("ran").exists()


@needs_corpus
def test_keys_open_a_container():
    rows = map(json.loads, (CORPUS / "containers" / "EXPECTED.jsonl").read_text(encoding="utf-8").splitlines())
    row = next(one for one in rows if one.get("aes_key") and one["file"].endswith("encryptindex.pak"))
    written((CORPUS / "containers" / row["file"]).read_bytes(), "Paks/a.pak")
    call("ls", "Paks", status=1)
    settings(f'aes-key = ["{"0" * 64}", "{row["aes_key"]}"]')
    assert lines("ls", "Paks")
    call("verify", "Paks/a.pak")
