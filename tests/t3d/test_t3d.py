import shlex

import pytest

import structops as so
from structops import config, prop
from tests.verbs import T3D, changes, get, run


class Bulb(so.Object, path="/Script/Game.Bulb"):
    watts: so.Float = prop(40.0, name="Watts")
    lit: bool = prop(False, name="bLit", transient=True)


class Lamp(so.Object, path="/Script/Game.Lamp"):
    light: Bulb | None = prop(None, name="Light")
    location: so.Vector = prop(name="Location")
    tags: list[so.Name] = prop(name="Tags")
    next: "Lamp | None" = prop(None, name="Next")
    watched: "dict[str, so.Weak[Lamp]]" = prop(name="Watched")
    hours: list[so.Int32] = prop([18, 6], name="Hours", dim=2)
    label: str = prop("", name="Label")


class Lantern(Lamp, path="/Script/Game.Lantern"):
    tags: list[so.Name] = ["Small", "Brass"]

    def __post_init__(self):
        self.light = so.new_object(Bulb, "Wick", outer=self)
        self.light.watts = 5.0


def test_values():
    assert get(T3D, "lamp.bulb.watts") == 60
    assert get(T3D, "Lamp.Bulb.$Class") == "/Script/Game.Bulb"
    assert get(T3D, "[0].Tags") == ["Street", "Iron"]
    assert get(T3D, "Knot_0.Pin[0].PinType.PinCategory") == "exec"
    assert get(T3D, "Knot_0.Pin[0].LinkedTo") == ["Knot_1 0178A8A44724E7C3AD6462BFA590746B"]


def test_level_text_and_names_that_clash():
    data = b"""Begin Map
 Begin Level
  begin actor Class=Brush Name=Wall Archetype=Brush'/Script/Engine.Default__Brush'
   Begin Object Class=Scene Name="Root"
   End Object
   Begin Polygon Link=0
    Vertex   -00128.000000,+00128.000000,+00128.000000
   End Polygon
   Root=Scene'"Root"'
   "My Value"(3) = 7
  End Actor
 End Level
End Map"""
    assert get(data, 'Map.Level.Wall["Root#2"].$Class') == "Scene"
    assert get(data, 'Map.Level.Wall["My Value"][3]') == 7
    assert run("verify -", data).stdout == "stdin: identical; opaque: 0 bytes\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["Lamp.Bulb.Watts=7.5"], ["<      Watts=60.000000", ">      Watts=7.500000"]),
        (["--add", "Lamp.Bulb.Colour=Red"], ['>      Colour="Red"']),
        (["--add", "Lamp.Tags[1]=Old"], ['<   Tags(1)="Iron"', '>   Tags(1)="Old"', '>   Tags(2)="Iron"']),
        (["--remove", "Lamp.Tags[0]"], ['<   Tags(0)="Street"', '<   Tags(1)="Iron"', '>   Tags(0)="Iron"']),
        (["--add", "Knot_0.Sizes=[1,2]"], [">   Sizes(0)=1", ">   Sizes(1)=2"]),
        (["--add", 'Knot_0.Pin[-1]={"PinName": "Out"}'], ['>   CustomProperties Pin (PinName="Out",)']),
        (
            ["--add", 'Knot_0.Sub={"A": 1, "$Class": "Thing"}'],
            ['>   Begin Object Class=Thing Name="Sub"', ">      A=1", ">   End Object"],
        ),
    ],
)
def test_an_edit_changes_only_its_own_lines(arguments, expected):
    assert changes(T3D, run(f"set - {shlex.join(arguments)}", T3D).stdout_bytes) == expected


def test_a_subobject_is_edited_in_both_its_blocks():
    assert run("set - Lamp.Bulb.$Name=Led", T3D).stdout_bytes == T3D.replace(b'Name="Bulb"', b'Name="Led"')
    lines = T3D.splitlines(keepends=True)
    assert run("set - --remove Lamp.Bulb", T3D).stdout_bytes == b"".join(lines[:1] + lines[6:])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Begin Object Name=A\n  Begin Object Name=B\n", 'line 2, column 3: this has no "End Object"'),
        ("Begin Object Name=A\nEnd Actor\n", 'line 2, column 1: expected "End Object" for line 1'),
        ("Begin Object Name=A\n  Size 5\nEnd Object\n", 'line 2, column 7: expected "="'),
        ("Begin Object Name=A\n" * 5000, "line 65, column 1: the blocks are nested too deeply"),
    ],
    ids=range(4),
)
def test_malformed_text(text, message):
    assert message in run("verify -", text, 1).output


