"""The syntax of paths that may lead to many values: `Items[*].Count`, `Items[?Count > 1]`, `Last*` and `**.SavedAt`.

Filters follow RFC 9535, with words for its operators too. They are only parsed here; tools/query/ applies them.
"""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from archives.errors import SchemaError, quote
from archives.lazy_pattern import lazy_pattern
from structops.core.paths import BRACKETED, QUOTED, STEP, Step, short_name, step_of, syntax_error, unquoted

_MOST_NESTING = 32
_MOST_STEPS = 250
# In a filter, a name ends at a space or an operator.
_FILTER_STEP = lazy_pattern(
    r"""(?P<dot>\.)?(?P<name>[^\s.\[\]"'=!<>()&|,@~]+) | """ + BRACKETED.replace(r"[^.\[=:]", r"\w"), re.VERBOSE
)
_NUMBER = r"-?(?:[0-9]{1,400}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.])"
_WORDS = {"true": True, "false": False, "null": None}


class Quoted(str):
    """A name or a key in brackets and quotes."""


class Wildcard(NamedTuple):
    """A name in which `*` is any text. `**` alone is any number of steps."""

    text: str


class Each(NamedTuple):
    """`[*]`, or `[?test]`: the elements of an array or a set, the values of a map, or the members of a struct."""

    test: Test | None = None


QueryStep = Step | Wildcard | Each
DESCENT = Wildcard("**")


class Query(NamedTuple):
    text: str
    steps: tuple[QueryStep, ...]
    # Where each step ends in the text.
    ends: tuple[int, ...]

    @property
    def path(self) -> list[Step] | None:
        """Its steps, if they can lead to only one value."""
        steps = [step for step in self.steps if not isinstance(step, Wildcard | Each)]
        return steps if len(steps) == len(self.steps) else None

    def start(self, count: int) -> Query:
        """The query of its first steps."""
        return Query(self.text[: self.ends[count - 1]] if count else "", self.steps[:count], self.ends[:count])


class Constant(NamedTuple):
    value: str | float | bool | None


class Length(NamedTuple):
    """`length(path)` of a text or a container; or `count(path)`, of the path's matches."""

    query: Query
    counts_matches: bool


Operand = Query | Constant | Length


class Comparison(NamedTuple):
    left: Operand
    operator: str
    right: Operand


class TextTest(NamedTuple):
    """`match(path, "regex")` or `search(path, "regex")`."""

    query: Query
    fits: Callable[[str], object]


class Logic(NamedTuple):
    operator: str
    tests: tuple[Test, ...]


# A query alone tests that its path is there.
Test = Query | Comparison | TextTest | Logic


def parse_query(text: str) -> Query:
    query, rest = split_query(text)
    if rest:
        raise syntax_error(text, rest)
    return query


class Column(NamedTuple):
    text: str
    operand: Query | Length


def parse_column(text: str) -> Column:
    """A path from a match; or, as in a filter, one that starts with `@`, or its `length` or `count`."""
    if not text.startswith(("@", "length(", "count(")):
        return Column(text, parse_query(text))
    parser = _Parser(text)
    operand = parser.operand()
    if parser.pos < len(text) or isinstance(operand, Constant):
        parser.fail("the end")
    return Column(text, operand)


def split_query(text: str) -> tuple[Query, str]:
    """The query that `text` starts with, and the rest: nothing, or text that starts with `=` or `:`."""
    query = _Parser(text).query(STEP)
    rest = text[len(query.text) :]
    if rest[:1] not in ("", "=", ":"):
        raise syntax_error(text, rest)
    return query, rest


