"""Paths with wildcards. `*` is any text within one step, `[*]` any index or key, and `**` any number of steps."""

import fnmatch
import re
from collections.abc import Iterable

from archives.errors import SchemaError, quote
from structops.core.paths import EXPORTS, Entry, parse_path

_ANY_STEP = re.compile(r'("(?:[^"\\]|\\.)*")|\[\*\]')
_AREA = re.compile(r"(?:^| )(\([a-z ]+\))\Z")
# After an entry's position, this may be left out of a pattern. No name has a NUL.
_VALUE = "\0value"


class Pattern:
    def __init__(self, text: str) -> None:
        self.text = text
        area = _AREA.search(text)
        path = _ANY_STEP.sub(lambda found: found[1] or '["*"]', text[: area.start()] if area else text)
        self._steps = [step.removeprefix("\0") for step in _steps(path)] + ([area[1]] if area else [])
        if not self._steps:
            raise SchemaError(f"{quote(text)} is not a pattern", hint="** is every path")

    def matches(self, path: str, area: str = "", *, exactly: bool = False, depth: int = 0) -> bool:
        """Whether a path is this one, or below it. The pattern may leave out an export, or the first `depth` steps."""
        steps = _steps(path) + [f"({area})"] * bool(area)
        starts = {0, depth, 2 if steps[:1] == [EXPORTS] else 0}
        return any(self._matches(steps[start:], exactly) for start in starts)

    def _matches(self, steps: list[str], exactly: bool) -> bool:
        reached = {0}
        for wanted in self._steps:
            if wanted == "**":
                reached = set(range(min(reached), len(steps) + 1))
                continue
            reached = {at + 1 for at in reached if at < len(steps) and _is_like(steps[at].removeprefix("\0"), wanted)}
            reached |= {at + 1 for at in reached if steps[at : at + 1] == [_VALUE]}
            if not reached:
                return False
        return not exactly or len(steps) in reached


def patterns(texts: str | Iterable[str]) -> list[Pattern]:
    return [Pattern(text) for text in ([texts] if isinstance(texts, str) else texts)]


def _is_like(step: str, wanted: str) -> bool:
    if "*" not in wanted:
        return step == wanted
    return fnmatch.fnmatchcase(step, re.sub(r"[\[?]", r"[\g<0>]", wanted))


def _steps(path: str) -> list[str]:
    steps = []
    for step in parse_path(path):
        if isinstance(step, Entry):
            steps += [f"#{step.position}", *([_VALUE if step.side == "value" else "key"] if step.side else [])]
        else:
            steps.append(str(step).lower() if step != EXPORTS else EXPORTS)
    return steps
