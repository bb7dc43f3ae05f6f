"""Archives on files, and the one way that the project replaces a file.

The new bytes are complete and on disk under another name before they take the old file's place, so that a crash or a
full disk leaves either the old file or the new one.
"""

from __future__ import annotations

import contextlib
import errno
import io
import itertools
import os
import re
import stat
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from archives.archive import Policy, as_string
from archives.errors import Error
from archives.limits import check_file_size
from archives.memory import Reader, Writer
from archives.versions import NEWEST, Versions

if TYPE_CHECKING:
    from pathlib import Path

FilePath = str | os.PathLike[str]
Source = FilePath | bytes | bytearray | memoryview | BinaryIO
# The names of backups, and of what an interrupted write leaves.
OWN_FILES = re.compile(r".*\.(bak[0-9]*|pending)|\.structops-.*")


@contextlib.contextmanager
def load_file(
    path: FilePath, versions: Versions = NEWEST, *, names: Policy = as_string, objects: Policy = as_string
) -> Iterator[Reader]:
    """A loading archive over a file. Errors raised inside the `with` block name the file."""
    with naming(os.fspath(path)):
        yield Reader(read_source(path)[0], versions, names=names, objects=objects)


@contextlib.contextmanager
def save_file(
    path: FilePath, versions: Versions = NEWEST, *, names: Policy = as_string, objects: Policy = as_string
) -> Iterator[Writer]:
    """A saving archive that replaces a file when the `with` block ends, and leaves it alone if the block fails."""
    writer = Writer(versions, names=names, objects=objects)
    with naming(os.fspath(path)):
        yield writer
    replace_file(path, bytes(writer))


@contextlib.contextmanager
def naming(file: str | None) -> Iterator[None]:
    """Give a file's name to the errors that are raised inside the block."""
    try:
        yield
    except Error as error:
        error.file = error.file or file
        raise


def read_source(source: Source) -> tuple[bytes, str | None]:
    """The bytes of a path, a buffer or an open binary file, and its name if it has one."""
    if isinstance(source, bytes | bytearray | memoryview):
        check_file_size(len(source))
        return bytes(source), None
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file, naming(os.fspath(source)):
            status = os.fstat(file.fileno())
            check_file_size(status.st_size)
            return file.read() if stat.S_ISREG(status.st_mode) else _read_stream(file), os.fspath(source)
    if not hasattr(source, "read") or not isinstance(source.read(0), bytes):
        raise TypeError(f"expected a path, bytes or a file opened in binary mode, got {type(source).__name__}")
    with naming(name_of(source)):
        return _read_stream(source), name_of(source)


def _read_stream(file: BinaryIO) -> bytes:
    """A pipe does not say how much is to come."""
    gathered = io.BytesIO()
    while piece := file.read(1 << 20):
        gathered.write(piece)
        check_file_size(gathered.tell())
    return gathered.getvalue()


def write_target(target: FilePath | BinaryIO, data: bytes, *, backup: bool = False) -> Path | None:
    """Write to an open binary file, or else as `replace_file`."""
    if isinstance(target, str | os.PathLike):
        return replace_file(target, data, backup=backup)
    target.write(data)
    target.flush()
    return None


def name_of(file: object) -> str | None:
    """What to call a path or an open file in a message."""
    name = os.fspath(file) if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return name if isinstance(name, str) else None


def replace_file(path: FilePath, data: bytes, *, backup: bool = False) -> Path | None:
    """Make `data` the content of `path`, atomically and keeping its permissions. Returns the backup, if one is made.

    A backup never overwrites an earlier one, which may be the only copy of the original.
    """
    from pathlib import Path

    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old and not stat.S_ISREG(old.st_mode):  # A pipe or a device is written to, not replaced.
        Path(path).write_bytes(data)
        return None
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only", os.fspath(path))
    target = Path(os.path.realpath(path))
    kept = None
    try:
        if backup and old:
            [kept] = keep_copy(Path(path))
        write_then_rename(target, data, old)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    return kept


def keep_copy(*paths: Path) -> list[Path]:
    """Back files up under one number. The newest will do if they are the same, as after a run that was killed."""
    contents = [path.read_bytes() for path in paths]
    suffixes = (f".bak{number if number > 1 else ''}" for number in itertools.count(1))
    newest: list[Path] = []
    for suffix in suffixes:
        names = [path.with_name(path.name + suffix) for path in paths]
        if not any(map(os.path.lexists, names)):
            break
        newest = names
    if newest and all(
        name.is_file() and name.read_bytes() == data for name, data in zip(newest, contents, strict=True)
    ):
        return newest
    for name, path, content in zip(names, paths, contents, strict=True):
        write_then_rename(name, content, os.stat(path))
    return names


def write_then_rename(target: Path, data: bytes, like: os.stat_result | None) -> None:
    temporary = target.with_name(f".structops-{os.urandom(8).hex()}.tmp")
    mode = stat.S_IMODE(like.st_mode) if like else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if like:
            # An admin's edit must leave the file with the game server's user. Others may not give files away.
            with contextlib.suppress(AttributeError, OSError):
                os.chown(temporary, like.st_uid, like.st_gid)
            os.chmod(temporary, mode)
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
