"""How far a field may be from what was sent, and comparing what a net hook delivered with that in mind."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from archives.errors import SchemaError, quote, suggest
from structops.classes.struct_kind import DeclaredStructKind
from structops.core.kind import Kind
from structops.core.record import RecordKind, engine_name
from structops.engine.geometry import RotatorKind
from structops.kinds.arrays import ListKind
from structops.kinds.numbers import NumberKind
from structops.kinds.optional import OptionalKind
from structops.net.quantize import QuantizedVectorKind
from structops.net.values import from_bits, to_bits
from structops.reflection.fields import PropFlag
from structops.reflection.kinds.dict_and_set import DictKind, OrderedSetKind
from structops.testing.compare import RoundTripComparer, is_built_in, ordered_parts, show, thinned, without_optional

# By field: a precision, (lowest, highest) or (lowest, highest, precision).
Stated = Mapping[str, float | Sequence[float]]
_EXACT = RoundTripComparer()


class NetLossWarning(UserWarning):
    """A net hook lost something other than a float's precision."""


class Tolerance(NamedTuple):
    lowest: float = -math.inf
    highest: float = math.inf
    precision: float = 0

    @property
    def has_range(self) -> bool:
        return self[:2] != (-math.inf, math.inf)


class Tolerances(NamedTuple):
    """The tolerances at one place in a value. A path of attributes starts there, or at any struct of a schema."""

    paths: Mapping[tuple[Any, ...], Tolerance] = {}

    @classmethod
    def of(cls, stated: "Stated | Tolerances | None", roots: Sequence[Kind[Any]]) -> "Tolerances":
        if isinstance(stated, Tolerances):
            return stated
        paths: dict[tuple[Any, ...], Tolerance] = {}
        for name, given in (stated or {}).items():
            paths |= dict.fromkeys(_resolve(name, roots), _tolerance(name, given))
        return cls(paths)

    @property
    def here(self) -> Tolerance:
        return self.paths.get((), Tolerance())

    def below(self, kind: Kind[Any], attribute: str) -> "Tolerances":
        """Those of a field. One that is stated for a whole struct holds for each number in it."""
        if not self.paths:
            return self
        owners = kind.schema.lineage if isinstance(kind, DeclaredStructKind) else []
        paths = {path: one for path, one in self.paths.items() if not path or not isinstance(path[0], str)}
        paths |= {path[2:]: one for path, one in paths.items() if path and path[0] in owners and path[1] == attribute}
        return Tolerances(paths | {path[1:]: one for path, one in self.paths.items() if path[:1] == (attribute,)})

    def clamped(self, kind: Kind[Any], value: Any) -> Any:
        """A copy of a value, with each number moved into its range."""
        if value is None or not any(one.has_range for one in self.paths.values()):
            return value
        kind = without_optional(kind)
        if isinstance(kind, NumberKind):
            lowest, highest, _ = self.here
            if not self.here.has_range or lowest <= value <= highest:
                return value
            return kind.check(type(kind.zero())(highest if value > highest or lowest == -math.inf else lowest))
        if fields := fields_of(kind):
            parts = {name: self.below(kind, name).clamped(one, getattr(value, name)) for name, _, one in fields}
            return replaced(kind, value, parts)
        if isinstance(kind, DictKind):
            return {key: self.clamped(kind.value, item) for key, item in value.items()}
        if isinstance(kind, ListKind | OrderedSetKind):
            return kind.map_parts(value, lambda _step, inner, item, _into: self.clamped(inner, item), kind)  # type: ignore[arg-type]
        return value


def fields_of(kind: Kind[Any]) -> list[tuple[str, str, Kind[Any]]]:
    """The attribute, step and kind of each field of a struct, be it declared or one of the engine's."""
    if isinstance(kind, DeclaredStructKind):
        return [(member.field.attribute, member.step, member.kind) for member in kind.binding.members]
    fields = kind.fields.items() if isinstance(kind, RecordKind) else ()
    return [(name, f".{engine_name(name)}", inner) for name, inner in fields]


