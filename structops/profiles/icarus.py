"""Icarus: a prospect is JSON, with its properties as base64 of a zlib stream, beside their sizes and their SHA-1."""

import base64
import binascii
import codecs
import hashlib
import re
import warnings
from typing import Literal, Self

from archives.errors import DecodeError, EncodeError
from archives.wrappers.base import Wrapper
from archives.wrappers.deflate import Zlib
from structops.profiles.profile import Profile

_BLOB = re.compile(r'(?<!\\)"ProspectBlob"\s*:\s*\{([^{}]*)(\})?')
_MEMBER = re.compile(r'("(Hash|BinaryBlob|TotalLength|DataLength|UncompressedLength)"\s*:\s*)("[^"]*"|[0-9]+)')
_START = re.compile(r'(?:\ufeff|\xef\xbb\xbf)?\s*\{\s*"Prospect(?:Info|Blob)"')


def _encoding(data: bytes) -> Literal["latin-1", "utf-16-le"]:
    """The engine writes UTF-16 if a name needs it. Latin-1 keeps any other bytes as they are."""
    return "utf-16-le" if data.startswith((codecs.BOM_UTF16_LE, b"{\0")) else "latin-1"


def _filled(text: str, members: dict[str, str]) -> str:
    """The text, with these values in its blob."""
    if not (blob := _BLOB.search(text)) or "BinaryBlob" not in (found[2] for found in _MEMBER.finditer(blob[1])):
        raise EncodeError("the prospect's JSON has no ProspectBlob with a BinaryBlob")
    return text[: blob.start(1)] + _MEMBER.sub(lambda one: one[1] + members[one[2]], blob[1]) + text[blob.end(1) :]


def _members(digest: str, blob: str, packed: int, unpacked: int) -> dict[str, str]:
    sizes = {"TotalLength": packed, "DataLength": packed, "UncompressedLength": unpacked}
    return {"Hash": f'"{digest}"', "BinaryBlob": f'"{blob}"'} | {name: str(size) for name, size in sizes.items()}


def _sha1(payload: bytes) -> str:
    return hashlib.sha1(payload, usedforsecurity=False).hexdigest()


class Prospect(Wrapper, frozen=True, tag="icarus"):
    # The file's JSON, with the blob, its sizes and its hash blank.
    text: str
    encoding: Literal["latin-1", "utf-8", "utf-16-le"]
    packing: Zlib

    @classmethod
    def unwrap(cls, data: bytes) -> tuple[Self, bytes] | None:
        if not _is_prospect(data):
            return None
        text, encoding = _decoded(data)
        blob = _BLOB.search(text)
        members = {found[2]: found[3].strip('"') for found in _MEMBER.finditer(blob[1])} if blob and blob[2] else {}
        if "BinaryBlob" not in members:
            raise DecodeError("the prospect has no whole ProspectBlob with a BinaryBlob")
        try:
            found = Zlib.unwrap(base64.b64decode(members["BinaryBlob"].replace("\\/", "/"), validate=True))
        except (binascii.Error, ValueError) as error:
            raise DecodeError(f"BinaryBlob is not base64 of a whole zlib stream: {error}") from None
        if not found:
            raise DecodeError("BinaryBlob does not hold a zlib stream")
        if members.get("Hash", digest := _sha1(found[1])).lower() != digest:
            warnings.warn("the prospect's Hash is wrong, so it may be damaged; any edit puts it right", stacklevel=2)
        return cls(_filled(text, _members("", "", 0, 0)), encoding, found[0]), found[1]

    def wrap(self, payload: bytes) -> bytes:
        packed = self.packing.wrap(payload)
        members = _members(_sha1(payload), base64.b64encode(packed).decode(), len(packed), len(payload))
        try:
            return _filled(self.text, members).encode(self.encoding)
        except UnicodeError:
            raise EncodeError(f"the prospect's JSON cannot be written as {self.encoding}") from None

    def __str__(self) -> str:
        return "Icarus's JSON + zlib"


def _is_prospect(data: bytes) -> bool:
    return bool(_START.match(data[:256].decode(_encoding(data), "replace")))


def _decoded(data: bytes) -> tuple[str, Literal["latin-1", "utf-8", "utf-16-le"]]:
    encoding: Literal["utf-8", "utf-16-le"] = "utf-8" if _encoding(data) == "latin-1" else "utf-16-le"
    try:
        return data.decode(encoding), encoding
    except UnicodeError:
        return data.decode("latin-1"), "latin-1"


class Icarus(Profile):
    name = "icarus"
    description = "Icarus: prospects, which are JSON around packed properties"
    wrappers = (Prospect,)

    def recognises(self, data: bytes) -> bool:
        return _is_prospect(data)
