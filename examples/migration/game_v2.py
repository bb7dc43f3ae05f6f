"""The first patch: health is a percentage, and money is renamed and wider."""

import structops as so
from structops import Float, Int32, Int64, Name, prop

GAME = so.CustomVersion("6F1C20A4-3B7E4D19-9A55C0DE-12AB34CD", latest=2)


class Difficulty(so.Enum, path="/Script/Quest.EDifficulty"):
    Easy = 0
    Normal = 1
    Insane = 2


class Loot(so.Struct, path="/Script/Quest.Loot"):
    id: Name = prop(name="Id")
    count: Int32 = prop(1, name="Count")


class Save(so.Object, path="/Script/Quest.Save", version=GAME):
    name: str = prop("Nameless Hero", name="Name")
    hp: Float = prop(100.0, name="HP", was="Health")
    wallet: Int64 = prop(name="Wallet", was="Credits")
    difficulty: Difficulty = prop(Difficulty.Normal, name="Difficulty")
    cell: so.Vector2D = prop(name="Cell")
    loot: list[Loot] = prop(name="Loot")


@so.migration(Save, to=2)
def health_became_a_percentage(old: so.Bag) -> None:
    if "HP" in old:
        old["HP"] = min(max(0.0, old["HP"]), 1.0) * 100
