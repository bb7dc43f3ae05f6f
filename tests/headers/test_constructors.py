"""Defaults that take more than reading one assignment, and the engine's classes as parents."""

import pytest

import structops as so
from structops import headers, runtime
from tests.headers.importing import field_of, imported, struct

EDITOR, GAME = "FTest() : Y(1) { X = 1; E = 3; }", "FTest() { X = 2; }"


@pytest.mark.parametrize(("condition", "first", "second"), [("", EDITOR, GAME), ("!", GAME, EDITOR)])
def test_the_games_constructor_is_taken(tmp_path, condition, first, second):
    fields = "UPROPERTY() int32 X; UPROPERTY() int32 Y;\n#if WITH_EDITOR\nUPROPERTY() int32 E;\n#endif"
    module, notes = imported(
        tmp_path, struct(f"{fields}\n#if {condition}WITH_EDITOR\n{first}\n#else\n{second}\n#endif")
    )
    assert (module.Test(), notes) == (module.Test(x=2, y=0, e=3), [])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("float Mp = 9.f; Mp = 7.f;", 1),
        ("float Mp(9.f); Mp += 7.f;", 1),
        ("Mp = 2; float Mp = 9.f; Mp = 7.f;", 2),
        ("const float Mp = 9.f; this->Mp = Mp * 2;", 18),
        ("float Mp = 9.f; Init();", 4),
    ],
)
def test_a_local_hides_a_member(tmp_path, body, expected):
    text = struct(f"UPROPERTY() float Mp = 1; FTest() {{ {body} }}", after="void FTest::Init() { Mp = 4; }")
    module, _ = imported(tmp_path, text)
    assert (module.Test().mp, dict(field_of(module.Test, "Mp").meta)) == (expected, {})


def test_simple_defaults(tmp_path):
    inner = """USTRUCT() struct FIn { GENERATED_BODY()
    UPROPERTY() FVector2D V; UPROPERTY() float A; UPROPERTY() int32 B = 4; };"""
    body = """UPROPERTY() FName Socket{TEXTVIEW("Left")}; UPROPERTY() FIn In{{50.0f, 150.0f}, 70.0f};
    UPROPERTY() FGuid Id; UPROPERTY() TSet<int32> Set = {30, 1, 20, 1}; UPROPERTY() TArray<int32> Arr;
    FTest() : Id(FGuid()) { Arr.Add(1); Arr.Empty(); }"""
    module, notes = imported(tmp_path, struct(body, inner))
    made = module.Test()
    assert (made.socket, list(made.set_), made.arr, notes) == ("Left", [30, 1, 20], [], [])
    assert isinstance(made.set_, set)
    assert made.in_ == module.In(v=so.Vector2D(50, 150), a=70, b=4)


def test_an_aggregate_with_a_member_that_is_not_reflected(tmp_path):
    inner = "USTRUCT() struct FIn { int32 Hidden; UPROPERTY() int32 A; };"
    module, notes = imported(tmp_path, struct("UPROPERTY() FIn In{7};", inner))
    assert (module.Test().in_.a, len(notes)) == (0, 1)


def test_a_legacy_encoding_is_guessed_and_named(tmp_path):
    text = struct('UPROPERTY() FString S = TEXT("勇者表"); UPROPERTY() FString T = "ok"; // 表')
    module, notes = imported(tmp_path, text.encode("shift-jis"))
    assert (module.Test().s, module.Test().t) == ("勇者表", "ok")
    assert ["was read as cp932" in message for _, message in notes] == [True]


def test_a_misread_comment_does_not_swallow_the_next_line(tmp_path):
    (tmp_path / "A.h").write_bytes(struct("// 表\nUPROPERTY() int32 N = 3;").encode("shift-jis"))
    assert headers.import_headers(tmp_path / "A.h", encoding="cp1252").load().Test().n == 3


def test_imported_classes_in_the_engine_loop(tmp_path):
    module, _ = imported(
        tmp_path,
        """UCLASS() class UMine : public UGameInstance { UPROPERTY() int32 Engine; UFUNCTION() void Init(); };
        UCLASS() class ADoor : public AActor { UFUNCTION() void Tick(); UFUNCTION() void BeginPlay(); };""",
    )
    calls = []

    @headers.port(module.Mine)
    def start(self):
        calls.append("start")

    @headers.port(module.Door)
    def end_play(self):
        calls.append("end_play")

    loop = runtime.EngineLoop(game_instance=module.Mine)
    loop.init()
    loop.engine.load_world(runtime.World()).spawn(module.Door())
    loop.tick()
    loop.exit()
    assert calls == ["start", "end_play"]


@pytest.mark.parametrize(
    ("parent", "name", "outcome"), [("AGameModeBase", "Game", "to be Game"), ("AOther", None, "no ini file applies")]
)
def test_config_from_an_engine_parent(tmp_path, parent, name, outcome):
    module, notes = imported(tmp_path, f"UCLASS() class AMode : public {parent} {{ UPROPERTY(Config) int32 N; }};")
    assert module.Mode.__schema__.config == name
    assert any(outcome in message for _, message in notes)
