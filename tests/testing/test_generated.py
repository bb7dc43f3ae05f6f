"""The laws over every kind in the registry, and over whole schemas that are generated too."""

import enum
import io
import itertools
from typing import Annotated, Any
from uuid import UUID

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import structops as so
from structops import Trait, prop, testing
from structops.core.kind import KINDS
from structops.core.type_name import CONTAINERS
from structops.kinds.structs import NATIVES
from tests.kinds.test_outside_kind import GuidText
from tests.slow import slow

test_the_engines_declared_structs = testing.laws_for("structops.classes.engine_structs")
relaxed = settings(suppress_health_check=list(HealthCheck))


class Mode(so.Enum):
    Off, On = 0, 3


class Actor(so.Object):
    pass


TYPES = [name for name in KINDS if name not in (*CONTAINERS, "StructProperty", "EnumProperty")]
TYPES += [f"StructProperty({name})" for name in NATIVES]
OUTSIDE = Annotated[UUID, so.As(GuidText.tag)]
KEYS = [
    so.Int32,
    so.UInt8,
    so.Int64,
    so.Float,
    bool,
    str,
    so.Name,
    so.Guid,
    so.IntPoint,
    so.Vector,
    Mode,
    so.GameplayTag,
    OUTSIDE,
]
LEAVES = [
    *KEYS,
    so.Double,
    so.Text,
    so.Transform,
    so.SoftObjectPtr,
    so.DateTime,
    so.Color,
    Actor | None,
    so.Weak[Actor],
]
LEAVES += [enum.Enum("EPlain", "A B"), so.InstancedStruct, so.GameplayTagContainer]
serials = itertools.count()


def declare(annotations, members=None, base=so.Struct, **keywords):
    return type(f"Generated{next(serials)}", (base,), {"__annotations__": annotations, **(members or {})}, **keywords)


@pytest.mark.parametrize("type_text", TYPES)
@pytest.mark.parametrize("examples", [3, slow(10)])
def test_each_kind_alone_and_nested(type_text, examples):
    leaf = Annotated[Any, so.As(type_text)]
    inner = declare({"value": leaf})
    fields = {
        "one": leaf,
        "many": list[leaf],
        "by_key": dict[so.Name, leaf],
        "maybe": leaf | None,
        "inner": list[inner],
    }
    cls = declare(fields | {"fixed": list[leaf]}, {"fixed": prop(dim=2)})

    @settings(relaxed, max_examples=examples)
    @given(testing.instances(cls), testing.instances(leaf))
    def laws(nested, alone):
        testing.assert_roundtrip(nested)
        testing.assert_roundtrip(alone, type=leaf)

    laws()


def test_the_outside_kind_is_among_them():
    assert GuidText.tag in TYPES


def serialize_each_field(self, ar):
    for name, annotation in self.TYPES.items():
        setattr(self, name, so.serialize(ar, getattr(self, name), annotation))


@st.composite
def annotations(draw, depth):
    leaf = draw(schemas(depth - 1)) if depth and draw(st.integers(0, 2)) == 0 else draw(st.sampled_from(LEAVES))
    key = draw(st.sampled_from(KEYS))
    optional = leaf if leaf == so.Weak[Actor] else leaf | None
    return draw(st.sampled_from([leaf, leaf, list[leaf], set[key], dict[key, leaf], optional, bytes, list[key] | None]))


@st.composite
def schemas(draw, depth=2, base=so.Struct):
    """A class with random fields, flags, defaults and traits, and perhaps a parent."""
    traits = Trait.NONE
    if base is so.Struct:
        traits = draw(st.sampled_from([Trait.NONE] * 3 + [Trait.ATOMIC, Trait.IMMUTABLE, Trait.SERIALIZER]))
    if depth and traits is not Trait.SERIALIZER and draw(st.integers(0, 4)) == 0:
        base = draw(schemas(0, base))
    fields, members = {}, {}
    for _ in range(draw(st.integers(1, 4))):
        name, annotation = f"field{next(serials)}", draw(annotations(depth))
        options = draw(
            st.sampled_from([{}] * 5 + [{"transient": True}, {"deprecated": True}, {"name": f"a name, ({name})"}])
        )
        if traits is Trait.IMMUTABLE and not fields:  # A struct of no bytes cannot be counted in a list.
            options = {}
        if annotation in LEAVES and traits is not Trait.SERIALIZER and draw(st.integers(0, 4)) == 0:
            annotation, members[name] = list[annotation], prop(dim=3, **options)
        elif draw(st.booleans()):
            members[name] = prop(draw(testing.instances(annotation)), **options)
        else:
            members[name] = prop(**options)
        fields[name] = annotation
    if traits is Trait.SERIALIZER:
        members |= {"TYPES": fields, "serialize": serialize_each_field}
    return declare(fields, members, base, traits=traits, guid=draw(st.sampled_from([None, None, "A" * 32])))


@settings(relaxed, max_examples=60)
@given(st.data())
def test_generated_schemas_obey_the_laws(data):
    testing.assert_roundtrip(data.draw(testing.instances(data.draw(schemas()))))


@settings(relaxed, max_examples=80)
@given(st.data(), st.sampled_from(["4.27", "5.1", "5.4", "5.6"]))
def test_a_generated_save_is_the_same_with_its_class_and_without(data, engine):
    cls, first, second = data.draw(schemas(base=so.Object)), io.BytesIO(), io.BytesIO()
    try:
        so.save_game(data.draw(testing.instances(cls)), first, engine=engine)
    except so.EncodeError as error:
        if engine == "4.27" and "out of range" in error.cause:  # A double that a UE4 vector cannot hold.
            return
        raise
    so.save_game(so.load_game(cls, first.getvalue()), second)
    assert second.getvalue() == so.read_save(first.getvalue(), lazy=False).to_bytes() == first.getvalue()
