"""Telling declarations apart in a file or a class body, and reading the reflection macros before them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from structops.headers.model import Specifiers
from structops.headers.syntax import blanked
from structops.headers.tokens import MEMBER_MACROS, TYPE_MACROS, Token, Tokens, find, spell, split

_REFLECTING = TYPE_MACROS | MEMBER_MACROS
_LABELS = ("public", "protected", "private")
_MACRO = re.compile(r"[A-Z][A-Z0-9]*_[A-Za-z0-9_]*|[A-Z][A-Z0-9]{3,}")


class Statement(NamedTuple):
    tokens: list[Token]
    # The reflection macro before it, and that macro's arguments.
    macro: Token | None = None
    arguments: Tokens = ()

    @property
    def specifiers(self) -> Specifiers:
        return read_specifiers(self.arguments)


def statements(tokens: Tokens, class_name: str = "") -> Iterator[Statement]:
    """Any other macro call at the start of a declaration is a statement of its own, with or without a semicolon."""
    tokens = blanked(tokens)
    at, pending = 0, Statement([])
    while at < len(tokens):
        token, following = tokens[at], tokens[at + 1].text if at + 1 < len(tokens) else ""
        if token.text in _REFLECTING and following == "(":
            if pending.macro and not token.condition:  # Under an #if, it is the same macro for another build.
                yield pending
            if not (pending.macro and token.condition):
                pending = Statement([], token, tokens[at + 1].inside)
            at += 2
        elif token.text == ";" or (token.text in _LABELS and following == ":"):
            at += 1 if token.text == ";" else 2
        elif following == "(" and _is_macro_call(tokens, at, class_name) and not _is_type(tokens, at, pending):
            yield Statement(list(tokens[at : at + 2]))
            at += 2
        elif _MACRO.fullmatch(token.text) and following and tokens[at + 1].line > token.line and following != "(":
            at += 1
        else:
            end = _end(tokens, at)
            yield pending._replace(tokens=list(tokens[at:end]))
            at, pending = end, Statement([])
    if pending.macro:
        yield pending


def _is_macro_call(tokens: Tokens, at: int, class_name: str) -> bool:
    name = tokens[at].text
    after = tokens[at + 2] if at + 2 < len(tokens) else None
    ends_line = after is None or (after.line > tokens[at + 1].line and after.text not in (":", "{"))
    return name != class_name and tokens[at].is_word and (ends_line or bool(_MACRO.fullmatch(name)))


def _is_type(tokens: Tokens, at: int, pending: Statement) -> bool:
    """A macro that stands for a property's type has only the name after it."""
    after = [token.text for token in tokens[at + 2 : at + 4]]
    return bool(pending.macro) and after[1:] in ([";"], ["="])


def _end(tokens: Tokens, start: int) -> int:
    for at in range(start + 1, len(tokens)):
        text = tokens[at].text
        if text == ";" or text in _REFLECTING:
            return at
        is_label = text in _LABELS and at + 1 < len(tokens) and tokens[at + 1].text == ":"
        starts_anew = tokens[at].is_word or text in ("~", "::")
        if is_label or (tokens[at - 1].text == "{" and starts_anew):
            return at
    return len(tokens)


def read_specifiers(arguments: Tokens) -> Specifiers:
    found = Specifiers()
    for key, *rest in split(arguments):
        value = rest[find(rest, "=", "(") :]
        value = value[1:] if value and value[0].text == "=" else value
        if key.text.lower() == "meta":
            inner = read_specifiers(value[0].inside if value else ())
            found.meta |= dict.fromkeys(inner.words, "") | inner.meta
        elif rest:
            found.meta[unquoted([key])] = unquoted(value)
        else:
            found.words.append(unquoted([key]))
    return found


def unquoted(value: Tokens) -> str:
    """A specifier's value: a string, a list in parentheses, or bare text."""
    if value and [token.text for token in value] in (["("], ["TEXT", "("]):
        return ",".join(map(unquoted, split(value[-1].inside)))
    if all(token.text.startswith('"') for token in value):
        joined = "".join(token.text[1:].removesuffix('"') for token in value)
        return re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t", "r": "\r"}.get(match[1], match[1]), joined)
    return spell(value)
