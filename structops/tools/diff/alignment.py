"""Pairing the elements of two arrays, so that one insertion is one change, in close to linear time.

The shortest edit (Myers) is tried within a budget. Past that, elements that occur once on each side are anchors, as in
patience diff. `difflib` is quadratic, and its shortcut drops the common elements that arrays of numbers are made of.
"""

import bisect
import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

Pair = tuple[int, int]
# The things about an element that another may have in common with it.
Features = Callable[[int], set[Hashable]]
_LEAST_BUDGET, _BUDGET_PER_ELEMENT = 2000, 8


def align(
    old: Sequence[Hashable], new: Sequence[Hashable], features: tuple[Features, Features] | None
) -> Iterator[tuple[int | None, int | None]]:
    """The positions of the elements that are not equal: both if one became the other, else one of the two."""
    gaps = list(_gaps(_equal_pairs(old, new), range(len(old)), range(len(new))))
    if len(old) == len(new) and not features:
        in_place = [at for at, pair in enumerate(zip(old, new, strict=True)) if pair[0] != pair[1]]
        if len(in_place) <= sum(max(map(len, gap)) for gap in gaps):
            gaps = [(range(at, at + 1), range(at, at + 1)) for at in in_place]
    for left, right in gaps:
        alike = _alike_pairs(left, right, *features) if features and left and right else []
        rest = [pair for gap in _gaps(alike, left, right) for pair in itertools.zip_longest(*gap)]
        yield from sorted([*alike, *rest], key=lambda pair: (pair[0] is None, pair[0] or 0))


def _gaps(pairs: Iterable[Pair], left: range, right: range) -> Iterator[tuple[range, range]]:
    i, j = left.start, right.start
    for next_i, next_j in itertools.chain(pairs, [(left.stop, right.stop)]):
        if next_i > i or next_j > j:
            yield range(i, next_i), range(j, next_j)
        i, j = next_i + 1, next_j + 1


def _equal_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    if (pairs := _shortest(old, new, _LEAST_BUDGET)) is not None:
        return pairs
    in_old, in_new = _unique(enumerate(old)), _unique(enumerate(new))
    anchors = _increasing([(i, in_new[item]) for item, i in in_old.items() if item in in_new])
    pairs = list(anchors)
    for left, right in _gaps(anchors, range(len(old)), range(len(new))):
        between = _shortest(old[left.start : left.stop], new[right.start : right.stop], 0) or ()
        pairs += [(left.start + i, right.start + j) for i, j in between]
    return sorted(pairs)


def _shortest(old: Sequence[Hashable], new: Sequence[Hashable], budget: int) -> list[Pair] | None:
    """A longest common subsequence, or None if finding it takes too long."""
    n, m = len(old), len(new)
    budget += _BUDGET_PER_ELEMENT * (n + m)
    # For each diagonal: how far it has got, the length of its last run of equals, and the state that it came from.
    furthest: dict[int, tuple[int, int, int, object]] = {1: (0, -1, 0, None)}
    for edits in range(n + m + 1):
        for diagonal in range(-edits, edits + 1, 2):
            goes_down = diagonal == -edits or (
                diagonal != edits and furthest[diagonal - 1][0] < furthest[diagonal + 1][0]
            )
            before = furthest[diagonal + 1 if goes_down else diagonal - 1]
            start = i = before[0] + (not goes_down)
            while i < n and i - diagonal < m and old[i] == new[i - diagonal]:
                i += 1
            furthest[diagonal] = (i, i - diagonal, i - start, before)
            if i >= n and i - diagonal >= m:
                return _traced(furthest[diagonal])
            if (budget := budget - 1 - (i - start)) < 0:
                return None
    return None


def _traced(state: object) -> list[Pair]:
    pairs = []
    while isinstance(state, tuple):
        i, j, run, state = state
        pairs += [(i - back, j - back) for back in range(1, run + 1)]
    return pairs[::-1]


def _alike_pairs(left: range, right: range, of_old: Features, of_new: Features) -> list[Pair]:
    """Changed elements are told by what no other has, such as an id; unless pairing them in order does as well."""
    if len(left) == len(right) == 1:
        return []
    old, new = {i: of_old(i) for i in left}, {j: of_new(j) for j in right}
    in_old, in_new = (_unique((at, one) for at, many in side.items() for one in many) for side in (old, new))
    votes = Counter((i, in_new[feature]) for feature, i in in_old.items() if feature in in_new)
    best = {i: j for (i, j), _ in sorted(votes.items(), key=lambda vote: (vote[1], vote[0]))}
    anchors = _increasing(sorted(best.items()))

    def shared(pairs: Iterable[Pair]) -> int:
        return sum(len(old[i] & new[j]) for i, j in pairs)

    anchored = shared(anchors) + sum(shared(zip(*gap, strict=False)) for gap in _gaps(anchors, left, right))
    return anchors if anchored > shared(zip(left, right, strict=False)) else []


def _unique(items: Iterable[tuple[int, Hashable]]) -> dict[Hashable, int]:
    positions: dict[Hashable, int] = {}
    for position, item in items:
        positions[item] = -1 if item in positions else position
    return {item: position for item, position in positions.items() if position >= 0}


def _increasing(pairs: list[Pair]) -> list[Pair]:
    """Of pairs in the order of their first positions, the most that are in the order of their second ones too."""
    ends: list[int] = []
    chains: list[object] = []
    for i, j in pairs:
        length = bisect.bisect_left(ends, j)
        ends[length : length + 1] = [j]
        chains[length : length + 1] = [(i + 1, j + 1, 1, chains[length - 1] if length else None)]
    return _traced(chains[-1]) if chains else []


def have_moved(old: Sequence[Hashable], new: Sequence[Hashable], features: tuple[Features, Features]) -> bool:
    """For two of one length. Only what a single element has, on each side, can tell: empty slots are all alike."""
    differing = [at for at, (a, b) in enumerate(zip(old, new, strict=True)) if a != b]
    if len(differing) < 2:
        return False
    holders = []
    for features_at in features:
        found = [features_at(at) for at in range(len(old))]
        counts = Counter(one for some in found for one in some)
        holders.append({one: at for at in differing for one in found[at] if counts[one] == 1})
    moves = [holders[1][one] != at for one, at in holders[0].items() if one in holders[1]]
    return 2 * sum(moves) > len(moves)
