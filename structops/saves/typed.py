"""SaveGameToSlot and LoadGameFromSlot for declared classes.

A loaded object keeps its file's header, wrappers, preamble and trailer, and is saved with them by default.
"""

from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from archives.errors import DecodeError, EncodeError, SchemaError, quote
from archives.files import FilePath, Source, name_of, naming, read_source, write_target
from archives.guid import Guid
from archives.header import HEADERLESS, SaveHeader
from archives.memory import Reader, Writer
from archives.stock_header import stock_header
from archives.versions import NEWEST, CustomVersion, Versions
from archives.wrappers import stack
from structops.classes.base import Object
from structops.classes.heap import identity_of
from structops.classes.operations import baseline_for, kind_of, new_object, rooted
from structops.classes.schema import Schema, schemas
from structops.classes.session import Session
from structops.saves.envelope import Envelope
from structops.saves.frame import Frame
from structops.saves.save import SaveGame, read_save

O = TypeVar("O", bound=Object)  # noqa: E741


def load_game(
    cls: type[O], source: Source, *, archetype: O | None = None, save_game_only: bool = False, any_class: bool = False
) -> O:
    """Load a save, from a path, bytes or a binary file, onto a new object that starts from the CDO or `archetype`.

    If the file names a declared subclass, the object is of that. If it names another class than the `path` of `cls`,
    it is refused unless `any_class` is set.
    """
    data, name = read_source(source)
    with naming(name):
        envelope = read_save(data)._envelope
        header = envelope.frame.header
        cls = _class_for(cls, header.save_class, any_class)
        assert envelope.original is not None
        ar = Reader(envelope.original.payload, header.versions())
        ar.pos, ar.context = envelope.frame.properties_offset, Session(save_game_only=save_game_only)
        kind, obj = kind_of(cls, ar.versions), new_object(cls, archetype=archetype)
        try:
            with rooted(kind, loading=True):
                for version in versions_of(cls.__schema__):
                    ar.custom_version(version)
                kind.load(ar, obj, True)
        except DecodeError as error:
            raise stack.inside(envelope.wrappers, error) from None
    object.__setattr__(obj, "__origin__", envelope)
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
    backup: bool = False,
) -> Path | None:
    """Write what differs from the object's archetype or CDO as a GVAS file, to a path (atomically) or a binary file.

    The header is `header`, else a stock one for `engine`, else that of the file that the object was loaded from, else
    the newest engine's. Without `delta` every field is written. With `save_game_only`, only those flagged `save_game`
    are. With `canonical`, properties that were loaded but are undeclared, or equal their defaults, are dropped.
    """
    baseline = baseline_for(type(obj), identity_of(obj).archetype)
    with naming(name_of(target)):
        envelope = _envelope_for(obj, engine, header)
        ar = Writer(envelope.frame.header.versions())
        ar.context = Session(delta, save_game_only, canonical)
        kind = kind_of(type(obj), ar.versions)
        with rooted(kind):
            for version in versions_of(obj.__schema__):
                ar.custom_version(version)
            kind.save(ar, obj, baseline, True)
        frame = envelope.frame._replace(header=_listing(envelope.frame.header, ar.used_versions))
        data = envelope.seal(frame.around(ar.buffer))
    return write_target(target, data, backup=backup)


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
        raise DecodeError(cause, hint="any_class=True loads it all the same")
    return subclass or cls


def versions_of(root: Schema) -> list[CustomVersion]:
    """The custom versions that a class, its parents and the structs inside it declare."""
    found, seen = [root], {root}
    for schema in found:
        held = (part.cls for field in schema.fields for part in field.spec.walk() if part.type.name == "StructProperty")
        for other in (schema.parent, *(cls.__schema__ for cls in held if cls)):
            if other and other not in seen:
                seen.add(other)
                found.append(other)
    return [schema.version for schema in found if schema.version]


def _envelope_for(obj: Any, engine: str | None, header: SaveHeader | SaveGame | None) -> Envelope:
    if engine and header is not None:
        raise SchemaError("give an engine or a header, not both")
    if isinstance(header, SaveGame):
        return header._envelope
    loaded: Envelope | None = obj.__origin__
    if header is None:
        if loaded and (not engine or Versions.of_engine(engine).engine[:2] == loaded.frame.header.engine[:2]):
            return loaded
        keeps_class = loaded and not obj.__schema__.path_is_given and loaded.frame.header.save_class
        header = stock_header(engine or str(NEWEST.engine), keeps_class or obj.__schema__.path)
    header.check()
    frame = Frame(header, control=b"\0" if header.versions().tag_extensions else b"")
    if not loaded:
        return Envelope(frame)
    old = loaded.frame
    if old.problems(None) and old.header.versions().layout != header.versions().layout:
        raise EncodeError("the loaded file has bytes of its class's own, which cannot be rewritten for another engine")
    control = old.control if old.control and frame.control else frame.control
    return loaded._replace(frame=old._replace(header=header, control=control))


def _listing(header: SaveHeader, used: dict[Guid, int]) -> SaveHeader:
    """The header, with the custom versions that were just written."""
    listed = [(guid, used.get(guid, version)) for guid, version in header.custom_versions]
    listed += [entry for entry in used.items() if entry not in listed]
    if used and header.save_game_version in (HEADERLESS, 1):
        raise EncodeError("this header has no place for the custom versions that the class uses")
    return header._replace(custom_versions=tuple(listed))
