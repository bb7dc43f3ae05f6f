"""The members of an array or a map as a table, with a column for each value inside them."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec

from archives.errors import Error
from structops.core.node import Node
from structops.kinds.keyed_base import Keyed
from structops.tools.display import csv_lines
from structops.tools.interiors import decoded_json
from structops.tools.tree import Member, Tree
from structops.tools.walk import located
from structops.web.controls import control_name
from structops.web.edits import Action, Add, Set
from structops.web.rows import PAGE, cell, is_container, length, summary

KEY, VALUE = "(key)", "(value)"
Progress = Callable[[int, int], None]


class View(msgspec.Struct, frozen=True):
    # The column to sort by.
    sort: str = ""
    descending: bool = False
    # Words that a row must all have.
    filter: str = ""


class Grid:
    """A row is worked out when it is first shown, or when all are sorted or filtered."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._rows: dict[int, tuple[str, dict[str, Node]]] = {}
        self._columns: dict[str, None] = {}

    def follow(self, edit: Action) -> bool:
        """Forget the row that an edit is in. False if it is not in one, and so may have moved any."""
        path = edit.path if isinstance(edit, Set | Add) else ""
        for position, (row, _) in self._rows.items():
            if path.startswith((f"{row}.", f"{row}[")) or path == row:
                del self._rows[position]
                return True
        return False

    def page(self, tree: Tree, view: View, start: int, advance: Progress) -> dict[str, Any]:
        node = tree.way_to(self._path)[-1].node
        order = self._order(tree, node, view, advance)
        start = max(0, min(start, len(order) - 1)) // PAGE * PAGE
        self._load(tree, node, order[start : start + PAGE], advance)
        rows = [
            {"position": at, "path": path, "cells": {name: cell(tree, one) for name, one in cells.items()}}
            for at in order[start : start + PAGE]
            for path, cells in [self._rows[at]]
        ]
        counts = {"start": start, "size": PAGE, "count": len(order), "total": _count(tree, node)}
        return {"columns": list(self._columns), "rows": rows, **counts}

    def csv(self, tree: Tree, view: View, advance: Progress) -> str:
        node = tree.way_to(self._path)[-1].node
        self._load(tree, node, order := self._order(tree, node, view, advance), advance)
        rows = ([_plain(cells.get(name)) for name in self._columns] for _, cells in map(self._rows.__getitem__, order))
        return "".join(f"{line}\n" for line in csv_lines([list(self._columns), *rows]))

    def _order(self, tree: Tree, node: Node, view: View, advance: Progress) -> Sequence[int]:
        everything = range(_count(tree, node))
        if not (view.sort or view.filter):
            return everything
        self._load(tree, node, everything, advance)
        words, order = view.filter.casefold().split(), []
        for at in everything:
            cells = self._rows[at][1].values() if words else ()
            text = "\n".join(one.value if type(one.value) is str else summary(tree, one) for one in cells).casefold()
            order += [at] * all(word in text for word in words)
        keys = {at: _sort_key(tree, one) for at in order if (one := self._rows[at][1].get(view.sort))}
        return sorted(keys, key=keys.__getitem__, reverse=view.descending) + [at for at in order if at not in keys]

    def _load(self, tree: Tree, node: Node, positions: Sequence[int], advance: Progress) -> None:
        if not (wanted := [at for at in positions if at not in self._rows]):
            return
        members = tree.members(node, first := min(wanted), max(wanted) + 1)
        for done, at in enumerate(wanted):
            advance(done, len(wanted))
            cells = dict(_row(tree, members[at - first]))
            self._columns.update(dict.fromkeys(cells))
            self._rows[at] = members[at - first].node.path, cells
        advance(0, 0)


def nearest_container(tree: Tree, path: str) -> str | None:
    """The one at a path or around it; failing that, the longest of those a little way below it."""
    way = [one.node for one in tree.way_to(path)]
    if around := [node for node in way if is_container(tree.inside(node))]:
        return around[-1].path
    nodes = way[-1:]
    for node in itertools.islice(nodes, PAGE):
        nodes += () if is_container(tree.inside(node)) else (one.node for one in tree.members(node, 0, PAGE))
    found = max((node for node in nodes if is_container(node)), key=lambda node: _count(tree, node), default=None)
    return found and found.path


def _count(tree: Tree, node: Node) -> int:
    if (count := length(tree, node)) is None:
        raise Error("a single value has no rows")
    return count


def _row(tree: Tree, member: Member) -> list[tuple[str, Node]]:
    """A key that is a struct is mostly ids, and goes last."""
    keys = [(KEY + name, one) for name, one in _cells(tree, member.key, member.key.steps)] if member.key else []
    values = [(name.removeprefix(".") or VALUE, one) for name, one in _cells(tree, member.node, member.node.steps)]
    return values + keys if keys[1:] else keys + values


def _cells(tree: Tree, node: Node, top: str) -> Iterator[tuple[str, Node]]:
    """A container is one cell, since a column for each element would differ from row to row."""
    inside, count = tree.inside(node), tree.count(node)
    is_whole = is_container(inside) or control_name(tree, node) in ("text", "date")
    if count is None or is_whole:
        yield node.steps.removeprefix(top), node
        return
    for member in tree.members(node, 0, count):
        if not located(member.node.steps)[1]:
            yield from _cells(tree, member.node, top)


def _sort_key(tree: Tree, node: Node) -> tuple[int, Any]:
    value = node.value
    if isinstance(value, int | float) and not math.isnan(value):
        return 0, value
    return (0, len(value)) if isinstance(value, list | Keyed) else (1, summary(tree, node).casefold())


def _plain(node: Node | None) -> object:
    return None if node is None else node.value if type(node.value) is int else decoded_json(node)
