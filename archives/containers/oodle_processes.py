"""Oodle for containers: child processes that stay, since a game has too many entries to start one for each.

pyooz can crash on a damaged stream, so it never runs in the user's process. This file is also the child's program.
"""

import atexit
import contextlib
import marshal
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import IO, cast

_SECONDS = 30
_BYTES_A_SECOND = 10_000_000
# By the id of their parent, since a fork inherits the list and must not talk to them.
_IDLE: dict[int, list["subprocess.Popen[bytes]"]] = {}


def unpack(streams: Sequence[tuple[bytes, int]]) -> bytes | None:
    """The joined contents of (stream, unpacked size) pairs, or None if they are damaged."""
    idle, total = _IDLE.setdefault(os.getpid(), []), sum(size for _, size in streams)
    try:
        child = idle.pop()
    except IndexError:
        pipe, command = subprocess.PIPE, [sys.executable, "-P", __file__]
        child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    watchdog = threading.Timer(_SECONDS + total / _BYTES_A_SECOND, child.kill)
    watchdog.start()
    plain = None
    try:
        with contextlib.suppress(OSError):
            request = marshal.dumps((sys.path, list(streams)))
            _send(cast(IO[bytes], child.stdin), len(request).to_bytes(8) + request)
            # The last byte says that the child has survived.
            if len(reply := cast(IO[bytes], child.stdout).read(total + 1)) == total + 1:
                plain = reply[:total]
    finally:
        watchdog.cancel()
        if plain is None:
            _stop(child)
        else:
            idle.append(child)
    return plain


def _send(pipe: IO[bytes], data: bytes) -> None:
    pipe.write(data)
    pipe.flush()


def _stop(child: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError), child:
        child.kill()


@atexit.register
def _stop_all() -> None:
    for child in _IDLE.pop(os.getpid(), ()):
        _stop(child)


def _serve() -> None:
    while size := int.from_bytes(sys.stdin.buffer.read(8)):
        sys.path[:], streams = marshal.loads(sys.stdin.buffer.read(size))
        import ooz

        pieces = [ooz.decompress(stream, size) for stream, size in streams]
        if list(map(len, pieces)) != [size for _, size in streams]:
            return
        _send(sys.stdout.buffer, b"".join([*pieces, b"\0"]))


if __name__ == "__main__":
    _serve()
