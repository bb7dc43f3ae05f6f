"""A construct layout as a struct's serializer."""

import contextlib
import io
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from archives.archive import Archive
from archives.errors import DecodeError, EncodeError, Error, member_step, within
from archives.memory import Reader
from structops.core.record import Record


def layout(construct: Any) -> Callable[[Any, Archive], None]:
    """A `serialize` hook from a `construct.Struct` whose members are named as the struct's attributes.

    Members with other names, such as constants, padding and rebuilt counts, are the layout's own affair.
    """

    def serialize(self: Any, ar: Archive) -> None:
        if isinstance(ar, Reader):
            _assign(self, parse_with(construct, ar))
        else:
            data = build_with(construct, _as_plain(self))
            ar.raw(len(data), data)

    return serialize


def parse_with(construct: Any, ar: Reader, **context: Any) -> Any:
    stream = _Bounded(ar)
    with _as_our_error(lambda cause: DecodeError(cause, offset=ar.pos)):
        parsed = construct.parse_stream(stream, **context)
    ar.seek(stream.tell())
    return parsed


def build_with(construct: Any, value: Any) -> bytes:
    with _as_our_error(EncodeError):
        return bytes(construct.build(value))


@contextlib.contextmanager
def _as_our_error(make: Callable[[str], Error]) -> Iterator[None]:
    from construct import ConstructError

    try:
        yield
    except (ConstructError, KeyError, TypeError, UnicodeError) as error:
        raise make(f"the layout does not fit: {' '.join(str(error).split())}") from None


class _Bounded(io.BytesIO):
    """The reader's bytes, ending where its value does, without a copy of them."""

    def __init__(self, ar: Reader) -> None:
        super().__init__(ar.data)
        self._end = ar.end
        self.seek(ar.pos)

    def read(self, size: int | None = -1, /) -> bytes:
        left = max(0, self._end - self.tell())
        return super().read(left if size is None or size < 0 else min(size, left))


def _assign(struct: Any, parsed: Mapping[str, Any]) -> None:
    schema = struct.__schema__
    for field, kind, _ in schema.members:
        if field.attribute in parsed:
            with within(member_step(field.name)):
                setattr(struct, field.attribute, kind.check(_from_parsed(parsed[field.attribute], field.spec)))
    for attribute in schema.unreflected.keys() & parsed.keys():
        setattr(struct, attribute, parsed[attribute])


def _from_parsed(value: Any, spec: Any) -> Any:
    if isinstance(value, Mapping):
        fields = {field.attribute: field.spec for field in spec.cls.__schema__.fields} if spec and spec.cls else {}
        return {key: _from_parsed(item, fields.get(key)) for key, item in value.items() if key != "_io"}
    if isinstance(value, list):
        return [_from_parsed(item, spec.parts[0] if spec and spec.parts else None) for item in value]
    if spec and spec.cls and isinstance(value, int):  # An enum, which a layout stores by its number.
        return next((entry for entry in spec.cls if entry.value == value), value)
    return value


def _as_plain(value: Any) -> Any:
    if isinstance(value, Record):
        return dict(zip(value.__struct_fields__, map(_as_plain, value), strict=True))
    if hasattr(value, "__schema__") and not value.__schema__.is_object:
        return {name: _as_plain(item) for name, item in vars(value).items()}
    return [_as_plain(item) for item in value] if isinstance(value, list) else value
