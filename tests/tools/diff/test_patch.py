import json
import shutil
import subprocess
from pathlib import Path

import construct
import pytest

import structops as so
from tests.checks import through_doubles
from tests.gvas import UE56, UE427, i32, struct_of, tagged
from tests.samples import CORPORA, hero
from tests.tools.comparing import OTHER, Generator, blob, items, run, world

ue = UE427
PAIRS = 12
GOLDEN = CORPORA / "patch-v1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def values(node):
    """All of a value with its types, and with no order but that of arrays. It shares no code with diff."""
    value, node = node.value, node.embedded() or node
    if isinstance(value, so.Map):
        kind = node.kind
        pairs = (
            [values(type(node)(kind.key, key)), values(type(node)(kind.value, item))] for key, item in value.items()
        )
        return sorted(pairs, key=repr)
    if (children := node.children()) is None:
        return node.kind.type.name, json.dumps(node.to_json())
    if isinstance(value, so.Set):
        return sorted(map(values, children), key=repr), list(value.removed)
    found = [(child.steps.removeprefix(node.steps), values(child)) for child in children]
    return node.kind.type.name, found if isinstance(value, list) else sorted(found, key=lambda pair: pair[0])


@pytest.mark.parametrize("engine", [UE427, UE56], ids=str)
def test_generated_pairs(engine):
    changes = 0
    for seed in range(PAIRS):
        old, new = (so.read_save(Generator(engine, seed, variant).save()) for variant in "ab")
        found = so.diff(old, new)
        changes += len(found)
        for one in found:
            (new if one.op == "add" else old).get_at(one.path)
        so.patch(old, through_doubles(found.to_json()))
        patched = so.read_save(old.to_bytes())
        assert values(patched._node()) == values(new._node()), seed
        assert list(so.diff(patched, new)) == [], seed
    assert changes > 5 * PAIRS


def test_the_golden_patch_is_still_written_and_read():
    old, new, text = (GOLDEN / "old.sav", GOLDEN / "new.sav", (GOLDEN / "patch.json").read_text(encoding="utf-8"))
    assert run(f"diff {old} {new} --json --key Items=Id", 1).stdout == text
    run(f"patch {old} - -o out.sav", stdin=text)
    assert Path("out.sav").read_bytes() == new.read_bytes()


@pytest.mark.skipif(not shutil.which("jq"), reason="jq is absent")
def test_a_patch_survives_jq():
    piped = subprocess.run(["jq", "-S", ".", GOLDEN / "patch.json"], capture_output=True, check=True).stdout
    save = so.read_save(GOLDEN / "old.sav")
    so.patch(save, piped)
    assert values(save._node()) == values(so.read_save(GOLDEN / "new.sav")._node())


def between(old, new, **options):
    return so.diff(so.read_save(ue.save(old)), so.read_save(ue.save(new)), **options)


def keyed(*pairs):
    return ue.map("M", struct_of("Key"), "IntProperty", *(tagged(ue.int("K", key)) + i32(n) for key, n in pairs))


@pytest.mark.parametrize(
    ("old", "new", "other", "cause"),
    [
        (ue.int("N", 1), ue.int("N", 2), ue.int("N", 3), "N: the patch expects 1, but the file has 3"),
        (ue.int("N", 1), b"", ue.int("N", 3), "expects 1"),
        (ue.int("N", 1), ue.int("N", 2), b"", "no such property"),
        (b"", ue.int("N", 2), ue.int("N", 2), "there already"),
        (items(("A", 1)), items(("A", 1), ("B", 2)), items(("A", 1), ("B", 2)), "expects 1 elements"),
        (keyed((1, 5)), keyed((1, 6)), keyed((2, 5)), "there is no key"),
        (keyed((1, 5)), keyed((1, 5), (2, 5)), keyed((2, 5)), "there already"),
        (blob("B", tagged(ue.int("N", 1))), blob("B", tagged(ue.int("N", 2))), blob("B", b"\1"), "B"),
    ],
    ids=range(8),
)
def test_a_mismatch_changes_nothing(old, new, other, cause):
    changes, data = between(ue.int("First", 1) + old, ue.int("First", 2) + new), ue.save(ue.int("First", 1), other)
    save = so.read_save(data)
    with pytest.raises(so.Error, match=cause):
        so.patch(save, changes)
    assert save.to_bytes() == data
    Path("s.sav").write_bytes(data)
    run("patch s.sav -", 1, stdin=changes.to_json())
    assert [path.read_bytes() for path in Path().iterdir()] == [data]


def test_keys_lead_to_entries_that_have_moved_since():
    save = so.read_save(ue.save(keyed((2, 5), (1, 5)), items(("B", 1), ("A", 1))))
    old, new = (keyed((1, n), (2, 5)) + items(("A", n - 4), ("B", 1)) for n in (5, 6))
    so.patch(save, between(old, new, keys={"Items": "Id"}))
    assert save.to_bytes() == ue.save(keyed((2, 5), (1, 6)), items(("B", 1), ("A", 2)))


def test_bytes_are_patched_inside_and_out():
    save, new = so.read_save(world()), world(OTHER, "Björn", OTHER)
    so.patch(save, so.diff(save, so.read_save(new)))
    assert values(so.read_save(save.to_bytes())._node()) == values(so.read_save(new)._node())
    assert save.to_bytes().endswith(new[-23:])


