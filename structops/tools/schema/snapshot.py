"""A schema snapshot: today's declarations as JSON to commit, from which the same classes can be built again."""

import enum
import json
import re
import sys
import types
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import msgspec

from archives.errors import DecodeError, Error, quote
from archives.io.files import Source, naming, read_source
from archives.io.json_text import Strict, dump_json, load_document
from structops.classes.base import Object, Struct
from structops.classes.introspection import reachable_types
from structops.classes.operations import from_json
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.kinds.structs import NATIVES
from structops.reflection.engine_types import CPP_ENGINE
from structops.reflection.fields import CPP_DEFAULT, CPP_TYPE, NOT_SAVED, As, PropFlag, PropOptions
from structops.reflection.heap import Weak
from structops.reflection.kinds.enums import Enum, can_be_member, options_of
from structops.reflection.schema import Field, Schema, unregister
from structops.reflection.spec import ANY_TYPE
from structops.traits.flags import ANY_SERIALIZER, Trait
from structops.traits.hooks import unported_hooks_decline

FORMAT = "structops-schema"
VERSION = 1
# The metadata in which the header tool names what a field's pointers point to, and a parent that it does not have.
CPP_TARGET, CPP_PARENT = "CppTarget", "CppParent"
# The attribute of a module that was loaded from headers. By class and field, it has the type and the default in C++.
CPP_FIELDS = "__cpp_fields__"
_DIGESTS = re.compile(r"/\* ([0-9a-f]{8}) ([0-9a-f]{8}) \*/")


class FieldRecord(Strict):
    name: str
    type: str
    default: Any
    dim: int | None = None
    flags: tuple[str, ...] = ()
    # What a header says of it that the type and the default here do not.
    cpp: str | None = None
    target: str | None = None

    @property
    def is_saved(self) -> bool:
        return not set(_names(NOT_SAVED)) & set(self.flags)


class ClassRecord(Strict):
    kind: Literal["struct", "object"]
    fields: list[FieldRecord]
    traits: tuple[str, ...] = ()
    guid: str | None = None
    # The custom versions of the class and its parents, by GUID.
    versions: dict[str, int] = msgspec.field(default_factory=dict)
    unknown_parent: str | None = None
    is_engine: bool = False


class EnumRecord(Strict):
    entries: dict[str, int]
    scoped: bool = True
    is_engine: bool = False


class Snapshot(Strict):
    format: str
    version: int
    classes: dict[str, ClassRecord]
    enums: dict[str, EnumRecord]


def enum_path(cls: type[enum.Enum]) -> str:
    return ".".join(options_of(cls)[:2])


def take_snapshot(module: types.ModuleType) -> str:
    """The JSON snapshot of a module's declarations."""
    found = reachable_types(module)
    with unported_hooks_decline():
        classes = {cls.__schema__.path: _class_record(cls.__schema__) for cls in found if hasattr(cls, "__schema__")}
    enums = {enum_path(cls): _enum_record(cls) for cls in found if not hasattr(cls, "__schema__")}
    snapshot = Snapshot(FORMAT, VERSION, dict(sorted(classes.items())), dict(sorted(enums.items())))
    return dump_json(msgspec.to_builtins(snapshot), indent=2) + "\n"


def _class_record(schema: Schema) -> ClassRecord:
    return ClassRecord(
        kind="object" if schema.is_object else "struct",
        fields=[_field_record(schema, field, kind) for field, kind, _ in schema.members],
        traits=_names(schema.traits),
        guid=str(schema.guid) if schema.guid else None,
        versions={str(owner.version.guid): owner.version.latest for owner in schema.lineage if owner.version},
        unknown_parent=class_meta(schema, CPP_PARENT),
        is_engine=CPP_ENGINE in schema.metadata.meta,
    )


def _field_record(schema: Schema, field: Field, kind: Kind[Any]) -> FieldRecord:
    as_json = kind.to_json(kind.own(getattr(schema.cdo, field.attribute)), JsonOutput())
    cpp, target = unread_cpp(schema, field), field.metadata.meta.get(CPP_TARGET)
    return FieldRecord(field.name, str(field.spec.type), as_json, field.dim, _names(field.flags), cpp, target)


