"""Telling ini files and T3D text by their content, from each other and from all other text."""

import itertools
import re

from archives.errors import DecodeError
from structops.config.ini_file import IniFile
from structops.t3d.t3d_file import T3dFile
from structops.textfiles.text_form import ROW, decode_text

_ROWS_SAMPLED = 200
_SAMPLE = 4096
_CONTROLS = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_BEGIN = re.compile(r"Begin\s++(?:(?:Object|Actor|Map|Level|Brush|PolyList)\s*+\Z|\w++\s++\w++\s*+=)", re.IGNORECASE)
# Not the start of a JSON array, nor of a line of a log.
_HEADING = re.compile(r"""\[\s*+(?![\[\]{"']|[-0-9.,\s]++\]|true\b|false\b|null\b)[^\]]++\]?\s*+(?:[;#/].*)?""")
_KEY = re.compile(r"[-+.!@*^]?\s*+[\w/][^=]*+=")


def open_text(data: bytes, name: str | None, encoding: str | None = None) -> IniFile | T3dFile | None:
    """The file, if it is one of the two. Its name decides only for text that has too little in it to tell."""
    if (file := _told(data, name, encoding)) is not None:
        file._form.warn_if_foreign(name)
    return file


def _told(data: bytes, name: str | None, encoding: str | None) -> IniFile | T3dFile | None:
    if _CONTROLS.search(data[:_SAMPLE].replace(b"\0", b"").decode("latin-1")) and not _is_wide(data):
        return None
    try:
        text, form = decode_text(data, encoding)
    except DecodeError:
        if _is_wide(data) and (name or "").lower().endswith((".ini", ".t3d")):
            raise
        return None
    rows = (stripped for row in ROW.finditer(text) if (stripped := row[1].strip()))
    sample = list(itertools.islice((row for row in rows if not row.startswith((";", "#", "//"))), _ROWS_SAMPLED))
    if _CONTROLS.search(text, 0, _SAMPLE) or text.lstrip().startswith(("{", "<")):
        return None
    headings = sum(bool(_HEADING.fullmatch(row)) for row in sample)
    keys = sum(bool(_KEY.match(row)) for row in sample)
    if any(_BEGIN.match(row) for row in sample[:3]) and not headings:
        return T3dFile(text, form)
    starts_well = sample and _HEADING.fullmatch(sample[0]) and (keys or headings == len(sample) or "[/" in sample[0])
    if starts_well or (headings and 2 * (headings + keys) > len(sample)):
        return IniFile(text, form)
    is_named = (name or "").lower().endswith(".ini")
    return (
        IniFile(text, form) if (is_named and (keys or headings or not sample)) or (not sample and ";" in text) else None
    )


def _is_wide(data: bytes) -> bool:
    return data.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")) or data[:6].count(0) == 3
