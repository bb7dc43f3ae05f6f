"""Patterns: queries that are tested against a path, in any letter case, and that may end in an area."""

import re
from collections.abc import Iterable

from archives.errors import Error, SchemaError, quote
from structops.core.paths import EXPORTS, Entry, Step, parse_path
from structops.core.queries import DESCENT, Each, QueryStep, Test, Wildcard, is_like, parse_query
from structops.documents.base import Document
from structops.tools.query.matching import Matcher

_AREA = re.compile(r"(?:^| )(\([a-z ]+\))\Z")
# After an entry's position, this may be left out of a pattern. No name has a NUL.
_VALUE = "\0value"


class Filters:
    """Tests the filters of patterns on one document. Each is tried once, on all the elements of a container."""

    def __init__(self, document: Document) -> None:
        self._matcher = Matcher(document)
        self._passing: dict[tuple[int, tuple[Step, ...]], set[str]] = {}

    def passes(self, test: Test, steps: list[Step]) -> bool:
        *way, last = steps
        if (key := (id(test), tuple(way))) not in self._passing:
            matcher, passing = self._matcher, self._passing.setdefault(key, set())
            try:
                members = matcher.at(way).members(matcher.budget)
            except Error:
                return False
            for position, member in enumerate(members):
                if matcher.passes(test, member):
                    passing |= {f"#{position}", _words(parse_path(member.spelled)[0])[0]}
        return _words(last)[0] in self._passing[key]


class Pattern:
    def __init__(self, text: str) -> None:
        self.text = text
        area = _AREA.search(text)
        steps = parse_query(text[: area.start()] if area else text).steps
        self._steps: list[str | Each] = [
            word for step in steps for word in ([step] if isinstance(step, Each) else _wanted(step))
        ]
        self._steps += [area[1]] if area else []
        self.has_filter = any(isinstance(step, Each) and step.test is not None for step in steps)
        if not self._steps:
            raise SchemaError(f"{quote(text)} is not a pattern", hint="** is every path")

    def matches(
        self, path: str, area: str = "", *, exactly: bool = False, depth: int = 0, filters: Filters | None = None
    ) -> bool:
        """Whether a path is this one, or below it. The pattern may leave out an export, or the first `depth` steps."""
        steps = parse_path(path)
        words = [(word, count) for count, step in enumerate(steps, 1) for word in _words(step)]
        words += [(f"({area})", 0)] * bool(area)
        reached = {0, depth, 2 if steps[:1] == [EXPORTS] else 0}
        before: str | Each = ""
        for wanted in self._steps:
            if wanted == DESCENT.text:
                reached = set(range(min(reached), len(words) + 1))
                continue
            # Under a key that is text, a path has no step for `value`.
            is_side = isinstance(before, Each) and wanted == "value"
            stays = {at for at in reached if is_side and _is_key(steps[words[at - 1][1] - 1], path)}
            reached = {at + 1 for at in reached if at < len(words) and _fits(*words[at], wanted, steps, filters)}
            reached |= {at + 1 for at in reached if at < len(words) and words[at][0] == _VALUE}
            reached |= stays
            if not reached:
                return False
            before = wanted
        return not exactly or len(words) in reached


def patterns(texts: str | Iterable[str]) -> list[Pattern]:
    return [Pattern(text) for text in ([texts] if isinstance(texts, str) else texts)]


def _fits(word: str, count: int, wanted: str | Each, steps: list[Step], filters: Filters | None) -> bool:
    if isinstance(wanted, str):
        return is_like(word.removeprefix("\0"), wanted)
    return wanted.test is None or bool(count and filters and filters.passes(wanted.test, steps[:count]))


def _is_key(step: Step, path: str) -> bool:
    return isinstance(step, str) and f"[{quote(step)}]" in path.removeprefix(f"{EXPORTS}[")


def _wanted(step: QueryStep) -> list[str]:
    assert not isinstance(step, Each)
    return [step.text.lower()] if isinstance(step, Wildcard) else [word.removeprefix("\0") for word in _words(step)]


def _words(step: Step) -> list[str]:
    if isinstance(step, Entry):
        return [f"#{step.position}", *([_VALUE if step.side == "value" else "key"] if step.side else [])]
    return [str(step).lower()]
