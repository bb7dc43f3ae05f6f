"""Edits, against packages that are built with the edit already in them."""

import struct

import pytest

import structops as so
from structops.packages.linker.validate import audit
from tests.gvas import i32, pack
from tests.packages.samples import ITEMS, SAMPLES, chest, golden_json, items, read_sample
from tests.uasset import NO_GUID, VERSIONS, Package

FORMS = [(engine, cooked) for engine in VERSIONS for cooked in (False, True)]


def opened(files, engine=None, **options):
    return so.read_package(files[0], uexp=files[1], engine=engine, **options)


def faults(files, engine):
    return audit(files[0] + (files[1] or b""), *VERSIONS[engine][1:], files[1] and len(files[0]))


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_stored_json_gives_the_stored_package(path):
    stored = golden_json(path).read_text(encoding="utf-8")
    assert so.package_from_json(stored).to_files() == read_sample(path).to_files() == SAMPLES[path]()
    assert so.package_to_json(read_sample(path)) == stored


@pytest.mark.parametrize(("engine", "cooked"), FORMS)
def test_a_longer_value_gives_the_bytes_of_a_package_built_with_it(engine, cooked):
    package = opened(items(engine, cooked=cooked), engine)
    package.export().rows["Sword"]["Title"] = "A much longer sword"
    rows = [("Sword", "A much longer sword", *ITEMS[0][2:]), ITEMS[1]]
    assert package.to_files() == items(engine, rows, cooked=cooked)


@pytest.mark.parametrize(("engine", "cooked"), FORMS)
def test_new_names_and_imports_give_the_bytes_of_a_package_built_with_them(engine, cooked):
    def build(*, edited):
        ue = Package(engine, cooked=cooked)
        cls, gold = ue.use("/Script/Game.Chest"), ue.int("Gold", 1)
        ue.name("Chest1", "Chest2", "ObjectProperty", "StaticMesh")
        if edited:
            ue.name("Lid")
            ue.names_in_bodies = len(ue.names)
            gold += ue.ref("Lid", ue.use("/Game/Lid.Lid", "/Script/Game.StaticMesh"))
        ue.export("Chest1", cls, gold)
        ue.export("Chest2", cls, tail=NO_GUID + b"class bytes")
        return ue.files()

    package = opened(build(edited=False), engine)
    package.export(0).properties.add("Lid", "/Script/Game.StaticMesh'/Game/Lid.Lid'", "ObjectProperty")
    files = package.to_files()
    assert faults(files, engine) == []
    assert opened(files, engine).imports[-1] == ("/Game/Lid.Lid", "/Script/Game.StaticMesh")
    if cooked:  # The loader must create the new import before it reads the export.
        assert files[0].endswith(i32(-4, -1))
        assert opened(files, engine).export(0)._state.entry["create_before_serialize"] == 1
    else:
        assert files == build(edited=True)


def with_pointer(title, tail, cls="/Script/Game.Sound", bulk=b"", **options):
    ue = Package("4.27", **options)
    ue.name("PF_DXT1")
    ue.bulk = bulk
    ue.export("Asset", cls, ue.str("Title", title), tail=lambda offset: tail(ue, offset))
    return ue.files()


def inline_bulk_data(ue, offset):
    return NO_GUID + pack("Iiiq", 0x48, 5, 5, offset + 24) + b"audio"


def pixel_format(ue, offset):
    return NO_GUID + ue.name("PF_DXT1") + pack("q", offset + 120) + bytes([7] * 100) + ue.name("None")


def bulk_data_taken_as_written(ue, offset):
    return NO_GUID + pack("Iiiq", 0x10001, 6, 6, offset + 24)


@pytest.mark.parametrize(
    ("tail", "options"),
    [
        (inline_bulk_data, {}),
        (pixel_format, {"cls": "/Script/Engine.Texture2D", "cooked": True}),
        (bulk_data_taken_as_written, {"bulk": b"pixels"}),
    ],
)
def test_offsets_in_class_bytes_move_with_their_targets(tail, options):
    package = opened(with_pointer("a", tail, **options), "4.27")
    package.export()["Title"] = "x" * 300
    assert package.to_files() == with_pointer("x" * 300, tail, **options)


