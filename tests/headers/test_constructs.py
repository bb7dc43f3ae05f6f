"""One way of writing C++ at a time."""

import sys

import pytest

import structops as so
from structops import FunctionFlag, PropFlag, Trait, headers
from structops.kinds.structs import NATIVES
from tests.headers.importing import field_of, imported, struct, types_of


def test_a_weapon_with_no_generated_body_and_no_closing_semicolons(tmp_path):
    module, notes = imported(
        tmp_path,
        """#include "Weapon.generated.h" // 头文件
        UCLASS() // 类
        class AWeapon : public AActor {
        GENERATED_BODY()
        public:
        UPROPERTY() // 属性
        FName WeaponName;
        UFUNCTION(Server) /* 函数 */
        void Fire();
        }
        USTRUCT()
        struct FWeapon {
        UPROPERTY()
        FName WeaponName;
        }
        UENUM()
        enum WeaponType { Short, Middle, Far, }
        class UHuman {
        public:
        UPROPERTY()
        FString Name = "Hello, Reflection!!!";
        UPROPERTY()
        UHuman* Child;
        }
        UCLASS()
        class MyClass : public AActor{
            GENERATED_BODY()
            public:
            MyClass(const FObjectInitializer& ObjectInitializer);
            virtual void BeginPlay() override;
        }""",
    )
    assert types_of(module.Weapon) == types_of(module.FWeapon) == {"WeaponName": "NameProperty"}
    assert so.reflect(module.Weapon).functions[0].flags == FunctionFlag.NET_SERVER
    assert (module.WeaponType.Far, module.Human(child=module.Human()).child.name) == (2, "Hello, Reflection!!!")
    assert so.reflect(module.MyClass).path == "/Script/Game.MyClass"
    assert [line for line, _ in notes] == [2, 11, 18, 25]


def test_a_player_with_each_kind_of_blueprint_function(tmp_path):
    header = """UCLASS(meta=(IsBlueprintBase = "false"))
    class RPGGAME_API ARpgPlayer : public ARpgGameCharacter
    {
    public:
        GENERATED_BODY()
        UFUNCTION(BlueprintCallable)
            void BlueprintCallableFunction();
        UFUNCTION(BlueprintPure)
            int BlueprintPureFunction();
        UFUNCTION(BlueprintNativeEvent)
            void BlueprintNativeEventFunction();
        void BlueprintNativeEventFunction_Implementation();
        UPROPERTY(BlueprintReadWrite)
            float PlayerHP = 2.0f;
    };"""
    module, notes = imported(tmp_path, header)
    info, flag = so.reflect(module.RpgPlayer), FunctionFlag
    assert [one.flags for one in info.functions] == [flag.CALLABLE, flag.CALLABLE | flag.PURE, flag.NATIVE_EVENT]
    assert (module.RpgPlayer().player_hp, info.meta) == (
        2.0,
        {"IsBlueprintBase": "false", "CppParent": "RpgGameCharacter"},
    )
    assert "RPGGAME_API" in notes[1][1]
    assert so.reflect(imported(tmp_path, header, module="RpgGame")[0].RpgPlayer).path == "/Script/RpgGame.RpgPlayer"


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("int32 X = 7 / -2", -3),
        ("int32 X = 010 + 0x10 + 0b10 + 1'000", 1026),
        ("uint32 X = -1", 2**32 - 1),
        ("int32 X = 2.9f", 2),
        ("uint8 X = static_cast<uint8>(1 << 3 | 1)", 9),
        ("int64 X = TNumericLimits<int64>::Max()", 2**63 - 1),
        ("float X = 1 / 2", 0.0),
        ("float X{.1F}", 0.1),
        ("float X = -FLT_MAX", -3.4028235e38),
        ("double X = 0.1f", 0.10000000149011612),
        ("double X = (double)1 / 3", 1 / 3),
        ("uint8 X : 1 {1}", True),
        ('FString X = TEXT("a\\n" "\\"b\\x41\\u00e9")', 'a\n"bAé'),
        ('FString X = R"x(a)"\\n)x"', 'a)"\\n'),
        ('FString X = "http://a/*b*/"', "http://a/*b*/"),
        ('FName X{TEXT("A")}', "A"),
        ("FName X = NAME_None", "None"),
        ('FText X = FText::FromString(TEXT("Hi"))', so.Text("Hi", flags=2)),
        ("FText X = FText::GetEmpty()", so.Text()),
        ("FVector X = FVector(2)", so.Vector(2, 2, 2)),
        ("FVector X{FVector::DownVector}", so.Vector(0, 0, -1)),
        ("FVector X = FVector(ForceInit)", so.Vector()),
        ("FVector2f X = {0.1f, 2}", so.Vector2D(0.1, 2)),
        ("FRotator X = FRotator(1, 2, 3)", so.Rotator(1, 2, 3)),
        ("FColor X = FColor(1, 2, 3)", so.Color(r=1, g=2, b=3, a=255)),
        ("FIntPoint X = FIntPoint::ZeroValue", so.IntPoint()),
        ("FKey X = EKeys::SpaceBar", so.Key(name="SpaceBar")),
        ('FSoftObjectPath X = FSoftObjectPath("/Game/A.A")', "/Game/A.A"),
        ("TArray<int32> X = TArray<int32>({1, 2})", [1, 2]),
        ("TArray<uint8> X = {1, 2}", b"\1\2"),
        ('TSet<FName> X = {"A"}', {"A"}),
        ("TOptional<int32> X = 0", 0),
        ("TArray<FVector> X = TArray<FVector>()", []),
        ("const UObject* const X = NULL", ""),
    ],
)
def test_a_default(tmp_path, declaration, expected):
    module, notes = imported(tmp_path, struct(f"UPROPERTY() {declaration};"))
    assert (module.Test().x, notes) == (expected, [])


