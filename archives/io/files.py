"""Archives on files, and the one way that the project replaces a file.

The new bytes are complete and on disk under another name before they take the old file's place, so that a crash or a
full disk leaves either the old file or the new one. That happens under the file's lock, and only if the file is still
what its `Origin` read.
"""

from __future__ import annotations

import contextlib
import errno
import io
import itertools
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, BinaryIO

from archives.archive import Policy, as_string
from archives.containers.address import split_address
from archives.errors import EncodeError, Error
from archives.io.locks import locked
from archives.io.origin import Origin
from archives.lazy_pattern import lazy_pattern
from archives.limits import check_file_size
from archives.memory import Reader, Writer
from archives.versions import NEWEST, Versions

if TYPE_CHECKING:
    from pathlib import Path

FilePath = str | os.PathLike[str]
Source = FilePath | bytes | bytearray | memoryview | BinaryIO
# The names of backups, and of what an interrupted write leaves.
OWN_FILES = lazy_pattern(r".*\.(bak[0-9]*|pending)|\.structops-.*")
# Seconds to wait before each new try at a rename.
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 1.0, 2.0)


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
    except MemoryError as error:
        if file and not hasattr(error, "__notes__"):
            error.add_note(file)
        raise


def read_source(source: Source) -> tuple[bytes, str | None]:
    """The bytes of a path, `CONTAINER::path`, a buffer or an open binary file, and its name if it has one."""
    if isinstance(source, bytes | bytearray | memoryview):
        check_file_size(len(source))
        return bytes(source), None
    if address := split_address(source):
        from archives.containers.mount import find_entry

        return find_entry(*address)[1].read(), name_of(source)
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file, naming(os.fspath(source)):
            status = os.fstat(file.fileno())
            check_file_size(status.st_size)
            return file.read() if stat.S_ISREG(status.st_mode) else _read_stream(file), os.fspath(source)
    if not hasattr(source, "read") or not isinstance(source.read(0), bytes):
        raise TypeError(f"expected a path, bytes or a file opened in binary mode, got {type(source).__name__}")
    with naming(name_of(source)):
        return _read_stream(source), name_of(source)


def read_ends(path: FilePath, size: int = 1 << 16) -> tuple[bytes, bytes]:
    """The first and the last bytes of a file, which tell its type however large it is."""
    with open(path, "rb") as file:
        head = file.read(size)
        file.seek(max(0, os.fstat(file.fileno()).st_size - size))
        return head, file.read(size)


def _read_stream(file: BinaryIO) -> bytes:
    """A pipe does not say how much is to come."""
    gathered = io.BytesIO()
    while piece := file.read(1 << 20):
        gathered.write(piece)
        check_file_size(gathered.tell())
    return gathered.getvalue()


def write_target(
    target: FilePath | BinaryIO, data: bytes, *, backup: bool = False, origin: Origin | None = None
) -> Path | None:
    """Write to an open binary file, or else as `replace_file`."""
    if isinstance(target, str | os.PathLike):
        return replace_file(target, data, backup=backup, origin=origin)
    target.write(data)
    target.flush()
    return None


def name_of(file: object) -> str | None:
    """What to call a path or an open file in a message."""
    name = os.fspath(file) if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return name if isinstance(name, str) else None


def replace_file(path: FilePath, data: bytes, *, backup: bool = False, origin: Origin | None = None) -> Path | None:
    """Make `data` the content of `path`, atomically and keeping its permissions. Returns the backup, if one is made.

    A backup never overwrites an earlier one, which may be the only copy of the original.
    """
    from pathlib import Path

    refuse_address(path)
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old and not stat.S_ISREG(old.st_mode):  # A pipe or a device is written to, not replaced.
        Path(path).write_bytes(data)
        return None
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only", os.fspath(path))
    origin, kept = origin or Origin(), None
    with locked(path), naming_os_errors(path):
        if backup and old:
            origin.check(path)
            [kept] = keep_copy(Path(path))
        write_then_rename(Path(os.path.realpath(path)), data, old, lambda: origin.check(path))
        origin.update(path, data)
    return kept


def refuse_address(path: FilePath) -> None:
    if (address := split_address(path)) and os.path.exists(address[0]):
        hint = "--mod NAME, or mod= in `edit`, writes a mod; -o writes a loose file"
        error = EncodeError("a file in a container is never changed in place", hint=hint)
        error.file = os.fspath(path)
        raise error


def replace_with_pieces(path: FilePath, pieces: Iterable[bytes], *, backup: bool) -> Path | None:
    """As `replace_file`, for a file that may not fit in memory."""
    from pathlib import Path

    target, kept = Path(os.path.realpath(path)), list[Path]()
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "there is no such folder", os.path.dirname(path))
    old = target.stat() if target.exists() else None
    if old and not (stat.S_ISREG(old.st_mode) and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only, or not a file", os.fspath(path))

    def keep_old() -> None:
        if backup and old and not kept:
            kept.append(move_to_backup(target))

    with locked(path):
        write_then_rename(target, pieces, old, keep_old)
    return kept[0] if kept else None


def move_to_backup(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.bak{number if number > 1 else ''}") for number in itertools.count(1))
    rename(path, kept := next(name for name in names if not os.path.lexists(name)))
    return kept


@contextlib.contextmanager
def naming_os_errors(path: FilePath) -> Iterator[None]:
    """The user knows the file, and not the temporary one beside it."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error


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


def write_then_rename(
    target: Path, data: bytes | Iterable[bytes], like: os.stat_result | None, check: Callable[[], None] = lambda: None
) -> None:
    temporary = target.with_name(f".structops-{os.urandom(8).hex()}.tmp")
    mode = stat.S_IMODE(like.st_mode) if like else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines([data] if isinstance(data, bytes | bytearray) else data)
            file.flush()
            os.fsync(file.fileno())
        if like:
            # An admin's edit must leave the file with the game server's user. Others may not give files away.
            with contextlib.suppress(AttributeError, OSError):
                os.chown(temporary, like.st_uid, like.st_gid)
            os.chmod(temporary, mode)
        rename(temporary, target, check)
    finally:
        temporary.unlink(missing_ok=True)
    sync_folders(target.parent)


def rename(source: Path, target: Path, check: Callable[[], None] = lambda: None) -> None:
    """On Windows, a virus scanner or a sync client that has either file open makes this fail for a moment.

    A game takes no lock, so `check` runs at the last moment before each try.
    """
    for pause in (*_PAUSES, None):
        try:
            check()
            os.replace(source, target)
            return
        except PermissionError as error:
            if pause is None:
                raise PermissionError(error.errno, f"{error.strerror} (another program may have it open)") from error
            time.sleep(pause)


def sync_folders(*folders: Path) -> None:
    """Without this, a power cut can undo a rename."""
    for folder in folders:
        with contextlib.suppress(OSError):  # Windows cannot open a folder.
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
