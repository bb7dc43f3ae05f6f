"""Which parts of a tree may hold what is sought, so that a walk makes paths and opens arrays of bytes only there.

It looks at values, and so sees every edit. It rules out an array of bytes by the bytes themselves, unless they may be
packed, may hold properties, or have a layout that could make anything of them. It leaves every opaque value, and
whatever else it does not know, to the walk. This module may be compiled; prefilter.pxd has its C types.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from archives.guid import Guid
from structops.core.bag import Bag, FrozenBag, shape_of, stored_values, tagged_values
from structops.core.kind import Kind
from structops.core.record import RecordKind, engine_name
from structops.core.shape import Shape
from structops.core.tags import fast_paths
from structops.core.tags.guessing import Deferred
from structops.core.tags.lazy import UnreadBag, decoded_copy, take_decoded
from structops.kinds.arrays import ArrayKind, ByteArrayKind, InnerTagArrayKind
from structops.kinds.embedded import may_be_nested
from structops.kinds.maps import Map, MapKind, stored_parts
from structops.profiles.plain_layout import PlainLayout
from structops.tools.search.byte_patterns import Needles, has_folded

# The children of a value that may match or may hold a match, by their positions in `walk.branches`. Each has its own
# candidates, or None if it is only its name that may match.
Candidates = dict[int, "Candidates | None"]
# The candidates of a value that has not been looked into.
ANYWHERE: Candidates = {}
_ENDLESS = fast_paths.ENDLESS


class Prefilter:
    """For the names that `has_name` accepts, and the single values of some `sorts` that `is_wanted` does.

    Their bytes have one of the `needles` in them, or are one of the `numbers`. With `keys`, any map's key may match.
    """

    def __init__(
        self,
        has_name: Callable[[str], bool] | None = None,
        is_wanted: Callable[[Kind[Any], Any], bool] | None = None,
        sorts: Collection[type] = (),
        needles: Needles | None = None,
        numbers: Sequence[float] = (),
        keys: bool = False,
    ) -> None:
        self._has_name: Any = has_name
        self._is_wanted: Any = is_wanted
        self._sorts = frozenset(sorts)
        self._exact, self._any_case, self._folded = needles or Needles()
        self._numbers, self._takes_any_key = numbers, keys
        # The positions of the names that match.
        self._named: dict[Shape | Kind[Any], tuple[int, ...]] = {}
        # For each kind of array, its exact needles; or None if it has to be opened.
        self._needles: dict[Kind[Any], tuple[bytes, ...] | None] = {}
        self._last_ruled_out: dict[Kind[Any], bytes] = {}

    def below(self, candidates: Candidates, position: int, kind: Kind[Any], value: Any) -> Candidates | None:
        """The candidates of one child, or None if there is nothing in it."""
        if candidates is not ANYWHERE:
            return candidates.get(position)
        return ANYWHERE if isinstance(value, str) else self._candidates(kind, value, 0)

    def _candidates(self, kind: Any, value: Any, depth: int) -> Candidates | None:
        sort = type(value)
        if sort is Bag or sort is FrozenBag:
            return self._of_bag(value, depth + 1)
        if sort is Guid or sort is str or sort is int or sort is float or sort is bool:
            return ANYWHERE if sort in self._sorts and self._is_wanted(kind, value) else None
        if sort is bytearray and type(kind) is ByteArrayKind:
            return ANYWHERE if value and self._may_be_in(kind, bytes(value)) else None
        if sort is UnreadBag:
            # One that has no match stays unread, which saves its memory and lets a write copy its bytes.
            decoded = decoded_copy(value)
            candidates = self._of_bag(decoded, depth + 1)
            if candidates is not None:
                take_decoded(value, decoded)
            return candidates
        if sort is Map and type(kind) is MapKind:
            return self._of_map(kind, value, depth + 1)
        if sort is list and (type(kind) is InnerTagArrayKind or type(kind) is ArrayKind):
            return self._of_list(kind.element, value, depth + 1)
        if self._is_plain_record(kind) and isinstance(value, kind.record):
            return self._of_record(kind, value, depth + 1)
        return ANYWHERE

    def _of_bag(self, bag: Bag, depth: int) -> Candidates | None:
        if depth > _ENDLESS:
            raise RecursionError
        values = stored_values(bag)
        for value in values:
            if type(value) is Deferred:
                tagged_values(bag)
                break
        shape = shape_of(bag)
        named = self._named.get(shape)
        if named is None:
            named = self._named[shape] = self._positions([tag.name for tag in shape.tags])
        candidates: Candidates | None = dict.fromkeys(named) if named else None
        for position, tag in enumerate(shape.tags):
            below = self._candidates(tag.kind, values[position], depth)
            if below is not None:
                candidates = _with(candidates, position, below)
        return candidates

    def _of_list(self, element: Kind[Any], values: list[Any], depth: int) -> Candidates | None:
        candidates = None
        for position, value in enumerate(values):
            below = self._candidates(element, value, depth)
            if below is not None:
                candidates = _with(candidates, position, below)
        return candidates

    def _of_map(self, kind: MapKind, entries: Map, depth: int) -> Candidates | None:
        keys, values, removed = stored_parts(entries)
        candidates = _with(None, 2 * len(keys), ANYWHERE) if removed else None
        for position, key in enumerate(keys):
            below = self._candidates(kind.key, key, depth)
            if below is not None:
                candidates = _with(candidates, 2 * position, below)
            below = self._candidates(kind.value, values[position], depth)
            if below is not None or self._takes_any_key or self._is_named_by(key):
                candidates = _with(candidates, 2 * position + 1, below)
        return candidates

    def _is_named_by(self, key: Any) -> bool:
        return self._has_name is not None and isinstance(key, (str, Guid)) and self._has_name(str(key))

    def _is_plain_record(self, kind: Any) -> bool:
        if kind not in self._named and type(kind).children is RecordKind.children:
            self._named[kind] = self._positions(list(map(engine_name, kind.fields)))
        return kind in self._named

    def _of_record(self, kind: RecordKind[Any], record: Any, depth: int) -> Candidates | None:
        if self._numbers or kind.packing is None:
            for name, field in kind.fields.items():
                if self._candidates(field, getattr(record, name), depth) is not None:
                    return ANYWHERE
        return ANYWHERE if self._named[kind] else None

    def _positions(self, names: list[str]) -> tuple[int, ...]:
        return tuple([at for at, name in enumerate(names) if self._has_name is not None and self._has_name(name)])

    def _may_be_in(self, kind: ByteArrayKind, data: bytes) -> bool:
        # Games repeat the same few bytes thousands of times.
        if self._last_ruled_out.get(kind) == data:
            return False
        if kind not in self._needles:
            self._needles[kind] = self._needles_under(kind.site.hints.layout if kind.site.hints else None)
        exact = self._needles[kind]
        if exact is None or may_be_nested(data):
            return True
        for needle in exact:
            if needle in data:
                return True
        lower = data.lower() if self._any_case else data
        for needle in self._any_case:
            if needle in lower:
                return True
        if self._folded and has_folded(data, self._folded):
            return True
        self._last_ruled_out[kind] = data
        return False

    def _needles_under(self, layout: object) -> tuple[bytes, ...] | None:
        if layout is None:
            return self._exact
        if not isinstance(layout, PlainLayout) or (self._has_name is not None and self._positions(layout.names())):
            return None
        return (*self._exact, *[form for number in self._numbers for form in layout.stored_forms(number)])


def _with(candidates: Candidates | None, position: int, below: Candidates | None) -> Candidates:
    if candidates is None:
        candidates = {}
    candidates[position] = below
    return candidates
