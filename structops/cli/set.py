"""The `set` verb: checked edits by path. Either all of them are written, or none."""

from typing import Any, NamedTuple

import click

from archives.errors import SchemaError, quote
from structops.cli.common import (
    Selection,
    as_usage_error,
    backup_option,
    note_doubts,
    opened_to_change,
    path_steps,
    selection_options,
    write_document,
)
from structops.core.kind import Kind
from structops.core.paths import PathError, Step, spell_path, split_path
from structops.core.type_name import TypeName
from structops.documents.base import OpenOptions
from structops.tools.edit import value_from_text


class _Assignment(NamedTuple):
    steps: list[Step]
    type: TypeName | None
    text: str

    @classmethod
    def parse(cls, argument: str, *, adding: bool) -> "_Assignment":
        with as_usage_error():
            if any("\udc80" <= character <= "\udcff" for character in argument):
                raise SchemaError(f"{quote(argument)} is not in the terminal's encoding")
            steps, rest = split_path(argument)
            type_text, equals, text = rest.partition("=")
            if not steps or not equals or (type_text and not adding):
                raise SchemaError(f"expected {'PATH[:TYPE]' if adding else 'PATH'}=VALUE, got {quote(argument)}")
            return cls(steps, TypeName.parse(type_text[1:]) if type_text else None, text)

    def value_for(self, kind: Kind[Any]) -> Any:
        return value_from_text(self.text, kind)


@click.command("set")
@click.argument("file")
@click.argument("assignments", nargs=-1, metavar="PATH=VALUE...")
@click.option("--add", multiple=True, metavar="PATH[:TYPE]=VALUE", help="Add a property, a key or an element.")
@click.option("--remove", multiple=True, metavar="PATH", help="Remove a property, an entry or an element.")
@click.option("-o", "--output", metavar="OUT", help="Write here instead of in place.")
@backup_option
@selection_options
def set_(
    file: str,
    assignments: tuple[str, ...],
    add: tuple[str, ...],
    remove: tuple[str, ...],
    output: str | None,
    backup: bool,
    selection: Selection,
    options: OpenOptions,
) -> None:
    """Change values, in place unless -o is given.

    A VALUE is JSON, but text needs no quotes. Changes are made first, then removals, then additions. A position
    in --remove is the one that the element had before any was removed.
    """
    changes = [_Assignment.parse(argument, adding=False) for argument in assignments]
    additions = [_Assignment.parse(argument, adding=True) for argument in add]
    removals = [path_steps(path) for path in remove]
    if not (changes or additions or removals):
        raise click.UsageError("nothing to do: give PATH=VALUE, --add or --remove")
    with opened_to_change(file, output, options) as document:
        root, prefix = document.root(), selection.steps(document)
        for change in changes:
            try:
                root.set(prefix + change.steps, change.value_for)
            except PathError as error:
                if error.path == spell_path(prefix + change.steps):
                    error.hint = f"{error.hint} - or use --add" if error.hint else "--add makes a new one"
                raise
        root.remove_all([prefix + steps for steps in removals])
        for addition in additions:
            root.add(prefix + addition.steps, addition.value_for, addition.type)
        note_doubts(document)
        write_document(document, file, output, backup=backup)
