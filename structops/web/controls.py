"""Which control edits a value, and what that control starts with. Numbers travel as text, so none loses a digit."""

import re
from typing import Any

from archives.errors import Error, printable
from archives.guid import Guid
from archives.io.json_text import dump_json
from structops.core.node import Node
from structops.core.odd_true import OddTrue
from structops.core.opaque import Opaque
from structops.core.record import RecordKind
from structops.documents.base import Document
from structops.engine.geometry import Color, LinearColor
from structops.engine.time import DateTime
from structops.kinds.enums import EnumKind
from structops.kinds.numbers import IntegerKind
from structops.kinds.text_values import Text
from structops.tools.tree import Tree

# The most characters that a control is given.
_LONGEST = 1 << 20
_MOST_FIELDS = 4
# sRGB's curve, roughly. A LinearColor is shown as a screen would show it.
_GAMMA = 2.2
_BY_CLASS: tuple[tuple[Any, str], ...] = (
    (bool | OddTrue, "checkbox"),
    (int | float, "number"),
    (Guid, "guid"),
    (Color | LinearColor, "colour"),
    (str | Text, "text"),
    (bytes | bytearray, "hex"),
)


def control_name(tree: Tree, node: Node) -> str | None:
    """None for what is edited through its members."""
    kind, value, _ = inside = tree.inside(node)
    if type(value) is Opaque or (isinstance(value, Text) and value.source is None and value.history != "None"):
        return None
    if isinstance(kind, EnumKind):
        return "enum"
    if isinstance(value, DateTime) and isinstance(inside.to_json(), str):
        return "date"
    if name := next((name for cls, name in _BY_CLASS if isinstance(value, cls)), None):
        return name
    if isinstance(kind, RecordKind) and kind.packing and len(kind.fields) <= _MOST_FIELDS:
        return "vector"
    return "json" if tree.count(node) is None else None


def control(document: Document, tree: Tree, node: Node) -> dict[str, Any]:
    name, node = control_name(tree, node), tree.inside(node)
    if name is None:
        raise Error("this value is edited through the values inside it")
    if name in ("vector", "colour"):
        fields = [_single(one) | {"name": one.steps.rpartition(".")[2]} for one in node.children() or ()]
        gamma = _GAMMA * isinstance(node.value, LinearColor)
        return {"control": name, "fields": fields, "colour": name == "colour" and colour_of(node.value), "gamma": gamma}
    found = _single(node) | {"control": name}
    if len(found["text"]) > _LONGEST:
        raise Error("this value is too long to edit here", hint="`structops edit` opens it in a text editor")
    if name == "text" and printable(found["text"]) != found["text"]:  # A text box would drop a line break.
        return {"control": "json", "text": printable(dump_json(found["text"]))}
    if name == "enum":
        found["entries"] = _entries(document, node)
    return found


def colour_of(value: Color | LinearColor) -> str:
    parts = value.r, value.g, value.b
    if isinstance(value, LinearColor):
        return "#" + "".join(f"{round(255 * min(1, part if part > 0 else 0) ** (1 / _GAMMA)):02x}" for part in parts)
    return "#" + "".join(f"{part:02x}" for part in parts)


def _single(node: Node) -> dict[str, Any]:
    kind, value, _ = node
    if isinstance(kind, IntegerKind):
        return {"text": str(value), "min": str(kind.number.lowest), "max": str(kind.number.highest)}
    data = (
        value.hex() if isinstance(value, bytes | bytearray) else str(value) if type(value) is Text else node.to_json()
    )
    return {"text": data if isinstance(data, str) else dump_json(data)}


def _entries(document: Document, node: Node) -> list[str]:
    """A file has only the entries that it uses, unless there are mappings."""
    enum = node.value.rpartition("::")[0] or node.kind.type.param(0).name
    found = [name for name in document.enum_entries(enum) if not re.search(r"(::|_)MAX\Z", name)]
    if not found:
        found = [one.value for one in document.root().walk() if one.kind.type == node.kind.type]
    return list(dict.fromkeys(one for one in [*found, node.value] if isinstance(one, str)))
