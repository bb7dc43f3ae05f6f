"""SaveGameToSlot and LoadGameFromSlot for declared classes.

A loaded object keeps its file's header, wrappers, preamble and trailer, and is saved with them by default.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from archives.errors import DecodeError, EncodeError, SchemaError, quote
from archives.guid import Guid
from archives.io.files import FilePath, Source, name_of, naming, read_source, write_target
from archives.io.origin import Origin
from archives.memory import Reader, Writer
from archives.save_header import HEADERLESS, SaveHeader
from archives.stock_save_header import stock_header
from archives.versions import NEWEST, CustomVersion, Versions
from archives.wrappers import stack
from structops.classes.base import Object
from structops.classes.operations import baseline_for, kind_of, new_object, rooted
from structops.core.node import Node
from structops.core.record import RecordKind
from structops.kinds.optional import OptionalKind
from structops.migrations.engine_version import ROUNDING
from structops.migrations.steps import check_chain
from structops.redirects import FullName, Redirects
from structops.reflection.heap import identity_of
from structops.reflection.schema import UNKNOWN_PACKAGE, Schema, schemas
from structops.reflection.session import Change, Session
from structops.saves.envelope import Envelope
from structops.saves.save import SaveGame, as_ordinary, envelope_of, read_save

O = TypeVar("O", bound=Object)  # noqa: E741


class OtherClassError(DecodeError):
    """The file is a sound save, but of another class."""


def load_game(
    cls: type[O],
    source: Source,
    *,
    archetype: O | None = None,
    save_game_only: bool = False,
    any_class: bool = False,
    redirects: Redirects | None = None,
    lenient: bool = False,
    report: list[Change] | None = None,
) -> O:
    """Load a save, from a path, bytes or a binary file, onto a new object that starts from the CDO or `archetype`.

    If the file names a declared subclass, the object is of that. If it names another class than the `path` of `cls`,
    it is refused unless `any_class` is set. A conversion that would lose a value is refused unless `lenient`. What was
    renamed, converted, migrated, defaulted, kept or dropped is added to the list `report`.
    """
    data, name = read_source(source)
    with naming(name):
        envelope = envelope_of(as_ordinary(read_save(data)))._replace(origin=Origin(name, data))
        session = Session.for_loading(cls, redirects, lenient, report, save_game_only)
        obj = load_object(cls, envelope, session, archetype, any_class)
    session.finish(report)
    return obj


def load_object(
    cls: type[O], envelope: Envelope, session: Session, archetype: O | None = None, any_class: bool = False
) -> O:
    """As `load_game`, from a save that has been opened."""
    if envelope.frame.layout:
        cause = f"the save is in the layout of {envelope.frame.layout.name}, and is not one object"
        raise OtherClassError(cause, hint="read_save opens it")
    header = envelope.frame.header
    if session.redirects and header.save_class:
        now = str(session.redirects.resolve("class", FullName.parse(header.save_class)))
        if now != str(FullName.parse(header.save_class)):
            session.note("renamed", f"the class {header.save_class} is now {now}")
            header = header._replace(save_class=now if "." in header.save_class else now.rpartition(".")[2])
    cls = _class_for(cls, header.save_class, any_class)
    if not envelope.frame.has_properties:
        raise DecodeError(envelope.frame.problems(None)[0].reason, offset=envelope.frame.properties_offset)
    assert envelope.original is not None
    ar = Reader(envelope.original.payload, header.versions())
    ar.pos, ar.context = envelope.frame.properties_offset, session
    obj = new_object(cls, archetype=archetype)
    try:
        serialize_object(ar, obj)
    except DecodeError as error:
        raise stack.inside(envelope.wrappers, error) from None
    object.__setattr__(obj, "__origin__", envelope._replace(frame=envelope.frame._replace(header=header)))
    return obj


def save_game(
    obj: Object,
    target: FilePath | BinaryIO,
    *,
    engine: str | None = None,
    header: SaveHeader | SaveGame | None = None,
    delta: bool = True,
    save_game_only: bool = False,
    canonical: bool = False,
    types: Mapping[str, str] | None = None,
    lenient: bool = False,
    report: list[Change] | None = None,
    backup: bool = False,
) -> Path | None:
    """Write what differs from the object's archetype or CDO as a GVAS file, to a path (atomically) or a binary file.

    The header is `header`, else a stock one for `engine`, else that of the file that the object was loaded from, else
    the newest engine's. Without `delta` every field is written. With `save_game_only`, only those flagged `save_game`
    are. With `canonical`, properties that were loaded but are undeclared, or equal their defaults, are dropped.
    `types`, `lenient` and `report` are as for `SaveGame.for_engine`.
    """
    baseline = baseline_for(type(obj), identity_of(obj).archetype)
    with naming(name_of(target)):
        envelope = _envelope_for(obj, engine, header)
        ar = Writer(envelope.frame.header.versions())
        old = obj.__origin__.frame.header if obj.__origin__ else envelope.frame.header
        was = ar.versions if old is envelope.frame.header else old.versions()
        is_raised = any(was.stored(line) < line.latest for line in _versions_of(obj.__schema__))
        session = Session(
            delta, save_game_only, canonical, types=types, version_is_raised=is_raised, lenient=lenient, report=[]
        )
        ar.context = session
        if ar.versions.complete_type_names and not was.complete_type_names:
            _refuse_guessed_paths(obj.__schema__)
        serialize_object(ar, obj, baseline)
        if was.large_world_coordinates and not ar.versions.large_world_coordinates:
            _note_rounding(obj, ar.versions, session)
        session.finish(report)
        frame = envelope.frame._replace(header=_listing(envelope.frame.header, ar.used_versions))
        data = envelope.seal(lambda: envelope.put_right(frame.around(ar), None, warn=True))
    return write_target(target, data, backup=backup, origin=obj.__origin__ and obj.__origin__.origin)


def serialize_object(ar: Reader | Writer, obj: Any, baseline: Any = None) -> None:
    """Load or save an object's properties, and its classes' custom versions with them."""
    kind = kind_of(type(obj), ar.versions)
    with rooted(kind, loading=ar.loading):
        for line in _versions_of(obj.__schema__):
            check_chain(line, ar.custom_version(line))
        if isinstance(ar, Reader):
            kind.load(ar, obj, True)
        else:
            kind.save(ar, obj, obj.__schema__.cdo if baseline is None else baseline, True)


def _refuse_guessed_paths(root: Schema) -> None:
    named = (part.type.param(0) for schema in root.reach for field in schema.fields for part in field.spec.walk())
    if guessed := dict.fromkeys(name.name for name in named if name.param(0).name == UNKNOWN_PACKAGE):
        cause = f"5.4 tags give each type's path, and the declarations lack those of {', '.join(guessed)}"
        raise EncodeError(cause, hint=f"put the real package and name in place of each {UNKNOWN_PACKAGE}")


def _note_rounding(obj: Any, versions: Versions, session: Session) -> None:
    """Vectors that were loaded as doubles are going to an engine that has them as floats."""
    for node in Node(kind_of(type(obj), versions), obj).walk():
        kind = node.kind.inner if isinstance(node.kind, OptionalKind) and node.value is not None else node.kind
        for part in node.children() or () if isinstance(kind, RecordKind) else ():
            if isinstance(part.value, float) and abs(part.kind.check(part.value) - part.value) > 0:
                if not session.lenient:
                    raise EncodeError(f"{ROUNDING}; --lenient or lenient=True allows that").within(node.steps)
                session.note("dropped", ROUNDING, node.steps)
                break


def _class_for(cls: Any, stated: str | None, any_class: bool) -> Any:
    def is_named(schema: Schema) -> bool:
        # Before 4.21 a header has only the class's name.
        return (stated or "").lower() in (schema.path.lower(), schema.name.lower())

    if not (isinstance(cls, type) and issubclass(cls, Object)):
        raise TypeError("a save holds an Object; from_bytes loads a struct")
    if is_named(cls.__schema__):
        return cls
    subclass = next((schema.cls for schema in schemas() if issubclass(schema.cls, cls) and is_named(schema)), None)
    if subclass is None and stated and cls.__schema__.path_is_given and not any_class:
        cause = f"the save's class is {quote(stated)}, not {cls.__schema__.path}"
        raise OtherClassError(cause, hint="a class redirect, or any_class=True, loads it all the same")
    return subclass or cls


def _versions_of(root: Schema) -> list[CustomVersion]:
    """The custom versions that a class, its parents and the structs inside it declare."""
    return [line for schema in root.reach for line in schema.version_lines]


def _envelope_for(obj: Any, engine: str | None, header: SaveHeader | SaveGame | None) -> Envelope:
    if engine and header is not None:
        raise SchemaError("give an engine or a header, not both")
    if isinstance(header, SaveGame):
        return envelope_of(as_ordinary(header))
    loaded: Envelope | None = obj.__origin__
    if header is not None:
        return loaded.with_header(header) if loaded else Envelope.of(header)
    if loaded:
        class_path = obj.__schema__.path if obj.__schema__.path_is_given else None
        return loaded.for_engine(engine, class_path) if engine else loaded
    return Envelope.of(stock_header(engine or str(NEWEST.engine), obj.__schema__.path))


def _listing(header: SaveHeader, used: dict[Guid, int]) -> SaveHeader:
    """The header, with the custom versions that were just written."""
    listed = [(guid, used.get(guid, version)) for guid, version in header.custom_versions]
    listed += [entry for entry in used.items() if entry not in listed]
    if used and header.save_game_version in (HEADERLESS, 1):
        raise EncodeError("this header has no place for the custom versions that the class uses")
    return header._replace(custom_versions=tuple(listed))