def is_like(name: str, wanted: str) -> bool:
    """Whether a name, or a Blueprint field's short name, fits text with wildcards. Both are in lower case."""
    if "*" not in wanted:
        return name == wanted or short_name(name) == wanted
    glob = wanted.replace("[", "[[]").replace("?", "[?]")
    return fnmatch.fnmatchcase(name, glob) or fnmatch.fnmatchcase(short_name(name), glob)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.pos, self.depth = text, 0, 0

    def query(self, pattern: re.Pattern[str]) -> Query:
        start, steps, ends = self.pos, list[QueryStep](), []
        if is_anchored := pattern is _FILTER_STEP and self.text.startswith("@", start):
            self.pos += 1
        while (step := self.step(pattern, is_first=not (steps or is_anchored))) is not None:
            steps.append(step)
            ends.append(self.pos - start)
        query = Query(self.text[start : self.pos], tuple(steps), tuple(ends))
        if len(steps) > _MOST_STEPS and query.path is None:
            raise SchemaError(f"a path with wildcards has at most {_MOST_STEPS} steps")
        return query

    def step(self, pattern: re.Pattern[str], *, is_first: bool) -> QueryStep | None:
        if self.text.startswith("[*]", self.pos):
            self.pos += 3
            return Each()
        if self.text.startswith("[?", self.pos):
            self.pos += 2
            test = self.either()
            self.expect("]", "a comparison such as == or >, and, or, or the closing ]")
            return Each(test)
        match = pattern.match(self.text, self.pos)
        if not match or (step := step_of(match, is_first=is_first)) is None:
            return None
        self.pos = match.end()
        if match["quoted"]:
            return Quoted(step)
        return Wildcard(step) if isinstance(step, str) and "*" in step else step

    def either(self) -> Test:
        return self.joined("or", r"\|\||(?i:or)\b", lambda: self.joined("and", r"&&|(?i:and)\b", self.single))

    def joined(self, operator: str, mark: str, part: Callable[[], Test]) -> Test:
        tests = [part()]
        while self.accept(mark):
            tests.append(part())
        return Logic(operator, tuple(tests)) if len(tests) > 1 else tests[0]

    def single(self) -> Test:
        self.depth += 1
        if self.depth > _MOST_NESTING:
            self.fail("less nesting")
        test: Test
        if self.accept(r"!|(?i:not)(?=[\s(])"):
            test = Logic("not", (self.single(),))
        elif self.accept(r"\("):
            test = self.either()
            self.expect(")")
        elif function := self.accept(r"(?:match|search)\("):
            test = self.text_test(is_whole=function == "match(")
        else:
            test = self.comparison()
        self.depth -= 1
        return test

    def text_test(self, *, is_whole: bool) -> TextTest:
        query = self.relative()
        self.expect(",")
        try:
            regex = re.compile(self.string())
        except (re.error, RecursionError, OverflowError) as error:
            self.fail(f"a regular expression ({error})")
        self.expect(")")
        return TextTest(query, regex.fullmatch if is_whole else regex.search)

    def comparison(self) -> Test:
        left = self.operand()
        if operator := self.accept(r"[=!<>]=|[<>]"):
            return Comparison(left, operator, self.operand())
        if not isinstance(left, Query):
            self.fail("a comparison such as == or >")
        return left

    def operand(self) -> Operand:
        if number := self.accept(_NUMBER):
            return Constant(int(number) if number.lstrip("-").isdigit() else float(number))
        if word := self.accept(r"(?i:true|false|null)(?![\w.\[])"):
            return Constant(_WORDS[word.lower()])
        if function := self.accept(r"(?:length|count)\("):
            query = self.relative()
            self.expect(")")
            return Length(query, function == "count(")
        return Constant(self.string()) if self.text.startswith(("'", '"'), self.pos) else self.relative()

    def string(self) -> str:
        text = self.accept(QUOTED)
        if not text or (value := unquoted(text)) is None:
            self.fail("text in quotes, with JSON's escapes")
        return value

    def relative(self) -> Query:
        self.accept("")
        if self.text.startswith("$.", self.pos):
            self.fail("a path that starts at the element")
        query = self.query(_FILTER_STEP)
        if not query.text:
            self.fail("a path or a value")
        return query

    def accept(self, pattern: str) -> str:
        while self.text[self.pos : self.pos + 1].isspace():
            self.pos += 1
        if not (match := re.compile(pattern).match(self.text, self.pos)):
            return ""
        self.pos = match.end()
        return match[0]

    def expect(self, mark: str, expected: str = "") -> None:
        if not self.accept(re.escape(mark)):
            self.fail(expected or mark)

    def fail(self, expected: str) -> NoReturn:
        cause = f"{quote(self.text)} is not a path: expected {expected} at character {self.pos + 1}"
        raise SchemaError(cause, hint="filters look like Items[?Count > 1 and Id == 'Potion']")
