from structops.runtime.game import GameEngine as GameEngine, GameInstance as GameInstance
from structops.runtime.installed import installed_modules as installed_modules
from structops.runtime.loop import EngineLoop as EngineLoop
from structops.runtime.modules import (
    LoadingPhase as LoadingPhase,
    Module as Module,
    ModuleError as ModuleError,
    ModuleManager as ModuleManager,
)
from structops.runtime.world import World as World, world_of as world_of
