"""The `structops` command as a process of its own."""

import gc
import io
import sys


def run() -> None:
    # A command builds one large tree and ends. Collecting every 700 objects would take a third of its time.
    gc.set_threshold(200_000)
    from structops.cli import main

    for stream in (sys.stdout, sys.stderr):
        # Windows would give a pipe its legacy code page.
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    try:
        main(prog_name="structops")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
