import itertools
import sys
import types

import pytest

import structops as so
from structops import testing
from tests.samples import CORPORA

GAME = """
import structops as so
from structops import Float, Int32, Name, Trait, prop

LINE = so.CustomVersion("4" * 32, latest=1)

class Ammo(so.Struct, traits=Trait.SERIALIZER | Trait.NET_SERIALIZER):
    rounds: Int32 = 0
    spare: Int32 = 0

    def serialize(self, ar):
        ar.custom_version(LINE)
        self.rounds = ar.i32(self.rounds); self.spare = ar.i32(self.spare)  # disk

    def net_serialize(self, ar):
        self.rounds, self.spare = ar.i32(self.rounds), ar.i32(self.spare)  # net

class Hero(so.Object, version=so.CustomVersion("6" * 32, latest=0)):
    health: Float = 0.5
    bags: dict[Name, Ammo] = {}
    tags: set[str] = set()
    at: so.Vector | None = None
    friend: so.Object | None = None
"""
serials = itertools.count()


@pytest.fixture
def game(monkeypatch):
    def load(*changes):
        source, module = GAME, types.ModuleType(f"golden_game{next(serials)}")
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in source
            source = source.replace(old, new)
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(source, vars(module))
        return module

    return load


@pytest.fixture
def folder(game, tmp_path):
    assert [path.name for path in testing.record_golden(game(), tmp_path / "golden")] == ["Ammo.json", "Hero.json"]
    return tmp_path / "golden"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_first_format_still_loads():
    testing.check_golden("tests.testing.golden_sample", CORPORA / "golden-v1")
    sample = '"data":"01000000003f","value":{"rounds":1,"spread":0.5}'
    assert sample in (CORPORA / "golden-v1" / "Ammo.json").read_text(encoding="utf-8").replace(" ", "")


def test_recording_again_changes_nothing(game, folder):
    testing.check_golden(game(), folder)
    assert testing.record_golden(game(), folder) == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            (
                "rounds = ar.i32(self.rounds); self.spare = ar.i32(self.spare)",
                "spare = ar.i32(self.spare); self.rounds = ar.i32(self.rounds)",
            ),
            r"\(UE 5.6\): Ammo.rounds: 1 was recorded, and now loads as 0",
        ),
        (("ar.i32(self.spare)  # disk", "ar.i16(self.spare)"), "no longer load: .*2 bytes are left"),
        (("ar.i32(self.spare)  # net", "ar.i32(-self.spare - 1) ^ -1"), r"\(net\): Ammo.spare: .*accept_net=True"),
        (("Float = 0.5", "Float = 0.75"), "Hero.health: 0.5 was recorded, and now loads as 0.75"),
        (("health:", "hp:"), "Hero.health: no field has this name any more"),
        (("class Hero", "class Player"), "Hero.json is for a class that the module does not declare"),
    ],
)
def test_a_change_to_both_directions_is_found_and_never_recorded_over(game, folder, changes, message):
    before, changed = contents(folder), game(*changes)
    for call in (testing.check_golden, testing.record_golden):
        with pytest.raises(testing.LawBroken, match=message):
            call(changed, folder)
    assert contents(folder) == before


def test_types_may_evolve(game, folder):
    evolved = game(
        *("health: Float = 0.5", 'hp: so.Double = prop(0.5, was="health")\n    mana: Int32 = 3'),
        *(
            "latest=1",
            "latest=2",
            "    spare: Int32 = 0",
            "    spare: so.Int64 = 0\n    kind: Int32 = prop(not_replicated=True)",
        ),
        *("# disk", "\n        if ar.custom_version(LINE) >= 2: self.kind = ar.i32(self.kind)"),
    )
    testing.check_golden(evolved, folder)
    testing.record_golden(evolved, folder)
    testing.check_golden(evolved, folder)
    with pytest.raises(testing.LawBroken, match="this code knows only 1"):
        testing.check_golden(game(), folder)


def test_a_migration_is_accepted_once_and_then_held_to(game, folder):
    def migrated(factor):
        step = f"\n@so.migration(Hero, to=1)\ndef step(old):\n    if 'health' in old: old['health'] /= {factor}\n"
        return game(
            "latest=0", "latest=1", "friend: so.Object | None = None\n", "friend: so.Object | None = None\n" + step
        )

    with pytest.raises(testing.LawBroken, match=r'Hero.health: 1.0 was recorded.* 0.5 .*accept=\["Hero"\]'):
        testing.check_golden(migrated(2), folder)
    testing.record_golden(migrated(2), folder, accept=["Hero"])
    testing.check_golden(migrated(2), folder)
    with pytest.raises(testing.LawBroken, match=r"0\.5 was recorded, and now loads as 0\.25"):
        testing.check_golden(migrated(4), folder)


def test_a_new_protocol_is_accepted_without_the_disk(game, folder):
    changes = ("ar.i32(self.spare)  # net", "ar.i64(self.spare)")
    with pytest.raises(testing.LawBroken, match="UE"):
        testing.record_golden(
            game(*changes, "ar.i32(self.spare)  # disk", "ar.i64(self.spare)"), folder, accept_net=True
        )
    testing.record_golden(game(*changes), folder, accept_net=True)
    testing.check_golden(game(*changes), folder)


def test_what_is_missing_or_damaged_is_said(game, folder):
    with pytest.raises(testing.LawBroken, match="there is no such folder"):
        testing.check_golden(game(), folder / "other")
    (folder / "Hero.json").unlink()
    with pytest.raises(testing.LawBroken, match="Hero: nothing is recorded"):
        testing.check_golden(game(), folder)
    (folder / "Hero.json").write_text('{"format": "structops-golden", "version": 2}')
    with pytest.raises(so.DecodeError, match=r"Hero\.json: the format version is 2"):
        testing.check_golden(game(), folder)
