"""What Palworld's records are made of.

Which layout a record has depends on the game's version and the object's class, and its bytes state neither. So a record
is a start that all of its layouts share, and the first ending that takes up exactly the rest. No field is optional.
"""

# The underscored methods are construct's interface between one construct and those inside it.
# ruff: noqa: SLF001

import io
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
    """A Struct whose members do not refer to each other. With no context to make, a world reads in half the time."""

    def __init__(self, *members: Any) -> None:
        super().__init__(*members)
        self._steps = [(one.name, (one.subcon if one.name else one)._parse) for one in members]

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        found = {name: parse(stream, context, name or path) for name, parse in self._steps}
        found.pop(None, None)
        return found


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
