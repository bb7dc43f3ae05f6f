"""The hooks of a kind that only the library uses. The author of a kind needs none of them, and they may change."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from archives.errors import DecodeError, Error
from archives.memory import Reader, Writer
from structops.core.json_schema import Definitions, JsonSchema
from structops.core.tags import fast_paths
from structops.core.type_name import TypeName

if TYPE_CHECKING:
    from structops.core.catalog import PropertySite
    from structops.core.kind import Kind

T = TypeVar("T")
UNLIKELY, POSSIBLE, LIKELY = 0.0, 0.5, 1.0


class Guessable(Generic[T]):
    """Working out what a classic tag leaves unsaid. `core/tags/guessing.py` has the rules."""

    site: PropertySite
    _type: TypeName
    # The alternative that guessing has shown to be right, which later values are tried as first; or False once a
    # reading that looked right was not.
    proven: Kind[Any] | Literal[False] | None = None
    # Other readings to try, in order, when a value's bytes do not fit this one.
    other_readings: Sequence[str] = ()
    # For a reading that is a guess, the test behind `evidence`.
    weigh: Callable[[Sequence[Any]], float] | None = None

    def refine(self, ar: Reader) -> Kind[Any]:
        """This kind, completed by any type information that stands inside the value. Does not move the reader."""
        return self  # type: ignore[return-value]

    def alternatives(self) -> Iterator[Kind[Any]]:
        """Other kinds that the same tag could stand for, the likeliest first."""
        return (self.site.kind(self._type.read_as(reading)) for reading in self.other_readings)

    def candidates(self, ar: Reader) -> Iterator[Kind[Any]]:
        """The alternatives, less any that a glance at the bytes rules out. Does not move the reader."""
        return self.alternatives()

    def sample(self, ar: Reader) -> T | None:
        """The first entries of a large container, to weigh in its place."""
        return None

    def evidence(self, values: Sequence[T]) -> float:
        """How much these look like real values of this kind, and not like other bytes of the same width."""
        return self.weigh(values) if self.weigh and values else LIKELY

    def remember(self: Any) -> None:
        """Note that guessing has settled on this kind."""
        self.site.found = self

    def holds_nothing(self, value: T) -> bool:
        """Whether `value` is an empty container, whose bytes are the same under any reading of its elements."""
        return False

    def explain(self, error: DecodeError, ar: Reader) -> DecodeError:
        """The error to report when the value at the reader's position could not be read."""
        return error


class KindBase(Guessable[T]):
    """Fast paths, the delta of a declared field, and data that is embedded in bytes."""

    # For a plain number, its format character in the `struct` module.
    code = ""
    # How the tag loop may read and write the usual values by itself. A class that has its own way inherits none.
    fast_path = fast_paths.NONE

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if vars(cls).keys() & {"read", "write"} and "fast_path" not in vars(cls):
            cls.fast_path = fast_paths.NONE

    def for_fast_path(self) -> tuple[Any, Any]:
        """The class of the values that the fast path writes, and what it needs for that."""
        return None, None

    def assign(self: Any, old: T, new: Any) -> T:
        """As `check`, for a value that replaces `old`."""
        return self.check(new)  # type: ignore[no-any-return]

    def load(self: Any, ar: Reader, start: T, merge: bool) -> T:
        """As `read`, onto the value that a declared field starts with. With `merge`, the data is a delta against it."""
        return self.read(ar)  # type: ignore[no-any-return]

    def save(self: Any, ar: Writer, value: T, start: T, merge: bool) -> None:
        """Write what `load` needs to get from `start` to `value`."""
        self.write(ar, value)

    def read_many(self: Any, ar: Reader, count: int) -> list[T]:
        values: list[T] = []
        try:
            for _ in range(count):
                values.append(self.read(ar))
        except Error as error:
            raise error.within(f"[{len(values)}]") from None
        return values

    def write_many(self: Any, ar: Writer, values: Sequence[T]) -> None:
        for index, value in enumerate(values):
            try:
                self.write(ar, value)
            except Error as error:
                raise error.within(f"[{index}]") from None

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        """What `to_dict` may give for a value. The empty schema allows anything."""
        return {}

    def embedded(self, value: T) -> tuple[Kind[Any], Any] | None:
        """For bytes, a decoded copy of what is nested in them."""
        return None

    def bag_in(self, value: T) -> Any:
        """What a new property goes into."""
        return value


def stated_type(kind: Kind[Any]) -> TypeName:
    """The type that a kind was made for. Its `type` adds what has been worked out since."""
    return kind._type
