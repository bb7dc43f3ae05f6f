"""Every property type: its bytes give the expected value, and that value alone gives the bytes."""

import datetime
import math

import pytest

import structops as so
from tests.checks import read_exactly
from tests.gvas import (
    MODERN,
    SOME_GUID,
    UE51,
    UE54,
    UE56,
    UE416,
    UE427,
    counted,
    enum_of,
    fstr,
    guid,
    i32,
    native,
    pack,
    struct_of,
    tagged,
)


def soft_path(ue, package, asset, sub_path):
    path = fstr(package, asset) if ue.ue5 >= 1007 else fstr(f"{package}.{asset}")
    return path + (i32(len(sub_path.encode())) + sub_path.encode() if ue is UE56 else fstr(sub_path))


def values(ue):
    vector, plane = ue.reals(1, 2, 3), ue.reals(1, 2, 3, 4)
    item = tagged(ue.int("N", 1))
    instanced = (b"" if ue.ue5 >= 1011 else b"\0") + fstr("/Script/Game.Item") + i32(len(item)) + item
    return [
        ("Int8Property", pack("b", -128), -128),
        ("Int16Property", pack("h", -2), -2),
        ("IntProperty", i32(-3), -3),
        ("Int64Property", pack("q", -(2**63)), -(2**63)),
        ("ByteProperty", b"\xff", 255),
        ("UInt16Property", pack("H", 65535), 65535),
        ("UInt32Property", pack("I", 2**32 - 1), 2**32 - 1),
        ("UInt64Property", pack("Q", 2**64 - 1), 2**64 - 1),
        ("FloatProperty", pack("f", 0.25), 0.25),
        ("DoubleProperty", pack("d", -math.inf), -math.inf),
        (("ByteProperty", ("EKind", "/Script/Game")), fstr("EKind::B"), "EKind::B"),
        (enum_of("EKind"), fstr("EKind::A"), "EKind::A"),
        ("NameProperty", fstr("Sword_2"), "Sword_2"),
        ("StrProperty", fstr("日本😀"), "日本😀"),
        ("Utf8StrProperty", i32(3) + "é!".encode(), "é!"),
        ("AnsiStrProperty", i32(2) + b"ok", "ok"),
        ("ObjectProperty", fstr("/Game/A.A"), "/Game/A.A"),
        ("InterfaceProperty", fstr("/Game/A.A"), "/Game/A.A"),
        ("SoftObjectProperty", soft_path(ue, "/Game/M", "M", "Lévél.A"), "/Game/M.M:Lévél.A"),
        ("AssetObjectProperty", fstr("/Game/A.A"), "/Game/A.A"),
        ("LazyObjectProperty", guid(), so.Guid(SOME_GUID)),
        ("DelegateProperty", fstr("/Game/A.A", "Run"), so.Delegate("/Game/A.A", "Run")),
        ("MulticastInlineDelegateProperty", counted(fstr("A", "F")), [so.Delegate("A", "F")]),
        ("MulticastSparseDelegateProperty", counted(), []),
        ("FieldPathProperty", counted(fstr("Hp")) + fstr("/Script/G.Set"), so.FieldPath(["Hp"], "/Script/G.Set")),
        ("TextProperty", pack("Ibi", 2, -1, 1) + fstr("Hi"), so.Text("Hi", flags=2)),
        (struct_of("Item"), item, {"N": 1}),
        (native("Vector"), vector, so.Vector(1, 2, 3)),
        (native("Vector3f"), pack("3f", 1, 2, 3), so.Vector(1, 2, 3)),
        (native("Vector3d"), pack("3d", 1, 2, 3), so.Vector(1, 2, 3)),
        (native("Rotator"), vector, so.Rotator(pitch=1, yaw=2, roll=3)),
        (native("Quat"), plane, so.Quat(1, 2, 3, 4)),
        (native("Vector2D"), ue.reals(1, 2), so.Vector2D(1, 2)),
        (native("Vector4"), plane, so.Vector4(1, 2, 3, 4)),
        (native("Matrix"), plane * 4, so.Matrix(*[so.Plane(1, 2, 3, 4)] * 4)),
        (native("Box"), vector + ue.reals(4, 5, 6) + b"\1", so.Box(so.Vector(1, 2, 3), so.Vector(4, 5, 6), True)),
        (native("Box2D"), plane + b"\0", so.Box2D(so.Vector2D(1, 2), so.Vector2D(3, 4), False)),
        (native("Guid"), guid(), so.Guid(SOME_GUID)),
        (native("DateTime"), pack("q", 638_720_294_181_234_567), so.DateTime(638_720_294_181_234_567)),
        (native("DateTime"), pack("q", -1), so.DateTime(-1)),
        (native("Timespan"), pack("q", 2**60), so.Timespan(2**60)),
        (native("Color"), b"\1\2\3\4", so.Color(r=3, g=2, b=1, a=4)),
        (native("LinearColor"), pack("4f", 1, 0, 0.5, 1), so.LinearColor(1, 0, 0.5, 1)),
        (native("IntPoint"), i32(1, -2), so.IntPoint(1, -2)),
        (native("IntVector"), i32(1, -2, 3), so.IntVector(1, -2, 3)),
        (native("SoftObjectPath"), soft_path(ue, "/Game/M", "M", ""), "/Game/M.M"),
        (native("GameplayTagContainer", "/Script/GameplayTags"), counted(fstr("A.B")), ["A.B"]),
        (native("UniqueNetIdRepl", "/Script/Engine"), i32(0), so.UniqueNetIdRepl()),
        (native("UniqueNetIdRepl", "/Script/Engine"), i32(8) + fstr("EOS", "1"), so.UniqueNetIdRepl(8, "EOS", "1")),
        (native("InstancedStruct"), instanced, so.InstancedStruct("/Script/Game.Item", {"N": 1})),
    ]


