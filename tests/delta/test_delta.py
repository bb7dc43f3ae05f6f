"""What a save holds, against the class default object, and what a loaded object remembers."""

import enum
import io
import zlib
from typing import Annotated

import pytest

import structops as so
from archives import Versions
from structops import Float, Int32, Name, prop, testing
from structops.core.tags.writer import write_tagged
from structops.delta import tagged as delta
from tests.gvas import SOME_GUID, UE51, UE54, UE56, UE427, enum_of, fstr, guid, i32, native, pack, struct_of, tagged
from tests.samples import hero, oddities

pytestmark = pytest.mark.usefixtures("either_code")
ENGINES = pytest.mark.parametrize("ue", [UE427, UE51, UE54], ids=str)


class Stats(so.Struct):
    level: Int32 = 1
    luck: Int32 = prop(0, save_game=True)


class Save(so.Object, path="/Script/Game.Save"):
    hp: Float = prop(100.0, name="HP", was="Health")
    alive: bool = True
    stats: Stats = prop(Stats(level=5), save_game=True)
    party: list[Stats] = []
    prices: dict[Name, Int32] = {"Axe": 1, "Bow": 2}
    seen: set[Name] = {"Intro"}


def saved(obj, **options):
    file = io.BytesIO()
    so.save_game(obj, file, **options)
    return file.getvalue()


def cases(ue):
    def stats(*properties):
        return ue.struct("stats", "Stats", *properties)

    return [
        ({}, []),
        ({"hp": 100.0000001, "prices": {"Bow": 2, "Axe": 1}}, []),
        (
            {"hp": 40.0, "alive": False},
            [ue.prop("HP", "FloatProperty", pack("f", 40)), ue.prop("alive", "BoolProperty")],
        ),
        # Against the owner's default, which is level 5, and not the struct's own.
        ({"stats": Stats(level=1)}, [stats(ue.int("level", 1))]),
        ({"stats": Stats(level=5, luck=2)}, [stats(ue.int("luck", 2))]),
        ({"party": [Stats()]}, [ue.array("party", struct_of("Stats"), tagged(ue.int("level", 1), ue.int("luck", 0)))]),
        (
            {"prices": {"Bow": 3, "Cap": 4}},
            [
                ue.map(
                    "prices",
                    "NameProperty",
                    "IntProperty",
                    fstr("Bow") + i32(3),
                    fstr("Cap") + i32(4),
                    removed=[fstr("Axe")],
                )
            ],
        ),
        ({"prices": {"Bow": 2}}, [ue.map("prices", "NameProperty", "IntProperty", removed=[fstr("Axe")])]),
        ({"seen": {"Intro", "Cave"}}, [ue.set("seen", "NameProperty", fstr("Cave"))]),
        ({"seen": set()}, [ue.set("seen", "NameProperty", removed=[fstr("Intro")])]),
    ]


@ENGINES
def test_only_what_differs_is_written_and_loading_starts_from_the_defaults(ue):
    header = so.read_save(ue.save()).header
    for values, properties in cases(ue):
        assert saved(Save(**values), header=header) == ue.save(*properties), values
        assert so.identical(so.load_game(Save, ue.save(*properties)), Save(**values)), values


@ENGINES
def test_each_slot_of_a_static_array_is_compared_alone(ue):
    # Apart from Save, since a class with a static array never gets generated code.
    class Belt(so.Struct):
        slots: list[Int32] = prop([0, 0, 7], dim=3)

    value, data = Belt(slots=[0, 4, 0]), tagged(ue.int("slots", 4, slot=1), ue.int("slots", 0, slot=2))
    assert (so.to_bytes(value, engine=str(ue)), so.from_bytes(Belt, data, engine=str(ue))) == (data, value)
    assert so.to_bytes(value, engine=str(ue), delta=False) == ue.int("slots", 0) + data
    with pytest.raises(so.EncodeError, match="a static array of 3 cannot hold 1"):
        so.to_bytes(Belt(slots=[1]))


def test_the_run_with_generated_code_really_uses_it(either_code, monkeypatch):
    general = []
    monkeypatch.setattr(delta, "write_tagged", lambda *given: general.append(write_tagged(*given)))
    saved(Save(hp=1.0, stats=Stats(level=2)))
    assert len(general) == (0 if either_code else 2)


