"""A DataTable's rows to and from the engine's CSV and JSON forms."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

from archives.errors import DecodeError, EncodeError, Error, SchemaError, describe, member_step, quote, steps_of, within
from archives.io.encoding import decode_text
from archives.io.files import Source, naming, read_source
from archives.io.json_text import dump_json, load_json
from structops.core.bag import Bag, replace_contents, shape_of, stored_values, tagged_values
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.port_flags import STRICT
from structops.core.tagged_struct import TaggedStruct, shown_names
from structops.core.tags.tag import Tag
from structops.kinds.enums import EnumKind
from structops.kinds.keyed_base import kind_of_keyed, replace_entries
from structops.kinds.maps import Map
from structops.kinds.numbers import BoolKind, NumberKind, RealKind
from structops.packages.datatable import cells
from structops.packages.datatable.csv_dialect import guarded, quoted, read_rows, unguarded
from structops.packages.export import Export
from structops.packages.package import PackageFile
from structops.packages.state import state_of

_ROW_NAME = "---"
# A spreadsheet keeps only so many.
_MOST_DIGITS = 15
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
    is_long = type(value) is int and len(text.lstrip("-")) > _MOST_DIGITS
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


def import_table(table: Export | PackageFile, source: Source, *, encoding: str | None = None) -> dict[str, list[str]]:
    """Make a DataTable's rows those of a CSV or JSON file, or else change nothing.

    A column that the file lacks keeps its values, and so does a cell that still says the same. Returns the names of
    the rows that were "added", "changed" and "removed".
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
        given = _from_json(text, kind) if text.lstrip().startswith(("[", "{")) else _from_csv(text, kind)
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
                    if state_of(table).package.linker.is_tagged:
                        _refuse_numbered_entries(Node(kind, row))
                result[key.lower()] = key, row
            except Error as error:
                failure = DecodeError(f"{place}: {error.cause}", hint=error.hint)
                raise failure.within(f"[{quote(key)}]{steps_of(error)}") from None
    replace_entries(rows, dict(result.values()))
    return done | {"removed": [key for folded, (key, _) in before.items() if folded not in result]}


def _refuse_numbered_entries(row: Node) -> None:
    """Only mappings say which entry has which number."""
    for node in row.walk():
        is_entry = isinstance(node.kind, EnumKind) and isinstance(node.value, str)
        if is_entry and re.fullmatch(r"-?[0-9.]+", entry := node.value.rpartition("::")[2]):
            raise node.kind.needs("the name of an entry", entry).within(node.steps)


def _from_json(text: str, kind: TaggedStruct) -> Iterator[tuple[str, str, _Fill]]:
    def fill(members: dict[str, object], row: Bag, is_new: bool) -> None:
        filled = cells.from_engine_json(kind, members, row)
        replace_contents(row, shape_of(filled), stored_values(filled))

    rows = load_json(text)
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise DecodeError("a table's JSON is an array of objects", hint="`from-json` reads what `to-json` wrote")
    for number, row in enumerate(rows, 1):
        key = next((key for wanted in (_ROW_NAME, "name") for key in row if key.lower() == wanted), None)
        yield f"row {number}", "" if key is None else str(row.pop(key)), partial(fill, row)


def _from_csv(text: str, kind: TaggedStruct) -> Iterator[tuple[str, str, _Fill]]:
    rows, delimiter = read_rows(text)
    if not rows:
        raise DecodeError("the file has no header", hint="a table with no rows still has its first line")
    line, header = rows[0]
    names = [unguarded(cell.strip()) for cell in header]
    _check_first_column(line, names, kind)
    columns = _header(line, names[1:], kind)

    def fill(texts: list[str], row: Bag, is_new: bool) -> None:
        if len(texts) < len(columns) and any(columns[len(texts) :]):
            raise EncodeError(f"the row has {len(texts) + 1} cells, and the header {len(columns) + 1}")
        for column, cell in zip([*columns, *[None] * len(texts)], texts, strict=False):
            if column is None and cell.strip():
                raise EncodeError(f"{describe(cell)} stands in a column with no header", hint="check the quotes")
            if column:
                with within(member_step(column[0])):
                    _fill_cell(kind, row, column, unguarded(cell), is_new, delimiter)

    for line, (name, *texts) in rows[1:]:
        yield f"line {line}", unguarded(name.strip()), partial(fill, texts)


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


def _fill_cell(kind: TaggedStruct, row: Bag, column: tuple[str, int], text: str, is_new: bool, delimiter: str) -> None:
    def parse(part: Kind[Any], old: Any) -> Any:
        # Where a comma is the decimal mark, a spreadsheet separates with something else.
        has_comma = (
            delimiter != "," and isinstance(part, RealKind) and re.fullmatch(r"\s*-?\d+,\d+(E[-+]?\d+)?\s*", text)
        )
        value = cells.from_text(part, text.replace(",", ".") if has_comma else text, old)
        is_rounded = isinstance(value, float) and isinstance(old, float) and float(f"{old:.{_MOST_DIGITS}g}") == value
        return old if is_rounded else value

    is_there = any((tag.name, tag.slot) == column for tag in shape_of(row).tags)
    may_be_empty = kind.layout.known[column[0]].type.name in ("StrProperty", "ArrayProperty")
    # An empty cell for a value that the row leaves out goes on leaving it at its default.
    if text or is_there or (is_new and may_be_empty):
        kind.import_member(row, *column, parse)
