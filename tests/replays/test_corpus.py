"""Replays that the engine wrote, against answers from another reader."""

import csv
import json
from collections import Counter

import pytest

import structops as so
from archives import BitReader, Reader
from structops.replays.header import read_file_info, read_header
from structops.replays.movement import Scales, read_movement, read_vector, source_of
from tests.command import run
from tests.corpus import CORPUS

REPLAYS = CORPUS / "replays"
PRESENT = (REPLAYS / "EXPECTED.jsonl").exists()
pytestmark = pytest.mark.skipif(not PRESENT, reason="the corpus of real replays is absent; set STRUCTOPS_CORPUS")


def records(path):
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines())) if PRESENT else []


def named(name):
    return next(row for row in records(REPLAYS / "EXPECTED.jsonl") if name in row["file"])


@pytest.mark.parametrize(
    "name", ["shootergame", *(pytest.param(name, marks=pytest.mark.slow) for name in ("season12", "creative"))]
)
def test_counts_spawns_and_values(name):
    row = named(name)
    report = json.loads(run(f"info '{REPLAYS / row['file']}' --json").stdout)
    keys = ("frames", "property_values", "packets", "spawned_actors", "placed_actors", "data_bytes", "checkpoints")
    assert {key: report[key] for key in keys} == {key: row["counts"][key] for key in keys}
    assert report["problems"] == []
    events = list(so.read_replay(REPLAYS / row["file"]))
    spawns = {event.actor: event.value for event in reversed(events) if event.kind == "spawn"}
    for spawn in row["spawns"]:
        assert spawns[spawn["guid"]]["Archetype"].path == spawn["archetype"]
        assert list(spawns[spawn["guid"]]["Location"]) == pytest.approx(spawn["location"])
    values = [event for event in events if event.kind == "property"]
    assert sum(event.bits for event in values) == row["counts"]["property_bits"]
    counts = Counter((event.class_name, event.handle) for event in values)
    firsts = {(event.class_name, event.handle): event for event in reversed(values)}
    for one in row["properties"]:
        first = firsts[key := (one["group"].rpartition(".")[2], one["handle"])]
        assert (first.name, first.type, counts[key]) == (one["name"], one["type"], one["updates"])
        assert (first.time, first.bits) == (one["first"]["time"], one["first"]["bits"])
        assert first.value == one["first"].get("value", first.value)


@pytest.mark.slow
def test_every_pawns_movement_is_the_trace():
    with (CORPUS / "net" / "TRACE.csv").open(encoding="utf-8") as file:
        wanted = [[float(cell) for cell in row[3:12]] for row in list(csv.reader(file))[1:]]
    printed = run(f"select '{REPLAYS / named('season12')['file']}' 'Movement[?IsPawn == true]' --csv").stdout
    rows = list(csv.reader(printed.splitlines()))[1:]
    assert [[float(cell) for cell in row[4:]] for row in rows] == wanted


def test_headers_and_starts_of_files():
    rows = [row for row in records(REPLAYS / "EXPECTED.jsonl") if "/parts/" in row["file"]]
    for row in rows:
        ar = Reader((REPLAYS / row["file"]).read_bytes())
        if wanted := row.get("header"):
            header = read_header(ar)
            got = header.net_version, header.engine, header.branch, header.flags, header.platform or None
            assert got == tuple(map(wanted.get, ("engine_net_version", "engine", "branch", "flags", "platform")))
        else:
            info, wanted = read_file_info(ar), row["info"]
            assert (info.length_ms, len(info.key)) == (wanted["length_ms"], wanted.get("key_bytes", 0))
        assert not ar.remaining
    assert len(rows) == 7


def test_the_quick_readers_agree_with_real_bits_of_ue4_and_ue5():
    rows = [
        row for row in records(CORPUS / "net" / "VECTORS.jsonl") if row["kind"] in ("rep_movement", "quantized_vector")
    ]
    for row in rows:
        params, size, wanted = row["params"], row["bits"], row["value"]
        bits, version = BitReader(bytes.fromhex(row["hex"])).bits(size), params["net_version"]
        if row["kind"] == "quantized_vector":
            assert list(read_vector(source_of(size, bits), version, params["scale"], params["max_bits"])) == wanted
            continue
        scales = Scales(params["location_scale"], params["velocity_scale"], params["rotation_bits"])
        got = read_movement(size, bits, version, scales)
        for name in wanted.keys() & {"location", "rotation", "velocity", "angular_velocity"}:
            assert list(getattr(got, name)) == wanted[name]
    assert len(rows) == 221
