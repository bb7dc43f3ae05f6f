"""The values at which hooks go wrong, one field at a time and the simplest first. Nothing here is random.

Random values seldom land on a power of two, are never long, and seldom differ from the default in one field alone.
"""

import contextlib
import functools
import itertools
import math
import string
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from archives.errors import Error
from archives.guid import Guid
from structops.classes.struct_kind import DeclaredStructKind
from structops.core.frozen import freeze
from structops.core.kind import Kind
from structops.core.port_flags import PortFlags
from structops.core.record import RecordKind
from structops.core.tags.format import LONGEST_NAME
from structops.kinds.arrays import ByteArrayKind, ListKind
from structops.kinds.numbers import BoolKind, NumberKind, RealKind
from structops.kinds.optional import OptionalKind
from structops.kinds.strings import NameKind, StrKind, Utf8StrKind
from structops.reflection.kinds.dict_and_set import DictKind, OrderedSet, OrderedSetKind
from structops.reflection.kinds.enums import DeclaredEnumKind
from structops.reflection.kinds.raw import StaticArrayKind
from structops.testing.compare import has_own_code, is_built_in, is_plain, kinds_in, without_optional
from structops.testing.strategies import max_length_of, narrowed, simplest_registered
from structops.testing.tolerance import Tolerance, Tolerances, fields_of, replaced
from structops.traits.hooks import has_hook

LONGEST = 65_536
_DEEPEST = 4
_WIDE = 6
_MOST_CONSTANTS = 40
# The first few of a field's values are the likeliest to matter, and are cheap enough to be tried in every way.
_FEW = 5
_TEXTS = ["a", "Hello World", "é", "日本😀", "", "None", " a ", "a\0b", "ÿ", "Ā", "e\u0301", "\ufeffa", "\r\n", "\t"]
_TEXTS += ["0", "007", "-1", "a_1", "a_01", "null", "true", "\\n", "%20", *(f"a{x}b" for x in string.punctuation)]
_TEXTS += ["\n", '"', "\\", "a  b"]
_FLOATS = [1.0, -1.0, 0.1, 1234.567, 0.0, 0.5, -0.5, 0.999, 1 / 3, 1e-3, 1e-5, 1e-9, 1e-30, 1.0000001, -0.0]
_FLOATS += [90.0, 180.0, -180.0, 360.0, 100.0, 255.0, 256.0, 65536.0, 2.0**24 + 1, 2.0**31, 1e20, -1e20]
_FLOATS += [math.inf, -math.inf, math.nan]
_Text = StrKind | Utf8StrKind | NameKind


class Edge(NamedTuple):
    """One value, or one for each of `lengths`. They are built on demand, and a constructor may refuse them."""

    make: Callable[[int], Any]
    steps: str = ""
    is_early: bool = False
    lengths: tuple[int, ...] = ()
    # The field whose `max_length` would bound the lengths, and whether it has one.
    attribute: str | None = None
    is_bounded: bool = False
    is_text: bool = False

    def inside(self, wrap: Callable[[Any], Any], step: str = "") -> "Edge":
        return self._replace(make=lambda length: wrap(self.make(length)), steps=step + self.steps)


def _just(values: Iterable[Any], early: int = _FEW) -> Iterator[Edge]:
    for position, value in enumerate(values):
        yield Edge(functools.partial(lambda value, _: value, value), is_early=position < early)


def edges(kind: Kind[Any], tolerances: Tolerances, *, everywhere: bool = False) -> list[Edge]:
    """Unless `everywhere`, only for the fields that pass through a user's code. The long ones come last."""
    hooked = (one.schema.cls for one in kinds_in(kind) if isinstance(one, DeclaredStructKind) and has_own_code(one))
    constants = {repr(constant): constant for cls in hooked for constant in _constants_of(cls)}
    found = _Edges(list(constants.values())[:_MOST_CONSTANTS]).of(kind, tolerances, 0, everywhere)
    return sorted(found, key=lambda edge: (bool(edge.lengths), not edge.is_early))


