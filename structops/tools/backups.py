"""The backups that writes have left beside a file."""

import os
import re
from pathlib import Path

from archives.errors import Error
from archives.io.files import FilePath, read_source, replace_file
from structops.packages.linker.files import restore_pair
from structops.packages.linker.summary import is_package


def backups_of(file: FilePath) -> list[Path]:
    """The newest first."""
    path = Path(file)
    found = (re.fullmatch(re.escape(path.name) + r"\.bak[0-9]*", name) for name in os.listdir(path.parent))
    kept = filter(Path.is_file, (path.with_name(one[0]) for one in found if one))
    # A number is used again once its backup has been deleted.
    return sorted(kept, key=lambda one: (one.stat().st_mtime_ns, len(one.name), one.name), reverse=True)


def restore_backup(file: FilePath, backup: FilePath) -> list[Path]:
    """Returns the new backups, which hold what has been replaced."""
    if Path(backup) not in backups_of(file):
        raise Error(f"{os.fspath(backup)} is not a backup of {os.fspath(file)}")
    if is_package(data := read_source(backup)[0]):
        return restore_pair(file, data, Path(backup).suffix)
    return list(filter(None, [replace_file(file, data, backup=True)]))
