import copy
import enum
import pickle
from typing import Annotated, ClassVar

import pytest

import structops as so
from structops import Float, Int32, Name, PropFlag, Trait, prop


class Item(so.Struct, path="/Script/Rpg.ItemData"):
    id: Name = prop("Stick", name="Id", save_game=True, config=True)
    counts: list[Int32] = prop([1, 2], dim=2)
    weight: Float = 0.1
    kinds: ClassVar[int] = 3


class Weapon(Item):
    damage: Int32 = 5
    weight = 2.0


class Branch(so.Struct):
    leaves: "list[Leaf]" = []


class Leaf(so.Struct):
    branches: list[Branch] = []


def test_instances_start_from_their_own_copy_of_the_defaults():
    one, other = Item(), Item()
    one.counts[0] = 9
    assert repr(other) == "Item(id='Stick', counts=[1, 2], weight=0.1)"
    assert one != other == Item(weight=0.10000000149011612)
    assert Item(id="stick") != Item()


def test_a_change_to_the_cdo_reaches_later_instances_and_the_delta():
    class Tuning(so.Struct):
        speed: Int32 = 1

    before = Tuning()
    so.default_of(Tuning).speed = 2
    assert (Tuning().speed, so.export_text(before), so.export_text(Tuning())) == (2, "(speed=1)", "()")


def test_a_constructor_runs_once_for_each_instance():
    class Log(so.Struct):
        lines: list[str] = []

        def __post_init__(self):
            self.lines.append("made")

    assert Log().lines == so.default_of(Log).lines == so.from_bytes(Log, so.to_bytes(Log())).lines == ["made"]


def test_an_unknown_field_is_a_type_error():
    with pytest.raises(TypeError, match=r"Item has no field 'wieght' .did you mean .weight."):
        Item(wieght=1)


def test_reflection():
    info = so.reflect(Weapon)
    assert (info.path, info.parent, info.traits) == ("/Script/Game.Weapon", Item, Trait.NONE)
    assert [tuple(field) for field in info.fields] == [
        ("damage", "damage", "IntProperty", PropFlag.NONE, None),
        ("id", "Id", "NameProperty", PropFlag.SAVE_GAME | PropFlag.CONFIG, None),
        ("counts", "counts", "IntProperty", PropFlag.NONE, 2),
        ("weight", "weight", "FloatProperty", PropFlag.NONE, None),
    ]
    assert (Weapon().weight, Item().weight) == (2.0, 0.1)
    assert so.declared_types(__name__)[:2] == [Item, Weapon]
    assert {so.Vector, so.Transform} <= set(so.declared_types())
    vector = so.reflect(so.Vector)
    assert (vector.path, vector.traits, vector.fields[0].name) == ("/Script/CoreUObject.Vector", Trait.IMMUTABLE, "X")


def test_classes_may_name_each_other():
    tree = Branch(leaves=[Leaf(branches=[Branch()])])
    assert so.from_bytes(Branch, so.to_bytes(tree)) == tree


def test_a_name_that_never_comes_is_a_fault_on_first_use():
    class Dangling(so.Struct):
        other: "Nowhere" = prop()  # noqa: F821

    with pytest.raises(so.SchemaError, match=r'names "Nowhere", which is not defined'):
        Dangling()


def test_a_class_inside_a_function_can_use_its_neighbours():
    class Inner(so.Struct):
        n: Int32 = 1

    class Outer(so.Struct):
        inner: "Inner" = prop()

    assert Outer().inner == Inner()


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_pythons_own_copies_keep_what_was_loaded(duplicate):
    data = so.to_bytes(Weapon(damage=7))
    assert so.to_bytes(duplicate(so.from_bytes(Item, data))) == data


def test_every_fault_is_listed_at_once():
    traits = Trait.SERIALIZER | Trait.IDENTICAL | Trait.IDENTICAL_VIA_EQUALITY | Trait.ZERO_CONSTRUCTOR
    with pytest.raises(so.SchemaError) as caught:

        class Bad(so.Struct, traits=traits):
            a: Int32 = 1
            b: int = 0
            c: Float = "x"
            d: str = prop(name="A")

            def serialise(self, ar): ...
            def identical(self): ...
            def __eq__(self, other): ...
            def post_serialize(self, ar): ...

    assert str(caught.value).split("\n  - ") == [
        "Bad has 8 faults:",
        "identical must be callable as identical(self, other, port_flags)",
        'Trait.SERIALIZER needs the method serialize(self, ar) (a misspelling in "serialise"?)',
        "post_serialize is never called without Trait.POST_SERIALIZE",
        "Trait.IDENTICAL and Trait.IDENTICAL_VIA_EQUALITY exclude each other",
        "b: int is not a property type (say how wide: Int32, Int64, UInt8 and so on)",
        'c: FloatProperty needs a number, got the text "x"',
        'd: a has the name "A" too (case is ignored)',
        "a: Trait.ZERO_CONSTRUCTOR would ignore the non-zero default 1",
    ]


