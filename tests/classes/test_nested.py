"""Objects inside arrays of bytes, as fields of a declared class."""

import io
import zlib

import pytest
from hypothesis import given, settings

import structops as so
from structops import Int32, prop, testing
from tests.gvas import UE54, UE427, fstr, i32, tagged
from tests.tools.user_modules import module_from

LINE = so.CustomVersion("0E57ED00" * 4, latest=1)


class Chest(so.Object, path="/Script/Nest.Chest"):
    Gold: Int32 = prop(was="Money", save_game=True)
    Pos: so.Vector = prop()


class Door(so.Object, path="/Script/Nest.Door", version=LINE):
    Angle: Int32 = 0


@so.migration(Door, to=1)
def turns_became_degrees(old):
    old["Angle"] = old.pop("Turns", 0) * 360


class Record(so.Struct):
    cls: so.ObjectPath = prop(name="Class")
    data: so.Nested[so.Object] = prop(name="ByteData", class_from="cls")


class World(so.Object, path="/Script/Game.Save"):
    Actors: list[Record]
    Best: so.Nested[Chest]


def blob(ue, name, data):
    return ue.prop(name, ("ArrayProperty", "ByteProperty"), i32(len(data)) + data)


def actors(ue, *pairs):
    """The bytes come before the class, which a load has to allow for."""
    records = (
        tagged(blob(ue, "ByteData", ue.body(*values)), ue.prop("Class", "ObjectProperty", fstr(cls)))
        for cls, *values in pairs
    )
    return ue.array("Actors", ("StructProperty", ("Record", "/Script/Game")), *records)


def saved(obj, **options):
    so.save_game(obj, file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize("ue", [UE427, UE54], ids=str)
@pytest.mark.parametrize(
    "around",
    [
        lambda ue, body: body,
        lambda ue, body: b"\7\0\1\2" + body + b"the game's own",
        lambda ue, body: zlib.compress(body, 1),
        lambda ue, body: ue.header("/Script/Nest.Chest") + body,
    ],
)
def test_an_edit_keeps_all_that_is_around_the_properties(ue, around):
    before, after = (ue.save(blob(ue, "Best", around(ue, ue.body(ue.int("Gold", gold))))) for gold in (5, 6))
    world = so.load_game(World, before)
    assert (type(world.Best), world.Best.Gold, saved(world)) == (Chest, 5, before)
    world.Best.Gold = 6
    assert saved(world) == after


def test_renames_redirects_and_steps_follow_the_class_beside_the_bytes():
    ue, report = UE427, []
    data = ue.save(actors(ue, ("/Script/Nest.Box", ue.int("Money", 3)), ("/Script/Nest.Door", ue.int("Turns", 2))))
    redirects = so.Redirects().add("class", "/Script/Nest.Box", "/Script/Nest.Chest")
    world = so.load_game(World, data, redirects=redirects, report=report)
    chest, door = (one.data for one in world.Actors)
    assert (type(chest), chest.Gold, type(door), door.Angle) == (Chest, 3, Door, 720)
    assert "renamed Actors[0].ByteData.Gold: it was Money" in map(str, report)
    assert so.load_game(World, saved(world)).Actors[1].data.Angle == 720
    assert so.from_json(World, so.to_json(world)).Actors[1].data.Angle == 720


def test_an_object_of_another_class_than_is_named_is_refused():
    with pytest.raises(so.EncodeError, match="this Door would load as a Chest"):
        saved(World(Actors=[Record(cls="/Script/Nest.Chest", data=Door())]))


def test_it_goes_to_another_engine_with_its_file():
    def file(ue):
        return ue.save(blob(ue, "Best", ue.body(ue.native("Pos", "Vector", ue.reals(1, 2, 3)))))

    moved = so.read_save(saved(so.load_game(World, file(UE427)), engine="5.4"))
    assert moved["Best"] == so.read_save(file(UE54))["Best"]


def test_it_can_hold_only_the_flagged_fields():
    class Slot(so.Object):
        Best: so.Nested[Chest] = prop(save_game_only=True)

    save = so.read_save(saved(Slot(Best=Chest(Gold=1, Pos=so.Vector(1, 2, 3))), engine="5.4"))
    assert save["Best"] == UE54.body(UE54.int("Gold", 1))


@pytest.mark.parametrize("held", [b"plain bytes", UE427.body(UE427.int("Gold", 1))[:-16]], ids=["plain", "cut"])
def test_bytes_that_hold_no_sound_properties_are_kept_with_a_warning(held):
    with pytest.warns(UserWarning, match="hold no properties"):
        world = so.load_game(World, data := UE427.save(blob(UE427, "Best", held)))
    assert (type(world.Best), saved(world)) == (so.Opaque, data)


@settings(max_examples=8)
@given(testing.instances(World))
def test_the_laws_hold(world):
    testing.assert_roundtrip(world)


def test_check_follows_it():
    source = "import structops as so\nclass A(so.Struct):\n    {}: so.Int32\nclass S(so.Object):\n    D: so.Nested[A]"
    snapshot = so.take_snapshot(module_from(source.format("X"))).encode()
    assert so.check_schema(module_from(source.format("X")), snapshot) == []
    [finding] = so.check_schema(module_from(source.format("Y")), snapshot)
    assert (finding.rule, finding.path) == ("removed-field", "/Script/Game.A.X")


def test_bare_bytes_do_not_skip_steps_in_silence():
    with pytest.warns(UserWarning, match="steps of Door were not run"):
        so.from_bytes(Door, so.to_bytes(Door(Angle=1), engine="5.3"), engine="5.3")


def test_a_flagged_struct_with_no_flagged_member_warns():
    class Slot(so.Object):
        Where: Record = prop(save_game=True)

    with pytest.warns(UserWarning, match="none of the members of Record"):
        so.to_bytes(Slot(Where=Record(cls="/Game/A.A")), save_game_only=True)
