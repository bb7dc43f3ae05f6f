"""The coders of values that hold others: a change mask for a struct, and runs copied from the base for a container."""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from archives.bits.archive import BitReader, BitWriter
from archives.errors import Error
from structops.classes.net_hooks import blank_like
from structops.core.frozen import freeze
from structops.kinds.containers import each
from structops.net.package_map import NetGuid, PackageMap
from structops.net.replication import varints
from structops.net.replication.coders.scalars import Coder
from structops.net.replication.references import References
from structops.net.replication.varints import Fragment
from structops.net.values import net_delta
from structops.reflection.copying import mapped
from structops.reflection.heap import Weak, referent_of
from structops.reflection.kinds.dict_and_set import OrderedSet


class TupleCoder(Coder):
    """Values in a fixed order, each with its step in a path. In a base, None stands for one that was never sent."""

    def __init__(self, kind: Any, steps: Sequence[str], parts: Sequence[Coder]) -> None:
        super().__init__(kind)
        self.steps = steps
        self.parts = parts
        self.zero = tuple(part.zero for part in parts)
        self.weight = 8 + sum(part.weight for part in parts)
        self.is_shared = all(part.is_shared for part in parts)

    def quantize(self, value: Any, references: References) -> Any:
        states: list[Any] = []
        items = self._split(value)
        try:
            for part, item in zip(self.parts, items, strict=True):
                states.append(part.quantize(item, references))
        except Error as error:
            raise error.within(self.steps[len(states)]) from error.__cause__
        return tuple(states)

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        values: list[Any] = []
        try:
            for part, item, old in zip(self.parts, state, self._parts_of(current), strict=True):
                values.append(part.dequantize(item, old, references))
        except Error as error:
            raise error.within(self.steps[len(values)]) from error.__cause__
        return self._join(values, current)

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        for index in varints.write_mask(ar, state, base):
            part, old = self.parts[index], base[index]
            part.write(ar, state[index], part.zero if old is None else old)

    def read(self, ar: BitReader, base: Any) -> Any:
        state = list(base)
        for index in varints.read_mask(ar, len(state)):
            state[index] = self._read_part(ar, index, base[index])
        return tuple(state)

    def _read_part(self, ar: BitReader, index: int, base: Any) -> Any:
        part = self.parts[index]
        return part.read_at(ar, self.steps[index], part.zero if base is None else base)

    def _split(self, value: Any) -> Any:
        return value

    def _parts_of(self, current: Any) -> Any:
        return [None] * len(self.parts)

    def _join(self, values: list[Any], current: Any) -> Any:
        return values


class FixedCoder(TupleCoder):
    def _split(self, value: Any) -> Any:
        return self.kind.own(value)

    def _parts_of(self, current: Any) -> Any:
        return current if isinstance(current, list) and len(current) == len(self.parts) else super()._parts_of(None)


class RecordCoder(TupleCoder):
    def _split(self, value: Any) -> Any:
        value = self.kind.own(value)
        return [getattr(value, name) for name in self.kind.fields]

    def _join(self, values: list[Any], current: Any) -> Any:
        return self.kind.record(**dict(zip(self.kind.fields, values, strict=True)))


class StructCoder(TupleCoder):
    @cached_property
    def _attributes(self) -> list[str]:
        return [member.field.attribute for member in self.kind.net_members]

    def _split(self, value: Any) -> Any:
        value = self.kind.own(value)
        return [getattr(value, attribute) for attribute in self._attributes]

    def _parts_of(self, current: Any) -> Any:
        return self._split(current) if type(current) is self.kind.schema.cls else super()._parts_of(None)

    def _join(self, values: list[Any], current: Any) -> Any:
        instance = blank_like(self.kind.schema, current)
        vars(instance).update(zip(self._attributes, values, strict=True))
        return instance


