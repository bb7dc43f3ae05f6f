import pytest

import structops as so
from structops import Float, FunctionFlag as Flag, Int32, Name, net
from structops.classes.functions.function import find_function


class Player(so.Object):
    hp: Float = so.prop(2.0, replicated=True)
    log: list[Name] = []

    @so.function(callable=True, meta={"Category": "Health"})
    def heal(self, amount: Float = 1.0, marks: list[Int32] = [1]) -> list[Int32]:  # noqa: B006
        self.hp += amount
        marks.append(2)
        return marks

    @so.function(pure=True, const=True)
    def is_alive(self) -> bool:
        return self.hp > 0

    @so.function(name="Armor", event="native")
    def armor(self, base: Int32) -> Int32:
        return base + 1

    @so.function(event="implementable", out=("where", "marks"))
    def on_hit(self, by: Name) -> tuple[bool, so.Vector, list[Int32]]:
        raise NotImplementedError

    @so.function(event="implementable")
    def on_death(self) -> None:
        """Only a docstring."""

    @so.function(out="count")
    def bump(self, count: Int32) -> Int32:
        return count + 1

    @staticmethod
    @so.function(pure=True)
    def double(number: Int32 = 4) -> Int32:
        return 2 * number

    @so.function(exec=True, authority_only=True)
    @staticmethod
    def version() -> Int32:
        return 7

    @so.function(authority_only=True)
    def kill(self) -> bool:
        self.log.append("kill")
        return True

    @so.function(cosmetic=True)
    def sparkle(self) -> None:
        self.log.append("sparkle")

    @net.rpc("multicast", reliable=True, callable=True, cosmetic=True)
    def flash(self) -> None:
        self.log.append("flash")

    @net.rpc("server", reliable=True, authority_only=True, exec=True)
    def ask(self) -> None:
        self.log.append("ask")


class Knight(Player):
    def armor(self, base):
        return 10 * super().armor(base)

    def on_hit(self, by):
        return (True, *super().on_hit(by)[1:]) if by == "Orc" else by

    @so.function(event="implementable")
    def on_death(self) -> None:
        self.log.append("dead")

    @staticmethod
    def double(number=4):
        return 3 * number

    def kill(self):
        self.log.append("knight")
        return super().kill()


def faults_of(parent=so.Object, **members):
    with pytest.raises(so.SchemaError) as caught:
        type("Bad", (parent,), members)
    return caught.value.faults


def test_specifiers_become_flags():
    flags = {one.name: one.flags for one in so.reflect(Knight).functions}
    assert flags["heal"] == Flag.CALLABLE
    assert flags["is_alive"] == Flag.CALLABLE | Flag.PURE | Flag.CONST
    assert (flags["Armor"], flags["on_hit"]) == (Flag.NATIVE_EVENT, Flag.IMPLEMENTABLE_EVENT)
    assert flags["double"] == Flag.STATIC | Flag.CALLABLE | Flag.PURE
    assert flags["version"] == Flag.STATIC | Flag.EXEC | Flag.AUTHORITY_ONLY
    assert flags["flash"] == Flag.NET_MULTICAST | Flag.NET_RELIABLE | Flag.CALLABLE | Flag.COSMETIC
    assert find_function(Knight, "heal").meta == {"Category": "Health"}


def test_a_native_event_falls_back_on_its_body():
    assert [so.process_event(cls(), "armor", 1) for cls in (Player, Knight)] == [2, 20]


def test_an_implementable_event_gives_defaults_until_it_is_overridden():
    assert Player().on_hit("Orc") == so.process_event(Player(), "on_hit", "Orc") == (False, so.Vector(), [])
    assert so.process_event(Knight(), "on_hit", by="Orc") == (True, so.Vector(), [])
    assert Player().on_death() is None
    (knight := Knight()).on_death()
    assert knight.log == ["dead"]
    with pytest.raises(TypeError, match=r"Player\.on_hit: missing"):
        Player().on_hit()


def test_out_parameters_are_checked():
    assert so.process_event(Player(), "bump", 1) == 2
    assert find_function(Player, "bump").result is None
    with pytest.raises(so.EncodeError, match=r"Player\.bump\.count: "):
        so.process_event(Player(), "bump", 2**31 - 1)
    with pytest.raises(so.EncodeError, match=r"must be the tuple \(ReturnValue, where, marks\)"):
        so.process_event(Knight(), "on_hit", "Elf")


def test_each_call_gets_its_own_default_arguments():
    player = Player()
    assert [so.process_event(player, "heal") for _ in range(2)] == [[1, 2], [1, 2]]
    assert player.hp == 4


def test_static_functions_need_no_object():
    assert (Player.double(), Player().double(1), Player.version()) == (8, 2, 7)
    assert [so.process_event(one, "Double", number=5) for one in (Player, Player(), Knight)] == [10, 10, 15]
    with pytest.raises(TypeError, match="not static"):
        so.process_event(Player, "heal")


def test_authority_and_cosmetic_calls_run_on_their_own_side():
    server, client = net.Server(), net.Client(Knight)
    link = server.connect()
    knight, alone = server.spawn(Knight(), owner=link), Knight()
    client.receive(link.send())
    copy = client.find(Knight)
    assert [(one.kill(), one.sparkle())[0] for one in (knight, copy, alone)] == [True, False, True]
    knight.flash()
    copy.ask()
    client.receive(link.send())
    link.receive(client.send())
    assert knight.log == ["knight", "kill", "ask"]
    assert copy.log == ["sparkle", "flash"]
    assert alone.log == ["knight", "kill", "sparkle"]


def test_every_fault_of_a_declaration_is_listed():
    def nothing(self) -> None: ...
    def alone() -> None: ...
    def one(self, count: Int32) -> Float:
        return count

    def wrong_default(self, count: Int32 = "many") -> None: ...
    def twice(self, count: Int32, Count: Int32) -> None: ...

    assert faults_of(
        a=so.function(name="a", pure=True)(nothing),
        b=so.function(name="b", event="virtual", meta={"Max": 3})(nothing),
        c=so.function(name="c", event="implementable")(one),
        d=staticmethod(so.function(name="d", event="native", const=True)(alone)),
        e=staticmethod(net.rpc("server", name="e")(alone)),
        f=so.function(name="f", out=("x", "y"))(one),
        g=so.function(name="g", out="count")(one),
        h=so.function(wrong_default),
        i=so.function(twice),
        j=classmethod(so.function(nothing)),
    ) == [
        "a: a pure function needs a return value or an out parameter",
        'b: event must be "native" or "implementable", got the text "virtual"',
        "b: meta must map text to text",
        'c: an implementable event has no body of its own (event="native" has one)',
        "d: a static function cannot be an event",
        "d: a static function cannot be const",
        "e: a static function cannot be an RPC",
        "f: the result's annotation must give the types of x, y (several are a tuple: the return value if there is one,"
        " then the out parameters)",
        "g: count goes in as IntProperty, but comes out as FloatProperty",
        'h: the default of count: IntProperty needs a whole number, got the text "many"',
        'i: two parameters have the name "count" (case is ignored)',
        "j: only a plain or static method can be reflected",
    ]


def test_an_override_must_fit():
    assert faults_of(Player, armor=lambda self: 0, double=lambda self, number: 0, kill=staticmethod(lambda: 0)) == [
        "armor: an override must take the parameters of Player.Armor: (self, base)",
        "double: only a static method can override Player.double",
        "kill: only a method can override Player.kill",
    ]
