"""All of a save file but its properties: the frame around them, and the wrappers around that."""

import warnings
import zlib
from collections.abc import Callable
from typing import NamedTuple

from archives.errors import EncodeError, Error
from archives.io.origin import Origin
from archives.save_header import SaveHeader
from archives.stock_save_header import is_stock_version, stock_header
from archives.versions import Versions
from archives.wrappers import stack
from archives.wrappers.base import RepackWarning, Wrapper
from archives.wrappers.deflate import packing_quickly
from structops.core.bag import Bag
from structops.profiles.profile import Profile
from structops.saves.checks import Checks, checks_of, doubts, links_in, with_links_right
from structops.saves.frame import Frame
from structops.saves.payload import read_payload
from structops.saves.unwrapping import choice_of, unwrap

# A smaller payload is packed in a moment by the packer that games use, so undoing an edit gives their bytes again.
_LARGE = 1 << 20


class Original(NamedTuple):
    """A file as it was read. Another packer's stream cannot always be made again, so an unchanged save keeps it."""

    payload: bytes
    wrappers: tuple[Wrapper, ...]
    file: bytes


class Envelope(NamedTuple):
    frame: Frame
    wrappers: tuple[Wrapper, ...] = ()
    original: Original | None = None
    origin: Origin | None = None
    # For a save from JSON. Otherwise they are worked out from the original, when they are wanted.
    checks: Checks | None = None
    profile: Profile | None = None
    # Whether the user named the profile.
    is_profile_given: bool = False

    @classmethod
    def of(cls, header: SaveHeader) -> "Envelope":
        header.check()
        return cls(Frame(header, control=b"\0" if header.versions().tag_extensions else b""))

    def with_header(self, header: SaveHeader) -> "Envelope":
        if self.frame.layout:
            raise EncodeError(f"a save in the layout of {self.frame.layout.name} cannot be given another header")
        old, control = self.frame, self.of(header).frame.control
        if old.problems(None) and old.header.versions().layout != header.versions().layout:
            cause = "the class's own bytes around the properties cannot be rewritten for another engine"
            raise EncodeError(cause, hint="the preamble and the trailer can be edited in its JSON")
        is_kept = (old.control and control) or header == old.header or not old.has_properties
        return self._replace(frame=old._replace(header=header, control=old.control if is_kept else control))

    def for_engine(self, engine: str, class_path: str | None) -> "Envelope":
        """With that engine's header, which goes on listing the game's own custom versions."""
        old = self.frame.header
        if Versions.of_engine(engine).engine[:2] == old.engine[:2]:
            return self
        if self.frame.layout:
            raise EncodeError(
                f"a save in the layout of {self.frame.layout.name} cannot be rewritten for another engine"
            )
        new = stock_header(engine, class_path or old.save_class or "")
        own = tuple(entry for entry in old.custom_versions if not is_stock_version(entry[0]))
        return self.with_header(new._replace(custom_versions=new.custom_versions + own))

    def checks_for_json(self, properties: Bag) -> Checks | None:
        if self.checks or self.frame.layout or not self.original:
            return self.checks
        return checks_of(self.original.payload, properties, self.frame, self.wrappers)

    def put_right(self, payload: bytes, properties: Bag | None, *, warn: bool) -> bytes:
        """If the payload has been edited, with the sizes and checksums among its properties describing it again."""
        if self.frame.layout:  # Its profile knows every size and checksum.
            return payload
        if self.checks and zlib.crc32(payload) != self.checks.crc32:
            links = self.checks.links
        elif not self.checks and self.original and payload != self.original.payload:
            links = links_in(self.original.payload, properties)
        else:
            return payload
        payload, told = with_links_right(payload, links)
        for message in (*told, *doubts(self.frame, self.wrappers)) if warn else ():
            warnings.warn(message, stacklevel=3)
        return payload

    def unchanged_file(self, payload: bytes) -> bytes | None:
        original = self.original
        return original.file if original and (payload, self.wrappers) == (original.payload, original.wrappers) else None

    def wrap(self, payload: bytes) -> bytes:
        with packing_quickly(self._is_large_edit(payload)):
            return self.unchanged_file(payload) or stack.wrap(self.wrappers, payload)

    def _is_large_edit(self, payload: bytes) -> bool:
        """A save from JSON has no original, and may be the game's own file, which has to come out the same."""
        return len(payload) >= _LARGE and self.original is not None and payload != self.original.payload

    def can_repack(self, payload: bytes) -> bool:
        """Whether the wrappers alone give the file that `wrap` does."""
        if not (self.unchanged_file(payload) or self._is_large_edit(payload)):
            return True
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RepackWarning)
            return stack.wrap(self.wrappers, payload) == self.wrap(payload)

    def seal(self, make_payload: Callable[[], bytes]) -> bytes:
        """As `wrap`, having checked that the result opens again. The payload is let go first, as it may be huge."""
        payload = make_payload()
        if unchanged := self.unchanged_file(payload):
            return unchanged
        data, expected = self.wrap(payload), _fingerprint(payload)
        del payload
        try:
            unwrapped = unwrap(data, choice_of(self.profile)).payload
            frame = read_payload(unwrapped, lazy=True, hints=None, profile=self.frame.layout).frame
        except Error as error:
            raise EncodeError(f"the new file would not open again: {error}") from None
        if (
            _fingerprint(unwrapped) != expected
            or frame.has_properties != self.frame.has_properties
            or frame.layout is not self.frame.layout
        ):
            raise EncodeError("the new file would not unwrap to the same payload")
        return data


def _fingerprint(payload: bytes) -> tuple[int, int]:
    return len(payload), zlib.crc32(payload)