@pytest.mark.parametrize(
    "declaration",
    [
        "float X = FMath::FRand()",
        "float X = Elsewhere",
        "int32 X = 1 / 0",
        "int32 X = 1 << 99999999999",
        "float X = 1e99",
        "int32 X = Cycle",
        "int32 X = " + "1 + " * 3000 + "1",
        "int32 X = @ 3",
        "int32 X =\n#if PLATFORM_MAC\n1\n#else\n2\n#endif\n",
        "FGuid X = FGuid::NewGuid()",
        "FLinearColor X = FColor::Red",
        "FVector X = FVector(1, 2)",
        "FVector X = FVector{1, 1, 1} * 2",
        "FDateTime X = FDateTime(2020, 1, 1)",
        "UClass* X = UObject::StaticClass()",
        "TArray<FTest> X = {FTest()}",
    ],
    ids=lambda declaration: declaration[:30],
)
def test_a_default_that_is_not_certain_is_listed_and_not_guessed(tmp_path, declaration):
    module, notes = imported(tmp_path, struct(f"UPROPERTY() {declaration};", "const int Cycle = Cycle + 1;"))
    [(line, message)] = notes
    assert (line, message.startswith("the default of FTest::X")) == (6, True)
    assert field_of(module.Test, "X").type != "?"
    assert module.Test() == module.Test.__schema__.zeroed()


def test_a_constructor_is_followed_only_where_it_is_plain(tmp_path):
    body = """UPROPERTY() int32 A = 1; UPROPERTY() int32 B = 2; UPROPERTY() int32 C = 3; UPROPERTY() int32 D = 4;
        UPROPERTY() int32 E; UPROPERTY() FText Title; UPROPERTY() float Old_DEPRECATED;
        FTest(int32 InA) : A(InA), Old_DEPRECATED(2) {}
        FTest() : FTest(10) {
            B = E = A + 1;
            if (GIsEditor) { C = 30; }
            D = Roll();
            Title = LOCTEXT("Key", "Hi");
        #if PLATFORM_MAC
            A = 50;
        #endif
            if (!GWorld) return;
            B = 60;
        }"""
    module, notes = imported(tmp_path, struct(body, '#define LOCTEXT_NAMESPACE "Space"'))
    value = module.Test()
    assert (value.a, value.b, value.c, value.d, value.e, value.old) == (10, 11, 3, 0, 11, 2)
    assert (value.title.namespace, [line for line, _ in notes]) == ("Space", [11, 12, 15, 17])


