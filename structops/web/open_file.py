"""A file that is open in the editor: what it held, and the edits that have not been saved.

Those two are all of its state. The edited document is made again from them after an undo, a refused edit or a cancel,
so a half-made change is never seen or written.
"""

import contextlib
import itertools
import os
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from archives.containers.access import accessing
from archives.containers.address import split_address
from archives.errors import Error
from archives.io.files import naming
from archives.io.locks import locked
from archives.io.transaction import warn_if_interrupted
from structops.documents.base import Document, OpenOptions
from structops.documents.file_type import refuse_other_type
from structops.documents.mods import changing_mod, is_in_mod, write_mod
from structops.documents.opening import description_of, open_document
from structops.documents.read_only import ReadOnlyDocument, refuse_read_only
from structops.tools.diff.changes import RawChange
from structops.tools.diff.compare import changes_between
from structops.tools.edit import fingerprint
from structops.tools.query.known_types import KnownTypes
from structops.tools.tree import Tree
from structops.web.edits import Action, Done
from structops.web.grid import Grid

_REVISIONS = map(str, itertools.count(1))


class ChangedError(Error):
    """The file is not what it was when it was opened."""


class History(NamedTuple):
    made: tuple[tuple[Action, Done], ...] = ()
    undone: tuple[tuple[Action, Done], ...] = ()
    # The page sends it back with an edit, since a position means something else after another tab's edit.
    revision: str = ""


class OpenFile:
    def __init__(self, name: str, options: OpenOptions, mod: str | None = None) -> None:
        """`mod` is one that it has been saved to, whose version of it then counts."""
        self.name, self.options, self.mod = name, options, mod
        with self.access():
            if not split_address(name):
                warn_if_interrupted(name)
            self._fingerprint = self._read_fingerprint()
            self.original = open_document(name, options)
            self.original.main()  # It may ask for mappings.
        self.history = History(revision=self._fingerprint)
        # The newer file with these edits moved to it, which the user has been shown and has yet to agree to.
        self.proposed: OpenFile | None = None
        self.is_read_only = isinstance(self.original, ReadOnlyDocument)
        self._edited: Document | None = None
        self.grids: dict[str, Grid] = {}

    @contextlib.contextmanager
    def access(self) -> Iterator[None]:
        with naming(self.name), accessing(self.options.aes_key, self.mod):
            yield

    @property
    def document(self) -> Document:
        if not self.history.made and self._edited is None:
            return self.original
        return self._editable()

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.document)

    @cached_property
    def known(self) -> KnownTypes:
        return KnownTypes(self.original, None, self.options.usmap)

    def _editable(self) -> Document:
        if self._edited is None:
            with warnings.catch_warnings(action="ignore"):  # They have been shown.
                document = self.original.reopened(self.options)
                for edit, _ in self.history.made:
                    edit.apply(document, self.known)
            self._edited = document
        return self._edited

    def forget(self) -> None:
        """Drop all that was worked out from the edited document, and the document too."""
        self._edited = None
        self.grids.clear()
        vars(self).pop("tree", None)

    def recover(self) -> None:
        """After work that was cut short anywhere, even in decoding a value of the original."""
        self.forget()
        vars(self).pop("known", None)
        if not self.is_read_only:
            self.original = self.original.reopened(self.options)

    def apply(self, edit: Action) -> Done:
        refuse_read_only(self.original)
        document, made, self.proposed = self._editable(), self.history.made, None
        try:
            done = edit.apply(document, self.known)
            document.content()  # Some values are refused only as they are encoded.
        except BaseException:
            self.forget()
            raise
        if done.is_change:
            self.history = History((*made, (edit, done)), (), next(_REVISIONS))
        else:
            self._edited = None
        vars(self).pop("tree", None)
        self.grids = {path: grid for path, grid in self.grids.items() if grid.follow(edit)}
        return done

    def undo(self, *, is_redo: bool = False) -> str:
        """Returns the path at which to see what it has done."""
        made, undone, _ = self.history
        if not (last := (undone if is_redo else made)[-1:]):
            return ""
        self.forget()
        self.proposed = None
        lists = (made + last, undone[:-1]) if is_redo else (made[:-1], undone + last)
        self.history = History(*lists, next(_REVISIONS))
        [(edit, done)] = last
        return done.path if is_redo else getattr(edit, "path", "")

    def scratch(self) -> Document:
        """The edited document, for a trial that may change it. The next use makes another."""
        refuse_read_only(self.original)
        document = self._editable()
        self.forget()
        return document

    def changes(self) -> list[RawChange]:
        return changes_between(self.original, self.document) if self.history.made else []

    def is_stale(self) -> bool:
        with warnings.catch_warnings(action="ignore"):
            try:
                return self._read_fingerprint() != self._fingerprint
            except (Error, OSError):
                return True

    def _read_fingerprint(self) -> str:
        """A replay may be larger than memory, and is never written."""
        if self.name.lower().endswith(".replay") and os.path.isfile(self.name):
            return str(os.stat(self.name).st_mtime_ns)
        return fingerprint(self.name)

    def save(self) -> list[Path]:
        """Returns the backups."""
        with locked(self.name):
            self._refuse_stale()
            return self.document.write(self.name, backup=True)

    def save_as(self, target: str) -> list[Path]:
        refuse_read_only(self.original)
        refuse_other_type(target, [description_of(self.document)])
        return self.document.write(target, backup=True)

    def save_as_mod(self, stem: str) -> tuple[list[Path], list[Path]]:
        """Returns the mod's files, and the backups."""
        os.makedirs(os.path.dirname(stem) or os.curdir, exist_ok=True)
        with changing_mod(stem):
            self._refuse_stale()
            with accessing(mod=stem):
                if is_in_mod(stem, self.name) and self.is_stale():
                    self.mod = stem  # So that the edits can be moved to its version.
                    raise ChangedError(f"the mod {stem} has another version of it, so nothing is written")
                mod = write_mod(stem, self.name, self.document, backup=True)
        self.mod = stem
        return mod.files, mod.backups

    def _refuse_stale(self) -> None:
        if self.is_stale():
            raise ChangedError("another program has changed it, so nothing is written")
