"""Finding values by name, by value or by GUID."""

import contextlib
import fnmatch
import math
import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from archives.errors import EncodeError, Error, SchemaError, describe
from archives.guid import Guid
from archives.io.files import FilePath
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.odd_true import OddTrue
from structops.core.opaque import Opaque
from structops.core.path_access import PathAccess
from structops.core.paths import parse_path
from structops.documents.base import Document
from structops.documents.opening import document_of
from structops.kinds.embedded import TAIL, Embedded, UnpackBudget
from structops.tools.search.byte_patterns import Needles, as_guid, guid_in_text, guid_texts, lower_encodings, offsets_of
from structops.tools.search.prefilter import ANYWHERE, Candidates, Prefilter
from structops.tools.walk import (
    RECORD,
    area_step,
    branches,
    class_of,
    holds_only_numbers,
    kind_of_area,
    located,
    searched_areas,
    settled,
)

# The only letters beyond ASCII whose lower case has an ASCII letter in it.
_WIDE_CAPITALS = {"\N{KELVIN SIGN}": "k", "\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}": "i"}


class Match(NamedTuple):
    """A value that `find` or `replace` has found. For undecoded bytes, `offsets` says where in them.

    `area` names a place that has no path of its own, such as a save's "trailer"; `path` is then what holds it.
    """

    path: str
    value: Any
    offsets: tuple[int, ...] = ()
    area: str = ""
    file: str = ""


class Hit(NamedTuple):
    node: Node
    offsets: tuple[int, ...] = ()

    def match(self) -> Match:
        path, area = located(self.node.steps)
        return Match(path, self.node.value, self.offsets, area)


def find(file: PathAccess | FilePath, name: str | None = None, *, value: Any = None) -> list[Match]:
    """The places that have `name` in their names, or that hold `value`; with both, those values under such names.

    A value is text, a number, a bool, a Guid or bytes. Text that spells a GUID finds the Guid too. With neither a name
    nor a value, every single value is listed.
    """
    values = [one for one in (value, as_guid(value) if isinstance(value, str) else None) if one is not None]
    document = document_of(file)
    return [hit.match() for hit in Search(document, name, values).run(document.root())]


def meanings_of(text: str) -> list[Any]:
    """Each value that a user may mean by what they have typed."""
    meanings: list[Any] = [text]
    if text.lower() in ("true", "false"):
        meanings.append(text.lower() == "true")
    with contextlib.suppress(Error):
        return [*meanings, Guid(text)]
    with contextlib.suppress(ValueError):
        meanings.append(int(text) if re.fullmatch(r"-?[0-9]{1,20}", text) else float(text))
    return meanings


