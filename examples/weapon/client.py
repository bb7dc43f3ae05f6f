"""A player: `python client.py [PORT]`. It fires once more than it has rounds for, and leaves when the target is low."""

import contextlib
import socket
import sys

from weapon import JOIN, Shooter, Target, Weapon

import structops as so
from structops import net, runtime


class Player(runtime.GameInstance, path="/Script/Shooter.Player"):
    weapon: Weapon | None = None

    def init(self) -> None:
        self.client = net.Client(Target, Weapon)
        self.udp = socket.socket(type=socket.SOCK_DGRAM)
        self.udp.connect(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 7777))
        self.udp.setblocking(False)

    def tick(self, seconds: float) -> None:
        client = self.client
        with contextlib.suppress(BlockingIOError, ConnectionError):
            while True:
                try:
                    client.receive(self.udp.recv(2048))
                except so.Error as error:
                    print(error)
        if self.weapon is None and (weapon := next(filter(client.owns, client.find_all(Weapon)), None)):
            self.weapon = weapon
            for _ in range(weapon.ammo + 1):
                weapon.fire(so.Vector(10.4, 0, 90), so.Vector(1, 0, 0))
        with contextlib.suppress(BlockingIOError, ConnectionError):
            for packet in iter(client.send, b"") if client.objects else [JOIN]:
                self.udp.send(packet)
        if client.closed or (self.weapon and client.is_settled and client.find(Target).health <= 20):
            self.engine.request_exit()

    def shutdown(self) -> None:
        print(f"leaving with {self.weapon.ammo if self.weapon else 0} rounds")
        self.client.close("goodbye")
        with self.udp, contextlib.suppress(ConnectionError):
            self.udp.send(self.client.send())


if __name__ == "__main__":
    with runtime.EngineLoop(Shooter, game_instance=Player) as loop:
        loop.run()
