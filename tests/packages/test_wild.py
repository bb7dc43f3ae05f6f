"""Packages from public projects and games, each chosen for something unusual."""

import csv
import functools
import hashlib
import struct

import pytest

import structops as so
from structops.documents.package import PackageDocument
from tests.corpus import CORPUS
from tests.packages.test_corpus import lengthen_something
from tests.slow import slow

WILD = CORPUS / "wild"
LINES = (WILD / "MANIFEST.tsv").read_text(encoding="utf-8").splitlines() if WILD.exists() else []
ROWS = {row["file"].removeprefix("packages/"): row for row in csv.DictReader(LINES, delimiter="\t")}
NAMES = [name for name, row in ROWS.items() if name != row["file"] and name.endswith((".uasset", ".umap"))]
pytestmark = pytest.mark.skipif(not NAMES, reason="the corpus of real files is absent; set STRUCTOPS_CORPUS")
read_usmap = functools.lru_cache(1)(so.read_usmap)


def wild(name, files=None):
    """A package from the corpus; or `files` made from it, opened as it is."""
    path, words = WILD / ROWS[name]["file"], ROWS[name]["options"].split()
    options = dict(zip(words[::2], words[1::2], strict=True))
    usmap = read_usmap(path.with_name(options["--usmap"])) if "--usmap" in options else None
    package = so.read_package(path, engine=options.get("--engine"), usmap=usmap)
    return so.PackageFile(package._state.reopened(files)) if files else package


def is_large(name):
    path = WILD / ROWS[name]["file"]
    return path.stat().st_size > 45_000 or (path.with_suffix(".uexp").exists() and path.stat().st_size > 10_000)


def grow(package):
    """Makes the first exports longer, and gives the paths and values to look for."""
    if lengthened := lengthen_something(package):
        return {lengthened[0]: lengthened[2]}
    if package._state.linker.is_tagged:
        package.export(0)["AWhollyNewName"] = "with a value"
        return {"$exports[0].AWhollyNewName": "with a value"}
    for export in package.exports:
        for mapped in package._state.untagged.mappings.lineage(export.class_name):
            for member in mapped.properties:
                if member.type.name in ("IntProperty", "FloatProperty") and member.name not in export.properties:
                    export[member.name] = 3
                    return {f"$exports[{export.index}].{member.name}": 3}
    package.export().entries["New"] = "with a value"
    return {'$entries["New"]': "with a value"}


@pytest.mark.parametrize("name", [slow(name) if is_large(name) else name for name in NAMES])
def test_it_is_sound_exact_and_decoded_and_takes_an_edit(name):
    package = wild(name)
    assert package.problems == []
    assert PackageDocument(package).verify() == (None, [])
    files = package._state.original()
    assert hashlib.sha256(files.uasset).hexdigest() == ROWS[name]["sha256"]
    assert so.package_from_json(so.package_to_json(package))._state.original() == files

    expected = grow(package)
    edited = wild(name, grown := package.to_files())
    assert grown.size > files.size
    assert edited._state.faults(grown) == package._state.faults(files)
    assert edited.problems == []
    assert {path: edited.get_at(path) for path in expected} == expected


def test_a_data_resource_with_no_outer_follows_its_payload():
    def payload(package):
        offset, _, size, _, outer = struct.unpack_from("<4qi", package._state.linker.sections["data_resource"], -40)
        return outer, offset, package.to_files().uexp[offset : offset + size]

    package = wild(name := "TestUE5_5/T_pl01_001_body_D.uasset")
    (outer, offset, before), size = payload(package), len(package.to_files().uexp)
    package.export()["LODBias"] = 3
    files = package.to_files()
    assert (outer, bool(before), len(files.uexp) > size) == (0, True, True)
    assert payload(wild(name, files)) == (0, offset + len(files.uexp) - size, before)
