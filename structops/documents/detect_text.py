"""Telling ini files and T3D text by their content, from each other and from all other text."""

import itertools
import re

from archives.errors import DecodeError
from archives.io.encoding import NotTextError
from structops.config.ini_file import IniFile
from structops.t3d.t3d_file import T3dFile
from structops.textfiles.text_form import ROW, TextForm, decode_file

_ROWS_SAMPLED = 200
_SAMPLE = 4096
_CONTROLS = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_BEGIN = re.compile(r"Begin\s++(?:(?:Object|Actor|Map|Level|Brush|PolyList)\s*+\Z|\w++\s++\w++\s*+=)", re.IGNORECASE)
# Not the start of a JSON array, nor of a line of a log.
_HEADING = re.compile(r"""\[\s*+(?![\[\]{"']|[-0-9.,\s]++\]|true\b|false\b|null\b)[^\]]++\]?\s*+(?:[;#/].*)?""")
_KEY = re.compile(r"[-+.!@*^]?\s*+[\w/][^=]*+=")


def open_text(data: bytes, name: str | None, encoding: str | None = None) -> IniFile | T3dFile | None:
    """The file, if it is one of the two. Its name decides only for text that has too little in it to tell."""
    try:
        decoded, form = decode_file(data, encoding)
    except DecodeError as error:
        if (name or "").lower().endswith((".ini", ".t3d")) and not isinstance(error, NotTextError):
            raise
        return None
    if (file := _by_content(decoded.text, form, name)) is not None:
        decoded.warn(name)
    return file


def _by_content(text: str, form: TextForm, name: str | None) -> IniFile | T3dFile | None:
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
