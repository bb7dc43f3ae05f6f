"""Going through many entries on all cores: extracting them, and checking their hashes.

Threads do, since reading, writing, hashing and unpacking all let go of the interpreter.
"""

import contextvars
import filecmp
import itertools
import os
import re
import shutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from archives.containers.base import PIECE
from archives.containers.cipher import KeyMismatchError
from archives.containers.compression import UnknownMethodError
from archives.containers.iostore import MissingDataError
from archives.containers.mount import Entry
from archives.errors import DecodeError, Error, explain, quote
from archives.io.files import FilePath, move_to_backup, naming_os_errors, rename

T = TypeVar("T")
Progress = Callable[[int, int], None]
_BATCH_ENTRIES, _BATCH_BYTES, _MOST_THREADS = 256, 4 << 20, 32
# On any system: an empty step, a step up, a drive or a stream, and a backslash, which Windows takes for a slash.
_ESCAPES = re.compile(r"(^|/)[. ]*(/|$)|[\\:\x00\ud800-\udfff]")
_NOT_ON_WINDOWS = re.compile(
    r'[<>"|?*\x01-\x1f]|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d|conin\$|conout\$) *([./]|$)', re.I
)


class Extracted(NamedTuple):
    files: int
    size: int
    backups: list[str]
    failures: list[str]


class Checked(NamedTuple):
    hashes: int
    # How many entries could be read, and have no hash to be checked against.
    unhashed: int
    faults: list[str]


def _size(entry: Entry) -> int:
    try:
        return entry.size
    except DecodeError:  # Reading it says so.
        return 0


def _each(entries: Sequence[Entry], job: Callable[[Entry], T], progress: Progress | None) -> Iterator[T | DecodeError]:
    """The job's result for each entry. An error that every other entry would have too ends it all."""
    is_stopped = False

    def run(batch: Sequence[Entry]) -> list[T | DecodeError]:
        results: list[T | DecodeError] = []
        for entry in itertools.takewhile(lambda _: not is_stopped, batch):
            try:
                results.append(job(entry))
            except (KeyMismatchError, MissingDataError, UnknownMethodError):
                raise
            except DecodeError as error:
                results.append(error.with_traceback(None))
        return results

    def batches() -> Iterator[Sequence[Entry]]:
        start = held = 0
        for end, entry in enumerate(entries, 1):
            if (held := held + _size(entry)) >= _BATCH_BYTES or end - start == _BATCH_ENTRIES or end == len(entries):
                yield entries[start:end]
                start, held = end, 0

    threads, done = min(os.cpu_count() or 1, _MOST_THREADS), 0
    waiting: deque[Future[list[T | DecodeError]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        try:
            for batch in itertools.chain(batches(), [()]):
                if batch:
                    waiting.append(pool.submit(contextvars.copy_context().run, run, batch))
                while len(waiting) > (16 * threads if batch else 0):
                    yield from (results := waiting.popleft().result())
                    done += len(results)
                    if progress:
                        progress(done, len(entries))
        finally:
            is_stopped = True


def check_hashes(entries: Sequence[Entry], progress: Progress | None = None) -> Checked:
    def check(entry: Entry) -> bool:
        deque(entry.container.pieces(entry.position), maxlen=0)
        return entry.container.stored_hash(entry.position) is not None

    results = list(_each(entries, check, progress))
    return Checked(results.count(True), results.count(False), [str(one) for one in results if isinstance(one, Error)])


def extract(
    entries: Sequence[Entry],
    folder: FilePath,
    *,
    verify: bool = True,
    backup: bool = True,
    progress: Progress | None = None,
) -> Extracted:
    """Write each entry at its path under `folder`. One that fails leaves no file, and does not stop the others."""
    for entry in entries:
        if _ESCAPES.search(entry.path):
            error = DecodeError(f"the entry {quote(entry.path)} could lie outside the folder, so nothing is extracted")
            error.file = entry.container.file
            raise error
    os.makedirs(folder, exist_ok=True)
    root = os.path.realpath(folder)
    if os.name == "nt" and not root.startswith("\\\\"):  # Games have paths beyond the usual 260 characters.
        root = "\\\\?\\" + root
    free = shutil.disk_usage(root).free
    if (needed := sum(map(_size, entries))) > free and not os.listdir(root):
        raise Error(f"the entries take {needed:,} bytes, and the disk of {os.fspath(folder)} has {free:,} free")
    folders: set[str] = set()
    backups: list[str] = []

    def write(entry: Entry) -> int:
        target = os.path.join(root, *entry.path.split("/"))
        try:
            if os.name == "nt" and _NOT_ON_WINDOWS.search(entry.path):
                raise DecodeError(f"{entry.container.address(entry.position)}: Windows allows no such name")
            if (parent := os.path.dirname(target)) not in folders:
                if not Path(os.path.realpath(parent)).is_relative_to(root):
                    raise DecodeError(f"{target}: a link leads out of the folder")
                os.makedirs(parent, exist_ok=True)
                folders.add(parent)
            return _write(target, entry, verify, backups if backup else None)
        except (FileExistsError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
            raise DecodeError(explain(error)) from None

    results = list(_each(entries, write, progress))
    sizes = [one for one in results if isinstance(one, int)]
    return Extracted(len(sizes), sum(sizes), backups, [str(one) for one in results if isinstance(one, Error)])


def _write(target: str, entry: Entry, verify: bool, backups: list[str] | None) -> int:
    """There is no waiting for the disk, since the container still has the bytes."""
    pieces, exists = entry.container.pieces(entry.position, verify=verify), os.path.lexists(target)
    if exists and os.path.isdir(target):
        raise DecodeError(f"{target} is a folder")
    if not exists and entry.size <= PIECE:
        data = b"".join(pieces)
        with naming_os_errors(target), open(target, "xb") as file:
            return file.write(data)
    temporary = Path(target).with_name(f".structops-{os.urandom(8).hex()}.tmp")
    try:
        with naming_os_errors(target):
            with open(temporary, "xb") as file:
                size = sum(map(file.write, pieces))
            if not (os.path.isfile(target) and filecmp.cmp(temporary, target, shallow=False)):
                if exists and backups is not None:
                    backups.append(str(move_to_backup(Path(target))))
                rename(temporary, Path(target))
    finally:
        temporary.unlink(missing_ok=True)
    return size
