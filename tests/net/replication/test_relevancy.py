"""Subobjects, filters, priorities, budgets and the push model."""

import collections
import gc
import random

import pytest

import structops as so
from structops import Int32, Trait, net, prop
from tests.net.replication.peers import Actor, Peer, joined, numbers


class Part(Actor):
    pass


class Pawn(so.Object):
    movement: net.RepMovement = prop(replicated=True)
    count: Int32 = prop(replicated=True)
    predicted: Int32 = prop(condition="autonomous_only")
    smoothed: Int32 = prop(condition="simulated_only")
    pushed: Int32 = prop(condition="simulated_or_physics")


def pawn_at(x, y=0):
    return Pawn(movement=net.RepMovement(location=so.Vector(x, y, 0)))


def ids(side):
    return [side.id_of(obj) for obj in side.objects]


def with_part(server, owner=None, **values):
    actor = Actor()
    actor.friend = so.new_object(Part, "Engine", outer=actor)
    vars(actor.friend).update(values)
    server.spawn(actor, owner=owner)
    return actor, server.spawn(actor.friend, parent=actor)


# Subobjects


@pytest.mark.parametrize("size", [0, 5000])
def test_a_subobject_arrives_with_its_parent_and_keeps_its_name_and_outer(size):
    server, seen = net.Server(packet_size=300), []
    peer = Peer(server, Actor, Part, on_spawn=lambda obj: seen.append(obj.friend))
    for _ in range(12):
        actor, _ = with_part(server, blob=bytes(size))
    for _ in range(400):
        peer.client.receive(peer.link.send())
        assert len(peer.client.find_all(Part)) * 2 == len(peer.client.objects)
        peer.up()
    copy = peer.copy_of(actor)
    identity = so.identity_of(copy.friend)
    assert (identity.name, identity.outer, len(copy.friend.blob)) == ("Engine", copy, size)
    assert [type(friend) for friend in seen[::2]] == [Part] * 12


def test_a_subobject_shares_its_parents_owner_dormancy_relevancy_and_end():
    server = net.Server()
    peer, other = Peer(server, Actor, Part), Peer(server, Actor, Part)
    actor, part = with_part(server, peer.link, secret=7)
    peer.sync(), other.sync()
    assert (peer.copy_of(part).secret, other.copy_of(part).secret) == (7, 0)
    peer.copy_of(part).ask(1), other.copy_of(part).ask(2), part.tell(3)
    peer.sync(), other.sync()
    assert (numbers(part, "ask"), numbers(peer.copy_of(part), "tell")) == ([1], [3])
    server.set_owner(actor, other.link), server.set_dormant(actor), server.tick()
    part.hp = 1.0
    server.tick(), other.sync()
    assert (other.client.owns(other.copy_of(part)), other.copy_of(part).hp) == (True, 100.0)
    server.flush(actor), server.tick(), other.sync()
    assert other.copy_of(part).hp == 1.0
    with pytest.raises(so.SchemaError, match="its parent's owner"):
        server.set_owner(part, peer.link)
    peer.link.set_relevant(actor, False), peer.sync()
    assert (peer.client.objects, peer.link.is_relevant(part)) == ([], False)
    server.destroy(actor), other.sync()
    assert server.objects == other.client.objects == []


def test_a_subobject_that_the_constructor_makes_is_found_by_its_name():
    class Car(so.Object):
        engine: Part | None = None

        def __post_init__(self):
            self.engine = so.new_object(Part, "Engine", outer=self)

    server = net.Server()
    peer, car = Peer(server, Car, Part), server.spawn(Car())
    server.spawn(car.engine, parent=car).hp = 5.0
    peer.sync()
    assert peer.copy_of(car).engine is peer.copy_of(car.engine)
    assert peer.copy_of(car).engine.hp == 5.0


# Filters


