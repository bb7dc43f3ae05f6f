"""Reading and replacing a .uasset together with its .uexp.

Two files cannot be replaced in one step. So the new .uasset first goes to `NAME.uasset.pending`, after a digest of the
mixed pair that a crash would leave. Whoever next finds exactly that pair finishes the job.
"""

import contextlib
import filecmp
import hashlib
import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path

from archives.errors import EncodeError
from archives.io.file_types import BULK_SUFFIXES, PACKAGE_SUFFIXES, PART_SUFFIXES
from archives.io.files import FilePath, keep_copy, read_source, refuse_address, replace_file
from archives.io.locks import locked
from archives.io.origin import Origin
from structops.packages.linker.summary import is_package
from structops.packages.linker.writer import Files

PENDING = ".pending"
_DIGEST_SIZE = 32
_PACKAGE_NAME = re.compile(r"(.*)(\.uasset|\.umap)((?:\..*)?)", re.IGNORECASE | re.DOTALL)


def uexp_beside(path: FilePath) -> Path:
    """The .uexp to read with a file."""
    path = Path(path)
    own, usual = _beside(path, ".uexp"), path.with_suffix(".uexp")
    return usual if own != usual and not own.is_file() and usual.is_file() else own


def _beside(path: Path, suffix: str) -> Path:
    """`A.uexp` for `A.uasset`, and `A.uexp.bak` for `A.uasset.bak`. `A.new` must not take the one of `A.uasset`."""
    if found := _PACKAGE_NAME.fullmatch(path.name):
        return path.with_name(found[1] + (suffix.upper() if found[2].isupper() else suffix) + found[3])
    own = path.with_name(path.name + suffix)
    return (
        own
        if _other_owner(path) or own.is_file()
        else path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)
    )


def _other_owner(path: Path) -> Path | None:
    others = (path.with_suffix(suffix) for suffix in PACKAGE_SUFFIXES if suffix != path.suffix.lower())
    return next(filter(Path.is_file, others), None)


def origin_of_pair(name: str | None, files: Files) -> Origin:
    origin = Origin(name, files.uasset)
    if name and files.uexp is not None:
        origin.note(uexp_beside(name), files.uexp)
    return origin


def bulk_files(source: FilePath, target: FilePath) -> dict[Path, bytes]:
    """No edit changes these, but a package that is written elsewhere needs them beside it."""
    pairs = ((_beside(Path(source), suffix), _beside(Path(target), suffix)) for suffix in BULK_SUFFIXES)
    return {
        new: old.read_bytes()
        for old, new in pairs
        if old.is_file() and not (new.is_file() and filecmp.cmp(old, new, shallow=False))
    }


def read_pair(path: FilePath, uasset: bytes, *, may_finish: bool = True) -> Files:
    """The pair whose first file has been read."""
    uexp = uexp_beside(path)
    if not uexp.is_file() or uexp == Path(path):
        return Files(uasset)
    files, pending = Files(uasset, read_source(uexp)[0]), Path(f"{path}{PENDING}")
    note = pending.read_bytes() if pending.is_file() else b""
    if not note or note[:_DIGEST_SIZE] != _digest(files):
        return files
    mixed, files = origin_of_pair(os.fspath(path), files), files._replace(uasset=note[_DIGEST_SIZE:])
    outcome = f"{pending} has the rest of it"
    with contextlib.suppress(OSError), locked(path) if may_finish else contextlib.nullcontext():
        if not pending.exists():  # The write was still going on, and has ended.
            return read_pair(path, read_source(path)[0], may_finish=may_finish)
        if may_finish:
            replace_file(path, files.uasset, origin=mixed)
            pending.unlink()
            outcome = "it has now been finished"
    warnings.warn(f"a write to {path} was interrupted after its .uexp; {outcome}", stacklevel=3)
    return files


