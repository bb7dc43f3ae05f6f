"""What must hold for a file of any bytes. Each check returns if the file is accepted, and else raises our own error."""

import contextlib
import io
import re
import warnings

import structops as so
from structops import config
from structops.documents.base import OpenOptions
from structops.documents.opening import document_from_json, open_document
from structops.documents.package import PackageDocument
from structops.documents.text import TextDocument

_PLACE = re.compile(r"\bline \d+|\bcharacter \d+")


def is_accepted(check, data, *, needs_place=True):
    """Whether `check` takes the bytes. It may refuse them only with our own error, which names an offset or a line."""
    with warnings.catch_warnings(), so.Heap():
        warnings.simplefilter("ignore")
        try:
            check(data)
        except so.Error as error:
            message = str(error)
            if needs_place and error.offset is None and not _PLACE.search(message):
                raise AssertionError(f"the error names no place: {message}") from error
            return False
    return True


@contextlib.contextmanager
def no_refusal():
    """For what follows once a file has been accepted."""
    try:
        yield
    except so.Error as error:
        raise AssertionError(f"accepted, and then refused: {error}") from error


def save(data):
    """Decode all of it, and encode all of it again. The payload counts too, as an unchanged file is kept whole."""
    eager = so.read_save(data, lazy=False)
    with no_refusal():
        for problem in eager.problems:
            assert problem.offset is not None, problem
        assert eager.payload() == eager._envelope.original.payload
        assert eager.to_bytes() == data
    return eager


def save_in_depth(data):
    """As `save`; and the same by way of a lazy read and of JSON, and a look inside each array of bytes."""
    eager = save(data)
    with no_refusal():
        lazy = so.read_save(data)
        assert lazy.to_bytes() == data
        assert lazy._node().to_json() == eager._node().to_json()
        assert lazy.to_bytes() == data
        assert so.save_from_json(so.save_to_json(eager)).to_bytes() == data
        _look_inside(eager._node())


def _look_inside(root):
    for node in root.walk():
        if inner := node.embedded():
            assert inner.value.packing or inner.value.encode() == node.value
            _look_inside(inner)


def package(data, uexp=None, **options):
    opened = so.read_package(data, uexp=uexp, **options)
    with no_refusal():
        for problem in opened.problems:
            assert problem.offset is not None, problem
        # A .uexp is not used if the exports are in the first file.
        assert opened.to_files() == (data, uexp if opened._state.linker.has_uexp else None)
    return opened


def package_in_depth(data, uexp=None, **options):
    opened = package(data, uexp, **options)
    with no_refusal():
        rebuilt = so.package_from_json(so.package_to_json(opened))
        # JSON does not show whether it was edited, so a count of names that is too low is always put right.
        stated, counted = (one._state.linker.summary.get("names_used_by_exports", 0) for one in (opened, rebuilt))
        assert rebuilt.to_files() == opened.to_files() or stated < counted
        _look_inside(opened._node())
    with contextlib.suppress(so.Error):
        so.export_table(opened)
    for export in opened.exports:
        with contextlib.suppress(so.Error):
            _ = export.path, export.class_path, export.archetype, export.members


def _text(file, data):
    with no_refusal():
        assert all(_PLACE.search(problem.reason) for problem in file.problems)
        assert file.to_bytes() == data
        assert TextDocument(file, data).verify().first_difference is None


def ini(data):
    _text(config.read_ini(data), data)


def t3d(data):
    _text(config.read_t3d(data), data)


def any_file(data):
    """As the verbs open a file, which is by its content."""
    document = open_document(data, OpenOptions())
    with no_refusal():
        document.info(), document.notes(), document.root().to_json()
        assert document.verify().first_difference is None


def json_document(data):
    """The file that a document describes must be written, or refused with our own error."""
    document = document_from_json(data)
    if isinstance(document, PackageDocument):
        document.file.to_files()
    else:
        document.write(io.BytesIO(), backup=False)
