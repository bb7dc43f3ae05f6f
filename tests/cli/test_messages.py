"""What a first try that is nearly right gets."""

import json

import pytest

from tests.command import invoke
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


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("get hero.sav Gold", "did you mean Player.Gold?"),
        ("set hero.sav Gold=5 --dry-run", "did you mean Player.Gold?"),
        ("get Content/DT_Items.uasset Sword.Price", '$rows["Sword"].Price?'),
        ("set hero.sav Difficulty=Hrad --dry-run", '"EDifficulty::Hrad" could not be checked'),
        ("to-json hero.sav hero.json", "give -o hero.json"),
        ("import-table items.csv Game/Content/Paks::DT_Items", "the package comes first"),
        ("find hero.sav 1250", "--value finds a value"),
        ("get Player.Gold hero.sav", "the file comes first"),
        ("set Player.Gold=5 hero.sav", "the file comes first"),
        ("get Game/Content/Paks:/Game/Data/DT_Items Price", "two colons"),
        ("show Content", "this command takes one file"),
        ("migrate hero.sav --to missing.py --dry-run", "there is no such file"),
        ("help set", "Example:"),
    ],
)
def test_a_newcomers_mistake_gets_the_next_step(command, advice):
    assert advice in invoke(command).output
