"""A DataTable's rows to and from the engine's CSV and JSON forms."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

from archives.errors import (
    DecodeError,
    EncodeError,
    Error,
    SchemaError,
    describe,
    member_step,
    printable,
    quote,
    steps_of,
    within,
)
from archives.io.encoding import decode_text
from archives.io.files import Source, naming, read_source
from archives.io.json_text import dump_json, load_json
from structops.core.bag import Bag, replace_contents, shape_of, stored_values, tagged_values
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.port_flags import STRICT
from structops.core.tagged_struct import TaggedStruct, shown_names
from structops.core.tags.tag import Tag
from structops.kinds.keyed_base import kind_of_keyed, replace_entries
from structops.kinds.maps import Map
from structops.kinds.numbers import BoolKind, NumberKind
from structops.packages.datatable import cells
from structops.packages.datatable.csv_dialect import guarded, quoted, read_sheet, unguarded
from structops.packages.datatable.entries import EntryCheck
from structops.packages.datatable.numerals import MOST_DIGITS, decimal_marks, taken_as_thousands
from structops.packages.export import Export
from structops.packages.package import MappingsSource, PackageFile, as_mappings
from structops.packages.state import state_of

_ROW_NAME = "---"
_STARTS_AS_JSON = re.compile(r"\s*(?:\{|\[\s*(?![\w\s]))")
_TOTALS = ("total", "totals", "grand total", "sum")
_MOST_NOTES = 10
_Fill = Callable[[Bag, bool], None]


def export_table(
    table: Export | PackageFile, form: Literal["csv", "json"] = "csv", *, for_spreadsheet: bool = True
) -> str:
    """A DataTable, or the package of one, as the engine exports it.

    With `for_spreadsheet`, text that would be taken for a formula, a number or a date gets an apostrophe in front.
    """
    if form not in ("csv", "json"):
        raise SchemaError(f'a table\'s form is "csv" or "json", got {describe(form)}')
    table = _export_of(table)
    rows, kind = table.rows, _row_kind(table)
    columns = _columns(rows)
    names = shown_names(kind.layout, columns)
    if form == "json":
        key = _ROW_NAME if "name" in map(str.lower, names.values()) else "Name"
        members: list[Any] = [cells.to_engine_json(kind, row) for row in rows.values()]
        return _as_the_engine_indents([{key: name, **row} for name, row in zip(rows, members, strict=True)], "")
    guard = guarded if for_spreadsheet else str
    static = {tag.name for tag in columns if tag.slot}
    header = [names[tag.name] + (f"[{tag.slot}]" if tag.name in static else "") for tag in columns]
    lines = [",".join([_ROW_NAME, *(quoted(guard(name), always=False) for name in header)])]
    for name, row in rows.items():
        texts = {(tag.name, tag.slot): _cell(tag.kind, value, guard) for tag, value in tagged_values(row)}
        values = (quoted(texts.get((tag.name, tag.slot), "")) for tag in columns)
        lines.append(",".join([quoted(guard(name), always=False), *values]))
    return "\n".join(lines) + "\n"


def _cell(kind: Kind[Any], value: Any, guard: Callable[[str], str]) -> str:
    text = cells.to_text(kind, value)
    is_long = type(value) is int and len(text.lstrip("-")) > MOST_DIGITS
    return text if isinstance(kind, NumberKind | BoolKind) and not is_long else guard(text)


def _export_of(table: object) -> Export:
    if not isinstance(table, Export | PackageFile):
        raise SchemaError(f"a table is a package or an export of one, got {describe(table)}", hint="see read_package")
    return table.export() if isinstance(table, PackageFile) else table


def _row_kind(table: Export) -> TaggedStruct:
    kind = kind_of_keyed(table.rows).value
    if not isinstance(kind, TaggedStruct):
        raise EncodeError(f"the rows are of {kind.type}, which has no properties to be columns")
    return kind


def _columns(rows: Map) -> list[Tag]:
    """Every property that any row has, each after the one that it follows there."""
    order: list[tuple[str, int]] = []
    tags: dict[tuple[str, int], Tag] = {}
    for shape in dict.fromkeys(shape_of(row) for row in rows.values()):
        following = 0
        for tag in shape.tags:
            if tags.setdefault(key := (tag.name, tag.slot), tag) is tag and key not in order:
                order.insert(following, key)
            following = order.index(key) + 1
    return [tags[key] for key in order]


def _as_the_engine_indents(data: object, indent: str) -> str:
    inner = indent + "\t"
    if isinstance(data, dict):
        gap = {key: f"\n{inner}" if isinstance(item, dict) else " " for key, item in data.items()}
        members = (f"{inner}{dump_json(key)}:{gap[key]}{_as_the_engine_indents(data[key], inner)}" for key in data)
        return "\n".join(["{", *filter(None, [",\n".join(members)]), indent + "}"])
    if isinstance(data, list) and data:
        return "[\n" + ",\n".join(inner + _as_the_engine_indents(item, inner) for item in data) + f"\n{indent}]"
    return dump_json(data)


def import_table(
    table: Export | PackageFile, source: Source, *, encoding: str | None = None, usmap: MappingsSource | None = None
) -> dict[str, list[str]]:
    """Make a DataTable's rows those of a CSV or JSON file, or else change nothing.

    A column that the file lacks keeps its values, and so does a cell that still says the same. Returns the names of
    the rows that were "added", "changed" and "removed". Whatever was skipped or could not be checked is a warning.
    `usmap` lists the entries of enums for a package with tagged properties, which keeps no mappings of its own.
    """
    table = _export_of(table)
    done: dict[str, list[str]] = {"added": [], "changed": []}
    data, name = read_source(source)
    rows, kind = table.rows, _row_kind(table)
    with naming(name):
        if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            raise DecodeError("this is a spreadsheet's own file, not text", offset=0, hint="save the sheet as CSV")
        decoded = decode_text(data, encoding)
        decoded.warn(name)
        text = decoded.text
        notes: dict[str, str] = {}  # What there is to say, and the first place that it is true of.
        is_json = (name or "").lower().endswith(".json") or _STARTS_AS_JSON.match(text)
        given = _from_json(text, kind) if is_json else _from_csv(text, kind, notes)
        package = state_of(table).package
        entries = EntryCheck(
            package, package.mappings or as_mappings(usmap), (Node(kind, row) for row in rows.values())
        )
        before, result = {key.lower(): (key, row) for key, row in rows.items()}, dict[str, tuple[str, Bag]]()
        for place, key, fill in given:
            try:
                if not key or key.lower() in result:
                    raise EncodeError("an earlier row has this name too" if key else "the row has no name")
                old = before.get(key.lower())
                row = old[1].copy() if old else kind.zero()
                fill(row, old is None)
                if old is None or old[0] != key or not kind.identical(old[1], row, STRICT):
                    done["changed" if old else "added"].append(key)
                    if old is None and key.lower() in _TOTALS:
                        notes[f"{quote(key)} was added as a row; if it sums up the others, delete it"] = place
                    for steps, doubt in entries.check(Node(kind, row)):
                        notes.setdefault(doubt, f"[{quote(key)}]{steps}: {place}")
                result[key.lower()] = key, row
            except Error as error:
                failure = DecodeError(f"{place}: {error.cause}", hint=error.hint)
                raise failure.within(f"[{quote(key)}]{steps_of(error)}" if key else "") from None
    _warn(name, [f"{place}: {doubt}" for doubt, place in notes.items()])
    replace_entries(rows, dict(result.values()))
    return done | {"removed": [key for folded, (key, _) in before.items() if folded not in result]}


def _warn(file: str | None, notes: list[str]) -> None:
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"and {len(notes) - _MOST_NOTES:,} more notes like these"]
    for note in notes:
        warnings.warn(printable(f"{file}: {note}" if file else note), stacklevel=3)


def _from_json(text: str, kind: TaggedStruct) -> Iterator[tuple[str, str, _Fill]]:
    def fill(members: dict[str, object], row: Bag, is_new: bool) -> None:
        named = {spelled(key): item for key, item in members.items()}
        if len(named) < len(members):
            raise EncodeError("two of the row's keys name the same property")
        filled = cells.from_engine_json(kind, named, row)
        replace_contents(row, shape_of(filled), stored_values(filled))

    rows, spelled = load_json(text), _speller(kind)
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise DecodeError("a table's JSON is an array of objects", hint="`from-json` reads what `to-json` wrote")
    for number, row in enumerate(rows, 1):
        key = next((key for wanted in (_ROW_NAME, "name") for key in row if key.strip().lower() == wanted), None)
        name = None if key is None else row.pop(key)
        if name is not None and type(name) not in (str, int):
            raise DecodeError(f"row {number}: a row's name is text, got {describe(name)}", hint="put it in quotes")
        yield f"row {number}", "" if name is None or not str(name).strip() else str(name), partial(fill, row)


def _speller(kind: TaggedStruct) -> Callable[[str], str]:
    """From a name such as `max health` or `MAX_HEALTH` to the one property that it can mean; any other stays."""

    def folded(name: str) -> str:
        return re.sub(r"[\s_-]", "", name).lower()

    kind.layout.catalog.meet_every_tag()
    fits: dict[str, list[str]] = {}
    for shown in shown_names(kind.layout, ()).values():
        fits.setdefault(folded(shown), []).append(shown)
    only = {key: names[0] for key, names in fits.items() if len(names) == 1}
    return lambda name: only.get(folded(name)) or name


def _from_csv(text: str, kind: TaggedStruct, notes: dict[str, str]) -> Iterator[tuple[str, str, _Fill]]:
    spelled = _speller(kind)
    known = {*shown_names(kind.layout, ()).values(), *kind.layout.known}

    def is_header(names: list[str]) -> bool:
        return _ROW_NAME in names or any(spelled(cells.split_slot(name)[0]) in known for name in names[1:])

    rows, delimiter, titles = read_sheet(text, is_header)
    if not rows:
        raise DecodeError("the file has no header", hint="a table with no rows still has its first line")
    # A sheet need not start in its first column. A header may leave the names' own column without a title.
    margin = min(next(at for at, cell in enumerate(row) if cell.strip()) for _, row in rows) if rows[1:] else 0
    (line, header), *body = ((line, [unguarded(cell) for cell in row[margin:]]) for line, row in rows)
    names = [spelled(cell.strip()) for cell in header]
    if _ROW_NAME in names[1:]:
        at = names.index(_ROW_NAME)
        for row in (names, *(row for _, row in body)):
            row.insert(0, row.pop(at) if at < len(row) else "")
    _check_first_column(line, names, kind)
    columns = _header(line, names[1:], kind)
    if titles:
        notes["skipped, as a title above the header"] = f"line{'s' * (len(titles) > 1)} {', '.join(map(str, titles))}"
    marks = {
        column: decimal_marks(row[at] for _, row in body if at < len(row))
        for at, column in enumerate(columns, 1)
        if column and isinstance(kind.layout.known[column[0]].kind, NumberKind)
    }
    anywhere = set().union(*marks.values())

    def parse(line: int, column: tuple[str, int], cell: str, part: Kind[Any], old: Any) -> Any:
        # Where a comma is the decimal mark, a spreadsheet separates with something else.
        value = cells.from_text(part, cell, old, marks.get(column) or anywhere, delimiter == ",")
        if value is not old and value == cell != cell.strip():
            notes.setdefault(f"text in the column {quote(column[0])} keeps the spaces around it", f"line {line}")
        if value is not old and isinstance(value, int | float) and taken_as_thousands(cell, value):
            mark = "point" if "." in cell else "comma"
            notes.setdefault(
                f"a {mark} in the column {quote(column[0])} was read as separating thousands", f"line {line}"
            )
        return value

    def fill(line: int, texts: list[str], row: Bag, is_new: bool) -> None:
        if len(texts) < len(columns) and any(columns[len(texts) :]):
            raise EncodeError(f"the row has {len(texts) + 1} cells, and the header {len(columns) + 1}")
        stored = {(tag.name, tag.slot) for tag in shape_of(row).tags}
        for column, cell in zip([*columns, *[None] * len(texts)], texts, strict=False):
            if column is None:
                if cell.strip():
                    raise EncodeError(f"{describe(cell)} stands in a column with no header", hint="check the quotes")
                continue
            may_be_empty = kind.layout.known[column[0]].type.name in ("StrProperty", "ArrayProperty")
            # An empty cell for a value that the row leaves out goes on leaving it at its default.
            if cell or column in stored or (is_new and may_be_empty):
                with within(member_step(column[0])):
                    kind.import_member(row, *column, partial(parse, line, column, cell))

    for line, (name, *texts) in body:
        yield f"line {line}", name.strip(), partial(fill, line, texts)


def _check_first_column(line: int, names: list[str], kind: TaggedStruct) -> None:
    """Without the rows' names, every row would be replaced by one that is named after a value."""
    try:
        kind.known_name(cells.split_slot(names[0])[0])
    except EncodeError:
        return
    if names[0].lower() not in map(str.lower, names[1:]):
        cause = f"line {line}: the first column must hold the rows' names, and {quote(names[0])} is a property"
        raise DecodeError(cause, hint=f"put the names first, under the header {_ROW_NAME}")


def _header(line: int, names: list[str], kind: TaggedStruct) -> list[tuple[str, int] | None]:
    columns: list[tuple[str, int] | None] = []
    for shown in names:
        name, slot = cells.split_slot(shown)
        try:
            column = (kind.known_name(name), slot) if name else None
            if column and column in columns:
                raise EncodeError("an earlier column has that name too")
        except Error as error:
            raise DecodeError(f"line {line}: the column {quote(shown)}: {error.cause}", hint=error.hint) from None
        columns.append(column)
    if not any(columns) and kind.layout.known:
        raise DecodeError(
            f"line {line}: the header names no column", hint="cells are separated by commas, semicolons or tabs"
        )
    return columns
