"""Every cell of the conversion matrix, from bytes that are built by hand."""

import itertools
import math
from typing import Annotated

import pytest

import structops as so
from structops import Double, Float, Int32, Int64, Name, Trait, prop
from tests.gvas import UE54, UE427, counted, enum_of, fstr, i32, native, pack, struct_of, tagged

ENGINES = pytest.mark.parametrize("ue", [UE427, UE54], ids=str)


class EOld(so.Enum):
    Low, High = 0, 7


class ENew(so.Enum):
    High, Low, Seven, ENew_MAX = 0, 1, 7, 8


class ENewByte(so.Enum, as_byte=True):
    High, Low, Seven = 0, 1, 7


class Actor(so.Object):
    pass


def holder(annotation, default=None):
    members = {"__annotations__": {"v": annotation}, "v": prop() if default is None else default}
    return type("Holder", (so.Struct,), members)


def load(ue, annotation, *properties, default=None, **options):
    return so.from_bytes(holder(annotation, default), tagged(*properties), engine=str(ue), **options)


def soft(ue):
    return fstr("/Game/A", "A", "") if ue.ue5 else fstr("/Game/A.A", "")


INTEGERS = {
    "Int8Property": ("b", so.Int8),
    "Int16Property": ("h", so.Int16),
    "IntProperty": ("i", Int32),
    "Int64Property": ("q", Int64),
    "ByteProperty": ("B", so.UInt8),
    "UInt16Property": ("H", so.UInt16),
    "UInt32Property": ("I", so.UInt32),
    "UInt64Property": ("Q", so.UInt64),
}
NUMBERS = INTEGERS | {"FloatProperty": ("f", Float), "DoubleProperty": ("d", Double)}
OLD_ENUMS = [enum_of("EOld"), ("ByteProperty", ("EOld", "/Script/Game"))]
TEXT = pack("Ib", 0, 0) + fstr("ns", "key", "Hi")
FAMILIES = {
    "Vector": "Vector3",
    "Vector2D": "Vector2",
    "Vector4": "Vector4",
    "Plane": "Plane4",
    "Quat": "Quat4",
    "Rotator": "Rotator3",
}


def cells(ue):
    for (old, (code, _)), (_, new) in itertools.product(NUMBERS.items(), NUMBERS.values()):
        yield old, pack(code, 7), new, 7
    for old, (code, _) in INTEGERS.items():
        yield from (
            (old, pack(code, 7), new, value)
            for new, value in ((bool, True), (ENew, ENew.Seven), (ENewByte, ENewByte.Seven))
        )
    for old in OLD_ENUMS:
        yield from ((old, fstr("EOld::High"), new, 7) for _, new in NUMBERS.values())
        yield from ((old, fstr("EOld::High"), new, new.High) for new in (ENew, ENewByte))
    yield "StrProperty", fstr("Hi"), Name, "Hi"
    yield from (("TextProperty", TEXT, new, "Hi") for new in (Name, str))
    yield from ((old, fstr("Hi"), so.Text, so.Text("Hi", flags=2)) for old in ("StrProperty", "NameProperty"))
    paths = [
        ("SoftObjectProperty", soft(ue)),
        *((old, fstr("/Game/A.A")) for old in ("AssetObjectProperty", "InterfaceProperty", "ObjectProperty")),
    ]
    for old, data in paths:
        yield from ((old, data, new, "/Game/A.A") for new in (so.ObjectPath, so.SoftObjectPtr, so.SoftObjectPath))
        yield old, data, Actor | None, so.External("/Game/A.A")
    for name in ("SoftObjectPath", "SoftClassPath", "StringAssetReference"):
        yield native(name), soft(ue), so.SoftObjectPtr, "/Game/A.A"
    yield "StrProperty", fstr("/Game/A.A"), so.SoftObjectPath, "/Game/A.A"
    yield from (("NameProperty", fstr("A.B"), new, new(name="A.B")) for new in (so.GameplayTag, so.Key))
    yield "IntProperty", i32(7), so.PerPlatformInt, so.PerPlatformInt(default=7)
    yield "FloatProperty", pack("f", 7), so.PerPlatformFloat, so.PerPlatformFloat(default=7)
    for name, stem in FAMILIES.items():
        cls = getattr(so, name)
        numbers = range(len(cls.__struct_fields__))
        forms = {name: ue.real, f"{stem}f": "f", f"{stem}d": "d"}
        for old, new in itertools.permutations(forms, 2):
            yield (
                native(old),
                pack(f"{len(numbers)}{forms[old]}", *numbers),
                Annotated[cls, so.As(f"StructProperty({new})")],
                cls(*numbers),
            )
    yield native("Box3f"), pack("6fB", *range(6), 1), so.Box, so.Box(so.Vector(0, 1, 2), so.Vector(3, 4, 5), True)
    yield native("Box2f"), pack("4fB", *range(4), 1), so.Box2D, so.Box2D(so.Vector2D(0, 1), so.Vector2D(2, 3), True)
    yield native("Matrix44f"), pack("16f", *[1] * 16), so.Matrix, so.Matrix(*[so.Plane(1, 1, 1, 1)] * 4)