def _constants_of(cls: type) -> Iterator[Any]:
    """The numbers and short texts that a class's methods spell out or name. A value that equals one may be special."""
    for method in (one for one in vars(cls).values() if isinstance(one, types.FunctionType)):
        pending: list[Any] = [method.__code__] if not method.__module__.startswith("structops.") else []
        for item in pending:
            if isinstance(item, types.CodeType):
                named = (vars(cls).get(name, method.__globals__.get(name)) for name in item.co_names)
                pending += [*item.co_consts, *(one for one in named if type(one) in (int, float, str))]
            elif type(item) is tuple:
                pending += item
            elif (type(item) in (int, float) and abs(item) < 2**64) or (type(item) is str and 0 < len(item) <= 20):
                yield item


class _Edges:
    def __init__(self, constants: list[Any]) -> None:
        self._simplest = functools.cache(simplest_registered)
        self._constants = constants
        # The structs that are being gone through. One that holds its own kind is not gone through again.
        self._open: list[Any] = []

    def of(
        self, kind: Kind[Any], limits: Tolerances, depth: int, wanted: bool, field: tuple[str, int | None] | None = None
    ) -> Iterator[Edge]:
        wanted = wanted or has_own_code(kind)
        if depth > _DEEPEST or not (wanted or any(map(has_own_code, kinds_in(kind)))):
            return
        if isinstance(kind, OptionalKind):
            yield from _just([None])
            yield from self.of(kind.inner, limits, depth, wanted, field)
        elif isinstance(kind, DeclaredStructKind) and kind.schema in self._open:
            yield from _just([self._blank(kind), self.nth(kind, 0, depth)])
        elif isinstance(kind, DeclaredStructKind | RecordKind):
            self._open.append(getattr(kind, "schema", None))
            found = list(self._of_struct(kind, limits, depth, wanted))
            self._open.pop()
            yield from found
        elif isinstance(kind, StaticArrayKind):
            yield from self._of_slots(kind, limits, depth, wanted)
        elif isinstance(kind, _Text | ListKind | DictKind | OrderedSetKind):
            attribute, most = field or (None, None)
            if most != 0:
                yield from self._of_contents(kind, limits, depth, wanted, LONGEST if most is None else most)
            for letters in () if not wanted else ("abcdefg", "é日") if isinstance(kind, _Text) else ("",):
                make, is_text = functools.partial(self._sized, kind, letters), isinstance(kind, _Text)
                yield Edge(make, "", False, _lengths(kind, most, self._constants), attribute, most is not None, is_text)
            if wanted and isinstance(kind, ListKind):  # A run of equal elements may have a count of its own.
                lengths = (min(300, LONGEST if most is None else most),)
                yield Edge(functools.partial(self._run, kind), "", False, lengths, attribute, most is not None)
        elif isinstance(kind, NumberKind):
            yield from _just(_numbers(kind, limits.here, self._constants))
        elif isinstance(kind, DeclaredEnumKind):
            yield from _just(kind.cls, len(kind.cls))
        else:
            yield from _just([self.nth(kind, 0), kind.default()])

    def _of_struct(self, kind: Any, limits: Tolerances, depth: int, wanted: bool) -> Iterator[Edge]:
        yield Edge(lambda _: self._built(kind, {}), is_early=True)
        fields = self._free(kind)
        # A built-in type with a net form of its own takes only some values, and needs no thorough test.
        is_packed = kind.is_quantized or (is_built_in(kind) and has_hook(kind, "net_serialize"))
        busy = self._busy(kind, 0, depth) if wanted and len(fields) > 1 and not is_packed else {}
        # In a wide struct the integers take their rarer values together, or time would grow with the width squared.
        integers = [name for name, _, one, _ in fields if isinstance(one, NumberKind) and not isinstance(one, RealKind)]
        rare: dict[str, list[Any]] = {}
        for name, step, inner, most in fields:
            found = self.of(inner, limits.below(kind, name), depth + 1, wanted, (name, most))
            if is_packed:
                found = itertools.islice(found, 4)
            elif wanted and isinstance(kind, DeclaredStructKind):
                if len(integers) > _WIDE and name in integers:
                    every = list(found)
                    found, rare[name] = iter(every[:_FEW]), [edge.make(0) for edge in every[_FEW:]]
                near = _near(inner, getattr(kind.schema.cdo, name))
                found = itertools.chain(found, _just(near, 0))
            for edge in found:
                yield edge.inside(functools.partial(self._with, kind, {}, name), step)
                # A field may be written only if a flag is set, or be overwritten by its neighbour.
                short = tuple(n for n in edge.lengths if n in (3, 33, 257))
                if busy and (edge.is_early or short):
                    beside = edge.inside(functools.partial(self._with, kind, busy, name), step)
                    yield beside._replace(is_early=False, lengths=short)
        for row in itertools.zip_longest(*rare.values()):
            parts = {name: number for name, number in zip(rare, row, strict=True) if number is not None}
            yield Edge(functools.partial(lambda parts, _: self._built(kind, parts), parts))
        if not busy:
            return
        yield Edge(lambda _: self.nth(kind, 0, depth), is_early=True)
        choices = [(name, self._unusual(kind, name, inner, most, depth)) for name, _, inner, most in fields]
        sizes = range(2, len(fields) + 1) if len(fields) <= 7 else (2, len(fields))
        for chosen in itertools.islice(itertools.chain(*(itertools.combinations(choices, n) for n in sizes)), 300):
            yield Edge(functools.partial(lambda parts, _: self._built(kind, parts), dict(chosen)))

    def _of_slots(self, kind: StaticArrayKind, limits: Tolerances, depth: int, wanted: bool) -> Iterator[Edge]:
        def placed(slot: int, item: Any) -> list[Any]:
            return [item if at == slot else blank for at, blank in enumerate(kind.default())]

        for edge in self.of(kind.element, limits, depth + 1, wanted):
            yield edge.inside(functools.partial(placed, 0), "[0]")
        slots = dict.fromkeys([kind.dim - 1, *range(min(kind.dim, 66))]) if wanted else ()
        yield from _just(placed(slot, self.nth(kind.element, 0, depth + 1)) for slot in slots)

    def _of_contents(self, kind: Any, limits: Tolerances, depth: int, wanted: bool, most: int) -> Iterator[Edge]:
        if isinstance(kind, _Text):
            texts = _TEXTS + ["a\0"] * isinstance(kind, StrKind)
            texts += [text for text in self._constants if isinstance(text, str) and text.isprintable()]
            yield from _just(text for text in texts if len(text) <= most and (text or not isinstance(kind, NameKind)))
            return
        if isinstance(kind, ByteArrayKind):
            blobs = [b"a", b"\0", b"\xff\x80\0\x01", b"", b"a\0", b"\0a", b" \r\n", b"aaa"]
            yield from _just(kind.check(blob[:most]) for blob in blobs)
            return
        is_map = isinstance(kind, DictKind)
        element = kind.value if is_map else kind.element
        key = freeze(self.nth(kind.key, 0) if fields_of(kind.key) else kind.key.zero()) if is_map else None
        for edge in self.of(element, limits, depth + 1, wanted):
            if isinstance(kind, OrderedSetKind):
                yield edge.inside(lambda item: OrderedSet([_as_key(element, item)]), "[0]")
            else:
                yield edge.inside(lambda item: {key: item} if is_map else [item], "[#0]" if is_map else "[0]")
        for edge in self.of(kind.key, Tolerances(), depth + 1, wanted) if is_map else ():
            yield edge.inside(lambda key: {_as_key(kind.key, key): self.nth(element, 0, depth + 1)}, "[#0].key")
        if wanted:
            yield Edge(lambda _: self._sized(kind, "", min(3, most)), is_early=True)
            one, other, blank = self.nth(element, 0, depth + 1), self.nth(element, 1, depth + 1), self._blank(element)
            for items in ([one, one], [other, one], [blank, one], [one, blank], [one, other, one]):
                yield Edge(functools.partial(lambda items, _: self._holding(kind, items), items[:most]), is_early=True)

    def nth(self, kind: Any, n: int, depth: int = 0, most: int | None = None) -> Any:
        """An ordinary value. Those for different `n` differ, as far as the type allows."""
        if isinstance(kind, NumberKind):
            return n + 1.0 if isinstance(kind, RealKind) else (n + 1) % (kind.number.highest + 1)  # type: ignore[attr-defined]
        if isinstance(kind, _Text):
            return f"k{n}"[:most] or kind.zero()
        if isinstance(kind, BoolKind):
            return n % 2 == 0
        if isinstance(kind, DeclaredEnumKind):
            return list(kind.cls)[(n + 1) % len(kind.cls)]
        if isinstance(kind, DeclaredStructKind | RecordKind):
            with contextlib.suppress(Exception):
                return self._built(kind, self._busy(kind, n, depth))
        elif depth < _DEEPEST and isinstance(kind, OptionalKind):
            return self.nth(kind.inner, n, depth + 1, most)
        elif depth < _DEEPEST and most != 0 and isinstance(kind, ListKind | DictKind | OrderedSetKind):
            element = kind.value if isinstance(kind, DictKind) else kind.element
            count = kind.dim if isinstance(kind, StaticArrayKind) else 1
            return self._holding(kind, [self.nth(element, n + at, depth + 1) for at in range(count)])
        elif isinstance(kind.default(), Guid):
            return Guid(f"{0x0123456789ABCDEFFEDCBA9800000000 + n:032X}")
        return self._blank(kind)

    def _unusual(self, kind: Any, name: str, inner: Kind[Any], most: int | None, depth: int) -> Any:
        """A value that is not the field's default."""
        first = self.nth(inner, 0, depth + 1, most)
        is_default = is_plain(inner) and first == getattr(self._blank(kind), name)
        return self.nth(inner, 1, depth + 1, most) if is_default else first

    def _busy(self, kind: Any, n: int, depth: int) -> dict[str, Any]:
        fields = enumerate(self._free(kind))
        return {name: self.nth(inner, n + 2 * at, depth + 1, most) for at, (name, _, inner, most) in fields}

    def _free(self, kind: Any) -> list[tuple[str, str, Kind[Any], int | None]]:
        """The fields that a user's strategy does not decide, each with its maximum length."""
        if isinstance(kind, RecordKind):
            return [(*field, None) for field in fields_of(kind)]
        taken = narrowed(kind.schema)
        members = (member for member in kind.binding.members if member.field.attribute not in taken)
        return [(one.field.attribute, one.step, one.kind, max_length_of(one.field)) for one in members]

    def _blank(self, kind: Kind[Any]) -> Any:
        return self._built(kind, {}) if isinstance(kind, DeclaredStructKind) else kind.default()

    def _built(self, kind: Any, parts: dict[str, Any]) -> Any:
        if isinstance(kind, RecordKind):
            return replaced(kind, kind.default(), parts)
        if taken := narrowed(kind.schema):
            simplest = self._simplest(kind.schema)
            if not parts:
                return kind.schema.copy_fields(simplest)
            parts = {name: getattr(simplest, name) for name in taken} | parts
        return kind.schema.cls(**parts)

    def _with(self, kind: Any, others: dict[str, Any], name: str, item: Any) -> Any:
        return self._built(kind, others | {name: item})

    def _sized(self, kind: Any, letters: str, length: int) -> Any:
        if letters:
            return (letters * length)[:length] or kind.zero()
        if isinstance(kind, ByteArrayKind):
            return kind.check(((bytes(range(256)) + b"a") * (length // 257 + 1))[:length])
        element = kind.value if isinstance(kind, DictKind) else kind.element
        distinct = (1, 0, *range(2, min(length, 300 if isinstance(element, _Text | NumberKind) else 5)))
        cycle = [self.nth(element, n, _DEEPEST - (length < 9)) for n in distinct]
        return self._holding(kind, (cycle * (length // len(cycle) + 1))[:length])

    def _run(self, kind: ListKind, length: int) -> Any:
        return self._holding(kind, [self._blank(kind.element)] * length)

    def _holding(self, kind: Any, items: list[Any]) -> Any:
        """A container of as many as `items`. Its keys are in falling order, so that sorting them shows."""
        if isinstance(kind, ListKind):
            return kind.check(items) if isinstance(kind, ByteArrayKind) else items
        key = kind.key if isinstance(kind, DictKind) else kind.element
        numbers = range(len(items) - 1, -1, -1)
        keys = [f"k{n}" for n in numbers] if isinstance(key, _Text) else [self.nth(key, n, _DEEPEST) for n in numbers]
        keys = keys if isinstance(key, _Text | NumberKind) else list(map(freeze, keys))
        return dict(zip(keys, items, strict=True)) if isinstance(kind, DictKind) else OrderedSet(keys)


def _as_key(kind: Kind[Any], key: Any) -> Any:
    """A NaN is no use as a key, since it cannot be found again."""
    return freeze(key if kind.identical(key, kind.copy(key), PortFlags.NONE) else kind.default())


def _near(kind: Kind[Any], default: Any) -> list[Any]:
    """Values that a careless comparison takes for a field's default."""
    kind, near = without_optional(kind), list[Any]()
    if default and isinstance(kind, NumberKind):
        near = [default + 1, default - 1, -default] + [default * (1 + 2**-20)] * isinstance(kind, RealKind)
    elif default and isinstance(kind, ListKind):
        near = [default[::-1], default[:-1], [default[0]] * len(default)]
    elif default and isinstance(kind, DictKind):
        near = [dict(zip(default, reversed(default.values()), strict=True)), dict(list(default.items())[1:])]
    fitting = []
    for value in near:
        with contextlib.suppress(Error):
            fitting.append(kind.check(value))
    return fitting


def _lengths(kind: Any, most: int | None, constants: list[Any]) -> tuple[int, ...]:
    longest = min(
        LONGEST_NAME - 1 if isinstance(kind, NameKind) else LONGEST + 1, LONGEST + 1 if most is None else most
    )
    around = {2**power + step for power in range(17) for step in (-1, 0, 1)}
    if not isinstance(kind, _Text | ByteArrayKind):
        # Elements take time. What overflows or is cut at one length is so at every greater one, and is traced back.
        longest = min(longest, LONGEST)
        is_quick = isinstance(kind, ListKind) and isinstance(kind.element, NumberKind | BoolKind)
        around = {n for n in around if n <= 257 or (is_quick and (n <= 1025 or n in (4096, 16384, 32768)))}
    around |= {n + step for n in constants if type(n) is int and 0 < n <= 1000 for step in (0, 1)}
    return tuple(sorted(n for n in {*around, longest} if n <= longest))


def _numbers(kind: Any, tolerance: Tolerance, constants: list[Any]) -> list[Any]:
    lowest, highest, _ = tolerance
    parts = (0, 1, 0.5, *(n / 17 for n in range(1, 17)), 0.001, 0.999) if math.isfinite(highest - lowest) else ()
    stated = [lowest + (highest - lowest) * part for part in parts]
    stated += [near for n in constants if not isinstance(n, str) for near in (n, -n, n - 1, n + 1)]
    if isinstance(kind, RealKind):
        return [
            kind.check(number)
            for number in (*_FLOATS, *dict.fromkeys(map(float, stated)))
            if not 1e38 < abs(number) < math.inf
        ]
    lowest, highest = kind.number.lowest, kind.number.highest
    numbers = [1, -1, highest, lowest, 0]
    numbers += [sign * 2**power + step for power in range(1, 65) for sign in (1, -1) for step in (-1, 0, 1)]
    numbers += [10**power + step for power in range(1, 7) for step in (-1, 0)]
    return [n for n in dict.fromkeys([*numbers, *map(round, stated), highest - 1]) if lowest <= n <= highest]
