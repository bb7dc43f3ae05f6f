"""The backups that writes have left beside a file."""

import os
import re
from pathlib import Path

from archives.errors import Error
from archives.io.files import FilePath
from structops.packages.linker.files import restore


def backups_of(file: FilePath) -> list[Path]:
    """The newest first."""
    path = Path(file)
    found = (re.fullmatch(re.escape(path.name) + r"\.bak([0-9]{0,9})", name) for name in os.listdir(path.parent))
    numbered = sorted(((int(one[1] or 1), one[0]) for one in found if one), reverse=True)
    return [kept for _, name in numbered if (kept := path.with_name(name)).is_file()]


def restore_backup(file: FilePath, backup: FilePath) -> list[Path]:
    """Returns the new backups, which hold what has been replaced."""
    if Path(backup) not in backups_of(file):
        raise Error(f"{os.fspath(backup)} is not a backup of {os.fspath(file)}")
    return restore(file, backup)