def test_without_delta_everything_is_written_and_still_loads_right():
    value = Save(prices={"Bow": 2})
    data = saved(value, delta=False)
    plain = so.read_save(data)
    assert [name for name, _, _ in plain.tags()] == ["HP", "alive", "stats", "party", "prices", "seen"]
    assert (plain["stats"], plain["prices"], plain["prices"].removed) == ({"level": 5, "luck": 0}, {"Bow": 2}, ["Axe"])
    assert so.identical(so.load_game(Save, data), value)


def test_the_save_game_flag_filters_only_on_request_and_at_every_level():
    value = Save(hp=1.0, stats=Stats(level=2, luck=3))
    assert list(so.read_save(saved(value))) == ["HP", "stats"]
    assert so.read_save(saved(value, save_game_only=True)) == {"stats": {"luck": 3}}
    assert so.identical(so.load_game(Save, saved(value), save_game_only=True), Save(stats=Stats(level=5, luck=3)))


def test_flags():
    class Flagged(so.Struct):
        cache: Int32 = prop(transient=True)
        old: Int32 = prop(deprecated=True)
        skipped: Int32 = prop(skip_serialization=True)

    value = Flagged(cache=1, old=2, skipped=3)
    assert (so.to_bytes(value, delta=False), so.export_text(value)) == (tagged(), "(skipped=3)")
    cache, old, skipped = (UE56.int(name, 9) for name in ("cache", "old", "skipped"))
    loaded = so.from_bytes(Flagged, tagged(cache, old, skipped))
    assert loaded == Flagged(old=9)
    assert so.to_bytes(loaded) == tagged(cache, skipped)


def test_an_archetype_stands_in_for_the_cdo():
    elite = Save(hp=500.0)
    guard = so.new_object(Save, archetype=elite)
    guard.alive = False
    assert (guard.hp, list(so.read_save(saved(guard)))) == (500.0, ["alive"])
    assert so.identical(so.load_game(Save, saved(guard), archetype=elite), guard)


def test_a_blueprint_struct_has_its_guid_and_its_own_defaults_in_an_array():
    class Row(so.Struct, guid=SOME_GUID):
        n: Int32 = prop(1, guid="F" * 32)

    class Rows(so.Struct):
        rows: list[Row] = []

    ue, elements = UE427, tagged() + tagged(UE427.int("n", 2, prop_guid="F" * 32))
    inner = ue.prop("rows", struct_of("Row"), elements, struct_guid=SOME_GUID)
    assert so.to_bytes(Rows(rows=[Row(), Row(n=2)]), engine="4.27") == tagged(
        ue.prop("rows", ("ArrayProperty", "StructProperty"), i32(2) + inner)
    )


@ENGINES
def test_enums(ue):
    class Mode(so.Enum, path="/Script/Game.EMode"):
        Easy, Hard = 0, 1

    class Colour(so.Enum, as_byte=True, scoped=False):
        Red, Blue = 0, 1

    class Choices(so.Struct):
        mode: Mode = prop()
        colours: list[Colour] = []
        plain: enum.Enum("EPlain", "One Two") = prop()

    value = Choices(mode=Mode.Hard, colours=[Colour.Blue])
    data = tagged(
        ue.prop("mode", enum_of("EMode"), fstr("EMode::Hard")),
        ue.array("colours", ("ByteProperty", ("Colour", "/Script/Game")), fstr("Blue")),
    )
    assert so.to_bytes(value, engine=str(ue)) == data
    assert so.from_bytes(Choices, data, engine=str(ue)) == value
    with pytest.raises(so.DecodeError, match=r'Choices\.mode at byte 0x\w+: Mode has no entry "Hart" .did you mean'):
        so.from_bytes(Choices, data.replace(b"Hard", b"Hart"), engine=str(ue))


def test_the_class_says_which_struct_a_classic_map_holds():
    class Angles(so.Struct):
        by_key: dict[so.IntPoint, so.Rotator] = {}

    data = tagged(UE427.map("by_key", native("IntPoint"), native("Rotator"), i32(1, 2) + UE427.reals(3, 4, 5)))
    loaded = so.from_bytes(Angles, data, engine="4.27")
    assert loaded.by_key == {so.IntPoint(1, 2): so.Rotator(3, 4, 5)}
    assert so.to_bytes(loaded, engine="4.27") == data


