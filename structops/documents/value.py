"""A declared object or a bag that is in no file, for the tools that can work on values alone."""

import os
from typing import Any, NoReturn, Self

from structops.classes.operations import copy, kind_of
from structops.core.bag import Bag
from structops.core.node import Node
from structops.core.path_access import PathAccess
from structops.core.tagged_struct import kind_of_bag
from structops.documents.base import Document
from structops.documents.opening import document_of
from structops.kinds.keyed_base import Keyed, kind_of_keyed


def _not_a_file(*arguments: object) -> NoReturn:
    raise TypeError("this is a value, not a file")


class ValueDocument(Document):
    open = from_json = info = verify = to_json = content = _not_a_file  # type: ignore[assignment]

    def root(self) -> Node:
        value = self.file
        if isinstance(value, Keyed):
            return Node(kind_of_keyed(value), value)
        return Node(kind_of_bag(value, "Bag") if isinstance(value, Bag) else kind_of(type(value)), value)

    def copy(self) -> Self:
        return type(self)(copy(self.file))


def document_of_any(value: Any) -> Document:
    """As `document_of`, for a value too."""
    return document_of(value) if isinstance(value, PathAccess | str | os.PathLike) else ValueDocument(value)
