"""--aes-key and --mod. Like --limit, each holds for the whole of a verb, which does not see it."""

import click

from archives.containers.access import accessing
from archives.containers.address import mod_stem
from archives.errors import Error

_EDITING = {"set", "edit", "patch", "import-table", "replace", "from-json", "duplicate"}
_WITHOUT_CONTAINERS = {"completion", "import-headers", "check"}


def _apply_keys(ctx: click.Context, param: click.Parameter, keys: tuple[str, ...]) -> None:
    try:
        ctx.with_resource(accessing(keys))
    except Error as error:
        raise click.BadParameter(str(error)) from None


def _apply_mod(ctx: click.Context, param: click.Parameter, name: str | None) -> None:
    try:
        ctx.with_resource(accessing(mod=None if name is None else mod_stem(name)))
    except Error as error:
        raise click.BadParameter(str(error)) from None


_key_option = click.option(
    "--aes-key",
    multiple=True,
    metavar="HEX",
    is_eager=True,
    expose_value=False,
    callback=_apply_keys,
    help="The key of an encrypted .pak or .utoc. Repeat it if the game has several.",
)
_mod_option = click.option(
    "--mod",
    metavar="NAME",
    expose_value=False,
    callback=_apply_mod,
    help="For CONTAINER::path, write the edit to the mod NAME, making it or adding to it. End NAME in _P.",
)


def container_options(command: click.Command) -> click.Command:
    if command.name in _EDITING:
        _mod_option(command)
    return command if command.name in _WITHOUT_CONTAINERS else _key_option(command)


def without_keys(words: list[str]) -> list[str]:
    """A command line that is fit to print."""
    pairs = zip(["", *words], words, strict=False)
    return [
        "KEY" if before == "--aes-key" else "--aes-key=KEY" if word.startswith("--aes-key=") else word
        for before, word in pairs
    ]
