"""A save game as a Document."""

import io
import re
import warnings
from typing import Any, Self

from archives.errors import EncodeError, Error, quote
from archives.guid import Guid
from archives.save_header import HEADERLESS, SaveHeader
from archives.wrappers.stack import describe_layers
from structops.core.bag import Bag
from structops.core.kind import Kind
from structops.core.node import Node
from structops.documents.base import (
    Area,
    Document,
    FileData,
    IdRules,
    InfoLine,
    OpenOptions,
    Overhead,
    VerifyResult,
    counted,
    first_difference,
    masked,
)
from structops.documents.wrapper_areas import WRAPPER, games_own, kept_by
from structops.saves.envelope import Original
from structops.saves.payload import read_payload
from structops.saves.save import SaveGame, envelope_of, make_save, read_save, set_envelope, with_profiles


class SaveDocument(Document):
    file_types = (SaveGame,)
    file: SaveGame

    @classmethod
    def open(cls, source: FileData, options: OpenOptions) -> Self:
        stream = io.BytesIO(source.data)
        stream.name = source.name  # For the warnings.
        save = read_save(stream, options.lazy, hints=options.hints, profile=options.profile)
        set_envelope(save, envelope_of(save)._replace(origin=source.origin()))
        origin, hints = options.game_hints(save.header.save_class or "") if options.game_hints else ("", {})
        if not hints:
            return cls(save)
        # They are for all of a game's saves, so it is no fault that one of them matches nothing here.
        hints = {path: reading for path, reading in hints.items() if path not in options.hints} | dict(options.hints)
        try:
            _, properties = read_payload(
                _original(save).payload,
                lazy=False,
                hints=with_profiles(hints, envelope_of(save).profile),
                profile=envelope_of(save).profile,
            )
        except Error as error:
            warnings.warn(f"the hints of {origin} do not fit, and are left out: {error}", stacklevel=2)
            return cls(save)
        return cls(make_save(properties, envelope_of(save)))

    @classmethod
    def from_json(cls, data: bytes, format_name: str) -> Self:
        from structops.saves.json_format import save_from_json

        return cls(save_from_json(data))

    @property
    def title(self) -> str:
        return self.file.header.save_class or ""

    def info(self) -> list[InfoLine]:
        save, header, (payload, _, file) = self.file, self.file.header, _original(self.file)
        is_stated = header.save_game_version != HEADERLESS
        layout = envelope_of(save).frame.layout
        versions = f"UE4 {header.ue4_version}" + (f", UE5 {header.ue5_version}" if header.ue5_version else "")
        numbers = {
            "save_game_version": header.save_game_version if is_stated else None,
            "ue4_version": header.ue4_version,
            "ue5_version": header.ue5_version,
            "custom_versions": {str(guid): number for guid, number in header.custom_versions} if is_stated else {},
        }
        kind = f"save game (GVAS version {header.save_game_version})" if is_stated else "headerless save game"
        kind = "save game in a layout of the game's own" if layout and not is_stated else kind
        has_engine = is_stated or bool(header.engine.major)
        engine = f"{header.engine} {header.engine.branch}".strip() if has_engine else "not stated"
        size = counted(len(file), "byte") + (f", {len(payload):,} unwrapped" if save.wrappers else "")
        return [
            InfoLine("Kind", kind, {"kind": "save"}),
            *([InfoLine("Profile", save.profile, {"profile": save.profile})] if save.profile else []),
            InfoLine("Class", header.save_class or "not stated", {"save_class": header.save_class}),
            InfoLine("Engine", engine, {"engine": str(header.engine) if has_engine else None}),
            InfoLine(
                "Versions",
                versions
                + (
                    f", {len(header.custom_versions)} custom"
                    if is_stated
                    else ""
                    if layout and has_engine
                    else " (inferred)"
                ),
                numbers,
            ),
            InfoLine("Wrapper", describe_layers(save.wrappers), {"wrappers": [str(layer) for layer in save.wrappers]}),
            InfoLine("Size", size, {"bytes": len(file), "payload_bytes": len(payload)}),
            InfoLine("Properties", f"{len(save):,} at the top level", {"properties": len(save)}),
            self.undecoded().line(),
        ]

    def verify(self) -> VerifyResult:
        return VerifyResult(first_difference(_original(self.file).payload, self.file.payload()), [])

    def to_json(self) -> str:
        from structops.saves.json_format import save_to_json

        return save_to_json(self.file)

    def reopened(self, options: OpenOptions) -> Self:
        """A copy would decode everything."""
        (twin := self.open(FileData(_original(self.file).file), options)).take_origin(self)
        return twin

    def enum_entries(self, enum: str) -> list[str]:
        found = re.findall(re.escape(enum.encode("ascii", "replace")) + rb"::\w+(?=\0)", _original(self.file).payload)
        return [name.decode() for name in dict.fromkeys(found)]

    def check_entry(self, entry: str) -> None:
        if entry.encode("ascii", "replace") + b"\0" not in _original(self.file).payload:
            cause = "could not be checked, since a save does not list its enums' entries"
            warnings.warn(f"{quote(entry)} {cause}; check the spelling", stacklevel=2)

    def take_origin(self, other: Self) -> None:
        set_envelope(self.file, envelope_of(self.file)._replace(origin=envelope_of(other.file).origin))

    def notes(self) -> list[str]:
        frame = envelope_of(self.file).frame
        is_doubtful = not frame.has_properties or (frame.preamble and not frame.preamble_lengths)
        notes = [frame.layout.note] if frame.layout and frame.layout.note else []
        return [str(frame.problems(None)[0])] if is_doubtful else notes

    def content(self) -> object:
        return self.file.payload(), self.file.wrappers

    def areas(self, kind: Kind[Any], value: Any) -> list[Area]:
        if value is not self.file:
            return []
        frame = envelope_of(value).frame
        if frame.layout:
            return [Area(WRAPPER, kept_by(value.wrappers)), Area("header", frame.header_bytes())]
        return [
            Area(WRAPPER, kept_by(value.wrappers)),
            Area("header", frame.header_bytes()),
            Area("preamble", frame.preamble, self._store_preamble),
            Area("trailer", frame.trailer, lambda data: self._store(trailer=data)),
        ]

    def id_rules(self, old: Guid) -> IdRules | None:
        if not (profile := envelope_of(self.file).profile):
            return None
        is_in_header = any(key == old for key, _ in self.file.header.custom_versions)
        return IdRules(profile.keeps_id(self.file, old), () if is_in_header else ("header",))

    def compared_areas(self, kind: Kind[Any], value: Any) -> list[Area]:
        if value is not self.file:
            return []
        header, preamble, lengths, control, trailer, *_ = envelope_of(value).frame
        return [
            Area("class", self.title, lambda name: self._store(header=header._replace(save_class=name))),
            Area("versions", _versions(header)),
            Area("control", control.rstrip(b"\0")),
            Area("preamble", masked(preamble, ((one.offset, one.width) for one in lengths)), self._store_preamble),
            Area("trailer", trailer, lambda data: self._store(trailer=data)),
            Area(WRAPPER, games_own(value.wrappers)),
        ]

    def _store_preamble(self, data: bytes) -> None:
        if len(data) != len(envelope_of(self.file).frame.preamble):
            raise EncodeError("a patch cannot change its length", hint="diff can leave it out, with --ignore")
        self._store(preamble=data)

    def _store(self, **parts: Any) -> None:
        envelope = envelope_of(self.file)
        frame = envelope.frame._replace(**parts)
        frame.check()
        set_envelope(self.file, envelope._replace(frame=frame))

    def size_of(self, node: Node) -> int | None:
        return len(self.file.payload()) if node.value is self.file else None

    def overhead(self, node: Node) -> Overhead:
        if node.value is not self.file:
            return Overhead()
        frame = envelope_of(self.file).frame
        if frame.layout:
            return Overhead("the game's own layout")
        header = frame.properties_offset - len(frame.preamble)
        return Overhead("end mark", {"header": header, "preamble": len(frame.preamble), "trailer": len(frame.trailer)})

    def objects(self) -> list[tuple[str | None, Bag, None]]:
        return [(self.title or None, self.file, None)]


def _original(save: SaveGame) -> Original:
    original = envelope_of(save).original
    assert original is not None
    return original


def _versions(header: SaveHeader) -> str:
    if header.save_game_version == HEADERLESS:
        return "not stated"
    engine = f"{header.engine} {header.engine.branch}".strip()
    numbers = [f"GVAS {header.save_game_version}", f"UE4 {header.ue4_version}", f"UE5 {header.ue5_version}"]
    return ", ".join([engine, *numbers, *sorted(f"{guid} {number}" for guid, number in header.custom_versions)])
