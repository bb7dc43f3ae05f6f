"""The two base classes of declared types: Struct (USTRUCT), which is a value, and Object (UCLASS), which is not."""

import enum
import reprlib
import sys
import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

from archives.errors import EncodeError, suggest
from archives.guid import Guid
from archives.versions import CustomVersion
from structops.classes.declare import ClassOptions, declare
from structops.core.frozen import salted_hash
from structops.core.opaque import Opaque
from structops.core.port_flags import PortFlags
from structops.core.protocols.display import repr_pretty, rich_repr
from structops.core.record import Record
from structops.engine.instanced import InstancedStruct
from structops.redirects import Redirects
from structops.reflection.fields import NO_META, Metadata
from structops.reflection.heap import Heap, Identity, identity_of, place_object
from structops.reflection.schema import Schema
from structops.traits.flags import OWN_EQUALITY, Trait


class _Declared:
    # The library's own state has dunder names, which leaves every other name free for a field.
    __slots__ = ("__dict__", "__loaded__", "__origin__", "__thawed__", "__weakref__")
    __schema__: ClassVar[Schema]
    __loaded__: Any
    __origin__: Any

    def __init_subclass__(
        cls,
        *,
        traits: Trait = Trait.NONE,
        path: str | None = None,
        guid: str | Guid | None = None,
        version: CustomVersion | None = None,
        frozen: bool = False,
        redirects: Redirects | None = None,
        config: str | None = None,
        specifiers: Sequence[str] = (),
        meta: Mapping[str, str] = NO_META,
        unported: str | None = None,
        strict: bool | None = None,
        update_interval: int | None = None,
    ) -> None:
        super().__init_subclass__()
        if _Declared in cls.__bases__:
            return
        frame = sys._getframe(1)  # noqa: SLF001
        while frame.f_code.co_name in ("__init_subclass__", "__new__") and frame.f_back:
            frame = frame.f_back
        scope = {} if frame.f_locals is frame.f_globals else frame.f_locals
        metadata = Metadata.of(specifiers, meta)
        options = ClassOptions(
            traits, path, guid, version, frozen, redirects, config, metadata, unported, strict, update_interval
        )
        declare(cls, options, _LIBRARY, scope, is_object=issubclass(cls, Object))
        # Traits are not inherited, and so neither are the two operators that are their hooks.
        base = Object if issubclass(cls, Object) else Struct
        for operator in ("__eq__", "__copy__"):
            if operator not in cls.__schema__.hooks and getattr(cls, operator) is not getattr(base, operator):
                setattr(cls, operator, getattr(base, operator))
                cls.__hash__ = base.__hash__  # type: ignore[method-assign]
        if cls.__schema__.frozen:
            _freeze(cls)

    def __new__(cls, /, *arguments: Any, **values: Any) -> Self:
        instance = super().__new__(cls)
        for set_slot, blank in _BLANK_SLOTS:
            set_slot(instance, blank)
        return instance

    def __init__(self, /, **values: Any) -> None:
        self.__schema__.initialize(self, values)

    __init__.is_generated = True  # type: ignore[attr-defined]

    if not TYPE_CHECKING:  # A type checker would otherwise let any attribute be set.

        def __setattr__(self, name: str, value: object) -> None:
            if name not in self.__dict__:
                _check_new_attribute(self.__schema__, name)
            object.__setattr__(self, name, value)

    def __replace__(self, /, **changes: Any) -> Self:
        """For `copy.replace`."""
        copied: Self = self.__schema__.copy(self)
        for name in changes.keys() - vars(copied).keys():
            raise TypeError(
                f"{type(self).__name__} has no field {name!r} ({suggest(name, vars(self)) or 'it has none'})"
            )
        vars(copied).update(changes)
        if isinstance(self, Object):
            identity_of(copied).archetype = identity_of(self).archetype
        return copied

    def __copy__(self) -> Self:
        copied: Self = self.__schema__.copy_fields(self)
        return copied

    def __getstate__(self) -> tuple[dict[str, Any], Any, Any]:
        return vars(self), self.__loaded__, self.__origin__

    def __setstate__(self, state: tuple[dict[str, Any], Any, Any]) -> None:
        vars(self).update(state[0])
        object.__setattr__(self, "__loaded__", state[1])
        object.__setattr__(self, "__origin__", state[2])

    __rich_repr__, _repr_pretty_ = rich_repr, repr_pretty

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={_brief(value)}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


_BLANK_SLOTS = [
    (vars(_Declared)[slot].__set__, blank)
    for slot, blank in (("__loaded__", None), ("__origin__", None), ("__thawed__", False))
]


