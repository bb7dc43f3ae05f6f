import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import structops as so
from structops.cli import main
from structops.tools.diff.alignment import align
from tests.corpus import needs_corpus, real_save
from tests.gvas import UE56, UE427, fstr, i32, pack, struct_of, tagged
from tests.samples import CORPORA, hero, oddities
from tests.tools.comparing import HOST, OTHER, blob, items, run, world

ue = UE427


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines(old, new, options=""):
    for name, data in (("a.sav", old), ("b.sav", new)):
        Path(name).write_bytes(data if data.startswith(b"GVAS") else ue.save(data))
    assert run("diff a.sav a.sav").stdout == ""
    result = CliRunner().invoke(main, ["diff", "a.sav", "b.sav", *options.split()], catch_exceptions=False)
    assert result.exit_code == bool(result.stdout), result.output
    return result.stdout.splitlines()


def numbers(*values):
    return ue.array("A", "IntProperty", *map(i32, values))


def keyed(*pairs):
    return ue.map("M", struct_of("Key"), "IntProperty", *(tagged(ue.int("K", key)) + i32(n) for key, n in pairs))


def test_order_is_no_difference_in_maps_sets_and_structs():
    def save(order):
        properties = [
            ue.map("Names", "NameProperty", "IntProperty", *(fstr(f"N{at}") + i32(at) for at in order)),
            keyed(*((at, at) for at in order)),
            ue.set("S", "IntProperty", *map(i32, order)),
        ]
        return b"".join(properties[at] for at in order) + blob("Raw", tagged(properties[0]))

    assert lines(save([0, 1, 2]), save([1, 2, 0])) == []


def test_struct_keys_are_matched_by_value():
    assert lines(keyed((1, 10), (2, 20), (3, 30)), keyed((4, 40), (3, 30), (1, 11))) == [
        "~ M[#0].value: 10 -> 11",
        '- M[#1].value = 20 (key {"K": 2})',
        '+ M[#0].value = 40 (key {"K": 4})',
    ]


def test_one_insertion_is_one_change():
    assert lines(numbers(0, 0, 1, 0, 1), numbers(0, 1, 0, 1, 0, 1)) == ["+ A[1] = 1"]
    assert lines(numbers(0, 1, 0, 1, 0), numbers(1, 1, 0, 0, 0)) == ["~ A[0]: 0 -> 1", "~ A[3]: 1 -> 0"]
    assert lines(items(("Axe", 1), ("Bow", 2)), items(("Net", 9), ("Axe", 3), ("Bow", 4))) == [
        "~ Items[0].Count: 1 -> 3",
        "~ Items[1].Count: 2 -> 4",
        '+ Items[0] = {"Id": "Net", "Count": 9}',
    ]


def test_alignment_does_linear_work():
    class Counted(int):
        comparisons = 0
        __hash__ = int.__hash__

        def __eq__(self, other):
            Counted.comparisons += 1
            return int(self) == int(other)

    rng, size = random.Random(1), 4000
    flags, others = ([Counted(rng.randrange(2)) for _ in range(size)] for _ in range(2))
    ids = list(map(Counted, range(size)))
    assert len(list(align(flags, [*flags[:900], Counted(1), *flags[900:-50], *flags[-49:]], None))) == 2
    assert list(align(ids, [one for one in ids if one % 5], None)) == [(at, None) for at in range(0, size, 5)]
    assert len(list(align(flags, others, None))) <= size
    assert Counted.comparisons < 100 * size


def test_keys_match_elements_that_have_moved():
    old, new = items(("Axe", 1), ("Bow", 2)), items(("Bow", 2), ("Axe", 7))
    assert lines(old, new, "--key Items=Id") == ["~ Items[0].Count: 1 -> 7"]
    assert 'no element has the key "Typo"' in run("diff a.sav b.sav --key Items=Typo", 2).stderr


@pytest.mark.parametrize(
    ("pattern", "left"),
    [("Items", 0), ("Items[*].Count", 1), ("**.count", 1), ("Items[0]", 1), ("*.*.Id", 2), ("Count", 3), ("It*", 0)],
)
def test_ignore(pattern, left):
    assert len(lines(items(("Axe", 1), ("Bow", 2)), items(("Saw", 3), ("Bow", 4)), f"--ignore {pattern}")) == left


def test_floats_and_types_are_told_truthfully():
    def single(bits):
        return ue.prop("F", "FloatProperty", pack("I", bits)) + ue.array("A", "FloatProperty", pack("I", bits))

    assert lines(single(0), single(1 << 31)) == ['~ F: 0.0 -> "-0.0"', '~ A[0]: 0.0 -> "-0.0"']
    assert lines(single(0x7FC00000), single(0x7FC00001))[0] == '~ F: "NaN" -> "NaN(0x7FC00001)"'
    assert lines(ue.native("V", "Vector", ue.reals(0, 1, 2)), ue.native("V", "Vector", ue.reals(-0.0, 1, 2))) == [
        '~ V.X: 0.0 -> "-0.0"'
    ]
    assert lines(ue.int("N", 1), ue.prop("N", "Int64Property", pack("q", 1))) == [
        "~ N: 1 (IntProperty) -> 1 (Int64Property)"
    ]
    assert lines(ue.str("S", "a"), ue.str("S", "A")) == ['~ S: "a" -> "A"']


