import math
import re
from typing import Annotated

import pytest

import structops as so
from structops import Double, Float, FormatArgument, Int32, Name, PortFlags, Text, prop
from tests.corpus import ROOT, needs_corpus
from tests.gvas import SOME_GUID


class Response(so.Enum):
    ECR_Ignore, ECR_Block = 0, 2


class Sample(so.Struct):
    X: Float = 0.0
    Name: str = ""
    Tints: list[Int32] = prop(dim=3)
    Inner: so.Transform = prop()


PATTERN = Text("{0}", "Base", namespace="ns", key="k")
FORMS = [
    (Int32, -5, "-5"),
    (Float, 1.5, "1.500000"),
    (Float, 3.4028234663852886e38, "340282346638528859811704183484516925440.000000"),
    (Double, -math.inf, "-inf"),
    (bool, True, "True"),
    (Response, Response.ECR_Block, "ECR_Block"),
    (Name, "None", '""'),
    (str, "a\"b'c\\\n", '"a\\"b\\\'c\\\\\\n"'),
    (Text, PATTERN, 'NSLOCTEXT("ns", "k", "{0}")'),
    (Text, Text("x", flags=2), 'INVTEXT("x")'),
    (Text, Text(history="StringTableEntry", table="/Game/T.T", key="k"), 'LOCTABLE("/Game/T.T", "k")'),
    (
        Text,
        Text(
            history="NamedFormat",
            format=PATTERN,
            arguments=[FormatArgument("Int", 5, "n"), FormatArgument("Text", PATTERN, "t")],
        ),
        'LOCGEN_FORMAT_NAMED(NSLOCTEXT("ns", "k", "{0}"), "n", 5, "t", NSLOCTEXT("ns", "k", "{0}"))',
    ),
    (so.ObjectPath, "/Game/A.A", '"/Game/A.A"'),
    (so.SoftObjectPath, "None", "None"),
    (list[Name], ["a", "b"], '("a","b")'),
    (list[Int32], [], ""),
    (set[Int32], set(), "()"),
    (dict[str, Response], {"Windows": Response.ECR_Ignore}, '(("Windows", ECR_Ignore))'),
    (Int32 | None, 3, "(3)"),
    (so.Vector, so.Vector(1, 0, 0), "(X=1.000000,Y=0.000000,Z=0.000000)"),
    (so.Color, so.Color(1, 2, 3, 4), "(B=3,G=2,R=1,A=4)"),
    (so.Guid, so.Guid(SOME_GUID), SOME_GUID),
    (so.DateTime, so.DateTime(638_720_294_180_000_000), "2025.01.09-14.23.38"),
    (so.Timespan, so.Timespan(-937_845_000_000), "-1.02:03:04.500000000"),
    (so.Key, so.Key(name="SpaceBar"), "SpaceBar"),
    (so.GameplayTag, so.GameplayTag(name="A.B"), '(TagName="A.B")'),
    (so.GameplayTagContainer, ["A"], '(GameplayTags=((TagName="A")))'),
    (so.Delegate, so.Delegate("/Game/M.M:Door", "Open"), "/Game/M.M:Door.Open"),
    (so.FieldPath, so.FieldPath(["Health"], "/Script/G.Set"), "/Script/G.Set:Health"),
    (
        so.InstancedStruct,
        so.InstancedStruct("/Script/CoreUObject.IntPoint", so.IntPoint(1, 2)),
        "/Script/CoreUObject.IntPoint(X=1,Y=2)",
    ),
]


@pytest.mark.parametrize(("annotation", "value", "text"), FORMS, ids=[text for _, _, text in FORMS])
def test_each_kinds_form(annotation, value, text):
    assert so.export_text(value, type=annotation, port_flags=PortFlags.DELIMITED) == text
    assert so.import_text(annotation, text, port_flags=PortFlags.DELIMITED) == value


