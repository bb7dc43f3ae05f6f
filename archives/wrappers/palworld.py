"""Palworld's wrapper: two sizes and a tag, then zlib once (PlZ1), zlib twice (PlZ2) or Oodle (PlM1)."""

import struct
import warnings
from typing import Literal, Self

from archives.errors import DecodeError, EncodeError
from archives.wrappers import oodle
from archives.wrappers.base import RepackWarning, Wrapper
from archives.wrappers.deflate import DEFAULT_LEVEL, Level, deflate, inflate, level_of

Form = Literal["PlZ1", "PlZ2", "PlM1"]
FORMS: dict[bytes, Form] = {b"PlZ1": "PlZ1", b"PlZ2": "PlZ2", b"PlM1": "PlM1"}
HEADER_SIZE = 12
# Unpacked and packed. Importing construct for these would take longer than reading a world does.
_SIZES = struct.Struct("<II")


class Palworld(Wrapper, frozen=True, tag="palworld"):
    form: Form
    level: Level = DEFAULT_LEVEL
    footer: bytes = b""

    @classmethod
    def unwrap(cls, data: bytes) -> tuple[Self, bytes] | None:
        form = FORMS.get(data[8:HEADER_SIZE])
        if form is None:
            return None
        raw_size, packed_size = _SIZES.unpack_from(data)
        stream = data[HEADER_SIZE:]
        if form == "PlZ2":  # The packed size is that of the inner stream.
            stream, footer = inflate(stream, HEADER_SIZE, packed_size)
        elif len(stream) < packed_size:
            cause = f"the header gives {packed_size} bytes of packed data, {len(stream)} are left"
            raise DecodeError(cause, offset=HEADER_SIZE, hint="the file is cut off")
        else:
            stream, footer = stream[:packed_size], stream[packed_size:]
        if form == "PlM1":
            return cls(form, footer=footer), oodle.unpack([(stream, raw_size)], HEADER_SIZE)
        payload, _ = inflate(stream, HEADER_SIZE, raw_size)
        return cls(form, level_of(stream), footer), payload

    def wrap(self, payload: bytes) -> bytes:
        form = self.form
        if form == "PlM1":
            form = "PlZ1"
            message = "Oodle (PlM1) cannot be packed here, so writing this save means zlib (PlZ1) instead"
            warnings.warn(message, RepackWarning, stacklevel=2)
        stream = deflate(payload, self.level)
        if len(payload) >> 32:
            raise EncodeError("the sizes do not fit in Palworld's header")
        header = _SIZES.pack(len(payload), len(stream)) + form.encode()
        return header + (deflate(stream, self.level) if form == "PlZ2" else stream) + self.footer

    def __str__(self) -> str:
        return self.form
