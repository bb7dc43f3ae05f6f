"""FEngineLoop without a window: pre-init, init, tick and exit.

Each stage leaves its undoing on one stack. So exit is the reverse of however much had started, and a stage that fails
exits by itself.
"""

from __future__ import annotations

import contextlib
import math
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from archives.errors import SchemaError, describe, quote, suggest
from archives.io.files import FilePath, naming
from structops.classes.base import Object
from structops.classes.operations import new_object
from structops.config.layers import Config, find_layers, read_config, stack_of
from structops.reflection.heap import Heap
from structops.reflection.schema import schema_at, schemas
from structops.runtime.defaults import ENGINE_INI
from structops.runtime.game import GameEngine, GameInstance
from structops.runtime.modules import LoadingPhase, Module, ModuleManager, other_defaults
from structops.textfiles.syntax import path_in

_ENGINE = "/Script/Engine.Engine"
_MAPS = "/Script/EngineSettings.GameMapsSettings"
# The engine's own modes and entry map, which a new project's ini names. They hold nothing of a game's.
_STOCK = "/script/engine.", "/engine/"


class EngineLoop:
    """Runs a game with no window. A `with` block does `pre_init` and `init`, enters `heap`, and ends with `exit`.

    `project` is a folder with Config and Content in it, whose ini files for `platform` are read. The ini files `config`
    go over those. `game_instance` is the class to use whatever they say.
    """

    def __init__(
        self,
        *modules: type[Module],
        config: FilePath | bytes | Iterable[FilePath | bytes] = (),
        project: FilePath | None = None,
        platform: str | None = None,
        game_instance: type[GameInstance] | None = None,
    ) -> None:
        if not (game_instance is None or (isinstance(game_instance, type) and issubclass(game_instance, GameInstance))):
            raise SchemaError(f"game_instance must be a subclass of GameInstance, got {game_instance!r}")
        self.heap = Heap()
        self.modules = ModuleManager(*modules, config=self.config)
        self._sources = [config] if isinstance(config, str | bytes | os.PathLike) else list(config)
        self._project = None if project is None else Path(project)
        self._platform = platform
        self._instance_class = game_instance
        self._configs: dict[str, Config] = {}
        self._engine: GameEngine | None = None
        self._is_pre_initialized = self._has_exited = False
        self._undo = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self.init()
        self.heap.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.exit()
        finally:
            self.heap.__exit__()

    @property
    def engine(self) -> GameEngine:
        """GEngine, from `init` on."""
        if self._engine is None:
            raise SchemaError("there is no engine before init")
        return self._engine

    def config(self, name: str = ENGINE_INI) -> Config:
        """The layers for a name such as "Game", read once."""
        key = name.lower() if self._project else ""
        if key not in self._configs:
            layers = find_layers(self._project, name, platform=self._platform) if self._project else []
            self._configs[key] = read_config(*layers, *self._sources)
        return self._configs[key]

    def pre_init(self) -> None:
        """Read the config, and load the modules of every phase up to POST_DEFAULT."""
        with self._stage():
            if not self._is_pre_initialized:
                self._is_pre_initialized = True
                self._undo.callback(self.modules.shutdown)
                self.config()
                self.modules.load_phase(LoadingPhase.POST_DEFAULT)

    def init(self) -> None:
        """Make the engine and the game instance, load the remaining modules and the default map, and start the game."""
        self.pre_init()
        if self._engine is not None:
            return
        with self._stage():
            self._undo.enter_context(other_defaults(self.modules))
            engine_class = self._chosen(_ENGINE, "GameEngine", GameEngine) or GameEngine
            instance_class = self._instance_class or self._chosen(_MAPS, "GameInstanceClass", GameInstance)
            engine = self._engine = self.heap.add_root(new_object(engine_class))
            self._undo.callback(engine._end)
            engine._game_instance = new_object(instance_class or GameInstance, outer=engine)
            engine._find_game_mode = self._game_mode
            engine.init()
            self._undo.callback(engine.pre_exit)
            self._undo.callback(engine.leave_world)
            self.modules.load_phase(LoadingPhase.POST_ENGINE_INIT)
            if engine.world is None and (file := self._default_map()):
                engine.load_world(file)
            engine.game_instance.start()

    def tick(self, seconds: float = 1 / 60) -> None:
        """One frame of that length. No clock is read, so a test gives the same result each time."""
        if not (isinstance(seconds, int | float) and 0 <= seconds < math.inf):
            raise SchemaError(f"a frame takes 0 seconds or more, got {describe(seconds)}")
        with self.heap:
            self.engine._frame(seconds)

    def run(self, *, max_rate: float = 60.0) -> None:
        """Tick by the clock, at most `max_rate` times a second, until the engine's `request_exit`."""
        if not (isinstance(max_rate, int | float) and max_rate > 0):
            raise SchemaError(f"max_rate must be above 0, got {describe(max_rate)}")
        last = time.monotonic()
        while not self.engine.is_exit_requested:
            time.sleep(max(0.0, last + 1 / max_rate - time.monotonic()))
            seconds, last = (now := time.monotonic()) - last, now
            self.tick(seconds)

    def exit(self) -> None:
        """Leave the world, and shut down the game instance and then the modules. A second call does nothing."""
        if self._engine and not self._has_exited:
            self._engine._refuse_during_play()
        self._has_exited = True
        with self.heap:
            self._undo.close()

    @contextlib.contextmanager
    def _stage(self) -> Iterator[None]:
        if self._has_exited:
            raise SchemaError("the engine has exited", hint="make a new EngineLoop")
        with self.heap, contextlib.ExitStack() as on_failure:
            on_failure.callback(self.exit)
            yield
            on_failure.pop_all()

    def _game_mode(self) -> Any:
        return self._chosen(_MAPS, "GlobalDefaultGameMode", Object)

    def _chosen(self, section: str, key: str, base: Any) -> Any:
        """The class that a key names, among those declared. Nothing is imported for it."""
        if not (path := self._path_at(section, key)):
            return None
        fitting = [schema for schema in schemas() if schema.is_object and issubclass(schema.cls, base)]
        named = [schema for schema in fitting if schema.path.lower() == path.lower()]
        if named:
            found = named[0] if len(named) == 1 else schema_at(named[0].path, is_object=True, prefer=base.__module__)
            if found in named:
                return found.cls
        if path.lower().startswith(_STOCK):
            return None
        with naming(self._file_of(section, key)):
            hint = suggest(path, (schema.path for schema in fitting))
            raise SchemaError(f"{key} names {quote(path)}, which is not a declared {base.__name__}", hint=hint)

    def _default_map(self) -> Path | None:
        """`/Game/Maps/Town` is Content/Maps/Town.graph, or .sav."""
        for key in ("ServerDefaultMap", "GameDefaultMap") if self._project else ():
            if (path := self._path_at(_MAPS, key)) and not path.lower().startswith(_STOCK):
                assert self._project
                root, *names = path.partition("?")[0].partition(".")[0].removeprefix("/").split("/")
                stem = Path(self._project.parent if self._project.is_file() else self._project, "Content", *names)
                is_content = root.lower() == "game" and names and all(map(_is_plain_name, names))
                files = [stem.with_suffix(suffix) for suffix in (".graph", ".sav")] if is_content else []
                if found := next(filter(Path.is_file, files), None):
                    return found
                with naming(self._file_of(_MAPS, key)):
                    hint = f"there is no {files[0]} or .sav" if files else "a map's path is like /Game/Maps/Town"
                    raise SchemaError(f"{key} names {quote(path)}, which cannot be loaded", hint=hint)
        return None

    def _path_at(self, section: str, key: str) -> str:
        """Bare, or as in `Class'/Script/Game.Mode'`."""
        text = path_in((self.config().get(section, key) or "").strip())
        return "" if text.lower() == "none" else text

    def _file_of(self, section: str, key: str) -> str | None:
        return stack_of(self.config()).file_of(section, key)


def _is_plain_name(name: str) -> bool:
    return bool(name) and not {"\\", ":", "\0"} & set(name)
