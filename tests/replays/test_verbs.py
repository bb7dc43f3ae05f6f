"""The command line on a replay."""

import json
import shutil

import pytest

import structops as so
from tests.command import run
from tests.replays.building import HERO, KEY, SAMPLE, Recorder, match
from tests.samples import CORPORA


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, "match.replay")


def test_info_tells_a_replay_by_its_content():
    data = match(file=7, header=19, net=32).to_bytes(key=KEY)
    report = json.loads(run("info - --json", stdin=data).stdout)
    wanted = {"kind": "replay", "encrypted": True, "frames": 5, "property_values": 12, "decoded_values": 10, "rpcs": 1}
    assert {key: report[key] for key in wanted} == wanted


def test_paths_lead_to_the_header_the_classes_and_the_events():
    paths = "Header.Title Classes.Hero_C.Health.Updates Events[-2].Value Events[10].Value Events[*].Health"
    lines = run(f"get match.replay {paths}").stdout.splitlines()
    assert list(map(json.loads, lines)) == ["Final", 3, {"Damage": 35, "Causer": 6}, {"$opaque": "01"}, 100, 100, 65]
    assert so.select(so.read_replay(SAMPLE), "Movement[?IsPawn == false].Velocity.X").values() == [2600]
    assert [found.path for found in so.find(SAMPLE, value=65)] == ["Events[15].Health"]


def test_a_large_replay_in_a_folder_is_read(monkeypatch):
    monkeypatch.setattr("structops.documents.file_type._LARGE", 100)
    rows = run("select . 'Events[?Health < 100]' Time Actor Health --csv").stdout.splitlines()
    assert [row.partition("match.replay,")[2] for row in rows[1:]] == ["1.5,4,65.0"]


def test_sizes_add_up_to_the_frames():
    whole = json.loads(run("show match.replay --sizes --json").stdout)
    assert whole["bytes"] == sum(map(len, match().chunks)) == sum(part["bytes"] for part in whole["parts"])
    hero = next(part for part in whole["parts"] if part["path"] == "Classes.Hero_C")
    assert {part["name"]: part["bytes"] for part in hero["parts"]}["Health"] == 12


def test_hints_that_do_nothing_are_noted():
    notes = run("get match.replay Header.Title --hint Door_*=Door_C --hint Gate_3=Gate_C").stderr
    assert 'no placed actor or component is called "Door_*"' in notes
    assert 'no properties of a class called "Gate_C"' in notes


def test_a_scale_that_nothing_confirms_is_noted():
    it = Recorder(net=32)
    it.export(HERO, {0: ("ReplicatedMovement", "FRepMovement")})
    blocks = it.block({1: it.movement((5, 5, 5))}) + it.block({1: "0"})
    it.frame(0, it.bunch(1, it.spawn(2, it.archetype(HERO)) + blocks, opens=True))
    notes = run("show - Movement", stdin=it.to_bytes()).stderr
    assert "the scale of locations is assumed for Hero_C" in notes
    assert "Movement leaves out 1 update" in notes


def test_the_header_of_a_replay_whose_data_cannot_be_read():
    data = match().to_bytes(key=KEY, stored_key=bytes(32), live=True)
    assert "stdin: the replay is unfinished" in run("info -", 1, stdin=data).stderr
    assert run("get - Header.Engine", stdin=data).stdout == '"4.25.0"\n'


@pytest.mark.parametrize(
    "command", ["set {} Header.Title=x", "replace {} --string Final Semi", "edit {}", "to-json {}", "verify {}"]
)
def test_editing_verbs_refuse(command, monkeypatch, tmp_path):
    monkeypatch.setenv("EDITOR", "python")
    assert "this is a replay, which can be read but not changed" in run(command.format("match.replay"), 1).stderr
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("match.replay", SAMPLE.read_bytes())]


def test_a_job_on_a_folder_passes_over_a_replay(tmp_path):
    shutil.copy(CORPORA / "hero.sav", "hero.sav")
    run("verify .")
    assert "match.replay" in run("replace . --name Potion Tonic").output
    assert (tmp_path / "match.replay").read_bytes() == SAMPLE.read_bytes()
