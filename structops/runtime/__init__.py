"""Modules, and a headless engine loop for servers and tests. Read `modules.py` first, then `loop.py`.

Serialization does not belong here.
"""

from archives.lazy_names import lazy_names

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "structops.runtime.game": "GameEngine GameInstance",
        "structops.runtime.installed": "installed_modules",
        "structops.runtime.loop": "EngineLoop",
        "structops.runtime.modules": "LoadingPhase Module ModuleError ModuleManager",
        "structops.runtime.world": "World world_of",
    },
)
