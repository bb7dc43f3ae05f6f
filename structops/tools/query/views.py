"""Queries in Python: `select` gives a View of each match, through which it is read and changed."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Self, overload

from archives.errors import EncodeError
from archives.io.files import FilePath
from structops.core.bag import checked, shape_of
from structops.core.frozen import freeze
from structops.core.path_access import PathAccess
from structops.core.paths import PathError, Step
from structops.core.queries import parse_query
from structops.core.type_name import TypeName
from structops.core.virtual_kind import VirtualKind
from structops.documents.base import Document
from structops.documents.opening import document_of
from structops.kinds.embedded import UnpackBudget
from structops.kinds.maps import Map
from structops.tools.query.edits import remove_all, set_all
from structops.tools.query.matching import Matcher
from structops.tools.query.places import Place, root_place
from structops.tools.query.storing import store
from structops.tools.walk import SINGLE, plain


def select(file: PathAccess | FilePath, query: str) -> Views:
    """A View of each value that a path such as `Player.Items[?Count > 1]` matches.

    Changes go into the file in memory, so only one that you have read can be changed.
    """
    source = _Source(document_of(file), is_editable=isinstance(file, PathAccess))
    return source.select(query, source.root)


class _Source:
    """What the views from one call of `select` share."""

    def __init__(self, document: Document, *, is_editable: bool) -> None:
        self.document, self.root, self._is_editable = document, root_place(document), is_editable
        self.open_blocks = 0
        # What has changed inside arrays of bytes during a `with` block.
        self._deferred: dict[Place, None] = {}

    def select(self, query: str, start: Place) -> Views:
        matcher = Matcher(self.document, self.root)
        places = [place.keep() for place in matcher.matches(parse_query(query), start)]
        for note in matcher.notes():
            warnings.warn(note, stacklevel=3)
        return Views(self, places)

    def fresh(self, places: Iterable[Place]) -> None:
        done: set[Place] = set()
        for place in places:
            place.refresh(done)

    @contextlib.contextmanager
    def editing(self, *places: Place) -> Iterator[None]:
        if not self._is_editable:
            raise EncodeError("a change here would not be written", hint="select from a file that you have read")
        self.fresh(places)
        yield
        self.store()

    def store(self) -> None:
        while self._deferred and not self.open_blocks:
            place = self._deferred.popitem()[0]
            if not any(one.is_removed for one in (place, *place.ancestors())):
                place.touch()
        store(self.root, self._deferred if self.open_blocks else None)


class View:
    """A value in a file. Whatever is assigned through it goes into the file, even inside an array of bytes.

    `view[name]`, `view[key]` and `view[index]` give a single value as it is, and a View of a struct or a container.
    """

    def __init__(self, source: _Source, place: Place) -> None:
        self._source, self._place = source, place

    @property
    def path(self) -> str:
        """Where it is now."""
        return self._fresh().node.path

    @property
    def key(self) -> Any:
        """Its key in the innermost map that it is in, or None."""
        keys = (place.key() for place in (self._place, *self._place.ancestors()))
        return next((freeze(key.value) for key in keys if key), None)

    @property
    def value(self) -> Any:
        """The value, which can be assigned. Inside an array of bytes or a key, it is a frozen copy."""
        return _held(self._fresh())

    @value.setter
    def value(self, value: Any) -> None:
        with self._source.editing(self._place):
            set_all([self._place], lambda kind: _bare(value))

    def select(self, query: str) -> Views:
        """The matches of a path that starts here."""
        return self._source.select(query, self._fresh())

    def get(self, step: Any, default: Any = None) -> Any:
        """As `view[step]`, or the default if there is no such member."""
        try:
            place = self._fresh().child(_step(step), UnpackBudget())
        except PathError:
            return default
        return self._shown(self._fresh(place))

    def add(self, step: Any, value: Any, type: str | None = None) -> None:
        """Add a property, a key or an element. Without a `type`, a property gets the one that it has elsewhere."""
        place, step, value, budget = self._place, _step(step), _bare(value), UnpackBudget()
        with self._source.editing(place):
            if (bag := place.inside(budget).bag) is not None and isinstance(step, str):
                layout = shape_of(bag).layout
                step = layout.long_name(step)
                type = type or (None if layout.known_tag(step) else str(layout.catalog.infer(value)))
            place.add(step, lambda kind: checked(kind, value), TypeName.parse(type) if type else None, budget)

    def append(self, value: Any) -> None:
        """Add an element at the end of an array or a set."""
        self.add(-1, value)

    def remove(self) -> None:
        """Take the value out of the struct or the container that holds it."""
        with self._source.editing(self._place):
            self._place.remove()

    def __getitem__(self, step: Any) -> Any:
        return self._shown(self._child(step))

    def __setitem__(self, step: Any, value: Any) -> None:
        if step in self or (isinstance(step, int) and isinstance(self._place.value, list | bytearray)):
            View(self._source, self._child(step)).value = value
        else:
            self.add(step, value)

    def __delitem__(self, step: Any) -> None:
        View(self._source, self._child(step)).remove()

    def __contains__(self, step: Any) -> bool:
        place = self._fresh()
        if isinstance(place.value, list | tuple) and not isinstance(step, int):
            return _bare(step) in place.value
        try:
            return bool(place.child(_step(step), UnpackBudget()))
        except PathError:
            return False

    def __iter__(self) -> Iterator[Any]:
        """As a dict or a list would: names or keys, or elements."""
        places = list(self._fresh().members(UnpackBudget()))
        if isinstance(self._place.value, Map):
            return iter(list(self._place.value))
        return iter([one.name if isinstance(one.name, str) else self._shown(one.keep()) for one in places])

    def __len__(self) -> int:
        return sum(1 for _ in self._fresh().members(UnpackBudget()))

    def __bool__(self) -> bool:
        return bool(self.value)

    def __eq__(self, other: object) -> bool:
        return bool(freeze(self.value) == freeze(_bare(other)))

    def __repr__(self) -> str:
        return f"<View of {self._place.node.path}>"

    def _fresh(self, place: Place | None = None) -> Place:
        self._source.fresh([place or self._place])
        return place or self._place

    def _child(self, step: Any) -> Place:
        return self._fresh(Matcher(self._source.document, self._source.root).at([_step(step)], self._fresh()))

    def _shown(self, place: Place) -> Any:
        owner = place.inside(UnpackBudget())
        is_single = type(owner.value) in SINGLE or owner.kind.children(owner.value) is None
        return _held(place) if is_single else View(self._source, place)


class Views(Sequence[View]):
    """The matches of a query, in order.

    In a `with` block, each array of bytes is encoded once, at the end, and not after every change inside it.
    """

    def __init__(self, source: _Source, places: list[Place]) -> None:
        self._source, self._places = source, places

    @overload
    def __getitem__(self, index: int) -> View: ...
    @overload
    def __getitem__(self, index: slice) -> Views: ...
    def __getitem__(self, index: int | slice) -> View | Views:
        if isinstance(index, slice):
            return Views(self._source, self._places[index])
        return View(self._source, self._places[index])

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"<{len(self)} Views>"

    def values(self) -> list[Any]:
        """The value of each."""
        self._source.fresh(self._places)
        return list(map(_held, self._places))

    def set(self, value: Any) -> None:
        """Give every match this value. If it does not fit one of them, none is changed."""
        with self._source.editing(*self._places):
            set_all(self._places, lambda kind: _bare(value))

    def remove(self) -> None:
        """Remove every match."""
        with self._source.editing(*self._places):
            remove_all(self._places)

    def __enter__(self) -> Self:
        self._source.fresh(self._places)
        self._source.open_blocks += 1
        return self

    def __exit__(self, *error: object) -> None:
        self._source.open_blocks -= 1
        self._source.store()


def _held(place: Place) -> Any:
    if isinstance(place.kind, VirtualKind) and place.kind.may_be_name and not isinstance(place.value, int):
        return plain(place.kind, place.value)
    return _frozen(place.value) if place.is_copy else place.value


def _frozen(value: Any) -> Any:
    """A layout's records are plain dicts, which `freeze` leaves as they are."""
    if isinstance(value, dict):
        return MappingProxyType({key: _frozen(item) for key, item in value.items() if key != "_io"})
    return tuple(map(_frozen, value)) if isinstance(value, list) else freeze(value)


def _bare(value: Any) -> Any:
    return value.value if isinstance(value, View) else value


def _step(key: Any) -> Step:
    if isinstance(key, Mapping):
        raise PathError("a key that is a struct is found with a filter", hint="as in select('[?key.Id == 7]')")
    return key if isinstance(key, str | int) else str(key)
