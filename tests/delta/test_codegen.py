"""Generated code does exactly what the general path does."""

import gc
import linecache
import warnings
from typing import Annotated

import pytest
from hypothesis import assume, given, settings, strategies as st

import structops as so
from structops import Double, Float, Int8, Int32, Name, UInt64, prop, testing
from tests.delta.generating import generating


class Mood(so.Enum):
    Calm, Wild = range(2)


class Part(so.Struct, frozen=True):
    size: Float = 0.1
    label: Name = "Bolt"


class Blueprinted(so.Struct, guid="0123456789ABCDEF0011223344556677"):
    weight: Float = 2.5
    part: Part = Part(size=3.0)
    at: so.Vector = so.Vector(1, 2, 3)


class Unit(so.Struct):
    level: Int8 = 1
    id: UInt64 = 0
    hp: Float = 0.1
    xp: Double = 0.0
    alive: bool = True
    title: str = "Sir"
    kind: Name = "None"
    mood: Mood = Mood.Wild
    guid: so.Guid = prop()
    at: so.Vector = so.Vector(1, 2, 3)
    tint: so.LinearColor = prop()
    cell: so.IntPoint = prop()
    slots: list[Int32] = [1, 2]
    weights: list[Float] = []
    cache: Int32 = prop(7, transient=True)
    part: Part = Part(label="Nut")
    extras: list[Blueprinted] = []
    spares: dict[Part, Part] = {}
    names: list[Name] = []
    raw: bytes = b""
    stance: Annotated[str, so.As("EnumProperty(EStance(/Script/Game),ByteProperty)")] = "EStance::Low"


class Army(so.Struct):
    leader: Unit = Unit(level=9)
    units: list[Unit] = []


def both_ways(action, *, may_fail=False):
    """What `action` gives with and without generated code, which must agree. An error counts only with `may_fail`."""
    outcomes = []
    for is_on in (False, True):
        with generating(is_on):
            try:
                outcomes.append(action())
            except so.Error as error:
                if not may_fail:
                    raise
                outcomes.append(f"{type(error).__name__}: {error}")
    assert outcomes[0] == outcomes[1]
    return outcomes[0]


def reloaded(data, engine, **options):
    """All that can be seen of a load: the values, and how they are saved again."""
    army = so.from_bytes(Army, data, engine=engine, report=(report := []))
    army.leader.xp += 1
    return report, so.to_json(army), so.to_bytes(army, engine=engine, **options), so.to_bytes(army, engine="5.3")


ENGINES = st.sampled_from(["4.11", "4.27", "5.1", "5.6"])
OPTIONS = st.fixed_dictionaries({"delta": st.booleans(), "canonical": st.booleans()})


@settings(max_examples=40)
@given(testing.instances(Army), ENGINES, OPTIONS, st.lists(st.tuples(st.integers(0), st.integers(0, 255)), max_size=8))
def test_any_value_and_any_damage(army, engine, options, damage):
    # UE4's vectors are floats, which cannot hold every double.
    data = both_ways(lambda: so.to_bytes(army, engine=engine, **options), may_fail=engine < "5")
    assume(not (isinstance(data, str) and "out of range" in data))
    assert isinstance(data, bytes)
    both_ways(lambda: reloaded(data, engine, **options))
    for place, byte in damage:
        at = place % len(data)
        both_ways(lambda at=at, byte=byte: reloaded(data[:at] + bytes([byte]) + data[at + 1 :], engine), may_fail=True)
        both_ways(lambda at=at: reloaded(data[:at], engine), may_fail=True)


def saves_of(change):
    for engine in ("4.27", "5.6"):
        yield lambda engine=engine: so.to_bytes(Unit(**change), engine=engine)
        yield lambda engine=engine: so.to_bytes(Army(units=[Unit(), Unit(**change), Unit()]), engine=engine)


@pytest.mark.parametrize(
    "change",
    [
        {"hp": 0.10000000149},
        {"hp": 100},
        {"title": "SIR"},
        {"title": ""},
        {"kind": ""},
        {"guid": "0" * 32},
        {"at": (1, 2, 3)},
        {"at": so.Vector(1.00000001, 2, 3)},
        {"slots": (1, 2)},
        {"level": 1.0},
        {"raw": bytearray(b"a")},
        {"stance": "estance::low"},
    ],
    ids=str,
)
def test_unusual_values_are_saved_alike(change):
    for save in saves_of(change):
        both_ways(save)


@pytest.mark.parametrize(
    "change",
    [
        {"hp": True},
        {"mood": 1},
        {"hp": 1e300},
        {"level": 128},
        {"alive": 1},
        {"kind": None},
        {"at": so.Vector("1", 2, 3)},
        {"slots": [1, 2.5]},
        {"part": None},
        {"raw": "text"},
        {"spares": {Part(): 1}},
    ],
    ids=str,
)
def test_wrong_values_are_refused_alike(change):
    for save in saves_of(change):
        assert both_ways(save, may_fail=True).startswith("EncodeError: ")


def test_defaults_are_those_of_the_cdo_now():
    class Row(so.Struct, guid="F" * 32):
        count: Int32 = 1
        slots: list[Int32] = []

    data = so.to_bytes([Row(), Row()], type=list[Row])
    so.default_of(Row).count = 5
    with generating(True):
        rows = so.from_bytes(list[Row], data)
    assert [row.count for row in rows] == [5, 5]
    assert rows[0].slots is not rows[1].slots


