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
}
NONE = i32(0, 0)
RANGE = pack("BiBi", 1, 5, 0, 9)
NODE = RANGE + i32(-1, 0, -1, 0)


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
]


def holding(engine, struct, data):
    ue = Package(engine, cooked=True, tagged=False)
    ue.export("Asset", "/Script/Game.Holder", fragment(0, 2) + data + i32(7))
    mappings = usmap(MAPPED | {"Holder": ("Object", {"Held": ("Struct", struct), "After": "Int"})}, {})
    return opened(ue.files(), engine, usmap=mappings), ue.files()


@pytest.mark.parametrize(("engine", "struct", "data", "path", "value"), CASES, ids=[case[1] for case in CASES])
def test_the_struct_is_read_and_so_is_what_follows(engine, struct, data, path, value):
    package, files = holding(engine, struct, data)
    assert (package.get_at(f"Held.{path}".rstrip(".")), package.get_at("After")) == (value, 7)
    assert package.to_files() == so.package_from_json(so.package_to_json(package)).to_files() == files
    so.migrate_package(package, redirects=so.Redirects().add("package", "/Game/A", "/Game/B"))
    assert package.to_files() == files


@pytest.mark.parametrize(
    ("struct", "data"), [("Spline", b"\2"), ("InstancedPropertyBag", i32(1)), ("CompressedRichCurve", i32(1))]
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
