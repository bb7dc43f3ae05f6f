"""Which objects each client has (Iris's filters), and which of them go first (its prioritizers).

An object is relevant to a link unless a filter hides it: one set by hand, its owner's, its groups', or the grid. A
subobject is relevant only along with its parent. A filter is looked at again only when something that it goes by has
changed, so no work is done for every object and every link.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import TYPE_CHECKING, Any

from archives.errors import EncodeError, SchemaError, describe

if TYPE_CHECKING:
    from structops.net.replication.link import Link
    from structops.net.replication.server_object import ServerObject

Cell = tuple[int, int]
Point = tuple[float, ...]
_CELLS_IN_REACH = 4
# A link keeps a cell until it is this much further away, so that pacing at the edge does not spawn its objects anew.
_HYSTERESIS = 1.1
# Bounds on priority, so that waiting always wins in the end.
_LOWEST, _HIGHEST = 0.01, 100.0


def as_point(value: Any, what: str) -> Point:
    try:
        point = tuple(map(float, value))
        if len(point) in (2, 3) and math.isfinite(sum(point)):
            return point[:2]
    except (TypeError, ValueError):
        pass
    raise EncodeError(f"{what} needs two or three finite numbers, got {describe(value)}")


def as_groups(groups: Iterable[Hashable]) -> frozenset[Hashable]:
    return frozenset([groups] if isinstance(groups, str) else groups)


class Grid:
    """Square cells on the ground, each with the objects that are in it and the links that are near it."""

    def __init__(self, cull_distance: float, location: Callable[[Any], Any] | None) -> None:
        if not isinstance(cull_distance, int | float) or not 0 < cull_distance < math.inf:
            raise SchemaError(f"cull_distance must be more than 0, got {describe(cull_distance)}")
        self._size = cull_distance / _CELLS_IN_REACH
        self._location, self.has_own_location = location, location is not None
        self._objects: dict[Cell, dict[ServerObject, None]] = {}
        self._links: dict[Cell, set[Link]] = {}
        self._cells: dict[Link, set[Cell]] = {}

    def is_near(self, link: Link, cell: Cell) -> bool:
        return cell in self._cells.get(link, ())

    def links_near(self, cell: Cell) -> set[Link]:
        return self._links.get(cell, set())

    def locate(self, net_object: ServerObject) -> Point | None:
        obj, movement = net_object.obj, net_object.protocol.movement
        if self._location:
            found = self._location(obj)
        else:
            found = None if movement is None else getattr(obj, net_object.protocol.attributes[movement]).location
        return None if found is None else as_point(found, f"the location of {obj.__identity__.name}")

    def move(self, net_object: ServerObject, point: Point | None, links: Collection[Link]) -> Collection[Link]:
        """Gives those of `links` to which that may matter."""
        old, new = net_object.cell, point and (math.floor(point[0] / self._size), math.floor(point[1] / self._size))
        net_object.location, net_object.cell = point, new or None
        if old == net_object.cell:
            return ()
        if old:
            del self._objects[old][net_object]
            if not self._objects[old]:
                del self._objects[old]
        if new:
            self._objects.setdefault(new, {})[net_object] = None
        return self.links_near(old) ^ self.links_near(new) if old and new else links

    def look_from(self, link: Link, viewpoint: Point | None) -> list[ServerObject]:
        """Gives the objects to which that may matter."""
        old = self._cells.pop(link, set())
        new = set() if viewpoint is None else self._cells.setdefault(link, set(self._around(viewpoint, old)))
        for cell in new - old:
            self._links.setdefault(cell, set()).add(link)
        for cell in old - new:
            self._links[cell].remove(link)
            if not self._links[cell]:
                del self._links[cell]
        return [net_object for cell in sorted(old ^ new) for net_object in self._objects.get(cell, ())]

    def priority(self, location: Point, viewpoint: Point) -> float:
        """1 at the viewpoint, and a fifth at the cull distance."""
        return 1 / (1 + math.dist(location, viewpoint) / self._size)

    def _around(self, viewpoint: Point, kept: set[Cell]) -> Iterable[Cell]:
        def gaps(position: float) -> list[tuple[int, float]]:
            at = math.floor(position)
            lines = range(at - _CELLS_IN_REACH - 1, at + _CELLS_IN_REACH + 2)
            return [(line, max(line - position, position - line - 1, 0) ** 2) for line in lines]

        near, far = _CELLS_IN_REACH**2, (_HYSTERESIS * _CELLS_IN_REACH) ** 2
        columns, rows = gaps(viewpoint[0] / self._size), gaps(viewpoint[1] / self._size)
        return [(x, y) for x, a in columns for y, b in rows if a + b <= near or (a + b <= far and (x, y) in kept)]


def is_relevant(net_object: ServerObject, link: Link, grid: Grid | None) -> bool:
    if link in net_object.hidden_from:
        return False
    if net_object.parent is not None:
        return link in net_object.parent.viewers
    if net_object.owner is link:
        return True
    if net_object.is_owner_only or (net_object.groups and net_object.groups.isdisjoint(link.groups)):
        return False
    return grid is None or net_object.cell is None or grid.is_near(link, net_object.cell)


def priority_of(root: ServerObject, link: Link, grid: Grid | None, own: Callable[[Any, Link], float] | None) -> float:
    """What an object gains for each tick that it waits."""
    location, viewpoint = root.location, link.viewpoint
    priority = grid.priority(location, viewpoint) if grid and location and viewpoint else 1.0
    return priority if own is None else priority * min(_HIGHEST, max(_LOWEST, own(root.obj, link)))
