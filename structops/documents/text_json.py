"""An ini file or T3D text as JSON, a line at a time. docs/reference/config.md gives the format.

A line with a value is an object of its key and that value, with a `$layout`: the line with its values blanked out. Any
other line is a string. So the values are stated once, and an edit to one is spelled in the style of the line.
"""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta

from archives.errors import DecodeError, EncodeError, describe, member_step, within
from archives.io.encoding import codec_name
from archives.io.json_text import Strict, convert, dump_json, load_document
from structops.config import ini_file, ini_syntax
from structops.config.ini_file import IniFile, heading_line
from structops.t3d import syntax
from structops.t3d.syntax import INDENT, Block
from structops.t3d.t3d_file import T3dFile, top_level
from structops.textfiles.containers import assign, plain
from structops.textfiles.scalars import RAW, blanked, is_raw, json_of, respelled
from structops.textfiles.syntax import Line
from structops.textfiles.text_file import form_of
from structops.textfiles.text_form import NEWLINES, TextForm

INI_FORMAT, T3D_FORMAT = "structops-ini", "structops-t3d"
VERSION = 1
_LAYOUT = "$layout"
# A line's text, and its end if that is not the usual one.
_Row = tuple[str, str]


class _Dialect(NamedTuple):
    parse_line: Callable[[str], Line]
    key_line: Callable[[str], Line]


_INI, _T3D = _Dialect(ini_syntax.parse_line, ini_file.key_line), _Dialect(syntax.parse_line, syntax.key_line)


class _Document(Strict):
    format: str
    version: int
    encoding: str = "utf-8"
    bom: bool = False
    newline: Literal["\n", "\r\n", "\r"] = "\n"
    final_newline: bool = True
    # The bytes, in hex, of each line that has the less usual of two codes for a character.
    line_bytes: dict[str, Annotated[str, Meta(pattern="^([0-9a-f]{2})*$")]] = {}  # noqa: RUF012
    lines: Any = ()


class _Section(Strict):
    name: str
    # The heading's line, if it is more than the name in brackets.
    heading: str | None = None
    lines: Any = ()


class _IniDocument(_Document):
    sections: tuple[_Section, ...] = ()


class _Block(Strict, rename={"begin": "$begin", "end": "$end"}):
    begin: str
    end: str
    lines: Any = ()


def text_to_json(file: IniFile | T3dFile) -> str:
    document = {"format": INI_FORMAT if isinstance(file, IniFile) else T3D_FORMAT, "version": VERSION}
    form = form_of(file)
    document |= {name: getattr(form, name) for name in ("encoding", "bom", "newline", "final_newline")}
    if form.odd_rows:
        document["line_bytes"] = {text: row.hex() for text, row in form.odd_rows.items()}
    if isinstance(file, T3dFile):
        document["lines"] = _body_to_json(top_level(file), "")
    else:
        first, *sections = ini_file.parts_of(file)
        document["lines"] = [_line_to_json(line, _INI, "") for line in first.lines]
        document["sections"] = list(map(_section_to_json, sections))
    return dump_json(document, indent=2) + "\n"


def ini_from_json(source: str | bytes) -> IniFile:
    data = load_document(source, "an ini file", INI_FORMAT, VERSION)
    document = convert(data, _IniDocument, own=("lines",))
    rows = list(_rows(document.lines, _INI, ""))
    for position, section in enumerate(document.sections):
        with within(f".sections[{position}]"):
            text, end = _split(section.heading or "")
            is_current = "[" in text and ini_syntax.parse_heading(text)[0] == section.name
            rows += [(text if is_current else str(heading_line(section.name)), end), *_rows(section.lines, _INI, "")]
    form = _form(document)
    return IniFile(form.join(rows), form)


def t3d_from_json(source: str | bytes) -> T3dFile:
    document = convert(load_document(source, "T3D text", T3D_FORMAT, VERSION), _Document, own=("lines",))
    form = _form(document)
    return T3dFile(form.join(_rows(document.lines, _T3D, "")), form)


