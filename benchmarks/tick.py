"""The server's time for one tick: finding the changes, writing every client's packets, and reading their answers.

    python benchmarks/tick.py          1,000 objects that all move, and that every client has
    python benchmarks/tick.py --world  a large world with a grid, a budget and the push model

Answers come `--delay` ticks late, or with `--spread` 0 to 7 ticks late, so that clients share fewer baselines. The
first mode uses only what every release has, so it can measure an earlier one too, except that 0.1.0 never
settles with `--spread`.
"""

import argparse
import gc
import random
import statistics
import time
from collections import deque
from collections.abc import Callable

import structops as so
from structops import net

TICKS, WARM_UP = 12, 9
Peers = list[tuple[net.Link, net.Client]]


class Pawn(so.Object):
    movement: net.RepMovement = so.prop(replicated=True)
    health: so.Float = so.prop(100.0, replicated=True)
    ammo: so.Int32 = so.prop(30, condition="owner_only")
    team: so.Name = so.prop("Red", replicated=True)
    crouching: bool = so.prop(False, replicated=True)


def exchange(peers: Peers, delays: list[deque[bytes]]) -> tuple[float, int]:
    """The server's share of the time, and the bytes that it sent."""
    start = time.process_time()
    packets = [list(iter(link.send, b"")) for link, _ in peers]
    seconds = time.process_time() - start
    for (_, client), own, delay in zip(peers, packets, delays, strict=True):
        for packet in own:
            client.receive(packet)
        delay.append(client.send())
    gc.freeze()  # The clients would be in other processes, so the server's collections must not pay for their objects.
    acks = [delay.popleft() for delay in delays]
    start = time.process_time()
    for (link, _), ack in zip(peers, acks, strict=True):
        link.receive(ack)
    return seconds + time.process_time() - start, sum(len(packet) for own in packets for packet in own)


def settle(server: net.Server, peers: Peers, delays: list[deque[bytes]]) -> None:
    while not all(link.is_settled for link, _ in peers):
        server.tick()
        exchange(peers, delays)


def run(
    server: net.Server, peers: Peers, delay: int | None, step: Callable[[], object], after: Callable[[], object]
) -> str:
    """`step` is the game's own work. `after` is what it must tell the server, and is timed."""
    settle(server, peers, [deque() for _ in peers])
    delays = [deque([b""] * (number % 8 if delay is None else delay)) for number in range(len(peers))]
    samples = []
    for _ in range(WARM_UP + TICKS):
        step()
        start = time.process_time()
        after()
        server.tick()
        samples.append((time.process_time() - start, *exchange(peers, delays)))
    settle(server, peers, delays)
    pawns = {server.id_of(pawn): pawn for pawn in server.objects}
    for _, client in peers:
        if any(copy.movement != pawns[client.id_of(copy)].movement for copy in client.objects):
            raise SystemExit("a client does not have the server's state")
    polling, sending, size = map(statistics.median, zip(*samples[WARM_UP:], strict=True))
    times = " ".join(f"{1000 * seconds:6.1f} ms" for seconds in (polling, sending, polling + sending))
    return f"{times} {size / len(peers):8.0f} {statistics.mean(len(client.objects) for _, client in peers):8.0f}"


def move(pawns: list[Pawn], chance: random.Random) -> None:
    for pawn in pawns:
        pawn.movement.location.x += chance.randint(1, 80)
        pawn.movement.location.y += chance.randint(-80, 80)
        pawn.movement.velocity = so.Vector(chance.randint(-600, 600), chance.randint(-600, 600), 0)


def all_moving(clients: int, delay: int | None) -> str:
    chance, server = random.Random(1), net.Server()
    peers = [(server.connect(), net.Client(Pawn)) for _ in range(clients)]
    pawns = [server.spawn(Pawn(), owner=peers[number][0] if number < clients else None) for number in range(1000)]
    return f"   1000   1000 {clients:7} {run(server, peers, delay, lambda: move(pawns, chance), tuple)}"


def world(objects: int, moving: int, clients: int, delay: int | None) -> str:
    """It grows with its objects, so that each client has about as many near it."""
    chance, side = random.Random(1), int(2000 * objects**0.5)
    server = net.Server(cull_distance=10_000, budget=1200, push_model=True)
    peers = [(server.connect(), net.Client(Pawn)) for _ in range(clients)]
    places = (so.Vector(chance.randrange(side), chance.randrange(side), 0) for _ in range(objects))
    pawns = [Pawn(movement=net.RepMovement(location=place)) for place in places]
    for number, pawn in enumerate(pawns):
        server.spawn(pawn, owner=peers[number][0] if number < clients else None)

    def tell() -> None:
        for pawn in pawns[:moving]:
            server.mark_dirty(pawn)
        for (link, _), pawn in zip(peers, pawns, strict=False):
            link.viewpoint = pawn.movement.location

    tell()
    return f"{objects:7} {moving:6} {clients:7} {run(server, peers, delay, lambda: move(pawns[:moving], chance), tell)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--world", action="store_true")
    parser.add_argument("--spread", action="store_true")
    parser.add_argument("--delay", type=int, default=2)
    parser.add_argument("--clients", type=int, nargs="+", default=[16, 32])
    options = parser.parse_args()
    delay = None if options.spread else options.delay
    print(f"median of {TICKS} ticks, CPU time; bytes and objects are for one client")
    print("objects moving clients    tick()   packets    in all    bytes  objects")
    if options.world:
        for sizes in ((10_000, 1000, 64), (40_000, 1000, 64), (10_000, 4000, 64), (10_000, 1000, 16)):
            print(world(*sizes, delay))
    else:
        for clients in options.clients:
            print(all_moving(clients, delay))


if __name__ == "__main__":
    main()
