"""Reflected functions (UFUNCTION): declaring them, finding them by name, and calling them as ProcessEvent does.

The class holds a thunk in a function's place. An override gets a thunk too, with no decorator of its own, so that a
call is routed once however many `super()` calls its body makes.
"""

from __future__ import annotations

import dis
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast, overload

from archives.errors import Error, SchemaError, quote, suggest, within
from structops.classes.functions.signature import Parameter, Signature
from structops.classes.functions.specifiers import NET as NET, Event, FunctionFlag as FunctionFlag, Specifiers
from structops.reflection.heap import server_of

F = TypeVar("F", bound=Callable[..., Any])
_ROUTED = NET | FunctionFlag.AUTHORITY_ONLY | FunctionFlag.COSMETIC


class Function:
    """A function as the topmost class that has it declares it. Overrides share this."""

    def __init__(self, body: Callable[..., Any], specifiers: Specifiers) -> None:
        if not inspect.isfunction(body):
            raise SchemaError(f"only a plain or static method can be reflected, not {body!r}")
        self.body = body
        self.attribute: str = body.__name__
        self.name = str(specifiers.name or self.attribute)
        self.flags = specifiers.flags
        self.specifiers = specifiers
        self.owner: Any = None
        self._python_signature = inspect.signature(body)
        self.scope: Mapping[str, Any] = {}

    def __str__(self) -> str:
        return f"{self.owner.__name__}.{self.name}"

    @property
    def is_static(self) -> bool:
        return FunctionFlag.STATIC in self.flags

    @property
    def meta(self) -> dict[str, str]:
        return dict(self.specifiers.meta or {})

    @functools.cached_property
    def _resolved(self) -> Signature:
        signature = Signature.of(self.body, self.owner, self.scope, self.specifiers.out_names, is_static=self.is_static)
        if signature.outputs and self.flags & NET:
            raise SchemaError("an RPC cannot return a value")
        if not signature.outputs and FunctionFlag.PURE in self.flags:
            raise SchemaError("a pure function needs a return value or an out parameter")
        return signature

    @property
    def signature(self) -> Signature:
        try:
            return self._resolved
        except NameError as error:
            raise SchemaError(f"an annotation of {self} names {quote(str(error.name))}, which is not defined") from None
        except SchemaError as error:
            raise SchemaError(f"{self}: {error.cause}", hint=error.hint) from None

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.signature.parameters

    @property
    def result(self) -> Parameter | None:
        return self.signature.result

    def bind(self, arguments: tuple[Any, ...], keywords: Mapping[str, Any]) -> list[Any]:
        """Every argument in order, each checked against its parameter's type."""
        signature = self.signature
        if keywords or len(arguments) != len(signature.parameters):
            receiver = () if self.is_static else (None,)
            try:
                given = self._python_signature.bind(*receiver, *arguments, **keywords).arguments
            except TypeError as error:
                raise TypeError(f"{self}: {error}") from None
            arguments = tuple(
                given[name] if name in given else kind.copy(signature.defaults[name])
                for name, _, kind in signature.parameters
            )
        with within(str(self)):
            return [one.checked(argument) for one, argument in zip(signature.parameters, arguments, strict=True)]

    def run(self, obj: Any, arguments: list[Any]) -> Any:
        """The body of the object's own override, here and now."""
        if self._is_absorbed(obj):
            return self.signature.blank_result()
        return inspect.getattr_static(type(obj), self.attribute).__wrapped__(obj, *arguments)

    def _is_absorbed(self, obj: Any) -> bool:
        """FunctionCallspace::Absorbed. A server has no player of its own, so it counts as dedicated."""
        barred = FunctionFlag.COSMETIC if server_of(obj) else FunctionFlag.AUTHORITY_ONLY
        return barred in self.flags and obj.__identity__.net_object is not None

    def is_valid(self, obj: Any, arguments: list[Any]) -> bool:
        if FunctionFlag.NET_VALIDATE not in self.flags:
            return True
        validate = self.specifiers.validate or getattr(type(obj), f"{self.attribute}_validate")
        return bool(validate(obj, *arguments))

    def faults(self) -> Iterator[str]:
        yield from self.specifiers.faults(is_static=self.is_static)
        validator = f"{self.attribute}_validate"
        has_validator = hasattr(self.owner, validator)
        if FunctionFlag.NET_VALIDATE in self.flags and not self.specifiers.validate and not has_validator:
            yield f"validate=True needs the method {validator}"
        if self.flags & NET and FunctionFlag.NET_VALIDATE not in self.flags and has_validator:
            yield f"{validator} is never called without validate=True"
        if _is_suspending(self.body):
            yield "a reflected function cannot be async or a generator"
        elif FunctionFlag.IMPLEMENTABLE_EVENT in self.flags and not _is_empty(self.body):
            yield 'an implementable event has no body of its own (event="native" has one)'
        try:
            _ = self._resolved
        except NameError:
            pass  # The class that an annotation names is still to come.
        except (Error, TypeError, SyntaxError) as error:
            yield str(error)

    def override_faults(self, override: Any, *, is_static: bool) -> Iterator[str]:
        again = getattr(override, "__function__", None) or self
        if (again.specifiers.flags, again.name) != (self.specifiers.flags, self.name):
            yield f"an override keeps the name and flags of {self}, so it needs no decorator"
        elif not inspect.isfunction(override) or is_static != self.is_static or _is_suspending(override):
            yield f"only a {'static ' * self.is_static}method can override {self}"
        else:
            names = list(self._python_signature.parameters)
            try:
                inspect.signature(override).bind(*names)
            except TypeError:
                yield f"an override must take the parameters of {self}: ({', '.join(names)})"


