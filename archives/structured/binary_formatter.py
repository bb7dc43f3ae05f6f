"""FBinaryArchiveFormatter: the structured archive as the very bytes of a plain archive.

It adds an int32 count for an array or a map, a string for each key of a map, and a bool for each optional field or
attribute. Names, records and streams leave no trace.
"""

from archives.archive import Archive, Scalars
from archives.structured.slots import Codec, Formatter, T


class BinaryFormatter(Formatter[Archive]):
    """Loads or saves, as the archive under it does."""

    def __init__(self, ar: Archive) -> None:
        self._archive = ar
        self.loading = ar.loading
        self.versions = ar.versions

    def root(self) -> Archive:
        return self._archive

    def scalars(self, place: Archive) -> Scalars:
        return place

    def embed(self, place: Archive, codec: Codec[T], value: T) -> T:
        return codec.serialize(place, value)

    def enter_record(self, place: Archive) -> None:
        pass

    def enter_array(self, place: Archive, count: int | None) -> int | None:
        return None if count is None else place.count(count)

    def enter_map(self, place: Archive, count: int) -> int:
        return place.count(count)

    def field(self, record: Archive, name: str, present: bool | None) -> Archive | None:
        return record if present is None or record.boolean(present) else None

    def attribute(self, place: Archive, name: str, present: bool | None) -> Archive | None:
        return self.field(place, name, present)

    def element(self, array: Archive, index: int) -> Archive:
        return array

    def entry(self, mapping: Archive, index: int, key: str) -> tuple[str, Archive]:
        return mapping.string(key), mapping

    def leave(self, place: Archive) -> None:
        pass
