"""The modules of installed packages. Nobody has asked for them by name, so a broken one is only warned of."""

import atexit
import contextlib
import sys
import warnings
from collections.abc import Iterator
from types import ModuleType

from structops.runtime.discovery import GROUP, ModuleEntryPoint, find_entry_points
from structops.runtime.modules import Module, ModuleError, ModuleManager, blamed, load_each, shipping, stop_each

# The managers that `running` has open. A forked worker inherits them, with all that they have registered.
_open: list[ModuleManager] = []


def installed_modules() -> list[type[Module]]:
    """The modules that installed packages name under the entry point group `structops.modules`, not yet loaded."""
    return _modules_of(find_entry_points())


@contextlib.contextmanager
def running(offers: list[ModuleEntryPoint]) -> Iterator[None]:
    """Every phase is loaded for the length of the block. What modules print stays out of a command's own output."""
    manager = ModuleManager()
    _open.append(manager)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            for module in _modules_of(offers):
                with _as_warning():
                    manager.add(module)
            load_each(manager, _as_warning)
        yield
    finally:
        _open.remove(manager)
        with contextlib.redirect_stdout(sys.stderr):
            stop_each(manager, _as_warning)


def start_worker(offers: list[ModuleEntryPoint] | None = None) -> None:
    """Load the installed modules for the rest of this process, quietly: its parent has reported the broken ones."""
    if not _open:
        lifetime = contextlib.ExitStack()
        with warnings.catch_warnings(action="ignore"):
            lifetime.enter_context(running(find_entry_points() if offers is None else offers))
        atexit.register(lifetime.close)


def _modules_of(offers: list[ModuleEntryPoint]) -> list[type[Module]]:
    modules = []
    for offer in offers:
        with _as_warning(), blamed(f"the installed package {offer.package} is left out"), shipping():
            modules.append(_module_of(offer))
    return modules


def _module_of(offer: ModuleEntryPoint) -> type[Module]:
    from importlib.metadata import EntryPoint

    target = EntryPoint(offer.name, offer.target, GROUP).load()
    if isinstance(target, ModuleType):
        return type(offer.name, (Module,), {"types": (target,)})
    if not (isinstance(target, type) and issubclass(target, Module)):
        raise ModuleError(f"{offer.target} is neither a subclass of Module nor a Python module")
    return target


@contextlib.contextmanager
def _as_warning() -> Iterator[None]:
    try:
        yield
    except ModuleError as error:
        warnings.warn(str(error), stacklevel=1)
