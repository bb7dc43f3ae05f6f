"""What the verbs share: opening and writing files, printing safely, and turning errors into one line."""

import contextlib
import functools
import itertools
import os
import sys
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from archives.containers.access import accessing, current_access
from archives.errors import Error, printable
from archives.io.files import FilePath, naming, read_source, refuse_address, write_target
from archives.io.json_text import dump_json
from archives.versions import Versions
from structops.core.node import Node
from structops.core.paths import Step, parse_path, spell_step
from structops.core.queries import Query, parse_query
from structops.documents.base import Document, OpenOptions
from structops.documents.opening import description_of, open_document
from structops.documents.read_only import ReadOnlyDocument, refuse_read_only
from structops.profiles.registry import chosen
from structops.runtime.discovery import GROUP, ModuleEntryPoint
from structops.tools.settings import may_need_mappings, settings_for, with_settings

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

    from archives.containers.mod import Mod
    from structops.tools.query.places import Place

STREAM = "-"
# Where the context keeps the command line as it was typed.
ARGUMENTS = "structops.arguments"
# And the file that --usmap names.
MAPPINGS = "structops.mappings"
_HINTS = "structops.hints"


def _entry_points() -> list[ModuleEntryPoint]:
    ctx = click.get_current_context(silent=True)
    return list(ctx.meta.get(GROUP, ())) if ctx else []


def worker_pool(jobs: int) -> "ProcessPoolExecutor":
    """Processes that have this one's installed modules, even on a system that starts them afresh."""
    from concurrent.futures import ProcessPoolExecutor

    from structops.runtime.installed import start_worker

    return ProcessPoolExecutor(jobs, initializer=start_worker, initargs=(_entry_points(),))


@contextlib.contextmanager
def as_usage_error() -> Iterator[None]:
    """An error in the block is in the call itself, whatever the file holds."""
    try:
        yield
    except Error as error:
        raise click.UsageError(str(error)) from None


def path_steps(path: str) -> list[Step]:
    with as_usage_error():
        return parse_path(path)


def query_of(path: str) -> Query:
    with as_usage_error():
        return parse_query(path)


def found_deeper(document: Document, query: Query) -> str | None:
    """A hint for a path that leads nowhere from the top, but does from further in."""
    from structops.tools.query.matching import Matcher

    if not query.path or isinstance(document, ReadOnlyDocument):
        return None
    with contextlib.suppress(Error), warnings.catch_warnings(action="ignore"):
        places = Matcher(document).matches(parse_query("**" + "".join(map(spell_step, query.path))))
        if paths := [place.node.path for place in itertools.islice(places, 2)]:
            return f"did you mean {' or '.join(paths)}?"
    return None


def settled_options(file: str, options: OpenOptions, *, with_mappings: bool = True) -> OpenOptions:
    return with_settings(os.curdir if file == STREAM else file, options, with_mappings=with_mappings)


class PackedOptions(NamedTuple):
    """For another process. What was loaded by name is loaded again there, since it may not pickle."""

    options: OpenOptions
    usmap: str | None
    hints: tuple[str, ...]

    @classmethod
    def of(cls, options: OpenOptions) -> "PackedOptions":
        meta = click.get_current_context().meta
        return cls(options._replace(usmap=None, hints={}), meta.get(MAPPINGS), meta.get(_HINTS, ()))

    def unpacked(self) -> OpenOptions:
        return self.options._replace(usmap=self.usmap and _mappings_named(self.usmap), hints=_hints_of(self.hints))


def _parse_hints(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, object]:
    ctx.meta[_HINTS] = given
    return _hints_of(given)


def _hints_of(given: tuple[str, ...]) -> dict[str, object]:
    hints = {}
    for hint in given:
        path, _, reading = hint.rpartition("=")
        if not path or not reading:
            raise click.BadParameter(f"expected PATH=STRUCT, such as Players.key=Guid, got {printable(hint)}")
        query_of(path)
        hints[path] = _layout_named(reading) if ":" in reading else reading
    return hints


def _layout_named(name: str) -> object:
    from structops.tools.schema.user_modules import import_member

    with as_usage_error():
        return import_member(name)


