"""From a Python annotation to the property type that it declares."""

import enum
import types
import typing
from functools import partial
from typing import Annotated, Any

from archives.errors import SchemaError
from structops.classes.instanced import DeclaredInstancedKind
from structops.classes.nested import NestedKind
from structops.classes.struct_kind import struct_spec
from structops.core.opaque import Opaque
from structops.core.path_access import PathAccess
from structops.core.type_name import CONTAINERS, TypeName, struct_type
from structops.kinds.arrays import ArrayKind
from structops.kinds.delegates import Delegate
from structops.kinds.references import FieldPath
from structops.kinds.structs import NATIVES
from structops.kinds.text_values import Text
from structops.reflection.fields import NESTED, As
from structops.reflection.heap import Weak
from structops.reflection.kinds.dict_and_set import DictKind, OrderedSetKind
from structops.reflection.kinds.enums import enum_spec
from structops.reflection.kinds.raw import BytesKind, OpaqueKind, StaticArrayKind
from structops.reflection.kinds.references import ReferenceKind, WeakReferenceKind
from structops.reflection.spec import ANY_TYPE, DeclaredType, catalog_for

_PLAIN: dict[Any, str] = {
    bool: "BoolProperty",
    str: "StrProperty",
    bytearray: "ArrayProperty(ByteProperty)",
    Text: "TextProperty",
    Delegate: "DelegateProperty",
    FieldPath: "FieldPathProperty",
}
_DECLARED_KINDS: dict[str, Any] = {"SetProperty": OrderedSetKind, "MapProperty": DictKind}
_GENERICS: dict[Any, str] = {list: "ArrayProperty", set: "SetProperty", dict: "MapProperty"}
_HINTS: dict[Any, str] = {
    int: "say how wide: Int32, Int64, UInt8 and so on",
    float: "say how wide: Float or Double",
    **{generic: f"say what it holds, as in {generic.__name__}[...]" for generic in _GENERICS},
}


def spec_of(annotation: Any) -> DeclaredType:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated and NESTED in arguments[1:]:
        return nested_spec(next(iter(typing.get_args(arguments[0])), None))
    if origin is Annotated:
        marks = [mark for mark in arguments[1:] if isinstance(mark, As | DeclaredType)]
        if not marks:
            return spec_of(arguments[0])
        if isinstance(marks[-1], DeclaredType):
            return marks[-1]
        type_name = TypeName.parse(marks[-1].type)
        if arguments[0] is Opaque:
            return DeclaredType(catalog_for().complete(type_name), partial(_opaque, native=True))
        return _named(type_name)
    if origin in (typing.Union, types.UnionType):
        return _optional(arguments)
    if origin is Weak and _is_object(arguments[0]):
        return DeclaredType(
            TypeName("WeakObjectProperty"), partial(WeakReferenceKind, cls=arguments[0]), cls=arguments[0]
        )
    if origin in _GENERICS and len(arguments) == (2 if origin is dict else 1):
        container = container_spec(_GENERICS[origin], *map(_element, arguments))
        # A list of bytes stays a list, where the same tag with no declaration gives a bytearray.
        return container._replace(build=ArrayKind) if str(container.type) == _PLAIN[bytearray] else container
    if isinstance(annotation, type) and (spec := _of_class(annotation)):
        return spec
    hint = next((hint for cls, hint in _HINTS.items() if cls is (origin or annotation)), None)
    if isinstance(annotation, type) and issubclass(annotation, PathAccess):
        hint = "a whole file has methods of its own, such as to_bytes; save_to_json and package_to_json give its JSON"
    raise SchemaError(f"{_spell(annotation)} is not a property type", hint=hint)


def static_array_spec(annotation: Any, dim: int) -> DeclaredType:
    if typing.get_origin(annotation) is not list or not isinstance(dim, int) or dim < 1:
        raise SchemaError("a static array is a list[...] with a dim of 1 or more")
    element = _element(typing.get_args(annotation)[0])
    _refuse_nesting(element)
    return DeclaredType(element.type, partial(StaticArrayKind, dim=dim), (element,))


def nested_spec(cls: Any, class_from: str | None = None, save_game_only: bool = False, home: str = "") -> DeclaredType:
    if not (isinstance(cls, type) and hasattr(cls, "__schema__")):
        raise SchemaError(f"Nested holds a declared Object or Struct, not {_spell(cls)}")
    build = partial(NestedKind, cls=cls, class_from=class_from, save_game_only=save_game_only, home=home)
    return _named(TypeName.parse(_PLAIN[bytearray]))._replace(build=build, cls=cls)


