"""The keys and the mod that are in force. Like the limits, they hold for whatever is read within a block."""

import contextlib
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import NamedTuple

# A key as a user has it: hex or Base64 text, or its bytes. A game may have several.
Keys = str | bytes | Sequence[str | bytes] | None


class Access(NamedTuple):
    keys: tuple[bytes, ...] = ()
    # The path, less its suffix, of a mod that is mounted over everything else.
    mod: str | None = None

    def __repr__(self) -> str:
        return f"<Access with {len(self.keys)} keys>"


_CURRENT = ContextVar("access", default=Access())  # noqa: B039
current_access = _CURRENT.get


@contextlib.contextmanager
def accessing(keys: Keys = None, mod: str | None = None) -> Iterator[None]:
    access = current_access()
    if keys:
        from archives.containers.cipher import parse_keys

        access = access._replace(keys=tuple(dict.fromkeys(access.keys + parse_keys(keys))))
    token = _CURRENT.set(access._replace(mod=mod or access.mod))
    try:
        yield
    finally:
        _CURRENT.reset(token)


def aes_key(key: Keys) -> contextlib.AbstractContextManager[None]:
    """Open encrypted containers in a `with` block. A key is hex or Base64 text, or bytes; a list gives several."""
    return accessing(key)
