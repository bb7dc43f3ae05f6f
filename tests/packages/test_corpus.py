"""Packages that the real engine wrote, against answers that other tools gave."""

import hashlib

import pytest

import structops as so
from structops.packages.linker.validate import audit
from tests.checks import through_doubles
from tests.corpus import EXPECTED_OF_PACKAGES, PACKAGES, needs_corpus, real_package
from tests.slow import sampled

pytestmark = needs_corpus


def value_at(value, steps):
    for step in steps:
        if isinstance(step, dict):
            [(side, position)] = step.items()
            value = list(value if side == "key" else value.values())[position]
        else:
            value = value[step]
    return value


def assert_leaf(bag, leaf):
    value = value_at(bag, leaf["steps"])
    if leaf["kind"] == "enum":
        assert value.rpartition("::")[2] == leaf["value"].rpartition("::")[2], leaf
    else:
        assert (value, isinstance(value, bool)) == (leaf["value"], leaf["kind"] == "bool"), leaf


def assert_as_expected(package, expected):
    counts = len(package.names), len(package.imports), len(package.exports)
    assert counts == (expected["name_count"], expected["import_count"], expected["export_count"])
    for one in expected["exports"]:
        export = package.exports[one["index"]]
        assert (export.name, export.class_name) == (one["name"], one["class"])
        assert [name for name, _, _ in export.properties.tags()] == one["properties"]
    for leaf in expected["leaves"]:
        assert_leaf(package.exports[leaf["export"]].properties, leaf)
    if table := expected.get("datatable"):
        export = package.exports[table["export"]]
        rows = list(export.rows)
        assert export["RowStruct"].rpartition(".")[2] == table["row_struct"]
        assert (len(rows), rows[0], rows[-1]) == (table["row_count"], table["first_row"], table["last_row"])
        for cell in table["cells"]:
            assert_leaf(export.rows[cell["row"]], cell)
    if struct := expected.get("user_struct"):
        export = package.exports[struct["export"]]
        if struct["fields"]:
            assert [[one.name, one.type.partition("(")[0]] for one in export.members] == struct["fields"]
        if struct["default_properties"]:
            assert list(export.defaults) == struct["default_properties"]


@pytest.mark.parametrize("name", PACKAGES)
def test_package_is_rebuilt_from_its_values_and_from_its_json(name):
    row, package = PACKAGES[name], real_package(name)
    assert package.problems == []
    assert all(isinstance(export.properties, so.Bag) for export in package.exports)
    files = package.to_files()
    assert [hashlib.sha256(data).hexdigest() if data else "" for data in files] == [row["sha256"], row["uexp_sha256"]]
    assert so.package_from_json(through_doubles(so.package_to_json(package))).to_files() == files
    if name in EXPECTED_OF_PACKAGES:
        assert_as_expected(package, EXPECTED_OF_PACKAGES[name])


def lengthen_something(package):
    """Returns the path, and the value that it had."""
    for node in package._node().walk():
        value, type_name = node.value, node.kind.type.name
        if node.path.endswith("]") or "[#" in node.path:
            continue
        if type_name in ("StrProperty", "NameProperty"):
            longer = f"{value} and a good deal longer é"
        elif type_name == "ArrayProperty" and isinstance(value, list) and value:
            value, longer = list(value), [*value, value[0]]
        else:
            continue
        package.set_at(node.path, longer)
        return node.path, value, longer
    return None


@pytest.mark.parametrize("name", sampled(PACKAGES, 3))
def test_an_edit_that_changes_sizes_leaves_a_sound_package(name):
    package = real_package(name)
    before, is_tagged = package._node().to_json(), PACKAGES[name]["properties"] == "tagged"
    lengthened = lengthen_something(package)
    # Unversioned properties have no names, so only what the mappings list can be there.
    for export in package.exports if is_tagged else ():
        export["AWhollyNewName"] = "with a value"
    if not is_tagged and not lengthened:
        pytest.skip("it has unversioned properties, and no text or array among them")
    uasset, uexp = package.to_files()
    versions = package._state.versions
    assert audit(uasset + (uexp or b""), versions.ue4, versions.ue5, uexp and len(uasset)) == []

    edited = real_package(name, (uasset, uexp))
    for old, new in zip(package.exports, edited.exports, strict=True):
        assert not is_tagged or new.properties.pop("AWhollyNewName") == "with a value"
        tail = old._state.body().tail
        # The one offset in the corpus's class bytes is that of an editor texture's pixels.
        if name.endswith("NoMetallicRoughnessTexture.uasset") and old.class_name == "Texture2D":
            tail = tail[:54] + uasset.index(b"\xb7ucb").to_bytes(8, "little") + tail[62:]
        assert new._state.body().tail == tail
    if lengthened:
        path, value, longer = lengthened
        assert edited.get_at(path) == longer
        edited.set_at(path, value)
    assert edited._node().to_json() == before


@pytest.mark.parametrize("name", [name for name in PACKAGES if name.endswith("/SimpleRefsRoot.uasset")])
def test_every_engine_gives_the_same_blueprint_variables(name):
    package = real_package(name)
    blueprint = next(export for export in package.exports if export.class_name == "Blueprint")
    hard, soft = (variable["VarType"] for variable in blueprint["NewVariables"])
    assert (hard.category, hard.member_name, hard.is_const) == ("class", "None", False)
    assert soft.category in ("assetclass", "softclass")
    assert hard.sub_category_object == soft.sub_category_object != "None"

    old = "/Game/SimpleRefs/SimpleRefsSoftRef"
    so.migrate_package(package, redirects=so.Redirects().add("package", old, "/Game/Moved"))
    moved = real_package(name, package._state.sealed())
    listed = moved._state.linker.sections["soft_package"]
    assert not any(path.startswith(old) for path in moved.soft_paths)
    if moved._state.versions.ue4 >= 514:
        assert moved.names.index("/Game/Moved").to_bytes(8, "little") in listed
    else:
        assert (b"/Game/Moved" in listed, old.encode() in listed) == (True, False)
