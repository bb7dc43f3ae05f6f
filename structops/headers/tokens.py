"""C++ text as tokens, and tokens as a tree of brackets.

Unreal's macros are no C++, so declarations are told apart on this tree, and only then parsed, one at a time.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from archives.errors import DecodeError

TYPE_MACROS = frozenset({"UCLASS", "USTRUCT", "UENUM", "UINTERFACE"})
MEMBER_MACROS = frozenset({"UPROPERTY", "UFUNCTION"})
MAX_DEPTH = 64
# Stands for a byte that the file's encoding does not have.
UNDECODED = "\ufffd"

# A backslash after a character beyond ASCII does not continue a comment: it is the second byte of misread Shift-JIS.
_TOKEN = re.compile(
    r"""(?P<newline>\n)
    | (?P<space>(?:[^\S\n]|\\[ \t]*\n|\ufeff)++ | //(?:(?<![^\0-~])\\\n|[^\n])*+ | /\*.*?(?:\*/|\Z))
    | (?:u8|[uUL])?R"(?P<fence>[^\s()\\"]{0,16})\(.*?(?:\)(?P=fence)"|\Z)
    | (?:u8|[uUL])?(?:"(?:\\.|[^"\\\n])*+"? | '(?:\\[^\n]{1,9}?|[^'\\\n]{1,4})')
    | \.?[0-9](?:[eEpP][-+]|'?\w|\.)*+
    | \w++ | :: | -> | [-+*/%|&^!=]= | && | \|\| | \+\+ | -- | .""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    text: str
    line: int
    spaced: bool = True
    editor_only: bool = False
    # The `#if` around it that could not be decided.
    condition: str = ""
    # What stands between the brackets, if this is an opening one.
    inside: Sequence[Token] = ()

    @property
    def is_word(self) -> bool:
        return self.text.isidentifier()


Tokens = Sequence[Token]


def logical_lines(text: str) -> Iterator[list[Token]]:
    """The tokens of each line, with comments gone and continued lines joined."""
    tokens: list[Token] = []
    line, spaced = 1, True
    for match in _TOKEN.finditer(text):
        if not match.lastgroup or match.lastgroup == "fence":
            tokens.append(Token(match[0], line, spaced))
        elif match.lastgroup == "newline" and tokens:
            yield tokens
            tokens = []
        spaced = match.lastgroup in ("newline", "space")
        line += match[0].count("\n")
    if tokens:
        yield tokens


def nested(tokens: Iterable[Token]) -> list[Token]:
    """Put what brackets enclose inside the opening one. A bracket left open ends at the next reflected declaration."""
    stack: list[tuple[str, bool, list[Token]]] = [("", True, [])]
    is_heading = False
    for token in tokens:
        text = token.text
        if text in MEMBER_MACROS or text in TYPE_MACROS:
            while not stack[-1][1]:
                stack.pop()
        if text in _CLOSERS:
            if len(stack) > MAX_DEPTH:
                raise DecodeError(f"line {token.line}: brackets are nested more than {MAX_DEPTH} deep")
            inside: list[Token] = []
            stack[-1][2].append(token._replace(inside=inside))
            stack.append((_CLOSERS[text], text == "{" and is_heading and stack[-1][1], inside))
        elif text == "}":
            while stack[-1][0] in (")", "]"):
                stack.pop()
            del stack[max(1, len(stack) - 1) :]
        elif text in (")", "]"):
            del stack[len(stack) - (stack[-1][0] == text) :]
        else:
            stack[-1][2].append(token)
        if text in ("class", "struct", "namespace", "extern") and stack[-1][1]:
            is_heading = True
        elif text in (";", "{", "}") or text in MEMBER_MACROS:
            is_heading = False
    return stack[0][2]


def spell(tokens: Tokens) -> str:
    """As it was written, on one line."""
    parts = (
        " " * token.spaced + token.text + (spell(token.inside) + _CLOSERS[token.text] if token.text in _CLOSERS else "")
        for token in tokens
    )
    return "".join(parts).strip()


def split(tokens: Tokens, separator: str = ",") -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def find(tokens: Tokens, *texts: str) -> int:
    """The position of the first of these, or the end."""
    return next((at for at, token in enumerate(tokens) if token.text in texts), len(tokens))


def walk(tokens: Tokens) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from walk(token.inside)
