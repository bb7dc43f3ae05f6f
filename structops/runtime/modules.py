"""Modules (IModuleInterface) and their manager (FModuleManager).

A module is loaded after its dependencies: its types are imported, its wrappers and hints registered, its CDOs built,
and then it starts. Each step leaves its undoing on a stack, so that shutting down is the exact reverse, however far
loading had got.
"""

from __future__ import annotations

import contextlib
import enum
import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType, ModuleType
from typing import Any, ClassVar, Self, TypeVar, overload

from archives.errors import Error, SchemaError, describe, quote, suggest
from archives.wrappers.base import REGISTERED, SHIPPED, Wrapper, register_wrapper, wrapper_name
from structops.classes.introspection import declared_types
from structops.config.layers import Config
from structops.runtime.defaults import Defaults
from structops.runtime.hints import shipped_hints

M = TypeVar("M", bound="Module")
_Guard = Callable[[], contextlib.AbstractContextManager[None]]


class LoadingPhase(enum.IntEnum):
    """ELoadingPhase, without those for splash screens. A module of the phase NONE is loaded only when asked for."""

    EARLIEST_POSSIBLE = enum.auto()
    POST_CONFIG_INIT = enum.auto()
    PRE_DEFAULT = enum.auto()
    DEFAULT = enum.auto()
    POST_DEFAULT = enum.auto()
    POST_ENGINE_INIT = enum.auto()
    NONE = enum.auto()


class ModuleError(Error):
    """A module could not be loaded or shut down. `__cause__` is what its own code raised, if it did."""


class Module:
    """A part of a game. A subclass sets the attributes that it needs, and overrides `startup` and `shutdown`."""

    #: By default, the class's.
    name: ClassVar[str] = "Module"
    phase: ClassVar[LoadingPhase] = LoadingPhase.DEFAULT
    #: Modules to load first, whatever their phase: classes, or the names of modules that the manager has.
    dependencies: ClassVar[Sequence[str | type[Module]]] = ()
    #: The import names of its declarations, which are not imported until it is loaded; or classes, or Python modules.
    types: ClassVar[Sequence[str | type | ModuleType]] = ()
    wrappers: ClassVar[Sequence[type[Wrapper]]] = ()
    #: For each save class, by its path or name, what `read_save` takes as `hints`.
    hints: ClassVar[Mapping[str, Mapping[str, Any]]] = MappingProxyType({})

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.name = vars(cls).get("name", cls.__name__)
        if not isinstance(cls.name, str) or not cls.name:
            raise SchemaError(f"{cls.__name__}.name must be text")
        if not isinstance(cls.phase, LoadingPhase):
            raise SchemaError(f"{cls.__name__}.phase must be a LoadingPhase, got {describe(cls.phase)}")
        for attribute in ("dependencies", "types", "wrappers"):
            if not isinstance(getattr(cls, attribute), list | tuple):
                raise SchemaError(f"{cls.__name__}.{attribute} must be a list or a tuple")

    def startup(self) -> None:
        """StartupModule. Its dependencies have started, and its CDOs are built."""

    def shutdown(self) -> None:
        """ShutdownModule. It is called only if `startup` returned, and while the dependencies are still loaded."""


