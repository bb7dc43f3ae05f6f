"""Listing and inspecting types at run time."""

import enum
import types
from collections.abc import Mapping
from typing import Any, NamedTuple

from archives.errors import SchemaError
from structops.classes.functions.function import Function, FunctionFlag
from structops.classes.operations import kind_of
from structops.core.record import RecordKind, engine_name
from structops.kinds.structs import NATIVES
from structops.reflection.fields import NO_META, PropFlag
from structops.reflection.kinds.enums import options_of
from structops.reflection.schema import DECLARED, Field
from structops.traits.flags import Trait


class _FieldTuple(NamedTuple):
    attribute: str
    name: str
    type: str
    flags: PropFlag = PropFlag.NONE
    dim: int | None = None


class FieldInfo(_FieldTuple):
    """A field: its Python name, its name on disk, its type as a tag states it, its flags and its static length.

    Beside that tuple, it has the `specifiers` that are no flag, and its `meta`.
    """

    specifiers: tuple[str, ...] = ()
    meta: Mapping[str, str] = NO_META

    @classmethod
    def of(cls, field: Field) -> "FieldInfo":
        info = cls(field.attribute, field.name, str(field.spec.type), field.flags, field.dim)
        info.specifiers, info.meta = field.metadata
        return info


class FunctionInfo(NamedTuple):
    """A reflected function: its Python name, its name, each parameter's name and type, its result's, and its flags.

    `out` has its out parameters, and `defaults` its default arguments.
    """

    attribute: str
    name: str
    parameters: tuple[tuple[str, str], ...]
    returns: str | None
    flags: FunctionFlag
    out: tuple[tuple[str, str], ...] = ()
    defaults: Mapping[str, Any] = NO_META
    meta: Mapping[str, str] = NO_META

    @classmethod
    def of(cls, found: Function) -> "FunctionInfo":
        parameters = tuple((parameter.name, str(parameter.spec.type)) for parameter in found.parameters)
        out = tuple((parameter.name, str(parameter.spec.type)) for parameter in found.signature.out)
        returns, defaults = found.result and str(found.result.spec.type), dict(found.signature.defaults)
        return cls(found.attribute, found.name, parameters, returns, found.flags, out, defaults, found.meta)


class TypeInfo(NamedTuple):
    """A struct, object or enum. `fields` are in the order written: the class's own, then its parent's."""

    path: str
    parent: type | None = None
    traits: Trait = Trait.NONE
    fields: tuple[FieldInfo, ...] = ()
    functions: tuple[FunctionInfo, ...] = ()
    specifiers: tuple[str, ...] = ()
    meta: Mapping[str, str] = NO_META


def reflect(cls: type) -> TypeInfo:
    """Describe a declared class, an enum or one of the engine's structs."""
    if schema := getattr(cls, "__schema__", None):
        fields = (FieldInfo.of(field) for field in schema.fields)
        functions = tuple(map(FunctionInfo.of, schema.functions.values()))
        parent = schema.parent and schema.parent.cls
        return TypeInfo(schema.path, parent, schema.traits, tuple(fields), functions, *schema.metadata)
    if issubclass(cls, enum.Enum):
        options = options_of(cls)
        return TypeInfo(".".join(options[:2]), None, Trait.NONE, (), (), *options.metadata)
    kind = kind_of(cls)
    named = kind.type.param(0)
    if kind.type.name != "StructProperty":
        raise TypeError(f"{cls.__name__} is not a struct, an object or an enum")
    parts = kind.fields if isinstance(kind, RecordKind) else {}
    fields = (FieldInfo(name, engine_name(name), str(part.type)) for name, part in parts.items())
    return TypeInfo(
        f"{named.param(0).name}.{named.name}", None, Trait.IMMUTABLE if kind.size else Trait.SERIALIZER, tuple(fields)
    )


def declared_types(module: Any = None) -> list[type]:
    """Every struct, object and Enum, the engine's included; or only those that a module, or its name, declares."""
    found = [*(native.value_class for _, native in NATIVES.with_classes() if native.value_class), *DECLARED.values()]
    name = getattr(module, "__name__", module)
    return [cls for cls in found if name in (None, cls.__module__)]


def reachable_types(*given: type | types.ModuleType, with_parents: bool = False) -> list[Any]:
    """Those classes, or those that modules declare or import, and all the structs and enums that they hold."""
    found: dict[Any, None] = {}
    for one in given:
        found |= dict.fromkeys(_types_of(one) if isinstance(one, types.ModuleType) else [one])
    pending = list(found)
    for cls in pending:
        schema = getattr(cls, "__schema__", None)
        held = [part.cls for field in schema.fields for part in field.spec.walk() if part.type.params] if schema else []
        for inner in (*held, schema.parent.cls if with_parents and schema and schema.parent else None):
            if inner and inner not in found:
                found[inner] = None
                pending.append(inner)
    return pending


def _types_of(module: types.ModuleType) -> list[Any]:
    found = [cls for cls in declared_types(module) if "<locals>" not in cls.__qualname__]
    found += [value for value in vars(module).values() if isinstance(value, type) and hasattr(value, "__schema__")]
    found = [cls for cls in found if not cls.__module__.startswith("structops.")]
    if not found:
        raise SchemaError(f"{module.__name__} declares no Struct or Object")
    return found
