"""Containers that the engine wrote, against the corpus's answers and the same assets as loose files."""

import contextlib
import hashlib
import json

import pytest

import structops as so
from archives.containers.mount import mount
from structops.packages.state import state_of
from structops.packages.zen.header import encode_header, read_header
from tests.command import run
from tests.corpus import CORPUS
from tests.packages.test_corpus import lengthen_something
from tests.slow import sampled

ROOT = CORPUS / "containers"
PRESENT = (ROOT / "EXPECTED.jsonl").exists()
pytestmark = [
    pytest.mark.skipif(not PRESENT, reason="the corpus of real containers is absent; set STRUCTOPS_CORPUS"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]
FIXTURES = ROOT / "files/FabianFG+CUE4Parse/UE5_8"


def rows(name):
    lines = (ROOT / name).read_text(encoding="utf-8").splitlines() if PRESENT else []
    return {row["file"].removeprefix("files/"): row for row in map(json.loads, lines)}


CONTAINERS, CHUNKS = rows("EXPECTED.jsonl"), rows("EXPECTED-zen.jsonl")
WITH_ZEN = [name for name, row in CONTAINERS.items() if row.get("has_data") and row.get("entries")]
PACKAGES = [name for name, row in CHUNKS.items() if "exports" in row]


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def bodies(package):
    return [bytes(export.raw) for export in state_of(package).exports]


def check_exports(package, wanted):
    assert (package.name, len(package.exports)) == (wanted["package"], wanted["export_count"])
    for export, body, one in zip(package.exports, bodies(package), wanted["exports"], strict=False):
        assert (export.name, sha256(body)) == (one["name"], one["sha256"])


@pytest.mark.parametrize("name", [name for name, row in CONTAINERS.items() if row.get("entries")])
def test_every_entry_has_its_size_and_its_bytes(name):
    row = CONTAINERS[name]
    game = mount(ROOT / row["file"], row["aes_key"])
    assert (len(game), game.containers[0].mount_point) == (row["entry_count"], row["mount_point"])
    for wanted in row["entries"]:
        entry = game.find(wanted["path"])
        assert entry.size == wanted["size"]
        assert not wanted["sha256"] or sha256(entry.read()) == wanted["sha256"]
    if row.get("has_data", True):
        run(f"verify '{ROOT / row['file']}'" + f" --aes-key {row['aes_key']}" * bool(row["aes_key"]))


@pytest.mark.parametrize("name", sampled(WITH_ZEN, 8))
def test_every_zen_package_has_its_exports_and_is_written_back_exactly(name):
    row = CONTAINERS[name]
    for wanted in (one for one in row["entries"] if "package" in one):
        package = so.read_package(f"{ROOT / row['file']}::{wanted['package']}", aes_key=row["aes_key"])
        check_exports(package, wanted)
        classes = zip((export.class_path for export in package.exports), wanted["exports"], strict=False)
        # The patch's folder has no global.utoc above it.
        classes = () if "/Patch/" in name else classes
        assert all(path == one["class"] for path, one in classes if (one["class"] or "").startswith("/Script/"))
        assert sha256(package.to_files().uasset) == wanted["sha256"]


@pytest.mark.parametrize("name", PACKAGES)
def test_a_lone_zen_package_opens_and_its_header_encodes_exactly(name):
    data = (ROOT / CHUNKS[name]["file"]).read_bytes()
    check_exports(so.read_package(data), CHUNKS[name])
    assert data.startswith(encode_header(read_header(data)))


def twins():
    for name, row in CHUNKS.items():
        if row.get("loose"):
            yield pytest.param(ROOT / row["file"], ROOT / row["loose"][0], {"engine": row["engine"]}, id=name)
    for mode in ("Tagged", "Unversioned") if PRESENT else ():
        [zen], [pak] = FIXTURES.glob(f"IoStore/{mode}/Zlib/*.utoc"), FIXTURES.glob(f"LegacyPak/{mode}/Zlib/*.pak")
        options = {"engine": "5.8", "usmap": next(FIXTURES.glob("Mappings/*"))}
        for package in filter(None, (one.package for one in so.list_entries(pak))):
            yield pytest.param(f"{zen}::{package}", f"{pak}::{package}", options, id=f"{mode}{package}")


@pytest.mark.parametrize(("zen", "loose", "options"), list(twins()))
def test_an_edited_zen_package_agrees_with_its_loose_twin(zen, loose, options):
    pair = [so.read_package(source, **options) for source in (zen, loose)]
    if not (state_of(pair[0]).linker.is_tagged or "usmap" in options):
        assert bodies(pair[0]) == bodies(pair[1])
        return
    changes, sizes = [], []
    for source, package in zip((zen, loose), pair, strict=True):
        if not lengthen_something(package) and state_of(package).linker.is_tagged:
            package.add_at("Extra", "some text", "StrProperty")
        with contextlib.suppress(so.Error):
            package.clone_export(len(package.exports) - 1, "Twin")
        state = state_of(package)
        written = so.PackageFile(state.reopened(state.sealed()))
        changes.append(list(map(str, so.diff(so.read_package(source, **options), written))))
        sizes.append(list(map(len, bodies(written))))
    assert (changes[0], sizes[0]) == (changes[1], sizes[1])
    assert changes[0] or not state.linker.is_tagged


@pytest.mark.parametrize("name", PACKAGES)
def test_a_lone_zen_package_is_duplicated_and_takes_a_new_export(name):
    package = so.read_package(ROOT / CHUNKS[name]["file"])
    if not state_of(package).linker.is_tagged:
        pytest.skip("there are no mappings for it")
    copy = so.duplicate(package, "/Game/Copies/Twin_2")
    assert (copy.name, list(map(len, bodies(copy)))) == ("/Game/Copies/Twin_2", list(map(len, bodies(package))))
    copy.add_export("Extra", "/Script/Game.Extra", outer=0)
    state = state_of(copy)
    assert so.PackageFile(state.reopened(state.sealed())).exports[-1].class_path == "/Script/Game.Extra"
    copy.remove_export("Extra")
    assert list(map(len, bodies(so.PackageFile(state.reopened(state.sealed()))))) == list(map(len, bodies(package)))


@pytest.mark.parametrize("kind", ["Pak", "IoStore"])
def test_a_patch_wins(kind):
    folder = FIXTURES / "Patch" / kind
    [patch] = [one for one in folder.iterdir() if one.name.endswith(("_P.pak", "_P.utoc"))]
    winners = {one.path: one.container for one in so.list_entries(folder)}
    assert {winners[one.path] for one in so.list_entries(patch)} == {str(patch)}
    assert len(set(winners.values())) == 2


@pytest.mark.parametrize("folder", ["IoStore/Tagged/Zlib", "LegacyPak/Tagged/Zlib"])
def test_a_mod_of_a_real_game_holds_the_edit_alone(folder, tmp_path):
    game, stem = FIXTURES / folder, tmp_path / "Mod_P"
    name = next(one.package for one in so.list_entries(game) if one.package and "/DT_" in one.package)
    with so.edit(f"{game}::{name}", mod=stem) as package:
        path, _, value = lengthen_something(package)
    assert [one.package for one in so.list_entries(tmp_path) if one.package] == [name]
    assert so.read_package(f"{tmp_path}::{name}").get_at(path) == value
    run(f"verify '{tmp_path}'")