def test_an_instanced_struct_holds_declared_and_unknown_structs():
    class Payload(so.Struct, path="/Script/Game.Payload"):
        n: Int32 = 0

    class Message(so.Struct):
        parts: list[so.InstancedStruct] = []

    parts = [
        so.InstancedStruct("/Script/Game.Payload", Payload(n=1)),
        so.InstancedStruct("/Script/G.Other", so.Opaque(b"ab")),
    ]
    assert so.from_bytes(Message, so.to_bytes(Message(parts=parts))).parts == parts
    testing.assert_roundtrip(Message(parts=parts))


class Player(so.Struct, path="/Script/Game.PlayerData"):
    gold: Int32 = prop(name="Gold")
    lives: Int32 = prop(3, name="Lives")


class PartOfHero(so.Object, path="/Script/Sample.HeroSave"):
    player: Player = prop(name="Player")


@ENGINES
def test_a_class_may_declare_only_what_it_cares_about(ue):
    loaded = so.load_game(PartOfHero, zlib.compress(hero(ue)))
    assert saved(loaded) == saved(so.copy(loaded)) == zlib.compress(hero(ue))
    loaded.player.gold, loaded.player.lives = 0, 4
    expected = so.read_save(hero(ue))
    expected["Player"].update(Gold=0, Lives=4)
    after = so.read_save(saved(loaded))
    assert after == expected
    assert list(after["Player"])[:3] == ["Name", "Gold", "Lives"]
    assert so.read_save(saved(loaded, canonical=True)) == {"Player": {"Lives": 4}}


@pytest.mark.parametrize("ue", [UE427, UE56], ids=str)
def test_odd_files_survive_a_class_that_declares_some_of_them(ue):
    class Odd(so.Object):
        Slots: list[Int32] = prop(dim=2)
        Twice: Int32 = 0
        Floats: list[Float] = []
        Spellings: list[str] = []
        Bools: list[bool] = []
        Blob: bytes = b""
        Seen: set[Name] = {"Cave", "Default"}
        Party: so.Opaque = prop()
        Packed: Annotated[so.Opaque, so.As("StructProperty(PackedColor(/Script/Game))")] = prop()
        ByLevel: dict[Int32, str] = {1: "a"}
        Title: so.Text = prop()

    loaded = so.load_game(Odd, oddities(ue))
    assert (loaded.Twice, loaded.Slots, list(loaded.Seen), loaded.Packed.data) == (
        2,
        [7, 0],
        ["Cave", "Default"],
        b"\xff\xfe\xfd",
    )
    assert saved(loaded) == saved(so.copy(loaded)) == oddities(ue)


def test_a_loaded_set_keeps_its_order():
    names = ["z", "a", "m", "b"]
    loaded = so.load_game(Save, UE427.save(UE427.set("seen", "NameProperty", *map(fstr, names))))
    loaded.seen.add("c")
    loaded.seen -= {"a"}
    assert isinstance(loaded.seen, set)
    assert list(so.read_save(saved(loaded))["seen"]) == ["z", "m", "b", "c"]


def test_a_former_name_loads_and_is_saved_as_the_new_one():
    loaded = so.load_game(Save, UE427.save(UE427.prop("Health", "FloatProperty", pack("f", 5))))
    assert so.read_save(saved(loaded)) == {"HP": 5.0}


def test_undeclared_properties_are_rewritten_for_another_engine():
    loaded = so.load_game(PartOfHero, hero(UE427))
    with pytest.raises(so.EncodeError, match=r'Difficulty: supply the package of "EDifficulty"'):
        saved(loaded, engine="5.4")
    types = {"EDifficulty": "/Script/Game.EDifficulty", "Item": "/Script/Game.Item", "Chests.key": "Guid"}
    assert saved(loaded, engine="5.4", types=types).endswith(hero(UE54).partition(b"HeroSave")[2])
    party = UE427.array("party", struct_of("Stats"), tagged(UE427.int("luck", 1)))
    assert so.read_save(saved(so.load_game(Save, UE427.save(party)), engine="5.4")) == {"party": [{"luck": 1}]}


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ([UE427.str("HP", "1")], r"Save\.HP at byte 0x\w+: the file has StrProperty, where FloatProperty is declared"),
        ([UE427.prop("HP", "FloatProperty", bytes(6))], "FloatProperty takes 4 bytes, the tag gives 6"),
        ([UE427.array("party", struct_of("Other"), tagged())], r"the file has .*Other.*, where .*Stats"),
        ([UE427.struct("stats", "Stats", UE427.str("luck", "x"))], r"Save\.stats\.luck at byte"),
    ],
)
def test_a_typed_load_raises_where_a_schemaless_one_would_keep_bytes(properties, message):
    with pytest.raises(so.DecodeError, match=message):
        so.load_game(Save, UE427.save(*properties))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"hp": "x"}, r"Save\.HP: FloatProperty needs a number"),
        ({"alive": 1}, r"Save\.alive: BoolProperty needs true or false"),
        ({"party": [Stats(luck=2**40)]}, r"Save\.party\[0\]\.luck: .* out of range"),
        ({"party": [Player()]}, r"Save\.party\[0\]: .* needs a Stats"),
        ({"prices": {"Axe": None}}, r'Save\.prices\["Axe"\]: IntProperty needs'),
        ({"seen": "abc"}, "needs a set"),
    ],
)
def test_a_bad_value_is_named_and_the_file_is_left_alone(values, message, tmp_path):
    with pytest.raises(so.EncodeError, match=message):
        so.save_game(Save(**values), tmp_path / "Slot.sav")
    assert not list(tmp_path.iterdir())


