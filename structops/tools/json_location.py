"""Finding the line of JSON text that a path leads to, so that an error about a value can name it."""

import contextlib
import json
import re
from collections.abc import Iterator

from archives.errors import EncodeError, Error
from archives.io.json_text import decode_json
from structops.core.paths import Entry, Step, parse_path

_BETWEEN = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


def placed(error: Error, file: str, text: bytes, steps: list[Step]) -> Error:
    """Name JSON for the value at `steps` as the file at fault, with the line of the value that was refused."""
    error.file = file
    if isinstance(error, EncodeError) and (error.path or steps):
        with contextlib.suppress(Error):
            inner, source = parse_path(error.path)[len(steps) :], decode_json(text)
            if line := line_of(source, inner) or (None if steps else line_of(source, ["properties", *inner])):
                error.file += f", line {line}"
    return error


def line_of(text: str, steps: list[Step]) -> int | None:
    """In valid JSON, the line of the deepest value on the path, or None if not even its first step is there."""
    start = pos = _skip(text, 0)
    for step in steps:
        keys = [step.position, step.side] if isinstance(step, Entry) else [step]
        for key in keys if keys[-1] is not None else keys[:1]:
            wanted = (key, str(key), f"[{key}]")
            found = (at for name, at in _members(text, pos) if name in wanted)
            if (inner := next(found, None)) is None:
                return None if pos == start else text.count("\n", 0, pos) + 1
            pos = inner
    return text.count("\n", 0, pos) + 1


def _members(text: str, pos: int) -> Iterator[tuple[object, int]]:
    """The key or index, and the offset, of each value in the object or array at `pos`."""
    if (opening := text[pos]) not in "[{":
        return
    pos, index = _skip(text, pos + 1), 0
    while text[pos] not in "]}":
        key: object = index
        if opening == "{":
            key, pos = _decode(text, pos)
        yield key, (pos := _skip(text, pos))
        pos, index = _skip(text, _decode(text, pos)[1]), index + 1


def _skip(text: str, pos: int) -> int:
    between = _BETWEEN.match(text, pos)
    return between.end() if between else pos
