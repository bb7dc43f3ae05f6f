"""Spelling an edit as a command line, in which a file's text cannot become the shell's."""

import contextlib
import os
import re
import shlex

from archives.errors import DecodeError, printable
from archives.io.json_text import load_json

SHELL = "Command Prompt" if os.name == "nt" else "the shell"
# The most that Command Prompt takes.
_LONGEST = 8000
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
# Command Prompt acts on these outside quotes, and loses count of the quotes at each `\"`.
_ACTED_ON = re.compile(r"[&|<>^%!()`;]")
_BARE = re.compile(r"(?!true$|false$|null$)[^\W\d][\w :./-]*", re.IGNORECASE)


def assignment(path: str, text: str | None = None, type_name: str = "") -> str:
    """`PATH:TYPE=VALUE`. Text that needs no quotes loses them."""
    with contextlib.suppress(DecodeError):
        value = text and load_json(text)
        text = value if isinstance(value, str) and _BARE.fullmatch(value) else text
    word = path + f":{type_name}" * bool(type_name) + ("" if text is None else f"={text}")
    return _STRING.sub(lambda found: _harmless(found[0]), word)


def _harmless(string: str) -> str:
    escaped = _ACTED_ON.sub(lambda found: f"\\u{ord(found[0]):04x}", string) if os.name == "nt" else string
    return printable(escaped)


def command_line(words: list[str]) -> str:
    """Empty if it is too long, or cannot be spelled safely."""
    if os.name == "nt":
        is_safe = not any("%" in word or ('"' in word and _ACTED_ON.search(word)) for word in words)
        line = " ".join(map(_for_windows, ["structops", *words])) if is_safe else ""
    else:
        line = shlex.join(["structops", *words])
    return line if len(line) <= _LONGEST and printable(line) == line else ""


def _for_windows(word: str) -> str:
    """Python's own `list2cmdline` would leave `a&b` bare."""
    if re.fullmatch(r"[\w:./\\=-]+", word):
        return word
    return '"' + re.sub(r'(\\*)("|\Z)', lambda found: found[1] * 2 + "\\" * len(found[2]) + found[2], word) + '"'
