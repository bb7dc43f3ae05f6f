"""Values as people read them: on one line, and in CSV."""

from collections.abc import Iterable, Iterator, Sequence

from archives.io.json_text import dump_json
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.documents.base import counted
from structops.kinds.embedded import UnpackBudget
from structops.tools.interiors import arrays_in, decoded_json

_WIDTH, _DECODED_WIDTH = 100, 5000


def shown(node: Node, *, whole: bool = False) -> str:
    """A value on one line, cut short unless `whole`."""
    value = node.value
    if isinstance(value, bytes | bytearray | Opaque):
        data = value.data if isinstance(value, Opaque) else value
        text = f"{counted(len(data), 'opaque byte' if isinstance(value, Opaque) else 'byte')} {data.hex()}".rstrip()
    else:
        text = str(value) if type(value) is int else dump_json(node.to_json())
        whole |= isinstance(value, str)
    return text if whole or len(text) <= _WIDTH else f"{text[: _WIDTH - 3]}..."


def shown_decoded(node: Node) -> str:
    """The same, but arrays of bytes show what they hold, and get the room for it."""
    if not any(arrays_in(node, UnpackBudget())):
        return shown(node)
    text = dump_json(decoded_json(node))
    return text if len(text) <= _DECODED_WIDTH else f"{text[: _DECODED_WIDTH - 3]}..."


def cell_text(cell: object) -> str:
    return (
        "" if cell is None else cell if isinstance(cell, str) else str(cell) if type(cell) is int else dump_json(cell)
    )


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    from structops.packages.datatable.csv_dialect import guarded, quoted

    for row in rows:
        cells = (guarded(cell) if isinstance(cell, str) else cell_text(cell) for cell in row)
        # A reader would skip an empty line.
        yield ",".join(quoted(cell, always=False) for cell in cells) or '""'
