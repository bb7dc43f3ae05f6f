"""Loss, duplication, reordering, wrap-around and damage."""

import contextlib
import random

import pytest
from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

import structops as so
from structops import net
from structops.net.replication.packets import _checksum
from structops.net.replication.reliable import Inbox, Part
from tests.net.replication.peers import Actor, Item, Peer, joined, numbers

LARGE = random.Random(0).randbytes(50_000)
SOME = st.integers(0, 1000)


def skip_ahead(peer, sequence):
    """As if that many packets had gone each way."""
    for end in (peer.link, peer.client):
        sequencer = end._sequencer
        sequencer.next, sequencer.heard = sequence + 1, sequence
        sequencer.latest, sequencer._peer_heard, sequencer._arrived = sequence, sequence - 1, 1


def listener(ran):
    class Listener(Actor, path="/Script/Test.Actor"):
        """All of one client's objects write to the same log."""

        def __post_init__(self):
            self.log = ran

    return Listener


class Network(RuleBasedStateMachine):
    @initialize(seed=SOME, loss=st.sampled_from([0.3, 0.1, 0]), packet_size=st.sampled_from([1200, 400]))
    def start(self, seed, loss, packet_size):
        self.chance, self.loss, self.server = random.Random(seed), loss, net.Server(packet_size=packet_size)
        self.peers, self.wire, self.count = [], [], 0
        self.keepers, self.actors, self.expected = {}, [], {}
        self.join(), self.join()

    @rule()
    def join(self):
        if len(self.peers) < 3:
            self.peers.append(peer := Peer(self.server, listener(ran := [])))
            peer.ran = ran
            keeper = self.keepers[peer] = self.server.spawn(Actor(), owner=peer.link)
            if len(self.peers) < 3:  # The third joins over the bad network.
                peer.sync()
                skip_ahead(peer, 2**16 - self.chance.randrange(1, 12))
            self.expected[peer], self.expected[keeper] = [], []

    def pick(self, items):
        return self.chance.choice(list(items))

    @rule()
    def spawn(self):
        self.actors.append(self.server.spawn(Actor(), owner=self.pick(self.peers).link))

    @rule()
    def destroy(self):
        if self.actors:
            self.server.destroy(self.actors.pop(self.chance.randrange(len(self.actors))))

    @rule(number=SOME, size=st.sampled_from([0, 10, 3000]))
    def change(self, number, size):
        for _ in range(4):
            actor = self.pick(self.server.objects)
            match self.chance.randrange(7):
                case 0:
                    actor.hp, actor.secret = number / 4, number
                case 1:
                    actor.scores.insert(number % 3, number)
                case 2:
                    actor.items[f"item{number % 4}"] = Item(count=number)
                case 3:
                    actor.blob = self.chance.randbytes(size)
                case 4:
                    actor.friend = actor.bag.holder = self.pick(self.server.objects)
                case 5:
                    actor.bag.slots.pop(number % 3, None) or actor.bag.slots.update({number % 3: str(number)})
                case 6:
                    actor.movement.location.x += number
            self.exchange()

    @rule(is_large=st.sampled_from([False, False, False, True]))
    def call(self, is_large):
        data, self.count = LARGE if is_large else b"", self.count + 3
        actor = self.pick(self.server.objects)
        owner = next(peer for peer in self.peers if peer.link is self.server.owner_of(actor))
        actor.tell(self.count, data, self.pick(self.server.objects))
        actor.whisper(self.count + 1)
        actor.announce(self.count + 2)
        self.expected[owner].append((self.count, data))
        for peer in self.peers:
            self.expected[peer].append((self.count + 2,))
        keeper = self.keepers[owner]
        with contextlib.suppress(KeyError):
            owner.copy_of(keeper).ask(self.count, data)
            owner.copy_of(keeper).move(self.count + 1)
            self.expected[keeper].append((self.count, data))
        self.exchange()

    @rule()
    def exchange(self):
        for peer in self.peers:
            for sender, receiver in ((peer.link, peer.client), (peer.client, peer.link)):
                for packet in iter(sender.send, b""):
                    copies = 0 if self.chance.random() < self.loss else 2 if self.chance.random() < 0.2 else 1
                    self.wire += [(self.chance.choice([0, 0, 0, 1, 4]), receiver, packet) for _ in range(copies)]
        due, self.wire = (
            [one for one in self.wire if not one[0]],
            [(one[0] - 1, *one[1:]) for one in self.wire if one[0]],
        )
        for _, receiver, packet in due:
            receiver.receive(packet)

    def teardown(self):
        if not hasattr(self, "server"):
            return
        for _ in range(3000):
            self.exchange()
            if not self.wire and all(peer.link.is_settled and peer.client.is_settled for peer in self.peers):
                break
        for peer in self.peers:
            self.check_state(peer)
            ran = [entry[1:3] for entry in peer.ran if entry[0] in ("tell", "announce")]
            assert ran == self.expected[peer]
            assert None not in [entry[3] for entry in peer.ran if entry[0] == "tell"]
            keeper = self.keepers[peer]
            assert [entry[1:3] for entry in keeper.log if entry[0] == "ask"] == self.expected[keeper]
            for order in ([entry[1] for entry in peer.ran if entry[0] != "hp"], numbers(keeper, "ask", "move")):
                assert order == sorted(set(order))
            assert not peer.link.refused
            assert not peer.client.refused

    def check_state(self, peer):
        def ids(side, actor):
            return [side.id_of(one) if one in side.objects else None for one in (actor, actor.friend, actor.bag.holder)]

        assert len(peer.client.objects) == len(self.server.objects)
        for actor, copy in zip(self.server.objects, peer.client.objects, strict=True):
            for field in ("hp", "scores", "items", "blob", "movement"):
                assert getattr(copy, field) == getattr(actor, field)
            assert (copy.bag.slots, ids(peer.client, copy)) == (actor.bag.slots, ids(self.server, actor))
            assert copy.secret == (actor.secret if self.server.owner_of(actor) is peer.link else 0)


