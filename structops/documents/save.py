"""A save game as a Document."""

from __future__ import annotations

from typing import TYPE_CHECKING, BinaryIO

from archives.io.files import FilePath
from archives.save_header import HEADERLESS
from archives.wrappers.stack import describe_layers
from structops.core.node import Node
from structops.core.opaque import Problem
from structops.core.path_access import root_node
from structops.documents.base import Document, InfoLine, VerifyResult, counted, first_difference
from structops.saves.envelope import Original
from structops.saves.save import SaveGame

if TYPE_CHECKING:
    from pathlib import Path


class SaveDocument(Document):
    def __init__(self, save: SaveGame) -> None:
        self.save = save

    @property
    def title(self) -> str:
        return self.save.header.save_class or ""

    @property
    def _original(self) -> Original:
        assert self.save._envelope.original is not None
        return self.save._envelope.original

    def root(self) -> Node:
        return root_node(self.save)

    def facts(self) -> list[InfoLine]:
        save, header, (payload, _, file) = self.save, self.save.header, self._original
        is_stated = header.save_game_version != HEADERLESS
        versions = f"UE4 {header.ue4_version}" + (f", UE5 {header.ue5_version}" if header.ue5_version else "")
        numbers = {
            "save_game_version": header.save_game_version if is_stated else None,
            "ue4_version": header.ue4_version,
            "ue5_version": header.ue5_version,
            "custom_versions": {str(guid): number for guid, number in header.custom_versions} if is_stated else {},
        }
        kind = f"save game (GVAS version {header.save_game_version})" if is_stated else "headerless save game"
        engine = f"{header.engine} {header.engine.branch}".strip() if is_stated else "not stated"
        size = counted(len(file), "byte") + (f", {len(payload):,} unwrapped" if save.wrappers else "")
        return [
            InfoLine("Kind", kind, {"kind": "save"}),
            InfoLine("Class", header.save_class or "not stated", {"save_class": header.save_class}),
            InfoLine("Engine", engine, {"engine": str(header.engine) if is_stated else None}),
            InfoLine(
                "Versions",
                versions + (f", {len(header.custom_versions)} custom" if is_stated else " (inferred)"),
                numbers,
            ),
            InfoLine("Wrapper", describe_layers(save.wrappers), {"wrappers": [str(layer) for layer in save.wrappers]}),
            InfoLine("Size", size, {"bytes": len(file), "payload_bytes": len(payload)}),
            InfoLine("Properties", f"{len(save):,} at the top level", {"properties": len(save)}),
        ]

    def problems(self) -> list[Problem]:
        return self.save.problems

    def verify(self) -> VerifyResult:
        return VerifyResult(first_difference(self._original.payload, self.save.payload()), [])

    def to_json(self) -> str:
        from structops.saves.json_format import save_to_json

        return save_to_json(self.save)

    def write(self, target: FilePath | BinaryIO, *, backup: bool) -> list[Path]:
        return list(filter(None, [self.save.write(target, backup=backup)]))

    def notes(self) -> list[str]:
        frame = self.save._envelope.frame
        return [str(frame.problems(None)[0])] if frame.preamble and not frame.preamble_lengths else []
