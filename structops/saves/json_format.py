"""A whole save as one JSON document, from which the file can be built again (see docs/reference/json.md)."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec

from archives.errors import DecodeError, within
from archives.guid import Guid
from archives.io.json_text import Strict, bytes_from_json, convert, dump_json, load_document
from archives.save_header import SaveHeader
from archives.strings import string_from_json, string_to_json
from archives.versions import EngineVersion
from archives.wrappers import stack
from archives.wrappers.base import Wrapper
from archives.wrappers.length_fields import LengthField
from structops.core.bag import make_bag
from structops.core.catalog import ROOT
from structops.core.shape import Shape
from structops.core.type_table import JsonOutput, TypeTable, load_table
from structops.profiles.profile import Profile
from structops.profiles.registry import NONE, chosen
from structops.saves.checks import Checks
from structops.saves.envelope import Envelope, Original
from structops.saves.frame import PLAIN_TRAILER, Frame
from structops.saves.payload import catalog_for, is_payload, root_kind
from structops.saves.save import SaveGame, as_ordinary, envelope_of, make_save, set_envelope

FORMAT = "structops-save"
VERSION = 1


class _Engine(Strict):
    major: int
    minor: int
    patch: int
    changelist: int
    branch: Any


class _Header(Strict):
    save_class: Any
    save_game_version: Annotated[int, msgspec.Meta(ge=0, le=3)]
    ue4_version: int
    ue5_version: int
    engine: _Engine
    # "GUID=version", as text because a GUID may repeat and a line for each reads best.
    custom_versions: list[Annotated[str, msgspec.Meta(pattern="^[0-9A-Fa-f]{32}=-?[0-9]{1,10}$")]]


class _Packed(Strict):
    """The file as it was, for a stream that cannot be made again. It is used only while `sha256` still matches."""

    sha256: str
    file: bytes


class _Document(Strict):
    format: str
    version: int
    properties: Any
    types: TypeTable
    header: _Header
    preamble: str = ""
    preamble_lengths: tuple[LengthField, ...] = ()
    control: str = ""
    trailer: str = PLAIN_TRAILER.hex()
    wrappers: tuple[dict[str, Any], ...] = ()
    packed: _Packed | None = None
    has_properties: bool = True
    checks: Checks | None = None
    profile: str | None = None
    # Whether `properties` are the fields of the profile's own layout.
    is_game_layout: bool = False


def save_to_json(save: SaveGame) -> str:
    """The whole save as JSON text that `save_from_json` turns back into the same file."""
    given = envelope_of(save)
    # A save that opens with no profile has the same JSON with one, unless that was asked for.
    save = save if given.is_profile_given else as_ordinary(save)
    payload = save.payload()
    out = JsonOutput()
    properties = root_kind(save).to_json(save, out)
    frame = envelope_of(save).frame
    document = _Document(
        FORMAT,
        VERSION,
        None,
        out.table(),
        _header_to_json(frame.header),
        frame.preamble.hex(),
        frame.preamble_lengths,
        frame.control.hex(),
        frame.trailer.hex(),
        tuple(map(msgspec.to_builtins, save.wrappers)),
        _packed(envelope_of(save), payload),
        frame.has_properties,
        given.checks_for_json(save),
        _needed_profile(envelope_of(save)),
        bool(frame.layout),
    )
    return dump_json(msgspec.to_builtins(document) | {"properties": properties}, indent=2) + "\n"


def save_from_json(text: str | bytes) -> SaveGame:
    """The save that JSON from `save_to_json` describes, after any edits. Bytes may be UTF-8 or UTF-16."""
    if isinstance(text, bytes) and is_payload(text):
        raise DecodeError("expected JSON, found a save", hint="`to-json` turns a save into JSON")
    data = load_document(text, "a save", FORMAT, VERSION)
    try:
        return _build(convert(data, _Document, own=("properties",)))
    except RecursionError:
        raise DecodeError("the JSON is nested too deeply") from None


def _build(document: _Document) -> SaveGame:
    with within(".profile"):
        profile = chosen(document.profile or NONE)
        if document.is_game_layout and not (profile and profile.has_layout):
            raise DecodeError("is_game_layout needs a profile that has a layout")
    frame = _frame(document, profile if document.is_game_layout else None)
    catalog = catalog_for(frame.header.versions(), profile, is_layout=document.is_game_layout)
    with within("types"):
        load_table(document.types, catalog)
    properties = root_kind(make_bag(Shape(catalog.layout(ROOT), ()), [])).from_json(document.properties)
    wrappers = tuple(
        convert(
            layer,
            stack.wrapper_named(str(layer.get("wrapper")), profile.wrappers if profile else ()),
            f"wrappers[{index}]",
        )
        for index, layer in enumerate(document.wrappers)
    )
    save = make_save(
        properties, Envelope(frame, wrappers, checks=document.checks, profile=profile, is_profile_given=True)
    )
    if packed := document.packed:
        payload = save.payload()
        if _digest(payload, wrappers, packed.file) == packed.sha256:
            set_envelope(save, envelope_of(save)._replace(original=Original(payload, wrappers, packed.file)))
    return save


def _needed_profile(envelope: Envelope) -> str | None:
    """One that only gives hints leaves no mark on the JSON."""
    profile = envelope.profile
    is_needed = profile and (
        envelope.frame.layout
        or profile.has_own_values
        or any(type(one) in profile.wrappers for one in envelope.wrappers)
    )
    return profile.name if profile and is_needed else None


def _header_to_json(header: SaveHeader) -> _Header:
    return _Header(
        None if header.save_class is None else string_to_json(header.save_class),
        header.save_game_version,
        header.ue4_version,
        header.ue5_version,
        _Engine(*header.engine[:4], string_to_json(header.engine.branch)),
        [f"{guid}={version}" for guid, version in header.custom_versions],
    )


def _frame(document: _Document, layout: Profile | None) -> Frame:
    given, engine = document.header, document.header.engine
    with within(".header"):
        branch = string_from_json(engine.branch, "the branch")
        header = SaveHeader(
            given.save_game_version,
            given.ue4_version,
            given.ue5_version,
            EngineVersion(engine.major, engine.minor, engine.patch, engine.changelist, branch),
            tuple((Guid(entry[:32]), int(entry[33:])) for entry in given.custom_versions),
            None if given.save_class is None else string_from_json(given.save_class, "the class"),
        )
        header.check()
    raw = {}
    for place in ("preamble", "control", "trailer"):
        with within(f".{place}"):
            raw[place] = bytes_from_json(getattr(document, place))
    frame = Frame(
        header,
        raw["preamble"],
        document.preamble_lengths,
        raw["control"],
        raw["trailer"],
        document.has_properties,
        layout,
    )
    frame.check()
    return frame


def _packed(envelope: Envelope, payload: bytes) -> _Packed | None:
    if envelope.can_repack(payload):
        return None
    file = envelope.wrap(payload)
    return _Packed(_digest(payload, envelope.wrappers, file), file)


def _digest(payload: bytes, wrappers: Sequence[Wrapper], file: bytes) -> str:
    names = msgspec.json.encode(wrappers, order="sorted")
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in (payload, names, file))).hexdigest()
