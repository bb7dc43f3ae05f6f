"""A whole graph of objects, with shared references and cycles, in our own container (see docs/reference/objects.md).

GVAS stores a reference as a path only. Here, every object that the root leads to is stored once, and a reference to it
is its number.
"""

from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

from archives.archive import Archive
from archives.errors import DecodeError, SchemaError, quote, suggest
from archives.guid import ZERO_GUID
from archives.io.files import FilePath, Source, naming, read_source, write_target
from archives.memory import Reader, Writer
from archives.versions import NEWEST, Versions
from structops.classes.base import Object, Package
from structops.redirects import FullName
from structops.reflection.heap import External, Heap, identity_of, place_object
from structops.reflection.schema import schema_at, schemas
from structops.reflection.session import Session
from structops.saves.typed import serialize_object

O = TypeVar("O", bound=Object)  # noqa: E741
MAGIC = b"SOGRAPH\0"
VERSION = 1


class _Entry(NamedTuple):
    """An object. With no class, it is only a path: weak references lead to it, but it is no part of the graph."""

    class_path: str = ""
    name: str = ""
    outer: str = ""
    archetype: str = ""
    properties: bytes = b""

    def serialize(self, ar: Archive) -> "_Entry":
        return _Entry(
            ar.string(self.class_path),
            ar.string(self.name),
            ar.string(self.outer),
            ar.string(self.archetype),
            ar.blob(self.properties),
        )


def _serialize_head(ar: Archive, versions: Versions) -> Versions:
    if ar.raw(len(MAGIC), MAGIC) != MAGIC:
        raise DecodeError("not an object graph", offset=0, hint="load_game loads a GVAS save")
    if (version := ar.i32(VERSION)) != VERSION:
        raise DecodeError(f"the graph's format version is {version}", offset=8, hint=f"this release reads {VERSION}")
    ue4, ue5 = ar.i32(versions.ue4), ar.i32(versions.ue5)
    custom = ar.array(list(versions.custom.items()), lambda pair: (ar.guid(pair[0]), ar.i32(pair[1])), (ZERO_GUID, 0))
    return Versions(ue4, ue5, custom=dict(custom))


class _Numbering:
    """Numbers objects as references to them are written, and queues those that are strongly held."""

    def __init__(self) -> None:
        self.objects: list[Any] = []
        self.queue: list[int] = []
        self._numbers: dict[int, int] = {}
        self._queued: set[int] = set()

    def link(self, obj: Any, weak: bool = False) -> str:
        if obj is None or identity_of(obj).is_cdo:
            return "" if obj is None else identity_of(obj).path
        number = self._numbers.setdefault(id(obj), len(self.objects))
        if number == len(self.objects):
            self.objects.append(obj)
        if not weak and number not in self._queued:
            self._queued.add(number)
            self.queue.append(number)
        return f"#{number}"


def save_graph(
    root: Object,
    target: FilePath | BinaryIO,
    *,
    save_game_only: bool = False,
    canonical: bool = False,
    backup: bool = False,
) -> Path | None:
    """Write an object and all that its saved references, outers and archetypes lead to."""
    if identity_of(root).is_cdo:
        raise SchemaError("a class default object cannot be saved")
    numbering, entries, custom = _Numbering(), {}, dict(NEWEST.custom)
    numbering.link(root)
    for number in numbering.queue:
        obj = numbering.objects[number]
        identity, schema, ar = identity_of(obj), obj.__schema__, Writer()
        ar.context = Session(save_game_only=save_game_only, canonical=canonical, link=numbering.link)
        with naming(identity.path):
            serialize_object(ar, obj)
        custom |= ar.used_versions
        outer, archetype = numbering.link(identity.outer), numbering.link(identity.archetype)
        entries[number] = _Entry(schema.path, identity.name, outer, archetype, bytes(ar))
    table = [entries.get(number) or _Entry(name=identity_of(obj).path) for number, obj in enumerate(numbering.objects)]
    ar = Writer()
    _serialize_head(ar, Versions(NEWEST.ue4, NEWEST.ue5, custom=custom))
    ar.array(table, lambda entry: entry.serialize(ar), _Entry())
    return write_target(target, bytes(ar), backup=backup)


