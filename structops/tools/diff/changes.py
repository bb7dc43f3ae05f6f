"""What a comparison finds, and making a patch of it."""

from typing import Any, NamedTuple

from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.tags.tag import Tag
from structops.core.type_table import JsonOutput, shortest, sized_to_json, tag_spec
from structops.core.virtual_kind import VirtualKind
from structops.tools.diff.equality import same_type
from structops.tools.diff.patch_format import Difference, Edit, Operation, Patch, Selector, tag_style, to_compare
from structops.tools.walk import located

# The way to a value in the old file, which still leads there if its maps and sets are put in another order.
Route = tuple[str | Selector, ...]


class RawChange(NamedTuple):
    old: Node | None
    new: Node | None
    route: Route
    # For a property that is new, or has a new type.
    tag: Tag | None = None
    # For a map's new entry, if its path cannot spell the key.
    key: Node | None = None
    length: int | None = None

    @property
    def op(self) -> Operation:
        return "change" if self.old and self.new else "remove" if self.old else "add"

    def difference(self) -> Difference:
        old, new = self.old, self.new
        path, area = located(next(filter(None, (old, new))).steps)
        types: tuple[str | None, str | None] = None, None
        if old and new and not same_type(old.kind.type, new.kind.type):
            types = str(old.kind.type), str(new.kind.type)
        return Difference(self.op, path, old.value if old else None, new.value if new else None, area, *types)

    def edit(self) -> Edit:
        found, out = self.difference(), JsonOutput()
        edit = Edit(self.op, found.path, found.area, length=self.length, old_type=found.old_type)
        if (at := _joined(self.route)) != [found.path] * bool(found.path):
            edit.at = at
        if self.old:
            edit.old = to_compare(*self.old[:2])
        if self.key:
            edit.key = sized_to_json(self.key.kind, self.key.value, out)
        if self.new:
            edit.new, edit.types = _exact(self.new, out, is_retyped=bool(found.new_type)), out.table()
            edit.type = shortest(tag_spec(self.tag, self.tag.name)) if self.tag else found.new_type
            edit.tags = tag_style(self.new.kind.site.catalog) if self.tag or edit.types else None
        return edit


def as_patch(changes: list[RawChange]) -> Patch:
    return Patch([found.difference() for found in changes], [found.edit() for found in changes])


def _exact(node: Node, out: JsonOutput, *, is_retyped: bool = False) -> Any:
    if isinstance(node.kind, VirtualKind) and type(node.value) is not Opaque:
        return node.kind.patch_json(node.value, out, is_retyped=is_retyped)
    return sized_to_json(node.kind, node.value, out)


def _joined(route: Route) -> list[str | Selector]:
    joined: list[str | Selector] = []
    for step in filter(None, route):
        if isinstance(step, str) and joined and isinstance(joined[-1], str):
            joined[-1] += step
        else:
            joined.append(step.removeprefix(".") if isinstance(step, str) else step)
    return joined
