"""Modules, and a headless engine loop for servers and tests."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from structops.runtime.game import GameEngine, GameInstance
    from structops.runtime.installed import installed_modules
    from structops.runtime.loop import EngineLoop
    from structops.runtime.modules import LoadingPhase, Module, ModuleError, ModuleManager
    from structops.runtime.world import World, world_of

__all__ = [
    "EngineLoop",
    "GameEngine",
    "GameInstance",
    "LoadingPhase",
    "Module",
    "ModuleError",
    "ModuleManager",
    "World",
    "installed_modules",
    "world_of",
]

# Every command imports this package to look for installed modules, and must not pay for the engine's classes.
_HOMES = {
    "game": ("GameEngine", "GameInstance"),
    "installed": ("installed_modules",),
    "loop": ("EngineLoop",),
    "modules": ("LoadingPhase", "Module", "ModuleError", "ModuleManager"),
    "world": ("World", "world_of"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
