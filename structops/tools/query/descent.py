"""`**` asks every value in a file for the next step. A Place and an error for each would take most of its time."""

import re
from collections.abc import Iterator
from typing import Any

from structops.core.bag import Bag
from structops.core.paths import Step
from structops.kinds.containers import REMOVED
from structops.kinds.embedded import TAIL, Embedded, UnpackBudget
from structops.kinds.maps import Map
from structops.tools.query.places import Place
from structops.tools.search.prefilter import ANYWHERE, Candidates, Prefilter
from structops.tools.walk import branches

# Nor a bool or a GUID, so it can be only a key that is text.
_NOT_A_NUMBER = re.compile(r"(?!true|false|[0-9A-Fa-f]{32})[A-Za-z_]\w*")


def surely_lacks(value: Any, step: Step) -> bool:
    """For an array of bytes, `value` is what it holds."""
    if not isinstance(step, str):
        return type(value) in (Bag, bytearray)
    if type(value) is Embedded and step != TAIL:
        value = value.value
    if type(value) in (list, bytearray):
        return True
    if type(value) is Map and _NOT_A_NUMBER.fullmatch(step):
        return not isinstance(next(iter(value), None), str)
    # A Blueprint's field also answers to the start of its name.
    return isinstance(value, Bag) and step not in "\0".join(value)


def descendants(top: Place, budget: UnpackBudget, name: str | None, *, with_leaves: bool) -> Iterator[Place]:
    """A place and those below it. With a name, only those that may have it somewhere in them."""
    # These two are there even when they are empty, and then no walk lists them.
    prefilter = None if name is None or name in (TAIL, REMOVED) else _prefilter_for(name)
    pending = [iter([(top, ANYWHERE)])]
    while pending:
        for place, candidates in pending[-1]:
            yield place
            members = place.members(budget, everything=True, with_leaves=with_leaves)
            pending.append(
                _among(prefilter, place, candidates, members) if prefilter else ((one, ANYWHERE) for one in members)
            )
            break
        else:
            pending.pop()


def _prefilter_for(name: str) -> Prefilter:
    """A record's field also answers to its name in Python, and a Blueprint's to the start of its name."""
    wanted = _loosely(name)
    return Prefilter(lambda other: wanted in _loosely(other), keys=not _NOT_A_NUMBER.fullmatch(name))


def _loosely(name: str) -> str:
    return name.casefold().replace("_", "")


def _among(
    prefilter: Prefilter, owner: Place, candidates: Candidates, members: Iterator[Place]
) -> Iterator[tuple[Place, Candidates]]:
    children = () if candidates is ANYWHERE else enumerate(branches(owner.kind, owner.value) or ())
    # Members are not in the order of branches. Two that are one value have the same in them.
    known = {id(child): candidates.get(position) for position, (_, _, child) in children}
    for place in members:
        below = (
            known[id(place.value)]
            if id(place.value) in known
            else prefilter.below(ANYWHERE, 0, place.kind, place.value)
        )
        if below is not None:
            yield place, below
