"""Each trait against the same struct without it, alone and inside every container."""

import json

import construct
import pytest

import structops as so
from structops import Float, Int32, Name, PortFlags, Trait, UInt8, prop
from tests.gvas import UE54, UE427, fstr, i32, pack, struct_of, tagged

pytestmark = pytest.mark.usefixtures("either_code")
ENGINES = pytest.mark.parametrize("ue", [UE427, UE54], ids=str)


def holder_of(inner):
    class Middle(so.Struct):
        deep: inner = prop()
        # Not in Holder, since a class with a static array never gets generated code.
        fixed: list[inner] = prop(dim=2)

    class Holder(so.Struct):
        one: inner = prop()
        many: list[inner] = []
        by_key: dict[Int32, inner] = {}
        maybe: inner | None = None
        middle: Middle = prop()

    def everywhere(make):
        return Holder(
            one=make(),
            many=[make()],
            by_key={1: make()},
            maybe=make(),
            middle=Middle(deep=make(), fixed=[inner(), make()]),
        )

    return Holder, everywhere


def bytes_everywhere(ue, name, data, flags):
    tree = struct_of(name)
    return tagged(
        ue.prop("one", tree, data, flags=flags),
        ue.array("many", tree, data, flags=flags),
        ue.map("by_key", "IntProperty", tree, i32(1) + data, flags=flags),
        ue.prop("maybe", ("OptionalProperty", tree), i32(1) + data, flags=flags),
        ue.struct(
            "middle",
            "Middle",
            ue.prop("deep", tree, data, flags=flags),
            ue.prop("fixed", tree, data, slot=1, flags=flags),
        ),
    )


class Plain(so.Struct):
    n: Int32 = 0


class Packed(so.Struct, traits=Trait.SERIALIZER):
    n: Int32 = 0

    def serialize(self, ar):
        self.n = ar.u8(self.n)
        return True


class Structured(so.Struct, traits=Trait.STRUCTURED_SERIALIZER):
    n: Int32 = 0

    def serialize(self, slot):
        with slot.record() as record:
            self.n = record.field("Small").u8(self.n)


class Declining(so.Struct, traits=Trait.SERIALIZER):
    n: Int32 = 0

    def serialize(self, ar):
        ar.u8(0xEE)
        return False


class DecliningStructured(so.Struct, traits=Trait.STRUCTURED_SERIALIZER):
    n: Int32 = 0

    def serialize(self, slot):
        return False


class Fixed(so.Struct, traits=Trait.IMMUTABLE):
    n: Int32 = 0
    cache: Int32 = prop(transient=True)


class ByLayout(so.Struct, traits=Trait.SERIALIZER):
    n: Int32 = 0
    serialize = so.layout(construct.Struct(construct.Const(b"N"), "n" / construct.Int16ub))


class NotInherited(Packed):
    pass


@ENGINES
@pytest.mark.parametrize(
    ("cls", "stored", "as_json"),
    [
        (Plain, lambda tags: tags, {"n": 7}),
        (NotInherited, lambda tags: tags, {"n": 7}),
        (Packed, lambda tags: b"\7", {"$data": "07"}),
        (Structured, lambda tags: b"\7", {"Small": 7}),
        (Declining, lambda tags: b"\xee" + tags, {"$data": "ee", "n": 7}),
        (DecliningStructured, lambda tags: tags, {"n": 7}),
        (Fixed, lambda tags: i32(7), {"n": 7}),
        (ByLayout, lambda tags: b"N\0\7", {"$data": "4e0007"}),
    ],
)
def test_what_each_way_of_storing_writes(ue, cls, stored, as_json):
    holder, everywhere = holder_of(cls)
    value = everywhere(lambda: cls(n=7))
    flags = 8 if so.reflect(cls).traits else 0
    data = bytes_everywhere(ue, cls.__name__, stored(tagged(ue.int("n", 7))), flags)
    assert so.to_bytes(value, engine=str(ue)) == data
    assert so.from_bytes(holder, data, engine=str(ue)) == value
    assert json.loads(so.to_json(value))["by_key"] == [{"key": 1, "value": as_json}]
    assert so.from_json(holder, so.to_json(value)) == value


def test_a_serializer_can_hold_other_values_and_follow_a_custom_version(tmp_path):
    line = so.CustomVersion("1" * 32, latest=2)

    class Route(so.Struct, traits=Trait.SERIALIZER):
        points: list[so.Vector] = []
        last: Plain = prop()

        def serialize(self, ar):
            self.points = so.serialize(ar, self.points, list[so.Vector])
            if ar.custom_version(line) >= 2:
                self.last = so.serialize(ar, self.last)

    class Save(so.Object):
        route: Route = prop()

    route = Route(points=[so.Vector(1, 2, 3)], last=Plain(n=1))
    so.save_game(Save(route=route), tmp_path / "a.sav", engine="5.4")
    assert (line.guid, 2) in so.read_save(tmp_path / "a.sav").header.custom_versions
    assert so.load_game(Save, tmp_path / "a.sav").route == route
    before_the_line = UE54.save(UE54.prop("route", struct_of("Route"), i32(1) + UE54.reals(1, 2, 3), flags=8))
    assert so.load_game(Save, before_the_line).route == Route(points=route.points)