def test_the_usual_data_never_takes_the_general_path(monkeypatch):
    unit = Unit(title="é", guid=so.Guid("1" * 32), extras=[Blueprinted(weight=1)], spares={Part(): Part()}, raw=b"a")
    army = Army(units=[unit] * 3)
    monkeypatch.setattr("structops.delta.tagged.read_tagged", None)
    monkeypatch.setattr("structops.delta.tagged.write_tagged", None)
    with generating(True):
        for engine in ("4.27", "5.6"):
            data = so.to_bytes(army, engine=engine)
            for options in ({}, {"report": [], "redirects": so.Redirects().add("struct", "Old", "New")}):
                assert so.to_bytes(so.from_bytes(Army, data, engine=engine, **options), engine=engine) == data


@pytest.mark.parametrize("engine", ["4.27", "5.6"])
@pytest.mark.parametrize(
    "redirect",
    [
        ("enum", "Mood", "", {"Calm": "Wild"}),
        ("enum", "EStance", "", {"High": "Tall"}),
        ("enum", "EStance", "EPose", None),
        ("enum", "/Script/Game.Mood", "/Script/Other.Mood", None),
        ("struct", "/Script/Game.Part", "/Script/Other.Part", None),
        ("package", "/Script/CoreUObject", "/Script/Other", None),
        ("property", "Unit.hp", "health", None),
    ],
    ids=lambda redirect: redirect[1],
)
def test_redirects_apply_alike(redirect, engine, recwarn):
    """Even when one is added to a set that has been used."""
    unit = Unit(mood=Mood.Calm, stance="EStance::High", spares={Part(): Part(size=2)})
    data = so.to_bytes(Army(leader=unit, units=[unit, unit]), engine=engine)

    def load():
        redirects = so.Redirects().add("struct", "Old", "New")
        so.from_bytes(Army, data, engine=engine, redirects=redirects)
        redirects.add(*redirect[:3], value_changes=redirect[3])
        recwarn.clear()
        warnings.simplefilter("always")
        army = so.from_bytes(Army, data, engine=engine, redirects=redirects, report=(report := []))
        return report, army, so.to_bytes(army, engine=engine), {str(one.message) for one in recwarn}

    report, *_, warned = both_ways(load)
    assert warned or any(change.action == "renamed" for change in report) or (engine < "5" and "/" in redirect[1])


def test_what_the_general_path_loaded_is_saved_alike():
    class Old(so.Struct, path="/Script/Game.Row"):
        count: Int8 = 0
        label: str = ""
        old_name: Int32 = 0

    class Row(so.Struct, path="/Script/Game.Row"):
        count: Int32 = 0
        label: str = ""
        new_name: Int32 = prop(was="old_name")
        added: Int32 = 0

    class Reordered(so.Struct, path="/Script/Game.Row"):
        label: str = ""
        count: Int8 = 0

    for data in (so.to_bytes(Old(), delta=False), so.to_bytes(Reordered(), delta=False), so.to_bytes(Old(count=2))):
        for cls in (Row, Reordered):
            both_ways(lambda cls=cls, data=data: so.to_bytes(so.from_bytes(cls, data)))


def test_a_nested_struct_starts_as_a_copy_of_its_owners_default():
    class Inner(so.Struct):
        count: Int32 = 1
        slots: list[Int32] = []
        weight: Float = float("nan")

    class Outer(so.Struct, guid="E" * 32):
        inner: Inner = Inner(slots=[7])

    data = both_ways(lambda: so.to_bytes([Outer(inner=Inner(count=2, slots=[7]))], type=list[Outer]))
    with generating(True):
        [outer] = so.from_bytes(list[Outer], data)
    assert (outer.inner.count, outer.inner.slots) == (2, [7])
    assert outer.inner.slots is not so.default_of(Outer).inner.slots
    assert so.default_of(Outer).inner.count == 1


@pytest.mark.parametrize("engine", ["4.27", "5.6"])
@pytest.mark.parametrize("held", [Int32, bool, list[Name], so.Vector])
def test_an_opaque_field_takes_any_tag(held, engine):
    class Row(so.Struct, path="/Script/Game.Row"):
        first: Int32 = 1
        blob: so.Opaque = prop()
        last: Int32 = 2

    def load(data):
        row = so.from_bytes(Row, data, engine=engine, report=(report := []))
        return report, row, so.to_bytes(row, engine=engine), so.to_bytes(row, engine="5.3")

    for annotation in (held, str):
        old = type(so.Struct)("Row", (so.Struct,), {"__annotations__": {"blob": annotation, "last": Int32}})
        for data in (so.to_bytes(old(), engine=engine, delta=False), so.to_bytes(old(last=3), engine=engine)):
            outcome = both_ways(lambda data=data: load(data), may_fail=annotation is bool)
            assert annotation is bool or outcome[2] == data


def test_a_long_array_leaves_the_collector_as_it_was():
    data, before = so.to_bytes([Part()] * 3000, type=list[Part]), gc.get_threshold()
    assert len(so.from_bytes(list[Part], data)) == 3000
    with pytest.raises(so.DecodeError):
        so.from_bytes(list[Part], data[:-1])
    assert gc.get_threshold() == before


def test_no_name_on_disk_becomes_code():
    class Odd(so.Struct, path="/Script/Game.Odd"):
        value: Int32 = prop(name="'\"\n; raise SystemExit #")

    with generating(True):
        assert so.from_bytes(Odd, so.to_bytes(Odd(value=3))).value == 3
    sources = ["".join(entry[2]) for name, entry in linecache.cache.items() if name.endswith(" Odd>")]
    assert len(sources) == 2
    assert not any("SystemExit" in source for source in sources)
