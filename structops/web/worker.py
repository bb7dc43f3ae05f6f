"""Running the page's calls one at a time, on the main thread.

A document is not made for several threads. And only the main thread can be interrupted, as Ctrl+C does it, which is how
work is cancelled without every tool having to ask whether it should go on.
"""

import _thread
import contextlib
import queue
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

# Windows cannot interrupt a wait.
_WAKE_SECONDS = 0.25


class Cancelled(BaseException):
    """Like KeyboardInterrupt, it is no Exception, so nothing on the way takes it for a fault in the file."""


@dataclass
class Job:
    work: Callable[[], object]
    # A write is stopped only where it reports its progress.
    is_interruptible: bool
    is_cancelled: bool = False
    done: int = 0
    total: int = 0
    result: Future[object] = field(default_factory=Future)


class Worker:
    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._running: Job | None = None
        self._is_cancelling = False

    def submit(self, job: Job) -> None:
        self._queue.put(job)

    def cancel(self, job: Job) -> None:
        job.is_cancelled = True
        if job is self._running and job.is_interruptible and not self._is_cancelling:
            self._is_cancelling = True
            _thread.interrupt_main()

    def advance(self, done: int, total: int) -> None:
        """The progress callback for the job that is running."""
        if job := self._running:
            job.done, job.total = done, total
            if job.is_cancelled:
                raise Cancelled

    def run(self) -> None:
        """Until Ctrl+C."""
        with self._handling_interrupts():
            while True:
                with contextlib.suppress(queue.Empty):
                    self._run(self._queue.get(timeout=_WAKE_SECONDS))

    def _run(self, job: Job) -> None:
        try:
            try:
                self._running = job
                self.advance(0, 0)
                result = job.work()
            finally:
                self._running = None
        except (Cancelled, KeyboardInterrupt) as stop:
            self._running, result = None, {"cancelled": True}
            if isinstance(stop, KeyboardInterrupt):
                job.result.set_result(result)
                raise
        job.result.set_result(result)

    @contextlib.contextmanager
    def _handling_interrupts(self) -> Iterator[None]:
        def interrupted(*_: object) -> None:
            if not self._is_cancelling:
                raise KeyboardInterrupt
            self._is_cancelling = False
            if (job := self._running) and job.is_cancelled and job.is_interruptible:
                raise Cancelled

        before = signal.signal(signal.SIGINT, interrupted)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, before)
