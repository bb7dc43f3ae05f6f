"""Unversioned properties, and the mappings that they need."""

import brotli
import pytest
import zstandard

import structops as so
from structops import Float, Int32, Name
from tests.corpus import ASSETS, needs_corpus, real_usmap
from tests.gvas import counted, fstr, i32
from tests.packages.samples import ITEMS, items, mappings
from tests.packages.test_editing import opened
from tests.uasset import NO_GUID, Package, fragment

COOKED = {"cooked": True, "tagged": False}


@pytest.mark.parametrize("version", range(5))
@pytest.mark.parametrize(("method", "pack_with"), [(0, bytes), (2, brotli.compress), (3, zstandard.compress)])
def test_every_form_of_usmap(version, method, pack_with):
    usmap = mappings(version=version, method=method, pack_with=pack_with)
    rows = opened(items("5.6", **COOKED), "5.6", usmap=usmap).export().rows
    assert dict(rows["Sword"]) == {"Title": "Long sword", "Price": 150, "Weight": 3.5, "Rarity": "ERarity::Rare"}
    with pytest.raises(so.DecodeError, match="at byte"):
        so.read_usmap(usmap[:-9] + b"\xff" * 9)


def test_a_value_that_becomes_zero_moves_into_the_mask_and_back():
    package = opened(items("5.6", **COOKED), "5.6", usmap=mappings())
    package.export().rows["Sword"]["Rarity"], package.export().rows["Potion"]["Rarity"] = "Common", "Epic"
    assert package.to_files() == items("5.6", [(*ITEMS[0][:4], "Common"), (*ITEMS[1][:4], "Epic")], **COOKED)


def chest(*properties):
    ue = Package("5.6", **COOKED)
    ue.name("Loot")
    ue.export("Chest", "/Script/Game.Chest", *(one(ue) if callable(one) else one for one in properties), tail=NO_GUID)
    return ue.files()


class ERarity(so.Enum):
    Common, Rare, Epic = range(3)


class ItemRow(so.Struct):
    Title: str
    Price: Int32
    Weight: Float
    Rarity: ERarity


class Actor(so.Object):
    bHidden: bool
    Tags: list[Name]


class Chest(Actor):
    Gold: Int32
    Best: ItemRow
    Mesh: so.ObjectPath


@pytest.mark.parametrize("usmap", [mappings(), so.Mappings.of(Chest)], ids=["usmap", "declared"])
def test_added_properties_take_their_slots_with_the_parent_last(usmap):
    package = opened(chest(fragment(0, 1), i32(7)), "5.6", usmap=usmap)
    package.export()["Tags"] = ["Loot"]
    package.export()["Best"] = {"Price": 2}
    assert package.to_files() == chest(
        fragment(0, 2, last=False) + fragment(2, 1),
        i32(7) + fragment(1, 1) + i32(2),
        lambda ue: counted(ue.name("Loot")),
    )
    loaded = package.export().load(Chest)
    assert (loaded.Gold, loaded.Best.Price, loaded.Tags) == (7, 2, ["Loot"])
    with pytest.raises(so.Error, match="Glod"):  # noqa: PT012
        package.export()["Glod"] = 1
        package.to_files()


def test_mappings_that_do_not_fit_are_reported_and_the_bytes_kept():
    files = chest(fragment(0, 1), fstr("this is no integer"))
    package = opened(files, "5.6", usmap=mappings())
    assert "do not fit what the mappings give for Chest" in package.problems[0].reason
    assert package.to_files() == files


def test_a_package_says_what_it_needs():
    with pytest.raises(so.Error, match="does not state its engine version"):
        opened(items("5.6", **COOKED))
    with pytest.raises(so.Error, match=r"give a \.usmap"):
        opened(items("5.6", **COOKED), "5.6").export()["RowStruct"]


@needs_corpus
def test_every_real_usmap_is_read():
    paths = sorted(ASSETS.rglob("*.usmap"))
    assert len(paths) == 7
    for path in paths:
        assert real_usmap(str(path.relative_to(ASSETS)))._types.structs["DataTable"].properties[0].name == "RowStruct"