def test_a_missing_constructor_is_listed(tmp_path):
    assert "constructor is not in these files" in imported(tmp_path, struct("FTest(); UPROPERTY() int X;"))[1][0][1]


@pytest.mark.parametrize(
    "between",
    [
        "ATTRIBUTE_ACCESSORS(UTest, Health)",
        "DECLARE_EVENT_OneParam(UTest, FChanged, TMap<int32, int32>)\nFChanged Changed;",
        "PRAGMA_DISABLE_DEPRECATION_WARNINGS",
        "MY_OWN_MACRO",
        "PACKAGE_SCOPE:",
        "#pragma region Don't {",
        "#define LATER(x) \\\n UPROPERTY() int32 x; \\\n }",
        "/* UPROPERTY() int32 No; } */ // UPROPERTY() \\\n UPROPERTY() int32 Nor;",
        "TCHAR Open() const { return '{'; } const char* S = \"UPROPERTY() }\";",
        "struct FInner { int32 A; } Inner; union { int32 B; float C; }; enum { K = 3 };",
        "TFunction<void(int32)> Callback = [](int32) {};",
        "bool operator<(const FTest& O) const { return A < O.A; }",
        "void Unclosed(int32 A;",
        "void Unclosed() { if (A) { return; }",
        "int32 NoSemicolon",
        "$ @ ) ] `",
        "UPROPERTY()",
        "UPROPERTY() ;",
        "#if A\nvoid F(int32 X) {\n#else\nvoid F() {\n#endif\n}",
    ],
)
def test_nothing_between_two_properties_costs_either(tmp_path, between):
    module, _ = imported(tmp_path, struct(f"UPROPERTY() int32 A = 1;\n{between}\nUPROPERTY() int32 Z = 2;"))
    assert vars(module.Test()) == {"a": 1, "z": 2}


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("UPROPERTY(); int X;", "IntProperty"),
        ("UPROPERTY (EditAnywhere,)\n[[deprecated]] alignas(4) unsigned int X;", "UInt32Property"),
        ('UPROPERTY() MY_DEPRECATED(5.1, "No") int8 X;', "Int8Property"),
        ("UPROPERTY() MY_MARK int16 X;", "Int16Property"),
        ("UPROPERTY() private: ::FString X;", "StrProperty"),
        ("UPROPERTY() UObject const *X;", "ObjectProperty"),
        ("UPROPERTY() TArray < class UFoo * > X;", "ArrayProperty(ObjectProperty)"),
        ("UPROPERTY() TSet<TWeakObjectPtr<AActor>> X;", "SetProperty(WeakObjectProperty)"),
        ("using FCount = uint16; UPROPERTY() FCount X;", "UInt16Property"),
        ("UPROPERTY()\n#if NEW\nTObjectPtr<UFoo> X;\n#else\nUFoo* X;\n#endif", "ObjectProperty"),
        ("#if NEW\nUPROPERTY(A)\n#else\nUPROPERTY(B)\n#endif\nbool X;", "BoolProperty"),
        ("UPROPERTY() TArray<TArray<int32>> X;", "?"),
        ("UPROPERTY() TMap<FTransform, int32> X;", "?"),
        ("UPROPERTY() TEnumAsByte<ECollisionChannel> X = ECC_Pawn;", "ByteProperty(ECollisionChannel(/Script/Engine))"),
        ("UPROPERTY() FTest X;", "?"),
        ("UPROPERTY() TSet<FTest> X;", "?"),
        ("UPROPERTY() int32 X[NOT_HERE];", "?"),
        ("UPROPERTY() int32 X[2000000000];", "?"),
        ("UPROPERTY() TOBJ(UFoo) * X;", "?"),
        ("UPROPERTY() TOBJ(UFoo) X;", "?"),
        ("UPROPERTY() TArray<<int32> X;", "?"),
    ],
)
def test_a_way_to_write_a_property(tmp_path, declaration, expected):
    module, notes = imported(tmp_path, struct(declaration))
    assert types_of(module.Test) == {"X": expected}
    assert any("FTest::X is opaque" in message for _, message in notes) == (expected == "?")


