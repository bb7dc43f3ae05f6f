"""Python source under construction. Values reach it by name, so that nobody's text ever becomes code."""

import contextlib
import itertools
import linecache
import weakref
from collections.abc import Iterator
from typing import Any

_serials = itertools.count()


class MismatchError(Exception):
    """Generated code has met something that only the general path handles."""


class Source:
    def __init__(self, title: str) -> None:
        self._file = f"<generated {next(_serials)}: {title}>"
        self._lines: list[str] = []
        self._indent = ""
        self._names: dict[str, Any] = {"MismatchError": MismatchError}

    def name(self, value: Any) -> str:
        name = f"k{len(self._names)}"
        self._names[name] = value
        return name

    def add(self, *lines: str) -> None:
        self._lines += [f"{self._indent}{line}\n" for line in lines]

    def refuse_if(self, condition: str) -> None:
        self.add(f"if {condition}: raise MismatchError")

    @contextlib.contextmanager
    def block(self, opening: str) -> Iterator[None]:
        self.add(opening + ":")
        self._indent += "    "
        yield
        self._indent = self._indent[:-4]

    def compiled(self, function: str) -> Any:
        """With its lines kept for tracebacks."""
        linecache.cache[self._file] = 0, None, self._lines, self._file
        exec(compile("".join(self._lines), self._file, "exec"), self._names)
        weakref.finalize(self._names[function], linecache.cache.pop, self._file, None)
        return self._names[function]