class Search:
    """For a name, and for any of several values."""

    def __init__(self, document: Document, name: str | None, values: Sequence[Any]) -> None:
        for value in values:
            if not isinstance(value, str | int | float | bytes | bytearray | Guid):
                raise SchemaError(f"only text, numbers, bools, GUIDs and bytes can be found, not {describe(value)}")
        self._document = document
        self._name = None if name is None else name.lower()
        self._named: dict[str, bool] = {}
        self._budget = UnpackBudget()
        # The values so far that could be searched only as bytes.
        self.opaque: list[Node] = []
        self._has_values = bool(values)
        self._texts = [value.lower() for value in values if isinstance(value, str)]
        self._guids = [value for value in values if isinstance(value, Guid)]
        self._guid_texts = list(map(guid_in_text, self._guids))
        self._bools = [value for value in values if isinstance(value, bool)]
        self._numbers = [value for value in values if isinstance(value, int | float) and not isinstance(value, bool)]
        self._exact = {data for value in values for data in _stored_forms(value)}
        texts = [value for value in values if isinstance(value, str)]
        texts += [text for guid in self._guids for text in guid_texts(guid)]
        if name and not values and ((literal := max(re.split(r"[*?]", name), key=len)) == name or len(literal) > 2):
            texts.append(literal)
        self._in_any_case = lower_encodings(texts)
        self._stored_as: dict[Kind[Any], set[float]] = {}
        self._prefilter = self._new_prefilter() if name is not None or values else None

    def _new_prefilter(self) -> Prefilter:
        if not self._has_values:
            return Prefilter(self._is_like, needles=Needles(any_case=self._in_any_case))
        wanted = {str: self._texts or self._guids, Guid: self._guids, bool: self._bools}
        sorts = [sort for sort, values in (wanted | dict.fromkeys((int, float), self._numbers)).items() if values]
        capitals = [capital for capital, small in _WIDE_CAPITALS.items() if any(small in text for text in self._texts)]
        folded = tuple(text.casefold() for text in self._texts if not (text and text.isascii()))
        needles = Needles(tuple(self._exact), self._in_any_case + lower_encodings(capitals), folded)
        return Prefilter(None, self._is_wanted, sorts, needles, self._bools + self._numbers)

    def run(self, node: Node) -> Iterator[Hit]:
        return self._walk(*node, self._name is None, ANYWHERE)

    def _walk(self, kind: Kind[Any], value: Any, steps: str, is_named: bool, candidates: Candidates) -> Iterator[Hit]:
        kind, value = settled(kind, value)
        if isinstance(value, bytes | bytearray) and (embedded := self._budget.embedded(kind, value, steps)):
            yield from self._inside(*embedded, steps, is_named)
            return
        lists_all = self._name is None and not self._has_values
        looks_here = is_named or not self._has_values
        if (children := branches(kind, value)) is None:
            data = value
            if type(value) is Opaque:
                data = value.data
                self.opaque.append(Node(kind, value, steps))
            if lists_all:
                yield from [Hit(Node(kind, value, steps))] if value or not steps.endswith(f".{TAIL}") else ()
            elif isinstance(data, bytes | bytearray):
                if looks_here and (offsets := self._offsets(data)):
                    yield Hit(Node(kind, value, steps), offsets)
            elif is_named and self._is_wanted(kind, value):
                yield Hit(Node(kind, value, steps))
            return
        if self._has_values and not self._numbers and holds_only_numbers(kind, value):
            return
        is_empty = True
        for position, (step, child_kind, child) in enumerate(children):
            is_empty = False
            if candidates is not ANYWHERE and position not in candidates:
                continue
            has_name = self._name is not None and self._has_name(step)
            if has_name and not self._has_values:
                yield Hit(Node(child_kind, child, steps + step))
            below = self._prefilter.below(candidates, position, child_kind, child) if self._prefilter else ANYWHERE
            if below is not None:
                yield from self._walk(child_kind, child, steps + step, is_named or has_name, below)
        if lists_all and is_empty and steps and not class_of(kind, value):
            yield Hit(Node(kind, value, steps))
        for area in searched_areas(self._document, kind, value) if looks_here else ():
            node = _area_node(kind, area.data, steps, area.name)
            if offsets := self._offsets(area.data):
                yield Hit(node, offsets)
            elif lists_all and area.data.strip(b"\0") and area.store:
                yield Hit(node)

    def _inside(self, kind: Kind[Any], embedded: Embedded, steps: str, is_named: bool) -> Iterator[Hit]:
        shown = 0
        for hit in self._walk(kind, embedded, steps, is_named, ANYWHERE):
            shown += len(hit.offsets) or 1
            yield hit
        # A profile's layout has a field for each GUID, so any other match for one is a coincidence.
        is_explained = embedded.layout and self._guids
        is_searched = embedded.may_hide_bytes and is_named and self._has_values and not is_explained
        if is_searched and len(offsets := self._offsets(embedded.data)) > shown:
            yield Hit(_area_node(kind, embedded.data, steps, RECORD), offsets)

    def _has_name(self, step: str) -> bool:
        if not step.startswith((".", '["')):
            return False
        if step not in self._named:
            name = str(parse_path(step.partition("\0")[0])[0])
            self._named[step] = self._is_like(name) and (name.lower() == self._name or not step.startswith(".$"))
        return self._named[step]

    def _is_like(self, name: str) -> bool:
        wanted = self._name or ""
        if "*" in wanted or "?" in wanted:
            return fnmatch.fnmatchcase(name.lower(), wanted.replace("[", "[[]"))
        return wanted in name.lower()

    def _is_wanted(self, kind: Kind[Any], value: Any) -> bool:
        if isinstance(value, Guid):
            return value in self._guids
        if isinstance(value, str):
            return self._has_text(value)
        if isinstance(value, float):
            if kind not in self._stored_as:
                self._stored_as[kind] = set(_as_stored(kind, self._numbers))
            return value in self._stored_as[kind] if value == value else any(map(math.isnan, self._stored_as[kind]))
        return bool(value) in self._bools if isinstance(value, (bool, OddTrue)) else value in self._numbers

    def _has_text(self, value: str) -> bool:
        for text in self._texts:
            if text in value.lower() if text else not value:
                return True
        return bool(self._guids) and any(pattern.search(value) for pattern in self._guid_texts)

    def _offsets(self, data: bytes | bytearray) -> tuple[int, ...]:
        lower = data.lower() if self._in_any_case else b""
        found = {at for needle in self._exact for at in offsets_of(needle, data)}
        return tuple(sorted(found.union(*(offsets_of(needle, lower) for needle in self._in_any_case))))


def _area_node(holder: Kind[Any], data: bytes, steps: str, area: str) -> Node:
    return Node(kind_of_area(holder, data), data, steps + area_step(area))


def _as_stored(kind: Kind[Any], numbers: Sequence[float]) -> Iterator[float]:
    """0.1 finds the Float that is nearest to it."""
    for number in numbers:
        with contextlib.suppress(EncodeError, OverflowError):
            yield kind.check(number)


def _stored_forms(value: Any) -> Iterator[bytes]:
    if isinstance(value, Guid | bytes | bytearray):
        yield bytes(value)
    elif isinstance(value, float):
        for code in ("<f", "<d"):
            with contextlib.suppress(OverflowError):
                yield struct.pack(code, value)
    elif type(value) is int and -(2**63) <= value < 2**64:
        yield value.to_bytes(4 if -(2**31) <= value < 2**32 else 8, "little", signed=value < 0)
