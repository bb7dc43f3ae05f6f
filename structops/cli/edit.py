"""The `edit` verb. The user's text is a file beside the one being edited, and stays there until it has been written."""

import contextlib
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from archives.errors import Error, explain, printable
from archives.io.json_text import load_json
from structops.cli.common import (
    ARGUMENTS,
    STREAM,
    Selection,
    backup_option,
    is_same_file,
    mod_to_write,
    note,
    note_doubts,
    opened,
    opened_to_change,
    path_steps,
    selection_options,
    write_document,
)
from structops.cli.container_options import without_keys
from structops.core.paths import spell_path
from structops.documents.base import OpenOptions
from structops.documents.read_only import refuse_read_only
from structops.tools.edit import fingerprint, is_same_json, text_to_edit, with_text
from structops.tools.json_location import placed

# A draft's name has the fingerprints of the file that it was made from, and of the place in it.
_DRAFT_NAME = re.compile(r"\.edit-([0-9a-f]{12})-([0-9a-f]{8})-\w+\.json\Z")


@click.command()
@click.argument("file")
@click.argument("path", default="")
@click.option("--resume", metavar="JSON", help="Continue an unfinished edit from the JSON file that it left.")
@click.option("--force", is_flag=True, help="Write even though FILE has changed since the edit began.")
@click.option("-o", "--output", metavar="OUT", help="Write here instead of in place.")
@backup_option
@selection_options
def edit(
    file: str,
    path: str,
    resume: str | None,
    force: bool,
    output: str | None,
    backup: bool,
    selection: Selection,
    options: OpenOptions,
) -> None:
    """Edit a file as JSON, or only the value at PATH, in $VISUAL or $EDITOR."""
    if STREAM in (file, output, resume):
        raise click.UsageError("the editor needs the terminal, so - cannot be used here; see to-json and from-json")
    mod = mod_to_write(file, output)
    editor, steps, stamp = _editor(), path_steps(path), fingerprint(file)
    with opened(file, options) as document:
        refuse_read_only(document)
        steps = selection.steps(document) + steps
        original = text_to_edit(document, steps).encode()
        note_doubts(document)
    place = hashlib.sha256(spell_path(steps).encode("utf-8", "surrogatepass")).hexdigest()[:8]
    draft = Path(resume) if resume else _new_draft(Path(mod or output or file), f"{stamp}-{place}", original)
    own_name = _DRAFT_NAME.search(draft.name)
    if own_name and own_name[2] != place:
        hint = "give the PATH, --export and --row that it began with"
        raise click.UsageError(printable(f"{draft} is the text of another value ({hint})"))
    stamp = own_name[1] if own_name else stamp
    draft.stat()

    def write(text: bytes) -> None:
        with opened_to_change(file, output, options) as document:
            if not force and (not output or is_same_file(file, output)) and fingerprint(file) != stamp:
                hint = "--force writes over those changes, and -o writes to another file"
                raise click.ClickException(printable(f"{file} has changed since the edit began ({hint})"))
            try:
                write_document(with_text(document, steps, text), file, output, backup=backup)
            except Error as error:
                raise placed(error, str(draft), text, steps) from None

    is_finished = False
    try:
        while not is_finished:
            _run(editor, draft)
            try:
                if _is_unchanged(text := draft.read_bytes(), original):
                    note("nothing was changed, so nothing is written")
                else:
                    write(text)
                is_finished = True
            except Error as error:
                if not _is_terminal():
                    raise
                click.echo(f"Error: {explain(error)}", err=True)
                click.confirm("Open it again?", default=True, abort=True, err=True)
    finally:
        if own_name and (is_finished or (not resume and draft.is_file() and draft.read_bytes() == original)):
            draft.unlink(missing_ok=True)
        elif not is_finished and draft.exists():
            note(f"your text is kept; to go on: {_command_again([] if resume else ['--resume', str(draft)])}")


def _command_again(more: list[str]) -> str:
    words = ["structops", *without_keys(click.get_current_context().meta[ARGUMENTS])]
    end = words.index("--") if "--" in words else len(words)
    words[end:end] = more
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _editor() -> list[str]:
    command = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    if not command or os.path.isfile(command):  # A path with spaces in it needs no quotes.
        return [command or ("notepad" if os.name == "nt" else "vi")]
    try:
        return (
            [word.strip('"') for word in shlex.split(command, posix=False)] if os.name == "nt" else shlex.split(command)
        )
    except ValueError as error:
        raise click.UsageError(printable(f"the editor's command {command} cannot be read: {error}")) from None


def _new_draft(beside: Path, stamp: str, text: bytes) -> Path:
    handle, name = tempfile.mkstemp(".json", f"{beside.name[:100]}.edit-{stamp}-", beside.parent)
    draft = beside.with_name(Path(name).name)
    try:
        with open(handle, "wb") as file:
            file.write(text)
    except OSError:
        draft.unlink()
        raise
    return draft


def _run(editor: list[str], draft: Path) -> None:
    try:
        status = subprocess.run(
            [shutil.which(editor[0]) or editor[0], *editor[1:], draft.absolute()], check=False
        ).returncode
    except OSError as error:
        raise click.ClickException(f"the editor did not start: {explain(error)} (set VISUAL or EDITOR)") from None
    if status:
        raise click.ClickException(f"the editor ended with status {status}, so nothing is written")


def _is_unchanged(text: bytes, original: bytes) -> bool:
    """An editor may have changed the line ends, the indentation or the encoding."""
    with contextlib.suppress(Error):
        return text == original or is_same_json(load_json(text), load_json(original))
    return False