def replaced(kind: Any, value: Any, parts: Mapping[str, Any]) -> Any:
    """A struct with other values in some fields. No hook runs."""
    if isinstance(kind, RecordKind):
        return kind.record(**{name: getattr(value, name) for name in kind.fields} | dict(parts))
    copied = kind.schema.copy_fields(value)
    vars(copied).update(parts)
    return copied


def _held(kind: Kind[Any]) -> Kind[Any]:
    """A path goes straight through a container, to its elements or a map's values."""
    while isinstance(kind, ListKind | OrderedSetKind | DictKind | OptionalKind):
        kind = kind.value if isinstance(kind, DictKind) else kind.parts[0]
    return kind


def _resolve(name: str, roots: Sequence[Kind[Any]]) -> list[tuple[Any, ...]]:
    structs = [kind for kind in map(_held, roots) if isinstance(kind, DeclaredStructKind)]
    first, *rest = words = name.split(".")
    starts = [(kind.schema, words) for kind in structs]
    starts += [(one, rest) for kind in structs for one in kind.schema.reach if rest and one.cls.__name__ == first]
    found, known = [], list[str]()
    for schema, wanted in starts:
        fields = [(member.field.attribute, member.step, member.kind) for member in schema.members]
        path: tuple[Any, ...] = (schema,)
        for position, word in enumerate(wanted):
            known += [".".join([*words[: len(words) - len(wanted) + position], field[0]]) for field in fields]
            match = next((field for field in fields if word in (field[0], field[1][1:])), None)
            if match is None:
                break
            path, kind = (*path, match[0]), _held(match[2])
            fields = fields_of(kind)
        else:
            if not fields and not isinstance(kind, NumberKind):
                raise SchemaError(f"{quote(name)} holds no numbers, so it cannot have a tolerance")
            found.append(path)
    if not found:
        raise SchemaError(f"there is no field {quote(name)} to give a tolerance for", hint=suggest(name, known))
    return found


def _tolerance(name: str, given: Any) -> Tolerance:
    numbers = given if isinstance(given, tuple | list) else (-math.inf, math.inf, given)
    if len(numbers) in (2, 3) and all(isinstance(number, int | float) for number in numbers):
        tolerance = Tolerance(*numbers)
        if tolerance.lowest <= tolerance.highest and tolerance.precision >= 0:
            return tolerance
    forms = "a precision, (lowest, highest) or (lowest, highest, precision)"
    raise SchemaError(f"the tolerance of {quote(name)} must be {forms}, not {given!r}")


class Arrival(NamedTuple):
    """What became of a single value, or of a container that came with other keys or another length."""

    attributes: tuple[str, ...]
    steps: str
    sent: Any
    got: Any
    is_lost: bool
    precision: float

    def __str__(self) -> str:
        beyond = f", more than {self.precision:g} away" if self.precision else ""
        return f"{show(self.sent)} arrived as {show(self.got)}{beyond}"


