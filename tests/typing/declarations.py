"""Checked by `mypy --strict`, never run. An ignore that is not needed is an error, so each proves a refusal."""

from typing import assert_type

from hypothesis import given

import structops as so
from archives import Archive, CustomVersion
from structops import Float, Int32, Name, Trait, net, prop, testing


class Item(so.Struct, traits=Trait.NET_SERIALIZER | Trait.ZERO_CONSTRUCTOR):
    count: Int32 = 0

    def net_serialize(self, ar: Archive) -> None:
        self.count = ar.i32(self.count)


class Mode(so.Enum, path="/Script/Game.EMode", as_byte=True):
    Easy = 0


class Slot(so.Struct, frozen=True):
    index: Int32 = 0


class Hero(so.Object, path="/Script/Game.Hero", version=CustomVersion("0" * 32, latest=2)):
    hp: Float = prop(100.0, name="HP", was="Health", replicated=True)
    items: dict[Name, Item] = {}
    worn: dict[Slot, Item] = prop(name="Worn")
    mode: Mode = Mode.Easy
    friend: "Hero | None" = None
    target: "so.Weak[Hero]" = so.Weak()

    @net.rpc("server", reliable=True)
    def heal(self, amount: Float) -> None:
        self.hp += amount


hero = so.load_game(Hero, "Slot1.sav")
assert_type(hero, Hero)
assert_type(so.copy(hero).items["a"].count, int)
assert_type(so.import_text(Item, "()"), Item)
assert_type(hero.target.get(), Hero | None)
so.save_game(Hero(hp=40.0), "Slot1.sav", engine="5.4")

server, client = net.Server(), net.Client(Hero)
link = server.connect()
assert_type(server.spawn(hero, owner=link), Hero)
client.receive(link.send())
client.find(Hero).heal(5.0)
assert_type(net.from_bits(Item, net.to_bits(Item())), Item)

client.find(Hero).heal("all")  # type: ignore[arg-type]
Hero(hp="full")  # type: ignore[arg-type]
Hero(health=1.0)  # type: ignore[call-arg]
Item(1)  # type: ignore[call-arg]
Slot().index = 1  # type: ignore[misc]


class Wrong(so.Struct):
    count: Int32 = prop("many")  # type: ignore[assignment]


@given(testing.instances(Hero))
def test_roundtrip(hero: Hero) -> None:
    testing.assert_roundtrip(hero)
