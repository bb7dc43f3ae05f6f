"""Taking every wrapper off a file, and putting them back."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence

from archives.errors import DecodeError, EncodeError, Error, quote, suggest
from archives.io.file_types import not_a_save
from archives.limits import UnpackLimitError
from archives.wrappers.base import REGISTERED, SHIPPED, Wrapper, wrapper_name
from archives.wrappers.deflate import is_zlib
from archives.wrappers.game_footer import GameFooter
from archives.wrappers.game_header import PACKINGS, GameHeader
from archives.wrappers.length_fields import LengthField, may_hide_checksum
from archives.wrappers.packed_body import PackedBody

_BUILT_IN: tuple[type[Wrapper], ...] = (*PACKINGS, GameHeader)
# These are for data that starts as a payload does.
_ON_PAYLOADS: tuple[type[Wrapper], ...] = (PackedBody, GameFooter)
MAX_LAYERS = 8


def unwrap(data: bytes, is_payload: Callable[[bytes], bool]) -> tuple[tuple[Wrapper, ...], bytes]:
    """The wrappers around a payload, outermost first, and the payload."""
    layers, data = peel(data, is_payload)
    if not is_payload(data):
        raise no_payload(layers, data)
    return layers, data


def no_payload(layers: Sequence[Wrapper], data: bytes) -> DecodeError:
    error = not_a_save(data)
    if layers and not error.hint:
        error.hint = "`structops unwrap` takes that data out, and `wrap` puts it back"
    return inside(layers, error)


def peel(
    data: bytes,
    is_payload: Callable[[bytes], bool],
    games: Sequence[type[Wrapper]] = (),
    stop_at: Callable[[bytes], object] = lambda data: False,
) -> tuple[tuple[Wrapper, ...], bytes]:
    """As `unwrap`, whatever is left once no wrapper is recognised.

    `games` are a profile's own wrappers. No built-in one is tried on data that `stop_at` accepts.
    """
    layers: list[Wrapper] = []
    try:
        while len(layers) <= MAX_LAYERS:
            # A user's wrapper sees the data even if it looks like a payload, which may be scrambled further in.
            found = _first_match(data, [own for own in (*REGISTERED.values(), *games) if own not in map(type, layers)])
            if not found and stop_at(data):
                return tuple(layers), data
            if not found and is_payload(data):
                found = PackedBody.unwrap(data) or GameFooter.after_plain(data)
            elif not found and (found := _built_in_match(data)):
                found = GameFooter.after_packed(data, *found) or found[0], found[1]
            if not found:
                return tuple(layers), data
            layer, data = found
            layers.append(layer)
        raise DecodeError(f"there are more than {MAX_LAYERS} wrappers, one inside another", offset=0)
    except DecodeError as error:
        raise inside(layers, error) from None


def unpack(data: bytes) -> tuple[Wrapper | None, bytes]:
    """For bytes that may be anything: the compression that they are whole and sound in, if any, and its contents.

    Raises DecodeError only if they unpack to more than the limit.
    """
    try:
        return _first_match(data, PACKINGS) or (None, data)
    except UnpackLimitError:
        raise
    except DecodeError:
        return None, data


def wrap(layers: Sequence[Wrapper], payload: bytes) -> bytes:
    for layer in reversed(layers):
        try:
            payload = layer.wrap(payload)
        except Exception as error:
            if not _is_shipped_bug(type(layer), error):
                raise
            raise EncodeError(_failure(type(layer), error)) from error
    return payload


def inside(layers: Sequence[Wrapper], error: DecodeError) -> DecodeError:
    """Say that an error's offset counts in unwrapped data, not in the file."""
    if layers:
        error.cause += f", in the data inside {describe_layers(layers)}"
    return error


def describe_layers(layers: Sequence[Wrapper]) -> str:
    return " + ".join(map(str, layers)) or "none"


def flattened(layers: Iterable[Wrapper | None]) -> Iterator[Wrapper]:
    """Each layer, and after it those that are parts of it."""
    for layer in filter(None, layers):
        yield layer
        if isinstance(layer, GameHeader | PackedBody | GameFooter):
            yield from flattened([layer.inner if isinstance(layer, GameFooter) else layer.packing])


def doubtful_parts(layers: Iterable[Wrapper]) -> list[str]:
    """The bytes of a game's own that may hold a checksum which `wrap` cannot put right."""
    parts = []
    footer_fields: tuple[LengthField, ...] = ()
    for layer in flattened(layers):
        if isinstance(layer, GameHeader) and may_hide_checksum(layer.header, layer.lengths):
            parts.append(f"the game's {len(layer.header)}-byte header")
        if isinstance(layer, GameFooter):
            footer_fields = layer.lengths
        if isinstance(layer, (*PACKINGS, GameFooter)) and may_hide_checksum(layer.footer, footer_fields):
            parts.append(f"the game's {len(layer.footer)}-byte footer")
    return list(dict.fromkeys(parts))


def wrapper_named(name: str, games: Sequence[type[Wrapper]] = ()) -> type[Wrapper]:
    """A wrapper that is built in or registered. Nothing is ever imported for a name that data gives."""
    known = {wrapper_name(wrapper): wrapper for wrapper in (*_BUILT_IN, *_ON_PAYLOADS, *games)} | REGISTERED
    if name not in known:
        raise EncodeError(f"no wrapper called {quote(name)} is registered", hint=suggest(name, known))
    return known[name]


def _built_in_match(data: bytes) -> tuple[Wrapper, bytes] | None:
    try:
        return _first_match(data, _BUILT_IN)
    except DecodeError:
        # A length that comes before a payload can happen to look like the start of a zlib stream.
        found = GameHeader.unwrap(data) if is_zlib(data) else None
        if found and any(field.offset == 0 for field in found[0].lengths):
            return found
        raise


def _first_match(data: bytes, wrappers: Sequence[type[Wrapper]]) -> tuple[Wrapper, bytes] | None:
    for wrapper in wrappers:
        try:
            if found := wrapper.unwrap(data):
                layer, payload = found
                return layer, payload
        except Exception as error:
            if not _is_shipped_bug(wrapper, error):
                raise
            warnings.warn(f"{_failure(wrapper, error)}; it is left out", stacklevel=2)
    return None


def _is_shipped_bug(wrapper: type[Wrapper], error: Exception) -> bool:
    return wrapper in SHIPPED and not isinstance(error, Error | MemoryError | Warning)


def _failure(wrapper: type[Wrapper], error: Exception) -> str:
    return f"the wrapper {wrapper_name(wrapper)} of {wrapper.__module__} failed: {type(error).__name__}: {error}"