def test_through_a_layout():
    layout = construct.Struct(
        "Name" / construct.Bytes(2), "Counts" / construct.PrefixedArray(construct.Byte, construct.Byte)
    )
    old, new = (so.read_save(ue.save(blob("R", data)), hints={"R": layout}) for data in (b"ab\1\7", b"ac\2\6\7!"))
    changes = so.diff(old, new)
    assert [found.path for found in changes] == ["R.Name", "R.Counts[0]", "R.$tail"]
    so.patch(old, changes)
    assert old["R"] == new["R"]


@pytest.mark.parametrize("folder_name", ["Content", "Cooked"])
def test_a_table(folder_name):
    shutil.copytree(CORPORA / folder_name, "a")
    options = "--engine 5.6 --usmap a/Game.usmap" * (folder_name == "Cooked")
    edits = """'$rows.Sword.Price=9' --remove '$rows.Potion' --add '$rows.Axe={"Title": "Axe", "Price": 3}'"""
    run(f"set a/DT_Items.uasset {edits} -o b.uasset {options}")
    changes = run(f"diff a/DT_Items.uasset b.uasset --json {options}", 1).stdout
    assert [change["op"] for change in json.loads(changes)["changes"]] == ["change", "remove", "add"]
    run(f"patch a/DT_Items.uasset - {options}", stdin=changes)
    assert Path("a/DT_Items.uasset").read_bytes() == Path("b.uasset").read_bytes()
    run(f"diff a/DT_Items.uasset b.uasset {options}")


@pytest.mark.parametrize(
    ("name", "edits"),
    [
        ("DefaultGame.ini", {"=32": "=many", "+Maps=Town": "+Maps=Inn\n+Maps=Town", "Count=3": "Count=4,Pack=(A=1)"}),
        ("DefaultGame.ini", {"[ScalabilityGroups]": "[New]\nId=18446744073709551615", "LevelCaps[2]": "LevelCaps[1]"}),
        ("DefaultGame.ini", {"(Steam,Xbox)": "None", "bHardcore=False": "bHardcore=(A=1)", "The Realm": "A Realm"}),
        ("lamp.t3d", {"60.0": "40.0", '   Tags(1)="Iron"\n': "", "Knot_0": "Knot_7"}),
    ],
)
def test_text(name, edits):
    text = (CORPORA / "text" / name).read_text(encoding="utf-8")
    Path(name).write_text(text, encoding="utf-8")
    for old, new in edits.items():
        text = text.replace(old, new)
    Path(f"new-{name}").write_text(text, encoding="utf-8")
    run(f"patch {name} -", stdin=run(f"diff {name} new-{name} --json", 1).stdout)
    assert json.loads(run(f"show {name} --json").stdout) == json.loads(run(f"show new-{name} --json").stdout)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"op": "move", "path": "A"}, "changes.0..op"),
        ({"op": "change", "path": "Player.Gold", "new": 1}, 'needs "old" and "new"'),
        ({"op": "change", "path": "Player.Gold", "old": 1250, "new": 2**31}, "Player.Gold: .* out of range"),
        ({"op": "change", "path": "Player.Gold.X", "old": 1, "new": 2}, "nothing inside"),
        ({"op": "change", "path": "", "old": 1, "new": 2}, "needs a path"),
        ({"op": "add", "path": "New", "new": 1}, 'needs its "type"'),
        ({"op": "add", "path": "New", "type": "IntProperty", "new": 1, "tags": "complete"}, "complete tags"),
        ({"op": "add", "path": "None", "type": "IntProperty", "new": 1}, "cannot be called"),
        ({"op": "remove", "path": "", "at": ["Player", {"key": 1}], "old": 1}, "found by name"),
        ({"op": "remove", "path": "", "at": ["BestTimes", {}], "old": 1}, "no key"),
        ({"op": "add", "path": "", "at": ["BestTimes", {}], "new": 1}, "needs"),
        ({"op": "change", "path": "", "area": "bulk data", "old": "", "new": ""}, "cannot change"),
    ],
)
def test_a_bad_patch_gets_our_error(change, cause):
    with pytest.raises(so.Error, match=cause):
        so.patch(so.read_save(hero()), json.dumps({"format": "structops-patch", "version": 1, "changes": [change]}))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ([{"op": "add", "path": f"BestTimes.{key}", "new": 1} for key in "Xx"], "there already"),
        ([{"op": "change", "path": "Player.Name", "at": ["Player.Gold"], "old": 1250, "new": 0}], "does not lead"),
        (
            [{"op": "change", "path": "Player.Items[1].Count", "at": ["Player.Items[0].Count"], "old": 1, "new": 0}],
            "lead",
        ),
    ],
)
def test_a_patch_may_not_contradict_itself(changes, cause):
    with pytest.raises(so.EncodeError, match=cause):
        so.patch(so.read_save(hero()), json.dumps({"format": "structops-patch", "version": 1, "changes": changes}))


def test_files_by_their_paths():
    Path("a.sav").write_bytes(hero())
    run("set a.sav Player.Gold=1 -o b.sav")
    changes = so.diff("a.sav", Path("b.sav"))
    assert run("patch a.sav - --dry-run", stdin=changes.to_json()).stdout == "The patch applies: 1 change.\n"
    assert '"Glod" matches nothing' in run("diff a.sav b.sav --ignore Glod", 1).stderr
    assert '"Itmes" matches nothing' in run("diff a.sav b.sav --key Itmes=Id", 1).stderr
    so.patch("a.sav", changes)
    assert (so.find("a.sav", "gold")[0].value, Path("a.sav.bak").read_bytes()) == (1, hero())
    assert so.sizes("a.sav").size == len(hero())


def test_a_later_version_is_refused():
    with pytest.raises(so.DecodeError, match="version is 2"):
        so.patch(so.read_save(hero()), '{"format": "structops-patch", "version": 2, "changes": []}')
