"""A replay's chunks, read one at a time, and the frames in a data chunk once it is decrypted and decompressed."""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from archives.containers.cipher import KEY_SIZE, decrypt
from archives.containers.compression import UnknownMethodError, decompress
from archives.errors import DecodeError
from archives.memory import Reader
from structops.replays.header import FileInfo

HEADER, DATA, CHECKPOINT, EVENT = range(4)
# What the engine leaves in place of a header that it has written again further on.
_ABANDONED = 0xFFFFFFFF
_TWO_NUMBERS = struct.Struct("<Ii")
_AES_BLOCK = 16
_HEADER_ONLY = "only its header can be read, with `show FILE Header`"
# LZNA, Kraken, Mermaid and Selkie, BitKnit, and Leviathan.
_PYOOZ_CODECS = (5, 6, 10, 11, 12)


class CutOffError(DecodeError):
    """The chunks before this one are whole."""


class Chunk(NamedTuple):
    type: int
    # Of its body.
    offset: int
    size: int

    def read(self, file: BinaryIO) -> bytes:
        file.seek(self.offset)
        return file.read(self.size)


class Data(NamedTuple):
    frames: bytes
    offset: int
    # Whether an offset in `frames` counts from `offset` in the file.
    is_plain: bool
    end_ms: int | None


def chunks(file: BinaryIO, offset: int) -> Iterator[Chunk]:
    end = file.seek(0, io.SEEK_END)
    while offset < end:
        file.seek(offset)
        if len(head := file.read(8)) < 8:
            raise CutOffError("the replay is cut off at the start of a chunk", offset=offset)
        sort, size = _TWO_NUMBERS.unpack(head)
        if size < 0 or (sort > EVENT and sort != _ABANDONED and size > end - offset - 8):
            raise DecodeError(f"the replay is damaged: no chunk has the type {sort} and {size:,} bytes", offset=offset)
        if not sort and not size:
            raise CutOffError("the replay is cut off: there are zeros in place of a chunk", offset=offset)
        if size > (left := end - offset - 8):
            raise CutOffError(f"the replay is cut off: a chunk needs {size:,} bytes, {left:,} are left", offset=offset)
        yield Chunk(sort, offset + 8, size)
        offset += 8 + size


def check_key(info: FileInfo) -> None:
    if info.is_encrypted and not any(info.key):
        cause = "the replay is unfinished: it is encrypted, and the game writes the key only when the recording ends"
        raise DecodeError(cause, hint=f"unless the game is still recording, {_HEADER_ONLY}")
    if info.is_encrypted and len(info.key) != KEY_SIZE:
        raise DecodeError(f"the replay's key has {len(info.key)} bytes, so its cipher is not AES-256")


def read_data(file: BinaryIO, chunk: Chunk, info: FileInfo) -> Data:
    body, start, end_ms = chunk.read(file), 0, None
    if info.file_version >= 4:
        start = 16 if info.file_version >= 6 else 12
        end_ms, size = _TWO_NUMBERS.unpack_from(body, 4) if len(body) >= start else (0, -1)
        if not 0 <= size <= len(body) - start:
            raise DecodeError("the replay is damaged: a chunk's data does not fit in it", offset=chunk.offset)
        body = body[start : start + size]
    offset = chunk.offset + start
    if info.is_encrypted and body:
        body = _decrypted(body, info.key, offset)
    if info.is_compressed and body:
        body = _decompressed(body, offset)
    return Data(body, offset, not (info.is_encrypted or info.is_compressed), end_ms)


def _decrypted(body: bytes, key: bytes, offset: int) -> bytes:
    plain = b"\0" if len(body) % _AES_BLOCK else decrypt(key, body)
    if not 0 < (padding := plain[-1]) <= _AES_BLOCK or not plain.endswith(plain[-1:] * padding):
        hint = "the key or the data is damaged, or the game has a cipher of its own"
        raise DecodeError("the replay's key does not decrypt the data that starts here", offset=offset, hint=hint)
    return plain[:-padding]


def _decompressed(body: bytes, offset: int) -> bytes:
    ar = Reader(body)
    size, stored = (ar.i32(), ar.i32()) if len(body) >= 8 else (-1, -1)
    if size < 0 or not 0 <= stored <= ar.remaining:
        cause = "the compressed data that starts here is damaged or scrambled: its sizes do not fit its chunk"
        raise DecodeError(cause, offset=offset)
    stream = ar.raw(stored)
    if not size:
        return b""
    if method := _method_of(stream, offset):
        return decompress(method, [(stream, size)], offset)
    try:
        return decompress("LZ4", [(stream, size)], offset)
    except DecodeError as error:
        if type(error) is not DecodeError:
            raise
    cause = f"the data is damaged, or compressed in an unknown way: it starts {stream[:4].hex(' ')}"
    raise UnknownMethodError(cause, offset=offset, hint="Oodle, zlib, gzip, Zstandard and LZ4 are supported")


def _method_of(stream: bytes, offset: int) -> str | None:
    """The file does not name its codec. All but LZ4 show in their first bytes."""
    if len(stream) < 2:
        return None
    if stream[0] in (0x8C, 0xCC):
        if (codec := stream[1] & 0x7F) not in _PYOOZ_CODECS:
            cause = f"the data is compressed with Oodle's codec {codec}, which pyooz does not support"
            raise UnknownMethodError(cause, offset=offset, hint=_HEADER_ONLY)
        return "Oodle"
    if stream.startswith(b"\x1f\x8b") or (stream[0] & 0x8F == 8 and not int.from_bytes(stream[:2]) % 31):
        return "zlib"
    return "Zstd" if stream.startswith(b"\x28\xb5\x2f\xfd") else None
