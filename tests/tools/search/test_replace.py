import errno
import functools
import itertools
import json
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

import structops as so
from archives.io.transaction import Transaction, stamp
from examples.palworld import HINTS
from tests.corpus import needs_corpus, real_save
from tests.gvas import UE56, UE427, fstr, guid, i32, native
from tests.samples import CORPORA
from tests.tools.comparing import HOST, OTHER, blob, run, world

ue = UE427
IDS = so.Guid(HOST), so.Guid(OTHER)
SWAP = f"--guid {HOST} {OTHER}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def saves():
    Path("saves/Players").mkdir(parents=True)
    Path("saves/Level.sav").write_bytes(world())
    Path("saves/Options.sav").write_bytes(ue.save(ue.int("Size", 1)))
    Path(f"saves/Players/{HOST}.sav").write_bytes(ue.save(ue.native("Id", "Guid", guid(HOST))))
    return contents()


def contents():
    return {path.as_posix(): path.read_bytes() for path in Path("saves").rglob("*") if path.is_file()}


@pytest.mark.parametrize("engine", [UE427, UE56], ids=str)
def test_a_guid_changes_everywhere_but_in_undecoded_bytes(engine):
    save = so.read_save(world(ue=engine))
    done = so.replace(save, *IDS)
    assert save.to_bytes() == world(OTHER, ue=engine)
    assert len(done.changed) == 11
    assert [(match.path, match.area, match.offsets) for match in done.left] == [
        ("Nested.$tail", "", (1,)),
        ("Record", "", (4,)),
        ("Odd", "", (2,)),
        ("", "trailer", (7,)),
    ]
    assert so.replace(save, *IDS, in_bytes=["**"]).left == []
    assert save.to_bytes() == world(OTHER, raw=OTHER, ue=engine)


def test_a_dry_run_changes_nothing():
    save = so.read_save(world())
    assert len(so.replace(save, *IDS, dry_run=True).changed) == 11
    assert save.to_bytes() == world()


def test_text_changes_its_length_only_where_it_is_decoded():
    save = so.read_save(world())
    with pytest.raises(so.EncodeError, match=r"Record: the new text does not take the 2 bytes"):
        so.replace(save, "Bo", "Bosse", in_bytes=["Record"])
    assert save.to_bytes() == world()
    assert [match.path for match in so.replace(save, "Bo", "Bosse").left] == ["Record"]
    assert save.to_bytes() == world(name="Bosse")
    so.replace(save, "Bo", "Al", in_bytes=["Record"])
    assert save["Record"].endswith(fstr("Al"))


def test_names_and_parts():
    def made(name, text, raw="Swordfish"):
        return ue.save(ue.prop("N", "NameProperty", fstr(name)), ue.str("S", text), blob("R", fstr(raw)))

    for options, expected in [
        ({}, made("sword", "Blade")),
        ({"as_name": True}, made("Blade", "Sword")),
        ({"partial": True, "in_bytes": ["R"]}, made("sword", "Blade", "Bladefish")),
    ]:
        save = so.read_save(made("sword", "Sword"))
        so.replace(save, "Sword", "Blade", **options)
        assert save.to_bytes() == expected


def test_what_is_left_is_explained():
    Path("s.sav").write_bytes(ue.save(ue.str("S", "Sword"), blob("R", fstr("Swordfish"))))
    assert run("replace s.sav --name sword Blade").stdout.splitlines()[-3:] == [
        "  Left in text that is not a name (see --string):",
        "        1  S",
        "Replaced 0 in 0 files; 1 left in undecoded bytes that cannot be changed; "
        "1 left in text that is not a name (see --string).",
    ]
    assert "selects no match" in run("replace s.sav --string Sword Blade --in-bytes '**'", 1).stderr
    assert "--partial" in run("replace s.sav --string Axe Blade --in-bytes '**'").stderr
    Path("s.sav").write_bytes(ue.save(ue.struct("A", "A", ue.struct("B", "B", ue.struct("C", "C", ue.str("S", "Bo"))))))
    assert "2 deep (a --limit is in force)" in run("replace s.sav --limit depth=2 --string Bo Al").stderr


def test_a_guid_may_be_given_as_text():
    save = so.read_save(world())
    assert so.find(save, value=HOST) == so.find(save, value=IDS[0])
    so.replace(save, HOST, IDS[1].hyphenated())
    assert save.to_bytes() == world(OTHER)


