"""Carrying our changes to a file over to a newer version of it, in which another program has made its own."""

import bisect
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from structops.documents.base import Document
from structops.tools.diff.changes import RawChange
from structops.tools.diff.compare import changes_between
from structops.tools.diff.patch_format import Edit
from structops.tools.walk import hashable

# A change's route, in a form that can be hashed.
_Way = tuple[Hashable, ...]


class Merge(NamedTuple):
    # For `apply_edits` on the newer version.
    edits: list[Edit]
    # Their changes that one of ours takes the place of.
    overwritten: list[RawChange]
    # Ours that have no place any more.
    left_out: list[RawChange]


def merge(base: Document, ours: Document, theirs: Document) -> Merge:
    our_changes, their_changes = changes_between(base, ours), changes_between(base, theirs)
    at = {_way(change): change for change in their_changes if not _is_insertion(change)}
    holders = {way[:count] for way in map(_way, their_changes) for count in range(len(way))}
    kept, overwritten, left_out = list[RawChange](), list[RawChange](), list[RawChange]()
    for change in our_changes:
        way, is_insertion = _way(change), _is_insertion(change)
        other = None if is_insertion else at.get(way)
        if other and other.op == change.op and other.edit().new == change.edit().new:
            continue
        is_holder_gone = any(way[:count] in at for count in range(len(way)))
        is_changed_inside = way in holders and not is_insertion
        if is_holder_gone or is_changed_inside or (other and not other.op == change.op == "change"):
            left_out.append(change)
        else:
            overwritten += filter(None, [other])
            kept.append(change._replace(old=other.new) if other else change)
    moves = _moves_in(our_changes), _moves_in(kept), _moves_in(their_changes)
    return Merge([_moved(change, *moves).edit() for change in kept], overwritten, left_out)


class _Moves:
    """The elements that have been removed from an array, by old position, and added to it, by new position."""

    def __init__(self) -> None:
        self.removed: list[int] = []
        self.added: list[int] = []

    def new_position(self, old: int) -> int:
        return _carried(old, self.removed, self.added)

    def old_position(self, new: int) -> int:
        """For an element that is added, that of the one which follows it."""
        return _carried(new, self.added, self.removed)


def _carried(position: int, only_here: list[int], only_there: list[int]) -> int:
    position -= bisect.bisect_left(only_here, position)
    for other in only_there:
        position += other <= position
    return position


def _moves_in(changes: Iterable[RawChange]) -> defaultdict[_Way, _Moves]:
    arrays: defaultdict[_Way, _Moves] = defaultdict(_Moves)
    for change in changes:
        if change.length is not None:
            moves = arrays[_way(change)[:-1]]
            bisect.insort(moves.added if change.new else moves.removed, _index(change.route[-1]))
    return arrays


def _moved(
    change: RawChange, ours: dict[_Way, _Moves], kept: dict[_Way, _Moves], theirs: dict[_Way, _Moves]
) -> RawChange:
    """With each element on its way at the position that it has in their version."""
    way, route = _way(change), list(change.route)
    for count, step in enumerate(change.route):
        if way[:count] in theirs:
            route[count] = f"[{theirs[way[:count]].new_position(_index(step))}]"
    if change.length is None:
        return change._replace(route=tuple(route))
    array, position = way[:-1], _index(change.route[-1])
    moves = theirs.get(array) or _Moves()
    if _is_insertion(change):  # Its position counts once our other additions and removals have been made too.
        old = ours[array].old_position(position)
        others = bisect.bisect_left(kept[array].added, position) - bisect.bisect_left(kept[array].removed, old)
        route[-1] = f"[{moves.new_position(old) + others}]"
    return change._replace(route=tuple(route), length=change.length + len(moves.added) - len(moves.removed))


def _way(change: RawChange) -> _Way:
    steps = (one if isinstance(one, str) else (hashable(one.key), one.tag, one.earlier) for one in change.route)
    return (*steps, *filter(None, [change.difference().area]))


def _is_insertion(change: RawChange) -> bool:
    """Its position is the new array's, so it is not that of any other change."""
    return change.length is not None and change.op == "add"


def _index(step: object) -> int:
    return int(str(step)[1:-1])
