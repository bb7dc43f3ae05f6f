"""One small class through all four uses: a delta save, a migration, a round-trip test and replication."""

import io

import structops as so
from structops import Float, Int32, Name, net, prop, testing


class FirstHero(so.Object, path="/Script/Game.Hero"):
    Health: Float = 1.0
    Items: dict[Name, Int32] = {}


class Hero(so.Object, path="/Script/Game.Hero", version=so.CustomVersion("6F1C20A4" * 4, latest=2)):
    hp: Float = prop(100.0, name="HP", was="Health", replicated=True)
    items: dict[Name, Int32] = prop({}, name="Items", replicated=True)


@so.migration(Hero, to=2)
def hp_became_percent(old: so.Bag) -> None:
    if "HP" in old:
        old["HP"] *= 100


file = io.BytesIO()
so.save_game(FirstHero(Health=0.5), file, engine="5.4")
print("Delta save:  only", dict(so.read_save(file.getvalue())), "differs from the defaults")

changes: list[so.Change] = []
hero = so.load_game(Hero, file.getvalue(), report=changes)
print("Migration:  ", hero, "after:", ", ".join(change.action for change in changes))

testing.check_laws(Hero)
print("Round trips: generated heroes survive bytes, JSON, text and the network")

server, client = net.Server(), net.Client(Hero)
link = server.connect()
server.spawn(hero, owner=link)
client.receive(link.send())
link.receive(client.send())
hero.hp = 75.0
client.receive(packet := link.send())
print(f"Replication: a packet of {len(packet)} bytes gives the client", client.find(Hero))
