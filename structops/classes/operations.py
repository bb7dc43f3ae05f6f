"""What can be done with any declared value: make, compare, copy and clear it, and turn it to and from bytes and text.

Where a value's own type does not say enough, as with a number or a list, `type` takes its annotation.
"""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypedDict, TypeVar, Unpack, cast, overload

from archives.archive import Archive
from archives.bits.archive import BitArchive
from archives.errors import DecodeError, EncodeError, Error, SchemaError, steps_of
from archives.memory import Reader, Writer
from archives.structured.json_formatter import JsonReader, JsonWriter
from archives.structured.slots import Slot
from archives.versions import NEWEST, Versions
from structops.classes.annotations import spec_of, whole_spec
from structops.classes.base import Object, Struct
from structops.classes.struct_kind import DeclaredStructKind
from structops.core.bag import Bag
from structops.core.kind import Kind
from structops.core.port_flags import PortFlags
from structops.core.text_cursor import Cursor
from structops.core.type_table import JsonOutput
from structops.migrations.steps import warn_of_assumed_versions
from structops.redirects import Redirects
from structops.reflection.heap import Heap, identity_of, place_object
from structops.reflection.session import Change, Session
from structops.reflection.spec import DeclaredSite, catalog_for

T = TypeVar("T")
D = TypeVar("D", bound=Struct | Object)
O = TypeVar("O", bound=Object)  # noqa: E741
_type_of = type


def kind_of(annotation: Any, versions: Versions = NEWEST) -> Kind[Any]:
    catalog = catalog_for(versions)
    if not (isinstance(annotation, type) and hasattr(annotation, "__schema__")):
        return DeclaredSite(catalog, "Value", whole_spec(annotation)).declared
    binding = annotation.__schema__.binding(catalog)
    binding.whole = binding.whole or DeclaredSite(catalog, "Value", whole_spec(annotation)).declared
    return binding.whole  # type: ignore[no-any-return]


@contextlib.contextmanager
def rooted(kind: Kind[Any], *, loading: bool = False, is_named: bool = True) -> Iterator[None]:
    """Start each error's path with the class's name, and put a fault in loaded data down to the data."""
    try:
        yield
    except RecursionError:
        raise EncodeError("the values are nested too deeply, or one contains itself") from None
    except Error as error:
        if loading and isinstance(error, EncodeError):
            error = DecodeError(error.cause, offset=error.offset, hint=error.hint).within(steps_of(error))
        if is_named and isinstance(kind, DeclaredStructKind) and not isinstance(error, SchemaError):
            error.within(kind.schema.cls.__name__)
        raise error from None


def default_of(cls: type[D]) -> D:
    """The class default object. New instances start from it, and saves hold what differs from it."""
    cdo: D = cls.__schema__.cdo
    return cdo


def new_object(cls: type[O], name: str | None = None, *, outer: Object | None = None, archetype: O | None = None) -> O:
    """NewObject: an object with a name, inside `outer`, with the values of `archetype` rather than the CDO's."""
    obj: O = cls.__schema__.starting_from(baseline_for(cls, archetype))
    identity_of(obj).archetype = archetype
    place_object(Heap.current() if outer is None else identity_of(outer).heap, obj, name, outer)
    return obj


def baseline_for(cls: Any, archetype: Any) -> Any:
    if archetype is not None and not isinstance(archetype, cls):
        raise SchemaError(f"the archetype of a {cls.__name__} must be a {cls.__name__}")
    return cls.__schema__.cdo if archetype is None else archetype


def find_object(path: str) -> Object | None:
    """The object at a path in the current heap, or None."""
    found: Object | None = Heap.current().find(path)
    return found


def identical(a: T, b: T, port_flags: PortFlags = PortFlags.NONE, *, type: Any = None) -> bool:
    """The comparison behind the delta: a struct's hook if it has one, else field by field. Text ignores case."""
    if type is None and isinstance(a, Struct | Object) and a.__class__ is not b.__class__:
        return False
    if isinstance(a, Bag):
        return a == b
    kind = kind_of(type or _type_of(a))
    with rooted(kind):
        return kind.identical(a, b, port_flags)


def copy(value: T, *, type: Any = None) -> T:
    """A copy that shares nothing with `value` but the objects that it refers to. Structs may have their own way."""
    if isinstance(value, Bag):
        return cast(T, value.copy())
    kind = kind_of(type or _type_of(value))
    with rooted(kind):
        copied: T = kind.copy(value)
    if isinstance(value, Object):
        identity_of(copied).archetype = identity_of(value).archetype
    return copied


def clear(value: Struct) -> None:
    """ClearScriptStruct: construct a struct again in place, or zero it if it has Trait.ZERO_CONSTRUCTOR."""
    if value.__schema__.frozen:
        raise EncodeError(f"{_type_of(value).__name__} is frozen")
    state = value.__schema__.new().__getstate__()
    vars(value).clear()
    value.__setstate__(state)


def export_text(
    value: Any, *, delta: bool = True, exact: bool = False, type: Any = None, port_flags: PortFlags = PortFlags.NONE
) -> str:
    """The engine's text form, such as `(X=1.000000,Name="a")`.

    With `delta`, fields that equal the default's are left out. With `exact`, no digit is lost to the six decimals.
    """
    kind = kind_of(type or _type_of(value))
    port_flags |= (PortFlags.NONE if delta else PortFlags.ALL_FIELDS) | (PortFlags.EXACT if exact else PortFlags.NONE)
    with rooted(kind):
        return kind.export_text(value, None, port_flags)