@pytest.mark.parametrize("destroy_arrives", [True, False])
def test_an_object_comes_back_whole_with_no_wait_for_an_answer(destroy_arrives):
    server, peer, actor, _ = joined()
    holder = server.spawn(Actor(friend=actor))
    peer.sync()
    peer.link.set_relevant(actor, False)
    destroy = peer.link.send()
    if destroy_arrives:
        peer.client.receive(destroy)
        assert (len(peer.client.objects), peer.copy_of(holder).friend) == (1, None)
    with pytest.raises(net.CallError, match="hidden from its owner"):
        actor.tell(1)
    actor.announce(2)
    actor.seed, actor.hp = 4, 5.0
    server.tick(), peer.link.set_relevant(actor, True), peer.down()
    peer.client.receive(destroy), peer.sync()
    copy = peer.copy_of(actor)
    assert (copy.seed, copy.hp, numbers(copy, "announce"), peer.copy_of(holder).friend) == (4, 5.0, [], copy)


def test_owner_only_objects_and_groups():
    server = net.Server()
    red, blue = Peer(server), Peer(server)
    red.link.groups = ["red"]
    private, flag = server.spawn(Actor(), owner=blue.link, owner_only=True), server.spawn(Actor(), groups="red")

    def held():
        red.sync(), blue.sync()
        return ids(red.client), ids(blue.client)

    assert held() == ([4], [2])
    server.set_owner(private, red.link)
    blue.link.groups = {"red", "blue"}
    assert held() == ([2, 4], [4])
    server.set_groups(flag, ["blue"])
    assert held() == ([2], [4])


def test_a_client_has_what_is_near_its_viewpoint():
    chance, server = random.Random(1), net.Server(cull_distance=1000)
    peer = Peer(server, Pawn)
    pawns = [server.spawn(pawn_at(chance.randint(-3000, 3000), chance.randint(-3000, 3000))) for _ in range(150)]
    own = server.spawn(pawn_at(10**6), owner=peer.link)
    for _ in range(15):
        peer.link.viewpoint = at = so.Vector(chance.randint(-2000, 2000), chance.randint(-2000, 2000), 50)
        for pawn in pawns:
            pawn.movement.location.x += chance.randint(-400, 400)
        server.tick(), peer.sync()
        held = set(ids(peer.client))
        assert server.id_of(own) in held
        for pawn in pawns:
            distance = abs(complex(pawn.movement.location.x - at.x, pawn.movement.location.y - at.y))
            assert distance < 1460 if server.id_of(pawn) in held else distance > 1000
    assert 10 < len(held) < 50


@pytest.mark.parametrize("seed", range(6))
def test_filters_and_subobjects_converge_on_a_bad_network(seed):
    chance, server, wire = random.Random(seed), net.Server(packet_size=300, budget=[None, 400][seed % 2]), []
    peer, roots, told = Peer(server, Actor, Part), [], []
    for frame in range(3000):
        if frame < 250:
            obj = chance.choice(server.objects or [None])
            match chance.randrange(8) if obj else 0:
                case 0 if len(roots) < 4:
                    roots.append(with_part(server, peer.link if frame % 2 else None)[0])
                case 1:
                    server.spawn(so.new_object(Part, f"Part{frame}", outer=obj), parent=obj)
                case 2 if frame % 3 == 0:
                    server.destroy(obj)
                    roots = [root for root in roots if root is not obj]
                case 3 | 4 | 5:
                    peer.link.set_relevant(chance.choice([obj, *roots]), chance.random() < 0.6)
                case 6:
                    obj.blob = chance.randbytes(chance.choice([5, 5, 600]))
                case 7 if peer.link.is_relevant(obj):
                    obj.announce(frame), told.append(frame)
        elif not wire and peer.link.is_settled:
            break
        server.tick()
        for sender, receiver in ((peer.link, peer.client), (peer.client, peer.link)):
            wire += [
                (frame + chance.randrange(4), receiver, one) for one in iter(sender.send, b"") if chance.random() > 0.2
            ]
        for _, receiver, packet in [one for one in wire if one[0] == frame]:
            receiver.receive(packet)
        wire = [one for one in wire if one[0] > frame]
    relevant = [obj for obj in server.objects if peer.link.is_relevant(obj)]
    assert (ids(peer.client), list(peer.client.refused)) == ([server.id_of(obj) for obj in relevant], [])
    assert told
    for obj in relevant:
        outer = so.identity_of(obj).outer
        assert (peer.copy_of(obj).blob, so.identity_of(peer.copy_of(obj)).outer) == (
            obj.blob,
            outer and peer.copy_of(outer),
        )


