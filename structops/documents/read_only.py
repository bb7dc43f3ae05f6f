"""The base of a Document whose format is never written, and the refusal that the editing verbs give for one."""

from typing import ClassVar, NoReturn

from archives.io.file_types import ReadOnlyError
from structops.documents.base import Document


class ReadOnlyDocument(Document):
    # As in "this is a replay".
    description: ClassVar[str]

    @classmethod
    def refusal(cls, hint: str = "`info`, `show`, `find` and `select` read it") -> ReadOnlyError:
        return ReadOnlyError(f"this is {cls.description}, which can be read but not changed or written", hint=hint)

    @classmethod
    def from_json(cls, data: bytes, format_name: str) -> NoReturn:
        raise cls.refusal()

    def verify(self) -> NoReturn:
        raise self.refusal("`info` reads all of it, and reports any damage")

    def to_json(self) -> NoReturn:
        raise self.refusal("`select --json` gives its values as JSON")

    def content(self) -> NoReturn:
        raise self.refusal()

    def write(self, target: object, *, backup: bool) -> NoReturn:
        raise self.refusal()


def refuse_read_only(document: Document) -> None:
    if isinstance(document, ReadOnlyDocument):
        raise document.refusal()
