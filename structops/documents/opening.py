"""Telling a file's kind by its content."""

import os
import re

from archives.files import Source, naming, read_source
from archives.foreign import not_a_package
from archives.json_text import decode_json
from archives.package.assembly import Files
from archives.package.entries import PACKAGE_SUFFIXES, is_package
from archives.package.pair import read_pair
from structops.documents.base import Document, Options
from structops.documents.package import PackageDocument
from structops.documents.save import SaveDocument
from structops.packages import document as package_json
from structops.packages.package import open_package
from structops.saves.document import save_from_json
from structops.saves.payload import is_payload
from structops.saves.save import read_save


def open_document(source: Source, options: Options) -> Document:
    data, name = read_source(source)
    with naming(name):
        if is_package(data):
            files = read_pair(source, data) if isinstance(source, str | os.PathLike) else Files(data)
            return PackageDocument(open_package(files, options.engine, options.usmap, name))
        if (name or "").lower().endswith((*PACKAGE_SUFFIXES, ".ucas")) and not is_payload(data):
            raise not_a_package(data, name)
        return SaveDocument(read_save(data, options.lazy, hints=options.hints))


def document_from_json(data: bytes) -> Document:
    if not is_payload(data) and re.search(rf'"format"\s*:\s*"{package_json.FORMAT}"', decode_json(data)):
        return PackageDocument(package_json.package_from_json(data))
    return SaveDocument(save_from_json(data))