@pytest.mark.parametrize("form", ["{} X{}{{}}", "TArray<{}> X{} = {{{{}}}}", "TSet<{}> X{}", "{} X{}[2] = {{}}"])
def test_every_type_that_is_known_imports_and_checks_clean(tmp_path, form):
    known = [*(f"F{name}" for name in NATIVES), "FTransform", "FGameplayTag", "FKey", "FText", "uint8", "UObject*"]
    module, _ = imported(
        tmp_path, struct("".join(f"UPROPERTY() {form.format(*pair[::-1])};" for pair in enumerate(known)))
    )
    assert len(types_of(module.Test)) == len(known)
    assert so.check_schema(module, so.take_snapshot(module).encode()) == []


def test_names_that_python_or_the_library_has_taken(tmp_path):
    names = ["Class", "List", "So", "Prop", "Serialize", "Self", "MyHP", "My_HP", "_1", "体力", "魔力", "REST_API"]
    header = f"""UENUM() enum class EOdd : uint8 {{ name, value, True, _2D }};
    UENUM() enum class EWorse : uint8 {{ mro, 火 }};
    USTRUCT() struct FWarning {{ }}; USTRUCT() struct FClassVarInfo {{ }};
    UCLASS() class UTest : public UObject {{ {"".join(f"UPROPERTY() int32 {name};" for name in names)}
        UPROPERTY() EOdd Odd = EOdd::True; UPROPERTY() EWorse Worse = EWorse::火;
        UPROPERTY() FWarning Warning; UPROPERTY() FClassVarInfo Info;
        UPROPERTY() int32 None; UPROPERTY() int32 myhp; UPROPERTY() float List_DEPRECATED;
        UFUNCTION(Client) void Net(int32 Self, int32 In, int32); UFUNCTION() void NetValidate();
        UFUNCTION() void Staticmethod(); UFUNCTION() static void MyHp(); }};"""
    module, notes = imported(tmp_path, header)
    assert list(types_of(module.Test)) == [*names, "Odd", "Worse", "Warning", "Info", "List_DEPRECATED"]
    assert (module.Test().odd, module.Test().worse, len(notes)) == (module.EOdd.True_, "EWorse::火", 4)
    assert len(so.reflect(module.Test).functions) == 4


def test_text_in_a_header_stays_text(tmp_path):
    text = '\\"); raise SystemExit #\\n\\\\'
    header = struct(f'UPROPERTY(Category="{text}") FString X = "{text}"; UPROPERTY() int Y = F("{text}\u2028");')
    # Windows allows neither a double quote nor a line feed in a file's name.
    name = "a'''\u2028raise SystemExit.h" if sys.platform == "win32" else 'a"""\nraise SystemExit.h'
    module, _ = imported(tmp_path, header, name)
    assert module.Test().x == field_of(module.Test, "X").meta["Category"] == '"); raise SystemExit #\n\\'


VERSIONED = """#if ENGINE_MAJOR_VERSION >= 5 && !defined(OLD)
    UPROPERTY() double X;
#elif ENGINE_MINOR_VERSION > 20
    UPROPERTY() float X;
#else
    UPROPERTY() int32 Ancient;
#endif"""


def test_branches_that_cannot_be_decided_are_merged_and_listed(tmp_path):
    module, notes = imported(tmp_path, struct(VERSIONED))
    assert types_of(module.Test) == {"X": "DoubleProperty", "Ancient": "IntProperty"}
    assert [line for line, _ in notes] == [7, 9, 11]
    module, notes = imported(
        tmp_path, struct(VERSIONED), defines={"ENGINE_MAJOR_VERSION": "4", "ENGINE_MINOR_VERSION": "27"}
    )
    assert (types_of(module.Test), notes) == ({"X": "FloatProperty"}, [])


