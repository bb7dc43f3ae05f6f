"""One job on each of many files: in order, on every core, with progress, and going on past a bad file."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import sys
import warnings
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import click

from archives.containers.access import Access, accessing, current_access
from archives.errors import Error, explain
from archives.io.file_types import NotASaveError
from archives.limits import Limits, current_limits, limits
from structops.cli.common import PackedOptions, display_name, note, opened, worker_pool
from structops.cli.terminal.progress import progress_bar
from structops.documents.base import Document, OpenOptions, counted
from structops.tools.folders import Listed, Listing

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

T = TypeVar("T")
# It must pickle, and so must its result. Its notes are warnings.
Job = Callable[[Listed, OpenOptions], T]
# With less to share out than this, starting processes takes longer than it saves.
_FILES_WORTH_SHARING, _BYTES_WORTH_SHARING = 100, 1 << 18
_BATCH_FILES, _BATCH_BYTES = 16, 1 << 17
# The most that Windows can wait on.
_MOST_JOBS = 61
_REPEATS_SHOWN = 3

jobs_option = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="For many files, use this many processes. By default, one for each core.",
)


class Outcome(NamedTuple, Generic[T]):
    """With neither a result nor an error, the file is of another kind."""

    result: T | None
    error: str | None = None
    notes: Sequence[str] = ()


class Run:
    def __init__(self, listing: Listing, options: OpenOptions, jobs: int | None) -> None:
        self.listing, self._options, self._jobs = listing, options, jobs
        self.is_many = listing.has_folder or len(listing.files) > 1
        self.read, self.errors, self.foreign = 0, list(listing.errors), list[str]()
        self._notes: Counter[str] = Counter()

    def results(self, job: Job[T]) -> Iterator[tuple[Listed, T]]:
        """Of the files that could be read. The errors of the others are printed."""
        for file, outcome in self.outcomes(job):
            if outcome.result is not None:
                yield file, outcome.result
            elif outcome.error:
                say_error(outcome.error)

    def outcomes(self, job: Job[T]) -> Iterator[tuple[Listed, Outcome[T]]]:
        for error in self.listing.errors:
            say_error(error)
        files = self.listing.files
        with progress_bar() as advance, contextlib.closing(self._each(job, files)) as outcomes:
            for done, (file, outcome) in enumerate(zip(files, outcomes, strict=True), 1):
                # The bar is wiped only for what will be printed on the same screen.
                if outcome.notes or outcome.error or (outcome.result and sys.stdout.isatty()):
                    advance(0, 0)
                for message in outcome.notes:
                    self._note(file.name, message)
                if outcome.result is None and not outcome.error:
                    self.foreign.append(file.name)
                else:
                    self.read += not outcome.error
                    self.errors += filter(None, [outcome.error])
                    yield file, outcome
                advance(done, len(files))

    def fail(self, error: str) -> None:
        say_error(error)
        self.errors.append(error)

    def finish(self, *, with_count: bool = True) -> bool:
        """Say what was left out. Returns whether every file that should have been read was."""
        sys.stdout.flush()  # So that the notes come last where both streams go to one log.
        for message, count in self._notes.items():
            if count > _REPEATS_SHOWN:
                note(f"likewise in {counted(count - _REPEATS_SHOWN, 'more file')}: {message}")
        for names, nouns in (
            (self.foreign, ("file of another kind was", "files of other kinds were")),
            (self.listing.passed_over, ("backup, link or hidden folder was", "backups, links or hidden folders were")),
        ):
            if names:
                note(f"{counted(len(names), *nouns)} not read{', such as' if names[1:] else ':'} {names[0]}")
        if self.errors and self.is_many and with_count:
            note(f"read {counted(self.read, 'file')}; {len(self.errors):,} could not be read")
        if not (self.read or self.errors or self.listing.containers):
            say_error("there is no file to read")
            return False
        return not self.errors

    def _note(self, file: str, message: str) -> None:
        self._notes[message] += 1
        if self._notes[message] <= _REPEATS_SHOWN:
            note(f"{display_name(file)}: {message}" if self.is_many and file not in message else message)

    def _each(self, job: Job[T], files: list[Listed]) -> Generator[Outcome[T], None, None]:
        sizes = sorted(file.size for file in files)
        is_worth = len(files) >= _FILES_WORTH_SHARING or sum(sizes[:-1]) >= _BYTES_WORTH_SHARING
        jobs = min(self._jobs or (_cores() if is_worth else 1), len(files), _MOST_JOBS)
        # Only this process has stdin, and pipes such as /dev/fd/63.
        if jobs > 1 and all(file.below or os.path.isfile(file.name) for file in files):
            start = _Start(PackedOptions.of(self._options), current_limits(), current_access())
            yield from _in_processes(job, deque(_batches(files, jobs)), jobs, start)
        else:
            yield from (_outcome(job, file, self._options) for file in files)


def say_error(message: str) -> None:
    click.echo(f"Error: {message}", err=True)


@contextlib.contextmanager
def opened_unless_foreign(file: Listed, options: OpenOptions) -> Iterator[Document]:
    """For a job. The run passes over a file of another kind."""
    if file.is_surely_foreign():
        raise NotASaveError("it is a file of another kind")
    with opened(file.name, options) as document:
        yield document


def _outcome(job: Job[T], file: Listed, options: OpenOptions) -> Outcome[T]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            result, failure = job(file, options), None
        except (Error, OSError, MemoryError) as error:
            if file.is_foreign(error):
                return Outcome(None)
            result, failure = None, explain(error)
    return Outcome(result, failure, list(dict.fromkeys(str(one.message) for one in caught)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batches(files: list[Listed], jobs: int) -> Iterator[list[Listed]]:
    batch, most = list[Listed](), min(_BATCH_FILES, len(files) // jobs)
    for file in files:
        if batch and (len(batch) >= most or sum(one.size for one in batch) + file.size > _BATCH_BYTES):
            yield batch
            batch = []
        batch.append(file)
    yield batch


class _Start(NamedTuple):
    """All that the command line has put in force, for a process that starts afresh."""

    options: PackedOptions
    limits: Limits
    access: Access


def _in_processes(job: Job[T], batches: deque[list[Listed]], jobs: int, start: _Start) -> Iterator[Outcome[T]]:
    from concurrent.futures import BrokenExecutor

    while batches:
        running: deque[Future[list[Outcome[T]]]] = deque()
        with contextlib.suppress(BrokenExecutor), _pool(jobs) as pool:
            while batches:
                # Results wait here for their turn, so only so many are asked for ahead.
                while len(running) < min(len(batches), 8 * jobs):
                    running.append(pool.submit(_work, job, batches[len(running)], start))
                yield from running.popleft().result()
                batches.popleft()
        # A process has died, perhaps for want of memory. Each file that may be the cause gets one to itself.
        for file in batches.popleft() if batches else ():
            try:
                with _pool(1) as pool:
                    yield from pool.submit(_work, job, [file], start).result()
            except BrokenExecutor:
                yield Outcome(None, explain(Error(f"{file.name}: the process that was reading it has died")))


@contextlib.contextmanager
def _pool(jobs: int) -> Iterator[ProcessPoolExecutor]:
    sys.stdout.flush()  # A forked process would print it again.
    pool = worker_pool(jobs)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _work(job: Job[T], files: list[Listed], start: _Start) -> list[Outcome[T]]:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback.
    gc.set_threshold(200_000)
    with limits(**start.limits._asdict()), accessing(start.access.keys, start.access.mod):
        options = start.options.unpacked()
        return [_outcome(job, file, options) for file in files]
