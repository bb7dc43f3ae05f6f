"""The laws of the net form.

A net hook may round a field or leave it out, so what arrives cannot be compared with what was sent. Instead its two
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
from structops.net.package_map import PackageMap
from structops.net.replication.protocol import coder_for
from structops.net.replication.references import References
from structops.net.replication.varints import Fragment
from structops.reflection.copying import mapped
from structops.reflection.heap import Weak
from structops.testing.compare import Mismatch, RoundTripComparer

_ON_THE_WIRE = RoundTripComparer(on_the_wire=True)
_ROUNDED = RoundTripComparer(rounded=True)


class Fault(NamedTuple):
    steps: str
    detail: str


def net_faults(kind: Kind[Any], value: Any) -> Iterator[Fault]:
    """A value that a quantized form refuses is not lost silently, and so is no fault."""
    package_map = PackageMap(inline=True)
    for node in Node(kind, value).walk():
        target = node.value.get() if isinstance(node.value, Weak) else node.value
        if hasattr(target, "__identity__"):
            package_map.add(target)
    with contextlib.suppress(OutOfRangeError):
        if isinstance(kind, DeclaredStructKind) and "net_serialize" in kind.hooks:
            yield from _HookTrial(kind, "net_serialize", package_map).faults(value)
        if isinstance(kind, DeclaredStructKind) and "net_delta_serialize" in kind.hooks:
            yield from _HookTrial(kind, "net_delta_serialize", package_map).delta_faults(value)
        for arrived in (_by_the_engine(kind, value, package_map), _by_replication(kind, value, package_map)):
            if found := _ON_THE_WIRE.difference(kind, value, arrived):
                yield _came_back(found)


def _came_back(found: Mismatch, how: str = "came back as") -> Fault:
    return Fault(found.steps, f"{found.expected!r} {how} {found.got!r}")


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
        for old, new in ((self._kind.schema.cdo, value), (value, self._kind.schema.cdo), (value, value)):
            base = self._trip(old, None).arrived
            yield from self.faults(new, base)
            if found := _ROUNDED.difference(self._kind, self._trip(new, None).arrived, self._trip(new, base).arrived):
                yield _came_back(found, "arrives with no base, but against one it is")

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
                    yield Fault(member.step, f"{sent!r} is written, but came back as {arrived!r}")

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
