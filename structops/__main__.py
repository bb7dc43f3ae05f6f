"""The `structops` command as a process of its own."""

import gc


def run() -> None:
    # A command builds one large tree and ends. Collecting every 700 objects would take a third of its time.
    gc.set_threshold(200_000)
    from structops.cli import main

    try:
        main(prog_name="structops")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
