"""Telling a file's kind by its content. The code for a kind is imported only once a file has been found to be one."""

import os
import re

from archives.io.files import Source, naming, read_source
from archives.io.json_text import decode_json
from structops.documents.base import Document, OpenOptions
from structops.documents.save import SaveDocument
from structops.saves.payload import is_payload
from structops.saves.save import read_save

_FORMAT = re.compile(r'"format"\s*:\s*"structops-(save|package|ini|t3d)"')


def open_document(source: Source, options: OpenOptions) -> Document:
    data, name = read_source(source)
    with naming(name):
        other = None if is_payload(data) else _package(source, data, name, options) or _text(data, name)
        return other or SaveDocument(read_save(data, options.lazy, hints=options.hints))


def _package(source: Source, data: bytes, name: str | None, options: OpenOptions) -> Document | None:
    from archives.io.file_types import not_a_package
    from structops.packages.linker.summary import PACKAGE_SUFFIXES, is_package

    if not is_package(data):
        if (name or "").lower().endswith((*PACKAGE_SUFFIXES, ".ucas")):
            raise not_a_package(data, name)
        return None
    from structops.documents.package import PackageDocument
    from structops.packages.linker.files import read_pair
    from structops.packages.linker.writer import Files
    from structops.packages.package import open_package

    files = read_pair(source, data) if isinstance(source, str | os.PathLike) else Files(data)
    return PackageDocument(open_package(files, options.engine, options.usmap, name))


def _text(data: bytes, name: str | None) -> Document | None:
    # A compressed save has a NUL and starts with no mark. So may UTF-16, but that has a NUL beside each letter.
    if b"\0" in data[:16] and not re.match(rb"\xff\xfe|\xfe\xff|(?:[^\0]\0){2}|(?:\0[^\0]){2}", data):
        return None
    from structops.documents.detect_text import open_text
    from structops.documents.text import TextDocument

    text = open_text(data, name)
    return TextDocument(text, data) if text else None


def document_from_json(data: bytes) -> Document:
    stated = None if is_payload(data) else _FORMAT.search(decode_json(data))
    kind = stated[1] if stated else "save"
    if kind == "package":
        from structops.documents.package import PackageDocument
        from structops.packages.json_format import package_from_json

        return PackageDocument(package_from_json(data))
    if kind in ("ini", "t3d"):
        from structops.documents.text import TextDocument
        from structops.documents.text_json import ini_from_json, t3d_from_json

        return TextDocument(ini_from_json(data) if kind == "ini" else t3d_from_json(data))
    from structops.saves.json_format import save_from_json

    return SaveDocument(save_from_json(data))
