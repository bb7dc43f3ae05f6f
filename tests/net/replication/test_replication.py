import gc

import pytest
from hypothesis import given, settings

import structops as so
from structops import Int32, Name, Trait, net, prop, testing
from tests.net.replication.peers import Actor, Item, Peer, Team, joined


def test_only_changes_are_sent_and_then_nothing():
    server, client = net.Server(), net.Client(Actor)
    link = server.connect()
    assert (link.send(), client.send()) == (b"", b"")
    actor = server.spawn(Actor(hp=40.0, items={"Axe": Item(count=2)}, scores=[*range(50)], local=7), owner=link)
    client.receive(first := link.send())
    copy = client.find(Actor)
    assert (copy.hp, copy.items, copy.scores, copy.local) == (40.0, actor.items, actor.scores, 0)
    assert client.owns(copy)
    link.receive(client.send())
    assert (link.send(), client.send()) == (b"", b"")
    actor.scores.insert(20, -1)
    client.receive(second := link.send())
    assert (copy.scores, len(second) <= 19 < len(first)) == (actor.scores, True)


def test_changes_arrive_before_anything_is_acknowledged():
    server = net.Server()
    peer, actor = Peer(server), server.spawn(Actor())
    for actor.hp in (1.0, 2.0, 1.0):
        peer.down()
        assert peer.copy_of(actor).hp == actor.hp
    server.destroy(actor)
    peer.down()
    assert peer.client.objects == []


class Tree(so.Struct):
    label: so.Text = so.Text()
    children: list["Tree"] = []


class Everything(so.Object):
    numbers: dict[so.Int64, so.Double] = prop(replicated=True)
    floats: list[so.Float] = prop(replicated=True)
    tags: set[Name] = prop(replicated=True)
    slots: list[so.UInt8] = prop(dim=20, replicated=True)
    maybe: list[Team] | None = prop(replicated=True)
    tree: Tree = prop(replicated=True)
    data: bytearray = prop(replicated=True)
    box: so.Box = prop(replicated=True)
    inner: so.InstancedStruct = prop(replicated=True)
    asset: so.Weak[so.Object] = prop(replicated=True)


@settings(max_examples=25)
@given(*[testing.instances(Everything)] * 3)
def test_any_value_can_follow_any_other(first, second, third):
    server = net.Server()
    peer, obj = Peer(server, Everything), server.spawn(Everything())
    for values in (first, second, third, first):
        vars(obj).update(vars(so.copy(values)))
        peer.sync()
        text = [so.export_text(one, exact=True).replace("-0.0", "0.0") for one in (peer.copy_of(obj), obj)]
        assert sorted(text[0]) == sorted(text[1])  # A map in another order is the same map.


def test_conditions():
    server = net.Server()
    owner, other = Peer(server), Peer(server)
    actor = server.spawn(Actor(secret=1, gossip=2, seed=3, hint=4), owner=owner.link)
    server.set_condition(actor, "hint", False, link=other.link)

    def seen(peer):
        peer.sync()
        copy = peer.copy_of(actor)
        return copy.secret, copy.gossip, copy.seed, copy.hint, peer.client.owns(copy)

    assert (seen(owner), seen(other)) == ((1, 0, 3, 4, True), (0, 2, 3, 0, False))
    server.set_owner(actor, other.link)
    server.set_condition(actor, "hint", True)
    actor.secret, actor.gossip, actor.seed = 5, 6, 7
    assert (seen(owner), seen(other)) == ((1, 6, 3, 4, False), (5, 2, 3, 4, True))
    assert seen(Peer(server)) == (0, 6, 7, 4, False)
    with pytest.raises(so.SchemaError, match='no field "hp" with condition="custom"'):
        server.set_condition(actor, "hp", False)


def test_rep_notify_runs_on_a_change_of_the_local_value():
    _, peer, actor, copy = joined()
    actor.hp = 5.0
    peer.sync()
    actor.hp = copy.hp = 6.0  # The client had predicted it.
    peer.sync()
    assert (copy.log, actor.log) == ([("hp", 100.0, 5.0)], [])


def test_a_change_below_one_step_is_not_sent():
    _, peer, actor, _ = joined()
    actor.movement.location.x += 0.001
    assert peer.down() == []


def counting(traits):
    calls = []

    class Counted(so.Struct, traits=Trait.NET_SERIALIZER | Trait.IDENTICAL | traits):
        value: Int32 = 0
        noise: Int32 = 0

        def identical(self, other):
            calls.append("compare")
            return self.value == other.value

        def net_serialize(self, ar, package_map):
            calls.extend([package_map.link] * ar.saving)
            self.value, self.noise = ar.i32(self.value), ar.i32(self.noise)

    class Holder(so.Object):
        counted: Counted = prop(replicated=True)

    server = net.Server()
    peers, holder = [Peer(server, Holder) for _ in range(4)], server.spawn(Holder())
    server.tick()
    return calls, server, peers, holder