def test_a_property_that_is_left_out_may_count_as_zero():
    assert lines(ue.int("A", 0) + ue.int("B", 1), ue.str("C", ""), "--ignore-zeros") == ["- B = 1"]


def test_undecoded_bytes_are_never_passed_over():
    assert [line.partition(":")[0] for line in lines(world(), world(raw=HOST[:-1] + "2"))] == [
        "~ Nested.$tail",
        "~ Record",
        "~ Odd",
        "~ (trailer)",
    ]
    assert lines(world(), world(raw=OTHER), "--ignore (trailer) --ignore Nested --ignore *d") == []
    assert lines(oddities(ue), oddities(ue).replace(b"PREAMBLE", b"PREAMBLY")) == [
        "~ (preamble): 17 bytes, at offset 11: 45 -> 59"
    ]
    assert lines(ue.int("T", 1) + ue.int("T", 2), ue.int("T", 3) + ue.int("T", 2)) == ["~ T (overridden): 1 -> 3"]


def test_the_same_values_under_another_engine_differ_only_in_versions():
    assert [found.area for found in so.diff(so.read_save(hero(ue)), so.read_save(hero(UE56)))] == ["versions"]


def test_class_data_of_an_export_is_compared():
    old, new = (so.read_package(CORPORA / "Content/DT_Items.uasset") for _ in range(2))
    new.export()._state.body().tail += b"\1"
    assert [(found.path, found.area) for found in so.diff(old, new)] == [('$exports["DT_Items"]', "class data")]


def test_trouble_has_its_own_status():
    Path("a.sav").write_bytes(hero())
    Path("cut.sav").write_bytes(hero()[:-30])
    assert "cut.sav" in run("diff a.sav cut.sav", 2).stderr
    assert "absent.sav" in run("diff absent.sav a.sav", 2).stderr
    assert "different kinds" in run(f"diff a.sav {CORPORA}/text/lamp.t3d", 2).stderr


@pytest.mark.skipif(not shutil.which("git"), reason="git is absent")
def test_as_a_git_diff_driver():
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "PYTHONPATH": str(CORPORA.parent)}
        done = subprocess.run(["git", *identity, *arguments], env=environment, capture_output=True, check=True)
        return done.stdout.decode()

    git("init")
    git("config", "diff.structops.command", f'"{sys.executable}" -m structops diff --git --')
    Path(".gitattributes").write_text("*.sav diff=structops\n*.uasset diff=structops\n")
    Path("gone.sav").write_bytes(ue.save(ue.str("Old", "x" * 80)))
    shutil.copy(CORPORA / "Content/DT_Items.uasset", ".")
    git("add", ".")
    git("commit", "-m", "First")
    Path("gone.sav").unlink()
    Path("new.sav").write_bytes(ue.save(ue.int("New", 2)))
    Path("bad.sav").write_bytes(bytes(9))
    run("set DT_Items.uasset --row Sword Price=175 --no-backup")
    git("add", ".")
    shown = git("diff", "--cached", "--no-renames").splitlines()
    assert shown.pop(3).startswith("! cannot be compared")
    assert shown == [
        "diff --structops a/DT_Items.uasset b/DT_Items.uasset",
        '~ $exports["DT_Items"].$rows["Sword"].Price: 150 -> 175',
        "diff --structops a/bad.sav b/bad.sav",
        "diff --structops a/gone.sav b/gone.sav",
        "deleted file",
        f'- Old = "{"x" * 80}"',
        "diff --structops a/new.sav b/new.sav",
        "new file",
        "+ New = 2",
    ]


@needs_corpus
def test_a_rename_and_a_moved_entry_in_the_palworld_save():
    level = real_save("cheahjs+palworld-save-tools/Level.sav")
    save, nick = so.read_save(level), "worldSaveData.CharacterSaveParameterMap[#0].value.RawData.SaveParameter.NickName"
    save.set_at(nick, "Bo")
    characters = save["worldSaveData"]["CharacterSaveParameterMap"]
    first = next(iter(characters))
    characters[first] = characters.pop(first)
    assert list(characters)[-1] == first
    save.write("new.sav")
    assert run(f"diff {level} new.sav", 1).stdout == f'~ {nick}: "Deathsnacks" -> "Bo"\n'


def test_large_arrays_that_are_decoded_on_demand():
    many = [(f"Item{number}", number) for number in range(600)]
    old, new = (so.read_save(ue.save(items(*pairs))) for pairs in (many, [("New", 0), *many[:-1], ("Item599", 1)]))
    assert old["Items"][7]["Count"] == 7
    assert [found[:2] for found in so.diff(old, new)] == [("add", "Items[0]"), ("change", "Items[599].Count")]