def test_a_layout_with_nested_values_and_its_errors():
    class Mode(so.Enum):
        A, B = 0, 5

    point = construct.Struct(*(axis / construct.Float32l for axis in "xyz"))

    class Record(so.Struct, traits=Trait.SERIALIZER):
        mode: Mode = Mode.A
        path: list[so.Vector] = []
        inner: Plain = prop()
        rest: bytes = b""
        serialize = so.layout(
            construct.Struct(
                "mode" / construct.Byte,
                "path" / construct.PrefixedArray(construct.Byte, point),
                "inner" / construct.Struct("n" / construct.Byte),
                "rest" / construct.GreedyBytes,
            )
        )

    class Owner(so.Struct):
        record: Record = prop()
        after: Int32 = 0

    value = Owner(record=Record(mode=Mode.B, path=[so.Vector(1, 2, 3)], inner=Plain(n=9), rest=b"xy"), after=1)
    assert so.to_bytes(value.record) == b"\5\1" + pack("3f", 1, 2, 3) + b"\x09xy"
    assert so.from_bytes(Owner, so.to_bytes(value)) == value
    with pytest.raises(so.DecodeError, match="Record at byte 0x0: the layout does not fit"):
        so.from_bytes(Record, b"\5\1")
    with pytest.raises(so.EncodeError, match=r"Owner\.record: the layout does not fit"):
        so.to_bytes(Owner(record=Record(inner=Plain(n=300))))


def test_post_serialize_runs_after_every_load_and_save():
    calls = []

    class Cached(so.Struct, traits=Trait.POST_SERIALIZE):
        n: Int32 = 0
        double: Int32 = prop(transient=True)

        def post_serialize(self, ar):
            calls.append(ar.loading)
            self.double = 2 * self.n if ar.loading else self.double

    holder, everywhere = holder_of(Cached)
    value, expected = everywhere(lambda: Cached(n=2)), everywhere(lambda: Cached(n=2, double=4))
    assert so.from_bytes(holder, so.to_bytes(value)) == expected
    assert calls == [False] * 6 + [True] * 6
    assert so.from_json(holder, so.to_json(value)) == expected


class ByHook(so.Struct, traits=Trait.IDENTICAL):
    n: Int32 = 0

    def identical(self, other, port_flags):
        return self.n == other.n if port_flags & PortFlags.EXACT else self.n // 10 == other.n // 10


class ByEquality(so.Struct, traits=Trait.IDENTICAL_VIA_EQUALITY):
    n: Int32 = 0

    def __eq__(self, other):
        return self.n // 10 == other.n // 10


@pytest.mark.parametrize(("cls", "close_enough"), [(Plain, False), (ByHook, True), (ByEquality, True)])
def test_identical_decides_comparisons_and_the_delta(cls, close_enough):
    holder, everywhere = holder_of(cls)
    assert so.identical(everywhere(lambda: cls(n=1)), everywhere(lambda: cls(n=2))) is close_enough
    assert not so.identical(everywhere(lambda: cls(n=1)), everywhere(lambda: cls(n=12)))
    assert (so.to_bytes(holder(one=cls(n=1))) == tagged()) is close_enough
    assert (so.export_text(holder(one=cls(n=1))) == "()") is close_enough


def test_port_flags_reach_the_hook():
    seen = []

    class Spy(so.Struct, traits=Trait.IDENTICAL):
        def identical(self, other, port_flags):
            seen.append(port_flags)
            return True

    holder, _ = holder_of(Spy)
    so.to_bytes(holder())
    assert set(seen) == {PortFlags.DELTA_COMPARISON}
    _, everywhere = holder_of(ByHook)
    assert not so.identical(everywhere(lambda: ByHook(n=1)), everywhere(lambda: ByHook(n=2)), PortFlags.EXACT)


def test_copy_is_used_for_every_copy_defaults_included():
    class Counted(so.Struct, traits=Trait.COPY):
        generation: Int32 = 0

        def __copy__(self):
            return Counted(generation=self.generation + 1)

    _, everywhere = holder_of(Counted)
    copied = so.copy(everywhere(lambda: Counted(generation=5)))
    six = everywhere(lambda: Counted(generation=6))
    six.middle.fixed[0].generation = 1
    assert copied == six

    class Owner(so.Object):
        held: Counted = Counted()

    assert Owner().held.generation == so.default_of(Owner).held.generation + 1
    assert so.new_object(Owner, archetype=Owner(held=Counted(generation=9))).held.generation == 10


