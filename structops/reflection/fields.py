"""Declaring a field (UPROPERTY): its type, by annotation, and its default and flags, by `prop`."""

import enum
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, cast

from archives.errors import SchemaError
from archives.guid import Guid

T = TypeVar("T")
NO_DEFAULT: Any = object()


class As(NamedTuple):
    """Names the property type of an annotation: `Annotated[float, As("FloatProperty")]`."""

    type: str


Int8 = Annotated[int, As("Int8Property")]
Int16 = Annotated[int, As("Int16Property")]
Int32 = Annotated[int, As("IntProperty")]
Int64 = Annotated[int, As("Int64Property")]
UInt8 = Annotated[int, As("ByteProperty")]
UInt16 = Annotated[int, As("UInt16Property")]
UInt32 = Annotated[int, As("UInt32Property")]
UInt64 = Annotated[int, As("UInt64Property")]
Float = Annotated[float, As("FloatProperty")]
Double = Annotated[float, As("DoubleProperty")]
Name = Annotated[str, As("NameProperty")]
ObjectPath = Annotated[str, As("ObjectProperty")]
SoftObjectPtr = Annotated[str, As("SoftObjectProperty")]
SoftObjectPath = Annotated[str, As("StructProperty(SoftObjectPath)")]
GameplayTagContainer = Annotated[list[str], As("StructProperty(GameplayTagContainer)")]


NESTED = "Nested"
# An array of bytes into which the game has serialized an object or a struct. An empty array is None.
Nested = Annotated[T | None, NESTED]


class PropFlag(enum.Flag):
    """EPropertyFlags."""

    NONE = 0
    TRANSIENT = enum.auto()
    SAVE_GAME = enum.auto()
    DEPRECATED = enum.auto()
    SKIP_SERIALIZATION = enum.auto()
    CONFIG = enum.auto()
    GLOBAL_CONFIG = enum.auto()
    REPLICATED = enum.auto()
    NOT_REPLICATED = enum.auto()
    EDITOR_ONLY = enum.auto()


NOT_LOADED = PropFlag.TRANSIENT | PropFlag.SKIP_SERIALIZATION
NOT_SAVED = NOT_LOADED | PropFlag.DEPRECATED
NOT_EXPORTED = PropFlag.TRANSIENT | PropFlag.DEPRECATED


# ELifetimeCondition
Condition = Literal[
    "initial_only",
    "owner_only",
    "skip_owner",
    "initial_or_owner",
    "custom",
    "simulated_only",
    "autonomous_only",
    "simulated_or_physics",
]


class Replication(NamedTuple):
    condition: Condition | None = None
    rep_notify: str | None = None
    notify_always: bool = False


NO_META: Mapping[str, str] = MappingProxyType({})
# The metadata in which the header tool keeps a type or a default that it could not carry over.
CPP_TYPE, CPP_DEFAULT = "CppType", "CppDefault"
MAX_LENGTH = "MaxLength"
# The metadata that names the class which a field points to or nests, and the field that names a subclass of that.
CPP_TARGET, CLASS_FROM = "CppTarget", "ClassFrom"


class Metadata(NamedTuple):
    """The specifiers that have no effect here, and `meta=(...)`. They are kept for reflection."""

    specifiers: tuple[str, ...] = ()
    meta: Mapping[str, str] = NO_META

    @classmethod
    def of(cls, specifiers: str | Sequence[str], meta: Mapping[str, str]) -> "Metadata":
        return cls((specifiers,) if isinstance(specifiers, str) else tuple(specifiers), MappingProxyType(dict(meta)))


class PropOptions(NamedTuple):
    """What `prop` or `unreflected` was given."""

    default: Any = NO_DEFAULT
    name: str | None = None
    was: tuple[str, ...] = ()
    flags: PropFlag = PropFlag.NONE
    dim: int | None = None
    guid: str | Guid | None = None
    reflected: bool = True
    replication: Replication = Replication()
    metadata: Metadata = Metadata()
    factory: Callable[[], Any] | None = None
    class_from: str | None = None
    save_game_only: bool = False


def prop(
    default: T = NO_DEFAULT,
    *,
    factory: Callable[[], T] | None = None,
    name: str | None = None,
    was: str | Sequence[str] = (),
    dim: int | None = None,
    guid: str | Guid | None = None,
    transient: bool = False,
    save_game: bool = False,
    deprecated: bool = False,
    skip_serialization: bool = False,
    config: bool = False,
    global_config: bool = False,
    replicated: bool = False,
    condition: Condition | None = None,
    rep_notify: str | None = None,
    notify_always: bool = False,
    not_replicated: bool = False,
    editor_only: bool = False,
    max_length: int | None = None,
    class_from: str | None = None,
    save_game_only: bool = False,
    specifiers: Sequence[str] = (),
    meta: Mapping[str, str] = NO_META,
) -> T:
    """A field's default and options.

    `name` is its name on disk, and `was` gives former ones. `dim` makes a list a static array of that length. `guid` is
    the property GUID that a Blueprint variable's tag carries. `condition` limits who is sent it, and `rep_notify` names
    a method that a client calls when it arrives; either makes it `replicated`. `factory` is called once, on
    first use, for a default that needs a class which is still to come. `specifiers` and `meta` are kept for `reflect`.
    `max_length` is the most characters, bytes or elements that the field holds. `structops.testing` keeps to it.
    For a `Nested` field, `class_from` names the field beside it that holds its class's path, and `save_game_only`
    limits what it holds to the fields flagged `save_game`.
    """
    if max_length is not None:
        if type(max_length) is not int or max_length < 0:
            raise SchemaError(f"max_length must be a whole number, 0 or more, not {max_length!r}")
        meta = {**meta, MAX_LENGTH: str(max_length)}
    switches = {
        PropFlag.TRANSIENT: transient,
        PropFlag.SAVE_GAME: save_game,
        PropFlag.DEPRECATED: deprecated,
        PropFlag.SKIP_SERIALIZATION: skip_serialization,
        PropFlag.CONFIG: config or global_config,
        PropFlag.GLOBAL_CONFIG: global_config,
        PropFlag.REPLICATED: replicated or bool(condition or rep_notify),
        PropFlag.NOT_REPLICATED: not_replicated,
        PropFlag.EDITOR_ONLY: editor_only,
    }
    flags = PropFlag(sum(flag.value for flag, on in switches.items() if on))
    former = (was,) if isinstance(was, str) else tuple(was)
    replication = Replication(condition, rep_notify, notify_always)
    options = PropOptions(
        default, name, former, flags, dim, guid, True, replication, Metadata.of(specifiers, meta), factory
    )
    options = options._replace(class_from=class_from, save_game_only=save_game_only)
    return cast(T, options)  # To a type checker, this is the default.


def unreflected(default: T) -> T:
    """A member with no UPROPERTY: it is constructed and copied, but only the struct's own hooks save or compare it."""
    return cast(T, PropOptions(default, reflected=False))
