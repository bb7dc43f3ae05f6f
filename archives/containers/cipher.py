"""AES-256, as the engine uses it. No message here may hold a key, or any part of what was given as one."""

import base64
import contextlib
import zlib
from collections.abc import Callable, Iterable

from archives.containers.access import Keys
from archives.errors import DecodeError, SchemaError

KEY_SIZE, IV_SIZE = 32, 12


class KeyMismatchError(DecodeError):
    """The container may well be sound."""


def parse_keys(given: Keys) -> tuple[bytes, ...]:
    return tuple(map(_parse_key, [given] if isinstance(given, str | bytes) else given or ()))


def _parse_key(given: str | bytes) -> bytes:
    if isinstance(given, bytes) and len(given) == KEY_SIZE:
        return given
    if isinstance(given, str):
        text = given.strip()
        with contextlib.suppress(ValueError):
            # Crypto.json has the key in Base64.
            key = base64.b64decode(text) if text.endswith("=") else bytes.fromhex(text.lower().removeprefix("0x"))
            if len(key) == KEY_SIZE:
                return key
    raise SchemaError("an AES key is 64 hex digits, with or without 0x, or 44 characters of Base64")


def padded(size: int) -> int:
    return (size + 15) & ~15


def decrypt(key: bytes, data: bytes, iv: bytes | None = None, position: int = 0) -> bytes:
    """ECB; or with `iv`, CTR, for data that starts `position` bytes into its stream."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    mode = modes.ECB() if iv is None else modes.CTR(iv + (position // 16 % 2**32).to_bytes(4, "big"))
    return Cipher(algorithms.AES(key), mode).decryptor().update(data)


def choose_key(keys: Iterable[bytes], fits: Callable[[bytes], bool], what: str, guid: bytes) -> bytes:
    """The one of the user's keys that opens `what`."""
    keys = list(keys)
    for key in keys:
        if fits(key):
            return key
    which = "its key"
    if any(guid):
        which = "the key with the GUID " + "".join(guid[at : at + 4][::-1].hex() for at in range(0, 16, 4)).upper()
    if not keys:
        hint = f"give {which} with --aes-key, or as aes_key in structops.toml or in Python"
        raise KeyMismatchError(f"{what} is encrypted, and no AES key is given", hint=hint)
    cause = "the AES key is wrong" if len(keys) == 1 else f"all {len(keys)} AES keys are wrong"
    hint = f"it needs {which}; the right key fails too if the file is damaged, or if the game has a cipher of its own"
    raise KeyMismatchError(f"{cause} for {what}", hint=hint)


def has_structure(sample: bytes) -> bool:
    """What a wrong key gives never compresses, once the repeats that ECB lets through are taken out."""
    distinct = b"".join(dict.fromkeys(sample[at : at + 16] for at in range(0, len(sample), 16)))
    return len(zlib.compress(distinct, wbits=-15)) < len(distinct) or (len(distinct) >= 16 and distinct.isascii())
