"""Hypothesis strategies for declared types. Each kind gives its own; this module puts a struct's together."""

import functools
import itertools
import random
import weakref
from collections.abc import Collection, Mapping
from typing import Any, TypeVar, overload

from archives.errors import SchemaError, quote, suggest
from structops.classes.operations import kind_of
from structops.reflection.fields import MAX_LENGTH
from structops.reflection.schema import Field, Schema

try:
    from hypothesis import find, settings, strategies as st
except ImportError as missing:
    raise ImportError("structops.testing needs Hypothesis: install structops with its `testing` extra") from missing

T = TypeVar("T")
_REGISTERED: weakref.WeakKeyDictionary[Schema, st.SearchStrategy[Any]] = weakref.WeakKeyDictionary()
_NARROWED: weakref.WeakKeyDictionary[Schema, Collection[str]] = weakref.WeakKeyDictionary()
_KEEP = object()


class _Strategies:
    """What kinds are given: `hypothesis.strategies`, and one more for a declared struct."""

    def __getattr__(self, name: str) -> Any:
        return getattr(st, name)

    def instances_of(self, schema: Schema, depth: int) -> st.SearchStrategy[Any]:
        return _REGISTERED[schema] if schema in _REGISTERED else _fieldwise(schema, depth, {})


def max_length_of(field: Field) -> int | None:
    stated = str(field.metadata.meta.get(MAX_LENGTH))
    return int(stated) if stated.isdecimal() and not field.dim else None


def narrowed(schema: Schema) -> Collection[str]:
    """The attributes whose values a registered strategy decides."""
    return _NARROWED.get(schema, ())


def simplest_registered(schema: Schema) -> Any:
    return find(_REGISTERED[schema], lambda _: True, settings=settings(database=None), random=random.Random(0))


def _bounded(strategy: st.SearchStrategy[Any], field: Field) -> st.SearchStrategy[Any]:
    most = max_length_of(field)
    return strategy if most is None else strategy.map(functools.partial(_cut, most))


def _cut(most: int, value: Any) -> Any:
    if isinstance(value, dict | set):
        return type(value)(itertools.islice(value.items() if isinstance(value, dict) else value, most))
    return value[:most] if isinstance(value, str | bytes | bytearray | list) else value


def _fieldwise(schema: Schema, depth: int, given: Mapping[str, st.SearchStrategy[Any]]) -> st.SearchStrategy[Any]:
    # Any field may keep its default: that is what a delta leaves out, and where a failing example shrinks to.
    drawn = {
        field.attribute: st.just(_KEEP) | _bounded(kind.strategy(_Strategies(), depth + 1), field)
        for field, kind, _ in schema.members
        if field.attribute not in given
    }

    # A composite, so that a failing example prints as the instance and not as the call that made it.
    @st.composite
    def instance(draw: st.DrawFn) -> Any:
        values = {name: draw(strategy) for name, strategy in {**drawn, **given}.items()}
        for field in schema.fields:
            if field.class_from and hasattr(held := values[field.attribute], "__schema__"):
                source = next(kind for one, kind, _ in schema.members if one.attribute == field.class_from)
                values[field.class_from] = source.from_json(held.__schema__.path)
        return schema.cls(**{name: value for name, value in values.items() if value is not _KEEP})

    return instance()


@overload
def instances(cls: type[T], /, **fields: st.SearchStrategy[Any]) -> st.SearchStrategy[T]: ...
@overload
def instances(cls: object, /, **fields: st.SearchStrategy[Any]) -> st.SearchStrategy[Any]: ...
def instances(cls: Any, /, **fields: st.SearchStrategy[Any]) -> st.SearchStrategy[Any]:
    """Values of a declared class or any annotation, edge cases included. `fields` replace the named strategies."""
    if not fields:
        return kind_of(cls).strategy(_Strategies(), 0)
    schema = getattr(cls, "__schema__", None)
    names = [*(field.attribute for field in schema.fields), *schema.unreflected] if schema else []
    for name in fields.keys() - names:
        raise SchemaError(f"there is no field {quote(name)} to give a strategy for", hint=suggest(name, names))
    return _fieldwise(cls.__schema__, 0, fields)


def register_strategy(
    cls: Any, /, strategy: st.SearchStrategy[Any] | None = None, **fields: st.SearchStrategy[Any]
) -> None:
    """Have a struct generated so wherever it appears. It is for a struct that has invariants of its own."""
    _REGISTERED.pop(cls.__schema__, None)
    _REGISTERED[cls.__schema__] = instances(cls, **fields) if strategy is None else strategy
    everything = [*(field.attribute for field in cls.__schema__.fields), *cls.__schema__.unreflected]
    _NARROWED[cls.__schema__] = list(fields) if strategy is None else everything
