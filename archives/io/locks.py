"""Keeping two programs from changing one file at once. Only structops takes these locks; a game does not."""

import contextlib
import fnmatch
import os
import zlib
from collections.abc import Iterator

from archives.errors import Error

# Seconds to wait for another run.
_PATIENCE = 120.0


@contextlib.contextmanager
def locked(path: str | os.PathLike[str], *, wait: bool = True, is_new: bool = False) -> Iterator[None]:
    """Hold the lock of a file that exists or `is_new`. If it may `wait`, a thread can take a lock that it holds."""
    folder, name = os.path.split(os.path.realpath(path))
    # The file itself cannot be locked, since it is about to be replaced by another.
    lock_file = os.path.join(folder, f".structops-{zlib.crc32(os.fsencode(name.lower())):08x}.lock")
    with _holding(lock_file, os.fspath(path), wait) if is_new or os.path.isfile(path) else contextlib.nullcontext():
        yield


def remove_stale_locks(folder: str | os.PathLike[str]) -> None:
    """A run that is killed leaves its lock file, though not the lock."""
    for name in fnmatch.filter(os.listdir(folder), ".structops-????????.lock"):
        with contextlib.suppress(Error, OSError), _holding(os.path.join(folder, name), name, wait=False):
            pass


@contextlib.contextmanager
def _holding(lock_file: str, path: str, wait: bool) -> Iterator[None]:
    import filelock  # It is slow to import, and reading never needs it.

    lock = filelock.FileLock(lock_file, is_singleton=wait)
    try:
        lock.acquire(timeout=_PATIENCE if wait else 0, poll_interval=0.01)
    except filelock.Timeout:
        raise Error(f"another run is changing {path if wait else os.path.dirname(lock_file)}") from None
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), path) from error
    try:
        yield
    finally:
        # Whoever was waiting sees that it is gone, and makes another. On Windows, filelock removes it by itself.
        with contextlib.suppress(OSError):
            if lock.lock_counter == 1:
                os.unlink(lock_file)
        lock.release()
