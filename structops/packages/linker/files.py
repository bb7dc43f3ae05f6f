"""Reading and replacing a .uasset together with its .uexp.

Two files cannot be replaced in one step. So the new .uasset first goes to `NAME.uasset.pending`, after a digest of the
mixed pair that a crash would leave. Whoever next finds exactly that pair finishes the job.
"""

import contextlib
import filecmp
import hashlib
import warnings
from pathlib import Path

from archives.errors import EncodeError
from archives.io.files import FilePath, keep_copy, read_source, replace_file
from structops.packages.linker.writer import Files

PENDING = ".pending"
_DIGEST_SIZE = 32
_BULK_SUFFIXES = (".ubulk", ".m.ubulk", ".uptnl")


def uexp_beside(path: FilePath) -> Path:
    return _beside(Path(path), ".uexp")


def _beside(path: Path, suffix: str) -> Path:
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


def copy_bulk_files(source: Path, target: Path, *, backup: bool) -> None:
    """No edit changes these, but a package that is written elsewhere needs them beside it."""
    for old, new in ((_beside(source, suffix), _beside(target, suffix)) for suffix in _BULK_SUFFIXES):
        if old.is_file() and not (new.is_file() and filecmp.cmp(old, new, shallow=False)):
            new.parent.mkdir(parents=True, exist_ok=True)
            replace_file(new, old.read_bytes(), backup=backup)


def read_pair(path: FilePath, uasset: bytes, *, may_finish: bool = True) -> Files:
    """The pair whose first file has been read."""
    if not uexp_beside(path).is_file() or uexp_beside(path) == Path(path):
        return Files(uasset)
    files, pending = Files(uasset, read_source(uexp_beside(path))[0]), Path(f"{path}{PENDING}")
    note = pending.read_bytes() if pending.is_file() else b""
    if not note or note[:_DIGEST_SIZE] != _digest(files):
        return files
    files, outcome = files._replace(uasset=note[_DIGEST_SIZE:]), f"{pending} has the rest of it"
    with contextlib.suppress(OSError):
        if may_finish:
            replace_file(path, files.uasset)
            pending.unlink()
            outcome = "it has now been finished"
    warnings.warn(f"a write to {path} was interrupted after its .uexp; {outcome}", stacklevel=3)
    return files


def replace_pair(path: FilePath, files: Files, *, backup: bool = False) -> list[Path]:
    """Returns the backups, if any are made."""
    first, second, pending = Path(path), uexp_beside(path), Path(f"{path}{PENDING}")
    if files.uexp is not None and (first == second or (first.exists() and not first.is_file())):
        raise EncodeError("this package is two files, so it needs a path such as NAME.uasset")
    targets = [first] if files.uexp is None else [first, second]
    old = [target.read_bytes() if target.is_file() else None for target in targets]
    kept = keep_copy(*(target for target in targets if target.is_file())) if backup else []
    if files.uexp is None or files.uexp == old[1]:
        replace_file(first, files.uasset)
    elif old[0] in (None, files.uasset):
        replace_file(second, files.uexp)
        replace_file(first, files.uasset)
    else:
        replace_file(pending, _digest(Files(old[0] or b"", files.uexp)) + files.uasset)
        try:
            replace_file(second, files.uexp)
            replace_file(first, files.uasset)
        except OSError:
            # If this fails too, the pending file is still there to finish from.
            if old[1] is not None and second.read_bytes() != old[1]:
                replace_file(second, old[1])
            pending.unlink()
            raise
    pending.unlink(missing_ok=True)
    return kept


def _digest(files: Files) -> bytes:
    return hashlib.sha256(hashlib.sha256(files.uasset).digest() + (files.uexp or b"")).digest()
