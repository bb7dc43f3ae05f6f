"""Palworld's wrapper: two sizes and a tag, then zlib once (PlZ1), zlib twice (PlZ2) or Oodle (PlM1)."""

import io
import warnings
import zlib
from typing import Literal, Self

from archives.errors import DecodeError
from archives.wrappers import oodle
from archives.wrappers.base import RepackWarning, Wrapper
from archives.wrappers.deflate import DEFAULT_LEVEL, Level, inflate, level_of

Form = Literal["PlZ1", "PlZ2", "PlM1"]
_FORMS: dict[bytes, Form] = {b"PlZ1": "PlZ1", b"PlZ2": "PlZ2", b"PlM1": "PlM1"}
HEADER_SIZE = 12


class Palworld(Wrapper, frozen=True, tag="palworld"):
    form: Form
    level: Level = DEFAULT_LEVEL
    footer: bytes = b""

    @classmethod
    def unwrap(cls, data: bytes) -> tuple[Self, bytes] | None:
        form = _FORMS.get(data[8:HEADER_SIZE])
        if form is None:
            return None
        from archives.wrappers import layouts

        header = layouts.parse(layouts.PALWORLD, "Palworld's header", io.BytesIO(data))
        stream = data[HEADER_SIZE:]
        if form == "PlZ2":  # The packed size is that of the inner stream.
            stream, footer = inflate(stream, HEADER_SIZE, header.packed_size)
        elif len(stream) < header.packed_size:
            cause = f"the header gives {header.packed_size} bytes of packed data, {len(stream)} are left"
            raise DecodeError(cause, offset=HEADER_SIZE, hint="the file is cut off")
        else:
            stream, footer = stream[: header.packed_size], stream[header.packed_size :]
        if form == "PlM1":
            return cls(form, footer=footer), oodle.unpack([(stream, header.raw_size)], HEADER_SIZE)
        payload, _ = inflate(stream, HEADER_SIZE, header.raw_size)
        return cls(form, level_of(stream), footer), payload

    def wrap(self, payload: bytes) -> bytes:
        from archives.wrappers import layouts

        form = self.form
        if form == "PlM1":
            form = "PlZ1"
            message = "Oodle (PlM1) cannot be packed here, so the save is written with zlib (PlZ1)"
            warnings.warn(message, RepackWarning, stacklevel=2)
        stream = zlib.compress(payload, self.level)
        header = layouts.build(
            layouts.PALWORLD, "Palworld's header", raw_size=len(payload), packed_size=len(stream), magic=form.encode()
        )
        return header + (zlib.compress(stream, self.level) if form == "PlZ2" else stream) + self.footer

    def __str__(self) -> str:
        return self.form
