"""A reflected function's parameters and results, read from its annotations.

Python has no references, so out parameters are results: they follow the return value in a tuple.
"""

from __future__ import annotations

import inspect
import sys
import typing
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from archives.errors import EncodeError, Error, SchemaError, describe, member_step, quote, within
from structops.classes.annotations import spec_of
from structops.core.kind import Kind
from structops.reflection.schema import DECLARED
from structops.reflection.spec import DeclaredSite, DeclaredType, catalog_for

RETURN_VALUE = "ReturnValue"
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


class Parameter(NamedTuple):
    name: str
    spec: DeclaredType
    kind: Kind[Any]

    @classmethod
    def of(cls, name: str, annotation: Any) -> Parameter:
        try:
            spec = spec_of(annotation)
        except SchemaError as error:
            raise SchemaError(f"{name}: {error.cause}", hint=error.hint) from None
        return cls(name, spec, DeclaredSite(catalog_for(), name, spec).declared)

    def checked(self, value: Any) -> Any:
        with within(member_step(self.name)):
            return self.kind.own(value)


class Signature(NamedTuple):
    parameters: tuple[Parameter, ...]
    defaults: Mapping[str, Any]
    result: Parameter | None
    out: tuple[Parameter, ...]

    @classmethod
    def of(
        cls, body: Callable[..., Any], owner: type, scope: Mapping[str, Any], out: tuple[str, ...], *, is_static: bool
    ) -> Signature:
        """Raises NameError while an annotation names a class that is still to come."""
        module = sys.modules.get(owner.__module__)
        later = {one.__name__: one for one in DECLARED.values() if one.__module__ == owner.__module__}
        known = vars(module) if module else {}
        names = {name: one for name, one in later.items() if name not in known} | dict(scope)
        hints = typing.get_type_hints(body, None, names, include_extras=True)
        parameters, defaults = [], {}
        for given in list(inspect.signature(body).parameters.values())[0 if is_static else 1 :]:
            if given.kind not in _POSITIONAL or given.name not in hints:
                raise SchemaError(f"{given.name} must be a positional parameter with an annotation")
            parameters.append(parameter := Parameter.of(given.name, hints[given.name]))
            if given.default is not given.empty:
                defaults[given.name] = _checked_default(parameter, given.default)
        signature = cls(tuple(parameters), defaults, *_outputs(hints.get("return", type(None)), out))
        signature._check_names()
        return signature

    @property
    def outputs(self) -> tuple[Parameter, ...]:
        return (self.result, *self.out) if self.result else self.out

    def blank_result(self) -> Any:
        """What a call gives when no body runs."""
        return _packed([one.kind.default() for one in self.outputs])

    def checked_result(self, result: Any) -> Any:
        outputs = self.outputs
        if len(outputs) > 1 and not (isinstance(result, tuple) and len(result) == len(outputs)):
            names = ", ".join(one.name for one in outputs)
            raise EncodeError(f"the result must be the tuple ({names}), got {describe(result)}")
        values = result if len(outputs) > 1 else [result]
        return _packed([one.checked(value) for one, value in zip(outputs, values, strict=False)])

    def _check_names(self) -> None:
        for group in (self.parameters, self.outputs):
            names = [one.name.lower() for one in group]
            if twice := next((one for one in group if names.count(one.name.lower()) > 1), None):
                raise SchemaError(f"two parameters have the name {quote(twice.name)} (case is ignored)")
        taken = {one.name: one.spec.type for one in self.parameters}
        for one in self.out:
            if taken.get(one.name, one.spec.type) != one.spec.type:
                raise SchemaError(f"{one.name} goes in as {taken[one.name]}, but comes out as {one.spec.type}")


def _checked_default(parameter: Parameter, default: Any) -> Any:
    try:
        return parameter.kind.own(default)
    except Error as error:
        raise SchemaError(f"the default of {parameter.name}: {error}") from None


def _outputs(annotation: Any, out: tuple[str, ...]) -> tuple[Parameter | None, tuple[Parameter, ...]]:
    is_tuple = bool(out) and typing.get_origin(annotation) is tuple
    types = typing.get_args(annotation) if is_tuple else () if annotation is type(None) else (annotation,)
    if len(types) - len(out) not in (0, 1) or (is_tuple and len(types) == 1):
        hint = "several are a tuple: the return value if there is one, then the out parameters"
        raise SchemaError(f"the result's annotation must give the types of {', '.join(out)}", hint=hint)
    outputs = tuple(map(Parameter.of, (RETURN_VALUE, *out) if len(types) > len(out) else out, types))
    return (outputs[0], outputs[1:]) if len(types) > len(out) else (None, outputs)


def _packed(values: list[Any]) -> Any:
    return tuple(values) if len(values) > 1 else values[0] if values else None
