"""What can be told of C++ that is not run: what it may write to, and what other code it depends on."""

import hashlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from structops.headers import syntax
from structops.headers.model import Declarations, Place
from structops.headers.syntax import Variable
from structops.headers.tokens import Token, Tokens, find, logical_lines, nested, split, walk
from structops.tools.schema.snapshot import with_names_hidden, with_one_digest

ASSIGNING = ("=", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=")
_STEPPING = ("++", "--")
_CONTROL = ("if", "else", "for", "while", "switch", "do", "struct", "{")
_CALLING = ("(", "{", "<")
_LONGEST = 400


def statements_of(body: Tokens) -> list[Tokens]:
    """All that follows a `return` may not run, so it is one statement with it."""
    found: list[list[Token]] = [[]]
    for token in body:
        found[-1] += [] if token.text == ";" else [token]
        if token.text == ";" or (token.text == "{" and found[-1][0].text in _CONTROL):
            found.append([])
    returns = next((at for at, one in enumerate(found) if any(token.text == "return" for token in walk(one))), None)
    if returns is not None:
        found[returns:] = [[token for one in found[returns:] for token in one]]
    return [one for one in found if one]


def declared_locals(statement: Tokens) -> list[Variable]:
    """The variables that a statement declares. One with arguments in parentheses has no value here."""
    if statement[0].text in (*_CONTROL, "return", "delete") or find(statement, "=", "(", "{", "[", ".", "->") < 2:
        return []
    found = syntax.variables(statement) or syntax.variables(statement[: find(statement, "=", "(", "{")])
    return [one for one in found if one.name.isidentifier()]


def written(tokens: Tokens) -> Iterator[str]:
    """The names that these statements may change. What is done through a pointer leaves the pointer as it was."""
    texts = ["", "", "", *(token.text for token in tokens), ""]
    for at, token in enumerate(tokens, 3):
        yield from written(token.inside)
        before, end = texts[at - 1], at + 1
        if not token.is_word or before == "." or (before == "->" and texts[at - 2] != "this"):
            continue
        while texts[end] in (".", "[") or texts[end - 1] == ".":
            end += 1
            if end == len(texts):
                return
        is_changed = texts[end] in (*ASSIGNING, *_STEPPING) or (texts[end] == "(" and end > at + 1)
        is_aliased = before == "&" or (before in ("=", ":") and texts[at - 3] == "&")
        if is_changed or is_aliased or before in _STEPPING:
            yield token.text
        elif texts[end] == "(" and before in ("", ";", "::", "(", "{") and _is_procedure(token.text, texts[end + 1]):
            # A call whose result is dropped may take its arguments by reference.
            yield from (part[0].text for part in split(tokens[at - 2].inside))


def _is_procedure(name: str, following: str) -> bool:
    return following in ("", ";") and not name.isupper() and not name.islower()


def tokens_of(text: str) -> Tokens:
    return nested(itertools.chain.from_iterable(logical_lines(text)))


class Reach(NamedTuple):
    """The code in the files that some C++ leads to, and the names that the class's own methods among it may change."""

    code: list[Tokens]
    written: set[str]
    # The parameters of each function among it, by its name, in the order in which they were met.
    helpers: dict[str, list[str]]

    def describe(self, text: str) -> str:
        """The text, with digests if it is cut short or leads elsewhere, so that any change to either shows.

        The second digest leaves out the functions' names. Snapshots that have only the first are compared by that.
        """
        plain = with_one_digest(text)
        if not self.code and len(plain) <= _LONGEST:
            return text
        code = sorted(" ".join(with_one_digest(token.text) for token in walk(one)) for one in self.code)
        numbers = {name: f"#{at}" for at, name in enumerate(self.helpers)}
        nameless = [_renamed(one, numbers) for one in (tokens_of(with_names_hidden(text)), *self.code)]
        nameless += itertools.chain.from_iterable(self.helpers.values())
        return f"{plain[-_LONGEST:]} /* {_digest([plain, *code])} {_digest(nameless)} */"


def _renamed(tokens: Tokens, names: Mapping[str, str]) -> str:
    texts = [*(with_names_hidden(token.text) for token in walk(tokens)), ""]
    return " ".join(names.get(text, text) if after in _CALLING else text for text, after in itertools.pairwise(texts))


def _digest(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:8]


def _signature(parameters: list[Variable]) -> str:
    return repr([(one.type, one.name, one.value and syntax.text_of(one.value)) for one in parameters])


def reach(found: Declarations, start: Tokens, place: Place, own: Sequence[str], local: Mapping[str, Tokens]) -> Reach:
    """`own` names the class and its parents, and `local` has the statements that gave each local its value."""
    reached, seen = Reach([], set(), {}), set[object]()
    pending = [(start, place)]

    def add(key: object, tokens: Tokens, where: Place) -> bool:
        if is_new := key not in seen:
            seen.add(key)
            reached.code.append(tokens)
            pending.append((tokens, where))
        return is_new

    for tokens, where in pending:
        texts = ["", "", *(token.text for token in walk(tokens)), ""]
        for outer, joint, name, following in zip(texts, texts[1:], texts[2:], texts[3:], strict=False):
            if not name.isidentifier() or (joint == "->" and outer != "this"):
                continue
            if name in local:
                add(name, local[name], where)
            for full in where.candidates(f"{outer}::{name}" if joint == "::" else name):
                for constant in found.constants.get(full, ()) if full not in seen else ():
                    add((full, constant), tokens_of(f"{constant.expression} {constant.offset}"), constant.place)
                seen.add(full)
            if following not in _CALLING:
                continue
            owners = (outer,) if joint == "::" and outer not in ("Super", "ThisClass") else ("", *own, *where.scope)
            for owner, bodies in found.functions.get(name, {}).items():
                for one in bodies if joint == "." or owner in owners else ():
                    if not add(id(one), one.body or (), one.place):
                        continue
                    reached.helpers.setdefault(name, []).append(_signature(one.parameters))
                    if owner in own and joint != ".":
                        reached.written.update(written(one.body or ()))
            for one in found.constructors.get(name, ()):
                add(id(one), [*one.initializers, *(one.body or ())], one.place)
    return reached