def whole_spec(cls: Any) -> DeclaredType:
    """As `spec_of`, where an object's class means its properties rather than a reference to it."""
    return struct_spec(cls.__schema__) if isinstance(cls, type) and hasattr(cls, "__schema__") else spec_of(cls)


def _of_class(cls: type) -> DeclaredType | None:
    if _is_object(cls):
        raise SchemaError(f"a reference can be null, so write {cls.__name__} | None, or Weak[{cls.__name__}]")
    if hasattr(cls, "__schema__"):
        return struct_spec(cls.__schema__)
    if issubclass(cls, enum.Enum):
        return enum_spec(cls)
    if cls is bytes:
        return _named(TypeName.parse(_PLAIN[bytearray]))._replace(build=BytesKind)
    if cls is Opaque:
        return DeclaredType(ANY_TYPE, partial(_opaque, native=False))
    if cls in _PLAIN:
        return _named(TypeName.parse(_PLAIN[cls]))
    # A frozen record's class is a subclass of the registered one.
    return next(
        (_named(struct_type(name)) for name, native in NATIVES.with_classes() if native.value_class in cls.__mro__),
        None,
    )


def _named(type_name: TypeName) -> DeclaredType:
    if type_name.name in CONTAINERS and type_name.params:
        return container_spec(type_name.name, *map(_named, type_name.params))
    named = type_name.param(0).name
    if type_name.name == "StructProperty" and named not in NATIVES:
        raise SchemaError(
            f"{type_name} is not an engine struct", hint="declare it as a Struct, or annotate it as Opaque"
        )
    is_instanced = type_name.name == "StructProperty" and named == "InstancedStruct"
    return DeclaredType(catalog_for().complete(type_name), DeclaredInstancedKind if is_instanced else None)


def container_spec(name: str, *parts: DeclaredType) -> DeclaredType:
    for part in parts:
        if name != "OptionalProperty" or part.type.name == name:
            _refuse_nesting(part)
    if name in ("SetProperty", "MapProperty"):
        _check_key(parts[0])
    return DeclaredType(TypeName(name, tuple(part.type for part in parts)), _DECLARED_KINDS.get(name), parts)


def _element(annotation: Any) -> DeclaredType:
    """In a container, a bare object class is a reference too. A null that a file has there still loads as None."""
    return _optional((annotation, type(None))) if _is_object(annotation) else spec_of(annotation)


def _optional(choices: tuple[Any, ...]) -> DeclaredType:
    others = [choice for choice in choices if choice is not type(None)]
    if len(others) != 1:
        raise SchemaError("a union is not a property type", hint="only X | None is")
    [inner] = others
    if _is_object(inner):
        return DeclaredType(TypeName("ObjectProperty"), partial(ReferenceKind, cls=inner), cls=inner)
    if typing.get_origin(inner) is Weak:
        raise SchemaError("a Weak can be empty already, so leave out the None")
    spec = spec_of(inner)
    return spec if spec.is_nested else container_spec("OptionalProperty", spec)


def _refuse_nesting(part: DeclaredType) -> None:
    if part.type.name in CONTAINERS:
        raise SchemaError("the engine has no containers of containers", hint="put the inner one in a struct")
    if isinstance(part.build, partial) and part.build.func is _opaque:
        raise SchemaError("opaque elements could not be told apart", hint="make the whole field Opaque")


def _check_key(key: DeclaredType) -> None:
    if key.type.name == "StructProperty" and key.cls and (not key.cls.__schema__.frozen or key.cls.__hash__ is None):
        raise SchemaError(f"{key.cls.__name__} is a key, so it needs frozen=True, and __hash__ if it compares itself")


def _opaque(type_name: TypeName, site: Any, native: bool) -> OpaqueKind:
    kind = OpaqueKind(type_name, site)
    kind.native = native
    return kind


def _is_object(annotation: Any) -> bool:
    return isinstance(annotation, type) and getattr(getattr(annotation, "__schema__", None), "is_object", False)


def _spell(annotation: Any) -> str:
    return annotation.__name__ if isinstance(annotation, type) else repr(annotation)
