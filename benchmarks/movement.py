"""The bits that a movement update costs on two real traces, beside what the engine spent on the same updates.

    python benchmarks/movement.py

Every update goes through a server and a client, and the client's movement must equal the trace's.
"""

import csv
import itertools
import os
from collections import deque
from pathlib import Path
from typing import NamedTuple

import structops as so
from structops import net

TRACES = Path(os.environ.get("STRUCTOPS_CORPUS", Path(__file__).parents[2] / "shared" / "corpus")) / "net"
COLUMNS = ("x", "y", "z", "pitch", "yaw", "roll", "vx", "vy", "vz")


class Pawn(so.Object):
    movement: net.RepMovement = so.prop(replicated=True)


class Row(NamedTuple):
    frame: int
    actor: int
    movement: net.RepMovement
    bits: int


def read_trace(path: Path) -> list[Row]:
    def row(cells: dict[str, str]) -> Row:
        x, y, z, pitch, yaw, roll, *velocity = (float(cells[column]) for column in COLUMNS)
        movement = net.RepMovement(
            location=so.Vector(x, y, z), rotation=so.Rotator(pitch, yaw, roll), velocity=so.Vector(*velocity)
        )
        return Row(int(cells["frame"]), int(cells["actor"]), movement, int(cells["bits"]))

    return list(map(row, csv.DictReader(path.read_text(encoding="utf-8").splitlines())))


def update_bits(rows: list[Row], lag: int) -> int:
    """With the `lag`th last update of each actor acknowledged: all of an update's bits but its object's id and class.

    Each actor has a connection of its own, since only so can its acknowledgements be that many of its updates late.
    """
    total = 0
    for _, own in itertools.groupby(sorted(rows, key=lambda row: row.actor), key=lambda row: row.actor):
        server, client = net.Server(resend_after=10**6), net.Client(Pawn)
        link, pawn, acks = server.connect(), server.spawn(Pawn()), deque([b""] * (lag - 1))
        for row in own:
            pawn.movement = row.movement
            packet = link.send()
            spans = {span.path: span.size for span in client.explain(packet).spans}
            total += spans.get("update", 0) - spans.get("update.id", 0) - spans.get("update.class", 1) + 1
            client.receive(packet)
            check(client.find(Pawn), row)
            acks.append(client.send())
            link.receive(acks.popleft())
    return total


def packet_bits(rows: list[Row], lag: int) -> tuple[int, int]:
    """All actors on one connection, a tick for each frame, with acknowledgements `lag` frames late. Whole packets."""
    server, client = net.Server(resend_after=10**6), net.Client(Pawn)
    link, pawns, acks = server.connect(), dict[int, Pawn](), deque([b""] * (lag - 1))
    down = up = 0
    for _, group in itertools.groupby(rows, key=lambda row: row.frame):
        latest = {row.actor: row for row in group}
        for row in latest.values():
            if row.actor not in pawns:
                pawns[row.actor] = server.spawn(Pawn())
            pawns[row.actor].movement = row.movement
        server.tick()
        while packet := link.send():
            down += 8 * len(packet)
            client.receive(packet)
        for row in latest.values():
            check(client.find(Pawn, server.id_of(pawns[row.actor])), row)
        acks.append(client.send())
        up += 8 * len(acks[-1])
        link.receive(acks.popleft())
    return down, up


def check(replica: Pawn, row: Row) -> None:
    if replica.movement != row.movement:
        raise SystemExit(f"{row} arrived as {replica.movement}")


def main() -> None:
    if not TRACES.is_dir():
        raise SystemExit("the traces are part of the corpus; set STRUCTOPS_CORPUS")
    print("mean bits an update    lag  engine  ours          if changed  in whole packets  acks")
    for name in ("TRACE.csv", "TRACE_UE5.csv"):
        rows = read_trace(TRACES / name)
        engine = sum(row.bits for row in rows) / len(rows)
        last: dict[int, net.RepMovement] = {}
        changed = 0
        for row in rows:
            changed, last[row.actor] = changed + row.bits * (last.get(row.actor) != row.movement), row.movement
        for lag in (1, 3):
            ours = update_bits(rows, lag) / len(rows)
            down, up = (bits / len(rows) for bits in packet_bits(rows, lag))
            shares = f"({ours / engine:.1%}) {ours * len(rows) / changed:11.1%}"
            print(f"{name:22} {lag:3} {engine:7.1f} {ours:5.1f} {shares} {down:17.1f} {up:5.1f}")


if __name__ == "__main__":
    main()
