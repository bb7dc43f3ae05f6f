"""An ini file or T3D text as a Document."""

from pathlib import Path
from typing import BinaryIO

from archives.io.files import FilePath
from structops.config.ini_file import IniFile
from structops.core.node import Node
from structops.core.opaque import Problem
from structops.core.path_access import root_node
from structops.documents.base import Document, InfoLine, VerifyResult, counted, first_difference
from structops.documents.text_json import ini_from_json, t3d_from_json, text_to_json
from structops.t3d.t3d_file import Body, T3dFile, objects_in

_NOTES_SHOWN = 10


class TextDocument(Document):
    def __init__(self, file: IniFile | T3dFile, data: bytes | None = None) -> None:
        self.file = file
        self._data = file.to_bytes() if data is None else data

    @property
    def title(self) -> str:
        return ""

    def root(self) -> Node:
        return root_node(self.file)

    def facts(self) -> list[InfoLine]:
        file, form = self.file, self.file._form
        if isinstance(file, IniFile):
            kind = InfoLine("Kind", "ini file", {"kind": "ini"})
            sections = file._root().places().values()
            counts = {"sections": len(sections), "keys": sum(len(section.places()) for section in sections)}
        else:
            kind = InfoLine("Kind", "T3D text", {"kind": "t3d"})
            objects = len(objects_in([file._body]))
            counts = {"objects": objects, "subobjects": _count_objects([file._body]) - objects}
        return [
            kind,
            InfoLine("Encoding", str(form), {"encoding": form.encoding, "bom": form.bom, "newline": form.newline}),
            InfoLine("Size", counted(len(self._data), "byte"), {"bytes": len(self._data)}),
            InfoLine("Holds", ", ".join(counted(count, name[:-1]) for name, count in counts.items()), counts),
        ]

    def problems(self) -> list[Problem]:
        return self.file.problems

    def verify(self) -> VerifyResult:
        """By way of the JSON, where each value is spelled again from what it was read as."""
        rebuilt = (ini_from_json if isinstance(self.file, IniFile) else t3d_from_json)(self.to_json())
        return VerifyResult(first_difference(self._data, rebuilt.to_bytes()), [one.reason for one in self.problems()])

    def to_json(self) -> str:
        return text_to_json(self.file)

    def write(self, target: FilePath | BinaryIO, *, backup: bool) -> list[Path]:
        return list(filter(None, [self.file.write(target, backup=backup)]))

    def notes(self) -> list[str]:
        notes = [f"malformed, and kept as it is: {problem.reason}" for problem in self.problems()]
        more = len(notes) - _NOTES_SHOWN
        return notes[:_NOTES_SHOWN] + [f"and {more:,} more; `verify` lists them all"] * (more > 0)


def _count_objects(bodies: list[Body]) -> int:
    return sum(1 + _count_objects([block.body for block in blocks]) for blocks in objects_in(bodies))
