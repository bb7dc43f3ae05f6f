"""Values as the page shows them: the rows of the tree, and all that is said of one place."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from archives.errors import printable
from archives.guid import ZERO_GUID, Guid
from archives.io.json_text import dump_json
from structops.core.bag import Bag
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.paths import short_name
from structops.core.record import Record
from structops.core.virtual_kind import VirtualKind
from structops.documents.base import counted
from structops.kinds.embedded import TAIL, Embedded
from structops.kinds.keyed_base import Keyed
from structops.kinds.maps import Map
from structops.kinds.text_values import Text
from structops.tools.query.known_types import shown_type
from structops.tools.tree import Member, Tree
from structops.tools.walk import OVERRIDDEN, is_sequence, label, located
from structops.web.controls import colour_of, control_name

PAGE = 100
_HEX_PAGE = 512
_WIDTH = 200
_PREVIEWED = 3
_OWN_STEP = re.compile(r"\.\$[a-z]+\Z")
Json = dict[str, Any]


def rows(tree: Tree, opened: Mapping[str, int], edited: set[str]) -> list[Json]:
    """All that is in view. `opened` has the position of the first member that is shown, by path."""

    def below(member: Member, depth: int) -> Iterator[Json]:
        node, count = member.node, tree.count(member.node) or 0
        start = max(0, min(opened.get(node.path, 0), count - 1)) // PAGE * PAGE
        keys = [Member(key)] if (key := _key_row(member)) else []
        if count > PAGE:
            yield {"pager": node.path, "depth": depth, "start": start, "count": count, "size": PAGE}
        for one in keys + tree.members(node, start, start + PAGE):
            row = cell(tree, one.node) | {"name": name_of(tree, member, one), "depth": depth}
            row |= {"type": _type_of(one.node), "edited": one.node.path in edited}
            row["opens"] = bool(tree.count(one.node) or _key_row(one))
            yield row
            if row["opens"] and one.node.path in opened:
                yield from below(one, depth + 1)

    return list(below(tree.root, 1))


def cell(tree: Tree, node: Node) -> Json:
    control = None if located(node.steps)[1] else control_name(tree, node)
    found = {"path": node.path, "text": summary(tree, node), "control": control, "style": _style(node.value)}
    return found | ({"colour": colour_of(node.value)} if control == "colour" else {})


def summary(tree: Tree, node: Node) -> str:
    """A value in a few words. A struct gives its first few values, which tell it from its neighbours."""
    value, inside = node.value, tree.inside(node)
    if isinstance(value, Opaque):
        return counted(len(value.data), "undecoded byte")
    if isinstance(value, bytes | bytearray):
        held = f" holding {inside.value}" if type(inside.value) is Embedded else f": {value[:12].hex(' ')}"
        is_cut = type(inside.value) is not Embedded and len(value) > 12
        return counted(len(value), "byte") + held * bool(value) + " …" * is_cut
    if (count := length(tree, node)) is None or isinstance(value, Text) or control_name(tree, node) == "date":
        return _cut(str(value) if isinstance(value, Text) else _as_text(node))
    if is_container(inside):
        return counted(count, *(("entry", "entries") if isinstance(inside.value, Map) else ("element",)))
    return _cut(_first_values(tree, node)) or counted(count, "value")


def _first_values(tree: Tree, node: Node) -> str:
    """At any depth, less those that say nothing, such as an id of zeros."""
    texts: list[str] = []
    pending = [(node, one) for one in reversed(_struct_members(tree, node))]
    for _ in range(2 * _PREVIEWED):
        if not pending or len(texts) == _PREVIEWED:
            break
        holder, member = pending.pop()
        value = member.node.value
        if not isinstance(value, str | int | float | Guid | Text):
            pending += [(member.node, one) for one in reversed(_struct_members(tree, member.node))]
        elif value not in ("", ZERO_GUID):
            texts.append(f"{short_name(name_of(tree, Member(holder), member))}: {summary(tree, member.node)}")
    return ", ".join(texts) + ", …" * bool(texts and pending)


def _struct_members(tree: Tree, node: Node) -> list[Member]:
    is_struct = isinstance(tree.inside(node).value, Bag | Record | Embedded)
    return tree.members(node, 0, 2 * _PREVIEWED) if is_struct else []


def name_of(tree: Tree, holder: Member, member: Member) -> str:
    if member.key:
        return f"#{member.position} " * bool(_key_row(member)) + (summary(tree, member.key) or '""')
    if holder.key and member.node.steps == holder.key.steps:
        return "(key)"
    step, area = located(member.node.steps.removeprefix(holder.node.steps))
    is_quoted = step.startswith('["') and step.endswith('"]') and "\\" not in step
    return _cut(label(step[2:-2] if is_quoted else step, area))


def place(tree: Tree, path: str, offset: int) -> Json:
    """For the panel beside the tree, and for opening the tree down to a path."""
    way = tree.way_to(path)
    member, node = way[-1], way[-1].node
    inside, is_area = tree.inside(node), bool(located(node.steps)[1])
    crumbs = [
        {"name": name_of(tree, holder, one), "path": one.node.path, "position": one.position or 0}
        for holder, one in itertools.pairwise(way)
    ]
    found = cell(tree, node) | {"crumbs": crumbs, "type": _type_of(node), "fullType": str(node.kind.type)}
    found |= {"hex": _hex(node, inside, offset), "adds": None if is_area else _adds(tree, node)}
    found |= {"count": length(tree, node), "holder": None}
    found["isContainer"] = is_container(inside)
    is_fixed = member.position is None or is_area or _OWN_STEP.search(node.steps)
    if not is_fixed and (adds := _adds(tree, way[-2].node)):
        key = member.key and {"path": member.key.path, "text": _as_text(member.key)}
        found["holder"] = {"path": way[-2].node.path, "adds": adds, "position": member.position, "key": key}
    return found


def length(tree: Tree, node: Node) -> int | None:
    """As `Tree.count`, but the removed keys of a map or a set are not among its members."""
    value = tree.inside(node).value
    return len(value) if isinstance(value, Keyed) else tree.count(node)


def is_container(node: Node) -> bool:
    return isinstance(node.value, Keyed) or is_sequence(node)


def _adds(tree: Tree, node: Node) -> str | None:
    """What a new member is called, if there can be one."""
    inside = tree.inside(node)
    if tree.count(node) is None or isinstance(inside.value, Record):
        return None
    if isinstance(inside.value, Map):
        return "entry"
    if is_container(inside):
        return "member" if isinstance(inside.value, Keyed) else "element"
    if isinstance(inside.kind, VirtualKind) and inside.kind.fixed_parts:
        return inside.kind.fixed_parts
    is_record = type(inside.value) is Embedded and not isinstance(inside.value.value, Bag)
    return None if is_record else "property"


def _hex(node: Node, inside: Node, offset: int) -> Json | None:
    value, area = node.value, located(node.steps)[1]
    if isinstance(value, Opaque):
        reason, value = f"Not decoded: {value.reason}.", value.data
    elif not isinstance(value, bytes | bytearray):
        return None
    elif type(inside.value) is Embedded:
        reason = f"These bytes hold {inside.value}. Open them in the tree to see the values."
    elif area and area != OVERRIDDEN:
        reason = f"The {area}: bytes outside the properties, which are kept as they are."
    else:
        what = "what follows the values in this array" if node.steps.endswith(TAIL) else "this array of bytes"
        reason = f"Not decoded: the file does not say what {what} holds."
    start = max(0, min(offset, len(value) - 1)) // _HEX_PAGE * _HEX_PAGE
    data = value[start : start + _HEX_PAGE].hex()
    return {"reason": reason, "size": len(value), "start": start, "page": _HEX_PAGE, "data": data}


def _key_row(member: Member) -> Node | None:
    """A key that a name cannot show whole has a row of its own."""
    return member.key if member.key and member.node.steps.endswith("].value") else None


def _as_text(node: Node) -> str:
    data = str(node.value) if type(node.value) is int else node.to_json()
    return data if isinstance(data, str) else dump_json(data)


def _type_of(node: Node) -> str:
    return "" if located(node.steps)[1] not in ("", OVERRIDDEN) else shown_type(node.kind.type)


def _style(value: object) -> str:
    if isinstance(value, bool | Guid | Opaque):
        return type(value).__name__.lower()
    return "number" if isinstance(value, int | float) else "text" if isinstance(value, str | Text) else "summary"


def _cut(text: str) -> str:
    return printable(text[:_WIDTH]) + "…" * (len(text) > _WIDTH)
