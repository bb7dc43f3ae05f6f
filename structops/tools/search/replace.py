"""Replacing a GUID, a name or a string in a file in memory, or in files and folders, all together or not at all."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from archives.containers.address import split_address
from archives.errors import Error, SchemaError, quote
from archives.guid import Guid
from archives.io.file_types import PACKAGE_SUFFIXES, NotASaveError
from archives.io.files import OWN_FILES, FilePath, naming
from archives.io.transaction import Transaction, recover, refuse_interrupted, refuse_taken, stamp
from structops.core.node import Node
from structops.core.path_access import PathAccess
from structops.documents.base import Document, OpenOptions
from structops.documents.file_type import is_large_and_foreign
from structops.documents.opening import open_document
from structops.documents.read_only import refuse_read_only
from structops.packages.linker.files import uexp_beside
from structops.tools.edit import edit_after_dry_run
from structops.tools.folders import Listing
from structops.tools.search.byte_patterns import as_guid
from structops.tools.search.find import Match
from structops.tools.search.replace_values import ByteTarget, ValueReplacer
from structops.tools.search.replacers import Replacer, replacer_for

if TYPE_CHECKING:
    from archives.containers.mod import Mod

_MEANT_TO_BE_READ = (".sav", *PACKAGE_SUFFIXES)
_NOT_IN_NAMES = re.compile(r'[\0-\x1f/\\:*?"<>|]')
# A file that is skipped is searched in pieces, which overlap so that no match is cut in two.
_PIECE, _OVERLAP = 1 << 23, 1 << 16


class Replacement(NamedTuple):
    """What `replace` has done: the Matches that it `changed`, with their old values, and those that it `left`.

    `to_rename` lists the files and folders that have the old value in their names, and `skipped` those in a folder that
    are of no kind that can be read. `renamed` gives each file's new path by its old one. `kept` are the Matches that a
    game's profile says must stay.
    """

    changed: list[Match]
    left: list[Match]
    to_rename: list[str]
    skipped: list[str]
    renamed: dict[str, str]
    kept: list[Match]


def replace(
    target: PathAccess | FilePath | Iterable[FilePath],
    old: Guid | str,
    new: Guid | str,
    *,
    as_name: bool = False,
    partial: bool = False,
    in_bytes: Iterable[str] = (),
    dry_run: bool = False,
    backup: bool = True,
    hints: Mapping[str, Any] | None = None,
    engine: str | None = None,
    usmap: Any = None,
    rename_files: bool = False,
    profile: Any = None,
) -> Replacement:
    """Replace a Guid or text, in keys too, in a file that has been read or in files and folders on disk.

    With `as_name`, only names are replaced, in any letter case; with `partial`, inside longer text too. Matches in
    undecoded bytes are changed only where a pattern of `in_bytes` says. With `rename_files`, files that are named after
    the old value are renamed too. An error leaves everything as it was.

    Without either, old and new text that both spell GUIDs are taken as Guids.
    """
    if not (as_name or partial) and (old_id := as_guid(old)) is not None and (new_id := as_guid(new)) is not None:
        old, new = old_id, new_id
    job = ReplaceJob(replacer_for(old, new, names=as_name, partial=partial), in_bytes, rename_files=rename_files)
    if isinstance(target, PathAccess):
        if rename_files:
            raise SchemaError("only files on disk can be renamed", hint="give their paths")
        edit_after_dry_run(target, job.in_memory, dry_run=dry_run)
    else:
        options = OpenOptions(hints or {}, engine, usmap, profile=profile)
        paths = [target] if isinstance(target, str | os.PathLike) else list(target)
        job.on_disk(paths, lambda path: _whole(open_document(path, options)), dry_run=dry_run, backup=backup)
    return job.result()


class ReplaceJob:
    def __init__(self, replacer: Replacer, in_bytes: Iterable[str], *, rename_files: bool = False) -> None:
        self._replacer, self.rename_files = replacer, rename_files
        self._targets = [ByteTarget(text) for text in ([in_bytes] if isinstance(in_bytes, str) else in_bytes)]
        self.files: dict[str, ValueReplacer] = {}
        self.to_rename: list[str] = []
        self.renamed: dict[Path, Path] = {}
        self.skipped: list[str] = []
        self.backups: list[Path] = []

    def in_memory(self, document: Document) -> None:
        self.files[""] = ValueReplacer(self._replacer, self._targets).run(*_whole(document))
        self._check_targets()

    def _check_targets(self) -> None:
        """A pattern that chooses nothing is a mistake, which would leave the old value where it is not wanted."""
        is_any_left = any(done.left for done in self.files.values())
        for target in self._targets:
            if not target.is_used and (is_any_left or target.text != "**"):
                raise SchemaError(f"{quote(target.text)} selects no match in undecoded bytes that can be changed")

    def result(self) -> Replacement:
        changed = [match._replace(file=name) for name, done in self.files.items() for _, match in done.changed]
        left = [match._replace(file=name) for name, done in self.files.items() for _, match in done.left + done.strings]
        kept = [match._replace(file=name) for name, done in self.files.items() for _, match in done.kept]
        renamed = {str(old): str(new) for old, new in self.renamed.items()}
        return Replacement(changed, left, self.to_rename, self.skipped, renamed, kept)

    @property
    def is_move(self) -> bool:
        """Whether something is being given a new id throughout, so that a match that is left may undo the job."""
        return self.rename_files or any(done.is_move for done in self.files.values())

    def on_disk(
        self,
        paths: Sequence[FilePath],
        open_file: Callable[[Path], tuple[Document, Node]],
        *,
        dry_run: bool,
        backup: bool,
        advance: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        if dry_run:
            refuse_interrupted(_reach(paths)[0])
        else:
            undo_interrupted(paths)
        files = self._list(paths)
        if self.rename_files:
            self._plan_renames(path for path, _ in files)
        with Transaction(backup=backup) as transaction:
            for count, (path, is_named) in enumerate(files):
                advance(count, len(files))
                stamps = {one: stamp(one) for one in (path, uexp_beside(path))}
                with naming(str(path)):
                    encoded = self._edit(path, is_named, open_file)
                if encoded and not dry_run:
                    transaction.stage(encoded, stamps)
            self._check_targets()
            for old, new in () if dry_run else self.renamed.items():
                transaction.stage_rename(old, new.name)
            self.backups = transaction.commit()

    def in_containers(
        self,
        paths: Sequence[str],
        open_file: Callable[[str], tuple[Document, Node]],
        stem: str | None,
        *,
        backup: bool,
        advance: Callable[[int, int], None],
    ) -> "Mod | None":
        """What changes goes into the mod `stem`, which is returned if anything did. With none, it is a dry run."""
        from structops.documents import mods

        if self.rename_files:
            raise SchemaError("a mod cannot rename the game's files", hint="`structops duplicate` copies a package")
        listing, mod = Listing(paths), None
        if listing.errors:
            raise Error(listing.errors[0])
        files = [one for one in listing.files if split_address(one.name) or not one.below]
        if len({mods.address_for_mod(one.name)[0] for one in files}) > 1:
            raise SchemaError("a mod is for one game", hint="name the folder that holds all of its containers")
        with mods.changing_mod(stem) if stem else contextlib.nullcontext():
            for count, file in enumerate(files):
                advance(count, len(files))
                if file.is_surely_foreign():
                    self.skipped.append(file.name)
                    continue
                with naming(file.name):
                    document, node = open_file(file.name)
                    refuse_read_only(document)
                    done = ValueReplacer(self._replacer, self._targets).run(document, node)
                self.files[file.name] = done
                if done.changed and stem:
                    mods.add_document(mod := mod or mods.mod_for(stem, file.name), file.name, document)
            self._check_targets()
            if mod:
                mod.write(backup=backup)
        return mod

    def _plan_renames(self, files: Iterable[Path]) -> None:
        for path in files:
            if (name := self._replacer.renamed(path.name)) == path.name:
                continue
            if _NOT_IN_NAMES.search(name) or name.startswith("."):
                raise SchemaError(f"{path} cannot be renamed to {quote(name)}")
            self.renamed[path] = new = path.with_name(name)
            if path.suffix.lower() in PACKAGE_SUFFIXES and uexp_beside(path).exists():
                self.renamed[uexp_beside(path)] = uexp_beside(new)
        refuse_taken(self.renamed)
        self.to_rename = [path for path in self.to_rename if Path(path) not in self.renamed]

    def _edit(
        self, path: Path, is_named: bool, open_file: Callable[[Path], tuple[Document, Node]]
    ) -> dict[Path, bytes]:
        if not is_named and is_large_and_foreign(path):
            self._skip(path)
            return {}
        try:
            document, node = open_file(path)
            refuse_read_only(document)
        except NotASaveError as error:
            if is_named or path.suffix.lower() in _MEANT_TO_BE_READ or error.may_have_been_one:
                raise
            self._skip(path)
            return {}
        done = self.files[str(path)] = ValueReplacer(self._replacer, self._targets).run(document, node)
        return document.encoded(path) if done.changed else {}

    def _skip(self, path: Path) -> None:
        """A file of another kind is never changed, but it may hold the value too."""
        self.skipped.append(str(path))
        offsets: set[int] = set()
        with path.open("rb") as file:
            for start in range(0, path.stat().st_size, _PIECE):
                file.seek(start)
                matches = self._replacer.in_bytes(file.read(_PIECE + _OVERLAP))
                offsets.update(start + match.offset for match in matches)
        if offsets:
            done = self.files[str(path)] = ValueReplacer(self._replacer, ())
            done.left.append(("(whole file)", Match("", None, tuple(sorted(offsets)), "whole file")))

    def _list(self, paths: Sequence[FilePath]) -> list[tuple[Path, bool]]:
        """Each file once, and whether it was named itself."""
        files: dict[Path, tuple[Path, bool]] = {}
        for path in map(Path, paths):
            for found in self._below(path) if path.is_dir() else [path]:
                if found is path or found.resolve() not in files:
                    files[found.resolve()] = found, found is path
        self.to_rename += [str(path) for path, _ in files.values() if self._replacer.is_in_name(path.name)]
        return list(files.values())

    def _below(self, top: Path) -> Iterator[Path]:
        for folder, names, others in _walk(top):
            self.skipped += [str(folder / name) for name in others]
            self.to_rename += [str(folder)] * self._replacer.is_in_name(folder.name)
            packages = {uexp_beside(name).name for name in names if name.lower().endswith(PACKAGE_SUFFIXES)}
            for name in names:
                if not (OWN_FILES.fullmatch(name) or name in packages):
                    yield folder / name


def undo_interrupted(paths: Iterable[FilePath]) -> bool:
    return recover(*_reach(paths))


def _reach(paths: Iterable[FilePath]) -> tuple[list[Path], set[Path]]:
    """The folders and the files that a run on these paths may change, wherever links lead."""
    folders, files = set(), set()
    for path in map(Path, paths):
        if not path.is_dir():
            files |= {path.resolve(), uexp_beside(path).resolve()}
            continue
        for folder, names, _ in _walk(path):
            folders.add(folder.resolve())
            files |= {(folder / name).resolve() for name in names}
    return sorted(folders | {file.parent for file in files}), files


def _walk(top: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Each folder with its files, and what is passed over: hidden folders such as .git, links to folders, and pipes."""
    pending = [top]
    while pending:
        folder = pending.pop()
        entries = sorted(folder.iterdir())
        inner = [one for one in entries if one.is_dir() and not one.is_symlink() and not one.name.startswith(".")]
        files = [one for one in entries if one.is_file()]
        yield folder, [one.name for one in files], sorted(one.name for one in {*entries} - {*inner, *files})
        pending += reversed(inner)


def _whole(document: Document) -> tuple[Document, Node]:
    return document, document.root()
