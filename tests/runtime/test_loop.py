import gc
import weakref
from pathlib import Path

import pytest

import structops as so
from structops import Float, Int32, Name, net, prop, runtime

LOG = []
CLASSES = b"""
[/Script/Engine.Engine]
GameEngine=/Script/Loop.Motor
[/Script/EngineSettings.GameMapsSettings]
GameInstanceClass=/script/loop.campaign
GlobalDefaultGameMode="/Script/CoreUObject.Class'/Script/Loop.Rules'"
[/Script/Loop.Pawn]
speed=4
"""


class Pawn(so.Object, path="/Script/Loop.Pawn", config="Game"):
    speed: Float = prop(1.0, config=True)
    x: Float = prop(0.0, replicated=True)
    friend: "Pawn | None" = None
    action = so.unreflected(None)

    def begin_play(self):
        LOG.append(f"begin {so.identity_of(self).name}")

    def tick(self, seconds):
        self.x += self.speed * seconds
        if self.action:
            self.action(self)

    def end_play(self):
        LOG.append(f"end {so.identity_of(self).name}")


class Memory(so.Struct):
    pawn: Pawn | None = None
    count: Int32 = 0


class Campaign(runtime.GameInstance, path="/Script/Loop.Campaign"):
    favorite: Pawn | None = None
    memories: dict[Name, Memory] = {}

    def init(self):
        LOG.append("init")

    def start(self):
        LOG.append("start")

    def shutdown(self):
        LOG.append("shutdown")

    @so.function(name="Give", exec=True)
    def give(self, item: Name, where: so.Vector, count: Int32 = 1, note: str = "") -> str:
        return f"{count} {item} at {where.z:g}: {note}"

    @so.function(callable=True)
    def hidden(self) -> None: ...


class Motor(runtime.GameEngine, path="/Script/Loop.Motor"): ...


class Rules(so.Object, path="/Script/Loop.Rules"):
    def begin_play(self):
        LOG.append("rules")


class Town(runtime.World, path="/Script/Loop.Town"):
    gold: Int32 = 0


class Early(runtime.Module):
    def startup(self):
        LOG.append(f"up {self.name}")

    def shutdown(self):
        LOG.append(f"down {self.name}")


class Late(Early):
    phase = runtime.LoadingPhase.POST_ENGINE_INIT


def town():
    world = Town(gold=3)
    ann, bob = world.spawn(Pawn(), "Ann"), world.spawn(Pawn(), "Bob")
    ann.friend, bob.friend = bob, ann
    return world


@pytest.fixture(autouse=True)
def fresh(tmp_path, monkeypatch):
    LOG.clear()
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def loop():
    with runtime.EngineLoop(config=CLASSES) as loop:
        yield loop


def test_a_project_goes_through_every_stage_in_order():
    for folder in ("Config", "Content/Maps"):
        Path(folder).mkdir(parents=True)
    Path("Config/DefaultEngine.ini").write_bytes(
        CLASSES.replace(b"GameInst", b"GameDefaultMap=/Game/Maps/A.A\nGameInst")
    )
    Path("Config/DefaultGame.ini").write_text("[/Script/Loop.Pawn]\nspeed=6\n")
    so.save_graph(town(), "Content/Maps/A.graph")
    loop = runtime.EngineLoop(Late, Early, project=".")
    loop.pre_init()
    assert LOG == ["up Early"]
    loop.init()
    assert LOG[1:] == ["init", "up Late", "rules", "begin Ann", "begin Bob", "start"]
    engine = loop.engine
    assert (type(engine), type(engine.game_instance), type(engine.world)) == (Motor, Campaign, Town)
    loop.tick(0.5)
    assert ([pawn.x for pawn in engine.world.actors], engine.world.time_seconds) == ([3, 3], 0.5)
    loop.exit()
    loop.exit()
    assert LOG[7:] == ["end Bob", "end Ann", "shutdown", "down Late", "down Early"]
    assert Pawn().speed == 1
    with pytest.raises(so.SchemaError, match="has exited"):
        loop.tick()


def test_leaving_a_world_frees_it_whatever_refers_to_it(loop):
    engine, server, client = loop.engine, net.Server(), net.Client(Pawn)
    link, instance = server.connect(), engine.game_instance
    ann, bob = engine.load_world(town()).actors
    bob = so.new_object(Pawn, "Hat", outer=bob)
    instance.favorite, instance.memories = ann, {"first": Memory(pawn=bob, count=2)}
    server.spawn(loop.heap.add_root(ann))
    client.receive(link.send())
    assert loop.heap.collect() == []
    left = [weakref.ref(one) for one in (ann, bob, engine.world, engine.world.game_mode)]
    del ann, bob
    engine.leave_world()
    client.receive(link.send())
    assert (server.objects, client.objects) == ([], [])
    assert (engine.world, instance.favorite, instance.memories) == (None, None, {"first": Memory(count=2)})
    assert so.identity_of(instance).alive
    del server, link
    gc.collect()
    assert [one() for one in left] == [None] * 4


def test_a_saved_world_comes_back_under_its_own_names(loop):
    engine = loop.engine
    world = engine.load_world(town())
    loop.tick(1)
    world.destroy(world.actors[1])
    engine.save_world("town.graph")
    path = so.identity_of(world.actors[0]).path
    again = engine.load_world("town.graph")
    assert not so.identity_of(world).alive
    [ann] = again.actors
    assert (ann.x, ann.friend, again.gold, again.time_seconds) == (4, None, 3, 1)
    assert so.find_object(path) is ann
    assert runtime.world_of(ann).engine is engine
    so.save_game(Town(gold=9), "town.sav")
    assert engine.load_world("town.sav").gold == 9


