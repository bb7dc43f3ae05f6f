"""Carrying our changes to a file over to a newer version of it, in which another program has made its own."""

import bisect
from collections.abc import Hashable
from typing import NamedTuple

from structops.documents.base import Document
from structops.tools.diff.changes import RawChange
from structops.tools.diff.compare import Differ
from structops.tools.diff.patch_format import Edit
from structops.tools.walk import hashable

_Way = tuple[Hashable, ...]


class Merge(NamedTuple):
    # For `apply_edits` on the newer version.
    edits: list[Edit]
    # Their changes that one of ours takes the place of.
    overwritten: list[RawChange]
    # Ours that have no place any more.
    left_out: list[RawChange]


def changes_between(old: Document, new: Document) -> list[RawChange]:
    return Differ((), {}, ignore_zeros=False).run((old, old.root()), (new, new.root()))


def merge(base: Document, ours: Document, theirs: Document) -> Merge:
    at: dict[_Way, RawChange] = {}
    arrays: dict[_Way, _Moves] = {}
    holders: set[_Way] = set()
    for change in changes_between(base, theirs):
        way = _way(change)
        if change.length is not None:
            arrays.setdefault(way[:-1], _Moves()).note(change)
        if not _is_insertion(change):
            at[way] = change
        holders.update(way[:count] for count in range(len(way)))
    result = Merge([], [], [])
    for change in changes_between(base, ours):
        way = _way(change)
        other = None if _is_insertion(change) else at.get(way)
        if other and other.op == change.op and other.edit().new == change.edit().new:
            continue
        is_holder_gone = any(way[:count] in at for count in range(len(way)))
        is_changed_inside = way in holders and not _is_insertion(change)
        if is_holder_gone or is_changed_inside or (other and not (other.old and other.new)):
            result.left_out.append(change)
            continue
        if other:
            result.overwritten.append(other)
            change = change._replace(old=other.new)
        result.edits.append(_moved(change, way, arrays).edit())
    return result


class _Moves:
    """The elements that they have removed from an array, by old position, and added to it, by new position."""

    def __init__(self) -> None:
        self._removed: list[int] = []
        self._added: list[int] = []
        self.growth = 0

    def note(self, change: RawChange) -> None:
        bisect.insort(self._added if change.new else self._removed, _index(change.route[-1]))
        self.growth += 1 if change.new else -1

    def position(self, old: int) -> int:
        new = old - bisect.bisect_left(self._removed, old)
        for added in self._added:
            new += added <= new
        return new


def _moved(change: RawChange, way: _Way, arrays: dict[_Way, _Moves]) -> RawChange:
    """With each element on its way at the position that it has in their version."""
    route, length = list(change.route), change.length
    for count, step in enumerate(change.route):
        if moves := arrays.get(way[:count]):
            is_last = count == len(route) - 1
            is_new = is_last and _is_insertion(change)
            route[count] = f"[{max(0, _index(step) + moves.growth) if is_new else moves.position(_index(step))}]"
            length = length + moves.growth if is_last and length is not None else length
    return change._replace(route=tuple(route), length=length)


def _way(change: RawChange) -> _Way:
    steps = (one if isinstance(one, str) else (hashable(one.key), one.tag, one.earlier) for one in change.route)
    return (*steps, *filter(None, [change.difference().area]))


def _is_insertion(change: RawChange) -> bool:
    """Its position is the new array's, so it is not that of any other change."""
    return change.length is not None and change.op == "add"


def _index(step: object) -> int:
    return int(str(step)[1:-1])
