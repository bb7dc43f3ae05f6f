"""The verb for a whole project: audit."""

from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

import click

from archives.errors import printable
from structops.cli.common import json_option, package_options, say, say_json, settled_options
from structops.cli.terminal.progress import progress_bar
from structops.documents.base import OpenOptions, counted

if TYPE_CHECKING:
    from structops.projects.audit import Finding

_PACKAGES_SHOWN = 5


@click.command()
@click.argument("project", metavar="PROJECT")
@click.option("--types", multiple=True, metavar="MODULE", help="Your Python classes, in place of the headers.")
@click.option("--ignore", multiple=True, metavar="RULE:PATH", help="Do not report this. The path may have * in it.")
@click.option("--strict", is_flag=True, help="Exit with status 1 for an unused redirect too.")
@package_options
@json_option
def audit(
    project: str, types: tuple[str, ...], ignore: tuple[str, ...], strict: bool, as_json: bool, options: OpenOptions
) -> None:
    """Find values that no field takes, missing assets and unused redirects in a project or a plugin."""
    from structops.projects import audit as auditing  # Only on use, since every verb would pay for it.
    from structops.projects.project import ProjectState

    options = settled_options(project, options)
    state = ProjectState(project, types or None, options.engine, options.usmap, lenient=True)
    if not (count := len(state.layout.own_packages)):
        raise click.ClickException(printable(f"{state.layout.root} has no packages"))
    with progress_bar() as progress:
        result = auditing.audit(state, progress)
    findings = [finding for finding in result.findings if not _is_ignored(finding, ignore)]
    ignored = len(result.findings) - len(findings)
    if as_json:
        listed = [finding._asdict() for finding in findings]
        say_json({"packages": count, **result._asdict(), "findings": listed, "ignored": ignored}, indent=2)
    else:
        for finding in findings:
            _print(finding)
        for engine, packages in result.engines.items():
            say(f"engine {engine}: {counted(len(packages), 'package')}")
        for line in result.not_checked:
            say(f"not checked: {line}")
        summary = f"{counted(len(findings), 'finding')} in {counted(count, 'package')}"
        say(f"{summary}, {ignored:,} ignored" if ignored else summary)
    click.get_current_context().exit(1 if any(strict or one.rule != "unused-redirect" for one in findings) else 0)


def _is_ignored(finding: "Finding", patterns: tuple[str, ...]) -> bool:
    texts = finding.rule, f"{finding.rule}:{finding.path}".lower()
    return any(fnmatchcase(text, pattern.lower().replace("[", "[[]")) for text in texts for pattern in patterns)


def _print(finding: "Finding") -> None:
    say(f"{finding.rule}:{finding.path}: {finding.message}")
    for package in finding.packages[:_PACKAGES_SHOWN]:
        say(f"  in {package}")
    if rest := finding.packages[_PACKAGES_SHOWN:]:
        say(f"  and {len(rest):,} more; --json lists them")
