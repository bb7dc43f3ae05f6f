"""Which layout a native struct or a text has, by the versions that its file states; and the same in real files."""

import json

import pytest

import structops as so
from tests.corpus import CORPUS, needs_corpus
from tests.gvas import EDITOR, Engine, counted, fstr, i32, native, pack, tagged
from tests.packages.test_editing import opened
from tests.uasset import Package

WILD = CORPUS / "wild" / "packages"
FORTNITE_MAIN, FRAMEWORK = "601D1886AC644F84AA16D3DE0DEAC7D6", "CFFC743F43B04480939114DF171D2073"
RELEASE, ANIM_PHYS = "9C54D522A8264FBE9421074661B482D0", "29E575DDE0A346279D10D276232CDCEA"
SEQUENCER = "7B5AE74CD2704C10A95857980B212A5A"
NONE, MASKS = i32(0, 0), i32(1, 1, 0, 0, 0)
PIN = NONE * 2 + i32(0) + b"\0" + i32(0, 0, 0) + NONE + bytes(16) + i32(1)


def package_of(custom, tree, data):
    ue = Package("4.27", custom=custom)
    ue.export("Asset", "/Script/Game.Holder", ue.prop("Held", tree, data))
    return ue.files()


def exactly(data):
    save = so.read_save(data)
    assert not save.problems
    assert so.save_from_json(so.save_to_json(save)).to_bytes() == data
    return save


