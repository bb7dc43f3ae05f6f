"""A record of which value each stretch of a bit stream belongs to."""

from typing import Any, NamedTuple


class Span(NamedTuple):
    """The `size` bits from `start` on hold the value at `path`. `depth` counts the spans around this one."""

    path: str
    start: int
    size: int
    value: Any
    depth: int


class BitTrace:
    """Spans in the order that they begin."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        # The attributes that hooks have assigned to, each with the id of its struct.
        self.assigned: set[tuple[int, str]] = set()
        self._open: list[int] = []

    def enter(self, step: str, position: int) -> None:
        around = self.spans[self._open[-1]].path if self._open else ""
        self._open.append(len(self.spans))
        self.spans.append(Span((around + step).removeprefix("."), position, 0, None, len(self._open) - 1))

    def leave(self, position: int, value: Any) -> None:
        index = self._open.pop()
        span = self.spans[index]
        self.spans[index] = span._replace(size=position - span.start, value=value)

    def add(self, step: str, start: int, end: int, value: Any) -> None:
        """A span that is named only now that it has ended. Those that began within it go below it."""
        first = len(self.spans)
        while first > (self._open[-1] + 1 if self._open else 0) and self.spans[first - 1].start >= start:
            first -= 1
        inner, self.spans[first:] = self.spans[first:], []
        around = len(self.spans[self._open[-1]].path) if self._open else 0
        self.enter(step, start)
        path = self.spans[-1].path
        for span in inner:
            rest = span.path[around:]
            joint = "" if rest[:1] in ".[" else "."
            self.spans.append(span._replace(path=path + joint + rest, depth=span.depth + 1))
        self.leave(end, value)