def arrivals(
    kind: Kind[Any],
    sent: Any,
    got: Any,
    tolerances: Tolerances,
    attributes: tuple[str, ...] = (),
    steps: str = "",
    owner: Kind[Any] | None = None,
) -> Iterator[Arrival]:
    if sent is None or got is None:
        yield Arrival(attributes, steps, sent, got, bool(_EXACT.difference(kind, sent, got)), 0)
        return
    kind = without_optional(kind)
    if fields := fields_of(kind):
        if _went_as_its_type_does(kind, sent, got):
            sent = got
        if isinstance(kind, DeclaredStructKind):
            fields = [(member.field.attribute, member.step, member.kind) for member in kind.net_members]
        for name, step, inner in fields:
            one, other, below = getattr(sent, name), getattr(got, name), tolerances.below(kind, name)
            yield from arrivals(inner, one, other, below, (*attributes, name), steps + step, kind)
    elif isinstance(kind, NumberKind):
        one, other, precision = kind.check(sent), kind.check(got), tolerances.here.precision or _own_precision(owner)
        distance = abs((one - other + 180) % 360 - 180 if isinstance(owner, RotatorKind) else one - other)
        # A float that is within its precision may be rounded once more, to be stored.
        slack = abs(one) * 2.0**-23 + precision * 1e-6 if precision and isinstance(one, float) else 0
        is_kept = one == other or (one != one and other != other) or distance <= precision + slack < math.inf
        yield Arrival(attributes, steps, sent, got, not is_kept, precision)
    elif isinstance(kind, ListKind | DictKind | OrderedSetKind) and not isinstance(sent, bytes | bytearray):
        if len(sent) != len(got):
            yield Arrival(attributes, steps, sent, got, True, 0)
            return
        ours, theirs = (ordered_parts(kind, value) for value in thinned(kind, sent, got))
        is_lost = [part[0] for part in ours] != [part[0] for part in theirs]
        yield Arrival(attributes, steps, sent, got, is_lost, 0)
        for (step, inner, one), (_, _, other) in () if is_lost else zip(ours, theirs, strict=True):
            yield from arrivals(inner, one, other, tolerances, (*attributes, "[]"), steps + step)
    else:
        yield Arrival(attributes, steps, sent, got, bool(_EXACT.difference(kind, sent, got)), 0)


def _own_precision(owner: Kind[Any] | None) -> float:
    """Half a step of a quantized type."""
    if isinstance(owner, QuantizedVectorKind):
        return 0.5 / (owner.scale or 2**15 - 1)
    return 180 / 2**16 if isinstance(owner, RotatorKind) else 0


def _went_as_its_type_does(kind: Any, sent: Any, got: Any) -> bool:
    """For the built-in types whose loss is not one number, such as a quaternion, which is normalized."""
    if not (is_built_in(kind) if isinstance(kind, DeclaredStructKind) else kind.is_quantized) or _own_precision(kind):
        return False
    try:
        expected = [from_bits(type(sent), to_bits(sent), like=like) for like in (sent, None)]
    except ValueError:
        return True
    comparer = RoundTripComparer(PropFlag.NOT_REPLICATED, rounded=True, references=False)
    return any(not comparer.difference(kind, one, got) for one in expected)


class Losses:
    """What net hooks have lost over a whole run, to be told once for each field."""

    def __init__(self) -> None:
        self._first: dict[tuple[Any, ...], tuple[str, Arrival]] = {}
        self._seen: dict[tuple[Any, ...], tuple[set[str], set[str]]] = {}

    def note(self, owner: type, arrival: Arrival) -> None:
        key = (owner, *arrival.attributes)
        for seen, value in zip(self._seen.setdefault(key, (set(), set())), (arrival.sent, arrival.got), strict=True):
            if len(seen) < 2:
                seen.add(show(value))
        if arrival.is_lost and (key not in self._first or _is_rounding(self._first[key][1]) > _is_rounding(arrival)):
            self._first[key] = owner.__name__ + arrival.steps, arrival

    def warn(self, *, is_one_value: bool = False) -> None:
        messages: dict[tuple[Any, ...], str] = {}
        for key, (path, arrival) in self._first.items():
            sent, got = self._seen[key]
            if is_one_value and not isinstance(arrival.sent, int):
                continue
            if len(sent) > len(got):
                messages.setdefault(
                    key[:2], f"{path} never arrives: {arrival} (if that is meant, it is not_replicated)"
                )
            elif not _is_rounding(arrival):
                messages.setdefault(key[:2], f"{path}: {arrival} (if that is meant, state a tolerance or a max_length)")
        for message in messages.values():
            warnings.warn(f"net: {message}", NetLossWarning, stacklevel=3)


def _is_rounding(arrival: Arrival) -> bool:
    return isinstance(arrival.sent, float) and arrival.got is not None and not arrival.precision
