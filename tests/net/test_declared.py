"""Declared types in the engine's bits. The expected bits are put together by hand."""

import pytest
from bitstring import Bits

import structops as so
from archives import BitReader, BitWriter
from structops import Float, Int32, Name, Trait, UInt8, net, prop, testing
from tests.net.replication.peers import Actor, Bag, Item, Team


def bits(*fields):
    return Bits.from_bools(bool(value >> bit & 1) for width, value in fields for bit in range(width))


def packed(number):
    return 8, number << 1


def test_a_hook_is_called_at_any_depth():
    assert net.to_bits(Item()) == bits((1, 0))
    expected = bits((16, 2), (1, 1), (32, 7), (1, 0))
    assert net.to_bits([Item(count=7), Item()], type=list[Item]) == expected
    assert net.from_bits(list[Item], expected) == [Item(count=7), Item()]
    with pytest.raises(so.DecodeError, match=r"\[0\].count at byte 0x2: the value needs 32 bits"):
        net.from_bits(list[Item], expected[:30])


class Picky(so.Struct, traits=Trait.NET_SERIALIZER):
    index: UInt8 = 0

    def net_serialize(self, ar):
        self.index = ar.bits(2, self.index)
        return [True, False][self.index]


@pytest.mark.parametrize(("index", "message"), [(1, "reported a failure"), (2, "raised IndexError")])
def test_a_hook_can_fail(index, message):
    with pytest.raises(so.EncodeError, match=message):
        net.to_bits(Picky(index=index))
    with pytest.raises(so.DecodeError, match=message):
        net.from_bits(Picky, bits((2, index)))


def test_an_enum_has_room_for_its_max_entry_only_in_newer_engines():
    assert [len(net.to_bits(Team.BLUE, net_version=version)) for version in (14, 32)] == [1, 2]


def test_the_package_map_numbers_objects_and_exports_paths():
    ours, theirs, actor, copy = net.PackageMap(), net.PackageMap(), Actor(), Actor()
    theirs.add(copy, ours.add(actor))
    door, annotation = so.External("/Game/Town.Town:Door"), list[Actor]
    payload = net.to_bits([actor, door, None, Actor(), net.NetGuid(8)], type=annotation, package_map=ours)
    assert payload == bits((16, 5), *map(packed, (2, 7, 0, 0, 8)))
    assert net.from_bits(annotation, payload, package_map=theirs)[:2] == [copy, net.NetGuid(7)]
    ours.serialize_exports(exports := BitWriter())
    reader = BitReader(exports.to_bits())
    package = net.GuidExport(3, 1, net.GuidExport(), "/Game/Town")
    assert (reader.i32(), net.guid_export(reader)) == (
        1,
        net.GuidExport(7, 1, net.GuidExport(5, 1, package, "Town"), "Door"),
    )
    theirs.serialize_exports(BitReader(exports.to_bits()))
    assert net.from_bits(annotation, payload, package_map=theirs) == [copy, door, None, None, net.NetGuid(8)]


class Slot(so.Struct):
    count: UInt8 = 0
    cached: UInt8 = prop(not_replicated=True)
    full: bool = False


class Base(so.Object):
    level: UInt8 = prop(1, replicated=True)


class Chest(Base):
    lid: Slot = prop(replicated=True)
    slots: list[Slot] = prop(replicated=True)
    dials: list[UInt8] = prop(dim=2, replicated=True)
    key: so.Guid = prop(replicated=True)

    @net.rpc("server")
    def open(self, force: bool, code: UInt8, slot: Slot) -> None: ...


def test_a_layout_starts_with_the_parent_and_flattens_structs():
    assert [handle[:3] for handle in net.handles(Chest)][:9] == [
        ("level", 1, 1),
        ("lid.count", 2, 2),
        ("lid.full", 3, 3),
        ("slots", 4, 4),
        ("slots[].count", 1, 5),
        ("slots[].full", 2, 6),
        ("dials[0]", 5, 8),
        ("dials[1]", 6, 9),
        ("key.A", 7, 10),
    ]


LIVE_ARRAY = (packed(4), (16, 2), packed(3), (8, 5), packed(4), (1, 0), packed(0))
ELEMENT = (packed(2), packed(5), packed(8), (8, 5), packed(6), packed(1), (1, 0), packed(0))
REPLAY_ARRAY = (packed(4), packed(73), packed(2), *ELEMENT, packed(0))


@pytest.mark.parametrize(
    ("replay", "fields"),
    [
        (False, (packed(3), (1, 1), *LIVE_ARRAY, packed(6), (8, 9), packed(8), (32, 2))),
        (
            True,
            (
                packed(3),
                packed(1),
                (1, 1),
                *REPLAY_ARRAY,
                packed(9),
                packed(8),
                (8, 9),
                packed(11),
                packed(32),
                (32, 2),
            ),
        ),
    ],
)
def test_a_handle_stream_holds_what_differs(replay, fields):
    base = Chest(slots=[Slot(count=1)])
    chest = Chest(
        lid=Slot(full=True), slots=[Slot(count=1), Slot(count=5)], dials=[0, 9], key=so.Guid(f"{2 << 64:032x}")
    )
    net.properties(writer := BitWriter(), chest, base, replay=replay)
    assert writer.to_bits() == bits((1, 0), *fields, packed(0))
    with pytest.raises(so.DecodeError, match="Chest"):
        net.properties(BitReader(writer.to_bits()[:-20]), base, replay=replay)
    assert so.identical(base, Chest(slots=[Slot(count=1)]))
    assert so.identical(net.properties(BitReader(writer.to_bits()), base, replay=replay), chest)