def test_an_edit_that_would_move_an_offset_that_cannot_be_found_is_refused():
    files = with_pointer("a", lambda ue, offset: bytes(200), "/Script/Engine.Texture2D", cooked=True)
    package = opened(files, "4.27")
    package.export()["Title"] = "b"
    assert package.to_files() != files
    package.export()["Title"] = "longer"
    with pytest.raises(so.EncodeError, match="would move the cooked texture Asset"):
        package.to_files()


@pytest.mark.parametrize(
    "field",
    ["header_size", "import_offset", "depends_offset", "thumbnail_table_offset", "bulk_data_start", "name_count"],
)
def test_the_structural_check_notices_a_stale_summary(field):
    data = chest("5.4")[0]
    number = opened((data, None))._state.linker.summary[field]
    at = data.rindex(i32(number), 0, data.index(b"None") - 4 - 12 * (field == "name_count"))
    assert faults((data, None), "5.4") == []
    assert faults((data[:at] + i32(number + 1) + data[at + 4 :], None), "5.4")


def test_the_structural_check_notices_stale_hashes():
    data = chest()[0]
    assert "hash" in faults((data.replace(b"Rusty", b"Dusty"), None), "5.6")[0]
    assert "hash" in faults((chest("5.4")[0].replace(b"Gold", b"Bold"), None), "5.4")[0]


def test_an_export_that_cannot_be_decoded_is_kept_while_others_are_edited():
    data = chest("5.4")[0]
    start = opened((data, None)).export("BigChest")._state.entry["offset"]
    package = opened((data[: start + 1] + i32(9999) + data[start + 5 :], None))
    package.export()["Best"]["Title"] = "A far better key"
    [problem] = (edited := opened(package.to_files())).problems
    assert problem.path == '$exports["BigChest"]'
    assert bytes(edited.export("BigChest")._state.raw) == bytes(package.export("BigChest")._state.raw)
    with pytest.raises(so.DecodeError, match=r'\$exports\["BigChest"\] at byte .*no name 9999'):
        edited.export("BigChest")["Best"]


def test_only_an_export_that_cannot_be_decoded_can_be_set_as_bytes():
    data = chest("5.4")[0]
    whole = opened((data, None))
    start, size = (whole.export("BigChest")._state.entry[name] for name in ("offset", "size"))
    package = opened((data[: start + 1] + i32(9999) + data[start + 5 :], None))
    package.set_at('$exports["BigChest"]', so.Opaque(data[start : start + size]))
    assert opened(package.to_files()).export("BigChest").properties == whole.export("BigChest").properties
    with pytest.raises(so.EncodeError, match="a whole export cannot be set"):
        whole.set_at('$exports["BigChest"]', so.Opaque(b""))


def test_what_an_export_omits_is_resolved_through_its_class_defaults():
    big = opened(chest()).export("BigChest")
    assert big.archetype.name == "Default__BP_Chest_C"
    assert "Gold" not in big
    assert big.resolve("Gold") == 100
    assert dict(big.resolve("Best")) == {"Price": 900, "Title": "Rusty key"}
    with pytest.raises(so.PathError, match="its default is not in this package"):
        big.resolve("Zzz")


def test_declared_classes_load_and_store_a_delta_against_the_archetype():
    class ItemRow(so.Struct):
        Title: str = ""
        Price: so.Int32 = 0

    class Chest(so.Object):
        Gold: so.Int32 = 0
        Best: ItemRow
        Mesh: so.ObjectPath = "None"

    package = opened(chest())
    big = package.export("BigChest").load(Chest)
    assert (big.Gold, big.Best, big.Mesh) == (100, ItemRow(Title="Rusty key", Price=900), "/Game/Meshes/Box.Box")
    package.export("BigChest").store(big)
    assert package.to_files() == chest()
    big.Gold = 5
    package.export("BigChest").store(big)
    assert opened(package.to_files())._node().to_json()["$exports"]["BigChest"] == {"Gold": 5, "Best": {"Price": 900}}

    table = opened(items()).export()
    assert table.load(ItemRow, row="Potion").Price == 20
    table.store(ItemRow(Price=3), row="Stone")
    assert table.rows["Stone"]["Price"] == 3


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (items("4.27", cooked=True)[0], "in a .uexp file, which is missing"),
        (items()[0][:-40], "no closing magic"),
        (items()[0][:300], "at byte"),
        (b"-==--==--==--==-" + bytes(200), "IoStore"),
        (bytes(100) + struct.pack("<I", 0x5A6F12E1) + bytes(40), r"\.pak"),
    ],
    ids=["no uexp", "cut bodies", "cut header", "utoc", "pak"],
)
def test_what_is_no_whole_package_says_so(data, message):
    with pytest.raises(so.DecodeError, match=message):
        so.read_package(data, engine="4.27")


