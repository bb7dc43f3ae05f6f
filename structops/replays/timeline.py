"""One pass over a replay's frames, which follows its actors and gives each thing that happens as an event."""

import contextlib
import fnmatch
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from archives.bits.source import BitSource
from archives.errors import DecodeError, Error
from structops.replays.blocks import Block, Spawn, lone_block, read_blocks, read_first_blocks, read_spawn, read_stream
from structops.replays.bunches import Bunch, BunchReader
from structops.replays.chunks import Data
from structops.replays.decoders import WIDTHS, undecoded
from structops.replays.exports import Exports, Group
from structops.replays.field_types import MOVEMENT, FieldTypes
from structops.replays.frames import frames
from structops.replays.header import Header
from structops.replays.movement import source_of

_DEFAULT_OBJECT = "Default__"
_CLOSE_REASONS = ("Destroyed", "Dormancy", "LevelUnloaded", "Relevancy", "TearOff")
# Damage spoils a bunch here and there. Once this many are bad, and half of all, the game has scrambled them.
_SCRAMBLED = 8
_FAST_ARRAY_HEADER = 128


class ReplayEvent(msgspec.Struct):
    """Something that happens to an actor in a replay.

    `kind` is "spawn", "open", "close", "property", "rpc", "delta", "destroy", "fields" or "damaged". `actor` is a
    NetGUID, and `bits` the size of the value, which is a `bitstring.Bits` if its type is not known.
    """

    time: float
    kind: str
    actor: int
    class_name: str = ""
    object_name: str = ""
    name: str = ""
    handle: int = 0
    type: str = ""
    bits: int = 0
    value: Any = None
    # Whether the class, and so the name and the type, is a guess from the object's name.
    is_guess: bool = False


class _Object(NamedTuple):
    guid: int
    name: str = ""
    group: Group | None = None
    class_name: str = ""


_NO_ACTOR = _Object(0)


