"""Declared types and values in the rest of Python: attributes, plain data, pickles and printing."""

import io
import json
import pickle
import warnings

import jsonschema
import pytest
from hypothesis import given, settings
from IPython.lib.pretty import pretty
from rich.pretty import pretty_repr

import structops as so
from structops import Float, Int32, Int64, Name, Trait, prop, testing
from tests.gvas import UE427, fstr, i32


class Mood(so.Enum):
    Calm = 0
    Angry = 1


class Packed(so.Struct, traits=Trait.SERIALIZER):
    level: Int32 = 0

    def serialize(self, ar):
        self.level = ar.i32(self.level)


class Slot(so.Struct, frozen=True):
    at: Int32 = 0


class Item(so.Struct):
    id: Name = "None"
    parts: "list[Item]"


class Inventory(so.Struct):
    currency: Int64 = prop(name="Coins", was="Money")
    weight: Float = 0.5
    items: list[Item]
    by_name: dict[Name, Int32]
    by_slot: dict[Slot, Item]
    seen: set[Int32]
    mood: Mood
    at: so.Vector
    id: so.Guid
    blob: bytes
    limit: Int32 | None
    scores: list[Int32] = prop(dim=2)
    packed: Packed
    title: so.Text
    when: so.DateTime
    is_open: bool


class Owner(so.Object):
    inventory: Inventory
    friend: "Owner | None"


@pytest.mark.parametrize("name", ["curency", "Currency", "currnecy", "Coins", "money"])
def test_an_attribute_close_to_a_field_gets_a_warning(name):
    inventory = Inventory()
    with pytest.warns(UserWarning, match=f"no field '{name}'.*did you mean 'currency'") as caught:
        setattr(inventory, name, 5)
    assert (caught[0].filename, getattr(inventory, name)) == (__file__, 5)


def test_other_attributes_get_none():
    inventory = Inventory()
    with warnings.catch_warnings(action="error"):
        inventory.cache = inventory._currency = inventory.currency = 5
        del inventory.currency
        inventory.currency = 6
    assert (inventory.cache, inventory.currency) == (5, 6)


def test_a_strict_class_and_its_subclasses_refuse_any_undeclared_attribute():
    class Strict(so.Struct, strict=True):
        count: Int32
        cache: object = so.unreflected(None)

    class Child(Strict):
        pass

    child = so.from_bytes(Child, so.to_bytes(Child(count=2)))
    child.count, child.cache = 3, "mine"
    with pytest.raises(AttributeError, match="Child has no field 'note'"):
        child.note = 1
    assert vars(child) == {"count": 3, "cache": "mine"}


def test_replace_gives_a_copy_with_other_values():
    inventory = Inventory(items=[Item(id="Sword")])
    changed = inventory.__replace__(currency=7)
    changed.items.clear()
    assert (changed.currency, inventory.currency, len(inventory.items)) == (7, 0, 1)
    assert Slot().__replace__(at=2) == Slot(at=2)
    with pytest.raises(TypeError, match="did you mean"):
        inventory.__replace__(curency=1)


def test_to_dict_gives_plain_data():
    data = so.to_dict(Inventory(currency=2**60, by_slot={Slot(at=1): Item(id="A")}, packed=Packed(level=3), blob=b"\1"))
    assert (data["Coins"], data["weight"], data["mood"], data["blob"]) == (2**60, 0.5, "Mood::Calm", "01")
    assert data["by_slot"] == [{"key": {"at": 1}, "value": {"id": "A", "parts": []}}]
    assert (data["packed"], data["at"]) == ({"level": 3}, {"X": 0.0, "Y": 0.0, "Z": 0.0})


@settings(max_examples=25)
@given(testing.instances(Inventory))
def test_plain_data_fits_the_schema_and_comes_back(inventory):
    data = json.loads(json.dumps(so.to_dict(inventory), allow_nan=False))
    jsonschema.Draft202012Validator(so.json_schema(Inventory)).validate(data)
    assert so.to_bytes(so.from_dict(Inventory, data)) == so.to_bytes(inventory)


@pytest.mark.parametrize(
    "wrong",
    [{"Coins": "many"}, {"Coins": 2**63}, {"mood": "Sad"}, {"items": [{"idd": ""}]}, {"scores": [1]}],
)
def test_the_schema_and_from_dict_refuse_the_same(wrong):
    jsonschema.Draft202012Validator.check_schema(schema := so.json_schema(Inventory))
    assert not jsonschema.Draft202012Validator(schema).is_valid(wrong)
    with pytest.raises(so.Error, match=f"Inventory.{next(iter(wrong))}"):
        so.from_dict(Inventory, wrong)


