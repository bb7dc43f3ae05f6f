"""The engine's native structs in unversioned exports, where a wrong size would lose all that follows."""

from typing import Annotated

import pytest

import structops as so
from tests.gvas import counted, fstr, i32, pack
from tests.packages.test_editing import opened
from tests.uasset import Package, fragment, usmap

MAPPED = {
    "MaterialOverrideNanite": (None, {"bEnableOverride": "Bool"}),
    "NiagaraTypeDefinition": (None, {"Flags": "Byte"}),
    "Template": (None, {"Speed": "Int"}),
    "SubObjectLocator": (None, {"PathWithinContext": "Str"}),
    "StateTreeInstanceStorage": (None, {"Speed": "Int"}),
    "MovieSceneTimeWarpLoopFloat": (None, {"Duration": "Float"}),
    "SectionEvaluationData": (None, {"ImplIndex": "Int"}),
    "ClothLODDataCommon": (None, {"Speed": "Int"}),
    "ClothTetherData": (None, {}),
    "WorldConditionQueryDefinition": (None, {}),
    "WorldConditionQuerySharedDefinition": (None, {"Speed": "Int"}),
    "CacheEventTrack": (None, {"Struct": "Object", "TimeStamps": ("Array", "Float")}),
    "PCGPoint": (None, {"Seed": "Int"}),
}
NONE = i32(0, 0)
RANGE = pack("BiBi", 1, 5, 0, 9)
# The names and the import that `holding` adds first.
SUBOBJ, SPEED, TEMPLATE, TEMPLATE_PATH = i32(1, 0), i32(2, 0), i32(-2), i32(3, 0, 4, 0, 0)
SPEED_4 = fragment(0, 1) + i32(4)
IDENTITY = pack("10d", 0, 0, 0, 1, 0, 0, 0, 1, 1, 1)
MASKS = i32(1, 1, 0, 0, 0)
NODE = RANGE + i32(-1, 0, -1, 0)


def bag(*described):
    values = fragment(0, 1) + i32(1) + SPEED_4
    return i32(1, 1) + TEMPLATE + bytes(16) + SPEED + b"".join(described) + i32(len(values)) + values


def channel(real, size):
    key = pack(f"{real}4fB3xBB2x", 0.5, 1, 2, 3, 4, 1, 2, 0)
    return bytes([4, 4]) + i32(4, 1, 600, size, 1) + key + pack(real, 1.5) + i32(1, 60000, 1)


