"""Decoding one sized value: as its tag says, else by guessing, else as opaque bytes; now, or when it is first wanted.

A classic tag does not name the struct in a map or a set, nor say whether bytes are enum names. A reading is accepted
only if it ends exactly where the tag's size does. Guesses skim: they step over the values of nested tags, so each costs
one pass over one level. The likeliest reading is decoded in full with no such pass, but only until that has once failed
for its kind, or such failures add up to twice the input: another reading of the same bytes has kinds of its own. So
nesting cannot multiply the work.
"""

import threading
from collections.abc import Iterator
from typing import Any

from archives.errors import DecodeError
from archives.memory import Reader
from structops.core.catalog import StructInfo
from structops.core.kind import Kind
from structops.core.kind_base import LIKELY
from structops.core.opaque import Opaque
from structops.core.tags.tag import Tag
from structops.core.type_name import CONTAINERS

# As a reader's `defer_over`: decode no tagged value, and give the range of its bytes instead.
SKIM = -1
# Held while something that was put off takes its place, so that a thread which only reads cannot undo an edit.
DECODING = threading.RLock()
# An empty map has this many bytes, under any reading.
_EMPTY_CONTAINER = 8
# How many times the input may be decoded in vain, and how many levels may be at that risk at once.
_MOST_WASTE, _DEEPEST_RISK = 2, 8


def read_exactly(kind: Kind[Any], ar: Reader) -> Any:
    """Read a value that must take all the bytes that are left."""
    start, end = ar.pos, ar.end
    if kind.size is not None and kind.size != end - start:
        raise DecodeError(f"{kind.type} needs {kind.size} bytes, the tag gives {end - start}", offset=start)
    value = kind.read(ar)
    if ar.pos != end:
        check_end(kind, start, ar.pos, end)
    return value


def check_end(kind: Kind[Any], start: int, stop: int, end: int) -> None:
    if stop != end:
        raise DecodeError(f"{kind.type} takes {stop - start} bytes, the tag gives {end - start}", offset=start)


def read_property(tag: Tag, ar: Reader) -> tuple[Tag, Any]:
    """The value in the bytes that are left, and its tag with the kind that the value turned out to have."""
    start, kind = ar.pos, tag.kind
    if kind.proven and ar.end - start > _EMPTY_CONTAINER:
        try:
            return tag.read_as(kind.proven), read_exactly(kind.proven, ar)
        except DecodeError:
            _disprove(kind, ar, start)
            ar.pos = start
    try:
        kind = kind.refine(ar)
        if kind.proven is False and kind.native:
            read_exactly(kind, skimmer(ar, start))
        return tag if kind is tag.kind else tag.read_as(kind), read_exactly(kind, ar)
    except DecodeError as error:
        failure = error
    ar.pos = start
    return try_alternatives(tag, kind, ar, failure)


def try_alternatives(tag: Tag, kind: Kind[Any], ar: Reader, failure: DecodeError) -> tuple[Tag, Any]:
    """As `read_property`, once the value has failed to be read as `kind`."""
    start = ar.pos
    if _must_skim(kind, ar):
        kind.proven = False
    for candidate, evidence in _best_first(kind, ar.window(start, ar.end)):
        ar.pos = start
        try:
            if kind.proven is False:
                read_exactly(candidate, skimmer(ar, start))
            value = read_exactly(candidate, ar)
        except DecodeError:
            _disprove(kind, ar, start)
            continue
        candidate.remember()
        if evidence == LIKELY and kind.proven is None and kind.type.name in CONTAINERS:
            kind.proven = candidate
        return tag.read_as(candidate), value
    return tag.read_as(kind), keep_opaque(ar, start, failure.with_traceback(None))


def _must_skim(kind: Kind[Any], ar: Reader) -> bool:
    # A native struct with tags inside has just decoded those, and its tagged reading would decode them again.
    if kind.native and kind.holds_tags:
        return True
    return ar.depth > _DEEPEST_RISK or kind.site.catalog.wasted > _MOST_WASTE * len(ar.data)


def _disprove(kind: Kind[Any], ar: Reader, start: int) -> None:
    if kind.proven is not False:
        kind.site.catalog.wasted += ar.end - start
        kind.proven = False


def keep_opaque(ar: Reader, start: int, failure: DecodeError) -> Opaque:
    ar.pos = ar.end
    elsewhere = failure.path or failure.offset != start
    return Opaque(ar.data[start : ar.end], str(failure) if elsewhere else failure.cause, start)


def skimmer(ar: Reader, start: int) -> Reader:
    """A reader from `start` on that steps over tagged values."""
    window = ar.window(start, ar.end)
    window.defer_over = SKIM
    return window


def _best_first(kind: Kind[Any], ar: Reader) -> Iterator[tuple[Kind[Any], float]]:
    """The readings that fit the value or a sample of it, with their evidence."""
    doubtful = []
    for candidate in kind.candidates(ar):
        try:
            sample = candidate.sample(skimmer(ar, ar.pos))
            evidence = candidate.evidence([read_exactly(candidate, skimmer(ar, ar.pos)) if sample is None else sample])
        except DecodeError:
            continue
        if evidence == LIKELY:
            yield candidate, evidence
        else:
            doubtful.append((candidate, evidence))
    yield from sorted(doubtful, key=lambda found: -found[1])


class Deferred:
    """A large value that has not been decoded yet. If it never is, writing copies its bytes."""

    __slots__ = ("__weakref__", "_layout", "_reader", "_start", "_tag", "loaded")

    def __init__(self, layout: StructInfo, tag: Tag, reader: Reader) -> None:
        self._layout = layout
        self._tag = tag
        self._reader = reader
        self._start = reader.pos
        self.loaded: tuple[Tag, Any] | None = None
        layout.catalog.put_off(self)

    @property
    def span(self) -> tuple[bytes, int, int]:
        return self._reader.data, self._start, self._reader.end

    def load(self) -> tuple[Tag, Any]:
        with DECODING:
            if self.loaded is None:
                self.loaded = read_property(self._tag, self._reader.window(self._start, self._reader.end))
                self._layout.learn(self.loaded[0])
            return self.loaded
