"""Decoding one sized value: as its tag says, else by trial, else as opaque bytes; now, or when it is first wanted.

A classic tag does not name the struct in a map or a set, nor say whether bytes are enum names. A reading is accepted
only if it ends exactly where the tag's size does. Trials skim: they step over the values of nested tags, so each costs
one pass over one level, and nesting cannot multiply them.
"""

from typing import Any

from archives.errors import DecodeError
from archives.memory import Reader
from structops.core.catalog import Layout
from structops.core.kind import LIKELY, Kind
from structops.core.opaque import Opaque
from structops.core.tag import Tag

# As a reader's `defer_over`: decode no tagged value, and give the range of its bytes instead.
SKIM = -1


def read_exactly(kind: Kind[Any], ar: Reader) -> Any:
    """Read a value that must take all the bytes that are left."""
    start = ar.pos
    if kind.size is not None and kind.size != ar.end - start:
        raise DecodeError(f"{kind.type} needs {kind.size} bytes, the tag gives {ar.end - start}", offset=start)
    value = kind.read(ar)
    if ar.pos != ar.end:
        raise DecodeError(f"{kind.type} takes {ar.pos - start} bytes, the tag gives {ar.end - start}", offset=start)
    return value


def read_property(tag: Tag, ar: Reader) -> tuple[Tag, Any]:
    """The value in the bytes that are left, and its tag with the kind that the value turned out to have."""
    start, kind = ar.pos, tag.kind
    try:
        kind = kind.refine(ar)
        return tag.read_as(kind), read_exactly(kind, ar)
    except DecodeError as error:
        failure = error.with_traceback(None)
    ar.pos = start
    if fitting := _best_fit(kind, ar):
        fitting.remember()
        return tag.read_as(fitting), read_exactly(fitting, ar)
    return tag.read_as(kind), keep_opaque(ar, start, failure)


def keep_opaque(ar: Reader, start: int, failure: DecodeError) -> Opaque:
    ar.pos = ar.end
    elsewhere = failure.path or failure.offset != start
    return Opaque(ar.data[start : ar.end], str(failure) if elsewhere else failure.cause, start)


def skimmer(ar: Reader, start: int) -> Reader:
    """A reader from `start` on that steps over tagged values."""
    window = ar.window(start, ar.end)
    window.defer_over = SKIM
    return window


def _best_fit(kind: Kind[Any], ar: Reader) -> Kind[Any] | None:
    """Of the readings that fit, the first with the best evidence."""
    best, best_evidence = None, -1.0
    for candidate in kind.candidates(ar):
        try:
            evidence = candidate.evidence([read_exactly(candidate, skimmer(ar, ar.pos))])
        except DecodeError:
            continue
        if evidence > best_evidence:
            best, best_evidence = candidate, evidence
        if evidence == LIKELY:
            break
    return best


class Deferred:
    """A large value that has not been decoded yet. If it never is, writing copies its bytes."""

    __slots__ = ("_layout", "_loaded", "_reader", "_start", "_tag")

    def __init__(self, layout: Layout, tag: Tag, reader: Reader) -> None:
        self._layout = layout
        self._tag = tag
        self._reader = reader
        self._start = reader.pos
        self._loaded: tuple[Tag, Any] | None = None
        layout.catalog.deferred.append(self)

    @property
    def data(self) -> memoryview:
        return memoryview(self._reader.data)[self._start : self._reader.end]

    def load(self) -> tuple[Tag, Any]:
        if self._loaded is None:
            self._loaded = read_property(self._tag, self._reader.window(self._start, self._reader.end))
            self._layout.learn(self._loaded[0])
        return self._loaded