@dataclass_transform(kw_only_default=True)
class Struct(_Declared):
    """A struct. Its annotated attributes are its fields, and it is equal to another if they are.

    Class keywords: `traits`; `path`, its package and name on disk; `guid`, for a Blueprint struct; `version`, a custom
    version that files record; `frozen`, for a struct that serves as a key; `redirects`, which apply when it is loaded;
    `specifiers` and `meta`, for `reflect`; `unported`, where the C++ is for those hooks of its traits that it lacks;
    `strict`, to refuse any attribute that is not declared.
    """

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        schema = self.__schema__
        compare = schema.identical if "identical" in schema.hooks else schema.same_fields
        return compare(self, other, PortFlags.CASE_SENSITIVE)


@dataclass_transform(kw_only_default=True, eq_default=False)
class Object(_Declared):
    """An object. It has a name and a path, fields refer to it rather than hold it, and it is equal only to itself.

    It takes the same class keywords as Struct; `config`, the ini files that hold its config fields, such as "Game"; and
    `update_interval`, the fewest ticks between two updates when it is replicated.
    """

    __slots__ = ("__identity__",)

    def __new__(cls, /, *arguments: Any, **values: Any) -> Self:
        instance, heap = super().__new__(cls), Heap.current()
        object.__setattr__(instance, "__identity__", Identity(heap))
        place_object(heap, instance, None, None)
        return instance


_LIBRARY = (Struct, Object, _Declared, object)
# A field of the type `Object | None` can refer to any object.
declare(Object, ClassOptions(path="/Script/CoreUObject.Object"), _LIBRARY, {}, is_object=True)


class Package(Object, path="/Script/CoreUObject.Package"):
    """An outermost object, whose name is a path such as `/Game/Maps/Town`."""


def _check_new_attribute(schema: Schema, name: str) -> None:
    """Programs may keep attributes of their own on an instance, so only one that looks like a slip gets a warning."""
    if hasattr(schema.cls, name) or (name.startswith("_") and not schema.strict) or name in schema.unreflected:
        return
    meant = schema.nearest_attribute(name)
    if meant == name or not (meant or schema.strict):
        return
    hint = f"did you mean {meant!r}? " if meant else ""
    hint += "unreflected() declares a member of your own"
    cause = f"{schema.cls.__name__} has no field {name!r}, so it would not be saved ({hint})"
    if schema.strict:
        raise AttributeError(cause)
    warnings.warn(cause, stacklevel=3)


def _freeze(cls: Any) -> None:
    def set_if_thawed(self: Any, name: str, value: object) -> None:
        if not self.__thawed__:
            raise EncodeError(f"{type(self).__name__} is frozen", hint="make a new one")
        object.__setattr__(self, name, value)

    cls.__setattr__ = set_if_thawed
    cls.__delattr__ = lambda self, name: set_if_thawed(self, name, None)
    if not vars(cls).get("__hash__") and (cls.__schema__.hooks.unported or not cls.__schema__.traits & OWN_EQUALITY):
        cls.__hash__ = _hash_fields


def _hash_fields(struct: Any) -> int:
    """Over each value as it would be stored, so that equal structs hash alike."""
    if "identical" in struct.__schema__.hooks or "__eq__" in struct.__schema__.hooks:
        return 0
    members = struct.__schema__.members
    return hash(tuple([_hash_value(kind, getattr(struct, field.attribute)) for field, kind, _ in members]))


def _hash_value(kind: Any, value: Any) -> int:
    if type(value) is Guid:
        return hash(value)
    if value is None or isinstance(value, Object):
        return id(value)
    if kind.type.name == "OptionalProperty":
        return _hash_value(kind.inner, value)
    if isinstance(value, Struct):
        return _hash_fields(value)
    if kind.type.name == "TextProperty":
        return hash(kind.own(value).source)
    if isinstance(value, str | int | float | Guid | enum.Enum):
        return salted_hash("None" if (stored := kind.own(value)) == "" else stored)
    if isinstance(value, Record) and kind.size:
        return hash(kind.check(value))
    if isinstance(value, InstancedStruct):
        return _hash_fields(value.value) if isinstance(value.value, Struct) else 0
    if isinstance(value, Opaque):
        return hash(value.data)
    if isinstance(value, Mapping) and kind.type.name == "MapProperty":
        return hash(frozenset((_hash_value(kind.key, key), _hash_value(kind.value, value[key])) for key in value))
    if isinstance(value, Collection) and hasattr(kind, "element"):
        hashes = (_hash_value(kind.element, element) for element in value)
        return hash(frozenset(hashes) if kind.type.name == "SetProperty" else tuple(hashes))
    return 0


def _brief(value: object) -> str:
    """A reference shows as its path, so that one object does not print a whole graph."""
    if isinstance(value, Object):
        return f"<{identity_of(value).path}>"
    if type(value) is list:
        return f"[{', '.join(map(_brief, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_brief(key)}: {_brief(item)}' for key, item in value.items())}}}"
    return repr(value)
