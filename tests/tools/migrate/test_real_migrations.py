"""Changes that real projects made to their types, redone by a short migration and compared with their later files."""

from typing import Annotated

import structops as so
from structops import Float, prop
from structops.tools.schema.user_modules import import_module
from tests.corpus import needs_corpus, real_package
from tests.samples import CORPORA

pytestmark = needs_corpus

ALS, COMMUNITY = "Sixze+ALS-Refactored", "dyanikoglu+ALS-Community"
MOUNTEA = "Mountea-Framework+MounteaDialogueSystem"
Vector3f = Annotated[so.Vector, so.As("StructProperty(Vector3f)")]


def typed_values(package):
    """For each path in the main export, its type without what only newer tags state, and its value."""
    root = package._node().find(["$exports", package.export().name])
    return {
        node.steps.removeprefix(root.steps + "."): (node.kind.type.name, node.kind.type.param(0).name, node.to_json())
        for node in root.walk()
    }


def migrated(project, asset, before, after, *declared, **options):
    """The values of the earlier file, of that file migrated, written and read again, and of the later file."""
    old, new = (f"{project}/at-{commit}/{asset}.uasset" for commit in (before, after))
    package = real_package(old)
    so.migrate_package(package, *declared, **options)
    again = real_package(old, files := package._state.sealed())
    so.migrate_package(again, *declared, **options)
    assert again.to_files() == files
    return typed_values(real_package(old)), typed_values(real_package(old, files)), typed_values(real_package(new))


def assert_reproduced(values, *endings):
    """Paths that end so were otherwise or absent before, and are now as in the later file."""
    before, ours, after = values
    for ending in endings:
        paths = [path for path in ours if path.endswith(ending)]
        assert paths
        for path in paths:
            assert before.get(path) != ours[path] == after[path], path


def mantling():
    return import_module(str(CORPORA.parent / "examples" / "mantling.py"))


def test_vector_to_vector3f():
    _, ours, after = values = migrated(ALS, "MS_Als_High", "8a33e58", "5e39c40", mantling())
    assert_reproduced(values, "StartRelativeLocation", "StartTime")
    assert ours["StartTimeReferenceHeight"] == after["ReferenceHeight"]


def test_property_rename():
    _, ours, after = values = migrated(ALS, "MS_Als_High", "c2a1298", "98e2fe7", mantling())
    assert_reproduced(values, "StartTimeReferenceHeight")
    assert ours == after


def test_vectors_in_a_map_whose_tag_names_no_struct():
    class AlsFootstepEffectSettings(so.Struct):
        DecalSize: Vector3f
        DecalLocationOffset: Vector3f
        ParticleSystemLocationOffset: Vector3f

    class Surface(so.Enum, path="/Script/PhysicsCore.EPhysicalSurface", as_byte=True, scoped=False):
        SurfaceType_Default = 0

    class AlsFootstepEffectsSettings(so.Object):
        Effects: dict[Surface, AlsFootstepEffectSettings]

    values = migrated(ALS, "FES_Als_Default", "9d1213a", "8a33e58", AlsFootstepEffectsSettings)
    assert_reproduced(values, ".DecalSize", ".DecalLocationOffset", ".ParticleSystemLocationOffset")


def test_soft_object_to_struct():
    class SpawnMode(so.Enum, path="/Script/ALS.EAlsFootstepSoundSpawnMode"):
        SpawnAtTraceHitLocation = 0
        SpawnAttachedToFootBone = 1

    class AlsFootstepSoundSettings(so.Struct):
        Sound: so.SoftObjectPtr
        mode: SpawnMode = prop(SpawnMode.SpawnAtTraceHitLocation, name="SpawnMode")

    class AlsFootstepEffectSettings(so.Struct, version=so.CustomVersion("A15F0075" * 4, latest=1)):
        Sound: AlsFootstepSoundSettings

    @so.migration(AlsFootstepEffectSettings, to=1)
    def gather_the_sound(old):
        old["Sound"] = {"Sound": old["Sound"], "SpawnMode": old.pop("SoundSpawnMode")}

    class Surface(so.Enum, path="/Script/PhysicsCore.EPhysicalSurface", as_byte=True, scoped=False):
        SurfaceType_Default = 0

    class AlsFootstepEffectsSettings(so.Object):
        Effects: dict[Surface, AlsFootstepEffectSettings]

    values = migrated(ALS, "FES_Als_Default", "d782696", "a9727c7", AlsFootstepEffectsSettings)
    assert_reproduced(values, "].Sound", ".Sound.Sound", ".Sound.SpawnMode")


def test_int_to_float_deep_in_every_row():
    class SlateFontInfo(so.Struct):
        Size: Float

    assert_reproduced(migrated(MOUNTEA, "DT_RichTextExampleStyle", "e24e71a", "fbfbf97", SlateFontInfo), ".Font.Size")


def test_byte_to_enum():
    class ESlateColorStylingMode(so.Enum):
        UseColor_Specified = 0
        UseColor_Foreground = 2

    class SlateColor(so.Struct):
        ColorUseRule: ESlateColorStylingMode

    assert_reproduced(migrated(MOUNTEA, "DT_TestDialogue", "f05a86b", "5f7c52c", SlateColor), ".ColorUseRule")


def test_struct_renames_by_redirects_alone():
    lines = [
        f'+StructRedirects=(OldName="/Script/BoulevardMassacre.BM{name}",NewName="/Script/ALSV4_CPP.ALS{name}")'
        for name in ("MovementStateSettings", "MovementStanceSettings", "MovementSettings")
    ]
    lines.append('+PackageRedirects=(OldName="/Game/Adv",NewName="/ALSV4_CPP/Adv",MatchSubstring=true)')
    redirects = so.read_redirects("\n".join(["[CoreRedirects]", *lines]).encode())
    _, ours, after = values = migrated(COMMUNITY, "MovementModelTable", "783f6a1", "2fa574b", redirects=redirects)
    assert_reproduced(values, "RowStruct", "RowStructName", ".Standing", ".Aiming")
    assert ours == after


def test_property_renames_in_nested_structs_by_redirects_alone():
    redirects = so.Redirects()
    for struct in ("AlsTransitionsSettings", "AlsDynamicTransitionsSettings"):
        for pose in ("StandingLeft", "StandingRight", "CrouchingLeft", "CrouchingRight"):
            redirects.add("property", f"{struct}.{pose}Animation", f"{pose}Sequence")
    values = migrated(ALS, "AIS_Als_Default", "b78c02f", "df3eedc", redirects=redirects)
    assert_reproduced(values, "LeftSequence", "RightSequence")
