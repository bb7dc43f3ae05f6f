"""What a file on disk is, told from its two ends.

So an output never replaces a file of another type, and a large file is never loaded only to be skipped.
"""

import contextlib
import os
import re
import warnings
import zlib
from collections.abc import Collection

from archives.containers.address import is_container
from archives.errors import Error
from archives.io.encoding import decode_text
from archives.io.file_types import PACKAGE_SUFFIXES, PART_SUFFIXES, NotASaveError, has_foreign_signature
from archives.io.files import FilePath, read_ends
from archives.wrappers.game_header import PACKED_START
from structops.documents.base import OpenOptions
from structops.documents.opening import CONTAINER, FORMATS, JSON, PACKAGE, PYTHON, SAVE, SETTINGS, TABLE, open_document
from structops.packages.linker.summary import MAGIC, is_package
from structops.profiles.registry import recognised
from structops.saves.payload import is_payload

_TEXT, _BINARY, _PART, _OTHER = "text", "binary data", "a part of a package", "a file of another type"
_BY_SUFFIX = {
    **dict.fromkeys(PACKAGE_SUFFIXES, PACKAGE),
    **dict.fromkeys(PART_SUFFIXES, _PART),
    **dict.fromkeys((".h", ".hpp", ".cpp", ".cs", ".md"), _OTHER),
    **{".sav": SAVE, ".json": JSON, ".csv": TABLE, ".tsv": TABLE, ".py": PYTHON, ".ini": SETTINGS, ".t3d": SETTINGS},
}
# What a file that shows nothing more may have been. A save can be encrypted, or behind any header.
_MAY_BE = {_TEXT: (JSON, TABLE, PYTHON, SETTINGS), _BINARY: (SAVE,)}
_LARGE = 1 << 24
_ZLIB_OR_GZIP = 47
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[\]{"])')


def refuse_other_type(path: FilePath, wanted: Collection[str]) -> None:
    if not os.path.isfile(path) or not os.path.getsize(path):
        return
    found = _type_of(path)
    if not any(one in wanted for one in _MAY_BE.get(found, (found,))):
        cause = f"{os.fspath(path)} is {found}, and is not replaced by {' or '.join(wanted)}"
        raise Error(cause, hint="choose another name, or delete it first")


def is_large_and_foreign(path: FilePath) -> bool:
    """Whether a file that was found in a folder can be skipped unread. A smaller one is simply opened."""
    if os.path.getsize(path) < _LARGE or _BY_SUFFIX.get(os.path.splitext(path)[1].lower()) in (SAVE, PACKAGE):
        return False
    head = read_ends(path)[0]
    if any(row.is_streamed and row.may_fit(head, os.fspath(path)) for row in FORMATS):
        return False
    if _type_of(path) in (_PART, _OTHER, CONTAINER):
        return True
    with contextlib.suppress(zlib.error):  # A compressed backup would otherwise pass for a save that is cut off.
        head = zlib.decompressobj(_ZLIB_OR_GZIP).decompress(head, len(head))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            open_document(head, OpenOptions())
        except Error as error:
            return isinstance(error, NotASaveError)
    return False


def _type_of(path: FilePath) -> str:
    head, tail = read_ends(path)
    named = _BY_SUFFIX.get(os.path.splitext(path)[1].lower())
    if is_payload(head) or recognised(head):
        return SAVE
    if is_package(head):
        return PACKAGE
    if named == SAVE and re.match(PACKED_START, head):
        return SAVE
    return _other_type(path, head, tail, named)


def _other_type(path: FilePath, head: bytes, tail: bytes, named: str | None) -> str:
    """What tells these apart takes longer to import than a save does to write."""
    from structops.documents.detect_text import open_text
    from structops.packages.unversioned.usmap import is_usmap
    from structops.packages.zen.header import may_be_zen

    if may_be_zen(head):
        return PACKAGE
    if is_container(path):
        return CONTAINER
    if head.startswith(MAGIC) and named != _PART:  # The engine's compressed chunks have a package's tag.
        return PACKAGE if named == PACKAGE else _BINARY
    if named == _PART or tail.endswith(MAGIC):
        return _PART
    if has_foreign_signature(head) or is_usmap(head):
        return _OTHER
    try:
        text = decode_text(head, errors="ignore").text
    except Error:
        return named if named in (PACKAGE, _OTHER) else _BINARY
    if _JSON_START.match(text):
        return JSON
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return SETTINGS if named != PYTHON and open_text(text.encode(), None) else named or _TEXT