class ListCoder(Coder):
    """The element's coder is made on first use, since a struct may hold a list of itself."""

    zero = ()

    def __init__(self, kind: Any, make_element: Callable[[], Coder], *, is_shared: bool) -> None:
        super().__init__(kind)
        self._make_element = make_element
        self.is_shared = is_shared

    @cached_property
    def element(self) -> Coder:
        return self._make_element()

    def quantize(self, value: Any, references: References) -> Any:
        items, element = self._split(value), self.element
        references.spend(len(items) * element.weight)
        with references.nested():
            return tuple(each(lambda item: element.quantize(item, references), items))

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        element = self.element
        references.spend(len(state) * element.weight)
        return self._join(each(lambda item: element.dequantize(item, None, references), state))

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        varints.write_count(ar, len(state), 1)
        sources, index, cursor = self._sources(state, base) if base else {}, 0, 0
        while index < len(state):
            source, run = sources.get(index), 0
            if base and ar.bit(source is not None) and source is not None:
                while (
                    index + run < len(state) and source + run < len(base) and state[index + run] == base[source + run]
                ):
                    run += 1
                varints.write_signed(ar, source - cursor)
                varints.write_count(ar, run)
                cursor = source + (run or 1)
            if not run:
                self.element.write(ar, state[index], self.element.zero if source is None else base[source])
            index += run or 1

    def read(self, ar: BitReader, base: Any) -> Any:
        length, cursor = varints.read_count(ar, 1), 0
        ar.package_map.spend(length * self.element.weight)
        state: list[Any] = []
        with ar.nested():
            while len(state) < length:
                old, run = self.element.zero, 0
                if base and ar.bit():
                    source, run = cursor + varints.read_signed(ar), varints.read_count(ar)
                    cursor = source + (run or 1)
                    if source < 0 or cursor > len(base) or len(state) + run > length:
                        raise ar.error(f"elements {source} to {cursor} cannot be copied from a base of {len(base)}")
                    old = base[source]
                    state += base[source : source + run]
                if not run:
                    state.append(self.element.read_at(ar, f"[{len(state)}]", old))
        return tuple(state)

    def _sources(self, state: Any, base: Any) -> dict[int, int]:
        """For each element, the one in the base to code it against: an equal one, else the one in the same place."""
        if len(state) == len(base) and 2 * sum(map(operator.eq, state, base)) >= len(state):
            return dict(enumerate(range(len(state))))
        first = {item: index for index, item in reversed(list(enumerate(base)))}
        sources, cursor = {}, 0
        for index, item in enumerate(state):
            cursor = cursor if cursor < len(base) and base[cursor] == item else first.get(item, cursor)
            if cursor < len(base):
                sources[index] = cursor
            cursor += 1
        return sources

    def _split(self, value: Any) -> Any:
        return self.kind.own(value)

    def _join(self, values: list[Any]) -> Any:
        return values


class OptionalCoder(ListCoder):
    def _split(self, value: Any) -> Any:
        return () if value is None else (value,)

    def _join(self, values: list[Any]) -> Any:
        return values[0] if values else None

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        if ar.bit(bool(state)):
            self.element.write(ar, state[0], base[0] if base else self.element.zero)

    def read(self, ar: BitReader, base: Any) -> Any:
        with ar.nested():
            return (self.element.read(ar, base[0] if base else self.element.zero),) if ar.bit() else ()


class SetCoder(ListCoder):
    def _split(self, value: Any) -> Any:
        return self.kind.elements(value)

    def _join(self, values: list[Any]) -> Any:
        return OrderedSet(map(freeze, values))


class DictCoder(ListCoder):
    """A list of pairs, each coded against the one with the same key."""

    def _sources(self, state: Any, base: Any) -> dict[int, int]:
        positions = {key: index for index, (key, _) in enumerate(base)}
        return {index: positions[key] for index, (key, _) in enumerate(state) if key in positions}

    def _split(self, value: Any) -> Any:
        return list(self.kind.own(value).items())

    def _join(self, values: list[Any]) -> Any:
        return {freeze(key): item for key, item in values}


class _Snapshot:
    """A copy of a struct, with a NetGuid for each spawned object. It equals only what came from the same copy."""

    def __init__(self, value: Any, origin: object = None, delta: Fragment | None = None) -> None:
        self.value = value
        self.origin = origin or object()
        self.delta = delta

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Snapshot) and self.origin is other.origin


class DeltaCoder(Coder):
    """A replicated field whose struct has a NetDeltaSerialize, which is given the acknowledged value as its base."""

    zero = _Snapshot(None)

    def quantize(self, value: Any, references: References) -> Any:
        def stand_in(target: Any) -> Any:
            address = references.address_of(target)
            return target if isinstance(address, str) else NetGuid(address) if address else None

        return _Snapshot(_with_references(value, stand_in))

    def dequantize(self, state: Any, current: Any, references: References) -> Any:
        def resolved(target: Any) -> Any:
            return references.object_at(target.number) if isinstance(target, NetGuid) else target

        return self.kind.copy(_with_references(state.value, resolved))

    def as_received(self, state: Any, base: Any) -> Any:
        """A hook may round its differences, so the next must start from what the peer has made of this one."""
        delta = Fragment.of(net_delta, self.kind, state.value, base.value, package_map=PackageMap(inline=True))
        value = delta.reader(PackageMap(inline=True)).exactly(delta.size, net_delta, self.kind, None, base.value)
        return _Snapshot(value, state.origin, delta)

    def write(self, ar: BitWriter, state: Any, base: Any) -> None:
        varints.write_count(ar, state.delta.size, 4)
        ar.bits(*state.delta)

    def read(self, ar: BitReader, base: Any) -> Any:
        references, ar.package_map = ar.package_map, PackageMap(inline=True)
        try:
            return _Snapshot(ar.exactly(varints.read_count(ar, 4), net_delta, self.kind, None, base.value))
        finally:
            ar.package_map = references


def _with_references(value: Any, replace: Callable[[Any], Any]) -> Any:
    def leaf(item: Any) -> Any:
        if isinstance(item, Weak):
            return Weak(replace(referent_of(item)))
        return replace(item) if isinstance(item, NetGuid) or hasattr(item, "__identity__") else item

    return mapped(value, leaf)
