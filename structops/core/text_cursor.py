"""The tokens of the engine's property text, and a cursor that reads them.

The text is not self-describing, and a struct's own form need follow no grammar, so there is no tree: each kind, and
each import hook, reads what it expects from the raw text.
"""

import re
from collections.abc import Iterable, Iterator

from archives.errors import DecodeError, printable, quote
from archives.lazy_pattern import lazy_pattern
from archives.limits import current_limits, how_to_raise

_SPACE = lazy_pattern(r"\s*")
_BARE = lazy_pattern(r"[^,()]*")
_QUOTED = lazy_pattern(r'"((?:[^"\\]|\\.)*)"', re.DOTALL)
_ESCAPE = lazy_pattern(r"\\(u[0-9A-Fa-f]{4}|x[0-9A-Fa-f]{1,2}|.)", re.DOTALL)
_INTEGER = lazy_pattern(r"[-+]?(?:0[xX][0-9A-Fa-f]{1,32}|[0-9]{1,64})(?![0-9.])")
_REAL = lazy_pattern(r"([-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?|nan))f?", re.IGNORECASE)
_FIELD = lazy_pattern(r"[^=,()\[\]\"]+")
_ESCAPED = {"\\": "\\\\", '"': '\\"', "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_UNESCAPED = {escape[1]: character for character, escape in _ESCAPED.items()}
_ESCAPE_TABLE = str.maketrans(_ESCAPED)


def quote_text(text: str) -> str:
    return f'"{printable(text.translate(_ESCAPE_TABLE))}"'


def bracket(items: Iterable[str]) -> str:
    return f"({','.join(items)})"


def field_name(name: str) -> str:
    return name if _FIELD.fullmatch(name) and name == printable(name.strip()) else quote_text(name)


class Cursor:
    """A position in property text. `text` and `pos` are free to use; every method first skips white space."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.pos = 0
        self._depth = 0

    def peek(self) -> str:
        """The next character, or nothing at the end."""
        if space := _SPACE.match(self.text, self.pos):
            self.pos = space.end()
        return self.text[self.pos : self.pos + 1]

    def accept(self, mark: str) -> bool:
        """Step over `mark` if it comes next."""
        self.peek()
        found = self.text.startswith(mark, self.pos)
        self.pos += len(mark) if found else 0
        return found

    def expect(self, mark: str) -> None:
        """Step over `mark`, which must come next."""
        if not self.accept(mark):
            raise self.error(f"expected {quote(mark)}")

    def match(self, pattern: re.Pattern[str] | str) -> re.Match[str] | None:
        """Step over a regular expression if it comes next."""
        self.peek()
        if found := (re.compile(pattern) if isinstance(pattern, str) else pattern).match(self.text, self.pos):
            self.pos = found.end()
        return found

    def integer(self) -> int:
        """A whole number, in decimal or after `0x`."""
        digits = self._required(_INTEGER, "a whole number")[0]
        return int(digits, 16 if "x" in digits.lower() else 10)

    def number(self) -> float:
        """A number such as `1.500000`, `1.f` or `2e9`."""
        return float(self._required(_REAL, "a number")[1])

    def string(self) -> str:
        """Text in quotes, or else whatever comes before the next comma or bracket."""
        if self.peek() != '"':
            return self._required(_BARE, "text")[0].rstrip()
        return _ESCAPE.sub(_unescape, self._required(_QUOTED, "a closing quote")[1])

    def items(self) -> Iterator[int]:
        """Go through `(a,b,c)`, stopping before each item for the caller to read it."""
        self.expect("(")
        self._depth += 1
        if self._depth > 2 * current_limits().depth:
            raise self.error("the text is nested too deeply", how_to_raise("depth"))
        index = 0
        while not self.accept(")"):
            yield index
            index += 1
            if not self.accept(",") and self.peek() != ")":
                raise self.error('expected "," or ")"')
        self._depth -= 1

    def fields(self) -> Iterator[tuple[str, int | None]]:
        """Go through `(A=1,B[2]=3)`, giving each name and index, and stopping before its value."""
        for _ in self.items():
            name = self.string() if self.peek() == '"' else self._required(_FIELD, "a field's name")[0].rstrip()
            index = None
            if self.accept("["):
                index = self.integer()
                self.expect("]")
            self.expect("=")
            yield name, index

    def at_value_end(self) -> bool:
        """Whether nothing more comes before the next comma, closing bracket or the end."""
        return self.peek() in ("", ",", ")")

    def error(self, cause: str, hint: str | None = None) -> DecodeError:
        """An error to raise for the text at this position."""
        found = quote(self.text[self.pos : self.pos + 20]) if self.pos < len(self.text) else "the end"
        return DecodeError(f"{cause}, at character {self.pos + 1}: {found}", hint=hint)

    def _required(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if found := self.match(pattern):
            return found
        raise self.error(f"expected {what}")


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _UNESCAPED.get(code, match[0])