@pytest.mark.parametrize(
    ("custom", "struct", "data", "path", "value"),
    [
        ({FRAMEWORK: 30}, "ExpressionInput", i32(0, 2) + fstr("UV") + MASKS, "InputName", "UV"),
        ({FRAMEWORK: 31}, "ExpressionInput", i32(0, 2) + NONE + MASKS, "OutputIndex", 2),
        ({FORTNITE_MAIN: 170}, "ColorMaterialInput", bytes(40) + bytes([1, 2, 3, 4]), "Constant.R", 3),
        ({FORTNITE_MAIN: 171}, "ColorMaterialInput", bytes(40) + pack("4f", 1, 2, 3, 4), "Constant.R", 1),
        ({}, "ShadingModelMaterialInput", bytes(36) + i32(1, 3), "Constant", 3),
        ({RELEASE: 31}, "EdGraphPinType", PIN, "IsConst", True),
        ({RELEASE: 32}, "EdGraphPinType", PIN + i32(1), "IsObjectWrapper", True),
        ({ANIM_PHYS: 4}, "SmartName", NONE + pack("H", 9) + bytes(16), "Uid", 9),
        ({ANIM_PHYS: 5}, "SmartName", NONE + i32(1, 0, 0, 0), "Guid", so.Guid("00000001" + "0" * 24)),
        ({ANIM_PHYS: 10}, "SmartName", NONE, "DisplayName", "None"),
        ({SEQUENCER: 5}, "MovieSceneSegment", pack("BfBfi", 1, 0.5, 0, 2, 0), "Range.Lower", 0.5),
        ({SEQUENCER: 6}, "MovieSceneSegment", pack("BfBf3i", 1, 0.5, 0, 2, 3, 1, 0), "Id", 3),
        ({SEQUENCER: 7}, "MovieSceneSegment", pack("BiBi3i", 1, 5, 0, 9, 3, 1, 0), "Range.Upper", 9),
        ({SEQUENCER: 11}, "MovieSceneFloatValue", pack("f2B2fB2f", 1, 2, 0, 3, 4, 0, 5, 6), "LeaveTangent", 4),
        ({RELEASE: 7}, "MovieSceneEventParameters", i32(0, 1) + b"a", "StructBytes", b"a"),
        ({}, "BoxSphereBounds", pack("7f", *range(1, 8)), "SphereRadius", 7),
        ({}, "Vector_NetQuantize10", pack("3f", 1, 2, 3), "Z", 3),
        ({}, "FloatRange", pack("2f", 1, 2), "Y", 2),
        ({}, "Sphere", pack("4f", 1, 2, 3, 4), "W", 4),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stated_version_decides_before_the_release(custom, struct, data, path, value):
    files = package_of(custom, ("StructProperty", struct), data)
    package = opened(files)
    assert package.get_at(f"Held.{path}") == value
    assert so.package_from_json(so.package_to_json(package)).to_files() == files


def test_a_new_text_has_notes_where_the_editor_expects_them():
    def text(*strings):
        return package_of({FORTNITE_MAIN: 260}, "TextProperty", i32(0) + b"\0" + fstr(*strings))

    package = opened(text("ns", "key", "Old", "A verb"))
    noted = package.get_at("Held")
    assert noted.notes == "A verb"
    package.set_at("Held.Source", "New")
    assert package.to_files() == text("ns", "key", "New", "A verb")
    for plain in (
        so.Text("B", "Base", namespace="n", key="k"),
        {"History": "Base", "Flags": 0, "Namespace": "n", "Key": "k", "Source": "B"},
    ):
        package.set_at("Held", plain)
        assert package.to_files() == text("n", "k", "B", "")
    with pytest.raises(so.EncodeError, match="no place in the file for its notes"):
        opened(package_of({}, "TextProperty", i32(0) + b"\xff" + i32(0))).set_at("Held", noted)


BASE = i32(0) + b"\0" + fstr("", "", "x")


@pytest.mark.parametrize(
    ("ue", "data", "path", "value"),
    [
        (Engine(4, 0, 342), fstr("Hello", "ns", "key") + i32(0), "Source", "Hello"),
        (Engine(4, 8, 451), i32(0) + b"\3" + BASE + counted(BASE + BASE), "Arguments[0].Name.Source", "x"),
        (Engine(4, 11, 498), i32(0) + b"\3" + BASE + counted(fstr("a") + BASE), "Arguments[0].Value.Source", "x"),
        (Engine(4, 27, 522, custom={EDITOR: 40}), i32(0) + b"\x0c" + fstr("None"), "Generator", "None"),
    ],
    ids=["no history", "names are texts", "untyped arguments", "no generator"],
)
def test_the_older_and_shorter_forms_of_text(ue, data, path, value):
    assert exactly(ue.save(ue.prop("Title", "TextProperty", data))).get_at(f"Title.{path}") == value


def test_structs_in_saves():
    ue = Engine(4, 17, 513, custom={})
    save = exactly(
        ue.save(
            ue.prop("Id", native("UniqueNetIdRepl"), i32(8) + fstr("765")),
            ue.prop(
                "Fragment",
                native("UniversalObjectLocatorFragment"),
                fstr("game") + tagged(ue.prop("N", "IntProperty", i32(4))),
            ),
            ue.prop("Point", native("PCGPoint"), tagged(ue.prop("Seed", "IntProperty", i32(9)))),
        )
    )
    assert (save["Id"].id, save.get_at("Fragment.Payload.N"), save["Point"]) == ("765", 4, {"Seed": 9})


def wild(name, engine=None):
    return so.read_package(WILD / f"{name}.uasset", engine=engine)


def reopened(package, engine=None):
    again = opened(package.to_files(), engine)
    assert not again.problems
    return again


@needs_corpus
def test_real_editor_text_from_5_8():
    package, path = wild("editor/ALS-Refactored-B_Als_RotatingObject"), '$exports["SCS_Node_0"].CategoryName'
    package.set_at(path, so.Text("Spin", "Base", namespace="n", key="k"))
    assert i32(0) + b"\0" + fstr("n", "k", "Spin") + i32(0) in package.to_files()[0]
    assert reopened(package).get_at(path).source == "Spin"


@needs_corpus
def test_a_real_points_mask_follows_an_edit():
    package = wild("editor/PCGExtendedToolkit-PCGEx_BoundsCrossSection")
    points = next(one for one in package.exports if "PointsToCreate" in one.properties).properties["PointsToCreate"]
    assert (len(points), points[0].steepness, points[0].density) == (4, 1, 1)
    points[0].seed = 77
    transform = pack("10d", 0, -0.0, 0, 1, 0, 0, 0, 1, 1, 1)
    assert b"\x30" + transform + pack("fi", 1, 77) in package.to_files()[0]


@needs_corpus
def test_a_real_property_bag_is_edited_by_name():
    package = wild("editor/PCGExtendedToolkit-PCGEx_ClusterStates_Corners")
    path = '$exports["PCGEx_ClusterStates_Corners"].UserParameters'
    angle, flag = package.get_at(f"{path}.PropertyDescs")
    assert dict(package.get_at(f"{path}.Value")) == {angle.name: 45, flag.name: True}
    package.remove_at(f'{path}.Value["{flag.name}"]')
    assert dict(reopened(package).get_at(f"{path}.Value")) == {angle.name: 45}


@needs_corpus
@pytest.mark.parametrize(
    ("name", "engine", "export", "path", "value"),
    [
        (
            "editor/ALS-Refactored-A_Als_HandsTied_Poses",
            None,
            "AnimDataModel",
            "BoneAnimationTracks[0].InternalTrackData.RotKeys[3].W",
            1,
        ),
        ("editor/HWTESTS-M_Blade_BlackKnight", None, "M_Blade_BlackKnight", "Roughness.Constant", 0.5),
        (
            "editor/GASDocumentation-Ue4ASP_Character",
            None,
            "Ue4ASP_Character",
            "NewVariables[0].VarType.Category",
            "bool",
        ),
        (
            "editor/MounteaDialogueSystem-LS_Example",
            None,
            "LS_Example",
            "BindingReferences.SortedReferences[0].Locator.Fragments[0].Type",
            "subobj",
        ),
        (
            "MutantYearZero/ChroniclerpathCutscene",
            "4.17",
            "ChroniclerpathCutscene",
            "EvaluationTemplate.Tracks[1].Segments[1].Range.LowerType",
            1,
        ),
    ],
)
def test_real_structs(name, engine, export, path, value):
    package = wild(name, engine)
    assert not package.problems
    assert package.get_at(f'$exports["{export}"].{path}') == value


@needs_corpus
@pytest.mark.parametrize(
    ("name", "engine"), [("TestMaterials/M_COM_DetailMaster_B", "4.18"), ("TheBeastInside/MF_CharacterEffects", "4.19")]
)
def test_each_real_cooked_input_names_an_expression(name, engine):
    package = wild(name, engine)
    calls = [one.properties.get("FunctionInputs", ()) for one in package.exports]
    names = {one["Input"].expression_name for call in calls for one in call if "Input" in one}
    assert not package.problems
    assert len(names) > 5
    assert all(one == "None" or one.startswith("MaterialExpression") for one in names)


@needs_corpus
def test_json_that_gives_a_cooked_input_in_the_editors_fields_still_opens():
    package = wild("TestMaterials/M_COM_DetailMaster_B", "4.18")
    document = json.loads(so.package_to_json(package))
    held = document["exports"][0]["properties"]["BaseColor"]
    del held["ExpressionName"]
    held.update(Expression="None", Mask=1, MaskR=1, MaskG=0, MaskB=129, MaskA=2)
    held["InputName"] = "/Engine/Functions/Engine_MaterialFunctions02/Utility/BlendAngleCorrectedNormals_0"
    assert so.package_from_json(json.dumps(document)).to_files() == package.to_files()