# Priorities and budgets


def crowd(server, ticks, send):
    """How late each of 100 pawns was at worst, when all change on every tick. The client owns the last."""
    peer = Peer(server, Pawn)
    if server._grid:
        peer.link.viewpoint = (0, 0)
    pawns = [server.spawn(pawn_at(10 * at), owner=peer.link if at == 99 else None) for at in range(100)]
    for _ in range(60):
        server.tick(), peer.down(), peer.up()
    copies, worst = [peer.copy_of(pawn) for pawn in pawns], [0] * 100
    for tick in range(1, ticks):
        for pawn in pawns:
            pawn.count = tick
        server.tick(), send(peer), peer.up()
        worst = [max(late, tick - copy.count) for late, copy in zip(worst, copies, strict=True)]
    return worst


def within_budget(peer):
    assert 100 < sum(map(len, peer.down())) <= 128


def test_an_owned_object_is_never_late_and_nothing_starves():
    by_budget = crowd(net.Server(budget=128), 30, within_budget)
    by_hand = crowd(net.Server(packet_size=128), 30, lambda peer: peer.client.receive(peer.link.send()))
    for worst in (by_budget, by_hand):
        assert worst[99] == 0
        assert 0 < min(worst[:99]) <= max(worst) <= 4


def test_what_is_near_or_important_is_sent_more_often():
    worst = crowd(net.Server(budget=128, cull_distance=1000), 40, within_budget)
    assert max(worst[:5]) < min(worst[90:99]) <= max(worst) < 12
    server = net.Server(budget=128, priority=lambda pawn, link: 50 if pawn.movement.location.x == 500 else 1)
    worst = crowd(server, 30, within_budget)
    assert worst[50] == 0 < worst[51]


def test_a_budget_holds_for_large_updates_and_calls_and_can_be_lowered():
    server, peer, actor, copy = joined()
    actor.tell(1, bytes(3000)), server.tick(), peer.link.send()
    peer.link.budget, actor.blob, sizes = 200, bytes(2000), []
    actor.tell(2, bytes(1000))
    for _ in range(150):
        server.tick(), sizes.append(sum(map(len, peer.down()))), peer.up()
    assert (numbers(copy, "tell"), copy.blob, peer.link.is_settled) == ([1, 2], actor.blob, True)
    actor.blob = b"x" * 1000
    for _ in range(40):
        server.tick()
        assert sum(map(len, peer.down())) <= 200
        peer.up()
    assert copy.blob == actor.blob


def test_a_class_can_cap_its_update_rate():
    class Slow(Pawn, update_interval=3):
        pass

    server, seen = net.Server(), []
    peer, slow = Peer(server, Slow), server.spawn(Slow())
    for tick in range(1, 11):
        slow.count = min(tick, 8)
        server.tick(), peer.sync(), seen.append(peer.copy_of(slow).count)
    assert seen == [1, 1, 1, 4, 4, 4, 7, 7, 7, 8]


# Conditions and the push model


def test_the_simulated_and_autonomous_conditions():
    server = net.Server()
    owner, other = Peer(server, Pawn), Peer(server, Pawn)
    pawn, pet = (
        server.spawn(Pawn(predicted=1, smoothed=2, pushed=3), owner=owner.link, autonomous=on) for on in (True, False)
    )

    def seen(peer, obj):
        peer.sync()
        return peer.copy_of(obj).predicted, peer.copy_of(obj).smoothed, peer.copy_of(obj).pushed

    assert [seen(owner, pawn), seen(other, pawn), seen(owner, pet)] == [(1, 0, 0), (0, 2, 3), (0, 2, 3)]
    pawn.movement.angular_velocity = so.Vector()
    assert seen(owner, pawn) == (1, 0, 3)


