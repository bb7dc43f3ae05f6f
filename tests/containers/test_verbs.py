"""Listing, extracting, packing and modding, on containers that the tests make."""

import copy
import hashlib
import json
import os
import random
import shutil
import struct
from pathlib import Path

import pytest
import repak
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

import structops as so
from archives.containers.city_hash import city_hash, name_id
from archives.containers.mount import mount
from archives.containers.pak_index import PakVersion
from archives.containers.pak_writer import pak_pieces
from structops.tools.containers import PAK_VERSIONS
from tests.command import invoke, run
from tests.containers.building import GAME, SETTINGS, game_files, pak, zen_items
from tests.packages.samples import ITEMS, items

PAKS, TABLE = "Game/Content/Paks", "Game/Content/Paks::/Game/Data/DT_Items"
FILES = {"A/empty.txt": b"", "A/B/text.txt": b"text " * 40_000, "noise.bin": random.Random(1).randbytes(70_000)}
KEY = bytes(range(32))


@pytest.fixture(autouse=True)
def beside_a_game(tmp_path, monkeypatch):
    shutil.copytree(GAME, tmp_path / "Game")
    monkeypatch.chdir(tmp_path)


def tree(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_city_hash_agrees_with_its_library():
    library = pytest.importorskip("cityhash", reason="it has no wheel for this system")
    samples = [random.Random(size).randbytes(size) for size in range(300)]
    assert list(map(city_hash, samples)) == list(map(library.CityHash64, samples))


def test_the_sample_game_is_what_its_builder_makes():
    assert tree("Game") == game_files()


@pytest.mark.parametrize("version", PAK_VERSIONS)
@pytest.mark.parametrize("compress", [False, True])
def test_a_pak_of_every_version_is_read_back_and_by_another_reader(version, compress):
    contents = {path: lambda data=data: [data] for path, data in FILES.items()}
    Path("x.pak").write_bytes(b"".join(pak_pieces(contents, PAK_VERSIONS[version], "../../../", compress=compress)))
    assert so.extract("x.pak", "out") == 3
    assert tree("out") == FILES
    if PAK_VERSIONS[version] <= PakVersion(11):
        with repak.PakBuilder().reader("x.pak") as reader:
            assert {path: reader.get(path) for path in reader.files()} == FILES


def test_a_pak_from_another_writer_is_read():
    writer = repak.PakBuilder().compression([repak.Compression.ZLIB]).writer("x.pak", mount_point="../../../")
    with writer:
        for path, data in FILES.items():
            writer.write_file(path, data)
    assert json.loads(run("ls x.pak text.* --json").stdout)[0]["size"] == 200_000
    run("extract x.pak -o out")
    assert tree("out") == FILES


def test_pack_takes_the_games_version_and_mount_point():
    Path("old.pak").write_bytes(pak({"a.txt": b"a"}, 7, "../../../Game/Content/"))
    run("extract old.pak -o out")
    assert "version 7, mounted at ../../../Game/Content/" in run("pack out -o New_P.pak --like old.pak").stdout
    assert Path("New_P.pak").read_bytes() == Path("old.pak").read_bytes()


def test_an_edit_makes_a_mod_and_leaves_the_game():
    run(f"set {TABLE} --row Sword Title=Claymore --mod Sharper_P")
    assert tree("Game") == game_files()
    wanted = zen_items([("Sword", "Claymore", *ITEMS[0][2:]), ITEMS[1]])
    assert mount("Sharper_P.utoc").find("/Game/Data/DT_Items").read() == wanted
    assert repak.PakBuilder().reader("Sharper_P.pak").files() == []


def test_later_edits_add_to_the_mod():
    mod = f"--mod {PAKS}/Shop_P --no-backup"
    shutil.copytree(PAKS, "Old")
    run(f"set {TABLE} --row Sword Price=99 {mod}")
    run(f"set {PAKS}::/Game/Props/Chest --add Mesh=/Game/Data/DT_Items.DT_Items {mod}")
    run(f"replace {PAKS} --string 'Long sword' Blade {mod}")
    run(f"""set {PAKS}::Game/Config/DefaultGame.ini '["/Script/Game.Shop"].Discount=0.5' {mod}""")
    run(f"duplicate {TABLE} /Game/Data/DT_More {mod}")
    assert run(f"get {PAKS}::/Game/Data/DT_More --row Sword Title Price").stdout == '"Blade"\n99\n'
    game = mount(f"{PAKS}/Shop_P.utoc")
    listed = game.containers[0].container_header.entries()
    assert listed[name_id("/Game/Props/Chest")].imported == (name_id("/Game/Data/DT_Items"),)
    assert len(listed) == len(game) == 3
    assert mount(PAKS).find("Game/Config/DefaultGame.ini").read() == SETTINGS.replace(b"0.1", b"0.5")
    shown = run(f"diff Old {PAKS} --usmap Game/Game.usmap", 1).stdout
    assert '$rows["Sword"].Price: 150 -> 99' in shown
    assert "+ Game/Content/Data/DT_More.uasset" in shown
    assert "Chest.uasset" in run(f"refs /Game/Data/DT_Items {PAKS}").stdout
    run(f"verify {PAKS}")


def test_a_mod_of_a_pak_is_a_pak_of_its_version():
    names = "Game/Content/DT_Items.uasset", "Game/Content/DT_Items.uexp"
    files = dict(zip(names, items("4.27", cooked=True), strict=True))
    Path("game.pak").write_bytes(pak(files | {"Game/Content/DT_Items.ubulk": b"bulk"}, 9))
    run("set game.pak::/Game/DT_Items --row Sword Title=Axe --engine 4.27 --mod Axe_P")
    run("duplicate game.pak::/Game/DT_Items /Game/More/DT_Two --engine 4.27 --mod Axe_P")
    with repak.PakBuilder().reader("Axe_P.pak") as reader:
        assert reader.version == repak.Version.V9
        assert tuple(map(reader.get, names)) == items("4.27", [("Sword", "Axe", *ITEMS[0][2:]), ITEMS[1]], cooked=True)
        assert reader.get("Game/Content/More/DT_Two.ubulk") == b"bulk"


def test_a_duplicate_replaces_all_the_files_of_its_namesake():
    uasset, uexp = items("4.27", cooked=True)
    files = {"A.uasset": uasset, "A.uexp": uexp, "A.ubulk": b"bulk", "B.umap": uasset, "B.uexp": uexp}
    Path("game.pak").write_bytes(pak({f"Game/Content/{name}": data for name, data in files.items()}, 9))
    command = "duplicate game.pak::/Game/{} /Game/{} --engine 4.27 --mod New_P"
    run(command.format("A", "New"))
    assert "the mod had a package /Game/New" in run(command.format("B", "New")).stderr
    assert [entry.path for entry in mount("New_P.pak").entries()] == ["Game/Content/New.uexp", "Game/Content/New.umap"]
    assert "cannot take its place" in run(command.format("A", "B"), 1).stderr


def test_a_duplicate_keeps_a_namesake_that_is_no_package():
    uasset, uexp = items("4.27", cooked=True)
    files = {"A.uasset": uasset, "A.uexp": uexp, "Shop.ini": SETTINGS}
    Path("game.pak").write_bytes(pak({f"Game/Content/{name}": data for name, data in files.items()}, 9))
    run("""set game.pak::Game/Content/Shop.ini '["/Script/Game.Shop"].Discount=0.5' --mod New_P""")
    run("duplicate game.pak::/Game/A /Game/Shop --engine 4.27 --mod New_P")
    assert mount("New_P.pak").find("Game/Content/Shop.ini").read() == SETTINGS.replace(b"0.1", b"0.5")


def test_a_zen_package_away_from_its_game_says_what_it_needs():
    for price in (1, 2):
        assert "below global.utoc" in run(f"set {TABLE} --row Sword Price={price} -o Out.uasset").stderr
    assert "below global.utoc" not in run(f"set {TABLE} --row Sword Price=1 -o {PAKS}/Out.uasset").stderr


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        (f"set {TABLE} --row Sword Price=1", 2, "never changed in place"),
        (f"replace {TABLE} --string a b", 2, "never changed in place"),
        (f"set {TABLE} --row Sword Price=1 --mod {PAKS}/Game-Windows", 1, "may be the game's own"),
        (f"set {TABLE} --row Sword Price=1 --mod X_P -o x.uasset", 2, "takes no -o"),
        (f"get {PAKS}::/Game/Data/DT_Item RowStruct", 1, 'did you mean "Game/Content/Data/DT_Items.uasset"'),
        (f"ls {PAKS} --aes-key 1234", 2, "key"),
    ],
)
def test_refusals_leave_everything_as_it_was(command, status, said):
    before = tree(".")
    assert said in run(command, status).stderr
    assert tree(".") == before


