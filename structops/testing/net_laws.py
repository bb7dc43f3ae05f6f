"""The laws of the net form.

A net hook may round a field or leave it out, so by default what arrives need not be what was sent. But its two
paths must agree on where each value lies, and sending what has arrived must change nothing more.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from archives.bits.archive import BitArchive, BitReader, BitWriter
from archives.bits.quantize import OutOfRangeError
from archives.bits.trace import BitTrace
from archives.errors import Error, steps_of
from archives.numbers import N, Number
from structops.classes.net_hooks import blank_like, run_net_hook
from structops.classes.struct_kind import DeclaredStructKind
from structops.core.kind import Kind
from structops.core.node import Node
from structops.kinds.arrays import ListKind
from structops.net.package_map import PackageMap
from structops.net.replication.protocol import coder_for
from structops.net.replication.references import References
from structops.net.replication.varints import Fragment
from structops.net.values import net_delta
from structops.reflection.copying import mapped
from structops.reflection.heap import Weak
from structops.reflection.kinds.dict_and_set import DictKind
from structops.reflection.kinds.raw import StaticArrayKind
from structops.testing.compare import Mismatch, RoundTripComparer, show, without_optional
from structops.testing.strategies import narrowed
from structops.testing.tolerance import replaced

_ON_THE_WIRE = RoundTripComparer(on_the_wire=True)
_ROUNDED = RoundTripComparer(rounded=True)


class Fault(NamedTuple):
    steps: str
    detail: str


def net_hooks_of(kind: Kind[Any]) -> list[str]:
    hooks = ("net_serialize", "net_delta_serialize")
    return [hook for hook in hooks if isinstance(kind, DeclaredStructKind) and hook in kind.hooks]


def package_map_for(kind: Kind[Any], value: Any) -> PackageMap:
    package_map = PackageMap(inline=True)
    for node in Node(kind, value).walk():
        target = node.value.get() if isinstance(node.value, Weak) else node.value
        if hasattr(target, "__identity__"):
            package_map.add(target)
    return package_map


def hook_faults(kind: Any, value: Any, package_map: PackageMap) -> Iterator[Fault]:
    for hook in net_hooks_of(kind):
        trial = _HookTrial(kind, hook, package_map)
        yield from trial.faults(value) if hook == "net_serialize" else trial.delta_faults(value)


def carrier_faults(kind: Kind[Any], value: Any, package_map: PackageMap) -> Iterator[Fault]:
    """What is neither quantized nor left to a hook must arrive, in the engine's form and in replication's."""
    for arrived in (_by_the_engine(kind, value, package_map), _by_replication(kind, value, package_map)):
        if found := _ON_THE_WIRE.difference(kind, value, arrived):
            yield _came_back(found)


def sent_by(hook: str, kind: Kind[Any], value: Any, package_map: PackageMap, base: Any = None) -> Fragment:
    if hook == "net_serialize":
        return Fragment.of(kind.net, value, package_map=package_map)
    return Fragment.of(net_delta, kind, value, base, package_map=package_map)


def delivered_by(hook: str, kind: Kind[Any], value: Any, package_map: PackageMap, base: Any = None) -> Any:
    """What a hook delivers. With no trace this is quick, but an error names no field."""
    sent = sent_by(hook, kind, value, package_map, base)
    if hook == "net_serialize":
        return sent.reader(package_map).exactly(sent.size, kind.net, value)
    return sent.reader(package_map).exactly(sent.size, net_delta, kind, value, base)


def arrives_whole(hook: str, kind: Any, value: Any, package_map: PackageMap) -> bool:
    cdo = kind.schema.cdo
    trips = [(value, None)] if hook == "net_serialize" else [(value, None), (value, cdo), (cdo, value)]
    try:
        arrived = ((new, delivered_by(hook, kind, new, package_map, base)) for new, base in trips)
        return not any(RoundTripComparer().difference(kind, new, got) for new, got in arrived)
    except Error:
        return False


def _came_back(found: Mismatch, how: str = "came back as") -> Fault:
    return Fault(found.steps, f"{show(found.expected)} {how} {show(found.got)}")


def _by_the_engine(kind: Kind[Any], value: Any, package_map: PackageMap) -> Any:
    sent = Fragment.of(kind.net, value, package_map=package_map)
    return sent.reader(package_map).exactly(sent.size, kind.net, value)


def _by_replication(kind: Kind[Any], value: Any, package_map: PackageMap) -> Any:
    coder, references = coder_for(kind), References(package_map.address_of, package_map.object_at)
    sent = Fragment.of(coder.write, coder.quantize(value, references), coder.zero)
    state = sent.reader(references.afresh()).exactly(sent.size, coder.read, coder.zero)
    return coder.dequantize(state, value, references.afresh())


class _Logging(BitArchive):
    """Notes what is moved at each position: a number's type, or else how many bits."""

    def begin(self) -> None:
        self.trace = self.fields = BitTrace()
        self.moves: dict[int, str | int] = {}

    def number(self, number: Number[N], value: N) -> N:
        self.moves[self.position] = number.name
        return super().number(number, value)

    def bits(self, count: int, value: int = 0) -> int:
        if count:
            self.moves.setdefault(self.position, count)
        return super().bits(count, value)  # type: ignore[safe-super]

    def field_at(self, position: int) -> str | None:
        spans = (span for span in reversed(self.fields.spans) if span.start <= position < span.start + span.size)
        return next((span.path if span.path[:1] == "[" else f".{span.path}" for span in spans), None)


