"""The laws catch the mistakes that users make, with the field's path and the smallest example."""

import pytest
from hypothesis import strategies as st

import structops as so
from structops import Float, Int32, Name, Trait, prop, testing
from tests.slow import slow


class WrongOrder(so.Struct, traits=Trait.SERIALIZER):
    low: Int32 = 0
    high: Int32 = 0

    def serialize(self, ar):
        if ar.loading:
            self.high, self.low = ar.i32(), ar.i32()
        else:
            ar.i32(self.low), ar.i32(self.high)


class WrongOrderThatCannotBeRead(so.Struct, traits=Trait.SERIALIZER):
    count: Int32 = 0
    label: str = ""

    def serialize(self, ar):
        if ar.loading:
            self.label, self.count = ar.string(), ar.i32()
        else:
            ar.i32(self.count), ar.string(self.label)


class ForgottenAssignment(so.Struct, traits=Trait.SERIALIZER):
    kept: Int32 = 0
    lost: Int32 = 0

    def serialize(self, ar):
        self.kept = ar.i32(self.kept)
        ar.i32(self.lost)


class BlindEquality(so.Struct, traits=Trait.IDENTICAL_VIA_EQUALITY):
    id: Int32 = 0
    level: Int32 = 0

    def __eq__(self, other):
        return self.id == other.id


class ShallowCopy(so.Struct, traits=Trait.COPY):
    id: Int32 = 0
    tags: list[Name] = []

    def __copy__(self):
        return ShallowCopy(id=self.id, tags=self.tags)


class PartialCopy(so.Struct, traits=Trait.COPY):
    id: Int32 = 0

    def __copy__(self):
        return PartialCopy()


class UnreadableExport(so.Struct, traits=Trait.EXPORT_TEXT_ITEM | Trait.IMPORT_TEXT_ITEM):
    x: Int32 = 0
    y: Int32 = 0

    def export_text_item(self):
        return f"{self.x}:{self.y}"

    def import_text_item(self, cursor):
        self.x = cursor.integer()
        cursor.expect(":")
        self.y = int(cursor.match(r"\d*")[0])  # Forgets the sign.


class NarrowSerializer(so.Struct, traits=Trait.SERIALIZER):
    level: Int32 = 0

    def serialize(self, ar):
        self.level = ar.u8(self.level)


@pytest.mark.parametrize(
    ("cls", "law", "field", "smallest"),
    [
        (WrongOrder, "tagged binary", ".low", ["low=0, high=1", "low=1, high=0"]),
        (WrongOrderThatCannotBeRead, "tagged binary", ".count", ["count=0, label='0'", "count=1, label=''"]),
        (ForgottenAssignment, "tagged binary", ".lost", ["kept=0, lost=1"]),
        (BlindEquality, "identical", ".level", ["id=0, level=1"]),
        (ShallowCopy, "copy", ".tags", ["id=0, tags=[]"]),
        (PartialCopy, "copy", ".id", ["id=1"]),
        (UnreadableExport, "text", ".y", ["x=0, y=-1"]),
        (NarrowSerializer, "tagged binary", "", ["level=-1", "level=256"]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
@pytest.mark.parametrize("nested", [slow(False), True])
def test_a_mistake_is_caught(cls, law, field, smallest, nested):
    class Owner(so.Object):
        unrelated: Float = 0.0
        items: dict[Name, cls] = {}

    with pytest.raises(testing.LawBroken) as caught:
        testing.check_laws(Owner if nested else cls)
    assert caught.value.law.startswith(law)
    assert caught.value.path == ('Owner.items["None"]' if nested else cls.__name__) + field
    example = " ".join("".join(caught.value.__notes__).split())
    assert any(f"{cls.__name__}({values})" in example for values in smallest), example


def test_a_struct_with_invariants_gets_a_strategy_of_its_own():
    class Small(NarrowSerializer, traits=Trait.SERIALIZER):
        pass

    class Owner(so.Struct):
        items: list[Small] = []

    testing.register_strategy(Small, level=st.integers(0, 255))
    testing.check_laws(Owner)
    with pytest.raises(so.SchemaError, match='did you mean "level"'):
        testing.instances(Small, lvel=st.none())


def test_state_that_only_the_struct_can_see_is_checked_through_its_own_comparison():
    class Hidden(so.Struct, traits=Trait.SERIALIZER | Trait.IDENTICAL):
        seed: int = so.unreflected(0)

        def serialize(self, ar):
            ar.i32(self.seed)

        def identical(self, other):
            return self.seed == other.seed

    with pytest.raises(testing.LawBroken, match=r"Hidden\.seed: 5 came back as 0"):
        testing.assert_roundtrip(Hidden(seed=5))


def test_correct_hooks_pass():
    class Careful(so.Struct, traits=Trait.SERIALIZER | Trait.IDENTICAL_VIA_EQUALITY | Trait.COPY):
        speed: Float = 1.0
        tags: list[str] = []
        cache: Int32 = prop(transient=True)

        def serialize(self, ar):
            self.speed = ar.f32(self.speed)
            self.tags = ar.array(self.tags, ar.string, "")

        def __eq__(self, other):
            return (self.speed, self.tags) == (other.speed, other.tags)

        def __copy__(self):
            return Careful(speed=self.speed, tags=list(self.tags), cache=self.cache)

    class Owner(so.Struct):
        one: Careful = prop()
        many: list[Careful] = []

    testing.check_laws(Owner)


LINE = so.CustomVersion("3" * 32, latest=1)


def unrecorded_version(self, ar):
    if ar.saving or ar.custom_version(LINE) >= 1:
        self.items = ar.array(self.items, ar.i32, 0)


def appends(self, ar):
    items = ar.array(self.items, ar.i32, 0)
    self.items = self.items + items if ar.loading else items


def reads_to_the_end(self, ar):
    self.items = [ar.i32() for _ in range(ar.remaining // 4)] if ar.loading else [ar.i32(item) for item in self.items]


def saves_what_no_comparison_sees(self, ar):
    self.items, self.hidden = ar.array(self.items, ar.i32, 0), ar.i32(self.hidden)


@pytest.mark.parametrize("hook", [unrecorded_version, appends, reads_to_the_end, saves_what_no_comparison_sees])
def test_a_serializer_that_works_only_on_its_own_is_caught(hook):
    class Subtle(so.Struct, traits=Trait.SERIALIZER):
        items: list[Int32] = []
        hidden: int = so.unreflected(0)
        serialize = hook

    with pytest.raises(testing.LawBroken):
        testing.assert_roundtrip(Subtle(items=[1], hidden=2))


def test_an_older_engines_floats_are_no_false_alarm():
    testing.assert_roundtrip(so.Transform(translation=so.Vector(0.1, 0, 0)), engines=["4.27"])
