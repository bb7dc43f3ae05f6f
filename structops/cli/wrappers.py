"""The verbs that take a file's wrappers off and put them back, whatever is inside: unwrap and wrap."""

import contextlib

import click

from archives.errors import EncodeError, Error
from archives.io.files import naming, replace_file
from archives.io.locks import locked
from archives.io.origin import Origin
from archives.wrappers import stack
from structops.cli.common import (
    STREAM,
    backup_option,
    display_name,
    is_same_file,
    note,
    profile_option,
    read_input,
    refuse_same_file,
    write_output,
)
from structops.documents.opening import SAVE
from structops.saves.checks import doubts
from structops.saves.payload import is_payload
from structops.saves.unwrapping import Unwrapped, choice_of, peel


@click.command()
@click.argument("file")
@click.option("-o", "--output", required=True, metavar="OUT", help="The file to write, or - for stdout.")
@profile_option
@backup_option
def unwrap(file: str, output: str, profile: str | None, backup: bool) -> None:
    """Write what is inside a file's compression and the game's own header, even if that holds no properties."""
    refuse_same_file(file, output)
    with naming(display_name(file)):
        layers, payload, _ = _peeled(read_input(file), profile)
    write_output(output, payload, SAVE, backup=backup)
    note(f"took off {stack.describe_layers(layers)}")


@click.command()
@click.argument("file")
@click.argument("payload_file", metavar="PAYLOAD")
@click.option("-o", "--output", metavar="OUT", help="Write here instead of in place.")
@profile_option
@backup_option
def wrap(file: str, payload_file: str, output: str | None, profile: str | None, backup: bool) -> None:
    """Put PAYLOAD, which unwrap wrote, back inside the wrappers of FILE. It is written in place unless -o is given."""
    if file == payload_file or is_same_file(file, payload_file):
        raise click.UsageError("FILE is the wrapped file, and PAYLOAD is what unwrap made of it")
    refuse_same_file(payload_file, output or file)
    is_in_place = file != STREAM and (not output or is_same_file(file, output))
    payload = read_input(payload_file)
    with locked(file) if is_in_place else contextlib.nullcontext(), naming(display_name(file)):
        original = read_input(file)
        found = _peeled(original, profile)
        data = original if payload == found.payload else _wrapped(found, payload)
        if not is_in_place:
            write_output(output or STREAM, data, SAVE, backup=backup)
        elif data != original and (kept := replace_file(file, data, backup=backup, origin=Origin(file, original))):
            note(f"the old file is kept as {kept}")


def _peeled(data: bytes, profile: str | None) -> Unwrapped:
    found = peel(data, profile)
    if not found.wrappers:
        raise Error("it has no wrapper that is known", hint="`structops info` says what it is")
    return found


def _wrapped(found: Unwrapped, payload: bytes) -> bytes:
    layers = found.wrappers
    data = stack.wrap(layers, payload)
    again, unwrapped, _ = peel(data, choice_of(found.profile))
    if unwrapped != payload or len(again) != len(layers):
        raise EncodeError("the new file would not unwrap to the same payload", hint="is PAYLOAD what unwrap wrote?")
    for doubt in doubts(None, layers):
        note(doubt)
    if not is_payload(payload):
        why = "the payload is not read" if found.is_readable else "the payload's layout is not known"
        note(f"{why}, so any size, offset or checksum inside it is left as you gave it")
    return data
