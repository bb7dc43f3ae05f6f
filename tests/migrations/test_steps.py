"""Redirects, migration steps and the report."""

import io

import pytest

import structops as so
from archives import Versions
from structops import Float, Int32, Int64, Name, prop
from tests.gvas import SOME_GUID, UE54, UE427, Engine, enum_of, fstr, i32, struct_of, tagged


class Mode(so.Enum, path="/Script/New.EMode"):
    Calm, Wild = 0, 1


class Item(so.Struct, path="/Script/New.Item"):
    count: Int64 = prop(name="Count")
    mode: Mode = prop(name="Mode")


class Hero(so.Object, path="/Script/New.Hero"):
    items: list[Item] = prop(name="Items")
    by_name: dict[Name, Item] = prop(name="ByName")
    hat: so.ObjectPath = prop(name="Hat")
    lives: Int32 = prop(3, name="Lives")


REDIRECTS = (
    so.Redirects()
    .add("class", "/Script/Game.Save", "/Script/Game.Player")
    .add("class", "Player", "Hero")
    .add("package", "/Script/Game", "/Script/New")
    .add("package", "/Game/Old/", "/Game/Old/Moved/", match_substring=True)
    .add("struct", "Loot", "Thing")
    .add("struct", "Thing", "Item")
    .add("property", "Loot.Amount", "Quantity")
    .add("property", "Quantity", "Count")
    .add("property", "/Script/New.Hero.Bag", "Items")
    .add("property", "Other.Lives", "Ignored")
    .add("enum", "EMood", "EMode", value_changes={"EMood::Angry": "EMode::Wild"})
)


@pytest.mark.parametrize("ue", [UE427, UE54], ids=str)
def test_redirects_chain_and_everything_is_reported_by_path(ue):
    loot = tagged(ue.int("Amount", 2), ue.prop("Mode", enum_of("EMood"), fstr("EMood::Angry")))
    data = ue.save(
        ue.array("Bag", struct_of("Loot"), tagged(), loot),
        ue.map("ByName", "NameProperty", struct_of("Loot"), fstr("a") + tagged(ue.int("Unknown", 1))),
        ue.prop("Hat", "ObjectProperty", fstr("/Game/Old/Hat.Hat")),
    )
    report, file = [], io.BytesIO()
    hero = so.load_game(Hero, data, redirects=REDIRECTS, report=report)
    assert (hero.items[1], hero.hat) == (Item(count=2, mode=Mode.Wild), "/Game/Old/Moved/Hat.Hat")
    assert {change[:2] for change in report} >= {
        ("renamed", ""),
        ("renamed", "Items"),
        ("defaulted", "Items[0].Count"),
        ("renamed", "Items[1].Count"),
        ("converted", "Items[1].Count"),
        ("renamed", "Items[1].Mode"),
        ("kept", 'ByName["a"].Unknown'),
        ("renamed", "Hat"),
        ("defaulted", "Lives"),
    }
    so.save_game(hero, file)
    save = so.read_save(file.getvalue())
    assert (save.header.save_class, save["Items"][1]) == ("/Script/New.Hero", {"Count": 2, "Mode": "EMode::Wild"})
    assert so.identical(so.load_game(Hero, file.getvalue()), hero)
    assert so.identical(so.load_game(Hero, file.getvalue(), redirects=REDIRECTS), hero)


def test_the_most_specific_redirect_wins():
    redirects = so.Redirects().add("property", "Old", "Hat").add("property", "Hero.Old", "Lives")
    assert (
        so.load_game(Hero, UE54.save(UE54.int("Old", 9), save_class="/Script/New.Hero"), redirects=redirects).lives == 9
    )


def test_a_cycle_is_an_error():
    redirects = so.Redirects().add("struct", "A", "B").add("struct", "B", "C")
    with pytest.raises(so.SchemaError, match="circle: C -> A -> B -> C"):
        redirects.add("struct", "C", "A")
    with pytest.raises(so.SchemaError, match="circle"):
        redirects.add("enum", "E", value_changes={"X": "Y", "Y": "X"})
    assert len(redirects) == 2


def at_version(version, *properties):
    custom = UE54.custom | ({} if version is None else {SOME_GUID: version})
    return Engine(5, 4, 522, 1012, custom).save(*properties)


def declare_game():
    line, ran = so.CustomVersion(SOME_GUID, latest=3), []

    class Stats(so.Struct, version=line):
        speed: Float = 0.0
        title: Name = prop()

    class Base(so.Object, version=line):
        total: Int32 = 0

    class Save(Base):
        stats: Stats = prop()
        party: list[Stats] = []

    @so.migration(Save, to=3)
    def move(old):
        ran.append(3)
        old.setdefault("stats", {})["title"] = old.pop("title", "None")

    @so.migration(Base, to=2)
    def merge(old):
        ran.append(2)
        old["total"] = old.pop("a", 0) + old.pop("b", 0)

    @so.migration(Stats, to=2)
    def halve(old):
        if "speed" in old:
            old["speed"] /= 2  # It was a whole number.

    return Save, Stats, ran


