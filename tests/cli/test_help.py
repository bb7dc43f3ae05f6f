import shutil
import sys
from pathlib import Path

from structops.cli.verbs import JOBS, VERBS, example_of
from tests.command import invoke, run
from tests.samples import CORPORA

EXAMPLES = CORPORA.parent / "examples"


def test_the_help_has_each_job_and_each_example():
    lines = [line.strip() for line in run("--help").stdout.splitlines()]
    assert {*(f"{job}:" for job in JOBS), *map(example_of, VERBS)} <= set(lines)
    assert run("set --help").stdout.splitlines()[-1].strip() == example_of("set")


def test_every_example_works(tmp_path, monkeypatch):
    """In the order of the help, since some take what an earlier one wrote."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" -c pass')
    for source, name in ((CORPORA / "Content", "Content"), (CORPORA / "Game/Content/Paks", "Paks")):
        shutil.copytree(source, name)
    shutil.copytree(EXAMPLES / "from_header", "Source")
    shutil.copytree("Source", "MyProject/Source")
    for folder in ("Saves", "MyProject/Content"):
        Path(folder).mkdir()
    shutil.copy("Content/DT_Items.uasset", "MyProject/Content")
    Path("MyProject/MyProject.uproject").write_text("{}")
    for name in ("slot.sav", "old.sav", "Saves/a.sav"):
        shutil.copyfile(CORPORA / "hero.sav", name)
    shutil.copyfile(CORPORA / "wrapped.sav", "packed.sav")
    shutil.copyfile("Content/DT_Items.uasset", "DT_Items.uasset")
    Path("damaged.sav").write_bytes(Path("slot.sav").read_bytes()[:-60])
    # `ui` runs until it is stopped, and has tests of its own.
    results = {name: invoke(f"{name} {verb.example}") for name, verb in VERBS.items() if name != "ui"}
    assert {name: result.output for name, result in results.items() if result.exit_code} == {}
