import pytest

import structops as so
from structops.core.type_name import TypeName
from tests.checks import read_exactly
from tests.gvas import MODERN, SOME_GUID, UE54, UE54_EARLY, UE411, UE427, fstr, i32, struct_of, tagged, wide


def test_both_tag_layouts_are_pinned():
    classic, complete = so.read_save(UE427.save()), so.read_save(UE54.save())
    classic["Hp"] = complete["Hp"] = 7
    name_and_type = b"\3\0\0\0Hp\0\x0c\0\0\0IntProperty\0"
    end = b"\7\0\0\0\5\0\0\0None\0\0\0\0\0"
    assert classic.to_bytes().endswith(name_and_type + b"\4\0\0\0" + b"\0\0\0\0" + b"\0" + end)
    assert complete.to_bytes().endswith(b"\0" + name_and_type + b"\0\0\0\0" + b"\4\0\0\0" + b"\0" + end)


@pytest.mark.parametrize("ue", MODERN, ids=str)
@pytest.mark.parametrize("digits", [SOME_GUID, "0" * 32])
def test_a_property_guid_survives_an_edit(ue, digits):
    save = read_exactly(ue.save(ue.int("A", 1, prop_guid=digits)))
    save["A"] = 2
    assert save.to_bytes() == ue.save(ue.int("A", 2, prop_guid=digits))


def test_a_struct_guid_is_part_of_the_type():
    save = read_exactly(UE427.save(UE427.prop("S", struct_of("Vector"), tagged(), struct_guid=SOME_GUID)))
    assert save.type_of("S") == "StructProperty(Vector, 01234567-89ab-cdef-0011-223344556677)"


@pytest.mark.parametrize("ue", [UE54_EARLY, UE54], ids=lambda ue: ue.ue5)
@pytest.mark.parametrize("extension", [b"\0", b"\2\1" + i32(1)])
def test_extensions(ue, extension):
    assert read_exactly(ue.save(ue.int("A", 1, extension=extension), ue.int("B", 2))) == {"A": 1, "B": 2}


def test_a_skipped_value_is_kept():
    assert read_exactly(UE54.save(UE54.prop("A", "IntProperty", flags=0x20)), opaque=1) == {"A": so.Opaque(b"")}


@pytest.mark.parametrize("ue", [UE411, *MODERN], ids=str)
def test_bools_in_repeated_tags(ue):
    rows = [tagged(ue.prop("On", "BoolProperty", truth=truth)) for truth in (1, 0, 0, 1)]
    save = read_exactly(ue.save(ue.array("Rows", struct_of("Row"), *rows)))
    assert [row["On"] for row in save["Rows"]] == [True, False, False, True]


def test_a_bool_stored_as_another_byte_is_true_and_keeps_it():
    assert read_exactly(UE427.save(UE427.prop("On", "BoolProperty", truth=16))) == {"On": True}


def test_an_unknown_property_type_is_kept():
    save = read_exactly(UE54.save(UE54.prop("A", "VerseCellProperty", b"abc"), UE54.int("B", 2)), opaque=1)
    assert save == {"A": so.Opaque(b"abc"), "B": 2}


def test_structs_with_the_same_tags_share_one_shape():
    rows = [tagged(UE427.int("A", number)) for number in range(3)]
    first, second, third = so.read_save(UE427.save(UE427.array("Rows", struct_of("Row"), *rows)))["Rows"]
    assert first._shape is second._shape is third._shape
    second["B"] = 1
    assert (list(first), list(second), list(third)) == (["A"], ["A", "B"], ["A"])


@pytest.mark.parametrize(
    "text", ["IntProperty", "MapProperty(StructProperty<Guid>, StructProperty(A(/Script/B)))", 'StructProperty("a, b")']
)
def test_type_names_print_as_they_parse(text):
    assert str(TypeName.parse(text)) == text


@pytest.mark.parametrize("text", ["", "A(", "A(B))", "A<", "A(B C)", 'A("\\x")', "A(" * 99])
def test_a_bad_type_name_is_refused(text):
    with pytest.raises(so.SchemaError, match="is not a type"):
        TypeName.parse(text)


def test_a_name_in_another_spelling_is_kept():
    assert read_exactly(UE427.save(UE427.int("A", 1).replace(fstr("A"), wide("A"), 1))) == {"A": 1}