def _is_suspending(body: Any) -> bool:
    return inspect.iscoroutinefunction(body) or inspect.isgeneratorfunction(body) or inspect.isasyncgenfunction(body)


def _is_empty(body: Any) -> bool:
    """`pass`, `...` or a docstring; or `raise NotImplementedError`, which type checkers want if there is a result."""

    def steps(function: Any) -> list[tuple[str, Any]]:
        return [(step.opname, step.argval) for step in dis.get_instructions(function) if step.opname != "NOP"]

    body = inspect.unwrap(body)
    return body.__code__.co_names == ("NotImplementedError",) or steps(body) == steps(lambda: None)


def _thunk(declared: Function, body: Any) -> Any:
    @functools.wraps(body)
    def direct(*arguments: Any, **keywords: Any) -> Any:
        return body(*arguments, **keywords)

    @functools.wraps(body)
    def routed(*arguments: Any, **keywords: Any) -> Any:
        obj = None if declared.is_static else arguments[0]
        net_object = None if obj is None else obj.__identity__.net_object
        if net_object is None or getattr(type(obj), declared.attribute) is not call:
            return body(*arguments, **keywords)
        bound = declared.bind(arguments[1:], keywords)
        return net_object.call(declared, bound) if declared.flags & NET else declared.run(obj, bound)

    call = routed if declared.flags & _ROUTED else direct
    vars(call).update(__function__=declared, __thunk__=call)
    return call


def reflected(body: F, specifiers: Specifiers) -> F:
    """What stands in a class for a function that is declared so."""
    if isinstance(body, staticmethod):
        return cast(F, staticmethod(reflected(body.__func__, specifiers)))
    declared = Function(body, specifiers)

    @functools.wraps(body)
    def unimplemented(obj: Any, /, *arguments: Any, **keywords: Any) -> Any:
        declared.bind(arguments, keywords)
        return declared.signature.blank_result()

    return cast(F, _thunk(declared, unimplemented if FunctionFlag.IMPLEMENTABLE_EVENT in declared.flags else body))