def test_a_package_has_its_header_once():
    path = CORPORA / "Content/DT_Items.uasset"
    assert [match.path for match in so.find(path, value="Sword") if match.area == "header"] == [""]
    assert [match.path for match in so.replace(path, "Sword", "Axe", dry_run=True).left if match.area] == [""]


def test_a_guid_keeps_its_spelling_and_longer_digits_are_left():
    save = so.read_save(ue.save(ue.str("A", OTHER.lower()), ue.str("B", f"{OTHER}00"), blob("C", fstr(f"é{OTHER}"))))
    done = so.replace(save, so.Guid(OTHER), so.Guid("AB" * 16), in_bytes=["C"])
    assert dict(save) == {"A": "ab" * 16, "B": f"{OTHER}00", "C": fstr("é" + "AB" * 16)}
    assert [match.path for match in done.left] == ["B"]


@pytest.mark.parametrize(
    ("holder", "old", "new"),
    [
        (ue.map("M", "NameProperty", "IntProperty", fstr("a") + i32(1), fstr("b") + i32(2)), "a", "B"),
        (ue.set("M", native("Guid"), guid(HOST), guid(OTHER)), *IDS),
    ],
    ids=["map", "set"],
)
def test_keys_may_not_collide(holder, old, new):
    save = so.read_save(data := ue.save(ue.str("S", str(old)), holder))
    with pytest.raises(so.EncodeError, match="M: two entries would have the key"):
        so.replace(save, old, new)
    assert save.to_bytes() == data


def test_overlapping_matches_are_all_listed_and_one_must_be_chosen():
    save = so.read_save(ue.save(blob("R", guid(HOST) + guid(HOST)[3:])))
    assert [match.offsets for match in so.replace(save, *IDS).left] == [(0, 13)]
    with pytest.raises(so.EncodeError, match="offsets 0 and 13 overlap"):
        so.replace(save, *IDS, in_bytes=["R"])
    with pytest.raises(so.SchemaError, match="selects no match"):
        so.replace(save, *IDS, in_bytes=["R@1"])
    so.replace(save, *IDS, in_bytes=["R@13"])
    assert save["R"] == guid(HOST)[:13] + guid(OTHER)


def test_a_cooked_table_and_text_files_in_one_run():
    shutil.copytree(CORPORA / "Cooked", "game")
    Path("game/Game.ini").write_text('[Kit]\n; A Sword to start with\n+Items=Sword\nFirst=(Id="Sword")\n')
    options = "--engine 5.6 --usmap game/Game.usmap"
    shown = run(f"replace game --name Sword Blade {options}").stdout
    assert "(header)" in shown
    assert "(other lines)" in shown
    assert run(f"get game/DT_Items.uasset --row Blade Price {options}").stdout == "150\n"
    assert Path("game/Game.ini").read_text() == '[Kit]\n; A Sword to start with\n+Items=Blade\nFirst=(Id="Blade")\n'


def test_class_data_of_an_export():
    package = so.read_package(CORPORA / "Content/MS_High.uasset")
    package.export()._state.body().tail += guid(HOST)
    package = so.read_package(package.to_files().uasset)
    done = so.replace(package, *IDS, in_bytes=["$exports[*] (class data)"])
    assert [match.area for match in done.changed] == ["class data"]
    assert guid(OTHER) in package.to_files().uasset


def test_a_folder(saves):
    Path("saves/notes.bin").write_bytes(b"\x89PNG\r\n" + guid(HOST))
    report = json.loads(run(f"replace saves {SWAP} --dry-run --json").stdout)
    assert report["to_rename"] == [player := str(Path(f"saves/Players/{HOST}.sav"))]
    assert report["left"][-1] == {
        "file": str(Path("saves/notes.bin")),
        "path": "",
        "area": "whole file",
        "offsets": [6],
    }
    Path("saves/notes.bin").unlink()
    assert contents() == saves
    assert run(f"replace saves {SWAP}").stdout.splitlines()[-2:] == [
        f"Not renamed, though its name holds the old value: {player}",
        "Replaced 12 in 2 files; 4 left in undecoded bytes (see --in-bytes).",
    ]
    changed = {"saves/Level.sav": world(OTHER), f"saves/Players/{HOST}.sav": ue.save(ue.native("Id", "Guid", guid()))}
    assert contents() == saves | changed | {f"{name}.bak": saves[name] for name in changed}


