"""Reflected functions (UFUNCTION): declaring them, finding them by name, and calling them as ProcessEvent does.

The class holds a thunk in a function's place. An override gets a thunk too, with no decorator of its own, so that a
call is routed once however many `super()` calls its body makes.
"""

from __future__ import annotations

import enum
import functools
import inspect
import sys
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar, cast, overload

from archives.errors import Error, SchemaError, member_step, quote, suggest, within
from structops.classes.annotations import spec_of
from structops.classes.schema import DECLARED
from structops.classes.spec import DeclaredSite, Spec, catalog_for
from structops.core.kind import Kind

F = TypeVar("F", bound=Callable[..., Any])
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


class FunctionFlag(enum.Flag):
    """EFunctionFlags."""

    NONE = 0
    NET_SERVER = enum.auto()
    NET_CLIENT = enum.auto()
    NET_MULTICAST = enum.auto()
    NET_RELIABLE = enum.auto()
    NET_VALIDATE = enum.auto()
    # Not a flag in the engine, where it is the send policy SendImmediate.
    NET_IMMEDIATE = enum.auto()


NET = FunctionFlag.NET_SERVER | FunctionFlag.NET_CLIENT | FunctionFlag.NET_MULTICAST


class Parameter(NamedTuple):
    name: str
    spec: Spec
    kind: Kind[Any]

    @classmethod
    def of(cls, name: str, annotation: Any) -> Parameter:
        try:
            spec = spec_of(annotation)
        except SchemaError as error:
            raise SchemaError(f"{name}: {error.cause}", hint=error.hint) from None
        return cls(name, spec, DeclaredSite(catalog_for(), name, spec).declared)


class Function:
    """A function as the topmost class that has it declares it. Overrides share this."""

    def __init__(self, body: Callable[..., Any], name: str | None, flags: FunctionFlag, validate: Any = None) -> None:
        if not inspect.isfunction(body):
            raise SchemaError(f"only a plain method can be reflected, not {body!r}")
        self.body = body
        self.attribute: str = body.__name__
        self.name = name or self.attribute
        self.flags = flags
        self.owner: Any = None
        self._validate = validate
        self._signature = inspect.signature(body)
        self._scope: Mapping[str, Any] = {}

    def __str__(self) -> str:
        return f"{self.owner.__name__}.{self.name}"

    @functools.cached_property
    def _resolved(self) -> tuple[tuple[Parameter, ...], Parameter | None]:
        module = sys.modules.get(self.owner.__module__)
        later = {cls.__name__: cls for cls in DECLARED.values() if cls.__module__ == self.owner.__module__}
        known = vars(module) if module else {}
        scope = {name: cls for name, cls in later.items() if name not in known} | dict(self._scope)
        hints = typing.get_type_hints(self.body, None, scope, include_extras=True)
        parameters = []
        for parameter in list(self._signature.parameters.values())[1:]:
            if parameter.kind not in _POSITIONAL or parameter.name not in hints:
                raise SchemaError(f"{parameter.name} must be a positional parameter with an annotation")
            parameters.append(Parameter.of(parameter.name, hints[parameter.name]))
        result = hints.get("return", type(None))
        return tuple(parameters), None if result is type(None) else Parameter.of("ReturnValue", result)

    def _signature_types(self) -> tuple[tuple[Parameter, ...], Parameter | None]:
        try:
            return self._resolved
        except NameError as error:
            raise SchemaError(f"an annotation of {self} names {quote(str(error.name))}, which is not defined") from None

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self._signature_types()[0]

    @property
    def result(self) -> Parameter | None:
        return self._signature_types()[1]

    def bind(self, arguments: tuple[Any, ...], keywords: Mapping[str, Any]) -> list[Any]:
        """Every argument in order, each checked against its parameter's type."""
        if keywords or len(arguments) != len(self.parameters):
            try:
                bound = self._signature.bind(None, *arguments, **keywords)
            except TypeError as error:
                raise TypeError(f"{self}: {error}") from None
            bound.apply_defaults()
            arguments = bound.args[1:]
        checked = []
        for parameter, argument in zip(self.parameters, arguments, strict=True):
            with within(str(self) + member_step(parameter.name)):
                checked.append(parameter.kind.own(argument))
        return checked

    def run(self, obj: Any, arguments: list[Any]) -> Any:
        """The body of the object's own override, here and now."""
        return inspect.getattr_static(type(obj), self.attribute).__wrapped__(obj, *arguments)

    def is_valid(self, obj: Any, arguments: list[Any]) -> bool:
        if FunctionFlag.NET_VALIDATE not in self.flags:
            return True
        validate = self._validate or getattr(type(obj), f"{self.attribute}_validate")
        return bool(validate(obj, *arguments))

    def faults(self) -> Iterator[str]:
        validator = f"{self.attribute}_validate"
        if FunctionFlag.NET_VALIDATE in self.flags and not self._validate and not hasattr(self.owner, validator):
            yield f"validate=True needs the method {validator}"
        if self.flags & NET and FunctionFlag.NET_VALIDATE not in self.flags and hasattr(self.owner, validator):
            yield f"{validator} is never called without validate=True"
        if inspect.iscoroutinefunction(self.body) or inspect.isgeneratorfunction(self.body):
            yield "a reflected function cannot be async or a generator"
        try:
            if self._resolved[1] and self.flags & NET:
                yield "an RPC cannot return a value"
        except NameError:
            pass  # The class that an annotation names is still to come.
        except (Error, TypeError, SyntaxError) as error:
            yield str(error)


