"""Holding what was recovered against an older save: which sections are missing, and taking them from it.

A section is a property of the save, or of a struct that is reached through structs alone. The engine leaves out a
property that has its default, so one is taken for lost only if the older save has it where the damage is.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from archives.errors import SchemaError, member_step, quote
from structops.core.bag import Bag, shape_of, tagged_value_at
from structops.core.node import Node
from structops.core.paths import parse_path, spell_path
from structops.documents.base import counted
from structops.documents.save import SaveDocument
from structops.kinds.keyed_base import Keyed
from structops.saves.save import SaveGame
from structops.tools.diff.changes import RawChange
from structops.tools.diff.compare import tag_route
from structops.tools.diff.patch import apply_edits
from structops.tools.salvage.report import DamageLog
from structops.tools.walk import tag_keys

MISSING, FILLED, INCOMPLETE, ABSENT = "missing", "filled", "incomplete", "absent"


class Section(NamedTuple):
    path: str
    state: str
    detail: str = ""

    def __str__(self) -> str:
        return self.path + f" ({self.detail})" * bool(self.detail)


def compare_sections(save: SaveGame, older: SaveGame, log: DamageLog) -> list[Section]:
    losses = map(parse_path, {one.path for one in log.losses})
    damaged = {spell_path(steps[:at]) for steps in losses for at in range(1, len(steps) + 1)}
    return list(_sections(save, older, "", log, damaged))


def _sections(ours: Bag, theirs: Bag, steps: str, log: DamageLog, damaged: set[str]) -> Iterator[Section]:
    names = list(theirs)
    lost = {name for before in log.breaks.get(steps, ()) for name in _in_break(names, before, ours)}
    for name in names:
        path, old = (steps + member_step(name)).removeprefix("."), theirs[name]
        if name not in ours:
            yield Section(path, MISSING if name in lost or path in damaged else ABSENT, _count(old))
        elif isinstance(new := ours[name], Bag) and isinstance(old, Bag):
            yield from _sections(new, old, steps + member_step(name), log, damaged)
        elif path in damaged and _count(new) and _count(old):
            yield Section(path, INCOMPLETE, f"{_count(new)} kept; the older save has {len(old):,}")


def _in_break(names: list[str], before: frozenset[str], kept: Bag) -> list[str]:
    """Those that the older save has between the properties on either side of a break."""
    start = max((at + 1 for at, name in enumerate(names) if name in before), default=0)
    return names[start : next((at for at in range(start, len(names)) if names[at] in kept), len(names))]


def _count(value: object) -> str:
    if isinstance(value, Keyed):
        return counted(len(value), "entry", "entries")
    return counted(len(value), "element") if isinstance(value, list) else ""


def fill(save: SaveGame, older: SaveGame, sections: list[Section], paths: Iterable[str]) -> list[Section]:
    """Give the save the older one's value at each path. Returns the sections as they are then."""
    if save.header.save_class != older.header.save_class:
        classes = " and ".join(quote(one.header.save_class or "") for one in (save, older))
        raise SchemaError(f"the two saves are of different classes, {classes}, so nothing is taken")
    ours, theirs, filled = SaveDocument(save), SaveDocument(older), list[Section]()
    for path in paths:
        *way, name = parse_path(path) or [0]
        if not all(isinstance(step, str) for step in (*way, name)):
            raise SchemaError(f"{quote(path)} is not a section", hint="give a path of property names alone")
        whole, holder, old = theirs.root().find([*way, name]), ours.root().find(way), theirs.root().find(way)
        if not (isinstance(holder.value, Bag) and isinstance(old.value, Bag) and name in old.value):
            raise SchemaError(f"{quote(path)} is not a section", hint="give a path of full property names alone")
        if name in holder.value:
            del holder.value[str(name)]
        changes = []
        for at, (member, step) in enumerate(tag_keys(shape_of(old.value)).items()):
            if member.name == name and not member.earlier:
                tag, value = tagged_value_at(old.value, at)
                route = (old.steps, tag_route(member, step, None))
                changes.append(RawChange(None, Node(tag.kind, value, old.steps + step), route, tag))
        apply_edits(ours, [change.edit() for change in changes])
        filled.append(Section(whole.path, FILLED, _count(whole.value)))
    starts = [parse_path(one.path) for one in filled]
    return filled + [one for one in sections if not any(parse_path(one.path)[: len(s)] == s for s in starts)]