def test_from_dict_takes_python_names_and_what_to_json_gives():
    inventory = Inventory(currency=4, seen={1}, packed=Packed(level=2))
    assert so.from_dict(Inventory, {"currency": 4, "seen": {1}, "packed": {"level": 2}}) == inventory
    assert so.from_dict(Inventory, json.loads(so.to_json(inventory))) == inventory
    with pytest.raises(TypeError, match="use from_dict"):
        so.from_json(Inventory, {"currency": 4})


@pytest.mark.parametrize("path", ["corpora/hero.sav", "corpora/wrapped.sav"])
def test_a_save_comes_back_from_its_dict_with_the_same_bytes(path):
    save = so.read_save(path)
    assert so.from_dict(save, json.loads(json.dumps(so.to_dict(save)))).to_bytes() == save.to_bytes()


def test_a_changed_dict_changes_only_those_values():
    def build(gold, *more):
        return UE427.save(
            UE427.prop("Name", "NameProperty", fstr("Ann")), UE427.prop("Gold", "UInt32Property", i32(gold)), *more
        )

    save = so.read_save(build(1, UE427.prop("Old", "IntProperty", i32(0))))
    changed = so.from_dict(save, {"Name": "Ann", "Gold": 2, "New": 3})
    assert changed.to_bytes() == build(2, UE427.prop("New", "IntProperty", i32(3)))
    assert save["Gold"] == 1
    with pytest.raises(so.Error, match="Gold"):
        so.from_dict(save, {"Gold": -1})


def test_a_package_comes_back_from_its_dict():
    package = so.read_package("corpora/Content/DT_Items.uasset")
    data = so.to_dict(package)
    assert so.from_dict(package, data).to_files() == package.to_files()


def test_diff_takes_declared_values():
    old = Owner(inventory=Inventory(items=[Item(id="A")], by_name={"x": 1}))
    new = so.copy(old)
    assert not so.diff(old, new)
    new.inventory.currency, new.inventory.by_name["x"], new.friend = 5, 2, old
    new.inventory.items.append(Item(id="B"))
    new.inventory.packed.level = 1
    assert [(one.op, one.path, one.new) for one in so.diff(old, new)] == [
        ("change", "inventory.Coins", 5),
        ("add", "inventory.items[1]", Item(id="B")),
        ("change", 'inventory.by_name["x"]', 2),
        ("change", "inventory.packed.level", 1),
        ("change", "friend", old),
    ]


def test_each_value_of_a_save_can_be_pickled_and_put_back():
    inventory = Inventory(by_slot={Slot(at=1): Item(id="A")}, seen={3, 1}, items=[Item(id="B")], currency=1)
    so.save_game(Owner(inventory=inventory), file := io.BytesIO(), engine="4.27")
    save = so.read_save(file.getvalue())
    for name, value in list(save["inventory"].items()):
        save["inventory"][name] = pickle.loads(pickle.dumps(value))
    bag = pickle.loads(pickle.dumps(save["inventory"]))
    assert bag.type_of("Coins") == "Int64Property"
    assert pickle.loads(pickle.dumps(dict(bag["by_slot"]))) == dict(bag["by_slot"])
    save["inventory"] = bag
    assert save.to_bytes() == file.getvalue()


def test_a_package_and_its_values_can_be_pickled():
    package = so.read_package("corpora/Content/DT_Items.uasset")
    rows = package.export().rows
    assert pickle.loads(pickle.dumps(package)).to_files() == package.to_files()
    assert pickle.loads(pickle.dumps(rows)) == rows


def test_a_pickled_save_does_not_overwrite_a_file_that_has_changed(tmp_path):
    so.save_game(Owner(), path := tmp_path / "a.sav")
    save = pickle.loads(pickle.dumps(so.read_save(path)))
    path.write_bytes(b"newer")
    with pytest.raises(so.Error, match="has changed"):
        save.write(path)


@pytest.mark.parametrize("show", [pretty, pretty_repr])
def test_large_values_print_short(show):
    inventory = Inventory(items=[Item(id="x" * 5000, parts=[Item()] * 500)] * 5000, blob=bytes(10000))
    bag = so.Bag({"Numbers": list(range(5000)), "Names": {str(number): 1 for number in range(5000)}})
    assert "currency=0" in show(inventory)
    assert "more" in show(inventory)
    assert show(bag).startswith("Bag(")
    assert show(bag).count("... 4,980 more") == 2
    assert max(len(show(inventory)), len(show(bag))) < 8000
    assert show(Slot(at=3)) == "Slot(at=3)"
    assert "'Gold'" in show(so.read_save("corpora/hero.sav"))
