"""Property text with no type to go by: a tree that keeps every character, so that it prints as it was read.

A value is a token, kept as it is spelled, or a Group in brackets. Each value stands in a Cell, between the text before
it (space, a name and `=`) and the text after it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from archives.errors import DecodeError, quote
from archives.limits import current_limits
from structops.core.text_cursor import Cursor
from structops.textfiles.text_form import NEWLINE

QUOTED = r'"(?:[^"\\]|\\.)*+"'
NUMBER = r"[-+]?(?:(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]{1,3})?[fF]?"
# `Class'Path'`, with or without quotes around the path.
REFERENCE = re.compile(r"""([^\s'",()=]++)'"?([^'"]*+)"?'""")
CONTINUATION = re.compile(r"\\\\[ \t]*+(?:\r\n?|\n)[ \t]*")
COMMENT = re.compile(r"\s*+(?:(?:;|#|//).*)?", re.DOTALL)
IS_QUOTED = re.compile(QUOTED, re.DOTALL)

_SPACE = re.compile(r"\s*")
_NAME = re.compile(rf"""({QUOTED}|[^=,()\[\]"']++)\s*+(?:\[\s*+([0-9]{{1,9}})\s*+\]|\(([0-9]{{1,9}})\))?\s*+=\s*+""")
_PLAIN = re.compile(r'[^,()"]*')
# `1 #2` is a name, and not a number with a comment.
_COMMENTED = re.compile(
    rf"({QUOTED}|(?:{NUMBER}|true|false)(?=\s)(?!\s++#[0-9]))\s*+(?:;|#|//)", re.IGNORECASE | re.DOTALL
)
_STARTS_A_STRUCT = re.compile(r'[(\s]++"?[\w.]++"?\s*+(?:\[[0-9]++\]\s*+)?=')


class Malformed(Exception):
    def __init__(self, cause: str, pos: int) -> None:
        self.cause, self.pos = cause, pos


@dataclass(eq=False, slots=True)
class Cell:
    prefix: str = ""
    value: str | Group = ""
    suffix: str = ""
    name: str | None = None
    index: int | None = None

    def __str__(self) -> str:
        return f"{self.prefix}{self.value}{self.suffix}"

    @property
    def indent(self) -> str:
        return self.prefix[: len(self.prefix) - len(self.prefix.lstrip())]

    def store(self, value: str | Group) -> None:
        self.value = value


@dataclass(eq=False, slots=True)
class Group:
    """A struct if its cells have names, and else a list."""

    cells: list[Cell] = field(default_factory=list)
    # What stands before the closing bracket: space, and perhaps a last comma.
    closing: str = ""

    def __str__(self) -> str:
        return f"({','.join(map(str, self.cells))}{self.closing})"

    @property
    def is_struct(self) -> bool:
        return any(cell.name is not None for cell in self.cells)


@dataclass(eq=False, slots=True)
class Line(Cell):
    """A line of a file, with those that continue it. One with no name, such as a comment, is all prefix."""

    operator: str = ""
    number: int = 0
    # Empty if it is the file's usual one.
    end: str = ""
    fault: Malformed | None = None
    # Whether a string is in quotes even on its own, as in T3D.
    is_delimited: bool = False
    # Whether it is an array's element even if it has no others beside it.
    is_element: bool = False

    def store(self, value: str | Group) -> None:
        if self.operator and "=" not in self.prefix:
            self.prefix += "="
        self.value, self.fault = value, None

    def read_value(self, text: str) -> Line:
        """Take all that follows the prefix. What is malformed is kept as it is."""
        try:
            before, self.value, self.suffix = parse_whole(text)
            self.prefix += before
        except Malformed as fault:
            self.value, self.fault = text, Malformed(fault.cause, len(self.prefix) + fault.pos)
        return self

    def place(self, pos: int | None = None) -> str:
        """The line and column of a position in it, which by default is the end of its indent."""
        rows = NEWLINE.split(str(self)[: len(self.indent) if pos is None else pos])
        return f"line {self.number + len(rows) - 1}, column {len(rows[-1]) + 1}"

    def error(self, hint: str | None = None) -> DecodeError:
        assert self.fault is not None
        return DecodeError(f"{self.place(self.fault.pos)}: {self.fault.cause}", hint=hint)


def text_of(line: Cell) -> str:
    """The value as the ini layer hands it on: without the quotes around the whole."""
    return unquoted(str(line.value))