def class_meta(schema: Schema | None, key: str) -> str | None:
    """From the class, or else from the nearest parent that has it."""
    while schema and key not in schema.metadata.meta:
        schema = schema.parent
    return schema.metadata.meta[key] if schema else None


def unread_cpp(schema: Schema, field: Field) -> str | None:
    """A subclass's constructor may replace an inherited field's default, with one that is known or not."""
    meta, replaced = field.metadata.meta, class_meta(schema, f"{CPP_DEFAULT}.{field.name}")
    return (
        " = ".join(filter(None, (meta.get(CPP_TYPE), meta.get(CPP_DEFAULT) if replaced is None else replaced))) or None
    )


def _enum_record(cls: type[enum.Enum]) -> EnumRecord:
    numbers = {
        name: entry.value if isinstance(entry.value, int) else at
        for at, (name, entry) in enumerate(cls.__members__.items())
    }
    return EnumRecord(numbers, options_of(cls).scoped, CPP_ENGINE in options_of(cls).metadata.meta)


def _names(flags: Iterable[enum.Flag]) -> tuple[str, ...]:
    return tuple(str(flag.name) for flag in flags)


def read_snapshot(source: Source) -> Snapshot:
    data, name = read_source(source)
    with naming(name):
        document = load_document(data, "a schema snapshot", FORMAT, VERSION)
        try:
            return msgspec.convert(document, Snapshot)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise DecodeError(f"the snapshot is damaged: {error}") from None


class OldTypes:
    """A snapshot's classes, built again. They have no hooks, and lookups by path do not find them.

    A snapshot cannot hold a serializer, so a struct that had one is stood in for by the current one of its path.
    """

    def __init__(self, snapshot: Snapshot, current: dict[str, Any]) -> None:
        self.snapshot = msgspec.structs.replace(snapshot, classes=dict(snapshot.classes), enums=dict(snapshot.enums))
        _keep_what_the_game_decides(snapshot, current)
        self._current = current
        self._built: dict[str, Any] = {}
        self._building: set[str] = set()

    def get(self, path: str) -> Any:
        """The class, or None if it cannot be built."""
        if path not in self._built and path not in self._building:
            self._building.add(path)
            try:
                self._built[path] = self._build(path, self.snapshot.classes[path])
            except KeyError as error:
                raise DecodeError(f"the snapshot is damaged: it lacks {quote(str(error.args[0]))}") from None
        return self._built.get(path)

    def _build(self, path: str, record: ClassRecord) -> Any:
        traits = Trait(sum(Trait[name].value for name in set(record.traits)))
        if traits & ANY_SERIALIZER:
            current = self._current.get(path)
            return current if current and current.__schema__.traits & ANY_SERIALIZER else None
        annotations, members = {}, {}
        for number, field in enumerate(record.fields):
            annotation = self._annotation(TypeName.parse(field.type))
            if annotation is None:
                continue
            if field.type == "ArrayProperty(ByteProperty)" and not isinstance(field.default, list):
                annotation = bytes
            annotation = _generic(list, annotation) if field.dim else annotation
            flags = PropFlag(sum(PropFlag[name].value for name in set(field.flags)))
            annotations[f"field{number}"] = annotation
            members[f"field{number}"] = PropOptions(name=field.name, flags=flags, dim=field.dim)._replace(
                **_default(annotation, field)
            )
        cls: Any = type(
            path.rpartition(".")[2],
            (Object if record.kind == "object" else Struct,),
            {"__annotations__": annotations, "__module__": __name__, **members},
            path=path,
            guid=record.guid,
            frozen=record.kind == "struct",
            traits=traits & (Trait.ATOMIC | Trait.IMMUTABLE),
        )
        unregister(cls)
        return cls

    def _annotation(self, type_name: TypeName, is_optional: bool = False) -> Any:
        generic = {"ArrayProperty": list, "SetProperty": set, "MapProperty": dict}.get(type_name.name)
        named = type_name.param(0)
        path = f"{named.param(0).name}.{named.name}"
        if generic or type_name.name == "OptionalProperty":
            parts = [self._annotation(param, not generic) for param in type_name.params]
            return None if None in parts else _generic(generic, *parts) if generic else parts[0] | None
        if type_name.name in ("ObjectProperty", "WeakObjectProperty") and not is_optional:
            return Object | None if type_name.name == "ObjectProperty" else Weak[Object]  # A default may be null.
        if type_name == ANY_TYPE:
            return Opaque
        if type_name.name == "StructProperty":
            if path in self.snapshot.classes or named.name in self.snapshot.classes:
                return self.get(path if path in self.snapshot.classes else named.name)
            if named.name not in NATIVES:
                return None
        elif path in self.snapshot.enums:
            return self._enum(path, type_name.name == "ByteProperty")
        return Annotated[Any, As(str(type_name))]

    def _enum(self, path: str, as_byte: bool) -> Any:
        if path not in self._built:
            record = self.snapshot.enums[path]
            options = {"path": path, "as_byte": as_byte, "scoped": record.scoped}
            self._built[path] = types.new_class(
                path.rpartition(".")[2], (Enum,), options, lambda body: _fill(body, record.entries)
            )
            unregister(self._built[path])
        return self._built[path]