def test_a_plain_copy_shares_nothing():
    _, everywhere = holder_of(Plain)
    value = everywhere(Plain)
    copied = so.copy(value)
    for inner in (
        copied.one,
        copied.many[0],
        copied.by_key[1],
        copied.maybe,
        copied.middle.fixed[1],
        copied.middle.deep,
    ):
        inner.n = 1
    assert value == everywhere(Plain)


@pytest.mark.parametrize("traits", [Trait.NONE, Trait.ZERO_CONSTRUCTOR])
def test_zero_constructor_skips_the_constructor(traits):
    runs = []

    class Stats(so.Struct, traits=traits):
        n: Int32 = 0
        rotation: so.Quat = prop()

        def __post_init__(self):
            runs.append(self)

    holder, everywhere = holder_of(Stats)
    loaded = so.from_bytes(holder, so.to_bytes(everywhere(lambda: Stats(n=3))))
    so.clear(loaded.many[0])
    assert (loaded.many[0].n, loaded.one.n) == (0, 3)
    assert (bool(runs), loaded.many[0].rotation.w) == ((False, 0) if traits else (True, 1))


@pytest.mark.parametrize("traits", [Trait.NONE, Trait.ATOMIC])
def test_an_atomic_struct_is_written_whole_or_not_at_all(traits):
    class Range(so.Struct, traits=traits):
        low: Float = 0.0
        high: UInt8 = 1
        inner: Plain = prop()
        tags: set[Name] = {"a"}

    class Owner(so.Struct):
        range: Range = prop()

    ue, value = UE427, Owner(range=Range(tags=set()))
    fields = [
        ue.prop("low", "FloatProperty", bytes(4)),
        ue.prop("high", "ByteProperty", b"\1"),
        ue.struct("inner", "Plain", ue.int("n", 0)),
    ]
    stored = (
        [*fields, ue.set("tags", "NameProperty")] if traits else [ue.set("tags", "NameProperty", removed=[fstr("a")])]
    )
    assert so.to_bytes(Owner(), engine="4.27") == tagged()
    assert so.to_bytes(value, engine="4.27") == tagged(ue.struct("range", "Range", *stored))
    assert so.from_bytes(Owner, so.to_bytes(value)) == value


def test_text_hooks_work_everywhere_and_may_decline():
    class Percent(so.Struct, traits=Trait.EXPORT_TEXT_ITEM | Trait.IMPORT_TEXT_ITEM):
        n: Int32 = 0

        def export_text_item(self, default):
            return f"{self.n}%)" if self.n >= 0 else None

        def import_text_item(self, cursor):
            if cursor.accept("("):
                return False
            self.n = cursor.integer()
            cursor.expect("%)")
            return True

    holder, everywhere = holder_of(Percent)
    text = "(one=5%),many=(5%)),by_key=((1, 5%))),maybe=(5%)),middle=(deep=5%),fixed[1]=5%)))"
    for value, expected in ((5, text), (-5, text.replace("5%)", "(n=-5)"))):
        filled = everywhere(lambda value=value: Percent(n=value))
        assert so.export_text(filled) == expected
        assert so.import_text(holder, expected) == filled


class Target(so.Object):
    pass


@pytest.mark.parametrize("reports", [True, False])
def test_the_reference_hook_keeps_objects_from_any_depth(reports):
    class Hidden(so.Struct):
        held: object = so.unreflected(None)

    class Reporting(Hidden, traits=Trait.ADD_STRUCT_REFERENCED_OBJECTS):
        def add_struct_referenced_objects(self, collector):
            collector.add(self.held)

    cls = Reporting if reports else Hidden
    holder, everywhere = holder_of(cls)

    class Root(so.Object):
        value: holder = prop()

    with so.Heap() as heap:
        heap.add_root(Root(value=everywhere(lambda: cls(held=Target()))))
        assert len(heap.collect()) == (0 if reports else 6)


def test_a_copy_that_returns_itself_cannot_let_a_load_change_the_default():
    class Constant(so.Struct, traits=Trait.COPY, frozen=True):
        n: Int32 = 0

        def __copy__(self):
            return self

    data = so.to_bytes([Constant(n=1), Constant(n=2)], type=list[Constant])
    assert (so.from_bytes(list[Constant], data), Constant().n) == ([Constant(n=1), Constant(n=2)], 0)


def test_equality_is_not_inherited_without_its_flag():
    class Child(ByEquality):
        pass

    assert Child(n=1) != Child(n=2)


def test_json_records_the_custom_version_of_a_serializers_bytes():
    def declare(latest):
        line = so.CustomVersion("2" * 32, latest)

        class Versioned(so.Struct, traits=Trait.SERIALIZER):
            seen: Int32 = 0

            def serialize(self, ar):
                self.seen = ar.custom_version(line)

        return Versioned

    assert so.from_json(declare(2), so.to_json(declare(1)())).seen == 1
