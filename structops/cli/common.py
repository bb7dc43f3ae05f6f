"""What the verbs share: opening and writing files, printing safely, and turning errors into one line."""

import contextlib
import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import click

from archives.errors import Error, explain, printable
from archives.files import naming, read_source, write_target
from archives.json_text import dump_json
from structops.core.paths import Step, parse_path
from structops.saves.save import SaveGame, read_save

STREAM = "-"


class Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise  # click ends quietly when a pager or `head` has had enough.
            except (Error, OSError, MemoryError) as error:
                raise click.ClickException(explain(error)) from None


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


def _parse_hints(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    hints = {}
    for hint in given:
        path, _, reading = hint.rpartition("=")
        if not path or not reading:
            raise click.BadParameter(f"expected PATH=STRUCT, such as Players.key=Guid, got {printable(hint)}")
        path_steps(path.replace("[*]", ""))
        hints[path] = reading
    return hints


hint_option = click.option(
    "--hint",
    "hints",
    multiple=True,
    metavar="PATH=STRUCT",
    callback=_parse_hints,
    help="Override how an unnamed struct is read, as in Players.key=Guid.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
backup_option = click.option(
    "--backup/--no-backup", default=True, help="Copy a save that is about to be replaced to NAME.bak. On by default."
)


def display_name(file: str) -> str:
    return "stdin" if file == STREAM else file


def read_input(file: str) -> bytes:
    return read_source(sys.stdin.buffer if file == STREAM else file)[0]


@contextlib.contextmanager
def opened(file: str, hints: Mapping[str, str], *, lazy: bool = True) -> Iterator[SaveGame]:
    """A save, with its file's name on every error in the block."""
    with naming(display_name(file)):
        yield read_save(read_input(file), lazy, hints=hints)


def write_output(file: str, data: bytes, *, backup: bool = False) -> None:
    _note_backup(write_target(sys.stdout.buffer if file == STREAM else file, data, backup=backup))


def write_save(save: SaveGame, file: str, *, backup: bool) -> None:
    _note_backup(save.write(sys.stdout.buffer if file == STREAM else file, backup=backup))


def _note_backup(kept: object) -> None:
    if kept:
        note(f"the old file is kept as {kept}")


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


def note_preamble(save: SaveGame) -> None:
    frame = save._envelope.frame
    if frame.preamble and not frame.preamble_lengths:
        note(str(frame.problems(None)[0]))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
