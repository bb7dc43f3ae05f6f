"""Profile: what one game or save plugin needs, beyond what the engine itself writes."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from types import MappingProxyType
from typing import Any, ClassVar

from archives.errors import DecodeError
from archives.memory import Reader
from archives.save_header import MAGIC, SaveHeader
from archives.wrappers.base import Wrapper


class Profile:
    """One game's or one save plugin's way of saving. A subclass sets `name`, and whatever else differs."""

    # In lower case, as `--profile` takes it.
    name: ClassVar[str]
    # One line, for `structops profiles`.
    description: ClassVar[str] = ""
    # The classes of its GVAS saves. `*` stands for any text.
    save_classes: ClassVar[Sequence[str]] = ()
    # Its envelopes and checksums. They are tried before the built-in wrappers.
    wrappers: ClassVar[Sequence[type[Wrapper]]] = ()
    # As `read_save` takes them: structs that tags do not name, and layouts for arrays of bytes. They are for all of the
    # game's saves, so one may match nothing. They do not make a lazy read decode everything, and a user's go first.
    hints: ClassVar[Mapping[str, Any]] = MappingProxyType({})

    def recognises(self, data: bytes) -> bool:
        """Whether this is the game's. It is asked of the file, and then of what the built-in wrappers hold."""
        if not (self.save_classes and data.startswith(MAGIC)):
            return False
        try:
            stated = SaveHeader().serialize(Reader(data)).save_class or ""
        except DecodeError:
            return False
        return any(fnmatchcase(stated, pattern) for pattern in self.save_classes)
