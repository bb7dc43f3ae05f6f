"""A full disk or a kill at any step of any write leaves the old file whole, or else the new one.

Each verb runs once to count the calls by which it changes the disk, and then once for each, in a forked process that
fails or is killed right there.
"""

import contextlib
import errno
import os
import shutil
import signal
import sys
import warnings
from pathlib import Path

import pytest

import structops as so
from structops.cli import edit
from structops.packages.linker.files import read_pair
from tests.command import invoke
from tests.samples import CORPORA, hero

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="a process is forked to be killed")

COOKED = "--usmap Game.usmap --engine 5.6"
VERBS = {
    "set": ("set a.sav Player.Gold=1", "a.sav"),
    "from-json": ("from-json other.json -o a.sav", "a.sav"),
    "to-json": ("to-json a.sav -o other.json", "other.json"),
    "edit": ("edit a.sav Player.Gold", "a.sav"),
    "salvage": ("salvage cut.sav -o a.sav", "a.sav"),
    "export-table": (f"export-table DT_Items.uasset -o other.json {COOKED}", "other.json"),
    "a package with a .uexp": (f"set DT_Items.uasset --remove $rows.Sword {COOKED}", "DT_Items.uasset"),
}


@pytest.fixture
def reset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(edit, "_run", lambda command, draft: draft.write_text("1"))

    def reset():
        for path in tmp_path.iterdir():
            path.unlink()
        for path in (CORPORA / "Cooked").iterdir():
            shutil.copyfile(path, path.name)
        shutil.copyfile(CORPORA / "json-v1" / "headerless.json", "other.json")
        Path("a.sav").write_bytes(hero())
        Path("cut.sav").write_bytes(hero()[:700])

    reset()
    return reset


def contents(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That an interrupted write has now been finished.
        return read_pair(name, Path(name).read_bytes())


def run_with(command, before_step):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", True)  # Or a verb's first import would count as steps.
        for name in ("open", "fsync", "chmod", "replace", "unlink"):
            real = getattr(os, name)
            patch.setattr(
                os, name, lambda *args, real=real, name=name, **more: before_step(name) or real(*args, **more)
            )
        return invoke(command)


def in_a_child(action):
    """The exit status of a forked process that does `action`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # That the test runner has threads.
        child = os.fork()
    if not child:
        status = 99
        try:
            status = action()
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("fault", [pytest.param("kill", marks=needs_fork), "full disk"])
def test_a_fault_at_each_step(reset, verb, fault):
    command, target = VERBS[verb]
    old, steps = contents(target), []
    assert run_with(command, steps.append).exit_code == 0
    new = contents(target)
    assert new != old
    assert "replace" in steps
    for failing in range(len(steps)):
        reset()
        counter = iter(range(1000))

        def step(name, failing=failing, counter=counter):
            number = next(counter)
            if fault == "kill" and number == failing:
                os.kill(os.getpid(), signal.SIGKILL)
            if number >= failing and name != "unlink":  # A disk stays full, but files can be removed from it.
                raise OSError(errno.ENOSPC, "No space left on device")

        if fault == "kill":
            assert in_a_child(lambda step=step: run_with(command, step).exit_code) == -signal.SIGKILL
            assert contents(target) in (old, new)
            continue
        result = run_with(command, step)
        assert contents(target) in ((old, new) if verb.startswith("a package") else (old if result.exit_code else new,))
        assert not result.exit_code or "No space left on device" in result.stderr
        assert not list(Path().glob("*.tmp"))


@needs_fork
@pytest.mark.parametrize("is_killed", [False, True])
@pytest.mark.parametrize("backup", [False, True])
def test_the_system_stops_a_write_halfway(reset, is_killed, backup):
    """A limit on file size has the kernel itself refuse the bytes, or kill the writer, in the middle of them."""
    import resource

    def write():
        save = so.read_save("a.sav")
        save["Player"]["Gold"] = 1
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
        with contextlib.suppress(OSError):
            save.write("a.sav", backup=backup)
            return 0
        return 1

    assert in_a_child(write) == (-signal.SIGXFSZ if is_killed else 1)
    assert Path("a.sav").read_bytes() == hero()
    assert not Path("a.sav.bak").exists()
