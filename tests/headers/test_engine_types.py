"""The engine's own types in a game's headers, and the defaults that use them."""

import shutil

import pytest

import structops as so
from structops import headers
from tests.corpus import CORPUS, needs_corpus
from tests.headers.importing import field_of, imported, struct, types_of
from tests.headers.test_command_line import run
from tests.uasset import usmap

SAVE = "UCLASS() class UTest : public USaveGame {{ GENERATED_BODY() {} }};"


def saved(tmp_path, instance):
    so.save_game(instance, tmp_path / "a.sav")
    return so.read_save(tmp_path / "a.sav")


@pytest.mark.parametrize(
    ("cpp", "expected"),
    [
        (
            "TMap<TEnumAsByte<EPhysicalSurface>, int32>",
            "MapProperty(ByteProperty(EPhysicalSurface(/Script/PhysicsCore))",
        ),
        ("TEnumAsByte<ECollisionEnabled::Type>", "ByteProperty(ECollisionEnabled(/Script/Engine))"),
        ("ESlateVisibility", "EnumProperty(ESlateVisibility(/Script/UMG), ByteProperty)"),
        ("FFloatInterval", "StructProperty(FloatInterval(/Script/CoreUObject))"),
        ("TArray<FHitResult>", "ArrayProperty(StructProperty(HitResult(/Script/Engine)))"),
        ("FVector_NetQuantize10", "StructProperty(Vector_NetQuantize10(/Script/Engine))"),
        *((f"F{name}", f"StructProperty({name}(") for name in ("FloatRange", "Margin", "SlateBrush", "RepMovement")),
        *((f"F{name}", f"StructProperty({name}(") for name in ("RuntimeFloatCurve", "TimerHandle", "GameplayTagQuery")),
        ("FGameplayAttributeData", "StructProperty(GameplayAttributeData(/Script/GameplayAbilities))"),
    ],
)
def test_a_common_type_is_known(tmp_path, cpp, expected):
    module, notes = imported(tmp_path, struct(f"UPROPERTY() {cpp} X;"))
    assert types_of(module.Test)["X"].startswith(expected)
    assert not notes


def test_an_unknown_enum_is_held_by_its_entrys_name(tmp_path):
    body = "UPROPERTY() EPluginMood Mood = EPluginMood::Calm; UPROPERTY() TMap<TEnumAsByte<EOldMood>, int32> Counts;"
    module, notes = imported(tmp_path, SAVE.format(body))
    assert module.Test().mood == "EPluginMood::Calm"
    assert sorted(message.split()[0] for _, message in notes) == ["EOldMood", "EPluginMood"]
    save = saved(tmp_path, module.Test(mood="EPluginMood::Cross", counts={"OM_Glad": 2}))
    assert save == {"Mood": "EPluginMood::Cross", "Counts": {"OM_Glad": 2}}
    assert so.load_game(module.Test, save.to_bytes()).counts == {"OM_Glad": 2}


def test_an_engine_struct_writes_only_what_was_given_or_loaded(tmp_path):
    """Its defaults are not zeros, and only the engine knows them."""
    module, _ = imported(tmp_path, SAVE.format("UPROPERTY() FHitResult Hit; UPROPERTY() TArray<FMargin> Margins;"))
    game = module.Test(margins=[module.Margin(top=0.0)])
    game.hit.time = 0.0
    game.hit.location = so.Vector(1, 2, 3)
    save = saved(tmp_path, game)
    assert save == {"Hit": {"Time": 0.0, "Location": {"X": 1, "Y": 2, "Z": 3}}, "Margins": [{"Top": 0.0}]}
    loaded = so.load_game(module.Test, save.to_bytes())
    assert saved(tmp_path, loaded).to_bytes() == save.to_bytes()
    assert so.from_json(module.Test, so.to_json(loaded)).hit.location == so.Vector(1, 2, 3)
    assert saved(tmp_path, so.from_json(module.Test, so.to_json(loaded))) == save


def test_defaults_that_use_the_engines_macros_and_types(tmp_path):
    module, notes = imported(
        tmp_path,
        """#define LOCTEXT_NAMESPACE "Shop"
        namespace Tags { UE_DEFINE_GAMEPLAY_TAG(Walking, FName{TEXTVIEW("Gait.Walking")}) }
        UCLASS() class UTest : public UObject {
            UPROPERTY() FGameplayTag Gait{Tags::Walking};
            UPROPERTY() FGameplayTagContainer Owned;
            UPROPERTY() TSubclassOf<UObject> Own = UTest::StaticClass();
            UPROPERTY() TSubclassOf<AActor> Engines;
            UPROPERTY() FText Title = LOCTEXT("Key", "Buy");
            UPROPERTY() TEnumAsByte<ECollisionChannel> Channel{ECC_Visibility};
            UPROPERTY() FFloatInterval Delay{1.f, 2.f};
            UTest() { Owned.AddTag(Tags::Walking); Engines = APawn::StaticClass(); Most = 4; Count = Most * 2; }
        private:
            int32 Most;
            UPROPERTY() int32 Count;
        };""",
    )
    made = module.Test()
    assert (made.gait.name, list(made.owned), made.count, notes) == ("Gait.Walking", ["Gait.Walking"], 8, [])
    assert (made.own, made.engines) == ("/Script/Game.Test", "/Script/Engine.Pawn")
    assert (made.title.namespace, made.title.key, made.channel.name) == ("Shop", "Key", "ECC_Visibility")
    assert (made.delay.min, made.delay.max) == (1.0, 2.0)


