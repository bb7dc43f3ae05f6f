"""Conditional compilation, with no compiler to say what is defined.

A condition is tried for the editor and for the game. What only the editor has is marked. Where neither can be told,
every branch is kept and marked, as long as the branches are whole declarations; otherwise only the first is.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from structops.headers.constants import Unknown, evaluate, number
from structops.headers.syntax import expression
from structops.headers.tokens import Token, Tokens, logical_lines, nested, spell

_EDITOR_MACROS = ("WITH_EDITOR", "WITH_EDITORONLY_DATA")
_DEFINED = re.compile(r"\bdefined\b ?(?:\( ?(\w+) ?\)|(\w+))")
_BALANCE = {"{": 1, "(": 1, "}": -1, ")": -1}

# Whether something holds in the editor, and in the game. None is "cannot tell".
_Truth = tuple[bool | None, ...]


def _both(one: _Truth, other: _Truth) -> _Truth:
    return tuple(False if False in pair else None if None in pair else True for pair in zip(one, other, strict=True))


@dataclass
class _Block:
    # That no earlier branch was taken, and that this one is; each together with the blocks around.
    remaining: _Truth
    active: _Truth = (True, True)
    condition: str = ""
    outer_condition: str = ""
    start: int = 0
    balance: int = 0


class Preprocessor:
    def __init__(self, defines: Mapping[str, str]) -> None:
        self._given = defines
        # The file's own macros that take no arguments. One that may have either of two values has None.
        self.macros: dict[str, str | None] = {}
        self.text_namespaces: list[tuple[int, str | None]] = []
        self._blocks = [_Block((True, True))]
        self._kept: list[Token] = []
        self._balance = 0

    def run(self, text: str) -> list[Token]:
        lines = list(logical_lines(text))
        for at, line in enumerate(lines):
            block = self._blocks[-1]
            if line[0].text == "#":
                following = [token.text for token in lines[at + 1]] if at + 1 < len(lines) else []
                self._directive(line[1].text if line[1:] else "", line[2:], following)
            elif block.active != (False, False):
                is_plain = block.active == (True, True)
                marks: dict[str, Any] = {"editor_only": block.active[1] is False, "condition": block.condition}
                self._kept += line if is_plain else (token._replace(**marks) for token in line)
                self._balance += sum(_BALANCE.get(token.text, 0) for token in line)
        return nested(self._kept)

    def _directive(self, name: str, rest: Tokens, following: list[str]) -> None:
        block = self._blocks[-1]
        text = "".join(" " * token.spaced + token.text for token in rest).strip()
        if name in ("if", "ifdef", "ifndef"):
            self._blocks.append(_Block(block.active, outer_condition=block.condition, start=len(self._kept)))
            # A guard, or a default for a macro.
            defines_it = name == "ifndef" and following[:3] == ["#", "define", text] and text not in self._given
            self._enter("1" if defines_it else {"if": "", "ifdef": "defined ", "ifndef": "!defined "}[name] + text)
        elif name in ("elif", "else") and len(self._blocks) > 1:
            if not self._is_whole(block):
                block.remaining = (False, False)
            self._enter(text if name == "elif" else "1")
        elif name == "endif" and len(self._blocks) > 1:
            self._blocks.pop()
        elif name == "define" and rest and block.active != (False, False) and (not rest[1:] or rest[1].spaced):
            value = spell(nested(rest[1:]))
            is_certain = block.active == (True, True) and self.macros.get(rest[0].text, value) == value
            self.macros[rest[0].text] = value if is_certain else None
            if rest[0].text == "LOCTEXT_NAMESPACE":
                self.text_namespaces.append((rest[0].line, None if block.condition else value))

    def _is_whole(self, block: _Block) -> bool:
        is_empty = len(self._kept) == block.start
        return is_empty or (self._balance == block.balance and self._kept[-1].text in (";", "}", ",", ")"))

    def _enter(self, condition: str) -> None:
        block = self._blocks[-1]
        holds = tuple(self._holds(condition, in_editor) for in_editor in (True, False))
        block.active = _both(block.remaining, holds)
        block.remaining = _both(block.remaining, tuple(None if one is None else not one for one in holds))
        block.start, block.balance = len(self._kept), self._balance
        if None in holds:
            block.condition = f"#if {condition}"
        elif None not in block.active:
            block.condition = ""
        elif block.condition and block.condition != block.outer_condition:
            block.condition = f"the #else of {block.condition.removeprefix('the #else of ')}"
        else:
            block.condition = block.outer_condition

    def _holds(self, condition: str, in_editor: bool) -> bool | None:
        def value_of(name: str) -> str | None:
            return str(int(in_editor)) if name in _EDITOR_MACROS else self._given.get(name, self.macros.get(name))

        def lookup(name: str) -> Any:
            return evaluate(expression(value_of(name) or ""), _nothing)

        def defined(match: re.Match[str]) -> str:
            return "unknown" if value_of(match[1] or match[2]) is None else "1"

        try:
            return bool(number(evaluate(expression(_DEFINED.sub(defined, condition)), lookup)))
        except Unknown:
            return None


def _nothing(name: str) -> Any:
    raise Unknown