@ENGINES
def test_each_cell_alone_and_in_each_container(ue):
    for old, data, new, value in cells(ue):
        loaded = load(ue, new, ue.prop("v", old, data))
        assert loaded.v == value, (old, new)
        assert so.from_bytes(type(loaded), so.to_bytes(loaded, engine=str(ue)), engine=str(ue)) == loaded
        assert list(load(ue, list[new], ue.array("v", old, data, data)).v) == [value] * 2, (old, new)
        if new != Actor | None:
            assert load(ue, new | None, ue.prop("v", old, data)).v == value, (old, new)
        if not ue.complete and old[0] == "StructProperty":
            continue  # A classic tag does not say which struct these hold.
        assert load(ue, dict[Int64, new], ue.map("v", "IntProperty", old, i32(1) + data)).v == {1: value}, (old, new)
        if new != Actor | None:
            assert load(ue, new | None, ue.prop("v", ("OptionalProperty", old), i32(1) + data)).v == value, (old, new)
        if not isinstance(value, so.PerPlatformInt | so.PerPlatformFloat):
            assert list(load(ue, set[new], ue.set("v", old, data)).v) == [value], (old, new)


@ENGINES
def test_from_a_bool(ue):
    for new, value in [
        *((new, 1) for _, new in NUMBERS.values()),
        (so.PerPlatformBool, so.PerPlatformBool(default=True)),
        (bool | None, True),
    ]:
        assert load(ue, new, ue.prop("v", "BoolProperty", truth=1)).v == value
        if new != bool | None:
            assert load(ue, list[new], ue.array("v", "BoolProperty", b"\1")).v == [value]


@ENGINES
def test_converted_keys_still_meet_the_defaults(ue):
    data = ue.map("v", "IntProperty", "IntProperty", i32(3, 30), removed=[i32(1)])
    assert load(ue, dict[Int64, Float], data, default={1: 1.0, 2: 2.0}).v == {2: 2.0, 3: 30.0}
    assert load(ue, bytes, ue.array("v", "IntProperty", i32(1), i32(2))).v == b"\1\2"


LOSSES = [
    ("IntProperty", i32(300), so.UInt8, "300 becomes 44", 44),
    ("IntProperty", i32(-1), so.UInt32, "-1 becomes 4294967295", 2**32 - 1),
    ("FloatProperty", pack("f", -2.5), Int32, "-2.5 becomes -2", -2),
    ("FloatProperty", pack("f", math.nan), Int32, "nan becomes 0", 0),
    ("IntProperty", i32(2**24 + 1), Float, "16777217 becomes", 2**24),
    ("DoubleProperty", pack("d", 1e300), Float, "becomes inf", math.inf),
    (enum_of("EOld"), fstr("EOld::Gone"), ENew, 'has no entry "Gone"', ENew.ENew_MAX),
    ("IntProperty", i32(5), ENew, "no entry numbered 5", ENew.ENew_MAX),
    (enum_of("EUndeclared"), fstr("EUndeclared::A"), Int32, "keep EUndeclared declared", 0),
    ("TextProperty", pack("Ib", 0, 11) + fstr("/Game/T.T", "k"), str, "has no string until", "k"),
    # The rows with no conversion.
    ("FloatProperty", pack("f", 1), bool, "no converter", False),
    ("NameProperty", fstr("a"), str, "no converter", ""),
    ("IntProperty", i32(1), str, "no converter", ""),
    ("StrProperty", fstr("1"), Int32, "no converter", 0),
    ("IntProperty", i32(1), list[Int32], "no converter", []),
    (("ArrayProperty", "IntProperty"), counted(i32(1)), Int32, "no converter", 0),
    (("ArrayProperty", "IntProperty"), counted(i32(1)), set[Int32], "no converter", set()),
    (("SetProperty", "IntProperty"), i32(0, 1, 1), list[Int32], "no converter", []),
    (struct_of("Other"), tagged(), so.Transform, "give the class its name", so.Transform()),
    (native("IntPoint"), i32(1, 2), so.Vector2D, "no converter", so.Vector2D()),
]