@pytest.mark.parametrize(
    ("annotation", "text", "value"),
    [
        (Int32, "0x1F", 31),
        (Float, "1.f", 1.0),
        (bool, "no", False),
        (Response, '"Response::ECR_Block"', Response.ECR_Block),
        (so.ObjectPath, "Class'\"/Script/Engine.Actor\"'", "/Script/Engine.Actor"),
        (so.ObjectPath, "BlueprintGeneratedClass'/Game/A.A_C'", "/Game/A.A_C"),
        (so.ObjectPath, "\"/Script/Engine.X'/Game/A.A:Sub.Inner'\"", "/Game/A.A:Sub.Inner"),
        (so.Guid, "(A=1,B=-1,C=0,D=2)", so.Guid("00000001FFFFFFFF0000000000000002")),
        (str, 'bare, with "quotes"', 'bare, with "quotes"'),
        (Sample, " ( name = bare , x=2 , ) ", Sample(X=2, Name="bare")),
    ],
)
def test_other_spellings_import(annotation, text, value):
    assert so.import_text(annotation, text) == value


def test_a_struct_gives_what_differs_from_its_default():
    value = Sample(X=1, Name="a", Tints=[0, 0, 5])
    value.Inner.scale.z = 2
    text = '(X=1.000000,Name="a",Tints[2]=5,Inner=(Scale3D=(X=1.000000,Y=1.000000,Z=2.000000)))'
    assert (so.export_text(value), so.export_text(Sample())) == (text, "()")
    assert so.import_text(Sample, text) == value
    assert so.export_text(Sample(), delta=False).startswith(
        '(X=0.000000,Name="",Tints[0]=0,Tints[1]=0,Tints[2]=0,Inner=(Rot'
    )


def test_exact_mode_keeps_what_six_decimals_lose():
    value = Sample(X=1e-9)
    assert (so.export_text(value), so.export_text(value, exact=True)) == ("(X=0.000000)", "(X=1e-09)")
    assert so.export_text(Sample(X=0.1), exact=True) == "(X=0.100000)"
    assert so.export_text(so.DateTime(5), exact=True) == "(Ticks=5)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(X=abc)", r'Sample\.X: expected a number, at character 4: "abc\)"'),
        ("(Nmae=1)", 'Sample.Nmae: Sample has no such field .did you mean "Name"'),
        ("(Tints[3]=1)", "there is no slot 3"),
        ("(Tints[0]=99999999999)", "out of range"),
        ('(Name="open', "expected a closing quote"),
        ("(X=1", 'expected "," or'),
        ("()x", "expected the end"),
    ],
)
def test_bad_text_is_refused_with_its_place(text, message):
    with pytest.raises(so.DecodeError, match=message):
        so.import_text(Sample, text)


def test_endless_nesting_is_refused():
    with pytest.raises(so.DecodeError, match="nested too deeply"):
        so.import_text(Text, "LOCGEN_TOUPPER(" * 5000)


@needs_corpus
def test_lines_that_the_engine_wrote_export_as_they_were():
    class ActionMapping(so.Struct):
        ActionName: Name = prop()
        bShift: bool = False
        bCtrl: bool = False
        bAlt: bool = False
        bCmd: bool = False
        Key: so.Key = prop()

    class AxisProperties(so.Struct):
        DeadZone: Float = 0.2
        Sensitivity: Float = 1.0
        Exponent: Float = 1.0
        bInvert: bool = False

    class AxisConfig(so.Struct):
        AxisKeyName: Annotated[str, so.As("NameProperty")] = prop()
        Properties: AxisProperties = prop(name="AxisProperties")

    text = "".join(path.read_text(encoding="utf-8", errors="ignore") for path in (ROOT.parent / "text").rglob("*.ini"))
    for cls, pattern in (
        (ActionMapping, r"ActionMappings=(\(.*bCmd=\w+,Key=.*)"),
        (AxisConfig, r"AxisConfig=(\(.*Exponent=[\d.]+,bInvert.*)"),
    ):
        lines = re.findall(rf"^\+{pattern}", text, re.MULTILINE)
        assert len(lines) > 10
        assert [so.export_text(so.import_text(cls, line), delta=False) for line in lines] == lines
