"""Container: what a .pak and an IoStore container have in common.

Opening one reads its index and nothing else. No file stays open, so any thread may read, and a mod can be replaced.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import BinaryIO, Protocol

from archives.containers.address import SEPARATOR
from archives.errors import DecodeError
from archives.io.files import naming
from archives.limits import check_file_size

# The install folder, as seen from the executable.
ROOT = "../../../"
# About how much of an entry is in memory at once.
PIECE = 1 << 20
# Far beyond any real one. An index stores a folder once, so without a limit a small one could fill the memory.
LONGEST_PATH = 1024
METHOD_NAME = 32


class Hash(Protocol):
    def update(self, data: bytes, /) -> object: ...
    def digest(self) -> bytes: ...


class Container(ABC):
    """An entry is known by its position in `paths`."""

    def __init__(self, file: str, keys: tuple[bytes, ...]) -> None:
        self.file, self._keys = file, keys
        self.version = 0
        self.mount_point = ""
        # From the install folder, as in `Game/Content/Maps/Start.umap`.
        self.paths: list[str] = []
        # Those that a patch takes away from the containers beneath it.
        self.deleted: list[str] = []
        self.methods: list[str] = []
        self.is_encrypted = False
        self.key_guid = bytes(16)
        # What it holds and cannot offer.
        self.doubts: list[str] = []

    @abstractmethod
    def size(self, index: int) -> int: ...

    @abstractmethod
    def stored_hash(self, index: int) -> bytes | None:
        """If two entries have the same, they have the same bytes. None if it has none."""

    @abstractmethod
    def _pieces(self, index: int, verify: bool) -> Iterator[bytes]: ...

    @abstractmethod
    def engines(self) -> tuple[str, ...]:
        """The engine versions that write such a container, oldest first."""

    @abstractmethod
    def facts(self) -> dict[str, object]:
        """For `info`."""

    def other_checks(self) -> Iterator[DecodeError | None]:
        """The outcome of checking each stored hash that belongs to no entry."""
        return iter(())

    def pieces(self, index: int, *, verify: bool = True) -> Iterator[bytes]:
        """An entry's bytes, a piece at a time. If they do not match the stored hash, the error follows the last."""
        with naming(self.address(index)):
            yield from self._pieces(index, verify)

    def read(self, index: int) -> bytes:
        with naming(self.address(index)):
            check_file_size(self.size(index))
            return b"".join(self._pieces(index, verify=True))

    def address(self, index: int) -> str:
        return f"{self.file}{SEPARATOR}{self.paths[index]}"


def mounted_at(mount_point: str) -> str:
    """The folder that a mount point names, from the install folder: empty, or with a last slash."""
    parts = mount_point.replace("\\", "/").split("/")
    first = next((at for at, part in enumerate(parts) if part not in ("", ".", "..")), len(parts))
    return checked_path("".join(f"{part}/" for part in parts[first:] if part))


def checked_path(path: str) -> str:
    if len(path) > LONGEST_PATH:
        raise DecodeError(f"the index has a path of more than {LONGEST_PATH:,} characters")
    return path


def read_at(file: BinaryIO, offset: int, size: int, what: str) -> bytes:
    # A large size is checked first, since reading would set that much memory aside.
    if offset >= 0 and size >= 0 and offset + size < 2**62 and (size <= PIECE or offset + size <= size_of(file)):
        try:
            file.seek(offset)
        except OSError:  # Beyond what the file system allows.
            pass
        else:
            if len(data := file.read(size)) == size:
                return data
    cause = f"{what} needs {size:,} bytes here, and {os.path.basename(file.name)} has {size_of(file):,} in all"
    raise DecodeError(cause, offset=max(offset, 0), hint="the file is cut off or damaged")


def size_of(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def method_names(data: bytes) -> list[str]:
    return [
        data[at : at + METHOD_NAME].partition(b"\0")[0].decode("latin-1") for at in range(0, len(data), METHOD_NAME)
    ]


def hash_mismatch(algorithm: str, offset: int | None) -> DecodeError:
    hint = "the container is damaged; `extract --no-verify` gives the bytes as they are"
    return DecodeError(f"the bytes do not match their stored {algorithm} hash", offset=offset, hint=hint)
