"""Paths to values, such as `Player.Items[3].Count`, `Scores["any text"]` and `Scores[#2].key`."""

import json
import re
from typing import Literal, NamedTuple, cast

from archives.errors import Error, SchemaError, member_step, quote
from archives.guid import Guid
from archives.lazy_pattern import lazy_pattern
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

BLUEPRINT_SUFFIX = lazy_pattern(r"_\d+_[0-9A-Fa-f]{32}$")
QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
BRACKETED = rf"""\[(?P<quoted>{QUOTED})\]
      | \[(?P<index>-?[0-9]{{1,20}})\]
      | \[\#(?P<position>[0-9]{{1,20}})\](?:\.(?P<side>key|value)(?![^.\[=:]))?"""
STEP = lazy_pattern(rf"""(?P<dot>\.)?(?P<name>[^.\[\]"=:]+) | {BRACKETED}""", re.VERBOSE)
# What JSON spells otherwise in text that stands in single quotes.
_REQUOTED = {"\\'": "'", '"': '\\"'}


def parse_path(text: str) -> list[Step]:
    """The steps to one value. core/queries.py reads the paths that may lead to several."""
    steps: list[Step] = []
    pos = 0
    while (match := STEP.match(text, pos)) and (step := step_of(match, is_first=not steps)) is not None:
        steps.append(step)
        pos = match.end()
    if text.startswith(("[*]", "[?"), pos):
        raise SchemaError(f"{quote(text)} may match several values, and only one is wanted here", hint="see select")
    if text[pos:]:
        raise syntax_error(text, text[pos:])
    return steps


def step_of(match: re.Match[str], *, is_first: bool) -> Step | None:
    """None for a name that lacks its dot, and for a bad escape."""
    if match["name"] is not None:
        return match["name"] if is_first or match["dot"] else None
    if match["quoted"] is not None:
        return unquoted(match["quoted"])
    if match["index"] is not None:
        return int(match["index"])
    return Entry(int(match["position"]), cast("Side | None", match["side"]))


def unquoted(text: str) -> str | None:
    """A JSON string, or the same in single quotes, which Windows' shells leave alone. None for a bad escape."""
    if text[0] == "'":
        text = '"' + re.sub(r'\\.|"', lambda found: _REQUOTED.get(found[0], found[0]), text[1:-1]) + '"'
    try:
        return str(json.loads(text))
    except ValueError:
        return None


def short_name(name: str) -> str:
    """A Blueprint's field without the number and the GUID that the editor adds."""
    return BLUEPRINT_SUFFIX.sub("", name) if len(name) >= 35 else name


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


def syntax_error(text: str, rest: str) -> SchemaError:
    cause = f"{quote(text)} is not a path: cannot read {quote(rest)}"
    return SchemaError(cause, hint='paths look like Player.Items[3].Count, Scores["any text"] or Scores[#2].key')
