"""The verbs that take a file's wrappers off and put them back, whatever is inside: unwrap and wrap."""

import contextlib

import click

from archives.errors import EncodeError, Error
from archives.io.files import naming, replace_file
from archives.io.locks import locked
from archives.io.origin import Origin
from archives.wrappers import stack
from archives.wrappers.base import Wrapper
from structops.cli.common import (
    STREAM,
    backup_option,
    display_name,
    is_same_file,
    note,
    read_input,
    refuse_same_file,
    write_output,
)
from structops.documents.opening import SAVE
from structops.saves.checks import doubts
from structops.saves.payload import is_payload


@click.command()
@click.argument("file")
@click.option("-o", "--output", required=True, metavar="OUT", help="The file to write, or - for stdout.")
@backup_option
def unwrap(file: str, output: str, backup: bool) -> None:
    """Write what is inside a file's compression and the game's own header, even if that holds no properties."""
    refuse_same_file(file, output)
    with naming(display_name(file)):
        layers, payload = _peeled(read_input(file))
    write_output(output, payload, SAVE, backup=backup)
    note(f"took off {stack.describe_layers(layers)}")


@click.command()
@click.argument("file")
@click.argument("payload_file", metavar="PAYLOAD")
@click.option("-o", "--output", metavar="OUT", help="Write here instead of in place.")
@backup_option
def wrap(file: str, payload_file: str, output: str | None, backup: bool) -> None:
    """Put PAYLOAD, which unwrap wrote, back inside the wrappers of FILE. It is written in place unless -o is given."""
    if file == payload_file or is_same_file(file, payload_file):
        raise click.UsageError("FILE is the wrapped file, and PAYLOAD is what unwrap made of it")
    refuse_same_file(payload_file, output or file)
    is_in_place = file != STREAM and (not output or is_same_file(file, output))
    payload = read_input(payload_file)
    with locked(file) if is_in_place else contextlib.nullcontext(), naming(display_name(file)):
        original = read_input(file)
        layers, before = _peeled(original)
        data = original if payload == before else _wrapped(layers, payload)
        if not is_in_place:
            write_output(output or STREAM, data, SAVE, backup=backup)
        elif data != original and (kept := replace_file(file, data, backup=backup, origin=Origin(file, original))):
            note(f"the old file is kept as {kept}")


def _peeled(data: bytes) -> tuple[tuple[Wrapper, ...], bytes]:
    layers, payload = stack.peel(data, is_payload)
    if not layers:
        raise Error("it has no wrapper that is known", hint="`structops info` says what it is")
    return layers, payload


def _wrapped(layers: tuple[Wrapper, ...], payload: bytes) -> bytes:
    data = stack.wrap(layers, payload)
    again, unwrapped = stack.peel(data, is_payload)
    if unwrapped != payload or len(again) != len(layers):
        raise EncodeError("the new file would not unwrap to the same payload", hint="is PAYLOAD what unwrap wrote?")
    for doubt in doubts(None, layers):
        note(doubt)
    if not is_payload(payload):
        note("the payload's layout is not known, so any size, offset or checksum inside it is left as you gave it")
    return data
