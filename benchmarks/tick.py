"""The server's time for one tick of 1,000 objects, of which 100 change, with 1, 8 and 64 clients.

    python benchmarks/tick.py

A tick is finding the changes, writing every client's packets and reading their acknowledgements. Those come
0 to 7 ticks late, so that the clients do not all share one baseline.
"""

import random
import statistics
import time
from collections import deque

import structops as so
from structops import net

OBJECTS, CHANGING, TICKS = 1000, 100, 30


class Pawn(so.Object):
    movement: net.RepMovement = so.prop(replicated=True)
    health: so.Float = so.prop(100.0, replicated=True)
    ammo: so.Int32 = so.prop(30, condition="owner_only")
    team: so.Name = so.prop("Red", replicated=True)
    crouching: bool = so.prop(False, replicated=True)


def exchange(peers: list[tuple[net.Link, net.Client]], delays: list[deque[bytes]]) -> tuple[float, int]:
    """The server's share of the time, and the bytes that it sent."""
    start = time.process_time()
    packets = [list(iter(link.send, b"")) for link, _ in peers]
    seconds = time.process_time() - start
    for (_, client), own in zip(peers, packets, strict=True):
        for packet in own:
            client.receive(packet)
    for (_, client), delay in zip(peers, delays, strict=True):
        delay.append(client.send())
    acks = [delay.popleft() for delay in delays]
    start = time.process_time()
    for (link, _), ack in zip(peers, acks, strict=True):
        link.receive(ack)
    return seconds + time.process_time() - start, sum(len(packet) for own in packets for packet in own)


def measure(clients: int) -> tuple[float, float, float]:
    chance, server = random.Random(1), net.Server()
    peers = [(server.connect(), net.Client(Pawn)) for _ in range(clients)]
    pawns = [server.spawn(Pawn(), owner=peers[number][0] if number < clients else None) for number in range(OBJECTS)]
    server.tick()
    exchange(peers, [deque() for _ in peers])
    delays = [deque([b""] * (number % 8)) for number in range(clients)]
    samples = []
    for _ in range(TICKS):
        for pawn in chance.sample(pawns, CHANGING):
            pawn.movement.location.x += chance.randint(-80, 80)
            pawn.movement.velocity = so.Vector(chance.randint(-600, 600), chance.randint(-600, 600), 0)
            pawn.health -= 1
        start = time.process_time()
        server.tick()
        samples.append((time.process_time() - start, *exchange(peers, delays)))
    for _, client in peers:
        if [(one.movement, one.health) for one in client.objects] != [(one.movement, one.health) for one in pawns]:
            raise SystemExit("a client does not have the server's state")
    polling, sending, size = map(statistics.median, zip(*samples, strict=True))
    return 1000 * polling, 1000 * sending, size / clients


def main() -> None:
    print(f"median of {TICKS} ticks, CPU time\nclients  tick()  packets   in all  bytes a client")
    for clients in (1, 8, 64):
        polling, sending, size = measure(clients)
        print(f"{clients:7} {polling:4.1f} ms {sending:5.1f} ms {polling + sending:5.1f} ms {size:15.0f}")


if __name__ == "__main__":
    main()
