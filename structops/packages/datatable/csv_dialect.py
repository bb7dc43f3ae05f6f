"""CSV as spreadsheets read and save it."""

import csv
import io
import re

from archives.errors import DecodeError

# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_LEFT_AS_TEXT = re.compile(
    r"""'*(?:[\t\r]|\s*[-=+@]
        |\s*[$€£(]?[0-9.][0-9.,:/ \-]*(?:e[-+]?[0-9]+|[%)]|[ap]m)?\s*\Z
        |\s*(?:true|false)\s*\Z
        |(?:[0-9]{1,2}[-/ ]?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}
            (?:(?<=[0-9][-/ ]...)|[-/ ]?[0-9]{1,4})\Z)""",
    re.IGNORECASE | re.VERBOSE,
)
_DELIMITERS = ",;\t"
_LONGEST_CELL = 1 << 30


def guarded(text: str) -> str:
    """With an apostrophe in front, if the text would not stay text without."""
    return f"'{text}" if _NOT_LEFT_AS_TEXT.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _NOT_LEFT_AS_TEXT.match(text[1:]) else text


def read_rows(text: str) -> tuple[list[tuple[int, list[str]]], str]:
    """The rows that are not empty, each with the line that it ends on, and the delimiter."""
    first = next((line for line in text.splitlines() if line.strip(_DELIMITERS + ' "')), "")
    if stated := re.fullmatch(r'"?sep=(.)"?', first):
        text, delimiter = text.replace(first, "", 1), stated[1]
    else:
        delimiter = max(_DELIMITERS, key=first.count)
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
        return [(reader.line_num, row) for row in reader if any(map(str.strip, row))], delimiter
    except (csv.Error, ValueError) as error:
        raise DecodeError(f"line {reader.line_num}: not valid CSV: {error}", hint="check the quotes") from None
    finally:
        csv.field_size_limit(limit)


def quoted(text: str, *, always: bool = True) -> str:
    return '"' + text.replace('"', '""') + '"' if always or re.search(r'[",;\t\r\n]', text) else text
