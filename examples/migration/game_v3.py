"""The second patch: a name is split, a struct and an enum's entry are renamed, and a vector becomes a grid cell."""

import math

import structops as so
from archives import Archive
from structops import Float, Int32, Int64, Name, Trait, prop

GAME = so.CustomVersion("6F1C20A4-3B7E4D19-9A55C0DE-12AB34CD", latest=3)
REDIRECTS = so.Redirects().add("struct", "Loot", "Item").add("enum", "EDifficulty", value_changes={"Insane": "Hard"})


class Difficulty(so.Enum, path="/Script/Quest.EDifficulty"):
    Easy = 0
    Normal = 1
    Hard = 2


class Item(so.Struct, path="/Script/Quest.Item"):
    id: Name = prop(name="Id")
    count: Int32 = prop(1, name="Count")


class Cell(so.Struct, path="/Script/Quest.Cell", traits=Trait.SERIALIZE_FROM_MISMATCHED_TAG):
    x: Int32 = prop(name="X")
    y: Int32 = prop(name="Y")

    def serialize_from_mismatched_tag(self, tag: so.MismatchedTag, ar: Archive) -> bool:
        if not tag.is_struct("Vector2D"):
            return False
        self.x, self.y = (int(axis) % 4096 if math.isfinite(axis) else 0 for axis in so.serialize(ar, so.Vector2D()))
        return True


class Save(so.Object, path="/Script/Quest.Save", version=GAME, redirects=REDIRECTS):
    first_name: str = prop("Nameless", name="FirstName")
    last_name: str = prop("Hero", name="LastName")
    hp: Float = prop(100.0, name="HP", was="Health")
    wallet: Int64 = prop(name="Wallet", was="Credits")
    difficulty: Difficulty = prop(Difficulty.Normal, name="Difficulty")
    cell: Cell = prop(name="Cell")
    items: list[Item] = prop(name="Items", was="Loot")


@so.migration(Save, to=2)
def health_became_a_percentage(old: so.Bag) -> None:
    if "HP" in old:
        old["HP"] = min(max(0.0, old["HP"]), 1.0) * 100


@so.migration(Save, to=3)
def name_was_split(old: so.Bag) -> None:
    if "Name" in old:
        old["FirstName"], _, old["LastName"] = old.pop("Name").partition(" ")
