"""Declared types in the engine's streams: properties by handle, an RPC's parameters, and a fast array's delta."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from archives.bits.archive import BitArchive, BitReader, BitWriter
from archives.errors import SchemaError, describe, member_step, suggest
from archives.numbers import U16
from structops.classes.annotations import spec_of
from structops.classes.functions.function import find_function
from structops.classes.operations import kind_of, rooted
from structops.core.kind import Kind
from structops.core.port_flags import STRICT
from structops.kinds.arrays import net_count
from structops.net.package_map import package_map_of
from structops.net.rep_layout import Command, commands_of, flatten, walk
from structops.net.replay_streams import FastArray, fast_array_header, no_checksums
from structops.reflection.spec import DeclaredSite, catalog_for

T = TypeVar("T")
# A new length costs a few bits however large it is, so what one stream may add to arrays has a limit.
_MOST_NEW_ELEMENTS = 1 << 18
_NOTHING: Any = object()


class _Live:
    """Pairs of a handle and a value. An object is treated as an array of one element."""

    def __init__(self) -> None:
        self._room = _MOST_NEW_ELEMENTS

    def write(self, ar: BitArchive, commands: list[Command], values: Sequence[Any], bases: Sequence[Any]) -> None:
        for index, value in enumerate(values):
            for position, command, new, old in _changes(commands, value, bases[index : index + 1]):
                ar.packed_int(index * len(commands) + position + 1)
                ar.labelled(_step(command, index), self._write_value, command, new, old)
        ar.packed_int(0)

    def read(self, ar: BitReader, commands: list[Command], values: list[Any]) -> None:
        last = 0
        while handle := ar.packed_int():
            if not last < handle <= len(commands) * len(values):
                raise ar.error(f"handle {handle} is out of order, or past the last of {len(commands) * len(values)}")
            (index, position), last = divmod(handle - 1, len(commands)), handle
            command = commands[position]
            new = ar.labelled(_step(command, index), self._read_value, command, command.get(values[index]))
            values[index] = command.replaced(values[index], new)

    def _write_value(self, ar: BitArchive, command: Command, new: Any, old: Any) -> None:
        if command.inner is None:
            command.kind.net(ar, new)
        else:
            new = command.kind.own(new)
            net_count(ar, len(new))
            self.write(ar, command.inner, new, () if old is _NOTHING else old)

    def _read_value(self, ar: BitReader, command: Command, old: Any) -> Any:
        if command.inner is None:
            return command.kind.net(ar, old)
        values = self._resized(ar, command.kind, old, ar.u16())
        self.read(ar, command.inner, values)
        return command.kind.check(values)

    def _resized(self, ar: BitReader, kind: Any, old: Any, length: int) -> list[Any]:
        self._room -= max(0, length - len(old))
        if length > U16.highest or self._room < 0:
            raise ar.error(f"an array of {length} elements is more than a stream may hold")
        return [*old[:length], *(kind.element.default() for _ in range(length - len(old)))]


class _Replay(_Live):
    """Each value has its length too, and handles are numbered through all the arrays."""

    def __init__(self, commands: list[Command], known_as: Mapping[int, str | int] | None) -> None:
        super().__init__()
        self._is_partial = known_as is not None
        if known_as is None:
            self._handles = {command.path: command.replay_handle for command in walk(commands)}
            return
        paths: dict[Any, str] = {key: one.path for one in walk(commands) for key in (one.path, one.checksum)}
        for name in known_as.values():
            if isinstance(name, str) and name not in paths:
                raise SchemaError(f"nothing is replicated at {describe(name)}", hint=suggest(name, paths.values()))
        self._handles = {paths[key]: handle for handle, key in known_as.items() if key in paths}

    def write(self, ar: BitArchive, commands: list[Command], values: Sequence[Any], bases: Sequence[Any]) -> None:
        self._write_fields(ar, _changes(commands, values[0], bases), 0)

    def read(self, ar: BitReader, commands: list[Command], values: list[Any]) -> None:
        values[0] = self._read_fields(ar, commands, values[0], 0)

    def _write_fields(self, ar: BitArchive, changes: list[tuple[int, Command, Any, Any]], index: int) -> None:
        for _, command, new, old in sorted(changes, key=lambda change: self._handle(change[1])):
            inner = BitWriter(net_version=ar.net_version, package_map=ar.package_map)
            inner.labelled(_step(command, index), self._write_value, command, new, old)
            ar.packed_int(self._handle(command))
            ar.bits(ar.packed_int(inner.position), int(inner))
        ar.packed_int(0)

    def _handle(self, command: Command) -> int:
        if command.path not in self._handles:
            raise SchemaError(f"no handle is given for {command.path}")
        return self._handles[command.path]

    def _read_fields(self, ar: BitReader, commands: list[Command], value: Any, index: int) -> Any:
        by_handle = {self._handles.get(command.path): command for command in commands}
        while handle := ar.packed_int():
            size, command = ar.packed_int(), by_handle.get(handle)
            if command:
                old = command.get(value)
                new = ar.labelled(_step(command, index), BitReader.exactly, size, self._read_value, command, old)
                value = command.replaced(value, new)
            elif self._is_partial:
                ar.bits(size)
            else:
                raise ar.error(f"no value has the handle {handle}")
        return value

    def _write_value(self, ar: BitArchive, command: Command, new: Any, old: Any) -> None:
        if command.inner is None:
            command.kind.net(ar, new)
            return
        new, old = command.kind.own(new), () if old is _NOTHING else old
        ar.packed_int(len(new))
        for index, element in enumerate(new):
            if changes := _changes(command.inner, element, old[index : index + 1]):
                ar.packed_int(index + 1)
                self._write_fields(ar, changes, index)
        ar.packed_int(0)

    def _read_value(self, ar: BitReader, command: Command, old: Any) -> Any:
        if command.inner is None:
            return command.kind.net(ar, old)
        values = self._resized(ar, command.kind, old, ar.packed_int())
        while number := ar.packed_int():
            if number > len(values):
                if ar.remaining == 8 and not ar.packed_int():  # An array that was shortened may end so.
                    break
                raise ar.error(f"element {number - 1} is past the end of an array of {len(values)}")
            values[number - 1] = self._read_fields(ar, command.inner, values[number - 1], number - 1)
        if ar.remaining == 8 and ar.packed_int():
            raise ar.error("only a zero may follow an array")
        return command.kind.check(values)


def _changes(commands: list[Command], value: Any, base: Sequence[Any]) -> list[tuple[int, Command, Any, Any]]:
    """`base` holds what `value` is compared with, or nothing if all of it is new."""
    pairs = ((command.get(value), command.get(base[0]) if base else _NOTHING) for command in commands)
    return [
        (position, command, new, old)
        for position, (command, (new, old)) in enumerate(zip(commands, pairs, strict=True))
        if old is _NOTHING or not command.kind.identical(new, old, STRICT)
    ]


def _step(command: Command, index: int) -> str:
    _, inside_array, rest = command.path.rpartition("[]")
    return f"[{index}]{rest}" if inside_array else f".{rest}"


def _stream(ar: BitArchive, stream: _Live, commands: list[Command], value: Any, base: Any) -> Any:
    package_map_of(ar)
    no_checksums(ar)
    values = [value]
    if isinstance(ar, BitReader):
        stream.read(ar, commands, values)
    else:
        stream.write(ar, commands, values, [base])
    return values[0]


def properties(
    ar: BitArchive,
    obj: T,
    base: T | None = None,
    *,
    replay: bool = False,
    known_as: Mapping[int, str | int] | None = None,
) -> T:
    """A handle stream. Saving writes what differs from `base` or the defaults; loading changes `obj`, or nothing.

    For a replay of a class that is declared in part, `known_as` gives each handle's path or checksum.
    """
    kind: Any = kind_of(type(obj), ar.versions)
    commands = commands_of(kind)
    stream = _Replay(commands, known_as) if replay or known_as is not None else _Live()
    with rooted(kind, loading=ar.loading):
        values = _stream(ar, stream, commands, dict(vars(obj)), vars(kind.schema.cdo if base is None else base))
    vars(obj).update(values)
    return obj


def parameters(
    ar: BitArchive, cls: type, name: str, arguments: Sequence[Any] = (), *, replay: bool = False
) -> list[Any]:
    """The arguments of a call to one of a class's reflected functions. Those that are zero are left out."""
    function = find_function(cls, name)
    kinds = {
        one.name: DeclaredSite(catalog_for(ar.versions), one.name, one.spec).declared for one in function.parameters
    }
    zeros = {name: kind.zero() for name, kind in kinds.items()}
    values = dict(zip(kinds, function.bind(tuple(arguments), {}), strict=True)) if ar.saving else zeros
    package_map_of(ar)
    if replay:
        commands = flatten((name, name, kind) for name, kind in kinds.items())
        return list(_stream(ar, _Replay(commands, None), commands, values, zeros).values()) if kinds else []
    return [ar.labelled(member_step(name), _parameter, kind, values[name]) for name, kind in kinds.items()]


