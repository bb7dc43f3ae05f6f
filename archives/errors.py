"""The errors that both packages raise, and how they spell the place where something went wrong.

An error is raised where the fault is found, knowing only its cause and offset. Each enclosing value adds its own step
to the path on the way out, so that the happy path pays nothing for it.
"""

import contextlib
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Self

from archives.lazy_pattern import lazy_pattern

BARE_NAME = lazy_pattern(r"[^\W\d]\w*|\$(?:exports|imports|rows|entries|defaults|removed|tail)")
# Controls, line separators, direction overrides and lone surrogates: what could steer a terminal or break an encoder.
_UNPRINTABLE = lazy_pattern("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Error(ValueError):
    """The base of every error that the library raises for bad data or a bad call."""

    def __init__(
        self, cause: str, *, offset: int | None = None, hint: str | Callable[[], str | None] | None = None
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.offset = offset
        self._hint = hint
        self.file: str | None = None
        self._steps = ""

    @property
    def path(self) -> str:
        """The value at fault, such as `Player.Items[3].Count`; empty when it is the file as a whole."""
        return self._steps.removeprefix(".")

    @property
    def hint(self) -> str | None:
        """What might help. It is worked out only when asked for, since a missing key is often caught."""
        if callable(self._hint):
            self._hint = self._hint()
        return self._hint

    @hint.setter
    def hint(self, hint: str | None) -> None:
        self._hint = hint

    def within(self, step: str) -> Self:
        """Put a step, spelled as in a path (`.Name`, `[3]`), in front of this error's path."""
        self._steps = step + self._steps
        return self

    def __str__(self) -> str:
        at = "" if self.offset is None else f"at byte 0x{self.offset:X}"
        place = f"{self.path} {at}".strip()
        message = ": ".join(part for part in (self.file, place, self.cause) if part)
        return printable(f"{message} ({self.hint})" if self.hint else message)


class DecodeError(Error):
    """The input is at fault: damaged, cut off, or not what it was said to be."""


class EncodeError(Error):
    """A value is at fault: it has the wrong type, or does not fit."""


class SchemaError(Error):
    """A description of types is at fault: a declaration, a hint or a type name."""


def steps_of(error: Error) -> str:
    """An error's path with its leading dot, to go after another path."""
    return error._steps


@contextlib.contextmanager
def within(step: str) -> Iterator[None]:
    """Put a step in front of the path of any error in the block. Hot loops catch the error themselves instead."""
    try:
        yield
    except Error as error:
        raise error.within(step) from None


def explain(error: Exception) -> str:
    """One line for any error that a command or a report shows."""
    if isinstance(error, OSError):
        return printable(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    if isinstance(error, MemoryError):  # `naming` gives it the file's name.
        return printable(": ".join([*getattr(error, "__notes__", ()), "there is not enough memory"]))
    return str(error)


def printable(text: str) -> str:
    """Escape whatever a terminal would act on rather than show."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def quote(text: str) -> str:
    """Spell text as a JSON string that is safe to print."""
    return printable(json.dumps(text, ensure_ascii=False))


def member_step(name: str) -> str:
    """The path step for a property or field."""
    return f".{name}" if BARE_NAME.fullmatch(name) else f"[{quote(name)}]"


def describe(value: object) -> str:
    """Name a value briefly, for the "got" half of a message."""
    if isinstance(value, str):
        return f"the text {quote(value if len(value) <= 40 else value[:40] + '...')}"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, int) and value.bit_length() > 256:
        return f"a number of {value.bit_length()} bits"
    if isinstance(value, int | float):
        return repr(value)
    return f"a value of type {type(value).__name__}"


def suggest(wanted: str, names: Iterable[str]) -> str | None:
    """A hint that gives the names nearest to a wrong one."""
    import difflib

    by_lower = {name.lower(): name for name in names}
    if not by_lower:
        return None
    lower = wanted.lower()
    nearest = difflib.get_close_matches(lower, by_lower, n=3)
    # Blueprint members end in a number and a GUID, which drown out the part that people type.
    nearest += sorted((name for name in by_lower if lower in name and name not in nearest), key=len)
    if nearest:
        return f"did you mean {' or '.join(quote(by_lower[name]) for name in nearest[:3])}?"
    listed = [quote(name) for name in list(by_lower.values())[:8]]
    return f"there is {', '.join(listed)}{', ...' if len(by_lower) > len(listed) else ''}"