def test_a_pak_below_the_games_folder_is_not_taken_for_a_mod():
    Path(PAKS, "DLC").mkdir()
    Path(PAKS, "DLC/More.pak").write_bytes(pak(FILES))
    assert "may be the game's own" in run(f"set {TABLE} --row Sword Price=1 --mod {PAKS}/DLC/More", 1).stderr


def test_a_copy_of_a_package_keeps_its_bulk_data():
    uasset, uexp = items("4.27", cooked=True)
    Path("x.pak").write_bytes(pak({"G/T.uasset": uasset, "G/T.uexp": uexp, "G/T.ubulk": b"bulk"}))
    copy.deepcopy(so.read_package("x.pak::G/T.uasset", engine="4.27")).write("T.uasset")
    assert Path("T.ubulk").read_bytes() == b"bulk"


def test_a_missing_or_wrong_key_is_told_and_never_printed():
    with repak.PakBuilder().writer("plain.pak", version=repak.Version.V5, mount_point="../../../") as writer:
        writer.write_file("a.txt", b"secret")
    Path("x.pak").write_bytes(with_encrypted_index(Path("plain.pak").read_bytes()))
    assert "--aes-key" in run("ls x.pak", 1).stderr
    wrong = run(f"ls x.pak --aes-key {'ab' * 32}", 1).stderr
    assert "key" in wrong
    assert "abab" not in wrong
    Path("structops.toml").write_text(f'aes_key = "0x{KEY.hex()}"')
    assert "a.txt" in run("ls x.pak").stdout


