"""A class with a field of nearly every kind, for the parsers that need a declaration."""

import enum

import structops as so
from structops import Float, Int32, Name, prop


class Mood(enum.Enum):
    Calm = 0
    Wild = 1


class Part(so.Struct, path="/Script/Fuzz.FuzzPart"):
    id: Name = ""
    count: Int32 = 1
    parts: "list[Part]" = []


class Everything(so.Struct, path="/Script/Fuzz.FuzzEverything"):
    flag: bool = False
    small: so.UInt8 = 0
    big: so.Int64 = 0
    real: Float = 0.0
    words: str = ""
    title: so.Text = prop()
    mood: Mood = Mood.Calm
    blob: bytes = b""
    slots: list[Int32] = prop([0, 0, 0], dim=3)
    maybe: Int32 | None = None
    seen: set[Name] = prop()
    by_id: dict[so.Guid, Part] = prop()
    where: so.Transform = prop()
    colour: so.Color = prop()
    when: so.DateTime = prop()
    lasts: so.Timespan = prop()
    mesh: so.SoftObjectPath = prop()
    tags: so.GameplayTagContainer = prop()
    extra: so.InstancedStruct = prop()


class Holder(so.Object, path="/Script/Fuzz.FuzzHolder", config="Game"):
    all: Everything = prop(config=True)
    parts: list[Part] = prop(config=True)
    slots: list[Int32] = prop([0, 0], dim=2, config=True)
    title: so.Text = prop(config=True)
    other: "Holder | None" = None


def everything():
    part = Part(id="Axe", count=2, parts=[Part(id="Haft")])
    return Everything(
        flag=True,
        small=200,
        big=-(2**40),
        real=1.5,
        words='Å "b"\n',
        title=so.import_text(so.Text, 'LOCGEN_FORMAT_NAMED(NSLOCTEXT("N", "K", "{a}"), "a", INVTEXT("x"), "b", 2)'),
        mood=Mood.Wild,
        blob=b"\1\2",
        slots=[0, 5, 6],
        maybe=3,
        seen={"Cave"},
        by_id={so.Guid("0123456789ABCDEF0011223344556677"): part},
        colour=so.Color(1, 2, 3, 4),
        when=so.DateTime(638_720_294_180_000_000),
        lasts=so.Timespan(937_845_000_000),
        mesh="/Game/Box.Box",
        tags=["A.B"],
        extra=so.InstancedStruct("/Script/Fuzz.FuzzPart", Part(count=9)),
    )


def holder():
    made = so.new_object(Holder)
    made.all, made.parts, made.slots = everything(), [Part(id="One"), Part(count=3)], [4, 5]
    made.other = so.new_object(Holder, "Inner", outer=made)
    return made