def replace_pair(
    path: FilePath,
    files: Files,
    *,
    backup: bool = False,
    origin: Origin | None = None,
    bulk: Mapping[str, bytes] | None = None,
) -> list[Path]:
    """Replace all of a package's files or, after an error or Ctrl-C, none. Returns the backups, if any are made.

    `bulk` has the other files, by suffix, of a package that came from a container.
    """
    refuse_address(path)
    first, second, pending = Path(path), _beside(Path(path), ".uexp"), Path(f"{path}{PENDING}")
    origin = origin or Origin()
    if files.uexp is not None and (first == second or (first.exists() and not first.is_file())):
        raise EncodeError("this package is two files, so it needs a path such as NAME.uasset")
    if first.exists() and not first.is_file():
        return list(filter(None, [replace_file(first, files.uasset)]))
    new = bulk_files(origin.path, first) if origin.path and is_package(files.uasset) else {}
    new |= {_beside(first, suffix): data for suffix, data in (bulk or {}).items()}
    new |= {first: files.uasset} if files.uexp is None else {second: files.uexp, first: files.uasset}
    is_taken = first.suffix.lower() in PACKAGE_SUFFIXES and not first.exists() and _other_owner(first)
    if len(new) > 1 and (is_taken or (origin.has(second) and not origin.has(first))):
        raise EncodeError(f"{next(iter(new))} belongs to another package", hint="choose another name")
    with locked(first):
        for target in new:
            origin.check(target)
        old = {target: target.read_bytes() for target in reversed(new) if target.is_file()}
        kept = keep_copy(*old) if backup and old else []
        changed = {target: data for target, data in new.items() if target == first or old.get(target) != data}
        try:
            if second in changed and old.get(first) not in (None, files.uasset):
                replace_file(pending, _digest(Files(old[first], files.uexp)) + files.uasset)
            for target, data in changed.items():
                replace_file(target, data, origin=origin)
        except BaseException:
            # If this fails too, the pending file is still there to finish from.
            if len(changed) > 1:
                _put_back(changed, old, origin)
            pending.unlink(missing_ok=True)
            raise
        pending.unlink(missing_ok=True)
    _warn_of_others(first, origin, bulk or {})
    return kept


def restore_pair(path: FilePath, data: bytes, ending: str) -> list[Path]:
    """Put back a backup's `data`, and the package's other backups with that `ending`. What is replaced is backed up."""
    others = {suffix: Path(f"{_beside(Path(path), suffix)}{ending}") for suffix in PART_SUFFIXES}
    found = {suffix: read_source(other)[0] for suffix, other in others.items() if other.is_file()}
    if ".uexp" not in found and uexp_beside(path).is_file():
        raise EncodeError(f"{others['.uexp']} is missing, and a package's two files are restored together")
    return replace_pair(path, Files(data, found.pop(".uexp", None)), backup=True, bulk=found)


def _warn_of_others(target: Path, origin: Origin, bulk: Mapping[str, bytes]) -> None:
    """Bulk data that a replaced package has left. It may be the only copy, so it is not deleted."""
    for suffix in BULK_SUFFIXES if origin.path else ():
        is_own = suffix in bulk or _beside(Path(origin.path or ""), suffix).is_file()
        if not is_own and _beside(target, suffix).is_file():
            warnings.warn(f"{_beside(target, suffix)} is left as it was, and is not this package's", stacklevel=4)


def _put_back(new: dict[Path, bytes], old: dict[Path, bytes], origin: Origin) -> None:
    """Last first, so that a kill on the way leaves the very pair that the pending file is for."""
    for target, data in reversed(new.items()):
        if target.is_file() and target.read_bytes() == data != old.get(target):
            if target in old:
                replace_file(target, old[target])
                origin.update(target, old[target])
            else:
                target.unlink()


def _digest(files: Files) -> bytes:
    return hashlib.sha256(hashlib.sha256(files.uasset).digest() + (files.uexp or b"")).digest()
