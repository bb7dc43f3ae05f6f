"""JSON as text: strict on the way out, and tolerant of what editors do to a file on the way in.

The standard library does any parsing and encoding that msgspec cannot. It alone keeps half a surrogate pair, which real
saves hold, and says where a fault is.
"""

import json
from collections.abc import Container, Iterator
from functools import partial
from typing import Any, NoReturn, TypeVar

import msgspec

from archives.errors import DecodeError, EncodeError, describe, printable, quote
from archives.lazy_pattern import lazy_pattern

T = TypeVar("T")
# The encoder has escaped the ASCII controls; this finds runs that may hold the other unprintable characters.
_BEYOND_ASCII = lazy_pattern("[^\x00-\x7e]+")
_STRING_OR_CONSTANT = lazy_pattern(r'"(?:[^"\\]++|\\.)*+"|NaN|-?Infinity')
_PIECE, _LEVELS_APART = 8192, 3


def dump_json(data: object, *, indent: int = 0) -> str:
    """One line of JSON, or several with `indent`. Unicode stays readable; only the unprintable is escaped."""
    if indent and (encoded := _quickly_encoded(data)):
        return _escape(msgspec.json.format(encoded, indent=indent).decode())
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, check_circular=False)
    if not indent:
        return _escape(text)
    # The formatter would refuse the escape of a lone surrogate, so those pass through it as raw bytes.
    formatted = msgspec.json.format(text.encode("utf-8", "surrogatepass"), indent=indent)
    return _escape(formatted.decode("utf-8", "surrogatepass"))


def _quickly_encoded(data: object) -> bytes | None:
    """msgspec refuses half a surrogate pair and a subclass of str, and would write null for a NaN."""
    try:
        encoded = msgspec.json.encode(data)
    except (TypeError, UnicodeEncodeError):
        return None
    return None if b"null" in encoded else encoded


def decode_json(source: str | bytes) -> str:
    try:
        text = source if isinstance(source, str) else source.decode(json.detect_encoding(source), "surrogatepass")
    except UnicodeDecodeError as error:
        raise DecodeError("not JSON: the text is neither UTF-8 nor UTF-16", offset=error.start) from None
    return text.removeprefix("\ufeff")


def load_json(source: str | bytes) -> object:
    """Parse UTF-8, UTF-16 or UTF-32 JSON, with or without a byte order mark. A repeated key is refused."""
    if isinstance(source, bytes) and (parsed := _quickly_parsed(source)) is not None:
        return parsed
    text = decode_json(source)
    try:
        return json.loads(text, object_pairs_hook=_unique, parse_constant=partial(_refuse_constant, text))
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}"
        raise DecodeError(cause, hint=_likely_slip(text, error.pos)) from None
    except RecursionError:
        raise DecodeError("the JSON is nested too deeply") from None
    except DecodeError:
        raise
    except ValueError:
        raise DecodeError("the JSON holds a number with thousands of digits") from None


def _quickly_parsed(source: bytes) -> object:
    """msgspec would drop a repeated key in silence. Its colon is then missing when the result is encoded again."""
    try:
        parsed = msgspec.json.decode(source)
        colons = sum(part.count(b":") for part in map(msgspec.json.encode, _pieces(parsed, _LEVELS_APART)))
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None
    return parsed if colons == source.count(b":") and b"\\u003" not in source else None


def _pieces(data: object, levels: int) -> Iterator[object]:
    """With as many colons between them as the whole has, which would be large to encode at once."""
    if not (levels and isinstance(data, dict)):
        yield data
        return
    yield dict.fromkeys(data)
    for item in data.values():
        yield from _pieces(item, levels - 1)


def bytes_from_json(data: object) -> bytes:
    """Bytes are hex digits in JSON, so that a person can find and change one."""
    try:
        if isinstance(data, str):
            return bytes.fromhex(data)
    except ValueError:
        pass
    raise EncodeError(f"bytes need pairs of hex digits, got {describe(data)}")


def _escape(text: str) -> str:
    if text.isascii() and "\x7f" not in text:
        return text
    if len(text) > _PIECE:  # Most of a large document needs no search.
        return "".join(_escape(text[start : start + _PIECE]) for start in range(0, len(text), _PIECE))
    return _BEYOND_ASCII.sub(lambda run: printable(run[0]), text)


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise DecodeError(f"the key {quote(key)} appears twice in one JSON object")
            seen.add(key)
    return members


def _refuse_constant(text: str, name: str) -> NoReturn:
    at = next(found.start() for found in _STRING_OR_CONSTANT.finditer(text) if found[0] == name)
    raise json.JSONDecodeError(f"{name} must be in quotes", text, at)


def _likely_slip(text: str, at: int) -> str | None:
    if not text.strip():
        return "it is empty"
    if text.startswith(("//", "/*", "#"), at):
        return "JSON has no comments"
    if text.startswith(("]", "}"), at) and text[:at].rstrip().endswith(","):
        return "JSON has no comma after the last item"
    return None


class Strict(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The base of the parts of our own JSON documents."""


def load_document(source: str | bytes, what: str, format_name: str, version: int) -> dict[str, object]:
    """One of our own JSON documents, which say first what they are."""
    document = load_json(source)
    if not isinstance(document, dict) or document.get("format") != format_name:
        raise DecodeError(f'this JSON is not {what}: it lacks "format": "{format_name}"')
    if document.get("version") != version:
        raise DecodeError(
            f"the format version is {describe(document.get('version'))}", hint=f"this release reads {version}"
        )
    return document


def convert(data: object, into: type[T], path: str = "", *, own: Container[str] = ()) -> T:
    """Check parsed JSON against the parts of a document. The members called `own` see to their own numbers."""
    try:
        return msgspec.convert(_whole_floats_to_ints(data, own), into, str_keys=True)
    except msgspec.ValidationError as error:
        cause, _, where = str(error).partition(" - at `$")
        raise EncodeError(cause[0].lower() + cause[1:]).within(path + where.rstrip("`")) from None
    except UnicodeEncodeError:
        raise DecodeError("half a surrogate pair stands where it cannot be") from None
    except RecursionError:
        raise DecodeError("the JSON is nested too deeply") from None


def _whole_floats_to_ints(data: Any, own: Container[str]) -> Any:
    """A tool that holds every number as a double may have written 522 as 522.0."""
    if isinstance(data, dict):
        return {key: item if key in own else _whole_floats_to_ints(item, own) for key, item in data.items()}
    if isinstance(data, list):
        return [_whole_floats_to_ints(item, own) for item in data]
    return int(data) if isinstance(data, float) and data.is_integer() else data
