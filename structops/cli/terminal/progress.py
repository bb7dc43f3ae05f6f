"""Progress of long work, on a terminal only."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

# Work that is over sooner than this shows no bar.
_QUIET_SECONDS = 0.3
_REDRAW_SECONDS = 0.1
_WIDTH = 30


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Yields `advance(done, total)`. The bar is on stderr, and is wiped when the work is done or the block ends.

    A verb that prints as it goes can call `advance(0, 0)` first, which wipes the bar until the next step.
    """
    is_terminal, due, drawn = sys.stderr.isatty(), time.monotonic() + _QUIET_SECONDS, ""

    def draw(line: str) -> None:
        nonlocal drawn
        if line != drawn:
            sys.stderr.write(f"\r{line:<{len(drawn)}}" + ("" if line else "\r"))
            sys.stderr.flush()
            drawn = line

    def advance(done: int, total: int) -> None:
        nonlocal due
        if done >= total:
            draw("")
        elif is_terminal and (now := time.monotonic()) >= due + (_REDRAW_SECONDS if drawn else 0):
            due = now
            draw(f"[{'#' * (_WIDTH * done // total):-<{_WIDTH}}] {100 * done // total:3}%  {done:,}/{total:,}")

    try:
        yield advance
    finally:
        draw("")
