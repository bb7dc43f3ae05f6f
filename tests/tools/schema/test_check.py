import pytest
from hypothesis import strategies as st

import structops as so
from structops import testing
from tests.samples import CORPORA
from tests.tools.user_modules import EXAMPLE, game, module_from


def snapshot(version):
    return CORPORA / "schema-v1" / f"game-v{version}.json"


def changed(version, *replacements):
    source = (EXAMPLE / f"game_v{version}.py").read_text(encoding="utf-8")
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return module_from(source)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_snapshots_are_written_as_stored(version):
    assert so.take_snapshot(game(version)) == snapshot(version).read_text(encoding="utf-8")


@pytest.mark.parametrize(("old", "new"), [(1, 1), (1, 2), (1, 3), (2, 3), (3, 3)])
def test_the_example_never_breaks_an_older_save(old, new):
    assert so.check_schema(game(new), snapshot(old)) == []
    testing.check_migrations(game(new), snapshot(old))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_golden_save_loads_as_the_newest(version):
    now = game(3)
    items = [now.Item(id="Sword"), now.Item(id="Potion", count=5)]
    expected = now.Save(
        first_name="Åsa",
        last_name="Berg",
        hp=50,
        wallet=1250,
        difficulty=now.Difficulty.Hard,
        cell=now.Cell(x=3, y=4),
        items=items,
    )
    assert so.identical(so.load_game(now.Save, CORPORA / f"game-v{version}.sav"), expected)


SERIALIZER = ['Quest.Loot"):', 'Quest.Loot", traits=so.Trait.SERIALIZER):\n    def serialize(self, ar): ...']
BREAKS = [
    (1, ['name="Credits"', 'name="Money"'], "removed-field", "Save.Credits"),
    (1, ['    credits: Int32 = prop(name="Credits")\n', ""], "removed-field", "Save.Credits"),
    (1, ['name="Credits"', 'name="Credits", transient=True'], "removed-field", "Save.Credits"),
    (1, ["credits: Int32", "credits: str"], "no-converter", "Save.Credits"),
    (1, ["list[Loot]", "list[Int32]"], "no-converter", "Save.Loot"),
    (1, ["Quest.Loot", "Quest.Item"], "no-converter", "Save.Loot"),
    (1, ["count: Int32", "count: so.Int16"], "narrowing", "Loot.Count"),
    (1, ["    Insane = 2\n", ""], "removed-enum-entry", "EDifficulty::Insane"),
    (1, SERIALIZER, "serializer", "Loot"),
    (1, ["prop(1.0,", "prop(0.5,"], "changed-default", "Save.Health"),
    (1, ["prop(Difficulty.Normal", "prop(Difficulty.Easy"], "changed-default", "Save.Difficulty"),
    (1, ["Quest.Save", "Quest.Slot"], "removed-class", "Save"),
    (1, ["latest=1", "latest=0"], "version", "Save"),
    # With a step, but not one that deals with the change.
    (2, ["prop(100.0,", "prop(80.0,"], "changed-default", "Save.HP"),
    (2, [', was="Credits"', ""], "removed-field", "Save.Credits"),
    (3, ['is_struct("Vector2D")', 'is_struct("Vector")'], "no-converter", "Save.Cell"),
    (3, ["to=2", "to=1"], "version", "Save"),
]


@pytest.mark.parametrize(("version", "change", "rule", "path"), BREAKS, ids=[f"{case[2]}-{case[3]}" for case in BREAKS])
def test_each_break_is_caught_with_a_fix(version, change, rule, path):
    [finding] = so.check_schema(changed(version, *change), snapshot(1))
    assert (finding.rule, finding.path) == (rule, f"/Script/Quest.{path}")
    assert finding.fix in str(finding)


@pytest.mark.parametrize(
    "change",
    [
        ['name="Credits"', 'name="Money", was="Credits"'],
        ['name="Credits"', 'name="Credits", deprecated=True'],
        ["credits: Int32", "extra: str = 'new'\n    credits: so.Double"],
        ["    Insane = 2\n", "    Insane = 5\n    Extra = 6\n"],
        ["latest=1", "latest=2", *SERIALIZER, "traits=so", "version=GAME, traits=so"],
    ],
)
def test_a_safe_change_passes(change):
    assert so.check_schema(changed(1, *change), snapshot(1)) == []


