"""The `select` verb: a row for each match of a query, as a table, CSV or JSON."""

import functools
import sys
import unicodedata
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import click

from archives.errors import printable, quote
from archives.io.json_text import dump_json
from structops.cli.common import (
    STREAM,
    Selection,
    as_usage_error,
    backup_option,
    json_option,
    note,
    query_of,
    refuse_same_file,
    say,
    selection_options,
    warn_of_doubts,
    write_output,
)
from structops.cli.folders.running import Run, jobs_option, opened_unless_foreign, say_error
from structops.core.node import AmbiguousName
from structops.core.paths import PathError
from structops.core.queries import Column, Query, parse_column
from structops.documents.base import OpenOptions, counted
from structops.documents.opening import JSON, TABLE
from structops.kinds.keyed_base import Keyed
from structops.tools.display import cell_text, csv_lines
from structops.tools.folders import Listed, Listing
from structops.tools.query.matching import Matcher
from structops.tools.query.table import Row, column_names, row_of
from structops.tools.walk import is_sequence

_WIDEST = 60


class _Found(NamedTuple):
    # Each with the path of its match.
    rows: list[tuple[str, Row]]
    tried: dict[str, str | None]
    # Why there is no row.
    reason: str = ""
    # Whether the file lacks even the steps before the first wildcard.
    is_lacking: bool = False


@click.command()
@click.argument("file", metavar="FILE|FOLDER")
@click.argument("path")
@click.argument("columns", nargs=-1, metavar="[COLUMN]...")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
@click.option("--with-path", is_flag=True, help="Add a column with the path of each match.")
@click.option("-o", "--output", metavar="OUT", help="Write CSV here, or JSON if the name ends in .json.")
@backup_option
@jobs_option
@selection_options
def select(
    file: str,
    path: str,
    columns: tuple[str, ...],
    as_csv: bool,
    as_json: bool,
    with_path: bool,
    output: str | None,
    backup: bool,
    jobs: int | None,
    selection: Selection,
    options: OpenOptions,
) -> None:
    """Print a row for each match of PATH, such as 'Player.Items[*]', in a file, a folder or a container.

    A COLUMN is a path from the match, `key` for its key in a map, or length(PATH). With none, every value in the match
    is a column. A cell is empty where the match has no such property.
    """
    if as_csv and as_json:
        raise click.UsageError("give --csv or --json, not both")
    with as_usage_error():
        wanted = list(map(parse_column, dict.fromkeys(columns)))
    refuse_same_file(file, output or STREAM)
    job = functools.partial(_found, query_of(path), wanted, selection)
    run = Run(Listing([file]), options, jobs)
    results = [(one.name, found) for one, found in run.results(job)]
    names = [column.text for column in wanted] or column_names(row for _, found in results for _, row in found.rows)
    # A property may be called `file` too.
    added = {f"${name}" if name in names else name: at for at, name in enumerate(("file", "path"))}
    added = {name: at for name, at in added.items() if (run.is_many, with_path)[at]}
    rows = [
        [*((name, place)[at] for at in added.values()), *map(row.get, names)]
        for name, found in results
        for place, row in found.rows
    ]
    has_path = not all(found.is_lacking for _, found in results)
    if has_path:
        _print([*added, *names], rows, as_csv, as_json, output, backup)
    _explain([found for _, found in results], path, run)
    if not (run.finish() and has_path):
        raise click.exceptions.Exit(1)


def _found(query: Query, columns: list[Column], selection: Selection, file: Listed, options: OpenOptions) -> _Found:
    with opened_unless_foreign(file, options) as document:
        matcher = Matcher(document)
        try:
            if file.below and document.selection(*selection) is None:
                raise PathError("--export and --row are for packages")
            places = list(matcher.matches(query, matcher.at(selection.steps(document))))
        except PathError as error:
            if not file.below or isinstance(error, AmbiguousName) or matcher.has_met_opaque:
                raise
            error.file = file.name
            return _Found([], {}, str(error), is_lacking=True)
        rows = [(place.node.path, row_of(matcher, place, columns)) for place in places]
        warn_of_doubts(document)
        tried = matcher.tried()
        notes = [one for one in matcher.notes() if one not in tried.values()] if rows or file.below else []
        if rows and (count := matcher.lacking(query)):
            notes.append(f"{query.text} leaves out {counted(count, 'element')} without that path")
        if query.path and (is_sequence(places[0].node) or isinstance(places[0].value, Keyed)):
            notes.append(f"{query.text}[*] gives a row for each element")
        for message in notes:
            warnings.warn(message, stacklevel=1)
        return _Found(rows, tried, "" if rows else str(matcher.nothing(query)))


def _explain(results: list[_Found], path: str, run: Run) -> None:
    """Among many files, it is no news that one lacks a path."""
    empty = [found for found in results if not found.rows]
    if results and len(empty) == len(results):
        best = min(empty, key=lambda found: found.is_lacking)
        if best.is_lacking:
            say_error(f"no file has {quote(path)}; for example, {best.reason}")
        else:
            note(best.reason)
        return
    known = {text for found in results for text, why in found.tried.items() if not why}
    for why in {text: why for found in results for text, why in found.tried.items() if text not in known}.values():
        note(str(why))
    if empty:
        note(f"{len(empty):,} of {counted(run.read, 'file')} had no match")


def _print(
    names: list[str], rows: list[list[object]], as_csv: bool, as_json: bool, output: str | None, backup: bool
) -> None:
    if as_json or (not as_csv and (output or "").lower().endswith(".json")):
        objects = ",\n".join("  " + dump_json(dict(zip(names, row, strict=True))) for row in rows)
        write_output(output or STREAM, (f"[\n{objects}\n]\n" if rows else "[]\n").encode(), JSON, backup=backup)
    elif as_csv or output:
        lines = list(csv_lines([names, *rows])) if names else []
        is_shown = (output or STREAM) == STREAM
        text = "".join(f"{printable(line) if is_shown and sys.stdout.isatty() else line}\n" for line in lines)
        # Without the mark, a spreadsheet takes the file for a legacy encoding.
        data = text.encode("utf-8" if is_shown or text.isascii() else "utf-8-sig", "backslashreplace")
        write_output(output or STREAM, data, TABLE, backup=backup)
    elif rows:
        for line in _table_lines(names, rows):
            say(line)


def _table_lines(names: list[str], rows: list[list[object]]) -> Iterator[str]:
    """Numbers stand to the right. Only a struct or a container is cut short."""
    columns, is_cut = [], False
    for name, cells in zip(names, zip(*rows, strict=True), strict=True):
        texts = [printable(name)]
        for cell in cells:
            text = printable(cell_text(cell))
            if isinstance(cell, list | dict) and len(text) > _WIDEST:
                text, is_cut = text[: _WIDEST - 3] + "...", True
            texts.append(text)
        widths = list(map(_width, texts))
        # One long text does not widen every row.
        most = max((width for width in widths if width <= 2 * _WIDEST), default=0)
        is_right = all(cell is None or type(cell) in (int, float) for cell in cells)
        pads = (" " * (most - width) for width in widths)
        columns.append([pad + text if is_right else text + pad for text, pad in zip(texts, pads, strict=True)])
    yield from ("  ".join(line).rstrip() for line in zip(*columns, strict=True))
    if is_cut:
        note("long cells are cut short; --csv and --json give them whole")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(one) else 1 + (unicodedata.east_asian_width(one) in "WF") for one in text)