def test_the_push_model_looks_only_at_what_is_marked():
    server, peer, actor, copy = joined(push_model=True)
    actor.hp, actor.scores = 1.0, [2]
    peer.sync()
    assert (copy.hp, copy.scores) == (100.0, [])
    server.mark_dirty(actor, "scores"), peer.sync()
    assert (copy.hp, copy.scores) == (100.0, [2])
    server.mark_dirty(actor), peer.sync()
    assert copy.hp == 1.0
    with pytest.raises(so.SchemaError, match='did you mean "scores"'):
        server.mark_dirty(actor, "score")


# Delay, local members and memory


@pytest.mark.parametrize("loss", [0, 0.2])
def test_a_connection_settles_at_every_delay(loss):
    for delay in range(61):
        chance, server, wire = random.Random(delay), net.Server(), collections.defaultdict(list)
        link, client, pawn, sent = server.connect(), net.Client(Pawn), server.spawn(Pawn()), 0
        for frame in range(6000):
            pawn.count = min(frame, 5)
            server.tick()
            for sender, receiver in ((link, client), (client, link)):
                for packet in iter(sender.send, b""):
                    sent += sender is link
                    wire[frame + delay] += [(receiver, packet)] * (chance.random() >= loss)
            for receiver, packet in wire.pop(frame, ()):
                receiver.receive(packet)
            if frame > 5 and link.is_settled and client.is_settled:
                break
        assert (client.find(Pawn).count, link.is_settled) == (5, True)
        assert loss or (frame <= 4 * delay + 10 and sent <= 13)


def test_a_known_round_trip_needs_no_resending():
    server, wire, sent = net.Server(), collections.defaultdict(list), []
    link, client, pawn = server.connect(), net.Client(Pawn), server.spawn(Pawn())
    for frame in range(1000):
        pawn.count = frame // 200
        server.tick()
        for sender, receiver in ((link, client), (client, link)):
            for packet in iter(sender.send, b""):
                wire[frame + 30].append((receiver, packet))
                sent += [frame] * (sender is link)
        for receiver, packet in wire.pop(frame, ()):
            receiver.receive(packet)
    assert [frame for frame in sent if frame >= 200] == [200, 400, 600, 800]


def test_an_update_leaves_a_clients_unreflected_members():
    class State(so.Struct):
        count: Int32 = 0
        listener: object = so.unreflected(None)

    class Hooked(State, traits=Trait.NET_SERIALIZER):
        flag: bool = so.unreflected(False)

        def net_serialize(self, ar):
            self.count, self.flag = ar.i32(self.count), ar.bit(self.flag)

    class Holder(so.Object):
        one: State = prop(replicated=True)
        listed: list[State] = prop([State()], replicated=True)
        keyed: dict[Int32, State] = prop({1: State()}, replicated=True)
        hooked: Hooked = prop(replicated=True)

    def states(holder):
        return holder.one, holder.listed[0], holder.keyed[1], holder.hooked

    server, listener = net.Server(), []
    peer, holder = Peer(server, Holder), server.spawn(Holder(hooked=Hooked(flag=True)))
    peer.sync()
    for theirs, ours in zip(states(peer.copy_of(holder)), states(holder), strict=True):
        theirs.listener, ours.count = listener, 1
    holder.hooked.flag = False
    peer.sync()
    assert [(one.count, one.listener is listener) for one in states(peer.copy_of(holder))] == [(1, True)] * 4
    assert peer.copy_of(holder).hooked.flag is False


@pytest.mark.parametrize("sends", [True, False])
def test_a_silent_client_does_not_make_the_server_keep_destroyed_objects(sends):
    class Shot(so.Object):
        count: Int32 = prop(replicated=True)

    server, kept = net.Server(), []
    peer = Peer(server, Shot)
    for number in range(3000):
        shot = server.spawn(Shot(count=number))
        server.tick()
        while sends and peer.link.send():
            pass
        server.destroy(shot)
        if number % 1500 == 1499:
            kept.append(sum(type(obj) is Shot for obj in so.Heap.current().objects()))
    gc.collect()
    assert max(kept) < 300
    server.spawn(Shot(count=-1)), server.tick(), peer.sync()
    assert [shot.count for shot in peer.client.objects] == [-1]