CASES = [
    ("5.4", "PerQualityLevelInt", i32(1, 3, 1, 2, 8), "PerQuality[0].Value", 8),
    ("5.4", "PerQualityLevelFloat", pack("ifi", 1, 0.5, 0), "Default", 0.5),
    ("5.4", "PerPlatformFrameRate", i32(1, 30, 1), "Default.Numerator", 30),
    ("5.4", "NavAgentSelector", pack("I", 0x80000001), "PackedBits", 0x80000001),
    ("5.4", "SmartName", NONE, "DisplayName", "None"),
    ("5.4", "StringCurveKey", pack("f", 1) + fstr("go"), "Value", "go"),
    ("5.4", "SimpleCurveKey", pack("ff", 1, 2), "Value", 2),
    ("5.4", "SkeletalMeshSamplingLODBuiltData", pack("ifiif", 1, 1, 1, 0, 2), "Sampler.TotalWeight", 2),
    ("5.4", "SkeletalMeshSamplingRegionBuiltData", i32(1, 4, 0, 0, 0, 0, 1, 6), "Vertices", [6]),
    ("5.1", "MaterialOverrideNanite", NONE * 2 + i32(0, 1, -1), "OverrideMaterial", "/Script/Game"),
    ("5.4", "MaterialOverrideNanite", i32(1, 0) + fragment(0, 1) + b"\1", "Properties.bEnableOverride", True),
    ("5.4", "MaterialOverrideNanite", i32(0) + fragment(1, 0), "Cooked", False),
    ("5.6", "ColorMaterialInput", i32(0, 0) + NONE + i32(0, 0, 0, 0, 0, 1) + pack("4f", 2, 0, 0, 1), "Constant.R", 2),
    ("5.6", "Spline", b"\0", "Implementation", 0),
    ("5.6", "InstancedPropertyBag", i32(0), "HasData", False),
    ("5.6", "KeyHandleMap", b"", "", {}),
    ("5.4", "FontData", i32(1, -1, 2), "SubFaceIndex", 2),
    ("5.4", "FontData", i32(1, 0) + fstr("a.ttf") + bytes([1, 2]) + i32(0), "LoadingPolicy", 2),
    ("5.4", "FontCharacter", pack("4iBi", 1, 2, 3, 4, 5, 6), "VerticalOffset", 6),
    ("5.4", "NiagaraVariable", NONE + fragment(0, 1) + b"\3" + i32(2) + b"ab", "VarData", b"ab"),
    ("5.4", "NiagaraVariableWithOffset", NONE + fragment(0, 1) + b"\3" + i32(16), "TypeDef.Flags", 3),
    ("5.4", "MovieSceneFrameRange", RANGE, "Upper", 9),
    ("4.27", "MovieSceneFloatChannel", channel("f", 28), "Values[0].InterpMode", 2),
    ("5.4", "MovieSceneDoubleChannel", channel("d", 32) + i32(0), "Values[0].LeaveTangentWeight", 4),
    (
        "5.4",
        "MovieSceneEvaluationFieldEntityTree",
        NODE + i32(0, 0, 1, 0, 1, 1) + counted(i32(3, -1)),
        "Data[0].EntityIndex",
        3,
    ),
    ("5.4", "MovieSceneEvalTemplatePtr", fstr("/Script/Game.Template") + fragment(0, 1) + i32(4), "Value.Speed", 4),
    ("5.4", "MovieSceneTrackImplementationPtr", i32(0), "Struct", "None"),
    ("5.6", "MovieSceneTimeWarpVariant", pack("id", 1, 2), "PlayRate", 2),
    ("5.6", "MovieSceneTimeWarpVariant", i32(0) + b"\6" + fragment(0, 1) + pack("f", 3), "Value.Duration", 3),
    ("5.6", "MovieSceneTimeWarpVariant", i32(0) + b"\1" + TEMPLATE, "Value", "/Script/Game.Template"),
    ("5.4", "MovieSceneSegment", RANGE + i32(3, 1, 1) + SPEED_4, "Impls[0].ImplIndex", 4),
    ("5.4", "SectionEvaluationDataTree", NODE + i32(0, 0, 0, 1) + SPEED_4, "Data[0].ImplIndex", 4),
    ("5.4", "MovieSceneSubSectionFieldData", NODE + i32(0, 0, 0, 1, 0) + bytes(16) + b"\2", "Data[0].Flags", 2),
    ("5.6", "MovieSceneSubSequenceTree", NODE + i32(0, 0, 0, 1, 8) + b"\2", "Data[0].SequenceId", 8),
    ("5.4", "MovieSceneSequenceInstanceDataPtr", fstr("/Script/Game.Template") + SPEED_4, "Value.Speed", 4),
    ("5.4", "MovieSceneFloatValue", pack("5f4B", 1, 2, 3, 4, 5, 1, 2, 3, 0), "InterpMode", 2),
    ("5.4", "MovieSceneDoubleValue", pack("d4f4B", 1, 2, 3, 4, 5, 1, 2, 3, 0), "ArriveTangentWeight", 4),
    ("4.27", "MovieSceneGenerationLedger", i32(1, 5, 2, 1) + bytes(16) + i32(1, 5), "TrackSignatures[0].Tracks", [5]),
    ("5.4", "UniversalObjectLocatorFragment", SUBOBJ + fragment(0, 1) + fstr("A"), "Payload.PathWithinContext", "A"),
    ("5.4", "UniversalObjectLocatorFragment", NONE, "Type", "None"),
    ("5.1", "InstancedPropertyBag", bag(bytes([11, 1]), i32(0)), "Value.Speed[0].Speed", 4),
    (
        "5.4",
        "InstancedPropertyBag",
        bag(bytes([11, 1, 1]), i32(1, 1), SPEED, fstr("x"), i32(0)),
        "Value.Speed[0].Speed",
        4,
    ),
    ("5.6", "RigVMPropertyBag", bag(bytes([11, 1, 1]), i32(0)), "PropertyDescs[0].ContainerTypes", [1]),
    ("5.4", "InstancedStructContainer", b"\0" + i32(2) + TEMPLATE + i32(0, 6) + SPEED_4 + i32(0), "[0].Value.Speed", 4),
    ("5.4", "StateTreeInstanceData", SPEED_4, "Speed", 4),
    ("5.4", "WorldConditionQueryDefinition", fragment(0, 0) + i32(1) + SPEED_4, "SharedDefinition.Speed", 4),
    ("5.4", "CacheEventTrack", fragment(0, 2) + TEMPLATE + pack("i2f", 2, 0, 1) + SPEED_4 * 2, "Events[1].Speed", 4),
    ("5.4", "AttributeCurve", pack("if", 1, 0.5) + TEMPLATE_PATH + SPEED_4, "Values[0].Speed", 4),
    ("5.4", "AnimationAttributeIdentifier", SPEED + NONE + i32(3) + TEMPLATE_PATH, "BoneIndex", 3),
    ("5.4", "CompressedRichCurve", bytes([2, 0, 4, 4]) + i32(1, 2) + b"ab", "CompressedKeys", b"ab"),
    ("5.4", "RawAnimSequenceTrack", pack("2i3f4i", 12, 1, 1, 2, 3, 16, 0, 12, 0), "PosKeys[0].Z", 3),
    ("5.4", "PCGPoint", b"\x21" + IDENTITY + pack("fi", 0.25, 9), "Seed", 9),
    ("5.1", "PCGPoint", SPEED_4, "Seed", 4),
    ("5.6", "PCGDataPtrWrapper", TEMPLATE, "Data", "/Script/Game.Template"),
    (
        "5.6",
        "PCGPointArray",
        i32(1, 1) + IDENTITY + i32(0) + bytes(12 + 32 + 32 + 40 + 12) + i32(1, 0, 1, 9) + bytes(16),
        "Seed.Values",
        [9],
    ),
    (
        "5.4",
        "ClothLODDataCommon",
        SPEED_4 + i32(0, 1) + bytes(48) + pack("4HfI", 1, 2, 3, 4, 0.5, 0),
        "TransitionDownSkinData[0].SourceMeshVertIndices",
        [1, 2, 3, 4],
    ),
    ("5.4", "ClothTetherData", fragment(0, 0) + pack("4if", 1, 1, 2, 3, 0.5), "Tethers[0][0].Length", 0.5),
    ("5.4", "MaterialLayersFunctionsTree", i32(1, 1, 2, 3, 4, 1, 5, 6, 0), "Payloads[0].Blend", 6),
    ("4.27", "ScalarMaterialInput", i32(2) + NONE + MASKS + SPEED + pack("if", 1, 3), "ExpressionName", "Speed"),
    ("5.1", "ExpressionInput", TEMPLATE + i32(2) + NONE + MASKS + SPEED, "OutputIndex", 2),
    (
        "5.6",
        "NiagaraDataInterfaceGPUParamInfo",
        fstr("a", "b") + i32(1) + SPEED + fstr("c") + i32(0, 0, 1) + SPEED + TEMPLATE + pack("H", 5),
        "GeneratedFunctions[0].MiscUsageBitMask",
        5,
    ),
    (
        "5.4",
        "ShaderValueTypeHandle",
        pack("Bi", 4, 0) + SPEED + i32(1) + SPEED + pack("Bi3B", 3, 0, 2, 4, 3),
        "Elements[0].Type.Elements",
        [4, 3],
    ),
    (
        "5.4",
        "EdGraphPinType",
        SPEED + NONE + i32(0) + b"\0" + i32(0, 0, 0) + NONE + bytes(16) + i32(1, 0),
        "IsConst",
        True,
    ),
    ("5.4", "PannerDetails", pack("2B2f", 1, 0, 0.5, 1), "Pan", 0.5),
    ("5.4", "PannerDetails", bytes([1, 4, 2]), "ChannelAssignment", 2),
    ("5.4", "DataCacheDuplicatedObjectData", b"\1" + fstr("a", "b") + SPEED + i32(8, 0), "ObjectFlags", 8),
    ("5.4", "Transform3f", pack("10f", *range(10)), "Scale3D.X", 7),
    ("5.4", "Transform3d", pack("10d", *range(10)), "Translation.X", 4),
    ("5.4", "Sphere", pack("4d", 1, 2, 3, 4), "W", 4),
    ("5.4", "Sphere3f", pack("4f", 1, 2, 3, 4), "Center.Z", 3),
    ("5.4", "CapsuleShape", pack("8d", *range(8)), "Orientation.X", 4),
]


