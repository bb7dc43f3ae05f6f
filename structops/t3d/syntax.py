"""The lines of T3D, the text of the editor's clipboard: blocks from `Begin Object` to `End Object`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from archives.errors import DecodeError, EncodeError, quote
from archives.limits import current_limits, how_to_raise
from structops.textfiles.syntax import COMMENT, QUOTED, Cell, Line, Malformed, unquoted
from structops.textfiles.text_form import NEWLINE, ROW

INDENT = "   "
CUSTOM = "CustomProperties"
BEGIN = re.compile(r"[\s\ufeff]*+Begin[ \t]++(\w++)(?![ \t]*=)", re.IGNORECASE)
_END = re.compile(r"\s*+End[ \t]++(\w++)(?![ \t]*=)", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"""(\s++(\w++)\s*+=\s*+)((?:{QUOTED}|'[^']*+'|[^\s"'])*+)""")
_CUSTOM = re.compile(rf"\s*+{CUSTOM}\s++(\w++)\s*+", re.IGNORECASE)
_NAME = rf'((?!""){QUOTED}|[^=()\[\]"]++)\s*+'
_PROPERTY = re.compile(rf"\s*+{_NAME}(?:\(\s*+([0-9]{{1,9}})\s*+\)|\[\s*+([0-9]{{1,9}})\s*+\])?\s*+=")
# Such as `Tags.RemoveIndex(2)`.
_OPERATION = re.compile(r"\s*+\w++\.\w++(?:\(.*\))?\s*")
# The blocks that hold properties. Others, such as a brush's polygons, have lines of their own.
_WITH_PROPERTIES = ("object", "actor")


@dataclass(eq=False, slots=True)
class Begin(Line):
    """Its attributes stand between its prefix and its suffix."""

    attributes: list[Cell] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.prefix}{''.join(map(str, self.attributes))}{self.suffix}"


@dataclass(eq=False)
class Block:
    type: str
    begin: Begin
    end: Line
    body: list[Line | Block] = field(default_factory=list)

    def attribute(self, name: str) -> str | None:
        cells = (cell for cell in self.begin.attributes if (cell.name or "").lower() == name.lower())
        return next((unquoted(str(cell.value)) for cell in cells), None)

    @property
    def indent(self) -> str:
        """That of the lines inside."""
        lines = (item.begin if isinstance(item, Block) else item for item in self.body)
        return next((line.indent for line in lines if line.prefix.strip()), self.begin.indent + INDENT)


def lines_of(body: list[Line | Block]) -> Iterator[Line]:
    for item in body:
        if isinstance(item, Block):
            yield from (item.begin, *lines_of(item.body), item.end)
        else:
            yield item


def parse_t3d(text: str, newline: str = "\n") -> list[Line | Block]:
    """Every character of the text. A line that makes no sense is kept, but blocks that do not pair up are an error."""
    top: list[Line | Block] = []
    opened: list[Block] = []
    rows = (row for row in ROW.finditer(text) if row[0])
    for number, row in enumerate(rows, 1):
        body, inside = (opened[-1].body, opened[-1].type) if opened else (top, "")
        line: Line
        if begins := BEGIN.match(row[1]):
            line = parse_begin(row[1], begins.end())
            body.append(block := Block(begins[1], line, Line()))
            opened.append(block)
            if len(opened) > current_limits().depth:
                raise _error(number, line, "the blocks are nested too deeply", how_to_raise("depth"))
        elif ends := _END.match(row[1]):
            line = Line(row[1])
            if ends[1].lower() != inside.lower():
                expected = f'expected "End {inside}" for line {opened[-1].begin.number}' if opened else "nothing to end"
                raise _error(number, line, f"{expected}, found {quote(ends[0].strip())}")
            opened.pop().end = line
        else:
            line = parse_line(row[1])
            if line.name is not None and not opened:
                line = Line(row[1], fault=Malformed('expected "Begin" before any property', len(line.indent)))
            elif line.name is None and opened and inside.lower() not in _WITH_PROPERTIES:
                line.fault = None
            body.append(line)
        line.number, line.end = number, "" if row[2] == newline else row[2]
    if opened:
        block = opened[-1]
        raise _error(block.begin.number, block.begin, f'this has no "End {block.type}"', "the text may be cut off")
    return top


def parse_begin(text: str, pos: int) -> Begin:
    line = Begin(text[:pos])
    while found := _ATTRIBUTE.match(text, pos):
        line.attributes.append(Cell(found[1], found[3], name=found[2]))
        pos = found.end()
    line.suffix = text[pos:]
    if not COMMENT.fullmatch(line.suffix):
        line.fault = Malformed('expected a name, "=" and a value', len(text) - len(line.suffix.lstrip()))
    return line


def parse_line(text: str) -> Line:
    if COMMENT.fullmatch(text):
        return Line(text)
    if found := _CUSTOM.match(text):
        line = Line(found[0], name=found[1], is_delimited=True, is_element=True)
    elif found := _PROPERTY.match(text):
        index = found[2] or found[3]
        line = Line(found[0], name=unquoted(found[1].rstrip()), index=int(index) if index else None, is_delimited=True)
    elif _OPERATION.fullmatch(text):
        return Line(text)
    else:
        end = len(text) - len(text.lstrip()) + len(re.split(r"[\s(\[]", text.strip(), maxsplit=1)[0])
        return Line(text, fault=Malformed('expected "=" after a property\'s name', end))
    return line.read_value(text[found.end() :])


def is_custom(line: Cell) -> bool:
    return bool(_CUSTOM.match(line.prefix))


def key_line(key: str) -> Line:
    """A line with no value yet, for a key such as `Pins(0)` or `CustomProperties Pin`."""
    text = key + (" " if _CUSTOM.fullmatch(key) else "=")
    line = parse_line(text)
    if not line.name or line.prefix != text or NEWLINE.search(key) or BEGIN.match(key) or _END.match(key):
        raise EncodeError(f"{quote(key)} cannot be a property's name")
    return line


def _error(number: int, line: Line, cause: str, hint: str | None = None) -> DecodeError:
    return DecodeError(f"line {number}, column {len(line.indent) + 1}: {cause}", hint=hint)
