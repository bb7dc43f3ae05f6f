"""The elements of a set or a map from before UE 4.15, or an array from before 4.0, whose tags give no type."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from archives.errors import DecodeError, EncodeError
from archives.memory import Reader
from structops.core.kind import Kind, UnknownKind
from structops.core.kind_base import LIKELY, POSSIBLE, UNLIKELY
from structops.core.type_name import TypeName


def weigh_counts(numbers: Sequence[int]) -> float:
    return UNLIKELY if any(abs(number) >= 2**24 for number in numbers) else LIKELY if any(numbers) else POSSIBLE


def weigh_measures(numbers: Sequence[float], smallest: float = 1e-20) -> float:
    if not all(number == 0 or smallest < abs(number) < 1e10 for number in numbers):
        return UNLIKELY
    return LIKELY if any(numbers) else POSSIBLE


def weigh_words(texts: Sequence[str]) -> float:
    return LIKELY if any(texts) and all(text.isprintable() for text in texts) else UNLIKELY


# In a save, names, enums and references are all stored as strings.
_GUESSES: dict[str, Callable[[Sequence[Any]], float]] = {
    "StrProperty": weigh_words,
    "IntProperty": weigh_counts,
    "FloatProperty": weigh_measures,
    "ByteProperty": lambda numbers: POSSIBLE,
}


class UntypedKind(UnknownKind):
    def read(self, ar: Reader) -> Any:
        raise DecodeError("the tag does not give the elements' type, and no known one fits", offset=ar.pos)

    def alternatives(self) -> Iterator[Kind[Any]]:
        in_package = {"NameProperty": weigh_words} if self.site.catalog.versions.policies else {}
        for name, weigh in (_GUESSES | in_package).items():
            kind = self.site.kind(TypeName(name))
            kind.weigh = weigh
            yield kind
        yield from self.site.kind(TypeName("StructProperty")).alternatives()

    def _cannot_encode(self) -> EncodeError:
        return EncodeError("the tag does not give the elements' type", hint="assign the whole set or map")
