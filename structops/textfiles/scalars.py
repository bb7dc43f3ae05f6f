"""Single values with no declared type: what a token means, and spelling a new value in the style of an old one."""

import decimal
import enum
import math
import re
from typing import Any

from archives.errors import EncodeError, describe, printable
from structops.core.text_cursor import quote_text
from structops.textfiles.syntax import (
    IS_QUOTED,
    NUMBER,
    QUOTED,
    REFERENCE,
    Cell,
    Group,
    Line,
    Malformed,
    parse_value,
    parse_whole,
    unquoted,
)

# The key of the JSON object that stands for property text, to be written as it is.
RAW = "$text"
MACRO = re.compile(r"(?:(?:NSLOC|LOC|INV|STRUCTOPS_)TEXT|LOCTABLE|LOCGEN_\w+)\(")
_SOURCE = re.compile(rf"((?:NSLOC|LOC|INV)TEXT\(\s*(?:{QUOTED}\s*,\s*)*+){QUOTED}(\s*\))")
_NUMBER = re.compile(NUMBER)
_WHOLE = re.compile(r"[-+]?[0-9]{1,20}")
# Digits that are no number: a GUID, or more than any integer has.
_IDENTIFIER = re.compile(r"[0-9A-Fa-f]{32}|[-+]?[0-9]{21,}")
# Spellings that only a float has.
_FLOAT = re.compile(r"[-+]?[0-9]*+(?:\.[0-9]{6}|\.?[0-9]*+[fF])")
_WORDS = re.compile(r'[^\s,()"=]+( +[^\s,()"=]+)*')


class TokenType(enum.Enum):
    """What a token looks like, and what may take its place."""

    Empty = "any value"
    Bool = "true or false"
    Number = "a number"
    String = "text"
    Text = "text or a text macro"


def token_type(token: str) -> TokenType:
    if not token:
        return TokenType.Empty
    if token.lower() in ("true", "false"):
        return TokenType.Bool
    if _NUMBER.fullmatch(token) and not _IDENTIFIER.fullmatch(token) and math.isfinite(float(token.rstrip("fF"))):
        return TokenType.Number
    return TokenType.Text if MACRO.match(token) else TokenType.String


def value_of(token: str) -> bool | int | float | str:
    match token_type(token):
        case TokenType.Bool:
            return token.lower() == "true"
        case TokenType.Number:
            return int(token) if _WHOLE.fullmatch(token) else float(token.rstrip("fF"))
    return unquoted(token)


def has_own_line(cell: Cell) -> bool:
    """Whether it is a whole value of an ini file, which is text until a class reads it."""
    return isinstance(cell, Line) and not cell.is_delimited


def cell_type(cell: Cell) -> TokenType:
    """The version 1.10 is not 1.1."""
    token = str(cell.value)
    is_version = has_own_line(cell) and (cell.name or "").lower().endswith("version") and "." in token
    sort = token_type(token)
    return TokenType.String if sort is TokenType.Number and is_version and not _FLOAT.fullmatch(token) else sort


def value_in(cell: Cell) -> bool | int | float | str:
    return unquoted(str(cell.value)) if cell_type(cell) is TokenType.String else value_of(str(cell.value))


def json_of(value: object) -> object:
    """A whole number that a double could not hold is its digits, as in our other JSON."""
    return str(value) if type(value) is int and abs(value) > 2**53 else value


def is_raw(data: object) -> bool:
    return isinstance(data, dict) and isinstance(data.get(RAW), str) and data.keys() <= {RAW, "$malformed"}


def mismatch(needed: str, data: object) -> EncodeError:
    hint = f'for another sort of value, give its text as {{"{RAW}": "..."}}'
    return EncodeError(f"needs {needed}, got {describe(data)}", hint=hint)


def checked(sort: TokenType, data: Any) -> Any:
    if is_raw(data) or sort is TokenType.Empty:
        return data
    if sort in (TokenType.String, TokenType.Text):
        fits = isinstance(data, str)
    else:
        data = value_of(data) if isinstance(data, str) and token_type(data) is sort else data
        fits = isinstance(data, int | float) and isinstance(data, bool) == (sort is TokenType.Bool)
    if not fits:
        raise mismatch(sort.value, data)
    return data


def respelled(cell: Cell, old: str, data: Any) -> str:
    """The token for `data` in the style of `old`, which is `old` itself if it means that already."""
    sort = token_type(old)
    data, before = checked(sort, data), value_of(old)
    if data == before or (isinstance(before, float) and abs(data) < 1e308 and float(data) == before):
        return old
    if sort is TokenType.Bool:
        return str(data).lower() if old.islower() else str(data).upper() if old.isupper() else str(data)
    if sort is TokenType.Number:
        return _number(data, old)
    if sort is TokenType.Text:
        if MACRO.match(data) and _is_one_token(data):
            return str(data)
        macro = _SOURCE.fullmatch(old)
        return f"{macro[1]}{quote_text(data)}{macro[2]}" if macro else f"INVTEXT({quote_text(data)})"
    return data if not IS_QUOTED.fullmatch(old) and can_be_bare(cell, data, old) else quoted(data, old)


