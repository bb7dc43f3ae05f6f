import functools

import pytest

import structops as so
from structops import Float, Int32, net
from structops.net.replication.calls import Call
from structops.net.replication.varints import Fragment, write_count
from tests.net.replication.peers import Actor, Peer, joined, numbers


def test_reflected_functions_are_found_and_called_by_name():
    actor = Actor()
    assert so.process_event(actor, "Cheat", amount=2) == 102.0
    described = {function.name: function for function in so.reflect(Actor).functions}
    assert described["cheat"][2:5] == ((("amount", "FloatProperty"),), "FloatProperty", so.FunctionFlag.NONE)
    assert described["tell"].flags == so.FunctionFlag.NET_CLIENT | so.FunctionFlag.NET_RELIABLE
    with pytest.raises(so.EncodeError, match=r"Actor.cheat.amount: FloatProperty needs a number"):
        so.process_event(actor, "cheat", "x")
    with pytest.raises(so.SchemaError, match='did you mean "cheat"'):
        so.process_event(actor, "cheet")


def test_bad_declarations_are_listed():
    with pytest.raises(so.SchemaError) as caught:

        class Bad(Actor):
            odd: Int32 = so.prop(rep_notify="missing")

            @net.rpc("client")
            def ask(self, number: Int32) -> None: ...

            @net.rpc("server", validate=True)
            def wide(self, number: int) -> None: ...

            @net.rpc("server")
            def answer(self) -> Float: ...

    assert caught.value.faults == [
        "ask: an override keeps the name and flags of Actor.ask, so it needs no decorator",
        "wide: validate=True needs the method wide_validate",
        "wide: number: int is not a property type (say how wide: Int32, Int64, UInt8 and so on)",
        "answer: an RPC cannot return a value",
        'odd: rep_notify must name a method, and there is none called "missing"',
    ]


def test_each_sort_of_call_runs_where_it_should():
    server, owner, actor, copy = joined()
    other = Peer(server)
    copy.ask(1, other=copy)
    actor.tell(2, other=actor)
    actor.announce(3)
    actor.flash(so.Vector(1.4, 2.6, 0))
    owner.sync(), other.sync()
    assert actor.log == [("announce", 3), ("flash", so.Vector(1.4, 2.6, 0)), ("ask", 1, b"", actor)]
    assert other.copy_of(actor).log == [("announce", 3), ("flash", so.Vector(1, 3, 0))]
    assert copy.log == [("tell", 2, b"", copy), *other.copy_of(actor).log]
    with pytest.raises(net.CallError, match=r"only the server may call Actor.announce"):
        copy.announce(1)


def test_an_override_is_routed_once_and_may_call_its_parent():
    class Mixin:
        def move(self, number):
            self.log.append(("mixin", number))

    class Elite(Mixin, Actor):
        def ask(self, number, data=b"", other=None):
            super().ask(number + 1)

        def ask_validate(self, number, data, other):
            return True

    server = net.Server()
    peer = Peer(server, Elite)
    elite = server.spawn(Elite(), owner=peer.link)
    peer.sync()
    peer.copy_of(elite).ask(-5)
    so.process_event(peer.copy_of(elite), "move", 2)
    peer.sync()
    assert (elite.log, peer.copy_of(elite).log) == ([("ask", -4, b"", None), ("mixin", 2)], [])


def test_a_call_waits_for_its_objects_and_a_destroy_for_its_calls():
    server = net.Server()
    gone = []
    peer = Peer(server, on_destroy=gone.append)
    actor, large = server.spawn(Actor(), owner=peer.link), server.spawn(Actor(blob=bytes(3000)))
    actor.tell(1, other=large)
    server.destroy(actor), server.destroy(large)
    peer.link.send()
    peer.sync()
    [(_, number, _, other)] = next(copy.log for copy in gone if copy.log)
    assert (number, len(other.blob), len(gone), peer.client.objects) == (1, 3000, 2, [])


def test_unicast_calls_keep_their_order_and_a_lost_unreliable_one_holds_up_nothing():
    _, peer, actor, copy = joined()
    copy.move(0)
    peer.client.send()
    copy.ask(1), copy.move(2), copy.ask(3)
    peer.up()
    copy.ask(4)
    peer.client.send()
    copy.move(5), copy.ask(6)  # 5 cannot run before 4, and so does not run.
    peer.sync()
    assert numbers(actor, "ask", "move") == [1, 2, 3, 4, 6]


def test_an_immediate_call_need_not_wait_for_the_tick():
    server, peer, actor, copy = joined()
    server.tick()
    actor.hp = 1.0
    actor.whisper(1)
    assert peer.link.send_immediate() == b""
    actor.flash(so.Vector())
    peer.client.receive(peer.link.send_immediate())
    assert ([entry[0] for entry in copy.log], copy.hp, peer.link.send_immediate()) == (["whisper", "flash"], 100.0, b"")