def test_copy_gives_the_stored_text():
    lamp = so.new_object(Lamp, "Lamp", outer=so.new_object(so.Package, "/Game/Town"))
    lamp.light = so.new_object(Bulb, "Bulb", outer=lamp)
    lamp.light.watts, lamp.light.lit, lamp.location, lamp.tags = 60.0, True, so.Vector(1, 2, 0), ["Street", "Iron"]
    assert config.copy_objects(lamp, lamp.light).splitlines() == T3D.decode().splitlines()[:11]


def test_references_among_the_pasted_lead_to_the_new_ones():
    town = so.new_object(so.Package, "/Game/Town")
    one, two, other = (so.new_object(Lamp, name, outer=town) for name in ("One", "Two", "Other"))
    one.light = two.light = so.new_object(Bulb, "Bulb", outer=one)
    one.next, two.next, two.watched = two, other, {"a": so.Weak(one)}
    one.hours[1], one.label, one.location = 7, 'a "b"\nEnd Object', so.Vector(1e-9, 0, 0)
    first, second = config.paste_objects(config.copy_objects(one, two), outer=town)
    assert so.identity_of(first.light).path == "/Game/Town.One_0:Bulb"
    assert (first.next, second.next, second.light, second.watched["a"].get()) == (second, other, first.light, first)
    assert (first.hours, first.label, first.location) == ([18, 7], one.label, one.location)


def test_default_subobjects_archetypes_and_shorter_arrays():
    model = so.new_object(Lantern, "Model")
    model.label = "From the archetype"
    lantern = so.new_object(Lantern, "Lantern", archetype=model)
    lantern.tags, lantern.light.watts = ["Big"], 40.0
    text = config.copy_objects(lantern)
    [pasted] = config.paste_objects(text)
    assert "Label" not in text
    assert (pasted.tags, pasted.light.watts, pasted.label) == (["Big"], 40.0, "From the archetype")
    assert (so.identity_of(pasted.light).name, so.identity_of(pasted.light).outer) == ("Wick", pasted)


def test_pasting_older_text():
    text = """Begin Object Class=lantern Name="A"
   Begin Object Class=/Script/Game.Bulb Name="B"
   End Object
   light = Bulb'"B"'
   Next=Lamp'C'
End Object
Begin Object Class=/Script/Game.Lamp Name="C"
   Light=Bulb'A.B'
End Object"""
    first, second = config.paste_objects(text)
    assert (so.identity_of(first.light).name, first.next, second.light) == ("B", second, first.light)


def test_what_is_not_declared_is_refused_unless_lenient():
    with pytest.raises(so.DecodeError, match=r'line 12, column 1: no class "/Script/BlueprintGraph\.K2Node_Knot"'):
        config.paste_objects(T3D.decode())
    assert so.find_object("/Engine/Transient.Lamp") is None
    text = T3D.decode().replace("Watts=", "Volts=")
    with pytest.raises(so.DecodeError, match='line 5, column 7: Bulb has no property "Volts"'):
        config.paste_objects(text[: text.rindex("Begin")])
    [lamp] = config.paste_objects(text, lenient=True)
    assert (lamp.light.watts, lamp.tags) == (40.0, ["Street", "Iron"])


class Note(so.Struct):
    Text: str = ""
    About: Lamp | None = None
    Cache: so.Int32 = prop(0, specifiers=["TextExportTransient"])
    Channel: so.Opaque


class Sign(Lamp, path="/Script/Game.Sign"):
    Id: so.Int32 = prop(0, specifiers=["DuplicateTransient"])
    Notes: list[Note] = prop()


def test_only_references_are_relinked_and_some_fields_are_not_copied():
    sign, text = so.new_object(Sign, "Sign"), "/Script/Game.Sign'Sign'"
    sign.Id, sign.label, sign.Notes = 5, text, [Note(Text=text, About=sign, Cache=6, Channel=so.Opaque(b"\1"))]
    [pasted] = config.paste_objects(config.copy_objects(sign))
    assert (pasted.Id, pasted.label, pasted.Notes) == (
        0,
        text,
        [Note(Text=text, About=pasted, Channel=so.Opaque(b"\1"))],
    )


def test_the_engine_s_text_for_an_opaque_field_is_passed_over():
    with pytest.warns(UserWarning, match="line 2, column 1: Channel is passed over"):
        [sign] = config.paste_objects('Begin Object Class=Sign\nNotes(0)=(Channel=ECC_Pawn,Text="a")\nEnd Object')
    assert sign.Notes == [Note(Text="a")]