def holding(engine, struct, data):
    ue = Package(engine, cooked=True, tagged=False)
    ue.name("subobj", "Speed", "/Script/Game", "Template")
    ue.use("/Script/Game.Template")
    ue.export("Asset", "/Script/Game.Holder", fragment(0, 2) + data + i32(7))
    mappings = usmap(MAPPED | {"Holder": ("Object", {"Held": ("Struct", struct), "After": "Int"})}, {})
    return opened(ue.files(), engine, usmap=mappings), ue.files()


@pytest.mark.parametrize(("engine", "struct", "data", "path", "value"), CASES, ids=[case[1] for case in CASES])
def test_the_struct_is_read_and_so_is_what_follows(engine, struct, data, path, value):
    package, files = holding(engine, struct, data)
    assert (package.get_at(f"Held.{path}".rstrip(".").replace(".[", "[")), package.get_at("After")) == (value, 7)
    assert package.to_files() == so.package_from_json(so.package_to_json(package)).to_files() == files
    so.migrate_package(package, redirects=so.Redirects().add("package", "/Game/A", "/Game/B"))
    assert package.to_files() == files


@pytest.mark.parametrize(
    ("struct", "data"),
    [("Spline", b"\2"), ("MovieSceneTimeWarpVariant", i32(0) + b"\x09"), ("ControlRigOverrideContainer", i32(1))],
)
def test_a_layout_that_is_not_known_is_named_and_the_bytes_kept(struct, data):
    package, files = holding("5.6", struct, data)
    [problem] = package.problems
    assert struct in problem.reason
    assert "not known" in problem.reason
    assert package.to_files() == files


def test_a_field_that_would_not_be_stored_is_refused():
    package, _ = holding("5.4", "FontData", i32(1, -1, 2))
    package.set_at("Held.FontFilename", "a.ttf")
    with pytest.raises(so.EncodeError, match=r"FontFilename.*no place"):
        package.to_files()


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_declared_field_follows_the_release_of_its_package(is_stored):
    class Surface(so.Object):
        Tint: Annotated[object, so.As("StructProperty(ColorMaterialInput)")]
        Nanite: Annotated[object, so.As("StructProperty(MaterialOverrideNanite)")]

    ue = Package("5.1")
    tint = ue.prop("Tint", ("StructProperty", "ColorMaterialInput"), i32(0, 0) + NONE + i32(0, 0, 0, 0, 0, 1, 255))
    nanite = ue.prop("Nanite", ("StructProperty", "MaterialOverrideNanite"), NONE * 2 + i32(0, 1, 0))
    ue.export("Asset", "/Script/Game.Surface", *[tint, nanite] * is_stored)
    package = opened(ue.files())
    so.migrate_package(package, Surface)
    package.export().store(package.export().load(Surface))
    assert package.to_files() == ue.files()