def edited(cell: Cell, old: str, data: Any) -> str:
    """As `respelled`. But a whole line takes any text, and only what is plainly a float is padded with zeros."""
    if not has_own_line(cell) or not isinstance(data, str | int | float):
        return respelled(cell, old, data)
    sort = cell_type(cell)
    if isinstance(data, str | bool):
        text = str(data)
    elif sort is TokenType.Number and data == value_of(old):
        return old
    else:
        text = _number(data, "0.0" if isinstance(data, float) and "." in old else "0")
    given = token_type(text)
    if given is sort and (sort is TokenType.Bool or _FLOAT.fullmatch(old)):
        return respelled(cell, old, text)
    if token_type(old) in (TokenType.String, TokenType.Text):
        return respelled(cell, old, text)
    return text if given in (TokenType.Bool, TokenType.Number) or can_be_bare(cell, text, old) else quoted(text)


def fresh_token(cell: Cell, data: object) -> str:
    """As the engine would spell a value here."""
    if isinstance(data, bool) or data is None:
        return str(data)
    if isinstance(data, int | float):
        return _number(data, "0" if isinstance(data, int) else "0.000000")
    if not isinstance(data, str):
        raise EncodeError(f"property text cannot hold {describe(data)}")
    is_bare = has_own_line(cell) or MACRO.match(data) or data == "None"
    return data if is_bare and can_be_bare(cell, data, "") else quoted(data)


def quoted(text: str, like: str = "") -> str:
    """The engine escapes an apostrophe in a string, but not those of a reference."""
    is_reference = REFERENCE.fullmatch(text) and "\\'" not in like
    return quote_text(text).replace("\\'", "'") if is_reference else quote_text(text)


def can_be_bare(cell: Cell, text: str, old: str) -> bool:
    """Whether text with no quotes would read back as itself, here and in the engine."""
    if text != printable(text) or text.startswith(('"', "{")) or text.endswith("\\\\") or text != text.strip():
        return False
    if (MACRO.match(text) or REFERENCE.fullmatch(text)) and _is_one_token(text):
        return True
    if has_own_line(cell):
        try:
            # Some engines take `//` outside quotes for a comment, and one that follows would become part of the text.
            is_safe = ("//" in old or "//" not in text) and not cell.suffix.strip()
            return is_safe and parse_whole(text)[1] == text
        except Malformed:
            return False
    words = _WORDS.fullmatch(text)
    return bool(words and (not words[1] or " " in old))


def parsed(cell: Cell, text: str) -> str | Group:
    """Property text that a user has given for a cell."""
    try:
        if text != printable(text) or text.rstrip().endswith("\\\\"):
            raise EncodeError("property text must be one line, with escapes for control characters")
        if not isinstance(cell, Line):
            return parse_value(text)
        _, value, after = parse_whole(text)
    except Malformed as fault:
        raise EncodeError(f"at character {fault.pos + 1} of the value: {fault.cause}") from None
    return text.strip() if after.strip() else value


def blanked(cell: Cell) -> str | Group:
    """A value's style alone: zero, false or nothing in place of each token that could be spelled again from that."""
    value = cell.value
    if isinstance(value, Group):
        cells = [Cell(one.prefix, blanked(one), one.suffix, one.name, one.index) for one in value.cells]
        return Group(cells, value.closing)
    match cell_type(cell):
        case TokenType.Empty:
            return value
        case TokenType.Bool:
            blank = respelled(cell, value, False)
        case TokenType.Number:
            blank = _number(0, value)
        case TokenType.Text:
            blank = 'INVTEXT("")'
        case TokenType.String:
            blank = '""' if IS_QUOTED.fullmatch(value) else "_ _" if " " in value else "_"
    return blank if respelled(cell, blank, value_in(cell)) == value else value


def style_among(cells: list[Cell], near: Cell) -> str | Group:
    """What a new element is spelled like."""
    return "" if is_mixed(cells) or (isinstance(near, Line) and near.fault) else blanked(near)


def is_mixed(cells: list[Cell]) -> bool:
    """Whether elements differ in sort anywhere, as the halves of a map's pair do, so that none is a model."""
    sorts: dict[tuple[object, ...], object] = {}
    pending: list[tuple[tuple[object, ...], Cell]] = [((), cell) for cell in cells]
    for path, cell in pending:
        value = cell.value
        sort = token_type(value) if isinstance(value, str) else value.is_struct if value.cells else TokenType.Empty
        if sort is not TokenType.Empty and sorts.setdefault(path, sort) != sort:
            return True
        if isinstance(value, Group):
            pending += [((*path, inner.name), inner) for inner in value.cells]
    return False


def _is_one_token(text: str) -> bool:
    try:
        return text == printable(text) and parse_value(text) == text
    except Malformed:
        return False


def _number(number: float, like: str) -> str:
    """With the decimals of `like`, or more if it needs them. The engine reads no exponent, so there is none."""
    if not abs(number) <= 1.7976931348623157e308:
        raise EncodeError(f"needs a finite number, got {describe(number)}")
    digits = like.rstrip("fF")
    _, point, fraction = digits.lower().partition("e")[0].partition(".")
    exact = decimal.Decimal(int(number) if number == int(number) else repr(number))
    whole, _, needed = f"{exact:f}".partition(".")
    decimals = needed.ljust(len(fraction), "0")
    is_real = point or decimals or len(whole.lstrip("-")) > 20
    return whole + (f".{decimals}" if is_real else "") + like[len(digits) :]
