"""The `salvage` verb."""

import contextlib
import sys
from pathlib import Path

import click

from archives.io.files import naming
from structops.cli.common import (
    STREAM,
    display_name,
    json_option,
    read_input,
    refuse_same_file,
    say,
    say_json,
    write_document,
)
from structops.cli.terminal.progress import progress_bar
from structops.documents.base import counted
from structops.documents.save import SaveDocument
from structops.tools.salvage import recover as tool
from structops.tools.salvage.sections import ABSENT, FILLED, INCOMPLETE, MISSING

_DOUBTS_SHOWN = 10
_SECTION_TITLES = {
    MISSING: "Missing, and in {} (--fill takes them):",
    FILLED: "Taken from {}:",
    INCOMPLETE: "Incomplete (--take PATH takes the one in {} instead):",
    ABSENT: "Only in {}, but not where the damage is, so probably at their defaults (--take PATH takes one):",
}


@click.command()
@click.argument("file")
@click.option("-o", "--output", metavar="OUT", help="The new file. By default, NAME.salvaged.sav beside FILE.")
@click.option("--like", metavar="FILE", help="An older, undamaged save, which shows what is missing and has a header.")
@click.option("--fill", is_flag=True, help="Copy each lost section from the --like save.")
@click.option("--take", multiple=True, metavar="PATH", help="Copy this section from it, even if a part survives here.")
@click.option("--dry-run", is_flag=True, help="Only say what would be lost.")
@json_option
def salvage(
    file: str, output: str | None, like: str | None, fill: bool, take: tuple[str, ...], dry_run: bool, as_json: bool
) -> None:
    """Recover what is left of a damaged save, into a new file. FILE is never changed."""
    if file == STREAM and not (output or dry_run):
        raise click.UsageError("give the new file's name with -o")
    if (fill or take) and not like:
        raise click.UsageError("--fill and --take need the older save, as --like")
    output = output or str(Path(file).with_name(f"{Path(file).stem}.salvaged{Path(file).suffix}"))
    for source in filter(None, (file, like)):
        refuse_same_file(source, output)
    with naming(display_name(file)), progress_bar() as advance:
        (save, losses, repairs, doubts), found = tool.salvage_sections(read_input(file), like, fill, [*take], advance)
    by_state = {state: [one for one in found if one.state == state] for state in _SECTION_TITLES}
    if not dry_run:
        write_document(SaveDocument(save), file, output, backup=True)
    groups = {"losses": losses, "repairs": repairs, "doubts": doubts}
    # With the save on stdout, the report goes to stderr.
    with contextlib.redirect_stdout(sys.stderr if output == STREAM else sys.stdout):
        if as_json:
            names: dict[str, object] = {
                "file": display_name(file),
                "output": None if dry_run else output,
                "properties": len(save),
            }
            names |= {state: [one.path for one in group] for state, group in by_state.items() if like}
            say_json(names | {key: [one._asdict() for one in group] for key, group in groups.items()}, indent=2)
            return
        for title, group in (("Lost", losses), ("Repaired", repairs), ("In doubt", doubts[:_DOUBTS_SHOWN])):
            for line in [f"{title}:", *(f"  {damage}" for damage in group)] if group else ():
                say(line)
        if len(doubts) > _DOUBTS_SHOWN:
            say(f"  and {len(doubts) - _DOUBTS_SHOWN:,} more; --json lists them all")
        for state, title in _SECTION_TITLES.items():
            for line in [title.format(like), *(f"  {one}" for one in by_state[state])] if by_state[state] else ():
                say(line)
        if by_state[FILLED]:
            say("The sections from the older save are as they were then, so they may disagree with the rest.")
        kept = counted(len(save), "top-level property", "top-level properties")
        if losses or repairs or by_state[FILLED]:
            say(f"{'Would write' if dry_run else 'Wrote'} {output}, with {kept}.")
        else:
            say("No damage was found." + ("" if dry_run else f" {output} is an exact copy."))