def test_a_condition_that_is_set_through_parameters(tmp_path):
    members = "".join(f"UPROPERTY(Replicated) int32 {name};" for name in "ABC")
    module, notes = imported(
        tmp_path,
        f"""UCLASS() class UTest : public UObject {{ {members} }};
        void UTest::GetLifetimeReplicatedProps(TArray<FLifetimeProperty>& OutLifetimeProps) const {{
            FDoRepLifetimeParams Parameters;
            Parameters.bIsPushBased = true;
            DOREPLIFETIME_WITH_PARAMS_FAST(ThisClass, A, Parameters)
            Parameters.Condition = COND_SkipOwner;
            DOREPLIFETIME_WITH_PARAMS_FAST(ThisClass, B, Parameters)
            if (IsBig()) {{ Parameters.Condition = COND_OwnerOnly; }}
            DOREPLIFETIME_WITH_PARAMS_FAST(ThisClass, C, Parameters)
        }}""",
    )
    source = headers.import_headers(tmp_path / "Test.h").source
    lines = {name: next(line for line in source.splitlines() if f'name="{name}"' in line) for name in "ABC"}
    assert [name for name, line in lines.items() if "condition=" in line] == ["B"]
    assert "SKIP_OWNER" in lines["B"].upper()
    assert {message.split()[0] for _, message in notes} == {"UTest::C"}
    assert field_of(module.Test, "B").flags == so.PropFlag.REPLICATED


def test_a_usmap_supplies_types_and_parents(tmp_path):
    structs = {
        "Loot": (None, {"Mood": ("Enum", "EMood"), "Count": "Int"}),
        "PluginBase": ("Object", {"Level": "Int", "Title": "Str"}),
    }
    (tmp_path / "a.usmap").write_bytes(usmap(structs, {"EMood": ["Calm", "Cross"]}))
    header = "UCLASS() class UTest : public UPluginBase { UPROPERTY() TArray<FLoot> Loot; };"
    module, notes = imported(tmp_path, header, usmap=tmp_path / "a.usmap")
    game = module.Test(loot=[module.Loot(mood=module.EMood.Cross)], level=0)
    assert (saved(tmp_path, game), notes) == ({"Loot": [{"Mood": "EMood::Cross"}], "Level": 0}, [])


@needs_corpus
def test_a_real_asset_migrates_to_what_the_editor_saved(tmp_path):
    """A map's key is an engine enum, and three vectors in its values went from doubles to floats."""
    pair, name = CORPUS / "wild" / "migration" / "226de49b", "FES_Als_Default.uasset"
    vectors = ("DecalSize", "DecalLocationOffset", "ParticleSystemLocationOffset")
    members = "".join(f"UPROPERTY() FVector3f {one};" for one in vectors)
    (tmp_path / "Steps.h").write_text(
        f"""USTRUCT() struct FAlsFootstepEffectSettings {{ {members} }};
        UCLASS() class UAlsFootstepEffectsSettings : public UDataAsset {{
            UPROPERTY() TMap<TEnumAsByte<EPhysicalSurface>, FAlsFootstepEffectSettings> Effects; }};"""
    )
    asset, module = str(shutil.copyfile(pair / "before" / name, tmp_path / name)), str(tmp_path / "footsteps.py")
    assert run("import-headers", str(tmp_path / "Steps.h"), "--module", "ALS", "-o", module).exit_code == 0
    assert run("diff", asset, str(pair / "after" / name)).exit_code == 1
    assert run("migrate", asset, "--to", module).exit_code == 0
    assert run("diff", asset, str(pair / "after" / name)).exit_code == 0


def test_defaults_from_the_engines_functions_and_constructors(tmp_path):
    body = """UPROPERTY() float Slope{FMath::Cos(FMath::DegreesToRadians(60.0f))};
    UPROPERTY() double Side = FMath::Sqrt(FMath::Square(1.5));
    UPROPERTY() FCollisionResponseContainer Responses{ECR_Overlap};
    UPROPERTY() float Bad = FMath::Sqrt(-1.0f);"""
    module, notes = imported(tmp_path, struct(body))
    made = module.Test()
    assert (made.slope, made.side, made.responses.pawn.name) == (pytest.approx(0.5, abs=1e-7), 1.5, "ECR_Overlap")
    assert ["Bad" in message for _, message in notes] == [True]
