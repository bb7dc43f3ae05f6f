"""What holds for every verb: it is imported only when it is wanted, and any error in it becomes one line."""

import contextlib
import importlib
import os
import re
import sys
import warnings
from typing import Any

import click

from archives.errors import Error, explain, printable
from archives.limits import limits
from structops.cli.common import ARGUMENTS, as_usage_error, note
from structops.cli.container_options import container_options
from structops.cli.verbs import JOBS, VERBS, example_of
from structops.runtime.discovery import GROUP, find_entry_points


class Program(click.Group):
    def main(self, *arguments: Any, **keywords: Any) -> Any:
        """On Windows, click would expand `$word`, `%word%`, `~` and `*` in every argument, values and patterns too."""
        return super().main(*arguments, **{"windows_expand_args": False, **keywords})

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """click would cut each summary off at one line, and break an example's."""
        width = max(map(len, VERBS)) + 2
        for job, names in JOBS.items():
            with formatter.section(job):
                for name in names:
                    verb = self.get_command(ctx, name)
                    assert verb
                    summary, indent = verb.get_short_help_str(limit=200), " " * (width + 2)
                    formatter.write(click.wrap_text(summary, formatter.width, f"  {name:{width}}", indent))
                    formatter.write(f"\n{indent}  {example_of(name)}\n")

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        for verb in [name] if name in VERBS else VERBS:  # For a wrong one, click suggests from those that it has.
            module, _, function = VERBS[verb].function.rpartition(".")
            if verb not in self.commands:
                command = getattr(importlib.import_module(f"structops.cli.{module}"), function)
                command.epilog = f"\b\nExample:\n  {example_of(verb)}"
                self.add_command(limit_option(container_options(command)))
                if sys.platform == "win32":
                    from structops.cli.terminal.windows import expand_file_names

                    expand_file_names(self.commands[verb])
        if ctx.resilient_parsing:  # A shell is asking for completions.
            from structops.cli.terminal.completion import complete_arguments

            complete_arguments(self)
        return super().get_command(ctx, name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = [*args[1:2], "--help"] if args[:1] == ["help"] and not ctx.resilient_parsing else args
        ctx.meta[ARGUMENTS] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            try:
                with _installed_modules(ctx):
                    return super().invoke(ctx)
            except BrokenPipeError:
                raise  # click ends quietly when a pager or `head` has had enough.
            except (Error, OSError, MemoryError) as error:
                raise click.ClickException(explain(error) + _advice(error, ctx.meta[ARGUMENTS])) from None


def _advice(error: Exception, words: list[str]) -> str:
    """For a file that could not be opened because of how the command was typed."""
    if not isinstance(error, OSError) or error.filename not in words[1:2]:
        return ""
    if os.path.isdir(error.filename):
        return " (this command takes one file; info and find take a folder)"
    if any(os.path.exists(error.filename[:at]) for at, letter in enumerate(error.filename) if letter == ":" and at > 1):
        return " (a file in a container is CONTAINER::path, with two colons)"
    is_swapped = words[0] in ("get", "show", "find", "select", "edit") and any(map(os.path.isfile, words[2:3]))
    return " (the file comes first)" * is_swapped


def _installed_modules(ctx: click.Context) -> contextlib.AbstractContextManager[object]:
    entry_points = ctx.meta[GROUP] = find_entry_points()
    if not entry_points:
        return contextlib.nullcontext()
    from structops.runtime.installed import running

    return running(entry_points)


def _apply_limits(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> None:
    for limit in given:
        if not (found := re.fullmatch(r"([\w-]+)=([0-9]{1,20})([KMG]?)(?:I?B)?", limit, re.IGNORECASE)):
            raise click.BadParameter(f"expected NAME=N, such as unpacked_size=8G, got {printable(limit)}")
        number = int(found[2]) << 10 * " KMG".index(found[3].upper() or " ")
        with as_usage_error():
            ctx.with_resource(limits(**{found[1].replace("-", "_"): number}))


def _say_version(ctx: click.Context, param: click.Parameter, is_asked: bool) -> None:
    if is_asked and not ctx.resilient_parsing:
        from importlib.metadata import version

        from structops.core.tags import reader

        build = "pure Python" if reader.__file__.endswith((".py", ".pyc")) else "compiled"
        click.echo(f"structops {version('structops')} ({build})")
        ctx.exit()


limit_option = click.option(
    "--limit",
    multiple=True,
    metavar="NAME=N",
    is_eager=True,
    expose_value=False,
    callback=_apply_limits,
    help="Change a safety limit (file_size, unpacked_size, depth or elements), as in unpacked_size=8G.",
)
version_option = click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_say_version,
    help="Show the version, and whether it is compiled.",
)
