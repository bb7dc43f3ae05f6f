"""The server: `python server.py [PORT]`. It gives each of two players a weapon, and ends when both have left."""

import contextlib
import socket
import sys
import time
from typing import Any

from weapon import JOIN, TICK, Target, Weapon

import structops as so
from structops import net

PLAYERS = 2
SILENCE = 10.0


def main(port: int) -> None:
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", port))
    udp.setblocking(False)
    print(f"listening on port {udp.getsockname()[1]}", flush=True)
    server = net.Server()
    target = server.spawn(Target())
    links: dict[Any, net.Link] = {}
    heard: dict[net.Link, float] = {}
    while len(links) < PLAYERS or server.links:
        with contextlib.suppress(BlockingIOError, ConnectionError):
            while True:
                packet, address = udp.recvfrom(2048)
                if address not in links and packet == JOIN and len(links) < PLAYERS:
                    links[address] = server.connect()
                    for link in links.values() if len(links) == PLAYERS else ():
                        heard[link] = time.monotonic()
                        server.spawn(Weapon(target=target), owner=link)
                elif address in links and packet != JOIN:
                    receive(links[address], packet, heard)
        server.tick()
        for address, link in links.items():
            if len(links) == PLAYERS and time.monotonic() - heard[link] > SILENCE:
                link.close("timed out")
            while packet := link.send():
                udp.sendto(packet, address)
        time.sleep(TICK)
    print(f"{sum(len(link.refused) for link in links.values())} calls were refused")


def receive(link: net.Link, packet: bytes, heard: dict[net.Link, float]) -> None:
    try:
        link.receive(packet)
        heard[link] = time.monotonic()
    except so.Error as error:
        print(error)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 7777)
