"""Reading a whole table at once, and a remembered header, give exactly what reading one by one does."""

import pytest

import structops as so
from archives.errors import DecodeError
from structops.packages.linker import entries
from structops.packages.state import state_of
from structops.packages.unversioned import properties
from tests.gvas import counted, fstr, i32, pack
from tests.packages.samples import ITEMS, chest, items, mappings
from tests.packages.test_editing import opened
from tests.uasset import NO_GUID, Package, fragment

COOKED = {"cooked": True, "tagged": False}


def outcome(files, engine=None, **options):
    try:
        package = opened(files, engine, **options)
        tables = state_of(package).tables
        return tables.imports, tables.exports, tables.paths, package.problems, package._node().to_json()
    except so.Error as error:
        return str(error)


def damaged(data, places):
    return [data, *(data[:at] + bytes([data[at] ^ 0x83]) + data[at + 1 :] for at in places)]


@pytest.mark.parametrize("engine", ["4.27", "5.6"])
def test_tables_at_once_and_field_by_field(engine, monkeypatch):
    def refuse(*_):
        raise DecodeError("one by one")

    uasset, _ = chest(engine)
    summary = state_of(so.read_package(uasset)).linker.summary
    inputs = damaged(uasset, range(summary["import_offset"], summary["depends_offset"], 4))
    at_once = [outcome((data, None)) for data in inputs]
    monkeypatch.setattr(entries, "_read_at_once", refuse)
    assert [outcome((data, None)) for data in inputs] == at_once
    assert any("imports.class_package at byte" in str(one) for one in at_once)


def test_paths_of_objects_that_share_an_outer():
    ue = Package("5.6", "/Game/Town")
    level = ue.export("Level", "/Script/Engine.Level", outer=ue.export("Town", "/Script/Engine.World"))
    for name in ("Door", "Wall", "Door"):
        ue.export(name, "/Script/Engine.Actor", outer=level)
    paths = [export.path.removeprefix("/Game/Town.") for export in opened(ue.files()).exports]
    assert paths == ["Town", "Town:Level", "Town:Level.Door", "Town:Level.Wall", "Town:Level.Door#2"]


def test_rows_with_remembered_headers_and_without(monkeypatch):
    rows = [(f"{name}{at}", *values) for at in "AB" for name, *values in ITEMS]
    uasset, uexp = items("5.6", rows, **COOKED)
    inputs, usmap = damaged(uexp, range(len(uexp) - 4)), so.read_usmap(mappings())
    remembering = [outcome((uasset, data), "5.6", usmap=usmap) for data in inputs]
    monkeypatch.setattr(properties, "_MOST_SIZES", 0)
    assert [outcome((uasset, data), "5.6", usmap=usmap) for data in inputs] == remembering


def test_under_one_header_each_row_keeps_the_zeros_that_it_stores():
    values = [("A", 1, 1.5, 1), ("", 0, 0.0, 0), ("B", 2, -0.0, 0), ("", 3, 0.0, 2)]
    ue = Package("5.6", "/Game/DT_Items", **COOKED)
    row_struct = ue.use("/Script/Game.ItemRow", "/Script/CoreUObject.ScriptStruct")
    rows = [
        ue.name(f"Row{at}") + fragment(0, 4) + (fstr(title) if title else i32(0)) + pack("ifB", *numbers)
        for at, (title, *numbers) in enumerate(values)
    ]
    ue.export("DT_Items", "/Script/Engine.DataTable", fragment(0, 1) + i32(row_struct), tail=NO_GUID + counted(*rows))
    package = opened(ue.files(), "5.6", usmap=mappings())
    assert [(row["Title"], row["Price"]) for row in package.export().rows.values()] == [one[:2] for one in values]
    assert package.to_files() == ue.files()
