"""CSV as spreadsheets read and save it."""

import csv
import io
import re
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from archives.errors import DecodeError, quote

# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_LEFT_AS_TEXT = re.compile(
    r"""'*(?:[\t\r]|\s*[-=+@]
        |\s*[$€£(]?[0-9.][0-9.,:/ \-]*(?:e[-+]?[0-9]+|[%)]|[ap]m)?\s*\Z
        |\s*(?:true|false)\s*\Z
        |(?:[0-9]{1,2}[-/ ]?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}
            (?:(?<=[0-9][-/ ]...)|[-/ ]?[0-9]{1,4})\Z)""",
    re.IGNORECASE | re.VERBOSE,
)
_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 20
_LONGEST_CELL = 1 << 30


def guarded(text: str) -> str:
    """With an apostrophe in front, if the text would not stay text without."""
    return f"'{text}" if _NOT_LEFT_AS_TEXT.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _NOT_LEFT_AS_TEXT.match(text[1:]) else text


class Sheet(NamedTuple):
    # The header and the rows below it that are not empty, each with the line that it ends on.
    rows: list[tuple[int, list[str]]]
    delimiter: str
    # The lines above the header that are not empty.
    titles: list[int]


def read_sheet(text: str, is_header: Callable[[list[str]], bool]) -> Sheet:
    lines = io.StringIO(text, newline="").readlines()
    filled = list(
        islice((at for at, line in enumerate(lines) if line.strip(_DELIMITERS + ' "\r\n')), _MOST_TITLE_LINES)
    )
    delimiters = _DELIMITERS
    if filled and (stated := re.fullmatch(r'(?i)("?)sep=(.?)\1[,;\t]*', lines[filled[0]].rstrip("\r\n"))):
        delimiters, line = stated[2], filled.pop(0) + 1
        if delimiters in ("", '"'):
            cause = f"line {line}: sep= must name a separator, got {quote(delimiters)}"
            raise DecodeError(cause, hint="write sep=; or sep=, or leave the line out")
    if not filled:
        return Sheet([], delimiters[0], [])
    start, delimiter, header = _find_header([(at, lines[at]) for at in filled], delimiters, is_header)
    # A space after each separator of the header is the file's style, and no part of any cell.
    is_spaced = delimiter != " " and all(cell.startswith(" ") for cell in header[1:] if cell.strip())
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        rows = [(start + reader.line_num, row) for row in reader if any(map(str.strip, row))]
    except csv.Error as error:
        raise DecodeError(f"line {start + reader.line_num}: not valid CSV: {error}", hint="check the quotes") from None
    finally:
        csv.field_size_limit(limit)
    return Sheet(rows, delimiter, [at + 1 for at in filled if at < start])


def _find_header(
    lines: list[tuple[int, str]], delimiters: str, is_header: Callable[[list[str]], bool]
) -> tuple[int, str, list[str]]:
    """Failing any other, the first line. A title has two cells at most, so that no row is skipped as one."""
    found = []
    for at, line in lines:
        delimiter = max(delimiters, key=line.count)
        found.append((at, delimiter, line.split(delimiter)))
        names = [cell.strip().strip('"') for cell in found[-1][2]]
        if is_header(names):
            widths = [
                sum(bool(cell.strip(' "\r\n')) for cell in text.split(delimiter)) for _, text in lines[: len(found)]
            ]
            return found[-1] if max(widths[:-1], default=0) < min(widths[-1], 3) else found[0]
    return found[0]


def quoted(text: str, *, always: bool = True) -> str:
    return '"' + text.replace('"', '""') + '"' if always or re.search(r'[",;\t\r\n]', text) else text
