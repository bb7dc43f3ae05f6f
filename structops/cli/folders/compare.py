"""`diff` of two folders or containers: files are paired by their paths, and those that differ are compared by value."""

import filecmp
import functools
import itertools
import os
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

from archives.containers.address import split_address
from archives.errors import Error
from archives.io.files import read_source
from structops.cli.common import warn_of_doubts
from structops.cli.folders.running import Run, opened_unless_foreign
from structops.documents.base import Document, OpenOptions
from structops.tools.diff.patch_format import Operation
from structops.tools.folders import Listed, Listing

T = TypeVar("T")


class FileChange(NamedTuple, Generic[T]):
    # The path from the folder.
    file: str
    op: Operation
    # None if it can be compared only as bytes.
    values: T | None = None


def paired(old: str, new: str, options: OpenOptions, jobs: int | None) -> Run:
    """A run on each file that either side has. Letter case is ignored, as Windows and the engine ignore it."""
    before, listing = Listing([old]), Listing([new])
    listing.errors[:0], listing.passed_over[:0] = before.errors, before.passed_over
    older, newer = _by_path(before.files), _by_path(listing.files)
    gone = [Listed("", one.below, older=one) for key, one in older.items() if key not in newer]
    kept = [one._replace(older=older.get(key)) for key, one in newer.items()]
    listing.files = sorted(gone + kept, key=lambda one: one.below.lower())
    return Run(listing, options, jobs)


def _by_path(files: list[Listed]) -> dict[tuple[str, int], Listed]:
    """Paths that are the same but for their case are paired in order."""
    groups = itertools.groupby(sorted(files, key=lambda one: one.below.lower()), lambda one: one.below.lower())
    return {(path, at): one for path, group in groups for at, one in enumerate(group)}


def changed_files(run: Run, compare: Callable[[Document, Document], T]) -> Iterator[FileChange[T]]:
    for _, changes in run.results(functools.partial(_compared, compare)):
        yield from changes


def _compared(compare: Callable[[Document, Document], T], new: Listed, options: OpenOptions) -> list[FileChange[T]]:
    if not ((old := new.older) and new.name):
        return [FileChange(new.below, "remove" if old else "add")]
    ours, theirs = _parts(old), _parts(new)
    differing = [
        part
        for part in ours | theirs
        if part not in ours or part not in theirs or not _have_same_bytes(ours[part], theirs[part])
    ]
    stem = os.path.splitext(new.below)[0]
    # No value lies in a package's bulk files.
    changes: list[FileChange[T]] = [
        FileChange(stem + part, "add" if part not in ours else "change" if part in theirs else "remove")
        for part in differing
        if part not in ("", ".uexp")
    ]
    if len(changes) == len(differing):
        return changes
    try:
        with opened_unless_foreign(old, options) as before:
            warn_of_doubts(before)
        with opened_unless_foreign(new, options) as after:
            warn_of_doubts(after)
            return [FileChange(new.below, "change", compare(before, after)), *changes]
    except Error as error:
        if not new.is_foreign(error):
            raise
    return [FileChange(new.below, "change"), *changes]


def _parts(file: Listed) -> dict[str, str]:
    start = len(os.path.splitext(file.name)[0])
    return {"": file.name, **{name[start:].lower(): name for name in file.parts}}


def _have_same_bytes(one: str, other: str) -> bool:
    addresses = list(filter(None, map(split_address, (one, other))))
    if not addresses:
        return filecmp.cmp(one, other, shallow=False)
    from archives.containers.mount import mount

    if len(addresses) == 2:
        entries = [mount(container).find(path) for container, path in addresses]
        if entries[0].size != entries[1].size:
            return False
        # So most of a game is never read.
        hashes = [entry.container.stored_hash(entry.position) for entry in entries]
        if hashes[0] and hashes[0] == hashes[1]:
            return True
    return read_source(one)[0] == read_source(other)[0]
