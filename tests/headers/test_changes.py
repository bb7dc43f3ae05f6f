"""What `check` sees in headers, and what it takes as the old version."""

import json
import sys
from pathlib import Path

import pytest

from tests.headers.test_command_line import run

HEADER = """
const int32 Base = 5;
inline int32 Calc(int32 N) { return N + 100; }
UCLASS() class UItem : public UDataAsset { GENERATED_BODY() };
UCLASS() class USword : public UItem { GENERATED_BODY() };
UCLASS() class UTop : public UFoo {
    UPROPERTY() int32 A;
    UPROPERTY() int32 Gold;
    UPROPERTY() int32 Silver;
    UPROPERTY() int32 Copper;
    UPROPERTY() TArray<int32> Rolls;
    UPROPERTY(SaveGame) int32 Kept;
    UPROPERTY() TSubclassOf<AActor> Kind;
    UPROPERTY() TArray<UTexture*> Icons;
    UPROPERTY() USword* Held;
    UTop() { Init(); Give(3); int32 Seed = Calc(7); Copper = Seed; if (Lucky()) { Rolls.Add(6); } bTicks = true; }
    void Init() { Gold = 50; }
    void Give(int32 N) { Silver = N * Base; }
    void Play() { Gold = 1000; }
};
UCLASS() class USub : public UTop { USub() { A = Calc(1); } };
"""
KEPT = "UPROPERTY(SaveGame) int32 Kept;"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Calc(1)", "Calc(2)", "unknown-change Sub.A"),
        ("N + 100", "N + 200", "unknown-change Sub.A Sub.Copper Top.Copper"),
        ("Calc(7)", "Calc(8)", "unknown-change Sub.Copper Top.Copper"),
        ("Gold = 50", "Gold = 60", "changed-default Sub.Gold Top.Gold"),
        ("Base = 5", "Base = 6", "unknown-change Sub.Silver Top.Silver"),
        ("Add(6)", "Add(5)", "unknown-change Sub.Rolls Top.Rolls"),
        (KEPT, f"\n#if WITH_EDITORONLY_DATA\n{KEPT}\n#endif\n", "removed-field Sub.Kept Top.Kept"),
        ("(SaveGame)", "()", "removed-field Sub.Kept Top.Kept"),
        ("UFoo", "UBar", "unknown-change Sub Top"),
        ("TSubclassOf<AActor>", "AActor*", "unknown-change Sub.Kind Top.Kind"),
        ("UTexture*", "USoundBase*", "unknown-change Sub.Icons Top.Icons"),
        ("USword* Held", "UTop* Held", "unknown-change Sub.Held Top.Held"),
        ("USword* Held", "UItem* Held", ""),
        ("UTexture*", "TObjectPtr<UTexture>", ""),
        ("TSubclassOf<AActor>", "UClass*", ""),
        ("Calc", "Reckon", ""),
        ("Give", "Grant", ""),
        ("Lucky", "Unlucky", "unknown-change Sub.Rolls Top.Rolls"),
        ("Gold = 1000", "Gold = 2000", ""),
        ("bTicks = true", "bTicks = false", ""),
    ],
)
def test_a_change(old, new, expected):
    Path("Old.h").write_text(HEADER)
    Path("New.h").write_text(HEADER.replace(old, new))
    findings = json.loads(run("check", "New.h", "--against", "Old.h", "--json").stdout)["findings"]
    paths = sorted(one["path"].removeprefix("/Script/Game.") for one in findings)
    assert " ".join([*{one["rule"] for one in findings}, *paths]) == expected


BONES = """
UCLASS() class UBones : public UObject { UFUNCTION() static const FName& Head(); };
inline const FName& UBones::Head() { static const FName Name{TEXTVIEW("Head")}; return Name; }
inline int32 Less(int32 A, int32 B) { return A - B; }
USTRUCT() struct FAim { UPROPERTY() FName Bone{UBones::Head()}; UPROPERTY() FGone Gap = Less(2, 1); };
"""


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ("Head(", "HeadName(", 0),
        ("Head", "Neck", 1),
        ("Less", "Minus", 0),
        ("A, int32 B", "B, int32 A", 1),
        ("FGone", "FLost", 1),
    ],
)
def test_a_helper_may_be_renamed_if_it_does_the_same(old, new, breaks):
    Path("Old.h").write_text(BONES)
    Path("New.h").write_text(BONES.replace(old, new))
    assert len(json.loads(run("check", "New.h", "--against", "Old.h", "--json").stdout)["findings"]) == breaks


def test_a_snapshot_from_before_the_engines_types_were_known():
    Path("A.h").write_text(
        """inline int32 Roll() { return 4; }
        USTRUCT() struct FA { UPROPERTY() FMargin Pad; UPROPERTY() int32 N = Roll();
        UPROPERTY() TSubclassOf<AActor> Kind = APawn::StaticClass(); };"""
    )
    fields = [
        {"name": "Pad", "type": "?", "default": "", "cpp": "FMargin"},
        {"name": "N", "type": "IntProperty", "default": 0, "cpp": "Roll() /* 91040e8b */"},
        {"name": "Kind", "type": "ObjectProperty", "default": "", "cpp": "APawn::StaticClass()"},
    ]
    classes = {"/Script/Game.A": {"kind": "struct", "fields": fields}}
    snapshot = {"format": "structops-schema", "version": 1, "classes": classes, "enums": {}}
    Path("structops-schema.json").write_text(json.dumps(snapshot))
    assert run("check", "A.h").output == "0 breaking changes\n"
    Path("A.h").write_text(
        Path("A.h").read_text().replace("4", "5").replace("APawn", "AActor").replace("Margin", "URL")
    )
    assert run("check", "A.h").output.endswith("3 breaking changes\n")


def test_a_folder_of_headers_wins_over_a_module_of_its_name():
    Path("Save").mkdir()
    Path("Save/Top.h").write_text(HEADER)
    Path("Save.py").write_text("raise RuntimeError")
    assert "reading the C++ headers in Save, and not Save.py" in run("check", "Save", "--record").stderr
    assert "/Script/Game.Top" in json.loads(Path("structops-schema.json").read_text())["classes"]


def test_the_old_version_may_be_a_module_of_the_same_name():
    source = "import structops as so\nclass Purse(so.Object):\n    gold: so.Int32 = {}\n"
    Path("old").mkdir()
    Path("old/purse_types.py").write_text(source.format(1))
    Path("purse_types.py").write_text(source.format(2))
    arguments = ("check", "purse_types.py", "--against", "old/purse_types.py")
    assert "[changed-default]" in run(*arguments).stdout
    assert run(*arguments, "--record").exit_code == 2
    assert Path("old/purse_types.py").read_text() == source.format(1)