def declare(base=so.Struct, fields=None, members=None, **keywords):
    return type("T", (base,), {"__annotations__": fields or {}, **(members or {})}, **keywords)


HOOKED = {
    Trait.COPY: "__copy__",
    Trait.IDENTICAL: "identical",
    Trait.IDENTICAL_VIA_EQUALITY: "__eq__",
    Trait.EXPORT_TEXT_ITEM: "export_text_item",
    Trait.IMPORT_TEXT_ITEM: "import_text_item",
    Trait.ADD_STRUCT_REFERENCED_OBJECTS: "add_struct_referenced_objects",
    Trait.SERIALIZER: "serialize",
    Trait.STRUCTURED_SERIALIZER: "serialize",
    Trait.POST_SERIALIZE: "post_serialize",
    Trait.NET_SERIALIZER: "net_serialize",
    Trait.NET_DELTA_SERIALIZER: "net_delta_serialize",
    Trait.SERIALIZE_FROM_MISMATCHED_TAG: "serialize_from_mismatched_tag",
    Trait.STRUCTURED_SERIALIZE_FROM_MISMATCHED_TAG: "serialize_from_mismatched_tag",
}


@pytest.mark.parametrize(("trait", "hook"), HOOKED.items())
def test_a_flag_and_its_method_go_together(trait, hook):
    method = {hook: lambda self, *arguments: None}
    parent = declare(members=method, traits=trait)
    with pytest.raises(so.SchemaError, match=f"Trait.{trait.name} needs the method {hook}"):
        declare(traits=trait)
    with pytest.raises(so.SchemaError, match=f"{hook} is never called without .*Trait.{trait.name}"):
        declare(members=method)
    assert (so.reflect(declare(parent)).traits, so.reflect(declare(parent, traits=trait)).traits) == (Trait.NONE, trait)


class Actor(so.Object):
    pass


NET = {
    "members": {"net_serialize": lambda self, ar: None},
    "traits": Trait.NET_SERIALIZER | Trait.NET_SHARED_SERIALIZATION,
}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"fields": {"a": list[list[Int32]]}}, "no containers of containers"),
        ({"fields": {"a": list}}, "say what it holds"),
        ({"fields": {"a": dict[Item, Int32]}}, "needs frozen=True"),
        ({"fields": {"a": Actor}}, r"write Actor \| None"),
        ({"fields": {"a": so.Weak[Actor] | None}}, "can be empty already"),
        ({"fields": {"a": str | bool}}, "a union is not"),
        ({"fields": {"a": "T"}}, "cannot contain itself"),
        ({"fields": {"a": enum.Flag("F", "X Y")}}, "cannot be a Flag"),
        ({"fields": {"a": Annotated[str, so.As("StringProperty")]}}, 'did you mean "StrProperty"'),
        ({"fields": {"a": list[so.Opaque]}}, "could not be told apart"),
        ({"fields": {"none": str}}, "cannot be called"),
        ({"members": {"a": prop(1)}}, "needs an annotation"),
        ({"fields": {"a": Int32}, "members": {"a": 2**31}}, "out of range"),
        ({"fields": {"a": Int32}, "members": {"a": prop(dim=2)}}, "a static array is a list"),
        ({"fields": {"a": list[Int32]}, "members": {"a": prop([1], dim=2)}}, "cannot hold 1 values"),
        ({"fields": {"a": str}, "members": {"a": prop(transient=True, save_game=True)}}, "save_game has no effect"),
        ({"base": Item, "fields": {"weight": so.Double}}, "the parent declares this as FloatProperty"),
        ({"members": {"__init__": lambda self, size: None}}, "must work with no arguments"),
        ({"traits": Trait.NET_SHARED_SERIALIZATION}, "needs Trait.NET_SERIALIZER"),
        ({"fields": {"a": list[Actor]}, **NET}, "rules out references"),
        ({"base": so.Object, "traits": Trait.IMMUTABLE}, "only a struct can have"),
        ({"guid": "xyz"}, "32 hex digits"),
        ({"path": 5}, "path must be text"),
        ({"fields": {"a": str}, "members": {"a": prop(name=5)}}, "must be text"),
    ],
)
def test_a_bad_declaration_fails_at_class_creation(keywords, message):
    with pytest.raises(so.SchemaError, match=message):
        declare(**keywords)
