"""The `info` verb."""

import click

from archives.errors import Error, explain
from structops.cli.common import (
    display_name,
    file_options,
    json_option,
    say,
    say_json,
)
from structops.cli.folders.running import Run, jobs_option, opened_unless_foreign, say_error
from structops.core.opaque import Problem
from structops.documents.base import InfoLine, OpenOptions, counted
from structops.tools.folders import Listed, Listing
from structops.tools.settings import FILES, settings_for

_PROBLEMS_SHOWN = 5


@click.command()
@click.argument("file", nargs=-1, required=True, metavar="FILE|FOLDER...")
@json_option
@jobs_option
@file_options
def info(file: tuple[str, ...], as_json: bool, jobs: int | None, options: OpenOptions) -> None:
    """Say what a file is, and which parts of it cannot be decoded (are opaque).

    With --json and several files, each gets one line.
    """
    run = Run(Listing(file, opens_containers=False), options, jobs)
    containers, is_first = run.listing.containers, True
    indent = 0 if file[1:] or (run.is_many and run.listing.files) else 2
    for listed, (result, failure, _) in run.outcomes(_described):
        report, lines = result or ({"error": failure}, [])
        if failure:
            say_error(failure)
        if as_json and (result or run.is_many):
            say_json({"file": display_name(listed.name), **report}, indent=indent)
        elif result:
            for line in [""] * (not is_first) + lines:
                say(line)
            is_first = False
    for container in containers:
        from structops.cli.packages.containers import container_info

        if not (as_json or is_first):
            say("")
        try:
            container_info(container, as_json, options, indent=indent)
        except (Error, OSError) as error:
            run.fail(explain(error))
        is_first = False
    if not run.finish():
        raise click.exceptions.Exit(1)


def _described(file: Listed, options: OpenOptions) -> tuple[dict[str, object], list[str]]:
    """For JSON, and as lines."""
    with opened_unless_foreign(file, options._replace(lazy=False)) as document:
        facts, problems = document.info(), document.problems()
    if settings := settings_for(file.name).get(FILES):
        facts.append(InfoLine("Settings", ", ".join(settings), {"settings": settings}))
    members = {key: value for line in facts for key, value in line.members.items()}
    shown = {line.label: line.text for line in facts if line.text}
    rows = {"File": display_name(file.name), **shown, "Opaque": summarize(problems)}
    lines = [f"{label:<12}{text}" for label, text in rows.items()]
    lines += (f"  {problem}" for problem in problems[:_PROBLEMS_SHOWN])
    if len(problems) > _PROBLEMS_SHOWN:
        lines.append(f"  and {len(problems) - _PROBLEMS_SHOWN:,} more; --json lists them all")
    return members | problems_to_json(problems), lines


def summarize(problems: list[Problem]) -> str:
    size = counted(sum(problem.size for problem in problems), "byte")
    return f"{size} in {counted(len(problems), 'place')}" if problems else size


def problems_to_json(problems: list[Problem]) -> dict[str, object]:
    return {
        "opaque_bytes": sum(problem.size for problem in problems),
        "problems": [problem._asdict() for problem in problems],
    }
