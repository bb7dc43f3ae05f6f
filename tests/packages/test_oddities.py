"""What real packages and mappings hold that the engine's own writer would not, and what commands say of them."""

import gzip
import json
import warnings
from pathlib import Path

import pytest

import structops as so
from tests import uasset
from tests.command import run
from tests.gvas import counted, fstr, i32, pack
from tests.packages.samples import ITEMS, STRUCTS, items, mappings
from tests.packages.test_editing import faults, opened
from tests.uasset import NO_GUID, Package, fragment, usmap

COOKED = {"cooked": True, "tagged": False}
LONGER = [("Sword", "A much longer sword", *ITEMS[0][2:]), ITEMS[1]]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(files):
    for suffix, data in zip((".uasset", ".uexp"), files, strict=True):
        if data:
            Path(f"A{suffix}").write_bytes(data)
    return "A.uasset"


def test_a_uexp_may_end_with_its_last_export_but_no_sooner():
    (header, uexp), (new_header, new_uexp) = items(cooked=True), items(rows=LONGER, cooked=True)
    package = opened((header, uexp[:-4]), "5.4")
    package.export().rows["Sword"]["Title"] = LONGER[0][1]
    assert package.to_files() == (new_header, new_uexp[:-4])
    assert faults(package.to_files(), "5.4") == []
    for cut in (-5, -2):
        with pytest.raises(so.DecodeError, match="cut off"):
            opened((header, uexp[:cut]), "5.4")


@pytest.mark.parametrize(("padding", "is_sound"), [(bytes(12), True), (bytes(11) + b"\1", False)])
def test_only_zeros_may_follow_the_last_table(monkeypatch, padding, is_sound):
    plain = Package._sections
    monkeypatch.setattr(Package, "_sections", lambda ue, at: plain(ue, at) | {"preload": i32(-1) + padding})
    package = opened(items(cooked=True), "5.4")
    package.export().rows["Sword"]["Title"] = LONGER[0][1]
    assert package.to_files() == items(rows=LONGER, cooked=True)
    assert (faults(package.to_files(), "5.4") == []) == is_sound


def test_a_name_keeps_the_form_that_it_was_stored_in():
    def built(title):
        ue = Package("4.27")
        numbered, whole = ue.name("x")[:4] + i32(1), ue.name("x_0")
        values = ue.prop("A", "NameProperty", numbered), ue.prop("B", "NameProperty", whole)
        ue.export("Sample", "/Script/Game.Thing", *values, ue.str("Title", title))
        return ue.files()

    package = opened(built("Short"))
    assert (package.get_at("A"), package.get_at("B")) == ("x_0", "x_0#2")
    package.set_at("Title", "Rather longer")
    assert package.to_files() == so.package_from_json(so.package_to_json(package)).to_files() == built("Rather longer")


def string_table(entries):
    ue = Package("5.4")
    metadata = counted(fstr("Yes") + counted(ue.name("Comment") + fstr("A button")))
    listed = counted(*(fstr(*pair) for pair in entries.items()))
    ue.export("ST", "/Script/Engine.StringTable", tail=NO_GUID + fstr("Menus") + listed + metadata)
    return ue.files()


def test_a_string_table_is_edited_by_keys_that_differ_in_case():
    file = written(string_table({"Yes": "Ja", "yes": "ja"}))
    assert run(f"get {file} '$entries[\"yes\"]'").stdout == '"ja"\n'
    run(f"set {file} '$entries[\"Yes\"]=Jawohl'")
    assert Path(file).read_bytes() == string_table({"Yes": "Jawohl", "yes": "ja"})[0]
    package = so.read_package(file)
    package.export().entries["No"] = "Nein"
    expected = string_table({"Yes": "Jawohl", "yes": "ja", "No": "Nein"})
    assert so.package_from_json(so.package_to_json(package)).to_files() == expected


def test_a_struct_from_before_fields_has_its_defaults():
    ue = Package("4.27")
    head = NO_GUID + i32(0) + counted(i32(2)) + i32(0, 0, 0)
    ue.export("S", "/Script/Engine.UserDefinedStruct", tail=head + ue.listed(ue.int("Gold", 5)))
    ue.export("Gold", "/Script/CoreUObject.IntProperty", outer=1)
    assert dict(opened(ue.files()).export("S").defaults) == {"Gold": 5}


def test_an_object_with_no_properties_is_class_data():
    ue = Package("4.27")
    ue.tagged = False  # So that no None is added.
    ue.export("VM", "/Script/RigVM.RigVM", tail=b"\xee" * 40)
    ue.tagged = True
    file = written(ue.files())
    assert run(f"verify {file}").stdout == f"{file}: identical; opaque: 0 bytes; undecoded: 40 bytes of class data\n"
    package = so.read_package(file)
    assert so.package_from_json(so.package_to_json(package)).to_files() == ue.files()
    package.export()["Gold"] = 1
    with pytest.raises(so.EncodeError, match="stores no properties"):
        package.to_files()


