"""A player: `python client.py [PORT]`. It fires once more than it has rounds for, and leaves when the target is low."""

import contextlib
import socket
import sys
import time

from weapon import JOIN, TICK, Target, Weapon

import structops as so
from structops import net


def main(port: int) -> None:
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.connect(("127.0.0.1", port))
    udp.setblocking(False)
    client = net.Client(Target, Weapon)
    weapon: Weapon | None = None
    while not (client.closed or (weapon and client.is_settled and client.find(Target).health <= 20)):
        with contextlib.suppress(BlockingIOError, ConnectionError):
            for packet in iter(client.send, b"") if client.objects else [JOIN]:
                udp.send(packet)
            time.sleep(TICK)
            while True:
                try:
                    client.receive(udp.recv(2048))
                except so.Error as error:
                    print(error)
        if weapon is None and (weapon := next(filter(client.owns, client.find_all(Weapon)), None)):
            for _ in range(weapon.ammo + 1):
                weapon.fire(so.Vector(10.4, 0, 90), so.Vector(1, 0, 0))
    print(f"leaving with {weapon.ammo if weapon else 0} rounds")
    client.close("goodbye")
    udp.send(client.send())


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 7777)
