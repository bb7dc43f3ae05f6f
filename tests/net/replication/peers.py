"""Declarations for the replication tests, and peers joined in memory."""

import enum

import structops as so
from structops import Float, Int32, Name, Trait, net, prop


class Team(enum.Enum):
    RED = 0
    BLUE = 1


class Item(so.Struct, traits=Trait.NET_SERIALIZER | Trait.ZERO_CONSTRUCTOR):
    count: Int32 = 0

    def net_serialize(self, ar):
        self.count = ar.i32(self.count) if ar.bit(self.count != 0) else 0


class Bag(so.Struct, traits=Trait.NET_DELTA_SERIALIZER):
    slots: dict[Int32, Name] = {}
    holder: "Actor | None" = None

    def net_delta_serialize(self, ar, base):
        self.slots = net.fast_array_delta(ar, self.slots, base and base.slots, Name)
        self.holder = so.serialize(ar, self.holder, Actor | None)


class Actor(so.Object, path="/Script/Test.Actor"):
    hp: Float = prop(100.0, rep_notify="on_hp")
    team: Team = prop(replicated=True)
    items: dict[Name, Item] = prop(replicated=True)
    scores: list[Int32] = prop(replicated=True)
    blob: bytes = prop(replicated=True)
    friend: "Actor | None" = prop(replicated=True)
    bag: Bag = prop(replicated=True)
    movement: net.RepMovement = prop(replicated=True)
    secret: Int32 = prop(condition="owner_only")
    gossip: Int32 = prop(condition="skip_owner")
    seed: Int32 = prop(condition="initial_only")
    hint: Int32 = prop(condition="custom")
    local: Int32 = 0
    log: list = so.unreflected([])

    def on_hp(self, old):
        self.log.append(("hp", old, self.hp))

    @net.rpc("server", reliable=True, validate=True)
    def ask(self, number: Int32, data: bytes = b"", other: "Actor | None" = None) -> None:
        self.log.append(("ask", number, data, other))

    def ask_validate(self, number, data, other):
        return number >= 0

    @net.rpc("server")
    def move(self, number: Int32) -> None:
        self.log.append(("move", number))

    @net.rpc("client", reliable=True)
    def tell(self, number: Int32, data: bytes = b"", other: "Actor | None" = None) -> None:
        self.log.append(("tell", number, data, other))

    @net.rpc("client")
    def whisper(self, number: Int32) -> None:
        self.log.append(("whisper", number))

    @net.rpc("multicast", reliable=True)
    def announce(self, number: Int32) -> None:
        self.log.append(("announce", number))

    @net.rpc("multicast", immediate=True)
    def flash(self, where: net.VectorNetQuantize) -> None:
        self.log.append(("flash", where))

    @so.function
    def cheat(self, amount: Float) -> Float:
        self.hp += amount
        return self.hp


class Peer:
    def __init__(self, server, *classes, **options):
        self.link, self.client = server.connect(token=len(server.links)), net.Client(*classes or [Actor], **options)
        self.server = server

    def down(self):
        packets = list(iter(self.link.send, b""))
        for packet in packets:
            self.client.receive(packet)
        return packets

    def up(self):
        packets = list(iter(self.client.send, b""))
        for packet in packets:
            self.link.receive(packet)
        return packets

    def sync(self):
        packets = []
        for _ in range(3000):
            packets += self.down() + self.up()
            if self.link.is_settled and self.client.is_settled:
                return packets
        raise AssertionError("the peers do not settle")

    def copy_of(self, obj):
        return self.client.find(so.Object, self.server.id_of(obj))


def joined(**options):
    """A server, a synchronized peer, and an actor that it owns on each side."""
    server = net.Server(**options)
    peer = Peer(server)
    actor = server.spawn(Actor(), owner=peer.link)
    peer.sync()
    return server, peer, actor, peer.copy_of(actor)


def numbers(actor, *names):
    return [entry[1] for entry in actor.log if entry[0] in names]