def load_graph(cls: type[O], source: Source) -> O:
    """Load a graph into the current heap, and return its root, which must be a `cls`.

    Classes are found by path among those already declared. An object whose name is taken gets a number after it.
    """
    data, name = read_source(source)
    with naming(name):
        ar = Reader(data)
        ar.versions = _serialize_head(ar, NEWEST)
        # Each entry, and where its properties end.
        table = ar.array([], lambda blank: (blank[0].serialize(ar), ar.pos), (_Entry(), 0))
        if ar.remaining or not table:
            raise DecodeError("the table of objects does not end where the file does", offset=ar.pos)
        return _Loader(cls, ar, table).load()  # type: ignore[no-any-return]


class _Loader:
    def __init__(self, root: Any, ar: Reader, table: list[tuple[_Entry, int]]) -> None:
        self._root = root
        self._ar = ar
        self._table = table
        self._heap = Heap.current()
        self._classes = {root.__schema__.path: root.__schema__}
        self._objects = [self._create(entry, end) for entry, end in table]

    def load(self) -> Any:
        if not isinstance(self._objects[0], self._root):
            raise DecodeError(
                f"the graph's root is a {self._table[0][0].class_path}, not a {self._root.__name__}", offset=0
            )
        stored = [
            (obj, entry, end) for obj, (entry, end) in zip(self._objects, self._table, strict=True) if entry.class_path
        ]
        for obj, entry, end in stored:
            self._place(obj, entry, end)
        for obj, entry, end in stored:
            ar = self._ar.window(end - len(entry.properties), end)
            ar.context = Session(resolve=self._resolve, redirects=self._root.__schema__.redirects)
            serialize_object(ar, obj)
            if ar.remaining:
                raise DecodeError(f"{ar.remaining} bytes are left after the properties", offset=ar.pos)
        return self._objects[0]

    def _create(self, entry: _Entry, offset: int) -> Any:
        if not entry.class_path:
            return self._heap.find(entry.name) or External(entry.name)
        if entry.class_path not in self._classes:
            redirects = self._root.__schema__.redirects
            path = str(redirects.resolve("class", FullName.parse(entry.class_path))) if redirects else entry.class_path
            self._classes[entry.class_path] = schema_at(path, is_object=True, prefer=self._root.__module__)
        schema = self._classes[entry.class_path]
        if schema is None:
            hint = suggest(entry.class_path, (schema.path for schema in schemas() if schema.is_object))
            raise DecodeError(f"no declared class has the path {quote(entry.class_path)}", offset=offset, hint=hint)
        existing = self._heap.find(entry.name) if schema.cls is Package and not entry.outer else None
        return existing or schema.starting_from(schema.cdo)

    def _place(self, obj: Any, entry: _Entry, offset: int) -> None:
        outer, archetype = (self._resolve(link) or self._heap.find(link) for link in (entry.outer, entry.archetype))
        ancestor = outer
        while isinstance(ancestor, Object) and ancestor is not obj:
            ancestor = identity_of(ancestor).outer
        try:
            if ancestor is not None or not isinstance(archetype, type(obj) | None):
                raise SchemaError("an object's outer or archetype is not one that it can have")
            place_object(self._heap, obj, entry.name, outer, or_numbered=True)
        except SchemaError as error:
            raise DecodeError(error.cause, offset=offset) from None
        identity_of(obj).archetype = archetype

    def _resolve(self, link: str) -> Any:
        if not link.startswith("#"):
            return None
        if not (link[1:].isdecimal() and len(link) < 12 and int(link[1:]) < len(self._objects)):
            raise DecodeError(f"there is no object {quote(link)}")
        return self._objects[int(link[1:])]
