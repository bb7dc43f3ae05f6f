"""The files that are open, and the options that they are opened with."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from archives.containers.address import SEPARATOR
from archives.containers.cipher import parse_keys
from archives.errors import Error
from structops.documents.base import OpenOptions
from structops.tools.settings import may_need_mappings, with_settings
from structops.web.command import command_line
from structops.web.folder import Folder
from structops.web.open_file import OpenFile


class Given(NamedTuple):
    """What the page has been told. It holds for one folder or container, since the next may be another game's."""

    engine: str = ""
    encoding: str = ""
    # A name in `Workspace.mappings`.
    usmap: str = ""


def _scope(name: str) -> str:
    path, separator, _ = name.partition(SEPARATOR)
    return path + separator if separator else os.path.dirname(name)


class Workspace:
    def __init__(self, folder: Folder, options: OpenOptions, flags: Mapping[str, str]) -> None:
        """`flags` spell the options for a command line."""
        self.folder, self.options, self._flags = folder, options, dict(flags)
        self.files: dict[str, OpenFile] = {}
        # Those that have been chosen in the page, by their files' names.
        self.mappings: dict[str, Any] = {}
        self._given: dict[str, Given] = {}
        # For a container's file, the mod that it was last saved to.
        self._mods: dict[str, str | None] = {}

    @property
    def unsaved(self) -> list[str]:
        return [name for name, file in self.files.items() if file.history.made]

    def options_for(self, name: str) -> OpenOptions:
        engine, encoding, usmap = self.given_for(name)
        given: dict[str, Any] = {"engine": engine, "encoding": encoding, "usmap": self.mappings.get(usmap)}
        options = self.options._replace(**{option: value for option, value in given.items() if value})
        return with_settings(name, options, with_mappings=may_need_mappings(name))

    def given_for(self, name: str) -> Given:
        return self._given.get(_scope(name), Given())

    def give(self, name: str, given: Given, key: str) -> None:
        """A key is tried on every container, since a wrong one does no harm."""
        if key:
            self.options = self.options._replace(aes_key=(*parse_keys(self.options.aes_key), *parse_keys(key)))
            self._flags["--aes-key"] = "KEY"
        self._given[_scope(name)] = given
        self.files = {name: self.files[name] for name in self.unsaved}

    def opened(self, name: str) -> OpenFile:
        name = self.folder.checked(name)
        return self.files.get(name) or self.open_afresh(name)

    def open_afresh(self, name: str) -> OpenFile:
        """Of the others, only those with edits stay in memory."""
        file = OpenFile(name, self.options_for(name), self._mods.get(name))
        kept = {key: one for key, one in self.files.items() if one.history.made or one.history.undone}
        self.files = kept | {name: file}
        return file

    def close(self, file: OpenFile) -> None:
        del self.files[file.name]
        self._mods[file.name] = file.mod

    def refuse_unsaved(self, top: str) -> None:
        """Before a file, or those below a folder, are written by something other than their own edits."""
        if waiting := [name for name in self.unsaved if top in (os.curdir, name) or name.startswith(f"{top}/")]:
            raise Error(f"{waiting[0]} has unsaved edits", hint="save or discard them first")

    def command(self, name: str, words: list[str], mod: str | None = None) -> str:
        """`words` are a verb, and what it is given after the file."""
        path, separator, entry = name.partition(SEPARATOR)
        given = {f"--{option}": value for option, value in self.given_for(name)._asdict().items() if value}
        flags = self._flags | given | ({"--mod": os.path.abspath(mod) if mod else "MyMod_P"} if separator else {})
        more = [word for pair in flags.items() for word in pair if separator or pair[0] != "--aes-key"]
        return command_line([words[0], os.path.abspath(path) + separator + entry, *words[1:], *more]) if words else ""
