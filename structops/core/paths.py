"""Paths to values, such as `Player.Items[3].Count`, `Scores["any text"]` and `Scores[#2].key`."""

import json
import re
from typing import Literal, NamedTuple, cast

from archives.errors import Error, SchemaError, member_step, quote
from archives.guid import Guid
from structops.core.tags.format import LONGEST_NAME

Side = Literal["key", "value"]

# The first step of a path that names an export of a package.
EXPORTS = "$exports"


class PathError(Error, KeyError):
    """There is no value at a path, or under a name or key."""


class Entry(NamedTuple):
    """`[#2]`: an entry by its position. In a map, `.key` or `.value` says which side of it."""

    position: int
    side: Side | None = None


# A property's name or a map's key; an element's index or a map's whole-number key; or an entry by position.
Step = str | int | Entry

_STEP = re.compile(
    r"""(?P<dot>\.)?(?P<name>[^.\[\]"=:]+)
      | \[(?P<quoted>"(?:[^"\\]|\\.)*")\]
      | \[(?P<index>-?[0-9]{1,20})\]
      | \[\#(?P<position>[0-9]{1,20})\](?:\.(?P<side>key|value)(?![^.\[=:]))?""",
    re.VERBOSE,
)


def parse_path(text: str) -> list[Step]:
    steps, rest = split_path(text)
    if rest:
        raise _syntax_error(text, rest)
    return steps


def split_path(text: str) -> tuple[list[Step], str]:
    """The path that `text` starts with, and the rest: nothing, or text that starts with `=` or `:`."""
    steps: list[Step] = []
    pos = 0
    while match := _STEP.match(text, pos):
        if match["name"] is not None:
            if steps and not match["dot"]:
                break
            steps.append(match["name"])
        elif match["quoted"] is not None:
            try:
                steps.append(json.loads(match["quoted"]))
            except ValueError:
                break
        elif match["index"] is not None:
            steps.append(int(match["index"]))
        else:
            steps.append(Entry(int(match["position"]), cast("Side | None", match["side"])))
        pos = match.end()
    if text[pos : pos + 1] not in ("", "=", ":"):
        raise _syntax_error(text, text[pos:])
    return steps, text[pos:]


def spell_step(step: Step) -> str:
    if isinstance(step, Entry):
        return f"[#{step.position}]" + (f".{step.side}" if step.side else "")
    return member_step(step) if isinstance(step, str) else f"[{step}]"


def spell_path(steps: list[Step]) -> str:
    return "".join(map(spell_step, steps)).removeprefix(".")


def value_step(key: object, position: int) -> str:
    """The step to a map's value."""
    # A step is repeated in the path of everything below it.
    if isinstance(key, Guid) or (isinstance(key, str) and len(key) <= LONGEST_NAME):
        return f"[{quote(str(key))}]"
    return f"[{key}]" if type(key) is int else f"[#{position}].value"


def position_of(step: Step, length: int, *, inserting: bool = False) -> int:
    """The position in a sequence that `[3]`, `[-1]` or `[#3]` means."""
    if isinstance(step, Entry) and step.side is None:
        step = step.position
    if not isinstance(step, int):
        raise PathError("elements are found by position", hint="such as [0], or [-1] for the last")
    limit = length + 1 if inserting else length
    if not -limit <= step < limit:
        raise PathError(
            f"out of range: there {'is 1 element' if length == 1 else f'are {length} elements'}, from [0] on"
        )
    return step % limit


def _syntax_error(text: str, rest: str) -> SchemaError:
    cause = f"{quote(text)} is not a path: cannot read {quote(rest)}"
    return SchemaError(cause, hint='paths look like Player.Items[3].Count, Scores["any text"] or Scores[#2].key')
