"""What a file held when it was read, so that writing it back never undoes what another program has written since."""

import os

from archives.errors import EncodeError


class Origin:
    """The files that one value was read from, or last written to. Its copies share this."""

    def __init__(self, name: str | None = None, data: bytes = b"") -> None:
        self.path = name and os.path.abspath(name)
        # The bytes themselves, which the value mostly keeps anyway: a time and a size can miss a change.
        self._held: dict[str, bytes] = {}
        if name:
            self.note(name, data)

    def note(self, path: str | os.PathLike[str], data: bytes) -> None:
        self._held[_key(path)] = data

    def has(self, path: str | os.PathLike[str]) -> bool:
        return _key(path) in self._held

    def update(self, path: str | os.PathLike[str], data: bytes) -> None:
        if self.has(path):
            self.note(path, data)

    def check(self, path: str | os.PathLike[str]) -> None:
        """Refuse to replace a file that was read, and that holds something else now."""
        if (held := self._held.get(_key(path))) is None or not os.path.isfile(path):
            return
        with open(path, "rb") as file:
            pieces = (held[at : at + (1 << 20)] for at in range(0, len(held), 1 << 20))
            if all(file.read(len(piece)) == piece for piece in pieces) and not file.read(1):
                return
        hint = "stop the game or the server and make the edit again, or write to another file"
        error = EncodeError("the file has changed since it was read, so nothing is written", hint=hint)
        error.file = os.fspath(path)
        raise error


def _key(path: str | os.PathLike[str]) -> str:
    return os.path.normcase(os.path.realpath(path))
