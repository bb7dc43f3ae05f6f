"""The kinds through which paths, and so the verbs, reach a replay's values. Its long lists are never held in memory."""

import enum
import functools
import itertools
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn

from bitstring import Bits

from archives.bits.archive import as_bytes
from archives.errors import member_step, quote, suggest
from structops.classes.operations import kind_of
from structops.core.kind import Child, Kind
from structops.core.opaque import Opaque
from structops.core.paths import PathError, Step, position_of
from structops.core.record import Record, RecordKind, engine_name
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput, sized_to_json
from structops.core.virtual_kind import VirtualKind
from structops.engine.geometry import Rotator, Vector
from structops.net.movement import HitResult, RepMovement
from structops.net.package_map import NetGuid
from structops.reflection.heap import External
from structops.reflection.spec import catalog_for
from structops.replays.timeline import ReplayEvent

_SITE = catalog_for().unhinted
_BOOL, _INT, _UINT, _FLOAT, _DOUBLE, _STR = (
    _SITE.plain(f"{name}Property") for name in ("Bool", "Int64", "UInt64", "Float", "Double", "Str")
)
_ATTRIBUTES = {
    **{"Time": "time", "Kind": "kind", "Actor": "actor", "Class": "class_name", "Object": "object_name"},
    **{"Name": "name", "Handle": "handle", "Type": "type", "Bits": "bits", "Value": "value"},
    "IsGuess": "is_guess",
}
_F32 = struct.Struct("<f")


class Usage(Record):
    """What one property or function of a class has cost."""

    type: str = ""
    updates: int = 0
    bits: int = 0


class Stream:
    """A list that is read from the file again whenever it is wanted."""

    def __init__(self, read: Callable[[], Iterator[Any]], count: Callable[[], int]) -> None:
        self._read, self._count = read, count

    def __iter__(self) -> Iterator[Any]:
        return self._read()

    def __len__(self) -> int:
        return self._count()


class _ReplayKind(VirtualKind):
    holds_tags = False

    def __init__(self, label: str) -> None:
        super().__init__(TypeName(label), _SITE)

    def put(self, value: Any, step: Step, child: Any) -> NoReturn:
        raise self._not_a_value()


class _NullKind(_ReplayKind):
    def to_json(self, value: Any, out: JsonOutput) -> object:
        return None


class _MembersKind(_ReplayKind):
    """Of a dict. A function in it stands for what it returns."""

    def children(self, value: Mapping[str, Any]) -> Iterator[Child]:
        return ((member_step(name), *self.child(value, name)) for name in value)

    def child(self, value: Mapping[str, Any], step: Step) -> tuple[Kind[Any], Any]:
        if not isinstance(step, str) or step not in value:
            raise _absent(step, value)
        return shown(member() if callable(member := value[step]) else member)


class _ListKind(_ReplayKind):
    is_sequence = is_streamed = True

    def children(self, value: Iterable[Any]) -> Iterator[Child]:
        return ((f"[{at}]", *shown(item)) for at, item in enumerate(value))

    def child(self, value: Any, step: Step) -> tuple[Kind[Any], Any]:
        return shown(next(itertools.islice(value, position_of(step, len(value)), None)))

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return [sized_to_json(*shown(item), out) for item in value]


class _EventKind(_ReplayKind):
    """The value also goes by its own name, so that `find Health` and `Events[*].Health` work."""

    def children(self, value: ReplayEvent) -> Iterator[Child]:
        return ((f".{name}", *self.child(value, name)) for name in _ATTRIBUTES)

    def child(self, value: ReplayEvent, step: Step) -> tuple[Kind[Any], Any]:
        if step not in _ATTRIBUTES and not (step and step == value.name):
            raise _absent(step, _ATTRIBUTES)
        member = getattr(value, _ATTRIBUTES.get(str(step), "value"))
        return (
            (_DOUBLE, member)
            if value.type == "double" and member is value.value and type(member) is float
            else shown(member)
        )

    def split(self, value: ReplayEvent) -> tuple[None, Iterable[Child]]:
        """A search for a value would otherwise find every event's handle and size."""
        has_name = value.name and value.name not in _ATTRIBUTES and value.kind != "damaged"
        steps = (
            ("Class", "Object", "Value") if value.kind in ("spawn", "open") else [value.name if has_name else "Value"]
        )
        return None, [(member_step(step), *self.child(value, step)) for step in steps]


def _absent(step: Step, names: Iterable[str]) -> PathError:
    return PathError(f"there is no {quote(str(step))}", hint=lambda: suggest(str(step), names))


_MEMBERS, _LIST, _BITS = _MembersKind("Struct"), _ListKind("Array"), _ReplayKind("Bits")
_KINDS: dict[type, Kind[Any]] = {
    **{bool: _BOOL, str: _STR, dict: _MEMBERS, list: _LIST, Stream: _LIST},
    **{ReplayEvent: _EventKind("Event"), type(None): _NullKind("Null")},
    **{Vector: kind_of(Vector), Rotator: kind_of(Rotator)},
    Usage: RecordKind(TypeName("Usage"), _SITE, Usage, {"type": _STR, "updates": _INT, "bits": _INT}),
}


def shown(value: Any) -> tuple[Kind[Any], Any]:
    """A value's kind, and the value as that kind holds it."""
    sort: Any = type(value)
    if kind := _KINDS.get(sort):
        return kind, value
    if sort is Bits:
        return _BITS, Opaque(as_bytes(value), f"{len(value)} undecoded bit{'s' * (len(value) != 1)}")
    if isinstance(value, enum.Enum):
        return _STR, value.name
    if isinstance(value, int):
        return _UINT if value >> 63 > 0 else _INT, value
    if isinstance(value, float):
        return _FLOAT if abs(value) < 3e38 and _F32.unpack(_F32.pack(value))[0] == value else _DOUBLE, value
    if isinstance(value, External):  # A spawned actor is the number that its events have.
        return (_INT, value.number) if isinstance(value, NetGuid) else (_STR, value.path)
    if sort in (RepMovement, HitResult):
        members = ((name, getattr(value, name)) for name in value.__schema__.attributes)
        return _MEMBERS, {engine_name(name): member for name, member in members if member is not None}
    if isinstance(value, Record) or hasattr(value, "__schema__"):
        return _declared_kind(sort), value
    if isinstance(value, Mapping):
        return _MEMBERS, {str(key): item for key, item in value.items()}
    return (_LIST, list(value)) if isinstance(value, Iterable) and not isinstance(value, str) else (_STR, str(value))


@functools.lru_cache(maxsize=256)
def _declared_kind(cls: Any) -> Kind[Any]:
    return kind_of(cls)