def test_the_files_class_is_checked():
    class Expansion(Save, path="/Script/Game.Expansion"):
        pass

    assert type(so.load_game(Save, saved(Expansion()))) is Expansion
    with pytest.raises(so.DecodeError, match=r"class is ./Script/Sample.HeroSave., not /Script/Game.Save"):
        so.load_game(Save, hero())
    assert saved(so.load_game(Save, hero(), any_class=True)) == hero()


def test_a_custom_version_is_recorded_and_a_newer_one_is_refused():
    def versioned(latest):
        class Versioned(so.Object, version=so.CustomVersion(SOME_GUID, latest)):
            pass

        return Versioned

    data = saved(versioned(2)(), engine="4.27")
    assert guid() + i32(2) in data
    with pytest.raises(so.DecodeError, match=r"has version 2 of .*, and this code knows only 1"):
        so.load_game(versioned(1), data)


@pytest.mark.parametrize("engine", [f"4.{minor}" for minor in range(11, 28)] + [f"5.{minor}" for minor in range(7)])
def test_every_engine_gets_a_header_of_its_own_layout(engine):
    value = Save(hp=1.0, party=[Stats()], prices={"Cap": 4})
    data = saved(value, engine=engine)
    save = so.read_save(data)
    assert save.header.versions().layout == Versions.of_engine(engine).layout
    assert save.header.save_class == ("Save" if (save.header.engine[:2]) < (4, 21) else "/Script/Game.Save")
    assert save.problems == []
    assert so.identical(so.load_game(Save, data), value)


def test_keys_that_a_partial_class_cannot_tell_apart_are_refused():
    class Key(so.Struct, frozen=True):
        a: Int32 = 0

    class Keyed(so.Struct):
        keys: set[Key] = set()

    keys = [tagged(UE56.int("a", 1), UE56.int("b", b)) for b in (1, 2)]
    with pytest.raises(so.DecodeError, match="two of its keys are equal as declared"):
        so.from_bytes(Keyed, tagged(UE56.set("keys", struct_of("Key"), *keys)))


def test_keys_meet_the_defaults_in_any_case():
    data = UE427.save(UE427.map("prices", "NameProperty", "IntProperty", fstr("axe") + i32(5), removed=[fstr("BOW")]))
    assert so.load_game(Save, data).prices == {"axe": 5}
    assert so.identical(Save(seen={"INTRO"}), Save())


def test_a_field_that_a_filtered_load_passed_over_is_saved_as_it_is_in_memory():
    loaded = so.load_game(Save, saved(Save(hp=40.0)), save_game_only=True)
    assert so.read_save(saved(loaded)) == {}
    loaded.hp = 1.0
    assert so.read_save(saved(loaded)).tags() == [("HP", 0, "FloatProperty")]


def test_a_version_is_not_raised_over_bytes_that_may_follow_it():
    class Partial(so.Object, version=so.CustomVersion(SOME_GUID, 2)):
        pass

    assert so.read_save(saved(so.load_game(Partial, UE54.save(UE54.int("N", 1))))) == {"N": 1}
    with pytest.raises(so.EncodeError, match="Own: these undeclared bytes may follow the custom version"):
        saved(so.load_game(Partial, UE54.save(UE54.prop("Own", struct_of("Own"), b"xyz", flags=8))))