@overload
def function(body: F, /) -> F: ...
@overload
def function(
    *,
    name: str | None = None,
    callable: bool = False,
    pure: bool = False,
    event: Event | None = None,
    const: bool = False,
    exec: bool = False,
    authority_only: bool = False,
    cosmetic: bool = False,
    out: str | Sequence[str] = (),
    meta: Mapping[str, str] | None = None,
) -> Callable[[F], F]: ...
def function(
    body: Any = None,
    /,
    *,
    name: str | None = None,
    callable: bool = False,
    pure: bool = False,
    event: Event | None = None,
    const: bool = False,
    exec: bool = False,
    authority_only: bool = False,
    cosmetic: bool = False,
    out: str | Sequence[str] = (),
    meta: Mapping[str, str] | None = None,
) -> Any:
    """Reflect an object's method or static method, so that `process_event` finds it by `name`, by default its own.

    A `pure` function is `callable` too, and must give something back. An `event` is for subclasses to override: a
    "native" one has a body to fall back on, and an "implementable" one gives default values until then. An `exec`
    function is a console command. `authority_only` does nothing on a client, and `cosmetic` nothing on a server. `out`
    names the out parameters, which are returned after the return value, as a tuple if that makes several.
    """
    specifiers = Specifiers(name, callable, pure, event, const, exec, authority_only, cosmetic, out, meta)
    return functools.partial(reflected, specifiers=specifiers) if body is None else reflected(body, specifiers)


def _is_thunk(method: Any) -> bool:
    return getattr(method, "__thunk__", None) is method


def _inside(member: Any) -> Any:
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member


def install_body(cls: type, declared: Function, body: Any) -> None:
    """Make `body` the class's own implementation of a reflected function."""
    call = _thunk(declared, body)
    setattr(cls, declared.attribute, staticmethod(call) if declared.is_static else call)


def declare_functions(cls: Any, scope: Mapping[str, Any], faults: list[str]) -> None:
    schema = cls.__schema__
    schema.functions = dict(schema.parent.functions) if schema.parent else {}
    inherited = {known.attribute: known for known in schema.functions.values()}
    for attribute, known in inherited.items():
        member = inspect.getattr_static(cls, attribute)
        if member is inspect.getattr_static(schema.parent.cls, attribute):
            continue
        is_static = isinstance(member, staticmethod)
        override = member.__func__ if is_static else member
        if found := [f"{attribute}: {fault}" for fault in known.override_faults(override, is_static=is_static)]:
            faults += found
        elif not _is_thunk(override):
            install_body(cls, known, override)
        else:
            again = override.__function__
            install_body(cls, known, override.__wrapped__ if again is known else again.body)
    for base in cls.__mro__:
        for attribute, member in list(vars(base).items()):
            new = getattr(_inside(member), "__function__", None)
            if not isinstance(new, Function) or attribute in inherited:
                continue
            if base is not cls or not schema.is_object:
                faults.append(f"{attribute}: only an Object's own class can declare a reflected function")
            elif isinstance(member, classmethod):
                faults.append(f"{attribute}: only a plain or static method can be reflected")
            elif new.name.lower() in schema.functions:
                faults.append(f"{attribute}: {schema.functions[new.name.lower()]} has that name too (case is ignored)")
            else:
                new.owner, new.attribute, new.scope = cls, attribute, {**scope, cls.__name__: cls}
                new.flags |= FunctionFlag.STATIC if isinstance(member, staticmethod) else FunctionFlag.NONE
                schema.functions[new.name.lower()] = new
                if not _is_thunk(_inside(member)):  # Another decorator has wrapped it, and so runs where the body does.
                    install_body(cls, new, _inside(member))
                faults += (f"{attribute}: {fault}" for fault in new.faults())


def find_function(cls: Any, name: str) -> Function:
    functions: dict[str, Function] = cls.__schema__.functions
    if name.lower() not in functions:
        hint = suggest(name, [known.name for known in functions.values()]) or "it has none"
        raise SchemaError(f"{cls.__name__} has no reflected function {quote(name)}", hint=hint)
    return functions[name.lower()]


def process_event(obj: Any, name: str, /, *arguments: Any, **keywords: Any) -> Any:
    """Call a reflected function by its name, in any letter case, checking its arguments and its result.

    For a static function, `obj` may be the class.
    """
    found = find_function(obj if isinstance(obj, type) else type(obj), name)
    if isinstance(obj, type) and not found.is_static:
        raise TypeError(f"{found} is not static, so it needs an object")
    result = getattr(obj, found.attribute)(*found.bind(arguments, keywords))
    with within(str(found)):
        return found.signature.checked_result(result)
