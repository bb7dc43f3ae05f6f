"""Counting changes by pattern: by their paths, with `[*]` for every index and key."""

from collections import Counter
from collections.abc import Iterable

from archives.errors import Error
from structops.core.node import Node
from structops.core.paths import EXPORTS, Entry, Step, parse_path, spell_step
from structops.documents.base import Document
from structops.kinds.keyed_base import Keyed
from structops.tools.diff.changes import RawChange
from structops.tools.walk import label, located


def count_by_pattern(changes: Iterable[RawChange], old: Document, new: Document) -> Counter[tuple[str, str]]:
    """By pattern and operation. Each pattern is one that --ignore takes."""
    counts: Counter[tuple[str, str]] = Counter()
    has_keys: dict[str, bool] = {}
    for change in changes:
        path, area = located(next(filter(None, (change.old, change.new))).steps)
        steps, pattern, root = parse_path(path), "", (old if change.old else new).root()
        for at, step in enumerate(steps):
            if isinstance(step, str) and pattern not in has_keys:
                has_keys[pattern] = _has_keys(root, steps[:at])
            if isinstance(step, str) and not (has_keys[pattern] and not step.startswith("$")):
                pattern += spell_step(step)
            else:
                pattern += "[*]" + ".key" * (isinstance(step, Entry) and step.side == "key")
        counts[label(pattern.removeprefix("."), area), change.op] += 1
    return counts


def _has_keys(root: Node, steps: list[Step]) -> bool:
    """A path spells a key just as it does a property with an odd name."""
    try:
        return steps == [EXPORTS] or isinstance(root.find(steps).value, Keyed)
    except Error:
        return False