def test_editor_only_blocks(tmp_path):
    body = """#if WITH_EDITORONLY_DATA
        #if 1
        UPROPERTY() int32 A;
        #endif
    #else
        UPROPERTY() int32 B;
    #endif
    #if !WITH_EDITOR
        UPROPERTY() int32 C = 1;
    #endif
    FTest() {
    #if WITH_EDITOR
        A = 5; C = 5;
    #endif
    }"""
    module, notes = imported(tmp_path, struct(body))
    assert [field.flags for field in so.reflect(module.Test).fields] == [PropFlag.EDITOR_ONLY, *[PropFlag.NONE] * 2]
    assert (vars(module.Test()), notes) == ({"a": 5, "b": 0, "c": 1}, [])


def test_order_cycles_and_headings(tmp_path):
    module, notes = imported(
        tmp_path,
        """namespace Outer::Inner {
        UCLASS() class UE_DEPRECATED(5.0, "No") UChild final : public Outer::UBase
        { UPROPERTY() FLink Link = FLink(3); };
        }
        USTRUCT() struct FLink { FLink(int32 N = 0) : Count(N) {} UPROPERTY() int32 Count; UPROPERTY() UChild* To; };
        UCLASS()
        #if NEW
        class UBase : public UObject
        #else
        class UBase : public UOther
        #endif
        { UPROPERTY() TArray<UChild*> Children; };
        UCLASS(Deprecated) class UDEPRECATED_Old : public UOlder {};
        UCLASS() class UOlder : public UDEPRECATED_Old {};""",
    )
    assert (so.reflect(module.Child).parent, module.Child().link.count) == (module.Base, 3)
    assert so.reflect(module.Old).path == "/Script/Game.Old"
    assert [message for _, message in notes][-1].startswith("UOlder's parent UDEPRECATED_Old cannot be declared")


def test_traits_that_python_would_refuse_are_listed(tmp_path):
    flags = "WithZeroConstructor WithIdentical WithIdenticalViaEquality WithNetSerializer WithNetSharedSerialization"
    listed = "".join(f"{flag} = true," for flag in (*flags.split(), "WithNoDestructor", "WithGetPreloadDependencies"))
    after = f"""template<> struct TStructOpsTypeTraits<FTest> : TStructOpsTypeTraitsBase2<FTest>
        {{ enum {{ {listed} }}; }};
        USTRUCT(Atomic) struct FOwner {{ UPROPERTY(SaveGame, Transient) TSet<FTest> Keys; }};
        template<> struct TStructOpsTypeTraits<FOwner> {{ static constexpr bool WithPostSerialize = true; }};"""
    module, notes = imported(tmp_path, struct("UPROPERTY() int32 X = 4; UPROPERTY() UObject* O;", after=after))
    assert so.reflect(module.Test).traits == Trait.ZERO_CONSTRUCTOR | Trait.IDENTICAL | Trait.NET_SERIALIZER
    assert so.reflect(module.Owner).traits == Trait.ATOMIC | Trait.POST_SERIALIZE
    assert (len(notes), module.Test().x, len({module.Test(), module.Test(x=1)})) == (7, 0, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252", "shift_jis", "gbk"])
def test_encodings_and_line_ends(tmp_path, encoding):
    comment = {"cp1252": "é", "shift_jis": "機能"}.get(encoding, "注释")
    text = f"USTRUCT()\r\nstruct FTest {{ // {comment}\r\nUPROPERTY() FGone X;\r\n}};"
    module, notes = imported(tmp_path, text.encode(encoding))
    assert (list(types_of(module.Test)), notes[0][0]) == (["X"], 3)


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"GVAS\0\0\0\1", "NUL bytes"), (b"\n" + b"(" * 9999, "line 2: brackets are nested")],
    ids=["binary", "deep"],
)
def test_what_is_not_cpp_is_refused(tmp_path, data, message):
    (tmp_path / "Bad.h").write_bytes(data)
    with pytest.raises(so.DecodeError, match=rf"Bad\.h: .*{message}"):
        headers.import_headers(tmp_path / "Bad.h")