@overload
def import_text(type: type[T], text: str | Cursor, *, port_flags: PortFlags = ...) -> T: ...
@overload
def import_text(type: object, text: str | Cursor, *, port_flags: PortFlags = ...) -> Any: ...
def import_text(type: object, text: str | Cursor, *, port_flags: PortFlags = PortFlags.NONE) -> Any:
    """A value from the engine's text form. Fields that it leaves out have their defaults.

    Given an import hook's cursor, this reads one value there and leaves the rest.
    """
    kind = kind_of(type)
    if isinstance(text, Cursor):
        return kind.import_text(text, None, port_flags | PortFlags.DELIMITED)
    cursor = Cursor(text)
    with rooted(kind, loading=True):
        value = kind.import_text(cursor, None, port_flags)
        if cursor.peek():
            raise cursor.error("expected the end of the text")
    return value


def to_bytes(
    value: Any,
    *,
    engine: str | Versions = NEWEST,
    delta: bool = True,
    save_game_only: bool = False,
    canonical: bool = False,
    type: Any = None,
) -> bytes:
    """One value as the engine's bytes, with no header. The options are those of `save_game`."""
    ar = Writer(_versions(engine))
    ar.context = Session(delta, save_game_only, canonical)
    kind = kind_of(type or _type_of(value), ar.versions)
    with rooted(kind):
        kind.save(
            ar, kind.own(value), kind.schema.cdo if isinstance(kind, DeclaredStructKind) else kind.default(), True
        )
    return bytes(ar)


class _LoadOptions(TypedDict, total=False):
    save_game_only: bool
    redirects: Redirects | None
    lenient: bool
    report: list[Change] | None


@overload
def from_bytes(type: type[T], data: bytes, *, engine: str | Versions = ..., **options: Unpack[_LoadOptions]) -> T: ...
@overload
def from_bytes(type: object, data: bytes, *, engine: str | Versions = ..., **options: Unpack[_LoadOptions]) -> Any: ...
def from_bytes(
    type: object,
    data: bytes,
    *,
    engine: str | Versions = NEWEST,
    save_game_only: bool = False,
    redirects: Redirects | None = None,
    lenient: bool = False,
    report: list[Change] | None = None,
) -> Any:
    """The value that `to_bytes` wrote for the same engine. It must take all of `data`. See `load_game` too."""
    ar = Reader(data, _versions(engine))
    session = ar.context = Session.for_loading(type, redirects, lenient, report, save_game_only)
    kind = kind_of(type, ar.versions)
    warn_of_assumed_versions(getattr(type, "__schema__", None), engine)
    with rooted(kind, loading=True):
        start = kind.schema.starting_from(kind.schema.cdo) if isinstance(kind, DeclaredStructKind) else kind.default()
        value = kind.load(ar, start, True)
        if ar.remaining:
            raise DecodeError(f"{ar.remaining} bytes are left after the value", offset=ar.pos)
    session.finish(report)
    return value


def to_json(value: Any, *, type: Any = None) -> str:
    """One value in the structured archive's JSON form, with every field that is saved."""
    kind, writer = kind_of(type or _type_of(value)), JsonWriter()
    with rooted(kind):
        writer.open().embed(_Codec(kind), value)
    return writer.text()


@overload
def from_json(type: type[T], text: str | bytes) -> T: ...
@overload
def from_json(type: object, text: str | bytes) -> Any: ...
def from_json(type: object, text: str | bytes) -> Any:
    """The value that `to_json` wrote. Fields that are left out have their defaults."""
    if isinstance(text, Mapping | list):
        raise TypeError(f"from_json takes text, not a {_type_of(text).__name__}; use from_dict for that")
    kind = kind_of(type)
    with rooted(kind, loading=True):
        return JsonReader(text).open().embed(_Codec(kind), None)


def serialize(ar: Archive | Slot, value: T, type: Any = None) -> T:
    """For a hook: load or save a value as a property of its type is stored or sent. An object is a reference."""
    annotation = type or (_type_of(value) | None if isinstance(value, Object) else _type_of(value))
    codec = _Codec(DeclaredSite(catalog_for(ar.versions), "Value", spec_of(annotation)).declared)
    result: T = ar.embed(codec, value) if isinstance(ar, Slot) else codec.serialize(ar, value)
    return result


class _Codec(NamedTuple):
    kind: Kind[Any]

    def serialize(self, ar: Archive, value: Any) -> Any:
        if isinstance(ar, BitArchive):
            return self.kind.net(ar, self.kind.default() if value is None and ar.loading else value)
        if isinstance(ar, Reader):
            return self.kind.read(ar)
        assert isinstance(ar, Writer)
        self.kind.write(ar, self.kind.own(value))
        return value

    def to_json(self, value: Any) -> object:
        return self.kind.to_json(self.kind.own(value), JsonOutput())

    def from_json(self, data: object) -> Any:
        return self.kind.from_json(data)


def _versions(engine: str | Versions) -> Versions:
    return Versions.of_engine(engine) if isinstance(engine, str) else engine
