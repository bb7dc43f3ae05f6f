"""How a package's archives store names, references and soft paths: as indices into its tables.

Much is encoded that never reaches the file: tags to compare with, and a struct between two migration steps. So in
memory, whatever the tables lack gets a provisional index, and only `LastingPolicies` append to them.
"""

from typing import Any

from archives.archive import Archive, Policy
from archives.errors import DecodeError, EncodeError, describe
from archives.memory import Reader
from structops.packages.linker.name_map import STORED_NAME
from structops.packages.linker.tables import Tables

_PROVISIONAL = 0x7E5A0000


class PackagePolicies:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        # With an empty list, paths stand in the exports themselves.
        self.soft_paths: Policy | None = self._soft_path if tables.soft_paths else None
        # What declared types keep for this package alone.
        self.catalog: Any = None
        self.objects_used: dict[int, None] = {}
        self.declared_classes: dict[str, str] = {}
        self._texts: list[str] = []
        self._provisional: dict[str, int] = {}
        # The names that have been read, both ways.
        self._names: dict[bytes, str] = {}
        self._encoded: dict[str, bytes] = {}

    def names(self, ar: Archive, value: str, /) -> str:
        if not (ar.loading and isinstance(ar, Reader)):
            ar.raw(8, self.encoded_name(value))
            return value
        start = ar.advance(8, "a name")
        stored = ar.data[start : ar.pos]
        if (name := self._names.get(stored)) is None:
            index, number = STORED_NAME.unpack(stored)
            if number or index < _PROVISIONAL or (name := self._provisional_text(index)) is None:
                name = self.tables.names.value_at(index, number, start)
            self._names[stored] = name
            if name not in self._provisional:
                self._encoded[name] = stored
        return name

    def encoded_name(self, name: str, /) -> bytes:
        name = name if type(name) is str else _text(name, "a name")
        return self._encoded.get(name) or STORED_NAME.pack(*self._name_index(name or "None"))

    def objects(self, ar: Archive, value: str, /) -> str:
        if not ar.loading:
            ar.i32(self._object_index(_text(value, "a reference")))
            return value
        index = ar.i32()
        self.objects_used[index] = None
        path = self.tables.paths.get(index) or self._provisional_text(index)
        if path is None:
            raise DecodeError(f"there is no object {index}", offset=ar.tell() - 4)
        return path

    def _soft_path(self, ar: Archive, value: str, /) -> str:
        if ar.saving:
            ar.i32(self._soft_index(_text(value, "a soft path")))
            return value
        index, texts = ar.i32(), self.tables.soft_texts
        if 0 <= index < len(texts) and self.tables.find_soft_path(texts[index]) == index:
            return texts[index]
        if (text := self._provisional_text(index)) is None:
            raise DecodeError(f"soft path {index} is not in the list, or repeats an earlier one", offset=ar.tell() - 4)
        return text

    def _name_index(self, name: str) -> tuple[int, int]:
        # Once provisional, always so: tags that were encoded at different times have to agree.
        found = None if name in self._provisional else self.tables.names.form_of(name)
        return found or (self._provisional_index(name), 0)

    def _object_index(self, path: str) -> int:
        index = self.tables.find_object(path)
        return self._provisional_index(path) if index is None else index

    def _soft_index(self, text: str) -> int:
        index = self.tables.find_soft_path(text)
        return self._provisional_index(text) if index is None else index

    def _provisional_index(self, text: str) -> int:
        if text not in self._provisional:
            self._provisional[text] = _PROVISIONAL + len(self._texts)
            self._texts.append(text)
        return self._provisional[text]

    def _provisional_text(self, index: int) -> str | None:
        return self._texts[index - _PROVISIONAL] if 0 <= index - _PROVISIONAL < len(self._texts) else None


class LastingPolicies(PackagePolicies):
    """For bytes that will be in the file. Notes the highest name that they use."""

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self.names_used = 0

    def encoded_name(self, name: str, /) -> bytes:
        return STORED_NAME.pack(*self._name_index(_text(name, "a name") or "None"))

    def _name_index(self, name: str) -> tuple[int, int]:
        found = self.tables.names.form_of(name) or self.tables.names.add(name)
        self.names_used = max(self.names_used, found[0] + 1)
        return found

    def _object_index(self, path: str) -> int:
        index = self.tables.add_object(path)
        self.objects_used[index] = None
        return index

    def _soft_index(self, text: str) -> int:
        return self.tables.add_soft_path(text)


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise EncodeError(f"{what} needs text, got {describe(value)}")
    return str(value)