@pytest.mark.parametrize(
    ("replay", "fields"),
    [
        (False, ((1, 1), (1, 0), (1, 1), (8, 3), (1, 0))),
        (True, ((1, 0), packed(1), packed(1), (1, 1), packed(3), packed(8), (8, 3), packed(0))),
    ],
)
def test_parameters_that_are_zero_are_left_out(replay, fields):
    net.parameters(writer := BitWriter(), Chest, "open", [True, 0, Slot(count=3)], replay=replay)
    assert writer.to_bits() == bits(*fields)
    assert net.parameters(BitReader(bits(*fields)), Chest, "open", replay=replay) == [True, 0, Slot(count=3)]


def test_a_fast_array_sends_what_was_deleted_and_changed():
    base, bag = Bag(slots={1: "a", 2: "b"}), Bag(slots={2: "b", 3: "None"})
    expected = bits((1, 0), (64, 0), (32, 1), (32, 1), (32, 1), (32, 3), (1, 1), packed(0), packed(0))
    assert net.to_bits(bag, base=base) == expected
    assert net.from_bits(Bag, expected, base=base) == bag


def test_explain_follows_a_hook_field_by_field():
    movement = net.RepMovement(location=so.Vector(1.234, 0, 0), rotation=so.Rotator(0, 90, 0))
    assert str(net.explain(movement)).splitlines() == [
        "   bit   bits  share  field",
        "     0      1     2%  asleep = False",
        "     1      1     2%  angular_velocity",
        "     2      1     2%  server_frame",
        "     3      1     2%  physics_handle",
        "     4     31    55%  location = Vector(x=1.23, y=0.0, z=0.0)",
        "    35     11    20%  rotation = Rotator(pitch=0.0, yaw=90.0, roll=0.0)",
        "    46     10    18%  velocity = Vector(x=0.0, y=0.0, z=0.0)",
        "           56         in all",
    ]


def hooked(save, load, **fields):
    def net_serialize(self, ar):
        (save if ar.saving else load)(self, ar)

    members = {"__annotations__": fields or {"a": Int32, "b": Int32, "c": Float}, "net_serialize": net_serialize}
    return type("Shot", (so.Struct,), members, traits=Trait.NET_SERIALIZER)


def write_all(self, ar):
    ar.i32(self.a), ar.i32(self.b), ar.f32(self.c)


def reading(*steps):
    def load(self, ar):
        for field, method in map(str.split, steps):
            value = getattr(ar, method)()
            if field != "_":
                setattr(self, field, value)

    return load


@pytest.mark.parametrize(
    ("load", "message"),
    [
        (reading("b i32", "a i32", "c f32"), r"Shot.a: the paths part at bit 0, where loading takes it for b"),
        (reading("a i32", "b i16", "c f32"), r"Shot.b: .* bit 32, where saving writes int32 and loading reads int16"),
        (reading("a i32", "b u32", "c f32"), r"Shot.b: .* writes int32 and loading reads uint32"),
        (reading("a i32", "b i32"), r"Shot.c: .* writes float and loading reads nothing"),
        (reading("a i32", "b i32", "c f64"), r"Shot.c: .* writes float and loading reads double"),
        (reading("a i32", "_ i32", "c f32"), r"Shot.b: 2 is written, but came back as 0"),
    ],
)
def test_the_net_law_names_the_field_where_the_paths_part(load, message):
    with pytest.raises(testing.LawBroken, match=f"^net: {message}"):
        testing.assert_roundtrip(hooked(write_all, load)(a=1, b=2, c=3.0))


@pytest.mark.parametrize("value", [0.295, 0.001, -7.777, 300.0])
def test_the_net_law_allows_for_quantization_but_not_for_two_scales(value):
    def scaled(by):
        def save(self, ar):
            if ar.bit(self.x != 0):
                ar.i32(int(self.x * 100))

        return hooked(save, lambda self, ar: ar.bit() and setattr(self, "x", ar.i32() / by), x=so.Double, unsent=Name)

    testing.assert_roundtrip(scaled(100)(x=value, unsent="a"))
    with pytest.raises(testing.LawBroken, match=r"net: Shot.x: .* when that is sent again"):
        testing.assert_roundtrip(scaled(10)(x=value + 1))


def test_the_net_law_catches_a_delta_that_forgets_removals():
    class Pile(so.Struct, traits=Trait.NET_DELTA_SERIALIZER):
        cards: list[UInt8] = []

        def net_delta_serialize(self, ar, base):
            known = len(base.cards) if base else 0
            self.cards = self.cards[:known] + ar.array(self.cards[known:], ar.u8, 0)

    with pytest.raises(testing.LawBroken, match=r"net: Pile.cards: \[\] arrives with no base"):
        testing.assert_roundtrip(Pile(cards=[1]))


@pytest.mark.parametrize("cls", [Item, Bag, Chest, net.RepMovement, net.HitResult, net.VectorNetQuantize100])
def test_correct_types_obey_the_laws(cls):
    testing.check_laws(cls, engines=["5.6"])


def test_the_net_law_sees_a_forgotten_assignment_behind_a_flag():
    def both(self, ar):
        if ar.bit(self.a != 0):
            ar.i32(self.a)

    with pytest.raises(testing.LawBroken, match=r"net: Shot.a: 7 is written, but came back as 0"):
        testing.assert_roundtrip(hooked(both, both)(a=7))
