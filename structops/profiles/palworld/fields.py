"""What Palworld's records are made of.

Which layout a record has depends on the game's version and the object's class, and its bytes state neither. So a record
is a start that all of its layouts share, and the first ending that takes up exactly the rest. No field is optional.
"""

# The underscored methods are construct's interface between one construct and those inside it.
# ruff: noqa: SLF001

import io
import itertools
import struct
from collections.abc import Mapping
from typing import Any

import construct as c

from archives.guid import Guid
from structops.classes.byte_layouts import Elements
from structops.classes.constructs import GUID, STRING

# The key under which a record remembers its ending. No path leads to it.
_ENDING = "$ending"
# In newer worlds, each class of an object closes its fields with four zero bytes.
END: Any = c.Const(bytes(4))
# The custom version that such worlds have in their header.
_HAS_ENDS = Guid("DE000B38CED74949992DDF9769C3C1C0")
_COUNT: Any = c.Int32ul
BYTE: Any = c.Byte
INT: Any = c.Int32sl
LONG: Any = c.Int64sl
FLOAT: Any = c.Float32l
DOUBLE: Any = c.Float64l


class _Fields(c.Struct):
    """A Struct whose members do not refer to each other, so that it needs no context of its own."""

    def __init__(self, *members: Any) -> None:
        super().__init__(*members)
        self._steps = [
            step
            for is_fixed, run in itertools.groupby(members, lambda one: bool(_code_of(one)))
            for step in ([_Run(list(run))] if is_fixed else map(_Member, run))
        ]

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        found: dict[str, Any] = {}
        for step in self._steps:
            step.parse(found, stream, context, path)
        return found

    def _build(self, values: Any, stream: Any, context: Any, path: str) -> Any:
        if not isinstance(values, Mapping):
            raise c.ValidationError("it needs named fields", path)
        for step in self._steps:
            step.build(values, stream, context, path)
        return values


class _Member:
    def __init__(self, member: Any) -> None:
        self._name, self._member = member.name, member
        self._parse = (member.subcon if member.name else member)._parse

    def parse(self, found: dict[str, Any], stream: Any, context: Any, path: str) -> None:
        value = self._parse(stream, context, self._name or path)
        if self._name:
            found[self._name] = value

    def build(self, values: Any, stream: Any, context: Any, path: str) -> None:
        value = values.get(self._name) if self._member.flagbuildnone else values[self._name]
        self._member._build(value, stream, context, path)


class _Run:
    """Numbers and GUIDs in a row, which go to and from bytes in one step. Its members have the errors."""

    def __init__(self, members: list[Any]) -> None:
        self._members = list(map(_Member, members))
        self._names = [one.name for one in members]
        self._guids = [one.name for one in members if one.subcon is GUID]
        self._packing = struct.Struct("<" + "".join(map(_code_of, members)))

    def parse(self, found: dict[str, Any], stream: Any, context: Any, path: str) -> None:
        data = stream.read(self._packing.size)
        if len(data) == self._packing.size:
            found.update(zip(self._names, self._packing.unpack(data), strict=True))
            for name in self._guids:
                found[name] = Guid.from_bytes(found[name])
            return
        stream.seek(-len(data), io.SEEK_CUR)
        for member in self._members:
            member.parse(found, stream, context, path)

    def build(self, values: Any, stream: Any, context: Any, path: str) -> None:
        try:
            stored = {name: Guid.__bytes__(values[name]) for name in self._guids}
            stream.write(self._packing.pack(*[stored.get(name) or values[name] for name in self._names]))
        except (AttributeError, TypeError, OverflowError, struct.error):
            for member in self._members:
                member.build(values, stream, context, path)


def _code_of(member: Any) -> str:
    """Its format in the `struct` module, if it has one."""
    field = member.subcon if member.name else None
    return "16s" if field is GUID else field.fmtstr[1:] if field in (BYTE, INT, LONG, FLOAT, DOUBLE) else ""


class _Array(c.Subconstruct):  # type: ignore[type-arg]
    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        count, parse = _COUNT._parse(stream, context, path), self.subcon._parse
        return Elements([parse(stream, context, path) for _ in range(count)])

    def _build(self, items: Any, stream: Any, context: Any, path: str) -> Any:
        _COUNT._build(len(items), stream, context, path)
        for item in items:
            self.subcon._build(item, stream, context, path)


fields: Any = _Fields
array: Any = _Array


class Record(c.Construct):  # type: ignore[type-arg]
    """If no ending fits, the rest is left unread, which is reported as a misfit."""

    def __init__(self, start: Any, *endings: Any) -> None:
        super().__init__()
        self._start = start
        new = [ending for ending in endings if ending.subcons and ending.subcons[-1] is END]
        old = [ending for ending in endings if ending not in new]
        # Zeros can fit both, so those of the world's own age go first.
        self._endings = {True: new + old, False: old + new}

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        record = self._start._parse(stream, context, path)
        at = stream.tell()
        rest = stream.read()
        for ending in self._endings[_HAS_ENDS in context._params.site.catalog.versions.custom]:
            trial = io.BytesIO(rest)
            try:
                found = ending._parse(trial, context, path)
            except c.ConstructError:
                continue
            if trial.tell() == len(rest):
                return {**record, **found, _ENDING: ending}
        if not self._start.subcons:
            raise c.ValidationError("they are like none of its versions")
        stream.seek(at)
        return {**record, _ENDING: _NO_ENDING}

    def _build(self, record: Any, stream: Any, context: Any, path: str) -> Any:
        for part in (self._start, record[_ENDING]):
            part._build(record, stream, context, path)
        return record


_NO_ENDING = fields()


def old_and_new(*members: Any) -> tuple[Any, Any]:
    """The endings of a class whose fields are the same in both."""
    return fields(*members, END), fields(*members)


def record(*members: Any) -> Record:
    return Record(fields(*members), *old_and_new())


def only(field: Any, test: Any) -> Any:
    """A field that tells one ending from another of the same size. Any value may be written to it."""

    def checked(value: Any, context: Any) -> Any:
        if not test(value):
            raise c.ValidationError("it is another class's field")
        return value

    return c.ExprAdapter(field, checked, lambda value, _: value)


def is_player(id: Guid) -> bool:
    """The game's other ids are random in all four words. A player's has one word set, and nobody's none."""
    return sum(any(bytes(id)[at : at + 4]) for at in range(0, 16, 4)) <= 1


# An FName is never stored empty.
NAME = only(STRING, bool)
VECTOR = fields("X" / DOUBLE, "Y" / DOUBLE, "Z" / DOUBLE)
QUAT = fields(*VECTOR.subcons, "W" / DOUBLE)
TRANSFORM = ("Rotation" / QUAT, "Location" / VECTOR, "Scale" / VECTOR)
# FPalInstanceID, by which a character is referred to.
HANDLE = fields("PlayerId" / GUID, "InstanceId" / GUID)
ITEM = ("ItemId" / NAME, "CreatedWorldId" / GUID, "LocalId" / GUID)
STACK = fields(*ITEM, "Count" / INT)
CUSTOM_VERSIONS = fields("Versions" / array(fields("Key" / GUID, "Version" / INT)))
UNKNOWN_NUMBER = record("Unknown" / INT)