@pytest.mark.parametrize(("version", "steps"), [(None, [2, 3]), (1, [2, 3]), (2, [3]), (3, [])])
def test_the_steps_that_are_due_run_in_order(version, steps):
    save, _, ran = declare_game()
    so.load_game(save, at_version(version))
    assert ran == steps


def test_steps_merge_move_and_retype_fields_at_any_depth_and_only_once():
    save, stats, _ = declare_game()
    ue, file = UE54, io.BytesIO()
    party = ue.array("party", struct_of("Stats"), tagged(ue.int("speed", 5)))
    loaded = so.load_game(
        save, at_version(1, ue.int("a", 1), ue.int("b", 2), ue.str("title", "Sir"), party, ue.int("other", 7))
    )
    assert (loaded.total, loaded.stats, loaded.party) == (3, stats(title="Sir"), [stats(speed=2.5)])
    so.save_game(loaded, file)
    assert so.identical(so.load_game(save, file.getvalue()), loaded)
    assert so.read_save(file.getvalue())["other"] == 7
    old = Versions(522, 1012, custom={so.Guid(SOME_GUID): 1})
    assert so.from_bytes(stats, tagged(ue.int("speed", 5)), engine=old).speed == 2.5


def test_a_newer_save_is_refused():
    with pytest.raises(so.DecodeError, match="has version 4 of"):
        so.load_game(declare_game()[0], at_version(4))


@pytest.mark.parametrize(("steps", "stored", "missing"), [([2, 4], 4, 3), ([2, 3], 4, 4), ([4], 1, 2)])
def test_a_gap_in_the_chain_is_a_schema_error(steps, stored, missing):
    class Save(so.Object, version=so.CustomVersion(SOME_GUID, latest=4)):
        pass

    for step in steps:
        so.migration(Save, to=step)(lambda old: None)
    with pytest.raises(so.SchemaError, match=f"no migration step leads to version {missing}"):
        so.load_game(Save, at_version(stored))
    with pytest.raises(so.SchemaError, match="its latest version is 4"):
        so.migration(Save, to=5)
    with pytest.raises(so.SchemaError, match="with a version="):
        so.migration(Hero, to=1)


def test_an_error_in_a_step_names_it():
    class Save(so.Object, version=so.CustomVersion(SOME_GUID, latest=2)):
        n: Int32 = 0

    @so.migration(Save, to=2)
    def overflow(old):
        old["n"] *= 2**31

    with pytest.raises(so.DecodeError, match=r"Save\.n: .* out of range.*, in the migration step overflow"):
        so.load_game(Save, at_version(1, UE54.prop("n", "IntProperty", i32(5))))


def saved(obj, **options):
    file = io.BytesIO()
    so.save_game(obj, file, **options)
    return file.getvalue()


def declare_nested():
    line = so.CustomVersion(SOME_GUID, latest=3)

    class Gauge(so.Struct, version=line):
        x: Int32 = prop(was="old_x")

    class Save(so.Object, version=line):
        one: Gauge = prop()
        by_key: dict[Int32, Gauge] = {}
        boxed: so.InstancedStruct = prop()

    @so.migration(Gauge, to=2)
    def scale(old):
        old["x"] *= 100

    @so.migration(Save, to=3)
    def bonus(old):
        if "one" in old:
            old["one"]["x"] += 5
            old["by_key"][9] = {"x": 50}

    return Save, Gauge


@pytest.mark.parametrize("ue", [UE427, UE54], ids=str)
def test_steps_run_version_by_version_over_nested_structs(ue):
    save, gauge = declare_nested()
    old = tagged(ue.int("old_x", 1))
    engine = Engine(ue.major, ue.minor, ue.ue4, ue.ue5, ue.custom | {SOME_GUID: 1})
    data = engine.save(
        ue.prop("one", struct_of("Gauge"), old), ue.map("by_key", "IntProperty", struct_of("Gauge"), i32(1) + old)
    )
    loaded = so.load_game(save, data)
    assert (loaded.one, loaded.by_key) == (gauge(x=105), {1: gauge(x=100), 9: gauge(x=50)})


def test_a_struct_in_an_instanced_struct_records_its_version():
    class Boxed(so.Struct, version=so.CustomVersion("B" * 32, latest=1)):
        x: Int32 = 0

    class Box(so.Object):
        boxed: so.InstancedStruct = prop()

    so.migration(Boxed, to=1)(lambda old: old.clear())
    assert so.load_game(Box, saved(Box(boxed=so.InstancedStruct("/Script/Game.Boxed", Boxed(x=1))))).boxed.value.x == 1


def test_a_step_is_never_skipped_silently():
    save, _ = declare_nested()
    with pytest.raises(so.EncodeError, match="undeclared property holds a Gauge, which would miss its steps"):
        saved(so.load_game(save, at_version(1, UE54.struct("other", "Gauge", UE54.int("x", 1)))))

    class Fixed(so.Struct, traits=so.Trait.IMMUTABLE, version=so.CustomVersion(SOME_GUID, 1)):
        x: Int32 = 0

    with pytest.raises(so.SchemaError, match="is immutable"):
        so.migration(Fixed, to=1)


