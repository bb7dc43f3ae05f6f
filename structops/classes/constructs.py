"""The engine's types as constructs, for the layouts of arrays of bytes. Importing this imports construct."""

from typing import Any

import construct as c

from archives.errors import DecodeError
from archives.guid import Guid
from archives.memory import Reader, Writer
from archives.numbers import I32
from structops.core.tagged_struct import TaggedStruct, kind_of_bag
from structops.core.type_name import TypeName


class _Guid(c.Construct):  # type: ignore[type-arg]
    def _parse(self, stream: Any, context: Any, path: str) -> Guid:
        return Guid.from_bytes(c.stream_read(stream, 16, path))

    def _build(self, value: Any, stream: Any, context: Any, path: str) -> Any:
        if not isinstance(value, Guid | str):
            raise c.ValidationError("it needs a GUID", path)
        stream.write(bytes(value if isinstance(value, Guid) else Guid(value)))


class _String(c.Construct):  # type: ignore[type-arg]
    """FString: a negative length counts UTF-16 units."""

    def _parse(self, stream: Any, context: Any, path: str) -> str:
        length = I32.unpack(head := c.stream_read(stream, 4, path))
        data = c.stream_read(stream, max(length, -2 * length), path)
        if data and not data.endswith(b"\0" if length > 0 else b"\0\0"):
            raise c.StringError("a string does not end in a zero", path)
        try:
            return Reader(head + data).string()
        except DecodeError as error:
            raise c.StringError(error.cause, path) from None

    def _build(self, value: Any, stream: Any, context: Any, path: str) -> Any:
        if not isinstance(value, str):
            raise c.StringError("it needs text", path)
        (ar := Writer()).string(value)
        stream.write(bytes(ar))


class _Properties(c.Construct):  # type: ignore[type-arg]
    """Tagged properties up to their `None`, as a Bag."""

    def _parse(self, stream: Any, context: Any, path: str) -> Any:
        site, at = context["_params"].site, stream.tell()
        ar = Reader(stream.read(), site.catalog.versions)
        try:
            bag = TaggedStruct(TypeName("Properties"), site, site.catalog.layout(f"{site.label}.inside")).read(ar)
        except DecodeError as error:
            raise c.ValidationError(error.cause, path) from None
        stream.seek(at + ar.pos)
        return bag

    def _build(self, value: Any, stream: Any, context: Any, path: str) -> Any:
        kind = kind_of_bag(value, "Properties")
        kind.write(ar := kind.layout.catalog.writer(), value)
        stream.write(bytes(ar))


GUID: Any = _Guid()
STRING: Any = _String()
PROPERTIES: Any = _Properties()
# An archive stores a bool in four bytes.
BOOL: Any = c.Mapping(c.Int32ul, {False: 0, True: 1})