def _keep_what_the_game_decides(snapshot: Snapshot, current: dict[str, Any]) -> None:
    """Take from a snapshot what differs only by what the header tool knows, so that it is not seen as a change."""
    for records in (snapshot.classes, snapshot.enums):
        for path in [path for path, record in records.items() if record.is_engine]:
            del records[path]
    for path, record in snapshot.classes.items():
        if path not in current:
            continue
        schema = current[path].__schema__
        sources = getattr(sys.modules.get(schema.cls.__module__), CPP_FIELDS, {}).get(path, {})
        members = {member.field.name: member for member in schema.members}
        for at, old in enumerate(record.fields):
            if old.cpp and (member := members.get(old.name)):
                now = _field_record(schema, member.field, member.kind)
                record.fields[at] = _as_read_today(old, now, sources.get(old.name))


def _as_read_today(old: FieldRecord, now: FieldRecord, source: tuple[str, str] | None) -> FieldRecord:
    if old.type == now.type and _is_same_cpp(old.cpp or "", now.cpp or "", is_opaque=old.type == str(ANY_TYPE)):
        return msgspec.structs.replace(old, cpp=now.cpp)
    if source and _is_now_read(old, *source):
        if old.type == str(ANY_TYPE) != now.type:
            return msgspec.structs.replace(old, cpp=now.cpp)
        if not now.cpp and old.type == now.type:
            return msgspec.structs.replace(old, cpp=None, default=now.default)
    return old


def with_one_digest(cpp: str) -> str:
    """Quoted C++ ends in `/* a b */`: a digest of the code that it leads to, and one that ignores functions' names."""
    return _DIGESTS.sub(r"/* \1 */", cpp)


def with_names_hidden(cpp: str) -> str:
    """The last digest that ignores functions' names stands for all the C++ before it."""
    found = list(_DIGESTS.finditer(cpp))
    return f"_{found[-1][2]}{cpp[found[-1].end() :]}" if found else cpp


def _is_same_cpp(old: str, now: str, *, is_opaque: bool) -> bool:
    if is_opaque and old.partition(" = ")[0] != now.partition(" = ")[0]:
        return False
    return (
        with_names_hidden(old) == with_names_hidden(now) or old == with_one_digest(now) or now == with_one_digest(old)
    )


def _is_now_read(old: FieldRecord, cpp_type: str, default: str) -> bool:
    """Whether the C++ that the snapshot could only quote is the same today. Its digest is of code that was not run."""
    quoted = re.sub(r" /\* [0-9a-f]{8} \*/", "", with_one_digest(old.cpp or ""))
    if old.type == str(ANY_TYPE):
        was_type, _, quoted = quoted.partition(" = ")
        return was_type == cpp_type and (quoted == default or (not quoted and default in ("", "{}", f"{cpp_type}()")))
    return default == quoted or default.endswith(f"; {quoted}")


def _fill(body: dict[str, Any], entries: dict[str, int]) -> None:
    for name, number in entries.items():
        if not can_be_member(name) and (name.startswith("_") or name == "mro"):
            raise DecodeError(f"the snapshot is damaged: {quote(name)} cannot be an enum's entry")
        body[name] = number


def _generic(generic: Any, *parts: Any) -> Any:
    return generic[parts]


def _default(annotation: Any, field: FieldRecord) -> dict[str, Any]:
    try:
        return {"default": from_json(annotation, json.dumps(field.default))}
    except Error:  # It holds a field that could not be built, such as one of its own type.
        return {}
