"""Oodle streams, unpacked by the optional pyooz package.

pyooz can crash on a damaged stream, so it runs in a child process. It has no packer: the only Oodle that can be
written is stored blocks, which hold their bytes as they are.
"""

import marshal
import os
import sys
from collections.abc import Sequence

from archives.errors import DecodeError
from archives.limits import check_unpacked_size
from archives.wrappers.oodle_worker import WRONG_SIZE

BLOCK = 256 * 1024
_STORED = b"\xcc\x0a"
_SECONDS_TO_START = 30
_BYTES_A_SECOND = 10_000_000


class WrongSizeError(DecodeError):
    actual: int


def is_oodle(stream: bytes) -> bool:
    return stream[:1] in (b"\x8c", b"\xcc")


def store(data: bytes) -> bytes:
    return b"".join(_STORED + data[start : start + BLOCK] for start in range(0, len(data), BLOCK))


def unpack(streams: Sequence[tuple[bytes, int]], offset: int) -> bytes:
    """The joined contents of (stream, unpacked size) pairs, the first of which is at a file's `offset`."""
    import importlib.util
    import subprocess

    if importlib.util.find_spec("ooz") is None:
        hint = "run `pip install pyooz`, or install structops with its `oodle` extra"
        raise DecodeError("the data is packed with Oodle, which needs the pyooz package", offset=offset, hint=hint)
    damaged = DecodeError("the Oodle data that starts here is damaged", offset=offset)
    # Each block has a header, which bounds what a stream can claim to hold.
    if any(not is_oodle(stream) or size > len(stream) * BLOCK // 2 for stream, size in streams):
        raise damaged
    total = sum(size for _, size in streams)
    check_unpacked_size(total, offset)
    try:
        child = subprocess.run(
            [sys.executable, "-P", os.path.join(os.path.dirname(__file__), "oodle_worker.py")],
            input=marshal.dumps((sys.path, list(streams))),
            capture_output=True,
            timeout=_SECONDS_TO_START + total / _BYTES_A_SECOND,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise damaged from None
    if child.returncode == WRONG_SIZE:
        index, actual = map(int, child.stdout.split())
        cause = f"the Oodle data should unpack to {streams[index][1]} bytes, but gives {actual}"
        error = WrongSizeError(cause, offset=offset, hint="the file is damaged")
        error.actual = actual
        raise error
    if child.returncode != 0 or len(child.stdout) != total:
        raise damaged
    return child.stdout