def with_encrypted_index(data):

    start, size = struct.unpack_from("<2q", data, len(data) - 36)
    index = data[start : start + size] + bytes(-size % 16)
    stored = Cipher(algorithms.AES(KEY), modes.ECB()).encryptor().update(index)
    return (
        data[:start]
        + stored
        + b"\1"
        + data[-44:-36]
        + struct.pack("<2q", start, len(index))
        + hashlib.sha1(index).digest()
    )


@pytest.mark.parametrize("path", ["../evil.txt", "A/../../evil.txt", "..\\evil.txt", "C:/evil.txt", "A/con.txt:x"])
def test_nothing_is_extracted_outside_the_folder(path):
    Path("x.pak").write_bytes(pak({path: b"evil", "good.txt": b"good"}))
    before = tree(".")
    invoke("extract x.pak -o out")
    assert [name for name in tree(".").keys() - before.keys() if not name.startswith("out/")] == []


def test_a_damaged_entry_is_named_and_left_out():
    data = bytearray(pak(FILES))
    data[data.index(FILES["noise.bin"])] ^= 1
    Path("x.pak").write_bytes(data)
    assert "noise.bin" in run("verify x.pak", 1).stdout
    assert "1 could not be extracted" in run("extract x.pak -o out", 1).stdout
    assert tree("out").keys() == FILES.keys() - {"noise.bin"}


@pytest.mark.parametrize("name", ["Game-Windows.utoc", "Game-Windows.ucas", "Game-Windows.pak", "global.ucas"])
def test_damage_gets_our_own_error(name):
    path, chance = Path(PAKS, name), random.Random(name)
    whole = path.read_bytes()
    for round in range(60):
        at = chance.randrange(len(whole))
        path.write_bytes(whole[:at] + (bytes([chance.choice([0, 1, 127, 255])]) + whole[at + 1 :]) * bool(round % 6))
        os.utime(path, (round, round))
        statuses = {invoke(command).exit_code for command in (f"verify {PAKS}", f"find {PAKS} --value Sword")}
        assert statuses <= {0, 1}
    path.write_bytes(whole[: len(whole) // 2])
    run(f"verify {PAKS}", 1)


def test_a_zen_package_goes_through_json_and_out_to_a_file():
    Path("t.json").write_text(run(f"to-json {TABLE}").stdout.replace("Long sword", "Claymore"))
    run(f"from-json t.json -o {TABLE} --mod Json_P")
    run(f"set {TABLE} --row Sword Title=Claymore -o DT_Items.uasset")
    assert mount("Json_P.utoc").find("/Game/Data/DT_Items").read() == Path("DT_Items.uasset").read_bytes()
