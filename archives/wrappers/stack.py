"""Taking every wrapper off a file, and putting them back."""

import warnings
from collections.abc import Callable, Sequence

from archives.errors import DecodeError, EncodeError, Error, quote, suggest
from archives.io.file_types import not_a_save
from archives.limits import UnpackLimitError
from archives.wrappers.base import REGISTERED, SHIPPED, Wrapper, wrapper_name
from archives.wrappers.deflate import is_zlib
from archives.wrappers.game_header import PACKINGS, GameHeader

_BUILT_IN: tuple[type[Wrapper], ...] = (*PACKINGS, GameHeader)
MAX_LAYERS = 8


def unwrap(data: bytes, is_payload: Callable[[bytes], bool]) -> tuple[tuple[Wrapper, ...], bytes]:
    """The wrappers around a payload, outermost first, and the payload."""
    layers: list[Wrapper] = []
    try:
        while len(layers) <= MAX_LAYERS:
            # A user's wrapper sees the data even if it looks like a payload, which may be scrambled further in.
            found = _first_match(data, [own for own in REGISTERED.values() if own not in map(type, layers)])
            if not found and is_payload(data):
                return tuple(layers), data
            found = found or _built_in_match(data)
            if not found:
                raise not_a_save(data)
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


def wrapper_named(name: str) -> type[Wrapper]:
    """A wrapper that is built in or registered. Nothing is ever imported for a name that data gives."""
    known = {wrapper_name(wrapper): wrapper for wrapper in _BUILT_IN} | REGISTERED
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
