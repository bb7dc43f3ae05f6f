"""What a value holds besides its parts: a save's preamble and trailer, the header of packed data, and so on."""

from typing import Any

from structops.core.kind import Kind
from structops.documents.base import Area, Document
from structops.documents.wrapper_areas import WRAPPER, games_own, kept_by
from structops.kinds.embedded import Embedded

RECORD = "record"


def searched_areas(document: Document, kind: Kind[Any], value: Any) -> list[Area]:
    if type(value) is Embedded:
        return [Area(WRAPPER, kept_by([value.packing])), Area("header", value.head)]
    return document.areas(kind, value)


def compared_areas(document: Document, kind: Kind[Any], value: Any) -> list[Area]:
    if type(value) is Embedded:
        return [Area("header", value.head), Area(WRAPPER, games_own([value.packing]))]
    return document.compared_areas(kind, value)


def kind_of_area(holder: Kind[Any], data: bytes | str) -> Kind[Any]:
    return holder.site.plain("StrProperty" if isinstance(data, str) else "ArrayProperty(ByteProperty)")
