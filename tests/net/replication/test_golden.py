"""Packets of format version 1, which every later release must read.

`python -m tests.net.replication.test_golden` prints them.
"""

from pathlib import Path

import structops as so
from structops import net
from tests.net.replication.peers import Actor, Item, Peer, Team

GOLDEN = Path(__file__).parents[3] / "corpora" / "packets-v1" / "session.txt"


def session():
    server = net.Server(packet_size=200)
    peer, lines = Peer(server), []

    def exchange():
        lines.extend([*(f"down {packet.hex()}" for packet in peer.down()), *(f"up {one.hex()}" for one in peer.up())])

    actor = server.spawn(Actor(hp=0.1, team=Team.BLUE, scores=[1, -70_000], secret=4), owner=peer.link)
    other = server.spawn(Actor(blob=bytes(range(250))))
    exchange()
    actor.friend, actor.items, actor.bag.slots = other, {"Axe": Item(count=2)}, {1: "é"}
    actor.movement = net.RepMovement(location=so.Vector(1.25, -3, 900), rotation=so.Rotator(0, 90, 0), asleep=True)
    actor.scores.insert(0, 5)
    actor.tell(7, bytes(150), other), actor.whisper(8), peer.copy_of(actor).ask(9)
    exchange(), exchange()
    server.destroy(other)
    exchange()
    return lines, actor


def test_the_same_packets_are_written():
    assert session()[0] == GOLDEN.read_text(encoding="ascii").splitlines()


def test_the_stored_packets_are_read():
    client, actor = net.Client(Actor), session()[1]
    for direction, packet in map(str.split, GOLDEN.read_text(encoding="ascii").splitlines()):
        if direction == "down":
            client.receive(bytes.fromhex(packet))
        else:
            client._sequencer.next += 1
    [copy] = client.objects
    for field in ("team", "scores", "secret", "items", "bag", "movement"):
        assert getattr(copy, field) == getattr(actor, field)
    assert [entry[:2] for entry in copy.log] == [("hp", 100.0), ("tell", 7), ("whisper", 8)]


if __name__ == "__main__":
    print(*session()[0], sep="\n")