def thunk(declared: Function, body: F) -> F:
    @functools.wraps(body)
    def call(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        replica = self.__identity__.replica if declared.flags & NET else None
        if replica is None or getattr(type(self), declared.attribute) is not call:
            return body(self, *arguments, **keywords)
        return replica.call(declared, declared.bind(arguments, keywords))

    vars(call).update(__function__=declared, __thunk__=call)
    return cast(F, call)


@overload
def function(body: F, /) -> F: ...
@overload
def function(*, name: str | None = None) -> Callable[[F], F]: ...
def function(body: Any = None, /, *, name: str | None = None) -> Any:
    """Reflect an object's method, so that `process_event` finds it by `name`, which is by default its own."""

    def declare(body: F) -> F:
        return thunk(Function(body, name, FunctionFlag.NONE), body)

    return declare if body is None else declare(body)


def _is_thunk(method: Any) -> bool:
    return getattr(method, "__thunk__", None) is method


def declare_functions(cls: Any, scope: Mapping[str, Any], faults: list[str]) -> None:
    schema = cls.__schema__
    schema.functions = dict(schema.parent.functions) if schema.parent else {}
    inherited = {known.attribute: known for known in schema.functions.values()}
    for attribute, known in inherited.items():
        override = inspect.getattr_static(cls, attribute)
        again = getattr(override, "__function__", None)
        if again is not None and again is not known and (again.flags, again.name) != (known.flags, known.name):
            faults.append(f"{attribute}: an override keeps the name and flags of {known}, so it needs no decorator")
        elif not inspect.isfunction(override):
            faults.append(f"{attribute}: only a method can override {known}")
        elif again is not known or not _is_thunk(override):
            setattr(cls, attribute, thunk(known, vars(override)["__wrapped__"] if _is_thunk(override) else override))
    for base in cls.__mro__:
        for attribute, value in list(vars(base).items()):
            new = getattr(value, "__function__", None)
            if not isinstance(new, Function) or attribute in inherited:
                continue
            if base is not cls or not schema.is_object:
                faults.append(f"{attribute}: only an Object's own class can declare a reflected function")
            elif new.name.lower() in schema.functions:
                faults.append(f"{attribute}: {schema.functions[new.name.lower()]} has that name too (case is ignored)")
            else:
                new.owner, new.attribute, new._scope = cls, attribute, {**scope, cls.__name__: cls}
                schema.functions[new.name.lower()] = new
                if not _is_thunk(value):  # Another decorator has wrapped it, and so runs where the body does.
                    setattr(cls, attribute, thunk(new, value))
                faults += (f"{attribute}: {fault}" for fault in new.faults())


def find_function(cls: Any, name: str) -> Function:
    functions: dict[str, Function] = cls.__schema__.functions
    if name.lower() not in functions:
        hint = suggest(name, [known.name for known in functions.values()]) or "it has none"
        raise SchemaError(f"{cls.__name__} has no reflected function {quote(name)}", hint=hint)
    return functions[name.lower()]


def process_event(obj: Any, name: str, /, *arguments: Any, **keywords: Any) -> Any:
    """Call a reflected function by its name, in any letter case, checking its arguments and its result."""
    found = find_function(type(obj), name)
    result = getattr(obj, found.attribute)(*found.bind(arguments, keywords))
    with within(f"{found}.ReturnValue"):
        return found.result.kind.own(result) if found.result else None