class ModuleManager:
    """Loads modules when their phase comes or they are asked for. Leaving its `with` block shuts them down.

    With `config`, the CDOs of each module's classes are filled from it, until that module is shut down. It may be
    a function that gives the layers for a class's `config` name.
    """

    def __init__(self, *modules: type[Module], config: Config | Callable[[str], Config] | None = None) -> None:
        self._defaults = Defaults((lambda name: config) if isinstance(config, Config) else config)
        self._known: dict[str, type[Module]] = {}
        self._loaded: dict[type[Module], tuple[Module, contextlib.ExitStack]] = {}
        self._loading: list[type[Module]] = []
        # Their code has run in part, so it is not run again.
        self._failed: set[type[Module]] = set()
        for module in modules:
            self.add(module)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()

    @property
    def loaded(self) -> list[Module]:
        """The modules that are running, in the order that they started."""
        return [module for module, _ in self._loaded.values()]

    def add(self, module: type[Module]) -> None:
        """Make a module known, without loading it."""
        if not (isinstance(module, type) and issubclass(module, Module)):
            raise ModuleError(f"expected a subclass of Module, got {getattr(module, '__name__', describe(module))}")
        if self._known.setdefault(module.name.lower(), module) is not module:
            raise ModuleError(f"there is a module called {quote(module.name)} already")

    def load_phase(self, phase: LoadingPhase) -> None:
        """Load the modules of that phase and of all earlier ones. Those of one phase go in the order added."""
        for module in self._due(phase):
            self.load(module)

    @overload
    def load(self, module: type[M]) -> M: ...
    @overload
    def load(self, module: str) -> Module: ...
    def load(self, module: Any) -> Any:
        """A running module, by its class or name. If it is not loaded yet, it is now, after its dependencies."""
        cls = self._class_of(module)
        if cls in self._loading:
            chain = " -> ".join(one.name for one in [*self._loading[self._loading.index(cls) :], cls])
            raise ModuleError(f"modules depend on each other: {chain}")
        if cls in self._failed:
            needed = f", and {self._loading[-1].name} needs it" if self._loading else ""
            raise ModuleError(f"the module {cls.name} has failed to load{needed}")
        if cls not in self._loaded:
            self._loading.append(cls)
            try:
                for dependency in cls.dependencies:
                    self.load(dependency)
                self._failed.add(cls)
                self._loaded[cls] = self._start(cls)
                self._failed.remove(cls)
            finally:
                self._loading.pop()
        return self._loaded[cls][0]

    def shutdown(self) -> None:
        """Shut every module down, the last to start first. One that fails is reported after the rest are down."""
        with contextlib.ExitStack() as remaining:
            for cls in self._loaded:
                remaining.callback(self._stop, cls)

    def _due(self, phase: LoadingPhase) -> list[type[Module]]:
        due = (one for one in self._known.values() if one.phase <= min(phase, LoadingPhase.POST_ENGINE_INIT))
        return sorted(due, key=lambda one: one.phase)

    def _class_of(self, module: Any) -> type[Module]:
        if not isinstance(module, str):
            self.add(module)
            return self._known[module.name.lower()]
        if module.lower() not in self._known:
            needed = f", which {self._loading[-1].name} needs" if self._loading else ""
            hint = suggest(module, (one.name for one in self._known.values() if one not in self._loading))
            raise ModuleError(f"there is no module {quote(module)}{needed}", hint=hint)
        return self._known[module.lower()]

    def _start(self, cls: type[Module]) -> tuple[Module, contextlib.ExitStack]:
        with blamed(f"the module {cls.name} cannot be loaded"), contextlib.ExitStack() as undo:
            with shipping():
                classes = [one for source in cls.types for one in _classes_of(source)]
                for wrapper in cls.wrappers:
                    undo.callback(_register(wrapper))
                undo.enter_context(shipped_hints(cls.name, cls.hints))
                undo.enter_context(self._defaults.built(classes))
                module = cls()
                module.startup()
            undo.callback(module.shutdown)
            return module, undo.pop_all()

    def _stop(self, cls: type[Module]) -> None:
        with blamed(f"the module {cls.name} failed to shut down"):
            self._loaded.pop(cls)[1].close()


def other_defaults(manager: ModuleManager) -> contextlib.AbstractContextManager[None]:
    """Fills the CDOs of the classes that are in no module, such as those of the main script."""
    return manager._defaults.built(manager._defaults.mentioned())


def load_each(manager: ModuleManager, guard: _Guard) -> None:
    """Load every phase, each module inside a guard that may let the others go on if it fails."""
    for module in manager._due(LoadingPhase.POST_ENGINE_INIT):
        if module not in manager._failed:
            with guard():
                manager.load(module)


def stop_each(manager: ModuleManager, guard: _Guard) -> None:
    for module in reversed(manager.loaded):
        with guard():
            manager._stop(type(module))


@contextlib.contextmanager
def blamed(what: str) -> Iterator[None]:
    """Whatever a module's own code raises becomes one line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
        raise ModuleError(f"{what}: {' '.join(cause.split())}") from error


@contextlib.contextmanager
def shipping() -> Iterator[None]:
    """Wrappers that are registered in the block, in whichever way, are a module's."""
    before = set(REGISTERED.values())
    try:
        yield
    finally:
        SHIPPED.update(set(REGISTERED.values()) - before)


def _register(wrapper: type[Wrapper]) -> Callable[[], object]:
    """Returns how to undo it."""
    before = dict(REGISTERED)
    name = wrapper_name(register_wrapper(wrapper))
    return lambda: REGISTERED.update({name: before[name]}) if name in before else REGISTERED.pop(name, None)


def _classes_of(source: str | type | ModuleType) -> list[type]:
    """A Python package stands for those of its submodules that it imports, too."""
    if isinstance(source, type):
        return [source]
    name = (source if isinstance(source, ModuleType) else importlib.import_module(source)).__name__
    return [cls for cls in declared_types() if f"{cls.__module__}.".startswith(f"{name}.")]