def test_a_row_struct_is_refused_unless_unversioned_rows_fit_it():
    file = written(files := items("5.6", **COOKED))
    Path("G.usmap").write_bytes(usmap(STRUCTS | {"Twin": STRUCTS["ItemRow"]}, {"ERarity": ["Common", "Rare"]}))
    options = f"{file} --engine 5.6 --usmap G.usmap"
    for other in ("/Script/Game.Chest", "/Script/Game.Unmapped", "None"):
        assert "the rows are stored as ItemRow" in run(f"set {options} RowStruct={other}", 1).stderr
        assert Path("A.uexp").read_bytes() == files[1]
    run(f"set {options} RowStruct=/Script/Game.Twin")
    assert run(f"get {options} --row Sword Price").stdout == "150\n"


def test_an_enum_entry_that_the_package_does_not_have_gets_a_note():
    file = written(items())
    assert "spelling" not in run(f"set {file} --row Sword Rarity=Common").stderr
    assert '"ERarity::Rrae" could not be checked' in run(f"set {file} --row Sword Rarity=Rrae").stderr
    with warnings.catch_warnings(action="error"):
        text = so.package_to_json(opened(items()))
        so.package_from_json(text)
    with pytest.warns(UserWarning, match="ERarity::Epci"):
        so.package_from_json(text.replace('"ERarity::Rare"', '"ERarity::Epci"', 1))


def test_undecoded_bytes_are_counted():
    ue = Package("5.4")
    pixels = ue.prop("Pixels", ("ArrayProperty", "ByteProperty"), i32(300) + b"\xee" * 300)
    ue.export("T", "/Script/Game.Thing", ue.struct("Source", "Image", pixels), tail=NO_GUID + b"\xee" * 2000)
    ue.bulk = b"\xee" * 96
    file, said = written(ue.files()), "2,000 bytes of class data, 100 bytes of bulk data, 300 bytes in byte arrays"
    assert f"Undecoded   {said}\n" in run(f"info {file}").stdout
    assert run(f"verify {file}").stdout.endswith(f"opaque: 0 bytes; undecoded: {said}\n")
    assert json.loads(run(f"info {file} --json").stdout)["class_bytes"] == 2000


def test_text_that_is_not_a_sound_ini_file():
    Path("k.ini").write_text("[A]\njunk\n")
    assert run("verify k.ini", 1).stdout.startswith("k.ini: malformed;")
    Path("k.txt").write_text("x=1\ny=2\n")
    assert "a name that ends in .ini" in run("info k.txt", 1).stderr


def test_a_plain_usmap_may_overstate_its_size_if_it_is_whole():
    data = mappings(version=0)
    overstated = data[:4] + pack("II", len(data) + 500, len(data) + 500) + data[12:]
    assert opened(items("5.6", **COOKED), "5.6", usmap=overstated).export().rows["Sword"]["Price"] == 150
    with pytest.raises(so.DecodeError):
        so.read_usmap(overstated[:-3])


def test_the_newest_type_codes(monkeypatch):
    words = ["Class", "Inline", "SoftClass", "VerseString", "VerseDynamic", "VerseFunction"]
    monkeypatch.setattr(uasset, "_CODES", uasset._CODES | dict(zip(words, range(31, 37), strict=True)))
    ue = Package("5.6", **COOKED)
    values = i32(ue.use("/Script/Game.Lid")) + counted() + ue.name("/Game/A", "A_C") + i32(0) + fstr("verse")
    ue.export("T", "/Script/Game.T", fragment(0, 4, last=False) + fragment(2, 1), values + i32(7))
    types = usmap({"T": ("Object", {word: word for word in words} | {"Gold": "Int"})}, {})
    found = opened(ue.files(), "5.6", usmap=types).export().properties
    assert list(found.values()) == ["/Script/Game.Lid", [], "/Game/A.A_C", "verse", 7]


def jmap():
    def member(name, type_name, **more):
        return {"name": name, "type": f"{type_name}Property", "array_dim": 1, "offset": 0, **more}

    rarity = member("Rarity", "Enum", enum="/Script/Game.ERarity", container=member("UnderlyingType", "Byte"))
    row = [member("Title", "Str"), member("Price", "Int"), member("Weight", "Float"), rarity]
    objects = {
        "/Script/Engine": {"type": "Package"},
        "/Script/Engine.DataTable": {
            "type": "Class",
            "super_struct": "/Script/CoreUObject.Object",
            "properties": [member("RowStruct", "Object")],
        },
        "/Script/Game.ERarity": {"type": "Enum", "names": [["ERarity::Common", 0], ["ERarity::Rare", 1]]},
        "/Script/Game.ItemRow": {"type": "ScriptStruct", "super_struct": None, "properties": row},
    }
    return json.dumps({"metadata": None, "image_base_address": "0x0", "objects": objects}).encode()


@pytest.mark.parametrize("pack_with", [bytes, gzip.compress])
def test_a_jmap(pack_with):
    Path("G.jmap").write_bytes(pack_with(jmap()))
    command = f"get {written(items('5.6', **COOKED))} --engine 5.6 --usmap G.jmap --row Sword Rarity"
    assert run(command).stdout == '"ERarity::Rare"\n'
    Path("G.jmap").write_bytes(pack_with(jmap())[:-30])
    assert "not a whole .jmap" in run(command, 1).stderr
