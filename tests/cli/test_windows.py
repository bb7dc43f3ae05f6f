import copy

import pytest
from click.testing import CliRunner

from structops.cli import convert, get
from structops.cli.terminal.windows import expand_file_names
from tests.samples import hero


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLOT", "b")
    for name in ("a.sav", "b.sav", "[a].sav"):
        (tmp_path / name).write_bytes(hero())

    def run(verb, *words):
        verb = copy.copy(verb)
        verb.params = list(map(copy.copy, verb.params))
        expand_file_names(verb)
        return CliRunner().invoke(verb, words).output

    return run


@pytest.mark.parametrize(("given", "names"), [("?.sav", "a b"), ("${SLOT}.sav", "b"), ("[a].sav", "[a]")])
def test_file_names_are_expanded(run, given, names):
    assert [line.partition(".sav")[0] for line in run(convert.verify, given).splitlines()] == names.split()


def test_a_verb_for_one_file_refuses_several(run):
    assert run(get.get, "a*", "Player.Gold") == "1250\n"
    assert "it matches 3 files" in run(get.get, "*.sav", "Player.Gold")