@pytest.mark.parametrize(("rule", "hp"), [("flush", 1.0), ("send", 100.0), ("refuse", None)])
def test_the_rule_for_dormant_objects(rule, hp):
    server, peer, actor, copy = joined(dormant_calls=rule)
    server.set_dormant(actor)
    peer.sync()
    actor.hp = 1.0
    if rule == "refuse":
        with pytest.raises(net.CallError, match="dormant"):
            actor.tell(1)
        server.flush(actor)
    actor.tell(2)
    peer.sync()
    assert (numbers(copy, "tell"), copy.hp) == ([2], hp or 1.0)


def test_256_calls_are_in_flight_and_then_there_is_back_pressure():
    _, peer, actor, copy = joined()
    for number in range(4096):
        copy.ask(number)
    with pytest.raises(net.QueueFullError, match="4096 reliable calls"):
        copy.ask(4096)
    peer.up()
    assert (len(actor.log), peer.client.backlog) == (256, 4096)
    peer.sync()
    assert (numbers(actor, "ask"), peer.client.backlog) == ([*range(4096)], 0)


def test_a_client_that_stops_answering_is_closed_rather_than_hold_up_a_multicast():
    server, peer, actor, copy = joined()
    stalled = Peer(server)
    for number in range(4100):
        actor.announce(number)
        if number % 2000 == 0:
            peer.sync()
    peer.sync()
    assert (len(copy.log), stalled.link.closed) == (4100, "Actor.announce overflowed the reliable queue")


def test_a_call_may_be_as_large_as_24_bits_can_count():
    _, peer, actor, copy = joined()
    with pytest.raises(so.EncodeError, match="at most 16777215"):
        copy.ask(1, bytes(2**21))
    copy.ask(2, data := bytes(range(256)) * (2**13 - 1))
    assert max(map(len, peer.sync())) <= 1200
    assert actor.log == [("ask", 2, data, None)]


def forged(guid, locator):
    def write(ar):
        write_count(ar, guid // 2, 6)
        write_count(ar, locator, 2)

    size, bits = Fragment.of(write)
    return Call(so.FunctionFlag.NET_RELIABLE, bits.to_bytes((size + 7) // 8 + 1, "little"))


def test_a_refused_call_is_reported_and_never_runs(caplog):
    server, owner, actor, copy = joined()
    other = Peer(server)
    other.sync()
    other.copy_of(actor).ask(1)
    copy.ask(-1)
    for guid, locator in ((8, 0), (2, 2), (2, 6), (2, 7)):
        owner.client._calls.add(forged(guid, locator), 1000)
    copy.ask(2)
    owner.link._calls.add(forged(2, 0), 1000)
    owner.sync(), other.sync()
    assert [str(refusal) for refusal in (*other.link.refused, *owner.link.refused, *owner.client.refused)] == [
        "refused Actor.ask: the caller does not own the object",
        "refused Actor.ask: its validation failed",
        "refused a call: there is no object 8",
        "refused Actor.tell: only the server may call it",
        "refused Actor.cheat: it is not an RPC",
        "refused a call: Actor has no function 7",
        "refused Actor.ask: only a client may call it",
    ]
    assert (numbers(actor, "ask", "tell"), copy.log, actor.hp, len(caplog.records)) == ([2], [], 100.0, 7)


def test_a_client_cannot_name_an_object_that_is_not_replicated():
    _, peer, actor, copy = joined()
    private = Actor()
    copy.ask(1, other=so.External(so.identity_of(private).path))
    peer.sync()
    assert isinstance(actor.log[0][3], so.External)


def test_a_call_that_raises_does_not_cost_the_others():
    class Clumsy(Actor):
        def ask(self, number, data, other):
            super().ask(1 // number)

    server = net.Server()
    peer = Peer(server, Clumsy)
    clumsy = server.spawn(Clumsy(), owner=peer.link)
    peer.sync()
    peer.copy_of(clumsy).ask(0), peer.copy_of(clumsy).ask(1)
    with pytest.raises(net.HandlerError, match=r"Actor.ask raised ZeroDivisionError"):
        peer.up()
    peer.sync()
    assert numbers(clumsy, "ask") == [1]


def test_unreliable_multicasts_do_not_starve_a_large_call():
    _, peer, actor, copy = joined()
    actor.tell(1, bytes(3000))
    for _ in range(20):
        for _ in range(20):
            actor.flash(so.Vector())
        peer.client.receive(peer.link.send())
    assert numbers(copy, "tell") == [1]


def test_a_decorator_above_an_rpc_runs_where_the_body_does():
    def doubled(method):
        return functools.wraps(method)(lambda self, number: method(self, 2 * number))

    class Wrapped(Actor):
        @doubled
        @net.rpc("server", reliable=True)
        def bet(self, number: Int32) -> None:
            self.log.append(number)

    server = net.Server()
    peer = Peer(server, Wrapped)
    actor = server.spawn(Wrapped(), owner=peer.link)
    peer.sync()
    peer.copy_of(actor).bet(2)
    peer.sync()
    assert (actor.log, peer.copy_of(actor).log) == ([4], [])
