"""Reading the engine's ini files. A key holds a list of values, which its lines build up by their first character.

The standard library's parser does not serve: keys repeat, and the order of their lines is their meaning.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from archives.errors import DecodeError
from structops.core.cursor import Cursor

_LINE = re.compile(r"([-+.!@*]?)([^=]*?)\s*(?:=\s*(.*))?", re.DOTALL)
_WHOLLY_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')


class Line(NamedTuple):
    file: str | None
    number: int
    section: str
    operator: str
    key: str
    value: str


def read_lines(data: bytes, file: str | None = None) -> Iterator[Line]:
    """The lines that set something. As in the engine, one that makes no sense is passed over."""
    section, continued, first = "", "", 0
    for number, raw in enumerate(re.split(r"\r\n|\r|\n", _decode(data)), 1):
        text, first = continued + raw.strip(), first if continued else number
        continued = text.removesuffix("\\\\") if text.endswith("\\\\") and text[0] not in ";#" else ""
        if continued or not text or text[0] in ";#":
            continue
        if heading := re.fullmatch(r"\[([^=]*)\]\s*(;.*)?", text):
            section = heading[1].strip()
        elif (match := _LINE.fullmatch(text)) and (match[3] is not None or match[1] == "!"):
            value = match[3] or ""
            yield Line(
                file,
                first,
                section,
                match[1],
                match[2],
                Cursor(value).string() if _WHOLLY_QUOTED.fullmatch(value) else value,
            )


def settle(lines: Iterable[Line], section: str) -> dict[str, list[Line]]:
    """What each key of a section holds after all of `lines`, later files last. Keys are in lower case."""
    keys: dict[str, list[Line]] = {}
    for line in lines:
        if line.section.lower() != section.lower() or line.operator in ("@", "*"):
            continue
        held = keys.setdefault(line.key.lower(), [])
        if line.operator == "!":
            held.clear()
        elif line.operator == "-":
            held[:] = [other for other in held if other.value != line.value]
        elif line.operator == "":
            # Within one file a repeated key is an array. In a later file, it starts afresh.
            held[:] = [*(other for other in held if other.file == line.file), line]
        elif line.operator == "." or all(other.value != line.value for other in held):
            held.append(line)
    return keys


def _decode(data: bytes) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        if is_wide:
            raise DecodeError("the file's UTF-16 is damaged", offset=error.start) from None
        text = data.decode("latin-1")
    if "\0" in text:
        raise DecodeError("not an ini file: it has NUL bytes", hint="UTF-16 needs its byte order mark")
    return text
