"""The `duplicate` verb: a package under a new name, or one more export like another."""

import os

import click

from archives.containers.access import current_access
from archives.errors import Error
from structops.cli.common import (
    STREAM,
    backup_option,
    export_option,
    mod_to_write,
    note,
    note_doubts,
    note_mod,
    opened_to_change,
    package_options,
    refuse_same_file,
    write_document,
)
from structops.documents.base import OpenOptions
from structops.documents.package import PackageDocument
from structops.tools import duplicate as tool


@click.command()
@click.argument("file", metavar="PACKAGE")
@click.argument("name")
@export_option
@click.option("-o", "--output", metavar="OUT", help="The file to write, or a folder for it.")
@backup_option
@package_options
def duplicate(file: str, name: str, export: str | None, output: str | None, backup: bool, options: OpenOptions) -> None:
    """Copy a package under a new NAME, such as /Game/Items/Axe, with its references to itself.

    With --export, clone that object inside the package instead, and call the clone NAME.
    """
    asset = name.rpartition("/")[2]
    if export is None and not (output or current_access().mod):
        raise click.UsageError("say where the copy goes, with -o or --mod")
    if export is None and output:
        suffix = ".umap" if file.lower().endswith(".umap") else ".uasset"
        output = os.path.join(output, asset + suffix) if os.path.isdir(output) else output
        refuse_same_file(file, output)
    with opened_to_change(file, output, options) as document:
        if not isinstance(document, PackageDocument):
            raise Error("it is not a package")
        note_doubts(document)
        if export is not None:
            document.file.clone_export(str(document.selection(export, None)[-1]), name)
            write_document(document, file, output, backup=backup)
            return
        copy = PackageDocument(tool.duplicate(document.file, name))
        if stem := mod_to_write(file, output):
            from structops.documents.mods import write_mod

            note_mod(write_mod(stem, file, copy, backup=backup, name=name))
            return
        write_document(copy, file, output, backup=backup)
    if output and output != STREAM and os.path.splitext(os.path.basename(output))[0].lower() != asset.lower():
        note(f"the engine finds {name} only in a file that is called {asset}")