@pytest.mark.parametrize(("name", "data"), [("z.sav", world()[:-99]), ("z.sav", b"?"), ("z", bytes(64))], ids=range(3))
def test_one_unreadable_save_stops_the_run(saves, name, data):
    Path("saves/Players", name).write_bytes(data)
    assert str(Path("saves/Players", name)) in run(f"replace saves {SWAP}", 1).stderr
    assert contents() == saves | {f"saves/Players/{name}": data}


def fail_at(count, patch, failure):
    """The `count`th call that changes the disk fails."""
    calls = itertools.count(1)

    def call(real, *arguments, **options):
        if next(calls) == count:
            failure()
        return real(*arguments, **options)

    for name in ("replace", "fsync", "link", "unlink"):
        patch.setattr(os, name, functools.partial(call, getattr(os, name)))
    return calls


def test_a_full_disk_at_any_step_changes_all_or_nothing(saves):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    outcomes = Counter()
    for count in itertools.count(1):
        with pytest.MonkeyPatch.context() as patch:
            calls = fail_at(count, patch, full)
            try:
                so.replace("saves", *IDS, backup=False)
            except OSError:
                outcomes["failed"] += 1
        outcomes[restore(saves)] += 1
        if next(calls) <= count:
            break
    assert outcomes["failed"] >= outcomes["nothing"] > 8


def restore(saves):
    """Says whether all of the saves had changed or none, and puts them back."""
    now = contents()
    changed = sum(now[name] != data for name, data in saves.items())
    for name in now:
        Path(name).write_bytes(saves[name]) if name in saves else Path(name).unlink()
    return {0: "nothing", 2: "all"}[changed]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_step_is_recovered_from(saves):
    outcomes = Counter()
    for count in itertools.count(1):
        if not (child := os.fork()):
            try:
                fail_at(count, pytest.MonkeyPatch(), lambda: os._exit(9))
                so.replace("saves", *IDS, backup=False)
            finally:
                os._exit(0)
        if not os.waitpid(child, 0)[1]:
            break
        now = contents()
        if sum(now[name] != data for name, data in saves.items()) == 1:
            outcomes["mixed"] += 1
            assert "--recover" in run(f"replace saves {SWAP} --dry-run", 1).stderr
            assert "not among the files given" in run("replace saves/Players --recover", 1).stderr
            assert "put back: " in run("replace saves --recover").stderr
        run("replace saves --recover")
        assert [
            name for name in contents().keys() - saves.keys() if not name.endswith((".tmp", ".open", ".done"))
        ] == []
        outcomes[restore(saves)] += 1
    assert outcomes.keys() == {"nothing", "mixed", "all"}


def test_a_running_game_or_another_run_is_noticed(saves):
    level = Path("saves/Level.sav")
    with Transaction(backup=True) as transaction:
        transaction.stage({level: b"new"}, {level: stamp(level)})
        if os.name == "posix":
            assert "another run" in run(f"replace saves {SWAP}", 1).stderr
        level.write_bytes(b"the game's")
        with pytest.raises(so.Error, match="has changed since it was read"):
            transaction.commit()
    assert contents() == saves | {"saves/Level.sav": b"the game's"}


@needs_corpus
def test_the_host_of_the_palworld_save():
    Path("Level.sav").write_bytes(real_save("cheahjs+palworld-save-tools/Level.sav").read_bytes())
    report = json.loads(run(f"replace Level.sav {SWAP} --dry-run --json --profile none").stdout)
    left = Counter(match["path"].split(".")[1].partition("[")[0] for match in report["left"] for _ in match["offsets"])
    # The 265 are 7 values, 225 builders, 2 slots and 31 members of groups. A guild's name spells the GUID as well.
    assert len(report["changed"]) == 7
    assert left == {"MapObjectSaveData": 225 + 957, "CharacterContainerSaveData": 2, "GroupSaveDataMap": 31 + 1}

    chosen = ["**.Model.RawData@200", "**.Slots[*].RawData", "**.GroupSaveDataMap"]
    run(f"replace Level.sav {SWAP} --profile none" + "".join(f" --in-bytes '{pattern}'" for pattern in chosen))
    after = so.read_save("Level.sav", profile="none")
    assert after.payload().count(guid(OTHER)) == 265
    builders = so.find(so.read_save("Level.sav", hints=HINTS), "BuilderId", value=so.Guid(OTHER))
    assert len(builders) == 225

    renamed = so.replace(after, "Deathsnacks", "Bo")
    assert [match.path.rpartition(".")[2] for match in (*renamed.changed, *renamed.left)] == ["NickName", "RawData"]
