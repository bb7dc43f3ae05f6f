"""The jobs that people wait for, as whole commands on the larger Palworld world."""

import hashlib
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import structops as so
from benchmarks.runner import Results, Runner

# The id of the host of a co-op game, which is in thousands of places.
_HOST, _NEW_HOST = "0" * 31 + "1", "12345678" + "0" * 24
# An older commit may not read the records in these arrays, and so has less to find and to replace.
_RECORDS = "RawData"


def _lines(output: str, written: Path) -> set[str]:
    return set(output.splitlines())


def _outside_records(output: str, written: Path) -> set[str]:
    return {line for line in output.splitlines() if " = " in line and _RECORDS not in line}


def _classes(output: str, written: Path) -> set[str]:
    return {line for line in output.splitlines() if line.startswith("class ")}


def _payload(output: str, written: Path) -> set[str]:
    return {hashlib.sha256(so.read_save(written).payload()).hexdigest()}


def _file(output: str, written: Path) -> set[str]:
    return {hashlib.sha256(written.read_bytes()).hexdigest()}


def _moved(output: str, written: Path) -> set[str]:
    """With no indices, since the game's profile keeps the host's id in a few elements."""
    matches = so.find(written, value=so.Guid(_NEW_HOST))
    return {re.sub(r"\[.*?\]", "", match.path) for match in matches if _RECORDS not in match.path}


class _Job(NamedTuple):
    label: str
    # COPY stands for a fresh copy of the world, and OUT for a file that is not there yet.
    command: str
    # What a side has found or made. An older commit may have less of it.
    facts: Callable[[str, Path], set[str]]
    status: int = 0


_JOBS = [
    _Job("`find` a name", "find World.sav nickname", _lines),
    _Job("`find` text", "find World.sav --value Foxparks", _lines),
    _Job("`find` a number", "find World.sav --value 100", _outside_records),
    _Job("`find` a chest's GUID", "find World.sav --guid CHEST", _outside_records),
    _Job("`find` the host's GUID", f"find World.sav --guid {_HOST}", _outside_records),
    _Job("`select` a name at any depth", "select World.sav **.NickName", _lines),
    _Job("`replace` text", "replace COPY --string Foxparks Firefox --no-backup", _payload),
    _Job("`replace` a chest's GUID", f"replace COPY --guid CHEST {_NEW_HOST} --no-backup", _moved),
    _Job("`replace` the host's GUID", f"replace COPY --guid {_HOST} {_NEW_HOST} --no-backup", _moved),
    _Job("`diff`, after replacing text", "diff World.sav Edited.sav", _lines, status=1),
    _Job("`set`", "set World.sav worldSaveData.MapObjectSaveData[7].MapObjectId=A_longer_id -o OUT", _payload),
    _Job("`from-json`", "from-json World.json -o OUT", _file),
    _Job("`infer`", "infer World.sav", _classes),
]


def measure_jobs(run: Runner, world: Path) -> Iterator[tuple[str, Results]]:
    """A commit that lacks a job's verb has no result for it."""
    save = so.read_save(shutil.copyfile(world, run.scratch / "World.sav"))
    (run.scratch / "World.json").write_text(so.save_to_json(save), encoding="utf-8")
    chest = str(save["worldSaveData"]["MapObjectSaveData"][7]["MapObjectInstanceId"])
    so.replace(save, "Foxparks", "Firefox")
    save.write(run.scratch / "Edited.sav")
    for job in _JOBS:
        yield job.label, _measured(run, job._replace(command=job.command.replace("CHEST", chest)))


def _measured(run: Runner, job: _Job) -> Results:
    words = job.command.split()
    files = {side: run.scratch / f"{side}.sav" for side in run.builds if run.has_verb(side, words[0])}

    def prepare(side: str) -> None:
        files[side].unlink(missing_ok=True)
        if "COPY" in words:
            shutil.copyfile(run.scratch / "World.sav", files[side])

    commands = {
        side: ["-m", "structops", *(file.name if word in ("COPY", "OUT") else word for word in words)]
        for side, file in files.items()
    }
    results = run.commands(commands, prepare=prepare, status=job.status)
    facts = {side: job.facts(results[side]["output"], file) for side, file in files.items()}
    for side, own in facts.items():
        if not own or not (own <= facts["pure"] if side == run.against else own == facts["pure"]):
            raise SystemExit(f"{job.label}: {side} has not done the same work as the others")
    return results
