import ctypes
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import LocalCluster

import structops as so
from tests.command import run
from tests.samples import CORPORA, hero
from tests.slow import slow
from tests.tools.user_modules import EXAMPLE

TO = f"{EXAMPLE / 'game_v3.py'}:Save"
OLD, NEW = ((CORPORA / f"game-v{version}.sav").read_bytes() for version in (1, 3))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("saves/deep").mkdir(parents=True)


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def many(count):
    save = so.read_save(OLD)
    for number in range(count):
        save["Credits"] = number + 1
        Path(f"saves/{number:04}.sav").write_bytes(save.to_bytes())
    return contents("saves")


def test_in_place_with_backups_and_one_bad_file():
    files = {"a.sav": OLD, "deep/b.sav": NEW, "cut.sav": OLD[:-20], "other.sav": hero(), "notes.txt": b"hello"}
    for name, data in files.items():
        Path("saves", name).write_bytes(data)
    dry = run(f"migrate saves --to {TO} --dry-run", 1)
    assert "  converted Wallet: IntProperty to Int64Property\n" in dry.stdout
    assert contents("saves") == files

    report = json.loads(run(f"migrate saves --to {TO} --json", 1).stdout)
    assert {Path(file["file"]).name: file["status"] for file in report["files"]} == {
        "a.sav": "migrated",
        "b.sav": "unchanged",
        "cut.sav": "failed",
        "other.sav": "skipped",
        "notes.txt": "skipped",
    }
    after = contents("saves")
    assert after == files | {"a.sav": after["a.sav"], "a.sav.bak": OLD}
    assert so.read_save(after["a.sav"]) == so.read_save(NEW)
    assert "2 unchanged" in run(f"migrate saves --to {TO}", 1).stdout
    assert contents("saves") == after


def test_into_a_folder_and_for_another_engine():
    Path("saves/deep/a.sav").write_bytes(OLD)
    for _ in range(2):
        run(f"migrate saves --to {TO} --engine 5.6 -o saves/out")
    assert list(contents("saves/out")) == ["deep/a.sav"]
    assert (so.read_save("saves/out/deep/a.sav").header.ue5_version, Path("saves/deep/a.sav").read_bytes()) == (
        1017,
        OLD,
    )


def test_another_engine_with_no_class():
    Path("hero.sav").write_bytes(hero())
    assert "as in Chests.key=Guid" in run("migrate hero.sav --engine 5.4", 1).stderr
    types = " ".join(f"--type {name}=/Script/G.{name}" for name in ("PlayerData", "Item", "EDifficulty"))
    assert run(f"migrate hero.sav --engine 5.4 {types} --type Chests.key=Guid").stdout == "1 migrated\n"
    assert run("migrate hero.sav --engine 5.4").stdout == "1 unchanged\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give --to"),
        ("--to nowhere:Save", "cannot import"),
        (f"--to {TO}d", 'did you mean "Save"'),
        ("--engine 9", "unknown engine"),
    ],
)
def test_a_wrong_call(arguments, message):
    assert message in run(f"migrate saves {arguments}", 2).stderr


@pytest.mark.parametrize("count", [200, slow(1000)])
def test_a_killed_run_leaves_every_file_whole_and_the_next_finishes(count):
    first = many(10)
    so.migrate("saves", TO, output="expected")
    before, expected = (
        {f"{number:04}.sav": ten[f"{number % 10:04}.sav"] for number in range(count)}
        for ten in (first, contents("expected"))
    )
    for name, data in before.items():
        Path("saves", name).write_bytes(data)
    with subprocess.Popen([sys.executable, "-m", "structops", "migrate", "saves", "--to", TO]) as process:
        while process.poll() is None and not Path(f"saves/{count // 10:04}.sav.bak").exists():
            time.sleep(0.001)
        process.kill()
    midway = contents("saves")
    assert all(midway[name] in (before[name], expected[name]) for name in before)
    assert 0 < sum(midway[name] == expected[name] for name in before) < count
    run(f"migrate saves --to {TO} --jobs 2")
    finished = {name: data for name, data in contents("saves").items() if not name.startswith(".structops-")}
    assert finished == expected | {f"{name}.bak": data for name, data in before.items()}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.skipif(
    sys.platform == "win32" and hasattr(ctypes.cdll.ntdll, "wine_get_version"),
    reason="Dask waits for the coarse ticks of Windows' clock, which Wine lacks",
)
def test_a_dask_cluster_gives_the_same_bytes_as_one_process():
    many(40)
    run(f"migrate saves --to {TO} -o one")
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", scheduler_port=0, dashboard_address=None
    ) as cluster:
        assert run(f"migrate saves --to {TO} -o dask --scheduler {cluster.scheduler_address}").stdout == "40 migrated\n"
    assert contents("dask") == contents("one")


def test_infer_and_check_from_the_command_line():
    Path("saves/hero.sav").write_bytes(hero())
    run("infer saves -o inferred_hero.py")
    assert "/Script/Unknown" in run("migrate saves --to inferred_hero:HeroSave --engine 5.4", 1).stderr
    assert "the save's class is" in run(f"migrate saves --to {TO}", 1).stdout
    assert "--record writes one" in run("check inferred_hero", 2).stderr
    run("check inferred_hero --record")
    assert run("check inferred_hero").stdout == "0 breaking changes\n"
    Path("changed_hero.py").write_text(
        Path("inferred_hero.py").read_text().replace('prop(name="Gold")', 'prop(5, name="Gold")')
    )
    findings = json.loads(run("check changed_hero.py --json", 1).stdout)["findings"]
    assert ("changed-default", "/Script/Unknown.PlayerData.Gold") in [(one["rule"], one["path"]) for one in findings]