def unquoted(token: str) -> str:
    token = CONTINUATION.sub("", token)
    return Cursor(token).string() if IS_QUOTED.fullmatch(token) else token


def path_in(reference: str) -> str:
    """The path of `Class'Path'`, or a path that stands alone."""
    found = REFERENCE.fullmatch(reference)
    return found[2] if found else reference


def parse_whole(text: str) -> tuple[str, str | Group, str]:
    """A value that has its line to itself, and what is before and after it. It may be any text but a broken struct."""
    parser = _Parser(text)
    start, end = parser.skip(), len(parser.seen.rstrip())
    if parser.seen.startswith("(", start):
        try:
            group = parser.group(1)
            if not COMMENT.fullmatch(parser.seen, parser.pos):
                parser.skip()
                raise parser.expected("the end of the line")
            return text[:start], group, text[parser.pos :]
        except Malformed:
            if _STARTS_A_STRUCT.match(parser.seen, start):
                raise
    elif commented := _COMMENTED.match(parser.seen, start):
        end = commented.end(1)
    end = max(start, end)
    return text[:start], text[start:end], text[end:]


def parse_value(text: str) -> str | Group:
    """A value as it stands inside brackets."""
    parser = _Parser(text.strip())
    value = parser.value(1)
    if parser.skip() < len(parser.text):
        raise parser.expected("the end of the value")
    return value


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.pos = text, 0
        # The same text with space in place of whatever joins its lines.
        self.seen = CONTINUATION.sub(lambda joint: " " * len(joint[0]), text)
        if is_braced(text):
            self.seen = self.seen.replace("{", " ").replace("}", " ")

    def skip(self) -> int:
        if space := _SPACE.match(self.seen, self.pos):
            self.pos = space.end()
        return self.pos

    @property
    def next(self) -> str:
        return self.seen[self.pos : self.pos + 1]

    def expected(self, what: str) -> Malformed:
        found = quote(self.text[self.pos : self.pos + 20]) if self.next else "the end of the line"
        return Malformed(f"expected {what}, found {found}", self.pos)

    def group(self, depth: int) -> Group:
        if depth > current_limits().depth:
            raise Malformed("the value is nested too deeply", self.pos)
        group, nameless = Group(), None
        while True:
            self.pos = start = self.pos + 1
            first = self.skip()
            if self.next == ")":
                group.closing = "," * bool(group.cells) + self.text[start : self.pos]
                break
            cell = Cell()
            if named := _NAME.match(self.seen, self.pos):
                index = named[2] or named[3]
                cell.name, cell.index = unquoted(named[1].rstrip()), int(index) if index else None
                self.pos = named.end()
            cell.prefix = self.text[start : self.pos]
            cell.value, end = self.value(depth + 1), self.pos
            cell.suffix = self.text[end : self.skip()]
            group.cells.append(cell)
            nameless = nameless or (first if cell.value and not named else None)
            if self.next == ")":
                break
            if self.next != ",":
                raise self.expected('"," or ")"')
        if nameless and group.is_struct:
            self.pos = nameless
            raise self.expected('a name and "="')
        self.pos += 1
        return group

    def value(self, depth: int) -> str | Group:
        start = self.pos
        if self.next == "(":
            group = self.group(depth)
            if self.next != "(":
                return group
            # A struct's own form, such as `(1,2)(3,4)`.
        elif self.next == '"':
            self._quoted()
            return self.text[start : self.pos]
        elif reference := REFERENCE.match(self.seen, start):
            self.pos = reference.end()
        self._bare()
        self.pos = start + len(self.seen[start : self.pos].rstrip())
        return self.text[start : self.pos]

    def _quoted(self) -> None:
        if not (found := IS_QUOTED.match(self.seen, self.pos)):
            raise Malformed("this quote is never closed", self.pos)
        self.pos = found.end()

    def _bare(self) -> None:
        """Up to the next comma or closing bracket that is not its own, as those of a text macro are."""
        depth = 0
        while plain := _PLAIN.match(self.seen, self.pos):
            self.pos = plain.end()
            if self.next == '"':
                self._quoted()
            elif not self.next and depth:
                raise self.expected('")"')
            elif self.next != "(" and not depth:
                return
            else:
                depth += {"(": 1, ")": -1, ",": 0}[self.next]
                self.pos += 1


def is_braced(text: str) -> bool:
    """Whether this is a value of an ini file that braces spread over several lines."""
    return text.lstrip().startswith("{") and bool(NEWLINE.search(CONTINUATION.sub("", text)))
