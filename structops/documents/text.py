"""An ini file or T3D text as a Document."""

from functools import cached_property
from typing import Any, Self

from structops.config.ini_file import IniFile, Sections
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.paths import parse_path
from structops.documents.base import (
    Area,
    Document,
    FileData,
    InfoLine,
    OpenOptions,
    Overhead,
    VerifyResult,
    counted,
    first_difference,
)
from structops.documents.detect_text import open_text
from structops.documents.text_json import INI_FORMAT, ini_from_json, t3d_from_json, text_to_json
from structops.documents.text_sizes import TextSizes
from structops.t3d.syntax import Begin, lines_of
from structops.t3d.t3d_file import Body, Objects, T3dFile, objects_in
from structops.textfiles.syntax import Line
from structops.textfiles.text_file import form_of, origin_of, with_origin

_NOTES_SHOWN = 10


class TextDocument(Document):
    file_types = (IniFile, T3dFile)
    file: IniFile | T3dFile

    def __init__(self, file: IniFile | T3dFile, data: bytes | None = None) -> None:
        self.file, self._read_from = file, data

    @classmethod
    def open(cls, source: FileData, options: OpenOptions) -> Self | None:
        file = open_text(source.data, source.name, options.encoding)
        return None if file is None else cls(with_origin(file, source.origin()), source.data)

    @classmethod
    def from_json(cls, data: bytes, format_name: str) -> Self:
        return cls(ini_from_json(data) if format_name == INI_FORMAT else t3d_from_json(data))

    @property
    def _data(self) -> bytes:
        return self.file.to_bytes() if self._read_from is None else self._read_from

    def info(self) -> list[InfoLine]:
        root, form = self.root().value, form_of(self.file)
        if isinstance(root, Sections):
            kind = InfoLine("Kind", "ini file", {"kind": "ini"})
            sections = root.places().values()
            counts = {"sections": len(sections), "keys": sum(len(section.places()) for section in sections)}
        else:
            kind = InfoLine("Kind", "T3D text", {"kind": "t3d"})
            objects = len(objects_in([root.body]))
            counts = {"objects": objects, "subobjects": _count_objects([root.body]) - objects}
        return [
            kind,
            InfoLine("Encoding", str(form), {"encoding": form.encoding, "bom": form.bom, "newline": form.newline}),
            InfoLine("Size", counted(len(self._data), "byte"), {"bytes": len(self._data)}),
            InfoLine("Holds", ", ".join(counted(count, name[:-1]) for name, count in counts.items()), counts),
        ]

    def verify(self) -> VerifyResult:
        """By way of the JSON, where each value is spelled again from what it was read as."""
        rebuilt = (ini_from_json if isinstance(self.file, IniFile) else t3d_from_json)(self.to_json())
        return VerifyResult(first_difference(self._data, rebuilt.to_bytes()), [one.reason for one in self.problems()])

    def to_json(self) -> str:
        return text_to_json(self.file)

    def take_origin(self, other: Self) -> None:
        with_origin(self.file, origin_of(other.file))

    def notes(self) -> list[str]:
        notes = [f"malformed, and kept as it is: {problem.reason}" for problem in self.problems()]
        more = len(notes) - _NOTES_SHOWN
        return notes[:_NOTES_SHOWN] + [f"and {more:,} more; `verify` lists them all"] * (more > 0)

    def content(self) -> object:
        return str(self.file)

    def size_of(self, node: Node) -> int:
        return self._sizes.at(parse_path(node.steps)) if node.steps else len(self._data)

    @cached_property
    def _sizes(self) -> TextSizes:
        return TextSizes(self.root().value, form_of(self.file))

    def overhead(self, node: Node) -> Overhead:
        return Overhead("other text")

    def areas(self, kind: Kind[Any], value: Any) -> list[Area]:
        if not isinstance(value, Sections | Objects):
            return []
        return [Area("other lines", "\n".join(map(str, _other_lines(value))).encode("utf-8", "surrogatepass"))]

    def compared_areas(self, kind: Kind[Any], value: Any) -> list[Area]:
        if not isinstance(value, Sections | Objects):
            return []
        return [Area("malformed lines", "\n".join(str(line) for line in _other_lines(value) if line.fault))]


def _other_lines(root: Sections | Objects) -> list[Line]:
    """Headings, comments, and the lines that are too malformed to have a key."""
    lines = (
        lines_of(root.body) if isinstance(root, Objects) else (one for part in root.parts for one in part.all_lines())
    )
    return [line for line in lines if line.name is None and (line.fault or not isinstance(line, Begin))]


def _count_objects(bodies: list[Body]) -> int:
    return sum(1 + _count_objects([block.body for block in blocks]) for blocks in objects_in(bodies))