def test_a_bad_file_leaves_the_world_playing(loop):
    world = loop.engine.load_world(town())
    loop.engine.save_world("town.graph")
    Path("cut.graph").write_bytes(Path("town.graph").read_bytes()[:-9])
    with pytest.raises(so.DecodeError, match=r"^cut\.graph"):
        loop.engine.load_world("cut.graph")
    loop.tick(1)
    assert (loop.engine.world, world.actors[0].x) == (world, 4)


def test_actors_come_and_go_during_a_frame(loop):
    world = loop.engine.load_world(town())
    ann, bob = world.actors

    def replace_bob(self):
        self.action = None
        world.destroy(bob)
        world.destroy(bob)
        world.spawn(Pawn(), "Cy")

    ann.action = replace_bob
    loop.tick(1)
    assert (LOG[-2:], bob.x, [pawn.x for pawn in world.actors]) == (["end Bob", "begin Cy"], 0, [4, 0])
    loop.tick(60)
    assert (so.identity_of(bob).alive, ann.friend, LOG[-1]) == (False, None, "begin Cy")
    with pytest.raises(so.SchemaError, match="has been destroyed"):
        world.spawn(bob)


def test_travel_waits_for_the_end_of_the_frame(loop):
    engine = loop.engine
    ann, bob = engine.load_world(town()).actors
    ann.action = lambda self: engine.leave_world()
    with pytest.raises(so.SchemaError, match="travel and request_exit wait"):
        loop.tick()
    ann.action = lambda self: engine.travel(Town(gold=5))
    loop.tick(1)
    assert (bob.x, engine.world.gold) == (4, 5)
    engine.world.spawn(Pawn(action=lambda self: (engine.travel(None), engine.request_exit())))
    loop.run(max_rate=1e6)
    assert engine.world is None


def test_console_commands(loop):
    execute = loop.engine.execute
    assert execute("give Sword (X=0,Y=0,Z=2)") == "1 Sword at 2: "
    assert execute(' GIVE "Long Bow" (X=0,Y=0,Z=2)  3 from me, (with love) ') == "3 Long Bow at 2: from me, (with love)"
    for command, message in {
        "hidden": 'there is no command "hidden"',
        "": 'there is no command ""',
        "give Sword": "Campaign.Give.where: the command lacks this argument",
        "give Sword () 3x": "Campaign.Give.count: expected a space",
        'give Sword () 3 "a" b': "expected the end of the command",
    }.items():
        with pytest.raises(so.Error, match=message):
            execute(command)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("GameInstanceClass=this.Zen", 'names "this.Zen", which is not a declared GameInstance'),
        ("GameInstanceClass=/Script/Loop.Pawn", "which is not a declared GameInstance"),
        ("GameInstanceClass=/Script/Loop.Campain", 'did you mean "/Script/Loop.Campaign"'),
        ("ServerDefaultMap=/Game/Nowhere", "there is no .*Nowhere.graph"),
        ("GameDefaultMap=/Game/../Secret", "a map's path is like"),
        ("[/Script/Loop.Pawn]\nspeed=fast", "line 3"),
    ],
)
def test_a_failed_init_names_the_file_and_shuts_down(line, message):
    Path("My.ini").write_text(f"[/Script/EngineSettings.GameMapsSettings]\n{line}\n")
    with pytest.raises(so.Error, match=rf"^My\.ini: .*{message}"):
        runtime.EngineLoop(Early, project=".", config="My.ini").init()
    assert LOG == ["up Early", "down Early"]


def test_a_new_projects_stock_settings_need_no_classes():
    stock = b"""[/Script/EngineSettings.GameMapsSettings]
GameInstanceClass=/Script/Engine.GameInstance
GlobalDefaultGameMode=/Script/Engine.GameModeBase
ServerDefaultMap=/Engine/Maps/Entry.Entry
"""
    with runtime.EngineLoop(project=".", config=stock) as loop:
        assert (type(loop.engine.game_instance), loop.engine.world) == (runtime.GameInstance, None)
        assert loop.engine.load_world(runtime.World()).game_mode is None


def test_exit_goes_on_past_an_actor_that_raises():
    class Stubborn(so.Object):
        def end_play(self):
            raise KeyError("no")

    loop = runtime.EngineLoop(Early, config=CLASSES)
    loop.init()
    actor = loop.engine.load_world(town()).spawn(Stubborn())
    with pytest.raises(KeyError):
        loop.exit()
    assert LOG[-4:] == ["end Bob", "end Ann", "shutdown", "down Early"]
    assert not so.identity_of(actor).alive


def test_garbage_is_cleared_from_lists_archetypes_and_what_only_a_hook_knows():
    class Hidden(so.Struct, traits=so.Trait.ADD_STRUCT_REFERENCED_OBJECTS):
        secret = so.unreflected(None)

        def add_struct_referenced_objects(self, collector):
            collector.add(self.secret)

    class Keeper(Pawn):
        hidden: Hidden = prop()
        all: list[Pawn] = []

    with so.Heap() as heap:
        doomed, other = so.new_object(Keeper, "Doomed"), Pawn()
        keeper = heap.add_root(so.new_object(Keeper, archetype=doomed))
        keeper.hidden, keeper.all = Hidden(secret=doomed), [doomed, other]
        heap.mark_as_garbage(doomed)
        assert heap.collect() == ["/Engine/Transient.Doomed"]
    assert (keeper.hidden.secret, keeper.all, so.identity_of(keeper).archetype) == (None, [None, other], None)
