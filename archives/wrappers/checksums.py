"""The checksums that games usually keep, and the look of one whose meaning is not known."""

import re
import zlib
from collections.abc import Callable
from typing import Literal

from archives.lazy_pattern import lazy_pattern

Checksum = Literal["crc32", "crc32-msb", "adler32", "md5", "sha1", "sha256", "sha512"]
WIDTHS: dict[Checksum, int] = {
    **{"crc32": 4, "crc32-msb": 4, "adler32": 4},
    **{"md5": 16, "sha1": 20, "sha256": 32, "sha512": 64},
}
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_WORDS: dict[Checksum, Callable[[bytes], int]] = {
    "crc32": zlib.crc32,
    # With the highest bit first, as in bzip2.
    "crc32-msb": lambda data: int(f"{zlib.crc32(data.translate(_MIRRORED)):032b}"[::-1], 2),
    "adler32": zlib.adler32,
}
# Not text, even beside a small number, and not small numbers, which have 00 or FF among their bytes.
_NOISE = lazy_pattern(
    rb"(?![ -~]{3}[\1-~]|[\1-~][ -~]{3})(?![\1-\x1f]{4}|.?\xff\xff)[^\0]{4}|[0-9A-Fa-f]{32}", re.DOTALL
)


def checksum(name: Checksum, data: bytes) -> bytes:
    """One of 32 bits has its highest byte first, as it is printed."""
    if name in _WORDS:
        return _WORDS[name](data).to_bytes(4)
    import hashlib

    return hashlib.new(name, data, usedforsecurity=False).digest()


def may_hold_checksum(data: bytes) -> bool:
    return _NOISE.search(data) is not None


def may_hold_digest(data: bytes) -> bool:
    """Whether anything longer than 32 bits is worth working out."""
    return any(len(set(data[at : at + 24])) >= 10 for at in range(0, len(data) - 15, 8))