def _parameter(ar: BitArchive, kind: Kind[Any], value: Any) -> Any:
    is_sent = kind.type.name == "BoolProperty" or ar.bit(not kind.identical(value, kind.zero(), STRICT))
    return kind.net(ar, value) if is_sent else value


def fast_array_delta(
    ar: BitArchive,
    items: Mapping[int, T],
    base: Mapping[int, T] | None,
    type: Any,
    *,
    keys: tuple[int, int] = (0, 0),
) -> dict[int, T]:
    """The body of an FFastArraySerializer's `net_delta_serialize`, for items by their ids. A changed item goes whole.

    `keys` are the replication keys of the array and its base, which the engine uses to notice a missed delta.
    """
    kind = DeclaredSite(catalog_for(ar.versions), "Item", spec_of(type)).declared
    before, now = base or {}, items if ar.saving else {}
    changed = [key for key, item in now.items() if key not in before or not kind.identical(item, before[key], STRICT)]
    head = FastArray(*keys, [key for key in before if key not in now], (), supports_struct_delta=False)
    head, count = fast_array_header(ar, head, len(changed))
    if head.supports_struct_delta:
        raise ar.error("the items are struct deltas, whose live form is not known")
    deleted = set(head.deleted)
    result = {key: kind.copy(item) for key, item in before.items() if key not in deleted}
    for position in range(count):
        key = ar.i32(changed[position] if ar.saving else 0)
        result[key] = ar.labelled(f"[{key}]", kind.net, now[key] if ar.saving else kind.default())
    return dict(items) if ar.saving else result