def _form(document: _Document) -> TextForm:
    encoding = codec_name(document.encoding)
    rows = {text: bytes.fromhex(row) for text, row in document.line_bytes.items()}
    odd_rows = {text: row for text, row in rows.items() if row.decode(encoding, "surrogateescape") == text}
    return TextForm(encoding, document.bom, document.newline, document.final_newline, odd_rows)


def _as_it_is(line: Line) -> str:
    return f"{line}{line.end}"


def _section_to_json(part: ini_syntax.SectionPart) -> dict[str, object]:
    heading = _as_it_is(part.heading or Line())
    odd = {} if heading == f"[{part.name}]" else {"heading": heading}
    return {"name": part.name, **odd, "lines": [_line_to_json(line, _INI, "") for line in part.lines]}


def _body_to_json(body: list[Line | Block], indent: str) -> list[object]:
    return [
        {
            "$begin": _as_it_is(item.begin),
            "lines": _body_to_json(item.body, item.begin.indent + INDENT),
            "$end": _as_it_is(item.end),
        }
        if isinstance(item, Block)
        else _line_to_json(item, _T3D, indent)
        for item in body
    ]


def _key(line: Line) -> str:
    return line.prefix.partition("=")[0].strip() if not line.is_delimited else line.prefix.strip().rstrip("= \t")


def _line_to_json(line: Line, dialect: _Dialect, indent: str) -> object:
    key, text = _key(line), str(line)
    # An escape can give half a surrogate pair, which other tools would not keep.
    if line.name is None or line.fault or key.startswith("$") or RAW in text or "\\ud" in text.lower():
        return _as_it_is(line)
    try:
        dialect.key_line(indent + key)
    except EncodeError:
        return _as_it_is(line)
    value, layout = plain(line, json_of), f"{line.prefix}{blanked(line)}{line.suffix}{line.end}"
    # A tool may write 1.0 as 1, and may sort keys, so only the simplest values can do without a layout.
    is_simple = not isinstance(value, float | dict | list) and not str(value).startswith("(")
    if is_simple and _built(key, value, None, dialect, indent) == (text, line.end):
        return {key: value}
    return {key: value, _LAYOUT: layout}


def _rows(lines: object, dialect: _Dialect, indent: str) -> Iterator[_Row]:
    if not isinstance(lines, list | tuple):
        raise EncodeError(f"expected a list, got {describe(lines)}").within(".lines")
    for position, item in enumerate(lines):
        with within(f".lines[{position}]"):
            if isinstance(item, str):
                yield _split(item)
            elif dialect is _T3D and isinstance(item, dict) and "$begin" in item:
                block = convert(item, _Block, own=("lines",))
                inner = Line(block.begin).indent + INDENT
                yield from (_split(block.begin), *_rows(block.lines, dialect, inner), _split(block.end))
            elif isinstance(item, dict) and len(keys := item.keys() - {_LAYOUT}) == 1:
                [key] = keys
                with within(member_step(key)):
                    row = _built(key, item[key], item.get(_LAYOUT), dialect, indent)
                yield row
            else:
                raise EncodeError("a line is a string, or an object of one key and its value")


def _built(key: str, value: object, layout: object, dialect: _Dialect, indent: str) -> _Row:
    line, end = dialect.key_line(indent + key), ""
    if layout is not None:
        text, end = _split(layout) if isinstance(layout, str) else ("", "")
        model = dialect.parse_line(text)
        if model.name is None or model.fault:
            raise DecodeError(f"the {_LAYOUT} is not a line with a value", hint="it can be left out")
        if _key(model) != key:
            model.prefix = dialect.key_line(model.indent + key).prefix
        line = model
    if line.value and isinstance(line.value, str) and not is_raw(value):
        line.store(respelled(line, line.value, value))  # Unlike an edit, this keeps to the layout's sort and decimals.
    else:
        assign(line, value)
    return str(line), end


def _split(text: str) -> _Row:
    end = max((end for end in NEWLINES if text.endswith(end)), key=len, default="")
    return text.removesuffix(end), end
