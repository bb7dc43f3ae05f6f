"""FRepLayout: a class's replicated fields flattened to commands, which handles number.

A struct becomes its members, unless it has a net form of its own. An array is one command, with a list of its own.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from archives.guid import Guid
from structops.classes.operations import kind_of
from structops.classes.struct_kind import DeclaredStructKind
from structops.core.kind import Kind
from structops.core.record import Record, RecordKind, engine_name
from structops.kinds.arrays import ArrayKind
from structops.kinds.references import GuidKind
from structops.net.replay_streams import chained_checksum
from structops.net.values import has_delta_hook
from structops.reflection.kinds.raw import StaticArrayKind

_SENT_WHOLE = {"Vector", "Vector2D", "Plane", "Rotator", "Quat", "DateTime", "Timespan"}
_CPP_TYPES = {
    **{f"{kind}{width}Property": f"{kind.lower()}{width}" for kind in ("Int", "UInt") for width in (8, 16, 32, 64)},
    **{f"{name}Property": name.lower() for name in ("Bool", "Float", "Double")},
    "IntProperty": "int32",
    "ByteProperty": "uint8",
    "StrProperty": "FString",
    "NameProperty": "FName",
    "TextProperty": "FText",
    "ArrayProperty": "TArray",
}
Key = str | int


class Command(NamedTuple):
    path: str
    # From the object, or from an array's element, down to the value.
    keys: tuple[Key, ...]
    kind: Kind[Any]
    replay_handle: int
    checksum: int | None
    # What goes into the checksum besides the type: the parent's checksum, the name and the static array index.
    checksum_parts: tuple[int | None, str, int]
    # For a dynamic array, the commands of one element.
    inner: "list[Command] | None" = None

    def get(self, value: Any) -> Any:
        for key in self.keys:
            value = _part(value, key)
        return value

    def replaced(self, value: Any, new: Any, depth: int = 0) -> Any:
        """`value` with this command's part as `new`. Nothing that others may share is changed."""
        if depth == len(self.keys):
            return new
        key = self.keys[depth]
        new = self.replaced(_part(value, key), new, depth + 1)
        if isinstance(key, int):
            if isinstance(value, Guid):
                return Guid.from_bytes(
                    bytes(value)[: 4 * key] + new.to_bytes(4, "little") + bytes(value)[4 * key + 4 :]
                )
            return [*value[:key], new, *value[key + 1 :]]
        if isinstance(value, Record):
            return msgspec.structs.replace(value, **{key: new})
        if isinstance(value, dict):
            return value | {key: new}
        copied = value.__schema__.copy_fields(value)
        vars(copied)[key] = new
        return copied


def _part(value: Any, key: Key) -> Any:
    if isinstance(value, Guid) and isinstance(key, int):
        return int.from_bytes(bytes(value)[4 * key : 4 * key + 4], "little")
    return value[key] if isinstance(key, int) or isinstance(value, dict) else getattr(value, key)


class _Place(NamedTuple):
    path: str = ""
    keys: tuple[Key, ...] = ()
    checksum: int | None = 0
    structs: tuple[Any, ...] = ()


class _Flattener:
    def __init__(self) -> None:
        self._handles = 0

    def field(self, place: _Place, name: str, key: Key | None, kind: Kind[Any]) -> Iterator[Command]:
        keys = place.keys if key is None else (*place.keys, key)
        path = place.path + ("[]" if key is None else f".{name}")
        if isinstance(kind, StaticArrayKind):
            for slot in range(kind.dim):
                yield from self._value(
                    place._replace(path=f"{path}[{slot}]", keys=(*keys, slot)), name, kind.element, slot
                )
        else:
            yield from self._value(place._replace(path=path, keys=keys), name, kind, 0)

    def _value(self, place: _Place, name: str, kind: Kind[Any], slot: int) -> Iterator[Command]:
        cpp_type, parts = _cpp_type(kind), (place.checksum, name, slot)
        is_known = cpp_type is not None and place.checksum is not None
        place = place._replace(
            checksum=chained_checksum(place.checksum or 0, name, cpp_type or "", slot) if is_known else None
        )
        # A struct that holds an array of itself cannot be flattened, so the inner one goes whole.
        if (members := _members(kind)) is not None and kind.type not in place.structs:
            for member in members:
                yield from self.field(place._replace(structs=(*place.structs, kind.type)), *member)
            return
        self._handles += 1
        command = Command(place.path.removeprefix("."), place.keys, kind, self._handles, place.checksum, parts)
        if isinstance(kind, ArrayKind):
            command = command._replace(inner=list(self.field(place._replace(keys=()), name, None, kind.element)))
            self._handles += 1  # The command that closes the array.
        yield command


def _members(kind: Kind[Any]) -> list[tuple[str, Key, Kind[Any]]] | None:
    if isinstance(kind, DeclaredStructKind) and "net_serialize" not in kind.hooks:
        return [(member.field.name, member.field.attribute, member.kind) for member in kind.net_members]
    if kind.type.name != "StructProperty":
        return None
    if isinstance(kind, GuidKind):
        return [(name, word, kind.site.plain("UInt32Property")) for word, name in enumerate("ABCD")]
    if isinstance(kind, RecordKind) and kind.size and kind.record.__name__ not in _SENT_WHOLE:
        return [(engine_name(name), name, part) for name, part in kind.fields.items()]
    return None


def _cpp_type(kind: Kind[Any]) -> str | None:
    """None where a declaration does not tell: an object's class has a prefix, and an enum has several spellings."""
    if kind.type.name == "StructProperty":
        return f"F{getattr(kind, 'net_name', kind.type.param(0).name)}"
    return None if kind.type.name == "ByteProperty" and kind.type.params else _CPP_TYPES.get(kind.type.name)


def flatten(fields: Iterable[tuple[str, Key, Kind[Any]]]) -> list[Command]:
    flattener = _Flattener()
    return [command for field in fields for command in flattener.field(_Place(), *field)]


def commands_of(kind: Kind[Any]) -> list[Command]:
    """An object's fields that have a delta hook travel apart from its handle stream."""
    if not isinstance(kind, DeclaredStructKind):
        raise TypeError(f"only a declared Object or Struct has properties, and {kind.type} is neither")
    members = [member for member in kind.net_members if not (kind.schema.is_object and has_delta_hook(member.kind))]
    return flatten((member.field.name, member.field.attribute, member.kind) for member in members)


def walk(commands: Iterable[Command]) -> Iterator[Command]:
    for command in commands:
        yield command
        yield from walk(command.inner or ())


class Handle(NamedTuple):
    """A replicated value's path, its handle in a live stream and in a replay, and the checksum that a replay lists."""

    path: str
    live: int
    replay: int
    checksum: int | None


def handles(cls: type) -> list[Handle]:
    """The values that a class replicates. Inside an array, the live handle is that in the first element."""

    def listed(commands: list[Command]) -> Iterator[Handle]:
        for live, command in enumerate(commands, 1):
            yield Handle(command.path, live, command.replay_handle, command.checksum)
            yield from listed(command.inner or [])

    return list(listed(commands_of(kind_of(cls))))
