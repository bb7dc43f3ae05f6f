"""Telling a file's kind by its content."""

import os
import re
from collections.abc import Callable

from archives.files import Source, naming, read_source
from archives.foreign import not_a_package
from archives.json_text import decode_json
from archives.package.assembly import Files
from archives.package.entries import PACKAGE_SUFFIXES, is_package
from archives.package.pair import read_pair
from structops.config import document as text_json
from structops.config.telling import open_text
from structops.documents.base import Document, Options
from structops.documents.package import PackageDocument
from structops.documents.save import SaveDocument
from structops.documents.text import TextDocument
from structops.packages import document as package_json
from structops.packages.package import open_package
from structops.saves import document as save_json
from structops.saves.payload import is_payload
from structops.saves.save import read_save

_FROM_JSON: dict[str, Callable[[bytes], Document]] = {
    package_json.FORMAT: lambda data: PackageDocument(package_json.package_from_json(data)),
    text_json.INI_FORMAT: lambda data: TextDocument(text_json.ini_from_json(data)),
    text_json.T3D_FORMAT: lambda data: TextDocument(text_json.t3d_from_json(data)),
    save_json.FORMAT: lambda data: SaveDocument(save_json.save_from_json(data)),
}
_FORMAT = re.compile(rf'"format"\s*:\s*"({"|".join(_FROM_JSON)})"')


def open_document(source: Source, options: Options) -> Document:
    data, name = read_source(source)
    with naming(name):
        if is_package(data):
            files = read_pair(source, data) if isinstance(source, str | os.PathLike) else Files(data)
            return PackageDocument(open_package(files, options.engine, options.usmap, name))
        if (name or "").lower().endswith((*PACKAGE_SUFFIXES, ".ucas")) and not is_payload(data):
            raise not_a_package(data, name)
        if not is_payload(data) and (text := open_text(data, name)):
            return TextDocument(text, data)
        return SaveDocument(read_save(data, options.lazy, hints=options.hints))


def document_from_json(data: bytes) -> Document:
    stated = None if is_payload(data) else _FORMAT.search(decode_json(data))
    return _FROM_JSON[stated[1] if stated else save_json.FORMAT](data)
