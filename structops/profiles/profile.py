"""Profile: what one game or save plugin needs, beyond what the engine itself writes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

from archives.archive import Policy, as_string
from archives.errors import DecodeError, SchemaError, quote
from archives.memory import Reader
from archives.save_header import MAGIC, SaveHeader
from archives.versions import Versions
from archives.wrappers.base import Wrapper

if TYPE_CHECKING:
    from archives.guid import Guid
    from structops.core.bag import Bag
    from structops.profiles.fields import Fields, Layout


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
    # Its structs that have serializers of their own, by name.
    natives: ClassVar[Mapping[str, Layout]] = MappingProxyType({})
    # How it stores a reference to an object. A function has to be a staticmethod here.
    reference: Policy = staticmethod(as_string)
    # A doubt that anyone who looks at its values should know of.
    note: ClassVar[str] = ""

    @property
    def has_own_values(self) -> bool:
        """Whether some of an ordinary save's values are stored in a way that only it knows."""
        return not self.has_layout and (bool(self.natives) or self.reference is not as_string)

    @property
    def has_layout(self) -> bool:
        """Whether it defines `serialize`. Then `natives` and `reference` are for that layout alone."""
        return type(self).serialize is not Profile.serialize

    def recognises(self, data: bytes) -> bool:
        """Whether this is the game's. It is asked of the file, and then of what each built-in wrapper holds."""
        if self.header_of(data):
            return True
        if not (self.save_classes and data.startswith(MAGIC)):
            return False
        try:
            stated = SaveHeader().serialize(Reader(data)).save_class or ""
        except DecodeError:
            return False
        return any(fnmatchcase(stated, pattern) for pattern in self.save_classes)

    def header_of(self, payload: bytes) -> SaveHeader | None:
        """If these bytes are in the layout that `serialize` has, the versions that their properties follow."""
        return None

    def serialize(self, fields: Fields, header: SaveHeader) -> None:
        """Load or save a whole payload that is not an ordinary save, such as a table of objects."""
        raise NotImplementedError(f"{type(self).__name__} does not define serialize")

    def keeps_id(self, properties: Bag, old: Guid) -> Callable[[Mapping[str, Any]], bool] | None:
        """For `replace`: a test for the structs of this save in which a GUID that is being replaced must stay."""
        return None

    def versions_named(self, name: str) -> Versions:
        """For a game that keeps old objects as they were: what the start of a label like `42.1009/Item` stands for."""
        raise SchemaError(f"the profile {self.name} has no versions called {quote(name)}")
