"""The `set` verb: checked edits by path. Either all of them are written, or none."""

import contextlib
import os
import sys
from typing import Any, NamedTuple

import click

from archives.errors import SchemaError, quote
from structops.cli.common import (
    STREAM,
    Selection,
    as_usage_error,
    backup_option,
    found_deeper,
    note,
    note_doubts,
    opened_to_change,
    query_of,
    read_model,
    say,
    selection_options,
    settled_options,
    write_document,
)
from structops.core.kind import Kind
from structops.core.paths import PathError, Step, spell_path
from structops.core.queries import Query, split_query
from structops.core.type_name import TypeName
from structops.documents.base import Document, OpenOptions, counted
from structops.tools.display import shown, shown_decoded
from structops.tools.edit import value_from_text
from structops.tools.query import edits
from structops.tools.query.known_types import KnownTypes
from structops.tools.query.matching import Matcher
from structops.tools.query.storing import store


class _Assignment(NamedTuple):
    query: Query
    type: TypeName | None
    text: str

    @classmethod
    def parse(cls, argument: str, *, adding: bool) -> "_Assignment":
        with as_usage_error():
            if any("\udc80" <= character <= "\udcff" for character in argument):
                raise SchemaError(f"{quote(argument)} is not in the terminal's encoding")
            query, rest = split_query(argument)
            type_text, equals, text = rest.partition("=")
            if not query.steps or not equals or (type_text and not adding):
                cause = f"expected {'PATH[:TYPE]' if adding else 'PATH'}=VALUE, got {quote(argument)}"
                raise SchemaError(cause, hint="the file comes first" if os.path.isfile(argument) else None)
            if adding:
                edits.split_last(query)
            return cls(query, TypeName.parse(type_text[1:]) if type_text else None, text)

    def value_for(self, kind: Kind[Any]) -> Any:
        return value_from_text(self.text, kind)


@click.command("set")
@click.argument("file")
@click.argument("assignments", nargs=-1, metavar="PATH=VALUE...")
@click.option("--add", multiple=True, metavar="PATH[:TYPE]=VALUE", help="Add a property, a key or an element.")
@click.option("--remove", multiple=True, metavar="PATH", help="Remove a property, an entry or an element.")
@click.option("--like", metavar="FILE", help="Another file of the same game, which has the types of what is added.")
@click.option("--dry-run", is_flag=True, help="Only list what would change.")
@click.option("-o", "--output", metavar="OUT", help="Write here instead of in place.")
@backup_option
@selection_options
def set_(
    file: str,
    assignments: tuple[str, ...],
    add: tuple[str, ...],
    remove: tuple[str, ...],
    like: str | None,
    dry_run: bool,
    output: str | None,
    backup: bool,
    selection: Selection,
    options: OpenOptions,
) -> None:
    """Change values, in place unless -o is given. A PATH with [*] or [?FILTER] changes every match.

    A VALUE is JSON, but text needs no quotes. Changes are made first, then removals, then additions. A position
    in --remove is the one that the element had before any was removed.
    """
    changes = [_Assignment.parse(argument, adding=False) for argument in assignments]
    additions = [_Assignment.parse(argument, adding=True) for argument in add]
    removals = [query_of(path) for path in remove]
    if not (changes or additions or removals):
        raise click.UsageError("nothing to do: give PATH=VALUE, --add or --remove")
    model = read_model(like, options)
    with opened_to_change(file, STREAM if dry_run else output, options) as document:
        job = _Job(document, selection.steps(document), dry_run)
        for change in changes:
            job.change(change)
        if removals:
            job.remove(removals)
        known = KnownTypes(document, model, settled_options(file, options).usmap)
        for addition in additions:
            job.add(addition, known)
        note_doubts(document)
        if dry_run:
            document.content()
        else:
            write_document(document, file, output, backup=backup)
    # With the file on stdout, the report goes to stderr.
    with contextlib.redirect_stdout(sys.stderr if (output or file) == STREAM and not dry_run else sys.stdout):
        for line in job.report:
            say(line)


class _Job:
    """Each edit has a Matcher of its own, since the one before may have moved anything."""

    def __init__(self, document: Document, prefix: list[Step], dry_run: bool) -> None:
        self._document, self._prefix, self._dry_run = document, prefix, dry_run
        self.report: list[str] = []

    def change(self, change: _Assignment) -> None:
        matcher, query = Matcher(self._document), change.query
        try:
            places = edits.required(matcher, query, matcher.at(self._prefix))
        except PathError as error:
            if hint := found_deeper(self._document, query):
                error.hint = hint
            elif query.path and error.path == spell_path(self._prefix + query.path):
                error.hint = f"{error.hint} - or use --add" if error.hint else "--add makes a new one"
            raise
        done = edits.set_all(places, change.value_for)
        changed = [one for one in done if one.is_change] if self._dry_run or query.path is None else done
        summary = counted(len(done), "value")
        if len(changed) < len(done):
            summary = f"{len(changed):,} of {summary}; the rest had that value already"
        self._finish(matcher, [query], changed, "change", summary)

    def remove(self, queries: list[Query]) -> None:
        matcher = Matcher(self._document)
        start = matcher.at(self._prefix)
        done = edits.remove_all([place for query in queries for place in edits.required(matcher, query, start)])
        self._finish(matcher, queries, done, "remove", counted(len(done), "value"))

    def add(self, addition: _Assignment, known: KnownTypes) -> None:
        matcher, (holders, step) = Matcher(self._document), edits.split_last(addition.query)
        places = edits.required(matcher, holders, matcher.at(self._prefix))
        wanting = list(edits.lacking(matcher, places, step)) if holders.path is None else places
        done = []
        for place in wanting:
            owner = place.inside(matcher.budget) if isinstance(step, str) else place
            name, type_name = known.prepare(owner, step, addition.type, addition.text)
            done.append(edits.add_to(matcher, place, name, addition.value_for, type_name))
        others = f"; {len(places) - len(done):,} had it already" * (len(done) < len(places))
        self._finish(matcher, [holders], done, "add", counted(len(done), "value") + others)

    def _finish(self, matcher: Matcher, queries: list[Query], done: list[edits.Edited], verb: str, what: str) -> None:
        self.report += map(_line, done if self._dry_run else ())
        store(matcher.root)
        edits.check_entries(self._document, done)
        for message in matcher.notes():
            note(message)
        for query in queries:
            if count := matcher.lacking(query):
                note(f"{query.text} leaves out {counted(count, 'element')} without that path")
        if self._dry_run or any(query.path is None for query in queries):
            self.report.append(f"Would {verb} {what}." if self._dry_run else f"{verb.title().rstrip('e')}ed {what}.")


def _line(edited: edits.Edited) -> str:
    old, new = edited
    if old and new:
        return f"~ {old.path}: {shown(old)} -> {shown(new)}"
    node = next(filter(None, edited))
    return f"{'-' if old else '+'} {node.path} = {shown_decoded(node)}"