def test_a_redirect_that_is_given_counts():
    module = changed(1, 'name="Credits"', 'name="Money"')
    assert so.check_schema(module, snapshot(1), redirects=so.Redirects().add("property", "Save.Credits", "Money")) == []


@pytest.mark.parametrize(
    ("version", "change", "path"),
    [
        (1, ["count: Int32", "count: so.UInt32"], "Loot.Count"),
        (1, ['name="Credits"', 'name="Money"'], "Save.Credits"),
        (
            3,
            [
                'old["FirstName"], _, old["LastName"] = old.pop("Name").partition(" ")',
                'old["FirstName"], old["LastName"] = old.pop("Name").split(" ")',
            ],
            "Save",
        ),
    ],
)
def test_generated_old_data_finds_what_does_not_migrate(version, change, path):
    with pytest.raises(testing.LawBroken) as caught:
        testing.check_migrations(changed(version, *change), snapshot(1))
    assert caught.value.path == path


def test_a_bad_snapshot_is_our_error():
    stored = snapshot(1).read_bytes()
    for data, message in (
        (b"{}", "not a schema snapshot"),
        (stored.replace(b'"version": 1', b'"version": 2'), "version is 2"),
        (stored.replace(b'"kind"', b'"sort"'), "damaged"),
    ):
        with pytest.raises(so.DecodeError, match=message):
            so.check_schema(game(1), data)


HOOK = ", traits=so.Trait.SERIALIZE_FROM_MISMATCHED_TAG): serialize_from_mismatched_tag = lambda self, tag, ar: False"
LINE = "version=so.CustomVersion('1' * 32, 1)"


@pytest.mark.parametrize(
    ("before", "after", "rule"),
    [
        ("class S(so.Struct): kids: 'list[S]' = []", "class S(so.Struct): pass", "removed-field"),
        ("class S(so.Struct): a: so.Opaque", "class S(so.Struct): pass", "removed-field"),
        ("class S(so.Struct): a: str; b: str", "class S(so.Struct): b: str = so.prop(was='a')", "removed-field"),
        ("class S(so.Struct, version=so.CustomVersion('1' * 32, 1)): pass", "class S(so.Struct): pass", "version"),
        ("class S(so.Struct): a: so.Text", "class S(so.Struct): a: str", "narrowing"),
        (
            "class S(so.Struct): a: list[str]",
            f"class C(so.Struct{HOOK}\nclass S(so.Struct): a: list[C]",
            "no-converter",
        ),
        (
            "class EWide(so.Enum): A, B = 0, 300\nclass S(so.Struct): a: list[EWide]",
            "class EWide(so.Enum): A, B = 0, 300\nclass S(so.Struct): a: list[so.UInt8]",
            "narrowing",
        ),
        (
            "class S(so.Struct): a: str",
            f"class S(so.Struct, {LINE}): a: str\nso.migration(S, to=1)(lambda old: 1 / 0)",
            "load",
        ),
        (  # Inside its owner, an absent x was the owner's 9.
            "class I(so.Struct): x: so.Int32 = 1\nclass S(so.Struct): a: I = I(x=9)",
            f"class I(so.Struct, {LINE}): x: so.Int32 = 2\nclass S(so.Struct): a: I = I(x=9)\n"
            "so.migration(I, to=1)(lambda old: old.setdefault('x', 1))",
            "changed-default",
        ),
    ],
)
def test_breaks_that_the_defaults_alone_would_not_show(before, after, rule):
    old, new = (module_from(f"import structops as so\n{source}") for source in (before, after))
    assert [finding.rule for finding in so.check_schema(new, so.take_snapshot(old).encode())] == [rule]


def test_a_finding_can_be_accepted_and_old_values_narrowed():
    module = changed(1, "count: Int32", "count: so.UInt8")
    assert so.check_schema(module, snapshot(1), ignore=["narrowing:/Script/Quest.Loot.Count"]) == []
    testing.check_migrations(module, snapshot(1), values={"Loot.Count": st.integers(0, 255)})
    with pytest.raises(so.SchemaError, match=r'did you mean "Loot\.Count"'):
        testing.check_migrations(module, snapshot(1), values={"Loot.Cuont": st.none()})