@pytest.mark.parametrize("traits", [Trait.NONE, Trait.NET_SHARED_SERIALIZATION])
def test_comparison_happens_once_a_tick_and_shared_serialization_once_for_all(traits):
    calls, server, peers, holder = counting(traits)
    calls.clear()
    holder.counted.value = 1
    server.tick()
    assert [peer.sync() and peer.copy_of(holder).counted.value for peer in peers] == [1] * 4
    assert calls == ["compare", *([None] if traits else server.links)]
    holder.counted.noise = 1  # Identical does not see it.
    server.tick()
    assert peers[0].down() == []


def test_a_dormant_object_is_sent_only_when_flushed():
    server, peer, actor, copy = joined()
    actor.hp = 1.0
    server.set_dormant(actor)
    peer.sync()
    actor.hp = 2.0
    late = Peer(server)
    assert (peer.down(), copy.hp, late.sync() and late.copy_of(actor).hp) == ([], 1.0, 1.0)
    server.flush(actor)
    peer.sync()
    actor.hp = 3.0
    assert (peer.down(), copy.hp) == ([], 2.0)
    server.set_dormant(actor, False)
    assert peer.sync() and copy.hp == 3.0  # noqa: PT018


def test_a_reference_resolves_when_its_object_arrives_and_clears_when_it_goes():
    server, peer, actor, copy = joined()
    actor.friend = actor.bag.holder = friend = Actor()
    peer.sync()
    assert (copy.friend, copy.bag.holder) == (None, None)  # It is not spawned yet.
    friend.blob = bytes(5000)  # It takes longer than the update that refers to it.
    server.spawn(friend)
    list(iter(peer.link.send, b""))
    actor.hp = 1.0
    peer.down()
    assert (copy.hp, copy.friend, len(peer.client.objects)) == (1.0, None, 1)
    peer.sync()
    assert copy.friend is copy.bag.holder is peer.copy_of(friend)
    server.destroy(friend)
    peer.sync()
    assert (copy.friend, copy.bag.holder) == (None, None)
    server.spawn(friend)
    peer.sync()
    assert copy.friend is copy.bag.holder is peer.copy_of(friend)


def test_a_static_object_goes_by_its_path():
    class Landmark(Actor):
        """Other tests declare classes at Actor's path."""

    _, peer, actor, copy = joined()
    for actor.friend in (so.default_of(Landmark), so.External("/Game/Maps/Town.Town:Level.Door")):
        peer.sync()
        assert copy.friend == actor.friend


def test_spawn_and_destroy_are_reported_and_collection_spares_replicas():
    events, server = [], net.Server()
    peer = Peer(server, on_spawn=lambda obj: events.append(obj.hp), on_destroy=events.append)
    actor = server.spawn(Actor(hp=3.0))
    peer.sync()
    copy = peer.copy_of(actor)
    gc.collect()
    assert so.Heap.current().collect() == []
    server.destroy(actor)
    peer.sync()
    assert (events, len(so.Heap.current().collect())) == ([3.0, copy], 2)
    with pytest.raises(KeyError, match="the client has no Actor"):
        peer.client.find(Actor)


def test_packets_keep_to_the_limit_and_nothing_starves():
    server = net.Server(packet_size=200)
    peer = Peer(server)
    actors = [server.spawn(Actor(), owner=peer.link) for _ in range(60)]
    actors[0].blob = bytes(range(256)) * 8
    for tick in range(1, 120):  # Every object changes on every tick, and one packet leaves.
        for actor in actors:
            actor.hp = tick + 0.5
        actors[1].tell(tick, bytes(100))
        packet = peer.link.send()
        assert len(packet) <= 200
        peer.client.receive(packet)
        peer.up()
    assert min(peer.copy_of(actor).hp for actor in actors[1:]) > 100
    assert peer.copy_of(actors[0]).blob == actors[0].blob
    assert sum(entry[0] == "tell" for entry in peer.copy_of(actors[1]).log) > 30


def test_a_bad_value_is_named_and_holds_up_no_other_object():
    server, peer, actor, copy = joined()
    bad = server.spawn(so.new_object(Actor, "Bad"))
    bad.scores, actor.hp = [1, "x"], 1.0
    with pytest.raises(so.EncodeError, match=r"Bad.scores\[1\]: IntProperty needs a whole number"):
        server.tick()
    assert peer.sync() and copy.hp == 1.0  # noqa: PT018


