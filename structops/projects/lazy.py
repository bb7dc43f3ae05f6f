"""An object that is loaded when it is first used (RF_NeedLoad). Until then its class is a subclass that waits."""

from collections.abc import Callable
from typing import Any

# What a reference needs of an object.
_WITHOUT_LOADING = ("__identity__", "__schema__")
_LOADER = "__loader__"


class _NeedsLoad:
    __slots__ = ()

    def __init_subclass__(cls) -> None:
        """It is not a declaration of its own."""

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        """Whoever makes another of `type(obj)` means the declared class."""
        return cls.__bases__[1](*arguments, **keywords)

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return type(self).__bases__[1]
        if name not in _WITHOUT_LOADING:
            load_now(self)
        return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        load_now(self)
        setattr(self, name, value)


def unloaded(cls: Any, load: Callable[[], Any]) -> Any:
    """A `cls` that will take its class and its state from the object that `load` gives."""
    obj = cls.__new__(cls)
    vars(obj)[_LOADER] = load
    waiting = next((one for one in cls.__subclasses__() if one.__bases__ == (_NeedsLoad, cls)), None)
    members = {"__slots__": (), "__module__": cls.__module__, "__qualname__": cls.__qualname__}
    obj.__class__ = waiting or type(cls.__name__, (_NeedsLoad, cls), members)
    return obj


def load_now(obj: Any) -> None:
    """If loading fails, the next use tries again."""
    if issubclass(type(obj), _NeedsLoad):
        loaded = object.__getattribute__(obj, "__dict__")[_LOADER]()
        object.__setattr__(obj, "__class__", type(loaded))
        obj.__dict__, obj.__loaded__ = vars(loaded), loaded.__loaded__
        obj.__identity__.archetype = loaded.__identity__.archetype