def _with_options(**decorators: Callable[[Any], Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gathers these options, each under its name in OpenOptions, into the verb's one argument `options`."""

    def decorate(verb: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(verb)
        def gathered(*arguments: Any, **keywords: Any) -> None:
            given = {name: keywords.pop(name) for name in decorators}
            if _entry_points():
                from structops.runtime.hints import hints_for

                given["game_hints"] = hints_for
            # A container is opened in many places, so its keys hold for the whole verb, as --aes-key does.
            named = keywords.get("files") or keywords.get("file")
            click.get_current_context().with_resource(settled_keys(*named if isinstance(named, tuple) else [named]))
            verb(*arguments, options=OpenOptions(**given), **keywords)

        for decorator in decorators.values():
            gathered = decorator(gathered)
        return gathered

    return decorate


def settled_keys(*files: str | None) -> contextlib.AbstractContextManager[None]:
    """The keys that a structops.toml has for any of these files."""
    return accessing([key for file in filter(None, files) for key in settings_for(file).get("aes_key", ())])


def _check_engine(ctx: click.Context, param: click.Parameter, engine: str | None) -> str | None:
    with as_usage_error():
        return engine if engine is None or Versions.of_engine(engine) else None


def _load_mappings(ctx: click.Context, param: click.Parameter, name: str | None) -> object:
    if name is None:
        return None
    ctx.meta[MAPPINGS] = name
    return _mappings_named(name)


def _mappings_named(name: str) -> object:
    from structops.tools.schema.user_modules import load_mappings

    return load_mappings(name)


def _check_profile(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    if name is not None:
        with as_usage_error():
            chosen(name)
    return name


profile_option = click.option(
    "--profile",
    metavar="NAME|none",
    callback=_check_profile,
    help="The game profile to read a save with, in place of the one that its content suggests.",
)
_hint_option = click.option(
    "--hint",
    "hints",
    multiple=True,
    metavar="PATH=STRUCT",
    callback=_parse_hints,
    help="Give a type that the save does not state: a struct's (Players.key=Guid) or a byte array's (Raw=MODULE:NAME).",
)
_engine_option = click.option(
    "--engine", metavar="X.Y", callback=_check_engine, help="The engine version, for a package that does not state it."
)
_usmap_option = click.option(
    "--usmap",
    metavar="FILE",
    callback=_load_mappings,
    help="The game's types, for a package that stores no property names: a .usmap, or a .py of declared classes.",
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The encoding of a text file that is not Unicode, such as cp932."
)
package_options = _with_options(usmap=_usmap_option, engine=_engine_option)
binary_options = _with_options(profile=profile_option, usmap=_usmap_option, engine=_engine_option, hints=_hint_option)
file_options = _with_options(
    profile=profile_option, encoding=encoding_option, usmap=_usmap_option, engine=_engine_option, hints=_hint_option
)
export_option = click.option(
    "--export", metavar="INDEX|NAME", help="In a package, use this export (object) instead of the main one."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
backup_option = click.option(
    "--backup/--no-backup", default=True, help="Copy a file that is about to be replaced to NAME.bak. On by default."
)


def display_name(file: str) -> str:
    return "stdin" if file == STREAM else file


def read_input(file: str) -> bytes:
    return read_source(sys.stdin.buffer if file == STREAM else file)[0]


class Selection(NamedTuple):
    export: str | None
    row: str | None

    def steps(self, document: Document) -> list[Step]:
        if (steps := document.selection(*self)) is None:
            raise click.UsageError("--export and --row are for packages")
        return steps

    def node(self, document: Document) -> Node:
        return document.root().find(self.steps(document))

    def matches(self, document: Document, query: Query) -> "list[Place]":
        """With a note for whatever was skipped, and for a path with wildcards that matches nothing."""
        from structops.tools.query.matching import Matcher

        matcher = Matcher(document)
        places = list(matcher.matches(query, matcher.at(self.steps(document))))
        for message in matcher.notes() if places else [str(matcher.nothing(query))]:
            note(message)
        return places

    def read(self, file: FilePath, options: OpenOptions) -> tuple[Document, Node]:
        """One of several files."""
        with opened(str(file), options) as document:
            for doubt in document.notes():
                note(f"{display_name(str(file))}: {doubt}")
            return document, self.node(document)


def selection_options(verb: Callable[..., None]) -> Callable[..., None]:
    """As `file_options`, and --export and --row as the argument `selection`."""

    @export_option
    @click.option("--row", metavar="NAME", help="In a DataTable, use this row.")
    @file_options
    @functools.wraps(verb)
    def gathered(*, export: str | None, row: str | None, **keywords: Any) -> None:
        verb(selection=Selection(export, row), **keywords)

    return gathered


@contextlib.contextmanager
def opened(file: str, options: OpenOptions) -> Iterator[Document]:
    """A file of any kind, with its name on every error in the block."""
    options = settled_options(file, options, with_mappings=may_need_mappings(file))
    with naming(display_name(file)), accessing(options.aes_key):
        yield open_document(read_input(file) if file == STREAM else file, options)


@contextlib.contextmanager
def opened_to_change(file: str, output: str | None, options: OpenOptions) -> Iterator[Document]:
    """As `opened`. Another run that changes the same file waits for this one, and so starts from its result."""
    from archives.io.locks import locked

    is_in_place = file != STREAM and (not output or is_same_file(file, output))
    with contextlib.ExitStack() as stack:
        if stem := mod_to_write(file, output):
            from structops.documents.mods import changing_mod

            stack.enter_context(changing_mod(stem))
        elif is_in_place:
            stack.enter_context(locked(file))
        refuse_read_only(document := stack.enter_context(opened(file, options)))
        yield document


def mod_to_write(file: str, output: str | None) -> str | None:
    """What --mod names. It refuses, before any work is done, a call whose result would have nowhere to go."""
    with as_usage_error():
        if not (stem := current_access().mod) or click.get_current_context().params.get("dry_run"):
            refuse_address(output or file)
            return None
        if output and file != STREAM:
            raise Error("--mod writes the result, so it takes no -o")
        from structops.documents.mods import address_for_mod

        address_for_mod(output or file)
    return stem


def note_mod(mod: "Mod") -> None:
    _note_backups(mod.backups)
    note(f"the mod is {', '.join(map(str, mod.files))}")


def read_model(like: str | None, options: OpenOptions) -> Document | None:
    """What --like names."""
    if like is None:
        return None
    with opened(like, options) as document:
        return document


def is_same_file(file: str, output: str) -> bool:
    return STREAM not in (file, output) and all(map(os.path.exists, (file, output))) and os.path.samefile(file, output)


def refuse_same_file(file: str, output: str) -> None:
    if is_same_file(file, output):
        raise click.UsageError("the output would replace the file itself")


def write_output(file: str, data: bytes, *types: str, backup: bool = True) -> None:
    """`types` says what the data is, in the words of documents/opening.py. It replaces no file of another type."""
    if file == STREAM:
        write_target(sys.stdout.buffer, data)
        return
    _refuse_other_type(file, types)
    if not (os.path.isfile(file) and os.path.getsize(file) == len(data) and read_source(file)[0] == data):
        _note_backups([write_target(file, data, backup=backup)])


def write_document(document: Document, file: str, output: str | None, *, backup: bool) -> None:
    """Write what was read from `file`: to `output`, or else back."""
    target = output or file
    if stem := mod_to_write(file, output):
        from structops.documents.mods import write_mod

        with accessing(settled_options(target, OpenOptions(), with_mappings=False).aes_key):
            note_mod(write_mod(stem, target, document, backup=backup))
        return
    if target != STREAM and not is_same_file(file, target):
        _refuse_other_type(target, [description_of(document)])
    note_interrupted(target)
    _note_backups(document.write(sys.stdout.buffer if target == STREAM else target, backup=backup))


def _refuse_other_type(file: str, types: Collection[str]) -> None:
    if os.path.exists(file):
        from structops.documents.file_type import refuse_other_type

        with as_usage_error():
            refuse_other_type(file, types)


def note_interrupted(file: str) -> None:
    from archives.io.transaction import warn_if_interrupted

    if file != STREAM:
        warn_if_interrupted(file)


def _note_backups(kept: Iterable[object]) -> None:
    for path in filter(None, kept):
        note(f"the old file is kept as {path}")


def say(line: str) -> None:
    """Print a line in whatever encoding stdout has, with nothing in it that a terminal would act on."""
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(printable(line).encode(encoding, "backslashreplace").decode(encoding) + "\n")


def say_json(data: object, *, indent: int = 0) -> None:
    """JSON is UTF-8 whatever the locale."""
    sys.stdout.flush()
    write_output(STREAM, (dump_json(data, indent=indent) + "\n").encode())


def note(message: str) -> None:
    click.echo(f"Note: {printable(message)}", err=True)


def note_doubts(document: Document) -> None:
    for doubt in document.notes():
        note(doubt)


def warn_of_doubts(document: Document) -> None:
    """The same in a job on many files, whose run adds the file's name."""
    for doubt in document.notes():
        warnings.warn(doubt, stacklevel=2)
