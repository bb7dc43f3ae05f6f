"""Drawing values as an indented tree, in which each line starts with its step of the path."""

import itertools
from collections.abc import Iterator, Mapping, Sized

from archives.io.json_text import dump_json
from structops.core.bag import Bag
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.record import Record
from structops.documents.base import counted
from structops.kinds.embedded import UnpackBudget
from structops.tools.query.known_types import shown_type
from structops.tools.sizes import Size

_BYTES_SHOWN = 16
_INLINE_FIELDS = 6
_BAR_WIDTH = 20


def draw(node: Node, title: str, depth: int | None, limit: int | None) -> Iterator[str]:
    """The lines for a node: at most `depth` levels below it, and `limit` elements of each container."""
    return _lines(node, title, depth, limit, "", UnpackBudget())


def _lines(
    node: Node, title: str, depth: int | None, limit: int | None, indent: str, budget: UnpackBudget
) -> Iterator[str]:
    value, children = node.value, node.children()
    label = f"{indent}{title}: {shown_type(node.kind.type)}" if node.steps else title
    if found := budget.embedded(*node):
        embedded = Node(*found, node.steps)
        label += f", {counted(len(value), 'byte')} holding {embedded.value}"
        value, children = embedded.value, embedded.children()
    if children is None or _fits_one_line(value):
        yield f"{label} = {_single(node, limit)}"
        return
    is_container = isinstance(value, Sized) and not isinstance(value, Bag)
    if is_container:
        nouns = ("entry", "entries") if isinstance(value, Mapping) else ("element",)
        label += f", {counted(len(value), *nouns)}"
    if depth == 0:
        yield label + (" ..." if next(children, None) else "")
        return
    yield label
    for child in itertools.islice(children, limit if is_container else None):
        step = child.steps.removeprefix(node.steps).removeprefix(".")
        yield from _lines(child, step, depth and depth - 1, limit, indent + "  ", budget)
    if next(children, None):
        yield f"{indent}  ... (--all shows the rest)"


def draw_sizes(whole: Size, title: str, limit: int | None, *, bars: bool) -> Iterator[str]:
    """A line for each part, with its bytes and its share of the whole. Those past `limit` are summed in one."""
    width = len(f"{whole.size:,}" if bars else str(whole.size))

    def lines(size: Size, indent: str) -> Iterator[str]:
        share = size.size / whole.size if whole.size else 1
        number = f"{size.size:{width},}" if bars else f"{size.size:{width}}"
        bar = f"{'#' * round(share * _BAR_WIDTH):{_BAR_WIDTH}}  " if bars else ""
        yield f"{number}  {share:6.1%}  {bar}{indent}{size.name or title}"
        shown, rest = size.parts[:limit], size.parts[limit or len(size.parts) :]
        if rest:
            shown.append(Size(f"({len(rest):,} more; --all shows them)", None, sum(part.size for part in rest), []))
        for part in shown:
            yield from lines(part, indent + "  ")

    return lines(whole, "")


def _fits_one_line(value: object) -> bool:
    if not isinstance(value, Record):
        return False
    fields = [field for field in value if field is not None]
    return len(fields) <= _INLINE_FIELDS and all(isinstance(field, int | float | str) for field in fields)


def _single(node: Node, limit: int | None) -> str:
    value = node.value
    if isinstance(value, Opaque):
        return f"{counted(len(value.data), 'opaque byte')} ({value.reason})"
    if isinstance(value, bytes | bytearray):
        shown = value if limit is None else value[:_BYTES_SHOWN]
        return f"{counted(len(value), 'byte')} {shown.hex()}{'...' if len(shown) < len(value) else ''}".rstrip()
    return str(value) if type(value) is int else dump_json(node.to_json())
