"""Windows' shells leave `*`, and sometimes `~` and `%NAME%`, to the program. They are expanded only in file names."""

import glob
import os
from typing import Any

import click

_NAME_FILES = {
    "file",
    "files",
    "ini_files",
    "like",
    "output",
    "patch_file",
    "resume",
    "rows",
    "snapshot",
    "sources",
    "usmap",
}


def expand_file_names(command: click.Command) -> None:
    for param in command.params:
        if param.name in _NAME_FILES or (param.name == "paths" and command.name != "get"):
            param.callback = _expanding(param.callback)


def _expanding(callback: Any) -> Any:
    def expand(ctx: click.Context, param: click.Parameter, given: Any) -> Any:
        if isinstance(given, tuple):
            given = tuple(found for name in given for found in _expanded(name))
        elif given is not None:
            first, *others = _expanded(given)
            if others:
                raise click.BadParameter(f"it matches {len(others) + 1} files, and only one is wanted")
            given = first
        return callback(ctx, param, given) if callback else given

    return expand


def _expanded(name: str) -> list[str]:
    if os.path.exists(name):
        return [name]
    name = os.path.expandvars(os.path.expanduser(name))
    return sorted(glob.glob(name, recursive=True)) or [name]