@pytest.mark.parametrize("ue", MODERN, ids=lambda ue: f"{ue}-{ue.ue5}")
def test_each_type_alone_and_in_each_container(ue):
    for tree, data, value in values(ue):
        properties = [ue.prop("One", tree, data), ue.array("Array", tree, data, data)]
        expected = {"One": value, "Array": bytes([value] * 2) if tree == "ByteProperty" else [value] * 2}
        if ue.complete or tree[0] != "StructProperty":  # What a classic tag leaves unnamed is a guess.
            properties += [
                ue.map("Map", tree, tree, data + data, removed=[data]),
                ue.set("Set", tree, data),
                ue.prop("Optional", ("OptionalProperty", tree), i32(1) + data),
            ]
            expected |= {"Set": [value], "Optional": value}
        file = ue.save(*properties)
        save = read_exactly(file)
        assert (save["One"], save["Array"]) == (expected["One"], expected["Array"]), tree
        if "Map" in save:
            assert save["Map"][value] == save["Map"].removed[0] == save["Optional"] == value
            assert value in save["Set"]

        for name in expected:
            save[name] = expected[name]
        assert save.to_bytes() == file, tree


@pytest.mark.parametrize("bits", [0x7FC00000, 0xFFC00000, 0x7F800001, 0x7FA12345, 0x80000000, 0x00000001, 0x7F7FFFFF])
def test_every_bit_of_a_float_survives(bits):
    ue, data = UE427, pack("I", bits)
    read_exactly(
        ue.save(
            ue.prop("F", "FloatProperty", data),
            ue.array("A", "FloatProperty", data),
            ue.native("V", "Vector", data * 3),
        )
    )


def test_a_doubles_nan_payload_survives():
    read_exactly(UE51.save(UE51.native("V", "Vector", pack("3Q", 0x7FF0000000000001, 0xFFF8000000000000, 1 << 63))))


def test_a_float_is_rounded_when_it_is_assigned():
    save = so.read_save(UE427.save(UE427.prop("F", "FloatProperty", bytes(4))))
    save["F"] = 0.1
    assert save["F"] == 0.10000000149011612
    assert '"F": 0.1\n' in so.save_to_json(save)


@pytest.mark.parametrize(
    ("ue", "data", "text"),
    [
        (UE416, fstr("/Game/A.A:Sub"), "/Game/A.A:Sub"),
        (UE427, fstr("None", ""), "None"),
        (UE427, fstr("/Game/A.A:Odd", ""), "/Game/A.A:Odd"),
        (UE51, fstr("None", "None", ""), "None"),
        (UE54, fstr("/Game/A.B", "", "Sub"), "/Game/A.B:Sub"),
        (UE56, fstr("/Game/A", "A", "WithNul"), "/Game/A.A:WithNul"),
    ],
)
def test_soft_paths_are_text_however_they_are_split(ue, data, text):
    assert read_exactly(ue.save(ue.prop("P", "SoftObjectProperty", data)))["P"] == text


def test_dates_convert():
    moment = datetime.datetime(2025, 1, 9, 14, 23, 38)
    save = so.read_save(UE427.save(UE427.native("At", "DateTime", bytes(8))))
    for given in (moment, "2025-01-09T14:23:38"):
        save["At"] = given
        assert (save["At"].ticks, save["At"].to_datetime()) == (638_720_294_180_000_000, moment)


def test_instanced_structs_empty_legacy_and_unknown():
    vector = fstr("/Script/CoreUObject.Vector") + i32(24) + UE51.reals(1, 2, 3)
    elements = [
        b"\0" + fstr("None") + i32(0),
        b"\xab\xab\xab\xab\0" + vector,
        b"\0" + fstr("/Script/G.Own") + i32(1) + b"x",
    ]
    save = read_exactly(UE51.save(UE51.array("A", native("InstancedStruct"), *elements)), opaque=1)
    assert [element.value for element in save["A"]] == [None, so.Vector(1, 2, 3), so.Opaque(b"x")]
    assert save.problems[0].path == "A[2].Value"
    save.set_at("A[1].Value.Z", 9)
    assert so.read_save(save.to_bytes())["A"][1].value.z == 9


def test_a_games_struct_with_an_engine_name_is_not_native():
    assert read_exactly(UE54.save(UE54.struct("B", "Box", UE54.int("N", 1)))) == {"B": {"N": 1}}