class _Writer(_Logging, BitWriter):
    pass


class _Reader(_Logging, BitReader):
    pass


class _Trip(NamedTuple):
    writer: _Writer
    reader: _Reader
    arrived: Any
    error: Error | None


class _HookTrial:
    def __init__(self, kind: DeclaredStructKind, hook: str, package_map: PackageMap) -> None:
        self._kind = kind
        self._hook = hook
        self._package_map = package_map

    def faults(self, value: Any, base: Any = None) -> Iterator[Fault]:
        trip = self._trip(value, base)
        writer, reader = trip.writer, trip.reader
        retyped = [
            at for at, move in writer.moves.items() if isinstance(move, str) and _is_other(reader.moves.get(at), move)
        ]
        if trip.error or reader.remaining or retyped:
            yield self._parting(trip)
        yield from self._unassigned(value, base, trip)
        if found := self._drift(trip.arrived, base):
            yield self._first_wrong(trip, reader.position) or found

    def delta_faults(self, value: Any) -> Iterator[Fault]:
        yield from self.faults(value)
        pairs = [(self._kind.schema.cdo, value), (value, self._kind.schema.cdo), (value, value)]
        pairs += [pair for other in self._neighbours(value) for pair in ((other, value), (value, other))]
        for old, new in pairs:
            base = self._trip(old, None).arrived
            yield from self.faults(new, base)
            if found := _ROUNDED.difference(self._kind, self._trip(new, None).arrived, self._trip(new, base).arrived):
                yield _came_back(found, "arrives with no base, but against one it is")

    def _neighbours(self, value: Any) -> Iterator[Any]:
        """Values that are one small change away. What a user's strategy decides is left as it is."""
        kind = self._kind
        if any(map(narrowed, kind.schema.reach)):
            return
        for member in kind.net_members:
            inner, item = without_optional(member.kind), getattr(value, member.field.attribute)
            others = [getattr(kind.schema.cdo, member.field.attribute)] if len(kind.net_members) > 1 else []
            if isinstance(inner, DictKind) and item:
                others += [dict(list(item.items())[1:]), dict.fromkeys(item, inner.value.default())]
            elif isinstance(inner, ListKind) and item:
                others += [item[::-1], inner.check([*item[:-1], inner.element.default()])]
                others += [] if isinstance(inner, StaticArrayKind) else [item[1:], item[:-1]]
            elif isinstance(item, set):
                others.append(inner.check(list(item)[1:]))
            for other in others:
                if RoundTripComparer().difference(member.kind, item, other):
                    yield replaced(kind, value, {member.field.attribute: other})

    def _trip(self, value: Any, base: Any) -> _Trip:
        kind, is_delta = self._kind, self._hook == "net_delta_serialize"

        def run(ar: _Logging, instance: Any) -> None:
            ar.begin()
            run_net_hook(ar, self._hook, instance, (base and kind.copy(base)) if is_delta else self._package_map)

        run(writer := _Writer(package_map=self._package_map), kind.copy(value))
        reader = Fragment(writer.position, int(writer)).reader(self._package_map, _Reader)
        arrived = blank_like(kind.schema, value) if base is None else kind.copy(base)
        try:
            run(reader, arrived)
        except Error as error:
            return _Trip(writer, reader, arrived, error)
        return _Trip(writer, reader, arrived, None)

    def _parting(self, trip: _Trip) -> Fault:
        writer, reader = trip.writer, trip.reader
        differing = (
            at for at in sorted({*writer.moves, *reader.moves}) if writer.moves.get(at) != reader.moves.get(at)
        )
        at = next(differing, reader.position)
        if wrong := self._first_wrong(trip, at):
            return wrong
        written, read = (_spell(side.moves.get(at)) for side in (writer, reader))
        steps = writer.field_at(at) or reader.field_at(at) or (steps_of(trip.error) if trip.error else "")
        if trip.error and written == read:
            return Fault(steps, f"loading failed: {trip.error.cause}")
        return Fault(steps, f"the paths part at bit {at}, where saving writes {written} and loading reads {read}")

    def _first_wrong(self, trip: _Trip, before: int) -> Fault | None:
        """The first field that was saved from one place, and loaded into another."""
        loaded = {(span.start, span.size): span.path for span in trip.reader.fields.spans if span.depth == 0}
        for path, start, size, _, depth in trip.writer.fields.spans:
            if depth == 0 and start < before and loaded.get((start, size), path) != path:
                return Fault(
                    f".{path}", f"the paths part at bit {start}, where loading takes it for {loaded[start, size]}"
                )
        return None

    def _unassigned(self, value: Any, base: Any, trip: _Trip) -> Iterator[Fault]:
        """A field that decides what is written, and which loading leaves as it was."""
        kind, start = self._kind, base or self._kind.schema.cdo
        for member in kind.net_members:
            attribute, differs = member.field.attribute, RoundTripComparer().difference
            sent, arrived = getattr(value, attribute), getattr(trip.arrived, attribute)
            if (id(trip.arrived), attribute) in trip.reader.fields.assigned or not differs(member.kind, sent, arrived):
                continue
            other = kind.schema.copy_fields(value)
            vars(other)[attribute] = arrived
            with contextlib.suppress(Error):
                writer = self._trip(other, base).writer
                is_untouched = not differs(member.kind, getattr(start, attribute), arrived)
                if is_untouched and writer.to_bits() != trip.writer.to_bits():
                    yield Fault(member.step, f"{show(sent)} is written, but came back as {show(arrived)}")

    def _drift(self, arrived: Any, base: Any) -> Fault | None:
        """A hook that rounds down may be given a hair less than the step that it stands on, so a nudge is allowed."""
        faults = []
        nudges: list[Callable[[float], float]] = [float, lambda x: x * (1 + 1e-6), lambda x: x + abs(x) * 1e-6]
        for nudge in nudges:
            given = mapped(arrived, lambda leaf, nudge=nudge: nudge(leaf) if type(leaf) is float else leaf)  # type: ignore[misc]
            try:
                again = self._trip(given, base).arrived
                found = _ROUNDED.difference(self._kind, arrived, again)
            except OutOfRangeError:
                return None
            except Error as error:
                faults.append(Fault(steps_of(error), f"what arrives cannot be sent again: {error.cause}"))
                continue
            if not found or (isinstance(found.got, float) and math.isclose(found.got, found.expected, rel_tol=2e-6)):
                return None
            faults.append(_came_back(found, "arrives, and when that is sent again it becomes"))
        return faults[0]


def _is_other(move: str | int | None, number: str) -> bool:
    return isinstance(move, str) and move != number


def _spell(move: str | int | None) -> str:
    return "nothing" if move is None else move if isinstance(move, str) else f"{move} bit{'s' * (move > 1)}"