@ENGINES
@pytest.mark.parametrize(("old", "data", "new", "message", "engines"), LOSSES, ids=[case[3] for case in LOSSES])
def test_a_loss_raises_unless_lenient_and_is_then_reported(ue, old, data, new, message, engines):
    with pytest.raises(so.DecodeError, match=rf"Holder\.v at byte 0x\w+: .*{message}"):
        load(ue, new, ue.prop("v", old, data))
    report = []
    assert load(ue, new, ue.prop("v", old, data), lenient=True, report=report).v == engines
    assert [change[:2] for change in report] == [("dropped", "v")]


def test_keys_that_convert_to_the_same_are_a_loss():
    with pytest.raises(so.DecodeError, match="two of its keys are equal"):
        load(UE54, set[bool], UE54.set("v", "IntProperty", i32(1), i32(2)))


OLD_VECTORS = {
    "Vector2D": so.Vector2D,
    "IntVector2": Annotated[so.IntPoint, so.As("StructProperty(IntVector2)")],
    "Vector": so.Vector,
}


def from_vectors(self, tag, stream):
    if tag.struct_name not in OLD_VECTORS:
        stream.u8()  # Declining after reading must do no harm.
        self.x = 99
        return False
    old = so.serialize(stream, None, OLD_VECTORS[tag.struct_name])
    self.x, self.y = int(old.x), int(old.y)
    return True


@ENGINES
@pytest.mark.parametrize("trait", [Trait.SERIALIZE_FROM_MISMATCHED_TAG, Trait.STRUCTURED_SERIALIZE_FROM_MISMATCHED_TAG])
def test_three_vectors_into_one(ue, trait):
    class Vector2Int(so.Struct, traits=trait):
        x: Int32 = 0
        y: Int32 = 0
        serialize_from_mismatched_tag = from_vectors

    class Owner(so.Struct):
        v: Vector2Int = prop()
        many: list[Vector2Int] = []
        after: Int32 = 0

    cell = Vector2Int(x=1, y=2)
    for name, data in (("Vector2D", ue.reals(1.5, 2)), ("IntVector2", i32(1, 2)), ("Vector", ue.reals(1, 2, 3))):
        old = tagged(ue.native("v", name, data), ue.array("many", native(name), data, data), ue.int("after", 5))
        assert so.from_bytes(Owner, old, engine=str(ue)) == Owner(v=cell, many=[cell, cell], after=5)
    declined = tagged(
        ue.native("v", "Color", bytes(4)), ue.array("many", native("Color"), bytes(4), bytes(4)), ue.int("after", 5)
    )
    with pytest.raises(so.DecodeError, match="its hook declines that"):
        so.from_bytes(Owner, declined, engine=str(ue))
    assert so.from_bytes(Owner, declined, engine=str(ue), lenient=True) == Owner(many=[Vector2Int()] * 2, after=5)


@ENGINES
def test_a_base_struct_into_a_derived_one_and_a_games_own_bytes(ue):
    seen = []

    class Root(so.Struct):
        name: Name = prop()

    class StateResult(Root, traits=Trait.SERIALIZE_FROM_MISMATCHED_TAG):
        index: Int32 = -1

        def serialize_from_mismatched_tag(self, tag, ar):
            seen.append(tag.full_type)
            self.name = so.serialize(ar, Root()).name if tag.is_struct("Root") else f"N{ar.u8()}"
            return True

    root = tagged(ue.prop("name", "NameProperty", fstr("Idle")))
    assert load(ue, StateResult, ue.prop("v", struct_of("Root"), root)).v == StateResult(name="Idle")
    assert seen == ["StructProperty(Root(/Script/Game))" if ue.complete else "StructProperty(Root)"]
    assert [one.name for one in load(ue, list[StateResult], ue.array("v", struct_of("Packed"), b"\1", b"\2")).v] == [
        "N1",
        "N2",
    ]
    with pytest.raises(so.DecodeError, match="left 1 bytes"):
        load(ue, StateResult, ue.prop("v", struct_of("Packed"), b"\1\2"))


def test_a_blueprint_struct_is_known_by_its_guid():
    class Renamed(so.Struct, guid="A" * 32):
        n: Int32 = 0

    data = UE427.prop("v", struct_of("Former"), tagged(UE427.int("n", 1)), struct_guid="A" * 32)
    assert load(UE427, Renamed, data).v == Renamed(n=1)