def declare(width=Int32, entries="A B", reliable=True):
    class Stats(so.Struct):
        level: width = 0
        mood: so.Enum("Mood", entries) = prop()

    class Hero(so.Object):
        stats: list[Stats] = prop(replicated=True)

        @net.rpc("server", reliable=reliable)
        def heal(self) -> None: ...

    return Hero


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        (declare(width=so.Int64), "declare Stats differently, which Hero sends"),
        (declare(entries="B A"), "declare Mood differently"),
        (declare(reliable=False), "declare Hero differently"),
        (Actor, '"/Script/Game.Hero", which the client was not given'),
    ],
)
def test_peers_with_other_schemas_are_refused(theirs, message):
    server = net.Server(packet_size=300)
    peer, same = Peer(server, theirs), Peer(server, declare())
    server.spawn(declare()())
    for step in (peer.down, peer.up):
        with pytest.raises(so.SchemaError, match=message):
            step()
    same.sync()
    assert (peer.client.objects, server.links, len(same.client.objects)) == ([], [same.link], 1)


def test_closing_tells_the_peer():
    server, peer, actor, copy = joined()
    peer.link.close("kicked")
    assert (server.links, server.owner_of(actor), peer.link.closed) == ([], None, "kicked")
    peer.link.send()  # It is lost, so the client's next packet brings it on again.
    copy.move(1)
    peer.up()
    with pytest.raises(net.ClosedError, match="kicked"):
        peer.down()
    with pytest.raises(net.CallError, match="kicked"):
        copy.move(2)
    assert (actor.log, peer.sync()) == ([], [])


def test_a_packet_is_explained_to_the_bit():
    _, peer, actor, _ = joined()
    actor.hp, actor.items["Axe"] = 7.0, Item(count=3)
    actor.tell(5)
    explanation = peer.client.explain(packet := peer.link.send())
    values = {span.path: span.value for span in explanation.spans}
    assert (values["update.Actor.hp"], values["update.Actor.items[0].value.count"]) == (7.0, 3)
    assert values["reliable call.tell.number"] == 5
    assert sum(span.size for span in explanation.spans if span.depth == 0) == 8 * len(packet)
    assert peer.copy_of(actor).hp == 100.0


def test_sending_stops_at_a_full_window():
    server = net.Server(packet_size=300)
    peer = Peer(server)
    for _ in range(400):
        server.spawn(Actor(blob=bytes(140)))
    server.tick()
    assert len(peer.down()) == 256
    peer.sync()
    assert len(peer.client.objects) == 400


def test_a_new_owner_sees_only_what_is_there_while_it_owns():
    server, first, actor, _ = joined()
    second = Peer(server)
    second.sync()
    actor.secret = 77
    server.tick()
    server.set_owner(actor, second.link), server.set_owner(actor, first.link)
    second.sync()
    actor.secret = 0
    server.set_owner(actor, second.link)
    second.sync()
    assert all(update.state[8] in (None, 0) for update in so.identity_of(second.copy_of(actor)).net_object.history)


def test_a_delta_hook_that_rounds_does_not_drift():
    class Creep(so.Struct, traits=Trait.NET_DELTA_SERIALIZER):
        x: so.Double = 0.0

        def net_delta_serialize(self, ar, base):
            origin = base.x if base else 0.0
            self.x = origin + ar.i16(round((self.x - origin) * 10)) / 10

    class Snail(so.Object):
        creep: Creep = prop(replicated=True)

    server = net.Server()
    peer, snail = Peer(server, Snail), server.spawn(Snail())
    for _ in range(50):
        snail.creep.x += 0.04
        peer.sync()
    assert peer.copy_of(snail).creep.x == pytest.approx(2.0, abs=0.05)


def test_a_packet_that_cannot_be_applied_closes_the_link():
    server, peer, _, _ = joined()
    limited = Peer(server, max_objects=2)
    for _ in range(2):
        extra = server.spawn(Actor())
        limited.sync()
        server.destroy(extra)
    server.spawn(Actor()), server.spawn(Actor())
    for step in (limited.down, limited.up):
        with pytest.raises(so.Error, match="more than 2 objects"):
            step()
    assert server.links == [peer.link]


def test_a_bad_value_is_reported_once_and_a_last_change_arrives_with_its_call():
    server, peer, actor, copy = joined()
    actor.movement.location.x = float("nan")
    with pytest.raises(so.EncodeError, match="cannot be quantized"):
        peer.down()
    actor.hp = 0.0
    actor.tell(1)
    server.destroy(actor)
    peer.sync()
    assert [entry[0] for entry in copy.log] == ["hp", "tell"]


def test_a_client_with_a_token_refuses_another_link():
    server, peer, _, _ = joined()
    with pytest.raises(so.DecodeError, match="another connection"):
        net.Client(Actor, token=peer.link.token).receive(Peer(server).link.send())