@pytest.mark.parametrize("cooked", [False, True])
@pytest.mark.parametrize("record", [(0, 0, 1), (0, 0, 0), (0x48, 3, 4), (0x7F000000, 4, 4)])
def test_class_bytes_that_only_look_like_an_offset_are_left_alone(cooked, record):
    def build(title, offset=None):
        ue = Package("5.1", cooked=cooked)
        offset = offset or len(ue.listed(ue.str("Title", title))) + 24
        ue.export(
            "Asset",
            "/Script/Game.Sound",
            ue.str("Title", title),
            tail=NO_GUID + pack("Iiiq", *record, offset) + b"data",
        )
        return ue.files(), offset

    files, offset = build("a")
    package = opened(files, "5.1")
    package.export()["Title"] = "longer"
    assert package.to_files() == build("longer", offset)[0]


def test_a_cooked_ue5_payload_is_found_from_the_start_of_its_export():
    def build(title):
        ue = Package("5.1", cooked=True)
        record = pack("Iiiq", 0x48, 4, 4, len(ue.listed(ue.str("Title", title))) + 24)
        ue.export("Asset", "/Script/Game.Sound", ue.str("Title", title), tail=NO_GUID + record + b"data")
        return ue.files()

    package = opened(build("a"), "5.1")
    package.export()["Title"] = "longer"
    assert package.to_files() == build("longer")


@pytest.mark.parametrize("engine", ["5.4", "5.6"])
def test_a_fault_that_a_file_came_with_excuses_no_other(tmp_path, engine):
    package = opened((chest(engine)[0].replace(b"Gold", b"Bold"), None))
    package.export()["Fresh"] = 1
    package.write(tmp_path / "Chest.uasset")
    package._state.linker.summary["bulk_data_start"] += 77
    with pytest.raises(so.EncodeError, match="would be invalid: bulk data"):
        package.write(tmp_path / "Chest.uasset")


@pytest.mark.parametrize(("engine", "cooked"), FORMS)
def test_a_soft_reference_takes_a_copied_reference_and_no_other_text(engine, cooked):
    ue = Package(engine, cooked=cooked)
    ue.export("Asset", "/Script/Game.Chest", ue.soft("Icon", "/Game/A", "A"), ue.soft("Odd", "not a path", "B"))
    package = opened(ue.files(), engine)
    assert package.export()["Odd"] == "not a path.B"
    assert so.package_from_json(so.package_to_json(package)).to_files() == ue.files()
    package.export()["Icon"] = "/Script/Engine.Texture2D'/Game/B.B'"
    package.add_at("More", "Texture2D'/Game/C.C'", "SoftObjectProperty")
    edited = opened(package.to_files(), engine).export()
    assert (edited["Icon"], edited["More"]) == ("/Game/B.B", "/Game/C.C")
    with pytest.raises(so.EncodeError, match="None or a path such as"):
        package.set_at("Icon", "Lid")


@pytest.mark.parametrize("path", ["/Game/Meshes/Lid", "/Game/Meshes/Box"])
def test_a_reference_to_a_package_is_taken_for_a_slip(path):
    with pytest.raises(so.EncodeError, match=f"its asset is most likely {path}.{path[-3:]}"):
        opened(chest()).export()["Mesh"] = path


def test_rows_that_differ_only_in_case_are_refused():
    text = so.package_to_json(opened(items()))
    with pytest.raises(so.EncodeError, match='"Sword" and "sword" are one name'):
        so.package_from_json(text.replace('"Potion"', '"sword"', 1))
