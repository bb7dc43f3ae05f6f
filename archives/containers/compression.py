"""Unpacking a container's blocks, by the name that it gives their method."""

import functools
import importlib.util
import zlib
from collections.abc import Callable, Sequence

from archives.errors import DecodeError, quote
from archives.limits import check_unpacked_size

_ZLIB_OR_GZIP = 47
_MOST_LZ4_EXPANDS = 256
# What the engine called Oodle's codecs when each was a plugin's method of its own.
_OODLE = ("oodle", "kraken", "mermaid", "selkie", "leviathan")


class UnknownMethodError(DecodeError):
    """The container may well be sound."""


def _zlib(data: bytes, size: int) -> bytes | None:
    stream = zlib.decompressobj(_ZLIB_OR_GZIP)
    try:
        plain = stream.decompress(data, size + 1)
    except zlib.error:
        return None
    return plain if stream.eof else None


def _zstd(data: bytes, size: int) -> bytes | None:
    import zstandard

    try:
        return zstandard.ZstdDecompressor().stream_reader(data).read(size + 1)
    except zstandard.ZstdError:
        return None


def _lz4(data: bytes, size: int) -> bytes | None:
    import lz4.block

    try:
        return bytes(lz4.block.decompress(data, min(size, len(data) * _MOST_LZ4_EXPANDS, 2**31 - 1)))
    except lz4.block.LZ4BlockError:
        return None


def _oodle(blocks: Sequence[tuple[bytes, int]], offset: int) -> bytes:
    from archives.containers import oodle_processes

    if not _has_pyooz():
        hint = "run `pip install pyooz`, or install structops with its `oodle` extra"
        raise UnknownMethodError("the data is packed with Oodle, which needs the pyooz package", hint=hint)
    # Each of Oodle's own blocks has a header, which bounds what a stream can claim to hold.
    is_likely = all(len(data) > 1 and data[0] & 0x3F == 0x0C and size <= len(data) << 17 for data, size in blocks)
    if not is_likely or (plain := oodle_processes.unpack(blocks)) is None:
        raise DecodeError("the Oodle data that starts here is damaged", offset=offset)
    return plain


@functools.cache
def _has_pyooz() -> bool:
    return importlib.util.find_spec("ooz") is not None


_METHODS: dict[str, Callable[[bytes, int], bytes | None]] = {"zlib": _zlib, "gzip": _zlib, "zstd": _zstd, "lz4": _lz4}


def decompress(method: str, blocks: Sequence[tuple[bytes, int]], offset: int) -> bytes:
    """The joined contents of (stored bytes, plain size) pairs, the first of which is at a file's `offset`."""
    check_unpacked_size(sum(size for _, size in blocks), offset)
    if method.lower() in _OODLE:
        return _oodle(blocks, offset)
    if (unpack := _METHODS.get(method.lower())) is None:
        cause = f"the compression method {quote(method)} is not supported"
        raise UnknownMethodError(cause, offset=offset, hint="those that are: Zlib, Gzip, Oodle, Zstd and LZ4")
    pieces = []
    for data, size in blocks:
        if (plain := unpack(data, size)) is None or len(plain) != size:
            raise DecodeError(f"the {method} data that starts here is damaged", offset=offset)
        pieces.append(plain)
    return b"".join(pieces)
