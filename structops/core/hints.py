"""Hints: a user's word on how to read the value at a path, where the tag does not say or the guess is wrong.

A hint is needed before any value is read, and all of a container's elements have one type. So every index, key and
filter in its path stands for `[*]`, and may be left out. `key` and `value` name the sides of a map.
"""

import warnings
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any

from structops.core.paths import Entry
from structops.core.queries import DESCENT, Each, Quoted, Wildcard, is_like, parse_query

# Gives the kind of the record in an array of bytes, for that array's site.
ArrayLayout = Callable[[Any], Any]
# Text is a name in lower case: the engine ignores case, and other tools spell the sides `Key` and `Value`.
_Step = str | Wildcard | Each
_SIDES = ("key", "value")


class _Hint:
    def __init__(self, path: str, reading: str | ArrayLayout) -> None:
        self.path, self.reading, self.is_used = path, reading, False
        self.steps: list[_Step] = []
        for step in parse_query(path).steps:
            if isinstance(step, Each) and step.test is not None:
                warnings.warn(f"the hint for {path} holds for every element, whatever its filter says", stacklevel=2)
            if isinstance(step, str):
                self.steps.append(Quoted(step.lower()) if isinstance(step, Quoted) else step.lower())
            elif isinstance(step, Wildcard):
                self.steps.append(Wildcard(step.text.lower()))
            else:
                self.steps.append(step.side if isinstance(step, Entry) and step.side else Each())

    def after(self, at: int, name: str, *, is_part: bool) -> Iterator[int]:
        """How many steps are matched after one more name, if `at` were before it."""
        step, following = self.steps[at], self.steps[at + 1 : at + 2]
        if step == DESCENT:
            yield at
        elif isinstance(step, Wildcard):
            yield from [at + 1] * is_like(name, step.text)
        elif isinstance(step, str) and is_like(name, step):
            yield at + 1
        elif is_part and name == "value" and isinstance(step, Each | Quoted) and step not in _SIDES:
            yield from [at + 1] * (not following or following[0] not in _SIDES)

    def skipping(self, at: int) -> Iterator[int]:
        yield at
        while at < len(self.steps) and (self.steps[at] == DESCENT or isinstance(self.steps[at], Each)):
            at += 1
            yield at


# A hint, and how many of its steps the way to a site has matched.
_Progress = tuple[_Hint, int]


class Hints:
    """The hints for one site and for those below it. Sites that the same hints apply to share one of these."""

    def __init__(self, progress: tuple[_Progress, ...], shared: dict[tuple[_Progress, ...], "Hints"]) -> None:
        self._progress, self._shared = progress, shared
        self._below = [(hint, at) for hint, at in progress if at < len(hint.steps)]
        self._here = [hint for hint, at in progress if at == len(hint.steps)]
        reading = self._here[-1].reading if self._here else ""
        self.reading = reading if isinstance(reading, str) else ""
        self.layout = None if isinstance(reading, str) else reading

    @classmethod
    def of(cls, hints: Mapping[str, str | ArrayLayout], weak: Container[str] = ()) -> "Hints":
        """Of two for one site the later holds, unless only it has a wildcard. One at a `weak` path always gives way."""
        parsed = sorted(
            (_Hint(*item) for item in hints.items()),
            key=lambda hint: (hint.path not in weak, Wildcard not in map(type, hint.steps)),
        )
        return cls(_with_skips((hint, 0) for hint in parsed), {})

    @property
    def reach_below(self) -> bool:
        return any(not isinstance(hint.steps[at], Each) for hint, at in self._below)

    def child(self, name: str, *, is_part: bool = False) -> "Hints | None":
        """For a struct's property, or with `is_part` for a side of a map."""
        name = name.lower()
        progress = _with_skips((hint, to) for hint, at in self._below for to in hint.after(at, name, is_part=is_part))
        if progress and progress not in self._shared:
            self._shared[progress] = Hints(progress, self._shared)
        return self._shared.get(progress)

    def take(self) -> str:
        for hint in self._here:
            hint.is_used = True
        return self.reading

    def assume_used(self) -> None:
        """For those that lead into an array of bytes, which is decoded only on demand."""
        for hint, _ in self._progress:
            hint.is_used = True

    def unused(self) -> Iterable[str]:
        return dict.fromkeys(hint.path for hint, _ in self._progress if hint.reading and not hint.is_used)


def _with_skips(progress: Iterable[_Progress]) -> tuple[_Progress, ...]:
    return tuple(dict.fromkeys((hint, to) for hint, at in progress for to in hint.skipping(at)))
