"""The two objects that outlive every world: the engine, which enters and leaves worlds, and the game instance."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, overload

from archives.errors import SchemaError
from archives.io.files import FilePath, Source, naming, read_source
from structops.classes.base import Object
from structops.classes.operations import new_object
from structops.reflection.fields import prop, unreflected
from structops.reflection.heap import Heap, adopt, eliminate_garbage, identity_of
from structops.runtime import console
from structops.runtime.world import World
from structops.saves import graph
from structops.saves.typed import load_game

W = TypeVar("W", bound=World)
# gc.TimeBetweenPurgingPendingKillObjects
_SECONDS_BETWEEN_COLLECTIONS = 60.0


class GameInstance(Object, path="/Script/Engine.GameInstance"):
    """UGameInstance: what a game keeps from one world to the next. Its methods are there to be overridden."""

    @property
    def engine(self) -> GameEngine:
        """The engine that made it."""
        engine = identity_of(self).outer
        if not isinstance(engine, GameEngine):
            raise SchemaError(f"{identity_of(self).path} belongs to no engine")
        return engine

    def init(self) -> None:
        """Called once, before the modules of the phase POST_ENGINE_INIT load."""

    def start(self) -> None:
        """Called once, after those modules and the default map have loaded."""

    def tick(self, seconds: float) -> None:
        """Called in each frame, after the world has ticked."""

    def shutdown(self) -> None:
        """Called at exit, after the last world has been left, if `init` returned."""


class GameEngine(Object, path="/Script/Engine.GameEngine"):
    """UGameEngine. `EngineLoop.init` makes one. A subclass may extend `init`, `tick` and `pre_exit`."""

    world: World | None = prop(None, name="World", transient=True)
    _game_instance: GameInstance | None = prop(None, name="GameInstance", transient=True)
    is_exit_requested: bool = unreflected(False)
    # Asked for each world, since a module that loads late may declare the class.
    _find_game_mode: Any = unreflected(None)
    _has_ended: bool = unreflected(False)
    # Where `travel` is to go, in a tuple, since None is a destination too.
    _destination: tuple[Source | World | None] | None = unreflected(None)
    _is_in_play: bool = unreflected(False)
    _since_collection: float = unreflected(0.0)

    @property
    def game_instance(self) -> GameInstance:
        """It lives as long as the engine does."""
        if self._game_instance is None:
            raise SchemaError("only an engine that EngineLoop has made has a game instance")
        return self._game_instance

    def init(self) -> None:
        """Called once. It calls the game instance's."""
        self.game_instance.init()

    def tick(self, seconds: float) -> None:
        """One frame: the world, then the game instance."""
        if self.world:
            self.world._advance(seconds)
        self.game_instance.tick(seconds)

    def pre_exit(self) -> None:
        """Called at exit, after the last world has been left, if `init` returned. It shuts the game instance down."""
        self.game_instance.shutdown()

    def request_exit(self) -> None:
        """Have `EngineLoop.run` return after this frame."""
        self.is_exit_requested = True

    @overload
    def load_world(self, source: W) -> W: ...
    @overload
    def load_world(self, source: Source) -> World: ...
    def load_world(self, source: Source | World) -> World:
        """LoadMap: leave the current world, and root and play another: a new World, or one from a graph or a save.

        A file that cannot be loaded leaves the current world playing.
        """
        self._refuse_during_play()
        game_mode = self._find_game_mode and self._find_game_mode()
        with self._heap:
            world = self._replacement(source)
            self.world = self._heap.add_root(world)
            world.game_mode = game_mode and new_object(game_mode, outer=world)
            with self._playing():
                world._begin_play(self)
        return world

    def leave_world(self) -> None:
        """End play, and free the world and all inside it. References to them from what lives on become None."""
        self._refuse_during_play()
        if world := self.world:
            try:
                with self._heap, self._playing():
                    world._end_play()
            finally:
                self._collect()

    def travel(self, source: Source | World | None) -> None:
        """Load a world, or for None just leave this one, at the end of the frame. This is the way from inside play."""
        if isinstance(source, World):
            self._check_new(source)
            identity_of(source).heap.add_root(source)
        if self._destination and isinstance(former := self._destination[0], World) and former is not source:
            identity_of(former).heap.remove_root(former)
        self._destination = (source,)

    def save_world(self, target: FilePath | BinaryIO, *, backup: bool = False) -> Path | None:
        """Write the world and all that it leads to as a graph, which `load_world` reads."""
        if self.world is None:
            raise SchemaError("there is no world to save")
        eliminate_garbage(self._heap)
        return graph.save_graph(self.world, target, backup=backup)

    def execute(self, command: str) -> Any:
        """Run a console command, such as `Give Sword 3`, and return its result.

        It is the first exec function of that name in the world, its game mode and actors, the game instance or here.
        """
        with self._heap:
            return console.execute(command, [*(self.world._members() if self.world else ()), self.game_instance, self])

    @property
    def _heap(self) -> Heap:
        return identity_of(self).heap

    def _frame(self, seconds: float) -> None:
        self._refuse_during_play()
        with self._playing():
            self.tick(seconds)
        self._since_collection += seconds
        if self._destination:
            (source,), self._destination = self._destination, None
            if source is None:
                self.leave_world()
            else:
                self.load_world(source)
        if self._since_collection >= _SECONDS_BETWEEN_COLLECTIONS:
            self._collect()

    def _end(self) -> None:
        try:
            self.leave_world()
        finally:
            self.travel(None)
            self._has_ended = True
            self._heap.remove_root(self)

    def _collect(self) -> None:
        self._since_collection = 0.0
        self._heap.collect()

    def _replacement(self, source: Source | World) -> World:
        """The next world, once the current one is gone, so that its objects get their own names."""
        if isinstance(source, World):
            self._check_new(source)
            adopt(self._heap, self._heap.add_root(source))
            self.leave_world()
            return source
        data, name = read_source(source)
        if self.world:
            with naming(name), Heap():
                _world_from(data)
        self.leave_world()
        with naming(name):
            return _world_from(data)

    def _check_new(self, world: World) -> None:
        if not identity_of(world).alive or identity_of(world).is_cdo or world._engine is not None:
            raise SchemaError(f"{identity_of(world).path} cannot be played", hint="make a new World, or load one")

    @contextlib.contextmanager
    def _playing(self) -> Iterator[None]:
        self._is_in_play = True
        try:
            yield
        finally:
            self._is_in_play = False

    def _refuse_during_play(self) -> None:
        if self._has_ended:
            raise SchemaError("the engine has exited")
        if self._is_in_play:
            hint = "travel and request_exit wait for the end of the frame"
            raise SchemaError("this cannot be done from inside tick, begin_play or end_play", hint=hint)


def _world_from(data: bytes) -> World:
    return graph.load_graph(World, data) if data.startswith(graph.MAGIC) else load_game(World, data)
