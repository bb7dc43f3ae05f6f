"""Giving an imported class the methods that were C++, from outside its generated file."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from archives.errors import SchemaError, quote, suggest
from structops.classes.functions.function import FunctionFlag, install_body
from structops.headers.parents import PLAY_HOOKS
from structops.traits.hooks import HOOKS

F = TypeVar("F", bound=Callable[..., Any])


def port(cls: type) -> Callable[[F], F]:
    """Make a function the hook, reflected function, validator or engine loop's method of its name in `cls`."""
    schema = getattr(cls, "__schema__", None)
    if schema is None:
        raise SchemaError(f"only a Struct or an Object has methods to port, not {cls!r}")

    def supply(method: F) -> F:
        name = method.__name__
        declared = next((known for known in schema.functions.values() if known.attribute == name), None)
        if name in HOOKS:
            # Traits are not inherited, and so neither are the two operators that are their hooks.
            for subclass in _subclasses(cls) if name.startswith("__") else ():
                setattr(subclass, name, getattr(subclass, name))
            schema.hooks.supply(name, method)
        elif declared:
            for fault in declared.override_faults(method, is_static=FunctionFlag.STATIC in declared.flags):
                raise SchemaError(f"{name}: {fault}")
            install_body(cls, declared, method)
        elif (name.endswith("_validate") and hasattr(cls, name)) or (schema.is_object and _is_for_loop(cls, name)):
            setattr(cls, name, method)
        else:
            hooks = (hook for hook, needs in HOOKS.items() if schema.traits & needs.traits)
            methods = (key for key, value in vars(cls).items() if inspect.isroutine(value) and key[0] != "_")
            hint = suggest(name, [*hooks, *methods])
            raise SchemaError(f"{cls.__name__} has no hook or function {quote(name)} to port", hint=hint)
        return method

    return supply


def _is_for_loop(cls: type, name: str) -> bool:
    bases = (base for base in cls.__mro__ if base.__module__.startswith("structops.runtime."))
    return name in PLAY_HOOKS or any(inspect.isfunction(vars(base).get(name)) for base in bases)


def _subclasses(cls: Any) -> Iterator[type]:
    for subclass in cls.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
