"""Holding back Python's garbage collector while a large value is decoded.

Decoding makes no garbage, yet the collector would go through the whole tree each time that it had grown by a quarter.

The threshold is raised, rather than the collector turned off, because a program may set either in another thread. A
threshold that is no longer ours shows that it has, and stays. So does one that another decode has raised.
"""

import gc

# No program would choose this. It is finite, so that a process which is forked in the meantime still collects.
_HELD = 20_000_003


def hold_collector() -> int:
    """The threshold to give to `release_collector`, or 0 if there is nothing to undo."""
    threshold = gc.get_threshold()[0]
    if not 0 < threshold < _HELD:
        return 0
    gc.set_threshold(_HELD)
    return threshold


def release_collector(threshold: int) -> None:
    held, younger, _ = gc.get_threshold()
    if held != _HELD:
        return
    try:
        # The collections of both young generations are overdue, and one pass does for the two.
        if gc.isenabled() and gc.get_count()[0] > threshold * younger:
            gc.collect(1)
    finally:
        if gc.get_threshold()[0] == _HELD:
            gc.set_threshold(threshold)
