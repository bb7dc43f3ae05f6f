"""What an interrupted `replace` leaves behind, after its folders have been moved, copied or linked to."""

import os
import shutil
from pathlib import Path

import pytest

import structops as so
from archives.io.transaction import Transaction
from tests.gvas import UE427
from tests.tools.comparing import run

OLD, NEW = (UE427.save(UE427.str("Name", name)) for name in ("Al", "Bo"))
FILES = ("W/A/a.sav", "W/B/b.sav", "W/B/c.sav")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in map(Path, FILES):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(OLD)


def interrupt(after):
    """As a kill would, once that many files have been replaced. After the last, the run is committed too."""
    real, count = os.replace, 0

    def replace(source, target):
        nonlocal count
        count += source.suffix == ".new"
        if count > after:
            raise KeyboardInterrupt
        real(source, target)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "replace", replace)
        patch.setattr(Transaction, "__exit__", lambda self, *_: self._lock.close())
        run("replace W --string Al Bo --no-backup", int(after < len(FILES)))


def contents():
    return [path.read_bytes() for path in sorted(Path("W").rglob("*")) if path.is_file()]


@pytest.mark.parametrize("moved", ["W/A", "W/B"])
@pytest.mark.parametrize(("after", "expected"), [(2, OLD), (3, NEW)], ids=["open", "committed"])
def test_a_renamed_folder(moved, after, expected):
    interrupt(after)
    Path(moved).rename("W/Renamed")
    run("replace W --recover")
    assert contents() == [expected] * 3


def test_a_folder_that_was_moved_away_keeps_its_originals_until_it_is_named():
    interrupt(2)
    Path("W/B").rename(away := Path("far"))
    assert "is gone" in run("replace W --recover").stderr
    assert "how far it came" in run("replace far --recover", 1).stderr
    assert "b.sav" in run("replace far W --recover").stderr
    away.rename("W/B")
    assert contents() == [OLD] * 3


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_folder_of_links():
    Path("W").rename("out")
    Path("W").mkdir()
    for number, path in enumerate(sorted(Path("out").rglob("*.sav"))):
        Path(f"W/{number}.sav").symlink_to(path.resolve())
    interrupt(1)
    assert "Replaced 3 in 3 files" in run("replace W --string Al Bo --no-backup").stdout
    assert contents() == [NEW] * 3


def test_only_files_that_are_named_are_put_back():
    interrupt(2)
    shutil.copytree("W/B", "W/Copy")
    before = contents()
    for command in ("W/Copy --recover", "W/B/c.sav --string Al Bo"):
        assert "not among the files given" in run(f"replace {command}", 1).stderr
    assert contents() == before


def test_a_journal_makes_no_file():
    interrupt(2)
    Path("W/B/b.sav").unlink()
    assert "has changed since" in run("replace W --recover", 1).stderr
    assert not Path("W/B/b.sav").exists()


def test_other_verbs_warn():
    interrupt(2)
    for command in ("verify W/B/b.sav", "set W/B/b.sav Name=Cy"):
        assert "--recover" in run(command).stderr
    with pytest.warns(UserWarning, match="not finished"), so.edit("W/B/c.sav"):
        pass