TestNetwork = Network.TestCase
TestNetwork.settings = settings(max_examples=25, stateful_step_count=30)


def traffic():
    server = net.Server()
    peer = Peer(server)
    actor = server.spawn(Actor(scores=[1, 2], items={"a": Item(count=1)}), owner=peer.link)
    actor.friend, actor.bag.slots = actor, {1: "x"}
    actor.tell(1, b"ab", actor), actor.whisper(2)
    return server, peer, actor


def test_a_damaged_packet_is_our_error_and_changes_nothing():
    server, peer, actor = traffic()
    packet, other = peer.link.send(), Peer(server)
    flipped = (int.from_bytes(packet) ^ 1 << bit for bit in range(8 * len(packet)))
    for bad in (*(packet[:size] for size in range(1, len(packet))), *(one.to_bytes(len(packet)) for one in flipped)):
        with pytest.raises(so.DecodeError, match="at byte"):
            peer.client.receive(bad)
    assert (peer.client.objects, peer.client.send()) == ([], b"")
    peer.client.receive(packet), peer.client.receive(packet)
    peer.copy_of(actor).ask(1)
    call = peer.client.send()
    other.sync()
    for end, stray in ((other.link, call), (other.client, packet), (peer.link, packet), (peer.client, call)):
        with pytest.raises(so.DecodeError):
            end.receive(stray)
    peer.link.receive(call), peer.link.receive(call)
    assert (numbers(actor, "ask"), numbers(peer.copy_of(actor), "tell", "whisper")) == ([1], [1, 2])


def test_a_packet_from_before_the_numbers_wrapped_is_refused():
    _, peer, actor, copy = joined()
    copy.move(1)
    [packet] = peer.up()
    skip_ahead(peer, 2**16 + 1)
    with pytest.raises(so.DecodeError, match="replayed"):
        peer.link.receive(packet)
    assert numbers(actor, "move") == [1]


def test_a_long_silence_is_survived():
    _, peer, actor, copy = joined()
    peer.link._sequencer.next += 100_000
    actor.hp = 1.0
    peer.sync()
    assert copy.hp == 1.0


@pytest.mark.parametrize("to_client", [True, False])
def test_nonsense_under_a_good_checksum_is_all_or_nothing(to_client):
    chance, accepted = random.Random(1), 0
    for _ in range(400):
        _, peer, actor = traffic()
        peer.sync()
        copy = peer.copy_of(actor)
        actor.hp, actor.scores, actor.bag.slots, actor.movement.asleep = 0.1, [2, 3], {2: "y"}, True
        actor.tell(3), copy.ask(3, b"abc", copy), copy.move(4)
        sender, receiver = (peer.link, peer.client) if to_client else (peer.client, peer.link)
        body = bytearray(sender.send()[:-4])
        for _ in range(chance.randint(1, 3)):
            body[chance.randrange(5, len(body))] ^= 1 << chance.randrange(8)
        checksum = _checksum(bytes(body), to_client, 0, sender._sequencer.next - 1, sender._sequencer.latest)
        before = so.to_bytes(copy), len(copy.log), len(actor.log)
        try:
            receiver.receive(bytes(body) + checksum)
            accepted += 1
        except so.Error:
            assert (so.to_bytes(copy), len(copy.log), len(actor.log)) == before
    assert 20 < accepted < 380


def test_what_a_peer_can_make_the_other_hold_is_bounded():
    with pytest.raises(so.DecodeError, match="too far ahead"):
        Inbox().taking([Part(256, True, True, b"x")], 0)
    with pytest.raises(so.DecodeError, match="longer than 16777215 bits"):
        Inbox().taking([Part(number, not number, False, bytes(60_000)) for number in range(40)], 0)
    server, peer, actor, copy = joined()
    for number in range(600):  # Nothing is acknowledged.
        actor.hp = float(number)
        peer.down()
    assert len(peer.link._sequencer.in_flight) <= 256
    assert len(so.identity_of(copy).net_object.history) <= 258
    for number in range(5000):
        actor.whisper(number)
    peer.sync()
    assert (copy.hp, peer.link.dropped) == (599.0, 5000 - 4096)
    server.spawn(Actor())
    with pytest.raises(so.DecodeError, match="more than 1 objects"):
        Peer(server, max_objects=1).down()
