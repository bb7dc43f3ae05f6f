"""The verbs for DataTables: export-table and import-table."""

import sys
from typing import Literal

import click

from archives.errors import Error, printable
from archives.io.file_types import PACKAGE_SUFFIXES
from archives.io.files import naming
from structops.cli.common import (
    STREAM,
    Selection,
    backup_option,
    display_name,
    encoding_option,
    export_option,
    is_same_file,
    note,
    opened,
    opened_to_change,
    package_options,
    refuse_same_file,
    settled_options,
    write_document,
    write_output,
)
from structops.documents.base import Document, OpenOptions
from structops.documents.opening import JSON, TABLE
from structops.documents.package import PackageDocument
from structops.packages.datatable import table
from structops.packages.export import Export

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")


def _table(document: Document, export: str | None) -> Export:
    if not isinstance(document, PackageDocument):
        raise Error("only a package can hold a DataTable")
    steps = Selection(export, None).steps(document)
    return document.file.export(str(steps[1]) if steps else None)


@click.command("export-table")
@click.argument("file")
@click.option("-o", "--output", default=STREAM, metavar="OUT", help="A .csv or .json file, instead of stdout.")
@click.option("--json", "as_json", is_flag=True, help="Write the engine's JSON, whatever OUT is called.")
@click.option("--for-engine", is_flag=True, help="Put no apostrophe before text that a spreadsheet would convert.")
@backup_option
@export_option
@package_options
def export_table(
    file: str, output: str, as_json: bool, for_engine: bool, backup: bool, export: str | None, options: OpenOptions
) -> None:
    """Write a DataTable's rows as the engine's CSV or JSON."""
    refuse_same_file(file, output)
    if output.lower().endswith((*_WORKBOOKS, *PACKAGE_SUFFIXES)):
        raise click.UsageError("a table is written as text: give a .csv file, which spreadsheets open, or a .json file")
    form: Literal["csv", "json"] = "json" if as_json or output.lower().endswith(".json") else "csv"
    with opened(file, options) as document:
        text = table.export_table(_table(document, export), form, for_spreadsheet=not for_engine)
    if form == "csv" and output == STREAM and sys.stdout.isatty():
        text = "\n".join(map(printable, text.split("\n")))
    # Without the mark, spreadsheets and the engine take the file for a legacy encoding.
    data = text.encode("utf-8" if text.isascii() or output == STREAM else "utf-8-sig", "replace")
    write_output(output, data, TABLE, JSON, backup=backup)


@click.command("import-table")
@click.argument("file")
@click.argument("rows", metavar="CSV|JSON")
@click.option("-o", "--output", metavar="OUT", help="Write here instead of in place.")
@backup_option
@encoding_option
@export_option
@package_options
def import_table(
    file: str,
    rows: str,
    output: str | None,
    backup: bool,
    encoding: str | None,
    export: str | None,
    options: OpenOptions,
) -> None:
    """Replace a DataTable's rows from a CSV or JSON file. Rows that the file lacks are removed."""
    if rows.lower().endswith(PACKAGE_SUFFIXES) or file.lower().endswith(".csv"):
        raise click.UsageError("the package comes first, and then the CSV or JSON file")
    with opened_to_change(file, output, options) as document:
        target = _table(document, export)
        order = list(target.rows)
        with naming(display_name(rows)):
            source = sys.stdin.buffer if rows == STREAM else rows
            done = table.import_table(target, source, encoding=encoding, usmap=settled_options(file, options).usmap)
        summary = "rows: " + ", ".join(f"{len(names):,} {what}" for what, names in done.items())
        is_changed = any(done.values())
        if not is_changed and order != list(target.rows):
            is_changed, summary = True, f"{summary}; they are in another order"
        if is_changed or file == STREAM or (output and not is_same_file(file, output)):
            write_document(document, file, output, backup=backup)
        else:
            summary += f"; {file} is left as it is"
    note(summary)
