"""A profile's layout that can say, without reading a record, whether a name or a number may be in it."""

import contextlib
import functools
import math
import pkgutil
import struct
from collections.abc import Iterator
from typing import Any

from structops.core.catalog import PropertySite
from structops.core.hints import ArrayLayout
from structops.core.kind import Kind
from structops.kinds.embedded import TAIL, ProfileLayout


class PlainLayout(ProfileLayout):
    """A construct, as "module:NAME", since importing it takes longer than opening most saves does.

    Each of its values stands in the bytes as the engine stores it. A number may also be a count of `unit`s.
    """

    def __init__(self, name: str, *, follows_properties: bool = False, unit: float = 1) -> None:
        self._name, self.follows_properties, self._unit = name, follows_properties, unit

    @functools.cached_property
    def _layout(self) -> ArrayLayout:
        from structops.classes.byte_layouts import array_layout

        return array_layout(pkgutil.resolve_name(self._name))

    def __call__(self, site: PropertySite) -> Kind[Any]:
        kind: Kind[Any] = self._layout(site)
        return kind

    def names(self) -> list[str]:
        """Of every field that a record may have, other than tagged properties."""
        return [TAIL, *(part.name for part in self._parts if part.name)]

    def stored_forms(self, number: float) -> Iterator[bytes]:
        """A record that holds this number or bool has one of these in it."""
        if isinstance(number, bool):
            from structops.classes.constructs import BOOL

            yield from [BOOL.build(number)] * (BOOL in self._parts)
            return
        # Zero has two signs and a NaN many spellings; and a number that is zero may take no bytes.
        if not number or number != number:
            yield b""
        for code in ("<f", "<d"):
            with contextlib.suppress(OverflowError, struct.error):
                yield struct.pack(code, number)
        with contextlib.suppress(OverflowError, ValueError):
            for whole in {round(number), round(number / self._unit)}:
                if number in (whole, whole * self._unit):
                    bits = whole.bit_length() if whole >= 0 else (~whole).bit_length() + 1
                    yield whole.to_bytes(math.ceil(bits / 8), "little", signed=whole < 0)

    @functools.cached_property
    def _parts(self) -> set[Any]:
        from construct import Construct

        parts, pending = set(), [pkgutil.resolve_name(self._name)]
        while pending:
            part = pending.pop()
            if isinstance(part, list | tuple | dict):
                pending += part.values() if isinstance(part, dict) else part
            elif isinstance(part, Construct) and part not in parts:
                parts.add(part)
                pending += vars(part).values()
        return parts
