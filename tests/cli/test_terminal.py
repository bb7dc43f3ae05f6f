"""Progress and shell completion."""

import io
import sys

import pytest
from click.testing import CliRunner

from structops.cli import main
from structops.cli.terminal import progress
from tests.samples import CORPORA


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_drawn_on_a_terminal_only_and_then_wiped(monkeypatch, is_terminal):
    class Stream(io.StringIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(sys, "stderr", Stream())
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    with progress.progress_bar() as advance:
        advance(1, 2)
    bar = f"[{'#' * 15}{'-' * 15}]  50%  1/2"
    assert sys.stderr.getvalue() == (f"\r{bar}\r{' ' * len(bar)}\r" if is_terminal else "")


def offered(line, monkeypatch):
    monkeypatch.chdir(CORPORA)
    words = {
        "_STRUCTOPS_COMPLETE": "bash_complete",
        "COMP_WORDS": f"structops {line}",
        "COMP_CWORD": str(line.count(" ") + 1),
    }
    result = CliRunner().invoke(main, prog_name="structops", env=words, catch_exceptions=False)
    return [line.removeprefix("plain,") for line in result.stdout.split("\n") if line]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("sal", ["salvage"]),
        ("show --si", ["--sizes"]),
        ("info he", ["file,he"]),
        ("salvage hero.sav -o x", ["file,x"]),
        ("get hero.sav Player.G", ["Player.Gold"]),
        ("set hero.sav Player.I", ["Player.Items", "Player.Items[0]", "Player.Items[1]"]),
        ("edit hero.sav BestTimes.", ["'BestTimes.Old Mine'", "BestTimes.Harbour"]),
        ("show hero.sav Player.Items[1].", ["Player.Items[1].Id", "Player.Items[1].Count"]),
        ("get Content/DT_Items.uasset RowS", ["RowStruct"]),
        ("get hero.sav Nothing.", []),
        ("get missing.sav P", []),
    ],
)
def test_completion(monkeypatch, line, words):
    assert offered(line, monkeypatch) == words


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_the_script_for_a_shell(shell):
    assert f"_STRUCTOPS_COMPLETE={shell}_complete" in CliRunner().invoke(main, ["completion", shell]).stdout
