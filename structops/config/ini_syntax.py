"""The lines of the engine's ini files, and what a key holds after them.

The standard library's parser does not serve: keys repeat, and the order of their lines is their meaning.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from structops.textfiles.lookup import NameIndex
from structops.textfiles.syntax import COMMENT, CONTINUATION, IS_QUOTED, Group, Line, Malformed, text_of
from structops.textfiles.text_form import NEWLINE, ROW

OPERATORS = "+-.!@*^"
# The operators of lines that give a key a value.
SETTERS = ("", "+", ".")

# A BOM is left in the middle of a file that was joined from two.
_SPACE = r"[\s\ufeff]*+"
_IGNORED = re.compile(rf"{_SPACE}(?:;|#|//|\x1a?\Z)")
_HEADING = re.compile(rf"{_SPACE}\[")
_KEY = re.compile(rf"{_SPACE}([{re.escape(OPERATORS)}]?)\s*+([^=]*+)(=?)")
# Bare text has no comment, even if it starts as a number does. With no class to go by, these keys are taken for text.
_TEXT_KEY = re.compile(r"(?:name|title|description|message|motd|password)\Z", re.IGNORECASE)
_SLOT = re.compile(r"\[\s*+([0-9]{1,9})\s*+\]\Z")
_OPENS = re.compile(r'[^=]*+=[ \t]*+(?:[("]|\\\\[ \t]*+\Z)')
_BRACED = re.compile(r"[^=\r\n]*+=[ \t]*+\{[^{}]*+\}[ \t]*+(?![^\r\n])")


@dataclass(eq=False)
class SectionPart:
    """A heading and the lines under it. A section may have several. What comes before the first has no heading."""

    name: str = ""
    heading: Line | None = None
    lines: list[Line] = field(default_factory=list)
    # Its lines by their names, once one has been looked for. Whatever adds or removes a key keeps this right.
    index: NameIndex[Line] | None = field(default=None, compare=False, repr=False)

    def by_name(self) -> NameIndex[Line]:
        if self.index is None:
            self.index = NameIndex((line.name, line) for line in self.lines if line.name is not None)
        return self.index

    def all_lines(self) -> list[Line]:
        return [self.heading, *self.lines] if self.heading else self.lines


def parse_ini(text: str, newline: str = "\n") -> list[SectionPart]:
    """Every character of the text. A line that makes no sense is kept, with its fault."""
    parts = [SectionPart()]
    for number, row, end in _rows(text):
        name, line = parse_heading(row) if _HEADING.match(row) else (None, parse_line(row))
        line.number, line.end = number, "" if end == newline else end
        if name is None:
            parts[-1].lines.append(line)
        else:
            parts.append(SectionPart(name, line))
    return parts


def parse_heading(text: str) -> tuple[str | None, Line]:
    """A broken heading still starts a section, so that its keys are not taken for those of the one before."""
    start = text.index("[") + 1
    closings = (found.start() for found in re.finditer(r"\]", text))
    end = next((at for at in closings if COMMENT.fullmatch(text, at + 1)), None)
    if end is not None:
        return text[start:end].strip(), Line(text)
    name, closed, _ = text[start:].partition("]")
    cause = "expected the end of the line after a section's name" if closed else 'expected "]" after a section\'s name'
    return name.strip(), Line(text, fault=Malformed(cause, start + len(name) + len(closed)))


def parse_line(text: str) -> Line:
    found = None if _IGNORED.match(text) else _KEY.match(text)
    if found is None:
        return Line(text)
    operator, key = found[1], found[2].rstrip()
    if not key or NEWLINE.search(key) or key.startswith("["):
        return Line(text, fault=Malformed("expected a key", found.start(2)))
    if not found[3] and operator != "!":
        return Line(text, fault=Malformed('expected "=" after a key', found.start(2) + len(key.split()[0])))
    name, index = split_slot(key)
    line = Line(found[0], name=name, index=index, operator=operator).read_value(text[found.end() :])
    if line.suffix.strip() and isinstance(line.value, str) and line.value[:1] != '"' and _TEXT_KEY.search(name):
        rest = line.suffix.rstrip()
        line.value, line.suffix = line.value + rest, line.suffix[len(rest) :]
    return line


def split_slot(key: str) -> tuple[str, int | None]:
    slot = _SLOT.search(key, 1)
    return (key[: slot.start()].rstrip(), int(slot[1])) if slot else (key, None)


def _rows(text: str) -> Iterator[tuple[int, str, str]]:
    """The number, text and end of each line, together with those that continue it.

    A Windows folder ends as a continued line does. So a row that means something on its own is joined to the one
    before only inside brackets or quotes that then close.
    """
    pos, number, tried = 0, 1, 0
    while pos < len(text) and (row := ROW.match(text, pos)):
        if not _IGNORED.match(row[1]) and not _HEADING.match(row[1]):
            braced = _BRACED.match(text, pos) if "{" in row[1] else None
            if braced and braced.end() > row.end(1):
                _, *others = NEWLINE.split(braced[0])
                if _is_enclosed(braced[0]) or not any(map(_stands_alone, filter(str.strip, others))):
                    row = ROW.match(text, braced.end()) or row
            elif pos >= tried and _OPENS.match(row[1]) and (last := _continued(row, lambda row: False)) is not row:
                tried = last.end()  # Once for each run of such rows, so that time stays linear.
                row = last if _is_enclosed(text[pos : last.end(1)]) else row
            row = _continued(row, _stands_alone)
        whole = text[pos : row.end(1)]
        yield number, whole, row[2]
        pos, number = row.end(), number + 1 + len(NEWLINE.findall(whole))


def _continued(row: re.Match[str], stops_at: Callable[[str], bool]) -> re.Match[str]:
    while row[1].rstrip(" \t").endswith("\\\\") and row.end() < len(row.string):
        following = ROW.match(row.string, row.end())
        if not following or stops_at(following[1]):
            break
        row = following
    return row


def _stands_alone(row: str) -> bool:
    return bool(_IGNORED.match(row) or _HEADING.match(row)) or "=" in row or row.lstrip().startswith("!")


def _is_enclosed(rows: str) -> bool:
    """Whether the rows are one value in brackets or quotes, which ends on the last of them."""
    line = parse_line(rows)
    if isinstance(line.value, Group):
        return not NEWLINE.search(line.suffix) or line.suffix.strip() == "}"
    return not NEWLINE.search(line.suffix) and bool(IS_QUOTED.fullmatch(CONTINUATION.sub("", line.value)))


class KeyValues:
    """The values of one key, as its lines build them up. Each is known by its text, which is never normalised."""

    def __init__(self) -> None:
        self._lines: dict[Line, None] = {}
        self._by_identity: dict[str, list[Line]] = {}
        self._inherited: list[Line] = []
        # The field that `@` has made the identity of the structs.
        self._keyed_by: str | None = None
        # Whether any line has given or cleared it. Removing what is not there does neither.
        self.is_given = False

    @property
    def lines(self) -> list[Line]:
        return [self._by_identity[self._identity(line)][0] if self._keyed_by else line for line in self._lines]

    def start_layer(self) -> None:
        self._inherited = list(self._lines)

    def apply(self, line: Line) -> None:
        if line.operator == "@":
            lines, self._keyed_by = self.lines, text_of(line).lower()
            self._hold(lines)
        elif line.operator in ("!", "^"):
            self._hold([])
            self.is_given = True
        elif line.operator == "-":
            same = self._by_identity.get(self._identity(line))
            if same and text_of(same[0]) == text_of(line):
                for other in self._by_identity.pop(self._identity(line)):
                    self._lines.pop(other, None)
        elif line.operator in SETTERS:
            if not line.operator and self._inherited:
                # Within one file a repeated key is an array. In a later file, it starts afresh.
                inherited, self._inherited = set(self._inherited), []
                self._hold([other for other in self._lines if other not in inherited])
            self._add(line, once=line.operator == "+")
            self.is_given = True

    def _add(self, line: Line, *, once: bool = False) -> None:
        same = self._by_identity.setdefault(self._identity(line), [])
        if same and self._keyed_by:
            same[:] = [line, same[-1]]  # It takes the place of the first.
        elif not (same and once):
            same.append(line)
            self._lines[line] = None

    def _hold(self, lines: list[Line]) -> None:
        self._lines, self._by_identity = {}, {}
        for line in lines:
            self._add(line)

    def _identity(self, line: Line) -> str:
        cells = line.value.cells if self._keyed_by and isinstance(line.value, Group) else ()
        return text_of(next((cell for cell in cells if (cell.name or "").lower() == self._keyed_by), line))
