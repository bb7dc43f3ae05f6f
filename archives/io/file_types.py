"""Say what a file is when it is not a save, so that its owner knows what to try next."""

import contextlib
import re

from archives.entropy import looks_random
from archives.errors import DecodeError
from archives.io.encoding import decode_text
from archives.lazy_pattern import lazy_pattern
from archives.save_header import MAGIC

PACKAGE_SUFFIXES = (".uasset", ".umap")
BULK_SUFFIXES = (".ubulk", ".m.ubulk", ".uptnl")
# A package's other files.
PART_SUFFIXES = (".uexp", *BULK_SUFFIXES)
_UNPACK_FIRST = "unpack it, and open the save inside"
_IN_A_CONTAINER = "`structops ls` lists a container's files, and CONTAINER::path opens one"
_PACKAGE_MAGIC, _PAK_MAGIC = b"\xc1\x83\x2a\x9e", b"\xe1\x12\x6f\x5a"
# How far from the end of a .pak its footer has the magic, by the footer's version.
_PAK_FOOTERS = (44, 172, 204, 205)
_SIGNATURES: tuple[tuple[bytes, str, str | None], ...] = (
    (b"PK\x03\x04", "a zip archive", _UNPACK_FIRST),
    (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", _UNPACK_FIRST),
    (b"Rar!\x1a\x07", "a RAR archive", _UNPACK_FIRST),
    (b"\xfd7zXZ\0", "xz-compressed data", _UNPACK_FIRST),
    (b"\x28\xb5\x2f\xfd", "Zstandard-compressed data", _UNPACK_FIRST),
    (b"\x04\x22\x4d\x18", "LZ4-compressed data", _UNPACK_FIRST),
    (b"\x89PNG\r\n", "a PNG image", None),
    (b"\xff\xd8\xff\xe0", "a JPEG image", None),
    (b"%PDF-", "a PDF document", None),
    (b"SQLite format 3\0", "an SQLite database", None),
    (b"\xc1\x83\x2a\x9e", "an Unreal package (.uasset or .umap)", "open it with `read_package`"),
    (b"-==--==--==--==-", "an IoStore table of contents (.utoc)", _IN_A_CONTAINER),
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the real file with `git lfs pull`"),
    (b"SOGRAPH\0", "a structops object graph", "load it with `load_graph`"),
    (b"\x7f\xe2\xa2\x1c", "a replay", "open it with `read_replay`"),
    (b"SAVG", "a big-endian save", "only little-endian saves are supported"),
)
_SAMPLE = 4096
_SETTING = lazy_pattern(r"^[ \t]*[-+.!]?[\w.\[\]]+[ \t]*=", re.MULTILINE)


class NotASaveError(DecodeError):
    # Zeros, or the first letters alone, are what a crash leaves of a save.
    may_have_been_one = False


class ReadOnlyError(NotASaveError):
    """Its format cannot be written. A job that writes or verifies a folder's files passes over it."""


def has_foreign_signature(data: bytes) -> bool:
    return any(data.startswith(signature) for signature, _, _ in _SIGNATURES)


def not_a_save(data: bytes) -> DecodeError:
    """The error for data that neither a wrapper nor the save reader knows."""
    found, hint = _identify(data)
    error = NotASaveError(f"not an Unreal save game: expected GVAS, found {found}", offset=0, hint=hint)
    error.may_have_been_one = bool(data) and (MAGIC.startswith(data) or data.count(0) == len(data))
    return error


def not_a_package(data: bytes, name: str | None) -> DecodeError:
    found, hint = ("a save game", "open it with `read_save`") if data.startswith(MAGIC) else _identify(data)
    if found.startswith(("unknown", "random")) and (name or "").lower().endswith((*PACKAGE_SUFFIXES, ".ucas")):
        found, hint = f"{found}, as IoStore containers and the packages in them are", _IN_A_CONTAINER
    return DecodeError(f"not an Unreal package: expected C1 83 2A 9E, found {found}", offset=0, hint=hint)


def _identify(data: bytes) -> tuple[str, str | None]:
    if not data:
        return "an empty file", None
    if MAGIC.startswith(data):
        return f"only {len(data)} of its 4 letters", "the file is cut off"
    for signature, name, hint in _SIGNATURES:
        if data.startswith(signature):
            return name, hint
    if any(len(data) >= size and data.startswith(_PAK_MAGIC, len(data) - size) for size in _PAK_FOOTERS):
        return "a .pak archive", _IN_A_CONTAINER
    if data.startswith(b"SAVE") and data.startswith(b"INFO", 8):
        return "a save of the SPUD plugin, which has a layout of its own", None
    if data.endswith(_PACKAGE_MAGIC):
        return "the exports of a package (.uexp)", "open the .uasset or .umap beside it"
    if data.startswith(b"\xc4\x30") and data[2:3] < b"\x10":
        return "mappings (.usmap)", "give them with --usmap, or to `infer`"
    if data.count(0) == len(data):
        return f"{len(data)} zero bytes", "a crash during a write leaves such a file; look for a backup"
    sample = data[:_SAMPLE]
    if text := _as_text(sample):
        if text.lstrip().startswith("{"):
            hint = "`structops from-json` turns the output of `to-json` back into a save"
            return "JSON text", hint if b"structops-" in data.replace(b"\0", b"") else None
        if _SETTING.search(text):
            return "plain text", "to open it as an ini file, give it a name that ends in .ini, or use `read_ini`"
        return "plain text", None
    start = f"starting {sample[:8].hex(' ')}"
    if looks_random(sample):
        hint = "it is encrypted, or compressed in an unknown way; a wrapper of your own can undo that"
        return f"random-looking bytes, {start}", hint
    return f"unknown data, {start}", None


def _as_text(sample: bytes) -> str | None:
    with contextlib.suppress(DecodeError):
        decoded = decode_text(sample, errors="ignore")
        # Almost any bytes are text in some code page.
        if decoded.encoding.startswith("utf") and "".join(decoded.text.split()).isprintable():
            return decoded.text
    return None
