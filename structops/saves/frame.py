"""What stands around a save's properties: the header, a class's own preamble, the control byte and the trailer."""

from typing import NamedTuple

from archives.entropy import looks_random
from archives.errors import EncodeError
from archives.memory import Writer
from archives.save_header import HEADERLESS, USUAL_END, SaveHeader
from archives.wrappers.length_fields import LengthField, update_lengths
from structops.core.opaque import Problem
from structops.core.tags.format import CONTROL_HAS_OPERATION
from structops.profiles.profile import Profile

# UObject::Serialize ends with a bool that says whether the object's GUID follows.
PLAIN_TRAILER = bytes(4)
GUID_TRAILER = b"\1\0\0\0"


class Frame(NamedTuple):
    header: SaveHeader
    preamble: bytes = b""
    preamble_lengths: tuple[LengthField, ...] = ()
    control: bytes = b""
    trailer: bytes = PLAIN_TRAILER
    # If not, there is no end mark either, and the trailer is the class's whole body.
    has_properties: bool = True
    # The profile that reads and writes the whole payload, if that is in a game's own layout.
    layout: Profile | None = None

    @property
    def properties_offset(self) -> int:
        return len(self.header_bytes()) + len(self.preamble) + len(self.control)

    def around(self, properties: Writer) -> bytes:
        """The whole payload."""
        if self.layout:
            raise EncodeError(f"a save in the layout of {self.layout.name} cannot hold a declared class")
        if not self.has_properties:
            if bytes(properties) + PLAIN_TRAILER != USUAL_END:
                raise EncodeError("this save's class writes a layout of its own, which has no place for properties")
            properties = Writer()
        if not self.preamble_lengths:
            return properties.between(self.header_bytes() + self.preamble + self.control, self.trailer)
        body = properties.between(self.control, self.trailer)
        return self.header_bytes() + update_lengths(self.preamble, self.preamble_lengths, {"body": body}) + body

    def check(self) -> None:
        """Refuse a frame that could not be read back."""
        if self.layout or not self.has_properties:
            return
        operation = self.control[:1] and self.control[0] & CONTROL_HAS_OPERATION
        size = 0 if not self.header.versions().tag_extensions else 2 if operation else 1
        if len(self.control) != size and (self.control or self.header.save_game_version != HEADERLESS):
            raise EncodeError(f"a save of this version has {size} control bytes, not {len(self.control)}")
        if len(self.trailer) < len(PLAIN_TRAILER) and self.header.save_class is not None:
            raise EncodeError(f"a save's trailer has at least {len(PLAIN_TRAILER)} bytes")

    def problems(self, payload_size: int | None) -> list[Problem]:
        """The bytes here whose layout is the class's own."""
        if not self.has_properties:
            return [Problem("", self.properties_offset, len(self.trailer), self._describe_body())]
        problems = []
        if self.preamble:
            # Only a length that fits shows that the bytes are meant.
            doubt = "" if self.preamble_lengths else " (or a damaged first property)"
            reason = f"the class's own preamble, before the properties{doubt}"
            problems.append(Problem("", len(self.header_bytes()), len(self.preamble), reason))
        known = 20 if self.trailer.startswith(GUID_TRAILER) and len(self.trailer) >= 20 else len(PLAIN_TRAILER)
        if (extra := len(self.trailer) - known) > 0:
            offset = None if payload_size is None else payload_size - extra
            problems.append(Problem("", offset, extra, "the class's own data, after the properties"))
        return problems

    def _describe_body(self) -> str:
        is_noise = looks_random(self.trailer)
        what = "these bytes look encrypted" if is_noise else "these bytes are in a layout of the class's own"
        whole = ", and match the count before them" if self.preamble_lengths else ""
        return f"no properties follow the header; {what}{whole}"

    def header_bytes(self) -> bytes:
        writer = Writer()
        if self.header.save_game_version != HEADERLESS:
            self.header.serialize(writer)
        elif self.header.save_class is not None:
            writer.string(self.header.save_class)
        return bytes(writer)
