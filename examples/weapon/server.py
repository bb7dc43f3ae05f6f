"""The server: `python server.py [PORT]`. It gives each of two players a weapon, and ends when both have left.

The ini files beside it choose the game instance and the game mode, and give the defaults of config fields.
"""

import contextlib
import socket
import sys
import time
from pathlib import Path
from typing import Any

from weapon import JOIN, Shooter, Target, Weapon

import structops as so
from structops import Float, Int32, net, prop, runtime


class Host(runtime.GameInstance, path="/Script/Shooter.Host", config="Game"):
    """The socket and the connections, which would outlive a change of world."""

    players: Int32 = prop(1, name="Players", config=True)
    timeout: Float = prop(10.0, name="Timeout", config=True)

    def init(self) -> None:
        self.server = net.Server()
        self.links: dict[Any, net.Link] = {}
        self.heard: dict[net.Link, float] = {}
        self.udp = socket.socket(type=socket.SOCK_DGRAM)
        self.udp.bind(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 7777))
        self.udp.setblocking(False)

    def start(self) -> None:
        world = runtime.World()
        world.spawn(Target(), "Target")
        self.engine.load_world(world)
        print(f"listening on port {self.udp.getsockname()[1]}", flush=True)

    def tick(self, seconds: float) -> None:
        with contextlib.suppress(BlockingIOError, ConnectionError):
            while True:
                self.receive(*self.udp.recvfrom(2048))
        self.server.tick()
        for address, link in self.links.items():
            if time.monotonic() - self.heard[link] > self.timeout:
                link.close("timed out")
            while packet := link.send():
                self.udp.sendto(packet, address)

    def receive(self, packet: bytes, address: Any) -> None:
        if address not in self.links and packet == JOIN and len(self.links) < self.players:
            self.links[address] = self.server.connect()
        if link := self.links.get(address):
            try:
                link.receive(b"" if packet == JOIN else packet)
                self.heard[link] = time.monotonic()
            except so.Error as error:
                print(error)

    def shutdown(self) -> None:
        print(f"{sum(len(link.refused) for link in self.links.values())} calls were refused")
        self.udp.close()


class Duel(so.Object, path="/Script/Shooter.Duel"):
    """The game mode: the rules of one world."""

    def begin_play(self) -> None:
        self.world = runtime.world_of(self)
        host = self.world.engine.game_instance
        assert isinstance(host, Host)
        self.host = host
        self.target = host.server.spawn(self.world.find_all(Target)[0])

    def tick(self, seconds: float) -> None:
        server = self.host.server
        if len(self.host.links) < self.host.players:
            self.host.heard = dict.fromkeys(self.host.heard, time.monotonic())  # Waiting is not silence.
        elif not server.links:
            self.world.engine.request_exit()
        elif not self.world.find_all(Weapon):
            for link in server.links:
                server.spawn(self.world.spawn(Weapon(target=self.target)), owner=link)


if __name__ == "__main__":
    with runtime.EngineLoop(Shooter, config=sorted(Path(__file__).parent.glob("Default*.ini"))) as loop:
        loop.run()
