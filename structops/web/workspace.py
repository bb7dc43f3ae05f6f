"""The files that are open, and the options that they are opened with."""

import os
from collections.abc import Mapping
from typing import Any

from archives.containers.address import SEPARATOR
from archives.errors import Error
from structops.documents.base import OpenOptions
from structops.tools.settings import may_need_mappings, with_settings
from structops.web.command import command_line
from structops.web.folder import Folder
from structops.web.open_file import OpenFile


class Workspace:
    def __init__(self, folder: Folder, options: OpenOptions, flags: Mapping[str, str]) -> None:
        """`flags` spell the options for a command line."""
        self.folder, self.options, self._flags = folder, options, dict(flags)
        self.files: dict[str, OpenFile] = {}
        # For a container's file, the mod that it was last saved to.
        self._mods: dict[str, str | None] = {}

    @property
    def unsaved(self) -> list[str]:
        return [name for name, file in self.files.items() if file.history.made]

    def options_for(self, name: str) -> OpenOptions:
        return with_settings(name, self.options, with_mappings=may_need_mappings(name))

    def add_options(self, options: Mapping[str, Any], flags: Mapping[str, Any]) -> None:
        """What is empty stays as it was."""
        self.options = self.options._replace(**{name: value for name, value in options.items() if value})
        self._flags |= {flag: value for flag, value in flags.items() if value}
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
        flags = self._flags | ({"--mod": os.path.abspath(mod) if mod else "MyMod_P"} if separator else {})
        more = [word for pair in flags.items() for word in pair if separator or pair[0] != "--aes-key"]
        return command_line([words[0], os.path.abspath(path) + separator + entry, *words[1:], *more]) if words else ""