def test_a_steps_result_is_not_rounded_to_the_old_type():
    class Save(so.Object, version=so.CustomVersion(SOME_GUID, latest=2)):
        x: so.Double = 0.0

    so.migration(Save, to=2)(lambda old: old.update(x=0.1))
    assert so.load_game(Save, at_version(1, UE54.prop("x", "FloatProperty", bytes(4)))).x == 0.1


def test_two_names_for_one_field_are_a_loss():
    class Merged(so.Object):
        b: Int32 = prop(was="a")

    with pytest.raises(so.DecodeError, match=r"Merged\.a at byte \w+: b loads into the same field"):
        so.load_game(Merged, UE54.save(UE54.int("a", 7), UE54.int("b", 2)))
    with pytest.warns(UserWarning, match="a field has that name again"):
        again = so.load_game(Merged, UE54.save(UE54.int("b", 2)), redirects=so.Redirects().add("property", "b", "c"))
    assert again.b == 2


def test_redirects_leave_assets_alone_and_are_done_in_one_pass():
    redirects = so.Redirects().add("class", "Door", "Gate").add("package", "Wep", "Gun", match_substring=True)
    paths = ["/Game/Meshes/Door.Door", "/Script/Game.Door", "/Game/Wep/Wep_A.Wep_A"]
    assert [redirects.object_path(path) for path in paths] == [paths[0], "/Script/Game.Gate", "/Game/Gun/Gun_A.Wep_A"]
    with pytest.raises(so.SchemaError, match="circle"):
        redirects | so.Redirects().add("class", "Gate", "Door")


def test_a_struct_that_has_moved_is_saved_with_its_new_package():
    data = UE54.save(UE54.array("Items", struct_of("Item")), save_class="/Script/New.Hero")
    hero = so.load_game(Hero, data, redirects=so.Redirects().add("struct", "/Script/Game.Item", "/Script/New.Item"))
    assert so.read_save(saved(hero)).type_of("Items") == "ArrayProperty(StructProperty(Item(/Script/New)))"


def test_doubles_are_not_rounded_silently_for_an_older_engine():
    class Place(so.Object):
        at: so.Vector = prop()

    loaded, report = so.load_game(Place, saved(Place(at=so.Vector(0.1, 0, 0)))), []
    with pytest.raises(so.EncodeError, match="at: doubles lose digits"):
        saved(loaded, engine="4.27")
    saved(loaded, engine="4.27", lenient=True, report=report)
    assert [change[:2] for change in report] == [("dropped", "at")]


def test_a_step_that_adds_what_no_field_takes_is_refused():
    class Save(so.Object, version=so.CustomVersion(SOME_GUID, latest=2)):
        gold: Int32 = 0

    so.migration(Save, to=2)(lambda old: old.update(glod=1))
    with pytest.raises(so.SchemaError, match='a step adds "glod", which Save does not declare'):
        so.load_game(Save, at_version(1))


def test_a_step_that_meets_a_damaged_value_gives_our_error():
    save, _, _ = declare_game()
    with pytest.raises(
        so.DecodeError, match=r"Save\.a at byte \w+: the migration step merge failed, and this is opaque"
    ):
        so.load_game(save, at_version(1, UE54.prop("a", "IntProperty", b"xy")))


@pytest.mark.parametrize("ue", [UE427, UE54], ids=str)
def test_a_step_runs_exactly_once_wherever_its_struct_is(ue):
    def declare(latest):
        line = so.CustomVersion(SOME_GUID, latest)

        class Dial(so.Struct, version=line):
            x: Int32 = 0

        class Packed(so.Struct, traits=so.Trait.SERIALIZER, frozen=True):
            dial: Dial = prop()

            def serialize(self, ar):
                ar.u8(0xFF)
                self.dial = so.serialize(ar, self.dial)

        class Declining(so.Struct, traits=so.Trait.SERIALIZER):
            dial: Dial = prop()

            def serialize(self, ar):
                return False

        class Save(so.Object, version=line):
            plain: Dial = prop()
            maybe: Dial | None = None
            declining: Declining = prop()
            inside_opaque: dict[Packed, Dial] = {}
            boxed: so.InstancedStruct = prop()

        def filled(x):
            return Save(
                plain=Dial(x=x),
                maybe=Dial(x=x),
                declining=Declining(dial=Dial(x=x)),
                inside_opaque={Packed(dial=Dial(x=x)): Dial(x=x)},
                boxed=so.InstancedStruct("/Script/Game.Dial", Dial(x=x)),
            )

        return Save, Dial, filled

    data = saved(declare(1)[2](1), engine=str(ue))
    save, dial, filled = declare(2)
    so.migration(dial, to=2)(lambda old: old.update(x=old["x"] * 100))
    so.migration(save, to=2)(lambda old: None)
    loaded = so.load_game(save, data)
    assert so.identical(loaded, filled(100))
    assert saved(loaded) == saved(filled(100), engine=str(ue))