class Timeline:
    def __init__(self, header: Header, classes: Mapping[str, str]) -> None:
        self._header, self._classes = header, classes
        self.exports = Exports(header.net_version)
        self.types = FieldTypes(self.exports, classes)
        self.bunches = BunchReader(self.exports)
        self._actors: dict[int, _Object] = {}
        self.counts = Counter[str]()
        self.used_patterns: set[str] = set()
        # The file offset of the packet that is being read, or of its chunk if that is packed.
        self.offset = 0

    def events(self, chunks: Iterable[Data]) -> Iterator[ReplayEvent]:
        for data in chunks:
            self.counts["data_bytes"] += len(data.frames)
            for time, packets in self._frames(data):
                for at, packet in packets:
                    self.offset = data.offset + at * data.is_plain
                    yield from self._packet(time, packet)
        self._check_scrambled(1)

    def _frames(self, data: Data) -> Iterator[tuple[float, list[tuple[int, bytes]]]]:
        count = 0
        try:
            for count, frame in enumerate(frames(data.frames, self._header, self.exports), 1):  # noqa: B007
                if frame[1]:
                    yield frame
        except DecodeError as error:
            cause = f"frame {self.counts['frames'] + count} is damaged or scrambled: {error.cause}"
            raise DecodeError(cause, offset=data.offset + (error.offset or 0) * data.is_plain) from None
        self.counts["frames"] += count

    def _packet(self, time: float, packet: bytes) -> list[ReplayEvent]:
        try:
            bunches = self.bunches.read(packet)
        except DecodeError as error:
            cause = f"a packet at {time:.3f} s is damaged or scrambled: {error.cause}"
            raise DecodeError(cause, offset=self.offset) from None
        self.counts["packets"] += 1
        self.counts["bunches"] += len(bunches)
        events: list[ReplayEvent] = []
        for bunch in bunches:
            try:
                actor, spawn, blocks = self._split(bunch)
            except DecodeError as error:
                actor = self._actors.get(bunch.channel, _NO_ACTOR)
                bits = undecoded(bunch.size, bunch.bits)
                events.append(
                    ReplayEvent(time, "damaged", actor.guid, *_names(actor), error.cause, 0, "", bunch.size, bits)
                )
                self.counts["damaged"] += 1
                self._check_scrambled(_SCRAMBLED)
            else:
                if bunch.opens and bunch.channel in self._actors:
                    value = spawn and self._spawned(spawn)
                    events.append(
                        ReplayEvent(time, "spawn" if spawn else "open", actor.guid, *_names(actor), value=value)
                    )
                for block in blocks:
                    self._block(events, time, actor, block, spawn)
            if (reason := bunch.close_reason) is not None:
                self._actors.pop(bunch.channel, None)
                if not reason:
                    self.exports.forget(actor.guid)
                why = _CLOSE_REASONS[reason] if reason < len(_CLOSE_REASONS) else str(reason)
                events += [ReplayEvent(time, "close", actor.guid, *_names(actor), value=why)] if actor.guid else []
        return events

    def _check_scrambled(self, least: int) -> None:
        if (bad := self.counts["damaged"]) >= least and 2 * bad > self.counts["bunches"]:
            cause = f"the replay is scrambled: {bad:,} of its first {self.counts['bunches']:,} bunches make no sense"
            raise DecodeError(cause, offset=self.offset, hint="some games encrypt them, or have a layout of their own")

    def _split(self, bunch: Bunch) -> tuple[_Object, Spawn | None, list[Block]]:
        if not (bunch.opens or bunch.has_guids) and (block := lone_block(bunch.size, bunch.bits)):
            return self._actors.get(bunch.channel, _NO_ACTOR), None, [block]
        source, version, spawn = source_of(bunch.size, bunch.bits), self._header.net_version, None
        if bunch.opens:
            self._actors.pop(bunch.channel, None)
        for _ in range(source.bits(16) if bunch.has_guids else 0):
            source.packed_int()
        if not bunch.opens:
            return self._actors.get(bunch.channel, _NO_ACTOR), None, read_blocks(source, version)
        if (guid := source.packed_int()) & 1:
            actor = self._named(guid)
        elif source.remaining:
            spawn = read_spawn(source, self._header)
            package, _, name = self.exports.path_of(spawn.archetype).rpartition(".")
            if name.startswith(_DEFAULT_OBJECT):
                actor = self._of_class(guid, f"{package}.{name.removeprefix(_DEFAULT_OBJECT)}")
            else:  # Its archetype is a template, such as a child actor's.
                actor = self._named(spawn.archetype)._replace(guid=guid)
        else:  # This destroys an actor that has no channel, such as a dormant one.
            return _Object(guid), None, []
        self._actors[bunch.channel] = actor
        return actor, spawn, read_first_blocks(source, version)

    def _of_class(self, guid: int, path: str) -> _Object:
        group = self.exports.group(path) if path else None
        return _Object(guid, "", group, group.name if group else "")

    def _named(self, guid: int) -> _Object:
        """An actor that is placed in the level, or a component, has its class only in the game's own files."""
        name = self.exports.name_of(guid)
        for pattern, class_name in self._classes.items():
            if fnmatch.fnmatchcase(name.lower(), pattern.lower()):
                self.used_patterns.add(pattern)
                return _Object(guid, name, self.exports.group_named(class_name), class_name.rpartition(".")[2])
        return _Object(guid, name)

    def _spawned(self, spawn: Spawn) -> dict[str, Any]:
        found = self.exports.object_at
        spawn = spawn._replace(archetype=found(spawn.archetype), level=found(spawn.level))  # type: ignore[arg-type]
        return {name.title(): value for name, value in spawn._asdict().items()}

    def _block(self, events: list[ReplayEvent], time: float, actor: _Object, block: Block, spawn: Spawn | None) -> None:
        owner = actor
        if block.subobject:
            path = self.exports.path_of(block.class_guid)
            owner = self._of_class(actor.guid, path) if block.class_guid else self._named(block.subobject)
            owner = _Object(actor.guid, owner.name or f"NetGUID_{block.subobject}", owner.group, owner.class_name)
        elif actor.class_name and not actor.group:  # The class that the user gave may have been exported by now.
            owner = actor._replace(group=self.exports.group_named(actor.class_name))
        if block.properties is None:
            events.append(ReplayEvent(time, "destroy", owner.guid, *_names(owner)))
        elif owner.class_name or not (guessed := self._guessed(time, owner, block)):
            self._values(events, time, owner, block, spawn)
        else:
            events += guessed

    def _guessed(self, time: float, owner: _Object, block: Block) -> list[ReplayEvent]:
        """As the class that the object is named after, unless that class could not have sent these values."""
        group, events = self.exports.group_like(owner.name), list[ReplayEvent]()
        if group and all(handle - 1 in group.fields for handle, _, _ in block.properties or ()):
            self._values(events, time, owner._replace(group=group, class_name=group.name), block, None)
        for event in events:
            event.is_guess = True
        return [] if any(event.bits not in WIDTHS.get(event.type, [event.bits]) for event in events) else events

    def _values(
        self, events: list[ReplayEvent], time: float, owner: _Object, block: Block, spawn: Spawn | None
    ) -> None:
        guid, name, group, class_name = owner
        for handle, size, bits in block.properties or ():
            if group is None:
                value = undecoded(size, bits)
                events.append(ReplayEvent(time, "property", guid, class_name, name, "", handle, "", size, value))
                continue
            field = group.typed.get(handle) or self.types.field(group, handle)
            if spawn and field.type == MOVEMENT and not block.subobject:
                self.types.movement[group.path].compare(size, bits, spawn.location, spawn.velocity)
            try:
                value = field.decode(size, bits)
            except Error:
                value = undecoded(size, bits)
            events.append(
                ReplayEvent(time, "property", guid, class_name, name, field.name, handle, field.type, size, value)
            )
        if block.fields_size:
            for kind, field_name, index, size, value in self._fields(group, block.fields_size, block.fields):
                events.append(ReplayEvent(time, kind, guid, class_name, name, field_name, index, "", size, value))

    def _fields(self, group: Group | None, size: int, bits: int) -> list[tuple[str, str, int, int, Any]]:
        """The RPCs and custom deltas at the end of a block."""
        if group and (cache := self.exports.net_cache(group)):
            source, pieces = source_of(size, bits), []
            with contextlib.suppress(DecodeError, KeyError):
                while source.remaining:
                    index, length = _bounded(source, max(cache.size, 2)), source.packed_int()
                    pieces.append((cache.fields[index].name, index, length, source.bits(length)))
                return [self._field(group, *piece) for piece in pieces]
        return [("fields", "", 0, size, undecoded(size, bits))]

    def _field(self, group: Group, name: str, index: int, size: int, bits: int) -> tuple[str, str, int, int, Any]:
        functions = self.exports.functions.get(name, [])
        # A function has no group until a parameter of it has been sent, but a fast array is never so short.
        is_call = bool(functions) or size < _FAST_ARRAY_HEADER
        value: Any
        try:
            value = self._arguments(group, functions, size, bits) if is_call else self._fast_array(size, bits)
        except DecodeError:
            value = undecoded(size, bits)
        return "rpc" if is_call else "delta", name, index, size, value

    def _arguments(self, group: Group, functions: list[Group], size: int, bits: int) -> dict[str, Any]:
        source = source_of(size, bits)
        pieces = read_stream(source) if size and not source.bits(1) else []
        if source.remaining:
            raise DecodeError("the bits are not a call's")
        # The group is named for the class that declares the function, which may be any parent.
        fitting = [one for one in functions if one.path.startswith(group.path + ":")]
        fitting = fitting or [one for one in functions if all(handle - 1 in one.fields for handle, _, _ in pieces)]
        readings = {tuple(one.fields.get(handle - 1) for handle, _, _ in pieces) for one in fitting}
        return self.types.members(fitting[0] if len(readings) == 1 else None, pieces)

    def _fast_array(self, size: int, bits: int) -> dict[str, Any]:
        """Nothing says whether its items start with a bit, or which group has their members."""
        for lead in (0, 1):
            source = source_of(size, bits)
            with contextlib.suppress(DecodeError):
                source.bits(65 if self._header.net_version >= 11 else 64)  # A flag, and two replication keys.
                deletions, changes = source.bits(32), source.bits(32)
                deleted = [source.bits(32) for _ in range(deletions)]
                items = [(source.bits(32), source.bits(lead), read_stream(source)) for _ in range(changes)]
                if not source.remaining and not any(bit for _, bit, _ in items):
                    changed = [{"Id": item, "Value": self.types.members(None, pieces)} for item, _, pieces in items]
                    return {"Deleted": deleted, "Changed": changed}
        raise DecodeError("the bits are not a fast array's")


def _bounded(source: BitSource, limit: int) -> int:
    sure = limit.bit_length() - 1
    low = source.bits(sure)
    return low | source.bits(1) << sure if low + (1 << sure) < limit else low


def _names(actor: _Object) -> tuple[str, str]:
    return actor.class_name, actor.name
