"""A game's save as first released."""

import structops as so
from structops import Float, Int32, prop

GAME = so.CustomVersion("6F1C20A4-3B7E4D19-9A55C0DE-12AB34CD", latest=1)


class Difficulty(so.Enum, path="/Script/Quest.EDifficulty"):
    Easy = 0
    Normal = 1
    Insane = 2


class Loot(so.Struct, path="/Script/Quest.Loot"):
    id: str = prop(name="Id")
    count: Int32 = prop(1, name="Count")


class Save(so.Object, path="/Script/Quest.Save", version=GAME):
    name: str = prop("Nameless Hero", name="Name")
    health: Float = prop(1.0, name="Health")
    credits: Int32 = prop(name="Credits")
    difficulty: Difficulty = prop(Difficulty.Normal, name="Difficulty")
    cell: so.Vector2D = prop(name="Cell")
    loot: list[Loot] = prop(name="Loot")
