"""What a first try that is nearly right gets."""

import json

import pytest

from tests.samples import CORPORA
from tests.tools.comparing import run


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    monkeypatch.chdir(CORPORA)


def test_to_json_takes_a_path():
    assert json.loads(run("to-json hero.sav Player.Items[1]").stdout) == {"Id": "Potion", "Count": 5}


def test_from_json_gives_the_line():
    text = run("to-json hero.sav").stdout.replace('"Gold": 1250', '"Glod": 1250')
    line = text[: text.index("Glod")].count("\n") + 1
    assert f"stdin, line {line}: " in run("from-json - -o -", 1, stdin=text).stderr


def test_a_misspelt_layout_gets_no_private_names():
    error = run("show hero.sav --hint R=../examples/palworld.py:name", 2).stderr
    assert "MapModel" in error
    assert "__" not in error
